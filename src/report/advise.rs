//! What to change, what it gains, and the edit to paste.

use itertools::Itertools;

use super::certainty::footnotes;
use super::document::{Column, Document, Item, Table, Tone, capitalised};
use super::job::effect as job;
use super::{Extent, Units, change, effect};
use crate::analysis::figures::metrics::Reading;
use crate::analysis::figures::yardstick::Yardstick;
use crate::analysis::jobs::JobEffect;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::what_if::advise::{Advice, Proposal, Step, Trial, Verdict, Waste};
use crate::units::names;
use crate::units::number::{counted, plain, significant};

const MOST_ROWS: usize = 6;
/// A longer edit is left to `--step`.
const MOST_LINES_TO_PASTE: usize = 3;

pub fn document(advice: &Advice, extent: Extent, units: Units) -> Document {
    let (shown, _) = extent.split(&advice.helpful, MOST_ROWS);
    let mut document = Document::default();
    document.lead(headline(advice, units));
    document.text(for_the_money(advice).unwrap_or_default());
    document.table(table(shown, advice, units));
    let numbered = (1..).zip(shown);
    document.items(numbered.map(|(number, trial)| details(number, trial, advice.yardstick, units)));
    let rejected = advice.useless.iter().filter(|trial| !trial.is_pair);
    let rejected = rejected.filter(|trial| !only_lacks_its_partner(trial, shown, advice.yardstick));
    document.items(rejected.map(|trial| rejection(trial, advice.yardstick, units)));
    if !shown.is_empty() || advice.useless.iter().any(|it| it.worst_loss().is_some()) {
        document.aside(effect::legend(units));
    }
    if advice.is_by_jobs {
        document.aside(job::LEGEND);
    }
    document.aside(what_else(advice, shown.len()));
    let trials = shown.iter().chain(&advice.useless);
    document.aside(footnotes(trials.flat_map(certainties_shown)));
    document
}

/// The row of its pair already says that it gains nothing by itself.
fn only_lacks_its_partner(trial: &Trial, shown: &[Trial], yardstick: Yardstick) -> bool {
    let own = title(&trial.proposal);
    let mut steps = shown.iter().flat_map(|row| &row.proposal.steps);
    trial.verdict(yardstick) == Verdict::NoGain && steps.any(|step| in_words(step) == own)
}

/// `file_head` is the start of a file that describes the system as it is.
pub fn file(proposal: &Proposal, file_head: &str) -> String {
    format!("{file_head}{}", change::toml(&proposal.changes))
}

/// What to do, in words.
pub fn title(proposal: &Proposal) -> String {
    proposal.steps.iter().map(in_words).join(", and ")
}

fn in_words(step: &Step) -> String {
    match step {
        Step::TurnAcsOff => "turn ACS off (bare metal only: a hypervisor needs it)".to_owned(),
        Step::RepairLinks => "repair the degraded links".to_owned(),
        Step::RouteDirectly(prescribed) => {
            format!("let GPUs take the direct way to each other, not the {prescribed}")
        }
        Step::FillMemoryChannels(channels) => format!("fill all {channels} memory channels"),
        Step::MoveNics(ids) => {
            let nics = names::ranges(ids).join(",");
            format!("move {nics} next to the GPUs that have none")
        }
        Step::FasterNics { part, ports, speed } => {
            let (id, speed) = (&part.id, plain(speed.gbit_per_s()));
            match ports {
                0 | 1 => format!("use {speed} Gb/s NICs ({id})"),
                _ => format!("use {ports} × {speed} Gb/s NICs ({id})"),
            }
        }
        Step::AddNics(count) => format!("add {}", counted(*count, "NIC")),
        Step::FasterSwitchPorts { switch, speed } => {
            let speed = plain(speed.gbit_per_s());
            match switch {
                Some(part) => format!("use {speed} Gb/s switch ports ({})", part.id),
                None => format!("use {speed} Gb/s switch ports"),
            }
        }
        Step::FullBisection => "give the leaves as many uplinks as downlinks".to_owned(),
        Step::NewerPcie(lane) => {
            let generation = &lane.standard.name;
            format!("move the CPUs, switches and slots to {generation}")
        }
        Step::AddPcieSwitches(part) => {
            format!("put each socket's GPUs behind a {} switch", part.id)
        }
    }
}

fn headline_by_jobs(advice: &Advice) -> String {
    match advice.best() {
        Some(best) => format!("Best step: {}. It changes {}.", title(&best.proposal), job::in_full(&best.jobs)),
        None if advice.helpful.is_empty() && !advice.does_a_job => "No job of the spec can be done here, with any change that was tried; `topo check` says why.".to_owned(),
None if advice.helpful.is_empty() =>  "No change that was tried makes a job faster.".to_owned(),
        None => "No step is recommended: each one below wastes part of what it buys, or slows another job.".to_owned(),
    }
}

fn headline(advice: &Advice, units: Units) -> String {
    if advice.is_by_jobs {
        return headline_by_jobs(advice);
    }
    if let Some(best) = advice.best()
        && let Some(gain) = best.main_gain()
    {
        let step = if best.is_pair {
            "pair of steps"
        } else {
            "single step"
        };
        let (title, gain) = (title(&best.proposal), effect::in_full(gain, units));
        let loss = best.worst_loss().map_or(String::new(), |loss| {
            format!(", and lowers {}", effect::in_full(loss, units))
        });
        return format!("Best {step}: {title}. It raises {gain}{loss}.");
    }
    if !advice.helpful.is_empty() {
        return "No step is recommended: each one below wastes part of what it buys, lowers another \
                figure, or raises none that matters to a job."
            .to_owned();
    }
    match advice.yardstick {
        Yardstick::Only(id) => format!(
            "No change that was tried raises {} bandwidth.",
            effect::name(id)
        ),
        _ => "No change that was tried makes the system faster.".to_owned(),
    }
}

fn for_the_money(advice: &Advice) -> Option<String> {
    let thriftiest = advice.best_for_the_money()?;
    if std::ptr::eq(thriftiest, advice.best()?) {
        return None;
    }
    Some(format!(
        "Most for the money: {}.",
        title(&thriftiest.proposal)
    ))
}

fn table(trials: &[Trial], advice: &Advice, units: Units) -> Table {
    let mut table = Table::of([
        Column::numeric("#"),
        Column::text("change"),
        Column::numeric("gain"),
        Column::text(format!("raises, {}", units.symbol())),
        Column::text("worst loss"),
        Column::numeric("cost"),
        Column::numeric("per 1000"),
    ]);
    let has_prices = advice.has_price_list
        || trials
            .iter()
            .any(|trial| trial.cost.is_some_and(|cost| cost.amount != 0.0));
    let brief = |it| effect::in_brief(it, units);
    for (number, trial) in (1..).zip(trials) {
        let cost = match trial.cost {
            _ if !has_prices => String::new(),
            Some(cost) => units.reading(Reading::Price(cost), advice.currency.as_deref()),
            None => "unknown".to_owned(),
        };
        let worth = trial.percent_per_thousand();
        table.row([
            number.to_string(),
            title(&trial.proposal),
            ratio(trial).unwrap_or_default(),
            trial.main_gain().map(brief).unwrap_or_default(),
            trial.worst_loss().map_or("none".to_owned(), brief),
            cost,
            worth.map_or(String::new(), |it| format!("+{}%", significant(it, 2))),
        ]);
    }
    for (position, effect) in trials
        .first()
        .into_iter()
        .flat_map(|trial| &trial.jobs)
        .enumerate()
    {
        let cells = trials.iter().map(|trial| job::span(&trial.jobs[position]));
        table.column(Column::text(&effect.job), cells);
    }
    table.without_empty_columns()
}

/// Of what the trials are ranked by.
fn ratio(trial: &Trial) -> Option<String> {
    match JobEffect::best(&trial.jobs).map(JobEffect::gain) {
        Some(gain) if gain.is_finite() => Some(super::units::times(gain)),
        Some(_) => Some("new".to_owned()),
        None => trial.main_gain().map(effect::ratio),
    }
}

/// What the table has no room for, and the flags that make the change.
fn details(number: usize, trial: &Trial, yardstick: Yardstick, units: Units) -> Item {
    let verdict = trial.verdict(yardstick);
    let mut sentences = Vec::new();
    if verdict == Verdict::TradeOff {
        sentences.push("A trade-off: it lowers one figure to raise another".to_owned());
    } else if verdict == Verdict::Indirect {
        sentences.push("It raises no figure that matters to a job on this system".to_owned());
    }
    let limit = trial.main_gain().and_then(|gain| gain.bottleneck.as_ref());
    if let Some(waste) = &trial.waste {
        sentences.push(wasted(waste));
    } else if let Some(limit) = limit {
        sentences.push(format!("Then the limit is {}", limit.in_words()));
    }
    if trial.is_pair {
        sentences.push("Neither change gives this by itself".to_owned());
    }
    sentences.extend(other_gains(trial));
    sentences.extend(other_losses(trial, units));
    let flags = change::command_line(&trial.proposal.changes)
        .filter(|flags| flags.lines().count() <= MOST_LINES_TO_PASTE);
    if flags.is_none() {
        sentences.push(format!("`--step {number}` prints it as a file"));
    }
    let tone = if verdict == Verdict::Sound {
        Tone::Good
    } else {
        Tone::Doubtful
    };
    Item {
        code: flags,
        ..Item::new(format!("{number}:"), tone, paragraph(&sentences))
    }
}

fn other_gains(trial: &Trial) -> Option<String> {
    let mut gains = Vec::new();
    for other in trial.effects.iter().skip(1) {
        if other.is_gain() && Yardstick::AnyJob.decides(other.metric) {
            let (name, ratio) = (effect::name(other.metric), effect::ratio(other));
            gains.push(format!("{name} {ratio}"));
        }
    }
    (!gains.is_empty()).then(|| format!("Also {}", gains.join(", ")))
}

fn other_losses(trial: &Trial, units: Units) -> Option<String> {
    let losses = trial.effects.iter().filter(|effect| effect.is_loss());
    let others = losses
        .skip(1)
        .map(|loss| effect::in_brief(loss, units))
        .join(", ");
    (!others.is_empty()).then(|| format!("Also lower: {others}"))
}

fn rejection(trial: &Trial, yardstick: Yardstick, units: Units) -> Item {
    let mut sentences = vec![capitalised(&title(&trial.proposal))];
    if let Some(obstacle) = &trial.obstacle {
        sentences.push(format!("It cannot be built: {}", obstacle.message()));
    } else {
        sentences.extend(trial.waste.as_ref().map(wasted));
        if let Some(loss) = trial.worst_loss() {
            let gain = trial.main_gain().map_or(String::new(), |gain| {
                format!("raises {}, but ", effect::in_full(gain, units))
            });
            sentences.push(format!("It {gain}lowers {}", effect::in_full(loss, units)));
            sentences.extend(other_losses(trial, units));
        }
    }
    let of_jobs = job::in_full(&trial.jobs);
    if trial.obstacle.is_none() && !of_jobs.is_empty() {
        sentences.insert(1, format!("It changes {of_jobs}"));
    }
    let (label, tone) = match trial.verdict(yardstick) {
        Verdict::Harmful => ("harmful:", Tone::Bad),
        _ => ("no gain:", Tone::Doubtful),
    };
    Item::new(label, tone, paragraph(&sentences))
}

fn paragraph(sentences: &[String]) -> String {
    sentences.iter().map(|it| format!("{it}.")).join(" ")
}

fn what_else(advice: &Advice, shown: usize) -> String {
    let mut sentences = Vec::new();
    let (mut trials, hidden) = (advice.helpful.iter(), advice.helpful.len() - shown);
    if trials.any(|trial| trial.percent_per_thousand().is_some()) {
        sentences.push(
            "`per 1000` is the gain for each 1000 that the change adds to the price".to_owned(),
        );
    }
    if hidden > 0 {
        sentences.push(format!("--all shows {}", counted(hidden, "smaller change")));
    }
    paragraph(&sentences)
}

fn certainties_shown(trial: &Trial) -> Vec<Certainty> {
    if trial.obstacle.is_some() {
        return Vec::new();
    }
    let mut shown = Vec::new();
    let losses = trial.effects.iter().filter(|effect| effect.is_loss());
    for effect in trial.main_gain().into_iter().chain(losses) {
        shown.extend([effect.certainty_before, effect.certainty_after]);
    }
    let gains = trial.effects.iter().filter(|effect| effect.is_gain());
    shown.extend(gains.map(|gain| gain.certainty_of_gain()));
    shown
}

fn wasted(waste: &Waste) -> String {
    let short = &waste.effect;
    let real = if short.is_gain() {
        percent(short.gain())
    } else {
        "no".to_owned()
    };
    let promised = percent(waste.hardware_gain);
    let name = effect::name(short.metric);
    let mut sentence = format!("Wasted: it gives {real} more {name} bandwidth");
    if short.is_gain() {
        sentence += &format!(", not {promised}");
    }
    if let Some(bottleneck) = &short.bottleneck {
        sentence += &format!(", because of {}", bottleneck.in_words());
    }
    sentence
}

fn percent(gain: f64) -> String {
    format!("{}%", significant((gain - 1.0) * 100.0, 2))
}
