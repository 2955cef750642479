//! Rails: leaves that each see the same slot, or the same few slots, of many hosts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::hosts::{HostPort, HostShape};
use super::slots::Slot;
use super::vote::{commonest, tally};
use crate::model::refine::group_by;

#[derive(Debug, Clone, Default)]
pub struct Rails {
    /// By the leaf's index.
    leaves: BTreeMap<usize, RailLeaf>,
    /// The sizes of the hosts that are cabled in rails.
    sizes: BTreeSet<usize>,
}

#[derive(Debug, Clone)]
struct RailLeaf {
    /// Of the hosts that it is for.
    size: usize,
    slots: Vec<usize>,
}

impl Rails {
    /// Hosts of half the main size or less have none: it does not matter how they are plugged in.
    pub(super) fn of(hosts: &[HostShape], main_size: usize) -> Self {
        let mut seen: BTreeMap<usize, Vec<(usize, usize)>> = BTreeMap::new();
        for host in hosts.iter().filter(|host| has_a_say(host, main_size)) {
            for port in &host.ports {
                let slots = seen.entry(port.switch).or_default();
                slots.extend(port.slot.map(|slot| (host.full_size, slot)));
            }
        }
        let mut rails = Self::default();
        // For each size, the leaves that are a rail's less those that are not.
        let mut lead: BTreeMap<usize, isize> = BTreeMap::new();
        for (&leaf, ports) in &seen {
            let Some(size) = commonest(ports.iter().map(|&(size, _)| size)) else {
                continue;
            };
            let size = size.value;
            let of_size = ports.iter().filter(|port| port.0 == size);
            let slots = own_slots(&tally(of_size.map(|&(_, slot)| slot)), size);
            *lead.entry(size).or_default() += if slots.is_some() { 1 } else { -1 };
            if let Some(slots) = slots {
                rails.leaves.insert(leaf, RailLeaf { size, slots });
            }
        }
        rails.sizes = lead.keys().copied().filter(|size| lead[size] > 0).collect();
        rails.leaves.retain(|_, leaf| lead[&leaf.size] > 0);
        let widths = Vec::from_iter(rails.leaves.values().map(|it| (it.size, it.slots.len())));
        let widths = tally(widths);
        let whole = hosts.iter().filter(|host| {
            has_a_say(host, main_size) && !host.lacks_cables() && rails.are_for(host.full_size)
        });
        for group in group_by(whole, |host| (host.leaves(), host.names())) {
            rails.settle(&group, &seen, &widths);
        }
        rails
    }

    /// Where many hosts have two cables swapped, both slots are common on both leaves. But these
    /// hosts all share their leaves, so each leaf is for as many slots as a host has cables to it:
    /// the commonest there that no other leaf has. `widths` counts leaves by size and slots.
    fn settle(
        &mut self,
        group: &[&HostShape],
        seen: &BTreeMap<usize, Vec<(usize, usize)>>,
        widths: &BTreeMap<(usize, usize), usize>,
    ) {
        let size = group[0].full_size;
        let usual = widths.range((size, 0)..=(size, size));
        let usual = usual.min_by_key(|&(_, leaves)| Reverse(leaves));
        let usual = usual.map(|(&(_, width), _)| width);
        let mut open: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        let mut taken = BTreeSet::new();
        for (leaf, width) in tally(group[0].leaves()) {
            let is_theirs = group.len() > 1 && group.len() * width * 3 > seen[&leaf].len() * 2;
            match self.slots_on(leaf, group[0]) {
                Some(slots) if slots.len() <= width => taken.extend(slots.iter().copied()),
                _ if is_theirs && usual == Some(width) => {
                    open.insert(leaf, Vec::new());
                }
                _ => {}
            }
        }
        let ports = group.iter().flat_map(|host| &host.ports);
        let votes = tally(ports.filter_map(|port| Some((port.switch, port.slot?))));
        for ((leaf, slot), _) in votes.into_iter().sorted_by_key(|&(_, it)| Reverse(it)) {
            if let Some(slots) = open.get_mut(&leaf)
                && Some(slots.len()) < usual
                && taken.insert(slot)
            {
                slots.push(slot);
            }
        }
        for (leaf, mut slots) in open.into_iter().filter(|(_, it)| Some(it.len()) == usual) {
            slots.sort_unstable();
            self.leaves.insert(leaf, RailLeaf { size, slots });
        }
    }

    pub fn are_for(&self, size: usize) -> bool {
        self.sizes.contains(&size)
    }

    /// Into how many sets of leaves the compute cables of a host with these slots go. 0 without rails.
    pub fn count(&self, slots: &[Slot]) -> usize {
        let leaves = self.leaves.values().filter(|leaf| leaf.size == slots.len());
        let leaves = leaves.filter(|leaf| leaf.slots.iter().any(|&it| !slots[it].is_aside));
        let size = slots.iter().filter(|slot| !slot.is_aside).count();
        let slots_of_a_leaf = commonest(leaves.map(|leaf| leaf.slots.len()));
        slots_of_a_leaf.map_or(0, |slots| size.div_ceil(slots.value))
    }

    /// The slots that belong on a leaf, if it is a rail's for such a host.
    pub fn slots_on(&self, leaf: usize, host: &HostShape) -> Option<&[usize]> {
        let leaf = self.leaves.get(&leaf)?;
        (leaf.size == host.full_size).then_some(&leaf.slots)
    }

    /// Whether it is on a leaf that is for other slots.
    pub fn is_stray(&self, host: &HostShape, port: &HostPort) -> bool {
        match (self.slots_on(port.switch, host), port.slot) {
            (Some(slots), Some(slot)) => !slots.contains(&slot),
            _ => false,
        }
    }

    /// When a card drops off its bus, the later ones take its name and its successors'. Then the
    /// leaves tell the slots, and the names do not.
    pub(super) fn place_renumbered(&self, hosts: &mut [HostShape]) {
        for host in hosts.iter_mut().filter(|host| host.lacks_cables()) {
            let mut slots = host.ports.iter().enumerate();
            let shows_no_gap = slots.all(|(index, port)| port.slot.is_none_or(|it| it == index));
            if shows_no_gap && let Some(slots) = self.rising_slots(host) {
                for (port, slot) in host.ports.iter_mut().zip(slots) {
                    port.slot = Some(slot);
                }
            }
        }
    }

    /// A slot of its leaf for each port, each after the one before.
    fn rising_slots(&self, host: &HostShape) -> Option<Vec<usize>> {
        let mut slots: Vec<usize> = Vec::new();
        for port in &host.ports {
            let mut own = self.slots_on(port.switch, host)?.iter();
            slots.push(*own.find(|&slot| slots.last().is_none_or(|last| slot > last))?);
        }
        Some(slots)
    }
}

fn has_a_say(host: &HostShape, main_size: usize) -> bool {
    // Ports without names of their own are in no order.
    let is_ordered = host.names().iter().dedup().count() == host.ports.len();
    host.full_size > 1 && host.full_size * 2 > main_size && is_ordered
}

/// The slots that are common on a leaf, if they are not all, and the rest are few.
fn own_slots(counts: &BTreeMap<usize, usize>, size: usize) -> Option<Vec<usize>> {
    let most = *counts.values().max()?;
    let common = counts.keys().filter(|slot| counts[slot] * 2 > most);
    let common = common.copied().collect_vec();
    let cables: usize = counts.values().sum();
    let in_place: usize = common.iter().map(|slot| counts[slot]).sum();
    let is_a_rail = most > 1 && common.len() * 2 <= size && in_place * 3 >= cables * 2;
    is_a_rail.then_some(common)
}
