//! A whole system. One machine is a cluster of one node, and nodes that are alike share one description.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::indexes::Indexes;
use super::{
    Article, Cable, Device, Dumped, End, Kind, Layout, Link, NodeId, Place, Prices, Transport,
};
use crate::units::{BadValue, Bandwidth};

#[derive(Debug, Clone)]
pub struct Node {
    /// Empty for a single machine.
    pub name: Arc<str>,
    pub kind: u32,
}

/// The inside of a node.
#[derive(Debug, Default)]
pub struct NodeKind {
    pub devices: Vec<Arc<Device>>,
    /// Indices into `devices`.
    pub links: Vec<(u32, u32, Arc<Link>)>,
    pub routing: Option<Transport>,
    /// Equal for kinds with the same devices and links under the same ids, in any system.
    pub content: u64,
}

impl NodeKind {
    pub fn working_gpu_count(&self) -> usize {
        self.working(Kind::Gpu).count()
    }

    pub fn working(&self, kind: Kind) -> impl Iterator<Item = &Device> {
        self.devices
            .iter()
            .map(Arc::as_ref)
            .filter(move |device| device.kind() == kind && !device.failed)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Header {
    pub name: String,
    pub description: Option<String>,
    pub currency: Option<String>,
    /// The price leaves out some parts of a node, or a slip spoils it.
    pub price_is_unsure: bool,
    pub slips: Vec<super::Slip>,
    pub is_captured: bool,
    pub is_virtual: bool,
    pub is_partial: bool,
    /// It comes from a fabric dump that was cut short.
    pub is_truncated: bool,
    pub waivers: Vec<Waiver>,
}

impl Header {
    /// Whether a GPU is known only from a listing of a whole, physical PCIe bus.
    pub fn lists_the_bus_of(&self, gpu: &Device) -> bool {
        self.is_captured && !self.is_partial && !self.is_virtual && gpu.has_unknown_fabric()
    }
}

/// An excuse for a rule or a requirement.
#[derive(Debug, Clone)]
pub struct Waiver {
    pub rule: Option<String>,
    pub requirement: Option<String>,
    /// Selectors; none means every device.
    pub devices: Vec<String>,
    pub reason: String,
    pub place: Place,
}

/// The network that was generated for the ports that no link names.
#[derive(Debug, Clone)]
pub struct NetworkSummary {
    /// Links name compute ports, so the network is as they cable it.
    pub is_described: bool,
    pub layout: Layout,
    pub switch: Option<String>,
    pub oversubscription: f64,
    pub speed: Option<Bandwidth>,
    /// Into how many ports each port of the switch is split.
    pub split: usize,
    pub planes: usize,
    /// `None` for an ideal network, and where the leaves are not all made alike.
    pub shape: Option<SwitchShape>,
    /// From the leaves up, each over all planes.
    pub tiers: Vec<Tier>,
}

/// How the ports of a generated network's switches are used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SwitchShape {
    /// Once they are split.
    pub ports: usize,
    /// Of a leaf that is full.
    pub leaf_uplinks: usize,
}

#[derive(Debug, Clone)]
pub struct Tier {
    pub name: String,
    pub switches: usize,
    /// To the tier below, or to the nodes.
    pub cables: usize,
}

/// What has failed and has no device of its own in the system to say so.
#[derive(Debug, Default)]
pub struct Failed {
    /// They are not among the system's nodes.
    pub nodes: Vec<Arc<str>>,
    /// Those of them that are cabled to each switch.
    pub nodes_by_switch: BTreeMap<End, BTreeSet<Arc<str>>>,
    /// The ids of generated switches that are one device with the rest of their tier.
    pub tier_members: BTreeSet<String>,
    /// The same for those that were taken out.
    pub removed_tier_members: BTreeSet<String>,
}

#[derive(Debug)]
pub struct System {
    pub header: Header,
    pub kinds: Vec<NodeKind>,
    pub nodes: Vec<Node>,
    pub switches: Vec<Arc<Device>>,
    pub cables: Vec<Cable>,
    pub cable_types: Vec<Arc<Link>>,
    pub network: NetworkSummary,
    pub failed: Failed,
    /// All of it, as it is bought.
    pub goods: Article,
    pub prices: Arc<Prices>,
    pub dumped: Option<Arc<Dumped>>,
    /// Off only to test that symmetry changes no result.
    pub use_symmetry: bool,
    pub indexes: Indexes,
}

impl System {
    pub fn is_cluster(&self) -> bool {
        self.nodes.len() > 1
    }

    pub fn node_ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0 as usize]
    }

    /// Whether it is a dump with nothing said of what is inside its hosts.
    pub fn is_a_bare_fabric(&self) -> bool {
        self.dumped.as_ref().is_some_and(|it| !it.has_insides)
    }

    /// The name under which a scheduler knows the node.
    pub fn host_name(&self, node: NodeId) -> String {
        let name = &*self.node(node).name;
        let in_the_dump = self.dumped.as_ref().and_then(|it| it.host_names.get(name));
        in_the_dump
            .cloned()
            .unwrap_or_else(|| name.replace('/', "-"))
    }

    /// `name` is an id already, or a switch's name in the dump.
    pub fn id_of_switch(&self, name: &str) -> String {
        let id = self.dumped.as_ref().and_then(|it| it.switch_ids.get(name));
        id.cloned().unwrap_or_else(|| name.to_owned())
    }

    /// The first, unless one is named.
    pub fn node_or_first(&self, name: Option<&str>) -> Result<NodeId, BadValue> {
        let Some(name) = name else {
            return Ok(NodeId(0));
        };
        let found = self
            .node_ids()
            .find(|&node| self.node(node).name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| self.no_such_node(name))
    }

    /// The error for a name that none of the nodes has.
    pub fn no_such_node(&self, name: &str) -> BadValue {
        let mut failed = self.failed.nodes.iter();
        if failed.any(|node| node.eq_ignore_ascii_case(name)) {
            return BadValue::new(format!("the node `{name}` has failed"));
        }
        let known = self.nodes.iter().map(|node| &node.name);
        BadValue::unknown("node", name, known.filter(|name| !name.is_empty()))
    }

    pub fn kind_of(&self, id: NodeId) -> &NodeKind {
        &self.kinds[self.node(id).kind as usize]
    }

    pub fn device_at(&self, end: End) -> &Device {
        match end {
            End::Device(node, index) => &self.kind_of(node).devices[index as usize],
            End::Switch(index) => &self.switches[index as usize],
        }
    }

    /// `n3/nic0`; only the id in a single machine, and for a switch outside the nodes.
    pub fn name_at(&self, end: End) -> String {
        let id = &self.device_at(end).id;
        match end.node().map(|node| &self.node(node).name) {
            Some(node) if !node.is_empty() => format!("{node}/{id}"),
            _ => id.clone(),
        }
    }

    pub fn link_of(&self, cable: &Cable) -> &Link {
        &self.cable_types[cable.link as usize]
    }

    /// Whether a cable can carry traffic.
    pub fn is_live(&self, cable: &Cable) -> bool {
        self.link_of(cable).working() > 0
            && !self.device_at(cable.a).failed
            && !self.device_at(cable.b).failed
    }

    /// Units are what cables join: the nodes, and after them the switches outside.
    pub fn unit_count(&self) -> usize {
        self.nodes.len() + self.switches.len()
    }

    pub fn unit_of(&self, end: End) -> usize {
        match end {
            End::Device(node, _) => node.index(),
            End::Switch(index) => self.nodes.len() + index as usize,
        }
    }

    /// Each kind of node with how many there are.
    pub fn census(&self) -> impl Iterator<Item = (&NodeKind, usize)> {
        let mut counts = vec![0; self.kinds.len()];
        self.nodes
            .iter()
            .for_each(|node| counts[node.kind as usize] += 1);
        self.kinds.iter().zip(counts)
    }

    /// Every distinct physical device with how many of it there are, failed ones too.
    pub fn inventory(&self) -> impl Iterator<Item = (&Device, usize)> {
        let inside = self.census().flat_map(|(kind, nodes)| {
            kind.devices
                .iter()
                .map(move |device| (device.as_ref(), nodes))
        });
        inside
            .chain(self.switches.iter().map(|switch| (switch.as_ref(), 1)))
            .filter(|(device, _)| device.is_physical())
    }

    /// The ids of the real devices that one device stands for, failed ones too: a tier has many,
    /// and the ideal network none.
    pub fn real_ids<'a>(&'a self, device: &'a Device) -> Vec<&'a String> {
        match device.switch() {
            Some(tier) if tier.is_abstract => {
                let is_fitted = |id: &&String| !self.failed.removed_tier_members.contains(*id);
                tier.members.iter().filter(is_fitted).collect()
            }
            _ => vec![&device.id],
        }
    }

    /// Network switches, failed ones too.
    pub fn switch_count(&self) -> usize {
        let boxes = self.inventory();
        let boxes = boxes.filter(|(device, _)| device.kind() == Kind::NetworkSwitch);
        let tiers = self.switches.iter().filter(|tier| !tier.is_physical());
        let in_tiers: usize = tiers.map(|tier| self.real_ids(tier).len()).sum();
        boxes.map(|(_, count)| count).sum::<usize>() + in_tiers
    }

    pub fn total_gpus(&self) -> usize {
        self.census()
            .map(|(kind, nodes)| kind.working_gpu_count() * nodes)
            .sum()
    }
}
