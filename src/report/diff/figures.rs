//! The table of the systems' figures, each with its ratio to the first system's.

use itertools::Itertools;

use super::{Labelled, is_a_change};
use crate::analysis::figures::metrics::{Dimension, Metric, MetricId};
use crate::analysis::figures::yardstick::Yardstick;
use crate::analysis::question::diff::ratios::{PRICED, per_price, ratio};
use crate::analysis::question::overview::Overview;
use crate::analysis::traffic::certainty::Certainty;
use crate::model::Named;
use crate::report::Units;
use crate::report::certainty::{footnotes, qualified};
use crate::report::document::{Column, Document, Table};
use crate::report::units::times;
use crate::units::Bandwidth;
use crate::units::number::significant;

/// Beside the yardstick's figures, these decide a purchase.
const WHAT_IS_BOUGHT: [MetricId; 4] = [
    MetricId::TotalGpuCount,
    MetricId::GpuMemory,
    MetricId::Price,
    MetricId::WallPower,
];

/// One line of the table, with an entry for each system.
struct Row {
    label: String,
    entries: Vec<Option<Entry>>,
    /// What stands for an entry that is not there.
    blank: &'static str,
}

struct Entry {
    text: String,
    certainty: Certainty,
    /// Over the first system's.
    ratio: Option<f64>,
}

/// The figures that decide, and then the others that differ, unless those are more than
/// `most_others`. Returns how many it left out.
pub fn add(
    document: &mut Document,
    columns: &[Labelled],
    most_others: usize,
    units: Units,
) -> usize {
    let systems: Vec<&Overview> = columns.iter().map(|column| column.system).collect();
    let deciding = [&WHAT_IS_BOUGHT[..], &Yardstick::AnyJob.deciding()].concat();
    let title = format!("Nominal {}, one-way", units.symbol());
    let mut tables = vec![(title, deciding_rows(&deciding, &systems, units))];
    let others = other_rows(&deciding, &systems, units);
    let mut left_out = 0;
    if others.len() <= most_others {
        tables.push(("Other differences".to_owned(), others));
    } else {
        left_out = others.len();
    }
    let mut shown = Vec::new();
    for (title, rows) in tables {
        let mut table = Table::of(titles(title, columns));
        for row in rows {
            if row.entries.iter().any(Option::is_some) {
                shown.extend(row.entries.iter().flatten().map(|entry| entry.certainty));
                table.row(row.cells());
            }
        }
        document.table(table.without_empty_columns());
    }
    document.aside(footnotes(shown));
    left_out
}

fn titles(corner: String, columns: &[Labelled]) -> Vec<Column> {
    let mut titles = vec![Column::text(corner)];
    for (index, column) in columns.iter().enumerate() {
        titles.push(Column::numeric(column.label));
        if index > 0 {
            titles.push(Column::numeric("ratio"));
        }
    }
    titles
}

/// They are shown even where the systems agree.
fn deciding_rows(deciding: &[MetricId], systems: &[&Overview], units: Units) -> Vec<Row> {
    let mut rows = Vec::new();
    for &id in deciding {
        if id == MetricId::TotalGpuCount && !systems.iter().copied().any(super::has_gpus) {
            continue;
        }
        if id == MetricId::ScaleUp {
            rows.push(domain_row(systems));
        }
        if !only_repeats_another(id, systems) {
            rows.push(metric_row(id, systems, units));
            rows.extend(second_row(id, systems, units).filter(Row::varies));
        }
    }
    let priced = systems
        .iter()
        .filter(|it| it.metrics.get(MetricId::Price).is_some());
    if priced.map(|system| &system.header.currency).all_equal() {
        rows.extend(PRICED.map(|id| price_row(id, systems, units)));
    }
    rows
}

fn domain_row(systems: &[&Overview]) -> Row {
    let first = systems[0].domain_size();
    Row::new("GPUs in a scale-up domain".to_owned(), systems, |system| {
        let size = system.domain_size()?;
        Some(Entry {
            text: size.to_string(),
            certainty: Certainty::EXACT,
            ratio: first.map(|first| size as f64 / first as f64),
        })
    })
}

fn other_rows(deciding: &[MetricId], systems: &[&Overview], units: Units) -> Vec<Row> {
    let mut rows = Vec::new();
    for &id in MetricId::ALL {
        if deciding.contains(&id) || only_repeats_another(id, systems) {
            continue;
        }
        let row = metric_row(id, systems, units);
        let second = second_row(id, systems, units).filter(Row::varies);
        if row.varies() || second.is_some() {
            rows.push(row);
            rows.extend(second);
        }
    }
    rows
}

/// Whether it equals its plainer sibling in every system.
fn only_repeats_another(id: MetricId, systems: &[&Overview]) -> bool {
    let sibling = match id {
        MetricId::GpuToGpuBest => MetricId::GpuToGpu,
        MetricId::GpuCount => MetricId::TotalGpuCount,
        MetricId::GpuToNetwork | MetricId::NodeToNode => MetricId::GpuToNetworkAll,
        MetricId::HostToGpu => MetricId::HostToGpuAll,
        _ => return false,
    };
    let number = |system: &Overview, id| system.metrics.get(id)?.reading.number();
    systems
        .iter()
        .all(|system| number(system, id) == number(system, sibling))
}

fn metric_row(id: MetricId, systems: &[&Overview], units: Units) -> Row {
    let suffix = match id.dimension() {
        Dimension::Shared => " (shared)",
        Dimension::Busbw => " (busbw)",
        _ => "",
    };
    let label = match id {
        MetricId::ScaleUp => "Scale-up, all links of a GPU",
        MetricId::GpuToGpu => "GPU → GPU, one pair",
        _ => id.label(),
    };
    let mut row = Row::new(format!("{label}{suffix}"), systems, |system| {
        let metric = system.metrics.get(id)?;
        let text = units.reading(metric.reading, system.header.currency.as_deref());
        Some(Entry {
            text: qualified(text, metric.certainty),
            certainty: metric.certainty,
            ratio: ratio(id, systems[0], system),
        })
    });
    // Every system has these, so a dash must not read as nothing.
    if WHAT_IS_BOUGHT.contains(&id) {
        row.blank = "unknown";
    }
    row
}

/// Under some metrics, the figure that people also quote.
fn second_row(id: MetricId, systems: &[&Overview], units: Units) -> Option<Row> {
    type Pick = fn(&Metric) -> Option<Bandwidth>;
    let (label, digits, pick): (_, _, Pick) =
        if matches!(id, MetricId::ScaleUp | MetricId::GpuToGpu) {
            ("  bidirectional", 5, |metric| {
                Some(metric.bidirectional()?.nominal)
            })
        } else if id.dimension() == Dimension::Busbw {
            ("  expected", 3, |metric| Some(metric.figure()?.expected))
        } else {
            return None;
        };
    let first = systems[0].metrics.get(id).and_then(pick);
    Some(Row::new(label.to_owned(), systems, |system| {
        let metric = system.metrics.get(id)?;
        let value = pick(metric)?;
        Some(Entry {
            text: qualified(units.rounded(value, digits), metric.certainty),
            certainty: metric.certainty,
            ratio: first.map(|first| value / first),
        })
    }))
}

fn price_row(id: MetricId, systems: &[&Overview], units: Units) -> Row {
    // A total over all GPUs is of all at once in any case.
    let subject = match id {
        MetricId::GpuToNetworkAll => MetricId::GpuToNetwork.label(),
        MetricId::ScaleUp => "Scale-up",
        _ => id.label(),
    };
    let scale = if units == Units::Bits { 8.0 } else { 1.0 };
    let first = systems[0];
    Row::new(
        format!("{subject}, total per 1000 spent"),
        systems,
        |system| {
            let value = per_price(system, id)?;
            let certainty = system.metrics.get(id)?.certainty;
            let base = per_price(first, id);
            Some(Entry {
                text: qualified(significant(value * scale, 3), certainty),
                certainty,
                ratio: base.map(|base| value / base),
            })
        },
    )
}

impl Row {
    fn new(
        label: String,
        systems: &[&Overview],
        entry: impl Fn(&Overview) -> Option<Entry>,
    ) -> Self {
        Self {
            label,
            entries: systems.iter().map(|system| entry(system)).collect(),
            blank: "-",
        }
    }

    fn varies(&self) -> bool {
        let mut texts = self
            .entries
            .iter()
            .map(|entry| entry.as_ref().map(|entry| &entry.text));
        !texts.all_equal()
    }

    fn cells(self) -> Vec<String> {
        let first = self.entries[0].as_ref();
        let mut cells = vec![self.label];
        for (index, entry) in self.entries.iter().enumerate() {
            cells.push(
                entry
                    .as_ref()
                    .map_or(self.blank, |entry| &entry.text)
                    .to_owned(),
            );
            if index > 0 {
                cells.push(ratio_cell(first, entry.as_ref()).unwrap_or_default());
            }
        }
        cells
    }
}

fn ratio_cell(first: Option<&Entry>, other: Option<&Entry>) -> Option<String> {
    let (first, other) = (first?, other?);
    let ratio = times(other.ratio.filter(|it| it.is_finite() && is_a_change(it))?);
    let is_exact = first.certainty.and(other.certainty).is_searched_in_full();
    Some(if is_exact {
        ratio
    } else {
        format!("≈{ratio}")
    })
}
