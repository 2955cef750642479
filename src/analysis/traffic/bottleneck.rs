//! What holds a figure where it is: which resources are full, and what hardware they are.

use super::components::Components;
use super::resource::Resource;
use crate::model::{DeviceRef, Graph, Kind, LinkLayer};

/// A longer list would tell a reader nothing more.
pub const MOST_SPOTS: usize = 256;

/// Where several are full at once, the first of these is the one named.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BottleneckKind {
    NoRoute,
    Port,
    Card,
    Drive,
    GpuLink,
    HostLink,
    Uplink,
    NicSlot,
    DriveSlot,
    Socket,
    Fabric,
    /// Between two network switches.
    Trunk,
    HostMemory,
    GpuMemory,
    /// It moves the data to these ports itself: plain TCP, or no GPUDirect.
    Cpu,
}

/// A place in the system that a result points at. It needs no graph to be understood.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Spot {
    /// One direction of the links of one layer between two devices.
    Link {
        from: DeviceRef,
        to: DeviceRef,
        layer: LinkLayer,
    },
    Memory(DeviceRef),
    /// A card's cap, a drive, or a GPU that has no route.
    Device(DeviceRef),
    /// Two devices with no route between them.
    Pair(DeviceRef, DeviceRef),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bottleneck {
    pub kind: BottleneckKind,
    /// Every full resource, beginning with those that `hardware` counts.
    pub at: Vec<Spot>,
    pub hardware: Components,
    /// How many GPUs' flows meet on it.
    pub sharers: usize,
    /// Hardware of other kinds that holds other flows of the same GPU, as drives do beside a
    /// storage NIC. The figure is the sum of them all.
    pub beside: Vec<Bottleneck>,
}

impl BottleneckKind {
    pub fn of(graph: &Graph, resource: Resource) -> Self {
        let touches = |kind| resource.touches(graph, kind);
        match resource {
            Resource::Memory(_) if touches(Kind::Cpu) => Self::HostMemory,
            Resource::Memory(_) => Self::GpuMemory,
            Resource::Card { .. } => Self::Card,
            Resource::Drive(_) => Self::Drive,
            Resource::Link { link, .. } => match graph.link(link).layer {
                LinkLayer::Network if touches(Kind::Nic) => Self::Port,
                LinkLayer::Network => Self::Trunk,
                LinkLayer::Fabric => Self::Fabric,
                LinkLayer::Host => Self::HostLink,
                LinkLayer::Socket => Self::Socket,
                LinkLayer::Pcie if touches(Kind::Nic) => Self::NicSlot,
                LinkLayer::Pcie if touches(Kind::Gpu) => Self::GpuLink,
                LinkLayer::Pcie if touches(Kind::Nvme) => Self::DriveSlot,
                LinkLayer::Pcie => Self::Uplink,
            },
        }
    }
}

impl Spot {
    pub fn of(graph: &Graph, resource: Resource) -> Self {
        let head = graph.reference(resource.head(graph));
        match resource {
            Resource::Link { link, from } => Self::Link {
                from: graph.reference(from),
                to: head,
                layer: graph.link(link).layer,
            },
            Resource::Memory(_) => Self::Memory(head),
            Resource::Card { .. } | Resource::Drive(_) => Self::Device(head),
        }
    }
}

impl Bottleneck {
    pub fn no_route(at: Vec<Spot>) -> Self {
        Self {
            kind: BottleneckKind::NoRoute,
            at,
            hardware: Components::default(),
            sharers: 1,
            beside: Vec::new(),
        }
    }

    /// `full` holds the full resources of one flow, in the order of its route.
    pub fn of(graph: &Graph, full: &[Resource]) -> Option<Self> {
        let foremost = Self::foremost(graph, full)?;
        let parallel = side_by_side(graph, foremost, full);
        let mut bottleneck = Self {
            kind: BottleneckKind::of(graph, foremost),
            at: Vec::new(),
            hardware: Components::of(graph, &parallel),
            sharers: 1,
            beside: Vec::new(),
        };
        bottleneck.add(
            parallel
                .iter()
                .chain(full)
                .map(|&resource| Spot::of(graph, resource)),
        );
        Some(bottleneck)
    }

    /// The one of several full resources after which their bottleneck is named.
    pub fn foremost(graph: &Graph, full: &[Resource]) -> Option<Resource> {
        full.iter()
            .copied()
            .min_by_key(|&resource| BottleneckKind::of(graph, resource))
    }

    /// Adds places that are just as full.
    pub fn add(&mut self, spots: impl IntoIterator<Item = Spot>) {
        for spot in spots {
            if self.at.len() >= MOST_SPOTS {
                return;
            }
            if !self.at.contains(&spot) {
                self.at.push(spot);
            }
        }
    }
}

/// The full resources that carry one flow beside `first`, and not before or after it.
fn side_by_side(graph: &Graph, first: Resource, full: &[Resource]) -> Vec<Resource> {
    let kind = BottleneckKind::of(graph, first);
    let (sender, receiver) = (first.tail(graph), first.head(graph));
    let leaves_a_gpu = full
        .iter()
        .any(|other| graph.kind(other.tail(graph)) == Kind::Gpu);
    let is_beside = |other: Resource| match kind {
        // A cable from NIC to NIC is a port of both nodes, and counts for one.
        BottleneckKind::Port if graph.kind(sender) == graph.kind(receiver) => {
            graph.node_of(other.tail(graph)) == graph.node_of(sender)
        }
        BottleneckKind::Port => graph.kind(other.tail(graph)) == graph.kind(sender),
        BottleneckKind::Fabric if leaves_a_gpu => other.tail(graph) == sender,
        BottleneckKind::Fabric => graph.kind(other.head(graph)) == graph.kind(receiver),
        _ => other == first,
    };
    let same_kind = full
        .iter()
        .copied()
        .filter(|&other| BottleneckKind::of(graph, other) == kind);
    same_kind.filter(|&other| is_beside(other)).collect()
}
