//! The command that draws a system.

use anyhow::Result;
use clap::Args;

use crate::analysis::question::fabric::survey;
use crate::analysis::question::outline::{drawn_paths, nodes_to_draw, odd_node, outline};
use crate::analysis::question::overview::{self, Overview};
use crate::analysis::question::{matrix, network_map};
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::Subject;
use crate::cli::output::Destination;
use crate::cli::progress::with_spinner;
use crate::model::{NodeId, System, named_enum};
use crate::report::Extent;
use crate::report::picture::{Picture, graphs, page, svg, tree};
use crate::report::{self, Units};

named_enum!(ShowFormat, "format" {
    Text = "text",
    Svg = "svg",
    Html = "html",
    Dot = "dot",
    Mermaid = "mermaid"
});

/// The page of a cluster draws so many kinds of node.
const MOST_NODE_PICTURES: usize = 8;

/// Draw a system: a tree, a block diagram, or a page to click through
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo show hgx-a100
  topo show node.toml --format svg -o node.svg
  topo show superpod-h100 --format html -o pod.html")]
pub struct Show {
    /// The form of the picture [default: by the extension of -o, or else text]
    #[arg(long, value_parser = one_of::<ShowFormat>(), ignore_case = true)]
    format: Option<ShowFormat>,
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
        let asked = self.format.or(self.destination.format());
        if asked.is_none() {
            self.destination.warn_of_text::<ShowFormat>();
        }
        let format = asked.unwrap_or(ShowFormat::Text);
        // A page can show a dump whose hosts are unknown, as long as no edit needs their insides.
        let system = if format == ShowFormat::Html && !self.subject.reading.edits.any() {
            self.subject.system_or_bare_fabric()?
        } else {
            self.subject.system()?
        };
        if let Some(dumped) = system.dumped.as_ref().filter(|it| !it.has_insides) {
            let survey = survey(&dumped.fabric, None)?;
            let page = report::fabric::page(&survey, Extent::All, self.units);
            return self.destination.write(&page);
        }
        let node = match self.node.as_deref() {
            None => odd_node(&system),
            name => system.node_or_first(name)?,
        };
        let overview = with_spinner(|| overview::overview(&system)).waived()?;
        let picture = || self.picture(&system, node, &overview);
        let drawing = match format {
            ShowFormat::Text => report::text::render(&tree::document(&picture())),
            ShowFormat::Svg => svg::render(&picture()),
            ShowFormat::Dot => graphs::dot(&picture()),
            ShowFormat::Mermaid => graphs::mermaid(&picture()),
            ShowFormat::Html => self.page(&system, node, &overview),
        };
        self.destination.write(&drawing)
    }

    fn picture(&self, system: &System, node: NodeId, overview: &Overview) -> Picture {
        Picture {
            name: system.header.name.clone(),
            outline: outline(system, node, overview),
            units: self.units,
        }
    }

    fn page(&self, system: &System, node: NodeId, overview: &Overview) -> String {
        let analysis = report::analyze::document(overview, Extent::All, self.units);
        // A node too large for a matrix still gets the rest of its page.
        let matrix = matrix::matrix(system, node).ok();
        let with_paths = |node| {
            let picture = self.picture(system, node, overview);
            let paths = drawn_paths(system, node, &picture.outline);
            (picture, paths)
        };
        if !system.is_cluster() {
            let (picture, paths) = with_paths(node);
            return page::system(&picture, analysis, matrix.as_ref(), &paths);
        }
        let drawn = nodes_to_draw(system, node, MOST_NODE_PICTURES);
        let nodes = Vec::from_iter(drawn.iter().map(|alike| with_paths(alike[0])));
        let map = network_map::of_system(system, &overview.findings);
        let map = report::network_map::illustration(&map, &drawn, self.units);
        page::cluster(map, &nodes, analysis, matrix.as_ref())
    }
}
