//! Which nodes of a cluster can reach each other at all.

use petgraph::unionfind::UnionFind;

use crate::model::refine::{FastMap, group_by};
use crate::model::{End, NodeId, Role, System};

/// What ports are plugged into. Two nodes reach each other if they are on one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hub {
    /// Switches that are joined, by the unit of one of them.
    Switches(usize),
    /// A cable from node to node, by its place among the system's.
    Cable(usize),
}

/// For each node, in order.
pub fn hubs_of_nodes(system: &System) -> Vec<Vec<Hub>> {
    let is_switch = |end| system.device_at(end).switch().is_some();
    let carries_jobs = |end| matches!(system.device_at(end).role(), None | Some(Role::Compute));
    // The switches inside a node forward like any other, and go by their node's unit.
    let mut joined = UnionFind::new(system.unit_count());
    for cable in &system.cables {
        if is_switch(cable.a) && is_switch(cable.b) && system.is_live(cable) {
            joined.union(system.unit_of(cable.a), system.unit_of(cable.b));
        }
    }
    let mut hubs = vec![Vec::new(); system.nodes.len()];
    for (index, cable) in system.cables.iter().enumerate() {
        if !system.is_live(cable) || !carries_jobs(cable.a) || !carries_jobs(cable.b) {
            continue;
        }
        let ends = [cable.a, cable.b];
        let hub = match ends.into_iter().find(|&end| is_switch(end)) {
            Some(switch) => Hub::Switches(joined.find_mut(system.unit_of(switch))),
            None => Hub::Cable(index),
        };
        for node in ends.into_iter().filter_map(End::node) {
            if hubs[node.index()].last() != Some(&hub) {
                hubs[node.index()].push(hub);
            }
        }
    }
    for of_a_node in &mut hubs {
        of_a_node.sort_unstable();
        of_a_node.dedup();
    }
    hubs
}

/// Nodes that hang together at all, if only through others.
pub fn parts(nodes: Vec<NodeId>, hubs: &[Vec<Hub>]) -> Vec<Vec<NodeId>> {
    let mut joined = UnionFind::new(hubs.len());
    let mut first_on: FastMap<Hub, usize> = FastMap::default();
    for node in nodes.iter().map(|node| node.index()) {
        for &hub in &hubs[node] {
            joined.union(node, *first_on.entry(hub).or_insert(node));
        }
    }
    group_by(nodes, |node| joined.find_mut(node.index()))
}
