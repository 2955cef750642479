//! A link between two devices.

use std::fmt;

use super::{Family, LinkType, Place, Settings};
use crate::units::Bandwidth;
use crate::units::number::plain;

/// What a link is for, which decides the routes that may use it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LinkLayer {
    Pcie,
    /// A GPU's NVLink, C2C or xGMI connection to a CPU.
    Host,
    Socket,
    /// The scale-up fabric.
    Fabric,
    Network,
}

/// One or more parallel full-duplex links between two devices.
#[derive(Debug, Clone)]
pub struct Link {
    pub layer: LinkLayer,
    /// One link as written: the slot or cable.
    pub slot: LinkType,
    /// What the slot and both ends allow.
    pub capable: LinkType,
    /// What it runs at.
    pub running: LinkType,
    /// One-way, of each link as it runs.
    pub rate: Option<Bandwidth>,
    /// The same if it ran at what it is capable of.
    pub capable_rate: Option<Bandwidth>,
    pub count: u32,
    /// How many of `count` were found down.
    pub down: u32,
    /// The user's own expected ÷ nominal.
    pub efficiency: Option<f64>,
    /// Payload ÷ bits on the wire, for networks.
    pub framing: f64,
    pub assumed: bool,
    /// Failed after the system was built, so that unlike `down` it changes no GPU's choice of port.
    pub failed: bool,
    /// It carries nothing, and stands for a compute port that has no cable where others have, or for
    /// generated uplinks whose switches are all gone.
    pub is_uncabled: bool,
    pub settings: Settings,
    /// Equal for links that no bandwidth figure can tell apart.
    pub fingerprint: u64,
    pub place: Option<Place>,
}

/// What one link is, as a buyer would name it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LinkGrade {
    Standard {
        link: LinkType,
        /// Where the file gives another rate than the standard's.
        stated_rate: Option<Bandwidth>,
    },
    /// A network port, by its rate.
    Port(Option<Bandwidth>),
}

/// `PCIe 4.0 x16`, `NVLink 3`, `100 Gb/s port`.
impl fmt::Display for LinkGrade {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Port(Some(rate)) => write!(f, "{} Gb/s port", plain(rate.gbit_per_s())),
            Self::Port(None) => write!(f, "port of unknown speed"),
            Self::Standard {
                link,
                stated_rate: None,
            } => write!(f, "{link}"),
            Self::Standard {
                link,
                stated_rate: Some(rate),
            } => write!(f, "{link} at {} GB/s", plain(rate.gb_per_s())),
        }
    }
}

impl Link {
    pub fn family(&self) -> Family {
        self.running.family()
    }

    pub fn working(&self) -> u32 {
        if self.failed || self.is_uncabled {
            0
        } else {
            self.count - self.down
        }
    }

    /// Whether it runs below what its slot and both ends allow.
    pub fn is_slow(&self) -> bool {
        self.rate < self.capable_rate
    }

    /// Whether it is slow, or some of its links carry nothing.
    pub fn is_damaged(&self) -> bool {
        self.working() < self.count || self.is_slow()
    }

    /// One-way, over all working links.
    pub fn capacity(&self) -> Option<Bandwidth> {
        self.rate.map(|rate| rate * f64::from(self.working()))
    }

    pub fn is_port_of_unknown_speed(&self) -> bool {
        self.layer == LinkLayer::Network && self.rate.is_none()
    }

    pub fn grade(&self) -> LinkGrade {
        match self.layer {
            LinkLayer::Network => LinkGrade::Port(self.rate),
            _ => LinkGrade::Standard {
                link: self.running,
                stated_rate: self.rate.filter(|_| self.rate != self.running.rate()),
            },
        }
    }

    /// Of one of the links.
    pub fn name(&self) -> String {
        self.grade().to_string()
    }
}
