//! PCIe switches with more GPUs than their uplink can feed.

use super::{Hit, Level, Node, Rule};
use crate::model::{DeviceId, Kind, Link};
use crate::units::Bandwidth;
use crate::units::number::{counted, significant};

pub const RULE: Rule = Rule {
    name: "uplink-oversubscribed",
    level: Level::Note,
    what: "The GPUs behind a PCIe switch can together move more than its uplink to the CPU \
           carries.",
    why: "Traffic among the switch's own devices is not affected, but copies to and from the host \
        share the uplink. Most designs accept this.",
    fix: "If loading data from the host limits the job, choose a design with more uplinks.",
    check,
    needs_physical_tree: true,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    node.check_each(node.of_kind(Kind::PcieSwitch), check_switch)
}

fn check_switch(node: &Node, switch: DeviceId) -> Option<Hit> {
    let uplink = uplink_of(node, switch)?;
    let capacity = uplink.capable_rate?;
    let (mut gpus, mut nics) = (Vec::new(), Vec::new());
    for id in node.behind(switch) {
        let device = node.graph.device(id);
        if device.kind() == Kind::Gpu && copies_through(node, id, switch) {
            gpus.push(id);
        } else if device.is_compute_nic() {
            nics.push(id);
        }
    }
    let gpu_demand = demand(node, &gpus);
    if uplink.assumed || !capacity.below(gpu_demand) {
        return None;
    }
    let mut sharers = counted(gpus.len(), "GPU");
    if !nics.is_empty() {
        sharers = format!("{sharers} and {}", counted(nics.len(), "NIC"));
    }
    let ratio = significant((gpu_demand + demand(node, &nics)) / capacity, 2);
    let problem = format!("{sharers} behind one {} uplink ({ratio}:1)", uplink.capable);
    let next = "It matters when they all copy from the host at once.";
    Some(Hit::new(switch, problem, next).costing(gpu_demand - capacity))
}

fn uplink_of<'a>(node: &Node<'a>, device: DeviceId) -> Option<&'a Link> {
    let link = node.way_to_cpu(device)?.first()?.link()?;
    Some(node.graph.link(link))
}

/// A GPU with a link of its own to the CPU does not.
fn copies_through(node: &Node, gpu: DeviceId, switch: DeviceId) -> bool {
    let routes = node.router.host_flows(gpu).out;
    let mut steps = routes.iter().flat_map(|route| &route.steps);
    steps.any(|step| step.resource.head(node.graph) == switch)
}

fn demand(node: &Node, devices: &[DeviceId]) -> Bandwidth {
    devices
        .iter()
        .filter_map(|&device| uplink_of(node, device)?.capable_rate)
        .sum()
}
