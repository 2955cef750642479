//! The data rate of an InfiniBand link, from its width and speed.

use std::sync::LazyLock;

use crate::catalog::standards;
use crate::model::Named;
use crate::model::fabric::{Mode, Speed};
use crate::units::Bandwidth;

const WIDTHS: [u32; 5] = [1, 2, 4, 8, 12];
/// The catalog has the rates of this many lanes.
const CATALOG_LANES: f64 = 4.0;
/// FDR10 is QDR's signal without its 8b/10b coding.
const FDR10_OVER_QDR: f64 = 10.0 / 8.0;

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
