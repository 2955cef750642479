//! What `analyze` says about a system: its metrics, the one that limits, and what was not known.

use super::limits::{Limits, Span, slowest_first};
use super::stranded::Stranded;
use crate::analysis::figures::metrics::{Metric, MetricId, Metrics};
use crate::analysis::rules::{self, Finding, SWITCH_SLOWER_THAN_NIC};
use crate::analysis::traffic::bottleneck::BottleneckKind;
use crate::input::Error;
use crate::model::refine::group_by;
use crate::model::{Device, Gap, Hardware, Header, Key, Kind, NetworkSummary, Role, System};
use crate::units::names;

/// The ways out of a GPU. Of several that are equally slow, the earlier is named.
const WAYS: [MetricId; 4] = [
    MetricId::GpuToGpu,
    MetricId::GpuToNetworkAll,
    MetricId::NodeToNode,
    MetricId::HostToGpuAll,
];

#[derive(Debug, Clone)]
pub struct Overview {
    pub header: Header,
    /// Working devices by noun: of one node where all are alike, else of the whole system.
    pub contents: Vec<(&'static str, usize)>,
    pub nodes_alike: bool,
    /// A dump whose hosts' insides are not known.
    pub is_a_bare_fabric: bool,
    /// `None` for a single machine.
    pub network: Option<NetworkSummary>,
    pub metrics: Metrics,
    /// The ways out of a GPU that jobs on this system take and that have a known rate, slowest first.
    pub slowest: Vec<MetricId>,
    /// The GPUs that have no route at all on the slowest way.
    pub stranded: Vec<Stranded>,
    /// `None` without a GPU.
    pub limits: Option<Limits>,
    pub omissions: Vec<Omission>,
    pub findings: Vec<Finding>,
    pub gaps: Vec<Gap>,
}

/// Limits that were not given.
#[derive(Debug, Clone)]
pub struct Omission {
    pub devices: Vec<String>,
    pub keys: Vec<&'static str>,
}

pub fn overview(system: &System) -> Overview {
    let metrics = Metrics::of(system);
    let limits = Limits::of(system, &metrics);
    let slowest = slowest_first(&metrics, &ways_in_use(limits.as_ref()));
    let limit = slowest
        .first()
        .and_then(|&id| metrics.get(id)?.bottleneck.as_ref());
    let no_route = limit.filter(|limit| limit.kind == BottleneckKind::NoRoute);
    Overview {
        stranded: no_route.map_or(Vec::new(), |it| Stranded::all(it, system)),
        header: system.header.clone(),
        contents: contents(system),
        nodes_alike: nodes_are_alike(system),
        is_a_bare_fabric: system.is_a_bare_fabric(),
        network: system.is_cluster().then(|| system.network.clone()),
        slowest,
        limits,
        metrics,
        omissions: omissions(system),
        findings: rules::findings(system),
        gaps: system.gaps(),
    }
}

impl Overview {
    /// With the system's own waivers applied.
    pub fn waived(mut self) -> Result<Self, Error> {
        rules::waive(&mut self.findings, &self.header.waivers)?;
        Ok(self)
    }

    /// The way whose bottleneck is the system's. A made-up topology has none.
    pub fn limiting_way(&self) -> Option<(MetricId, &Metric)> {
        if self.header.is_virtual {
            return None;
        }
        let id = *self.slowest.first()?;
        Some((id, self.metrics.get(id)?))
    }

    /// How many GPUs the scale-up fabric joins, at the least. `None` where that is not shown.
    pub fn domain_size(&self) -> Option<usize> {
        let domain = self.limits.as_ref()?.domain;
        if self.metrics.get(MetricId::ScaleUp)?.certainty.assumed {
            return None;
        }
        match domain.span {
            Span::Unclear => None,
            Span::NodeWithoutFabric => Some(1),
            _ => Some(domain.fewest_gpus),
        }
    }

    pub fn switches_are_slower_than_nics(&self) -> bool {
        self.findings
            .iter()
            .any(|finding| finding.rule.name == SWITCH_SLOWER_THAN_NIC.name)
    }
}

fn nodes_are_alike(system: &System) -> bool {
    system.kinds.len() == 1
}

fn ways_in_use(limits: Option<&Limits>) -> Vec<MetricId> {
    let mut ways = WAYS.to_vec();
    if limits.is_some_and(|limits| limits.domain.makes_the_network_idle()) {
        ways.retain(|&way| way != MetricId::GpuToNetworkAll);
    }
    ways
}

fn contents(system: &System) -> Vec<(&'static str, usize)> {
    let mut working: Vec<(&Device, usize)> = Vec::new();
    for (kind, nodes) in system.census() {
        let copies = if nodes_are_alike(system) { 1 } else { nodes };
        for device in kind.devices.iter().filter(|device| !device.failed) {
            working.push((device, copies));
        }
    }
    working.sort_by_key(|(device, _)| (device.kind(), device.role()));
    let mut contents = Vec::new();
    for alike in group_by(working, |(device, _)| device.noun()) {
        let (first, _) = alike[0];
        contents.push((first.noun(), alike.iter().map(|(_, copies)| copies).sum()));
    }
    contents
}

fn omissions(system: &System) -> Vec<Omission> {
    let devices = system.inventory().map(|(device, _)| device);
    let has_one_pool = system
        .inventory()
        .any(|(device, _)| device.gpu().is_some_and(|gpu| gpu.shares_memory));
    let cpu_limits: &[Key] = if has_one_pool {
        &[Key::Lanes]
    } else {
        &[Key::MemoryBandwidth, Key::Lanes]
    };
    let missing_keys = |device: &Device| missing_keys(device, cpu_limits);
    // A dump gives every cable and its rate, and nobody can add keys to it.
    let is_from_a_dump = |device: &Device| {
        system.is_a_bare_fabric() || system.dumped.is_some() && device.kind() == Kind::NetworkSwitch
    };
    let lacking =
        devices.filter(|device| !missing_keys(device).is_empty() && !is_from_a_dump(device));
    let mut omissions = Vec::new();
    // A CPU and a GPU may lack the same key, and are still named apart.
    for alike in group_by(lacking, |device| {
        (device.kind() == Kind::Gpu, missing_keys(device))
    }) {
        let mut devices: Vec<String> = alike.iter().map(|device| device.id.clone()).collect();
        devices.sort_by(|a, b| names::stem_and_number(a).cmp(&names::stem_and_number(b)));
        devices.dedup();
        omissions.push(Omission {
            devices,
            keys: missing_keys(alike[0]),
        });
    }
    omissions
}

fn missing_keys(device: &Device, cpu_limits: &[Key]) -> Vec<&'static str> {
    let limits: &[Key] = match &device.hardware {
        Hardware::Cpu(_) => cpu_limits,
        Hardware::Gpu(_) => &[Key::MemoryBandwidth],
        Hardware::PcieSwitch(_) => &[Key::Lanes],
        Hardware::Nic(nic) if nic.role == Role::Management => &[],
        Hardware::Nic(_) => &[Key::Speed],
        Hardware::Nvme(_) => &[Key::ReadBandwidth],
        Hardware::NvSwitch(_) | Hardware::NetworkSwitch(_) => &[Key::Ports],
    };
    let missing = limits.iter().filter(|&&key| !device.settings.has(key));
    missing.map(|key| key.name()).collect()
}
