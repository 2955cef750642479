//! The data rate of an InfiniBand link, from its width and speed.

use std::sync::LazyLock;

use crate::catalog::standards;
use crate::model::Named;
use crate::model::fabric::{Mode, Speed};
use crate::units::{BadValue, Bandwidth, Rate};

const WIDTHS: [u32; 5] = [1, 2, 4, 8, 12];
/// The catalog has the rates of this many lanes.
const CATALOG_LANES: f64 = 4.0;
/// FDR10 is QDR's signal without its 8b/10b coding.
const FDR10_OVER_QDR: f64 = 10.0 / 8.0;

/// UFM and ethtool give Mb/s without a unit. A smaller number would be in another.
const BARE_MEGABITS_FROM: u32 = 1000;
/// Of a port whose width is not given.
const USUAL_LANES: u32 = 4;

static LANE_RATES: LazyLock<Vec<Option<Bandwidth>>> =
    LazyLock::new(|| Speed::ALL.iter().map(|&speed| lane_rate(speed)).collect());

fn lane_rate(speed: Speed) -> Option<Bandwidth> {
    if speed == Speed::Fdr10 {
        return Some(lane_rate(Speed::Qdr)? * FDR10_OVER_QDR);
    }
    let link = standards::parse_link(&format!("InfiniBand {speed}")).ok()?;
    Some(link.rate()? / CATALOG_LANES)
}

pub fn of(width: Option<u32>, speed: Option<Speed>) -> Mode {
    let lane = speed.and_then(|speed| LANE_RATES[speed as usize]);
    let rate = lane.zip(width).map(|(lane, width)| lane * f64::from(width));
    Mode { width, speed, rate }
}

/// `4x` or `4X`.
pub fn width(word: &str) -> Option<u32> {
    let lanes = word.strip_suffix(['x', 'X'])?.parse().ok()?;
    WIDTHS.contains(&lanes).then_some(lanes)
}

/// `HDR`.
pub fn speed(word: &str) -> Option<Speed> {
    let mut speeds = Speed::ALL.iter().copied();
    speeds.find(|speed| speed.name().eq_ignore_ascii_case(word))
}

/// `4xHDR`, or `4x???` where the tool is older than the link.
pub fn joined(word: &str) -> Option<Mode> {
    let (lanes, name) = word.split_at(word.find(['x', 'X'])? + 1);
    Some(of(Some(width(lanes)?), speed(name)))
}

/// `400G`, `400000`, `NDR` or `2xNDR`.
pub fn of_cell(cell: &str) -> Result<Mode, BadValue> {
    if cell.is_empty() {
        return Ok(Mode::default());
    }
    if let Some(speed) = speed(cell) {
        return Ok(of(Some(USUAL_LANES), Some(speed)));
    }
    if let Some(mode) = joined(&cell.replace(' ', "")).filter(|it| it.rate.is_some()) {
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
