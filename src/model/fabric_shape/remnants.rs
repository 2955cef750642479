//! Hosts that are named like the main kind, but have half of its cables or fewer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::vote::tally;
use super::{HostShape, Shape, without_numbers};
use crate::model::fabric::Fabric;

/// Login and manager hosts have one card or two.
const MOST_OF_A_SERVICE_HOST: usize = 2;

/// It may be a login host, or a compute host that lost most of its cables.
#[derive(Debug, Clone)]
pub struct Remnant {
    /// Which of a whole host's cables each of its own is. `None` unless it has several, and each
    /// has the name and the leaf that it has in a whole host.
    pub slots: Option<Vec<usize>>,
    /// The whole host that `slots` go by.
    model: Option<usize>,
}

impl Shape {
    /// By the host's index.
    pub fn remnants(&self, fabric: &Fabric) -> BTreeMap<usize, Remnant> {
        let stems = Vec::from_iter(fabric.hosts.iter().map(|it| without_numbers(&it.name)));
        let is_main = |host: usize| self.hosts[host].full_size == self.main_size;
        // For each stem, the hosts of the main kind less the others.
        let mut lead: FxHashMap<&String, isize> = FxHashMap::default();
        for (host, stem) in stems.iter().enumerate() {
            *lead.entry(stem).or_default() += if is_main(host) { 1 } else { -1 };
        }
        let mut remnants = BTreeMap::new();
        for (index, host) in self.hosts.iter().enumerate() {
            if host.ports.is_empty() || !self.is_service_host(index) || lead[&stems[index]] <= 0 {
                continue;
            }
            let mates = self.hosts_on(fabric, host.ports[0].switch);
            let mut mates = mates.filter(|&mate| is_main(mate) && stems[mate] == stems[index]);
            let fit = mates.find_map(|mate| Some((mate, slots_as_in(host, &self.hosts[mate])?)));
            let (model, slots) = fit.filter(|(_, slots)| slots.len() > 1).unzip();
            remnants.insert(index, Remnant { slots, model });
        }
        remnants
    }

    /// Takes a remnant for a whole host that lacks cables, where it has more than a service host
    /// would, each in its place, and no other host is cabled like it by design.
    pub(super) fn take_in_sure_remnants(&mut self, fabric: &Fabric) {
        let remnants = self.remnants(fabric);
        let alike = tally(remnants.values().map(|remnant| &remnant.slots));
        for (&index, remnant) in &remnants {
            let Some(slots) = &remnant.slots else {
                continue;
            };
            if slots.len() <= MOST_OF_A_SERVICE_HOST || alike[&remnant.slots] > 1 {
                continue;
            }
            let host = &mut self.hosts[index];
            (host.full_size, host.model) = (self.main_size, remnant.model);
            for (port, &slot) in host.ports.iter_mut().zip(slots) {
                port.slot = Some(slot);
            }
        }
    }

    /// The names of the remnants. A dump that is cut short makes many hosts look like one.
    pub fn unchecked_hosts<'a>(&self, fabric: &'a Fabric) -> Vec<&'a str> {
        if fabric.seems_truncated() {
            return Vec::new();
        }
        let hosts = self.remnants(fabric).into_keys();
        hosts.map(|it| fabric.hosts[it].name.as_str()).collect()
    }
}

fn slots_as_in(host: &HostShape, mate: &HostShape) -> Option<Vec<usize>> {
    let mut rest = mate.ports.iter();
    let mut slots = Vec::new();
    for port in &host.ports {
        let same = rest.find(|it| it.name == port.name && it.switch == port.switch)?;
        slots.push(same.slot?);
    }
    Some(slots)
}
