//! One job on one system or several: whether it fits, how fast it runs, and which link limits it.

pub(super) mod effect;
pub(super) mod flags;
mod notes;
mod plot;
pub mod words;

use std::iter::once;

use itertools::Itertools;

use super::certainty::footnotes;
use super::document::{Column, Document, Item, Table, Tone};
use super::units::marked;
use crate::analysis::jobs::{Answer, Cause, Figures, Forecast, Obstacle, Quantity};
use crate::analysis::question::job::{Comparison, Entry};
use crate::analysis::traffic::certainty::Certainty;
use crate::model::Named;
use crate::model::workload::Workload;
use crate::units::number::{grouped, significant};
use words::{duration, percent, roughly, with_range};

/// A cause with less of the time on every system gets no row.
const LEAST_SHARE: f64 = 0.005;
/// Speeds that differ by less are within what the method can tell.
const CLEAR_LEAD: f64 = 1.1;

pub fn document(comparison: &Comparison) -> Document {
    let (workload, entries) = (&comparison.workload, &comparison.entries);
    let mut document = Document::default();
    document.title(words::job(workload));
    if let [entry] = &entries[..] {
        document.lead(verdict(entry));
        document.text(explanation(workload, entry).join(" "));
        document.table(table(comparison));
    } else {
        document.lead(ranking(entries));
        document.table(table(comparison));
        document.items(entries.iter().map(|entry| {
            let mut sentences = Vec::from_iter(obstacle(entry));
            sentences.extend(explanation(workload, entry));
            Item::new(
                format!("{}:", entry.system),
                Tone::Neutral,
                sentences.join(" "),
            )
        }));
    }
    document.illustrate_answer(plot::times(entries));
    if let Some((entry, forecast)) = fastest_first(entries).first() {
        let (software, flags) = flags_for(workload, forecast);
        document.text(format!("For {software} on {}:", entry.system));
        document.code(flags::as_lines(&flags));
    }
    for note in notes::of_the_model(workload) {
        document.text(note);
    }
    document.aside(match comparison.slowdown {
        Some(slowdown) => format!(
            "Every time is scaled by {}, to agree with the measured run.",
            significant(slowdown, 3)
        ),
        None => {
            "Figures are for well-tuned, current software; older stacks can take twice as long."
                .to_owned()
        }
    });
    let forecasts = entries.iter().filter_map(|entry| entry.answer.forecast());
    let of_costs = entries.iter().map(|entry| Certainty {
        assumed: entry.cost_is_unsure,
        ..Certainty::EXACT
    });
    document.aside(footnotes(
        forecasts.map(|forecast| forecast.certainty).chain(of_costs),
    ));
    document
}

/// With the name of the software that takes them.
pub(super) fn flags_for(workload: &Workload, forecast: &Forecast) -> (&'static str, Vec<String>) {
    match (workload, &forecast.figures) {
        (Workload::Train(job), Figures::Train(figures)) => {
            ("Megatron-LM", flags::megatron(job, &figures.layout))
        }
        (Workload::Serve(job), Figures::Serve(figures)) => {
            ("each vLLM replica", flags::vllm(job, figures))
        }
        _ => unreachable!("a forecast is of its own kind of job"),
    }
}

/// Why the job cannot be done there as asked.
pub fn obstacle(entry: &Entry) -> Option<String> {
    let Some(forecast) = entry.answer.forecast() else {
        return words::why_none(&entry.answer);
    };
    if !forecast.runs() {
        return Some(words::limit(forecast));
    }
    let is_too_slow = || {
        let text = match entry.answer.obstacle()? {
            Obstacle::Queue => {
                "It misses its latency limits, and has no room for all its requests."
            }
            _ => "No layout meets the latency limits; this one comes closest.",
        };
        Some(text.to_owned())
    };
    words::misfit(&forecast.fit).or_else(is_too_slow)
}

fn verdict(entry: &Entry) -> String {
    match (obstacle(entry), entry.answer.forecast()) {
        (None, Some(forecast)) => format!(
            "It fits on {}. Expect about {} tokens/s.",
            entry.system,
            words::tokens(forecast.tokens)
        ),
        (obstacle, _) => obstacle.unwrap_or_default(),
    }
}

fn explanation(workload: &Workload, entry: &Entry) -> Vec<String> {
    let Some(forecast) = entry.answer.forecast().filter(|forecast| forecast.runs()) else {
        return Vec::new();
    };
    let mut sentences = Vec::from_iter(forecast.fit.fits.then(|| words::limit(forecast)));
    sentences.extend(notes::of_the_forecast(workload, forecast));
    sentences
}

/// Those that can do the job.
fn fastest_first(entries: &[Entry]) -> Vec<(&Entry, &Forecast)> {
    let with_forecasts = entries
        .iter()
        .filter_map(|entry| Some((entry, entry.answer.forecast()?)));
    let mut viable = Vec::from_iter(with_forecasts.filter(|(_, forecast)| forecast.is_viable()));
    viable.sort_by(|(_, a), (_, b)| {
        b.tokens
            .expected
            .per_second
            .total_cmp(&a.tokens.expected.per_second)
    });
    viable
}

fn ranking(entries: &[Entry]) -> String {
    let viable = fastest_first(entries);
    let Some((best, forecast)) = viable.first() else {
        let is_unknown = |entry: &Entry| matches!(entry.answer, Answer::Unknown(_));
        return if entries.iter().any(is_unknown) {
            "None of these is known to do the job."
        } else {
            "None of these can do the job."
        }
        .to_owned();
    };
    let (name, speed) = (&best.system, forecast.tokens.expected.per_second);
    let Some((second, of_second)) = viable.get(1) else {
        return format!(
            "Only {name} is known to do the job, at about {} tokens/s.",
            roughly(speed)
        );
    };
    let lead = speed / of_second.tokens.expected.per_second;
    let mut text = if lead < CLEAR_LEAD {
        format!(
            "{name} and {} are about equally fast: {} and {} tokens/s.",
            second.system,
            roughly(speed),
            roughly(of_second.tokens.expected.per_second)
        )
    } else {
        format!(
            "{name} is fastest, at about {} tokens/s: {} times as fast as {}.",
            roughly(speed),
            roughly(lead),
            second.system
        )
    };
    let viable = Vec::from_iter(viable.iter().map(|(entry, _)| *entry));
    if let Some(cheapest) = cheapest(&viable) {
        text += &format!(" {cheapest}");
    }
    text
}

/// `None` unless all have a cost.
fn cheapest(entries: &[&Entry]) -> Option<String> {
    let with_cost = |entry: &&Entry| Some((entry.cost?.expected.amount, entry.system.clone()));
    let costs: Vec<_> = entries.iter().map(with_cost).collect::<Option<_>>()?;
    if !entries.iter().map(|entry| &entry.currency).all_equal() {
        return Some("Costs are not compared: the prices are not in one currency.".to_owned());
    }
    if let Some(unsure) = entries.iter().find(|entry| entry.cost_is_unsure) {
        return Some(format!(
            "Costs are not compared: the price of {} is in doubt, and `topo bom` says why.",
            unsure.system
        ));
    }
    let (_, cheapest) = costs.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!("A token costs least on {cheapest}."))
}

/// `7.64 EUR`.
fn cost(entry: &Entry, amount: String) -> String {
    let text = once(&amount).chain(&entry.currency).join(" ");
    marked(text, entry.cost_is_unsure)
}

/// A column for each system, and only the rows that one of them has.
fn table(comparison: &Comparison) -> Table {
    let entries = &comparison.entries;
    let systems = entries.iter().map(|entry| Column::text(&entry.system));
    let mut table = Table::of([Column::text("")].into_iter().chain(systems));
    let mut row = |title: &str, cell: &dyn Fn(&Entry, &Forecast) -> Option<String>| {
        let of_entry = |entry: &Entry| {
            cell(
                entry,
                entry.answer.forecast().filter(|forecast| forecast.runs())?,
            )
        };
        let cells = Vec::from_iter(entries.iter().map(of_entry));
        if cells.iter().any(Option::is_some) {
            table.row(
                [title.to_owned()]
                    .into_iter()
                    .chain(cells.into_iter().map(Option::unwrap_or_default)),
            );
        }
    };
    let time = |forecast: &Forecast, quantity| forecast.time(quantity).map(duration);
    row("layout", &|_, it| Some(words::layout(&it.figures)));
    row("", &|_, it| words::schedule(&it.figures));
    row("GiB per GPU", &|_, it| Some(memory(it)));
    row("tokens/s", &|_, it| Some(speed(it)));
    row("tokens/s per GPU", &|_, it| {
        it.rate(Quantity::TokensPerGpu)
            .filter(|_| it.gpus > 1)
            .map(words::tokens)
    });
    row("step time", &|_, it| time(it, Quantity::StepTime));
    row("share of the peak (MFU)", &|_, it| match &it.figures {
        Figures::Train(figures) => Some(percent(figures.mfu.expected)),
        Figures::Serve(_) => None,
    });
    row("requests at once", &|_, it| match &it.figures {
        Figures::Serve(figures) => Some(grouped(figures.concurrency as f64)),
        Figures::Train(_) => None,
    });
    row("first token (TTFT)", &|_, it| time(it, Quantity::Ttft));
    row("each further token (TPOT)", &|_, it| {
        time(it, Quantity::Tpot)
    });
    row("time for all tokens", &|entry, _| {
        entry.duration.map(duration)
    });
    row("cost per hour", &|entry, _| {
        Some(cost(entry, significant(entry.hourly?.amount, 3)))
    });
    row("cost per million tokens", &|entry, _| {
        Some(cost(entry, with_range(entry.cost?.map(|it| it.amount))))
    });
    row("total cost", &|entry, _| {
        Some(cost(entry, roughly(entry.total_cost?.expected.amount)))
    });
    for &cause in Cause::ALL {
        row(&format!("time in {}", words::cause(cause)), &|_, it| {
            let share = it.times[cause] / it.times.total();
            (share >= LEAST_SHARE).then(|| percent(share))
        });
    }
    table
}

fn memory(forecast: &Forecast) -> String {
    let fit = &forecast.fit;
    let text = format!(
        "{} of {}",
        significant(fit.memory.expected.gib, 2),
        significant(fit.capacity.gib, 3)
    );
    if fit.fits {
        text
    } else {
        format!("{text}: too much")
    }
}

fn speed(forecast: &Forecast) -> String {
    let text = marked(words::tokens(forecast.tokens), forecast.certainty.assumed);
    if forecast.fit.fits {
        text
    } else {
        format!("{text}, if it fitted")
    }
}
