//! Devices, links and nodes that have failed.

use super::{Cluster, ClusterHit, Hit, Identity, Level, Rule};
use crate::model::{Cable, Device, Kind, Link, LinkLayer, NodeId, NodeKind, Role};

pub const RULE: Rule = Rule {
    name: "part-failed",
    level: Level::Error,
    what: "A device, a link or a node has failed: `fail` or `--fail` says so. A card that a \
        capture shows to have fallen off the bus is `link-degraded`, and one that its driver does \
        not list is `device-unlisted`.",
    why: "The figures are those of what is left, and some do not fall at all, so they alone do not \
          show that the system is broken. What `remove` takes out was never fitted, and is not a \
          failure.",
    fix: "Repair or replace it. Until then, waive the rule for that device, so that the next \
        failure still shows.",
    check_cluster,
    ..Rule::BASE
};

const REPLACE: &str = "Repair or replace it, or waive the rule for it until then.";

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let mut hits = whole_nodes(cluster);
    for (kind, nodes) in cluster.kinds() {
        hits.extend(inside(cluster, kind, nodes));
    }
    hits.extend(switches(cluster));
    let cables = cluster.system.cables.iter();
    hits.extend(cables.filter_map(|cable| check_cable(cluster, cable)));
    hits
}

fn whole_nodes(cluster: &Cluster) -> Vec<ClusterHit> {
    let hit = |name| {
        let problem = "the node has failed, and is left out of the figures";
        ClusterHit::on(
            vec![Identity::of_node(name)],
            Hit::nameless(problem, REPLACE),
        )
    };
    let names = cluster.system.failed.nodes.iter();
    names.map(|name| hit(name.as_ref())).collect()
}

fn inside(cluster: &Cluster, kind: &NodeKind, nodes: &[NodeId]) -> Vec<ClusterHit> {
    let mut hits = Vec::new();
    for (index, device) in (0..).zip(&kind.devices) {
        if device.failed && !device.is_unlisted() && !has_fallen_off_the_bus(kind, index) {
            hits.push(cluster.hit_in(nodes, &[device], has_failed(device.noun())));
        }
    }
    for (a, b, link) in &kind.links {
        let (a, b) = (&kind.devices[*a as usize], &kind.devices[*b as usize]);
        if link.failed && !a.failed && !b.failed {
            let (near, far) = if is_named_first(a, b) { (a, b) } else { (b, a) };
            hits.push(cluster.hit_in(nodes, &[near], link_has_failed(link, &far.id)));
        }
    }
    hits
}

/// `link-degraded` says so of a card or a PCIe switch, unless it is for management.
fn has_fallen_off_the_bus(kind: &NodeKind, index: u32) -> bool {
    let device = &kind.devices[index as usize];
    let mut links = kind
        .links
        .iter()
        .filter(|it| it.0 == index || it.1 == index);
    matches!(
        device.kind(),
        Kind::Gpu | Kind::Nic | Kind::Nvme | Kind::PcieSwitch
    ) && device.role() != Some(Role::Management)
        && links.any(|(.., link)| link.layer == LinkLayer::Pcie && link.down > 0)
}

fn switches(cluster: &Cluster) -> Vec<ClusterHit> {
    let system = cluster.system;
    let mut hits = Vec::new();
    for switch in system.switches.iter().filter(|switch| switch.failed) {
        hits.push(cluster.hit_in(&[], &[switch], has_failed(switch.noun())));
    }
    for id in &system.failed.tier_members {
        let hit = has_failed(Kind::NetworkSwitch.noun());
        hits.push(ClusterHit::on(vec![Identity::named(id)], hit));
    }
    hits
}

fn check_cable(cluster: &Cluster, cable: &Cable) -> Option<ClusterHit> {
    let system = cluster.system;
    let link = system.link_of(cable);
    // The links of what is dead need no finding of their own.
    if !link.failed || system.device_at(cable.a).failed || system.device_at(cable.b).failed {
        return None;
    }
    let (near, far) = (cable.a.min(cable.b), cable.a.max(cable.b));
    // A port has one cable, so all such failures make one finding.
    let hit = if system.device_at(near).kind() == Kind::Nic && far.node().is_none() {
        Hit::nameless("its cable has failed", REPLACE).costing(link.rate)
    } else {
        let in_general = link_has_failed(link, "another device").problem;
        link_has_failed(link, &system.name_at(far)).of_cable(system, [near, far], in_general)
    };
    Some(cluster.hit_at(near, hit))
}

/// A link is named by its end that is farthest from the CPU.
fn is_named_first(one: &Device, other: &Device) -> bool {
    let rank = |device: &Device| (device.kind() != Kind::NetworkSwitch, device.kind());
    rank(one) >= rank(other)
}

fn has_failed(noun: &str) -> Hit {
    Hit::nameless(format!("the {noun} has failed"), REPLACE)
}

fn link_has_failed(link: &Link, far_end: &str) -> Hit {
    let noun = match link.layer {
        LinkLayer::Network => "cable",
        _ => "link",
    };
    let problem = format!("its {noun} to {far_end} has failed");
    Hit::nameless(problem, REPLACE).at(link.place.as_ref())
}
