//! What a system keeps of the fabric dump that it was made from.

use super::fabric::Fabric;
use super::refine::FastMap;
use super::{NodeId, System};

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

impl System {
    /// The name under which a scheduler knows the node.
    pub fn host_name(&self, node: NodeId) -> String {
        let name = &*self.node(node).name;
        let in_the_dump = self.dumped.as_ref().and_then(|it| it.host_names.get(name));
        in_the_dump
            .cloned()
            .unwrap_or_else(|| name.replace('/', "-"))
    }

    /// `name` is an id already, or a switch's name in the dump.
    pub fn id_of_switch(&self, name: &str) -> String {
        let id = self.dumped.as_ref().and_then(|it| it.switch_ids.get(name));
        id.cloned().unwrap_or_else(|| name.to_owned())
    }
}
