//! Each GPU's peak traffic against what its links allow.

use itertools::Itertools;

use crate::analysis::what_if::verify::Usage;
use crate::input::log::Counter;
use crate::model::refine::group_by;
use crate::report::Units;
use crate::report::document::{Column, Document, Table};
use crate::units::names;
use crate::units::number::{counted, significant};

pub fn add(document: &mut Document, usage: &[Usage], units: Units) {
    if usage.is_empty() {
        return;
    }
    let table = peaks(usage, units);
    let gpus = counted(table.rows.len(), "GPU");
    document.lead(headline(usage));
    document.table(table);
    if usage.iter().any(Usage::is_impossible) {
        document.text("Some traffic is above what the links allow: is this the right system?");
    }
    document.aside(format!(
        "Percentages are of the nominal rate of each GPU's links, for {gpus}."
    ));
}

fn headline(usage: &[Usage]) -> String {
    let saturated = usage.iter().filter(|usage| usage.is_saturated);
    let mut places = Vec::new();
    for alike in group_by(saturated, |usage| usage.counter) {
        let gpus: Vec<&String> = alike.iter().map(|usage| &usage.gpu).collect();
        places.push(format!(
            "{} of {}",
            counter_name(alike[0].counter),
            names::summary(&gpus)
        ));
    }
    if places.is_empty() {
        "No link is saturated. Low use is not a failure.".to_owned()
    } else {
        format!("Saturated: {}.", places.join("; "))
    }
}

/// A row for each GPU and a column for each counter.
fn peaks(usage: &[Usage], units: Units) -> Table {
    let counters: Vec<Counter> = usage
        .iter()
        .map(|usage| usage.counter)
        .sorted()
        .dedup()
        .collect();
    let mut columns = vec![Column::text(format!("Peak {}", units.symbol()))];
    columns.extend(
        counters
            .iter()
            .map(|&counter| Column::numeric(counter_name(counter))),
    );
    let mut table = Table::of(columns);
    for of_one_gpu in group_by(usage, |usage| usage.gpu.clone()) {
        let mut cells = vec![of_one_gpu[0].gpu.clone()];
        for &counter in &counters {
            cells.push(
                match of_one_gpu.iter().find(|usage| usage.counter == counter) {
                    Some(usage) => format!("{} ({})", units.rounded(usage.peak, 3), share(usage)),
                    None => "-".to_owned(),
                },
            );
        }
        table.row(cells);
    }
    table
}

/// To a tenth of a per cent.
fn share(usage: &Usage) -> String {
    match usage.utilization() {
        Some(share) => format!("{}%", significant((share * 1e3).round() / 10.0, 3)),
        None => "no link".to_owned(),
    }
}

fn counter_name(counter: Counter) -> &'static str {
    match counter {
        Counter::NvLinkOut => "NVLink out",
        Counter::NvLinkIn => "NVLink in",
        Counter::NvLinkBoth => "NVLink both ways",
        Counter::PcieOut => "PCIe out",
        Counter::PcieIn => "PCIe in",
    }
}
