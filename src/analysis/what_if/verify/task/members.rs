//! The system's GPUs that took part in a job.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::hosts::{self, check_run_fits};
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::input::log::{Job, Launch, LoggedGpu};
use crate::model::{NodeId, System};
use crate::units::BadValue;
use crate::units::number::counted;

#[derive(Debug, Clone)]
pub struct Members {
    pub gpus: GpuSet,
    pub count: usize,
    /// Each GPU's node and its index in that node's kind. Empty for the whole of a system that the
    /// log does not list.
    pub by_rank: Vec<(NodeId, u32)>,
    /// Communicators that run at the same time.
    pub other_groups: Vec<GpuSet>,
    /// The log names no hosts, and its ranks could be in one node as well as spread over all.
    pub are_guessed: bool,
}

impl Members {
    pub fn of(system: &System, job: &Job) -> Result<Self, BadValue> {
        let launch = &job.launch;
        let count = rank_count(system, launch)?;
        let groups = [&launch.gpus].into_iter().chain(&launch.other_groups);
        let listed: Vec<LoggedGpu> = groups.flatten().cloned().collect();
        let mut located = in_nodes(system, &listed)?.into_iter();
        let mut by_rank: Vec<_> = located.by_ref().take(launch.gpus.len()).collect();
        let mut other_groups = Vec::new();
        for group in &launch.other_groups {
            other_groups.push(as_set(located.by_ref().take(group.len())));
        }
        let (nodes, are_guessed) = node_count(system, job, count);
        if by_rank.is_empty() && launch.ranks.is_some() {
            by_rank = first_gpus(system, job, count, nodes);
        }
        let gpus = if count == system.total_gpus() {
            GpuSet::All
        } else {
            as_set(by_rank.iter().copied())
        };
        Ok(Self {
            gpus,
            count,
            by_rank,
            other_groups,
            are_guessed,
        })
    }

    /// The same job, had its ranks been in one node.
    pub fn in_one_node(system: &System, job: &Job) -> Result<Self, BadValue> {
        let mut packed = job.clone();
        packed.launch.nodes = Some(1);
        Self::of(system, &packed)
    }

    /// That of rank 0. It stands for all the job's nodes.
    pub fn first_node(&self) -> NodeId {
        self.by_rank.first().map_or(NodeId(0), |&(node, _)| node)
    }
}

/// A log that does not tell is of all the system's GPUs.
fn rank_count(system: &System, launch: &Launch) -> Result<usize, BadValue> {
    let count = launch.ranks.unwrap_or(system.total_gpus());
    if launch.ranks.is_none() && count < launch.least_ranks {
        let (least, gpus) = (launch.least_ranks, counted(count, "GPU"));
        return Err(BadValue::new(format!(
            "busbw ÷ algbw in the log needs {least} ranks or more, but the system has {gpus}"
        ))
        .help("add --nodes with the number of nodes that it ran on"));
    }
    let shown = (launch.least_nodes > 1).then_some(launch.least_nodes);
    check_run_fits(system, count, launch.nodes.or(shown))?;
    Ok(count)
}

/// On how many nodes the ranks are, unless they just fill them, and whether that is a guess.
fn node_count(system: &System, job: &Job, ranks: usize) -> (Option<usize>, bool) {
    let launch = &job.launch;
    let nodes = system.nodes.len();
    let in_a_node = system.kind_of(NodeId(0)).working_gpu_count().max(1);
    if launch.nodes.is_some() {
        (launch.nodes, false)
    } else if launch.least_nodes > ranks.div_ceil(in_a_node) {
        (Some(launch.least_nodes), false)
    } else if ranks > in_a_node {
        (None, false)
    } else if nodes > 1 && ranks.is_multiple_of(nodes) {
        (Some(nodes), true)
    } else {
        // A few ranks with a network at hand are the usual test between two nodes.
        let has_a_network = job.hosts.values().any(|host| host.has_another_network);
        (
            None,
            launch.may_span_nodes || (has_a_network && ranks < in_a_node),
        )
    }
}

fn as_set(gpus: impl Iterator<Item = (NodeId, u32)>) -> GpuSet {
    let mut chosen: BTreeMap<NodeId, Vec<u32>> = BTreeMap::new();
    for (node, gpu) in gpus.sorted().dedup() {
        chosen.entry(node).or_default().push(gpu);
    }
    GpuSet::Chosen(chosen)
}

/// For ranks that the log does not list: spread evenly over its nodes, or else packed. The hosts
/// that NCCL's own lines name come first.
fn first_gpus(
    system: &System,
    job: &Job,
    ranks: usize,
    nodes: Option<usize>,
) -> Vec<(NodeId, u32)> {
    let named: Vec<&str> = job
        .hosts
        .keys()
        .map(String::as_str)
        .filter(|host| !host.is_empty())
        .collect();
    let in_order = hosts::nodes_in_order(system, &named);
    let in_first_node = in_order
        .first()
        .map_or(0, |&node| system.kind_of(node).working_gpu_count());
    // NCCL counts all that NVLink joins as one node.
    let in_each = nodes
        .map(|nodes| ranks.div_ceil(nodes))
        .filter(|&each| each <= in_first_node);
    let mut gpus = Vec::new();
    for node in in_order {
        let wanted = in_each.unwrap_or(ranks).min(ranks - gpus.len());
        if wanted == 0 {
            break;
        }
        let own = GpuSet::All.in_node(system, node).into_iter();
        gpus.extend(own.take(wanted).map(|gpu| (node, gpu)));
    }
    gpus
}

/// Each GPU's node, and its index in that node's kind.
fn in_nodes(system: &System, listed: &[LoggedGpu]) -> Result<Vec<(NodeId, u32)>, BadValue> {
    let mut located = vec![(NodeId(0), 0); listed.len()];
    for mut host in hosts::locate(system, listed)? {
        let own = GpuSet::All.in_node(system, host.node);
        if host.entries.len() > own.len() {
            let (ranks, gpus) = (
                counted(host.entries.len(), "rank"),
                counted(own.len(), "GPU"),
            );
            return Err(BadValue::new(format!(
                "the log has {ranks} on one host, but the system's node has {gpus}"
            ))
            .help("is this the right system?"));
        }
        if host.positions.iter().any(|&position| position >= own.len()) {
            host.positions = (0..host.entries.len()).collect();
        }
        for (entry, position) in host.entries.into_iter().zip(host.positions) {
            located[entry] = (host.node, own[position]);
        }
    }
    Ok(located)
}
