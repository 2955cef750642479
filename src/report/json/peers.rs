//! What `topo verify` finds by holding runs on different hosts against each other.

use schemars::JsonSchema;
use serde::Serialize;

use super::figure::Bandwidth;
use crate::analysis::what_if::verify;
use crate::units::names;

#[derive(Serialize, JsonSchema)]
pub struct Peers {
    /// The hosts that the slow and failed runs share.
    suspects: Vec<Suspect>,
    /// The same hosts, as Slurm writes a host list.
    suspect_host_list: String,
    /// Groups of hosts that are fast within each, and slow between them.
    fault_between: Vec<Vec<String>>,
    /// The hosts of each slow or failed run that neither of those accounts for.
    unexplained: Vec<Vec<String>>,
    /// Those among them whose hosts are all fast with others.
    suspect_paths: Vec<Vec<String>>,
    /// Hosts that are no suspects, but lag in all their runs.
    lagging_hosts: Vec<String>,
    /// Hosts that ran only with suspects.
    not_cleared: Vec<String>,
    /// Each run of nccl-tests that was held against others.
    runs: Vec<Run>,
}

/// A host, and how its runs went.
#[derive(Serialize, JsonSchema)]
struct Suspect {
    node: String,
    runs: usize,
    slow: usize,
    failed: usize,
}

/// One test on one set of hosts.
#[derive(Serialize, JsonSchema)]
struct Run {
    file: String,
    hosts: Vec<String>,
    /// Null if it failed, hung or gave wrong results.
    test: Option<String>,
    /// At the largest size that a like run has too.
    busbw: Option<Bandwidth>,
    /// Of all like runs at that size.
    best: Option<Bandwidth>,
    slow: bool,
}

impl From<&verify::Peers> for Peers {
    fn from(peers: &verify::Peers) -> Self {
        let hosts: Vec<&String> = peers.suspects.iter().map(|it| &it.host).collect();
        let suspects = peers.suspects.iter().map(|suspect| Suspect {
            node: suspect.host.clone(),
            runs: suspect.runs,
            slow: suspect.slow,
            failed: suspect.failed,
        });
        let runs = peers.runs.iter().map(|run| Run {
            file: run.file.clone(),
            hosts: run.hosts.clone(),
            test: run.pace.as_ref().map(|pace| pace.setup.test.clone()),
            busbw: run.pace.as_ref().map(|pace| pace.busbw.into()),
            best: run.pace.as_ref().map(|pace| pace.best.into()),
            slow: run.is_slow(),
        });
        Self {
            suspects: suspects.collect(),
            suspect_host_list: names::sorted_host_list(&hosts),
            fault_between: peers.groups.clone(),
            unexplained: peers.unexplained.clone(),
            suspect_paths: peers.bad_paths.clone(),
            lagging_hosts: peers.behind.clone(),
            not_cleared: peers.untested.clone(),
            runs: runs.collect(),
        }
    }
}
