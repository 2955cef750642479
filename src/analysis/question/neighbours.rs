//! The nodes of a cluster as a scheduler sees them: by the switches that they share.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use crate::analysis::traffic::gpu_set::GpuSet;
use crate::model::refine::{FastMap, FastSet, group_by};
use crate::model::{End, Kind, LinkLayer, NodeId, System};

/// Indices of switches outside the nodes.
type Switches = BTreeSet<u32>;

/// Nodes under the same leaves: one leaf in a fat tree, and one for each rail on rails.
pub type LeafGroup = Vec<NodeId>;

/// Leaf groups under the same spines.
pub type Pod = Vec<LeafGroup>;

pub struct Neighbours {
    pub pods: Vec<Pod>,
    /// Those scale-up domains that span several nodes, such as NVLink racks. Where there are
    /// none, the blocks of a `topology.conf`.
    pub racks: Vec<Vec<NodeId>>,
    /// For each node.
    leaves: Vec<Switches>,
}

impl Neighbours {
    /// Of the nodes with GPUs, or of all in a system that shows none.
    pub fn of(system: &System) -> Self {
        let (leaves, above) = switches_next_to(system);
        let shows_gpus = system.total_gpus() > 0;
        let has_gpus = |&node: &NodeId| system.kind_of(node).working(Kind::Gpu).next().is_some();
        let nodes = system
            .node_ids()
            .filter(|node| !shows_gpus || has_gpus(node));
        let groups = by_majority(nodes.map(|node| (leaves[node.index()].clone(), node)));
        let with_spines = groups.into_iter().map(|(leaves, mut nodes)| {
            nodes.sort_unstable();
            let spines = leaves
                .iter()
                .flat_map(|&leaf| &above[leaf as usize])
                .copied();
            (spines.collect(), nodes)
        });
        let mut pods = Vec::from_iter(by_majority(with_spines).into_iter().map(|(_, pod)| pod));
        for pod in &mut pods {
            pod.sort_by_key(|group| group[0]);
        }
        pods.sort_by_key(|pod| pod[0][0]);
        let mut racks = GpuSet::All.domains(system);
        racks.retain(|nodes| nodes.len() > 1);
        if racks.is_empty() {
            racks = blocks(system);
        }
        Self {
            pods,
            racks,
            leaves,
        }
    }

    /// And the groups that hold no others.
    pub fn leave_out(&mut self, nodes: &FastSet<NodeId>) {
        for groups in self.pods.iter_mut().chain([&mut self.racks]) {
            for group in groups.iter_mut() {
                group.retain(|node| !nodes.contains(node));
            }
            groups.retain(|group| !group.is_empty());
        }
        self.pods.retain(|pod| !pod.is_empty());
    }

    /// The switches that these nodes are cabled to.
    pub fn leaves_of(&self, nodes: &[NodeId]) -> Switches {
        let leaves = nodes.iter().flat_map(|node| &self.leaves[node.index()]);
        leaves.copied().collect()
    }
}

fn blocks(system: &System) -> Vec<Vec<NodeId>> {
    let Some(fabric) = system.dumped.as_ref().map(|dumped| &dumped.fabric) else {
        return Vec::new();
    };
    let nodes = FastMap::from_iter(system.node_ids().map(|node| (system.host_name(node), node)));
    let mut blocks = Vec::new();
    for block in &fabric.blocks {
        let own = block
            .hosts
            .iter()
            .filter_map(|&it| nodes.get(&fabric.hosts[it].name));
        blocks.push(own.copied().sorted().collect_vec());
    }
    blocks.retain(|nodes| !nodes.is_empty());
    blocks
}

/// Those that each node's compute NICs are cabled to, and those that each switch is.
fn switches_next_to(system: &System) -> (Vec<Switches>, Vec<Switches>) {
    let mut of_nodes = vec![Switches::new(); system.nodes.len()];
    let mut of_switches = vec![Switches::new(); system.switches.len()];
    for cable in &system.cables {
        let link = system.link_of(cable);
        if link.layer != LinkLayer::Network || link.is_uncabled {
            continue;
        }
        for (near, far) in [(cable.a, cable.b), (cable.b, cable.a)] {
            let End::Switch(switch) = far else {
                continue;
            };
            match near {
                End::Switch(index) => of_switches[index as usize].insert(switch),
                End::Device(node, _) => {
                    system.device_at(near).is_compute_nic() && of_nodes[node.index()].insert(switch)
                }
            };
        }
    }
    (of_nodes, of_switches)
}

/// Groups items by their switches. One with a cable missing or astray goes with the fullest group
/// that has most of its switches.
fn by_majority<T>(items: impl Iterator<Item = (Switches, T)>) -> Vec<(Switches, Vec<T>)> {
    let alike = group_by(items, |(switches, _)| switches.clone());
    let mut groups: Vec<(Switches, Vec<T>)> = Vec::new();
    for items in alike
        .into_iter()
        .sorted_by_key(|items| Reverse((items.len(), items[0].0.len())))
    {
        let own = items[0].0.clone();
        let items = items.into_iter().map(|(_, item)| item);
        let has_most = |switches: &Switches| 2 * own.intersection(switches).count() > own.len();
        match groups.iter_mut().find(|(switches, _)| has_most(switches)) {
            Some((_, members)) => members.extend(items),
            None => groups.push((own, items.collect())),
        }
    }
    groups
}
