//! Commands that try many variants of a system.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;

use crate::analysis::what_if::{advise, faults};
use crate::cli::Status;
use crate::cli::options::{Jobs, Subject};
use crate::cli::output::Output;
use crate::cli::progress::with_progress;
use crate::cli::relative::seen_from;
use crate::report::{self, json};

/// Try real upgrades, and rank them by what they gain
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo advise hgx-a100
  topo advise quote.toml --metric gpu_to_network_all
  topo advise quote.toml --step 1 -o better.toml")]
pub struct Advise {
    /// Rank by this bandwidth only (`topo list metrics`)
    #[arg(long, value_name = "METRIC", conflicts_with = "spec")]
    metric: Option<String>,
    /// Print the change with this number in the table, as a topology file
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["json", "format"])]
    step: Option<NonZeroUsize>,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    output: Output,
}

impl Advise {
    pub fn run(self) -> Result<Status> {
        let metric = self
            .metric
            .as_deref()
            .map(advise::metric_named)
            .transpose()?;
        let (plan, jobs) = (self.subject.plan()?, self.jobs.read()?);
        let advice = with_progress(|progress| advise::advise(&plan, metric, &jobs, progress))?;
        if let Some(step) = self.step {
            let Some(trial) = advice.helpful.get(step.get() - 1) else {
                bail!(
                    "there is no step {step}: the advice has {}",
                    advice.helpful.len()
                );
            };
            let system = match self.output.destination.path() {
                Some(path) => seen_from(path, &self.subject.name)?,
                None => self.subject.name.clone(),
            };
            let file = report::advise::file(&trial.proposal, &self.file_head(&system));
            return self.output.destination.write(&file);
        }
        self.output.print(
            || report::advise::document(&advice, self.output.extent(), self.output.units),
            || json::advise::Advice::new(&advice, &self.file_head(&self.subject.name)),
        )
    }

    /// The start of a file that describes the system as it is.
    fn file_head(&self, system: &str) -> String {
        let extends = format!("extends = {}\n", toml::Value::from(system));
        if self.subject.reading.edits.any() {
            format!("# Give the same flags as now.\n{extends}")
        } else {
            extends
        }
    }
}

/// Fail each device and link in turn, and show what is left
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo faults hgx-a100
  topo faults hgx-h100 --nodes 4 --json")]
pub struct Faults {
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    output: Output,
}

impl Faults {
    pub fn run(self) -> Result<Status> {
        let (plan, jobs) = (self.subject.plan()?, self.jobs.read()?);
        let faults = with_progress(|progress| faults::faults(&plan, &jobs, progress))?;
        self.output.print(
            || report::faults::document(&faults, self.output.extent(), self.output.units),
            || json::faults::Faults::from(&faults),
        )
    }
}
