//! The sentences under the headline: what would help, the host, and what is not known.

use super::way::Way;
use crate::analysis::figures::metrics::{MetricId, Metrics};
use crate::analysis::question::limits::{Limits, Span};
use crate::analysis::question::overview::Overview;
use crate::analysis::traffic::contention::NextBottleneck;
use crate::model::Layout;
use crate::report::Units;
use crate::report::certainty::{bounded, qualified};
use crate::report::units::marked;
use crate::units::number::plain;

pub fn all(overview: &Overview, limits: &Limits, units: Units) -> Vec<String> {
    let sentences = [
        what_would_help(overview, limits, units),
        all_reduce_without_a_fabric(overview, limits, units),
        copies_from_the_host(overview, units),
        no_way_out(&overview.metrics, limits),
        what_is_left_out(&overview.metrics),
    ];
    sentences.into_iter().flatten().collect()
}

/// On PCIe, pairs share links that no pair alone fills. A cluster's report has its own sentence.
fn all_reduce_without_a_fabric(
    overview: &Overview,
    limits: &Limits,
    units: Units,
) -> Option<String> {
    let uses_pcie = matches!(
        limits.domain.span,
        Span::NodeWithoutFabric | Span::PartOfNode
    );
    if !uses_pcie || overview.network.is_some() {
        return None;
    }
    let way = Way::of(&overview.metrics, MetricId::AllReduce)?;
    let expected = units.rounded(way.metric.figure()?.expected, 3);
    Some(format!(
        "An all-reduce on the whole node gets about {} {} busbw, limited by {}.",
        qualified(expected, way.metric.certainty),
        units.symbol(),
        way.limit()
    ))
}

fn what_would_help(overview: &Overview, limits: &Limits, units: Units) -> Option<String> {
    if limits.domain.makes_the_network_idle() {
        return None;
    }
    let way = Way::of(&overview.metrics, limits.beyond?)?;
    if way.id == MetricId::AllToAll {
        let ports = Way::of(&overview.metrics, MetricId::GpuToNetworkAll)?;
        return Some(format!(
            "A GPU leaves its node at {} one-way, so more uplinks would help before faster NICs.",
            ports.rate(units)
        ));
    }
    let next = way.metric.next.as_ref()?;
    if way.ends_at_the_nic() {
        return Some(faster_nics(overview, &way, next, units));
    }
    Some(format!(
        "Lifting that limit helps up to {}, where {} takes over.",
        units.rate(next.rate),
        next.bottleneck.in_words()
    ))
}

fn faster_nics(overview: &Overview, way: &Way, next: &NextBottleneck, units: Units) -> String {
    let network = overview.network.as_ref();
    let remedy = if overview.switches_are_slower_than_nics() {
        "The switch ports are slower than the NICs. Faster ones, with NICs to match,"
    } else if network.is_some_and(|network| network.layout != Layout::Ideal) {
        "Faster NICs, with switches to match,"
    } else {
        "Faster NICs"
    };
    let mut rate = units.rate(next.rate);
    // NICs are sold by their rate in bits.
    if units != Units::Bits {
        rate += &format!(" ({} Gb/s)", plain(next.rate.gbit_per_s()));
    }
    if way.bottleneck().is_some_and(|limit| limit.sharers > 1) {
        rate += " for each GPU";
    }
    format!(
        "{remedy} help up to {rate}, where {} becomes the limit.",
        next.bottleneck.in_words()
    )
}

fn copies_from_the_host(overview: &Overview, units: Units) -> Option<String> {
    let way = Way::of(&overview.metrics, MetricId::HostToGpuAll)?;
    let certainty = way.metric.certainty;
    let number = bounded(units.number(way.nominal), certainty);
    let rate = format!("{} {}", marked(number, certainty.assumed), units.symbol());
    let is_shared = way.is_slower_than(Way::of(&overview.metrics, MetricId::HostToGpu));
    let together = if is_shared {
        " when all copy at once"
    } else {
        ""
    };
    let mut sentence = format!("Copies from the host get {rate} one-way per GPU{together}");
    if overview.slowest.first() == Some(&way.id) {
        sentence += &format!(", limited by {}", way.limit());
    }
    Some(sentence + ".")
}

fn no_way_out(metrics: &Metrics, limits: &Limits) -> Option<String> {
    let nics = metrics.get(MetricId::NicCount)?;
    if limits.beyond.is_some() || counts_at_least(metrics, MetricId::NicCount, 1) {
        return None;
    }
    let sentence = if nics.certainty.assumed {
        "No compute NIC is shown, so the way out of the node is not known."
    } else {
        "There is no compute NIC, so a job cannot span nodes."
    };
    Some(sentence.to_owned())
}

/// The ways that exist, and could be slower still, but have no known rate.
fn what_is_left_out(metrics: &Metrics) -> Option<String> {
    let lacks = |id| metrics.get(id).is_none();
    let mut unrated = Vec::new();
    if counts_at_least(metrics, MetricId::NicCount, 1)
        && lacks(MetricId::GpuToNetworkAll)
        && lacks(MetricId::NodeToNode)
    {
        unrated.push("the network's speed");
    }
    if counts_at_least(metrics, MetricId::GpuCount, 2) && lacks(MetricId::GpuToGpu) {
        unrated.push("the speed from GPU to GPU");
    }
    if unrated.is_empty() {
        return None;
    }
    Some(format!(
        "The report leaves out {}, which is not known.",
        unrated.join(" and ")
    ))
}

fn counts_at_least(metrics: &Metrics, id: MetricId, least: u32) -> bool {
    let count = metrics.get(id).and_then(|metric| metric.reading.number());
    count.is_some_and(|count| count >= f64::from(least))
}
