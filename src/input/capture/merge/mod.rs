//! Merges captures of one machine. Where they disagree, the capture with the better tree stands
//! and the conflict is recorded; but what any of them shows to be down is down.

mod absorb;
mod counterparts;
mod fabric;
mod reconcile;
mod short_list;
mod switches;
mod unlisted;

use std::cmp::Reverse;
use std::mem;

use super::machine::{Machine, TreeDetail};
use crate::model::{Kind, PciAddress};
use crate::units::BadValue;
use unlisted::Roll;

/// GPUs at other addresses would be added up to a machine that does not exist.
pub fn check_one_machine(machines: &[Machine]) -> Result<(), BadValue> {
    for (position, later) in machines.iter().enumerate() {
        for earlier in &machines[..position] {
            check_pair(earlier, later)?;
        }
    }
    Ok(())
}

fn check_pair(earlier: &Machine, later: &Machine) -> Result<(), BadValue> {
    // Two jobs on one machine may have no GPU in common.
    if earlier.tree == TreeDetail::Trimmed && later.tree == TreeDetail::Trimmed {
        return Ok(());
    }
    let (Some(first), Some(second)) = (gpu_addresses(earlier), gpu_addresses(later)) else {
        return Ok(());
    };
    let shared = second
        .iter()
        .filter(|address| first.contains(address))
        .count();
    if 2 * shared >= first.len().min(second.len()) {
        return Ok(());
    }
    let message = format!(
        "these captures are not from the same machine: {} and {} have {shared} of their GPUs' PCI \
         addresses in common",
        earlier.origin, later.origin
    );
    Err(BadValue::new(message).help(
        "read each by itself, or compare them with `topo diff`; \
         a virtual machine or a file written by hand has other addresses than the host",
    ))
}

/// `None` unless every GPU has one.
fn gpu_addresses(machine: &Machine) -> Option<Vec<PciAddress>> {
    let gpus = machine.units.iter().filter(|unit| unit.kind == Kind::Gpu);
    gpus.map(|gpu| gpu.address).collect()
}

pub fn merge(mut machines: Vec<Machine>) -> Machine {
    for machine in &mut machines {
        if machine.tree != TreeDetail::Inferred {
            switches::merge_logical_switches(machine);
        }
    }
    machines.sort_by_key(|machine| Reverse(Quality::of(machine)));
    let mut best_first = machines.into_iter();
    let mut merged = best_first.next().unwrap_or_default();
    let own_positions: Vec<Option<usize>> = (0..merged.units.len()).map(Some).collect();
    let mut views = vec![fabric::View::of(&merged, &own_positions)];
    let mut rolls = Roll::all_of(&merged, &own_positions);
    let mut models = Vec::from_iter(merged.units.iter().map(|unit| unit.identity.clone()));
    for other in best_first.as_slice() {
        number_gpus(&mut merged, other);
    }
    for other in best_first {
        let positions = absorb::absorb(&mut merged, &other);
        views.push(fabric::View::of(&other, &positions));
        rolls.extend(Roll::all_of(&other, &positions));
        let added = &merged.units[models.len()..];
        models.extend(added.iter().map(|unit| unit.identity.clone()));
    }
    unlisted::mark(&mut merged, &rolls, &models);
    fabric::settle(&mut merged, views);
    apply_placements(&mut merged);
    merged
}

/// A list with both numbers and addresses settles which GPU is which in those with only numbers.
fn number_gpus(merged: &mut Machine, other: &Machine) {
    if !other.driver_lists.contains(&Kind::Gpu) {
        return;
    }
    for listed in other.units.iter().filter(|unit| unit.address.is_some()) {
        let mut units = merged.units.iter_mut();
        if let Some(own) = units.find(|own| own.address == listed.address) {
            own.index = own.index.or(listed.index);
        }
    }
}

/// How well a capture serves as the one that others are merged into. Earlier fields weigh more.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Quality {
    has_gpus: bool,
    tree: TreeDetail,
    shows_acs: bool,
    units: usize,
}

impl Quality {
    fn of(machine: &Machine) -> Self {
        Self {
            has_gpus: machine.units.iter().any(|unit| unit.kind == Kind::Gpu),
            tree: machine.tree,
            shows_acs: machine.units.iter().any(|unit| unit.acs.is_some()),
            units: machine.units.len(),
        }
    }
}

fn apply_placements(machine: &mut Machine) {
    for placement in mem::take(&mut machine.placements) {
        for unit in &mut machine.units {
            if unit.address == Some(placement.address.card()) {
                unit.numa.get_or_insert(placement.numa);
            }
        }
    }
}
