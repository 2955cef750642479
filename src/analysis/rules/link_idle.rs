//! GPUs that a capture found below their PCIe speed.

use super::{Cluster, ClusterHit, Hit, Level, Rule};
use crate::model::{Key, Kind};

pub const RULE: Rule = Rule {
    name: "link-idle",
    level: Level::Note,
    what: "When it was captured, a GPU's PCIe link ran at a lower generation than it supports.",
    why: "An idle GPU lowers its speed to save power, so the figures assume the full speed. But a \
          link that is stuck at a low speed looks the same.",
    fix: "Capture it again while the GPU is busy. If the speed stays low, reseat the card and its \
        riser.",
    check_cluster,
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let mut hits = Vec::new();
    for (kind, nodes) in cluster.kinds() {
        for (a, b, link) in &kind.links {
            let mut ends = [a, b].into_iter().map(|&end| &*kind.devices[end as usize]);
            if let Some(idle) = link.settings.link(Key::Idle)
                && let Some(gpu) = ends.find(|end| end.kind() == Kind::Gpu && !end.failed)
            {
                let problem = format!(
                    "the link ran at {idle}, as it may on an idle GPU; the figures assume {}",
                    link.running
                );
                let hit = Hit::nameless(problem, "Look again under load to be sure.");
                hits.push(cluster.hit_in(nodes, &[gpu], hit));
            }
        }
    }
    hits
}
