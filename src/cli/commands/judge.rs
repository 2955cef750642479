//! Commands that pass or fail a system.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::analysis::check;
use crate::cli::Status;
use crate::cli::options::Reading;
use crate::cli::output::{Output, print};
use crate::input::spec::Spec;
use crate::input::{limits, source};
use crate::model::named_enum;
use crate::report;

named_enum!(CheckFormat, "format" { Text = "text", Json = "json", Markdown = "markdown", Junit = "junit", Github = "github" });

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
        let systems = self.systems.iter().map(|name| self.reading.system(name)).collect::<Result<Vec<_>, _>>()?;
        let check = check::check(
            &self.systems.iter().map(|name| name.replace(char::is_control, " ")).zip(&systems).collect::<Vec<_>>(),
            &spec,
        )?;
        match self.output.format() {
            Some(CheckFormat::Junit) => print(&report::ci::junit(&check, self.output.units)?),
            Some(CheckFormat::Github) => print(&report::ci::github(&check, self.output.units)),
            _ => self.output.print(&report::check::report(&check, self.output.units)),
        }?;
        Ok(Status::objecting_if(!check.passed()))
    }
}
