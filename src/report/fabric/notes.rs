//! What a dump does not show, and how it compares with a plan.

use crate::analysis::question::fabric::Survey;
use crate::model::fabric::{DumpFormat, Fabric, Flaw};
use crate::units::names;
use crate::units::number::counted;

const MOST_NAMES: usize = 4;

/// Why the whole report may mislead.
pub fn doubts(fabric: &Fabric) -> Vec<String> {
    fabric.flaws.iter().map(|it| doubt(fabric, it)).collect()
}

fn doubt(fabric: &Fabric, flaw: &Flaw) -> String {
    match flaw {
        Flaw::Unlisted { switches, .. } if !fabric.shows_cables() => format!(
            "The file seems truncated: it names {} that it does not define.",
            counted(*switches, "switch")
        ),
        Flaw::Unlisted {
            switches: 0,
            adapters,
        } => format!(
            "The dump is truncated, or lists only switches: it has no entry for {}.",
            counted(*adapters, "adapter")
        ),
        Flaw::Unlisted { switches, .. } => format!(
            "The dump seems truncated: it lacks ports of {}. Counts and tiers are those of the \
             part that is there.",
            counted(*switches, "switch")
        ),
        Flaw::BadLines { first, count } => format!(
            "The dump is truncated or damaged: {} left out, the first in line {}.",
            counted(*count, "broken line"),
            first.line()
        ),
        Flaw::Circular { switches } => format!(
            "The file is circular, so it is not a tree: each of {} is below itself.",
            names::abridged(&names::ranges(switches), MOST_NAMES)
        ),
    }
}

pub fn plan(survey: &Survey) -> String {
    let Some(plan) = &survey.plan else {
        return String::new();
    };
    let planned = counted(plan.planned, "planned cable");
    let mut parts = vec![format!("As planned: {} of {planned}.", plan.matching)];
    if !plan.differences.is_empty() {
        parts.push(format!("Absent or elsewhere: {}.", plan.differences.len()));
    }
    if !plan.slower.is_empty() {
        parts.push(format!("Slower than planned: {}.", plan.slower.len()));
    }
    if plan.speed_unconfirmed > 0 {
        parts.push(format!(
            "Speed not compared (not understood in the plan, or missing from the dump): {}.",
            plan.speed_unconfirmed
        ));
    }
    if plan.unconfirmed > 0 {
        parts.push(format!(
            "Cannot be confirmed from the dump: {}.",
            plan.unconfirmed
        ));
    }
    if !plan.unplanned.is_empty() {
        let cables = counted(plan.unplanned.len(), "cable");
        parts.push(format!("Not in the plan: {cables}, which --all lists."));
    }
    parts.join(" ")
}

/// What no rule could look at.
pub fn unchecked(survey: &Survey) -> Vec<String> {
    let fabric = survey.fabric;
    if !fabric.shows_cables() {
        let note = "A topology.conf shows no rates, adapters or cables, so nothing was checked. \
            `ibnetdiscover` shows them.";
        return vec![note.to_owned()];
    }
    let mut notes = Vec::from_iter(unchecked_hosts(&survey.remnants()));
    let nameless = survey.nameless_adapters();
    if nameless > 0 {
        notes.push(format!(
            "Not checked for wrong rails or missing adapters: {} whose description names no single \
             host.",
            counted(nameless, "adapter")
        ));
    }
    let cables = || fabric.cables.iter();
    let unrated = cables().filter(|cable| cable.mode.rate.is_none()).count();
    if unrated > 0 {
        let cables = counted(unrated, "cable");
        notes.push(format!(
            "Not checked for speed: {cables} whose rate is not shown."
        ));
    }
    if !fabric.cables.is_empty() && cables().all(|cable| cable.is_inactive) {
        notes.push("No link is active: is a subnet manager running?".to_owned());
    }
    if fabric.format == DumpFormat::Lldp {
        notes.push("Left out: the management network, and neighbours without a name.".to_owned());
    }
    notes
}

pub fn unchecked_hosts<S: AsRef<str>>(hosts: &[S]) -> Option<String> {
    let note = format!(
        "Not checked for missing adapters: {}. Like-named hosts have at least twice as many cables. \
         Run `ibstat` on any that should have them all.",
        names::summary(hosts)
    );
    (!hosts.is_empty()).then_some(note)
}
