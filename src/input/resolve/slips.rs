//! Finds the prices and powers that are probably not what was meant. Older files must still open,
//! so none of them is refused.

use itertools::Itertools;

use crate::input::Plan;
use crate::input::plan::Product;
use crate::model::{Device, Key, Kind, Place, Prices, Settings, Slip, SlipKind, System};
use crate::units::number::point_may_group_thousands;
use crate::units::{Money, Power};

/// No GPU, CPU or network switch draws less.
const LEAST_POWER: Power = Power { watts: 10.0 };

pub fn of(plan: &Plan, system: &System) -> Vec<Slip> {
    let mut slips = Vec::new();
    let whole = plan.as_product();
    let mut currencies = Vec::new();
    in_totals(&whole, &Settings::default(), &mut slips, &mut currencies);
    let pieces = system.goods.pieces(|it| it.price.is_some());
    let has_a_price = pieces.iter().any(|(article, _)| article.price.is_some());
    if has_a_price && currencies.len() > 1 {
        slips.push(Slip {
            kind: SlipKind::MixedCurrencies(currencies),
            place: None,
        });
    }
    for (article, _) in pieces {
        let (stated, listed) = (article.price, article.list_price);
        slips.extend(not_the_list_price(&article.name, stated, listed, None));
    }
    let inside = system.kinds.iter().flat_map(|kind| &kind.devices);
    for device in inside.chain(&system.switches) {
        slips.extend(unclear_price(&device.settings, Key::Price));
        slips.extend(unclear_power(device));
        slips.extend(priced_twice(device, &plan.prices));
    }
    // Devices that are alike follow each other, and most often come from one line.
    slips.dedup_by(|a, b| a.kind == b.kind);
    slips
}

/// Goes down to the files that state a total. `outer` are the totals of the file that names it.
fn in_totals(
    product: &Product,
    outer: &Settings,
    slips: &mut Vec<Slip>,
    currencies: &mut Vec<String>,
) {
    let totals = &product.totals;
    slips.extend(unclear_price(totals, Key::Total));
    // A price in a [[node]] table is in the currency of the file that has the table.
    let places = totals.place(Key::Total).zip(outer.place(Key::Currency));
    let is_priced_outside = places.is_some_and(|(a, b)| a.source.name == b.source.name);
    let currency = totals.text(Key::Currency).map(currency_code);
    if let Some(currency) = currency.filter(|it| !it.is_empty() && !is_priced_outside)
        && !currencies.contains(&currency)
    {
        currencies.push(currency);
    }
    if !totals.has(Key::Total) {
        for copies in &product.contents {
            in_totals(&copies.product, totals, slips, currencies);
        }
    }
}

fn currency_code(typed: &str) -> String {
    match typed {
        "$" => "USD".to_owned(),
        "€" => "EUR".to_owned(),
        "£" => "GBP".to_owned(),
        _ => typed.to_uppercase(),
    }
}

fn unclear_price(settings: &Settings, key: Key) -> Option<Slip> {
    let place = settings.place(key)?;
    let typed = Some(typed_at(place)).filter(|it| point_may_group_thousands(it))?;
    Some(Slip {
        kind: SlipKind::UnclearPrice(typed.to_owned()),
        place: Some(place.clone()),
    })
}

fn unclear_power(device: &Device) -> Option<Slip> {
    let (power, place) = (
        device.settings.power(Key::Power)?,
        device.settings.place(Key::Power)?,
    );
    let is_hungry = [Kind::Gpu, Kind::Cpu, Kind::NetworkSwitch]
        .iter()
        .contains(&device.kind());
    let typed = typed_at(place);
    let has_no_unit = typed.ends_with(|last: char| last.is_ascii_digit());
    (is_hungry && has_no_unit && power.watts > 0.0 && power < LEAST_POWER).then(|| Slip {
        kind: SlipKind::UnclearPower(typed.to_owned()),
        place: Some(place.clone()),
    })
}

fn priced_twice(device: &Device, prices: &Prices) -> Option<Slip> {
    let (part, settings) = (device.part()?, &device.settings);
    let (stated, listed) = (settings.money(Key::Price), prices.parts.get(part).copied());
    not_the_list_price(part, stated, listed, settings.place(Key::Price))
}

fn not_the_list_price(
    name: &str,
    stated: Option<Money>,
    listed: Option<Money>,
    place: Option<&Place>,
) -> Option<Slip> {
    let (stated, listed) = (stated?, listed?);
    ((stated.amount - listed.amount).abs() >= 0.01).then(|| Slip {
        kind: SlipKind::NotTheListPrice {
            name: name.to_owned(),
            stated,
            listed,
        },
        place: place.cloned(),
    })
}

/// The value alone, also where the place is that of a whole edit.
fn typed_at(place: &Place) -> &str {
    let text = &place.source.text[place.span.clone()];
    let value = text.rsplit('=').next().unwrap_or(text);
    value.trim_matches(['"', '\'', ' '])
}
