//! The blocks of an outline: the devices of one node, and then the switches outside it by tier.

use std::collections::HashSet;

use super::{Handle, tree};
use crate::model::refine::group_by;
use crate::model::{Device, End, Kind, NodeId, Role, System};
use crate::units::names;

/// Where several hold, the last of these is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    Plain,
    Bottleneck,
    Degraded,
    Failed,
}

/// A device, or several that are drawn as one.
#[derive(Debug, Clone)]
pub struct Block {
    pub name: String,
    pub kind: Kind,
    /// Its part, or else what it is.
    pub detail: String,
    pub members: Vec<String>,
    /// The ids of the real devices in it that have failed.
    pub failed: Vec<String>,
    pub handle: Option<Handle>,
    pub is_outside: bool,
    /// The block above it on the way to a CPU.
    pub parent: Option<usize>,
    pub mark: Mark,
}

/// The block that each device is drawn in.
#[derive(Debug, Clone)]
pub struct BlockIndex {
    inside: Vec<Option<usize>>,
    switches: Vec<Option<usize>>,
}

impl BlockIndex {
    /// A device must be of the node that is shown, or of one of the same kind. `None` for a
    /// switch that is not drawn.
    pub fn block_at(&self, end: End) -> Option<usize> {
        match end {
            End::Device(_, device) => self.inside[device as usize],
            End::Switch(switch) => self.switches[switch as usize],
        }
    }
}

pub fn of(system: &System, node: NodeId) -> (Vec<Block>, BlockIndex) {
    let inside = system.kind_of(node);
    let parents = tree::parents(inside);
    let bundles = tree::bundles(inside, &parents);
    // The names in a dump need not tell tiers, but its cables do.
    let dumped_tiers = system
        .dumped
        .as_ref()
        .map(|it| it.tiers())
        .unwrap_or_default();
    let dumped_tier = |index: usize| dumped_tiers.get(system.switches[index].id.as_str());
    let mut tiers = group_by(0..system.switches.len(), |&index| {
        let switch = &system.switches[index];
        let stem = names::stem_and_number(&switch.id).0;
        (switch.kind(), dumped_tier(index).ok_or(stem))
    });
    drop_tiers_of_other_nodes(&mut tiers, system, node);
    let index = BlockIndex {
        inside: number_groups(&bundles, parents.len(), 0),
        switches: number_groups(&tiers, system.switches.len(), bundles.len()),
    };
    let mut blocks = Vec::new();
    for bundle in &bundles {
        let devices: Vec<End> = bundle
            .iter()
            .map(|&index| End::Device(node, index as u32))
            .collect();
        let parent = parents[bundle[0]].and_then(|parent| index.inside[parent]);
        blocks.push(Block {
            parent,
            ..Block::of(system, &devices)
        });
    }
    for tier in &tiers {
        let switches: Vec<End> = tier
            .iter()
            .map(|&index| End::Switch(index as u32))
            .collect();
        let mut block = Block::of(system, &switches);
        block.is_outside = true;
        if let Some(number) = dumped_tier(tier[0])
            && names::ranges(&block.members).len() > 1
        {
            block.name = format!("tier {number}");
            block.detail = format!("{} switches", tier.len());
        }
        blocks.push(block);
    }
    (blocks, index)
}

/// Switches that only other nodes are cabled to, such as another rack's NVSwitches, would stand
/// in the picture with no wire. They stay only to show a failure.
fn drop_tiers_of_other_nodes(tiers: &mut Vec<Vec<usize>>, system: &System, node: NodeId) {
    let (mut wired_here, mut wired_elsewhere) = (HashSet::new(), HashSet::new());
    for cable in &system.cables {
        for (near, far) in [(cable.a, cable.b), (cable.b, cable.a)] {
            let End::Switch(switch) = near else {
                continue;
            };
            match far.node() {
                Some(owner) if owner != node => wired_elsewhere.insert(switch as usize),
                _ => wired_here.insert(switch as usize),
            };
        }
    }
    let has_failed = |&switch: &usize| !failed_ids(system, &system.switches[switch]).is_empty();
    tiers.retain(|tier| {
        let has_one_of = |switches: &HashSet<usize>| tier.iter().any(|it| switches.contains(it));
        has_one_of(&wired_here) || !has_one_of(&wired_elsewhere) || tier.iter().any(has_failed)
    });
}

/// For each of `count` members, the number of its group, counting from `first`.
fn number_groups(groups: &[Vec<usize>], count: usize, first: usize) -> Vec<Option<usize>> {
    let mut numbers = vec![None; count];
    for (number, group) in (first..).zip(groups) {
        for &member in group {
            numbers[member] = Some(number);
        }
    }
    numbers
}

impl Block {
    fn of(system: &System, ends: &[End]) -> Self {
        let devices: Vec<&Device> = ends.iter().map(|&end| system.device_at(end)).collect();
        let members: Vec<String> = devices.iter().map(|device| device.id.clone()).collect();
        let failed: Vec<String> = devices
            .iter()
            .flat_map(|device| failed_ids(system, device))
            .collect();
        let mark = if devices.iter().all(|device| device.failed) {
            Mark::Failed
        } else if failed.is_empty() {
            Mark::Plain
        } else {
            Mark::Degraded
        };
        // A member that still works is the one to fail next.
        let first_working = ends.iter().find(|&&end| !system.device_at(end).failed);
        Self {
            name: names::summary(&members),
            kind: devices[0].kind(),
            detail: detail(devices[0]).to_owned(),
            members,
            failed,
            handle: handle(system, *first_working.unwrap_or(&ends[0])),
            is_outside: false,
            parent: None,
            mark,
        }
    }

    /// Where cables end that lead straight to another node.
    pub(super) fn other_nodes() -> Self {
        Self {
            name: "other nodes".to_owned(),
            kind: Kind::NetworkSwitch,
            detail: "direct cables".to_owned(),
            members: Vec::new(),
            failed: Vec::new(),
            handle: None,
            is_outside: true,
            parent: None,
            mark: Mark::Plain,
        }
    }
}

fn failed_ids(system: &System, device: &Device) -> Vec<String> {
    if device.failed {
        return vec![device.id.clone()];
    }
    let members = device.switch().into_iter().flat_map(|tier| &tier.members);
    members
        .filter(|id| system.failed.tier_members.contains(*id))
        .cloned()
        .collect()
}

/// The ideal network has none, and a generated tier is failed switch by switch.
fn handle(system: &System, end: End) -> Option<Handle> {
    let device = system.device_at(end);
    if device.is_physical() {
        return Some(Handle::of_device(system, end));
    }
    let mut members = system.real_ids(device).into_iter();
    let working = members.find(|id| !system.failed.tier_members.contains(*id))?;
    Some(Handle {
        selector: working.clone(),
        speed: None,
    })
}

/// Of a storage or management NIC, the role says more than the part.
fn detail(device: &Device) -> &str {
    let has_side_role = device.role().is_some_and(|role| role != Role::Compute);
    match device.part() {
        Some(part) if !has_side_role => part,
        _ if device.is_physical() => device.noun(),
        _ => "",
    }
}
