//! Rails: leaves that each see the same slot, or the same few slots, of many hosts.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::hosts::{HostPort, HostShape};
use super::vote::{commonest, tally};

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
        for (leaf, ports) in seen {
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
        rails
    }

    pub fn are_for(&self, size: usize) -> bool {
        self.sizes.contains(&size)
    }

    /// Into how many sets of leaves the cables of a host of that size go. 0 without rails.
    pub fn count(&self, size: usize) -> usize {
        let leaves = self.leaves.values().filter(|leaf| leaf.size == size);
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
