//! Writes a fabric dump, with what is inside its hosts, as a cluster file. That is then read like
//! any other, so a dump and its import cannot disagree.

mod compute;
mod ids;
mod insides;
mod machines;
mod plugs;
mod text;

use crate::model::Dumped;
use crate::model::fabric::Fabric;
use crate::units::{BadValue, names};
use ids::Ids;
pub use insides::{HostRule, Inside};
use plugs::Node;

pub struct Cabled {
    pub toml: String,
    pub dumped: Dumped,
    /// What a user should know of how the hosts were matched.
    pub warnings: Vec<String>,
}

/// Without `insides`, every host is its adapters alone. With them, other hosts are left out.
pub fn describe(fabric: Fabric, insides: &[Inside]) -> Result<Cabled, BadValue> {
    let all = machines::in_a_schedulers_order(&fabric);
    if all.is_empty() {
        return Err(BadValue::new(format!(
            "`{}` shows no cable to any host",
            fabric.source.name
        )));
    }
    let matched = insides::assign(&fabric, &all, insides)?;
    let mut warnings = Vec::from_iter(matched.warning());
    if fabric.seems_truncated() {
        warnings.push(format!(
            "`{}` seems truncated, so figures may be too low; `topo fabric` says where",
            fabric.source.name
        ));
    }
    let mut ids = Ids::default();
    let nodes = plugs::nodes(&fabric, &matched.hosts, &mut ids)?;
    warnings.extend(warnings_on_adapters(&nodes));
    let switches = Vec::from_iter(
        fabric
            .switches
            .iter()
            .map(|it| ids.fresh(&it.name, "switch")),
    );
    let toml = text::cluster_file(&fabric, &nodes, &switches);
    let switch_names = fabric.switches.iter().map(|switch| switch.name.clone());
    let dumped = Dumped {
        host_names: nodes
            .into_iter()
            .map(|node| (node.name, node.host))
            .collect(),
        switch_ids: switch_names.zip(switches).collect(),
        has_insides: !insides.is_empty(),
        fabric,
    };
    Ok(Cabled {
        toml,
        dumped,
        warnings,
    })
}

/// For the hosts whose adapters are not as many as their system's NICs.
fn warnings_on_adapters(nodes: &[Node]) -> Vec<String> {
    let warning = |applies: fn(&Node) -> bool, problem: &str| {
        let hosts = Vec::from_iter(nodes.iter().filter(|it| applies(it)).map(|it| &it.host));
        (!hosts.is_empty()).then(|| format!("{}: {problem}", names::summary(&hosts)))
    };
    let too_many = warning(
        |node| node.has_spare_adapters,
        "more adapters than the system has compute NICs, so those that seem to be for storage, or the slowest, are left out",
    );
    let too_few = warning(
        |node| node.is_spread_out,
        "fewer adapters than the system has compute NICs, so they are assumed to be spread evenly \
         over those NICs",
    );
    too_many.into_iter().chain(too_few).collect()
}
