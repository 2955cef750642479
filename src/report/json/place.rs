//! The JSON of `topo place`.

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use super::figure::Figure;
use crate::analysis::question::place;
use crate::model::{DeviceRef, Named};
use crate::report::place::{DEVICE_ORDER, nic_list, visible_devices};
use crate::units::names;

/// The sets of GPUs that a job could take in one node, or its hosts in a cluster.
#[derive(Serialize, JsonSchema)]
pub struct Placement {
    /// The first of `ranks`.
    best: Choice,
    /// The last of `ranks`.
    worst: Choice,
    /// By their all-reduce, the best first.
    ranks: Vec<Choice>,
    /// If not, only runs of neighbouring GPUs were tried.
    all_sets_tried: bool,
    /// `lower` where a set that was not tried may beat the best, and else null.
    bound: Option<Bound>,
    /// GPUs outside the best set that are weaker than any in it.
    avoided: Vec<Avoided>,
    /// Only for a job that is larger than one node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hosts: Option<Vec<String>>,
    /// The same, as Slurm takes them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    host_list: Option<String>,
    /// The hosts that were left out for a fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    avoided_hosts: Option<Vec<String>>,
    /// Those of `hosts` that have a fault, and were taken since the healthy ones are too few.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    faulty_hosts: Option<Vec<String>>,
}

/// GPUs with one weakness.
#[derive(Serialize, JsonSchema)]
struct Avoided {
    /// `gpu_memory_bandwidth`, `gpu_memory`, `gpu_to_network` or `host_to_gpu`.
    metric: &'static str,
    gpus: Vec<String>,
}

/// Sets of GPUs that get the same all-reduce.
#[derive(Serialize, JsonSchema)]
struct Choice {
    /// The one of them to take.
    gpus: Vec<String>,
    /// How many there are.
    sets: usize,
    /// Of all-reduce; null for a single GPU.
    busbw: Option<Figure>,
    /// The busbw rests on something that the input did not show.
    assumed: bool,
    /// Of the busbw; null where every case was searched.
    bound: Option<Bound>,
    environment: Environment,
    /// Those of the GPUs; empty where the input does not show them.
    numa_nodes: Vec<u32>,
}

/// The variables that give a job these GPUs and their NICs.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
struct Environment {
    /// Makes CUDA number the GPUs as nvidia-smi does.
    cuda_device_order: &'static str,
    /// The GPUs' numbers.
    cuda_visible_devices: String,
    /// Left out unless the RDMA names of all their ports are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    nccl_ib_hca: Option<String>,
}

impl From<&place::Placement> for Placement {
    fn from(placement: &place::Placement) -> Self {
        let hosts = placement.hosts.as_ref();
        Self {
            hosts: hosts.map(|it| it.taken.clone()),
            host_list: hosts.map(|it| names::host_list(&it.taken)),
            avoided_hosts: hosts.map(|it| it.avoided.values().flatten().cloned().collect()),
            faulty_hosts: hosts.map(|it| it.taken_with_a_fault.clone()),
            best: Choice::from(placement.best()),
            worst: Choice::from(placement.worst()),
            ranks: placement.choices.iter().map(Choice::from).collect(),
            all_sets_tried: placement.certainty.is_searched_in_full(),
            bound: Bound::of(placement.certainty),
            avoided: placement.avoided.iter().map(Avoided::from).collect(),
        }
    }
}

impl From<&place::Avoided> for Avoided {
    fn from(avoided: &place::Avoided) -> Self {
        Self {
            metric: avoided.aspect.name(),
            gpus: avoided.gpus.iter().map(|gpu| gpu.id().to_owned()).collect(),
        }
    }
}

impl From<&place::Choice> for Choice {
    fn from(choice: &place::Choice) -> Self {
        let spans_nodes = choice
            .gpus
            .iter()
            .any(|gpu| gpu.node_name != choice.gpus[0].node_name);
        let name = |gpu: &DeviceRef| {
            if spans_nodes {
                gpu.to_string()
            } else {
                gpu.id().to_owned()
            }
        };
        Self {
            gpus: choice.gpus.iter().map(name).collect(),
            sets: choice.sets,
            busbw: choice.all_reduce.as_ref().map(|rate| rate.figure.into()),
            assumed: choice.certainty().assumed,
            bound: Bound::of(choice.certainty()),
            environment: Environment {
                cuda_device_order: DEVICE_ORDER,
                cuda_visible_devices: visible_devices(&choice.launch),
                nccl_ib_hca: nic_list(&choice.launch),
            },
            numa_nodes: choice.launch.numa_nodes.clone(),
        }
    }
}
