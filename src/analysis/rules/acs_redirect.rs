//! PCIe switches that turn peer traffic round through the CPU.

use itertools::Itertools;

use super::{Hit, Level, Node, Rule};
use crate::analysis::traffic::budget::Budget;
use crate::model::{DeviceId, Kind, System, Transport};
use crate::units::Bandwidth;
use crate::units::number::{counted, plain};

pub const RULE: Rule = Rule {
    name: "acs-redirect",
    level: Level::Warning,
    what: "A PCIe switch sends the peer traffic of GPUs up to the CPU and back, because Access \
        Control Services are on.",
    why: "All that traffic then shares the switch's uplink, and it can hang or crash a job, not \
        only slow it. nvidia-smi and NCCL still print PIX. A hypervisor needs ACS to keep guests \
        apart.",
    fix: "On bare metal, turn ACS off in the BIOS, or clear ReqRedir and CmpltRedir on the \
        switch's ports. Under a hypervisor leave it on, and enable ATS on the NICs.",
    check,
    unseen: Some(unseen),
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let mut hits = Vec::new();
    for id in node.devices() {
        let switch = node.graph.device(id).pcie_switch();
        if switch.is_some_and(|switch| switch.acs == Some(true)) {
            hits.extend(check_switch(node, id));
        }
    }
    hits
}

fn check_switch(node: &Node, switch: DeviceId) -> Option<Hit> {
    let graph = node.graph;
    let way_up = node.way_to_cpu(switch)?;
    let uplink = way_up
        .iter()
        .filter_map(|step| step.capacity(graph))
        .reduce(Bandwidth::min)?;
    let mut senders = node.behind(switch);
    senders.retain(|&device| graph.kind(device) == Kind::Gpu);
    // A switch with only NICs behind it can still lie on the way of any GPU.
    if senders.is_empty() {
        senders = node.gpus();
    }
    let wanted = fastest_redirected_flow(node, switch, &senders);
    let tried_all = Budget::RedirectedGpus.allows(node.gpus().len());
    if wanted.is_none() && tried_all {
        return None;
    }
    let mut problem = format!(
        "ACS {} the peer traffic of {} through the CPU, over an uplink of {} GB/s one-way that it \
         shares with host copies; this can also hang a job",
        if wanted.is_some() {
            "sends"
        } else {
            "may send"
        },
        counted(senders.len(), "GPU"),
        plain(uplink.gb_per_s())
    );
    if !tried_all {
        problem += " (not every pair of GPUs was tried, so it may cost more)";
    }
    let next = if node.system.header.is_virtual {
        "A hypervisor needs ACS: leave it on, and enable ATS on the NICs."
    } else {
        "On bare metal turn ACS off in the BIOS. A hypervisor needs it: there, enable ATS on the \
         NICs."
    };
    let cost = wanted.map(|wanted| wanted * senders.len() as f64 - uplink);
    Some(Hit::new(switch, problem, next).costing(cost))
}

/// What it would get if it went straight. `None` if the switch turns no flow round.
fn fastest_redirected_flow(
    node: &Node,
    switch: DeviceId,
    senders: &[DeviceId],
) -> Option<Bandwidth> {
    // The switch's own GPUs come first, since a flow between two of them is the likeliest.
    let likely_first = senders.iter().copied().chain(node.gpus()).unique();
    let tried = likely_first
        .take(Budget::RedirectedGpus.limit())
        .collect_vec();
    let mut rates = Vec::new();
    for &gpu in senders {
        if node
            .graph
            .device(gpu)
            .gpu()
            .is_some_and(|gpu| gpu.gpudirect)
        {
            for port in node.router.ports_of(gpu) {
                rates.extend(straight_rate(node, switch, gpu, port.nic));
            }
        }
    }
    for &gpu in senders.iter().take(tried.len()) {
        for &peer in tried.iter().filter(|&&peer| peer != gpu) {
            if let Some(rate) = straight_rate(node, switch, gpu, peer)
                && node
                    .router
                    .route(gpu, peer)
                    .is_some_and(|route| route.transport == Transport::Pcie)
            {
                rates.push(rate);
            }
        }
    }
    rates.into_iter().reduce(Bandwidth::max)
}

/// `None` unless the shortest way leads through the switch and through no CPU.
fn straight_rate(
    node: &Node,
    switch: DeviceId,
    gpu: DeviceId,
    peer: DeviceId,
) -> Option<Bandwidth> {
    let graph = node.graph;
    let path = node.router.host_path(gpu, peer)?;
    let stops = || path.iter().map(|step| step.head(graph));
    if stops().all(|stop| stop != switch) || stops().any(|stop| graph.kind(stop) == Kind::Cpu) {
        return None;
    }
    let links = path.iter().filter_map(|step| step.capacity(graph));
    let nic = graph.device(peer).nic().and_then(|nic| nic.throughput());
    links.chain(nic).reduce(Bandwidth::min)
}

fn unseen(system: &System) -> bool {
    let mut switches = system
        .inventory()
        .filter_map(|(device, _)| device.pcie_switch());
    switches.any(|switch| switch.acs.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::rules::findings;
    use crate::input::{Change, Loader, Selector};
    use crate::model::{Key, Value};

    #[test]
    fn a_finding_says_when_not_all_gpus_were_tried() {
        let plan = Loader::default().system("pex89144").unwrap();
        let acs = Change::set(Selector::ids(&["sw1"]), Key::Acs, Value::Flag(true));
        let system = plan.with(&[acs]).unwrap().build().unwrap();
        let reported = || {
            let found = findings(&system)
                .into_iter()
                .find(|found| found.rule.name == RULE.name);
            found.map(|found| (found.message(), found.cost))
        };
        let (message, cost) = reported().unwrap();
        assert!(!message.contains("not every pair"));
        let cut_short = |limit| Budget::RedirectedGpus.with_limit(limit, reported).unwrap();
        assert_eq!(cut_short(2).1, cost);
        for limit in [0, 2] {
            assert!(cut_short(limit).0.contains("not every pair"));
        }
    }
}
