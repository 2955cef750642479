//! Tokens per second and prices, with a bar for each quote or design.

use itertools::Itertools;

use crate::analysis::figures::metrics::{MetricId, Reading};
use crate::analysis::jobs::Answer;
use crate::analysis::question::check::SystemCheck;
use crate::analysis::question::diff::JobRow;
use crate::analysis::question::overview::Overview;
use crate::analysis::what_if::size::Design;
use crate::report::document::Illustration;
use crate::report::job::{effect, words};
use crate::report::plot::{self, Bar, Bars, Series};
use crate::report::size;
use crate::report::units::{marked, money};
use crate::units::Money;

pub struct Offer {
    pub label: String,
    /// `None` where no requirement was tried.
    passes: Option<bool>,
    /// Only a whole one.
    pub price: Option<Money>,
    currency: Option<String>,
}

impl Offer {
    pub fn of_quote(label: &str, system: &Overview, checked: Option<&SystemCheck>) -> Self {
        let price = system.metrics.get(MetricId::Price);
        let price = price.filter(|price| !price.certainty.assumed);
        Self {
            label: label.to_owned(),
            passes: checked.map(SystemCheck::passed),
            price: price.and_then(|price| match price.reading {
                Reading::Price(amount) => Some(amount),
                _ => None,
            }),
            currency: system.header.currency.clone(),
        }
    }

    pub fn of_design(design: &Design) -> Self {
        Self {
            label: size::title(design),
            passes: Some(design.check.passed()),
            price: design.price,
            currency: design.currency.clone(),
        }
    }

    /// Without a length as yet.
    fn bar(&self, text: String) -> Bar {
        let (look, meaning, remark) = match self.passes {
            Some(true) => ("passes", "passes the spec", ""),
            Some(false) => ("misses", "fails it", " (fails)"),
            None => ("plain", "no requirement was tried", ""),
        };
        Bar {
            name: format!("{}{remark}", self.label),
            text,
            value: None,
            range: None,
            series: Series { look, meaning },
        }
    }
}

pub fn speeds(jobs: &[JobRow], offers: &[Offer]) -> Illustration {
    plot::illustration(jobs.iter().map(|row| {
        let answers = offers.iter().zip(&row.answers);
        let plot = Bars {
            title: row.job.clone(),
            unit: "expected tokens/s".to_owned(),
            reach: 0.0,
            bars: answers
                .map(|(offer, answer)| speed(offer, answer))
                .collect(),
        };
        plot.render()
    }))
}

fn speed(offer: &Offer, answer: &Answer) -> Bar {
    let Some(forecast) = answer.forecast().filter(|forecast| forecast.is_viable()) else {
        return offer.bar(effect::cell(answer).replace('`', ""));
    };
    let tokens = forecast.tokens;
    Bar {
        value: Some(tokens.expected.per_second),
        range: Some([tokens.low.per_second, tokens.high.per_second]),
        ..offer.bar(marked(words::tokens(tokens), forecast.certainty.assumed))
    }
}

/// Prices in different currencies share no axis, so they get no bars.
pub fn prices(offers: &[Offer]) -> Illustration {
    let priced = offers.iter().filter(|offer| offer.price.is_some());
    let currency = priced.map(|offer| &offer.currency).all_equal_value().ok();
    let bar = |offer: &Offer| match offer.price {
        Some(price) => Bar {
            value: currency.map(|_| price.amount),
            ..offer.bar(money(price, offer.currency.as_deref()))
        },
        None => offer.bar("some of it has no price".to_owned()),
    };
    let plot = Bars {
        title: "Price".to_owned(),
        unit: currency.cloned().flatten().unwrap_or("price".to_owned()),
        reach: 0.0,
        bars: offers.iter().map(bar).collect(),
    };
    plot::illustration([plot.render()])
}
