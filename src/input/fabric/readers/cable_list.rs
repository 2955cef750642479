//! A CSV of the cables that are there, with their rates if it has a column for them.

use super::Reader;
use crate::input::Problem;
use crate::input::fabric::draft::Draft;
use crate::input::fabric::named::{self, NamedCable};
use crate::input::fabric::{cable_table, mode};
use crate::model::fabric::{DumpFormat, Mode};
use crate::units::{BadValue, Bandwidth, Rate};

pub const READER: Reader = Reader {
    format: DumpFormat::CableList,
    is_own: cable_table::is_header,
    read,
};

/// UFM and ethtool give Mb/s without a unit. A smaller number would be in another.
const BARE_MEGABITS_FROM: u32 = 1000;
/// Of a port whose width is not given.
const USUAL_LANES: u32 = 4;

fn read(draft: &mut Draft) -> Result<(), Problem> {
    let mut cables = Vec::new();
    for row in cable_table::rows(draft.source)? {
        let line = &draft.text()[row.cable.span];
        cables.push(NamedCable {
            ends: row.cable.ends.map(|end| (end.device, end.port)),
            mode: mode_of(&row.rate).map_err(|error| draft.problem(error, line))?,
            line,
        });
    }
    named::connect(draft, cables)
}

/// `400G`, `400000`, `NDR` or `2xNDR`.
fn mode_of(cell: &str) -> Result<Mode, BadValue> {
    if cell.is_empty() {
        return Ok(Mode::default());
    }
    if let Some(speed) = mode::speed(cell) {
        return Ok(mode::of(Some(USUAL_LANES), Some(speed)));
    }
    if let Some(mode) = mode::joined(&cell.replace(' ', "")).filter(|it| it.rate.is_some()) {
        return Ok(mode);
    }
    let rate = match cell.parse::<u32>() {
        Ok(megabits) if megabits >= BARE_MEGABITS_FROM => {
            Bandwidth::from_gbit_per_s(f64::from(megabits) / 1000.0)
        }
        _ => Rate::parse(cell)?.one_way()?,
    };
    Ok(Mode {
        rate: Some(rate),
        ..Mode::default()
    })
}
