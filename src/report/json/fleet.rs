//! The JSON of `topo fleet`.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::question::diff::{self, Unshown};
use crate::input::folder;
use crate::report::diff::hardware::unshown;
use crate::report::{fleet, unreadable};
use crate::units::names;

/// Machines, sorted by their hardware.
#[derive(Serialize, JsonSchema)]
pub struct Fleet {
    /// The largest first.
    groups: Vec<Group>,
    /// All hosts outside the first group, as Slurm writes a host list.
    odd_host_list: String,
    /// The hosts of a paste that answered with an error or not at all, in the same form.
    failed_host_list: String,
    /// What not even the first group's fullest inputs show.
    not_compared: Vec<String>,
    unreadable: Vec<Unreadable>,
}

/// Hosts of which every two match in all that both show.
#[derive(Serialize, JsonSchema)]
struct Group {
    /// Named by their file, their folder or their prefix in a paste.
    systems: Vec<String>,
    /// The same hosts, as Slurm writes a host list.
    host_list: String,
    /// Against the first group, a line for each cause.
    differences: Vec<String>,
    /// No difference from the first group was found, but the wiring was too hard to compare.
    undecided: bool,
    partly_shown: Vec<ShownLess>,
}

/// Hosts whose inputs show less than others of their group.
#[derive(Serialize, JsonSchema)]
struct ShownLess {
    systems: Vec<String>,
    not_compared: Vec<String>,
}

/// An input that was left out.
#[derive(Serialize, JsonSchema)]
pub struct Unreadable {
    file: String,
    /// The hosts that it is of, as far as that is known.
    systems: Vec<String>,
    /// What is wrong with it.
    message: String,
}

impl Fleet {
    pub fn new(fleet: &diff::Fleet, not_read: &[folder::Unreadable]) -> Self {
        Self {
            groups: fleet.groups.iter().map(Group::from).collect(),
            odd_host_list: names::sorted_host_list(&fleet::odd_hosts(fleet)),
            failed_host_list: names::sorted_host_list(&fleet::failed_hosts(not_read)),
            not_compared: in_words(&fleet.not_compared),
            unreadable: not_read.iter().map(Unreadable::from).collect(),
        }
    }
}

impl From<&diff::Alike> for Group {
    fn from(group: &diff::Alike) -> Self {
        let shown_less = group.shown_less.iter().map(|less| ShownLess {
            systems: less.hosts.clone(),
            not_compared: in_words(&less.what),
        });
        Self {
            systems: group.hosts.clone(),
            host_list: names::sorted_host_list(&group.hosts),
            differences: fleet::differences(group),
            undecided: group.is_undecided,
            partly_shown: shown_less.collect(),
        }
    }
}

impl From<&folder::Unreadable> for Unreadable {
    fn from(input: &folder::Unreadable) -> Self {
        Self {
            file: input.file.clone(),
            systems: input.hosts.clone(),
            message: unreadable::message(input),
        }
    }
}

fn in_words(all: &[Unshown]) -> Vec<String> {
    all.iter().copied().map(unshown).collect()
}
