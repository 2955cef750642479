//! Commands that look at one system.

use anyhow::Result;
use clap::Args;

use crate::analysis::question::load;
use crate::analysis::question::load::Pattern;
use crate::analysis::question::matrix;
use crate::analysis::question::overview;
use crate::analysis::question::path;
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::Subject;
use crate::cli::output::Output;
use crate::cli::progress::with_spinner;
use crate::model::Transport;
use crate::report::{self, json, matrix::Show};

/// Name the bottleneck, and the bandwidth to expect on each way out of a GPU
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo analyze hgx-a100
  topo analyze node.toml --set 'nic*.speed=400Gbps'
  nvidia-smi topo -m | topo analyze - --gpu h100-sxm")]
pub struct Analyze {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    output: Output,
}

impl Analyze {
    pub fn run(self) -> Result<Status> {
        let system = self.subject.system_or_bare_fabric()?;
        let overview = with_spinner(|| overview::overview(&system)).waived()?;
        self.output.print(
            || report::analyze::document(&overview, self.output.extent(), self.output.units),
            || json::analyze::Analysis::from(&overview),
        )
    }
}

/// Follow one transfer hop by hop, from line rate to expected
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo path hgx-a100 gpu0 nic7
  topo path l40s-2-2-4 gpu0 gpu1 --via pcie
  topo path hgx-h100 gpu0 network")]
pub struct Path {
    #[command(flatten)]
    subject: Subject,
    /// A device, a memory such as gpu0.mem, or `network`
    #[arg(id = "a", value_name = "FROM", help_heading = None)]
    from: String,
    /// The other end
    #[arg(id = "b", value_name = "TO", help_heading = None)]
    to: String,
    /// Take this transport, and not the first that is available
    #[arg(long, value_name = "TRANSPORT", value_parser = one_of::<Transport>(), ignore_case = true, help_heading = None)]
    via: Option<Transport>,
    #[command(flatten)]
    output: Output,
}

impl Path {
    pub fn run(self) -> Result<Status> {
        let path = path::path(&self.subject.system()?, &self.from, &self.to, self.via)?;
        self.output.print(
            || report::path::document(&path, self.output.units),
            || json::path::Path::from(&path),
        )
    }
}

/// Show every GPU and NIC against every other, like `nvidia-smi topo -m`
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo matrix dgx-1-v100
  topo matrix dgx-1-v100 --bandwidth
  topo matrix dgx-1-v100 --bandwidth=expected")]
pub struct Matrix {
    /// Show one-way rates in place of classes
    #[arg(long, value_name = "BASIS", value_parser = one_of::<Show>(), ignore_case = true, num_args = 0..=1, require_equals = true, default_missing_value = "nominal")]
    bandwidth: Option<Show>,
    /// In a cluster, the node to show [default: the first]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    output: Output,
}

impl Matrix {
    pub fn run(self) -> Result<Status> {
        let system = self.subject.system()?;
        let node = system.node_or_first(self.node.as_deref())?;
        let matrix = matrix::matrix(&system, node)?;
        let show = self.bandwidth.unwrap_or(Show::Class);
        self.output.print(
            || report::matrix::document(&matrix, show, self.output.extent(), self.output.units),
            || json::matrix::Matrix::from(&matrix),
        )
    }
}

/// Run flows together, and see who shares what
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo load hgx-a100 cpu0:gpu0 cpu0:gpu1 gpu2:network
  topo load hgx-a100 'gpu[1-7]:gpu0'
  topo load pex89104 --pattern host-to-gpu --pattern gpu-to-network")]
pub struct Load {
    /// Add a named set of flows
    #[arg(long, value_parser = one_of::<Pattern>(), ignore_case = true)]
    pattern: Vec<Pattern>,
    /// Send flows between devices by this transport
    #[arg(long, value_name = "TRANSPORT", value_parser = one_of::<Transport>(), ignore_case = true)]
    via: Option<Transport>,
    #[command(flatten)]
    subject: Subject,
    /// Flows; ranges spread as in links
    #[arg(value_name = "FROM:TO", required_unless_present = "pattern", help_heading = None)]
    flows: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Load {
    pub fn run(self) -> Result<Status> {
        let system = self.subject.system()?;
        let load = load::load(&system, &self.flows, &self.pattern, self.via)?;
        self.output.print(
            || report::load::document(&load, self.output.extent(), self.output.units),
            || json::load::Load::from(&load),
        )
    }
}
