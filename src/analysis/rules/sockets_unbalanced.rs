//! Sockets with unequal shares of the work.

use itertools::Itertools;

use super::{Hit, Level, Node, Rule};
use crate::model::{DeviceId, Kind};
use crate::units::Bandwidth;

pub const RULE: Rule = Rule {
    name: "sockets-unbalanced",
    level: Level::Warning,
    what: "The sockets have clearly different shares of the GPUs, the compute NICs or the \
        memory.",
    why: "One socket's lanes and memory carry the load while the other's sit idle, and traffic \
        crosses between them.",
    fix: "Spread GPUs, NICs and memory modules evenly.",
    check,
    needs_physical_tree: true,
    ..Rule::BASE
};

/// A socket with less than this share of another's memory has clearly less: one module in
/// sixteen is more than the kernel keeps for itself.
const LEAST_MEMORY_SHARE: f64 = 0.95;

/// Memories whose bandwidths are closer than this are alike.
const LEAST_GAP_GB_PER_S: f64 = 1.0;

const NEXT: &str = "Spread them evenly over the sockets.";

fn check(node: &Node) -> Vec<Hit> {
    let graph = node.graph;
    let cpus = node.of_kind(Kind::Cpu);
    let is_assumed = |&device: &DeviceId| graph.device(device).is_assumed();
    // A failure is no mistake of the design.
    let has_a_failure = graph
        .all_devices()
        .any(|device| graph.device(device).failed);
    if cpus.len() < 2 || cpus.iter().any(is_assumed) || has_a_failure {
        return Vec::new();
    }
    let mut nics = node.of_kind(Kind::Nic);
    nics.retain(|nic| graph.device(*nic).is_compute_nic() && !is_assumed(nic));
    let mut hits = Vec::new();
    hits.extend(uneven_devices(node, &cpus, &node.gpus(), "GPUs"));
    hits.extend(uneven_devices(node, &cpus, &nics, "compute NICs"));
    hits.extend(uneven_memory(node, &cpus));
    hits
}

fn uneven_devices(node: &Node, cpus: &[DeviceId], devices: &[DeviceId], noun: &str) -> Option<Hit> {
    let homes = devices
        .iter()
        .filter_map(|&device| node.router.nearest_cpu(device))
        .counts();
    let counts = cpus
        .iter()
        .map(|cpu| homes.get(cpu).copied().unwrap_or(0))
        .collect_vec();
    let to_move = (counts.iter().max()? - counts.iter().min()?) / 2;
    if to_move == 0 {
        return None;
    }
    let problem = format!("the sockets have {} {noun}", counts.iter().join(" and "));
    let way = node.way_to_cpu(*devices.first()?);
    let slot = way.and_then(|way| way.first()?.capacity(node.graph));
    Some(Hit::on(cpus.to_vec(), problem, NEXT).costing(slot.map(|slot| slot * to_move as f64)))
}

fn uneven_memory(node: &Node, cpus: &[DeviceId]) -> Option<Hit> {
    let memories = cpus
        .iter()
        .filter_map(|&cpu| node.graph.device(cpu).memory())
        .collect_vec();
    let sizes = memories
        .iter()
        .filter_map(|memory| memory.size)
        .collect_vec();
    let rates = memories
        .iter()
        .filter_map(|memory| memory.bandwidth)
        .collect_vec();
    let largest = sizes.iter().map(|size| size.gib).fold(0.0, f64::max);
    let gap = clear_gap(&rates);
    let problem = if sizes
        .iter()
        .any(|size| size.gib < largest * LEAST_MEMORY_SHARE)
    {
        format!("the sockets have {} of memory", sizes.iter().join(" and "))
    } else if gap.is_some() {
        "the sockets' memories differ in bandwidth".to_owned()
    } else {
        return None;
    };
    let next = "Fit identical modules in the same slots of each socket, and look for a dead one.";
    Some(Hit::on(cpus.to_vec(), problem, next).costing(gap))
}

fn clear_gap(rates: &[Bandwidth]) -> Option<Bandwidth> {
    let most = rates.iter().copied().reduce(Bandwidth::max)?;
    let gap = most - rates.iter().copied().reduce(Bandwidth::min)?;
    (gap.gb_per_s() > LEAST_GAP_GB_PER_S).then_some(gap)
}
