//! Adds what one capture shows to a better one.

use super::counterparts::{
    Counterparts, addresses_decide, could_be_listed, counterparts, names_all_rdma_nics,
};
use super::reconcile::Reconciler;
use crate::input::capture::machine::{Machine, PeerAccess, TreeDetail};
use crate::input::capture::unit::{Parent, Unit};
use crate::model::Kind;

/// Which of two captures numbers the NUMA nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NumaSource {
    Ours,
    Theirs,
}

/// All but the fabric. Returns where each of their units ends up among ours.
pub fn absorb(ours: &mut Machine, theirs: &Machine) -> Vec<Option<usize>> {
    let numa_source = if ours.units.iter().any(|unit| unit.numa.is_some()) {
        NumaSource::Ours
    } else {
        NumaSource::Theirs
    };
    let Counterparts {
        positions: counterparts,
        guessed,
    } = counterparts(ours, theirs);
    for unit in guessed {
        ours.units[unit].is_left_out_by_guess = true;
    }
    compare_gpus(ours, theirs, &counterparts);
    let positions = absorb_units(ours, theirs, &counterparts, numa_source);
    for access in &theirs.peer_access {
        if let [Some(a), Some(b)] = access.gpus.map(|gpu| positions[gpu])
            && a != b
        {
            ours.peer_access.push(PeerAccess {
                gpus: [a, b],
                ..*access
            });
        }
    }
    ours.switch_links.extend(&theirs.switch_links);
    ours.conflicts.extend_from_slice(&theirs.conflicts);
    absorb_sockets(ours, theirs, numa_source);
    ours.cpu_model = ours.cpu_model.take().or(theirs.cpu_model.clone());
    ours.cpu_vendor = ours.cpu_vendor.or(theirs.cpu_vendor);
    ours.placements.extend(&theirs.placements);
    ours.nvswitches_on_the_bus = ours.nvswitches_on_the_bus.max(theirs.nvswitches_on_the_bus);
    ours.is_complete |= theirs.is_complete;
    ours.is_virtual |= theirs.is_virtual;
    ours.origin = format!("{}, {}", ours.origin, theirs.origin);
    positions
}

fn compare_gpus(ours: &mut Machine, theirs: &Machine, counterparts: &[Option<usize>]) {
    let their_gpus = theirs.of_kind(Kind::Gpu);
    let our_count = could_be_listed(ours, theirs).len();
    let their_count = their_gpus.len();
    let shared = their_gpus
        .iter()
        .filter(|&&gpu| counterparts[gpu].is_some())
        .count();
    // An error message about a lost GPU is no list of them all.
    let is_a_list = their_gpus
        .iter()
        .any(|&gpu| !theirs.units[gpu].is_off_the_bus);
    if our_count == 0 || !is_a_list {
        return;
    }
    if shared == their_count && shared < our_count {
        ours.conflicts.push(format!(
            "{} shows {our_count} GPUs, and {} only {their_count} of them",
            ours.origin, theirs.origin
        ));
    } else if our_count != their_count || shared < their_count {
        ours.conflicts.push(format!(
            "{} shows {our_count} GPUs and {} shows {their_count}, of which {shared} are the same; \
             are they from the same machine?",
            ours.origin, theirs.origin
        ));
    }
}

/// Returns where each of their units ends up among ours.
fn absorb_units(
    ours: &mut Machine,
    theirs: &Machine,
    counterparts: &[Option<usize>],
    numa_source: NumaSource,
) -> Vec<Option<usize>> {
    let our_kinds: Vec<Kind> = ours.units.iter().map(|unit| unit.kind).collect();
    let mut positions = counterparts.to_vec();
    let mut unmatched_ports = 0;
    for (index, counterpart) in counterparts.iter().enumerate() {
        let mut unit = theirs.units[index].clone();
        unit.numa = theirs.numa_of(index);
        if let Some(own) = *counterpart {
            complete_unit(ours, own, theirs, unit, numa_source);
        } else if unit.kind == Kind::PcieSwitch && !unit.is_off_the_bus {
            // Ours is the better tree.
            continue;
        } else if !our_kinds.contains(&unit.kind) || is_surely_new(ours, &unit) {
            if let Parent::Switch(parent) = unit.parent {
                unit.parent = counterparts[parent].map_or(Parent::Unknown, Parent::Switch);
            }
            positions[index] = Some(ours.add(unit));
        } else {
            unmatched_ports += unit.ports.len();
        }
    }
    if unmatched_ports > 0 {
        ours.conflicts.push(format!(
            "{unmatched_ports} NIC ports of {} could not be matched to a card of {}, \
             and are left out; hwloc or NCCL XML has both names and addresses",
            theirs.origin, ours.origin
        ));
    }
    positions
}

/// Whether a unit without a counterpart would have had one, were it in `machine`.
fn is_surely_new(machine: &Machine, unit: &Unit) -> bool {
    addresses_decide(machine, unit) || (unit.kind == Kind::Nic && names_all_rdma_nics(machine))
}

fn complete_unit(
    ours: &mut Machine,
    own: usize,
    theirs: &Machine,
    their_unit: Unit,
    numa_source: NumaSource,
) {
    let our_unit = &mut ours.units[own];
    let noun = their_unit.kind.noun();
    let subject = match (our_unit.address, their_unit.index) {
        (Some(address), _) => format!("{noun} {address}"),
        (None, Some(number)) => format!("{noun} {number}"),
        (None, None) => noun.to_owned(),
    };
    let mut reconciler = Reconciler {
        subject,
        our_origin: &ours.origin,
        their_origin: &theirs.origin,
        conflicts: &mut ours.conflicts,
    };
    if numa_source == NumaSource::Theirs {
        our_unit.numa = their_unit.numa;
    } else if our_unit.parent.switch().is_none() && theirs.tree > TreeDetail::Inferred {
        reconciler.numa(our_unit, &their_unit);
    }
    reconciler.unit(our_unit, their_unit);
}

fn absorb_sockets(ours: &mut Machine, theirs: &Machine, numa_source: NumaSource) {
    let theirs_are_seen = !theirs.sockets_are_guessed && !theirs.sockets.is_empty();
    let theirs_are_better =
        ours.sockets.is_empty() || (ours.sockets_are_guessed && theirs_are_seen);
    if !theirs_are_better {
        return;
    }
    ours.sockets_are_guessed = theirs.sockets_are_guessed;
    // A guess holds only for the NUMA numbers that it was made from.
    if numa_source == NumaSource::Theirs || !theirs.sockets_are_guessed {
        ours.sockets = theirs.sockets.clone();
    }
}
