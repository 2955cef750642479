//! Devices and nodes that nothing leads to.

use super::{Hit, Level, Node, Rule};
use crate::model::{Cable, DeviceId, End, Kind, LinkLayer};

pub const RULE: Rule = Rule {
    name: "device-unreachable",
    level: Level::Error,
    what: "A device cannot reach a CPU, a CPU cannot reach the other CPUs, or a node cannot reach \
           the network.",
    why: "A GPU without a way to its host cannot be used at all, whatever NVLinks it has.",
    fix: "Add the missing link, or take the device out of the description.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let mut hits = within_the_node(node);
    if node.system.is_cluster() {
        hits.extend(between_nodes(node));
    }
    hits
}

fn between_nodes(node: &Node) -> Vec<Hit> {
    let router = node.router;
    let mut portless = node.gpus();
    portless.retain(|&gpu| router.ports_of(gpu).is_empty() && router.nearest_cpu(gpu).is_some());
    if portless.is_empty() || !needs_its_nics(node) {
        return Vec::new();
    }
    let problem = "no working port leads to the other nodes";
    let mut devices = node.system.kind_of(node.id).devices.iter();
    let next = if devices.any(|device| device.is_compute_nic()) {
        "Check its NICs, their cables and the switch that they lead to."
    } else {
        "Give the node a compute NIC."
    };
    vec![Hit::on(portless, problem, next)]
}

fn within_the_node(node: &Node) -> Vec<Hit> {
    if node.devices().count() == 1 {
        return Vec::new();
    }
    let described = &node.system.kind_of(node.id).devices;
    let has_cpus = described.iter().any(|device| device.kind() == Kind::Cpu);
    let mut hits = Vec::new();
    for device in node.devices() {
        let problem = match node.graph.kind(device) {
            Kind::Cpu => cut_off_from_the_first_cpu(node, device),
            Kind::Gpu | Kind::Nic | Kind::Nvme | Kind::PcieSwitch if has_cpus => {
                let is_cut_off = node.router.nearest_cpu(device).is_none();
                is_cut_off.then(|| "no working link leads to a CPU".to_owned())
            }
            _ => {
                let is_loose = node.graph.wired(device).next().is_none();
                is_loose.then(|| "nothing is linked to it".to_owned())
            }
        };
        if let Some(problem) = problem {
            hits.push(Hit::new(
                device,
                problem,
                "Add the link, or remove the device.",
            ));
        }
    }
    hits
}

fn cut_off_from_the_first_cpu(node: &Node, cpu: DeviceId) -> Option<String> {
    let first = *node.of_kind(Kind::Cpu).first()?;
    let is_cut_off = node.router.host_path(cpu, first).is_none();
    is_cut_off.then(|| format!("no link leads to {}", node.graph.device(first).id))
}

/// It does unless a fabric leaves it, or nodes are cabled straight to each other.
fn needs_its_nics(node: &Node) -> bool {
    let graph = node.graph;
    let mut fabric = node
        .devices()
        .flat_map(|device| graph.live_on(device, LinkLayer::Fabric));
    let fabric_leaves = fabric.any(|(_, other)| graph.node_of(other) != Some(node.id));
    let joins_nodes =
        |cable: &Cable| matches!((cable.a, cable.b), (End::Device(..), End::Device(..)));
    !fabric_leaves && !node.system.cables.iter().any(joins_nodes)
}
