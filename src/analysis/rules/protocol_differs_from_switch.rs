//! NICs that are said to speak one kind of network, on a switch for the other.

use super::nic_cannot_join_switch::{on_each_switch, speaks_only_ethernet};
use super::{Cluster, ClusterHit, Hit, Level, Rule};
use crate::catalog::builtins;
use crate::model::{Device, Key, Protocol};

pub const RULE: Rule = Rule {
    name: "protocol-differs-from-switch",
    level: Level::Warning,
    what: "A NIC is set to InfiniBand and its switch is for Ethernet, or the other way round. A \
        built-in's own `protocol` is only a default, and does not count.",
    why: "One of the two is wrong, and the expected figures follow the NIC's.",
    fix: "Set the NIC's `protocol` to the switch's if the card can do both, or use another switch.",
    check_cluster,
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    on_each_switch(cluster, judge)
}

fn judge(nic: &Device, carried: Protocol) -> Option<Hit> {
    let problem = match (stated_protocol(nic)?.carrier(), carried) {
        (Protocol::InfiniBand, Protocol::Ethernet) => "set to InfiniBand, on an Ethernet switch",
        (Protocol::Ethernet, Protocol::InfiniBand) if !speaks_only_ethernet(nic) => {
            "set to Ethernet, on an InfiniBand switch"
        }
        _ => return None,
    };
    Some(Hit::nameless(
        problem,
        "Change its `protocol`, or the switch.",
    ))
}

/// `None` for a built-in's, which is only a default.
pub fn stated_protocol(nic: &Device) -> Option<Protocol> {
    let source = &nic.settings.place(Key::Protocol)?.source;
    let is_a_default = !source.is_file && builtins::find(&source.name).is_some();
    nic.nic()?.protocol.filter(|_| !is_a_default)
}
