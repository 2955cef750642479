//! Which hosts a job that is larger than one should take: sound ones, under the fewest switches.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Choice, Launch, Placement};
use crate::analysis::figures::collective::check_fabric_is_known;
use crate::analysis::figures::node_cache::NodeCache;
use crate::analysis::question::neighbours::Neighbours;
use crate::analysis::rules::{Finding, Level, findings, waive};
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::analysis::traffic::route::Router;
use crate::model::refine::{FastMap, FastSet, group_by};
use crate::model::{DeviceRef, End, Kind, NodeId, Operation, Scope, System};
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub struct Hosts {
    pub taken: Vec<String>,
    /// How many switches they are cabled to. `None` on an ideal network.
    pub leaves: Option<usize>,
    /// Those with a fault, by the rule that found it.
    pub avoided: BTreeMap<&'static str, Vec<String>>,
    /// Those with a fault that were taken, since the sound ones are too few.
    pub taken_with_a_fault: Vec<String>,
}

/// Nodes that are near each other, and the nearer groups among them.
enum Group {
    Node(NodeId),
    Of(Vec<Group>),
}

struct Picker<'a> {
    system: &'a System,
    /// The nodes that may be taken.
    open: FastSet<NodeId>,
}

pub fn place(system: &System, count: usize) -> Result<Placement, BadValue> {
    let total = system.total_gpus();
    if count > total {
        return Err(BadValue::new(format!(
            "--count must be from 1 to the cluster's {total} working GPUs"
        )));
    }
    check_fabric_is_known(system)?;
    let neighbours = Neighbours::of(system);
    let faults = Faults::of(system, &neighbours);
    let nodes = pick(system, &tree(&neighbours), &faults, count);
    let name = |node: &NodeId| system.host_name(*node);
    let mut avoided: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (node, rule) in faults
        .own
        .iter()
        .filter(|(node, _)| nodes.binary_search(node).is_err())
    {
        avoided.entry(*rule).or_default().push(name(node));
    }
    let leaves = neighbours.leaves_of(&nodes);
    let is_real = |&leaf: &u32| system.switches[leaf as usize].is_physical();
    Ok(Placement {
        choices: vec![choice(system, &nodes, count)],
        avoided: Vec::new(),
        certainty: Certainty::EXACT,
        hosts: Some(Hosts {
            taken: nodes.iter().map(name).collect(),
            leaves: (!leaves.is_empty() && leaves.iter().all(is_real)).then_some(leaves.len()),
            avoided,
            taken_with_a_fault: nodes
                .iter()
                .filter(|node| faults.own.contains_key(node))
                .map(name)
                .collect(),
        }),
    })
}

/// What sets some nodes apart from the rest. A fault that all have sets none apart.
struct Faults {
    /// With the gravest rule that names the node.
    own: BTreeMap<NodeId, &'static str>,
    /// The nodes under a switch that a finding names.
    under_a_switch: FastSet<NodeId>,
}

impl Faults {
    fn of(system: &System, neighbours: &Neighbours) -> Self {
        let mut by_name = FastMap::default();
        for node in system.node_ids() {
            by_name.insert(system.node(node).name.to_string(), node);
            by_name.insert(system.host_name(node), node);
        }
        let (mut own, mut others) = (BTreeMap::new(), FastSet::default());
        for finding in unwaived(system) {
            for subject in finding.subjects.iter().filter(|it| !it.is_in_every_node) {
                let names = subject
                    .nodes
                    .iter()
                    .map(|name| &**name)
                    .chain([subject.identity.id.as_str()]);
                for &node in names.filter_map(|name| by_name.get(name)) {
                    own.entry(node).or_insert(finding.rule.name);
                }
                others.insert(system.id_of_switch(&subject.identity.id));
            }
        }
        // What every host has is how they are built.
        if own.len() == system.nodes.len() {
            own.clear();
        }
        let is_named = |&leaf: &u32| others.contains(&system.switches[leaf as usize].id);
        let is_under_one = |node: &NodeId| neighbours.leaves_of(&[*node]).iter().any(is_named);
        Self {
            own,
            under_a_switch: system.node_ids().filter(is_under_one).collect(),
        }
    }
}

/// Errors and warnings, the gravest first.
fn unwaived(system: &System) -> Vec<Finding> {
    let mut found = findings(system);
    // A waiver that is itself wrong waives nothing, and `check` reports it.
    let _ = waive(&mut found, &system.header.waivers);
    found.retain(|finding| finding.waived.is_none() && finding.rule.level != Level::Note);
    found
}

/// Pods hold leaf groups. Racks come in place of those, since NVLink is nearer than any leaf.
fn tree(neighbours: &Neighbours) -> Group {
    let mut rack_of = FastMap::default();
    for (rack, nodes) in neighbours.racks.iter().enumerate() {
        rack_of.extend(nodes.iter().map(|&node| (node, rack)));
    }
    let of_nodes = |nodes: &[NodeId]| Group::Of(nodes.iter().copied().map(Group::Node).collect());
    let mut pods = Vec::new();
    for pod in &neighbours.pods {
        let mut groups = Vec::new();
        for group in pod {
            let by_rack = group_by(group.iter().copied(), |node| rack_of.get(node));
            groups.push(Group::Of(
                by_rack.iter().map(|nodes| of_nodes(nodes)).collect(),
            ));
        }
        pods.push(Group::Of(groups));
    }
    Group::Of(pods)
}

/// From the soundest nodes that are enough. In the system's order.
fn pick(system: &System, tree: &Group, faults: &Faults, count: usize) -> Vec<NodeId> {
    let gravity = |node: &NodeId| {
        (
            faults.own.contains_key(node),
            faults.under_a_switch.contains(node),
        )
    };
    let mut picker = Picker {
        system,
        open: FastSet::default(),
    };
    let mut nodes = Vec::new();
    for alike in group_by(system.node_ids().sorted_by_key(gravity), gravity) {
        // Every sound node is taken before the first with a fault of its own.
        if faults.own.contains_key(&alike[0]) {
            picker.take(tree, count, &mut nodes);
            picker.open.clear();
        }
        picker.open.extend(alike);
        let missing = count
            - nodes
                .iter()
                .map(|&node| gpus_in(system, node))
                .sum::<usize>();
        if picker.gpus(tree) >= missing {
            picker.take(tree, missing, &mut nodes);
            break;
        }
    }
    nodes.sort_unstable();
    nodes
}

fn gpus_in(system: &System, node: NodeId) -> usize {
    system.kind_of(node).working_gpu_count()
}

impl Picker<'_> {
    fn gpus(&self, group: &Group) -> usize {
        match group {
            Group::Node(node) if self.open.contains(node) => gpus_in(self.system, *node),
            Group::Node(_) => 0,
            Group::Of(groups) => groups.iter().map(|group| self.gpus(group)).sum(),
        }
    }

    /// Takes the largest groups whole, and the rest from the smallest that holds it, which keeps
    /// large ones free for other jobs.
    fn take(&self, group: &Group, mut missing: usize, nodes: &mut Vec<NodeId>) {
        let groups = match group {
            Group::Node(node) => return nodes.push(*node),
            Group::Of(groups) => groups,
        };
        let mut sized = Vec::from_iter(groups.iter().map(|group| (self.gpus(group), group)));
        sized.retain(|&(gpus, _)| gpus > 0);
        sized.sort_by_key(|&(gpus, _)| Reverse(gpus));
        for (position, &(gpus, largest)) in sized.iter().enumerate() {
            if gpus >= missing {
                let holding = sized[position..]
                    .iter()
                    .filter(|(gpus, _)| *gpus >= missing);
                let smallest = holding
                    .min_by_key(|(gpus, _)| *gpus)
                    .map_or(largest, |it| it.1);
                return self.take(smallest, missing, nodes);
            }
            self.take(largest, gpus, nodes);
            missing -= gpus;
        }
    }
}

/// The first `count` GPUs of these nodes.
fn choice(system: &System, nodes: &[NodeId], count: usize) -> Choice {
    let all = nodes.iter().flat_map(|&node| {
        GpuSet::All
            .in_node(system, node)
            .into_iter()
            .map(move |gpu| (node, gpu))
    });
    let gpus = Vec::from_iter(all.take(count));
    let by_node = gpus.iter().copied().into_group_map();
    let model = NodeCache::default().collective_model(system, GpuSet::from_iter(by_node));
    let graph = &system.view(&nodes[..1], Scope::Routes);
    let reference = |&(node, gpu): &(NodeId, u32)| DeviceRef {
        end: End::Device(node, gpu),
        node_name: system.node(node).name.clone(),
        device: system.kind_of(node).devices[gpu as usize].clone(),
    };
    Choice {
        gpus: gpus.iter().map(reference).collect(),
        sets: 1,
        all_reduce: model.and_then(|model| model.busbw(Operation::AllReduce)),
        launch: Launch::of(
            system,
            &Router::new(graph),
            nodes[0],
            &graph.devices_in(nodes[0], Kind::Gpu),
        ),
    }
}
