//! Clusters that fall into parts with nothing between them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Cluster, ClusterHit, Hit, Level, Rule};
use crate::analysis::traffic::hubs::{Hub, hubs_of_nodes, parts};
use crate::model::refine::group_by;
use crate::model::{Kind, NodeId};
use crate::units::number::counted;

pub const RULE: Rule = Rule {
    name: "cluster-split",
    level: Level::Error,
    what: "Some nodes with GPUs have no working way to the others, by compute NICs or by NVLink.",
    why: "No job can span the parts. Separate rails do not split the cluster if every node is on \
          all of them. A storage or management network joins nothing, and no node forwards traffic \
          between two others.",
    fix: "Add or repair the cables between the parts, or describe each as a cluster of its own.",
    check_cluster,
    ..Rule::BASE
};

const NEXT: &str = "Add or repair the cables between the parts.";

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let system = cluster.system;
    if !system.is_cluster() {
        return Vec::new();
    }
    let hubs = hubs_of_nodes(system);
    let mut parts = parts(nodes_for_jobs(cluster), &hubs);
    parts.sort_by_key(|nodes| Reverse(nodes.len()));
    let Some((largest, others)) = parts.split_first() else {
        return Vec::new();
    };
    let mut hits = Vec::new();
    if !others.is_empty() {
        let problem = format!(
            "cut off from {1} and its part of the cluster ({0}); there are {2} separate parts",
            counted(largest.len(), "node"),
            system.node(largest[0]).name,
            parts.len()
        );
        hits.push(cluster.hit_on_nodes(&others.concat(), Hit::nameless(problem, NEXT)));
    }
    hits.extend(joined_only_by_nodes(cluster, largest, &hubs));
    hits
}

/// The nodes on the fullest hub all reach each other. Each of the rest joins them if it shares a
/// hub with every one, and is reported if not.
fn joined_only_by_nodes(
    cluster: &Cluster,
    part: &[NodeId],
    hubs: &[Vec<Hub>],
) -> Option<ClusterHit> {
    let hubs_of = |node: &NodeId| &hubs[node.index()];
    let sizes = part.iter().flat_map(hubs_of).counts().into_iter();
    let (fullest, _) = sizes.min_by_key(|&(hub, size)| (Reverse(size), hub))?;
    let (mut together, rest): (Vec<_>, Vec<_>) = group_by(part.iter().copied(), hubs_of)
        .into_iter()
        .partition(|alike| hubs_of(&alike[0]).contains(fullest));
    let meet = |a, b| {
        hubs_of(&a)
            .iter()
            .any(|hub| hubs_of(&b).binary_search(hub).is_ok())
    };
    let mut apart = Vec::new();
    let mut example = None;
    for alike in rest {
        match together.iter().find(|others| !meet(alike[0], others[0])) {
            Some(unreached) => {
                example = example.or(Some([alike[0], unreached[0]]));
                apart.extend(alike);
            }
            None => together.push(alike),
        }
    }
    let [from, to] = example?.map(|node| &cluster.system.node(node).name);
    let problem = format!(
        "cut off from some other nodes; only other nodes lie between {from} and {to}, and nodes \
         do not forward"
    );
    apart.sort_unstable();
    Some(cluster.hit_on_nodes(&apart, Hit::nameless(problem, NEXT)))
}

/// Those with GPUs, unless a capture may have left out their NICs.
fn nodes_for_jobs(cluster: &Cluster) -> Vec<NodeId> {
    let mut all = Vec::new();
    for (kind, nodes) in cluster.kinds() {
        let shows_nics = kind.devices.iter().any(|device| device.is_compute_nic());
        if kind.working(Kind::Gpu).next().is_some()
            && (shows_nics || !cluster.system.header.is_partial)
        {
            all.extend(nodes);
        }
    }
    all.sort_unstable();
    all
}
