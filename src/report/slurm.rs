//! A cluster as Slurm's `topology.conf`.

use crate::analysis::question::neighbours::Neighbours;
use crate::model::{NodeId, System};
use crate::units::{BadValue, names};

pub fn topology_conf(system: &System) -> Result<String, BadValue> {
    if !system.is_cluster() {
        let error = BadValue::new("a topology.conf describes a cluster, and this is one machine");
        return Err(error.help("give a fabric dump or a cluster file, or add --nodes N"));
    }
    let neighbours = Neighbours::of(system);
    let hosts = |nodes: &[NodeId]| {
        names::host_list(&Vec::from_iter(
            nodes.iter().map(|&node| system.host_name(node)),
        ))
    };
    let lines = if neighbours.racks.is_empty() {
        tree(&neighbours, &hosts)
    } else {
        blocks(&neighbours, &hosts)
    };
    Ok(lines.join("\n") + "\n")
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
        "# For TopologyPlugin=topology/block. A block is the hosts that NVLink joins.".to_owned(),
    ];
    for (number, rack) in neighbours.racks.iter().enumerate() {
        lines.push(format!("BlockName=block{number} Nodes={}", hosts(rack)));
    }
    let smallest = neighbours.racks.iter().map(Vec::len).min();
    lines.extend(smallest.map(|nodes| format!("BlockSizes={nodes}")));
    lines
}
