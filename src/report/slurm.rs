//! A cluster as Slurm's `topology.conf`.

use crate::analysis::question::neighbours::Neighbours;
use crate::model::refine::FastSet;
use crate::model::{NodeId, System};
use crate::units::number::counted;
use crate::units::{BadValue, names};

pub fn topology_conf(system: &System) -> Result<String, BadValue> {
    if !system.is_cluster() {
        let error = BadValue::new("a topology.conf describes a cluster, and this is one machine");
        return Err(error.help("give a fabric dump or a cluster file, or add --nodes N"));
    }
    let mut neighbours = Neighbours::of(system);
    let unknown = unknown_to_slurm(system);
    neighbours.leave_out(&unknown);
    if neighbours.pods.is_empty() {
        let error = BadValue::new("no host has a name that Slurm could know");
        return Err(error.help("set the adapters' node descriptions, and dump the fabric again"));
    }
    let hosts = |nodes: &[NodeId]| {
        names::host_list(&Vec::from_iter(
            nodes.iter().map(|&node| system.host_name(node)),
        ))
    };
    let mut lines = if neighbours.racks.is_empty() {
        tree(&neighbours, &hosts)
    } else {
        blocks(&neighbours, &hosts)
    };
    if !unknown.is_empty() {
        let machines = counted(unknown.len(), "machine");
        lines.push(format!(
            "# Left out: {machines} without a host name in the dump."
        ));
    }
    Ok(lines.join("\n") + "\n")
}

/// What the file leaves out.
pub fn warning(system: &System) -> Option<String> {
    let count = unknown_to_slurm(system).len();
    let nodes = counted(count, "node");
    (count > 0).then(|| format!("left out: {nodes} with no name that Slurm could know"))
}

/// Adapters that go by their GUIDs, and hosts whose descriptions would break the file.
fn unknown_to_slurm(system: &System) -> FastSet<NodeId> {
    let Some(dumped) = &system.dumped else {
        return FastSet::default();
    };
    let hosts = dumped.fabric.hosts.iter().map(|host| &host.name);
    let known = FastSet::from_iter(hosts.filter(|name| names::is_plain_host(name)));
    let is_unknown = |&node: &NodeId| !known.contains(&system.host_name(node));
    system.node_ids().filter(is_unknown).collect()
}

type HostList<'a> = &'a dyn Fn(&[NodeId]) -> String;

/// Slurm wants a host under one switch, so all the leaves of a rail group are one line.
fn tree(neighbours: &Neighbours, hosts: HostList) -> Vec<String> {
    let mut lines = vec![
        "# For TopologyPlugin=topology/tree. A group is the hosts that share their leaves."
            .to_owned(),
    ];
    let mut pods = Vec::new();
    let mut count = 0;
    for pod in &neighbours.pods {
        let mut groups = Vec::new();
        for group in pod {
            groups.push(format!("group{count}"));
            lines.push(format!("SwitchName=group{count} Nodes={}", hosts(group)));
            count += 1;
        }
        pods.push(groups);
    }
    let mut tops = pods.concat();
    if pods.len() > 1 && pods.len() < count {
        tops = Vec::from_iter((0..pods.len()).map(|number| format!("pod{number}")));
        for (name, groups) in tops.iter().zip(&pods) {
            lines.push(format!(
                "SwitchName={name} Switches={}",
                names::host_list(groups)
            ));
        }
    }
    if tops.len() > 1 {
        lines.push(format!(
            "SwitchName=top Switches={}",
            names::host_list(&tops)
        ));
    }
    lines
}

fn blocks(neighbours: &Neighbours, hosts: HostList) -> Vec<String> {
    let mut lines = vec![
        "# For TopologyPlugin=topology/block. A block is the hosts that NVLink joins, or that the input kept together.".to_owned(),
    ];
    for (number, rack) in neighbours.racks.iter().enumerate() {
        lines.push(format!("BlockName=block{number} Nodes={}", hosts(rack)));
    }
    let smallest = neighbours.racks.iter().map(Vec::len).min();
    lines.extend(smallest.map(|nodes| format!("BlockSizes={nodes}")));
    lines
}
