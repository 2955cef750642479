//! The hosts of a dump, each with its cables.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::model::fabric::{Fabric, Owner};

/// A host, or an adapter whose description names none.
pub struct Machine {
    pub name: String,
    /// Its place among the dump's hosts.
    pub host: Option<usize>,
    pub adapters: Vec<Adapter>,
}

pub struct Adapter {
    /// Among the dump's.
    pub index: usize,
    pub cables: Vec<usize>,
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

/// The least of those that are as common.
pub fn most_common<T: Ord>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let counted = items.into_iter().sorted().dedup_with_count();
    counted
        .min_by_key(|(count, _)| Reverse(*count))
        .map(|(_, item)| item)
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
    };
    let mut machines = Vec::new();
    for (index, host) in fabric.hosts.iter().enumerate() {
        machines.push(Machine {
            name: host.name.clone(),
            host: Some(index),
            adapters: host.adapters.iter().copied().map(with_cables).collect(),
        });
    }
    for (index, adapter) in fabric.adapters.iter().enumerate() {
        if adapter.host.is_none() && !adapter.is_router {
            machines.push(Machine {
                name: fabric.name_of(Owner::Adapter(index)),
                host: None,
                adapters: vec![with_cables(index)],
            });
        }
    }
    machines
}

fn leaves_of(fabric: &Fabric, machine: &Machine) -> Vec<usize> {
    let cables = machine.adapters.iter().flat_map(|adapter| &adapter.cables);
    let ends = cables.filter_map(|&cable| fabric.cables[cable].adapter_and_switch());
    ends.map(|(_, switch)| switch).collect()
}
