//! Finds the cards that are on the bus, but that a driver's list leaves out.

use crate::catalog::recognition;
use crate::input::capture::machine::{Machine, TreeDetail};
use crate::input::capture::unit::{Identity, Unit};
use crate::model::Kind;

/// What one capture lists, as units of the merged machine.
pub struct Roll {
    kind: Kind,
    listed: Vec<usize>,
    /// No flag and no scissors make it list only some of what the driver has.
    is_never_an_excerpt: bool,
    /// It is the matrix, whose NICs are only those of some makers and names.
    may_skip_named_nics: bool,
}

impl Roll {
    /// `positions` says where each of the capture's units is in the merged machine.
    pub fn all_of(capture: &Machine, positions: &[Option<usize>]) -> Vec<Self> {
        let is_a_matrix = capture.tree == TreeDetail::Inferred;
        let roll = |&kind: &Kind| {
            let mut units = capture.of_kind(kind);
            units.retain(|&unit| is_listed(&capture.units[unit]));
            // Where some were not matched, any of ours may be among those.
            let listed: Option<Vec<usize>> = units.iter().map(|&unit| positions[unit]).collect();
            Some(Self {
                kind,
                listed: listed?,
                is_never_an_excerpt: kind == Kind::Gpu && is_a_matrix,
                may_skip_named_nics: is_a_matrix,
            })
        };
        capture.driver_lists.iter().filter_map(roll).collect()
    }
}

/// A capture that also shows the bus has names only for the NICs that a driver has taken.
fn is_listed(unit: &Unit) -> bool {
    let has_a_name = unit.ports.iter().any(|port| port.name.is_some());
    !unit.is_off_the_bus && (unit.kind == Kind::Gpu || unit.address.is_none() || has_a_name)
}

/// `models` are the units' identities before any merging, so that like cards have equal ones.
/// A card counts only if its like are listed: a display GPU or a plain Ethernet card may have no
/// such driver.
pub fn mark(machine: &mut Machine, rolls: &[Roll], models: &[Identity]) {
    for roll in rolls {
        for position in machine.of_kind(roll.kind) {
            if roll.listed.contains(&position) || !should_be_in(roll, &machine.units[position]) {
                continue;
            }
            let mut alike = machine.of_kind(roll.kind);
            let class = |unit: usize| machine.units[unit].pci_class;
            alike.retain(|&other| {
                models[other] == models[position] && class(other) == class(position)
            });
            let listed = alike.iter().filter(|it| roll.listed.contains(it)).count();
            let is_most = 2 * listed > alike.len();
            machine.units[position].is_unlisted |=
                is_most || (listed > 0 && roll.is_never_an_excerpt);
        }
    }
}

fn should_be_in(roll: &Roll, unit: &Unit) -> bool {
    let mut names = unit.ports.iter().filter_map(|port| port.name.as_deref());
    let is_excused = names.any(|name| roll.may_skip_named_nics || !recognition::is_rdma_name(name));
    let is_of_its_kind = roll.kind == Kind::Gpu || (unit.is_rdma() && !is_excused);
    is_of_its_kind && !unit.is_off_the_bus && !unit.is_passed_through()
}
