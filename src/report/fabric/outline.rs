//! What a fabric is: its tiers, rails and hosts.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::analysis::question::fabric::{Survey, Tier};
use crate::model::fabric_shape::LEAF;
use crate::model::fabric_shape::vote::tally;
use crate::report::document::{Column, Table, capitalised};
use crate::units::names;
use crate::units::number::{counted, significant};

/// Of sizes of hosts, and of rates in a tier.
const MOST_KINDS: usize = 4;
/// A deeper fabric is a chain, whose tiers tell nothing.
const MOST_TIERS: usize = 8;

pub fn headline(survey: &Survey) -> String {
    let fabric = survey.fabric;
    if !fabric.blocks.is_empty() && fabric.switches.is_empty() {
        let sizes = fabric.blocks.iter().map(|block| block.hosts.len());
        let (least, most) = sizes.minmax().into_option().unwrap_or_default();
        let blocks = counted(fabric.blocks.len(), "block");
        return format!("{blocks} of {} hosts.", span(&(least..=most)));
    }
    if fabric.cables.is_empty() {
        return "The dump shows no cable. Was it taken on a port that is down?".to_owned();
    }
    let mut parts = Vec::new();
    if survey.shape.networks > 1 {
        parts.push(format!("{} separate networks", survey.shape.networks));
    }
    parts.push(match survey.tiers.len() {
        0 if fabric.switches.is_empty() => "hosts cabled to each other".to_owned(),
        0 => "switches without hosts".to_owned(),
        tiers => counted(tiers, "tier"),
    });
    if fabric.shows_cables() && survey.shape.main_size > 1 {
        parts.push(match survey.rails() {
            0 => "no rails".to_owned(),
            rails => counted(rails, "rail"),
        });
    }
    parts.extend(taper(survey));
    capitalised(&parts.join(", ")) + "."
}

fn taper(survey: &Survey) -> Option<String> {
    let (leaf, worst) = survey.worst_leaf?;
    let (fabric, shape) = (survey.fabric, &survey.shape);
    let is_over = |ratio: f64| ratio > 1.0 + 1e-6;
    if !is_over(worst) {
        let mut above = survey.tiers.iter().zip(LEAF..);
        let tapered =
            above.find_map(|(it, tier)| Some((it.ratio.filter(|&it| is_over(it))?, tier)));
        return Some(match tapered {
            Some((worst, tier)) => format!(
                "no leaf oversubscribed, but {} in tier {tier}",
                ratio(worst)
            ),
            None => "no leaf oversubscribed".to_owned(),
        });
    }
    let ratios = shape.in_tier(LEAF).filter_map(|it| shape.ratio(fabric, it));
    let ratios = ratios.collect_vec();
    let as_bad = ratios.iter().filter(|&&it| !is_over(worst / it)).count();
    let name = &fabric.switches[leaf].name;
    let place = match as_bad {
        _ if as_bad == ratios.len() && !fabric.seems_truncated() => "at every leaf".to_owned(),
        1 if shape.holds_only_service_hosts(fabric, leaf) => {
            format!("at the worst leaf, {name}, which holds only service hosts")
        }
        1 => format!("at the worst leaf, {name}"),
        _ => format!("at the {as_bad} worst leaves, such as {name}"),
    };
    Some(format!("oversubscribed {} {place}", ratio(worst)))
}

fn ratio(value: f64) -> String {
    format!("{}:1", significant(value, 3))
}

pub fn counts(survey: &Survey) -> String {
    let fabric = survey.fabric;
    let mut switches = counted(fabric.switches.len(), "switch");
    let hosts = counted(fabric.hosts.len(), "host");
    if fabric.switches.is_empty() && !fabric.shows_cables() {
        return format!("{hosts}.");
    }
    if !fabric.shows_cables() {
        return format!("{switches} and {hosts}.");
    }
    let chips = fabric.switches.iter().filter_map(|it| it.chassis.as_ref());
    let directors = tally(chips);
    if !directors.is_empty() {
        let chips: usize = directors.values().sum();
        switches += &format!(
            " ({chips} are chips of {})",
            counted(directors.len(), "director")
        );
    }
    let adapters = counted(fabric.adapter_count(), "adapter");
    let cables = counted(fabric.cables.len(), "cable");
    let sizes = tally(fabric.hosts.iter().map(|host| host.adapters.len()));
    let sizes = sizes
        .into_iter()
        .sorted_by(|a, b| (b.1, b.0).cmp(&(a.1, a.0)));
    let mut sizes = sizes.map(|(size, hosts)| (hosts, counted(size, "adapter"), size));
    let hosts = match sizes.next() {
        None => return format!("{switches}, {adapters}, {cables}."),
        Some((_, each, _)) if sizes.len() == 0 => format!("{hosts} of {each}"),
        Some((most, each, _)) => {
            let mut kinds = vec![format!("{most} with {each}")];
            kinds.extend(sizes.map(|(hosts, _, size)| format!("{hosts} with {size}")));
            let others = if kinds.len() > MOST_KINDS {
                " and others"
            } else {
                ""
            };
            format!(
                "{hosts}: {}{others}",
                kinds.iter().take(MOST_KINDS).join(", ")
            )
        }
    };
    format!("{switches}, {adapters}, {cables}. {hosts}.")
}

pub fn tiers(survey: &Survey) -> Table {
    let mut columns = vec![Column::text("Tier")];
    columns.extend(["Switches", "Downlinks", "Uplinks", "Worst down:up"].map(Column::numeric));
    columns.push(Column::text("Downlink rates"));
    let mut table = Table::of(columns);
    for (tier, number) in survey.tiers.iter().zip(LEAF..).take(MOST_TIERS) {
        let name = if number == LEAF { " (leaves)" } else { "" };
        table.row([
            format!("{number}{name}"),
            tier.switches.to_string(),
            span(&tier.down),
            if *tier.up.end() == 0 {
                String::new()
            } else {
                span(&tier.up)
            },
            tier.ratio.map(ratio).unwrap_or_default(),
            modes(tier),
        ]);
    }
    table.without_empty_columns()
}

fn modes(tier: &Tier) -> String {
    let modes = tier
        .modes
        .iter()
        .map(|(mode, count)| format!("{count} at {mode}"));
    names::abridged(&modes.collect_vec(), MOST_KINDS)
}

fn span(counts: &RangeInclusive<usize>) -> String {
    [counts.start(), counts.end()].iter().dedup().join("–")
}
