//! Fails each device and each link in turn.

mod candidates;

use std::cmp::Reverse;
use std::sync::Arc;

pub use candidates::{FailedPart, Failure};

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::{Metric, MetricId, Metrics};
use crate::analysis::figures::yardstick::{Effect, Yardstick, comparable};
use crate::analysis::jobs::{JobBaseline, JobEffect};
use crate::analysis::question::limits::yardstick_for;
use crate::analysis::question::stranded::Stranded;
use crate::analysis::traffic::bottleneck::{Bottleneck, BottleneckKind};
use crate::analysis::traffic::certainty::Certainty;
use crate::input::{Error, Plan};
use crate::model::System;
use crate::model::workload::Job;
use crate::units::Bandwidth;

/// The ways whose loss leaves a GPU cut off, the gravest first.
const VITAL_WAYS: [MetricId; 4] = [
    MetricId::HostToGpuAll,
    MetricId::GpuToNetworkAll,
    MetricId::GpuToGpu,
    MetricId::NodeToNode,
];

#[derive(Debug, Clone)]
pub struct Faults {
    pub healthy: Metrics,
    /// The worst first.
    pub groups: Vec<FaultGroup>,
    /// An estimate where the first member of a group may differ from the others.
    pub certainty: Certainty,
}

/// Failures of one kind that leave the same figures.
#[derive(Debug, Clone)]
pub struct FaultGroup {
    pub failure: Failure,
    /// With the first member failed.
    pub metrics: Metrics,
    pub cut_off: Vec<LostWay>,
    /// The GPUs that are what fails. The metrics leave them out.
    pub failed_gpus: usize,
    /// The gravest first.
    pub losses: Vec<Effect>,
    /// One for each job of a spec.
    pub jobs: Vec<JobEffect>,
    /// The bandwidths that are only bounds, with the failure or without, and so may hide a loss.
    pub only_bounded: Vec<MetricId>,
}

/// A way that is gone altogether.
#[derive(Debug, Clone)]
pub struct LostWay {
    pub metric: MetricId,
    /// Names the GPUs, or pairs of them, that lose it, in one node of each kind.
    pub no_route: Bottleneck,
    pub stranded: Vec<Stranded>,
}

impl LostWay {
    /// Of the GPUs, or else of the pairs that are named.
    pub fn count(&self) -> usize {
        Stranded::count(&self.stranded).max(self.no_route.at.len())
    }
}

/// `progress` hears how many of how many have been tried.
pub fn faults(
    plan: &Plan,
    jobs: &[Arc<Job>],
    progress: &dyn Fn(usize, usize),
) -> Result<Faults, Error> {
    let analyzer = Analyzer::new(plan.clone())?;
    let healthy = analyzer.metrics();
    let (failures, certainty) = candidates::all(analyzer.system());
    let yardstick = yardstick_for(analyzer.system());
    let speeds = JobBaseline::new(analyzer.system(), jobs)?;
    let total = failures.len();
    let mut groups: Vec<FaultGroup> = Vec::new();
    for (done, failure) in failures.into_iter().enumerate() {
        progress(done, total);
        let broken = analyzer.with(std::slice::from_ref(&failure.change))?;
        let metrics = broken.metrics();
        let alike = groups.iter_mut().find(|group| {
            group.failure.what == failure.what && has_the_same_bandwidths(&metrics, &group.metrics)
        });
        if let Some(group) = alike {
            group.failure.members.extend(failure.members);
            continue;
        }

        groups.push(FaultGroup {
            jobs: speeds.effects_of(broken.system())?,
            failure,
            cut_off: lost_ways(&healthy, &metrics, broken.system()),
            failed_gpus: analyzer.system().total_gpus() - broken.system().total_gpus(),
            losses: losses(&healthy, &metrics, yardstick),
            only_bounded: only_bounded(&healthy, &metrics),
            metrics,
        });
    }
    groups.sort_by_cached_key(|group| Reverse(gravity(group, yardstick)));
    Ok(Faults {
        healthy,
        groups,
        certainty,
    })
}

/// To the nearest MB/s. A bound is never the same as an exact figure.
fn has_the_same_bandwidths(broken: &Metrics, known: &Metrics) -> bool {
    let outcome = |metric: &Metric| {
        let rounded = (metric.figure()?.nominal.gb_per_s() * 1e3).round() as u64;
        Some((rounded, metric.certainty.is_searched_in_full()))
    };
    MetricId::bandwidths()
        .all(|id| broken.get(id).and_then(outcome) == known.get(id).and_then(outcome))
}

fn only_bounded(healthy: &Metrics, broken: &Metrics) -> Vec<MetricId> {
    let is_bound = |metric: &Metric| !metric.certainty.is_searched_in_full();
    MetricId::bandwidths()
        .filter(|&id| healthy.get(id).is_some_and(is_bound) || broken.get(id).is_some_and(is_bound))
        .collect()
}

fn lost_ways(healthy: &Metrics, broken: &Metrics, system: &System) -> Vec<LostWay> {
    let mut lost = Vec::new();
    for metric in VITAL_WAYS {
        let existed = healthy
            .figure(metric)
            .is_some_and(|was| was.nominal > Bandwidth::ZERO);
        if let Some(bottleneck) = broken.get(metric).and_then(|now| now.bottleneck.as_ref())
            && bottleneck.kind == BottleneckKind::NoRoute
            && existed
        {
            lost.push(LostWay {
                metric,
                no_route: bottleneck.clone(),
                stranded: Stranded::all(bottleneck, system),
            });
        }
    }
    lost
}

fn losses(healthy: &Metrics, broken: &Metrics, yardstick: Yardstick) -> Vec<Effect> {
    let mut losses: Vec<Effect> = MetricId::bandwidths()
        .filter_map(|id| Effect::between(id, healthy.get(id)?, broken.get(id)?))
        .filter(Effect::is_loss)
        .collect();
    yardstick.rank(&mut losses);
    losses
}

/// By the job that loses most, then by the GPUs that fail or are cut off, then by the worst loss that a job feels, then by all losses.
fn gravity(group: &FaultGroup, yardstick: Yardstick) -> (u64, usize, u64, u64) {
    let share_lost = |loss: &Effect| 1.0 - loss.gain();
    let cut_off = group.cut_off.first().map_or(0, LostWay::count);
    let worst = group
        .losses
        .first()
        .filter(|loss| yardstick.decides(loss.metric));
    let all: f64 = group.losses.iter().map(share_lost).sum();
    (
        comparable(JobEffect::worst(&group.jobs).map_or(0.0, |job| 1.0 - job.gain())),
        cut_off + group.failed_gpus,
        comparable(worst.map_or(0.0, share_lost)),
        comparable(all),
    )
}
