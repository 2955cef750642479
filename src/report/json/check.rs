//! The JSON of `topo check`.

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use super::{Finding, Names, Number};
use crate::analysis::question::check::{self, Amount, Judgement};
use crate::model::Named;
use crate::report::check::{remark, unused_waiver};
use crate::units::Direction;

/// Systems held against requirements and rules.
#[derive(Serialize, JsonSchema)]
pub struct Check {
    /// Whether every `must` is known to hold or is waived, and no finding is denied.
    passed: bool,
    /// One for each system and requirement.
    results: Vec<Outcome>,
    findings: Vec<CheckedFinding>,
    /// Waivers that excuse nothing, in words.
    unused_waivers: Vec<String>,
    /// One for each system whose input does not show all that the rules look at.
    not_checked: Vec<NotChecked>,
    /// The systems on which several jobs were each tried alone, on the same GPUs.
    jobs_overlap: Vec<String>,
}

/// What a pass does not cover.
#[derive(Serialize, JsonSchema)]
struct NotChecked {
    system: String,
    /// What its capture does not show, in words.
    not_shown: Vec<&'static str>,
    /// The rules that cannot find their fault in it.
    rules: Vec<&'static str>,
    /// In a dump: hosts that are named like the others, but have half of their cables or fewer.
    hosts: Vec<String>,
}

/// One requirement on one system.
#[derive(Serialize, JsonSchema)]
struct Outcome {
    system: String,
    /// The line.
    requirement: String,
    /// As the spec gives it.
    id: Option<String>,
    /// `must` or `should`.
    level: &'static str,
    /// As the spec gives it.
    source: Option<String>,
    /// `pass`, `fail`, `unknown` or `waived`.
    status: &'static str,
    /// The right side of the line.
    required: Option<Side>,
    /// The left side of the line, in the worst case.
    found: Option<Side>,
    /// How `found` stands to the true value; null where it is exact.
    bound: Option<Bound>,
    /// The same for `required`.
    required_bound: Option<Bound>,
    /// `one-way` or `bidirectional`; null for what has no direction.
    direction: Option<&'static str>,
    /// By how much it is met, as a share of what is required; below zero where it is missed.
    margin: Option<Number>,
    /// It passes, but a real run within the job's range of error may not.
    narrow: bool,
    /// It passes, but would not with the cables and optics that `topo bom` adds.
    fails_with_cables: bool,
    bottleneck: Culprits,
    /// What limits, why the status is unknown, or the waiver's reason.
    message: String,
}

/// A name, or a number: a bandwidth, a size in GiB, a latency in ns, a power in W or a plain one.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Side {
    Number(Number),
    Text(String),
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Culprits {
    /// The devices for which a line about several fails.
    Devices(Vec<String>),
    Resources(Names),
}

#[derive(Serialize, JsonSchema)]
struct CheckedFinding {
    #[serde(flatten)]
    finding: Finding,
    system: String,
    /// Whether it fails the check.
    denied: bool,
}

impl From<&check::Check> for Check {
    fn from(check: &check::Check) -> Self {
        let (mut results, mut findings) = (Vec::new(), Vec::new());
        for system in &check.systems {
            for outcome in &system.results {
                results.push(Outcome::new(system, outcome));
            }
            for checked in &system.findings {
                findings.push(CheckedFinding {
                    finding: Finding::from(&checked.finding),
                    system: system.label.clone(),
                    denied: checked.fails_the_check,
                });
            }
        }
        let overlapping = check.systems.iter().filter(|it| it.jobs_overlap);
        let unused_waivers = check.unused_waivers.iter().map(unused_waiver).collect();
        Self {
            passed: check.passed(),
            results,
            findings,
            unused_waivers,
            jobs_overlap: overlapping.map(|system| system.label.clone()).collect(),
            not_checked: check.systems.iter().filter_map(NotChecked::of).collect(),
        }
    }
}

impl NotChecked {
    fn of(system: &check::SystemCheck) -> Option<Self> {
        let sees_everything = system.gaps.is_empty()
            && system.blind_rules.is_empty()
            && system.unchecked_hosts.is_empty();
        (!sees_everything).then(|| Self {
            system: system.label.clone(),
            not_shown: system.gaps.iter().map(|gap| gap.what).collect(),
            rules: system.blind_rules.clone(),
            hosts: system.unchecked_hosts.clone(),
        })
    }
}

impl Outcome {
    fn new(system: &check::SystemCheck, outcome: &check::Outcome) -> Self {
        let (clause, judgement) = (&outcome.clause, &outcome.judgement);
        let direction = match judgement.required {
            Some(Amount::Number { direction, .. }) => direction,
            _ => None,
        };
        Self {
            system: system.label.clone(),
            requirement: clause.line.text.clone(),
            id: clause.id.clone(),
            level: clause.obligation.name(),
            source: clause.source.clone(),
            status: outcome.status().name(),
            required: judgement.required.as_ref().map(Side::from),
            found: judgement.found.as_ref().map(Side::from),
            bound: judgement.found.as_ref().and_then(bound_of),
            required_bound: judgement.required.as_ref().and_then(bound_of),
            direction: direction.map(Direction::name),
            margin: judgement.margin.map(Number::from),
            narrow: judgement.is_a_narrow_pass(),
            fails_with_cables: system.whole_bill.breaks.contains(&clause.line.text),
            bottleneck: Culprits::from(judgement),
            message: remark(outcome),
        }
    }
}

fn bound_of(amount: &Amount) -> Option<Bound> {
    let Amount::Number { bound, .. } = amount else {
        return None;
    };
    bound.map(|bound| match bound {
        check::Bound::Upper => Bound::Upper,
        check::Bound::Lower => Bound::Lower,
        check::Bound::Estimate => Bound::Estimate,
    })
}

impl From<&Amount> for Side {
    fn from(amount: &Amount) -> Self {
        match amount {
            Amount::Number { value, .. } => Self::Number(Number::from(*value)),
            Amount::Text(text) => Self::Text(text.clone()),
        }
    }
}

impl From<&Judgement> for Culprits {
    fn from(judgement: &Judgement) -> Self {
        if judgement.failing.is_empty() {
            Self::Resources(Names::of(judgement.bottleneck.as_ref()))
        } else {
            Self::Devices(judgement.failing.clone())
        }
    }
}
