//! Many machines, sorted by their hardware.

use std::path::Path;

use super::ReadOptions;
use crate::analysis::question::census::Census;
use crate::analysis::question::diff::Alike;
use crate::input::Error;
use crate::report::{self, json};

/// Groups equal machines. `paths` are captures, folders, or the output of pdsh, clush or dshbak.
///
/// ```
/// let captures = ["tests/captures/nccl.xml", "tests/captures/rocm-smi.txt"];
/// let fleet = topo::fleet(&captures, &topo::ReadOptions::default())?;
/// let odd = &fleet.groups()[1];
/// println!("{}: {}", odd.hosts.join(","), odd.differences.join("; "));
/// # Ok::<(), topo::Error>(())
/// ```
///
/// # Errors
/// If a path does not exist, or no input describes a machine.
pub fn fleet(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Fleet, Error> {
    let paths = Vec::from_iter(paths.iter().map(|path| path.as_ref().to_owned()));
    let hints = options.hints()?;
    Census::of(&paths, &hints, report::unreadable::message, &|_, _| {}).map(Fleet)
}

/// Machines, sorted by their hardware.
#[derive(Debug, Clone)]
pub struct Fleet(Census);

/// Hosts of which every two match in all that both show.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Group {
    /// Named by their file, their folder or their prefix in a paste.
    pub hosts: Vec<String>,
    /// Against the first group, in words that may change between versions.
    pub differences: Vec<String>,
    /// No difference from the first group was found, but the wiring was too hard to compare.
    pub undecided: bool,
}

impl Fleet {
    /// The largest first. There is at least one.
    pub fn groups(&self) -> Vec<Group> {
        self.0.fleet.groups.iter().map(Group::of).collect()
    }

    /// The files that were left out, in whole or in part.
    pub fn unreadable(&self) -> Vec<&str> {
        self.0.unreadable.iter().map(|it| &it.file[..]).collect()
    }

    /// For people: where the captures of one host disagree.
    pub fn warnings(&self) -> &[String] {
        &self.0.conflicts
    }

    /// What `topo fleet --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::fleet::Fleet::new(&self.0.fleet, &self.0.unreadable))
    }
}

impl Group {
    fn of(group: &Alike) -> Self {
        Self {
            hosts: group.hosts.clone(),
            differences: report::fleet::differences(group),
            undecided: group.is_undecided,
        }
    }
}
