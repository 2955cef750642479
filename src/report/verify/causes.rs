//! The faults that would explain the low figures.

use std::fmt;

use itertools::Itertools;

use super::findings::{assignment, with_its_place};
use super::words::{how_to_confirm, title};
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::what_if::verify::{Cause, Fault, Group, Vendor, Verdict};
use crate::model::refine::group_by;
use crate::report::Units;
use crate::report::document::{Document, Item, Tone, capitalised};
use crate::units::names;
use crate::units::number::plain;

const MOST_PLACES_NAMED: usize = 3;

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Sockets => write!(f, "NCCL fell back to TCP sockets"),
            Self::Ring => write!(f, "NCCL ran a ring in place of NVLS"),
            Self::Acs => write!(f, "ACS redirects peer traffic"),
            Self::GpuDirectOff => write!(f, "GPUDirect RDMA is off"),
            Self::PeerToPeerOff => {
                write!(f, "peer-to-peer is off, so traffic stops in host memory")
            }
            Self::FabricUnused => write!(f, "the scale-up fabric is not in use at all"),
            Self::FarGpu => write!(f, "the GPU that was used is far from this NIC"),
            Self::FewerNics { in_use, total } => {
                write!(f, "only {in_use} of a node's {total} NICs carry traffic")
            }
            Self::PortSpeed(speed) => {
                write!(f, "the ports run at {} Gb/s", plain(speed.gbit_per_s()))
            }
            Self::OneLinkTrained(training) => write!(f, "one link runs at {}", training.link()),
            Self::AllLinksTrained(training) => {
                write!(f, "all these links run at {}", training.link())
            }
            Self::FabricLinksDown { count: 1, grade } => write!(f, "{grade} down"),
            Self::FabricLinksDown { count, grade } => write!(f, "{count} × {grade} down"),
            Self::NvSwitchDown => write!(f, "an NVSwitch is down"),
        }
    }
}

/// Low figures with the same causes are explained together.
pub fn add(document: &mut Document, groups: &[Group], vendor: Vendor, units: Units) {
    document.items(origins(groups));
    let low = groups
        .iter()
        .filter(|group| group.falls_short && group.diagnosis.shown.is_empty());
    let settings = low
        .clone()
        .flat_map(|group| &group.diagnosis.settings)
        .map(assignment)
        .unique()
        .join(" ");
    if !settings.is_empty() {
        document.text(format!(
            "The run sets {settings}, which can leave hardware idle. Rerun without that first."
        ));
    }
    let kinds_and_places = |group: &&Group| {
        let causes = group.diagnosis.causes.iter();
        let causes = causes.map(|cause| (cause.fault.kind(), cause.devices.clone()));
        (group.verdict, causes.collect::<Vec<_>>())
    };
    for alike in group_by(low, kinds_and_places) {
        let first = alike[0];
        let subject = match alike.len() - 1 {
            0 => title(first),
            others => format!("{} and {others} more", title(first)),
        };
        if first.diagnosis.causes.is_empty() {
            if first.verdict == Verdict::Low {
                document.text(no_cause(first, &subject));
            }
        } else {
            let how_sure = match first.verdict {
                Verdict::Low => "Likely",
                _ => "Possible",
            };
            document.heading(format!("{how_sure} causes for {subject}"));
            let ranked = (1..).zip(&first.diagnosis.causes);
            document.items(ranked.map(|(rank, cause)| item(rank, cause, first, vendor, units)));
        }
    }
    add_caveats(document, groups);
}

/// Tells a low run from others that have the same title.
pub fn origins(groups: &[Group]) -> Vec<Item> {
    let mut items = Vec::new();
    for alike in group_by(groups, |group| title(group))
        .into_iter()
        .filter(|alike| alike.len() > 1)
    {
        for group in alike
            .iter()
            .filter(|group| group.verdict <= Verdict::Low && !group.ran_on.is_empty())
        {
            let places = names::abridged(&names::ranges(&group.ran_on), MOST_PLACES_NAMED);
            let text = format!("the {} figure is from {places}.", group.verdict);
            items.push(Item {
                code: group.line.as_ref().map(with_its_place),
                ..Item::new(format!("{}:", group.test), Tone::Neutral, text)
            });
        }
    }
    items
}

/// Says where a budget cut the search for causes short.
fn add_caveats(document: &mut Document, groups: &[Group]) {
    let certainty = Certainty::all(groups.iter().map(|group| group.diagnosis.certainty));
    if certainty.may_be_lower() {
        document.aside(
            "Causes were tested against a sample of the results, so the list is an estimate.",
        );
    } else if certainty.may_be_higher() {
        document.aside("Not every single fault was tried, so there may be more causes or places.");
    }
}

fn no_cause(group: &Group, subject: &str) -> String {
    let mut text = format!("No single fault in the model explains the figure of {subject}.");
    if group.diagnosis.crosses_the_network {
        text += " To see whether a node or the network is at fault, run it on each node alone, and \
                 run ib_write_bw on each port.";
    } else if let Some(bottleneck) = &group.bottleneck {
        text += &format!(" The model's limit is {}.", bottleneck.in_words());
    }
    text + " Look for other load, NUMA binding and software versions, or for two faults at once."
}

fn item(rank: usize, cause: &Cause, group: &Group, vendor: Vendor, units: Units) -> Item {
    let mut fault = capitalised(&cause.fault.to_string());
    if !cause.devices.is_empty() {
        let places = names::abridged(&names::ranges(&cause.devices), MOST_PLACES_NAMED);
        let is_one_of_them =
            matches!(cause.fault, Fault::OneLinkTrained(_)) && cause.devices.len() > 1;
        fault += &if is_one_of_them && group.ran_on.len() > 1 {
            format!(" (any of {places}, or such a link of another host)")
        } else if is_one_of_them {
            format!(" (any of {places})")
        } else {
            format!(" ({places})")
        };
    }
    let predicted = units.rounded(cause.predicted, 3);
    let gives = if cause.fault == Fault::Sockets {
        "sockets usually give about"
    } else {
        "it would give"
    };
    let text = format!(
        "{fault}: {gives} {predicted} {}. To confirm:",
        units.symbol()
    );
    Item {
        code: Some(how_to_confirm(cause.fault.kind(), vendor).to_owned()),
        ..Item::new(format!("{rank}."), Tone::Doubtful, text)
    }
}
