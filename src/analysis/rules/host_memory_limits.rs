//! Host memory that cannot feed all of a CPU's GPUs at once.

use super::{Hit, Level, Node, Rule};
use crate::analysis::traffic::bottleneck::BottleneckKind;
use crate::analysis::traffic::contention::FlowSet;
use crate::analysis::traffic::resource::Traffic;
use crate::analysis::traffic::route::Route;
use crate::model::refine::group_by;
use crate::units::number::plain;

pub const RULE: Rule = Rule {
    name: "host-memory-limits",
    level: Level::Note,
    what: "A CPU's memory is slower than the links to its GPUs.",
    why: "When those GPUs copy from the host at once, the memory is the limit, and the CPU needs \
        some of it too.",
    fix: "Fill all memory channels, or use faster modules.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let mut copies = Vec::new();
    for gpu in node.gpus() {
        copies.extend(node.router.host_flows(gpu).out);
    }
    let by_cpu = group_by(copies, |route| route.from);
    by_cpu
        .iter()
        .filter_map(|routes| check_cpu(node, routes))
        .collect()
}

/// `routes` lead from one CPU to each of its GPUs.
fn check_cpu(node: &Node, routes: &[Route]) -> Option<Hit> {
    let (graph, cpu) = (node.graph, routes[0].from);
    let load = FlowSet::new(graph, routes, Traffic::Copy);
    let outcome = load.solve();
    let waits_for_memory = |&flow: &usize| {
        let limit = load.bottleneck(&outcome, flow);
        limit.is_some_and(|limit| limit.kind == BottleneckKind::HostMemory)
            && !routes[flow].certainty(graph).assumed
    };
    let flows: Vec<usize> = (0..routes.len()).collect();
    if !flows.iter().any(waits_for_memory) {
        return None;
    }
    let memory = graph.device(cpu).memory()?.bandwidth?;
    let links = load.next_bottleneck(&outcome, &flows)?.rate;
    if !memory.below(links) {
        return None;
    }
    let problem = format!(
        "its memory gives {} GB/s, where its GPUs' links could take {}",
        plain(memory.gb_per_s()),
        plain(links.gb_per_s())
    );
    let kind = graph.device(cpu).memory()?.kind;
    let next = if kind.is_some_and(|kind| kind.standard.soldered) {
        "The memory is soldered on, so plan for it."
    } else {
        "More or faster memory channels would raise this limit."
    };
    Some(Hit::new(cpu, problem, next).costing(links - memory))
}
