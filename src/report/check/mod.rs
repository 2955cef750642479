//! One line for each requirement: required, found, margin and what limits.

pub mod caveats;
pub(super) mod choice;
pub(super) mod quotes;

use super::document::{Cell, Column, Document, Item, Table, Tone};
use super::job::words;
use super::{Units, bom, findings};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::question::check::{
    Amount, Bound, Check, CheckedFinding, Doubt, Judgement, Outcome, Status, SystemCheck, Unit,
};
use crate::analysis::rules::fabric::RULES_OF_A_DUMP;
use crate::input::spec::Obligation;
use crate::model::refine::group_by;
use crate::model::{Named, Waiver};
use crate::units::number::{counted, grouped, rounded, significant};
use crate::units::{Bandwidth, Latency, Money, Power, Size, names};

const NO_BREAK_SPACE: &str = "\u{a0}";

pub fn document(check: &Check, units: Units) -> Document {
    let mut document = Document::default();
    match &check.systems[..] {
        [system] => document.lead(verdict(system, check.spec_name.as_deref())),
        _ => quotes::add_verdict(&mut document, check),
    }
    document.items(reservations(check));
    add_details(&mut document, check, units);
    document
}

/// What a reader must know before acting on a pass.
fn reservations(check: &Check) -> Vec<Item> {
    let systems = || check.systems.iter();
    let bills = systems().filter_map(caveats::over_the_limit);
    bills.chain(caveats::overlapping_jobs(systems())).collect()
}

/// All that follows the verdict and the reservations.
pub fn add_details(document: &mut Document, check: &Check, units: Units) {
    match &check.systems[..] {
        [system] => add_system(document, system, units),
        systems => quotes::add(document, systems, units),
    }
    document.text(
        check
            .systems
            .iter()
            .find_map(caveats::gpus_of_one_node)
            .unwrap_or_default(),
    );
    let mut outcomes = check.systems.iter().flat_map(|system| &system.results);
    if outcomes.any(|outcome| outcome.metrics.contains(&MetricId::Power)) {
        document.text(
            "`power` counts only the chips. For a power feed or a rack, require `wall_power`, the \
             draw at the wall.",
        );
    }
    let item = |waiver| {
        Item::new(
            "unused waiver:",
            Tone::Doubtful,
            unused_waiver(waiver) + ".",
        )
    };
    document.items(check.unused_waivers.iter().map(item));
    if check.ignored_waivers > 0 {
        document.aside(format!(
            "{} in the systems' own files did not count: only the spec can waive.",
            counted(check.ignored_waivers, "waiver")
        ));
    }
}

fn add_system(document: &mut Document, system: &SystemCheck, units: Units) {
    document.table(table(&system.results, units));
    document.text(caveats::narrow_passes(system).unwrap_or_default());
    for caveat in caveats::all(system, units) {
        document.text(caveat);
    }
    let findings = system.findings.iter();
    document.items(findings.map(|checked| finding(checked, units)));
    if system.passed() && !system.gaps.is_empty() {
        let gaps: Vec<&str> = system.gaps.iter().map(|gap| gap.what).collect();
        document.aside(format!(
            "Not checked, as the capture does not show it: {}.",
            gaps.join("; ")
        ));
    }
    let mut blind = Vec::from(RULES_OF_A_DUMP.map(|rule| rule.name));
    blind.retain(|rule| system.blind_rules.contains(rule));
    if system.passed() && !blind.is_empty() {
        document.aside(format!(
            "Not ruled out, as the dump does not show enough: {}.",
            blind.join(", ")
        ));
    }
}

fn verdict(system: &SystemCheck, spec_name: Option<&str>) -> String {
    let mut parts = Vec::new();
    if !system.results.is_empty() {
        parts.push(format!(
            "of {}",
            counted(system.results.len(), "requirement")
        ));
    }
    for (status, word) in [
        (Status::Pass, "met"),
        (Status::Fail, "not met"),
        (Status::Unknown, "unknown"),
        (Status::Waived, "waived"),
    ] {
        let count = system
            .results
            .iter()
            .filter(|outcome| outcome.status() == status)
            .count();
        if count > 0 {
            parts.push(format!("{count} {word}"));
        }
    }
    parts.push(findings_in_words(&system.findings));
    let verb = if system.passed() { "passes" } else { "fails" };
    let spec = spec_name.map_or("the check".to_owned(), |name| format!("“{name}”"));
    if !system.unchecked_hosts.is_empty() {
        let hosts = counted(system.unchecked_hosts.len(), "host");
        parts.push(format!("but {hosts} may lack cables"));
    }
    format!("{} {verb} {spec}: {}.", system.label, parts.join(", "))
}

/// Those that fail the check, or else those that stand below the verdict all the same.
fn findings_in_words(findings: &[CheckedFinding]) -> String {
    let against = findings.iter().filter(|it| it.fails_the_check).count();
    if against > 0 {
        return format!("{} against it", counted(against, "finding"));
    }
    if findings.is_empty() {
        return "no finding against it".to_owned();
    }
    format!("{} below", findings_by_level(findings))
}

/// `2 warnings and 1 note`.
fn findings_by_level(findings: &[CheckedFinding]) -> String {
    let noun = |checked: &&CheckedFinding| match checked.finding.waived {
        Some(_) => "waived finding",
        None => checked.finding.rule.level.name(),
    };
    let groups = group_by(findings, noun);
    let counts: Vec<String> = groups
        .iter()
        .map(|alike| counted(alike.len(), noun(&alike[0])))
        .collect();
    counts.join(" and ")
}

fn table(outcomes: &[Outcome], units: Units) -> Table {
    let mut table = Table::of([
        Column::text(""),
        Column::text("requirement"),
        Column::text("required"),
        Column::text("found"),
        Column::numeric("margin"),
        Column::text("limited by"),
        Column::text("source"),
    ]);
    for outcome in outcomes {
        let judgement = &outcome.judgement;
        let texts = [
            requirement(outcome),
            required(judgement, units).replace(' ', NO_BREAK_SPACE),
            found(judgement, units).replace(' ', NO_BREAK_SPACE),
            judgement.margin.map(margin).unwrap_or_default(),
            remark(outcome),
            outcome.clause.source.clone().unwrap_or_default(),
        ];
        table.row_with_verdict(status_cell(outcome), texts);
    }
    table.without_empty_columns()
}

/// In capitals where it fails the check.
fn status_cell(outcome: &Outcome) -> Cell {
    let word = outcome.status().to_string();
    if !outcome.fails_the_check() {
        return word.into();
    }
    let tone = match outcome.status() {
        Status::Unknown => Tone::Doubtful,
        _ => Tone::Bad,
    };
    Cell::toned(word.to_uppercase(), tone)
}

fn finding(checked: &CheckedFinding, units: Units) -> Item {
    let mut item = findings::item(&checked.finding, units);
    if checked.fails_the_check && item.tone != Tone::Bad {
        item.label = format!("denied {}", item.label);
        item.tone = Tone::Bad;
    }
    item
}

pub fn requirement(outcome: &Outcome) -> String {
    let clause = &outcome.clause;
    let id = clause
        .id
        .as_ref()
        .map_or(String::new(), |id| format!("{id}: "));
    let should = if clause.obligation == Obligation::Should {
        " (should)"
    } else {
        ""
    };
    format!("{id}{}{should}", clause.line.text)
}

/// For the formats that have no table.
pub fn sentence(outcome: &Outcome, units: Units) -> String {
    let required = required(&outcome.judgement, units);
    let found = found(&outcome.judgement, units);
    let sentence = format!("{}: required {required}, found {found}", outcome.status());
    let remark = remark(outcome);
    if remark.is_empty() {
        sentence
    } else {
        format!("{sentence}; {remark}")
    }
}

fn required(judgement: &Judgement, units: Units) -> String {
    of_a_job(judgement, judgement.required.as_ref(), grouped)
        .unwrap_or_else(|| amount(judgement.required.as_ref(), units))
}

/// A forecast has three digits, unless it takes more to tell it from what is required.
fn found(judgement: &Judgement, units: Units) -> String {
    let is_clear = judgement.margin.is_some_and(|margin| margin.abs() > 0.01);
    let write = |value: f64| grouped(if is_clear { rounded(value, 3) } else { value });
    of_a_job(judgement, judgement.found.as_ref(), write)
        .unwrap_or_else(|| amount(judgement.found.as_ref(), units))
}

/// `None` unless it is a large count of tokens or requests.
fn of_a_job(
    judgement: &Judgement,
    amount: Option<&Amount>,
    write: impl Fn(f64) -> String,
) -> Option<String> {
    match (judgement.outlook?, amount?) {
        (
            _,
            &Amount::Number {
                value: value @ 100.0..,
                bound,
                unit: Unit::NONE,
                ..
            },
        ) => Some(format!("{}{}", sign(bound), write(value))),
        _ => None,
    }
}

fn amount(amount: Option<&Amount>, units: Units) -> String {
    match amount {
        None => "-".to_owned(),
        Some(Amount::Text(text)) => text.clone(),
        Some(&Amount::Number {
            value,
            bound,
            unit,
            in_bits,
            ..
        }) => {
            let units = if in_bits { Units::Bits } else { units };
            format!("{}{}", sign(bound), number(value, unit, units))
        }
    }
}

fn sign(bound: Option<Bound>) -> &'static str {
    match bound {
        None => "",
        Some(Bound::Upper) => "≤",
        Some(Bound::Lower) => "≥",
        Some(Bound::Estimate) => "≈",
    }
}

fn number(value: f64, unit: Unit, units: Units) -> String {
    match unit {
        Unit::BANDWIDTH => units.rate(Bandwidth::from_gb_per_s(value)),
        Unit::SIZE => Size { gib: value }.to_string(),
        Unit::LATENCY => Latency { ns: value }.to_string(),
        Unit::POWER => Power { watts: value }.to_string(),
        // Mostly a price.
        Unit::NONE if value >= 10_000.0 => Money { amount: value }.to_string(),
        _ => significant(value, 4),
    }
}

fn margin(share: f64) -> String {
    if share.abs() < 1e-9 {
        return "0%".to_owned();
    }
    let sign = if share > 0.0 { "+" } else { "" };
    format!("{sign}{}%", significant(share * 100.0, 2))
}

/// The waiver's reason, why the answer is not known, or what limits. It may be empty.
pub fn remark(outcome: &Outcome) -> String {
    let judgement = &outcome.judgement;
    if let Some(reason) = &outcome.waived {
        return format!("waived: {reason}");
    }
    if let Some(doubt) = &judgement.doubt {
        return why_unknown(doubt);
    }
    if !judgement.failing.is_empty() {
        return names::summary(&judgement.failing);
    }
    let Some(bottleneck) = &judgement.bottleneck else {
        let main_cause = judgement.outlook.and_then(|outlook| outlook.main_cause);
        return main_cause.map_or(String::new(), |(cause, share)| {
            format!(
                "{}, {} of the time",
                words::cause(cause),
                words::percent(share)
            )
        });
    };
    match bottleneck.names().first() {
        Some(name) => format!("{bottleneck} ({name})"),
        None => bottleneck.to_string(),
    }
}

fn why_unknown(doubt: &Doubt) -> String {
    match doubt {
        Doubt::MissingMetric(id) => format!("the input does not give {id}"),
        Doubt::Unpriced(parts) => {
            format!(
                "no price for {}: give yours with --prices FILE",
                bom::listed(parts)
            )
        }
        Doubt::NoWallPower(lack) => bom::why_no_power(lack),
        Doubt::AssumedMetric(id) => format!("{id} rests on assumptions"),
        Doubt::InexactMetric(id, bound) => {
            let what = match bound {
                Bound::Upper => "an upper bound",
                Bound::Lower => "a lower bound",
                Bound::Estimate => "an estimate",
            };
            format!("{id} is only {what}: the system is too large to search in full")
        }
        Doubt::AssumedJob(id) => format!("{id} rests on assumptions"),
        Doubt::InexactJob(id) => format!("the links that {id} uses were not searched in full"),
        Doubt::MissingKey { device, key } => format!("no `{key}` is given for {device}"),
        Doubt::NoNumber { device, key } => format!("`{key}` of {device} is not a number"),
        Doubt::Unreadable(error) => error.to_string(),
        Doubt::AssumedDevice(device) => format!("{device} is assumed"),
        Doubt::AssumedSpeed(device) => format!("the speed of {device} is assumed"),
        Doubt::SomeDevicesUnseen => "the capture may not show them all".to_owned(),
        Doubt::NoDeviceSeen => "the capture shows no such device".to_owned(),
        Doubt::OtherCurrency { own, stated } => format!("the price is in {own}, not {stated}"),
        Doubt::DivisionByZero => "it divides by zero".to_owned(),
        Doubt::NothingToTest => "there is nothing to test".to_owned(),
        Doubt::RuleIsBlind => "the input does not show this".to_owned(),
        Doubt::DumpIsCutShort => "the dump seems truncated; `topo fabric` says where".to_owned(),
    }
}

pub fn unused_waiver(waiver: &Waiver) -> String {
    let subject = waiver
        .rule
        .as_deref()
        .or(waiver.requirement.as_deref())
        .unwrap_or_default();
    let (file, line) = (&waiver.place.source.name, waiver.place.line());
    format!("the waiver of `{subject}` ({file}:{line}) excuses nothing")
}
