//! The list of commands.

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::commands::{
    bom, compare, draw, exchange, explore, fabric, fleet, improve, jobs, judge, reference, setup,
    size, workloads,
};
use super::{Status, bare_file, help};

const FIRST_STEPS: &str = "\
Try first:
  topo analyze hgx-h100              where is the bottleneck?
  topo diff l40s-2-2-4 hgx-a100      how do two systems compare?
  topo show dgx-h100                 what does it look like?
  topo new --from hgx-h100           a file to describe your own
  topo list                          the built-in systems";

/// Finds the bottleneck of a GPU server or cluster, and the bandwidth to expect.
#[derive(Debug, Parser)]
#[command(
    override_usage = "topo COMMAND …\n       topo FILE     analyzes a topology or a capture, or checks the cables of a fabric dump"
)]
#[command(name = "topo", version, after_help = FIRST_STEPS, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

macro_rules! commands {
    ($($variant:ident($arguments:ty) $(with $extra:expr)?,)+) => {
        #[derive(Debug, Subcommand)]
        enum Command {
            $($variant($arguments)),+
        }

        impl Command {
            fn run(self) -> Result<Status> {
                match self {
                    $(Self::$variant(command) => command.run($($extra)?)),+
                }
            }
        }
    };
}

commands! {
    Analyze(explore::Analyze),
    Show(draw::Show),
    Path(explore::Path),
    Matrix(explore::Matrix),
    Load(explore::Load),
    Collective(jobs::Collective),
    Place(jobs::Place),
    Train(workloads::Train),
    Serve(workloads::Serve),
    Diff(compare::Diff),
    Fleet(fleet::Fleet),
    Check(judge::Check),
    Verify(judge::Verify),
    Fabric(fabric::Fabric),
    Advise(improve::Advise),
    Faults(improve::Faults),
    Size(size::Size),
    Bom(bom::Bom),
    New(setup::New),
    Import(exchange::Import),
    Discover(exchange::Discover),
    Export(exchange::Export),
    Convert(reference::Convert),
    Explain(reference::Explain),
    List(reference::List),
    Schema(setup::Schema),
    Completions(setup::Completions) with Cli::command(),
    Man(setup::Man) with Cli::command(),
}

impl Cli {
    pub fn of_this_process() -> Result<Self> {
        let is_command = |word: &str| word == "help" || Command::has_subcommand(word);
        let words = bare_file::with_its_command(std::env::args_os().collect(), is_command)?;
        Ok(Self::from_arg_matches(
            &help::grouped(Self::command()).get_matches_from(words),
        )?)
    }

    pub fn run(self) -> Result<Status> {
        match self.command {
            Some(command) => command.run(),
            None => super::output::print(
                &help::grouped(Self::command())
                    .render_help()
                    .ansi()
                    .to_string(),
            ),
        }
    }
}
