//! The choice in a sentence, and what could overturn it.

use itertools::Itertools;

use crate::analysis::question::check::{Check, Choice, SystemCheck};
use crate::report::document::{Document, Item, Tone};
use crate::report::units::money;

pub fn add(document: &mut Document, check: &Check) {
    document.lead(sentence(check));
    document.items([unsettled(check), super::reservations(check)].concat());
}

fn sentence(check: &Check) -> String {
    let spec = check.spec_name.as_ref();
    let spec = spec.map_or("the spec".to_owned(), |name| format!("“{name}”"));
    let price_of = |system: &SystemCheck, price| money(price, system.currency.as_deref());
    match check.choice() {
        Choice::NonePasses => format!("No choice: none of these passes {spec}."),
        Choice::Only(system) => {
            let price = match system.sure_price() {
                Some(price) => format!("It costs {}.", price_of(system, price)),
                None => "Its whole price is not known.".to_owned(),
            };
            format!(
                "Choose {}: it is the only one that passes {spec}. {price}",
                system.label
            )
        }
        Choice::Cheapest(price, systems) => {
            let (names, price) = (listed(&systems), price_of(systems[0], price));
            match systems.len() {
                1 => format!("Choose {names}: the cheapest that passes {spec}, at {price}."),
                _ => format!("No single choice: {names} pass {spec} at the same price, {price}."),
            }
        }
        Choice::Open(systems) => {
            let mut unpriced = systems.clone();
            unpriced.retain(|system| system.sure_price().is_none());
            let obstacle = if unpriced.is_empty() {
                "their prices are not in one currency".to_owned()
            } else {
                format!("prices are missing or in doubt for {}", listed(&unpriced))
            };
            format!(
                "No choice yet: {} pass {spec}, but {obstacle}.",
                listed(&systems)
            )
        }
    }
}

fn unsettled(check: &Check) -> Vec<Item> {
    let unsettled = check.systems.iter().filter(|system| system.might_pass());
    let item = |system: &SystemCheck| {
        let text =
            "it fails only where a figure is not known, so more facts could change the choice.";
        Item::new(format!("{}:", system.label), Tone::Doubtful, text)
    };
    unsettled.map(item).collect()
}

fn listed(systems: &[&SystemCheck]) -> String {
    systems.iter().map(|system| &system.label).join(" and ")
}
