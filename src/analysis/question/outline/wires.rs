//! The wires of an outline: all links of one layer between two blocks are drawn as one.

use super::Handle;
use super::blocks::{BlockIndex, Mark};
use crate::model::refine::group_by;
use crate::model::{End, Link, LinkGrade, LinkLayer, NodeId, System};
use crate::units::Bandwidth;

#[derive(Debug, Clone)]
pub struct Wire {
    /// Two blocks, the earlier first.
    pub ends: [usize; 2],
    pub layer: LinkLayer,
    pub hardware: Bundle,
    /// Nominal and one-way, over all working links.
    pub rate: Option<Bandwidth>,
    /// The same if all links worked, as fast as they can.
    pub healthy_rate: Option<Bandwidth>,
    pub assumed: bool,
    pub mark: Mark,
    /// Some link is down or slow itself, and not only for a failed device at its end.
    pub has_own_fault: bool,
    pub handle: Option<Handle>,
}

/// The links that a wire stands for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bundle {
    /// `None` where their rates differ.
    pub grade: Option<LinkGrade>,
    pub fitted: u32,
    pub working: u32,
}

/// One link or cable, placed between its blocks.
struct Strand<'a> {
    ends: [usize; 2],
    devices: [End; 2],
    link: &'a Link,
    /// None of its links works where a device at either end has failed.
    working: u32,
}

/// `other_nodes` is the block for the far end of a cable that leads straight to another node.
pub fn of(system: &System, node: NodeId, index: &BlockIndex, other_nodes: usize) -> Vec<Wire> {
    let block_at = |end: End| match end.node() {
        Some(owner) if owner != node => Some(other_nodes),
        _ => index.block_at(end),
    };
    let mut strands = Vec::new();
    for (ends, link) in shown_links(system, node) {
        let [Some(a), Some(b)] = ends.map(block_at) else {
            continue;
        };
        if a == b {
            continue;
        }
        let has_failed_end = ends.iter().any(|&end| system.device_at(end).failed);
        let working = if has_failed_end { 0 } else { link.working() };
        strands.push(Strand {
            ends: [a.min(b), a.max(b)],
            devices: ends,
            link,
            working,
        });
    }
    let parallel = group_by(strands, |strand| (strand.ends, strand.link.layer));
    parallel
        .iter()
        .map(|strands| Wire::of(system, strands))
        .collect()
}

/// The node's own links and cables, and the cables between switches.
fn shown_links(system: &System, node: NodeId) -> Vec<([End; 2], &Link)> {
    let mut links: Vec<([End; 2], &Link)> = Vec::new();
    for (a, b, link) in &system.kind_of(node).links {
        links.push(([End::Device(node, *a), End::Device(node, *b)], link));
    }
    for cable in &system.cables {
        let owners = [cable.a.node(), cable.b.node()];
        if owners.contains(&Some(node)) || owners == [None, None] {
            links.push(([cable.a, cable.b], system.link_of(cable)));
        }
    }
    links
}

impl Wire {
    fn of(system: &System, strands: &[Strand]) -> Self {
        let first = strands[0].link;
        let links = || strands.iter().map(|strand| strand.link);
        let is_uniform = links().all(|link| link.rate == first.rate);
        let hardware = Bundle {
            grade: is_uniform.then(|| first.grade()),
            fitted: links().map(|link| link.count).sum(),
            working: strands.iter().map(|strand| strand.working).sum(),
        };
        let mark = if hardware.working == 0 {
            Mark::Failed
        } else if hardware.working < hardware.fitted || links().any(Link::is_slow) {
            Mark::Degraded
        } else {
            Mark::Plain
        };
        // A link that still works is the one to fail next.
        let first_working = strands.iter().find(|strand| strand.working > 0);
        let named = first_working.unwrap_or(&strands[0]);
        Self {
            ends: strands[0].ends,
            layer: first.layer,
            hardware,
            rate: strands.iter().map(Strand::rate).sum(),
            assumed: links().any(|link| link.assumed),
            mark,
            healthy_rate: strands
                .iter()
                .map(|strand| strand.healthy_rate(system))
                .sum(),
            has_own_fault: links().any(Link::is_damaged),
            handle: Handle::of_link(system, named.devices, named.link),
        }
    }

    pub(super) fn other_end(&self, block: usize) -> Option<usize> {
        match self.ends {
            [a, b] if a == block => Some(b),
            [a, b] if b == block => Some(a),
            _ => None,
        }
    }
}

impl Strand<'_> {
    fn rate(&self) -> Option<Bandwidth> {
        Some(self.link.rate? * f64::from(self.working))
    }

    /// Unknown at a generated tier with failed switches, since their links are no longer counted.
    fn healthy_rate(&self, system: &System) -> Option<Bandwidth> {
        let tiers = self
            .devices
            .iter()
            .filter_map(|&end| system.device_at(end).switch());
        let mut members = tiers.flat_map(|tier| &tier.members);
        if members.any(|id| system.failed.tier_members.contains(id)) {
            return None;
        }
        Some(self.link.capable_rate? * f64::from(self.link.count))
    }
}
