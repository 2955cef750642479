//! What captures show of one card or PCIe switch. Whatever they do not show is `None`.

use std::sync::Arc;

use crate::catalog::parts::Part;
use crate::catalog::recognition;
use crate::model::{Kind, LinkType, PciAddress, Protocol};
use crate::units::{Bandwidth, Size};

/// Parts of the names of the drivers that hold a card for a virtual machine.
const GUEST_DRIVERS: [&str; 3] = ["vfio", "pci-stub", "pciback"];

/// A GPU, a NIC, a drive or a whole PCIe switch.
#[derive(Debug, Clone)]
pub struct Unit {
    pub kind: Kind,
    pub address: Option<PciAddress>,
    /// A GPU's number in nvidia-smi.
    pub index: Option<usize>,
    pub identity: Identity,
    /// Class and subclass, which for a NIC tell InfiniBand from Ethernet.
    pub pci_class: Option<u16>,
    pub parent: Parent,
    pub numa: Option<u32>,
    pub link: PcieLink,
    pub acs: Option<bool>,
    /// It is still listed, but no longer answers.
    pub is_off_the_bus: bool,
    /// The kernel driver that has taken it.
    pub driver: Option<String>,
    /// It is on the bus, but a list of what its driver has leaves it out.
    pub is_unlisted: bool,
    /// A list without addresses may have left out another unit in its place.
    pub is_left_out_by_guess: bool,
    pub ports: Vec<Port>,
    pub gpu: GpuFacts,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Identity {
    pub vendor: Option<u16>,
    pub device: Option<u16>,
    pub subsystem: Option<u16>,
    pub product: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Parent {
    #[default]
    Unknown,
    /// A root port, and its host bridge if that is shown.
    Root(Option<String>),
    Switch(usize),
}

#[derive(Debug, Clone, Copy, Default)]
pub struct PcieLink {
    /// What both ends allow.
    pub capable: Option<LinkType>,
    pub current: Option<LinkType>,
    /// Where the capture cannot name the speed that the ends allow.
    pub lanes: Option<Lanes>,
}

#[derive(Debug, Clone, Copy)]
pub struct Lanes {
    pub capable: u32,
    pub current: u32,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Port {
    pub name: Option<String>,
    pub speed: Option<Bandwidth>,
    pub is_down: bool,
    pub protocol: Option<Protocol>,
    pub gpudirect: Option<bool>,
}

#[derive(Debug, Clone, Default)]
pub struct GpuFacts {
    /// `sm90` or `gfx942`.
    pub architecture: Option<String>,
    pub memory: Option<Size>,
    pub gpudirect: Option<bool>,
    /// The capture would show the GPU's fabric links if it had any.
    pub fabric_shown: bool,
    /// It has links to GPUs that the capture leaves out.
    pub has_hidden_peers: bool,
    /// Its working NVLinks, as the driver counts them.
    pub active_links: Option<u32>,
    /// Those that the driver lists as inactive, which includes any that the card leaves out.
    pub inactive_links: u32,
    /// Its links to GPUs and switches, by each capture that shows them all.
    pub tallies: Vec<Tally>,
    /// A compute runtime lists it as more than a display adapter.
    pub is_for_compute: bool,
    /// Of its fastest NVLink, as the driver prints it.
    pub link_rate: Option<Bandwidth>,
    pub slowest_link_rate: Option<Bandwidth>,
    pub has_c2c: bool,
}

/// What one capture shows of a GPU's working fabric links.
#[derive(Debug, Clone)]
pub struct Tally {
    pub origin: String,
    /// Of its links to each peer.
    pub widths: Vec<Width>,
    /// On a switch, each of them is the GPU's total.
    pub may_be_totals: bool,
}

/// Of the fabric links between two ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Width {
    Links(u32),
    /// One-way, over all links together.
    Rate(Bandwidth),
    /// The same, for a link that the capture implies but does not show.
    Inferred(Bandwidth),
    Unknown,
}

impl Unit {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            address: None,
            index: None,
            identity: Identity::default(),
            pci_class: None,
            parent: Parent::Unknown,
            numa: None,
            link: PcieLink::default(),
            acs: None,
            is_off_the_bus: false,
            driver: None,
            is_unlisted: false,
            is_left_out_by_guess: false,
            ports: Vec::new(),
            gpu: GpuFacts::default(),
        }
    }

    pub fn gpu_of(vendor: u16) -> Self {
        Self {
            identity: Identity {
                vendor: Some(vendor),
                ..Identity::default()
            },
            ..Self::new(Kind::Gpu)
        }
    }

    /// As nvidia-smi lists it.
    pub fn numbered_gpu(index: usize) -> Self {
        Self {
            index: Some(index),
            ..Self::gpu_of(recognition::NVIDIA)
        }
    }

    pub fn part(&self) -> Option<Arc<Part>> {
        recognition::part(self.kind, &self.identity.as_query())
    }

    /// A NIC of no known make is in the capture because an RDMA tool listed it.
    pub fn is_rdma(&self) -> bool {
        let is_of_unknown_make = self.identity.vendor.is_none() && self.identity.product.is_none();
        self.kind == Kind::Nic
            && (is_of_unknown_make || recognition::does_rdma(&self.identity.as_query()))
    }

    /// The host's tools are not meant to see a card that is kept for a guest.
    pub fn is_passed_through(&self) -> bool {
        let is_for_guests = |driver: &str| GUEST_DRIVERS.iter().any(|it| driver.contains(it));
        self.driver.as_deref().is_some_and(is_for_guests)
    }

    pub fn has_a_host_driver(&self) -> bool {
        self.driver.is_some() && !self.is_passed_through()
    }

    /// Of the fastest port that is up.
    pub fn port_speed(&self) -> Option<Bandwidth> {
        self.ports
            .iter()
            .filter(|port| !port.is_down)
            .filter_map(|port| port.speed)
            .reduce(Bandwidth::max)
    }
}

impl GpuFacts {
    /// Takes in the rates that another line or capture shows.
    pub fn add_link_rates(&mut self, rates: impl IntoIterator<Item = Bandwidth>) {
        for rate in rates {
            self.link_rate = Some(self.link_rate.map_or(rate, |fastest| fastest.max(rate)));
            self.slowest_link_rate = Bandwidth::tightest(self.slowest_link_rate, Some(rate));
        }
    }

    /// The fastest and the slowest.
    pub fn link_rates(&self) -> impl Iterator<Item = Bandwidth> + use<> {
        self.link_rate.into_iter().chain(self.slowest_link_rate)
    }
}

impl Identity {
    pub fn as_query(&self) -> recognition::Query<'_> {
        recognition::Query {
            subsystem: self.subsystem,
            vendor: self.vendor,
            device: self.device,
            product: self.product.as_deref().unwrap_or_default(),
        }
    }
}

impl Parent {
    pub fn switch(&self) -> Option<usize> {
        match self {
            Self::Switch(switch) => Some(*switch),
            Self::Unknown | Self::Root(_) => None,
        }
    }
}

impl PcieLink {
    pub fn best_known(self) -> Option<LinkType> {
        self.capable.or(self.current)
    }
}

/// An idle GPU drops to PCIe 1.0 or 2.0, and no switch in a GPU server is built for those.
pub fn is_idle_speed(link: LinkType) -> bool {
    link.standard.generation <= Some(2)
}
