//! What a system keeps of the fabric dump that it was made from.

use super::fabric::Fabric;
use super::refine::FastMap;

#[derive(Debug)]
pub struct Dumped {
    pub fabric: Fabric,
    /// What the dump calls each node's host. An id cannot hold every name.
    pub host_names: FastMap<String, String>,
    /// For each switch of the dump, by its name there.
    pub switch_ids: FastMap<String, String>,
    /// Whether `--hosts` said what is inside the hosts.
    pub has_insides: bool,
}
