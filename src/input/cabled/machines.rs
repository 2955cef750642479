//! The hosts of a dump, each with its cables.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::model::fabric::{Fabric, Owner};
use crate::model::fabric_shape::vote::commonest;
use crate::model::fabric_shape::{HostShape, Shape};

/// A host, or an adapter whose description names none.
pub struct Machine {
    pub name: String,
    /// Its place among the dump's hosts.
    pub host: Option<usize>,
    pub adapters: Vec<Adapter>,
    /// How many adapters it would have if it lacked none.
    pub full_size: usize,
}

pub struct Adapter {
    /// Among the dump's.
    pub index: usize,
    pub cables: Vec<usize>,
    /// Which of a whole host's adapters it is, where the dump shows that.
    pub slot: Option<usize>,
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
        slot: None,
    };
    let shape = Shape::of(fabric);
    let mut machines = Vec::new();
    for (index, host) in fabric.hosts.iter().enumerate() {
        let adapters = host.adapters.iter().copied().map(with_cables).collect();
        machines.push(of_host(fabric, index, &shape.hosts[index], adapters));
    }
    for (index, adapter) in fabric.adapters.iter().enumerate() {
        if adapter.host.is_none() && !adapter.is_router {
            machines.push(Machine {
                name: fabric.name_of(Owner::Adapter(index)),
                host: None,
                adapters: vec![with_cables(index)],
                full_size: 1,
            });
        }
    }
    machines
}

/// The shape counts in cables, and a card with two cabled ports may be one adapter.
fn of_host(fabric: &Fabric, host: usize, shape: &HostShape, mut adapters: Vec<Adapter>) -> Machine {
    let cables = adapters.iter().map(|adapter| adapter.cables.len());
    let cables_of_each = cables.max().unwrap_or(1).max(1);
    for adapter in &mut adapters {
        let port = shape
            .ports
            .iter()
            .find(|it| adapter.cables.contains(&it.cable));
        adapter.slot = port.and_then(|it| it.slot).map(|it| it / cables_of_each);
    }
    Machine {
        name: fabric.hosts[host].name.clone(),
        host: Some(host),
        full_size: adapters.len().max(shape.full_size / cables_of_each),
        adapters,
    }
}

fn leaves_of(fabric: &Fabric, machine: &Machine) -> Vec<usize> {
    let cables = machine.adapters.iter().flat_map(|adapter| &adapter.cables);
    let ends = cables.filter_map(|&cable| fabric.cables[cable].adapter_and_switch());
    ends.map(|(_, switch)| switch).collect()
}
