//! What nccl-tests should print.

use itertools::Itertools;

use super::Predictor;
use crate::analysis::figures::collective::{
    Algorithm, AlgorithmRate, Candidate, CollectiveModel, Launch, Query,
};
use crate::analysis::traffic::gpu_set::{GpuSet, fabric_groups};
use crate::analysis::traffic::route::Port;
use crate::analysis::what_if::verify::prediction::{
    Convention, Prediction, Remark, SoftwareCause, Subject,
};
use crate::analysis::what_if::verify::sweep::{Row, Sweep};
use crate::analysis::what_if::verify::task::{Collective, Members, Task};
use crate::catalog::calibration::CALIBRATION;
use crate::catalog::factors::FACTORS;
use crate::input::log::{Measurement, Timing, Variable};
use crate::model::{DeviceId, NodeId, Operation};
use crate::units::{BadValue, Bandwidth, Figure, Size};

impl Predictor<'_> {
    /// By the algorithm that `measured` is healthy for, among those that NCCL may have taken.
    pub(super) fn collective(
        &self,
        task: &Collective,
        measured: Bandwidth,
    ) -> Result<Prediction, BadValue> {
        let (system, members) = (self.analyzer.system(), &task.members);
        let model = self
            .models
            .of(&members.gpus)
            .ok_or_else(|| BadValue::new("a collective needs at least two GPUs"))?;
        let mut prediction = Prediction::unknown(Subject::Ranks(members.count), Convention::Busbw);
        prediction.ceiling = model.ceiling(task.operation).map(|ceiling| ceiling.busbw);
        prediction.crosses_the_network = model.ranks().spans_domains();
        prediction.remark = remark_on_members(members, system.total_gpus());
        let mut candidates = self.candidates(&model, task);
        if candidates.is_empty() || system.fabric_is_unknown() {
            return Ok(prediction);
        }
        for (_, rate) in &mut candidates {
            rate.figure = self.beside_other_groups(&model, members, rate.figure);
        }
        let usual = candidates[0].0;
        let (algorithm, rate) = candidates.swap_remove(best_fit(&candidates, measured));
        let faster = candidates
            .iter()
            .find(|(_, other)| measured < other.figure.low);
        if let Some(&(above, _)) =
            faster.filter(|_| measured > rate.figure.high * FACTORS.verify.well_above)
        {
            prediction.remark = Some(Remark::BetweenAlgorithms {
                below: algorithm,
                above,
            });
        } else if algorithm != usual {
            prediction.remark = Some(Remark::OtherAlgorithm {
                taken: algorithm,
                usual,
            });
        } else if task.job.setting(Variable::Algo).is_some()
            && Some(algorithm) != unforced(&model, task.operation)
        {
            prediction.remark = Some(Remark::ForcedAlgorithm(algorithm));
        }
        let has_two_domains = model.ranks().domains.len() == 2;
        if task.operation == Operation::AllReduce && has_two_domains {
            prediction.remark.get_or_insert(Remark::TwoNodes);
        }
        prediction.figure = Some(rate.figure);
        prediction.certainty = rate.certainty;
        prediction.bottleneck = Some(rate.bottleneck);
        Ok(prediction)
    }

    /// A run's rows, each with its healthy range. `large` is what was predicted for the run.
    pub fn sweep(&self, measurement: &Measurement<Task>, large: Figure) -> Option<Sweep> {
        let Task::Collective(task) = &measurement.test else {
            return None;
        };
        let model = self.models.of(&task.members.gpus)?;
        let mut algorithms = allowed(&model, task);
        for (_, rate) in &mut algorithms {
            rate.figure = self.beside_other_groups(&model, &task.members, rate.figure);
            // The run may have taken a slower algorithm than the best, and be healthy.
            rate.figure.low = rate.figure.low.min(large.low);
        }
        let mut query = Query::large(task.operation);
        if task.job.launch.gpus_of_a_thread == Some(1) {
            query.launch = Some(Launch::PerGpu);
        }
        if let [(only, _)] = algorithms[..] {
            query.algorithm = Some(only);
        }
        let candidates = model.candidates(query, &algorithms, &CALIBRATION).ok()?;
        let rows = measurement.curve.iter();
        Sweep::new(rows.filter_map(|timing| row(timing, &candidates)).collect())
    }

    /// The likeliest first. Within a domain NCCL's choice is sure. Across them its tuner may keep
    /// to a ring, or take whatever beats one.
    fn candidates(&self, model: &CollectiveModel, task: &Collective) -> Vec<AlgorithmRate> {
        if self.software_cause == Some(SoftwareCause::Ring) {
            let mut all = model.algorithms(task.operation);
            all.retain(|(algorithm, _)| *algorithm == Algorithm::Ring);
            return all;
        }
        let unforced = unforced(model, task.operation);
        let mut all = allowed(model, task);
        all.sort_by(|(_, a), (_, b)| b.figure.expected.total_cmp(&a.figure.expected));
        all.sort_by_key(|(algorithm, _)| Some(*algorithm) != unforced);
        let ring = all
            .iter()
            .find(|(algorithm, _)| *algorithm == Algorithm::Ring);
        match ring.map(|(_, rate)| rate.figure.expected) {
            Some(ring) if model.ranks().spans_domains() => {
                let first = all[0].0;
                all.retain(|(algorithm, rate)| {
                    [first, Algorithm::Ring].contains(algorithm) || ring.below(rate.figure.expected)
                });
            }
            _ => all.truncate(1),
        }
        all
    }

    /// The groups of a split run share whatever their routes have in common.
    fn beside_other_groups(
        &self,
        model: &CollectiveModel,
        members: &Members,
        alone: Figure,
    ) -> Figure {
        let own = self.in_node(members.first_node(), &members.gpus);
        let mut others: Vec<Vec<DeviceId>> = members
            .other_groups
            .iter()
            .map(|group| self.in_node(members.first_node(), group))
            .collect();
        others.retain(|group| !group.is_empty());
        let mut figure = alone;
        if model.ranks().spans_domains()
            && let Some(share) = self.share_of_ports(&own, &others)
            && share.below(alone.nominal)
        {
            figure = alone * (share / alone.nominal);
        }
        // On PCIe they may share an uplink or the host, or nothing.
        if fabric_groups(&self.view.graph, &own).len() > 1 {
            figure.low = figure.low.min(alone.low / (others.len() + 1) as f64);
        }
        figure
    }

    /// What a group gets of its ports. `None` if it has them to itself.
    fn share_of_ports(&self, own: &[DeviceId], others: &[Vec<DeviceId>]) -> Option<Bandwidth> {
        let ports_of = |gpus: &[DeviceId]| -> Vec<Port> {
            gpus.iter()
                .flat_map(|&gpu| self.router.ports_of(gpu))
                .unique()
                .collect()
        };
        let taken: Vec<Port> = others.iter().flat_map(|group| ports_of(group)).collect();
        let ports = ports_of(own);
        if !ports.iter().any(|port| taken.contains(port)) {
            return None;
        }
        let share = |port: &Port| {
            let users = 1 + taken.iter().filter(|other| *other == port).count();
            Some(self.view.graph.capacity(port.link)? / users as f64)
        };
        ports.iter().map(share).sum()
    }

    fn in_node(&self, node: NodeId, gpus: &GpuSet) -> Vec<DeviceId> {
        let indices = gpus.in_node(self.analyzer.system(), node).into_iter();
        indices
            .filter_map(|index| self.view.graph.device_in(node, index))
            .collect()
    }
}

/// For a collective that `NCCL_ALGO` leaves nothing, NCCL takes no notice of it.
fn allowed(model: &CollectiveModel, task: &Collective) -> Vec<AlgorithmRate> {
    let mut all = model.algorithms(task.operation);
    let allows = |(algorithm, _): &AlgorithmRate| task.job.allows(task.operation, *algorithm);
    if all.iter().any(allows) {
        all.retain(allows);
    }
    all
}

fn row(timing: &Timing, candidates: &[Candidate]) -> Option<Row> {
    /// Below this, the two decimals that nccl-tests prints are too few.
    const LEAST_PRINTED: Bandwidth = Bandwidth::from_gb_per_s(0.5);
    let size = timing.size;
    let best = Candidate::best(candidates, Some(size))?;
    let busbw = if timing.busbw < LEAST_PRINTED {
        best.curve.busbw(size, timing.time)
    } else {
        timing.busbw
    };
    let (healthy, empty) = (best.at_size(size), best.time(Size { gib: 0.0 }));
    (timing.time.ns > 0.0 && healthy.low > Bandwidth::ZERO).then(|| Row {
        size,
        time: timing.time,
        busbw,
        healthy,
        is_small: empty.ns >= best.time(size).ns * FACTORS.verify.mostly_latency,
    })
}

fn unforced(model: &CollectiveModel, operation: Operation) -> Option<Algorithm> {
    Some(model.choose(Query::large(operation)).ok()?.0.algorithm)
}

fn remark_on_members(members: &Members, gpus: usize) -> Option<Remark> {
    let ranks = members.count;
    match members.other_groups.len() {
        0 => (ranks < gpus).then_some(Remark::FewerRanks { ranks, gpus }),
        others => Some(Remark::Split { groups: others + 1 }),
    }
}

/// The first whose range holds the figure, else the best that it exceeds, else the first.
fn best_fit(candidates: &[AlgorithmRate], measured: Bandwidth) -> usize {
    let figure = |position: usize| candidates[position].1.figure;
    let reached = || (0..candidates.len()).filter(|&position| figure(position).low <= measured);
    let holding = reached().find(|&position| measured <= figure(position).high);
    let exceeded = || reached().max_by(|&a, &b| figure(a).high.total_cmp(&figure(b).high));
    holding.or_else(exceeded).unwrap_or(0)
}
