//! Which GPUs of a node a job should take, or which hosts of a cluster.

mod hosts;
mod launch;
mod strength;

use std::cmp::Reverse;

use itertools::Itertools;

pub use hosts::Hosts;
pub use launch::Launch;
use strength::Strengths;
pub use strength::{Aspect, Avoided};

use crate::analysis::figures::collective::{LimitedRate, check_fabric_is_known};
use crate::analysis::figures::node_cache::NodeCache;
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::analysis::traffic::route::{RoutePolicy, Router};
use crate::analysis::traffic::symmetry::Symmetry;
use crate::model::refine::group_by;
use crate::model::{
    DeviceId, DeviceRef, End, Graph, Kind, NodeId, Operation, PathClass, Scope, System,
};
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub struct Placement {
    /// The best first. There is at least one.
    pub choices: Vec<Choice>,
    /// GPUs outside the best set that are weaker than any in it.
    pub avoided: Vec<Avoided>,
    /// Of the search: "at least" where a set that was not tried may be better.
    pub certainty: Certainty,
    /// For a job that is larger than one node.
    pub hosts: Option<Hosts>,
}

/// Sets of GPUs that get the same all-reduce, and the one of them to take.
#[derive(Debug, Clone)]
pub struct Choice {
    pub gpus: Vec<DeviceRef>,
    pub sets: usize,
    /// `None` for a single GPU.
    pub all_reduce: Option<LimitedRate>,
    pub launch: Launch,
}

impl Placement {
    pub fn best(&self) -> &Choice {
        &self.choices[0]
    }

    pub fn worst(&self) -> &Choice {
        &self.choices[self.choices.len() - 1]
    }
}

impl Choice {
    /// Of its all-reduce.
    pub fn certainty(&self) -> Certainty {
        match &self.all_reduce {
            Some(rate) => rate.certainty,
            None => Certainty::EXACT,
        }
    }
}

/// Lower is better, and an earlier field counts for more than all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    all_reduce: Reverse<Option<u64>>,
    /// A job runs at the pace of its weakest GPU.
    weakest_gpu: Reverse<strength::Strength>,
    numa_nodes: usize,
    /// With all GPUs of the set at once.
    host_to_gpu: Reverse<Option<u64>>,
    gpu_to_network: Reverse<Option<u64>>,
    /// A GPU whose own NIC is dead borrows one that is further away, or shares one.
    farthest_nic: Option<NicDistance>,
    ports: Reverse<usize>,
}

/// From a GPU, the nearest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum NicDistance {
    At(PathClass),
    OutOfReach,
}

struct Ranked<'a> {
    rank: Rank,
    set: &'a [DeviceId],
    choice: Choice,
}

/// Hosts for a job that no one node of a cluster holds, and else GPUs of the named node or the first.
pub fn choose(
    system: &System,
    node: Option<&str>,
    count: usize,
    progress: &dyn Fn(usize, usize),
) -> Result<Placement, BadValue> {
    let gpus = system.kinds.iter().map(|kind| kind.working_gpu_count());
    if node.is_none() && system.is_cluster() && gpus.max() < Some(count) {
        return hosts::place(system, count);
    }
    place(system, system.node_or_first(node)?, count, progress)
}

/// `progress` hears how many of how many kinds of set have been tried.
pub fn place(
    system: &System,
    node: NodeId,
    count: usize,
    progress: &dyn Fn(usize, usize),
) -> Result<Placement, BadValue> {
    let graph = &system.view(&[node], Scope::Routes);
    let gpus = graph.devices_in(node, Kind::Gpu);
    if count == 0 || count > gpus.len() {
        let most = gpus.len();
        let message = format!("--count must be from 1 to the node's {most} working GPUs");
        return Err(BadValue::new(message)
            .help("for a job across nodes, give a cluster or --nodes N, and no --node"));
    }
    check_fabric_is_known(system)?;

    let router = Router::new(graph);
    let symmetry = Symmetry::of(&router);
    let strengths = Strengths::of(&router, &gpus);
    let (sets, certainty) = sets_to_try(graph, &gpus, count);
    let kinds = group_by(sets, |set| symmetry.kind_of_set(set));
    let mut ranked = Vec::new();
    for (done, alike) in kinds.iter().enumerate() {
        progress(done, kinds.len());
        let set = &alike[0];
        let choice = Choice {
            gpus: set.iter().map(|&gpu| graph.reference(gpu)).collect(),
            sets: alike.len(),
            all_reduce: all_reduce(system, graph, node, set),
            launch: Launch::of(system, &router, node, set),
        };
        ranked.push(Ranked {
            rank: rank(&router, &strengths, set, &choice),
            set,
            choice,
        });
    }
    ranked.sort_by(|a, b| a.rank.cmp(&b.rank));
    Ok(Placement {
        avoided: strengths.weaker_than(graph, ranked[0].set),
        choices: best_of_each_all_reduce(&ranked),
        hosts: None,
        certainty,
    })
}

/// Every set of `count` GPUs or, where those are too many, runs of neighbours.
fn sets_to_try(graph: &Graph, gpus: &[DeviceId], count: usize) -> (Vec<Vec<DeviceId>>, Certainty) {
    let work = binomial(gpus.len(), count) * graph.link_count().max(1) as f64;
    if Budget::Placements.allows(work.round() as usize) {
        let every_set = gpus.iter().copied().combinations(count);
        return (every_set.collect(), Certainty::EXACT);
    }
    let step = gpus.len().div_ceil(Budget::NeighbourRuns.limit());
    let runs = gpus.windows(count).step_by(step).map(<[_]>::to_vec);
    (runs.collect(), Certainty::at_least(Budget::Placements))
}

/// The ways to choose `count` of `total`, which can be more than an integer holds.
fn binomial(total: usize, count: usize) -> f64 {
    (0..count.min(total - count))
        .map(|taken| (total - taken) as f64 / (taken + 1) as f64)
        .product()
}

fn all_reduce(
    system: &System,
    graph: &Graph,
    node: NodeId,
    set: &[DeviceId],
) -> Option<LimitedRate> {
    let mut indices = Vec::new();
    for &gpu in set {
        if let End::Device(_, index) = graph.end(gpu) {
            indices.push(index);
        }
    }
    let gpus = GpuSet::from_iter([(node, indices)]);
    NodeCache::default()
        .collective_model(system, gpus)?
        .busbw(Operation::AllReduce)
}

fn rank(router: &Router, strengths: &Strengths, set: &[DeviceId], choice: &Choice) -> Rank {
    let mut host_flows = Vec::new();
    let mut network_flows = Vec::new();
    let mut ports = Vec::new();
    let mut distances = Vec::new();
    for &gpu in set {
        host_flows.push(router.host_flows(gpu));
        network_flows.push(router.network_flows(RoutePolicy::Hardware, gpu));
        let own_ports = router.ports_of(gpu);
        if own_ports.is_empty() {
            distances.push(NicDistance::OutOfReach);
        }
        for port in own_ports {
            let class = router.class(gpu, port.nic);
            distances.push(class.map_or(NicDistance::OutOfReach, NicDistance::At));
            ports.push(port);
        }
    }
    let all_reduce = choice.all_reduce.as_ref();
    Rank {
        all_reduce: Reverse(all_reduce.map(|rate| strength::comparable(rate.figure.expected))),
        weakest_gpu: Reverse(strengths.weakest(set)),
        numa_nodes: choice.launch.numa_nodes.len(),
        host_to_gpu: Reverse(strength::least_rate(router.graph, &host_flows)),
        gpu_to_network: Reverse(strength::least_rate(router.graph, &network_flows)),
        farthest_nic: distances.into_iter().max(),
        ports: Reverse(ports.iter().unique().count()),
    }
}

fn best_of_each_all_reduce(ranked: &[Ranked]) -> Vec<Choice> {
    let mut choices = Vec::new();
    for equal in ranked.chunk_by(|a, b| a.rank.all_reduce == b.rank.all_reduce) {
        choices.push(Choice {
            sets: equal.iter().map(|ranked| ranked.choice.sets).sum(),
            ..equal[0].choice.clone()
        });
    }
    choices
}
