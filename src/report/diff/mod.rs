//! Systems side by side: consequences first, then the figures, then the hardware.

pub mod cables;
pub mod facts;
mod figures;
pub mod hardware;
mod headline;

use super::document::{Column, Document, Table};
use super::job::effect;
use super::{Extent, Units, check, extent};
use crate::analysis::question::diff::{Comparison, Diff};
use crate::analysis::question::overview::Overview;
use crate::units::names;

/// How many systems of one group are named.
const MOST_MEMBERS: usize = 8;
/// So many rows fit on a screen below the main figures. With more, only the hardware's are shown.
const MOST_DETAILS: usize = 16;
const MOST_HARDWARE_ROWS: usize = 10;

/// What the report calls the systems.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    /// As the user named them.
    pub labels: &'a [String],
    /// They are one system, before and after edits.
    pub is_an_edit: bool,
}

impl<'a> Names<'a> {
    fn in_a_sentence(self, index: usize) -> &'a str {
        match (self.is_an_edit, index) {
            (true, 0) => "the original",
            (true, _) => "The edited system",
            (false, _) => &self.labels[index],
        }
    }
}

/// A system under the name that the user gave it.
#[derive(Clone, Copy)]
struct Labelled<'a> {
    label: &'a str,
    /// For the first system the object of a sentence, and for the others its subject.
    name: &'a str,
    system: &'a Overview,
}

pub fn document(diff: &Diff, names: Names, extent: Extent, units: Units) -> Document {
    let mut document = Document::default();
    match &diff.check {
        // Before and after an edit, there is nothing to order.
        Some(check) if !names.is_an_edit => {
            check::choice::add(&mut document, check);
            check::add_details(&mut document, check, units);
            if extent == Extent::OneScreen {
                for row in &diff.jobs {
                    document.lead(effect::ranking(row, names.labels));
                }
                let layouts = if diff.jobs.is_empty() {
                    ""
                } else {
                    "the jobs' layouts, and "
                };
                document.aside(format!(
                    "--all shows {layouts}how the figures and the hardware differ."
                ));
                return document;
            }
            effect::add_comparison(&mut document, &diff.jobs, names.labels);
        }
        check => {
            effect::add_comparison(&mut document, &diff.jobs, names.labels);
            let of_the_check = check
                .iter()
                .flat_map(|it| check::document(it, units).blocks);
            document.blocks.extend(of_the_check);
        }
    }
    document
        .blocks
        .extend(differences(diff, names, extent, units).blocks);
    document
}

/// Without what a spec adds.
pub fn differences(diff: &Diff, names: Names, extent: Extent, units: Units) -> Document {
    let labels = names.labels;
    let mut document = Document::default();
    let column = |index: usize| Labelled {
        label: &labels[index],
        name: names.in_a_sentence(index),
        system: &diff.systems[index],
    };
    let mut pairs: Vec<(Labelled, Labelled, &Comparison)> = Vec::new();
    if is_fleet(diff) {
        add_groups(&mut document, diff, labels);
        // One machine stands for each group.
        for odd in &diff.odd_ones {
            pairs.push((column(odd.before), column(odd.after), &odd.comparison));
        }
    } else {
        for (index, comparison) in (1..).zip(&diff.comparisons) {
            pairs.push((column(0), column(index), comparison));
        }
    }
    let Some(&(first, ..)) = pairs.first() else {
        return document;
    };
    let mut columns = vec![first];
    for &(before, after, comparison) in &pairs {
        headline::add(&mut document, before, after, comparison, units);
        columns.push(after);
    }
    let changes: usize = pairs.iter().map(|(.., it)| it.changes.len()).sum();
    let most_other_figures = extent.most(MOST_DETAILS.saturating_sub(changes));
    let mut left_out = figures::add(&mut document, &columns, most_other_figures, units);
    let most_changes = MOST_HARDWARE_ROWS.div_ceil(pairs.len());
    for (before, after, comparison) in pairs {
        let changes = hardware::gravest_first(&comparison.changes);
        let (shown, lesser) = extent.split(&changes, most_changes);
        left_out += lesser.len();
        document.table(hardware::table(before.label, after.label, shown));
        hardware::add_remarks(&mut document, after.label, comparison);
        let cables = &comparison.cables;
        cables::add(&mut document, before.label, after.label, cables, extent);
    }
    document.aside(extent::more(left_out, "difference"));
    document
}

/// Several systems that are meant to be alike, rather than designs to choose from.
fn is_fleet(diff: &Diff) -> bool {
    let some_are_alike = diff.groups.len() < diff.systems.len();
    let all_are_captured = diff.systems.iter().all(|system| system.header.is_captured);
    diff.systems.len() > 2 && (some_are_alike || all_are_captured)
}

fn add_groups(document: &mut Document, diff: &Diff, labels: &[String]) {
    let (systems, kinds) = (labels.len(), diff.groups.len());
    if kinds == 1 && diff.unshown_in_groups.is_empty() {
        document.lead(format!("All {systems} systems have the same hardware."));
    } else if kinds == 1 {
        document.lead(format!(
            "The {systems} systems match each other in everything that their inputs show."
        ));
    } else {
        let is_undecided = diff.odd_ones.iter().any(|odd| odd.comparison.is_undecided);
        let at_most = if is_undecided { "at most " } else { "" };
        document.lead(format!(
            "{systems} systems are of {at_most}{kinds} kinds. The largest group has {}, and the \
             others are compared with it.",
            diff.groups[0].len()
        ));
    }
    let mut table = Table::of([Column::numeric("systems"), Column::text("alike")]);
    for group in &diff.groups {
        let members: Vec<&String> = group.iter().map(|&index| &labels[index]).collect();
        table.row([
            group.len().to_string(),
            names::abridged(&members, MOST_MEMBERS),
        ]);
    }
    document.table(table);
    hardware::add_unshown(
        document,
        "Not compared within a group",
        &diff.unshown_in_groups,
    );
}

/// Whether a ratio is far enough from 1 to be worth showing.
fn is_a_change(ratio: &f64) -> bool {
    (ratio - 1.0).abs() > 1e-4
}

/// A dump without `--hosts` shows none.
fn has_gpus(system: &Overview) -> bool {
    system.limits.is_some()
}
