//! Hosts that are named like the main kind, but have half of its cables or fewer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{HostShape, Shape, without_numbers};
use crate::model::fabric::Fabric;

/// It may be a login host, or a compute host that lost most of its cables.
#[derive(Debug, Clone)]
pub struct Remnant {
    /// Which of a whole host's cables each of its own is. `None` unless it has several, and each
    /// has the name and the leaf that it has in a whole host.
    pub slots: Option<Vec<usize>>,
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
            let slots = mates.find_map(|mate| slots_as_in(host, &self.hosts[mate]));
            let slots = slots.filter(|slots| slots.len() > 1);
            remnants.insert(index, Remnant { slots });
        }
        remnants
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
