//! The search for the cheapest design.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use crate::analysis::question::diff::job_rows;
use crate::analysis::what_if::size::{self, Choices, Design, Sizing};
use crate::catalog::builtins;
use crate::cli::Status;
use crate::cli::options::Pricing;
use crate::cli::output::{Format, Output, print, warn};
use crate::cli::progress::{with_progress, with_spinner};
use crate::input::spec::Spec;
use crate::input::{Error, limits, source};
use crate::report::picture::Picture;
use crate::report::{self, json};
use crate::units::BadValue;

/// Find the cheapest cluster that meets a spec; exit with 1 if none does
#[derive(Debug, Args)]
#[command(after_help = "\
It searches the number of nodes, the NICs' speed, the switch, the layout and the oversubscription.

Examples:
  topo size --spec rfp.toml --from dgx-h100 --from quote.toml --prices prices.toml -o cluster.toml
  topo size --require 'total_gpu_count >= 1000' --from dgx-b200 --oversubscription 1")]
#[command(mut_arg("path", |file| file.help("Write the winner to a file, as a topology")))]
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
    #[arg(long, value_name = "RATIO", default_values = ["1", "2", "3", "4"])]
    oversubscription: Vec<String>,
    /// The largest cluster to try
    #[arg(long, value_name = "N", default_value_t = 16_384)]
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
        let choices = Choices::new(
            self.max_nodes as usize,
            &self.switch,
            &self.oversubscription,
        )?;
        let sizing = with_progress(|progress| size::size(&candidates, &spec, &choices, progress))?;
        let status = Status::objecting_if(sizing.winner().is_none());
        match (self.output.destination.path(), sizing.winner()) {
            (Some(path), Some(winner)) => {
                self.output
                    .write(&report::size::toml(winner, &self.seen_from(path, winner)?))?;
                if path == Path::new("-") {
                    return Ok(status);
                }
            }
            (Some(_), None) => warn("no design passes, so no file is written"),
            (None, _) => {}
        }
        if self.output.format() == Some(Format::Html) {
            print(&with_spinner(|| self.page(&sizing, &spec))?)?;
            return Ok(status);
        }
        // -o is for the winner, so the report goes to the terminal in any case.
        print(&self.output.render(
            || report::size::document(&sizing, self.output.extent(), self.output.units),
            || json::size::Sizing::from(&sizing),
        ))?;
        Ok(status)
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

    /// How a file at `output` names the design's candidate.
    fn seen_from(&self, output: &Path, design: &Design) -> Result<String> {
        let candidate = Path::new(&design.system);
        if !candidate.is_file() && builtins::find(&design.system).is_some() {
            return Ok(design.system.clone());
        }
        if design.system == "-" || !candidate.is_file() {
            let message = format!("a topology file cannot name `{}`", design.system);
            return Err(BadValue::new(message)
                .help("save the candidate as a file")
                .into());
        }
        let folder = output.parent().filter(|it| !it.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).canonicalize();
        let folder = folder.with_context(|| format!("cannot write `{}`", output.display()))?;
        let path = relative(&candidate.canonicalize()?, &folder);
        let path = path.to_string_lossy();
        // In a file, a built-in's name goes before a file's.
        let prefix = if builtins::find(&path).is_some() {
            "./"
        } else {
            ""
        };
        Ok(format!("{prefix}{path}"))
    }
}

/// Both are canonical.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let pairs = file.components().zip(folder.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    up.chain(file.components().skip(shared)).collect()
}
