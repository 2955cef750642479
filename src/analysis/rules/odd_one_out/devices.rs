//! Compares each device with its like in the node, and with itself in like nodes.

use super::inside::{Inside, Spot};
use super::peers::{self, Peer, Reading, Tolerance, odd_ones};
use super::properties::{PROPERTIES, Peers, Property};
use crate::analysis::rules::{Cluster, ClusterHit};
use crate::model::refine::{FastSet, group_by};
use crate::model::{NodeId, Role, Sort};
use crate::units::number::plural;

type Devices<'a> = Vec<Peer<'a, Spot<'a>>>;

/// Compares one property, and reports each device once.
struct Report<'a> {
    cluster: &'a Cluster<'a>,
    property: &'static Property,
    /// The first node of the kind, and the device's index.
    reported: FastSet<(NodeId, usize)>,
    hits: Vec<ClusterHit>,
}

pub(super) fn check<'a>(
    cluster: &'a Cluster<'a>,
    insides: &'a [Inside<'a>],
    groups: &[Vec<&'a Inside<'a>>],
) -> Vec<ClusterHit> {
    let mut hits = Vec::new();
    for property in PROPERTIES {
        let mut report = Report {
            cluster,
            property,
            reported: FastSet::default(),
            hits: Vec::new(),
        };
        for &peers in property.peers_in_node {
            for inside in insides {
                report.within_a_node(peers, inside);
            }
        }
        for like_nodes in groups.iter().filter(|group| group.len() > 1) {
            report.between_nodes(like_nodes);
        }
        hits.extend(report.hits);
    }
    hits
}

impl Report<'_> {
    fn within_a_node<'a>(&mut self, peers: Peers, inside: &'a Inside<'a>) {
        let likeness = |peer: &Peer<Spot<'a>>| peers(peer.thing);
        for alike in group_by(readings(self.property, inside), |peer| {
            (Sort::of(peer.thing.device), likeness(peer))
        }) {
            let Some(likeness) = likeness(&alike[0]) else {
                continue;
            };
            for (peer, usual) in odd_ones(&alike, likeness.tolerance) {
                let others = format!("similar {}", plural(peer.thing.device.noun()));
                self.add(peer, &others, usual);
            }
        }
    }

    fn between_nodes<'a>(&mut self, insides: &[&'a Inside<'a>]) {
        let mut all: Devices = Vec::new();
        for inside in insides {
            for peer in readings(self.property, inside) {
                let copies = inside.nodes.len();
                all.push(Peer { copies, ..peer });
            }
        }
        for alike in group_by(all, |peer| {
            let device = peer.thing.device;
            (device.id.as_str(), Sort::of(device), device.part())
        }) {
            let is_port = matches!(alike[0].reading, Reading::Port(_));
            let tolerance = if is_port && alike[0].thing.device.is_compute_nic() {
                Tolerance::AnyNumber
            } else {
                Tolerance::FewerOrOne
            };
            for (peer, usual) in odd_ones(&alike, tolerance) {
                self.add(peer, "similar nodes", usual);
            }
        }
    }

    fn add(&mut self, peer: &Peer<Spot>, others: &str, usual: Reading) {
        let Spot {
            inside,
            index,
            device,
        } = peer.thing;
        if self.reported.insert((inside.nodes[0], index)) {
            let hit = peers::hit(self.property.what, peer.reading, others, usual);
            self.hits
                .push(self.cluster.hit_in(inside.nodes, &[device], hit));
        }
    }
}

fn readings<'a>(property: &Property, inside: &'a Inside<'a>) -> Devices<'a> {
    let mut peers = Vec::new();
    for (index, device) in inside.devices().enumerate() {
        let spot = Spot {
            inside,
            index,
            device,
        };
        if device.role() != Some(Role::Management)
            && let Some(reading) = (property.read)(spot)
        {
            peers.push(Peer {
                thing: spot,
                reading,
                copies: 1,
            });
        }
    }
    peers
}
