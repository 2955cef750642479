//! Finds the hosts of a run that died early in the name of its file.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::contents::{Attempt, Log};
use crate::input::folder::{Unreadable, stem_of};

impl Log {
    /// A run that dies early lists no ranks, but its file may be named after its hosts. Such names
    /// are believed only if they are right for every run that does list them.
    pub fn name_hosts_by_files(&mut self, unreadable: &[Unreadable]) {
        let listed = || self.attempts.iter().filter(|it| !it.hosts.is_empty());
        let shapes: BTreeSet<String> = listed()
            .flat_map(|it| &it.hosts)
            .map(|it| shape(it))
            .collect();
        let mut finished = listed().filter(|it| it.table.is_some()).peekable();
        if finished.peek().is_none() || !finished.all(|it| hosts_in(&it.file, &shapes) == it.hosts)
        {
            return;
        }
        // A job's standard error may lie beside its output.
        let stem = |file: &str| Path::new(file).with_extension("");
        let mut known: BTreeSet<_> = self.attempts.iter().map(|it| stem(&it.file)).collect();
        for input in unreadable.iter().filter(|it| known.insert(stem(&it.file))) {
            self.attempts.push(Attempt {
                file: input.file.clone(),
                hosts: Vec::new(),
                table: None,
            });
        }
        for attempt in self.attempts.iter_mut().filter(|it| it.table.is_none()) {
            let named = hosts_in(&attempt.file, &shapes);
            if named.len() > attempt.hosts.len() {
                attempt.hosts = named;
            }
        }
    }
}

/// `gpu-07` and `gpu-112` both give `gpu-0`.
fn shape(name: &str) -> String {
    let blurred = name
        .chars()
        .map(|c| if c.is_ascii_digit() { '0' } else { c });
    blurred.dedup_by(|&a, &b| a == '0' && b == '0').collect()
}

/// The stretches of whole words in a file's name that look like a host.
fn hosts_in(file: &str, shapes: &BTreeSet<String>) -> Vec<String> {
    let stem = stem_of(Path::new(file));
    let gaps = || {
        stem.match_indices(['_', '-', '.', ',', '+', ' '])
            .map(|(at, _)| at)
    };
    let mut hosts = BTreeSet::new();
    for start in gaps().map(|at| at + 1).chain([0]) {
        let ends = gaps().chain([stem.len()]).filter(|&end| end > start);
        let mut stretches = ends.map(|end| &stem[start..end]);
        hosts.extend(stretches.find(|it| shapes.contains(&shape(it))));
    }
    hosts.into_iter().map(str::to_owned).collect()
}
