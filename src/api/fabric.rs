//! The survey of a fabric dump.

use super::{Finding, Input};
use crate::analysis::question::fabric::survey;
use crate::input::{self, Error, limits};
use crate::report::{self, json};

/// Finds the cables to fix in a dump. `plan` lists those that there should be, as for `--plan`.
///
/// ```
/// let fabric = topo::fabric(&topo::Input::file("tests/fabrics/ibnetdiscover.txt"), None)?;
/// for finding in fabric.findings() {
///     println!("{}: {}", finding.message, finding.next_step);
/// }
/// assert!(fabric.faulty_hosts().contains(&"gpu03".to_owned()));
/// # Ok::<(), topo::Error>(())
/// ```
///
/// # Errors
/// If the dump or the plan cannot be read.
pub fn fabric(dump: &Input, plan: Option<&Input>) -> Result<Fabric, Error> {
    let fabric = input::fabric::read(&dump.source(limits::DUMP_BYTES)?)?;
    let read_plan = |plan: &Input| input::fabric::read_plan(&plan.source(limits::DUMP_BYTES)?);
    let survey = survey(&fabric, plan.map(read_plan).transpose()?.as_ref())?;
    let findings = survey.faults.iter().map(|it| Finding::of(&it.finding));
    Ok(Fabric {
        findings: findings.collect(),
        faulty_hosts: survey.faulty_hosts().into_iter().map(Into::into).collect(),
        oversubscription: survey.worst_leaf.map(|(_, ratio)| ratio),
        dump_problems: report::fabric::doubts(&fabric),
        json: json::render(&json::fabric::Fabric::from(&survey)),
    })
}

/// What a dump's fabric is, and what to fix in it.
// A survey borrows its dump, so the answers are taken from it at once.
#[derive(Debug, Clone)]
pub struct Fabric {
    findings: Vec<Finding>,
    faulty_hosts: Vec<String>,
    oversubscription: Option<f64>,
    dump_problems: Vec<String>,
    json: String,
}

impl Fabric {
    /// The worst first.
    pub fn findings(&self) -> Vec<Finding> {
        self.findings.clone()
    }

    /// Those with a fault in their own cables. A host chooses its own name, so quote it for a shell.
    pub fn faulty_hosts(&self) -> &[String] {
        &self.faulty_hosts
    }

    /// The largest down ÷ up of a leaf, by data rate. `None` without uplinks or rates.
    pub fn oversubscription(&self) -> Option<f64> {
        self.oversubscription
    }

    /// For people: how the dump is cut short or damaged. The other answers are then of the rest.
    pub fn dump_problems(&self) -> &[String] {
        &self.dump_problems
    }

    /// What `topo fabric --json` prints.
    pub fn to_json(&self) -> String {
        self.json.clone()
    }
}
