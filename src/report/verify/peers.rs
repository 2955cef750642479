//! Runs on many hosts, on one screen: whom they point at, and then how the best of them do.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::words::title;
use super::{causes, findings};
use crate::analysis::what_if::verify::{Group, Peers, Run, Suspect, Verdict, Verification};
use crate::catalog::factors::FACTORS;
use crate::model::refine::group_by;
use crate::report::document::{Column, Document, Item, Table, Tone};
use crate::report::hosts::hosts;
use crate::report::{Extent, Units, certainty::footnotes, extent, unreadable};
use crate::units::names;
use crate::units::number::counted;

const MOST_ROWS: usize = 8;
const MOST_ITEMS: usize = 3;
const MOST_CAUSES: usize = 4;

/// Whether the runs are too many to be told one by one, or point at some hosts.
pub fn is_the_story(peers: &Peers) -> bool {
    peers.objects() || peers.runs.iter().map(|run| &run.hosts).unique().count() > 2
}

pub fn document(verification: &Verification, extent: Extent, units: Units) -> Document {
    let (peers, vendor) = (&verification.peers, verification.vendor);
    let mut document = Document::default();
    match blame(peers) {
        Some(blame) => document.lead(blame),
        None => document.lead(super::headline(verification, units)),
    }
    document.text(census(&peers.runs));
    add_suspects(&mut document, &peers.suspects, extent);
    document.items(open_questions(peers, extent));
    document.items(verification.other_gpu.as_ref().map(super::other_gpu));
    let all_findings = verification.findings.iter();
    let all_findings = all_findings.map(|finding| findings::item(finding, vendor));
    add_first(&mut document, all_findings.collect(), "finding", extent);
    let warnings = verification.warnings.iter().map(findings::warning_item);
    add_first(&mut document, warnings.collect(), "NCCL warning", extent);
    let merged = merged(&verification.groups);
    let (shown, left_out) = extent.split(&merged, MOST_ROWS);
    document.table(super::results(shown, units));
    document.illustration(super::plot::runs(&verification.groups, units));
    document.aside(super::rows_left_out(left_out));
    let unjudged = findings::unjudged_items(&verification.unjudged);
    add_first(&mut document, unjudged, "unjudged test", extent);
    unreadable::add(&mut document, &verification.unreadable, extent);
    add_causes(&mut document, verification, &merged, extent, units);
    document.aside(footnotes(merged.iter().map(|group| group.certainty)));
    document
}

fn add_first(document: &mut Document, items: Vec<Item>, noun: &str, extent: Extent) {
    let (shown, left_out) = extent.split(&items, MOST_ITEMS);
    document.items(shown.to_vec());
    document.aside(extent::more(left_out.len(), noun));
}

fn blame(peers: &Peers) -> Option<String> {
    let suspects = peers.suspects.iter().map(|it| &it.host).collect_vec();
    let mut sentences = Vec::new();
    match suspects.len() {
        0 => {}
        1 => sentences.push(format!("Suspect: {}.", suspects[0])),
        count => sentences.push(format!("{count} suspects: {}.", hosts(&suspects))),
    }
    if !peers.groups.is_empty() {
        let count = peers.groups.len();
        sentences.push(format!("A fault lies between {count} groups of hosts: runs within each are faster than runs between them."));
    }
    if sentences.is_empty() && !peers.unexplained.is_empty() {
        sentences.push("Some runs are slow or failed, but they single out no host.".to_owned());
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn census(runs: &[Run]) -> String {
    let hosts = runs.iter().flat_map(|run| &run.hosts).unique().count();
    let slow = runs.iter().filter(|run| run.is_slow()).count();
    let failed = runs.iter().filter(|run| run.pace.is_none()).count();
    format!(
        "Of {} on {}, {slow} fell far behind the best comparable run and {failed} failed. \
         Runs are compared at the largest size that they share.",
        counted(runs.len(), "run"),
        counted(hosts, "host")
    )
}

fn add_suspects(document: &mut Document, suspects: &[Suspect], extent: Extent) {
    if suspects.is_empty() {
        return;
    }
    let numbers = ["runs", "slow", "failed", "slowest ÷ best"].map(Column::numeric);
    let mut table = Table::of([Column::text("suspect")].into_iter().chain(numbers));
    let (shown, left_out) = extent.split(suspects, MOST_ROWS);
    for suspect in shown {
        let share = suspect.least_share.map(|it| format!("{:.0}%", it * 100.0));
        table.row([
            suspect.host.clone(),
            suspect.runs.to_string(),
            suspect.slow.to_string(),
            suspect.failed.to_string(),
            share.unwrap_or_default(),
        ]);
    }
    document.table(table);
    document.aside(extent::more(left_out.len(), "suspect"));
    let all = suspects.iter().map(|it| it.host.as_str()).collect_vec();
    // These names come from logs, and the lines are for a shell.
    if all.iter().all(|host| names::is_plain_host(host)) {
        let list = names::sorted_host_list(&all);
        let were_slow = suspects.iter().any(|suspect| suspect.slow > 0);
        let reason = match (were_slow, suspects.iter().any(|suspect| suspect.failed > 0)) {
            (true, true) => "slow or failed",
            (false, true) => "failed",
            (_, false) => "slow",
        };
        document.code(format!("scontrol update nodename='{list}' state=drain reason='{reason} in nccl-tests'\nsbatch --exclude='{list}' …"));
    }
}

fn open_questions(peers: &Peers, extent: Extent) -> Vec<Item> {
    let mut items = Vec::new();
    let (groups, _) = extent.split(&peers.groups, MOST_ROWS);
    for (number, group) in (1..).zip(groups) {
        items.push(Item::new(
            format!("group {number}:"),
            Tone::Neutral,
            hosts(group),
        ));
    }
    if !peers.groups.is_empty() {
        let text =
            "look at the links between these groups' switches, and at which rail each NIC is on.";
        items.push(Item::new("next:", Tone::Neutral, text));
    }
    if !peers.behind.is_empty() {
        let text = format!(
            "{}, below {:.0}% of the best with every partner. Check the links and NICs there.",
            hosts(&peers.behind),
            FACTORS.verify.behind_among_peers * 100.0
        );
        items.push(Item::new("behind:", Tone::Doubtful, text));
    }
    if !peers.bad_paths.is_empty() {
        let sets = peers.bad_paths.iter().map(|it| hosts(it)).collect_vec();
        let text = format!(
            "the runs on {}. Each host is fast with others, so repeat the run, and if it is still \
             bad, look at the switches and cables between them.",
            names::abridged(&sets, extent.most(MOST_ROWS))
        );
        items.push(Item::new("suspect path:", Tone::Doubtful, text));
    }
    let paths = BTreeSet::from_iter(&peers.bad_paths);
    let open = peers.unexplained.iter().filter(|it| !paths.contains(it));
    let sets = open.map(|it| hosts(it)).collect_vec();
    if !sets.is_empty() {
        let text = format!(
            "the runs on {}. Run each of these hosts with a healthy one.",
            names::abridged(&sets, extent.most(MOST_ROWS))
        );
        items.push(Item::new(
            "slow or failed, with no suspect:",
            Tone::Doubtful,
            text,
        ));
    }
    if !peers.untested.is_empty() {
        let text = format!("{} ran only with suspects.", hosts(&peers.untested));
        items.push(Item::new("not cleared:", Tone::Doubtful, text));
    }
    items
}

fn by_figure(one: &&Group, other: &&Group) -> Ordering {
    one.measured.most.total_cmp(&other.measured.most)
}

/// One for each test and verdict: its fastest, widened to the range of them all.
fn merged(groups: &[Group]) -> Vec<Group> {
    let mut merged = Vec::new();
    for mut alike in group_by(groups, |group| (title(group), group.verdict)) {
        alike.sort_by(by_figure);
        let mut group = alike[alike.len() - 1].clone();
        group.measured.least = alike[0].measured.least;
        merged.push(group);
    }
    merged
}

/// Whether naming the hosts of the low figures would blame those that only ran with a suspect.
fn has_sound_partners(peers: &Peers) -> bool {
    let mut slow = peers.runs.iter().filter(|run| run.is_slow());
    !peers.suspects.is_empty() && slow.any(|run| run.hosts.len() > 1)
}

/// Of the fastest runs of a test if even those are low, or else of the first low ones.
fn add_causes(
    document: &mut Document,
    verification: &Verification,
    merged: &[Group],
    extent: Extent,
    units: Units,
) {
    let is_all_low = |group: &&Group| {
        let mut alike = merged.iter().filter(|other| title(other) == title(group));
        alike.all(|other| other.verdict == Verdict::Low)
    };
    let all_low = merged.iter().find(is_all_low);
    if let Some(group) = all_low {
        document.text(format!(
            "Even the best runs of {} are low for this system.",
            title(group)
        ));
    } else if !has_sound_partners(&verification.peers) {
        let origins = causes::origins(&verification.groups);
        document.items(origins.into_iter().take(extent.most(1)));
    }
    if let Some(group) = all_low.or(merged.iter().find(|group| group.falls_short)) {
        let mut group = group.clone();
        group.diagnosis.causes.truncate(extent.most(MOST_CAUSES));
        causes::add(document, &[group], verification.vendor, units);
    }
}
