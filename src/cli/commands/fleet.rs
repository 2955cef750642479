//! The command that sorts many machines by their hardware.

use std::mem;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::analysis::question::diff::{self, Member};
use crate::cli::Status;
use crate::cli::options::CaptureHints;
use crate::cli::output::{Output, warn};
use crate::cli::progress::with_progress;
use crate::input::capture::Hints;
use crate::input::fleet::{self, Gathered};
use crate::input::folder::Listing;
use crate::model::parallel::on_all_cores;
use crate::model::refine::group_by;
use crate::report;
use crate::units::BadValue;

const MOST_WARNINGS: usize = 3;

/// Group equal machines, and say how the odd ones differ
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo fleet captures/                  a file for each host, or a folder of captures for each
  topo fleet node*.xml --exit-code
  pdsh -w 'node[01-64]' nvidia-smi topo -m 2>&1 | topo fleet -")]
pub struct Fleet {
    /// Captures, folders, the output of pdsh, clush or dshbak, or - for standard input
    #[arg(value_name = "FILE-OR-FOLDER", required = true)]
    inputs: Vec<PathBuf>,
    /// Exit with 1 if there is more than one group
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    hints: CaptureHints,
    #[command(flatten)]
    output: Output,
}

impl Fleet {
    pub fn run(self) -> Result<Status> {
        let listing = Listing::of(&self.inputs)?;
        let mut gathered = with_progress(|progress| gather(listing, &self.hints.hints(), progress));
        let members = with_progress(|progress| build(&mut gathered, progress))?;
        let not_read = &gathered.unreadable;
        if members.is_empty() {
            let first = not_read.first().map(report::unreadable::message);
            let error = BadValue::new("no input describes a machine");
            return Err(error.help(first.unwrap_or_default()).into());
        }
        for conflict in gathered.conflicts.iter().take(MOST_WARNINGS) {
            warn(conflict);
        }
        if gathered.conflicts.len() > MOST_WARNINGS {
            let more = gathered.conflicts.len() - MOST_WARNINGS;
            warn(&format!(
                "and {more} more; `topo import` shows all of one host"
            ));
        }
        let fleet = with_progress(|progress| diff::fleet(members, progress))?;
        self.output.print(
            || report::fleet::document(&fleet, not_read),
            || report::json::fleet::Fleet::new(&fleet, not_read),
        )?;
        Ok(Status::objecting_if(
            self.exit_code && fleet.groups.len() > 1,
        ))
    }
}

fn gather(listing: Listing, hints: &Hints, progress: &dyn Fn(usize, usize)) -> Gathered {
    let batches = fleet::batches(&listing);
    let mut all = Gathered {
        unreadable: listing.unreadable,
        ..Gathered::default()
    };
    for gathered in on_all_cores(&batches, progress, |it| Gathered::from_batch(it, hints)) {
        all.append(gathered);
    }
    let pasted = fleet::by_host(&mem::take(&mut all.pasted));
    for gathered in on_all_cores(&pasted, progress, |it| Gathered::from_pieces(it, hints)) {
        all.append(gathered);
    }
    all
}

/// Builds each distinct description once. Those that fail are added to the unreadable.
fn build(gathered: &mut Gathered, progress: &dyn Fn(usize, usize)) -> Result<Vec<Member>> {
    let names = fleet::host_names(&gathered.machines)?;
    let named = gathered.machines.iter().zip(names);
    let distinct = group_by(named, |&(machine, _)| machine.key());
    let systems = on_all_cores(&distinct, progress, |alike| alike[0].0.build());
    let mut members = Vec::new();
    for (alike, system) in distinct.into_iter().zip(systems) {
        match system {
            Ok(system) => members.push(Member {
                hosts: alike.into_iter().flat_map(|(_, names)| names).collect(),
                system,
            }),
            Err(error) => {
                let each = alike.iter().map(|(it, _)| it.unreadable(error.clone()));
                gathered.unreadable.extend(each);
            }
        }
    }
    Ok(members)
}
