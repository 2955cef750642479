//! What a verdict could be taken to cover, and does not.

use itertools::Itertools;

use crate::analysis::figures::metrics::MetricId;
use crate::analysis::question::bom::Total;
use crate::analysis::question::check::{Amount, Outcome, SystemCheck};
use crate::report::Units;
use crate::report::cluster::cut_through_a_node;
use crate::report::document::{Item, Tone};
use crate::report::fabric::unchecked_hosts;
use crate::report::units::money;

/// Whoever asks for more means a cluster.
const MOST_GPUS_OF_A_NODE: f64 = 16.0;

pub fn all(system: &SystemCheck, units: Units) -> Vec<String> {
    let mut outcomes = system.results.iter();
    let bisection = outcomes.find_map(|it| it.network_bisection.as_ref());
    let bisection = bisection.map(|it| cut_through_a_node(it, units));
    let all = [
        bisection,
        whole_bill(system).filter(|_| system.whole_bill.breaks.is_empty()),
        unchecked_hosts(&system.unchecked_hosts),
    ];
    all.into_iter().flatten().collect()
}

/// It belongs beside the verdict.
pub fn over_the_limit(system: &SystemCheck) -> Option<Item> {
    let lines = system.whole_bill.breaks.iter();
    let lines = lines.map(|line| format!("`{line}`")).join(" and ");
    let text = format!(
        "with cables and optics, {} {}. That breaks {lines}, though it passes on nodes and \
         switches alone.",
        system.label,
        totals(system)
    );
    (!lines.is_empty()).then(|| Item::new("over the limit:", Tone::Doubtful, text))
}

pub fn overlapping_jobs<'a>(mut systems: impl Iterator<Item = &'a SystemCheck>) -> Option<Item> {
    let text = "each was tried alone, and the same GPUs count for all. For jobs that run together, \
        give each its `gpus`, and require their sum as `total_gpu_count`.";
    systems
        .any(|system| system.jobs_overlap)
        .then(|| Item::new("jobs:", Tone::Doubtful, text))
}

pub fn narrow_passes(system: &SystemCheck) -> Option<String> {
    let narrow = system
        .results
        .iter()
        .filter(|it| it.judgement.is_a_narrow_pass());
    let lines = narrow
        .map(|it| format!("`{}`", it.clause.line.text))
        .join(" and ");
    (!lines.is_empty()).then(|| {
        format!("A real run may miss {lines}: the margin is within the forecast's range of error.")
    })
}

/// For a line that seems to take a node's GPUs for the cluster's.
pub fn gpus_of_one_node(system: &SystemCheck) -> Option<String> {
    let asks_for_more =
        |outcome: &Outcome| match (&outcome.judgement.found, &outcome.judgement.required) {
            (Some(Amount::Number { value: found, .. }), Some(Amount::Number { value, .. })) => {
                *value > found.max(MOST_GPUS_OF_A_NODE)
            }
            _ => false,
        };
    let mut failed = system.results.iter().filter(|it| it.fails_the_check());
    failed
        .any(|it| it.metrics == [MetricId::GpuCount] && asks_for_more(it))
        .then(|| {
            "`gpu_count` counts the GPUs of one node. For those of the whole cluster, require \
             `total_gpu_count`."
                .to_owned()
        })
}

pub fn whole_bill(system: &SystemCheck) -> Option<String> {
    let leaves = match (&system.whole_bill.price, &system.whole_bill.power) {
        (None, None) => return None,
        (Some(_), None) => "`price` leaves",
        (None, Some(_)) => "`wall_power` leaves",
        (Some(_), Some(_)) => "`price` and `wall_power` leave",
    };
    Some(format!(
        "{leaves} out cables and optics. With fibres, the whole bill {}.",
        totals(system)
    ))
}

/// `costs 250,000 EUR and draws 10 kW`.
fn totals(system: &SystemCheck) -> String {
    let price = system.whole_bill.price.iter().map(|price| {
        let amount = money(price.known, system.currency.as_deref());
        format!("costs {}{amount}", at_least(price))
    });
    let power = system.whole_bill.power.iter();
    let power = power.map(|power| format!("draws {}{}", at_least(power), power.known));
    price.chain(power).join(" and ")
}

fn at_least<T>(total: &Total<T>) -> &'static str {
    if total.lacking.is_empty() {
        ""
    } else {
        "at least "
    }
}
