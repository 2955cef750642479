//! Commands that need no system.

use anyhow::Result;
use clap::Args;

use crate::analysis::question::{convert, explain};
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::output::Output;
use crate::model::Operation;
use crate::report::{self, json, list::Topic};

/// Say what a datasheet figure or a link standard means
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo convert 'NVLink 4 x18'
  topo convert 400Gbps
  topo convert DDR5-4800
  topo convert '250 GB/s' --algbw all-reduce --ranks 8")]
pub struct Convert {
    /// Such as '600 GB/s bidirectional', 'PCIe 5.0 x16' or 'HBM3e 8 GT/s'
    #[arg(value_name = "RATE-OR-STANDARD", required = true)]
    words: Vec<String>,
    /// Take the rate as this collective's algbw, and give its busbw
    #[arg(long, value_name = "OP")]
    #[arg(value_parser = one_of::<Operation>(), ignore_case = true, requires = "ranks")]
    algbw: Option<Operation>,
    /// How many GPUs took part
    #[arg(long, value_name = "N", requires = "algbw", visible_alias = "gpus")]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    ranks: Option<u32>,
    #[command(flatten)]
    output: Output,
}

impl Convert {
    pub fn run(self) -> Result<Status> {
        let text = self.words.join(" ");
        let conversion = match self.algbw.zip(self.ranks) {
            Some((operation, ranks)) => convert::from_algbw(&text, operation, ranks as usize)?,
            None => convert::convert(&text)?,
        };
        self.output.print(
            || report::convert::document(&conversion, self.output.units),
            || json::convert::Conversion::from(&conversion),
        )
    }
}

/// List the built-in systems, or another part of the catalog
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo list
  topo list parts")]
pub struct List {
    /// What to list
    #[arg(value_parser = one_of::<Topic>(), ignore_case = true, default_value = "systems")]
    topic: Topic,
    #[command(flatten)]
    output: Output,
}

impl List {
    pub fn run(self) -> Result<Status> {
        self.output.print(
            || report::list::document(self.topic, self.output.units),
            || json::list::List::from(self.topic),
        )
    }
}

/// Explain a rule, a metric, a part or a link standard, with sources
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo explain acs-redirect
  topo explain gpu_to_network_all
  topo explain h100-sxm
  topo explain 'PCIe 5.0'")]
pub struct Explain {
    /// A name from `topo list rules`, `metrics`, `parts`, `links` or `systems`, or an efficiency
    /// factor
    #[arg(value_name = "NAME", required = true)]
    words: Vec<String>,
    #[command(flatten)]
    output: Output,
}

impl Explain {
    pub fn run(self) -> Result<Status> {
        let entry = explain::explain(&self.words.join(" "))?;
        self.output.print(
            || report::explain::document(&entry, self.output.units),
            || json::explain::Explanation::from(&entry),
        )
    }
}
