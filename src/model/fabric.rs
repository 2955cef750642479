//! A network as a dump shows it: every switch, adapter and cable by itself, and nothing of what is
//! inside the hosts.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Place, Source, named_enum};
use crate::units::Bandwidth;
use crate::units::number::significant;

named_enum!(DumpFormat, "kind of fabric dump" {
    Ibnetdiscover = "ibnetdiscover",
    IbnetdiscoverPorts = "ibnetdiscover -p",
    Iblinkinfo = "iblinkinfo",
    /// A scheduler's view: a "switch" may stand for many, and a cable for all between its ends.
    Slurm = "topology.conf",
    Lldp = "LLDP",
    CableList = "cable list",
});

named_enum!(Speed, "InfiniBand speed" {
    Sdr = "SDR",
    Ddr = "DDR",
    Qdr = "QDR",
    Fdr10 = "FDR10",
    Fdr = "FDR",
    Edr = "EDR",
    Hdr = "HDR",
    Ndr = "NDR",
    Xdr = "XDR",
});

/// Switches, hosts and adapters are in the order of their names, and cables in that of their ends,
/// so the order of the file changes nothing. They refer to each other by index.
#[derive(Debug, Clone)]
pub struct Fabric {
    pub source: Arc<Source>,
    pub format: DumpFormat,
    pub switches: Vec<Switch>,
    pub hosts: Vec<Host>,
    /// Without the aggregation nodes of switches, and without adapters that have no cable.
    pub adapters: Vec<Adapter>,
    pub cables: Vec<Cable>,
    pub blocks: Vec<Block>,
    pub flaws: Vec<Flaw>,
}

/// One chip: a director is many.
#[derive(Debug, Clone)]
pub struct Switch {
    /// No other switch has it.
    pub name: String,
    pub guid: Option<u64>,
    pub description: String,
    /// The director that the chip is in.
    pub chassis: Option<String>,
    /// False where it may have cables that the dump does not show.
    pub is_complete: bool,
}

#[derive(Debug, Clone)]
pub struct Host {
    pub name: String,
    /// In the order of the numbers in their device names.
    pub adapters: Vec<usize>,
}

/// A card with two cabled ports may be one adapter with two cables.
#[derive(Debug, Clone)]
pub struct Adapter {
    /// `None` where its description names no host.
    pub host: Option<usize>,
    /// `mlx5_4` or `HCA-5`. Empty where the dump gives none.
    pub device: String,
    /// Among the adapters of its host that the dump shows, from 0. One that is absent shifts the
    /// later ones.
    pub position: usize,
    pub guid: Option<u64>,
    pub description: String,
    /// It leads to another subnet, and is in no host.
    pub is_router: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    Adapter(usize),
    Switch(usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct End {
    pub owner: Owner,
    /// `21` or `swp21`.
    pub port: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Cable {
    /// An adapter comes before a switch. In a topology.conf, a child comes before its parent.
    pub ends: [End; 2],
    pub mode: Mode,
    /// What both ends support, where the dump says that it is more.
    pub could_be: Option<Mode>,
    /// The link is up, but no subnet manager has made it active.
    pub is_inactive: bool,
    /// Its line in the source.
    pub span: Range<usize>,
}

/// How a link runs, as far as the dump shows it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Mode {
    /// In lanes.
    pub width: Option<u32>,
    pub speed: Option<Speed>,
    /// Of data, one-way.
    pub rate: Option<Bandwidth>,
}

/// Hosts that Slurm keeps together. It is often an NVLink rack, but the file does not say so.
#[derive(Debug, Clone)]
pub struct Block {
    pub name: String,
    pub hosts: Vec<usize>,
}

/// Why a dump may not be the whole truth.
#[derive(Debug, Clone)]
pub enum Flaw {
    /// So many are at the far end of a cable that they do not list themselves.
    Unlisted { switches: usize, adapters: usize },
    /// Lines that begin like an entry and are none, such as a last line that was cut.
    BadLines { first: Place, count: usize },
    /// Switches of a topology.conf that are below themselves.
    Circular { switches: Vec<String> },
}

/// The cables that there should be.
#[derive(Debug, Clone)]
pub struct CablePlan {
    pub source: Arc<Source>,
    /// One that is listed from both ends is here twice.
    pub cables: Vec<PlannedCable>,
}

#[derive(Debug, Clone)]
pub struct PlannedCable {
    pub ends: [PlannedEnd; 2],
    /// `None` where the plan gives no speed, and without a rate where that is not understood.
    pub mode: Option<Mode>,
    pub span: Range<usize>,
}

#[derive(Debug, Clone)]
pub struct PlannedEnd {
    /// A switch or a host.
    pub device: String,
    /// A switch's port or a host's adapter: `21`, `mlx5_0`.
    pub port: String,
    /// For a port of a director: the chip that it is on, such as `L06/U2`, and its number there.
    pub on_chip: Option<(String, u32)>,
}

impl Fabric {
    pub fn seems_truncated(&self) -> bool {
        let is_a_gap = |flaw: &Flaw| !matches!(flaw, Flaw::Circular { .. });
        self.flaws.iter().any(is_a_gap)
    }

    /// Whether a cable is one cable, and not a scheduler's word for any number of them.
    pub fn shows_cables(&self) -> bool {
        self.format != DumpFormat::Slurm
    }

    /// Routers are not counted.
    pub fn adapter_count(&self) -> usize {
        self.adapters.iter().filter(|it| !it.is_router).count()
    }

    /// Of a switch, or of an adapter's host. An adapter in no host goes by its GUID.
    pub fn name_of(&self, owner: Owner) -> String {
        let adapter = match owner {
            Owner::Switch(switch) => return self.switches[switch].name.clone(),
            Owner::Adapter(adapter) => &self.adapters[adapter],
        };
        match (adapter.host, adapter.guid) {
            (Some(host), _) => self.hosts[host].name.clone(),
            (None, Some(guid)) => format!("{guid:#018x}"),
            (None, None) => adapter.description.clone(),
        }
    }

    /// `21` on a switch. `mlx5_0` on an adapter, or `mlx4_0 port 2` past its first port.
    pub fn port_name(&self, end: &End) -> String {
        let port = end.port.as_deref().unwrap_or_default();
        let device = match end.owner {
            Owner::Switch(_) => return port.to_owned(),
            Owner::Adapter(adapter) => &self.adapters[adapter].device,
        };
        match port {
            "" | "1" => device.clone(),
            _ => format!("{device} port {port}").trim_start().to_owned(),
        }
    }

    pub fn place_of(&self, cable: &Cable) -> Place {
        Place::new(&self.source, cable.span.clone())
    }
}

impl Cable {
    /// The adapter and the switch, if it joins one to the other.
    pub fn adapter_and_switch(&self) -> Option<(usize, usize)> {
        match (self.ends[0].owner, self.ends[1].owner) {
            (Owner::Adapter(adapter), Owner::Switch(switch)) => Some((adapter, switch)),
            _ => None,
        }
    }

    /// Its ends, if they are two different switches.
    pub fn switches(&self) -> Option<[usize; 2]> {
        match (self.ends[0].owner, self.ends[1].owner) {
            (Owner::Switch(a), Owner::Switch(b)) if a != b => Some([a, b]),
            _ => None,
        }
    }
}

/// `4x HDR`, or else the rate.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.width, self.speed, self.rate) {
            (Some(width), Some(speed), _) => write!(f, "{width}x {speed}"),
            (_, _, Some(rate)) => write!(f, "{} Gb/s", significant(rate.gbit_per_s(), 3)),
            (Some(width), ..) => write!(f, "{width}x"),
            _ => f.write_str("no rate"),
        }
    }
}
