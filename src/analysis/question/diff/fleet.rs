//! Sorts many machines into the groups of `diff`, and finds how each differs from the largest.
//!
//! Machines that show the same things and match are one class. Only one of each class is then held
//! against the others, so the work grows with the machines, and with the square of the classes.

use itertools::Itertools;

use super::causes::{self, Cause};
use super::summary::HardwareSummary;
use super::{Comparison, Pairs, Unshown, compare, groups};
use crate::analysis::rules::{Level, findings};
use crate::input::limits;
use crate::model::System;
use crate::model::parallel::on_all_cores;
use crate::model::refine::group_by;
use crate::units::{BadValue, names};

/// A system, and the hosts that have it.
pub struct Member {
    pub hosts: Vec<String>,
    pub system: System,
}

#[derive(Debug, Clone)]
pub struct Fleet {
    /// The largest first.
    pub groups: Vec<Alike>,
    /// What could not be compared even among those of the largest group that show the most.
    pub not_compared: Vec<Unshown>,
}

/// Hosts of which every two match in all that both show.
#[derive(Debug, Clone)]
pub struct Alike {
    pub hosts: Vec<String>,
    /// Against the largest group. Equal hardware may have its fault in another place.
    pub causes: Vec<OfHosts<Cause>>,
    /// Nothing was seen to differ from the largest group, but the wiring was too hard to compare.
    pub is_undecided: bool,
    /// What some could not be compared in, though others of the group show it.
    pub shown_less: Vec<OfHosts<Vec<Unshown>>>,
}

#[derive(Debug, Clone)]
pub struct OfHosts<T> {
    pub hosts: Vec<String>,
    pub what: T,
}

pub fn fleet(mut members: Vec<Member>, progress: &dyn Fn(usize, usize)) -> Result<Fleet, BadValue> {
    // So that the order of the files decides nothing.
    for member in &mut members {
        member.hosts = sorted(member.hosts.drain(..));
    }
    members.sort_by(|a, b| names::host_order(&a.hosts[0]).cmp(&names::host_order(&b.hosts[0])));
    let classes = classes(&members, progress)?;
    let firsts: Vec<&System> = classes.iter().map(|class| &class[0].system).collect();
    let mut pairs = Pairs::of(&firsts);
    pairs.weights = classes.iter().map(|class| hosts_of(class).len()).collect();
    let mut groups = groups::of(&mut pairs);
    put_the_soundest_first(&mut groups, &firsts);
    let mut all = Vec::new();
    for (position, group) in groups.iter().enumerate() {
        let own = group.members.iter().flat_map(|&class| &classes[class]);
        let own: Vec<&Member> = own.copied().collect();
        let mut alike = Alike {
            hosts: hosts_of(&own),
            causes: Vec::new(),
            is_undecided: false,
            shown_less: shown_less(&mut pairs, group, &classes),
        };
        if position > 0 {
            let pair = groups::telling_pair(&mut pairs, &groups[0], group);
            alike.is_undecided = pair.comparison.is_undecided;
            alike.causes = causes_of(&own, firsts[pair.before], &pairs.summaries[pair.before]);
        }
        all.push(alike);
    }
    let mut not_compared = Vec::new();
    if let Some(largest) = groups.first() {
        let fullest = largest.witnesses[0];
        not_compared = pairs.compare(fullest, fullest).not_compared.clone();
    }
    Ok(Fleet {
        groups: all,
        not_compared,
    })
}

/// Among the largest, since the others are set against the first.
fn put_the_soundest_first(groups: &mut [groups::Group], systems: &[&System]) {
    let tied = groups
        .iter()
        .take_while(|it| it.size == groups[0].size)
        .count();
    groups[..tied].sort_by_cached_key(|group| {
        let found = findings(systems[group.witnesses[0]]);
        let count = |level| found.iter().filter(|it| it.rule.level == level).count();
        [Level::Error, Level::Warning, Level::Note].map(count)
    });
}

fn sorted(hosts: impl Iterator<Item = String>) -> Vec<String> {
    hosts
        .sorted_by(|a, b| names::host_order(a).cmp(&names::host_order(b)))
        .collect()
}

fn hosts_of(members: &[&Member]) -> Vec<String> {
    sorted(members.iter().flat_map(|member| member.hosts.clone()))
}

/// In the order of their first hosts.
fn classes<'a>(
    members: &'a [Member],
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<Vec<&'a Member>>, BadValue> {
    let signature = |member: &Member| HardwareSummary::of(&member.system).signature();
    let signatures = on_all_cores(members, progress, signature);
    let mut classes = Vec::new();
    for mut rest in group_by(0..members.len(), |&index| signatures[index]) {
        while let Some((&first, others)) = rest.split_first() {
            limits::FLEET_KINDS.check(classes.len() + 1)?;
            let system = &members[first].system;
            let summary = HardwareSummary::of(system);
            let matches = |&other: &usize| against(system, &summary, &members[other]).matches();
            let verdicts = on_all_cores(others, progress, matches);
            let (mut class, mut unlike) = (vec![first], Vec::new());
            for (&other, matches) in others.iter().zip(verdicts) {
                if matches {
                    class.push(other);
                } else {
                    unlike.push(other);
                }
            }
            classes.push(class);
            rest = unlike;
        }
    }
    classes.sort();
    let members_of = |class: Vec<usize>| class.iter().map(|&index| &members[index]).collect();
    Ok(classes.into_iter().map(members_of).collect())
}

fn against(system: &System, summary: &HardwareSummary, member: &Member) -> Comparison {
    let own = HardwareSummary::of(&member.system);
    compare([system, &member.system], [summary, &own])
}

fn causes_of(odd: &[&Member], usual: &System, summary: &HardwareSummary) -> Vec<OfHosts<Cause>> {
    let found = on_all_cores(odd, &|_, _| {}, |member| {
        let comparison = against(usual, summary, member);
        causes::of(&comparison.changes, usual, &member.system)
    });
    let mut each = Vec::new();
    for (&member, causes) in odd.iter().zip(found) {
        each.extend(causes.into_iter().map(|cause| (member, cause)));
    }
    let mut merged = Vec::new();
    for alike in group_by(each, |(_, cause)| cause.key()) {
        let members: Vec<&Member> = alike.iter().map(|&(member, _)| member).collect();
        merged.push(OfHosts {
            hosts: hosts_of(&members),
            what: alike[0].1.clone(),
        });
    }
    merged
}

fn shown_less(
    pairs: &mut Pairs,
    group: &groups::Group,
    classes: &[Vec<&Member>],
) -> Vec<OfHosts<Vec<Unshown>>> {
    let fullest = group.witnesses[0];
    let shown_by_none = pairs.compare(fullest, fullest).not_compared.clone();
    let mut all = Vec::new();
    for &class in &group.members {
        let mut what = pairs.compare(fullest, class).not_compared.clone();
        what.retain(|unshown| !shown_by_none.contains(unshown));
        if !what.is_empty() {
            let hosts = hosts_of(&classes[class]);
            all.push(OfHosts { hosts, what });
        }
    }
    all
}
