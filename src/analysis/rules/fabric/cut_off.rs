//! Switches without any uplink, and the peers which show that they should have some. A storage or
//! management switch on its own has no such peers.

use std::collections::BTreeSet;

use crate::model::fabric::Fabric;
use crate::model::fabric_shape::{HostShape, LEAF, Shape, without_numbers};

/// Empty if it has an uplink, or needs none.
pub fn peers_with_uplinks(fabric: &Fabric, shape: &Shape, switch: usize) -> BTreeSet<usize> {
    let own = &shape.switches[switch];
    match own.tier {
        Some(LEAF) if own.trunks.is_empty() => of_a_leaf(fabric, shape, switch),
        Some(tier) if tier > LEAF && own.up.is_empty() => of_a_spine(shape, switch),
        _ => BTreeSet::new(),
    }
}

fn has_uplinks(shape: &Shape, switch: usize) -> bool {
    let own = &shape.switches[switch];
    !own.up.is_empty() && !own.is_chained
}

/// The others above the same switches, if most of them go on.
fn of_a_spine(shape: &Shape, switch: usize) -> BTreeSet<usize> {
    let own = &shape.switches[switch];
    let below = own
        .trunks
        .keys()
        .find(|&&it| shape.switches[it].tier < own.tier);
    let beside = below
        .into_iter()
        .flat_map(|&it| shape.switches[it].trunks.keys());
    let beside = beside.filter(|&&it| shape.switches[it].tier == own.tier);
    let (whole, cut): (BTreeSet<usize>, _) = beside.partition(|&&it| has_uplinks(shape, it));
    if whole.len() > cut.len() {
        whole
    } else {
        BTreeSet::new()
    }
}

/// The leaves with the same cables of like hosts, and those with the other cables of its own.
fn of_a_leaf(fabric: &Fabric, shape: &Shape, switch: usize) -> BTreeSet<usize> {
    let mut peers = BTreeSet::new();
    let hosts = shape.hosts_on(fabric, switch);
    let hosts = hosts.filter(|&host| !shape.is_service_host(host));
    let hosts = hosts.map(|host| &shape.hosts[host]);
    let Some(host) = hosts.max_by_key(|host| host.ports.len()) else {
        return peers;
    };
    let Some(port) = host.ports.iter().find(|port| port.switch == switch) else {
        return peers;
    };
    if shape.is_aside(host, port) && !is_named_as_the_others(fabric, host, switch) {
        return peers;
    }
    let is_like = |it: &&HostShape| it.family == host.family && it.full_size == host.full_size;
    let like = shape.hosts.iter().filter(is_like);
    let same_cables = like.filter_map(|it| Some(it.port_in(port.slot?)?.switch));
    let (joined, cut): (Vec<_>, Vec<_>) = same_cables.partition(|&it| has_uplinks(shape, it));
    // A few may be astray on the leaves of another network.
    if joined.len() * 2 >= cut.len() {
        peers.extend(joined);
    }
    let mut others = host.leaves();
    others.retain(|&leaf| has_uplinks(shape, leaf));
    // Compute adapters come in powers of two, so with 7 on the spines it holds the eighth.
    let completes_them = !others.len().is_power_of_two() && others.len() * 2 > host.full_size;
    if completes_them || !peers.is_empty() {
        peers.extend(others);
    }
    peers
}

fn is_named_as_the_others(fabric: &Fabric, host: &HostShape, switch: usize) -> bool {
    let stem = |switch: usize| without_numbers(&fabric.switches[switch].name);
    let alike = host
        .ports
        .iter()
        .filter(|it| stem(it.switch) == stem(switch));
    alike.count() * 2 > host.ports.len()
}
