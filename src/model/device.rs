//! Devices. A limit that is `None` was not given, and limits nothing.

use super::{
    Key, Kind, MemoryType, PciAddress, PcieSupport, PeerReach, Place, Protocol, Role, Settings,
};
use crate::units::{Bandwidth, Factor, Latency, Size, names};

#[derive(Debug, Clone)]
pub struct Device {
    pub id: String,
    pub hardware: Hardware,
    /// The part's keys overlaid with the device's own, for requirements and comparisons.
    pub settings: Settings,
    pub failed: bool,
    /// Equal for devices that no bandwidth figure can tell apart.
    pub fingerprint: u64,
    pub place: Option<Place>,
}

#[derive(Debug, Clone)]
pub enum Hardware {
    Cpu(Cpu),
    Gpu(Gpu),
    PcieSwitch(PcieSwitch),
    NvSwitch(Switch),
    NetworkSwitch(Switch),
    Nic(Nic),
    Nvme(Nvme),
}

#[derive(Debug, Clone)]
pub struct Memory {
    pub size: Option<Size>,
    pub kind: Option<MemoryType>,
    pub bandwidth: Option<Bandwidth>,
    pub efficiency: Factor,
}

#[derive(Debug, Clone)]
pub struct Cpu {
    pub memory: Memory,
    pub peer_reach: PeerReach,
    pub peer_bandwidth: Option<Bandwidth>,
    pub is_amd: bool,
    /// How many channels the part has, filled or not.
    pub channels_available: Option<u32>,
}

#[derive(Debug, Clone)]
pub struct Gpu {
    pub memory: Memory,
    /// Its CPU uses this memory too, and has no other.
    pub shares_memory: bool,
    pub nvlinks: Option<u32>,
    pub bridged: bool,
    pub fabric_unknown: bool,
    pub is_amd: bool,
    pub peer_to_peer: bool,
    pub peer_group: Option<u32>,
    pub gpudirect: bool,
    pub copy_bandwidth: Option<Bandwidth>,
    pub collective_bandwidth: Option<Bandwidth>,
}

#[derive(Debug, Clone)]
pub struct PcieSwitch {
    pub latency: Option<Latency>,
    /// `None` where a capture did not show it.
    pub acs: Option<bool>,
}

#[derive(Debug, Clone, Default)]
pub struct Switch {
    pub ports: Option<u32>,
    pub speed: Option<Bandwidth>,
    pub sharp: bool,
    /// Stands for a whole network, or a tier of one, rather than for one box.
    pub is_abstract: bool,
    /// The ids of the switches that a generated tier stands for. Empty for any other switch.
    pub members: Vec<String>,
}

#[derive(Debug, Clone)]
pub struct Nic {
    pub role: Role,
    pub ports: u32,
    pub speed: Option<Bandwidth>,
    /// One-way, for all ports together.
    pub cap: Option<Bandwidth>,
    /// The part's own cap, where a faster `speed` lifted it.
    pub lifted_from: Option<Bandwidth>,
    pub protocol: Option<Protocol>,
    pub gpudirect: bool,
    /// Payload ÷ bits on the wire.
    pub framing: f64,
}

#[derive(Debug, Clone)]
pub struct Nvme {
    pub read_bandwidth: Option<Bandwidth>,
}

impl Gpu {
    /// Whether both cards allow PCIe peer-to-peer with each other.
    pub fn can_peer_with(&self, other: &Self) -> bool {
        let groups = self.peer_group.zip(other.peer_group);
        self.peer_to_peer && other.peer_to_peer && groups.is_none_or(|(a, b)| a == b)
    }
}

impl Nic {
    /// What the card can move one way with every port busy.
    pub fn throughput(&self) -> Option<Bandwidth> {
        Bandwidth::tightest(Some(self.speed? * f64::from(self.ports)), self.cap)
    }
}

macro_rules! views {
    ($($name:ident -> $type:ty: $($variant:ident)|+;)+) => {$(
        pub fn $name(&self) -> Option<&$type> {
            match &self.hardware {
                $(Hardware::$variant(hardware))|+ => Some(hardware),
                _ => None,
            }
        }
    )+};
}

impl Device {
    views! {
        cpu -> Cpu: Cpu;
        gpu -> Gpu: Gpu;
        pcie_switch -> PcieSwitch: PcieSwitch;
        switch -> Switch: NvSwitch | NetworkSwitch;
        nic -> Nic: Nic;
        nvme -> Nvme: Nvme;
    }

    pub fn kind(&self) -> Kind {
        match self.hardware {
            Hardware::Cpu(_) => Kind::Cpu,
            Hardware::Gpu(_) => Kind::Gpu,
            Hardware::PcieSwitch(_) => Kind::PcieSwitch,
            Hardware::NvSwitch(_) => Kind::NvSwitch,
            Hardware::NetworkSwitch(_) => Kind::NetworkSwitch,
            Hardware::Nic(_) => Kind::Nic,
            Hardware::Nvme(_) => Kind::Nvme,
        }
    }

    pub fn memory(&self) -> Option<&Memory> {
        self.cpu()
            .map(|cpu| &cpu.memory)
            .or(self.gpu().map(|gpu| &gpu.memory))
    }

    pub fn role(&self) -> Option<Role> {
        self.nic().map(|nic| nic.role)
    }

    pub fn is_compute_nic(&self) -> bool {
        self.role() == Some(Role::Compute)
    }

    /// Whether GPUs and drives can hang off this NIC.
    pub fn is_nic_with_a_switch(&self) -> bool {
        self.nic().is_some() && self.settings.has(Key::Lanes)
    }

    pub fn part(&self) -> Option<&str> {
        self.settings.text(Key::Part)
    }

    pub fn address(&self) -> Option<PciAddress> {
        self.settings.text(Key::Address)?.parse().ok()
    }

    /// Whether the operating system calls it so: by one of its interfaces, or by its bus id.
    pub fn is_known_as(&self, name: &str) -> bool {
        if let Ok(address) = name.parse::<PciAddress>() {
            return self.address().map(PciAddress::card) == Some(address.card());
        }
        let interfaces = self.settings.text(Key::Interfaces).map(names::split_list);
        let mut interfaces = interfaces.into_iter().flatten();
        interfaces.any(|own| own.eq_ignore_ascii_case(name))
    }

    pub fn pcie(&self) -> Option<PcieSupport> {
        self.settings.pcie(Key::Pcie)
    }

    pub fn is_assumed(&self) -> bool {
        self.settings.is_true(Key::Assumed)
    }

    /// It is on the bus, but its driver does not list it.
    pub fn is_unlisted(&self) -> bool {
        self.settings.is_true(Key::Unlisted) || self.settings.is_unknown(Key::Unlisted)
    }

    /// A GPU whose scale-up links a capture did not show.
    pub fn has_unknown_fabric(&self) -> bool {
        self.gpu().is_some_and(|gpu| gpu.fabric_unknown)
    }

    /// Whether this is real hardware that someone could buy and count.
    pub fn is_physical(&self) -> bool {
        !self.switch().is_some_and(|switch| switch.is_abstract)
    }

    /// What the switches of one tier are called, without their numbers: `leaf`, `spine`.
    pub fn tier_name(&self) -> &str {
        let first_member = self.switch().and_then(|switch| switch.members.first());
        names::stem_and_number(first_member.unwrap_or(&self.id)).0
    }

    pub fn noun(&self) -> &'static str {
        Sort::of(self).noun()
    }
}

/// A kind of device, with NICs told apart by their role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sort {
    pub kind: Kind,
    role: Option<Role>,
}

impl Sort {
    pub fn of(device: &Device) -> Self {
        Self {
            kind: device.kind(),
            role: device.role(),
        }
    }

    /// Of NICs, those for compute.
    pub fn plain(kind: Kind) -> Self {
        let role = (kind == Kind::Nic).then_some(Role::Compute);
        Self { kind, role }
    }

    /// `GPU`, `storage NIC`, `PCIe switch`.
    pub fn noun(self) -> &'static str {
        match self.role {
            Some(Role::Storage) => "storage NIC",
            Some(Role::Management) => "management NIC",
            _ => self.kind.noun(),
        }
    }
}
