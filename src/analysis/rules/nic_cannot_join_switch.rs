//! Cards that are cabled to a switch for a kind of network that they cannot speak.

use super::cluster::Plug;
use super::{Cluster, ClusterHit, Hit, Level, Rule};
use crate::catalog::parts;
use crate::model::refine::group_by;
use crate::model::{Device, Key, NodeId, Protocol};

pub const RULE: Rule = Rule {
    name: "nic-cannot-join-switch",
    level: Level::Error,
    what: "A NIC that speaks only Ethernet is cabled to an InfiniBand switch.",
    why: "The port never comes up, whatever its speed.",
    fix: "Buy an Ethernet switch, or a card that speaks InfiniBand.",
    check_cluster,
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    on_each_switch(cluster, |nic, carried| {
        let problem = "cabled to an InfiniBand switch, which this Ethernet card cannot join";
        (carried == Protocol::InfiniBand && speaks_only_ethernet(nic))
            .then(|| Hit::nameless(problem, "Use an Ethernet switch, or another card."))
    })
}

/// A card whose part names no protocol speaks InfiniBand too.
pub(super) fn speaks_only_ethernet(nic: &Device) -> bool {
    let part = nic.part().and_then(parts::find);
    let own = part.and_then(|part| part.settings.choice::<Protocol>(Key::Protocol));
    own.is_some_and(|own| own.carrier() == Protocol::Ethernet)
}

/// Judges each NIC with the kind of network that its switch carries, where that is known.
pub(super) fn on_each_switch(
    cluster: &Cluster,
    judge: fn(&Device, Protocol) -> Option<Hit>,
) -> Vec<ClusterHit> {
    let system = cluster.system;
    let carried = |plug: &Plug| -> Option<Protocol> {
        system.device_at(plug.far_end).settings.choice(Key::Carries)
    };
    let plugs = cluster
        .plugs()
        .filter(|plug| plug.device.nic().is_some() && !plug.link.is_uncabled);
    let mut hits = Vec::new();
    for alike in group_by(plugs, |it| {
        (system.node(it.node).kind, it.index, carried(it))
    }) {
        let nic = alike[0].device;
        if let Some(hit) = carried(&alike[0]).and_then(|carried| judge(nic, carried)) {
            let mut nodes: Vec<NodeId> = alike.iter().map(|plug| plug.node).collect();
            nodes.sort_unstable();
            nodes.dedup();
            hits.push(cluster.hit_in(&nodes, &[nic], hit));
        }
    }
    hits
}
