//! The cables that differ between two fabric dumps.

use crate::analysis::question::diff::CableChange;
use crate::model::fabric::Mode;
use crate::report::document::{Document, Table};
use crate::report::{Extent, extent};
use crate::units::number::plain;

const MOST_ROWS: usize = 16;

pub fn add(
    document: &mut Document,
    before: &str,
    after: &str,
    changes: &[CableChange],
    extent: Extent,
) {
    let (shown, left_out) = extent.split(changes, MOST_ROWS);
    let mut table = Table::new(["Cable", before, after]);
    for change in shown {
        table.row(cells(change));
    }
    document.table(table);
    document.aside(extent::more(left_out.len(), "cable"));
}

/// The cable, and what each dump shows of it.
pub fn cells(change: &CableChange) -> [String; 3] {
    let state = |mode: Option<Mode>| match mode.map(|mode| mode.rate) {
        None => "absent".to_owned(),
        Some(None) => "present".to_owned(),
        Some(Some(rate)) => format!("{} Gb/s", plain(rate.gb_per_s() * 8.0)),
    };
    [
        change.ends.join(" to "),
        state(change.before),
        state(change.after),
    ]
}
