//! What the main report adds for a cluster: its network, and whether that or the node limits.

use itertools::Itertools;

use super::Units;
use super::certainty::bounded;
use super::document::Document;
use super::units::marked;
use crate::analysis::figures::metrics::{Metric, MetricId, Metrics};
use crate::analysis::traffic::bottleneck::{Bottleneck, BottleneckKind, Spot};
use crate::model::{Layout, NetworkSummary};
use crate::units::number::{counted, plain};

pub fn add_verdict(
    document: &mut Document,
    network: &NetworkSummary,
    metrics: &Metrics,
    units: Units,
) {
    let mut sentences = Vec::new();
    for id in [MetricId::AllReduce, MetricId::AllToAll] {
        if let Some(metric) = metrics.get(id) {
            sentences.extend(verdict(id.label(), metric, units));
        }
    }
    if let Some(bisection) = &metrics.network_bisection {
        sentences.push(cut_through_a_node(bisection, units));
    }
    sentences.push(network_note(network));
    document.text(sentences.join(" "));
}

pub fn cut_through_a_node(network_bisection: &Metric, units: Units) -> String {
    let rate = units.reading(network_bisection.reading, None);
    format!(
        "The bisection splits a node or rack in two, so it includes scale-up links. The network \
         alone gives a nominal {} {} one-way.",
        bounded(rate, network_bisection.certainty),
        units.symbol()
    )
}

fn verdict(collective: &str, metric: &Metric, units: Units) -> Option<String> {
    let bottleneck = metric.bottleneck.as_ref()?;
    if bottleneck.kind == BottleneckKind::NoRoute {
        return Some(format!("{collective} cannot run."));
    }
    let expected = units.rounded(metric.figure()?.expected, 3);
    let rate = if metric.certainty.is_searched_in_full() {
        format!("about {expected}")
    } else {
        bounded(expected, metric.certainty)
    };
    let rate = marked(rate, metric.certainty.assumed);
    Some(format!(
        "{collective} gets {rate} {} busbw, limited by {}.",
        units.symbol(),
        culprit(bottleneck)
    ))
}

fn culprit(bottleneck: &Bottleneck) -> String {
    match (bottleneck.kind, bottleneck.at.first()) {
        (BottleneckKind::Trunk, Some(Spot::Link { from, to, .. })) => {
            let (from, to) = (from.device.tier_name(), to.device.tier_name());
            format!("the links between the network's {from} and {to} tiers")
        }
        (BottleneckKind::Fabric, _) => format!("the scale-up fabric ({})", bottleneck.hardware),
        (BottleneckKind::Port, _) => format!("{} of a node", bottleneck.in_words()),
        _ => bottleneck.in_words(),
    }
}

pub fn network_note(network: &NetworkSummary) -> String {
    let description = match network.layout {
        Layout::Ideal if network.is_described => {
            "The network is modelled as it is cabled.".to_owned()
        }
        Layout::Ideal => {
            "No switches are described, so the network is taken to be ideal: it never limits."
                .to_owned()
        }
        _ => what_it_takes(network),
    };
    description + " Routing collisions are not modelled."
}

fn what_it_takes(network: &NetworkSummary) -> String {
    let layout = network.layout;
    let taper = if network.oversubscription > 1.0 {
        format!("oversubscribed {}:1", plain(network.oversubscription))
    } else {
        "non-blocking".to_owned()
    };
    let tiers = || network.tiers.iter();
    let switch = format!("{} switch", network.switch.as_deref().unwrap_or_default());
    let switches = counted(tiers().map(|tier| tier.switches).sum(), &switch);
    let by_tier = tiers()
        .map(|tier| format!("{} {}", tier.switches, tier.name))
        .join(", ");
    let cables = counted(tiers().map(|tier| tier.cables).sum(), "cable");
    format!("The {layout} network, {taper}, takes {switches} ({by_tier}) and {cables}.")
}
