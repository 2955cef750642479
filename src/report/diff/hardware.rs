//! Differences in hardware, and what could not be compared, in words.

use std::cmp::Reverse;

use itertools::Itertools;

use super::facts::{connections, in_words};
use crate::analysis::question::diff::{
    Comparison, Difference, Fact, LinkClass, Property, Rank, Share, Subject, Unshown,
};
use crate::model::{Key, LinkLayer};
use crate::report::document::{Document, Table};
use crate::units::names;
use crate::units::number::{counted, plural};

const MOST_VALUES: usize = 4;
const MOST_RENAMES: usize = 12;

/// One difference, as the table and the JSON give it.
pub struct Worded {
    pub what: String,
    pub before: String,
    pub after: String,
}

/// What is broken, then the devices, and then their links.
pub(super) fn gravest_first(changes: &[Difference]) -> Vec<&Difference> {
    let weight = |difference: &&Difference| match difference {
        Difference::Wiring => 1,
        Difference::Tally { subject, .. } => match subject {
            Subject::Failed(_)
            | Subject::FailedNodes
            | Subject::DownLinks(_)
            | Subject::SlowLinks(_)
            | Subject::PortState(_) => 0,
            Subject::Links(_) | Subject::Attached(_) => 2,
            _ => 1,
        },
    };
    changes.iter().sorted_by_key(weight).collect()
}

pub(super) fn table(first: &str, other: &str, changes: &[&Difference]) -> Table {
    let mut table = Table::new(["Hardware", first.trim(), other]);
    for difference in changes {
        let Worded {
            what,
            before,
            after,
        } = worded(difference);
        table.row([what, before, after]);
    }
    table
}

/// What differs without being a difference in hardware, and what is not known.
pub(super) fn add_remarks(document: &mut Document, other: &str, comparison: &Comparison) {
    if !comparison.renames.is_empty() {
        let renames = comparison.renames.iter();
        let pairs = renames
            .map(|name| format!("{} → {}", name.before, name.after))
            .collect_vec();
        document.text(format!(
            "{} in {other}, with no change of hardware: {}.",
            counted(pairs.len(), "changed name"),
            names::abridged(&pairs, MOST_RENAMES)
        ));
    }
    if !comparison.moved_cables.is_empty() {
        let moved = comparison.moved_cables.iter();
        let moved = moved
            .map(|cable| format!("{} {} → {}", cable.nic, cable.before, cable.after))
            .collect_vec();
        document.text(format!(
            "By their names, {} to another switch in {other}: {}.",
            match moved.len() {
                1 => "1 cable goes".to_owned(),
                count => format!("{count} cables go"),
            },
            names::abridged(&moved, MOST_RENAMES)
        ));
    }
    if comparison.is_undecided {
        document.text(
            "The wiring could not be compared: the search for matching devices reached its limit.",
        );
    }
    add_unshown(document, "Not compared", &comparison.not_compared);
}

pub(super) fn add_unshown(document: &mut Document, opening: &str, all: &[Unshown]) {
    if !all.is_empty() {
        let listed = all.iter().copied().map(unshown).join(", ");
        document.text(format!(
            "{opening}, since one side or both do not show it: {listed}."
        ));
    }
}

pub fn worded(difference: &Difference) -> Worded {
    match difference {
        Difference::Tally {
            subject,
            before,
            after,
        } => Worded {
            what: label(*subject),
            before: tally(before.as_deref()),
            after: tally(after.as_deref()),
        },
        Difference::Wiring => Worded {
            what: "wiring".to_owned(),
            before: "the same devices and links".to_owned(),
            after: "joined in another way, or on other NUMA nodes or host bridges".to_owned(),
        },
    }
}

pub fn unshown(unshown: Unshown) -> String {
    match unshown {
        Unshown::Whole(Subject::Attached(sort)) => {
            format!("which devices are on each {}", sort.noun())
        }
        Unshown::Whole(subject) => label(subject),
        Unshown::CpuPart(Key::Numa) => "which devices share a NUMA node".to_owned(),
        Unshown::CpuPart(_) => "which devices share a host bridge".to_owned(),
        Unshown::FabricBeyondLinkCount => {
            format!("{} beyond its number of NVLinks", label(Subject::Fabric))
        }
    }
}

pub fn label(subject: Subject) -> String {
    match subject {
        Subject::Count(sort) => plural(sort.noun()),
        Subject::Key(sort, key) => format!("{} {}", sort.noun(), key.name()),
        Subject::Fabric => "GPU fabric".to_owned(),
        Subject::NvLinkCount => "working NVLinks of a GPU".to_owned(),
        Subject::BoardSwitches => "NVSwitches on the GPUs' board".to_owned(),
        Subject::Routing => "GPU-to-GPU routing".to_owned(),
        Subject::Attached(sort) => format!("on each {}", sort.noun()),
        Subject::Links(class) => links(class),
        Subject::Slot(sort) => format!("{} PCIe links", sort.noun()),
        Subject::PortState(sort) => format!("{} port state", sort.noun()),
        Subject::RateWhereUp(sort) => format!("{} speed, where the ports are up", sort.noun()),
        Subject::Failed(sort) => format!("failed {}", plural(sort.noun())),
        Subject::FailedNodes => "failed nodes".to_owned(),
        Subject::DownLinks(class) => format!("{} that are down", links(class)),
        Subject::SlowLinks(class) => format!("{} that trained low", links(class)),
    }
}

fn links(class: LinkClass) -> String {
    // A GPU may reach its CPU by PCIe as well.
    let which = if class.layer == LinkLayer::Host {
        "direct "
    } else {
        ""
    };
    format!("{which}{}–{} links", class.outer.noun(), class.inner.noun())
}

/// The commonest value first; the rarer ones say who has them.
fn tally(property: Option<&Property>) -> String {
    let Some(property) = property else {
        return "none".to_owned();
    };
    if property.is_about_a_key()
        && property.unshown() == 0
        && let Some(value) = property.sole_value()
    {
        return in_words(value);
    }
    let mut phrases: Vec<String> = Vec::new();
    let shares = property.shares.values().filter(|share| share.shown > 0);
    let shares = shares.map(|share| (in_words(&share.value), share));
    for (_, share) in shares.sorted_by_key(|(value, share)| (Reverse(share.shown), value.clone())) {
        let (shown, holders) = (share.shown, names::summary(&share.holders));
        phrases.push(match property.rank {
            Rank::Count => shown.to_string(),
            Rank::State => format!("{shown} ({holders})"),
            _ if phrases.is_empty() => share_in_words(share, property),
            _ => format!("{} ({holders})", share_in_words(share, property)),
        });
    }
    if property.unshown() > 0 {
        phrases.push(format!("{} not shown", property.unshown()));
    }
    let unnamed = phrases.len().saturating_sub(MOST_VALUES);
    if unnamed > 0 {
        phrases.truncate(MOST_VALUES);
        phrases.push(format!("and {unnamed} more"));
    }
    phrases.join("; ")
}

/// `2 × PCIe 5.0 x16`, `400 Gb/s on 7 NICs`, `2 CPUs with 4 GPUs`.
fn share_in_words(share: &Share, property: &Property) -> String {
    let value = in_words(&share.value);
    let holder = property.sort.map_or("node", |sort| sort.noun());
    match (&share.value, property.subject) {
        (Fact::Links(bundles), _) => connections(share.shown, bundles),
        (_, Subject::Key(_, Key::Part)) => format!("{} × {value}", share.shown),
        (_, Subject::Routing) => value,
        (_, Subject::Key(..) | Subject::RateWhereUp(_)) => {
            format!("{value} on {}", counted(share.shown, holder))
        }
        _ => format!("{} with {value}", counted(share.shown, holder)),
    }
}
