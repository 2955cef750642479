//! Links that are down, or slower than their ends allow.

use std::cmp::Ordering;

use itertools::Itertools;

use super::cluster::Plug;
use super::{Cluster, ClusterHit, Hit, Level, Node, Rule};
use crate::model::refine::group_by;
use crate::model::{
    Cable, Device, DeviceId, End, Family, Key, Kind, Link, LinkId, LinkLayer, Protocol, Role,
    System,
};
use crate::units::Bandwidth;
use crate::units::number::plain;

pub const RULE: Rule = Rule {
    name: "link-degraded",
    level: Level::Error,
    what: "A link runs below what its slot and both of its ends allow, or is down.",
    why: "This is broken hardware or firmware: a riser or card that is not seated, a bad cable, a \
        wrong BIOS setting. It passes every functional test, and one slow GPU slows a whole job. \
        An idle GPU that lowers its PCIe speed to save power is `link-idle`.",
    fix: "Reseat or replace the card, riser or cable, then look again under load.",
    check,
    check_cluster,
    unseen: Some(System::has_assumed_links),
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let mut hits = Vec::new();
    for link in node.graph.all_links() {
        hits.extend(check_link(node, link));
    }
    for gpu in node.gpus() {
        hits.extend(check_fabric_of(node, gpu));
    }
    hits
}

fn check_link(node: &Node, id: LinkId) -> Option<Hit> {
    let link = node.graph.link(id);
    let (blamed, other_end) = blamed_end_first(node, id)?;
    let device = node.graph.device(blamed);
    if device.role() == Some(Role::Management) {
        return None;
    }
    let is_down = link.down > 0;
    // A device that fails as a what-if has no link that was found down.
    if link.layer == LinkLayer::Pcie && is_down && device.failed {
        let next = next_step_for_a_lost(device.kind());
        return Some(Hit::new(blamed, "it has fallen off the PCIe bus", next));
    }
    if link.failed || device.failed {
        return None;
    }
    let problem = match link.layer {
        // `check_fabric_of` sums these.
        LinkLayer::Fabric if is_down && device.kind() == Kind::Gpu => return None,
        // That is the rule `port-down`.
        LinkLayer::Network if is_down && device.role() == Some(Role::Storage) => return None,
        LinkLayer::Network if is_down => "a port is down".to_owned(),
        _ if is_down => format!(
            "{} of {} {} links to one {} are down",
            link.down,
            link.count,
            link.running.standard.name,
            node.graph.device(other_end).noun()
        ),
        LinkLayer::Fabric if link.is_slow() && link.settings.has(Key::TrainedBandwidth) => format!(
            "its slowest {} link runs at {} GB/s one-way, where {} is possible",
            link.running.standard.name,
            plain(link.rate?.gb_per_s()),
            plain(link.capable_rate?.gb_per_s())
        ),
        _ if link.is_slow() => {
            format!(
                "its link runs at {}, where {} is possible",
                link.name(),
                at_its_best(link).name()
            )
        }
        _ => return None,
    };
    let settings = &link.settings;
    let place = settings.place(Key::Trained).or(settings.place(Key::Down));
    let hit = Hit::new(blamed, problem, next_step(link));
    Some(
        hit.costing(lost_rate(link))
            .at(place.or(link.place.as_ref())),
    )
}

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let mut hits = ports_in_the_wrong_mode(cluster);
    hits.extend(cluster.trunks().filter_map(|it| check_trunk(cluster, it)));
    hits
}

/// A switch runs either InfiniBand or Ethernet, and most of its ports tell which.
fn ports_in_the_wrong_mode(cluster: &Cluster) -> Vec<ClusterHit> {
    let system = cluster.system;
    let is_infiniband = |nic: &Device| Some(nic.nic()?.protocol? == Protocol::InfiniBand);
    let mut modes = system.inventory().filter_map(|(it, _)| is_infiniband(it));
    if modes.all_equal() {
        return Vec::new();
    }
    let ports = cluster.plugs().filter(|plug| {
        let far_end = system.device_at(plug.far_end);
        is_infiniband(plug.device).is_some() && far_end.switch().is_some() && far_end.is_physical()
    });
    let mut hits = Vec::new();
    for on_a_switch in group_by(ports, |plug| plug.far_end) {
        let (infiniband, ethernet): (Vec<Plug>, Vec<Plug>) = on_a_switch
            .into_iter()
            .partition(|plug| is_infiniband(plug.device) == Some(true));
        let (wrong, own, usual) = match infiniband.len().cmp(&ethernet.len()) {
            Ordering::Greater => (ethernet, "Ethernet", "InfiniBand"),
            Ordering::Less => (infiniband, "InfiniBand", "Ethernet"),
            Ordering::Equal => continue,
        };
        let problem = format!(
            "its port is in {own} mode and cannot come up, as most ports on its switch run {usual}"
        );
        let hit = Hit::nameless(problem, "Set the port's LINK_TYPE with `mlxconfig`.");
        for plug in wrong {
            let hit = hit.clone().costing(plug.link.rate);
            hits.push(cluster.hit_at(End::Device(plug.node, plug.index), hit));
        }
    }
    hits
}

fn check_trunk(cluster: &Cluster, trunk: &Cable) -> Option<ClusterHit> {
    let link = cluster.system.link_of(trunk);
    if link.failed || (link.down == 0 && !link.is_slow()) {
        return None;
    }
    let far_end = cluster.system.name_at(trunk.b);
    let (problem, in_general) = if link.down > 0 {
        let some = format!("{} of its {} links", link.down, link.count);
        (
            format!("{some} to {far_end} are down"),
            format!("{some} to another switch are down"),
        )
    } else {
        let (running, possible) = (link.name(), at_its_best(link).name());
        let is_slow = format!("runs at {running}, where {possible} is possible");
        (
            format!("its link to {far_end} {is_slow}"),
            format!("its link to another switch {is_slow}"),
        )
    };
    let next = "Check the cables and the ports of both switches.";
    let hit = Hit::nameless(problem, next)
        .costing(lost_rate(link))
        .of_cable(cluster.system, [trunk.a, trunk.b], in_general);
    Some(cluster.hit_at(trunk.a, hit.at(link.place.as_ref())))
}

/// A link is named by its end in this node that is farthest from the CPU.
fn blamed_end_first(node: &Node, link: LinkId) -> Option<(DeviceId, DeviceId)> {
    let graph = node.graph;
    let (a, b) = graph.ends(link);
    [(a, b), (b, a)]
        .into_iter()
        .filter(|&(end, _)| graph.node_of(end) == Some(node.id))
        .max_by_key(|&(end, _)| (graph.kind(end) != Kind::Cpu, graph.kind(end), end))
}

fn at_its_best(link: &Link) -> Link {
    Link {
        running: link.capable,
        rate: link.capable_rate,
        ..link.clone()
    }
}

fn lost_rate(link: &Link) -> Option<Bandwidth> {
    Some(link.capable_rate? * f64::from(link.count) - link.capacity()?)
}

fn next_step(link: &Link) -> &'static str {
    match link.layer {
        LinkLayer::Pcie => {
            "Reseat the card and its riser, and compare LnkSta with LnkCap in `lspci -vv`."
        }
        LinkLayer::Network => {
            "Check the cable and the switch port with `ibstat`; a port left uncabled on purpose \
             can be waived."
        }
        LinkLayer::Socket => {
            "Look at the socket links in the BIOS and the BMC's event log, and reseat the CPU."
        }
        _ if link.family() == Family::Xgmi => {
            "Look at the links' state (`amd-smi xgmi`), and reset or reseat the GPU."
        }
        _ => "Look at the links' state (`nvidia-smi nvlink -s`), and reset or reseat the GPU.",
    }
}

fn next_step_for_a_lost(kind: Kind) -> &'static str {
    match kind {
        Kind::Gpu => {
            "Look for Xid 79 or AER errors in `dmesg`, power-cycle the server, and reseat or \
             replace the card."
        }
        Kind::PcieSwitch | Kind::NvSwitch => {
            "Look for AER errors in `dmesg` and at the BMC's event log, power-cycle the server, and \
             reseat or replace the board that holds the switch."
        }
        _ => "Look for AER errors in `dmesg`, power-cycle the server, and reseat or replace it.",
    }
}

/// Fabric links from a GPU to one other device, of which some are down.
struct Loss<'a> {
    link: &'a Link,
    down: u32,
    other_end: DeviceId,
}

/// All of a GPU's links together. One between two GPUs counts against the GPU that has lost more.
fn check_fabric_of(node: &Node, gpu: DeviceId) -> Option<Hit> {
    let graph = node.graph;
    let down = |gpu| {
        losses_of(node, gpu)
            .iter()
            .map(|loss| loss.down)
            .sum::<u32>()
    };
    let is_to_blame = |loss: &&Loss| {
        let other = loss.other_end;
        graph.kind(other) != Kind::Gpu || (down(other), other) < (down(gpu), gpu)
    };
    let losses = losses_of(node, gpu);
    let link = losses.iter().find(is_to_blame)?.link;
    let mut wired = 0;
    for (id, _) in graph.wired_on(gpu, LinkLayer::Fabric) {
        wired += graph.link(id).count * graph.link_copies(id);
    }
    let problem = format!(
        "{} of {wired} {} links are down",
        down(gpu),
        link.running.standard.name
    );
    let lost = |loss: &Loss| Some(loss.link.capable_rate? * f64::from(loss.down));
    let cost: Option<Bandwidth> = losses.iter().map(lost).sum();
    let place = link.settings.place(Key::Down).or(link.place.as_ref());
    Some(
        Hit::new(gpu, problem, next_step(link))
            .costing(cost)
            .at(place),
    )
}

/// Without what fails only as a what-if.
fn losses_of<'a>(node: &Node<'a>, gpu: DeviceId) -> Vec<Loss<'a>> {
    let graph = node.graph;
    let mut losses = Vec::new();
    for (id, other_end) in graph.wired_on(gpu, LinkLayer::Fabric) {
        let link = graph.link(id);
        if link.down > 0 && !link.failed && !graph.device(other_end).failed {
            losses.push(Loss {
                link,
                down: link.down * graph.link_copies(id),
                other_end,
            });
        }
    }
    losses
}
