//! What a difference between two systems comes to, in a sentence or two.

use super::{Labelled, has_gpus, is_a_change};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::figures::yardstick::Yardstick;
use crate::analysis::question::diff::Comparison;
use crate::analysis::question::diff::ratios::{headline_ratio, ratio};
use crate::analysis::question::limits::Span;
use crate::analysis::question::overview::Overview;
use crate::analysis::traffic::certainty::Certainty;
use crate::model::refine::group_by;
use crate::report::Units;
use crate::report::analyze::Way;
use crate::report::document::Document;
use crate::report::effect;
use crate::report::units::times;

/// What a system is, and what it takes to buy and to run.
const SIZES: [(MetricId, &str); 2] = [
    (MetricId::TotalGpuCount, "GPUs"),
    (MetricId::GpuMemory, "memory in a GPU"),
];
const COSTS: [(MetricId, &str); 2] = [
    (MetricId::Price, "price"),
    (MetricId::WallPower, "wall power"),
];

pub fn add(
    document: &mut Document,
    first: Labelled,
    other: Labelled,
    comparison: &Comparison,
    units: Units,
) {
    document.lead(verdict(first, other, comparison));
    let mut sentences = Vec::new();
    sentences.extend(scale_up(first, other, units));
    if let (Some(was), Some(is)) = (first.system.domain_size(), other.system.domain_size())
        && was != is
        && was.min(is) > 1
    {
        sentences.push(format!("A scale-up domain holds {is} GPUs against {was}."));
    }
    let sizes = listed(&totals(&SIZES, first.system, other.system));
    sentences.extend(sizes.map(|sizes| format!("{} has {sizes}.", other.label)));
    let [before, after] = [first, other].map(|column| SlowestWay::of(column.system, units));
    if let (Some(before), Some(after)) = (before, after)
        && before != after
    {
        sentences.push(bottleneck_change(&before, &after));
    }
    document.text(sentences.join(" "));
}

/// A mesh gives one pair a share of a GPU's links, so either figure alone misleads.
fn scale_up(first: Labelled, other: Labelled, units: Units) -> Option<String> {
    let lacks_a_fabric = |column: Labelled| {
        let limits = column.system.limits.as_ref();
        limits.is_some_and(|limits| limits.domain.span == Span::NodeWithoutFabric)
    };
    let sure = |column: Labelled, id| {
        let metric = column.system.metrics.get(id)?;
        let rate = metric.figure()?.nominal;
        (metric.certainty == Certainty::EXACT).then_some(rate)
    };
    for (with, without) in [(first, other), (other, first)] {
        if lacks_a_fabric(without)
            && !lacks_a_fabric(with)
            && sure(without, MetricId::GpuToGpu).is_some()
        {
            // A lone GPU has no such links either.
            let total = sure(with, MetricId::ScaleUp).filter(|rate| rate.gb_per_s() > 0.0)?;
            let total = units.rate(total);
            return Some(format!(
                "{} has no scale-up fabric; in {} a GPU's links give {total} one-way.",
                without.label, with.label
            ));
        }
    }
    let both = |id| Some((sure(first, id)?, sure(other, id)?));
    let (totals, pairs) = (both(MetricId::ScaleUp)?, both(MetricId::GpuToGpu)?);
    if !is_a_change(&((totals.1 / totals.0) / (pairs.1 / pairs.0))) {
        return None;
    }
    Some(format!(
        "All scale-up links of a GPU give {} against {} one-way, and the slowest pair gets {} \
         against {}.",
        units.number(totals.1),
        units.rate(totals.0),
        units.number(pairs.1),
        units.number(pairs.0),
    ))
}

/// Those that differ and rest on nothing assumed, each like `2× the price`.
fn totals(subjects: &[(MetricId, &str)], first: &Overview, other: &Overview) -> Vec<String> {
    let mut phrases = Vec::new();
    for &(id, subject) in subjects {
        let is_assumed = |system: &Overview| {
            system
                .metrics
                .get(id)
                .is_some_and(|it| it.certainty.assumed)
        };
        if let Some(ratio) = ratio(id, first, other).filter(is_a_change)
            && !is_assumed(first)
            && !is_assumed(other)
        {
            phrases.push(format!("{} the {subject}", times(ratio)));
        }
    }
    phrases
}

fn verdict(first: Labelled, other: Labelled, comparison: &Comparison) -> String {
    let (name, first_name) = (other.label, first.label);
    let bandwidths = MainBandwidths::compare(first.system, other.system);
    let price = match listed(&totals(&COSTS, first.system, other.system)) {
        Some(costs) => format!(", at {costs}"),
        None => String::new(),
    };
    if let Some(ratios) = listed(&bandwidths.sure) {
        return format!("Per GPU, {name} has {ratios} bandwidth of {first_name}{price}.");
    }
    if comparison.is_undecided {
        return format!(
            "{name} has the devices and links of {first_name}{price}, \
             but it is not known whether they are joined alike."
        );
    }
    if comparison.changes.is_empty() && comparison.not_compared.is_empty() {
        return format!("{name} has the same hardware as {first_name}{price}.");
    }
    if comparison.changes.is_empty() {
        return format!("{name} matches {first_name} in everything that both show{price}.");
    }
    let differs = format!("{name} differs from {first_name} in hardware");
    if !has_gpus(first.system) && !has_gpus(other.system) {
        return format!("{differs}{price}. Neither shows GPUs, so no bandwidth is compared.");
    }
    if bandwidths.all_are_sure {
        return format!("{differs}, but not in its main bandwidths per GPU{price}.");
    }
    match listed(&bandwidths.assumed) {
        Some(ratios) => format!(
            "{differs}{price}. If what is assumed holds, it has {ratios} bandwidth per GPU."
        ),
        None => format!("{differs}{price}. Not all main bandwidths can be compared."),
    }
}

/// Those that changed, each like `2× the network`.
struct MainBandwidths {
    sure: Vec<String>,
    assumed: Vec<String>,
    /// Each is shown by both systems, or applies to neither.
    all_are_sure: bool,
}

impl MainBandwidths {
    fn compare(first: &Overview, other: &Overview) -> Self {
        let (mut sure, mut assumed) = (Vec::new(), Vec::new());
        let mut all_are_sure = true;
        for id in Yardstick::AnyJob.deciding() {
            let changed = ratio_in_words(id, first, other).map(|ratio| (ratio, effect::name(id)));
            match (first.metrics.get(id), other.metrics.get(id)) {
                (None, None) => {}
                (Some(was), Some(is)) if !was.certainty.assumed && !is.certainty.assumed => {
                    sure.extend(changed)
                }
                _ => {
                    assumed.extend(changed);
                    all_are_sure = false;
                }
            }
        }
        Self {
            sure: phrases(sure),
            assumed: phrases(assumed),
            all_are_sure,
        }
    }
}

/// Bandwidths with one ratio share a phrase: `2× the scale-up and all-to-all`.
fn phrases(changed: Vec<(String, &str)>) -> Vec<String> {
    let mut phrases = Vec::new();
    for alike in group_by(changed, |(ratio, _)| ratio.clone()) {
        let names: Vec<String> = alike.iter().map(|(_, name)| name.to_string()).collect();
        phrases.extend(listed(&names).map(|names| format!("{} the {names}", alike[0].0)));
    }
    phrases
}

/// `None` where it did not change. A ratio of bounds is no more than a guide.
fn ratio_in_words(id: MetricId, first: &Overview, other: &Overview) -> Option<String> {
    let ratio = headline_ratio(id, first, other).filter(is_a_change)?;
    // A system without a fabric gets a sentence of its own.
    if id == MetricId::ScaleUp && ratio == 0.0 {
        return None;
    }
    if ratio == 0.0 {
        return Some("none of".to_owned());
    }
    let ratio = times(ratio);
    let certainty = first
        .metrics
        .get(id)?
        .certainty
        .and(other.metrics.get(id)?.certainty);
    Some(if certainty.is_searched_in_full() {
        ratio
    } else {
        format!("about {ratio}")
    })
}

/// `a, b and c`.
fn listed(phrases: &[String]) -> Option<String> {
    match phrases.split_last()? {
        (only, []) => Some(only.clone()),
        (last, rest) => Some(format!("{} and {last}", rest.join(", "))),
    }
}

/// The slowest way out of a GPU, in words.
#[derive(PartialEq)]
struct SlowestWay {
    place: &'static str,
    rate: String,
    hardware: String,
}

impl SlowestWay {
    /// `None` where it rests on something made up or assumed.
    fn of(system: &Overview, units: Units) -> Option<Self> {
        let id = *system.slowest.first()?;
        let metric = system.metrics.get(id)?;
        if system.header.is_virtual || metric.certainty.assumed {
            return None;
        }
        let bottleneck = metric.bottleneck.as_ref()?;
        Some(Self {
            place: Way::of(&system.metrics, id)?.place(),
            rate: units.rate(metric.figure()?.nominal),
            hardware: bottleneck.to_string(),
        })
    }
}

fn bottleneck_change(before: &SlowestWay, after: &SlowestWay) -> String {
    let SlowestWay {
        place,
        rate,
        hardware,
    } = after;
    if before.place == after.place {
        return format!(
            "The bottleneck stays {place}: {} one-way, then {rate} ({hardware}).",
            before.rate
        );
    }
    format!(
        "The bottleneck moves from {} at {} one-way ({}) to {place} at {rate} ({hardware}).",
        before.place, before.rate, before.hardware
    )
}
