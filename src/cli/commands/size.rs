//! The search for the cheapest design.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::analysis::question::diff::job_rows;
use crate::analysis::what_if::size::{self, Choices, Sizing};
use crate::catalog::values;
use crate::cli::Status;
use crate::cli::options::{Pricing, flag};
use crate::cli::output::{Format, Output, print, warn};
use crate::cli::progress::{with_progress, with_spinner};
use crate::cli::relative::seen_from;
use crate::input::spec::Spec;
use crate::input::{Error, limits, source};
use crate::report::picture::Picture;
use crate::report::{self, json};

/// Find the cheapest cluster that meets a spec; exit with 1 if none does
#[derive(Debug, Args)]
#[command(after_help = "\
It searches the number of nodes, the NICs' speed, the switch, the layout and the oversubscription.

Examples:
  topo size --spec rfp.toml --from dgx-h100 --from quote.toml --prices prices.toml -o cluster.toml
  topo size --require 'total_gpu_count >= 1000' --from dgx-b200 --oversubscription 1")]
#[command(mut_arg("path", |file| file.help("Write the winner as a topology file, or the report to a .html, .json or .md")))]
pub struct Size {
    /// The candidates, as for --from
    #[arg(value_name = "SYSTEM")]
    systems: Vec<String>,
    /// A file of requirements, as for `check`
    #[arg(long, value_name = "FILE", required_unless_present = "require")]
    spec: Option<PathBuf>,
    /// One more requirement
    #[arg(long, value_name = "EXPR")]
    require: Vec<String>,
    /// Also fail on a rule, or on all `warnings` or `notes`
    #[arg(long, value_name = "RULE")]
    deny: Vec<String>,
    /// A node or a rack to build it of [default: the built-ins that have a price, or else all]
    #[arg(long, value_name = "SYSTEM", num_args = 1..)]
    from: Vec<String>,
    /// A switch to choose from [default: the catalog's and the candidate's own]
    #[arg(long, value_name = "PART")]
    switch: Vec<String>,
    /// A ratio to choose from
    #[arg(long, value_name = "RATIO", default_values_t = Choices::RATIOS.map(|it| it.to_string()))]
    oversubscription: Vec<String>,
    /// The largest cluster to try
    #[arg(long, value_name = "N", default_value_t = Choices::MOST_NODES as u32)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=limits::NODES.most as i64))]
    max_nodes: u32,
    #[command(flatten)]
    pricing: Pricing,
    #[command(flatten)]
    output: Output,
}

impl Size {
    pub fn run(self) -> Result<Status> {
        let mut spec = match &self.spec {
            Some(path) => Spec::read(&source::read(path, limits::FILE_BYTES)?)?,
            None => Spec::default(),
        };
        spec.add_flags(&self.require, &self.deny);
        let names = [&self.systems[..], &self.from].concat();
        let candidates = size::candidates(&names, |plan| self.pricing.apply(plan))?;
        let mut ratios = Vec::new();
        for text in &self.oversubscription {
            ratios.push(flag("--oversubscription", text, values::ratio)?);
        }
        let choices = Choices::new(self.max_nodes as usize, &self.switch, &ratios)?;
        let sizing = with_progress(|progress| size::size(&candidates, &spec, &choices, progress))?;
        match self.output.destination.path() {
            Some(path) if self.output.destination.format::<Format>().is_none() => {
                self.write_winner(path, &sizing)?;
                if path != Path::new("-") || sizing.winner().is_none() {
                    print(&self.report(&sizing, &spec)?)?;
                }
            }
            _ => {
                self.output.write(&self.report(&sizing, &spec)?)?;
            }
        }
        Ok(Status::objecting_if(sizing.winner().is_none()))
    }

    fn write_winner(&self, path: &Path, sizing: &Sizing) -> Result<Status> {
        let Some(winner) = sizing.winner() else {
            warn("no design passes, so no file is written");
            return Ok(Status::Fine);
        };
        let candidate = seen_from(path, &winner.system)?;
        let file = report::size::toml(winner, &candidate);
        self.output.destination.write(&file)
    }

    fn report(&self, sizing: &Sizing, spec: &Spec) -> Result<String, Error> {
        if self.output.format() == Some(Format::Html) {
            return with_spinner(|| self.page(sizing, spec));
        }
        Ok(self.output.render(
            || report::size::document(sizing, self.output.extent(), self.output.units),
            || json::size::Sizing::from(sizing),
        ))
    }

    fn page(&self, sizing: &Sizing, spec: &Spec) -> Result<String, Error> {
        let units = self.output.units;
        let (mut systems, mut pictures) = (Vec::new(), Vec::new());
        for design in report::size::explained(sizing) {
            let system = design.plan.build()?;
            pictures.push(Picture::of(&system, report::size::title(design), units));
            systems.push(system);
        }
        let jobs = job_rows(&systems, &spec.jobs);
        Ok(report::decision::of_designs(
            sizing, &jobs, &pictures, units,
        ))
    }
}
