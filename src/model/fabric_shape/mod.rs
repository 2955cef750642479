//! What a dump's cables amount to: tiers, rails, and which hosts are alike. No dump says what was
//! meant, so all of it follows from what most switches and hosts do.

mod hosts;
mod rails;
mod remnants;
mod slots;
mod tiers;
pub mod vote;

use std::collections::BTreeMap;

pub use hosts::{HostPort, HostShape};
pub use rails::Rails;
pub use slots::Slot;
pub use tiers::{LEAF, SwitchShape};

use super::fabric::Fabric;
use crate::units::Bandwidth;

/// Its switches and hosts have the indexes of the fabric's.
#[derive(Debug, Clone)]
pub struct Shape {
    pub switches: Vec<SwitchShape>,
    pub hosts: Vec<HostShape>,
    pub rails: Rails,
    /// The sets of switches that no cable joins to each other.
    pub networks: usize,
    /// The cables of a whole host, of the kind that has most of all host cables.
    pub main_size: usize,
    /// By the size of the hosts.
    slots: BTreeMap<usize, Vec<Slot>>,
}

impl Shape {
    pub fn of(fabric: &Fabric) -> Self {
        let switches = tiers::switches(fabric);
        let mut hosts = hosts::hosts(fabric);
        let sizes = hosts
            .iter()
            .flat_map(|host| host.ports.iter().map(|_| host.full_size));
        let main_size = vote::commonest(sizes).map_or(0, |it| it.value);
        let rails = Rails::of(&hosts, main_size);
        rails.place_renumbered(&mut hosts);
        let networks = tiers::networks(&switches);
        let mut shape = Self {
            slots: BTreeMap::new(),
            networks: networks.iter().max().map_or(0, |last| last + 1),
            switches,
            hosts,
            rails,
            main_size,
        };
        shape.take_in_sure_remnants(fabric);
        shape.slots = slots::of_each_size(fabric, &shape.switches, &networks, &shape.hosts);
        shape
    }

    /// Those of a whole host with so many cables.
    pub fn slots(&self, size: usize) -> &[Slot] {
        self.slots.get(&size).map_or(&[], Vec::as_slice)
    }

    /// Whether it is beside the host's compute cables, as that of a storage adapter is.
    pub fn is_aside(&self, host: &HostShape, port: &HostPort) -> bool {
        let slots = self.slots(host.full_size);
        port.slot.is_some_and(|slot| slots[slot].is_aside)
    }

    /// Whether most of its hosts' cables are for storage, logins or management.
    pub fn is_service_leaf(&self, fabric: &Fabric, switch: usize) -> bool {
        let mut hosts = self.hosts_on(fabric, switch).map(|host| &self.hosts[host]);
        let is_here_by_the_way = |host: &HostShape| {
            let mut here = host.ports.iter().filter(|port| port.switch == switch);
            !host.ports.is_empty() && here.all(|port| self.is_aside(host, port))
        };
        if !hosts.any(is_here_by_the_way) {
            return self.holds_only_service_hosts(fabric, switch);
        }
        let serving = self
            .hosts_on(fabric, switch)
            .filter(|&host| self.is_service_host(host) || is_here_by_the_way(&self.hosts[host]));
        serving.count() * 2 > self.switches[switch].host_cables.len()
    }

    pub fn tiers(&self) -> usize {
        let tiers = self.switches.iter().filter_map(|switch| switch.tier);
        tiers.max().unwrap_or(0)
    }

    pub fn in_tier(&self, tier: usize) -> impl Iterator<Item = usize> {
        (0..self.switches.len()).filter(move |&switch| self.switches[switch].tier == Some(tier))
    }

    /// Down ÷ up by data rate. `None` without uplinks, or if a rate or a cable is not shown.
    pub fn ratio(&self, fabric: &Fabric, switch: usize) -> Option<f64> {
        let shape = &self.switches[switch];
        if shape.up.is_empty() || !fabric.switches[switch].is_complete {
            return None;
        }
        Some(total_rate(fabric, &shape.down)? / total_rate(fabric, &shape.up)?)
    }

    /// The leaf with the largest ratio, and that ratio. `None` if any leaf's rates are not shown.
    pub fn worst_leaf(&self, fabric: &Fabric) -> Option<(usize, f64)> {
        let mut worst: Option<(usize, f64)> = None;
        for leaf in self.in_tier(LEAF) {
            if self.switches[leaf].up.is_empty() || !fabric.switches[leaf].is_complete {
                continue;
            }
            let ratio = self.ratio(fabric, leaf)?;
            if worst.is_none_or(|(_, worst)| ratio > worst) {
                worst = Some((leaf, ratio));
            }
        }
        worst
    }

    /// It has half the cables of the main kind or fewer, as login, storage and manager hosts do.
    pub fn is_service_host(&self, host: usize) -> bool {
        self.hosts[host].full_size * 2 <= self.main_size
    }

    /// Of each of its host cables whose adapter names one.
    pub fn hosts_on(&self, fabric: &Fabric, switch: usize) -> impl Iterator<Item = usize> {
        let cables = self.switches[switch].host_cables.iter();
        cables.filter_map(|&cable| {
            let (adapter, _) = fabric.cables[cable].adapter_and_switch()?;
            fabric.adapters[adapter].host
        })
    }

    pub fn holds_only_service_hosts(&self, fabric: &Fabric, switch: usize) -> bool {
        let services = self.hosts_on(fabric, switch);
        let services = services.filter(|&host| self.is_service_host(host)).count();
        services > 0 && services == self.switches[switch].host_cables.len()
    }

    /// The leaf on which the hosts beside this one have the cable of that slot.
    pub fn home_of(&self, fabric: &Fabric, host: usize, slot: usize) -> Option<usize> {
        let own = &self.hosts[host];
        if own.is_on_one_switch() && !self.rails.are_for(own.full_size) {
            return Some(own.ports.first()?.switch);
        }
        let mut ports = own.ports.iter();
        let rightly_cabled = ports.find(|port| !self.rails.is_stray(own, port));
        let anchor = rightly_cabled.or(own.ports.first())?.switch;
        let mut leaves = Vec::new();
        for mate in self.hosts_on(fabric, anchor).map(|mate| &self.hosts[mate]) {
            let port = mate
                .port_in(slot)
                .filter(|_| mate.full_size == own.full_size);
            let port = port.filter(|port| !self.rails.is_stray(mate, port));
            leaves.extend(port.map(|port| port.switch));
        }
        let votes = leaves.len();
        let home = vote::commonest(leaves)?;
        (home.count * 2 > votes).then_some(home.value)
    }
}

/// What like hosts, or like switches, share of their names.
pub fn without_numbers(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| c.is_ascii_digit(), "")
}

/// One-way. `None` if the rate of one is not shown.
pub fn total_rate(fabric: &Fabric, cables: &[usize]) -> Option<Bandwidth> {
    let rates = cables.iter().map(|&cable| fabric.cables[cable].mode.rate);
    rates.sum()
}
