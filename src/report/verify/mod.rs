//! Measured against expected, with the odd results first and their likely causes.

mod causes;
pub mod findings;
mod monitoring;
mod peers;
mod plot;
mod sweep;
pub(super) mod words;

use itertools::Itertools;

use super::certainty::{footnotes, qualified, side_in_words};
use super::document::{Cell, Column, Document, Item, Table, Tone, capitalised};
use super::{Extent, Units};
use crate::analysis::rules::Level;
use crate::analysis::what_if::verify::{
    Group, OtherGpu, Remark, Reservation, Shortfall, Spread, Vendor, Verdict, Verification,
};
use crate::model::Named;
use crate::units::number::counted;
use words::{remark_text, title};

/// The gravest come first.
const MOST_ROWS: usize = 10;

pub fn document(verification: &Verification, extent: Extent, units: Units) -> Document {
    if peers::is_the_story(&verification.peers) {
        return peers::document(verification, extent, units);
    }
    let (groups, vendor) = (&verification.groups, verification.vendor);
    let mut document = Document::default();
    document.lead(headline(verification, units));
    document.items(verification.other_gpu.as_ref().map(other_gpu));
    document.items(
        verification
            .findings
            .iter()
            .map(|finding| findings::item(finding, vendor)),
    );
    document.items(verification.warnings.iter().map(findings::warning_item));
    document.items(verification.settings.iter().map(findings::setting_item));
    document.illustration(plot::runs(groups, units));
    let (groups, left_out) = extent.split(groups, MOST_ROWS);
    document.table(results(groups, units));
    document.text(rows_left_out(left_out));
    document.items(findings::unjudged_items(&verification.unjudged));
    super::unreadable::add(&mut document, &verification.unreadable, extent);
    document.items(remarks(groups, vendor));
    sweep::add(&mut document, groups, units);
    causes::add(&mut document, groups, vendor, units);
    if !verification.adjustments.is_empty() {
        let adjustments = verification
            .adjustments
            .iter()
            .map(findings::adjustment_text)
            .join("; ");
        document.aside(format!("Taken from the log: {adjustments}."));
    }
    document.aside(footnotes(groups.iter().map(|group| group.certainty)));
    monitoring::add(&mut document, &verification.usage, units);
    document
}

/// It says whether the rest is healthy, so that a cut table hides no fault.
fn rows_left_out(groups: &[Group]) -> String {
    let healthy = groups.iter().filter(|it| it.verdict == Verdict::Healthy);
    let rows = counted(groups.len(), "more row");
    match (groups.len(), healthy.count()) {
        (0, _) => String::new(),
        (all, healthy) if all == healthy => format!("--all shows {rows}, all healthy."),
        (all, healthy) => format!("--all shows {rows}, {} of them not healthy.", all - healthy),
    }
}

/// Empty for monitoring data alone, which has its own.
fn headline(verification: &Verification, units: Units) -> String {
    let groups = &verification.groups;
    let mut grave = verification
        .findings
        .iter()
        .filter(|finding| finding.evidence.level() <= Level::Warning);
    let gravest = grave.next().map(|finding| finding.evidence);
    if let Some(evidence) =
        gravest.filter(|evidence| groups.is_empty() || evidence.level() == Level::Error)
    {
        return format!("Faulty: {}.", findings::summary(evidence));
    }
    if let Some(failed) = verification
        .failed_run()
        .filter(|_| groups.iter().all(|group| group.verdict > Verdict::Low))
    {
        return format!("Failed: {} did not finish.", failed.test);
    }
    let Some(first) = groups.first() else {
        let text = "Inconclusive: the log has no figure, and NCCL's lines prove no fault. \
                    Run nccl-tests for a figure.";
        return if verification.usage.is_empty() {
            text.to_owned()
        } else {
            String::new()
        };
    };
    let reservation = gravest
        .map(findings::summary)
        .or_else(|| reservation(verification));
    match (first.verdict, reservation, gravest) {
        (Verdict::Healthy, Some(reservation), _) => {
            format!("What was measured is healthy, but {reservation}.")
        }
        (_, _, Some(evidence)) => format!(
            "{} The log shows that {}.",
            on_the_figures(groups, units),
            findings::summary(evidence)
        ),
        _ => on_the_figures(groups, units),
    }
}

/// The gravest reason why healthy figures do not clear the whole system.
fn reservation(verification: &Verification) -> Option<String> {
    let text = match verification.reservations().first()? {
        Reservation::Unjudged => "not every test could be judged",
        Reservation::Unreadable => "not every file could be read",
        Reservation::SlowRuns => "some runs are far slower than others",
        Reservation::LaggingHosts => "some hosts are slower than the others in all their runs",
        Reservation::FaultySystem => &format!(
            "only for a system with {}, which `topo check` explains",
            verification.own_faults.join(" and ")
        ),
        Reservation::NetworkUntested => "no test left its node, so nothing is known of the network",
        Reservation::OtherGpu => "the log is from a different GPU model than the system has",
        Reservation::SmallMessages => "only for large messages",
    };
    Some(text.to_owned())
}

fn on_the_figures(groups: &[Group], units: Units) -> String {
    let first = &groups[0];
    let size = |group: &Group| group.subjects.len();
    let total: usize = groups.iter().map(size).sum();
    let figure = measured_against_expected(first, units);
    let verdict = capitalised(first.verdict.name());
    match first.verdict {
        Verdict::Healthy if groups.len() == 1 => format!("Healthy: stop looking. {figure}."),
        Verdict::Healthy => {
            format!("Healthy: stop looking. All {total} figures are what this system should give.")
        }
        _ if total == 1 => format!("{verdict}: {figure}."),
        _ => {
            let alike = groups.iter().filter(|group| group.verdict == first.verdict);
            let count: usize = alike.map(size).sum();
            format!("{verdict}: {count} of {total} figures. The first: {figure}.")
        }
    }
}

fn measured_against_expected(group: &Group, units: Units) -> String {
    if group.shortfall == Some(Shortfall::Latency)
        && group.verdict == Verdict::Low
        && let Some(latency) = sweep::latency_in_words(group)
    {
        return format!("in {}, {latency}", title(group));
    }
    let measured = units.rounded(group.measured.median, 4);
    let mut text = format!(
        "{} is {measured} {} {}",
        title(group),
        units.symbol(),
        group.convention
    );
    if let Some(expected) = group.expected {
        let side = side_in_words(group.certainty);
        text += &format!(", where {side}{} is expected", units.about(expected));
    }
    text
}

fn other_gpu(OtherGpu { logged, described }: &OtherGpu) -> Item {
    let text = format!(
        "the log ran on {logged}, but this system has {described}. Is it the right system?"
    );
    Item::new("warning:", Tone::Doubtful, text)
}

fn results(groups: &[Group], units: Units) -> Table {
    let test = format!("test, {}", units.symbol());
    let mut table = Table::of([
        Column::text(""),
        Column::text(test),
        Column::numeric("measured"),
        Column::numeric("expected"),
        Column::numeric("healthy"),
        Column::numeric("ceiling"),
    ]);
    for group in groups {
        let expected = group
            .expected
            .map(|figure| qualified(units.expected(figure), group.certainty));
        let healthy = group.expected.map(|figure| units.range(figure));
        // Where the way is not known, neither is its ceiling.
        let ceiling = group
            .expected
            .and(group.ceiling)
            .map(|ceiling| units.number(ceiling));
        let texts = [
            format!("{}, {}", title(group), group.convention),
            spread(group.measured, units),
            expected.unwrap_or_default(),
            healthy.unwrap_or_default(),
            ceiling.unwrap_or_default(),
        ];
        table.row_with_verdict(verdict_cell(group), texts);
    }
    table
}

fn verdict_cell(group: &Group) -> Cell {
    let word = group.verdict.name();
    match group.verdict {
        Verdict::Healthy => word.into(),
        Verdict::Inconclusive => Cell::toned(word.to_uppercase(), Tone::Doubtful),
        // The figures in this row are those of large messages.
        Verdict::Low if group.shortfall == Some(Shortfall::Latency) => {
            Cell::toned("LATENCY", Tone::Bad)
        }
        Verdict::Low | Verdict::Impossible => Cell::toned(word.to_uppercase(), Tone::Bad),
    }
}

fn spread(measured: Spread, units: Units) -> String {
    let (least, most) = (
        units.rounded(measured.least, 3),
        units.rounded(measured.most, 3),
    );
    if least == most {
        least
    } else {
        format!("{least}–{most}")
    }
}

/// Each remark once, for the first test that draws it.
fn remarks(groups: &[Group], vendor: Vendor) -> Vec<Item> {
    let mut items = Vec::new();
    let mut said = Vec::new();
    for group in groups {
        let Some(remark) = group
            .remark
            .as_ref()
            .filter(|remark| !said.contains(remark))
        else {
            continue;
        };
        said.push(remark);
        let is_a_question = matches!(remark, Remark::AboutTwice | Remark::AboutEightTimes);
        let stop = if is_a_question { "" } else { "." };
        let text = format!("{}{stop}", remark_text(remark, vendor));
        items.push(Item::new(format!("{}:", group.test), Tone::Neutral, text));
    }
    items
}
