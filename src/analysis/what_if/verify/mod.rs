//! Is this number expected? Holds measurements against the model, and explains the low ones.

mod causes;
mod evidence;
mod explain;
mod fault;
mod fit;
mod gpu_model;
mod hypotheses;
mod judge;
mod models;
mod monitoring;
mod peers;
mod predict;
mod prediction;
mod readings;
mod reservation;
mod stated;
mod sweep;
mod task;
#[cfg(test)]
mod tests;
mod vendor;

pub use causes::{Cause, Diagnosis};
pub use evidence::{Evidence, Finding};
pub use fault::{Fault, FaultKind};
pub use fit::Adjustment;
pub use gpu_model::OtherGpu;
pub use judge::Verdict;
pub use monitoring::Usage;
pub use peers::{Peers, Run, Suspect};
pub use prediction::{Convention, Remark, Subject};
pub use reservation::Reservation;
pub use stated::{Stated, stated};
pub use sweep::{Row, Shortfall, Sweep};
pub use vendor::Vendor;

use itertools::Itertools;

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::rules::Level;
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::analysis::traffic::certainty::Certainty;
use crate::catalog::factors::FACTORS;
use crate::input::folder::Unreadable;
use crate::input::log::{Log, Measurement, Reason, Setting, Unjudged};
use crate::input::{Error, Loader, Plan, Problem};
use crate::model::Place;
use crate::model::refine::group_by;
use crate::units::{Bandwidth, Figure};
use fit::Fitted;
use judge::Judged;
use predict::{Predictor, View};
use task::Task;

#[derive(Debug, Clone)]
pub struct Verification {
    /// The most urgent first.
    pub groups: Vec<Group>,
    pub usage: Vec<Usage>,
    pub other_gpu: Option<OtherGpu>,
    /// What the log itself shows, the gravest first.
    pub findings: Vec<Finding>,
    /// NCCL's own.
    pub warnings: Vec<Place>,
    /// Of a log without figures: those that may hold NCCL back, and that no finding blames.
    pub settings: Vec<Setting>,
    pub unjudged: Vec<Unjudged>,
    pub adjustments: Vec<Adjustment>,
    /// The system has several nodes, and each figure is from within one.
    pub leaves_the_network_out: bool,
    /// The rules of the system's own errors and warnings. Looked for only if every figure is healthy.
    pub own_faults: Vec<&'static str>,
    pub vendor: Vendor,
    pub peers: Peers,
    pub unreadable: Vec<Unreadable>,
}

/// Results of one test with the same expectation and verdict, and about the same figure.
#[derive(Debug, Clone)]
pub struct Group {
    pub test: String,
    pub convention: Convention,
    /// One for each result, in the order of the log.
    pub subjects: Vec<Subject>,
    /// The hosts or ports, as the log names them.
    pub ran_on: Vec<String>,
    /// Of the lowest figure.
    pub line: Option<Place>,
    pub measured: Spread,
    pub expected: Option<Figure>,
    pub ceiling: Option<Bandwidth>,
    pub bottleneck: Option<Bottleneck>,
    /// Of the expected figure.
    pub certainty: Certainty,
    pub verdict: Verdict,
    pub remark: Option<Remark>,
    /// Below the range that is shown, whether or not that proves it low.
    pub falls_short: bool,
    /// Empty unless the figure falls short.
    pub diagnosis: Diagnosis,
    /// Of the lowest run, if it is one of nccl-tests.
    pub sweep: Option<Sweep>,
    pub shortfall: Option<Shortfall>,
    pub crosses_the_network: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Spread {
    pub median: Bandwidth,
    pub least: Bandwidth,
    pub most: Bandwidth,
}

impl Verification {
    /// Beside figures a warning only explains them. Without any, it is the answer.
    pub fn objects(&self) -> bool {
        let fails_from = if self.groups.is_empty() {
            Level::Warning
        } else {
            Level::Error
        };
        self.groups
            .iter()
            .any(|group| group.verdict <= Verdict::Low)
            || self
                .findings
                .iter()
                .any(|finding| finding.evidence.level() <= fails_from)
            || self.failed_run().is_some()
            || self.peers.objects()
    }

    pub fn failed_run(&self) -> Option<&Unjudged> {
        self.unjudged
            .iter()
            .find(|entry| matches!(entry.reason, Reason::Failed))
    }

    /// A log with nothing but tests that gave no figure is bad input.
    fn unless_empty(self) -> Result<Self, Error> {
        let is_empty = self.groups.is_empty()
            && self.usage.is_empty()
            && self.findings.is_empty()
            && self.warnings.is_empty();
        match self.failed_run().or(self.unjudged.first()) {
            Some(entry) if is_empty => Err(entry.refusal().into()),
            _ => Ok(self),
        }
    }
}

/// Has the system read by a loader that knows the log's GPUs, for a capture that does not name them.
/// `measured` are figures such as `all_reduce=231 GB/s`.
pub fn read_and_verify(
    read: impl FnOnce(&mut Loader) -> Result<Plan, Error>,
    log: &Log,
    measured: &[String],
    progress: &dyn Fn(usize, usize),
) -> Result<Verification, Error> {
    let mut figures = Vec::new();
    for text in measured {
        let place = Place::argument("--measured", text);
        figures.push(stated(text).map_err(|error| error.at(&place))?);
    }
    let mut loader = Loader::default();
    loader.likely_gpu = log.gpu_part().map(|part| part.id.clone());
    let mut verification = verify(&read(&mut loader)?, log, figures, progress)?;
    if let Some(part) = loader.likely_gpu.filter(|_| loader.has_taken_likely_gpu) {
        verification
            .adjustments
            .insert(0, Adjustment::GpuPart(part));
    }
    Ok(verification)
}

/// `stated` are figures without a log. `progress` hears how many of how many faults have been tried.
pub fn verify(
    plan: &Plan,
    log: &Log,
    stated: Vec<Measurement<Stated>>,
    progress: &dyn Fn(usize, usize),
) -> Result<Verification, Error> {
    let Fitted {
        plan,
        analyzer,
        adjustments,
    } = Fitted::new(plan, log)?;
    let system = analyzer.system();
    let mut measurements = task::locate_all(system, &log.measurements)?;
    for figure in stated {
        measurements.push(figure.of_test(figure.test.on(system)?));
    }
    let mut results = judge_all(&analyzer, &measurements)?;
    readings::settle_guessed_hosts(&analyzer, &mut results);
    readings::withhold_unproven(&plan, system, &mut results)?;
    let findings = evidence::find(&analyzer, log, &results)?;
    let batches = batches(&results);
    let lowest: Vec<&Judged> = batches.iter().map(|batch| batch[0]).collect();
    let peers = Peers::of(&log.attempts);
    let evidence = on_the_same_hosts(&results, &lowest, &peers);
    let diagnoses = causes::diagnose(&analyzer, &evidence, &lowest, progress);
    let mut groups = Vec::new();
    for (batch, mut diagnosis) in batches.iter().zip(diagnoses) {
        explain::weigh(&mut diagnosis, batch[0], &findings, system);
        groups.push(group(batch, diagnosis));
    }
    groups.sort_by_key(|group| group.verdict);
    let mut settings = Vec::new();
    if groups.is_empty() {
        settings = explain::unblamed_settings(log, &findings, system)?;
    }
    let stays_in_a_node =
        |measurement: &Measurement<Task>| measurement.test.stays_in_a_node(system);
    let is_healthy = groups.iter().all(|group| group.verdict == Verdict::Healthy);
    let own_faults = if is_healthy {
        reservation::own_faults(system)?
    } else {
        Vec::new()
    };
    Verification {
        groups,
        own_faults,
        usage: monitoring::usage(system, &log.samples)?,
        other_gpu: log
            .gpu_models
            .iter()
            .find_map(|logged| OtherGpu::find(system, logged)),
        findings,
        warnings: log.warnings.clone(),
        settings,
        unjudged: log.unjudged.clone(),
        adjustments,
        leaves_the_network_out: system.is_cluster() && measurements.iter().all(stays_in_a_node),
        vendor: Vendor::of(system, log),
        peers,
        unreadable: log.unreadable.clone(),
    }
    .unless_empty()
}

fn judge_all<'a>(
    analyzer: &Analyzer,
    measurements: &'a [Measurement<Task>],
) -> Result<Vec<Judged<'a>>, Problem> {
    let view = View::reaching(analyzer.system(), measurements);
    let predictor = Predictor::new(analyzer, &view, None);
    let mut results = Vec::new();
    for (position, measurement) in measurements.iter().enumerate() {
        let prediction = predictor
            .predict(measurement)
            .map_err(|error| error.at(measurement.place.as_ref()))?;
        let sweep = prediction
            .figure
            .and_then(|large| predictor.sweep(measurement, large));
        results.push(Judged::new(position, measurement, prediction, sweep));
    }
    Ok(results)
}

/// Among runs on many hosts, only those on the hosts of a low figure say anything of its cause.
fn on_the_same_hosts<'r, 'm>(
    results: &'r [Judged<'m>],
    lowest: &[&Judged<'m>],
    peers: &Peers,
) -> Vec<&'r Judged<'m>> {
    let low = lowest.iter().filter(|result| result.falls_short);
    let hosts: Vec<Vec<&str>> = low.map(|result| result.measurement.test.ran_on()).collect();
    let bears_on_one = |result: &&Judged| {
        let test = &result.measurement.test;
        peers.runs.is_empty() || test.job().is_none() || hosts.contains(&test.ran_on())
    };
    results.iter().filter(bears_on_one).collect()
}

/// The results that are reported together, each batch in order of its figures.
fn batches<'r, 'm>(results: &'r [Judged<'m>]) -> Vec<Vec<&'r Judged<'m>>> {
    let outcome = |result: &&'r Judged<'m>| {
        let Judged {
            measurement,
            prediction,
            verdict,
            falls_short,
            shortfall,
            ..
        } = *result;
        let range = prediction
            .figure
            .map(|figure| [figure.low, figure.expected].map(prediction::in_tenths));
        let judgement = (
            *verdict,
            *falls_short,
            *shortfall,
            prediction.certainty.assumed,
        );
        (&measurement.name, prediction.convention, judgement, range)
    };
    let mut batches = Vec::new();
    for mut alike in group_by(results, outcome) {
        alike.sort_by(|a, b| a.value().total_cmp(&b.value()));
        for batch in alike.chunk_by(|a, b| b.value() <= a.value() * FACTORS.verify.same_group) {
            batches.push(batch.to_vec());
        }
    }
    batches
}

fn group(batch: &[&Judged], diagnosis: Diagnosis) -> Group {
    let lowest = batch[0];
    let in_log_order = batch.iter().sorted_by_key(|result| result.position);
    Group {
        test: lowest.measurement.name.clone(),
        convention: lowest.prediction.convention,
        subjects: in_log_order
            .map(|result| result.prediction.subject.clone())
            .collect(),
        ran_on: batch
            .iter()
            .flat_map(|result| result.measurement.test.ran_on())
            .unique()
            .map(str::to_owned)
            .collect(),
        line: lowest.measurement.place.clone(),
        measured: Spread {
            median: batch[batch.len() / 2].value(),
            least: lowest.value(),
            most: batch[batch.len() - 1].value(),
        },
        expected: lowest.prediction.figure,
        ceiling: lowest.prediction.ceiling,
        bottleneck: lowest.prediction.bottleneck.clone(),
        certainty: lowest.prediction.certainty,
        verdict: lowest.verdict,
        remark: lowest.remark.clone(),
        falls_short: lowest.falls_short,
        sweep: lowest.sweep.clone(),
        shortfall: lowest.shortfall,
        crosses_the_network: lowest.prediction.crosses_the_network,
        diagnosis,
    }
}
