//! A design as a topology file. It holds its own prices, so it passes `check` without the list.

use crate::analysis::what_if::size::Design;
use crate::input::{Change, FORMAT, Selector};
use crate::model::{Key, Value};
use crate::report::change;
use crate::units::Money;
use crate::units::number::significant;

/// `topology` names the candidate as the file must: a built-in, or a path from the file's folder.
pub fn toml(design: &Design, topology: &str) -> String {
    let mut text = format!("# Written by `topo size`.\n\nformat = {FORMAT}\n");
    text += &format!(
        "name = {}\n",
        quoted(&format!("{} × {}", design.copies, design.product))
    );
    if let Some(currency) = &design.currency {
        text += &format!("currency = {}\n", quoted(currency));
    }
    let copy_price = design.copy_price.map(price_line).unwrap_or_default();
    let mut changes = design.changes.clone();
    let Some(network) = &design.network else {
        let changes = change::toml(&changes);
        return format!(
            "{text}extends = {}\n{copy_price}{changes}",
            quoted(topology)
        );
    };
    let mut tables = format!(
        "\n[[node]]\nid = \"n[0-{}]\"\ntopology = {}\n{copy_price}",
        design.copies - 1,
        quoted(topology)
    );
    if design.replaces_a_network {
        changes.extend(network.changes());
    } else {
        tables += "\n[network]\n";
        for (key, value) in network.keys() {
            tables += &match value {
                Value::Text(word) => format!("{} = {}\n", key.name(), quoted(&word)),
                Value::Count(1) => String::new(),
                number => format!("{} = {number}\n", key.name()),
            };
        }
    }
    match design
        .switch_price
        .filter(|_| !network.switch.settings.has(Key::Price))
    {
        Some(price) if design.has_a_catalog_switch() => {
            let id = quoted(&network.switch.id);
            tables += &format!("\n[[part]]\nid = {id}\nlike = {id}\n{}", price_line(price));
        }
        Some(price) => changes.extend(prices_of_tiers(design, price)),
        None => {}
    }
    text + &change::toml(&changes) + &tables
}

fn prices_of_tiers(design: &Design, price: Money) -> Vec<Change> {
    let tiers = design.built.tiers.iter();
    let selectors = tiers.filter_map(|tier| Selector::parse(&format!("{}*", tier.name)).ok());
    selectors
        .map(|tier| Change::set(tier, Key::Price, Value::Number(price.amount)))
        .collect()
}

fn price_line(price: Money) -> String {
    format!("price = {}\n", significant(price.amount, 12))
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
