//! Which GPUs a job's ranks are, and how a layout groups them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::analysis::traffic::gpu_set::{GpuSet, fabric_groups};
use crate::analysis::traffic::hubs::{hubs_of_nodes, parts};
use crate::analysis::traffic::route::Router;
use crate::model::refine::FastMap;
use crate::model::{NodeId, Scope, System};

/// The working GPUs of each scale-up domain, in the system's order. Where a cluster is in several
/// parts, the one with most GPUs comes first.
pub struct Ranks {
    domains: Vec<Vec<(NodeId, u32)>>,
    /// Each size of domain with how many have it, the smallest first.
    sizes: Vec<(u32, u32)>,
    /// How many GPUs of the largest domain the scale-up fabric joins: 1 on PCIe, 2 with bridges.
    pub on_a_fabric: u32,
    /// The GPUs of that first part.
    pub connected: u32,
}

/// The GPUs that a layout uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Placement {
    /// Each domain gives a multiple of this, so that no such block of ranks straddles two.
    block: u32,
    pub gpus: u32,
}

/// Groups of `size` ranks that are `stride` apart. Together they are all of the placement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Groups {
    pub placement: Placement,
    pub stride: u32,
    pub size: u32,
}

impl Placement {
    pub fn of_only(self, gpus: u32) -> Self {
        Self { gpus, ..self }
    }

    pub fn groups(self, stride: u32, size: u32) -> Groups {
        Groups {
            placement: self,
            stride,
            size,
        }
    }
}

impl Ranks {
    pub fn of(system: &System) -> Self {
        let mut of_kinds: FastMap<u32, Vec<u32>> = FastMap::default();
        for node in system.node_ids() {
            of_kinds
                .entry(system.node(node).kind)
                .or_insert_with(|| usable_gpus(system, node));
        }
        let gpus_of = |&node: &NodeId| {
            of_kinds[&system.node(node).kind]
                .iter()
                .map(move |&gpu| (node, gpu))
        };
        let count_in = |nodes: &Vec<NodeId>| nodes.iter().flat_map(gpus_of).count();
        let parts = parts(system.node_ids().collect(), &hubs_of_nodes(system));
        let largest = parts
            .into_iter()
            .min_by_key(|nodes| Reverse(count_in(nodes)))
            .unwrap_or_default();
        let mut domains = GpuSet::All.domains(system);
        domains.sort_by_key(|nodes| largest.binary_search(&nodes[0]).is_err());
        let domains: Vec<Vec<_>> = domains
            .iter()
            .map(|nodes| nodes.iter().flat_map(gpus_of).collect())
            .collect();
        let sizes = domains
            .iter()
            .map(|gpus| gpus.len() as u32)
            .sorted()
            .dedup_with_count();
        Self {
            connected: count_in(&largest) as u32,
            on_a_fabric: domains
                .iter()
                .max_by_key(|gpus| gpus.len())
                .map_or(0, |gpus| on_a_fabric(system, gpus)),
            sizes: sizes.map(|(count, size)| (size, count as u32)).collect(),
            domains,
        }
    }

    /// So many times the domains. It only counts GPUs, and has no groups.
    pub fn times(&self, factor: u32) -> Self {
        let sizes = self
            .sizes
            .iter()
            .map(|&(size, count)| (size, count * factor));
        Self {
            on_a_fabric: self.on_a_fabric,
            connected: self.connected * factor,
            domains: Vec::new(),
            sizes: sizes.collect(),
        }
    }

    pub fn count(&self) -> u32 {
        self.in_blocks_of(1)
    }

    /// The GPUs that a job of at most so many may be placed on.
    pub fn open_to(&self, most: Option<u32>) -> impl Iterator<Item = (NodeId, u32)> {
        let first = self.domains.first().map_or(0, Vec::len);
        // Past one domain, a layout may leave some out and take later ones.
        let within_the_first = most.map(|most| most as usize).filter(|&most| most <= first);
        self.domains
            .iter()
            .flatten()
            .copied()
            .take(within_the_first.unwrap_or(usize::MAX))
    }

    pub fn largest_domain(&self) -> u32 {
        self.sizes.last().map_or(0, |&(size, _)| size)
    }

    /// As many GPUs as there are, up to `most`. `blocks` are the numbers of neighbours that talk
    /// much: the largest that fits a domain is kept within one.
    pub fn place(&self, blocks: &[u32], most: Option<u32>) -> Placement {
        let fitting = blocks
            .iter()
            .copied()
            .filter(|&block| block <= self.largest_domain());
        let block = fitting.max().unwrap_or(1);
        let gpus = self.in_blocks_of(block);
        Placement {
            // Placements that leave no GPU out are the same.
            block: if gpus == self.count() { 1 } else { block },
            gpus: gpus.min(most.unwrap_or(gpus)),
        }
    }

    pub fn members(&self, groups: Groups) -> Vec<BTreeMap<NodeId, Vec<u32>>> {
        let Placement { block, gpus } = groups.placement;
        let whole_blocks = self
            .domains
            .iter()
            .flat_map(|all| &all[..all.len() - all.len() % block as usize]);
        let ranks = Vec::from_iter(whole_blocks.take(gpus as usize));
        let stride = groups.stride as usize;
        let mut members = Vec::new();
        for span in ranks.chunks_exact(stride * groups.size as usize) {
            for first in 0..stride {
                let mut group: BTreeMap<NodeId, Vec<u32>> = BTreeMap::new();
                for &&(node, gpu) in span[first..].iter().step_by(stride) {
                    group.entry(node).or_default().push(gpu);
                }
                members.push(group);
            }
        }
        members
    }

    fn in_blocks_of(&self, block: u32) -> u32 {
        self.sizes
            .iter()
            .map(|&(size, count)| (size - size % block) * count)
            .sum()
    }
}

/// No kernel can be started on a GPU that has lost its way to the host.
fn usable_gpus(system: &System, node: NodeId) -> Vec<u32> {
    let graph = system.view(&[node], Scope::NamedRoutes);
    let router = Router::new(&graph);
    let mut gpus = GpuSet::All.in_node(system, node);
    gpus.retain(|&index| {
        graph
            .device_in(node, index)
            .is_some_and(|gpu| !router.has_lost_its_host(gpu))
    });
    gpus
}

fn on_a_fabric(system: &System, domain: &[(NodeId, u32)]) -> u32 {
    let Ok(node) = domain.iter().map(|&(node, _)| node).all_equal_value() else {
        return domain.len() as u32;
    };
    let graph = system.view(&[node], Scope::NamedRoutes);
    let gpus = Vec::from_iter(
        domain
            .iter()
            .filter_map(|&(_, gpu)| graph.device_in(node, gpu)),
    );
    let groups = fabric_groups(&graph, &gpus);
    groups.iter().map(Vec::len).max().unwrap_or(1) as u32
}
