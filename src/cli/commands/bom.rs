//! The bill of materials.

use anyhow::Result;
use clap::Args;

use crate::analysis::question::bom::{self, Media, Rack};
use crate::catalog::cabling;
use crate::cli::Status;
use crate::cli::options::{Subject, flag};
use crate::cli::output::{Output, warn};

use crate::model::named_enum;
use crate::report::{self, json};

named_enum!(BomFormat, "format" { Text = "text", Json = "json", Markdown = "markdown", Html = "html", Csv = "csv" });

/// List the nodes, switches, cables and racks to order, with price and power
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo bom superpod-h100 --rack-power 45kW
  topo bom cluster.toml --prices prices.toml --format csv -o bom.csv")]
pub struct Bom {
    /// The most that one rack may draw: 40kW
    #[arg(long, value_name = "POWER")]
    rack_power: Option<String>,
    /// The height of a rack
    #[arg(long, value_name = "N", default_value_t = Rack::default().units)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1000))]
    rack_units: u32,
    /// The cables to the nodes: fibre, passive-copper or active-copper
    #[arg(long, value_name = "PART", default_value = "fibre")]
    node_cables: String,
    /// The cables between switches
    #[arg(long, value_name = "PART", default_value = "fibre")]
    switch_cables: String,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    output: Output<BomFormat>,
}

impl Bom {
    pub fn run(self) -> Result<Status> {
        let power = self.rack_power.as_deref();
        let rack = Rack {
            units: self.rack_units,
            power: power
                .map(|text| flag("--rack-power", text, Rack::parse_power))
                .transpose()?,
        };
        let media = Media {
            to_nodes: flag("--node-cables", &self.node_cables, cabling::cable)?,
            between_switches: flag("--switch-cables", &self.switch_cables, cabling::cable)?,
        };
        let bill = bom::bill(&self.subject.system()?, rack, media);
        let text = match self.output.format() {
            Some(BomFormat::Csv) => {
                for warning in report::bom::warnings(&bill) {
                    warn(&warning);
                }
                report::bom::csv(&bill)
            }
            _ => self.output.render(
                || report::bom::document(&bill),
                || json::bom::Bill::from(&bill),
            ),
        };
        self.output.write(&text)
    }
}
