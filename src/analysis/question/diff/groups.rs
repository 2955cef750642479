//! Sorts systems into groups in which every pair matches.
//!
//! Matching is not transitive: a capture without rates matches two others that differ in a rate.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Comparison, Pair, Pairs, Unshown};

pub struct Group {
    pub members: Vec<usize>,
    /// Every member shows just what one of these shows, and matches it. The first shows the most.
    pub witnesses: Vec<usize>,
    /// How many machines its members stand for.
    pub size: usize,
}

impl Group {
    fn matches(&self, pairs: &mut Pairs, system: usize) -> bool {
        let mut witnesses = self.witnesses.iter();
        witnesses.all(|&witness| pairs.matches(witness, system))
    }

    fn add(&mut self, system: usize, signatures: &[u64], weight: usize) {
        self.size += weight;
        self.members.push(system);
        let shows_the_same = |&witness: &usize| signatures[witness] == signatures[system];
        if !self.witnesses.iter().any(shows_the_same) {
            self.witnesses.push(system);
        }
    }
}

/// The largest first.
pub fn of(pairs: &mut Pairs) -> Vec<Group> {
    let signatures = pairs
        .summaries
        .iter()
        .map(|summary| summary.signature())
        .collect_vec();
    let mut groups: Vec<Group> = Vec::new();
    // Those that show little come last, and join the largest group that they fit.
    let order =
        (0..signatures.len()).sorted_by_key(|&index| Reverse(pairs.summaries[index].shown()));
    for index in order {
        match largest_that_fits(pairs, &mut groups, index) {
            Some(group) => group.add(index, &signatures, pairs.weights[index]),
            None => groups.push(Group {
                members: vec![index],
                witnesses: vec![index],
                size: pairs.weights[index],
            }),
        }
    }
    for group in &mut groups {
        group.members.sort_unstable();
    }
    groups.sort_by_key(|group| (Reverse(group.size), group.members[0]));
    groups
}

fn largest_that_fits<'a>(
    pairs: &mut Pairs,
    groups: &'a mut [Group],
    system: usize,
) -> Option<&'a mut Group> {
    let fitting = groups.iter_mut().filter(|it| it.matches(pairs, system));
    fitting.min_by_key(|group| Reverse(group.size))
}

/// The earlier system against the later, so that no pair is compared twice.
fn compare_in_order<'a>(pairs: &'a mut Pairs, one: usize, other: usize) -> &'a Comparison {
    pairs.compare(one.min(other), one.max(other))
}

/// A pair that keeps two groups apart: one that differs, or else one that is undecided.
pub fn telling_pair(pairs: &mut Pairs, one: &Group, other: &Group) -> Pair {
    let weight =
        |comparison: &Comparison| (!comparison.changes.is_empty(), comparison.is_undecided);
    let candidates = one.witnesses.iter().cartesian_product(&other.witnesses);
    let candidates = candidates.map(|(&before, &after)| Pair {
        before,
        after,
        comparison: pairs.compare(before, after).clone(),
    });
    candidates
        .min_by_key(|pair| Reverse(weight(&pair.comparison)))
        .expect("a group has a witness")
}

/// All that some two members of a group could not be compared in.
pub fn unshown_within(pairs: &mut Pairs, groups: &[Group]) -> Vec<Unshown> {
    let mut unshown = Vec::new();
    for group in groups {
        // Members that show the same things hide the same things from each other.
        let twin = group
            .members
            .iter()
            .find(|member| !group.witnesses.contains(member));
        for (&one, &other) in group.witnesses.iter().chain(twin).tuple_combinations() {
            unshown.extend(&compare_in_order(pairs, one, other).not_compared);
        }
    }
    unshown.into_iter().unique().collect()
}
