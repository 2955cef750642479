//! Which of a host's cables are for compute, and which lead to storage or another network.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::hosts::{HostPort, HostShape};
use super::tiers::SwitchShape;
use super::vote::commonest;
use super::without_numbers;
use crate::model::fabric::Fabric;
use crate::units::Bandwidth;

/// Two counts within this factor may differ by a few faults alone.
const UNLIKE_FROM: f64 = 1.5;

/// One of the cables that all whole hosts of a size have.
#[derive(Debug, Clone, Default)]
pub struct Slot {
    /// What most hosts call it.
    pub name: String,
    /// The fastest that any host has.
    pub rate: Option<Bandwidth>,
    /// In how many ways its leaves differ from those of the other slots.
    pub unlikeness: usize,
    /// It is beside the compute cables, as a storage adapter is.
    pub is_aside: bool,
}

/// What the leaves of a slot are like. Each is the best of any leaf, so a fault changes none.
#[derive(Default)]
struct Traits {
    rate: Option<Bandwidth>,
    hosts_on_a_leaf: usize,
    switches_in_network: usize,
    is_shared_with_smaller_hosts: bool,
    leaf_stem: String,
}

/// What one switch brings to the slots that lead to it.
struct Leaf {
    hosts: usize,
    smallest_host: usize,
    switches_in_network: usize,
    stem: String,
}

/// By the size of the hosts. `networks` has a number for each switch.
pub(super) fn of_each_size(
    fabric: &Fabric,
    switches: &[SwitchShape],
    networks: &[usize],
    hosts: &[HostShape],
) -> BTreeMap<usize, Vec<Slot>> {
    let leaves = leaves(fabric, switches, networks, hosts);
    let mut ports: BTreeMap<usize, Vec<Vec<&HostPort>>> = BTreeMap::new();
    for host in hosts {
        let size = host.full_size;
        let of_size = ports.entry(size).or_insert_with(|| vec![Vec::new(); size]);
        for port in &host.ports {
            if let Some(slot) = port.slot {
                of_size[slot].push(port);
            }
        }
    }
    let sizes = ports.into_iter();
    sizes
        .map(|(size, ports)| (size, slots(fabric, &leaves, &ports)))
        .collect()
}

fn leaves(
    fabric: &Fabric,
    switches: &[SwitchShape],
    networks: &[usize],
    hosts: &[HostShape],
) -> Vec<Leaf> {
    let network_sizes = networks.iter().counts();
    let mut leaves = Vec::from_iter((0..switches.len()).map(|switch| Leaf {
        hosts: 0,
        smallest_host: usize::MAX,
        switches_in_network: network_sizes[&networks[switch]],
        stem: without_numbers(&fabric.switches[switch].name),
    }));
    for host in hosts {
        for switch in host.leaves().into_iter().dedup() {
            let leaf = &mut leaves[switch];
            leaf.hosts += 1;
            leaf.smallest_host = leaf.smallest_host.min(host.full_size);
        }
    }
    leaves
}

fn slots(fabric: &Fabric, leaves: &[Leaf], ports: &[Vec<&HostPort>]) -> Vec<Slot> {
    let size = ports.len();
    let all = Vec::from_iter(ports.iter().map(|it| traits(fabric, leaves, it, size)));
    let mut slots = Vec::new();
    for (own, ports) in all.iter().zip(ports) {
        let name = commonest(ports.iter().map(|port| &port.name));
        slots.push(Slot {
            name: name.map(|it| it.value.clone()).unwrap_or_default(),
            rate: own.rate,
            unlikeness: unlikeness(own, &all),
            is_aside: false,
        });
    }
    mark_those_aside(&mut slots);
    slots
}

fn traits(fabric: &Fabric, leaves: &[Leaf], ports: &[&HostPort], size: usize) -> Traits {
    let rates = ports
        .iter()
        .filter_map(|it| fabric.cables[it.cable].mode.rate);
    let own = || ports.iter().map(|port| &leaves[port.switch]);
    let shared = own().filter(|leaf| leaf.smallest_host * 2 <= size).count();
    let stem = commonest(own().map(|leaf| &leaf.stem));
    Traits {
        rate: rates.max_by_key(|rate| rate.key()),
        hosts_on_a_leaf: own().map(|leaf| leaf.hosts).max().unwrap_or(0),
        switches_in_network: own().map(|it| it.switches_in_network).max().unwrap_or(0),
        is_shared_with_smaller_hosts: shared * 2 > ports.len(),
        leaf_stem: stem.map(|it| it.value.clone()).unwrap_or_default(),
    }
}

/// The number of traits in which it differs from most slots.
fn unlikeness(own: &Traits, all: &[Traits]) -> usize {
    fn is_far(one: usize, other: usize) -> bool {
        one.max(other) as f64 >= UNLIKE_FROM * one.min(other) as f64
    }
    let differences: [fn(&Traits, &Traits) -> bool; 5] = [
        |a, b| a.rate.map(Bandwidth::key) != b.rate.map(Bandwidth::key),
        |a, b| is_far(a.hosts_on_a_leaf, b.hosts_on_a_leaf),
        |a, b| is_far(a.switches_in_network, b.switches_in_network),
        |a, b| a.is_shared_with_smaller_hosts != b.is_shared_with_smaller_hosts,
        |a, b| a.leaf_stem != b.leaf_stem,
    ];
    let from_most = differences
        .into_iter()
        .filter(|differs| all.iter().filter(|other| differs(own, other)).count() * 2 > all.len());
    from_most.count()
}

/// Compute adapters come in powers of two. The rest are aside if they stand out from all of those.
fn mark_those_aside(slots: &mut [Slot]) {
    let Some(power) = slots.len().checked_ilog2() else {
        return;
    };
    let ranked = slots
        .iter()
        .map(|slot| slot.unlikeness)
        .sorted()
        .collect_vec();
    let (compute, rest) = ranked.split_at(1 << power);
    if let Some(&least) = rest.first().filter(|&least| Some(least) > compute.last()) {
        for slot in slots {
            slot.is_aside = slot.unlikeness >= least;
        }
    }
}
