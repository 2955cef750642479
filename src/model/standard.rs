//! Link and memory standards, and the sized instances of them that files name.

use std::fmt;

use serde::Deserialize;

use crate::units::number::exact;
use crate::units::{Bandwidth, Factor, Latency};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Pcie,
    NvLink,
    C2c,
    Xgmi,
    Socket,
    InfiniBand,
    Ethernet,
}

impl Family {
    pub fn is_network(self) -> bool {
        matches!(self, Self::InfiniBand | Self::Ethernet)
    }
}

/// Measured ÷ nominal for each kind of traffic on a link; `catalog/links.toml` explains each.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkFactors {
    pub copy: Factor,
    pub duplex: Factor,
    pub collective: Factor,
    pub host_copy: Option<Factor>,
    pub staged_copy: Option<Factor>,
    pub staged_collective: Option<Factor>,
    pub rdma: Option<Factor>,
    pub nvls: Option<Factor>,
    pub evidence: String,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkStandard {
    pub name: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    pub family: Family,
    pub generation: Option<u32>,
    /// No product has it yet.
    #[serde(default)]
    pub announced: bool,
    /// GT/s; where the rate is the user's to give, the lowest that this entry covers.
    pub transfer_rate: Option<f64>,
    /// One-way GB/s of a PCIe lane or of one link of another family.
    pub gb_per_s: Option<f64>,
    pub bytes_per_transfer: Option<f64>,
    /// The share of the nominal rate that line coding leaves.
    pub coding: Option<f64>,
    pub latency_ns: Latency,
    pub factors: LinkFactors,
    pub source: String,
}

/// A standard with its width or speed: `PCIe 4.0 x16`, `NVLink 4 x18`, `UPI 16 GT/s`.
#[derive(Debug, Clone, Copy)]
pub struct LinkType {
    pub standard: &'static LinkStandard,
    /// Lanes for PCIe, parallel links for the rest.
    pub width: u32,
    /// One-way, of one lane or link; unknown for a bare `Ethernet`.
    pub unit_rate: Option<Bandwidth>,
}

impl LinkType {
    pub fn family(self) -> Family {
        self.standard.family
    }

    /// One-way, over the whole width.
    pub fn rate(self) -> Option<Bandwidth> {
        self.unit_rate.map(|rate| rate * f64::from(self.width))
    }

    pub fn with_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    /// The lower speed and the lower width of the two.
    pub fn lowest(self, other: Self) -> Self {
        let slower = if other.unit_rate.is_some()
            && (self.unit_rate.is_none() || other.unit_rate < self.unit_rate)
        {
            other
        } else {
            self
        };
        slower.with_width(self.width.min(other.width))
    }
}

impl PartialEq for LinkType {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.standard, other.standard)
            && self.width == other.width
            && self.unit_rate == other.unit_rate
    }
}

impl fmt::Display for LinkType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.standard.name)?;
        match (
            self.unit_rate,
            self.standard.bytes_per_transfer,
            self.standard.gb_per_s,
        ) {
            (Some(rate), Some(bytes), _) => write!(f, " {} GT/s", exact(rate.gb_per_s() / bytes))?,
            (Some(rate), None, None) => write!(f, " {}G", exact(rate.gbit_per_s()))?,
            _ => {}
        }
        if self.width != 1 || self.family() == Family::Pcie {
            write!(f, " x{}", self.width)?;
        }
        Ok(())
    }
}

/// What a device's own PCIe interface can do. Without a width it fits any slot.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PcieSupport {
    pub lane: LinkType,
    pub width: Option<u32>,
}

impl PcieSupport {
    /// This interface at its own width, or else at `default`.
    pub fn at_width(self, default: u32) -> LinkType {
        self.lane.with_width(self.width.unwrap_or(default))
    }
}

impl From<LinkType> for PcieSupport {
    fn from(link: LinkType) -> Self {
        Self {
            lane: link.with_width(1),
            width: Some(link.width),
        }
    }
}

impl fmt::Display for PcieSupport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.width {
            Some(width) => self.lane.with_width(width).fmt(f),
            None => f.write_str(&self.lane.standard.name),
        }
    }
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryStandard {
    pub name: String,
    /// No product has it yet.
    #[serde(default)]
    pub announced: bool,
    /// As a CPU's memory it comes in no modules that could be added or swapped.
    #[serde(default)]
    pub soldered: bool,
    /// The width of one channel or stack.
    pub bytes_per_transfer: f64,
    /// GT/s, for the standards that may be named without a rate.
    pub top_rate: Option<f64>,
    pub efficiency: Factor,
    pub source: String,
}

/// One channel or stack: `DDR5-4800`, `HBM3e 8 GT/s`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MemoryType {
    pub standard: &'static MemoryStandard,
    /// GT/s per pin.
    pub transfer_rate: Option<f64>,
}

impl MemoryType {
    pub fn rate(self) -> Option<Bandwidth> {
        let transfers = self.transfer_rate.or(self.standard.top_rate)?;
        Some(Bandwidth::from_gb_per_s(
            transfers * self.standard.bytes_per_transfer,
        ))
    }
}

impl fmt::Display for MemoryType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = &self.standard.name;
        match self.transfer_rate {
            None => f.write_str(name),
            Some(rate) if name.starts_with(['H', 'G']) => write!(f, "{name} {} GT/s", exact(rate)),
            Some(rate) => write!(f, "{name}-{}", exact(rate * 1000.0)),
        }
    }
}
