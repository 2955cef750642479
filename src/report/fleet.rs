//! A fleet's groups, and a line for each way in which an odd one differs.

use itertools::Itertools;

use super::diff::facts::in_words;
use super::diff::hardware::{label, unshown};
use super::document::{Document, Item, Tone};
use super::hosts::hosts;
use super::{Extent, extent, unreadable};
use crate::analysis::question::diff::{Alike, Cause, Fact, Fleet, OfHosts, Subject, Unshown};
use crate::analysis::rules::Identity;
use crate::input::folder::Unreadable;
use crate::units::names;
use crate::units::number::counted;

const MOST_GROUPS: usize = 6;
const MOST_LINES: usize = 6;
const MOST_DEVICES: usize = 4;

pub fn document(fleet: &Fleet, not_read: &[Unreadable], extent: Extent) -> Document {
    let mut document = Document::default();
    document.lead(headline(fleet, not_read));
    let (groups, smaller) = extent.split(&fleet.groups, MOST_GROUPS);
    for (position, group) in groups.iter().enumerate() {
        let size = counted(group.hosts.len(), "host");
        document.heading(format!("{size}: {}", hosts(&group.hosts)));
        let mut items = Vec::new();
        let lines = differences(group);
        let (lines, left_out) = extent.split(&lines, MOST_LINES);
        for line in lines {
            items.push(Item::new("differs:", Tone::Bad, line));
        }
        if !left_out.is_empty() {
            let more = counted(left_out.len(), "more way");
            let text = format!("in {more}, which --all shows");
            items.push(Item::new("differs:", Tone::Bad, text));
        }
        let (less, _) = extent.split(&group.shown_less, MOST_LINES);
        items.extend(less.iter().map(shown_less));
        if position == 0 && fleet.groups.len() > 1 {
            document.text("The other groups are compared with this one.");
        } else if items.is_empty() {
            document.text("No difference was found.");
        }
        document.items(items);
    }
    document.text(extent::more(smaller.len(), "group"));
    let odd = odd_hosts(fleet);
    if fleet.groups.len() > 2 && has_a_majority(fleet) {
        document.heading("All that differ");
        document.code(names::sorted_host_list(&odd));
    }
    let failed = failed_hosts(not_read);
    if !failed.is_empty() {
        document.heading("All that gave no capture");
        document.code(names::sorted_host_list(&failed));
    }
    unreadable::add(&mut document, not_read, extent);
    if !fleet.not_compared.is_empty() {
        let what = listed(&fleet.not_compared);
        document.aside(format!(
            "Not compared, since the inputs do not show it: {what}."
        ));
    }
    document
}

pub fn odd_hosts(fleet: &Fleet) -> Vec<&String> {
    let odd = fleet.groups.iter().skip(1);
    odd.flat_map(|group| &group.hosts).collect()
}

/// Those of a paste that answered with an error, or not at all.
pub fn failed_hosts(not_read: &[Unreadable]) -> Vec<&String> {
    let answers = not_read.iter().filter(|input| input.is_an_answer);
    answers.flat_map(|input| &input.hosts).unique().collect()
}

/// The odd ones and the failed ones, in the order of a host list.
pub fn hosts_to_look_at<'a>(fleet: &'a Fleet, not_read: &'a [Unreadable]) -> Vec<&'a str> {
    let all = odd_hosts(fleet).into_iter().chain(failed_hosts(not_read));
    let all = all.map(String::as_str).unique();
    all.sorted_by(|a, b| names::host_order(a).cmp(&names::host_order(b)))
        .collect()
}

pub fn has_a_majority(fleet: &Fleet) -> bool {
    fleet.groups[0].hosts.len() > odd_hosts(fleet).len()
}

fn headline(fleet: &Fleet, not_read: &[Unreadable]) -> String {
    let largest = &fleet.groups[0];
    let odd = odd_hosts(fleet).len();
    let (all, kinds) = (largest.hosts.len() + odd, fleet.groups.len());
    let shows_all = fleet.not_compared.is_empty() && largest.shown_less.is_empty();
    let is_undecided = fleet.groups.iter().any(|group| group.is_undecided);
    let text = if all == 1 {
        "Only 1 host was read, so there is nothing to compare.".to_owned()
    } else if kinds == 1 && shows_all {
        format!("All {all} hosts have the same hardware.")
    } else if kinds == 1 {
        format!("All {all} hosts match in everything that they show.")
    } else if is_undecided {
        format!("{all} hosts are of at most {kinds} kinds.")
    } else if has_a_majority(fleet) {
        let differ = if odd == 1 { "differs" } else { "differ" };
        format!("{odd} of {all} hosts {differ} from the rest.")
    } else {
        format!("{all} hosts are of {kinds} kinds, and no kind has a majority.")
    };
    if not_read.is_empty() {
        return text;
    }
    let unread = counted(not_read.len(), "input");
    if kinds == 1 && all > 1 {
        return format!(
            "{unread} could not be read. The {all} hosts that were read show no difference."
        );
    }
    format!("{text} {unread} could not be read.")
}

/// A line for each cause, which names its hosts unless it holds for the whole group.
pub fn differences(group: &Alike) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in &group.causes {
        let text = in_a_line(&cause.what);
        if cause.hosts.len() == group.hosts.len() {
            lines.push(text);
        } else {
            lines.push(format!("in {}, {text}", hosts(&cause.hosts)));
        }
    }
    if group.is_undecided {
        lines.push("perhaps in its wiring, which was too hard to compare".to_owned());
    }
    lines
}

fn in_a_line(cause: &Cause) -> String {
    match cause {
        Cause::Count {
            subject,
            usual,
            own,
            devices,
        } => {
            let counts = format!("{}: {own}, not {usual}", label(*subject));
            if devices.is_empty() {
                return counts;
            }
            let which = match (subject, own < usual) {
                (Subject::Count(_), true) => "missing",
                (Subject::Count(_), false) => "extra",
                (_, true) => "in the others",
                (_, false) => "here",
            };
            // A missing card's id has passed to the next one.
            let is_renumbered = matches!(subject, Subject::Count(_)) && own < usual;
            let theirs = if is_renumbered { "the others' " } else { "" };
            format!("{counts}; {which}: {theirs}{}", named(devices))
        }
        Cause::Values {
            subject,
            usual,
            own,
        } => format!("{}: {}", label(*subject), values(usual, own)),
        Cause::Wiring => {
            "wiring: the same devices, joined in another way or on other NUMA nodes or host bridges"
                .to_owned()
        }
    }
}

fn values(usual: &[Fact], own: &[(Fact, Vec<Identity>)]) -> String {
    let on_devices = |(value, devices): &(Fact, Vec<Identity>)| match &devices[..] {
        [] => in_words(value),
        _ => format!("{} on {}", in_words(value), named(devices)),
    };
    let own = own.iter().map(on_devices).sorted().join("; ");
    let usual = usual.iter().map(in_words).sorted().join(" or ");
    match (own.is_empty(), usual.is_empty()) {
        (true, _) => format!("fewer of {usual}"),
        (_, true) => format!("more of {own}"),
        _ => format!("{own}, not {usual}"),
    }
}

/// `nic3 (mlx5_3 at 0000:54:00.0)`. Many are given by their ids alone.
fn named(devices: &[Identity]) -> String {
    if devices.len() > MOST_DEVICES {
        return names::summary(&devices.iter().map(|device| &device.id).collect_vec());
    }
    let name = |device: &Identity| match device.in_the_host() {
        Some(in_the_host) => format!("{} ({in_the_host})", device.id),
        None => device.id.clone(),
    };
    devices.iter().map(name).join(", ")
}

fn shown_less(less: &OfHosts<Vec<Unshown>>) -> Item {
    let text = format!("in {}: {}", hosts(&less.hosts), listed(&less.what));
    Item::new("not shown", Tone::Doubtful, text)
}

fn listed(all: &[Unshown]) -> String {
    all.iter().copied().map(unshown).join(", ")
}
