//! Whether a benchmark's figures are the ones to expect.

use super::reading::Origin;
use super::{Certainty, Input, Level, System};
use crate::analysis::what_if::verify::{self, Convention, Group};
use crate::input::{Error, limits, log};
use crate::model::{Named, Operation};
use crate::report::json;
use crate::report::verify::findings;
use crate::units::{BadValue, Bandwidth, Figure};

impl System {
    /// Holds logs and stated figures against the system. A file among `logs` may be a folder.
    ///
    /// ```
    /// let log = topo::Input::file("tests/logs/all-reduce.log");
    /// let options = topo::VerifyOptions::default().measured("host_to_gpu=12 GB/s one-way");
    /// let verification = topo::System::load("dgx-a100")?.verify(&[log], &options)?;
    /// let verdicts: Vec<_> = verification.results().iter().map(|it| it.verdict).collect();
    /// assert_eq!(verdicts, [topo::Verdict::Low, topo::Verdict::Healthy]);
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is nothing to judge, a log that is named cannot be read, or it does not fit the system.
    pub fn verify(&self, logs: &[Input], options: &VerifyOptions) -> Result<Verification, Error> {
        if logs.is_empty() && options.measured.is_empty() {
            return Err(BadValue::new("there is no log and no measured figure").into());
        }
        let (mut paths, mut texts) = (Vec::new(), Vec::new());
        for input in logs {
            match &input.0 {
                Origin::File(path) => paths.push(path.clone()),
                Origin::Text(_) => texts.push(input.source(limits::LOG_BYTES)?),
            }
        }
        let operation = options
            .op
            .as_deref()
            .map(Operation::from_name)
            .transpose()?;
        let log = log::read_all(&paths, &texts, operation, &|_, _| {})?;
        let read = |loader: &mut _| self.with_insides()?.plan_by(loader);
        verify::read_and_verify(read, &log, &options.measured, &|_, _| {}).map(Verification)
    }
}

/// What the logs do not tell.
#[derive(Debug, Clone, Default)]
pub struct VerifyOptions {
    measured: Vec<String>,
    op: Option<String>,
}

impl VerifyOptions {
    /// Adds a figure without a log, as by `--measured`: `all_reduce=365 GB/s`.
    #[must_use]
    pub fn measured(mut self, figure: &str) -> Self {
        self.measured.push(figure.to_owned());
        self
    }

    /// The collective of a log that does not name it, as by `--op`: `all-gather`.
    #[must_use]
    pub fn op(mut self, operation: &str) -> Self {
        self.op = Some(operation.to_owned());
        self
    }
}

/// Measurements against the model.
#[derive(Debug, Clone)]
pub struct Verification(verify::Verification);

impl Verification {
    /// Whether something is known to be wrong, so that `topo verify` exits with 1. An inconclusive
    /// figure is no failure, and no proof of health either.
    pub fn failed(&self) -> bool {
        self.0.objects()
    }

    /// Whether there are figures, all are healthy, and nothing else speaks against the system.
    /// `reservations` in [`Self::to_json`] says what does, such as a network that no test used.
    pub fn is_all_clear(&self) -> bool {
        self.0.is_all_clear()
    }

    /// The most urgent first.
    pub fn results(&self) -> Vec<Measurement> {
        self.0.groups.iter().map(Measurement::of).collect()
    }

    /// What the logs themselves show, the gravest first.
    pub fn findings(&self) -> Vec<LogFinding> {
        self.0.findings.iter().map(LogFinding::of).collect()
    }

    /// Among runs on many hosts, the hosts that the slow and failed ones share.
    pub fn suspects(&self) -> Vec<&str> {
        self.0
            .peers
            .suspects
            .iter()
            .map(|it| &it.host[..])
            .collect()
    }

    /// The files in folders that held nothing to read.
    pub fn unreadable(&self) -> Vec<&str> {
        self.0.unreadable.iter().map(|it| &it.file[..]).collect()
    }

    /// What `topo verify --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::verify::Verification::from(&self.0))
    }
}

/// Results of one test with the same expectation and verdict, and about the same figure.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The tool's own name for the test.
    pub test: String,
    /// The hosts of a collective or the ports of an RDMA test, as the log names them.
    pub ran_on: Vec<String>,
    /// Which bytes the figures count.
    pub direction: Direction,
    /// The median of the results.
    pub measured: Bandwidth,
    /// With the healthy range. `None` where the system does not give it.
    pub expected: Option<Figure>,
    /// How far that can be relied on.
    pub certainty: Certainty,
    /// What follows from the two.
    pub verdict: Verdict,
    /// For a figure below the range, the likeliest first.
    pub causes: Vec<Cause>,
}

/// Which bytes a benchmark's figure counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// A collective's bus bandwidth.
    Busbw,
    /// One transfer.
    OneWay,
    /// Two opposite transfers, summed.
    Bidirectional,
    /// One direction, while both run.
    OneOfTwoWays,
    /// A memory's reads and writes together.
    Shared,
    /// A copy within one memory: each byte is read and written, and counted once.
    Copied,
}

/// What a measurement proves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is more than the hardware carries.
    Impossible,
    /// It is too slow under every reading of what is assumed.
    Low,
    /// The input does not decide it.
    Inconclusive,
    /// It is what a sound system gives.
    Healthy,
}

/// A single fault that would give about the measured figure.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// A fixed name for such a fault, like `link-width`.
    pub kind: &'static str,
    /// The fault, in words that may change between versions.
    pub message: String,
    /// Where it could be.
    pub devices: Vec<String>,
}

/// A fault that a line of a log shows.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LogFinding {
    /// Such as `socket-fallback` or `gdr-off`, which `topo explain` describes.
    pub rule: &'static str,
    /// How grave it is.
    pub level: Level,
    /// The hosts, as the log names them. Empty where it is of the whole run.
    pub devices: Vec<String>,
    /// The problem, in words that may change between versions.
    pub message: String,
    /// The log that shows it.
    pub file: String,
    /// The line there, counted from 1.
    pub line: usize,
}

impl Measurement {
    fn of(group: &Group) -> Self {
        let verdict = match group.verdict {
            verify::Verdict::Impossible => Verdict::Impossible,
            verify::Verdict::Low => Verdict::Low,
            verify::Verdict::Inconclusive => Verdict::Inconclusive,
            verify::Verdict::Healthy => Verdict::Healthy,
        };
        let direction = match group.convention {
            Convention::Busbw => Direction::Busbw,
            Convention::OneWay => Direction::OneWay,
            Convention::Bidirectional => Direction::Bidirectional,
            Convention::OneOfTwoWays => Direction::OneOfTwoWays,
            Convention::Shared => Direction::Shared,
            Convention::Copied => Direction::Copied,
        };
        Self {
            test: group.test.clone(),
            ran_on: group.ran_on.clone(),
            direction,
            measured: group.measured.median,
            expected: group.expected,
            certainty: Certainty::of(group.certainty),
            verdict,
            causes: group.diagnosis.causes.iter().map(Cause::of).collect(),
        }
    }
}

impl Cause {
    fn of(cause: &verify::Cause) -> Self {
        Self {
            kind: cause.fault.kind().name(),
            message: cause.fault.to_string(),
            devices: cause.devices.clone(),
        }
    }
}

impl LogFinding {
    fn of(finding: &verify::Finding) -> Self {
        Self {
            rule: finding.evidence.rule().name(),
            level: Level::of(finding.evidence.level()),
            devices: finding.hosts.clone(),
            message: findings::message(finding),
            file: finding.line.source.name.clone(),
            line: finding.line.line(),
        }
    }
}
