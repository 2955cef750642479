//! The JSON of `topo verify`.

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use super::figure::{Bandwidth, Names, Number};
use super::fleet::Unreadable;
use super::peers::Peers;
use crate::analysis::what_if::verify::{self, Group, Vendor};
use crate::input::log::{self, Counter, Reason};
use crate::input::{Action, Change};
use crate::model::{Named, Place};
use crate::report::change;
use crate::report::verify::findings;
use crate::report::verify::words::{how_to_confirm, remark_text, subject_name};

/// Measurements against the model.
#[derive(Serialize, JsonSchema)]
pub struct Verification {
    /// There are figures, all are healthy, and there is no reservation and no grave finding.
    all_clear: bool,
    /// Why healthy figures may not clear the system, the gravest first: `unjudged`, `unreadable`,
    /// `slow-runs`, `lagging-hosts`, `faulty-system`, `network-untested`, `other-gpu` or `small-messages`.
    reservations: Vec<&'static str>,
    /// The most urgent first.
    results: Vec<Outcome>,
    /// From monitoring data: an entry for each counter of each GPU.
    monitoring: Vec<Usage>,
    /// Set if the log ran on another model of GPU than the system has.
    other_gpu: Option<OtherGpu>,
    /// What the log itself shows, the gravest first.
    findings: Vec<LogFinding>,
    /// NCCL's own warnings, the first of each kind.
    nccl_warnings: Vec<Line>,
    /// In a log without figures, the lines of settings that can leave hardware idle and that no finding names.
    limiting_settings: Vec<Line>,
    /// Tests that the log mentions, and that gave no figure to judge.
    unjudged: Vec<Unjudged>,
    /// What the log showed of the machine, where the system left it open.
    taken_from_log: Vec<String>,
    #[serde(flatten)]
    peers: Peers,
    /// Among many files, those that held nothing to read.
    unreadable: Vec<Unreadable>,
}

/// A fault that a line of the log shows.
#[derive(Serialize, JsonSchema)]
struct LogFinding {
    /// `wrong-results`, `ranks-alone`, `socket-fallback`, `gdr-off`, `nics-unused`, `host-staging` or `nvls-off`.
    rule: &'static str,
    /// `error`, `warning` or `note`.
    level: &'static str,
    /// The hosts, as the log names them. Empty where it is of the whole run.
    devices: Vec<String>,
    /// The problem in words.
    message: String,
    /// What to change.
    next_step: String,
    /// The line that shows it.
    evidence: Line,
    /// The run's setting that is the likely cause, as `NAME=value`.
    setting: Option<String>,
}

/// A line of a log.
#[derive(Serialize, JsonSchema)]
struct Line {
    /// As it was given.
    file: String,
    /// Counted from 1.
    line: usize,
    /// The part of it that matters.
    text: String,
}

/// A test without a verdict.
#[derive(Serialize, JsonSchema)]
struct Unjudged {
    /// The tool's own name for it.
    test: String,
    /// `failed`, `no-result`, `waived`, `no-peer-access` or `not-understood`.
    reason: &'static str,
    /// The reason in words.
    message: String,
    /// The line that shows it; null for JSON input.
    evidence: Option<Line>,
}

/// Results of one test with the same expectation and verdict, and about the same figure.
#[derive(Serialize, JsonSchema)]
struct Outcome {
    /// The tool's own name for the test.
    test: String,
    /// The devices, pairs or ranks that it ran on.
    subjects: Vec<String>,
    /// The hosts of a collective or the ports of an RDMA test, as the log names them.
    ran_on: Vec<String>,
    /// Which bytes the figures count, such as `one-way` or `busbw`.
    direction: &'static str,
    /// The median of the results.
    measured: Bandwidth,
    /// The lowest of them.
    measured_least: Bandwidth,
    /// The highest of them.
    measured_most: Bandwidth,
    /// What a healthy system usually gives.
    expected: Option<Bandwidth>,
    /// The low end of the healthy range.
    low: Option<Bandwidth>,
    /// The high end of the healthy range.
    high: Option<Bandwidth>,
    /// What no run can beat.
    ceiling: Option<Bandwidth>,
    /// `impossible`, `low`, `inconclusive` or `healthy`.
    verdict: &'static str,
    /// A remark on the verdict.
    message: Option<String>,
    /// The expectation rests on something that a capture did not show.
    assumed: bool,
    /// Of the expectation; null where every case was searched.
    bound: Option<Bound>,
    /// What limits the expected figure.
    bottleneck: Names,
    /// For a figure below the range, the likeliest first.
    causes: Vec<Cause>,
    /// The findings that account for a figure below the range.
    explained_by: Vec<&'static str>,
    /// Where a run of nccl-tests is too slow: `latency`, `bandwidth`, `latency-and-bandwidth`, `middle-sizes` or `unsteady`.
    shortfall: Option<&'static str>,
    /// Each row of the lowest such run, by rising size.
    sweep: Vec<SweepRow>,
}

/// The bus bandwidth at one message size.
#[derive(Serialize, JsonSchema)]
struct SweepRow {
    /// Of the message, in bytes.
    size: u64,
    /// As the log has it.
    measured: Bandwidth,
    /// What a healthy system usually gives at this size.
    expected: Bandwidth,
    /// The low end of the healthy range.
    low: Bandwidth,
    /// The high end of the healthy range.
    high: Bandwidth,
}

/// A single fault that would give about the measured figure.
#[derive(Serialize, JsonSchema)]
struct Cause {
    /// A fixed name for such a fault, like `link-width`.
    kind: &'static str,
    /// The fault in words.
    message: String,
    /// Where it could be.
    devices: Vec<String>,
    /// What the test would print with it.
    expected: Bandwidth,
    /// A command that shows whether it is there.
    confirm: &'static str,
    /// Bring it about in the model, in the first of those places.
    edits: Vec<Edit>,
}

/// A flag and its value.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Edit {
    Set(String),
    Remove(String),
    Fail(String),
}

/// One counter of one GPU.
#[derive(Serialize, JsonSchema)]
struct Usage {
    /// The GPU, after its host if the log has several.
    device: String,
    /// Such as `nvlink_out` or `pcie_in`.
    counter: &'static str,
    /// The highest sample.
    peak: Bandwidth,
    /// Nominal; null where the system gives the GPU no such link.
    capacity: Option<Bandwidth>,
    /// Peak ÷ capacity.
    utilization: Option<Number>,
    /// The peak is as much as a collective gets from healthy links.
    saturated: bool,
}

/// Two different models of GPU.
#[derive(Serialize, JsonSchema)]
struct OtherGpu {
    /// The driver's name for the log's.
    log: String,
    /// The system's part.
    system: String,
}

impl From<&verify::Verification> for Verification {
    fn from(verification: &verify::Verification) -> Self {
        let vendor = verification.vendor;
        let reservations = verification.reservations();
        Self {
            all_clear: verification.is_all_clear(),
            reservations: reservations.iter().map(|it| it.name()).collect(),
            results: verification
                .groups
                .iter()
                .map(|group| Outcome::of(group, vendor))
                .collect(),
            findings: verification
                .findings
                .iter()
                .map(|finding| LogFinding::of(finding, vendor))
                .collect(),
            nccl_warnings: verification.warnings.iter().map(Line::from).collect(),
            limiting_settings: verification
                .settings
                .iter()
                .map(|setting| Line::from(&setting.line))
                .collect(),
            unjudged: verification.unjudged.iter().map(Unjudged::from).collect(),
            taken_from_log: verification
                .adjustments
                .iter()
                .map(findings::adjustment_text)
                .collect(),
            peers: Peers::from(&verification.peers),
            unreadable: verification
                .unreadable
                .iter()
                .map(Unreadable::from)
                .collect(),
            monitoring: verification.usage.iter().map(Usage::from).collect(),
            other_gpu: verification.other_gpu.as_ref().map(|other| OtherGpu {
                log: other.logged.clone(),
                system: other.described.clone(),
            }),
        }
    }
}

impl LogFinding {
    fn of(finding: &verify::Finding, vendor: Vendor) -> Self {
        Self {
            rule: finding.evidence.rule().name(),
            level: finding.evidence.level().name(),
            devices: finding.hosts.clone(),
            message: findings::message(finding),
            next_step: findings::next_step(finding, vendor),
            evidence: Line::from(&finding.line),
            setting: finding.setting.as_ref().map(findings::assignment),
        }
    }
}

impl From<&Place> for Line {
    fn from(place: &Place) -> Self {
        Self {
            file: place.source.name.clone(),
            line: place.line(),
            text: findings::quote(place),
        }
    }
}

impl From<&log::Unjudged> for Unjudged {
    fn from(entry: &log::Unjudged) -> Self {
        Self {
            test: entry.test.clone(),
            reason: match entry.reason {
                Reason::Failed => "failed",
                Reason::NoResult => "no-result",
                Reason::NoPeerAccess => "no-peer-access",
                Reason::Waived => "waived",
                Reason::NotUnderstood(_) => "not-understood",
            },
            message: findings::why_unjudged(&entry.reason),
            evidence: entry.place.as_ref().map(Line::from),
        }
    }
}

impl Outcome {
    fn of(group: &Group, vendor: Vendor) -> Self {
        Self {
            test: group.test.clone(),
            subjects: group.subjects.iter().filter_map(subject_name).collect(),
            ran_on: group.ran_on.clone(),
            direction: group.convention.name(),
            measured: group.measured.median.into(),
            measured_least: group.measured.least.into(),
            measured_most: group.measured.most.into(),
            expected: group.expected.map(|figure| figure.expected.into()),
            low: group.expected.map(|figure| figure.low.into()),
            high: group.expected.map(|figure| figure.high.into()),
            ceiling: group.ceiling.map(Bandwidth::from),
            verdict: group.verdict.name(),
            message: group
                .remark
                .as_ref()
                .map(|remark| remark_text(remark, vendor)),
            assumed: group.certainty.assumed,
            bound: Bound::of(group.certainty),
            bottleneck: Names::of(group.bottleneck.as_ref()),
            causes: group
                .diagnosis
                .causes
                .iter()
                .map(|cause| Cause::of(cause, vendor))
                .collect(),
            shortfall: group.shortfall.map(|shortfall| shortfall.name()),
            sweep: group
                .sweep
                .iter()
                .flat_map(|sweep| sweep.rows())
                .map(SweepRow::from)
                .collect(),
            explained_by: group
                .diagnosis
                .shown
                .iter()
                .map(|rule| rule.name())
                .collect(),
        }
    }
}

impl From<&verify::Row> for SweepRow {
    fn from(row: &verify::Row) -> Self {
        Self {
            size: row.size.bytes().round() as u64,
            measured: row.busbw.into(),
            expected: row.healthy.expected.into(),
            low: row.healthy.low.into(),
            high: row.healthy.high.into(),
        }
    }
}

impl Cause {
    fn of(cause: &verify::Cause, vendor: Vendor) -> Self {
        Self {
            kind: cause.fault.kind().name(),
            message: cause.fault.to_string(),
            devices: cause.devices.clone(),
            expected: cause.predicted.into(),
            confirm: how_to_confirm(cause.fault.kind(), vendor),
            edits: cause.changes.iter().filter_map(Edit::of).collect(),
        }
    }
}

impl Edit {
    fn of(change: &Change) -> Option<Self> {
        Some(match change::flag(change)? {
            (Action::Set, value) => Self::Set(value),
            (Action::Remove, value) => Self::Remove(value),
            (Action::Fail, value) => Self::Fail(value),
        })
    }
}

impl From<&verify::Usage> for Usage {
    fn from(usage: &verify::Usage) -> Self {
        Self {
            device: usage.gpu.clone(),
            counter: match usage.counter {
                Counter::NvLinkOut => "nvlink_out",
                Counter::NvLinkIn => "nvlink_in",
                Counter::NvLinkBoth => "nvlink_both_ways",
                Counter::PcieOut => "pcie_out",
                Counter::PcieIn => "pcie_in",
            },
            peak: usage.peak.into(),
            capacity: usage.capacity.map(Bandwidth::from),
            utilization: usage.utilization().map(Number::from),
            saturated: usage.is_saturated,
        }
    }
}
