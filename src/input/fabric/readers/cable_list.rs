//! A CSV of the cables that are there, with their rates if it has a column for them.

use super::Reader;
use crate::input::Problem;
use crate::input::fabric::draft::Draft;
use crate::input::fabric::named::{self, NamedCable};
use crate::input::fabric::{cable_table, mode};
use crate::model::fabric::DumpFormat;

pub const READER: Reader = Reader {
    format: DumpFormat::CableList,
    is_own: cable_table::is_header,
    read,
};

fn read(draft: &mut Draft) -> Result<(), Problem> {
    let mut cables = Vec::new();
    for row in cable_table::rows(draft.source)? {
        let line = &draft.text()[row.cable.span];
        cables.push(NamedCable {
            ends: row.cable.ends.map(|end| (end.device, end.port)),
            mode: mode::of_cell(&row.rate).map_err(|error| draft.problem(error, line))?,
            line,
        });
    }
    named::connect(draft, cables)
}
