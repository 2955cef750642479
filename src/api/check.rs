//! Holding a system to requirements.

use super::{Finding, Spec, System};
use crate::analysis::question::check;
use crate::input::Error;
use crate::input::spec::Obligation;
use crate::report::json;

impl System {
    /// Tests requirements such as `gpu_to_gpu >= 600 GB/s bidirectional`, as
    /// `topo check --require` does.
    ///
    /// # Errors
    /// If a requirement cannot be read, or selects no device.
    pub fn check(&self, requirements: &[&str]) -> Result<Check, Error> {
        let spec = requirements
            .iter()
            .fold(Spec::default(), |spec, line| spec.require(line));
        self.check_as(&self.model.header.name, &spec)
    }

    /// Holds the system against a spec, as `topo check --spec` does.
    ///
    /// ```
    /// let spec = topo::Spec::read(&topo::Input::text("rfp", "require = ['gpu_count >= 8']"))?;
    /// let spec = spec.require("gpu_memory >= 141 GB");
    /// let check = topo::System::load("hgx-a100")?.check_spec(&spec)?;
    /// let statuses: Vec<_> = check.results().iter().map(|it| it.status).collect();
    /// assert_eq!(statuses, [topo::Status::Pass, topo::Status::Fail]);
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a requirement cannot be read or selects no device, or a rule is unknown.
    pub fn check_spec(&self, spec: &Spec) -> Result<Check, Error> {
        self.check_as(&self.name, spec)
    }

    fn check_as(&self, label: &str, spec: &Spec) -> Result<Check, Error> {
        Ok(Check(check::check(
            &[(label.to_owned(), &self.model)],
            &spec.0,
        )?))
    }
}

/// The outcome of a check.
#[derive(Debug, Clone)]
pub struct Check(check::Check);

impl Check {
    /// Whether every `must` is known to hold or is waived, and no finding is an error or denied.
    pub fn passed(&self) -> bool {
        self.0.passed()
    }

    /// One for each requirement, in their order.
    pub fn results(&self) -> Vec<Outcome> {
        let outcomes = self.0.systems.iter().flat_map(|system| &system.results);
        outcomes.map(Outcome::of).collect()
    }

    /// What the rules found.
    pub fn findings(&self) -> Vec<Finding> {
        let checked = self.0.systems.iter().flat_map(|system| &system.findings);
        checked
            .map(|checked| Finding::of(&checked.finding))
            .collect()
    }

    /// The rules that cannot find their fault, as the input does not show enough. A pass says
    /// nothing of them.
    pub fn unchecked_rules(&self) -> Vec<&'static str> {
        let systems = self.0.systems.iter();
        systems.flat_map(|it| it.blind_rules.clone()).collect()
    }

    /// What `topo check --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::check::Check::from(&self.0))
    }
}

/// One requirement on the system.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The line.
    pub requirement: String,
    /// As the spec gives it.
    pub id: Option<String>,
    /// Not so for a `should`, which never fails the check.
    pub must: bool,
    /// Whether it holds.
    pub status: Status,
    /// By how much it is met, as a share of what is required; below zero where it is missed.
    pub margin: Option<f64>,
}

/// Whether a requirement holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is known to hold.
    Pass,
    /// A waiver excuses it.
    Waived,
    /// The input does not decide it, which is no pass.
    Unknown,
    /// It is known not to hold.
    Fail,
}

impl Outcome {
    pub(super) fn of(outcome: &check::Outcome) -> Self {
        let status = match outcome.status() {
            check::Status::Pass => Status::Pass,
            check::Status::Waived => Status::Waived,
            check::Status::Unknown => Status::Unknown,
            check::Status::Fail => Status::Fail,
        };
        Self {
            requirement: outcome.clause.line.text.clone(),
            id: outcome.clause.id.clone(),
            must: outcome.clause.obligation == Obligation::Must,
            status,
            margin: outcome.judgement.margin,
        }
    }
}
