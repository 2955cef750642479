//! GPUs whose NVLinks are unlike those of their peers.

use itertools::Itertools;

use super::node::NvLinks;
use super::{Hit, Level, Node, Rule};
use crate::model::refine::group_by;
use crate::model::{DeviceId, Graph, Kind, LinkLayer, PathClass};

pub const RULE: Rule = Rule {
    name: "nvlinks-uneven",
    level: Level::Warning,
    what: "GPUs of one kind have different numbers of NVLinks, or spread them differently over the \
        switches.",
    why: "A collective runs at the pace of its slowest member, so the others' extra links are \
          wasted. It is fine if every GPU has the same pattern, such as 4, 5, 5 and 4 links to \
          four switches.",
    fix: "Wire all GPUs alike. In a capture, look for dead links with `nvidia-smi nvlink -s`.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    // After a failure, two GPUs share fewer links through no fault of the wiring.
    let compares_switches = is_intact(node.graph);
    let mut hits = Vec::new();
    for alike in group_by(node.gpus(), |&gpu| node.graph.device(gpu).part()) {
        let compared = comparable(node, &alike);
        let Some(best) = best_wired(node, &compared) else {
            continue;
        };
        for own in &compared {
            let shared = if compares_switches {
                shared_links(node, best.gpu, own.gpu)
            } else {
                None
            };
            hits.extend(check_gpu(node, own, best, shared.unwrap_or(best.wired)));
        }
    }
    hits
}

fn is_intact(graph: &Graph) -> bool {
    let mut links = graph.all_links().map(|link| graph.link(link));
    graph
        .all_devices()
        .all(|device| !graph.device(device).failed)
        && links.all(|link| link.working() == link.count)
}

/// A card without a bridge is as good as it was meant to be, and an unknown GPU may be one.
fn comparable(node: &Node, gpus: &[DeviceId]) -> Vec<NvLinks> {
    let needs_links = |id| {
        let gpu = node.graph.device(id).gpu();
        gpu.is_some_and(|gpu| !gpu.bridged && gpu.nvlinks.is_some())
    };
    let known = gpus.iter().filter_map(|&gpu| node.nvlinks(gpu));
    known
        .filter(|links| links.wired > 0 || needs_links(links.gpu))
        .collect()
}

/// The first with the most links, of those that have no more than their part allows.
fn best_wired<'a>(node: &Node, gpus: &'a [NvLinks]) -> Option<&'a NvLinks> {
    let is_possible = |links: &&NvLinks| {
        let has = node
            .graph
            .device(links.gpu)
            .gpu()
            .and_then(|gpu| gpu.nvlinks);
        has.is_none_or(|has| links.wired <= has)
    };
    gpus.iter()
        .rev()
        .filter(is_possible)
        .max_by_key(|links| links.wired)
}

/// How many links two GPUs have to the same NVSwitches. `None` unless both are on switches, and
/// wired to them differently.
fn shared_links(node: &Node, one: DeviceId, other: DeviceId) -> Option<u32> {
    let is_switched = |gpu| {
        let mut links = node.graph.wired_on(gpu, LinkLayer::Fabric);
        links.any(|(_, far_end)| node.graph.kind(far_end) == Kind::NvSwitch)
    };
    // Links that are only slower are `odd-one-out`.
    let wiring = |gpu| {
        let links = node.graph.wired_on(gpu, LinkLayer::Fabric);
        links
            .map(|(link, far_end)| (far_end, node.graph.link(link).count))
            .sorted()
    };
    if wiring(one).eq(wiring(other)) {
        return None;
    }
    match node.router.class(one, other)? {
        PathClass::NvLink(links) if is_switched(one) && is_switched(other) => Some(links),
        _ => None,
    }
}

fn check_gpu(node: &Node, own: &NvLinks, best: &NvLinks, shared: u32) -> Option<Hit> {
    let (count, most) = (own.wired, best.wired);
    let problem = if count < most {
        format!("{count} NVLinks, where other GPUs have {most}")
    } else if shared < most {
        let peer = &node.graph.device(best.gpu).id;
        format!(
            "its {count} NVLinks do not go to the same switches as {peer}'s, so the two share only \
             {shared}"
        )
    } else {
        return None;
    };
    let next =
        "Wire all GPUs alike; on a real machine, look for dead links with `nvidia-smi nvlink -s`.";
    let cost = best
        .rate
        .map(|rate| rate * f64::from(most - count.min(shared)));
    Some(Hit::new(own.gpu, problem, next).costing(cost))
}
