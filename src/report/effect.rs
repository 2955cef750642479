//! Metrics as people name them, and what a change does to one.

use super::Units;
use super::certainty::qualified;
use super::document::NO_BREAK;
use super::units::times;
use crate::analysis::figures::metrics::{Dimension, MetricId};
use crate::analysis::figures::yardstick::Effect;
use crate::units::{Basis, Figure};

/// It fits before "bandwidth", and before a figure.
pub fn name(id: MetricId) -> &'static str {
    match id {
        MetricId::ScaleUp => "scale-up",
        MetricId::GpuToGpu => "GPU-to-GPU",
        MetricId::GpuToGpuBest => "best-pair",
        MetricId::HostToGpu => "single-copy host-to-GPU",
        MetricId::HostToGpuAll => "host-to-GPU",
        MetricId::GpuToNic => "GPU-to-NIC",
        MetricId::GpuToNetwork => "single-GPU network",
        MetricId::GpuToNetworkAll => "network",
        MetricId::StorageToGpuAll => "storage",
        MetricId::NodeToNode => "node-to-node",
        MetricId::Bisection => "bisection",
        MetricId::AllReduce => "all-reduce",
        MetricId::AllGather => "all-gather",
        MetricId::AllToAll => "all-to-all",
        MetricId::HostMemoryBandwidth => "host memory",
        _ => id.label(),
    }
}

/// For a table cell, under the `legend`: `network 25 → 50`.
pub fn in_brief(effect: &Effect, units: Units) -> String {
    let is_unusual =
        effect.basis != Basis::Nominal && effect.metric.dimension() != Dimension::Busbw;
    let expected = if is_unusual { "expected " } else { "" };
    format!("{expected}{} {}", name(effect.metric), span(effect, units))
}

/// `25 → 50`, kept on one line.
pub fn span(effect: &Effect, units: Units) -> String {
    let [before, after] = figures(effect, units);
    format!("{before}{NO_BREAK}→{NO_BREAK}{after}")
}

/// For a sentence: `network bandwidth from 25 to 50 GB/s one-way`.
pub fn in_full(effect: &Effect, units: Units) -> String {
    let [before, after] = figures(effect, units);
    let direction = match effect.metric.dimension() {
        Dimension::Shared => "shared",
        Dimension::Busbw => "busbw",
        _ => "one-way",
    };
    let expected = match effect.basis {
        Basis::Nominal => "",
        _ => "expected ",
    };
    let (name, unit) = (name(effect.metric), units.symbol());
    format!("{expected}{name} bandwidth from {before} to {after} {unit} {direction}")
}

/// Before and after, as they are printed.
pub fn figures(effect: &Effect, units: Units) -> [String; 2] {
    let number = |figure: Figure| match effect.basis {
        Basis::Nominal => units.number(figure.nominal),
        _ => units.rounded(figure.expected, 3),
    };
    [
        qualified(number(effect.before), effect.certainty_before),
        qualified(number(effect.after), effect.certainty_after),
    ]
}

/// `1.5×`, or `new` where there was no route before.
pub fn ratio(effect: &Effect) -> String {
    if effect.gain().is_finite() {
        qualified(times(effect.gain()), effect.certainty_of_gain())
    } else {
        "new".to_owned()
    }
}

pub fn legend(units: Units) -> String {
    format!(
        "Figures are nominal one-way {} for the slowest GPU; collectives show the expected busbw. \
         Network, host and storage figures assume that all GPUs transfer at once.",
        units.symbol()
    )
}
