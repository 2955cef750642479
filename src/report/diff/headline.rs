//! What a difference between two systems comes to, in a sentence or two.

use super::{Labelled, has_gpus, is_a_change};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::figures::yardstick::Yardstick;
use crate::analysis::question::diff::Comparison;
use crate::analysis::question::diff::ratios::{headline_ratio, ratio};
use crate::analysis::question::limits::Span;
use crate::analysis::question::overview::Overview;
use crate::analysis::traffic::certainty::Certainty;
use crate::report::Units;
use crate::report::analyze::Way;
use crate::report::document::Document;
use crate::report::effect;
use crate::report::units::times;

/// What a system is, and what it takes to buy and to run.
const SIZES: [(MetricId, &str); 2] = [
    (MetricId::TotalGpuCount, "GPUs"),
    (MetricId::GpuMemory, "memory per GPU"),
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
    let sizes = listed(&totals(&SIZES, first.system, other.system));
    sentences.extend(sizes.map(|sizes| format!("It has {sizes}.")));
    let [before, after] = [first, other].map(|column| SlowestWay::of(column.system, units));
    if let (Some(before), Some(after)) = (before, after)
        && before != after
    {
        sentences.push(bottleneck_change(first.name, &before, &after));
    }
    sentences.extend(scale_up(first, other, units));
    if let (Some(was), Some(is)) = (first.system.domain_size(), other.system.domain_size())
        && was != is
        && was.min(is) > 1
    {
        sentences.push(format!(
            "Its scale-up domain holds {is} GPUs instead of {was}."
        ));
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
        "A GPU's scale-up links together give {} instead of {} one-way, and the slowest pair gets \
         {} instead of {}.",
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
    let (name, first_name) = (other.name, first.name);
    let bandwidths = MainBandwidths::compare(first.system, other.system);
    let price = match listed(&totals(&COSTS, first.system, other.system)) {
        Some(costs) => format!(", at {costs}"),
        None => String::new(),
    };
    if let Some(more_or_less) = more_or_less(&bandwidths.sure, first_name) {
        return format!("{name} has {more_or_less}{price}.");
    }
    if comparison.is_undecided {
        return format!(
            "{name} has the devices and links of {first_name}{price}, but it is not known whether \
             they are wired the same way."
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
    let Some(unsure) = listed(&bandwidths.unsure) else {
        return format!("{differs}, but not in its main bandwidths per GPU{price}.");
    };
    match more_or_less(&bandwidths.assumed, first_name) {
        Some(more_or_less) => {
            format!("{differs}{price}. If the assumed values are right, it has {more_or_less}.")
        }
        None => format!(
            "{differs}{price}. Its bandwidth for {unsure} cannot be compared, as a figure is assumed or unknown."
        ),
    }
}

/// Those that changed.
struct MainBandwidths {
    sure: Vec<Changed>,
    assumed: Vec<Changed>,
    /// The names of those, changed or not, that one side assumes or does not show.
    unsure: Vec<String>,
}

impl MainBandwidths {
    fn compare(first: &Overview, other: &Overview) -> Self {
        let (mut sure, mut assumed) = (Vec::new(), Vec::new());
        let mut unsure = Vec::new();
        for id in Yardstick::AnyJob.deciding() {
            let changed = Changed::of(id, first, other);
            match (first.metrics.get(id), other.metrics.get(id)) {
                (None, None) => {}
                (Some(was), Some(is)) if !was.certainty.assumed && !is.certainty.assumed => {
                    sure.extend(changed)
                }
                _ => {
                    assumed.extend(changed);
                    unsure.push(effect::name(id).to_owned());
                }
            }
        }
        Self {
            sure,
            assumed,
            unsure,
        }
    }
}

/// One bandwidth that differs.
struct Changed {
    name: &'static str,
    is_higher: bool,
    ratio: String,
}

impl Changed {
    /// `None` where it did not change. A ratio of bounds is no more than a guide.
    fn of(id: MetricId, first: &Overview, other: &Overview) -> Option<Self> {
        let ratio = headline_ratio(id, first, other).filter(is_a_change)?;
        // A system without a fabric gets a sentence of its own.
        if id == MetricId::ScaleUp && ratio == 0.0 {
            return None;
        }
        let (was, is) = (first.metrics.get(id)?, other.metrics.get(id)?);
        let in_words = if ratio == 0.0 {
            "none".to_owned()
        } else if was.certainty.and(is.certainty).is_searched_in_full() {
            times(ratio)
        } else {
            format!("about {}", times(ratio))
        };
        Some(Self {
            name: effect::name(id),
            is_higher: ratio > 1.0,
            ratio: in_words,
        })
    }
}

/// `more bandwidth per GPU than X for network (2×), and less for scale-up (0.5×)`.
fn more_or_less(changed: &[Changed], first: &str) -> Option<String> {
    let [higher, lower] = [true, false].map(|is_higher| {
        let alike = changed.iter().filter(|it| it.is_higher == is_higher);
        listed(&Vec::from_iter(
            alike.map(|it| format!("{} ({})", it.name, it.ratio)),
        ))
    });
    let than = format!("bandwidth per GPU than {first}");
    match (higher, lower) {
        (Some(higher), Some(lower)) => {
            Some(format!("more {than} for {higher}, and less for {lower}"))
        }
        (Some(higher), None) => Some(format!("more {than} for {higher}")),
        (None, lower) => lower.map(|lower| format!("less {than} for {lower}")),
    }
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

fn bottleneck_change(first: &str, before: &SlowestWay, after: &SlowestWay) -> String {
    let SlowestWay {
        place,
        rate,
        hardware,
    } = after;
    let own = format!("Its bottleneck is {place}, at {rate} one-way ({hardware})");
    if before.place == after.place {
        return format!("{own}, where {first} gets {}.", before.rate);
    }
    format!(
        "{own}; that of {first} is {}, at {} ({}).",
        before.place, before.rate, before.hardware
    )
}
