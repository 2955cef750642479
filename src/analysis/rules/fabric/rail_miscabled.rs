//! Adapters on the leaf of another rail.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::fault::{Fault, Socket, Task, listed};
use crate::analysis::rules::{Level, Rule};
use crate::model::fabric::Fabric;
use crate::model::fabric_shape::vote::{commonest, tally};
use crate::model::fabric_shape::{HostPort, HostShape, Shape, total_rate};
use crate::model::refine::group_by;
use crate::units::number::plain;

pub const RULE: Rule = Rule {
    name: "rail-miscabled",
    level: Level::Warning,
    what: "In a fabric dump: an adapter is cabled to a leaf that mostly serves another rail, or \
           two hosts' cables are swapped between their groups of leaves.",
    why: "NCCL pairs adapters that have the same position in their hosts, so this adapter's \
          traffic leaves its leaf and competes for the uplinks. Where no spine joins the rails, it \
          does not arrive.",
    fix: "Swap the two cables that the finding names, at the host or at the switches.",
    unseen: Some(super::unseen::hosts),
    ..Rule::BASE
};

/// So many hosts whose names alone are in another order show that it is the names.
const HOSTS_OF_A_NAMING: usize = 2;

/// So many hosts with the same cables astray are one finding.
const MANY_HOSTS: usize = 3;

#[derive(Clone, Copy)]
struct Stray<'a> {
    host: usize,
    port: &'a HostPort,
    /// The leaf that it belongs on.
    home: Option<usize>,
    /// Its leaf is of the right rail, but for another group of hosts.
    is_on_its_rail: bool,
}

enum Remedy<'a> {
    Swap(Stray<'a>, Stray<'a>),
    Move(Stray<'a>),
}

impl<'a> Remedy<'a> {
    fn strays(&self) -> Vec<Stray<'a>> {
        match *self {
            Self::Swap(one, other) => vec![one, other],
            Self::Move(only) => vec![only],
        }
    }
}

pub fn check(fabric: &Fabric, shape: &Shape) -> Vec<Fault> {
    let mut by_host: BTreeMap<usize, Vec<Remedy>> = BTreeMap::new();
    let mut all = remedies(strays(fabric, shape));
    // One alone may be on a spare port by design.
    pair_off(in_other_groups(shape), |_| 0, &mut all);
    for remedy in all {
        let host = remedy.strays()[0].host;
        by_host.entry(host).or_default().push(remedy);
    }
    let mut causes = Vec::new();
    for hosts in group_by(by_host.into_values(), |remedies| leaves_of(remedies)) {
        if hosts.len() >= MANY_HOSTS {
            causes.push(hosts.into_iter().flatten().collect());
        } else {
            causes.extend(hosts);
        }
    }
    causes.iter().map(|cause| fault(fabric, cause)).collect()
}

/// Where the cables are, and where they belong.
fn leaves_of(remedies: &[Remedy]) -> Vec<(usize, Option<usize>)> {
    let strays = remedies.iter().flat_map(Remedy::strays);
    strays
        .map(|it| (it.port.switch, it.home))
        .sorted()
        .collect()
}

/// The cables on a leaf of their own rail that the hosts beside theirs do not use.
fn in_other_groups(shape: &Shape) -> Vec<Stray<'_>> {
    let is_on_rails = |host: &HostShape| shape.rails.are_for(host.full_size);
    let wiring = |host: &HostShape| Vec::from_iter(host.ports.iter().map(|port| port.switch));
    let whole = shape
        .hosts
        .iter()
        .filter(|it| is_on_rails(it) && !it.lacks_cables());
    let wirings = tally(whole.map(wiring));
    // For a leaf and a slot, how the most hosts with that cable are wired.
    let mut usual = BTreeMap::new();
    for (leaves, _) in wirings.iter().sorted_by_key(|&(_, hosts)| hosts) {
        usual.extend(
            leaves
                .iter()
                .zip(0..)
                .map(|(&leaf, slot)| ((leaf, slot), leaves)),
        );
    }
    let mut strays = Vec::new();
    for (index, host) in shape
        .hosts
        .iter()
        .enumerate()
        .filter(|(_, it)| is_on_rails(it))
    {
        let votes = host
            .ports
            .iter()
            .filter_map(|it| usual.get(&(it.switch, it.slot?)));
        let Some(group) = commonest(votes).filter(|it| it.count * 2 > host.ports.len()) else {
            continue;
        };
        let homes = *group.value;
        let as_itself = wirings.get(&wiring(host)).copied().unwrap_or(1);
        if homes.len() != host.full_size || wirings[homes] <= as_itself {
            continue;
        }
        for port in &host.ports {
            let home = port.slot.map(|slot| homes[slot]);
            let is_away = home.is_some_and(|home| home != port.switch);
            if is_away && !shape.rails.is_stray(host, port) && !shape.is_aside(host, port) {
                strays.push(Stray {
                    host: index,
                    port,
                    home,
                    is_on_its_rail: true,
                });
            }
        }
    }
    strays
}

fn strays<'a>(fabric: &Fabric, shape: &'a Shape) -> Vec<Stray<'a>> {
    let spread = (0..shape.hosts.len()).filter(|&host| !shape.hosts[host].is_on_one_switch());
    let namings = spread.into_group_map_by(|&host| shape.hosts[host].names());
    let mut strays = Vec::new();
    for hosts in namings.values().filter(|it| !is_another_order(shape, it)) {
        for &index in hosts {
            let host = &shape.hosts[index];
            for port in host
                .ports
                .iter()
                .filter(|it| shape.rails.is_stray(host, it))
            {
                strays.push(Stray {
                    host: index,
                    port,
                    home: port
                        .slot
                        .and_then(|slot| shape.home_of(fabric, index, slot)),
                    is_on_its_rail: false,
                });
            }
        }
    }
    strays.sort_by_key(|stray| stray.port.cable);
    strays
}

/// Whether all hosts with these device names have each name on the same rail. Ports that share a
/// name are in no order at all.
fn is_another_order(shape: &Shape, hosts: &[usize]) -> bool {
    let rails_of = |&host: &usize| {
        let host = &shape.hosts[host];
        let ports = host.ports.iter();
        let rails = ports.map(|port| shape.rails.slots_on(port.switch, host));
        rails.collect_vec()
    };
    let has_no_order = !shape.hosts[hosts[0]].names().iter().all_unique();
    has_no_order || (hosts.len() >= HOSTS_OF_A_NAMING && hosts.iter().map(rails_of).all_equal())
}

/// Pairs those that are each on the other's leaf: first within a host, and then between hosts.
fn remedies(strays: Vec<Stray>) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    let left = pair_off(strays, |stray| stray.host, &mut remedies);
    let left = pair_off(left, |_| 0, &mut remedies);
    remedies.extend(left.into_iter().map(Remedy::Move));
    remedies
}

/// Swaps within each scope, and returns those without a partner.
fn pair_off<'a>(
    strays: Vec<Stray<'a>>,
    scope: fn(&Stray) -> usize,
    remedies: &mut Vec<Remedy<'a>>,
) -> Vec<Stray<'a>> {
    let mut waiting: BTreeMap<_, Vec<Stray>> = BTreeMap::new();
    for stray in strays {
        let (scope, leaf) = (scope(&stray), Some(stray.port.switch));
        let partners = waiting.get_mut(&(scope, stray.home, leaf));
        match partners.and_then(Vec::pop) {
            Some(partner) => remedies.push(Remedy::Swap(partner, stray)),
            None => {
                let alike = waiting.entry((scope, leaf, stray.home));
                alike.or_default().push(stray);
            }
        }
    }
    let left = waiting.into_values().flatten();
    left.sorted_by_key(|stray| stray.port.cable).collect()
}

fn fault(fabric: &Fabric, remedies: &[Remedy]) -> Fault {
    let strays = remedies.iter().flat_map(Remedy::strays).collect_vec();
    let cables = strays.iter().map(|stray| stray.port.cable).collect_vec();
    let is_one_host = strays.iter().map(|stray| stray.host).all_equal();
    let named = |stray: &Stray| {
        let [adapter, leaf] = Socket::of_cable(fabric, stray.port.cable);
        if is_one_host {
            format!("{} (on {leaf})", adapter.port)
        } else {
            format!("{adapter} (on {leaf})")
        }
    };
    let steps = listed(remedies.iter().map(|remedy| match remedy {
        Remedy::Swap(one, other) => {
            format!("swap the cables of {} and {}", named(one), named(other))
        }
        Remedy::Move(only) => format!("move {} to {}", named(only), home_name(fabric, only)),
    }));
    let rate = total_rate(fabric, &cables);
    let traffic = match rate {
        Some(rate) => format!("{} Gb/s", plain(rate.gbit_per_s())),
        None => "traffic".to_owned(),
    };
    let problem = match strays.len() {
        count if strays.iter().all(|stray| stray.is_on_its_rail) => {
            format!("{count} adapters are on the leaves of other groups of hosts")
        }
        1 => "an adapter is on another rail's leaf".to_owned(),
        count => format!("{count} adapters are on other rails' leaves"),
    };
    let problem = format!("{problem}, so {traffic} must go through the uplinks: {steps}");
    let tasks = remedies.iter().flat_map(|remedy| tasks(fabric, remedy));
    let adapters = cables.iter().map(|&it| fabric.cables[it].ends[0].owner);
    let next = "Drain before recabling.";
    let mut fault = Fault::new(&RULE, problem, next, tasks.collect())
        .about(fabric, adapters.collect())
        .at(fabric, cables[0]);
    // It is not lost but shares the uplinks, so it ranks below as much that is.
    fault.at_stake = rate.map_or(fault.at_stake, |rate| rate / 2.0);
    fault
}

fn home_name<'a>(fabric: &'a Fabric, stray: &Stray) -> &'a str {
    match stray.home {
        Some(leaf) => &fabric.switches[leaf].name,
        None => "a leaf of its own rail",
    }
}

fn tasks(fabric: &Fabric, remedy: &Remedy) -> Vec<Task> {
    let task = |stray: &Stray, action| {
        let [from, to] = Socket::of_cable(fabric, stray.port.cable);
        Task {
            action,
            from,
            to,
            cost: None,
        }
    };
    let swap = |stray: &Stray, partner: &Stray| {
        let [adapter, leaf] = Socket::of_cable(fabric, partner.port.cable);
        task(stray, format!("Move to {leaf}, in exchange for {adapter}"))
    };
    match remedy {
        Remedy::Swap(one, other) => vec![swap(one, other), swap(other, one)],
        Remedy::Move(only) => vec![task(only, format!("Move to {}", home_name(fabric, only)))],
    }
}
