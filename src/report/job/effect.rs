//! What a change of the system does to the jobs of a spec.

use itertools::Itertools;

use super::CLEAR_LEAD;
use super::words::{self, roughly};
use crate::analysis::jobs::{Answer, JobEffect};
use crate::analysis::question::diff::JobRow;
use crate::report::document::{Column, Document, Item, NO_BREAK, Table, Tone};
use crate::report::units::marked;
use crate::units::number::significant;

pub const LEGEND: &str =
    "Jobs are in expected tokens/s, with the best layout before and after each change.";

/// `560 → 410 (−27%)`.
pub fn span(effect: &JobEffect) -> String {
    let Some(change) = change(effect) else {
        return "no change".to_owned();
    };
    let [before, after] = speeds(effect);
    marked(
        format!("{before} →{NO_BREAK}{after}{change}"),
        effect.certainty.assumed,
    )
}

/// `chat from 560 to 410 tokens/s (−27%)`, for each that changes.
pub fn in_full(effects: &[JobEffect]) -> String {
    let of_one = |effect: &JobEffect| {
        let [before, after] = speeds(effect);
        Some(format!(
            "{} from {before} to {after} tokens/s{}",
            effect.job,
            change(effect)?
        ))
    };
    effects.iter().filter_map(of_one).join(", and ")
}

/// Before and after, with a third digit where two would not tell them apart.
fn speeds(effect: &JobEffect) -> [String; 2] {
    let rates = [effect.before, effect.after].map(|rate| rate.per_second);
    match rates.map(roughly) {
        [before, after] if before == after => rates.map(|rate| significant(rate, 3)),
        unequal => unequal,
    }
}

/// `None` if it is under a percent.
fn change(effect: &JobEffect) -> Option<String> {
    let percent = ((effect.gain() - 1.0) * 100.0).round();
    if percent == 0.0 {
        return None;
    }
    Some(if percent.is_finite() {
        format!(" ({percent:+}%)")
    } else {
        String::new()
    })
}

/// Each job on each system, as `diff` begins with them.
pub fn add_comparison(document: &mut Document, rows: &[JobRow], labels: &[String]) {
    let systems = labels.iter().map(Column::text);
    let mut table = Table::of([Column::text("tokens/s")].into_iter().chain(systems));
    for row in rows {
        document.lead(ranking(row, labels));
        table.row(
            [row.job.clone()]
                .into_iter()
                .chain(row.answers.iter().map(cell)),
        );
    }
    document.table(table);
    document.items(rows.iter().map(|row| {
        let text = words::job_in_full(&row.workload) + ".";
        Item::new(format!("{}:", row.job), Tone::Neutral, text)
    }));
}

pub fn ranking(row: &JobRow, labels: &[String]) -> String {
    let speeds = labels
        .iter()
        .zip(&row.answers)
        .filter_map(|(label, answer)| Some((label, answer.speed()?.per_second)));
    let speeds = Vec::from_iter(speeds.sorted_by(|a, b| b.1.total_cmp(&a.1)));
    let job = format!("{} ({})", row.job, row.workload.model().name);
    let (most, last, least) = match speeds[..] {
        [] => return format!("{job}: no system is known to do it."),
        [(only, _)] => return format!("{job}: only {only} is known to do it."),
        [(_, most), .., (last, least)] => (most, last, least),
    };
    let leaders = speeds.iter().filter(|(_, speed)| most / speed < CLEAR_LEAD);
    let leaders = Vec::from_iter(leaders.map(|(label, _)| label.as_str()));
    let (names, slower) = (
        leaders.join(" and "),
        (100.0 * (1.0 - least / most)).round(),
    );
    match leaders.len() {
        1 => format!("{job}: fastest on {names}, and {slower}% slower on {last}."),
        count if count < speeds.len() => {
            format!("{job}: about equally fast on {names}, and {slower}% slower on {last}.")
        }
        _ if slower == 0.0 => format!("{job}: equally fast on {names}."),
        _ => format!("{job}: about equally fast on {names}, within {slower}%."),
    }
}

pub fn cell(answer: &Answer) -> String {
    match (answer.obstacle(), answer) {
        (None, Answer::Forecast(forecast)) => {
            let speed = marked(words::tokens(forecast.tokens), forecast.certainty.assumed);
            format!("{speed}, {}", words::layout(&forecast.figures))
        }
        (_, Answer::Unknown(missing)) => format!("unknown without `{}`", missing.key.name()),
        (obstacle, _) => obstacle.iter().join(""),
    }
}
