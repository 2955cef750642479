//! The node that proposals are planned on, and the changes that name its devices.

use crate::analysis::traffic::route::Router;
use crate::input::{Addition, Change, LinkSelector, Selector};
use crate::model::refine::group_by;
use crate::model::{DeviceId, Graph, Key, Kind, Link, LinkLayer, LinkType, NodeId, System, Value};

pub struct Server<'a> {
    pub system: &'a System,
    pub graph: &'a Graph,
    pub node: NodeId,
    router: Router<'a>,
}

/// A CPU or a PCIe switch that holds GPUs.
pub struct Home {
    pub device: DeviceId,
    pub gpus: Vec<DeviceId>,
}

/// Where a card is plugged in.
pub struct Slot<'a> {
    pub link: &'a Link,
    /// A CPU or a PCIe switch.
    pub parent: DeviceId,
}

impl<'a> Server<'a> {
    pub fn new(system: &'a System, graph: &'a Graph, node: NodeId) -> Self {
        Self {
            system,
            graph,
            node,
            router: Router::new(graph),
        }
    }

    pub fn devices(&self, kind: Kind) -> Vec<DeviceId> {
        self.graph.devices_in(self.node, kind)
    }

    pub fn compute_nics(&self) -> Vec<DeviceId> {
        let mut nics = self.devices(Kind::Nic);
        nics.retain(|&nic| self.graph.device(nic).is_compute_nic());
        nics
    }

    pub fn is_soldered(&self, nic: DeviceId) -> bool {
        self.graph.device(nic).settings.is_true(Key::Soldered)
    }

    /// The compute NICs that are plugged into a CPU or a switch.
    pub fn nics_at(&self, parent: DeviceId) -> Vec<DeviceId> {
        let mut nics = self.compute_nics();
        nics.retain(|&nic| {
            self.graph
                .wired_on(nic, LinkLayer::Pcie)
                .any(|(_, end)| end == parent)
        });
        nics
    }

    pub fn socket_of(&self, device: DeviceId) -> Option<DeviceId> {
        self.router.nearest_cpu(device)
    }

    pub fn slot(&self, card: DeviceId) -> Option<Slot<'a>> {
        let (link, parent) = self
            .graph
            .wired_on(card, LinkLayer::Pcie)
            .find(|&(_, other)| matches!(self.graph.kind(other), Kind::Cpu | Kind::PcieSwitch))?;
        let link = self.graph.link(link);
        Some(Slot { link, parent })
    }

    /// Whether a GPU reaches its CPU by NVLink, C2C or xGMI.
    pub fn has_host_link(&self, gpu: DeviceId) -> bool {
        self.graph.wired_on(gpu, LinkLayer::Host).next().is_some()
    }

    pub fn homes(&self) -> Vec<Home> {
        let mut homes = Vec::new();
        for gpus in group_by(self.devices(Kind::Gpu), |&gpu| self.home_of(gpu)) {
            if let Some(device) = self.home_of(gpus[0]) {
                homes.push(Home { device, gpus });
            }
        }
        homes
    }

    fn home_of(&self, gpu: DeviceId) -> Option<DeviceId> {
        let parent = self.slot(gpu).map(|slot| slot.parent);
        let reaches_a_nic_there = parent.is_some_and(|it| !self.nics_at(it).is_empty());
        if self.has_host_link(gpu) && !reaches_a_nic_there {
            self.socket_of(gpu)
        } else {
            parent
        }
    }

    pub fn id(&self, device: DeviceId) -> &'a str {
        &self.graph.device(device).id
    }

    pub fn ids(&self, devices: &[DeviceId]) -> Vec<String> {
        devices
            .iter()
            .map(|&device| self.id(device).to_owned())
            .collect()
    }

    /// The lowest numbers after `stem` that no device has.
    pub fn fresh_ids(&self, stem: &str, count: usize) -> Vec<String> {
        let is_taken = |id: &str| {
            let mut devices = self.graph.all_devices();
            devices.any(|device| self.id(device).eq_ignore_ascii_case(id))
        };
        (0..)
            .map(|number| format!("{stem}{number}"))
            .filter(|id| !is_taken(id))
            .take(count)
            .collect()
    }

    /// Sets a key of these devices in every node.
    pub fn set(&self, devices: &[DeviceId], key: Key, value: Value) -> Change {
        Change::set(Selector::ids(&self.ids(devices)), key, value)
    }
}

pub fn unplug(cards: &[String], parent: &str) -> Change {
    Change::remove(LinkSelector::between(
        Selector::ids(cards),
        Selector::ids(&[parent]),
    ))
}

pub fn plug(cards: &[String], parent: &str, slot: LinkType) -> Change {
    Change::Add(Addition::Links {
        from: cards.to_vec(),
        to: vec![parent.to_owned()],
        keys: vec![(Key::Type, Value::Link(slot))],
    })
}
