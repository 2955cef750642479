//! `check` on several systems: one table of requirements by system, and then why each misses.

use itertools::Itertools;

use super::{
    caveats, finding, findings_by_level, found, remark, required, requirement, status_cell,
};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::question::check::{Check, Choice, Outcome, Status, SystemCheck};
use crate::analysis::rules::Level;
use crate::model::refine::group_by;
use crate::report::Units;
use crate::report::certainty::{footnotes, qualified};
use crate::report::document::{Cell, Column, Document, Item, NO_BREAK, Table, Tone};
use crate::report::units::money;
use crate::units::names;

/// How many systems one sentence names.
const MOST_NAMED: usize = 8;
const TOTALS: [(MetricId, &str); 2] = [
    (MetricId::Price, "price"),
    (MetricId::WallPower, "wall power"),
];

pub fn add_verdict(document: &mut Document, check: &Check) {
    document.lead(verdict(check));
    document.text(cheapest(check).unwrap_or_default());
}

pub fn add(document: &mut Document, systems: &[SystemCheck], units: Units) {
    add_table(document, systems, units);
    document.items(systems.iter().flat_map(|system| reasons(system, units)));
    document.aside(what_is_left_out(systems));
    let totals = systems.iter().flat_map(|system| &system.totals);
    document.aside(footnotes(totals.map(|(_, total)| total.certainty)));
}

fn verdict(check: &Check) -> String {
    let spec = check.spec_name.as_ref();
    let spec = spec.map_or("the check".to_owned(), |name| format!("“{name}”"));
    let all = check.systems.len();
    let passing = check.systems.iter().filter(|system| system.passed());
    let passing: Vec<&str> = passing.map(|system| system.label.as_str()).collect();
    let named = names::abridged(&passing, MOST_NAMED);
    match passing.len() {
        0 => format!("None of the {all} systems passes {spec}."),
        1 => format!("Of {all} systems, only {named} passes {spec}."),
        count if count == all => format!("All {all} systems pass {spec}."),
        count => format!("{count} of {all} systems pass {spec}: {named}."),
    }
}

fn cheapest(check: &Check) -> Option<String> {
    let (price, systems) = match check.choice() {
        Choice::Cheapest(price, systems) => (price, systems),
        Choice::Open(systems) if systems.iter().all(|it| it.sure_price().is_some()) => {
            return Some(
                "Their prices are not in one currency, so none is called the cheapest.".to_owned(),
            );
        }
        _ => return None,
    };
    let price = money(price, systems[0].currency.as_deref());
    let labels = systems.iter().map(|system| &system.label).join(" and ");
    Some(format!("The cheapest that passes: {labels}, at {price}."))
}

pub fn add_table(document: &mut Document, systems: &[SystemCheck], units: Units) {
    document.table(table(systems, units));
    let mut outcomes = systems.iter().flat_map(|system| &system.results);
    if outcomes.any(|it| it.judgement.is_a_narrow_pass()) {
        document.aside(
            "A narrow pass is within the forecast's range of error, so a real run may miss it.",
        );
    }
}

fn table(systems: &[SystemCheck], units: Units) -> Table {
    let columns = systems.iter().map(|system| Column::text(&system.label));
    let mut table = Table::of([Column::text("requirement")].into_iter().chain(columns));
    for row in by_requirement(systems) {
        let first = row.iter().flatten().next();
        let label = first.map(|first| requirement(first)).unwrap_or_default();
        let required = |outcome: &&Outcome| {
            let amount = outcome.judgement.required.as_ref();
            amount.map(|_| required(&outcome.judgement, units))
        };
        // What is required can depend on the system, as in `host_memory >= 2 * gpu_memory`.
        let varies = !row.iter().flatten().filter_map(required).all_equal();
        let mut cells = vec![Cell::from(label)];
        for outcome in &row {
            let mut cell = outcome.map_or("-".into(), |it| cell(it, units));
            if varies && let Some(required) = outcome.as_ref().and_then(required) {
                cell.text += &format!(" (against {required})");
            }
            cells.push(cell);
        }
        table.row(cells);
    }
    let mut add_row = |label: &str, cell: &dyn Fn(&SystemCheck) -> Cell| {
        table.row(
            [Cell::from(label)]
                .into_iter()
                .chain(systems.iter().map(cell)),
        );
    };
    add_row("findings", &findings);
    for (id, label) in TOTALS {
        if systems.iter().any(|system| system.total(id).is_some()) {
            add_row(label, &|system| total(system, id, units).into());
        }
    }
    add_row("verdict", &passes_or_fails);
    table
}

/// A row for each clause, with a place for each system. Only a system whose input hides what a
/// denied rule looks for has an outcome for that rule.
fn by_requirement(systems: &[SystemCheck]) -> Vec<Vec<Option<&Outcome>>> {
    let mut all = Vec::new();
    for (column, system) in systems.iter().enumerate() {
        all.extend(system.results.iter().map(|outcome| (column, outcome)));
    }
    let mut rows = Vec::new();
    for alike in group_by(all, |(_, outcome)| requirement(outcome)) {
        let mut row = vec![None; systems.len()];
        for (column, outcome) in alike {
            row[column] = Some(outcome);
        }
        rows.push(row);
    }
    rows
}

fn cell(outcome: &Outcome, units: Units) -> Cell {
    let mut cell = status_cell(outcome);
    if outcome.judgement.found.is_some() {
        let found = found(&outcome.judgement, units).replace(' ', &NO_BREAK.to_string());
        cell.text += &format!(" {found}");
    }
    if outcome.judgement.is_a_narrow_pass() {
        cell.text += " (narrow)";
    }
    cell
}

fn passes_or_fails(system: &SystemCheck) -> Cell {
    if system.passed() {
        "passes".into()
    } else {
        Cell::toned("FAILS", Tone::Bad)
    }
}

fn findings(system: &SystemCheck) -> Cell {
    let counts = findings_by_level(&system.findings);
    if system.findings.iter().any(|it| it.fails_the_check) {
        Cell::toned(format!("FAIL {counts}"), Tone::Bad)
    } else if counts.is_empty() {
        "none".into()
    } else {
        counts.into()
    }
}

fn total(system: &SystemCheck, id: MetricId, units: Units) -> String {
    let Some(metric) = system.total(id) else {
        return "unknown".to_owned();
    };
    let text = units.reading(metric.reading, system.currency.as_deref());
    qualified(text, metric.certainty)
}

/// What limits each requirement that is not met, and the findings but for harmless notes.
fn reasons(system: &SystemCheck, units: Units) -> Vec<Item> {
    let mut items = Vec::new();
    for outcome in &system.results {
        let remark = remark(outcome);
        if outcome.status() == Status::Pass || remark.is_empty() {
            continue;
        }
        let is_limited = outcome.status() == Status::Fail && outcome.judgement.failing.is_empty();
        let why = if is_limited { "limited by " } else { "" };
        let tone = if outcome.fails_the_check() {
            Tone::Bad
        } else {
            Tone::Doubtful
        };
        let text = format!("{}: {why}{remark}.", requirement(outcome));
        items.push(Item::new(format!("{}:", system.label), tone, text));
    }
    for caveat in caveats::all(system, units) {
        items.push(Item::new(
            format!("{}:", system.label),
            Tone::Neutral,
            caveat,
        ));
    }
    for checked in &system.findings {
        if checked.fails_the_check || checked.finding.rule.level != Level::Note {
            let mut item = finding(checked, units);
            item.label = format!("{}: {}", system.label, item.label);
            items.push(item);
        }
    }
    items
}

fn what_is_left_out(systems: &[SystemCheck]) -> String {
    let mut text = "`topo check` on one system gives its margins, limits and notes.".to_owned();
    let with_gaps = systems
        .iter()
        .filter(|it| it.passed() && !it.gaps.is_empty());
    let gaps = |system: &&SystemCheck| system.gaps.iter().map(|gap| gap.what).join("; ");
    for alike in group_by(with_gaps, gaps) {
        let labels: Vec<&str> = alike.iter().map(|system| system.label.as_str()).collect();
        text += &format!(
            " Not checked in {}, as the capture does not show it: {}.",
            names::abridged(&labels, MOST_NAMED),
            gaps(&alike[0])
        );
    }
    text
}
