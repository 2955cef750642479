//! Bottlenecks in words.

use std::fmt;
use std::iter::once;

use itertools::Itertools;

use super::Units;
use crate::analysis::question::stranded::Stranded;
use crate::analysis::traffic::bottleneck::{Bottleneck, BottleneckKind, Spot};
use crate::analysis::traffic::components::{Component, Components};
use crate::analysis::traffic::contention::NextBottleneck;
use crate::model::LinkGrade;
use crate::units::names;
use crate::units::number::plain;

const MOST_GROUPS: usize = 4;

/// As selectors write it: `sender:receiver` for a link, `gpu0.mem` for a memory.
impl fmt::Display for Spot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Link { from, to, .. } | Self::Pair(from, to) => write!(f, "{from}:{to}"),
            Self::Memory(device) => write!(f, "{device}.mem"),
            Self::Device(device) => write!(f, "{device}"),
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Link(grade) => write!(f, "{grade}"),
            Self::Memory(kind) => write!(f, "{kind}"),
            Self::Store(Some(rate)) => write!(f, "{} GB/s", plain(rate.gb_per_s())),
            Self::Card(Some(cap)) => write!(f, "{} Gb/s", plain(cap.gbit_per_s())),
            Self::Store(None) | Self::Card(None) => write!(f, "unknown"),
        }
    }
}

/// `12 × NVLink 3 + PCIe 4.0 x16`.
impl fmt::Display for Components {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counted = self.0.iter().map(|(component, count)| match count {
            1 => component.to_string(),
            _ => format!("{count} × {component}"),
        });
        write!(f, "{}", counted.format(" + "))
    }
}

impl Bottleneck {
    /// Every full resource.
    pub fn names(&self) -> Vec<String> {
        self.at.iter().map(Spot::to_string).unique().collect()
    }

    /// For a sentence: `the GPU's PCIe 4.0 x16 link`.
    pub fn in_words(&self) -> String {
        let all = once(self).chain(&self.beside);
        all.map(Self::own_words).join(" and ")
    }

    fn own_words(&self) -> String {
        let hardware = &self.hardware;
        let thing = match self.kind {
            BottleneckKind::NoRoute => return "a missing route".to_owned(),
            BottleneckKind::Port => format!("the {}", ports(hardware)),
            BottleneckKind::Fabric if hardware.is_plural() => format!("the {hardware} links"),
            BottleneckKind::Fabric => format!("the {hardware} link"),
            BottleneckKind::Card => format!("the NIC's {hardware} cap"),
            BottleneckKind::Drive => format!("the drive's {hardware}"),
            BottleneckKind::GpuLink | BottleneckKind::HostLink => {
                format!("the GPU's {hardware} link")
            }
            BottleneckKind::Uplink => format!("the switch's {hardware} uplink"),
            BottleneckKind::NicSlot => format!("the NIC's {hardware} slot"),
            BottleneckKind::DriveSlot => format!("the drive's {hardware} slot"),
            BottleneckKind::Socket => format!("the link between sockets ({hardware})"),
            BottleneckKind::Trunk => format!("the links between switches ({hardware})"),
            BottleneckKind::HostMemory => format!("the host's {hardware} memory"),
            BottleneckKind::GpuMemory => format!("the GPU's {hardware} memory"),
            BottleneckKind::Cpu => {
                return "the CPU, which copies all that crosses the network".to_owned();
            }
        };
        match self.sharers {
            0 | 1 => thing,
            sharers => format!("{thing} (shared by {sharers} GPUs)"),
        }
    }
}

/// `7 × 400 Gb/s ports and the PCIe 5.0 x8 link`: a NIC's slot may stand in for its port.
fn ports(hardware: &Components) -> String {
    let mut each = hardware.0.iter().map(|(component, count)| {
        let is_a_slot = matches!(component, Component::Link(LinkGrade::Standard { .. }));
        let noun = if is_a_slot { " link" } else { "" };
        match count {
            1 => format!("{component}{noun}"),
            _ => format!("{count} × {component}{noun}s"),
        }
    });
    each.join(" and the ")
}

/// `n[0-9]/gpu[0-7]`; `None` if there are none.
pub fn stranded(all: &[Stranded]) -> Option<String> {
    let mut groups = Vec::new();
    for group in all {
        let (nodes, gpus) = (names::summary(&group.nodes), names::summary(&group.gpus));
        groups.push(if nodes.is_empty() {
            gpus
        } else {
            format!("{nodes}/{gpus}")
        });
    }
    (!groups.is_empty()).then(|| names::abridged(&groups, MOST_GROUPS))
}

/// `The limit is …. Next would be …, at 32 GB/s.`
pub fn limit_and_next(limit: &Bottleneck, next: Option<&NextBottleneck>, units: Units) -> String {
    let mut text = format!("The limit is {}.", limit.in_words());
    if let Some(next) = next {
        let (bottleneck, rate) = (next.bottleneck.in_words(), units.rate(next.rate));
        text += &format!(" Next would be {bottleneck}, at {rate}.");
    }
    text
}

/// For a table cell.
impl fmt::Display for Bottleneck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let all = once(self).chain(&self.beside);
        write!(f, "{}", all.map(in_brief).format(" + "))?;
        if self.sharers > 1 && self.beside.is_empty() && self.kind != BottleneckKind::Cpu {
            write!(f, ", shared by {} GPUs", self.sharers)?;
        }
        Ok(())
    }
}

fn in_brief(bottleneck: &Bottleneck) -> String {
    let hardware = &bottleneck.hardware;
    match bottleneck.kind {
        BottleneckKind::NoRoute => "no route".to_owned(),
        BottleneckKind::Port
        | BottleneckKind::Fabric
        | BottleneckKind::GpuLink
        | BottleneckKind::HostLink
        | BottleneckKind::GpuMemory => hardware.to_string(),
        BottleneckKind::Card => format!("NIC's {hardware} cap"),
        BottleneckKind::Drive => "drives".to_owned(),
        BottleneckKind::Cpu => "the CPU's copies".to_owned(),
        BottleneckKind::Uplink => "switch uplink".to_owned(),
        BottleneckKind::NicSlot => format!("NIC's {hardware} slot"),
        BottleneckKind::DriveSlot => format!("drive's {hardware} slot"),
        BottleneckKind::Socket => "socket link".to_owned(),
        BottleneckKind::Trunk => "network uplinks".to_owned(),
        BottleneckKind::HostMemory => format!("host {hardware}"),
    }
}
