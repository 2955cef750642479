//! Turns the pairs of GPUs that have peer access into the keys `p2p` and `p2p_group`.

use std::collections::HashSet;

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::inventory::Inventory;
use crate::input::capture::machine::{Machine, Peer, lesser_first};
use crate::model::refine::group_by;
use crate::model::{Key, Kind, Settings, Value};

pub struct Peers {
    /// GPUs with access to each other. Empty where nothing is denied.
    groups: Vec<Vec<usize>>,
    /// Those with access to a GPU that no fabric link joins them to.
    over_pcie: HashSet<usize>,
}

impl Peers {
    pub fn of(machine: &Machine, conflicts: &mut Vec<String>) -> Self {
        let gpus = machine.in_order(Kind::Gpu);
        let mut denied = machine.denied_pairs();
        let maker = |gpu: usize| machine.units[gpu].identity.vendor;
        for (&a, &b) in gpus.iter().tuple_combinations() {
            if maker(a)
                .zip(maker(b))
                .is_some_and(|(one, other)| one != other)
            {
                denied.insert(lesser_first([a, b]));
            }
        }
        let groups = groups(machine, &gpus, &denied);
        let is_in_one_group = |[a, b]: &[usize; 2]| {
            groups
                .iter()
                .any(|group| group.contains(a) && group.contains(b))
        };
        if denied.iter().any(is_in_one_group) {
            let conflict = "the GPUs with peer access do not form separate groups, so some pairs \
                are assumed to have it although the driver denies it";
            conflicts.push(conflict.to_owned());
        }
        Self {
            groups,
            over_pcie: with_access_over_pcie(machine, &denied),
        }
    }

    /// Only what the part does not say already.
    pub fn set_keys(&self, inventory: &Inventory, gpu: usize, settings: &mut Settings) {
        let part_allows = inventory
            .part_keys(gpu)
            .and_then(|keys| keys.flag(Key::Peer))
            .unwrap_or(true);
        if !part_allows && self.over_pcie.contains(&gpu) {
            settings.set(Key::Peer, Value::Flag(true));
        }
        let Some(group) = self.groups.iter().position(|group| group.contains(&gpu)) else {
            return;
        };
        if self.groups.iter().any(|group| group.len() > 1) {
            settings.set(Key::PeerGroup, Value::Count(group as u32));
        } else if part_allows {
            settings.set(Key::Peer, Value::Flag(false));
        }
    }
}

fn groups(machine: &Machine, gpus: &[usize], denied: &HashSet<[usize; 2]>) -> Vec<Vec<usize>> {
    if denied.is_empty() {
        return Vec::new();
    }
    let mut joined = UnionFind::new(machine.units.len());
    for (&a, &b) in gpus.iter().tuple_combinations() {
        // A fabric link gives access whatever PCIe allows, so it joins no groups.
        if !denied.contains(&lesser_first([a, b])) && !are_linked(machine, [a, b]) {
            joined.union(a, b);
        }
    }
    group_by(gpus.iter().copied(), |&gpu| joined.find(gpu))
}

fn with_access_over_pcie(machine: &Machine, denied: &HashSet<[usize; 2]>) -> HashSet<usize> {
    let pairs = machine
        .peer_access
        .iter()
        .map(|access| lesser_first(access.gpus))
        .unique();
    pairs
        .filter(|&pair| !denied.contains(&pair) && !are_linked(machine, pair))
        .flatten()
        .collect()
}

fn are_linked(machine: &Machine, gpus: [usize; 2]) -> bool {
    let [from, to] = lesser_first(gpus).map(Peer::Gpu);
    machine
        .fabric
        .iter()
        .any(|link| link.from == from && link.to == to)
}
