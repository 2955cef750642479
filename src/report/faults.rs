//! What each single failure leaves.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use super::bottleneck::stranded;
use super::certainty::footnotes;
use super::document::{Column, Document, Table};
use super::job::effect as job;
use super::{Extent, Units, effect};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::figures::yardstick::Effect;
use crate::analysis::what_if::faults::{FailedPart, FaultGroup, Faults};
use crate::model::refine::group_by;
use crate::units::names;
use crate::units::number::counted;

const MOST_ROWS: usize = 12;

impl fmt::Display for FailedPart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Device(noun) => write!(f, "{noun}"),
            Self::Cables(nic) => write!(f, "{nic}'s cables"),
            Self::Link(one, other) => write!(f, "{one}–{other} link"),
            Self::OneOf(standard, whole) => write!(f, "one {standard} of a {whole}"),
        }
    }
}

pub fn document(faults: &Faults, extent: Extent, units: Units) -> Document {
    let (harmful, harmless): (Vec<&FaultGroup>, Vec<&FaultGroup>) =
        faults.groups.iter().partition(|group| {
            group.failed_gpus > 0
                || worst_loss(group, units).is_some()
                || !job::in_full(&group.jobs).is_empty()
        });
    // A device, its link and its cable often cost the same.
    let rows = group_by(harmful, |group| outcome(group, units));
    let (shown, lesser) = extent.split(&rows, MOST_ROWS);

    let mut document = Document::default();
    document.lead(costliest_for_jobs(&faults.groups).unwrap_or_default());
    document.lead(headline(&faults.groups));
    document.text(worst_of_the_rest(&faults.groups, units).unwrap_or_default());
    document.table(table(shown, units));
    if !lesser.is_empty() {
        document.text(format!(
            "--all shows the smaller losses too: {}.",
            kinds(&lesser.concat())
        ));
    }
    if !harmless.is_empty() {
        document.text(no_loss(&harmless));
    }
    document.aside(format!(
        "{} A failed GPU is left out of them. `topo diff SYSTEM --fail NAME` shows one failure in \
         full.",
        effect::legend(units)
    ));
    if faults.groups.iter().any(|group| !group.jobs.is_empty()) {
        document.aside(job::LEGEND);
    }
    if !faults.certainty.is_searched_in_full() {
        document.aside(
            "This cluster has too many distinct parts to fail each. The figures are those of the \
             first part named; one like it elsewhere in the network may cost more or less.",
        );
    }
    let mut certainties = Vec::new();
    for alike in shown {
        for loss in worst_loss(alike[0], units)
            .into_iter()
            .chain(all_reduce(alike[0], units))
        {
            certainties.extend([loss.certainty_before, loss.certainty_after]);
        }
    }
    document.aside(footnotes(certainties));
    document
}

fn no_loss(groups: &[&FaultGroup]) -> String {
    // Another part of the same kind may well be in the table, so each has its example.
    let failures = groups.iter().map(|group| &group.failure);
    let mut failures = failures
        .unique_by(|it| it.what.to_string())
        .map(|it| format!("{} ({})", it.what, it.example));
    let mut text = format!("These failures cost no bandwidth: {}.", failures.join(", "));
    let unsure: BTreeSet<&MetricId> = groups.iter().flat_map(|it| &it.only_bounded).collect();
    if !unsure.is_empty() {
        let metrics = unsure.iter().map(|&&id| effect::name(id)).join(", ");
        text +=
            &format!(" Not every case was searched for {metrics}, so a loss there may not show.");
    }
    text
}

/// `None` without jobs.
fn costliest_for_jobs(groups: &[FaultGroup]) -> Option<String> {
    let worst = groups.first().filter(|group| !group.jobs.is_empty())?;
    let (what, member) = (&worst.failure.what, &worst.failure.example);
    Some(match &job::in_full(&worst.jobs)[..] {
        "" if worst.jobs.iter().all(|job| job.before.per_second == 0.0) => {
            "No job of the spec can be done even on the healthy system.".to_owned()
        }
        "" => "No single failure slows a job.".to_owned(),
        losses => format!("The costliest failure is {what} ({member}), which takes {losses}."),
    })
}

fn headline(groups: &[FaultGroup]) -> String {
    let severing: Vec<String> = groups
        .iter()
        .filter(|group| !group.cut_off.is_empty())
        .map(|group| group.failure.what.to_string())
        .sorted()
        .dedup()
        .collect();
    if severing.is_empty() {
        return "No single failure cuts a working GPU off.".to_owned();
    }
    let kinds = counted(severing.len(), "kind");
    format!(
        "{kinds} of failure can cut a GPU off: {}.",
        severing.iter().join(", ")
    )
}

/// The gravest failure after which every GPU can still work.
fn worst_of_the_rest(groups: &[FaultGroup], units: Units) -> Option<String> {
    let group = groups
        .iter()
        .find(|group| group.cut_off.is_empty() && group.failed_gpus == 0)?;
    let loss = effect::in_full(worst_loss(group, units)?, units);
    let (what, member) = (&group.failure.what, &group.failure.example);
    Some(format!(
        "The worst that every GPU survives: {what} ({member}), which lowers {loss}."
    ))
}

/// Each row is of failures with the same outcome.
fn table(rows: &[Vec<&FaultGroup>], units: Units) -> Table {
    let mut table = Table::of([
        Column::text("what fails"),
        Column::text("such as"),
        Column::text("cuts off"),
        Column::text(format!("worst loss, {}", units.symbol())),
        Column::numeric("all-reduce"),
    ]);
    for alike in rows {
        let first = alike[0];
        let Outcome {
            loss, all_reduce, ..
        } = outcome(first, units);
        let member = first.failure.example.clone();
        table.row([what_fails(alike), member, cut_off(first), loss, all_reduce]);
    }
    for (position, effect) in rows
        .first()
        .into_iter()
        .flat_map(|alike| &alike[0].jobs)
        .enumerate()
    {
        let cells = rows.iter().map(|alike| job::span(&alike[0].jobs[position]));
        table.column(Column::text(&effect.job), cells);
    }
    table.without_empty_columns()
}

/// What a row says of its failures.
#[derive(PartialEq, Eq, Hash)]
struct Outcome {
    loss: String,
    all_reduce: String,
    /// The way that is lost, and for how many.
    cut_off: Option<(MetricId, usize)>,
    failed_gpus: usize,
    jobs: String,
}

fn outcome(group: &FaultGroup, units: Units) -> Outcome {
    let worst = worst_loss(group, units).map(|loss| effect::in_brief(loss, units));
    let all_reduce = all_reduce(group, units).map(|loss| effect::span(loss, units));
    Outcome {
        loss: worst.unwrap_or_default(),
        all_reduce: all_reduce.unwrap_or_default(),
        cut_off: group
            .cut_off
            .first()
            .map(|lost| (lost.metric, lost.count())),
        failed_gpus: group.failed_gpus,
        jobs: job::in_full(&group.jobs),
    }
}

/// The devices of a row. Their links and cables, which cost the same, are not spelt out.
fn what_fails(alike: &[&FaultGroup]) -> String {
    let is_a_device = |group: &&FaultGroup| matches!(group.failure.what, FailedPart::Device(_));
    let (devices, links): (Vec<_>, Vec<_>) = alike.iter().copied().partition(is_a_device);
    if devices.is_empty() || links.is_empty() {
        return kinds(alike);
    }
    format!("{} or a link", kinds(&devices))
}

fn kinds(groups: &[&FaultGroup]) -> String {
    let kinds = groups.iter().map(|group| group.failure.what.to_string());
    kinds.unique().join(", ")
}

fn worst_loss(group: &FaultGroup, units: Units) -> Option<&Effect> {
    losses_that_show(group, units).next()
}

fn all_reduce(group: &FaultGroup, units: Units) -> Option<&Effect> {
    losses_that_show(group, units).find(|loss| loss.metric == MetricId::AllReduce)
}

/// Those that are large enough for the digits that are printed.
fn losses_that_show(group: &FaultGroup, units: Units) -> impl Iterator<Item = &Effect> {
    group.losses.iter().filter(move |loss| {
        let [before, after] = effect::figures(loss, units);
        before != after
    })
}

/// The gravest way that is lost.
fn cut_off(group: &FaultGroup) -> String {
    let Some(lost) = group.cut_off.first() else {
        return if group.failed_gpus > 0 { "itself" } else { "" }.to_owned();
    };
    let gpus = &lost.no_route.names();
    let all = stranded(&lost.stranded).unwrap_or_else(|| names::summary(gpus));
    match lost.metric {
        MetricId::HostToGpuAll => format!("{all} from the host"),
        MetricId::GpuToNetworkAll => format!("{all} from the network"),
        _ => format!("no route for {}", names::abridged(gpus, 2)),
    }
}
