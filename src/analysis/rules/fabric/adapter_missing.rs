//! Hosts that have most of the cables of their like, but not all.

use itertools::Itertools;

use super::fault::{Fault, Socket, Task, listed};
use crate::analysis::rules::{Level, Rule};
use crate::model::fabric::Fabric;
use crate::model::fabric_shape::vote::typical;
use crate::model::fabric_shape::{HostPort, HostShape, Shape};
use crate::model::refine::group_by;
use crate::units::Bandwidth;

pub const RULE: Rule = Rule {
    name: "adapter-missing",
    level: Level::Warning,
    what: "In a fabric dump: a host has fewer adapters than similar hosts, and is not taken for a \
           service host.",
    why: "A dump shows only links that are up, so a card, a cable or a whole leaf is down, and a \
          GPU has to borrow another's port. A host with half or fewer is assumed to be a service \
          host, unless it is named like the rest, is the only one so cabled, and has three or more \
          adapters, each with the name and the leaf that it has in a whole host.",
    fix: "Run `ibstat` on the host. If it lists the adapter, check the cable and the switch \
        port; if not, the card.",
    unseen: Some(super::unseen::hosts),
    ..Rule::BASE
};

/// A cable that a host lacks. What the hosts beside it do not show is `None`.
struct Gap {
    slot: Option<usize>,
    name: Option<String>,
    leaf: Option<usize>,
    port: Option<u32>,
}

struct Short {
    host: usize,
    gaps: Vec<Gap>,
}

pub fn check(fabric: &Fabric, shape: &Shape) -> Vec<Fault> {
    let is_whole_dump = fabric.switches.iter().all(|switch| switch.is_complete);
    let is_proven = |gap: &Gap| {
        is_whole_dump
            || gap
                .leaf
                .is_some_and(|leaf| fabric.switches[leaf].is_complete)
    };
    let (mut without_leaf, mut alone) = (Vec::new(), Vec::new());
    for host in (0..shape.hosts.len()).filter(|&host| shape.hosts[host].lacks_cables()) {
        let gaps = gaps(fabric, shape, host);
        if !gaps.iter().all(is_proven) {
            continue;
        }
        if gaps.iter().all(|gap| gap.leaf.is_none()) {
            without_leaf.push(Short { host, gaps });
        } else {
            alone.push(vec![Short { host, gaps }]);
        }
    }
    let together = group_by(without_leaf, |short| {
        let host = &shape.hosts[short.host];
        let leaves = host.ports.iter().map(|port| port.switch);
        let slots = short.gaps.iter().map(|gap| gap.slot).collect_vec();
        (leaves.sorted().collect_vec(), slots, host.names())
    });
    let causes = together.iter().chain(&alone);
    causes.map(|cause| fault(fabric, shape, cause)).collect()
}

fn gaps(fabric: &Fabric, shape: &Shape, index: usize) -> Vec<Gap> {
    let host = &shape.hosts[index];
    if host.ports.iter().any(|port| port.slot.is_none()) {
        let unplaced = |_| Gap {
            slot: None,
            name: None,
            leaf: host.is_on_one_switch().then(|| host.ports[0].switch),
            port: None,
        };
        return (host.ports.len()..host.full_size).map(unplaced).collect();
    }
    let mut gaps = Vec::new();
    for slot in (0..host.full_size).filter(|&slot| host.port_in(slot).is_none()) {
        let name = host.model.map(|model| &shape.hosts[model].ports[slot].name);
        // After a renumbering, another card has that name.
        let name = name.filter(|&name| host.ports.iter().all(|port| port.name != *name));
        let leaf = shape.home_of(fabric, index, slot);
        gaps.push(Gap {
            slot: Some(slot),
            name: name.cloned(),
            leaf,
            port: leaf.and_then(|leaf| free_port(fabric, shape, host, slot, leaf)),
        });
    }
    gaps
}

fn port_number(fabric: &Fabric, cable: usize) -> Option<u32> {
    fabric.cables[cable].ends[1].port.as_ref()?.parse().ok()
}

/// A host has the same port on each of its leaves, or a run of ports on one.
fn free_port(
    fabric: &Fabric,
    shape: &Shape,
    host: &HostShape,
    slot: usize,
    leaf: usize,
) -> Option<u32> {
    let step = u32::from(host.is_on_one_switch());
    let first_of_run =
        |port: &HostPort| port_number(fabric, port.cable)?.checked_sub(step * port.slot? as u32);
    let first = host
        .ports
        .iter()
        .map(first_of_run)
        .all_equal_value()
        .ok()??;
    let port = first.checked_add(step * slot as u32)?;
    let mut taken = shape.switches[leaf].host_cables.iter();
    let is_free = taken.all(|&cable| port_number(fabric, cable) != Some(port));
    is_free.then_some(port)
}

/// Whether the leaf has more adapters without a host than whole hosts without a name account for.
fn has_a_spare_adapter(fabric: &Fabric, shape: &Shape, host: &HostShape, leaf: usize) -> bool {
    let nameless =
        |leaf: usize| shape.switches[leaf].host_cables.len() - shape.hosts_on(fabric, leaf).count();
    if host.is_on_one_switch() {
        return nameless(leaf) % host.full_size == host.full_size - host.ports.len();
    }
    let mut ports = host.ports.iter();
    ports.all(|port| nameless(leaf) > nameless(port.switch))
}

fn fault(fabric: &Fabric, shape: &Shape, cause: &[Short]) -> Fault {
    let Short { host, gaps } = &cause[0];
    let host = &shape.hosts[*host];
    let (size, full) = (host.ports.len(), host.full_size);
    let verb = if cause.len() > 1 { "each has" } else { "has" };
    let mut problem = format!("{verb} {size} of the {full} cables that similar hosts have");
    if gaps[0].slot.is_some() {
        let absent = listed(gaps.iter().map(|gap| described(fabric, gap)));
        problem += &format!(", and lacks {absent}");
    }
    let mut next = "Run `ibstat` there, and check the card and its cable.";
    let mut leaves = gaps.iter().filter_map(|gap| gap.leaf);
    if cause.len() > 1 && shape.rails.are_for(full) && gaps[0].slot.is_some() {
        problem += ". No host on their leaves shows such a cable, so a whole leaf seems to be gone";
        next = "Check the power and uplinks of each absent leaf.";
    } else if leaves.any(|leaf| has_a_spare_adapter(fabric, shape, host, leaf)) {
        problem += ". An adapter on that leaf has no host name, and may be the missing one";
        next = "Run `ibstat` there, and set the adapter's node description if it is up.";
    }
    let tasks = cause.iter().flat_map(|short| tasks(fabric, shape, short));
    let adapter_of = |short: &Short| {
        let cable = shape.hosts[short.host].ports[0].cable;
        fabric.cables[cable].ends[0].owner
    };
    Fault::new(&RULE, problem, next, tasks.collect())
        .about(fabric, cause.iter().map(adapter_of).collect())
        .at(fabric, host.ports[0].cable)
        .shared_by(cause.len())
}

fn name_of(gap: &Gap) -> Option<String> {
    let by_number = gap.slot.map(|slot| format!("adapter {}", slot + 1));
    gap.name.clone().or(by_number)
}

fn far_end(fabric: &Fabric, gap: &Gap) -> Option<Socket> {
    let port = gap.port.map(|port| port.to_string()).unwrap_or_default();
    Some(Socket::new(&fabric.switches[gap.leaf?].name, port))
}

fn described(fabric: &Fabric, gap: &Gap) -> String {
    let name = name_of(gap).unwrap_or_default();
    match far_end(fabric, gap) {
        Some(socket) => format!("{name} (expected on {socket})"),
        None => name,
    }
}

fn tasks(fabric: &Fabric, shape: &Shape, short: &Short) -> Vec<Task> {
    let host = &shape.hosts[short.host];
    let rates = host
        .ports
        .iter()
        .map(|it| fabric.cables[it.cable].mode.rate);
    let own_rate = typical(rates, |rate| rate).flatten();
    let task = |gap: &Gap| {
        let in_model = host.model.zip(gap.slot);
        let in_model = in_model.map(|(model, slot)| shape.hosts[model].ports[slot].cable);
        let due = in_model.and_then(|cable| fabric.cables[cable].mode.rate);
        Task {
            action: "Bring the link up: check the card, the cable and the switch".to_owned(),
            from: Socket::new(
                &fabric.hosts[short.host].name,
                name_of(gap).unwrap_or_default(),
            ),
            to: far_end(fabric, gap).unwrap_or_default(),
            cost: Bandwidth::tightest(due, own_rate),
        }
    };
    short.gaps.iter().map(task).collect()
}
