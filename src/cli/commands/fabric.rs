//! The survey of a fabric dump.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use crate::analysis::question::fabric::{Survey, survey};
use crate::cli::Status;
use crate::cli::output::{Output, warn};
use crate::input::{self, Error, limits, source};
use crate::model::fabric::CablePlan;
use crate::model::named_enum;
use crate::report::{self, json};
use crate::units::names;

named_enum!(FabricFormat, "format" {
    Text = "text",
    Json = "json",
    Markdown = "markdown",
    Html = "html",
    Csv = "csv",
    Hosts = "hosts",
});

/// Say what a dumped fabric is, and which cables to fix
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ibnetdiscover | topo fabric -
  topo fabric dump.txt --plan cables.csv --format csv -o work.csv
  srun --exclude \"$(topo fabric dump.txt --format hosts)\" …")]
pub struct Fabric {
    /// The output of ibnetdiscover, iblinkinfo or lldpcli, a topology.conf, a CSV of cables, or -
    dump: PathBuf,
    /// The cables that there should be: StartDevice, StartPort, EndDevice, EndPort, Speed
    #[arg(long, value_name = "CABLES.csv")]
    plan: Option<PathBuf>,
    /// Exit with 1 on any finding, and on a dump that is cut short or shows no cable
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    output: Output<FabricFormat>,
}

impl Fabric {
    pub fn run(self) -> Result<Status> {
        let dump = source::read(&self.dump, limits::DUMP_BYTES).map_err(Error::from)?;
        let fabric = input::fabric::read(&dump)?;
        let plan = self.plan.as_deref().map(read_plan).transpose()?;
        let survey = survey(&fabric, plan.as_ref()).map_err(Error::from)?;
        let extent = self.output.extent();
        let text = match self.output.format() {
            Some(FabricFormat::Csv) => with_warnings(&survey, report::fabric::csv),
            Some(FabricFormat::Hosts) => with_warnings(&survey, |it| host_list(it.faulty_hosts())),
            Some(FabricFormat::Html) => report::fabric::page(&survey, extent, self.output.units),
            _ => self.output.render(
                || report::fabric::document(&survey, extent, self.output.units),
                || json::fabric::Fabric::from(&survey),
            ),
        };
        self.output.write(&text)?;
        Ok(Status::objecting_if(self.exit_code && !survey.is_sound()))
    }
}

fn read_plan(path: &Path) -> Result<CablePlan, Error> {
    input::fabric::read_plan(&source::read(path, limits::DUMP_BYTES)?)
}

/// For the formats that have no place to say that the dump is cut short.
fn with_warnings(survey: &Survey, render: fn(&Survey) -> String) -> String {
    for doubt in report::fabric::doubts(survey.fabric) {
        warn(&doubt);
    }
    render(survey)
}

/// A host chooses its own name, so one that a shell or Slurm would read as more is left out.
pub fn host_list(hosts: Vec<&str>) -> String {
    let is_plain = |name: &&str| names::is_plain_host(name);
    let (hosts, odd): (Vec<_>, Vec<_>) = hosts.into_iter().partition(is_plain);
    for name in odd {
        warn(&format!(
            "`{name}` has a fault too, but its name cannot be written in a host list"
        ));
    }
    if hosts.is_empty() {
        return String::new();
    }
    names::host_list(&hosts) + "\n"
}
