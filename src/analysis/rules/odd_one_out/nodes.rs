//! Compares what like nodes hold, and how many nodes like racks hold.

use itertools::Itertools;

use super::inside::Inside;
use super::peers::{self, Peer, Reading, Tolerance, odd_ones};
use crate::analysis::rules::cluster::Domain;
use crate::analysis::rules::{Cluster, ClusterHit, Hit};
use crate::catalog::parts;
use crate::model::refine::group_by;
use crate::model::{Device, End, Key, Kind, NodeId, Role, System};
use crate::units::Bandwidth;
use crate::units::number::counted;

/// A rack with no more than this share of the others' nodes was filled only in part.
const PARTLY_FILLED: f64 = 0.75;

struct Total {
    what: &'static str,
    read: fn(&Inside) -> Option<Reading<'static>>,
}

const TOTALS: [Total; 5] = [
    Total {
        what: "its number of GPUs",
        read: |inside| Some(count(inside, |device| device.kind() == Kind::Gpu)),
    },
    Total {
        what: "its number of compute NICs",
        read: compute_nics,
    },
    Total {
        what: "the top speed of its model of compute NIC",
        read: speed_of_the_nic_model,
    },
    Total {
        what: "its number of storage NICs",
        read: |inside| count_if_all_show(inside, |device| device.role() == Some(Role::Storage)),
    },
    Total {
        what: "its number of drives",
        read: |inside| count_if_all_show(inside, |device| device.kind() == Kind::Nvme),
    },
];

pub(super) fn check(cluster: &Cluster, groups: &[Vec<&Inside>]) -> Vec<ClusterHit> {
    if !cluster.system.is_cluster() {
        return Vec::new();
    }
    let links_out = cluster.scale_up_links_out();
    let leaves = described_leaves(cluster);
    let mut hits = Vec::new();
    for alike in groups {
        hits.extend(off_their_rails(cluster, alike, &leaves));
        for total in &TOTALS {
            let peers = alike
                .iter()
                .filter_map(|inside| Some(of_nodes(inside.nodes, (total.read)(inside)?)));
            hits.extend(compare(cluster, total.what, peers.collect()));
        }
        let nodes = alike.iter().flat_map(|inside| inside.nodes.chunks(1));
        let to_switches = |node: NodeId| Reading::Count(links_out[node.index()].to_switches);
        let peers = nodes.map(|node| of_nodes(node, to_switches(node[0])));
        let what = "the number of scale-up links that leave it";
        hits.extend(compare(cluster, what, peers.collect()));
    }
    hits.extend(racks(cluster));
    hits
}

fn of_nodes<'a>(nodes: &'a [NodeId], reading: Reading<'a>) -> Peer<'a, &'a [NodeId]> {
    Peer {
        thing: nodes,
        reading,
        copies: nodes.len(),
    }
}

fn compare(cluster: &Cluster, what: &str, peers: Vec<Peer<&[NodeId]>>) -> Vec<ClusterHit> {
    let mut hits = Vec::new();
    for (peer, usual) in odd_ones(&peers, Tolerance::FewerOrOne) {
        let hit = peers::hit(what, peer.reading, "similar nodes", usual);
        hits.push(cluster.hit_on_nodes(peer.thing, hit));
    }
    hits
}

fn count(inside: &Inside, counts: fn(&Device) -> bool) -> Reading<'static> {
    Reading::Count(inside.devices().filter(|device| counts(device)).count() as u64)
}

fn count_if_all_show(inside: &Inside, counts: fn(&Device) -> bool) -> Option<Reading<'static>> {
    (!inside.header.is_partial).then(|| count(inside, counts))
}

/// A capture that shows one shows them all.
fn compute_nics(inside: &Inside) -> Option<Reading<'static>> {
    let are_shown = !inside.header.is_partial || inside.devices().any(Device::is_compute_nic);
    are_shown.then(|| count(inside, Device::is_compute_nic))
}

/// By the part alone, since cards of one model are compared one by one.
fn speed_of_the_nic_model(inside: &Inside) -> Option<Reading<'static>> {
    let nics = inside.devices().filter(|device| device.is_compute_nic());
    let parts = nics.filter_map(|nic| parts::find(nic.part()?));
    let speeds = parts.filter_map(|part| part.settings.rate(Key::Speed));
    speeds.reduce(Bandwidth::max).map(Reading::Port)
}

/// For each node, the switch of each compute port. Generated switches fit by construction.
fn described_leaves(cluster: &Cluster) -> Vec<Vec<End>> {
    let mut leaves = vec![Vec::new(); cluster.system.nodes.len()];
    if !cluster.has_described_network_switches() {
        return leaves;
    }
    for plug in cluster.plugs().filter(|it| it.device.is_compute_nic()) {
        let far_end = cluster.system.device_at(plug.far_end);
        if far_end.switch().is_some() && far_end.place.is_some() {
            leaves[plug.node.index()].push(plug.far_end);
        }
    }
    leaves
}

/// Nodes with two ports on one switch, where most like nodes have each on another.
fn off_their_rails(cluster: &Cluster, alike: &[&Inside], leaves: &[Vec<End>]) -> Vec<ClusterHit> {
    let nodes = alike.iter().flat_map(|inside| inside.nodes).copied();
    let (on_rails, others): (Vec<NodeId>, Vec<NodeId>) = nodes
        .filter(|node| leaves[node.index()].len() > 1)
        .partition(|node| leaves[node.index()].iter().all_unique());
    if !Tolerance::Fewer.allows(others.len(), on_rails.len()) {
        return Vec::new();
    }
    let mut hits = Vec::new();
    for node in others {
        let own = &leaves[node.index()];
        let problem = format!(
            "its {} compute ports are on {}, where similar nodes have each port on a different \
             switch",
            own.len(),
            counted(own.iter().unique().count(), "switch")
        );
        let hit = Hit::nameless(problem, "Compare its cables with a neighbour's.");
        hits.push(cluster.hit_on_nodes(&[node], hit));
    }
    hits
}

fn racks(cluster: &Cluster) -> Vec<ClusterHit> {
    let system = cluster.system;
    let mut hits = Vec::new();
    for alike in group_by(cluster.domains(), |domain| {
        let switch = system.device_at(domain.switches[0]);
        (domain.switches.len(), switch.part())
    }) {
        let racks = alike.iter().map(|domain| Peer {
            thing: &domain.nodes,
            reading: Reading::Count(fitted_nodes(system, domain) as u64),
            copies: 1,
        });
        let racks: Vec<_> = racks.collect();
        for (rack, usual) in odd_ones(&racks, Tolerance::FewerOrOne) {
            if rack.reading.share_of(usual) > Some(PARTLY_FILLED) {
                let what = "the number of nodes on their NVSwitches";
                let hit = peers::hit(what, rack.reading, "similar racks", usual);
                hits.push(cluster.hit_on_nodes(rack.thing, hit));
            }
        }
    }
    hits
}

/// A failed node is still in its rack, and has a finding of its own.
fn fitted_nodes(system: &System, domain: &Domain) -> usize {
    let switches = domain.switches.iter();
    let failed = switches.filter_map(|switch| system.failed.nodes_by_switch.get(switch));
    domain.nodes.len() + failed.flatten().unique().count()
}
