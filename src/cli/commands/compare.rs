//! Commands that hold systems against each other.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::analysis::question::diff;
use crate::cli::Status;
use crate::cli::options::Reading;
use crate::cli::output::Output;
use crate::input::spec::Spec;
use crate::input::{limits, source};
use crate::model::{System, named_enum};
use crate::report::{
    self,
    picture::{Picture, page},
};
use crate::units::BadValue;

named_enum!(DiffFormat, "format" { Text = "text", Json = "json", Markdown = "markdown", Html = "html" });

/// A fleet's page draws only its first systems.
const MOST_PICTURES: usize = 8;

/// Compare systems, or one system before and after edits
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo diff l40s-2-2-4 hgx-a100
  topo diff hgx-a100 --set 'nic*.speed=400Gbps'
  topo diff quote.toml delivered.xml --exit-code
  topo diff quotes/*.toml --spec rfp.toml --format html -o decision.html
  topo diff fleet/*.xml")]
#[command(alias = "compare")]
pub struct Diff {
    /// Files, built-ins or captures; ratios are over the first
    #[arg(value_name = "SYSTEM", required = true)]
    systems: Vec<String>,
    /// Exit with 1 if the hardware differs; names and prices do not count
    #[arg(long)]
    exit_code: bool,
    /// Also hold them against this spec's requirements, and rank them by its jobs
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output<DiffFormat>,
}

impl Diff {
    pub fn run(self) -> Result<Status> {
        let edits = &self.reading.edits;
        let (labels, systems): (Vec<String>, Vec<System>) = match &self.systems[..] {
            [_] if !edits.any() => {
                return Err(
                    BadValue::new("there is only one system, so nothing to compare")
                        .help("name a second, or add an edit such as --set 'nic*.speed=400Gbps'")
                        .into(),
                );
            }
            [name] => {
                let plan = self.reading.unedited(name)?;
                // `--nodes` with other edits says where they happen; alone it is the change.
                let before = if edits.change_hardware() {
                    edits.copies(plan.clone())?
                } else {
                    plan.clone()
                };
                (
                    vec!["before".to_owned(), "after".to_owned()],
                    vec![before.build()?, edits.apply(plan)?.build()?],
                )
            }
            names => (
                labels(names),
                names
                    .iter()
                    .map(|name| self.reading.system_or_bare_fabric(name))
                    .collect::<Result<_, _>>()?,
            ),
        };
        let mut diff = diff::diff(&systems.iter().collect::<Vec<_>>());
        if let Some(path) = &self.spec {
            let spec = Spec::read(&source::read(path, limits::FILE_BYTES)?)?;
            diff.try_spec(&spec, &systems, &labels)?;
        }
        let units = self.output.units;
        let names = report::diff::Names {
            labels: &labels,
            is_an_edit: self.systems.len() == 1,
        };
        let document = || report::diff::document(&diff, names, self.output.extent(), units);
        if self.output.format() == Some(DiffFormat::Html) {
            let drawn = systems.iter().zip(&labels).take(MOST_PICTURES);
            let pictures = Vec::from_iter(
                drawn.map(|(system, name)| Picture::of(system, name.clone(), units)),
            );
            // Before and after an edit, there is nothing to order.
            let page = if self.spec.is_some() && !names.is_an_edit {
                report::decision::of_quotes(&diff, &labels, &pictures, units)
            } else {
                page::comparison(&pictures, document())
            };
            self.output.write(&page)?;
        } else {
            let json = || report::json::diff::Diff::new(&diff, &labels);
            self.output.write(&self.output.render(document, json))?;
        }
        Ok(Status::objecting_if(self.exit_code && !diff.all_match()))
    }
}

/// File names without their folders, unless that makes two the same.
fn labels(names: &[String]) -> Vec<String> {
    let short = |name: &String| {
        Path::new(name)
            .file_name()
            .map_or(name.clone(), |name| name.to_string_lossy().into_owned())
    };
    let is_clear = |name: &String| {
        names
            .iter()
            .all(|other| other == name || short(other) != short(name))
    };
    names
        .iter()
        .map(|name| {
            if is_clear(name) {
                short(name)
            } else {
                name.clone()
            }
            .replace(char::is_control, " ")
        })
        .collect()
}
