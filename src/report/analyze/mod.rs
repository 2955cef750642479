//! The main report: one screen, the answer first.

mod headline;
mod remarks;
mod table;
mod way;

use itertools::Itertools;

pub use way::Way;

use super::certainty::{footnotes, qualified};
use super::document::{Document, Table, WIDTH, capitalised};
use super::{Extent, Units, cluster, findings};
use crate::analysis::figures::metrics::{MetricId, Metrics};
use crate::analysis::question::overview::{Omission, Overview};
use crate::analysis::rules::Finding;
use crate::model::Gap;
use crate::units::names;
use crate::units::number::counted;

const MOST_FINDINGS: usize = 4;

/// The metrics that get a place in the small print, since the table has only bandwidths.
const OTHER_METRICS: [(MetricId, &str); 5] = [
    (MetricId::GpuToGpuLatency, "GPU → GPU hardware transit"),
    (MetricId::GpuToNicDistance, "GPU → NIC distance"),
    (MetricId::Power, "rated chip power"),
    (MetricId::WallPower, "at the wall"),
    (MetricId::Price, "price"),
];

pub fn document(overview: &Overview, extent: Extent, units: Units) -> Document {
    let metrics = &overview.metrics;
    let mut document = Document::default();
    document.title(title(overview, units));
    headline::add(&mut document, overview, units);
    if let Some(network) = overview
        .network
        .as_ref()
        .filter(|_| !overview.is_a_bare_fabric)
    {
        cluster::add_verdict(&mut document, network, metrics, units);
    }
    document.table(table::bandwidths(metrics, units));
    add_findings(&mut document, &overview.findings, extent, units);
    document.aside(legend(metrics));
    document.aside(other_metrics(overview, units));
    document.table(gaps(&overview.gaps));
    if !overview.header.is_captured {
        document.aside(omissions(&overview.omissions));
    }
    document
}

/// The gravest first, and the waived ones last.
fn add_findings(document: &mut Document, all: &[Finding], extent: Extent, units: Units) {
    let all = all
        .iter()
        .sorted_by_key(|it| it.waived.is_some())
        .collect_vec();
    let (shown, lesser) = extent.split(&all, MOST_FINDINGS);
    document.items(shown.iter().map(|finding| findings::item(finding, units)));
    if !lesser.is_empty() {
        let mut rules = lesser.iter().map(|finding| finding.rule.name).unique();
        let more = counted(lesser.len(), "more finding");
        document.text(format!("--all shows {more}: {}.", rules.join(", ")));
    }
}

fn title(overview: &Overview, units: Units) -> String {
    const SEPARATOR: &str = " · ";
    let name = &overview.header.name;
    let contents = scale(overview, units) + &devices(overview, units);
    let on_one_line = format!("{name}{SEPARATOR}{contents}");
    if on_one_line.chars().count() <= WIDTH {
        on_one_line
    } else {
        format!("{name}\n{contents}")
    }
}

/// What a cluster's title says before its devices.
fn scale(overview: &Overview, units: Units) -> String {
    if overview.network.is_none() {
        return String::new();
    }
    let nodes = reading(overview, MetricId::NodeCount, units);
    let gpus = reading(overview, MetricId::TotalGpuCount, units);
    match (nodes, gpus) {
        (Some(nodes), _) if overview.is_a_bare_fabric && overview.nodes_alike => {
            format!("{nodes} nodes, each with ")
        }
        (Some(nodes), Some(gpus)) if overview.nodes_alike => {
            format!("{gpus} GPUs in {nodes} nodes, each with ")
        }
        (Some(nodes), _) => format!("{nodes} nodes, which together have "),
        (None, _) => String::new(),
    }
}

fn devices(overview: &Overview, units: Units) -> String {
    let contents = overview.contents.iter();
    let mut parts: Vec<String> = contents
        .map(|(noun, count)| counted(*count, noun))
        .collect();
    if overview.nodes_alike
        && let Some(memory) = reading(overview, MetricId::HostMemory, units)
    {
        // After the CPUs, which come first.
        parts.insert(1, format!("{memory} RAM"));
    }
    parts.join(", ")
}

fn reading(overview: &Overview, id: MetricId, units: Units) -> Option<String> {
    let metric = overview.metrics.get(id)?;
    Some(units.reading(metric.reading, overview.header.currency.as_deref()))
}

/// How to read the table.
fn legend(metrics: &Metrics) -> String {
    let bandwidths = MetricId::bandwidths().filter_map(|id| metrics.get(id));
    let certainties: Vec<_> = bandwidths.map(|metric| metric.certainty).collect();
    if certainties.is_empty() {
        return String::new();
    }
    let basis = "`expected` is what a healthy machine measures, one-way. The other columns are \
                 nominal line rates.";
    format!("{basis} {}", footnotes(certainties))
        .trim_end()
        .to_owned()
}

fn other_metrics(overview: &Overview, units: Units) -> String {
    let mut entries = Vec::new();
    for (id, label) in OTHER_METRICS {
        if let Some(metric) = overview.metrics.get(id) {
            let value = units.reading(metric.reading, overview.header.currency.as_deref());
            entries.push(format!("{label} {}", qualified(value, metric.certainty)));
        }
    }
    capitalised(&entries.join(" · "))
}

fn gaps(gaps: &[Gap]) -> Table {
    let mut table = Table::new([
        "The capture does not show",
        "What would show it (add a capture with --with FILE)",
    ]);
    for gap in gaps {
        table.row([gap.what, gap.remedy]);
    }
    table
}

fn omissions(omissions: &[Omission]) -> String {
    if omissions.is_empty() {
        return String::new();
    }
    let in_words = |omission: &Omission| {
        format!(
            "{} of {}",
            omission
                .keys
                .iter()
                .map(|key| format!("`{key}`"))
                .join(" and "),
            names::summary(&omission.devices)
        )
    };
    format!(
        "These keys are not set, so they limit nothing: {}.",
        omissions.iter().map(in_words).join("; ")
    )
}
