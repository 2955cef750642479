//! Prices and powers that can be read, but are probably not what was meant.

use super::Place;
use crate::units::Money;

#[derive(Debug, Clone)]
pub struct Slip {
    pub kind: SlipKind,
    pub place: Option<Place>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SlipKind {
    /// As it was typed: `268.000`.
    UnclearPrice(String),
    /// As it was typed: `0.7`, for kilowatts.
    UnclearPower(String),
    /// The files that make up the system are priced in these.
    MixedCurrencies(Vec<String>),
    NotTheListPrice {
        name: String,
        stated: Money,
        listed: Money,
    },
}

impl Slip {
    /// Whether the system's price may be far from the true one.
    pub fn spoils_the_price(&self) -> bool {
        matches!(
            self.kind,
            SlipKind::UnclearPrice(_) | SlipKind::MixedCurrencies(_)
        )
    }

    /// `quote.toml:5: `, where it is in a file.
    pub fn prefix(&self) -> String {
        let place = self.place.as_ref().filter(|place| place.source.is_file);
        place.map_or(String::new(), |it| {
            format!("{}:{}: ", it.source.name, it.line())
        })
    }
}
