//! Finds the devices that a user names in `path`, `load` and `--gpus`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::analysis::traffic::gpu_set::GpuSet;
use crate::analysis::traffic::resource::Way;
use crate::analysis::traffic::route::{Route, RoutePolicy, Router};
use crate::input::limits;
use crate::model::{Device, DeviceId, DeviceRef, Graph, Kind, NodeId, Scope, System, Transport};
use crate::units::{BadValue, names};

/// In a cluster, a name without a node means this node's device.
pub const FIRST_NODE: NodeId = NodeId(0);

/// Where a route starts or ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    /// A device; for a GPU or CPU, that is its memory.
    Device(DeviceId),
    /// Whatever lies beyond the other end's ports.
    Network,
}

/// An endpoint as the user named it, for a result to point at.
#[derive(Debug, Clone)]
pub enum Terminal {
    Device(DeviceRef),
    Memory(DeviceRef),
    Network,
}

/// What one name stands for.
pub struct Found {
    pub endpoint: Endpoint,
    pub terminal: Terminal,
}

/// Expands `gpu[0-3],gpu6`.
pub fn expand(list: &str) -> Result<Vec<String>, BadValue> {
    let mut all = Vec::new();
    for term in names::split_list(list) {
        all.extend(names::expand(term, limits::GPUS.most)?);
        limits::GPUS.check(all.len())?;
    }
    Ok(all)
}

/// The graph that holds the named devices, with every switch under its own name.
pub fn graph_for<'a>(system: &System, names: impl IntoIterator<Item = &'a str>) -> Graph {
    let by_name = nodes_by_name(system);
    let node_of = |name: &str| {
        let (node, _) = name.rsplit_once('/')?;
        by_name.get(&node.to_lowercase()).copied()
    };
    let nodes: Vec<NodeId> = names
        .into_iter()
        .map(|name| node_of(name).unwrap_or(FIRST_NODE))
        .collect();
    system.view(&nodes, Scope::NamedRoutes)
}

/// The names are in lower case.
fn nodes_by_name(system: &System) -> HashMap<String, NodeId> {
    system
        .node_ids()
        .map(|node| (system.node(node).name.to_lowercase(), node))
        .collect()
}

/// The devices of a graph by their names, in any letter case.
pub struct Directory<'g> {
    graph: &'g Graph,
    by_name: HashMap<String, DeviceId>,
}

impl<'g> Directory<'g> {
    pub fn of(graph: &'g Graph) -> Self {
        let mut by_name = HashMap::new();
        for device in graph.all_devices_in(FIRST_NODE) {
            by_name.insert(graph.device(device).id.to_lowercase(), device);
        }
        for device in graph.all_devices() {
            by_name.insert(graph.name(device).to_lowercase(), device);
        }
        Self { graph, by_name }
    }

    /// `gpu0`, `n3/cpu0.mem` or `network`.
    pub fn find(&self, name: &str) -> Result<Found, BadValue> {
        let graph = self.graph;
        let lower = name.trim().to_lowercase();
        if lower == "network" {
            return Ok(Found {
                endpoint: Endpoint::Network,
                terminal: Terminal::Network,
            });
        }
        let owner_of_memory = lower.strip_suffix(".mem");
        let own_name = owner_of_memory.unwrap_or(&lower);
        let by_id = self.by_name.get(own_name).copied();
        let Some(device) = by_id.or_else(|| self.by_name_in_its_host(own_name)) else {
            let known = graph.all_devices().map(|device| graph.name(device));
            return Err(BadValue::unknown("device", name, known));
        };
        let terminal = match owner_of_memory {
            None => Terminal::Device(graph.reference(device)),
            Some(id) if graph.device(device).memory().is_none() => {
                let message = format!("`{id}` has no memory: only GPUs and CPUs do");
                return Err(BadValue::new(message));
            }
            Some(_) => Terminal::Memory(graph.reference(device)),
        };
        Ok(Found {
            endpoint: Endpoint::Device(device),
            terminal,
        })
    }

    /// `mlx5_6`, `ab:00.0` or `n3/mlx5_6`, as findings name a device.
    fn by_name_in_its_host(&self, name: &str) -> Option<DeviceId> {
        let graph = self.graph;
        let (node, own) = name.rsplit_once('/').unzip();
        let name = own.unwrap_or(name);
        let is_there = |device: DeviceId| match node {
            Some(node) => graph
                .name(device)
                .to_lowercase()
                .rsplit_once('/')
                .is_some_and(|(own, _)| own == node),
            None => graph.node_of(device) == Some(FIRST_NODE),
        };
        let mut devices = graph.all_devices();
        devices.find(|&device| graph.device(device).is_known_as(name) && is_there(device))
    }
}

impl Router<'_> {
    /// By `via`, or else by the transport that software would use.
    pub fn between(&self, from: Endpoint, to: Endpoint, via: Option<Transport>) -> Option<Route> {
        use Endpoint::{Device, Network};
        match (from, to, via) {
            (Device(from), Device(to), None) => self.route(from, to),
            (Device(from), Device(to), Some(via)) => self.via(via, from, to),
            (Device(from), Network, None | Some(Transport::Network)) => {
                self.through_own_ports(from, Way::Out)
            }
            (Network, Device(to), None | Some(Transport::Network)) => {
                self.through_own_ports(to, Way::In)
            }
            _ => None,
        }
    }

    fn through_own_ports(&self, device: DeviceId, way: Way) -> Option<Route> {
        if self.graph.device(device).failed || self.graph.kind(device) == Kind::NetworkSwitch {
            return None;
        }
        self.with_network(RoutePolicy::Hardware, device, &self.ports_of(device), way)
    }
}

impl GpuSet {
    /// From `gpu0,gpu[2-3]` or `n[0-1]/gpu[0-3]`. Here a name without a node means that GPU in
    /// every node.
    pub fn named(system: &System, list: &str) -> Result<Self, BadValue> {
        let by_name = nodes_by_name(system);
        let mut chosen: BTreeMap<NodeId, BTreeSet<u32>> = BTreeMap::new();
        for name in expand(list)? {
            let (nodes, id) = match name.rsplit_once('/') {
                None => (system.node_ids().collect(), name.as_str()),
                Some((node, id)) => match by_name.get(&node.to_lowercase()) {
                    Some(&node) => (vec![node], id),
                    None => return Err(system.no_such_node(node)),
                },
            };
            for node in nodes {
                let gpu = working_gpu(system, node, id)?;
                chosen.entry(node).or_default().insert(gpu);
            }
        }
        Ok(chosen
            .into_iter()
            .map(|(node, gpus)| (node, Vec::from_iter(gpus)))
            .collect())
    }
}

/// Its index in the node's kind.
fn working_gpu(system: &System, node: NodeId, id: &str) -> Result<u32, BadValue> {
    let kind = system.kind_of(node);
    let is_meant = |device: &Device| {
        device.kind() == Kind::Gpu
            && !device.failed
            && (device.id.eq_ignore_ascii_case(id) || device.is_known_as(id))
    };
    match kind.devices.iter().position(|device| is_meant(device)) {
        Some(index) => Ok(index as u32),
        None => {
            let known = kind.working(Kind::Gpu).map(|gpu| &gpu.id);
            Err(BadValue::unknown("working GPU", id, known))
        }
    }
}
