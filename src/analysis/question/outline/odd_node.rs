//! Which node of a cluster a picture shows unless it is told.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::model::refine::{group_by, hash_of};
use crate::model::{End, NodeId, NodeKind, System};

/// A node with a fault, inside it or on its cables, if there is one. Of those, or else of all, the
/// first that is least like the others.
pub fn odd_node(system: &System) -> NodeId {
    let states = states(system);
    let alike = states.iter().counts();
    let oddest = system.node_ids().min_by_key(|node| {
        let state = &states[node.index()];
        (state.faults == 0, alike[state], Reverse(state.faults))
    });
    oddest.unwrap_or(NodeId(0))
}

/// Up to `most` sets of nodes whose pictures are the same, each led by the node to draw: that of
/// `first`, then the largest, and then the others, those with a fault first.
pub fn nodes_to_draw(system: &System, first: NodeId, most: usize) -> Vec<Vec<NodeId>> {
    let states = states(system);
    let others = system.node_ids().filter(|&node| node != first);
    let mut sets = group_by([first].into_iter().chain(others), |node| {
        &states[node.index()]
    });
    sets[1..].sort_by_key(|set| Reverse(set.len()));
    if let Some(rest) = sets.get_mut(2..) {
        rest.sort_by_key(|set| states[set[0].index()].faults == 0);
    }
    sets.truncate(most);
    sets
}

fn states(system: &System) -> Vec<State> {
    let faults_by_kind: Vec<usize> = system.kinds.iter().map(faults_inside).collect();
    let mut states: Vec<State> = Vec::new();
    for node in &system.nodes {
        states.push(State {
            kind: node.kind,
            cables: 0,
            faults: faults_by_kind[node.kind as usize],
        });
    }
    for cable in &system.cables {
        let link = system.link_of(cable);
        let is_faulty = !system.is_live(cable) || link.is_damaged();
        for end in [cable.a, cable.b] {
            if let End::Device(node, device) = end {
                let state = &mut states[node.index()];
                let look = hash_of((device, link.fingerprint, is_faulty));
                state.cables = state.cables.wrapping_add(look);
                state.faults += usize::from(is_faulty);
            }
        }
    }
    states
}

/// Equal for nodes whose pictures are the same.
#[derive(PartialEq, Eq, Hash)]
struct State {
    kind: u32,
    /// A sum of hashes, so that their order does not count.
    cables: u64,
    faults: usize,
}

fn faults_inside(kind: &NodeKind) -> usize {
    let devices = kind.devices.iter().filter(|device| device.failed);
    let links = kind.links.iter().filter(|(.., link)| link.is_damaged());
    devices.count() + links.count()
}
