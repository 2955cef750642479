//! GPUs that reach the network only through another socket.

use super::{Hit, Level, Node, Rule};
use crate::analysis::traffic::contention::FlowSet;
use crate::analysis::traffic::resource::{Traffic, Way};
use crate::analysis::traffic::route::{Route, RoutePolicy};
use crate::model::{DeviceId, Kind, LinkId};
use crate::units::Bandwidth;

pub const RULE: Rule = Rule {
    name: "nic-far-from-gpu",
    level: Level::Warning,
    what: "A GPU's nearest compute NIC is on another socket.",
    why: "Its traffic crosses the link between the sockets, where the rate varies widely with the \
        CPU, and NCCL stages it in host memory by default.",
    fix: "Give each socket its own compute NIC, ideally on the GPU's own PCIe switch.",
    check,
    needs_physical_tree: true,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    node.check_each(node.gpus(), check_gpu)
}

fn check_gpu(node: &Node, gpu: DeviceId) -> Option<Hit> {
    let (graph, router) = (node.graph, node.router);
    let port = *router.ports_of(gpu).first()?;
    let path = router.host_path(gpu, port.nic)?;
    let stops = path.iter().map(|step| step.head(graph));
    let cpus: Vec<DeviceId> = stops
        .filter(|&stop| graph.kind(stop) == Kind::Cpu)
        .collect();
    let [_, .., far_cpu] = cpus[..] else {
        return None;
    };
    let is_assumed = |&device: &DeviceId| graph.device(device).is_assumed();
    if is_assumed(&port.nic) || cpus.iter().any(is_assumed) {
        return None;
    }
    let route = router.with_network(RoutePolicy::Hardware, gpu, &[port], Way::Out)?;
    let problem = format!(
        "the nearest compute NIC is on another socket, {}",
        graph.device(far_cpu).id
    );
    let hit = Hit::new(gpu, problem, "Put a compute NIC on this GPU's socket.");
    Some(hit.costing(unused_rate(node, port.link, &route)))
}

/// What the port could carry beyond what the route brings to it.
fn unused_rate(node: &Node, port: LinkId, route: &Route) -> Option<Bandwidth> {
    let graph = node.graph;
    if route.certainty(graph).assumed {
        return None;
    }
    let rate = FlowSet::new(graph, [route], Traffic::Copy).solve().rates[0]?;
    Some(graph.link(port).rate? - rate.expected)
}
