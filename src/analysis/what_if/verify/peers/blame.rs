//! Finds the hosts, or the groups of hosts, that account for the bad runs of one test.
//!
//! Good runs join hosts into islands. A host is named only where no other would do as well.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

/// A host with some good runs is a suspect for certain if it has this many times more bad ones.
const MOSTLY_BAD: usize = 4;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub hosts: &'a [String],
    pub is_bad: bool,
}

#[derive(Default)]
pub struct Blame<'a> {
    pub suspects: BTreeSet<&'a str>,
    /// The largest first.
    pub groups: Vec<Vec<String>>,
}

/// The hosts of each of some trials.
type Trials<'a> = Vec<Vec<&'a str>>;

pub fn assign<'a>(trials: &[Trial<'a>]) -> Blame<'a> {
    let hosts = |trial: &Trial<'a>| trial.hosts.iter().map(String::as_str).collect();
    let good: Trials = trials.iter().filter(|it| !it.is_bad).map(hosts).collect();
    let mut bad: Trials = trials.iter().filter(|it| it.is_bad).map(hosts).collect();
    let mut blame = Blame::default();
    if good.is_empty() {
        return blame;
    }
    let good_runs = tally(&good);
    let is_unproven = |host: &&str| !good_runs.contains_key(host);

    // Never good, and bad with partners that are good elsewhere.
    let alone = |trial: &Vec<&'a str>| trial.iter().copied().filter(is_unproven).exactly_one().ok();
    blame.name(bad.iter().filter_map(alone).collect(), &mut bad);

    // Never good, and the only thing that several bad runs share.
    let unproven = |trial: &Vec<&'a str>| trial.iter().copied().filter(is_unproven).collect();
    blame.name(leaders(&bad.iter().map(unproven).collect()), &mut bad);

    // What is left of such runs has several hosts that could each be the one.
    bad.retain(|trial| !trial.iter().any(is_unproven));
    blame.groups = groups(&good, &mut bad);

    // Good at times, but mostly bad.
    let bad_runs = tally(&bad);
    let mut flaky = leaders(&bad);
    let is_mostly_bad = |host: &&str| bad_runs[host] >= MOSTLY_BAD * good_runs[host];
    flaky.retain(|host| {
        bad_runs[host] > good_runs[host] && (2 * bad_runs[host] > bad.len() || is_mostly_bad(host))
    });
    blame.suspects.extend(flaky);
    blame
}

impl<'a> Blame<'a> {
    /// Takes out the trials that they account for.
    fn name(&mut self, hosts: BTreeSet<&'a str>, bad: &mut Trials) {
        bad.retain(|trial| !trial.iter().any(|host| hosts.contains(host)));
        self.suspects.extend(hosts);
    }
}

/// In how many of the trials each host is.
fn tally<'a>(trials: &Trials<'a>) -> BTreeMap<&'a str, usize> {
    trials
        .iter()
        .flatten()
        .copied()
        .counts()
        .into_iter()
        .collect()
}

/// The hosts that are in several trials, and in most of those are in more than any partner is.
fn leaders<'a>(trials: &Trials<'a>) -> BTreeSet<&'a str> {
    let counts = tally(trials);
    let leader = |trial: &Vec<&'a str>| {
        let most = trial.iter().copied().max_set_by_key(|host| counts[host]);
        most.into_iter().exactly_one().ok()
    };
    let leads = trials.iter().filter_map(leader).counts().into_iter();
    leads
        .filter(|(host, led)| *led > 1 && 2 * led > counts[host])
        .map(|(host, _)| host)
        .collect()
}

/// Islands that are bad towards each other through several hosts each. Takes those trials out.
fn groups(good: &Trials, bad: &mut Trials) -> Vec<Vec<String>> {
    let index: BTreeMap<&str, usize> = tally(good).into_keys().zip(0..).collect();
    let mut islands = UnionFind::new(index.len());
    for (one, other) in good.iter().flat_map(|trial| trial.iter().tuple_windows()) {
        islands.union(index[one], index[other]);
    }
    let island = |host: &&str| islands.find(index[host]);
    let crossing = bad
        .iter()
        .filter(|trial| !trial.iter().map(island).all_equal());
    let hosts_by_island = crossing.flatten().unique().counts_by(island);
    let is_wide = |island: &usize| hosts_by_island.get(island).is_some_and(|&hosts| hosts > 1);
    let mut apart: BTreeSet<usize> = BTreeSet::new();
    bad.retain(|trial| {
        let own: BTreeSet<usize> = trial.iter().map(island).filter(is_wide).collect();
        if own.len() > 1 {
            apart.extend(&own);
        }
        own.len() < 2
    });
    let mut groups: BTreeMap<usize, Vec<String>> = BTreeMap::new();
    for host in index.keys().filter(|host| apart.contains(&island(host))) {
        groups
            .entry(island(host))
            .or_default()
            .push((*host).to_owned());
    }
    groups
        .into_values()
        .sorted_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A word is a run, and a letter a host. Gives the suspects, and then each group.
    fn blamed(good: &str, bad: &str) -> String {
        let runs = |words: &str, is_bad| {
            let run = |word: &str| (word.chars().map(String::from).collect_vec(), is_bad);
            words.split_whitespace().map(run).collect_vec()
        };
        let all = [runs(good, false), runs(bad, true)].concat();
        let trials = all.iter().map(|(hosts, is_bad)| Trial {
            hosts,
            is_bad: *is_bad,
        });
        let blame = assign(&trials.collect_vec());
        let groups = blame
            .groups
            .iter()
            .map(|it| format!("|{}", it.concat()))
            .join("");
        blame.suspects.iter().join("") + &groups
    }

    #[test]
    fn hosts_are_named_only_where_no_other_would_do() {
        for (case, good, bad, expected) in [
            ("two slow hosts", "ab ac bc", "aX bX cX aY bY cY XY", "XY"),
            ("a slow majority", "ab", "aX bX aY bY aZ bZ XY XZ YZ", "XYZ"),
            ("a ring", "ab bc cd", "dX Xa", "X"),
            (
                "a sound host between two slow ones",
                "ab bc",
                "cX Xm mY Ya",
                "XY",
            ),
            ("each host once", "ab cd", "ef", ""),
            ("a star", "ab", "Xc Xd Xe", "X"),
            ("fours", "abcd efgh abef", "Xbcd Xagh", "X"),
            ("two that always ran together", "abcd efgh", "XYab XYef", ""),
            ("one host a run", "a b c", "X Y", "XY"),
            ("one bad pair", "ab ac bc bd cd", "ad", ""),
            ("good once", "ab bc cd ac Xa", "Xb Xc Xd", "X"),
            ("two groups", "ab ac bc xy", "ax ay bx by cx cy", "|abc|xy"),
            ("groups and a host", "ab xy", "ax ay bx by aZ xZ", "Z|ab|xy"),
            ("nothing good", "", "Xa Xb", ""),
        ] {
            assert_eq!(blamed(good, bad), expected, "{case}");
        }
    }
}
