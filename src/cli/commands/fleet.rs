//! The command that sorts many machines by their hardware.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::fabric::host_list;
use crate::analysis::question::census::Census;
use crate::cli::Status;
use crate::cli::options::CaptureHints;
use crate::cli::output::{Output, warn};
use crate::cli::progress::with_progress;
use crate::model::named_enum;
use crate::report;

const MOST_WARNINGS: usize = 3;

named_enum!(FleetFormat, "format" {
    Text = "text",
    Json = "json",
    Markdown = "markdown",
    Html = "html",
    Hosts = "hosts",
});

/// Group equal machines, and say how the odd ones differ
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo fleet captures/                  a file for each host, or a folder of captures for each
  topo fleet node*.xml --exit-code
  topo fleet captures/ --format hosts   the odd hosts, as a host list
  pdsh -w 'node[01-64]' nvidia-smi topo -m 2>&1 | topo fleet -")]
pub struct Fleet {
    /// Captures, folders, the output of pdsh, clush or dshbak, or - for standard input
    #[arg(value_name = "FILE-OR-FOLDER", required = true)]
    inputs: Vec<PathBuf>,
    /// Exit with 1 if there is more than one group, or a host of a paste gave no capture
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    hints: CaptureHints,
    #[command(flatten)]
    output: Output<FleetFormat>,
}

impl Fleet {
    pub fn run(self) -> Result<Status> {
        let hints = self.hints.hints();
        let Census {
            fleet,
            unreadable,
            conflicts,
        } = with_progress(|progress| {
            Census::of(&self.inputs, &hints, report::unreadable::message, progress)
        })?;
        for conflict in conflicts.iter().take(MOST_WARNINGS) {
            warn(conflict);
        }
        if conflicts.len() > MOST_WARNINGS {
            let more = conflicts.len() - MOST_WARNINGS;
            warn(&format!(
                "and {more} more; `topo import` shows all of one host"
            ));
        }
        let failed = report::fleet::failed_hosts(&unreadable);
        let text = match self.output.format() {
            Some(FleetFormat::Hosts) => {
                if !report::fleet::has_a_majority(&fleet) {
                    warn("no kind of host has a majority, so those listed may be the sound ones");
                }
                host_list(report::fleet::hosts_to_look_at(&fleet, &unreadable))
            }
            _ => self.output.render(
                || report::fleet::document(&fleet, &unreadable, self.output.extent()),
                || report::json::fleet::Fleet::new(&fleet, &unreadable),
            ),
        };
        self.output.write(&text)?;
        let is_uneven = fleet.groups.len() > 1 || !failed.is_empty();
        Ok(Status::objecting_if(self.exit_code && is_uneven))
    }
}
