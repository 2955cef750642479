//! Devices, nodes and cables that are unlike their peers.
//!
//! Each file says which things are alike and what of them is compared; `peers` picks the odd ones.

mod cables;
mod devices;
mod inside;
mod like_nodes;
mod likeness;
mod nodes;
mod peers;
mod properties;
mod readings;
mod trunks;

use super::{Cluster, ClusterHit, Level, Rule};
use crate::model::System;
use inside::Inside;
pub use peers::SAME_FROM_SHARE;

pub const RULE: Rule = Rule {
    name: "odd-one-out",
    level: Level::Warning,
    what: "A device, a node or a cable is slower or narrower than its peers, runs in another mode, \
           or has fewer of something.",
    why: "A port at half width, a card in Ethernet mode or a missing NIC looks healthy by itself, \
          and a job runs at the pace of its slowest member. Only similar things are compared: \
          cards of one role, nodes with the same GPUs and CPUs, and the switches of one tier.",
    fix: "Compare its settings, firmware, slot and cable with a neighbour's. Waive the rule for a \
          difference that is intended.",
    check_cluster,
    unseen: Some(System::has_assumed_links),
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    // Hosts that are only their adapters all look alike, storage and GPU hosts too.
    let dumped = cluster.system.dumped.as_ref();
    if cluster.system.is_a_bare_fabric() {
        return Vec::new();
    }
    let header = &cluster.system.header;
    let insides: Vec<Inside> = cluster
        .kinds()
        .map(|(kind, nodes)| Inside::new(header, kind, nodes))
        .collect();
    let groups = like_nodes::groups(&insides);
    let mut hits = devices::check(cluster, &insides, &groups);
    hits.extend(nodes::check(cluster, &groups));
    // The rules for a dump say the same of its cables, and name the ports.
    if dumped.is_none() {
        hits.extend(cables::check(cluster));
        hits.extend(trunks::check(cluster));
    }
    hits
}
