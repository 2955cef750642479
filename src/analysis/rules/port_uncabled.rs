//! Compute ports without a cable, among others that have one.

use super::{Cluster, ClusterHit, Hit, Level, Rule};
use crate::model::refine::FastMap;
use crate::model::{Device, End, LinkLayer, NodeKind};

pub const RULE: Rule = Rule {
    name: "port-uncabled",
    level: Level::Warning,
    what: "A compute NIC has no cable where others have one, fewer cables than similar NICs, or a \
           cable to a switch that has no other cable.",
    why: "The port reaches no other node, so its GPU shares a neighbour's, and a collective runs \
        at that pace. A second port that is spare on every card is not reported.",
    fix: "Add the link. For a card that is not meant for jobs, set `role = \"storage\"`.",
    check_cluster,
    ..Rule::BASE
};

/// A compute NIC of one node.
struct Card<'a> {
    end: End,
    device: &'a Device,
    cables: u32,
}

impl<'a> Card<'a> {
    fn model(&self) -> (Option<&'a str>, Option<u32>) {
        (self.device.part(), self.device.nic().map(|nic| nic.ports))
    }
}

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let cables = cables_of_compute_nics(cluster);
    if cables.is_empty() {
        return Vec::new();
    }
    let cards = cards(cluster, &cables);
    let mut most = FastMap::default();
    for card in &cards {
        let most = most.entry(card.model()).or_insert(1);
        *most = card.cables.max(*most);
    }
    let check = |card: &Card| check_card(cluster, card, most[&card.model()]);
    let mut hits: Vec<ClusterHit> = cards.iter().filter_map(check).collect();
    hits.extend(dead_ends(cluster));
    hits
}

fn dead_ends(cluster: &Cluster) -> Vec<ClusterHit> {
    let system = cluster.system;
    if !system.is_cluster() || !cluster.has_described_network_switches() {
        return Vec::new();
    }
    let mut cables = vec![0usize; system.unit_count()];
    for end in system.cables.iter().flat_map(|cable| [cable.a, cable.b]) {
        cables[system.unit_of(end)] += 1;
    }
    let mut hits = Vec::new();
    for plug in cluster.plugs().filter(|it| it.far_end.node().is_none()) {
        if cables[system.unit_of(plug.far_end)] == 1
            && plug.device.is_compute_nic()
            && !cluster.is_ideal_network(plug.far_end)
        {
            let switch = system.name_at(plug.far_end);
            let problem = format!("its cable goes to {switch}, which has no other cable");
            let hit = Hit::nameless(problem, "Move the cable, or cable that switch to the rest.");
            let nic = End::Device(plug.node, plug.index);
            hits.push(cluster.hit_at(nic, hit.costing(plug.link.rate)));
        }
    }
    hits
}

fn cables_of_compute_nics(cluster: &Cluster) -> FastMap<End, u32> {
    let mut cables = FastMap::default();
    for plug in cluster.plugs() {
        if plug.device.is_compute_nic() && !plug.link.is_uncabled {
            let nic = End::Device(plug.node, plug.index);
            *cables.entry(nic).or_default() += plug.link.count;
        }
    }
    cables
}

fn cards<'a>(cluster: &Cluster<'a>, cables: &FastMap<End, u32>) -> Vec<Card<'a>> {
    let mut cards = Vec::new();
    for (kind, nodes) in cluster.kinds() {
        let inside = cables_inside(kind);
        for (index, device) in (0..).zip(&kind.devices) {
            if !device.is_compute_nic() || device.failed {
                continue;
            }
            for &node in nodes {
                let end = End::Device(node, index);
                cards.push(Card {
                    end,
                    device,
                    cables: inside[index as usize] + cables.get(&end).unwrap_or(&0),
                });
            }
        }
    }
    cards
}

/// For each device, those that do not leave the node.
fn cables_inside(kind: &NodeKind) -> Vec<u32> {
    let mut cables = vec![0; kind.devices.len()];
    for (a, b, link) in &kind.links {
        if link.layer == LinkLayer::Network {
            cables[*a as usize] += link.count;
            cables[*b as usize] += link.count;
        }
    }
    cables
}

fn check_card(cluster: &Cluster, card: &Card, most: u32) -> Option<ClusterHit> {
    let nic = card.device.nic()?;
    // More cables than ports is the rule `ports-exceeded`.
    let due = most.min(nic.ports);
    let problem = match card.cables {
        cables if cables >= due => return None,
        0 => "it has no cable, though other compute NICs have one".to_owned(),
        cables => format!("it has cables in {cables} of its ports, where similar NICs have {due}"),
    };
    let next = "Add the cable, or give a card that is not for jobs another `role`.";
    let cost = nic.speed.map(|speed| speed * f64::from(due - card.cables));
    Some(cluster.hit_at(card.end, Hit::nameless(problem, next).costing(cost)))
}
