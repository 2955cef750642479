//! One spec for many systems in turn, as a search needs it.
//!
//! A search would win a line on the bisection with an odd number of nodes, since the cut then runs
//! through one. So here such a line must also hold without the cut's scale-up links.

use super::compiled::Test;
use super::devices::{Choice, Devices};
use super::{CompiledSpec, Judgement, Outcome, Status, SystemCheck, Waivers, evaluate};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::{MetricId, Metrics, Reading};
use crate::analysis::jobs::Answers;
use crate::input::Error;
use crate::input::spec::{Obligation, Spec};
use crate::model::{Kind, System, Waiver};

/// The metrics that a forecast is told.
const COUNTS: [MetricId; 2] = [MetricId::NodeCount, MetricId::TotalGpuCount];

pub struct Checker<'a> {
    spec: &'a Spec,
    compiled: CompiledSpec<'a>,
    /// Those that some line reads.
    metrics: Vec<MetricId>,
}

impl<'a> Checker<'a> {
    pub fn new(spec: &'a Spec) -> Result<Self, Error> {
        let mut compiled = CompiledSpec::of(spec)?;
        compiled.bisects_the_network = true;
        let metrics = compiled.tests.iter().flat_map(|(_, test)| test.metrics());
        Ok(Self {
            spec,
            metrics: metrics.collect(),
            compiled,
        })
    }

    pub fn job_count(&self) -> usize {
        self.spec.jobs.len()
    }

    /// What `check` says of the system. It computes only the metrics that it needs.
    pub fn check(&self, label: &str, analyzer: &Analyzer) -> Result<SystemCheck, Error> {
        let system = analyzer.system();
        let metrics = || analyzer.metrics_with(&self.metrics);
        let mut waivers = Waivers::new(self.waivers_for(system));
        self.compiled.apply(label, system, &metrics, &mut waivers)
    }

    /// The same without the rules, which take longer than most lines.
    pub fn requirements(&self, analyzer: &Analyzer) -> Result<Vec<Outcome>, Error> {
        let system = analyzer.system();
        if self.compiled.tests.is_empty() {
            return Ok(Vec::new());
        }
        let (metrics, answers) = (analyzer.metrics_with(&self.metrics), Answers::of(system));
        let mut waivers = Waivers::new(self.waivers_for(system));
        self.compiled
            .requirements(system, &metrics, &answers, &mut waivers)
    }

    /// For clusters of any size that have the nodes and the switch of this one.
    pub fn forecast(&'a self, sample: Analyzer) -> Forecast<'a> {
        let system = sample.system();
        let mut waivers = Waivers::new(self.waivers_for(system));
        let mut lines = Vec::new();
        for (index, (clause, test)) in self.compiled.tests.iter().enumerate() {
            if clause.obligation == Obligation::Must
                && waivers.excuse_requirement(clause).is_none()
                && is_settled_by_nodes(test, system)
            {
                lines.push((index, test));
            }
        }
        let read: Vec<MetricId> = lines.iter().flat_map(|(_, test)| test.metrics()).collect();
        let reads_a_count = |test: &Test| test.metrics().iter().any(|id| COUNTS.contains(id));
        let (by_size, fixed): (Vec<_>, Vec<_>) =
            lines.into_iter().partition(|it| reads_a_count(it.1));
        let metrics = sample.metrics_with(&read);
        Forecast {
            always_missed: missed(&fixed, system, &metrics),
            by_size,
            metrics,
            sample,
        }
    }

    fn waivers_for<'s>(&'s self, system: &'s System) -> &'s [Waiver] {
        if self.spec.is_file {
            &self.spec.waivers
        } else {
            &system.header.waivers
        }
    }
}

/// The binding lines that can be judged without building the cluster, since they read only a node
/// and the numbers of nodes and GPUs. Lines go by their places among a check's results.
pub struct Forecast<'a> {
    /// Whatever the size.
    pub always_missed: Vec<(usize, Judgement)>,
    by_size: Vec<(usize, &'a Test)>,
    sample: Analyzer,
    metrics: Metrics,
}

impl Forecast<'_> {
    /// The further lines that a cluster of this size misses.
    pub fn missed_with(&mut self, nodes: usize, gpus: usize) -> Vec<(usize, Judgement)> {
        self.metrics
            .replace(MetricId::NodeCount, Reading::Count(nodes));
        self.metrics
            .replace(MetricId::TotalGpuCount, Reading::Count(gpus));
        missed(&self.by_size, self.sample.system(), &self.metrics)
    }
}

/// A line that cannot be tried is left to the full check, which says why.
fn missed(lines: &[(usize, &Test)], system: &System, metrics: &Metrics) -> Vec<(usize, Judgement)> {
    let mut missed = Vec::new();
    for &(index, test) in lines {
        if let Ok(judgement) = evaluate::judge(test, system, metrics, &Answers::of(system))
            && judgement.status != Status::Pass
        {
            missed.push((index, judgement));
        }
    }
    missed
}

fn is_settled_by_nodes(test: &Test, system: &System) -> bool {
    let is_of_a_node = |id: &MetricId| COUNTS.contains(id) || Analyzer::is_of_one_node(*id);
    let mut selections = test.totalled().into_iter().chain(test.each());
    test.jobs().is_empty()
        && test.metrics().iter().all(is_of_a_node)
        && selections.all(|it| stays_in_a_node(it, system))
}

/// Whether it selects the same in every node, and no switch that a larger cluster has more of.
fn stays_in_a_node(devices: &Devices, system: &System) -> bool {
    let may_leave = match &devices.choice {
        Choice::Kind(kind) => *kind == Kind::NetworkSwitch,
        Choice::Ids(selector) => selector.nodes.is_some(),
    };
    let mut outside = system.switches.iter();
    !may_leave && !outside.any(|switch| devices.includes(switch.kind(), &switch.id, ""))
}
