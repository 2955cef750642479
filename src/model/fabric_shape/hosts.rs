//! Which hosts are alike, how many cables each should have, and which of those each of its own is.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::vote::tally;
use super::without_numbers;
use crate::model::fabric::Fabric;

/// Fewer hosts with one name are no family.
const SMALLEST_FAMILY: usize = 3;
/// A name with more cables than this is no one host, and is compared with none.
const MOST_PORTS: usize = 256;
/// A host with fewer cables than this may well be built so.
const SMALLEST_IN_A_TIE: usize = 4;
/// So many of the commonest sets of device names are tried on a host that lacks some.
const NAMINGS_TRIED: usize = 16;

#[derive(Debug, Clone, Default)]
pub struct HostShape {
    /// In the order of their devices.
    pub ports: Vec<HostPort>,
    /// The same for hosts whose names differ only in their numbers.
    pub family: usize,
    /// How many cables the hosts like it have. It has that many, or as a rule more than half.
    pub full_size: usize,
    /// If it lacks some: a whole host whose devices have the names of its own.
    pub model: Option<usize>,
}

/// A host's cable to a switch.
#[derive(Debug, Clone)]
pub struct HostPort {
    pub cable: usize,
    pub switch: usize,
    /// `mlx5_0`, or `mlx4_0 port 2`.
    pub name: String,
    /// Which of a whole host's cables it is, from 0. `None` where a gap hides that.
    pub slot: Option<usize>,
}

impl HostShape {
    pub fn lacks_cables(&self) -> bool {
        self.ports.len() < self.full_size
    }

    pub fn is_on_one_switch(&self) -> bool {
        self.ports.iter().map(|port| port.switch).all_equal()
    }

    /// One for each cable, in the order of the switches.
    pub fn leaves(&self) -> Vec<usize> {
        self.ports.iter().map(|port| port.switch).sorted().collect()
    }

    pub fn port_in(&self, slot: usize) -> Option<&HostPort> {
        self.ports.iter().find(|port| port.slot == Some(slot))
    }

    pub fn names(&self) -> Vec<&str> {
        self.ports.iter().map(|port| port.name.as_str()).collect()
    }
}

pub fn hosts(fabric: &Fabric) -> Vec<HostShape> {
    let mut hosts = with_ports(fabric);
    let [narrow, wide] = families(fabric);
    let [in_narrow, in_wide] = [&narrow, &wide].map(|families| Sizes::of_each(&hosts, families));
    for (index, host) in hosts.iter_mut().enumerate() {
        let size = host.ports.len();
        host.family = narrow[index];
        host.full_size = size;
        if fabric.shows_cables() {
            let (narrow, wide) = (&in_narrow[&narrow[index]], &in_wide[&wide[index]]);
            host.full_size = full_size(size, narrow, wide);
        }
    }
    place_in_slots(&mut hosts);
    hosts
}

fn with_ports(fabric: &Fabric) -> Vec<HostShape> {
    let mut hosts = vec![HostShape::default(); fabric.hosts.len()];
    for (index, cable) in fabric.cables.iter().enumerate() {
        let Some((adapter, switch)) = cable.adapter_and_switch() else {
            continue;
        };
        if let Some(host) = fabric.adapters[adapter].host {
            hosts[host].ports.push(HostPort {
                cable: index,
                switch,
                name: fabric.port_name(&cable.ends[0]),
                slot: None,
            });
        }
    }
    for host in hosts
        .iter_mut()
        .filter(|host| host.ports.len() > MOST_PORTS)
    {
        host.ports.clear();
    }
    hosts
}

/// For each host its family by its name without the numbers, and by the first letters of its name.
/// Where most names are like no other, they say nothing, and the next wider grouping is taken.
fn families(fabric: &Fabric) -> [Vec<usize>; 2] {
    let names = || fabric.hosts.iter().map(|host| host.name.to_lowercase());
    let stems = fabric.hosts.iter().map(|host| without_numbers(&host.name));
    let first_letters =
        names().map(|name| name.chars().take_while(|c| c.is_alphabetic()).collect());
    let wide = numbered(first_letters).unwrap_or_else(|| vec![0; fabric.hosts.len()]);
    let narrow = numbered(stems).unwrap_or_else(|| wide.clone());
    [narrow, wide]
}

/// The same number for equal stems. `None` if most are in no family.
fn numbered(stems: impl Iterator<Item = String>) -> Option<Vec<usize>> {
    let mut numbers = FxHashMap::default();
    let mut families = Vec::new();
    for stem in stems {
        let next = numbers.len();
        families.push(*numbers.entry(stem).or_insert(next));
    }
    let sizes = tally(&families).into_values();
    let in_families: usize = sizes.filter(|&size| size >= SMALLEST_FAMILY).sum();
    (in_families * 2 > families.len()).then_some(families)
}

/// How many hosts of one family have each number of cables.
#[derive(Default)]
struct Sizes {
    hosts: BTreeMap<usize, usize>,
    /// For the numbers that are too few, the right one.
    short_of: BTreeMap<usize, usize>,
}

impl Sizes {
    fn of_each(hosts: &[HostShape], families: &[usize]) -> FxHashMap<usize, Self> {
        let mut all: FxHashMap<usize, Self> = FxHashMap::default();
        for (host, &family) in hosts.iter().zip(families) {
            let sizes = all.entry(family).or_default();
            *sizes.hosts.entry(host.ports.len()).or_default() += 1;
        }
        for sizes in all.values_mut() {
            sizes.find_short();
        }
        all
    }

    /// From the largest down, so that no host is measured by one that lacks cables itself.
    fn find_short(&mut self) {
        for (&size, &count) in self.hosts.iter().rev().filter(|(size, _)| **size > 0) {
            let larger = self.hosts.range(size + 1..size * 2);
            let whole = larger.filter(|(size, _)| !self.short_of.contains_key(size));
            let Some((&full, &peers)) = whole.max_by_key(|&(_, count)| count) else {
                continue;
            };
            // No host is built with 3 or 7, so there the whole ones need not be the most.
            let is_one_short = size % 2 == 1 && full == size + 1 && peers * 4 >= count;
            let is_a_tie = peers == count && peers > 1 && size >= SMALLEST_IN_A_TIE;
            if peers > count || is_one_short || is_a_tie {
                self.short_of.insert(size, full);
            }
        }
    }
}

fn full_size(size: usize, narrow: &Sizes, wide: &Sizes) -> usize {
    if let Some(&full) = narrow.short_of.get(&size) {
        return full;
    }
    let is_a_kind_of_its_own = size.is_multiple_of(2) && narrow.hosts[&size] > 1;
    match wide.short_of.get(&size) {
        Some(&full) if !is_a_kind_of_its_own => full,
        _ => size,
    }
}

fn place_in_slots(hosts: &mut [HostShape]) {
    let models = models(hosts);
    for index in 0..hosts.len() {
        let host = &hosts[index];
        let mut slots = (0..host.ports.len()).collect_vec();
        let mut found = None;
        if host.lacks_cables() {
            let tried = models.get(&host.full_size).into_iter().flatten();
            let mut fitting = tried.filter_map(|&it| Some((it, slots_in(host, &hosts[it])?)));
            (found, slots) = match fitting.next() {
                Some((model, slots)) => (Some(model), slots),
                None => (None, Vec::new()),
            };
        }
        hosts[index].model = found;
        for (port, slot) in hosts[index].ports.iter_mut().zip(slots) {
            port.slot = Some(slot);
        }
    }
}

/// For each size, a whole host of each naming, the commonest first.
fn models(hosts: &[HostShape]) -> BTreeMap<usize, Vec<usize>> {
    let whole = (0..hosts.len()).filter(|&host| !hosts[host].lacks_cables());
    let namings = whole.into_group_map_by(|&host| hosts[host].names());
    let namings = namings.into_values();
    let mut models: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for alike in namings.sorted_by_key(|alike| (std::cmp::Reverse(alike.len()), alike[0])) {
        let of_size = models.entry(hosts[alike[0]].full_size).or_default();
        if of_size.len() < NAMINGS_TRIED {
            of_size.push(alike[0]);
        }
    }
    models
}

/// Where each of the host's devices stands among the model's, if the model has them all.
fn slots_in(host: &HostShape, model: &HostShape) -> Option<Vec<usize>> {
    let names = model.names();
    if names.iter().dedup().count() < names.len() {
        return None;
    }
    let mut rest = names.into_iter().enumerate();
    let slot_of = |port: &HostPort| Some(rest.find(|(_, name)| *name == port.name)?.0);
    host.ports.iter().map(slot_of).collect()
}
