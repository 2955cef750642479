//! What a verdict could be taken to cover, and does not.

use crate::analysis::question::bom::Total;
use crate::analysis::question::check::SystemCheck;
use crate::report::Units;
use crate::report::cluster::cut_through_a_node;
use crate::report::fabric::unchecked_hosts;
use crate::report::units::money;

pub fn all(system: &SystemCheck, units: Units) -> Vec<String> {
    let mut outcomes = system.results.iter();
    let bisection = outcomes.find_map(|it| it.network_bisection.as_ref());
    let bisection = bisection.map(|it| cut_through_a_node(it, units));
    let all = [
        bisection,
        whole_bill(system),
        unchecked_hosts(&system.unchecked_hosts),
    ];
    all.into_iter().flatten().collect()
}

pub fn whole_bill(system: &SystemCheck) -> Option<String> {
    let (mut metrics, mut totals) = (Vec::new(), Vec::new());
    if let Some(price) = &system.whole_bill.price {
        let amount = money(price.known, system.currency.as_deref());
        metrics.push("`price`");
        totals.push(format!("costs {}{amount}", at_least(price)));
    }
    if let Some(power) = &system.whole_bill.power {
        metrics.push("`wall_power`");
        totals.push(format!("draws {}{}", at_least(power), power.known));
    }
    let verb = match metrics.len() {
        0 => return None,
        1 => "leaves",
        _ => "leave",
    };
    Some(format!(
        "{} {verb} out cables and optics. With fibres, the whole bill {}.",
        metrics.join(" and "),
        totals.join(" and ")
    ))
}

fn at_least<T>(total: &Total<T>) -> &'static str {
    if total.lacking.is_empty() {
        ""
    } else {
        "at least "
    }
}
