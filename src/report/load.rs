//! Flows that run together, and who shares what.

use super::bottleneck::limit_and_next;
use super::certainty::{footnotes, qualified};
use super::document::{Column, Document, Table};
use super::{Extent, Units, extent};
use crate::analysis::question::load::{Flow, LoadResult, ResourceUse};
use crate::model::refine::group_by;
use crate::units::number::counted;
use crate::units::{Bandwidth, Figure, names};

const MOST_RESOURCE_ROWS: usize = 16;
/// More resources than this that are used alike share one row.
const MOST_LISTED_SINGLY: usize = 4;
/// The utilisation that prints as 100%.
const FULL: f64 = 0.995;
/// The utilisation from which a resource that several flows share is worth a row.
const BUSY: f64 = 0.25;

pub fn document(load: &LoadResult, extent: Extent, units: Units) -> Document {
    let mut document = Document::default();
    match load.slowest() {
        Some((slowest, rate)) => {
            document.lead(headline(load, rate, units));
            if let Some(bottleneck) = &load.flows[slowest].bottleneck {
                document.text(limit_and_next(bottleneck, load.next.as_ref(), units));
            }
        }
        None => document.lead("Nothing that these flows use has a known rate."),
    }
    document.table(flows(&load.flows, units));
    let mut resources = busy_resources(load, units);
    let shown = resources.rows.len().min(extent.most(MOST_RESOURCE_ROWS));
    let left_out = resources.rows.split_off(shown);
    document.table(resources);
    document.aside(extent::more(left_out.len(), "resource"));
    document.aside(footnotes([load.certainty]));
    if let Some(node) = &load.pattern_node {
        document.aside(format!("Patterns run in the first node, {node}."));
    }
    document
}

fn headline(load: &LoadResult, slowest: Bandwidth, units: Units) -> String {
    let rates = || {
        load.flows
            .iter()
            .filter_map(|flow| Some(flow.rate?.nominal))
    };
    let who = if rates().all(|rate| rate.matches(slowest)) {
        "Each gets"
    } else {
        "The slowest gets"
    };
    format!(
        "{} at once: {} in all, nominal. {who} {} one-way.",
        counted(load.flows.len(), "flow"),
        qualified(units.rate(rates().sum()), load.certainty),
        qualified(units.rate(slowest), load.certainty)
    )
}

/// Flows that would print the same figures share a row.
fn flows(flows: &[Flow], units: Units) -> Table {
    let mut table = Table::of([
        Column::text(format!("{} one-way, each", units.symbol())),
        Column::numeric("flows"),
        Column::text("by"),
        Column::numeric("alone"),
        Column::numeric("together"),
        Column::numeric("expected"),
        Column::text("limited by"),
    ]);
    for alike in group_by(flows, |flow| flow_cells(flow, units)) {
        let mut row = vec![ends(&alike), alike.len().to_string()];
        row.extend(flow_cells(alike[0], units));
        table.row(row);
    }
    table
}

fn flow_cells(flow: &Flow, units: Units) -> [String; 5] {
    let nominal = |rate: Option<Figure>| match rate {
        Some(rate) => qualified(units.number(rate.nominal), flow.certainty),
        None => "unlimited".to_owned(),
    };
    let expected = flow.rate.map(|rate| units.expected(rate));
    let bottleneck = flow.bottleneck.as_ref().map(ToString::to_string);
    [
        flow.transport.to_string(),
        nominal(flow.alone),
        nominal(flow.rate),
        expected.unwrap_or_default(),
        bottleneck.unwrap_or_default(),
    ]
}

/// `cpu0 → gpu[0-3]`.
fn ends(flows: &[&Flow]) -> String {
    let from: Vec<String> = flows.iter().map(|flow| flow.from.to_string()).collect();
    let to: Vec<String> = flows.iter().map(|flow| flow.to.to_string()).collect();
    format!("{} → {}", names::summary(&from), names::summary(&to))
}

fn busy_resources(load: &LoadResult, units: Units) -> Table {
    let mut table = Table::of([
        Column::text("Resource"),
        Column::text("hardware"),
        Column::numeric(units.symbol()),
        Column::numeric("in use"),
        Column::text("carries"),
    ]);
    let busy = load.resources.iter().filter(|resource| is_busy(resource));
    let use_of = |resource: &&ResourceUse| (use_cells(resource, units), resource.flows.len());
    for alike in group_by(busy, use_of) {
        let [hardware, capacity, in_use] = &use_cells(alike[0], units);
        for (name, carries) in names_and_flows(&alike, &load.flows) {
            table.row([&name, hardware, capacity, in_use, &carries]);
        }
    }
    table
}

fn is_busy(resource: &ResourceUse) -> bool {
    resource.utilisation > FULL || (resource.flows.len() > 1 && resource.utilisation >= BUSY)
}

fn use_cells(resource: &ResourceUse, units: Units) -> [String; 3] {
    [
        resource.hardware.to_string(),
        units.number(resource.capacity),
        format!("{:.0}%", resource.utilisation * 100.0),
    ]
}

/// The first and the last cell of each row for resources that are used alike.
fn names_and_flows(alike: &[&ResourceUse], flows: &[Flow]) -> Vec<(String, String)> {
    if alike.len() > MOST_LISTED_SINGLY {
        let name = format!("{} and {} alike", alike[0].at, alike.len() - 1);
        let carries = format!("{} each", counted(alike[0].flows.len(), "flow"));
        return vec![(name, carries)];
    }
    let mut rows = Vec::new();
    for resource in alike {
        let carried: Vec<&Flow> = resource.flows.iter().map(|&flow| &flows[flow]).collect();
        rows.push((resource.at.to_string(), ends(&carried)));
    }
    rows
}
