//! The matrix, as `nvidia-smi topo -m` lays it out.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::certainty::{footnotes, qualified};
use super::document::{Column, Document, Table};
use super::{Extent, Units};
use crate::analysis::question::matrix::{Cell, Matrix};
use crate::model::{PathClass, named_enum};

named_enum!(Show, "choice" { Class = "class", Nominal = "nominal", Expected = "expected" });

/// With more devices than this the table goes on below itself, and the NICs' rows are left out.
const MOST_DEVICES: usize = 14;

pub fn document(matrix: &Matrix, show: Show, extent: Extent, units: Units) -> Document {
    let mut document = Document::default();
    if let Some(node) = &matrix.node {
        document.title(format!("Node {node}"));
    }
    if matrix.devices.is_empty() {
        document.lead("There are no GPUs and no NICs.");
    }
    document.lead(summary(matrix));
    let is_too_long = extent == Extent::OneScreen && matrix.devices.len() > MOST_DEVICES;
    let has_only_gpus = is_too_long && matrix.gpus > 0;
    let rows = if has_only_gpus {
        matrix.gpus
    } else {
        matrix.devices.len()
    };
    let mut table = table(matrix, show, units);
    table.rows.truncate(rows);
    let cells = matrix.cells[..rows].iter().flatten();
    if show == Show::Class {
        document.table(table);
        document.aside(legend(cells.filter_map(|cell| cell.class)));
        document.aside("--bandwidth shows rates instead.");
    } else {
        document.heading(format!(
            "{} one-way from row to column, {show}, each pair alone",
            units.symbol()
        ));
        document.table(table);
        document.aside(footnotes(cells.map(|cell| cell.certainty)));
    }
    if rows < matrix.devices.len() {
        document.aside("--all adds a row for each NIC.");
    }
    document
}

/// How near the GPUs are to each other and to a NIC.
fn summary(matrix: &Matrix) -> String {
    let (mut between_gpus, mut to_a_nic) = (Vec::new(), Vec::new());
    for (gpu, row) in matrix.cells[..matrix.gpus].iter().enumerate() {
        let (gpus, nics) = row.split_at(matrix.gpus);
        between_gpus.extend(gpus[gpu + 1..].iter().map(|cell| cell.class));
        if !nics.is_empty() {
            to_a_nic.push(nics.iter().filter_map(|cell| cell.class).min());
        }
    }
    let sentences = [
        ("From GPU to GPU", between_gpus),
        ("From a GPU to its nearest NIC", to_a_nic),
    ];
    let sentences = sentences.iter().filter(|(_, classes)| !classes.is_empty());
    sentences
        .map(|(opening, classes)| format!("{opening}: {}.", distinct(classes)))
        .join(" ")
}

/// `NV1, NV2, SYS`, the nearest first.
fn distinct(classes: &[Option<PathClass>]) -> String {
    let known = classes.iter().flatten().sorted().dedup();
    let no_route = classes.contains(&None).then(|| "no route".to_owned());
    known.map(ToString::to_string).chain(no_route).join(", ")
}

fn table(matrix: &Matrix, show: Show, units: Units) -> Table {
    let mut columns = vec![Column::text("")];
    for row in &matrix.devices {
        columns.push(Column::numeric(row.device.id()));
    }
    columns.extend(["CPU", "NUMA"].map(Column::numeric));
    let mut table = Table::of(columns);
    for (row, cells) in matrix.devices.iter().zip(&matrix.cells) {
        let cpu = row.nearest_cpu.as_ref().map(|cpu| cpu.id().to_owned());
        let numa = row.numa.map(|numa| numa.to_string());
        let mut texts = vec![row.device.id().to_owned()];
        texts.extend(cells.iter().map(|cell| text_of(cell, show, units)));
        texts.extend([cpu.unwrap_or_default(), numa.unwrap_or_default()]);
        table.row(texts);
    }
    table.without_empty_columns()
}

fn text_of(cell: &Cell, show: Show, units: Units) -> String {
    const NOTHING: &str = "-";
    let Some(class) = cell.class else {
        return NOTHING.to_owned();
    };
    if show == Show::Class || class == PathClass::Local {
        return class.to_string();
    }
    let figure = match cell.one_way {
        Some(rate) if show == Show::Nominal => units.number(rate.nominal),
        Some(rate) => units.expected(rate),
        None => return NOTHING.to_owned(),
    };
    qualified(figure, cell.certainty)
}

/// What the classes mean, the nearest first.
fn legend(classes: impl Iterator<Item = PathClass>) -> String {
    let entry = |class: PathClass| match class {
        PathClass::NvLink(_) => format!("NV# = {}", class.meaning()),
        _ => format!("{class} = {}", class.meaning()),
    };
    let classes: BTreeSet<PathClass> = classes.collect();
    classes.into_iter().map(entry).dedup().join(" · ")
}
