//! Holds like runs on different hosts against the best of them, which needs no model.

mod blame;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::catalog::factors::FACTORS;
use crate::input::log::{Attempt, Setup, Table};
use crate::model::refine::{FastMap, group_by};
use crate::units::{Bandwidth, names};
use blame::Trial;

/// Below this, the two decimals that nccl-tests prints are too few to compare.
const LEAST_COMPARED: Bandwidth = Bandwidth::from_gb_per_s(0.2);

#[derive(Debug, Clone, Default)]
pub struct Peers {
    /// Empty unless one test ran on several sets of hosts.
    pub runs: Vec<Run>,
    pub suspects: Vec<Suspect>,
    /// Hosts that are fast within each group, and slow between them.
    pub groups: Vec<Vec<String>>,
    /// The hosts of each slow or failed run that neither of those accounts for.
    pub unexplained: Vec<Vec<String>>,
    /// Those among them whose hosts are all fast with others, which leaves the path between them.
    pub bad_paths: Vec<Vec<String>>,
    /// Hosts that are no suspects, but lag in all of their runs with several partners.
    pub behind: Vec<String>,
    /// Hosts that only ever ran with a suspect.
    pub untested: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Run {
    pub file: String,
    pub hosts: Vec<String>,
    /// `None` if it failed.
    pub pace: Option<Pace>,
}

#[derive(Debug, Clone)]
pub struct Pace {
    pub setup: Setup,
    /// At the largest size that another run has too.
    pub busbw: Bandwidth,
    /// Of all like runs at that size.
    pub best: Bandwidth,
}

#[derive(Debug, Clone, Default)]
pub struct Suspect {
    pub host: String,
    pub runs: usize,
    pub slow: usize,
    pub failed: usize,
    /// Its slowest run's share of the best, if any was slow.
    pub least_share: Option<f64>,
}

impl Run {
    pub fn is_slow(&self) -> bool {
        let pace = self.pace.as_ref();
        pace.is_some_and(|pace| pace.busbw < pace.best * FACTORS.verify.slow_among_peers)
    }

    pub fn is_bad(&self) -> bool {
        self.pace.is_none() || self.is_slow()
    }
}

impl Peers {
    pub fn of(attempts: &[Attempt]) -> Self {
        let placed = attempts.iter().filter(|attempt| !attempt.hosts.is_empty());
        let failed: Vec<Run> = placed
            .clone()
            .filter(|it| it.table.is_none())
            .map(|it| run(it, None))
            .collect();
        let tables = placed.filter_map(|attempt| Some((attempt, attempt.table.as_ref()?)));
        let mut sets = Vec::new();
        for alike in group_by(tables, |&(attempt, table)| {
            (&table.setup, attempt.hosts.len())
        }) {
            sets.push(paces(&alike));
        }
        let mut peers = Self::default();
        let mut suspects = BTreeSet::new();
        let mut behind = BTreeSet::new();
        let mut bad_trials = BTreeSet::new();
        for set in &sets {
            // A failure does not always say of which test it is.
            let is_as_wide = |run: &&Run| {
                set.first()
                    .is_some_and(|it| it.hosts.len() == run.hosts.len())
            };
            let trials = trials(set.iter().chain(failed.iter().filter(is_as_wide)));
            if trials.len() < 2 {
                continue;
            }
            let blame = blame::assign(&trials);
            behind.extend(lagging(set, &blame.suspects));
            peers.bad_paths.extend(between_sound_hosts(&trials));
            suspects.extend(blame.suspects);
            let size = |groups: &[Vec<String>]| groups.iter().map(Vec::len).sum::<usize>();
            if size(&blame.groups) > size(&peers.groups) {
                peers.groups = blame.groups;
            }
            bad_trials.extend(trials.iter().filter(|it| it.is_bad).map(|it| it.hosts));
            peers.runs.extend(set.iter().cloned());
        }
        if peers.runs.is_empty() {
            return peers;
        }
        bad_trials.extend(failed.iter().map(|run| &run.hosts[..]));
        peers.runs.extend(failed.iter().cloned());
        peers.unexplained = unexplained(bad_trials, &suspects, &peers.groups);
        let paths = BTreeSet::from_iter(peers.bad_paths.drain(..));
        peers.bad_paths = peers.unexplained.clone();
        peers.bad_paths.retain(|hosts| paths.contains(hosts));
        let behind = behind.difference(&suspects);
        peers.behind = behind.map(|&host| host.to_owned()).collect();
        peers.untested = untested(&peers.runs, &suspects);
        peers.suspects = records(&peers.runs, &suspects);
        peers
    }

    /// A slow run that points nowhere is left to the verdict on its figure.
    pub fn objects(&self) -> bool {
        !self.suspects.is_empty()
            || !self.groups.is_empty()
            || self.runs.iter().any(|run| run.pace.is_none())
    }
}

fn run(attempt: &Attempt, pace: Option<Pace>) -> Run {
    Run {
        file: attempt.file.clone(),
        hosts: attempt.hosts.clone(),
        pace,
    }
}

fn paces(alike: &[(&Attempt, &Table)]) -> Vec<Run> {
    // By size: the best figure, and how many runs have one.
    let mut best: FastMap<u64, (Bandwidth, usize)> = FastMap::default();
    for row in alike.iter().flat_map(|(_, table)| &table.rows) {
        let (most, count) = best.entry(row.size.gib.to_bits()).or_insert((row.busbw, 0));
        *most = most.max(row.busbw);
        *count += 1;
    }
    let mut runs = Vec::new();
    for &(attempt, table) in alike {
        let mut rows = table
            .rows
            .iter()
            .rev()
            .map(|row| (row, best[&row.size.gib.to_bits()]));
        let shared = rows.find(|(_, (_, count))| *count > 1 || alike.len() == 1);
        if let Some((row, (best, _))) = shared.filter(|(_, (best, _))| *best >= LEAST_COMPARED) {
            let setup = table.setup.clone();
            let busbw = row.busbw;
            runs.push(run(attempt, Some(Pace { setup, busbw, best })));
        }
    }
    runs
}

/// One for each set of hosts. It is bad if it ever failed, or if most of its runs are slow.
fn trials<'a>(runs: impl Iterator<Item = &'a Run>) -> Vec<Trial<'a>> {
    let mut trials = Vec::new();
    for repeats in group_by(runs, |&run| &run.hosts) {
        let slow = repeats.iter().filter(|run| run.is_slow()).count();
        trials.push(Trial {
            hosts: &repeats[0].hosts,
            is_bad: 2 * slow > repeats.len() || repeats.iter().any(|run| run.pace.is_none()),
        });
    }
    trials
}

/// The hosts that are never near the best, though their partners are with others.
fn lagging<'a>(set: &'a [Run], suspects: &BTreeSet<&str>) -> BTreeSet<&'a str> {
    let lags = |run: &&Run| {
        let pace = run.pace.as_ref();
        pace.is_some_and(|pace| pace.busbw < pace.best * FACTORS.verify.behind_among_peers)
    };
    let has_no_suspect = |run: &&Run| !run.hosts.iter().any(|it| suspects.contains(it.as_str()));
    let mut trials = Vec::new();
    for repeats in group_by(set.iter().filter(has_no_suspect), |&run| &run.hosts) {
        trials.push(Trial {
            hosts: &repeats[0].hosts,
            is_bad: repeats.iter().all(lags),
        });
    }
    let (bad, good): (Vec<&Trial>, Vec<_>) = trials.iter().partition(|it| it.is_bad);
    let [bad, good] = [bad, good].map(|trials| {
        let hosts = trials.iter().flat_map(|trial| trial.hosts);
        hosts.map(String::as_str).counts()
    });
    let mut hosts = blame::assign(&trials).suspects;
    hosts.retain(|host| !good.contains_key(host) && bad[host] > 1);
    hosts
}

/// The bad trials whose hosts each have a good one too.
fn between_sound_hosts(trials: &[Trial]) -> Vec<Vec<String>> {
    let (bad, good): (Vec<&Trial>, Vec<_>) = trials.iter().partition(|it| it.is_bad);
    let sound = BTreeSet::from_iter(good.iter().flat_map(|trial| trial.hosts));
    let bad = bad.iter().map(|trial| trial.hosts.to_vec());
    bad.filter(|hosts| hosts.iter().all(|host| sound.contains(host)))
        .collect()
}

fn unexplained(
    bad: BTreeSet<&[String]>,
    suspects: &BTreeSet<&str>,
    groups: &[Vec<String>],
) -> Vec<Vec<String>> {
    let mut group_of = BTreeMap::new();
    for (index, group) in groups.iter().enumerate() {
        group_of.extend(group.iter().map(|host| (host, index)));
    }
    let is_explained = |hosts: &&[String]| {
        hosts.iter().any(|host| suspects.contains(host.as_str()))
            || !hosts
                .iter()
                .filter_map(|host| group_of.get(host))
                .all_equal()
    };
    bad.into_iter()
        .filter(|it| !is_explained(it))
        .map(<[String]>::to_vec)
        .collect()
}

fn untested(runs: &[Run], suspects: &BTreeSet<&str>) -> Vec<String> {
    let is_suspect = |host: &String| suspects.contains(host.as_str());
    let telling = runs
        .iter()
        .filter(|run| !run.is_bad() || !run.hosts.iter().any(is_suspect));
    let tested: BTreeSet<&String> = telling.flat_map(|run| &run.hosts).collect();
    let all = runs.iter().flat_map(|run| &run.hosts);
    all.filter(|host| !tested.contains(host) && !is_suspect(host))
        .unique()
        .cloned()
        .collect()
}

fn records(runs: &[Run], suspects: &BTreeSet<&str>) -> Vec<Suspect> {
    let mut records: BTreeMap<_, Suspect> = BTreeMap::new();
    for run in runs {
        for host in run.hosts.iter().filter(|it| suspects.contains(it.as_str())) {
            let record = records.entry(names::host_order(host)).or_default();
            record.host.clone_from(host);
            record.runs += 1;
            record.failed += usize::from(run.pace.is_none());
            if let Some(pace) = run.pace.as_ref().filter(|_| run.is_slow()) {
                let share = pace.busbw / pace.best;
                record.slow += 1;
                record.least_share = Some(record.least_share.map_or(share, |it| it.min(share)));
            }
        }
    }
    records.into_values().collect()
}
