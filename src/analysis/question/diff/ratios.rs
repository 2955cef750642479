//! One system's figures over another's, and over its own price.

use crate::analysis::figures::metrics::{Dimension, MetricId};
use crate::analysis::question::overview::Overview;

/// The metrics that are also given for each unit of price.
pub const PRICED: [MetricId; 4] = [
    MetricId::ScaleUp,
    MetricId::GpuToGpu,
    MetricId::GpuToNetworkAll,
    MetricId::GpuMemoryBandwidth,
];

/// `other` over `first`; of a bandwidth, the nominal figures.
pub fn ratio(id: MetricId, first: &Overview, other: &Overview) -> Option<f64> {
    if id == MetricId::Price && first.header.currency != other.header.currency {
        return None;
    }
    finite(number(other, id)? / number(first, id)?)
}

/// As `ratio`, but a collective has no datasheet figure, so its expected one is compared.
pub fn headline_ratio(id: MetricId, first: &Overview, other: &Overview) -> Option<f64> {
    if id.dimension() != Dimension::Busbw {
        return ratio(id, first, other);
    }
    finite(other.metrics.figure(id)?.expected / first.metrics.figure(id)?.expected)
}

/// GB/s summed over all GPUs, for each 1000 of the price.
pub fn per_price(system: &Overview, id: MetricId) -> Option<f64> {
    if system.header.price_is_unsure {
        return None;
    }
    let total = number(system, id)? * number(system, MetricId::TotalGpuCount)?;
    finite(total / number(system, MetricId::Price)? * 1000.0)
}

fn number(system: &Overview, id: MetricId) -> Option<f64> {
    system.metrics.get(id)?.reading.number()
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
