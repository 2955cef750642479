//! Reads a dump of a network into a [`Fabric`].
//!
//! Each file of `readers` knows one format and writes what it sees into a `Draft`, which joins the
//! two views of each cable. `finish` then names and orders it all.

mod cable_table;
mod draft;
mod finish;
#[cfg(test)]
mod fuzz;
mod mode;
mod named;
mod naming;
mod readers;

use std::sync::Arc;

use super::Error;
use crate::model::Source;
use crate::model::fabric::{CablePlan, Fabric, PlannedCable};
use crate::units::BadValue;
use draft::Draft;

pub fn is_dump(text: &str) -> bool {
    readers::reader_of(text).is_some()
}

pub fn read(source: &Arc<Source>) -> Result<Fabric, Error> {
    let source = &with_straight_quotes(source);
    let Some(reader) = readers::reader_of(&source.text) else {
        let message = format!("`{}` is not a fabric dump", source.name);
        return Err(BadValue::new(message).help(readers::EXPECTED).into());
    };
    let mut draft = Draft::new(source, reader.format);
    (reader.read)(&mut draft)?;
    Ok(finish::finish(draft)?)
}

/// Undoes what a word processor does to a pasted dump.
fn with_straight_quotes(source: &Arc<Source>) -> Arc<Source> {
    if source.text.is_ascii() {
        return source.clone();
    }
    let text = source.text.replace(['‘', '’'], "'").replace(" – ", " - ");
    Arc::new(Source {
        name: source.name.clone(),
        text: text.replace(['“', '”'], "\""),
        is_file: source.is_file,
    })
}

pub fn read_plan(source: &Arc<Source>) -> Result<CablePlan, Error> {
    let rows = cable_table::rows(source)?;
    let with_speed = |row: cable_table::Row| PlannedCable {
        mode: (!row.rate.is_empty()).then(|| mode::of_cell(&row.rate).unwrap_or_default()),
        ..row.cable
    };
    Ok(CablePlan {
        source: source.clone(),
        cables: rows.into_iter().map(with_speed).collect(),
    })
}
