//! Commands that pass or fail a system.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::analysis::question::check;
use crate::analysis::what_if::verify;
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::{Reading, Subject};
use crate::cli::output::{Output, warn};
use crate::cli::progress::with_progress;
use crate::input::disk;
use crate::input::kind::FileKind;
use crate::input::spec::Spec;
use crate::input::{capture_folder, limits, log, source};
use crate::model::{Operation, named_enum};
use crate::report::{self, change::shell_word};
use crate::units::BadValue;

named_enum!(CheckFormat, "format" { Text = "text", Json = "json", Markdown = "markdown", Html = "html", Junit = "junit", Github = "github", Prometheus = "prometheus" });

/// Hold systems against a spec and the rules; exit with 1 if one fails
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo check quote.toml
  topo check quote.toml --require 'gpu_to_gpu >= 600 GB/s bidirectional'
  topo check quotes/*.toml --spec rfp.toml --deny warnings --format junit")]
pub struct Check {
    /// Files, built-ins or captures
    #[arg(value_name = "SYSTEM", required = true)]
    systems: Vec<String>,
    /// A file of requirements; with it, only its own waivers count
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// One more requirement
    #[arg(long, value_name = "EXPR")]
    require: Vec<String>,
    /// Also fail on a rule, or on all `warnings` or `notes`; errors always fail
    #[arg(long, value_name = "RULE")]
    deny: Vec<String>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output<CheckFormat>,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let mut spec = match &self.spec {
            Some(path) => Spec::read(&source::read(path, limits::FILE_BYTES)?)?,
            None => Spec::default(),
        };
        spec.add_flags(&self.require, &self.deny);
        let systems = self
            .systems
            .iter()
            .map(|name| self.reading.system_or_bare_fabric(name))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(folder) = capture_folder::holding(&self.systems) {
            warn(&format!(
                "each file is checked as a system of its own; if they are captures of one machine, \
                 give their folder `{}`, or merge them with `topo import`",
                folder.display()
            ));
        }
        let check = check::check(
            &self
                .systems
                .iter()
                .map(|name| name.replace(char::is_control, " "))
                .zip(&systems)
                .collect::<Vec<_>>(),
            &spec,
        )?;
        let text = match self.output.format() {
            Some(CheckFormat::Junit) => report::ci::junit(&check, self.output.units)?,
            Some(CheckFormat::Github) => report::ci::github(&check, self.output.units),
            Some(CheckFormat::Prometheus) => report::prometheus::textfile(&check),
            _ => self.output.render(
                || report::check::document(&check, self.output.units),
                || report::json::check::Check::from(&check),
            ),
        };
        self.output.write(&text)?;
        Ok(Status::objecting_if(!check.passed()))
    }
}

/// Say whether a benchmark's figures are the ones to expect, and if not, why
#[derive(Debug, Args)]
#[command(
    after_help = "Reads nccl-tests, rccl-tests, the lines of NCCL_DEBUG=INFO in any log, nvbandwidth, bandwidthTest,
p2pBandwidthLatencyTest, rocm-bandwidth-test and ib_write_bw, and shows use from `dcgmi dmon` and
dcgm-exporter. Exits with 1 if a figure is low or impossible, or a run failed or gave wrong results.

Examples:
  topo verify dgx-h100 all_reduce.log
  topo verify node.toml all_gather.log --op all-gather
  topo verify node.toml training-job.log
  topo verify dgx-h100 pairwise-logs/
  topo verify dgx-h100 --measured 'all_reduce=365 GB/s'"
)]
pub struct Verify {
    /// A figure without a log, by its metric: 'host_to_gpu=26 GB/s one-way'
    #[arg(long, value_name = "METRIC=RATE")]
    measured: Vec<String>,
    /// The collective, for a log that does not tell
    #[arg(long, value_name = "OP", value_parser = one_of::<Operation>(), ignore_case = true)]
    #[arg(alias = "operation")]
    op: Option<Operation>,
    #[command(flatten)]
    subject: Subject,
    /// Benchmark output, folders of it, or - for standard input
    #[arg(value_name = "LOG", help_heading = None)]
    logs: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Verify {
    pub fn run(self) -> Result<Status> {
        self.check_order()?;
        let log = with_progress(|progress| log::read_all(&self.logs, &[], self.op, progress))?;
        let verification = with_progress(|progress| {
            let read = |loader: &mut _| self.subject.plan_by(loader);
            verify::read_and_verify(read, &log, &self.measured, progress)
        })?;
        self.output.print(
            || report::verify::document(&verification, self.output.extent(), self.output.units),
            || report::json::verify::Verification::from(&verification),
        )?;
        Ok(Status::objecting_if(verification.objects()))
    }

    /// People often start with the log.
    fn check_order(&self) -> Result<(), BadValue> {
        let first = &self.subject.name;
        let path = Path::new(first);
        let beginning = disk::is_file(path)
            .then(|| source::beginning(path))
            .flatten();
        let is_a_log = beginning.is_some_and(|text| FileKind::of(&text) == FileKind::Log);
        let is_alone = self.logs.is_empty() && self.measured.is_empty();
        if !is_a_log && !is_alone {
            return Ok(());
        }
        let example = if is_a_log || path.is_dir() {
            format!("dgx-h100 {}", shell_word(first))
        } else {
            format!("{} all_reduce.log", shell_word(first))
        };
        let error = BadValue::new("verify takes the system first, and then logs or --measured");
        Err(error.help(format!("as in `topo verify {example}`")))
    }
}
