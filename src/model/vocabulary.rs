//! The small closed sets of words that files, flags and reports share.

use std::fmt;

use crate::units::BadValue;

/// An enum whose variants users type by name.
pub trait Named: Copy + 'static {
    const WHAT: &'static str;
    const ALL: &'static [Self];
    const NAMES: &'static [&'static str];

    fn name(self) -> &'static str;

    /// Letter case, `-` and `_` do not matter.
    fn from_name(text: &str) -> Result<Self, BadValue> {
        let letters = |text: &'_ str| {
            text.trim()
                .bytes()
                .filter(|b| !b"-_ ".contains(b))
                .map(|b| b.to_ascii_lowercase())
                .collect::<Vec<_>>()
        };
        let typed = letters(text);
        let found = Self::ALL
            .iter()
            .find(|variant| letters(variant.name()) == typed);
        found
            .copied()
            .ok_or_else(|| BadValue::unknown(Self::WHAT, text, Self::NAMES))
    }
}

macro_rules! named_enum {
    ($(#[$meta:meta])* $name:ident, $what:literal { $($(#[$doc:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant),+ }

        impl $crate::model::Named for $name {
            const WHAT: &'static str = $what;
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const NAMES: &'static [&'static str] = &[$($text),+];

            fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str($crate::model::Named::name(*self))
            }
        }
    };
}
pub(crate) use named_enum;

named_enum!(Kind, "kind of device" {
    Cpu = "cpu",
    PcieSwitch = "pcie_switch",
    NvSwitch = "nvswitch",
    Gpu = "gpu",
    Nic = "nic",
    Nvme = "nvme",
    NetworkSwitch = "network_switch",
});

impl Kind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::PcieSwitch => "PCIe switch",
            Self::NvSwitch => "NVSwitch",
            Self::Gpu => "GPU",
            Self::Nic => "NIC",
            Self::Nvme => "NVMe drive",
            Self::NetworkSwitch => "network switch",
        }
    }
}

named_enum!(Role, "role" { Compute = "compute", Storage = "storage", Management = "management" });
named_enum!(Protocol, "protocol" { InfiniBand = "infiniband", Roce = "roce", Ethernet = "ethernet", Efa = "efa", Slingshot = "slingshot", Tcpx = "tcpx", Tcpxo = "tcpxo" });

impl Protocol {
    pub(crate) fn is_rdma(self) -> bool {
        !matches!(self, Self::Ethernet | Self::Tcpx | Self::Tcpxo)
    }

    /// The kind of network that it runs on.
    pub(crate) fn carrier(self) -> Self {
        match self {
            Self::Roce => Self::Ethernet,
            own => own,
        }
    }
}

named_enum!(Layout, "layout" { Ideal = "ideal", FatTree = "fat-tree", Rail = "rail" });

named_enum!(
    /// How far a CPU forwards traffic between two devices.
    PeerReach, "p2p setting" { All = "all", Socket = "socket", None = "none" }
);

named_enum!(
    /// The one mechanism by which a transfer goes from memory to memory.
    Transport, "transport" { NvLink = "nvlink", Xgmi = "xgmi", Pcie = "pcie", Host = "host", Network = "network" }
);

/// The distance between two devices as `nvidia-smi topo -m` prints it, nearest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathClass {
    Local,
    NvLink(u32),
    Xgmi,
    Pix,
    Pxb,
    Phb,
    Node,
    Sys,
    /// Outside the node.
    Net,
}

impl PathClass {
    pub const PCIE: [Self; 5] = [Self::Pix, Self::Pxb, Self::Phb, Self::Node, Self::Sys];

    pub fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_uppercase().as_str() {
            "X" => Some(Self::Local),
            "XGMI" => Some(Self::Xgmi),
            // Drivers before 2017 say SOC.
            "SOC" => Some(Self::Sys),
            upper => match upper.strip_prefix("NV") {
                Some(links) => links
                    .parse()
                    .ok()
                    .filter(|n| (1..=999).contains(n))
                    .map(Self::NvLink),
                None => Self::PCIE
                    .into_iter()
                    .find(|class| class.to_string() == upper),
            },
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Local => "the same device",
            Self::NvLink(_) => "that many NVLinks",
            Self::Xgmi => "AMD's Infinity Fabric",
            Self::Pix => "one PCIe switch",
            Self::Pxb => "several PCIe switches",
            Self::Phb => "one host bridge of a CPU",
            Self::Node => "two host bridges in one NUMA node",
            Self::Sys => "across NUMA nodes or sockets",
            Self::Net => "over the network",
        }
    }
}

impl fmt::Display for PathClass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NvLink(links) => return write!(f, "NV{links}"),
            Self::Local => "X",
            Self::Xgmi => "XGMI",
            Self::Pix => "PIX",
            Self::Pxb => "PXB",
            Self::Phb => "PHB",
            Self::Node => "NODE",
            Self::Sys => "SYS",
            Self::Net => "NET",
        })
    }
}
