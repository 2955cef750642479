//! Sorts switches into tiers. Leaves carry hosts, and each further tier is a hop further from them.
//! But a spine may carry a few hosts and a new leaf none, so both are told by their neighbours.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::model::fabric::Fabric;

pub const LEAF: usize = 1;

/// Two switches are peers if one has this share of the other's neighbours. A core switch has half
/// at most in common with a leaf, and a peer may lack a few cables.
const PEERS_SHARE: f64 = 0.8;
/// The switches below one neighbour are alike, so a few stand for all.
const PEERS_TRIED: usize = 8;
/// A switch with this many cables to switches for each one to a host carries hosts only by the way.
const TRUNKS_PER_STRAY_HOST: usize = 4;

/// Cables go by their indexes.
#[derive(Debug, Clone, Default)]
pub struct SwitchShape {
    /// `None` where no host can be reached from it.
    pub tier: Option<usize>,
    pub host_cables: Vec<usize>,
    /// For each other switch, the cables to it.
    pub trunks: BTreeMap<usize, Vec<usize>>,
    pub up: Vec<usize>,
    /// With the host cables.
    pub down: Vec<usize>,
    /// A leaf that reaches the spines only through another leaf.
    pub is_chained: bool,
}

impl SwitchShape {
    fn neighbours(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.trunks.keys().copied()
    }

    fn trunk_cables(&self) -> usize {
        self.trunks.values().map(Vec::len).sum()
    }

    fn host_share(&self) -> f64 {
        let hosts = self.host_cables.len();
        hosts as f64 / (hosts + self.trunk_cables()) as f64
    }

    fn is_busy_leaf(&self) -> bool {
        self.tier == Some(LEAF)
            && self.host_cables.len() * TRUNKS_PER_STRAY_HOST > self.trunk_cables()
    }
}

pub fn switches(fabric: &Fabric) -> Vec<SwitchShape> {
    let mut switches = vec![SwitchShape::default(); fabric.switches.len()];
    for (index, cable) in fabric.cables.iter().enumerate() {
        if let Some((_, switch)) = cable.adapter_and_switch() {
            switches[switch].host_cables.push(index);
        } else if let Some([a, b]) = cable.switches() {
            switches[a].trunks.entry(b).or_default().push(index);
            switches[b].trunks.entry(a).or_default().push(index);
        }
    }
    if fabric.shows_cables() {
        mark_leaves(&mut switches);
    } else {
        for switch in switches.iter_mut().filter(|it| !it.host_cables.is_empty()) {
            switch.tier = Some(LEAF);
        }
    }
    mark_upper_tiers(fabric, &mut switches);
    direct_cables(&mut switches);
    switches
}

fn mark_leaves(switches: &mut [SwitchShape]) {
    let with_hosts = (0..switches.len()).filter(|&it| !switches[it].host_cables.is_empty());
    let shares = with_hosts.map(|switch| (switch, switches[switch].host_share()));
    let surest_first = shares.sorted_by(|a, b| b.1.total_cmp(&a.1));
    for (switch, _) in surest_first {
        if !is_above_leaves(switches, switch) && !is_a_core(switches, switch) {
            switches[switch].tier = Some(LEAF);
        }
    }
}

/// It joins leaves that have no cable to each other, and does so with more cables than it has hosts.
fn is_above_leaves(switches: &[SwitchShape], switch: usize) -> bool {
    let own = &switches[switch];
    let neighbours = own.neighbours();
    let leaves = neighbours.filter(|&other| switches[other].tier == Some(LEAF));
    let leaves = leaves.collect_vec();
    let Some((&first, others)) = leaves.split_first() else {
        return false;
    };
    let cables: usize = leaves.iter().map(|leaf| own.trunks[leaf].len()).sum();
    let is_apart = |other| !switches[first].trunks.contains_key(other);
    cables > own.host_cables.len() && others.iter().any(is_apart)
}

/// It has a host or two, and the neighbours of a switch without hosts and not those of a leaf.
fn is_a_core(switches: &[SwitchShape], switch: usize) -> bool {
    let own = &switches[switch];
    if own.host_cables.len() * TRUNKS_PER_STRAY_HOST > own.trunk_cables() {
        return false;
    }
    let neighbours = own.neighbours().collect_vec();
    let is_a_spine = |&spine: &usize| {
        let mut below = switches[spine].neighbours();
        below.any(|leaf| switches[leaf].is_busy_leaf())
    };
    neighbours.iter().take(PEERS_TRIED).any(is_a_spine)
        && has_peer(switches, &neighbours, |it| it.host_cables.is_empty())
        && !has_peer(switches, &neighbours, SwitchShape::is_busy_leaf)
}

/// Whether a switch that passes the test has nearly all of these neighbours too.
fn has_peer(
    switches: &[SwitchShape],
    neighbours: &[usize],
    test: impl Fn(&SwitchShape) -> bool,
) -> bool {
    let shares_them = |peer: &SwitchShape| {
        let shared = neighbours.iter().filter(|it| peer.trunks.contains_key(it));
        shared.count() as f64 >= PEERS_SHARE * neighbours.len() as f64
    };
    let mut some = neighbours.first().into_iter().chain(neighbours.last());
    some.any(|&neighbour| {
        let peers = switches[neighbour].neighbours().map(|it| &switches[it]);
        let mut peers = peers.filter(|peer| test(peer)).take(PEERS_TRIED);
        peers.any(shares_them)
    })
}

/// Goes outwards from the leaves. What is not in use yet lies beyond the top, and is put back down.
fn mark_upper_tiers(fabric: &Fabric, switches: &mut [SwitchShape]) {
    let leaves = (0..switches.len()).filter(|&it| switches[it].tier == Some(LEAF));
    let mut front = leaves.collect_vec();
    let mut unused = Vec::new();
    let mut tier = LEAF;
    while !front.is_empty() {
        let next = front.iter().flat_map(|&it| switches[it].neighbours());
        let next = next.filter(|&it| switches[it].tier.is_none());
        let next = next.sorted_unstable().dedup();
        let (peers, above): (Vec<_>, Vec<_>) = next.partition(|&switch| {
            fabric.shows_cables() && is_peer_of_the_tier_below(switches, switch, tier)
        });
        for &switch in &above {
            switches[switch].tier = Some(tier + 1);
        }
        for &switch in &peers {
            switches[switch].tier = Some(tier - 1);
        }
        unused.extend(peers);
        front = above;
        tier += 1;
    }
    while let Some(switch) = unused.pop() {
        let below = switches[switch].tier.map(|tier| (tier - 1).max(LEAF));
        for neighbour in switches[switch].neighbours().collect_vec() {
            if switches[neighbour].tier.is_none() {
                switches[neighbour].tier = below;
                unused.push(neighbour);
            }
        }
    }
}

fn is_peer_of_the_tier_below(switches: &[SwitchShape], switch: usize, tier: usize) -> bool {
    let neighbours = switches[switch].neighbours();
    let in_tier = neighbours.filter(|&it| switches[it].tier == Some(tier));
    has_peer(switches, &in_tier.collect_vec(), |peer| {
        peer.tier == Some(tier - 1)
    })
}

/// Sorts each switch's cables into those that lead up and those that lead down.
fn direct_cables(switches: &mut [SwitchShape]) {
    let hops = hops_to_an_uplink(switches);
    let heights = (0..switches.len())
        .map(|switch| (switches[switch].tier, hops[switch].map(std::cmp::Reverse)))
        .collect_vec();
    for (index, switch) in switches.iter_mut().enumerate() {
        switch.down.clone_from(&switch.host_cables);
        switch.is_chained = hops[index].is_some_and(|hops| hops > 0);
        for (&other, cables) in &switch.trunks {
            if heights[other] > heights[index] {
                switch.up.extend(cables);
            } else if heights[other] < heights[index] {
                switch.down.extend(cables);
            }
        }
    }
}

/// For each leaf, over how many other leaves it reaches a spine.
fn hops_to_an_uplink(switches: &[SwitchShape]) -> Vec<Option<usize>> {
    let is_leaf = |switch: usize| switches[switch].tier == Some(LEAF);
    let has_uplinks = |&it: &usize| is_leaf(it) && !switches[it].neighbours().all(is_leaf);
    let mut front = (0..switches.len()).filter(has_uplinks).collect_vec();
    let mut hops = vec![None; switches.len()];
    let mut distance = 0;
    while !front.is_empty() {
        for &leaf in &front {
            hops[leaf] = Some(distance);
        }
        let next = front.iter().flat_map(|&leaf| switches[leaf].neighbours());
        let next = next.filter(|&it| is_leaf(it) && hops[it].is_none());
        front = next.sorted_unstable().dedup().collect();
        distance += 1;
    }
    hops
}

/// A number for each switch, from 0, the same for those that cables join.
pub fn networks(switches: &[SwitchShape]) -> Vec<usize> {
    let mut networks = vec![None; switches.len()];
    let mut count = 0;
    for start in 0..switches.len() {
        if networks[start].is_some() {
            continue;
        }
        let mut open = vec![start];
        while let Some(switch) = open.pop() {
            if networks[switch].replace(count).is_none() {
                open.extend(switches[switch].neighbours());
            }
        }
        count += 1;
    }
    networks.into_iter().flatten().collect()
}
