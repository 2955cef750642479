//! The report of `fabric`: what the fabric is, and then what to fix.

mod notes;
mod outline;
mod work_list;

pub use notes::{doubts, unchecked_hosts};
pub use work_list::csv;

use itertools::Itertools;

use super::document::{Document, Table};
use super::{Extent, Units, findings, network_map, page};
use crate::analysis::question::fabric::Survey;
use crate::analysis::question::network_map::of_dump;
use crate::analysis::rules::fabric::{Fault, Socket};
use crate::model::fabric_shape::vote::tally;
use crate::units::names;
use crate::units::number::counted;

/// So many findings fill a screen.
const MOST_FINDINGS: usize = 5;

pub fn document(survey: &Survey, extent: Extent, units: Units) -> Document {
    report(survey, "listed below", extent, units)
}

/// `where_shown` ends the sentence that counts the cables to fix.
fn report(survey: &Survey, where_shown: &str, extent: Extent, units: Units) -> Document {
    let mut document = Document::default();
    let fabric = survey.fabric;
    document.title(format!("{} ({})", fabric.source.name, fabric.format));
    for doubt in doubts(fabric) {
        document.lead(doubt);
    }
    document.lead(outline::headline(survey));
    let cables: usize = survey.faults.iter().map(|fault| fault.tasks.len()).sum();
    if cables > 0 {
        document.lead(format!(
            "{} to fix, as {where_shown}.",
            counted(cables, "cable")
        ));
    }
    document.text(outline::counts(survey));
    document.table(outline::tiers(survey));
    document.text(notes::plan(survey));
    add_faults(&mut document, survey, extent, units);
    if extent == Extent::All {
        add_unplanned(&mut document, survey);
    }
    for note in notes::unchecked(survey) {
        document.aside(note);
    }
    document
}

/// The report with a map, on which every finding is marked.
pub fn page(survey: &Survey, extent: Extent, units: Units) -> String {
    let mut document = report(
        survey,
        "marked on the map and listed below it",
        extent,
        units,
    );
    document.illustrate_answer(network_map::illustration(&of_dump(survey), &[], units));
    page::render(&document)
}

fn add_faults(document: &mut Document, survey: &Survey, extent: Extent, units: Units) {
    let fabric = survey.fabric;
    if survey.faults.is_empty() {
        if fabric.shows_cables() && !fabric.cables.is_empty() {
            let part = if fabric.seems_truncated() {
                " in this part"
            } else {
                ""
            };
            document.text(format!("No cable differs from its peers{part}."));
        }
        return;
    }
    let (own, repeats): (Vec<_>, Vec<_>) =
        survey.faults.iter().partition(|it| !it.tasks.is_empty());
    document.heading("What to fix, worst first");
    let (shown, left_out) = match extent {
        Extent::OneScreen => worst_of_each_rule(own),
        Extent::All => (own, Vec::new()),
    };
    document.items(shown.iter().map(|it| findings::item(&it.finding, units)));
    if !left_out.is_empty() {
        let rules = tally(left_out.iter().map(|fault| fault.finding.rule.name));
        let mut rules = rules.iter().map(|(rule, count)| format!("{count} {rule}"));
        document.aside(format!(
            "--all shows {} more: {}.",
            left_out.len(),
            rules.join(", ")
        ));
    }
    if !repeats.is_empty() {
        let devices = repeats
            .iter()
            .flat_map(|it| &it.finding.devices)
            .collect_vec();
        document.aside(format!(
            "The same cables of {} differ from the plan too.",
            names::summary(&devices)
        ));
    }
    let has_hosts = survey.faults.iter().any(|fault| !fault.hosts.is_empty());
    let hosts = if has_hosts {
        ", and --format hosts lists the hosts to drain"
    } else {
        ""
    };
    document.aside(format!("--format csv lists each cable{hosts}."));
}

/// Those to show and the rest. No rule's findings crowd out another's first.
fn worst_of_each_rule(faults: Vec<&Fault>) -> (Vec<&Fault>, Vec<&Fault>) {
    let firsts = (0..faults.len()).unique_by(|&index| faults[index].finding.rule.name);
    let chosen = firsts.chain(0..faults.len()).unique();
    let chosen = chosen.take(MOST_FINDINGS).collect_vec();
    let (mut shown, mut rest) = (Vec::new(), Vec::new());
    for (index, fault) in faults.into_iter().enumerate() {
        if chosen.contains(&index) {
            shown.push(fault);
        } else {
            rest.push(fault);
        }
    }
    (shown, rest)
}

fn add_unplanned(document: &mut Document, survey: &Survey) {
    let Some(plan) = survey.plan.as_ref().filter(|it| !it.unplanned.is_empty()) else {
        return;
    };
    let mut table = Table::new(["From", "To"]);
    for &cable in &plan.unplanned {
        table.row(Socket::of_cable(survey.fabric, cable).map(|end| end.to_string()));
    }
    document.heading("Cables that are not in the plan");
    document.table(table);
}
