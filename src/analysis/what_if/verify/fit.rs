//! Takes from a log what it shows of the machine, and the description leaves open.

use std::sync::Arc;

use itertools::Itertools;

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::rules::stated_protocol;
use crate::catalog::parts::Part;
use crate::input::log::{Job, Log, LoggedGpu, Test, Variable};
use crate::input::{Change, Error, LinkSelector, Plan, Selector, Target};
use crate::model::{Device, Key, Kind, LinkLayer, Named, NodeId, Protocol, Scope, System, Value};

/// One way in which the system that was judged differs from the one that was given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Adjustment {
    /// One machine was given, and the log is of so many.
    Nodes(usize),
    GpuPart(String),
    /// The GPUs have peer access, which their part usually lacks.
    PeerAccess,
    /// NCCL was told to use peer access where by default it stages.
    PeerRoutes,
    /// The system leaves its transport open, and the log names one.
    Protocol(Protocol),
}

pub struct Fitted {
    pub plan: Plan,
    pub analyzer: Analyzer,
    pub adjustments: Vec<Adjustment>,
}

impl Fitted {
    pub fn new(plan: &Plan, log: &Log) -> Result<Self, Error> {
        let mut fitted = Self {
            plan: plan.clone(),
            analyzer: Analyzer::new(plan.clone())?,
            adjustments: Vec::new(),
        };
        fitted.name_the_gpus(log)?;
        fitted.grant_peer_access(log)?;
        fitted.take_the_protocol(log)?;
        fitted.add_nodes(log)?;
        Ok(fitted)
    }

    fn system(&self) -> &System {
        self.analyzer.system()
    }

    fn adopt(&mut self, plan: Plan, adjustment: Adjustment) -> Result<(), Error> {
        self.analyzer = Analyzer::new(plan.clone())?;
        self.plan = plan;
        self.adjustments.push(adjustment);
        Ok(())
    }

    fn gpus(&self) -> impl Iterator<Item = &Device> {
        self.system()
            .kinds
            .iter()
            .flat_map(|kind| kind.working(Kind::Gpu))
    }

    fn with_gpus_set(&self, key: Key, value: Value) -> Result<Plan, Error> {
        let ids: Vec<&str> = self.gpus().map(|gpu| gpu.id.as_str()).collect();
        Ok(self
            .plan
            .with(&[Change::set(Selector::ids(&ids), key, value)])?)
    }

    /// For the file of an import. A capture itself is read with the part from the start.
    fn name_the_gpus(&mut self, log: &Log) -> Result<(), Error> {
        let is_open = self.system().header.is_captured && self.plan.leaves_its_gpus_unnamed();
        if let Some(part) = log.gpu_part().filter(|_| is_open) {
            // A part that does not fit the links that were captured is not this machine's.
            let plan = self
                .with_gpus_set(Key::Part, Value::text(&part.id))
                .and_then(|plan| Ok(plan.with(&self.assumed_slots_for(&part))?));
            if let Ok(plan) = plan
                && plan.build().is_ok()
            {
                self.adopt(plan, Adjustment::GpuPart(part.id.clone()))?;
            }
        }
        Ok(())
    }

    /// As an import does, takes the PCIe links between the GPUs and the CPUs to be the part's own,
    /// where they are only assumed.
    fn assumed_slots_for(&self, part: &Part) -> Vec<Change> {
        let Some(pcie) = part
            .settings
            .pcie(Key::Pcie)
            .filter(|_| self.plan.machine().is_some())
        else {
            return Vec::new();
        };
        let graph = self.system().view(&[NodeId(0)], Scope::NamedRoutes);
        let mut changes = Vec::new();
        for id in graph.all_links() {
            let (link, (a, b)) = (graph.link(id), graph.ends(id));
            let is_of_another_card = [a, b]
                .iter()
                .any(|&end| matches!(graph.kind(end), Kind::Nic | Kind::Nvme));
            if link.assumed && link.layer == LinkLayer::Pcie && !is_of_another_card {
                let selector = LinkSelector::of(&graph, id);
                let slot = Value::Link(pcie.at_width(link.running.width));
                changes.push(Change::set(selector.clone(), Key::Type, slot));
                changes.push(Change::set(selector, Key::Assumed, Value::Flag(true)));
            }
        }
        changes
    }

    /// Where GPUs have a fabric, the access that the log shows may be by that alone.
    fn grant_peer_access(&mut self, log: &Log) -> Result<(), Error> {
        let mut links = self.system().kinds.iter().flat_map(|kind| &kind.links);
        if links.any(|(.., link)| link.layer == LinkLayer::Fabric)
            || self.system().fabric_is_unknown()
        {
            return Ok(());
        }
        let lacks_it = self
            .gpus()
            .filter_map(Device::gpu)
            .any(|gpu| !gpu.peer_to_peer);
        if log.shows_peer_access && lacks_it {
            self.adopt(
                self.with_gpus_set(Key::Peer, Value::Flag(true))?,
                Adjustment::PeerAccess,
            )?;
        }
        let has_no_routing = self
            .system()
            .kinds
            .iter()
            .all(|kind| kind.routing.is_none());
        if has_no_routing
            && !log.jobs.is_empty()
            && log.jobs.iter().all(|job| widens_peer_access(job))
        {
            let by_pcie = Change::set(Target::Routing, Key::GpuToGpu, Value::text("pcie"));
            self.adopt(self.plan.with(&[by_pcie])?, Adjustment::PeerRoutes)?;
        }
        Ok(())
    }

    fn take_the_protocol(&mut self, log: &Log) -> Result<(), Error> {
        let Ok(Some(protocol)) = log.jobs.iter().map(|job| job.provider).all_equal_value() else {
            return Ok(());
        };
        let devices = self.system().inventory().map(|(device, _)| device);
        let nics = Vec::from_iter(devices.filter(|device| device.is_compute_nic()));
        let is_settled = |nic: &&Device| {
            stated_protocol(nic).is_some()
                || nic.nic().is_some_and(|it| it.protocol == Some(protocol))
        };
        if nics.is_empty() || nics.iter().any(is_settled) {
            return Ok(());
        }
        let ids = Vec::from_iter(nics.iter().map(|nic| nic.id.as_str()));
        let change = Change::set(
            Selector::ids(&ids),
            Key::Protocol,
            Value::text(protocol.name()),
        );
        self.adopt(self.plan.with(&[change])?, Adjustment::Protocol(protocol))
    }

    fn add_nodes(&mut self, log: &Log) -> Result<(), Error> {
        let gpus = self.system().kind_of(NodeId(0)).working_gpu_count();
        if self.plan.machine().is_none() || gpus == 0 {
            return Ok(());
        }
        let of_jobs = log.jobs.iter().map(|job| nodes_of(job, gpus));
        let lists_of_gpus =
            log.measurements
                .iter()
                .filter_map(|measurement| match &measurement.test {
                    Test::Copy { gpus, .. } => Some(gpus),
                    _ => None,
                });
        // All cells of a run share one list.
        let of_copies = lists_of_gpus
            .dedup_by(|a, b| Arc::ptr_eq(a, b))
            .map(|gpus| LoggedGpu::count_hosts(gpus.iter()));
        match of_jobs.chain(of_copies).max() {
            Some(nodes) if nodes > 1 => {
                self.adopt(self.plan.replicated(nodes)?, Adjustment::Nodes(nodes))
            }
            _ => Ok(()),
        }
    }
}

fn widens_peer_access(job: &Job) -> bool {
    let Some(level) = job.setting(Variable::P2pLevel) else {
        return false;
    };
    job.staged_channels.is_empty() && (level.allows_any_peer() || job.has_peer_channels)
}

/// Without hosts in the log, ranks must fill whole nodes: anything else suggests another system.
fn nodes_of(job: &Job, gpus_in_each: usize) -> usize {
    let filled = job
        .launch
        .ranks
        .filter(|ranks| ranks % gpus_in_each == 0)
        .map(|ranks| ranks / gpus_in_each);
    job.launch
        .nodes
        .unwrap_or(filled.unwrap_or(1).max(job.launch.least_nodes))
}
