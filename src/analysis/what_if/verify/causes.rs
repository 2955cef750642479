//! Tries each fault in the model, and keeps those that would print about these figures.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::evidence::LogRule;
use super::fault::Fault;
use super::hypotheses::{self, Hypothesis};
use super::judge::{Judged, Verdict};
use super::predict::{Predictor, View};
use super::prediction::in_tenths;
use super::task::Task;
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::{Certainty, Search};
use crate::catalog::factors::FACTORS;
use crate::input::Change;
use crate::input::log::Setting;
use crate::units::{Bandwidth, Figure};

/// A longer list would not help a reader.
const MOST_CAUSES: usize = 6;

#[derive(Debug, Clone, Default)]
pub struct Diagnosis {
    /// The likeliest first. Empty if no single fault fits.
    pub causes: Vec<Cause>,
    /// "At least" where more faults might fit, and an estimate where some of these might not.
    pub certainty: Certainty,
    /// What the log shows, and accounts for the figure. Then no other fault is suspected.
    pub shown: Vec<LogRule>,
    /// Else those of the log's settings that may hold NCCL back.
    pub settings: Vec<Setting>,
    /// So the fault may be in a node or between them.
    pub crosses_the_network: bool,
}

#[derive(Debug, Clone)]
pub struct Cause {
    pub fault: Fault,
    /// Where it could be: any one of these, unless the fault says that it is all.
    pub devices: Vec<String>,
    /// What the test would print with it.
    pub predicted: Bandwidth,
    /// Bring the fault about, in the first of those places.
    pub changes: Vec<Change>,
}

/// A fault that would give about a measured figure.
#[derive(Clone, Copy)]
struct Fit<'h> {
    hypothesis: &'h Hypothesis,
    predicted: Bandwidth,
    /// How many of all the low results it accounts for.
    explained: usize,
}

/// One diagnosis for each of `questions`, which are among `results`.
pub fn diagnose(
    healthy: &Analyzer,
    results: &[&Judged],
    questions: &[&Judged],
    progress: &dyn Fn(usize, usize),
) -> Vec<Diagnosis> {
    let mut diagnoses = vec![Diagnosis::default(); questions.len()];
    let Some(low) = questions.iter().find(|question| question.falls_short) else {
        return diagnoses;
    };
    let node = low.measurement.test.first_node();
    let (mut hypotheses, of_hypotheses) = hypotheses::all(healthy.system(), node);
    let gpus = healthy.system().total_gpus();
    if results
        .iter()
        .all(|result| is_on_all(&result.measurement.test, gpus))
    {
        hypotheses = hypotheses::merge_like_places(hypotheses);
    }
    let (witnesses, of_witnesses) = witnesses(results);
    let mut fits: Vec<Vec<Fit>> = vec![Vec::new(); questions.len()];
    for (done, hypothesis) in hypotheses.iter().enumerate() {
        progress(done, hypotheses.len());
        let Ok(broken) = healthy.with(&hypothesis.changes) else {
            continue;
        };
        let measurements = results.iter().map(|result| result.measurement);
        let view = View::reaching(broken.system(), measurements);
        let trial = Trial {
            hypothesis,
            predictor: Predictor::new(&broken, &view, hypothesis.fault.software_cause()),
        };
        for (position, fit) in trial.fits(questions, &witnesses) {
            fits[position].push(fit);
        }
    }
    for (position, fits) in fits.into_iter().enumerate() {
        if questions[position].falls_short {
            let causes = ranked(fits, questions[position].value());
            // More witnesses could only rule out more, so a sample leaves an empty list certain.
            let certainty = if causes.is_empty() {
                of_hypotheses
            } else {
                of_witnesses.and(of_hypotheses)
            };
            diagnoses[position] = Diagnosis {
                causes,
                certainty,
                ..Diagnosis::default()
            };
        }
    }
    diagnoses
}

/// Whether it is a collective on all of so many GPUs.
fn is_on_all(task: &Task, gpus: usize) -> bool {
    matches!(task, Task::Collective(collective) if collective.members.count == gpus)
}

/// The results that each fault is held against. A large matrix is sampled.
fn witnesses<'r, 'm>(results: &[&'r Judged<'m>]) -> (Vec<&'r Judged<'m>>, Certainty) {
    let short = results.iter().filter(|result| result.falls_short);
    let slow_ports: HashSet<_> = short.filter_map(|result| port_of(result)).collect();
    // A system that names no ports has one stand for all, but another port clears none.
    let bears_on_it = |result: &&Judged| {
        slow_ports.is_empty() || port_of(result).is_none_or(|port| slow_ports.contains(port))
    };
    let step = results.len().div_ceil(Budget::Witnesses.limit());
    let mut certainty = Certainty::EXACT;
    if step > 1 {
        certainty.search = Search::Estimate(Budget::Witnesses);
    }
    (
        results
            .iter()
            .copied()
            .filter(bears_on_it)
            .step_by(step)
            .collect(),
        certainty,
    )
}

fn port_of<'m>(result: &Judged<'m>) -> Option<&'m str> {
    match &result.measurement.test {
        Task::Rdma(rdma) => rdma.interface.as_deref(),
        _ => None,
    }
}

/// The model with one fault in it.
struct Trial<'h, 'a> {
    hypothesis: &'h Hypothesis,
    predictor: Predictor<'a>,
}

impl<'h> Trial<'h, '_> {
    /// The questions that the fault answers, by position, unless a witness rules it out.
    fn fits(&self, questions: &[&Judged], witnesses: &[&Judged]) -> Vec<(usize, Fit<'h>)> {
        let mut fits = Vec::new();
        for (position, question) in questions.iter().enumerate() {
            if let Some(figure) = self.explanation(question) {
                fits.push((position, figure.expected));
            }
        }
        if fits.is_empty() {
            return Vec::new();
        }
        let Some(explained) = self.count_explained(witnesses) else {
            return Vec::new();
        };
        let fit = |predicted| Fit {
            hypothesis: self.hypothesis,
            predicted,
            explained,
        };
        fits.into_iter()
            .map(|(position, predicted)| (position, fit(predicted)))
            .collect()
    }

    /// How many of the witnesses the fault accounts for. `None` if one of them rules it out.
    fn count_explained(&self, witnesses: &[&Judged]) -> Option<usize> {
        if witnesses
            .iter()
            .any(|witness| self.is_ruled_out_by(witness))
        {
            return None;
        }
        let explanations = witnesses
            .iter()
            .filter_map(|witness| self.explanation(witness));
        Some(explanations.count())
    }

    /// The figure with the fault, if the fault lowers it at all.
    fn lowered(&self, result: &Judged) -> Option<Figure> {
        let healthy = result.prediction.figure?;
        let prediction = self.predictor.predict(result.measurement).ok()?;
        let faulty = prediction.figure?;
        let noticeably_lower = healthy.expected * FACTORS.verify.fault_lowers_to;
        faulty.expected.below(noticeably_lower).then_some(faulty)
    }

    /// The figure with the fault, if the result is low and that figure accounts for it.
    fn explanation(&self, result: &Judged) -> Option<Figure> {
        if !result.falls_short {
            return None;
        }
        let (healthy, faulty) = (result.prediction.figure?, self.lowered(result)?);
        let (value, tolerance) = (result.value(), &FACTORS.verify);
        // With the fault, no size would have been faster.
        let fits = faulty.low * tolerance.fit_below <= value
            && result.measurement.peak() <= faulty.high * tolerance.fit_above;
        // A fault that would look healthy explains only a figure close to its own.
        let is_telling =
            faulty.expected < healthy.low || faulty.expected <= value * tolerance.mild_fault;
        (fits && is_telling).then_some(faulty)
    }

    /// Whether a healthy result is higher than the fault would allow.
    fn is_ruled_out_by(&self, result: &Judged) -> bool {
        if result.verdict != Verdict::Healthy {
            return false;
        }
        self.lowered(result)
            .is_some_and(|faulty| result.value() > faulty.high * FACTORS.verify.fit_above)
    }
}

impl Fit<'_> {
    /// How far it is from the measured figure, in steps within which two fits count as equal.
    fn distance_from(&self, measured: Bandwidth) -> u64 {
        let distance = (self.predicted / measured).ln().abs();
        (distance / FACTORS.verify.equally_near) as u64
    }

    /// Whether it is the same fault, maybe in another place, and fits just as well.
    fn is_like(&self, other: &Self) -> bool {
        self.hypothesis.fault == other.hypothesis.fault
            && self.explained == other.explained
            && in_tenths(self.predicted) == in_tenths(other.predicted)
    }
}

/// What explains the most results first, then the nearest, and then the commoner. One of each kind.
fn ranked(mut fits: Vec<Fit>, measured: Bandwidth) -> Vec<Cause> {
    fits.sort_by_key(|fit| (Reverse(fit.explained), fit.distance_from(measured)));
    fits.iter()
        .unique_by(|fit| fit.hypothesis.fault.kind())
        .take(MOST_CAUSES)
        .map(|best| cause(best, &fits))
        .collect()
}

/// The fault of `best`, in all the places where it fits equally well.
fn cause(best: &Fit, all: &[Fit]) -> Cause {
    let alike = all.iter().filter(|fit| fit.is_like(best));
    let devices = alike.flat_map(|fit| &fit.hypothesis.devices);
    Cause {
        fault: best.hypothesis.fault,
        devices: devices.unique().cloned().collect(),
        predicted: best.predicted,
        changes: best.hypothesis.changes.clone(),
    }
}
