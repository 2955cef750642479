//! The paths between a diagram's devices, in the words of `topo path`, as `picture.js` reads them.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::Picture;
use crate::analysis::question::outline::DrawnPath;
use crate::report::path::{derating_in_words, hop_cells};
use crate::report::units::marked;

/// The cells of a line in the table: hop, hardware, nominal, expected, and whether it limits.
type Row = [String; 5];

#[derive(Serialize)]
struct Paths<'a> {
    header: Row,
    /// Paths share most of their rows, so each is written once.
    rows: Vec<Row>,
    /// By `from-to` block numbers.
    paths: BTreeMap<String, Path<'a>>,
}

#[derive(Serialize)]
struct Path<'a> {
    summary: String,
    wires: &'a [usize],
    /// Positions in `Paths::rows`. The last is the total.
    rows: Vec<usize>,
    /// Why the total is below the slowest hop.
    notes: Vec<String>,
}

pub fn json(picture: &Picture, drawn_paths: &[DrawnPath]) -> String {
    let units = picture.units;
    let title = format!("Hop, {} one-way", units.symbol());
    let mut all = Paths {
        header: [&title, "hardware", "nominal", "expected", ""].map(str::to_owned),
        rows: Vec::new(),
        paths: BTreeMap::new(),
    };
    let mut positions: HashMap<Row, usize> = HashMap::new();
    for path in drawn_paths {
        let mut numbers = Vec::new();
        for row in rows(picture, path) {
            numbers.push(*positions.entry(row).or_insert_with_key(|row| {
                all.rows.push(row.clone());
                all.rows.len() - 1
            }));
        }
        let notes = path.deratings.iter().map(|it| derating_in_words(it, units));
        let entry = Path {
            summary: summary(picture, path),
            wires: &path.wires,
            rows: numbers,
            notes: notes.collect(),
        };
        let [from, to] = path.ends;
        all.paths.insert(format!("{from}-{to}"), entry);
    }
    serde_json::to_string(&all).expect("the keys are text")
}

fn rows(picture: &Picture, path: &DrawnPath) -> Vec<Row> {
    let units = picture.units;
    let mut rows = Vec::new();
    for hop in &path.hops {
        let [ends, hardware, nominal, _, _, expected, limit] = hop_cells(hop, units);
        rows.push([ends, hardware, nominal, expected, limit]);
    }
    let [nominal, expected] = match path.one_way {
        Some(figure) => [
            marked(units.number(figure.nominal), path.assumed),
            units.expected(figure),
        ],
        None => Default::default(),
    };
    rows.push([
        "Whole path".to_owned(),
        String::new(),
        nominal,
        expected,
        String::new(),
    ]);
    rows
}

fn summary(picture: &Picture, path: &DrawnPath) -> String {
    let units = picture.units;
    let [from, to] = path
        .ends
        .map(|block| &picture.outline.blocks[block].members[0]);
    let rate = match path.one_way {
        Some(figure) => {
            let nominal = marked(units.rate(figure.nominal), path.assumed);
            format!(
                "{nominal} one-way, nominal. Expect {}.",
                units.about(figure)
            )
        }
        None => "no known rate.".to_owned(),
    };
    format!("{from} → {to} by {}: {rate}", path.transport)
}
