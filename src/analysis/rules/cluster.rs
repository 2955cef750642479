//! A whole system as the rules see it. Nothing here costs more than a few passes over the cables.

use std::cell::OnceCell;

use petgraph::unionfind::UnionFind;

use super::{Hit, Identity};
use crate::model::refine::group_by;
use crate::model::{
    Cable, Device, End, Kind, Link, LinkLayer, NodeId, NodeKind, Slip, SlipKind, System,
};

pub struct Cluster<'a> {
    pub system: &'a System,
    /// By the index of the kind.
    nodes_of_kinds: Vec<Vec<NodeId>>,
    domains: OnceCell<Vec<Domain>>,
    links_out: OnceCell<Vec<LinksOut>>,
}

/// The scale-up links that leave a node, working or not.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct LinksOut {
    pub to_switches: u64,
    pub to_nodes: u64,
}

/// A hit on the same devices in each of some nodes, or on things that are in no node.
pub(super) struct ClusterHit {
    pub hit: Hit,
    pub identities: Vec<Identity>,
    pub nodes: Vec<NodeId>,
}

/// A cable as seen from a device in a node.
#[derive(Clone, Copy)]
pub struct Plug<'a> {
    pub node: NodeId,
    /// Of the device, in the node's kind.
    pub index: u32,
    pub device: &'a Device,
    pub link: &'a Link,
    pub far_end: End,
}

/// Nodes and the switches outside them that scale-up links join, working or not.
pub struct Domain {
    pub nodes: Vec<NodeId>,
    pub switches: Vec<End>,
    /// The most parallel links between two of its devices.
    pub widest_link: u32,
}

impl<'a> Cluster<'a> {
    pub fn new(system: &'a System) -> Self {
        let mut nodes_of_kinds = vec![Vec::new(); system.kinds.len()];
        for node in system.node_ids() {
            nodes_of_kinds[system.node(node).kind as usize].push(node);
        }
        Self {
            system,
            nodes_of_kinds,
            domains: OnceCell::new(),
            links_out: OnceCell::new(),
        }
    }

    /// Each kind of node, with the nodes of that kind.
    pub fn kinds(&self) -> impl Iterator<Item = (&'a NodeKind, &[NodeId])> {
        let nodes = self.nodes_of_kinds.iter().map(Vec::as_slice);
        self.system.kinds.iter().zip(nodes)
    }

    pub fn plugs(&self) -> impl Iterator<Item = Plug<'a>> {
        let system = self.system;
        let plug = move |cable: &Cable, end: End, far_end: End| match end {
            End::Device(node, index) => Some(Plug {
                node,
                index,
                device: system.device_at(end),
                link: system.link_of(cable),
                far_end,
            }),
            End::Switch(_) => None,
        };
        let cables = system.cables.iter().filter(|cable| !is_trunk(cable));
        cables
            .flat_map(move |cable| [plug(cable, cable.a, cable.b), plug(cable, cable.b, cable.a)])
            .flatten()
    }

    /// The cables between two switches outside the nodes.
    pub fn trunks(&self) -> impl Iterator<Item = &'a Cable> {
        self.system.cables.iter().filter(|cable| is_trunk(cable))
    }

    /// Whether a file names some, as opposed to a `layout` that generates them.
    pub fn has_described_network_switches(&self) -> bool {
        let mut switches = self.system.switches.iter();
        switches.any(|switch| switch.kind() == Kind::NetworkSwitch && switch.place.is_some())
    }

    /// Whether this only stands for whatever lies beyond the ports that no link names.
    pub fn is_ideal_network(&self, end: End) -> bool {
        let switch = self.system.device_at(end).switch();
        switch.is_some_and(|switch| switch.is_abstract && switch.members.is_empty())
    }

    /// For each node.
    pub fn scale_up_links_out(&self) -> &[LinksOut] {
        self.links_out.get_or_init(|| {
            let mut links = vec![LinksOut::default(); self.system.nodes.len()];
            for plug in self.plugs().filter(|it| it.link.layer == LinkLayer::Fabric) {
                let (own, count) = (&mut links[plug.node.index()], u64::from(plug.link.count));
                match plug.far_end {
                    End::Switch(_) => own.to_switches += count,
                    End::Device(..) => own.to_nodes += count,
                }
            }
            links
        })
    }

    /// Only those that have switches.
    pub fn domains(&self) -> &[Domain] {
        self.domains.get_or_init(|| domains(self.system))
    }

    pub(super) fn hit_in(&self, nodes: &[NodeId], devices: &[&Device], hit: Hit) -> ClusterHit {
        let first_place = devices.first().and_then(|device| device.place.clone());
        let identity = |device: &&Device| Identity::of(self.system, device);
        ClusterHit {
            hit: Hit {
                place: hit.place.or(first_place),
                ..hit
            },
            identities: devices.iter().map(identity).collect(),
            nodes: nodes.to_vec(),
        }
    }

    pub(super) fn hit_at(&self, end: End, hit: Hit) -> ClusterHit {
        self.hit_in(end.node().as_slice(), &[self.system.device_at(end)], hit)
    }

    /// `judge` gives the problem and the next step, for the slips that its rule is about.
    pub(super) fn hits_on_slips(
        &self,
        judge: fn(&SlipKind) -> Option<(String, &'static str)>,
    ) -> Vec<ClusterHit> {
        let hit = |slip: &Slip| {
            let (problem, next) = judge(&slip.kind)?;
            let hit = Hit::nameless(slip.prefix() + &problem, next);
            Some(ClusterHit::on(Vec::new(), hit.at(slip.place.as_ref())))
        };
        self.system.header.slips.iter().filter_map(hit).collect()
    }

    pub(super) fn hit_on_nodes(&self, nodes: &[NodeId], hit: Hit) -> ClusterHit {
        let identity = |&node: &NodeId| Identity::of_node(&self.system.node(node).name);
        ClusterHit::on(nodes.iter().map(identity).collect(), hit)
    }
}

impl ClusterHit {
    /// For what is in no node.
    pub fn on(identities: Vec<Identity>, hit: Hit) -> Self {
        Self {
            hit,
            identities,
            nodes: Vec::new(),
        }
    }
}

fn is_trunk(cable: &Cable) -> bool {
    matches!((cable.a, cable.b), (End::Switch(_), End::Switch(_)))
}

fn domains(system: &System) -> Vec<Domain> {
    let mut joined = UnionFind::new(system.unit_count());
    let mut widest_link = vec![0; system.unit_count()];
    for cable in &system.cables {
        let link = system.link_of(cable);
        if link.layer == LinkLayer::Fabric {
            let (a, b) = (system.unit_of(cable.a), system.unit_of(cable.b));
            joined.union(a, b);
            widest_link[a] = link.count.max(widest_link[a]);
            widest_link[b] = link.count.max(widest_link[b]);
        }
    }
    let units = (0..system.unit_count()).filter(|&unit| widest_link[unit] > 0);
    let mut domains = Vec::new();
    for units in group_by(units, |&unit| joined.find_mut(unit)) {
        let mut domain = Domain {
            nodes: Vec::new(),
            switches: Vec::new(),
            widest_link: 0,
        };
        for unit in units {
            domain.widest_link = domain.widest_link.max(widest_link[unit]);
            match unit.checked_sub(system.nodes.len()) {
                Some(switch) => domain.switches.push(End::Switch(switch as u32)),
                None => domain.nodes.push(NodeId(unit as u32)),
            }
        }
        if !domain.switches.is_empty() && !domain.nodes.is_empty() {
            domains.push(domain);
        }
    }
    domains
}
