//! The GPUs that take part in a collective or a cut, and how the scale-up fabric groups them.

use std::collections::BTreeMap;

use petgraph::unionfind::UnionFind;

use crate::model::refine::{FastSet, group_by, hash_of};
use crate::model::{DeviceId, End, Graph, Kind, LinkLayer, NodeId, System};

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub enum GpuSet {
    /// Every GPU that works.
    #[default]
    All,
    /// For each node that takes part, its GPUs by their index in its kind, in rising order.
    Chosen(BTreeMap<NodeId, Vec<u32>>),
}

impl FromIterator<(NodeId, Vec<u32>)> for GpuSet {
    fn from_iter<I: IntoIterator<Item = (NodeId, Vec<u32>)>>(nodes: I) -> Self {
        Self::Chosen(nodes.into_iter().collect())
    }
}

impl GpuSet {
    /// By their index in the node's kind.
    pub fn in_node(&self, system: &System, node: NodeId) -> Vec<u32> {
        if let Self::Chosen(chosen) = self {
            return chosen.get(&node).cloned().unwrap_or_default();
        }
        let devices = (0..).zip(&system.kind_of(node).devices);
        devices
            .filter(|(_, device)| device.kind() == Kind::Gpu && !device.failed)
            .map(|(index, _)| index)
            .collect()
    }

    /// The same for each node that takes part.
    pub fn by_node(&self, system: &System) -> BTreeMap<NodeId, Vec<u32>> {
        if let Self::Chosen(chosen) = self {
            return chosen.clone();
        }
        let nodes = system
            .node_ids()
            .map(|node| (node, self.in_node(system, node)));
        nodes.filter(|(_, gpus)| !gpus.is_empty()).collect()
    }

    /// How many each node has.
    pub fn counts(&self, system: &System) -> Vec<usize> {
        if let Self::Chosen(chosen) = self {
            return system
                .node_ids()
                .map(|node| chosen.get(&node).map_or(0, Vec::len))
                .collect();
        }
        let of_kind: Vec<usize> = system
            .kinds
            .iter()
            .map(|kind| kind.working_gpu_count())
            .collect();
        system
            .nodes
            .iter()
            .map(|node| of_kind[node.kind as usize])
            .collect()
    }

    /// For a fold: differs between nodes whose GPUs differ, and is zero for a node that is left out.
    pub fn mark(&self, node: NodeId) -> u64 {
        match self {
            Self::All => 1,
            Self::Chosen(chosen) => chosen.get(&node).map_or(0, hash_of),
        }
    }

    pub fn in_graph(&self, graph: &Graph) -> Vec<DeviceId> {
        let Self::Chosen(chosen) = self else {
            return graph.devices(Kind::Gpu).collect();
        };
        let mut gpus = Vec::new();
        for (&node, indices) in chosen {
            gpus.extend(
                indices
                    .iter()
                    .filter_map(|&index| graph.device_in(node, index)),
            );
        }
        gpus
    }

    /// The nodes that take part, grouped by the scale-up fabric that is cabled between them.
    pub fn domains(&self, system: &System) -> Vec<Vec<NodeId>> {
        let forwards = |end: End| {
            let device = system.device_at(end);
            let takes_part = end.node().is_some_and(|node| self.mark(node) != 0);
            !device.failed && (device.switch().is_some() || takes_part)
        };
        let mut joined = UnionFind::new(system.unit_count());
        for cable in &system.cables {
            let link = system.link_of(cable);
            let is_live_fabric = link.layer == LinkLayer::Fabric && link.working() > 0;
            if is_live_fabric && forwards(cable.a) && forwards(cable.b) {
                joined.union(system.unit_of(cable.a), system.unit_of(cable.b));
            }
        }
        let counts = self.counts(system);
        let taking_part = system.node_ids().filter(|node| counts[node.index()] > 0);
        group_by(taking_part, |node| joined.find(node.index()))
    }
}

/// The GPUs that the scale-up fabric joins, with switches and these GPUs relaying.
pub fn fabric_groups(graph: &Graph, gpus: &[DeviceId]) -> Vec<Vec<DeviceId>> {
    let takes_part: FastSet<DeviceId> = gpus.iter().copied().collect();
    let relays = |device| {
        // A node that prescribes another transport does not use its fabric.
        let is_allowed = graph.routing(device).is_none();
        is_allowed && (graph.kind(device) == Kind::NvSwitch || takes_part.contains(&device))
    };
    let mut joined = UnionFind::new(graph.device_count());
    for link in graph.all_links() {
        let (a, b) = graph.ends(link);
        if graph.link(link).layer == LinkLayer::Fabric
            && graph.is_live(link)
            && relays(a)
            && relays(b)
        {
            joined.union(a.index(), b.index());
        }
    }
    group_by(gpus.iter().copied(), |gpu| joined.find(gpu.index()))
}
