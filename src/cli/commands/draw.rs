//! The command that draws a system.

use anyhow::Result;
use clap::Args;

use crate::analysis::question::matrix;
use crate::analysis::question::outline::{drawn_paths, odd_node, outline};
use crate::analysis::question::overview;
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::{Subject, node_named};
use crate::cli::output::Destination;
use crate::cli::progress::with_spinner;
use crate::model::named_enum;
use crate::report::picture::{Picture, graphs, page, svg, tree};
use crate::report::{self, Units};

named_enum!(ShowFormat, "format" {
    Text = "text",
    Svg = "svg",
    Html = "html",
    Dot = "dot",
    Mermaid = "mermaid"
});

/// Draw a system: a tree, a block diagram, or a page to click through
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo show hgx-a100
  topo show node.toml --format svg -o node.svg
  topo show superpod-h100 --format html -o pod.html")]
pub struct Show {
    /// The form of the picture
    #[arg(long, value_parser = one_of::<ShowFormat>(), ignore_case = true, default_value = "text")]
    format: ShowFormat,
    /// GB/s or Gb/s
    #[arg(long, value_parser = one_of::<Units>(), ignore_case = true, default_value = "bytes")]
    units: Units,
    /// In a cluster, the node to show [default: the one least like the others]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    subject: Subject,
}

impl Show {
    pub fn run(self) -> Result<Status> {
        let system = self.subject.system()?;
        let node = match self.node.as_deref() {
            None => odd_node(&system),
            name => node_named(&system, name)?,
        };
        let overview = with_spinner(|| overview::overview(&system)).waived()?;
        let picture = Picture {
            name: system.header.name.clone(),
            outline: outline(&system, node, &overview),
            units: self.units,
        };
        let drawing = match self.format {
            ShowFormat::Text => report::text::render(&tree::document(&picture)),
            ShowFormat::Svg => svg::render(&picture),
            ShowFormat::Dot => graphs::dot(&picture),
            ShowFormat::Mermaid => graphs::mermaid(&picture),
            ShowFormat::Html => {
                let analysis = report::analyze::document(&overview, self.units);
                // A node too large for a matrix still gets the rest of its page.
                let matrix = matrix::matrix(&system, node).ok();
                let paths = drawn_paths(&system, node, &picture.outline);
                page::system(&picture, analysis, matrix.as_ref(), &paths)
            }
        };
        self.destination.write(&drawing)
    }
}
