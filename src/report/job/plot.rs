//! Where the time of a step or a request goes, as bars.

use maud::Markup;

use super::LEAST_SHARE;
use super::words::{self, percent};
use crate::analysis::jobs::{Cause, Figures, Forecast};
use crate::analysis::question::job::Entry;
use crate::model::Named;
use crate::report::document::Illustration;
use crate::report::plot::{self, Bar, Bars, Series};

/// A plot for each system on which the job runs.
pub fn times(entries: &[Entry]) -> Illustration {
    plot::illustration(entries.iter().filter_map(|entry| {
        let forecast = entry.answer.forecast().filter(|it| it.runs())?;
        Some(shares(&entry.system, forecast))
    }))
}

fn shares(system: &str, forecast: &Forecast) -> Markup {
    let mut bars = Vec::new();
    for &cause in Cause::ALL {
        let share = forecast.times[cause] / forecast.times.total();
        if share >= LEAST_SHARE {
            bars.push(Bar {
                name: words::cause(cause),
                text: percent(share),
                value: Some(100.0 * share),
                range: None,
                series: series(cause),
            });
        }
    }
    let span = match forecast.figures {
        Figures::Train(_) => "step",
        Figures::Serve(_) => "request",
    };
    let reservation = if forecast.fit.fits {
        ""
    } else {
        ", if it fitted"
    };
    let plot = Bars {
        title: format!("Where a {span}'s time goes on {system}{reservation}"),
        unit: format!("% of a {span}'s time"),
        reach: 100.0,
        bars,
    };
    plot.render()
}

fn series(cause: Cause) -> Series {
    let (look, meaning) = match cause {
        Cause::Compute | Cause::Memory | Cause::Overhead => ("plain", "in the GPU"),
        Cause::Bubble => ("idle", "waiting"),
        _ => ("traffic", "waiting for traffic"),
    };
    Series { look, meaning }
}
