//! The hosts of a dump, each with its cables.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::model::fabric::{Fabric, Owner};
use crate::model::fabric_shape::vote::commonest;
use crate::model::fabric_shape::{Shape, Slot};

/// A host, or an adapter whose description names none.
pub struct Machine {
    pub name: String,
    /// Its place among the dump's hosts.
    pub host: Option<usize>,
    pub adapters: Vec<Adapter>,
    /// The cables that it would have if it lacked none.
    pub slots: Vec<Slot>,
    /// It has few cables, but each is just as in the whole hosts beside it.
    pub is_a_remnant: bool,
}

pub struct Adapter {
    /// Among the dump's.
    pub index: usize,
    pub cables: Vec<usize>,
    /// For each cable, which of a whole host's it is, where the dump shows that.
    pub slots: Vec<Option<usize>>,
}

/// By their leaves, and then by name.
pub fn in_a_schedulers_order(fabric: &Fabric) -> Vec<Machine> {
    let machines = all_in(fabric);
    let leaves = Vec::from_iter(machines.iter().map(|machine| leaves_of(fabric, machine)));
    // A host that lacks its first cable still belongs with its neighbours, so they vote.
    let mut firsts_on_leaf = vec![Vec::new(); fabric.switches.len()];
    for own in &leaves {
        for &leaf in own {
            firsts_on_leaf[leaf].extend(own.iter().min().copied());
        }
    }
    let group_of_leaf = Vec::from_iter(firsts_on_leaf.into_iter().map(most_common));
    let group = |own: &Vec<usize>| most_common(own.iter().filter_map(|&leaf| group_of_leaf[leaf]));
    let grouped = leaves.iter().map(group).zip(machines);
    grouped
        .sorted_by_key(|(group, _)| *group)
        .map(|(_, machine)| machine)
        .collect()
}

/// The first of those that are as common.
fn most_common(leaves: impl IntoIterator<Item = usize>) -> Option<usize> {
    commonest(leaves.into_iter().map(Reverse)).map(|it| it.value.0)
}

fn all_in(fabric: &Fabric) -> Vec<Machine> {
    let mut cables_of = vec![Vec::new(); fabric.adapters.len()];
    for (index, cable) in fabric.cables.iter().enumerate() {
        for end in &cable.ends {
            if let Owner::Adapter(adapter) = end.owner {
                cables_of[adapter].push(index);
            }
        }
    }
    let with_cables = |index: usize| Adapter {
        index,
        cables: cables_of[index].clone(),
        slots: vec![None; cables_of[index].len()],
    };
    let shape = Shape::of(fabric);
    let mut remnants = shape.remnants(fabric);
    let mut machines = Vec::new();
    for (index, host) in fabric.hosts.iter().enumerate() {
        let adapters = host.adapters.iter().copied().map(with_cables).collect();
        let of_a_remnant = remnants.remove(&index).and_then(|it| it.slots);
        machines.push(of_host(fabric, &shape, index, of_a_remnant, adapters));
    }
    for (index, adapter) in fabric.adapters.iter().enumerate() {
        if adapter.host.is_none() && !adapter.is_router {
            machines.push(Machine {
                name: fabric.name_of(Owner::Adapter(index)),
                host: None,
                adapters: vec![with_cables(index)],
                slots: Vec::new(),
                is_a_remnant: false,
            });
        }
    }
    machines
}

fn of_host(
    fabric: &Fabric,
    shape: &Shape,
    host: usize,
    slots_of_a_remnant: Option<Vec<usize>>,
    mut adapters: Vec<Adapter>,
) -> Machine {
    let own = &shape.hosts[host];
    let slot_of = |&cable: &usize| {
        let port = own.ports.iter().position(|port| port.cable == cable)?;
        match &slots_of_a_remnant {
            Some(slots) => Some(slots[port]),
            None => own.ports[port].slot,
        }
    };
    for adapter in &mut adapters {
        adapter.slots = adapter.cables.iter().map(slot_of).collect();
    }
    let has_lost_half = own.lacks_cables() && 2 * own.ports.len() <= own.full_size;
    let is_a_remnant = slots_of_a_remnant.is_some() || has_lost_half;
    let size = if is_a_remnant {
        shape.main_size
    } else {
        own.full_size
    };
    Machine {
        name: fabric.hosts[host].name.clone(),
        host: Some(host),
        adapters,
        slots: shape.slots(size).to_vec(),
        is_a_remnant,
    }
}

fn leaves_of(fabric: &Fabric, machine: &Machine) -> Vec<usize> {
    let cables = machine.adapters.iter().flat_map(|adapter| &adapter.cables);
    let ends = cables.filter_map(|&cable| fabric.cables[cable].adapter_and_switch());
    ends.map(|(_, switch)| switch).collect()
}
