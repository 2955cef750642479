//! Compares systems: what differs in their figures, and in their hardware whatever its names.
//!
//! `summary` tallies what `observe` sees of each system, `sides` says how much of that a pair has in
//! common, and `tallies` compares it. Where they agree, `lens` reduces both to the wiring that both
//! show, and `model::sameness` decides whether that is joined alike.

mod causes;
mod dumps;
mod fact;
mod fleet;
mod groups;
mod jobs;
mod keys;
mod lens;
mod observe;
mod property;
pub mod ratios;
mod recabled;
mod renames;
mod sides;
mod summary;
mod tallies;
mod vantage;

pub use jobs::{JobRow, job_rows};
use rustc_hash::FxHashMap;

pub use causes::Cause;
pub use dumps::CableChange;
pub use fact::{Bundle, Fact, FarEnds, Setting};
pub use fleet::{Alike, Fleet, Member, OfHosts, fleet};
use lens::Lens;
pub use property::{LinkClass, Property, Rank, Share, Subject};
pub use recabled::MovedCable;
pub use renames::Rename;
use sides::Sides;
use summary::HardwareSummary;

use crate::analysis::question::check::Check;
use crate::analysis::question::overview::{Overview, overview};
use crate::analysis::traffic::budget::Budget;
use crate::model::sameness::{Sameness, sameness};
use crate::model::{Key, System};

#[derive(Debug, Clone)]
pub struct Diff {
    /// Empty unless a spec names jobs.
    pub jobs: Vec<JobRow>,
    /// `None` unless a spec has requirements.
    pub check: Option<Check>,
    pub systems: Vec<Overview>,
    /// For each system after the first, against the first.
    pub comparisons: Vec<Comparison>,
    /// Systems of which every two match, by index; the largest group first.
    pub groups: Vec<Vec<usize>>,
    /// For each group after the first, against the first.
    pub odd_ones: Vec<Pair>,
    /// What could not be compared between some two systems of one group.
    pub unshown_in_groups: Vec<Unshown>,
    /// Some two systems are known to differ.
    differs: bool,
}

/// Two systems, by index.
#[derive(Debug, Clone)]
pub struct Pair {
    pub before: usize,
    pub after: usize,
    pub comparison: Comparison,
}

#[derive(Debug, Clone, Default)]
pub struct Comparison {
    pub changes: Vec<Difference>,
    pub renames: Vec<Rename>,
    /// Looked for only where all tallies agree. They are no difference by themselves.
    pub moved_cables: Vec<MovedCable>,
    /// Only between two fabric dumps. They too are no difference by themselves.
    pub cables: Vec<CableChange>,
    pub not_compared: Vec<Unshown>,
    /// Nothing was seen to differ, but the search for a pairing of all devices ran out of steps.
    pub is_undecided: bool,
}

#[derive(Debug, Clone)]
pub enum Difference {
    /// A side is `None` if it has no such hardware.
    Tally {
        subject: Subject,
        before: Option<Box<Property>>,
        after: Option<Box<Property>>,
    },
    /// All tallies agree, but the devices are joined in another way.
    Wiring,
}

/// What one side or both do not show.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unshown {
    Whole(Subject),
    /// All about the fabric but how many NVLinks a GPU has.
    FabricBeyondLinkCount,
    /// Which links share a NUMA node or a host bridge.
    CpuPart(Key),
}

impl Diff {
    pub fn differs(&self) -> bool {
        self.differs
    }

    /// Whether no two systems differ, and no pair is undecided.
    pub fn all_match(&self) -> bool {
        self.groups.len() == 1
    }
}

impl Comparison {
    fn tallies_agree(&self) -> bool {
        matches!(self.changes[..], [] | [Difference::Wiring])
    }

    fn matches(&self) -> bool {
        self.changes.is_empty() && !self.is_undecided
    }
}

pub fn diff(systems: &[&System]) -> Diff {
    let mut pairs = Pairs::of(systems);
    let groups = groups::of(&mut pairs);
    let mut comparisons = Vec::new();
    for index in 1..systems.len() {
        comparisons.push(Comparison {
            cables: dumps::between(systems[0], systems[index]),
            ..pairs.with_names(0, index)
        });
    }
    let mut odd_ones = Vec::new();
    for group in groups.iter().skip(1) {
        let mut pair = groups::telling_pair(&mut pairs, &groups[0], group);
        pair.comparison = pairs.with_names(pair.before, pair.after);
        odd_ones.push(pair);
    }
    let systems = systems.iter().map(|system| overview(system)).collect();
    Diff {
        jobs: Vec::new(),
        check: None,
        systems,
        comparisons,
        unshown_in_groups: groups::unshown_within(&mut pairs, &groups),
        groups: groups.into_iter().map(|group| group.members).collect(),
        odd_ones,
        differs: pairs.some_differ,
    }
}

/// Compares systems by their index, each pair only once.
struct Pairs<'a> {
    systems: &'a [&'a System],
    summaries: Vec<HardwareSummary>,
    /// How many machines each system stands for.
    weights: Vec<usize>,
    compared: FxHashMap<(usize, usize), Comparison>,
    some_differ: bool,
}

impl<'a> Pairs<'a> {
    fn of(systems: &'a [&'a System]) -> Self {
        let summaries = systems
            .iter()
            .map(|system| HardwareSummary::of(system))
            .collect();
        Self {
            systems,
            summaries,
            weights: vec![1; systems.len()],
            compared: FxHashMap::default(),
            some_differ: false,
        }
    }

    fn compare(&mut self, before: usize, after: usize) -> &Comparison {
        let comparison = self.compared.entry((before, after)).or_insert_with(|| {
            let pair = [before, after];
            let summaries = pair.map(|index| &self.summaries[index]);
            compare(pair.map(|index| self.systems[index]), summaries)
        });
        self.some_differ |= !comparison.changes.is_empty();
        comparison
    }

    /// Keeps no tallies that differ: a fleet has many such pairs, and they are quick to compare again.
    fn matches(&mut self, one: usize, other: usize) -> bool {
        let (before, after) = (one.min(other), one.max(other));
        let comparison = self.compare(before, after);
        let matches = comparison.matches();
        if !comparison.tallies_agree() {
            self.compared.remove(&(before, after));
        }
        matches
    }

    /// Also with what is only named differently.
    fn with_names(&mut self, before: usize, after: usize) -> Comparison {
        let mut comparison = self.compare(before, after).clone();
        let (one, other) = (self.systems[before], self.systems[after]);
        if comparison.tallies_agree() {
            comparison.moved_cables = recabled::between(one, other);
        }
        comparison.renames = renames::between(one, other);
        comparison
    }
}

fn compare([one, other]: [&System; 2], summaries: [&HardwareSummary; 2]) -> Comparison {
    let sides = Sides(summaries);
    let mut comparison = tallies::compare(sides);
    if comparison.changes.is_empty() {
        compare_wiring(one, other, &Lens::of(sides), &mut comparison);
    }
    comparison
}

fn compare_wiring(one: &System, other: &System, lens: &Lens, comparison: &mut Comparison) {
    comparison.not_compared.extend(lens.unshown());
    match sameness(
        &lens.wiring(one),
        &lens.wiring(other),
        Budget::Pairing.limit(),
    ) {
        Sameness::Same => {}
        Sameness::Different => comparison.changes.push(Difference::Wiring),
        Sameness::Undecided => comparison.is_undecided = true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::{Change, Loader, Selector};

    fn without(gpu: &str) -> System {
        let plan = Loader::default().system("hgx-a100").unwrap();
        let removal = Change::remove(Selector::ids(&[gpu]));
        plan.with(&[removal]).unwrap().build().unwrap()
    }

    #[test]
    fn a_pairing_beyond_the_budget_is_neither_same_nor_different() {
        let (one, other) = (without("gpu0"), without("gpu7"));
        assert!(diff(&[&one, &other]).all_match());
        let cut_short = Budget::Pairing.with_limit(100, || diff(&[&one, &other]));
        assert!(cut_short.comparisons[0].is_undecided);
        assert!(!cut_short.all_match() && !cut_short.differs());
        assert_eq!(cut_short.groups.len(), 2);
    }
}
