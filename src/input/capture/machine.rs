//! What one or more captures show of a machine. Whatever they do not show is `None`.
//! Units refer to each other by their position in [`Machine::units`].

use std::collections::HashSet;
use std::iter::successors;
use std::mem;

use itertools::Itertools;

use super::unit::{Parent, Unit, Width};
use crate::catalog::recognition;
use crate::model::{Family, Kind, PciAddress};
use crate::units::Size;

#[derive(Debug, Clone, Default)]
pub struct Machine {
    /// The command that printed it.
    pub origin: String,
    pub units: Vec<Unit>,
    /// Empty where only NUMA nodes are shown.
    pub sockets: Vec<Socket>,
    pub sockets_are_guessed: bool,
    pub cpu_model: Option<String>,
    /// As the `vendor` key has it.
    pub cpu_vendor: Option<&'static str>,
    pub fabric: Vec<FabricLink>,
    /// Link counts are nvidia-smi's `NV#`: a pair's on a mesh, but a GPU's total on a switch.
    pub counts_may_be_totals: bool,
    /// What the driver says of pairs of GPUs. A pair may be listed more than once.
    pub peer_access: Vec<PeerAccess>,
    /// PCIe links between two switches, beside the tree.
    pub switch_links: Vec<[PciAddress; 2]>,
    /// Those that are listed as PCI devices, and answer.
    pub nvswitches_on_the_bus: u32,
    /// The NUMA node of devices that are listed by address alone.
    pub placements: Vec<Placement>,
    /// How much of the PCIe tree it shows; the best tree is the one that others are merged into.
    pub tree: TreeDetail,
    /// It shows every NIC and drive that there is.
    pub is_complete: bool,
    /// The kinds of which it lists all that their driver has, and not only what a job used.
    pub driver_lists: &'static [Kind],
    pub is_virtual: bool,
    pub conflicts: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum TreeDetail {
    #[default]
    None,
    /// Rebuilt from distances.
    Inferred,
    /// Trimmed to what a job used.
    Trimmed,
    Full,
}

#[derive(Debug, Clone, Default)]
pub struct Socket {
    pub numa: Vec<u32>,
    /// As the kernel counts it, which is a little less than is fitted.
    pub memory: Option<Size>,
}

#[derive(Debug, Clone, Copy)]
pub struct Placement {
    pub address: PciAddress,
    pub numa: u32,
}

#[derive(Debug, Clone, Copy)]
pub struct PeerAccess {
    pub gpus: [usize; 2],
    pub is_allowed: bool,
}

/// An end of a fabric link. A link goes from its lesser end, so a GPU comes before a switch.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Peer {
    Gpu(usize),
    /// By any name that tells switches apart.
    Switch(String),
    /// The GPU's own.
    Cpu,
}

/// NVLink or xGMI.
#[derive(Debug, Clone)]
pub struct FabricLink {
    pub from: Peer,
    pub to: Peer,
    pub family: Family,
    pub width: Width,
}

impl Peer {
    /// All switches as one, where a capture does not tell them apart.
    pub const ALL_SWITCHES: Self = Self::Switch(String::new());

    pub fn gpu(&self) -> Option<usize> {
        match self {
            Self::Gpu(gpu) => Some(*gpu),
            Self::Switch(_) | Self::Cpu => None,
        }
    }

    pub fn is_switch(&self) -> bool {
        matches!(self, Self::Switch(_))
    }
}

impl FabricLink {
    pub fn touches(&self, peer: &Peer) -> bool {
        self.from == *peer || self.to == *peer
    }

    /// How many links these are, if the capture counts them.
    pub fn count(&self) -> Option<u32> {
        match self.width {
            Width::Links(count) => Some(count),
            Width::Rate(_) | Width::Inferred(_) | Width::Unknown => None,
        }
    }
}

impl Machine {
    /// Returns the unit's position.
    pub fn add(&mut self, unit: Unit) -> usize {
        self.units.push(unit);
        self.units.len() - 1
    }

    pub fn of_kind(&self, kind: Kind) -> Vec<usize> {
        self.units
            .iter()
            .positions(|unit| unit.kind == kind)
            .collect()
    }

    /// By number if all have one; else by address, as nvidia-smi numbers GPUs; else as shown.
    pub fn in_order(&self, kind: Kind) -> Vec<usize> {
        let mut units = self.of_kind(kind);
        units.sort_by_key(|&unit| {
            let address = self.units[unit].address;
            (address.is_none(), address)
        });
        if self.are_numbered(&units) {
            units.sort_by_key(|&unit| self.units[unit].index);
        }
        units
    }

    pub fn are_numbered(&self, units: &[usize]) -> bool {
        units.iter().all(|&unit| self.units[unit].index.is_some())
    }

    pub fn children(&self, switch: usize) -> Vec<usize> {
        self.units
            .iter()
            .positions(|unit| unit.parent == Parent::Switch(switch))
            .collect()
    }

    /// The unit itself, then the switches above it.
    pub fn lineage(&self, unit: usize) -> impl Iterator<Item = usize> {
        successors(Some(unit), |&unit| self.units[unit].parent.switch()).take(self.units.len())
    }

    /// The highest switch above a unit, or the unit itself if there is none.
    pub fn top_of(&self, unit: usize) -> usize {
        self.lineage(unit).last().unwrap_or(unit)
    }

    pub fn shows_place_of(&self, unit: usize) -> bool {
        self.units[self.top_of(unit)].parent != Parent::Unknown
    }

    /// The highest unit that shows a NUMA node decides. A switch may also go by what is below it.
    pub fn numa_of(&self, unit: usize) -> Option<u32> {
        let from_above = self
            .lineage(unit)
            .filter_map(|above| self.units[above].numa)
            .last();
        if from_above.is_some() || self.units[unit].kind != Kind::PcieSwitch {
            return from_above;
        }
        (0..self.units.len())
            .filter(|&below| self.lineage(below).contains(&unit))
            .find_map(|below| self.units[below].numa)
    }

    /// The first socket, where the capture does not say.
    pub fn socket_of(&self, unit: usize) -> usize {
        let Some(numa) = self.numa_of(unit) else {
            return 0;
        };
        self.sockets
            .iter()
            .position(|socket| socket.numa.contains(&numa))
            .unwrap_or(0)
    }

    /// Two NUMA nodes are taken for two sockets, and more for two sockets that are split further.
    pub fn guess_sockets(&mut self) {
        let nodes: Vec<u32> = (0..self.units.len())
            .filter_map(|unit| self.numa_of(unit))
            .sorted()
            .dedup()
            .collect();
        let seen_in_all = nodes.last().map_or(0, |last| last.saturating_add(1));
        let per_socket = seen_in_all.checked_next_power_of_two().unwrap_or(u32::MAX) / 2;
        let (first, second): (Vec<u32>, Vec<u32>) =
            nodes.iter().partition(|&&node| node < per_socket);
        self.sockets = [first, second]
            .into_iter()
            .filter(|numa| !numa.is_empty())
            .map(|numa| Socket { numa, memory: None })
            .collect();
        if self.sockets.is_empty() {
            self.sockets.push(Socket::default());
        }
        self.sockets_are_guessed = nodes != [0, 1];
    }

    /// As the capture gives it, or else by the CPU's model.
    pub fn known_cpu_vendor(&self) -> Option<&'static str> {
        self.cpu_vendor
            .or_else(|| recognition::cpu_vendor(self.cpu_model.as_deref()?))
    }

    /// Adds a link unless it is there already, as it is when a capture lists it from both ends.
    pub fn join(&mut self, a: Peer, b: Peer, family: Family, width: Width) {
        let (from, to) = if a <= b { (a, b) } else { (b, a) };
        let is_there = self
            .fabric
            .iter()
            .any(|link| link.from == from && link.to == to);
        if !is_there {
            self.fabric.push(FabricLink {
                from,
                to,
                family,
                width,
            });
        }
    }

    /// The pairs of GPUs that some capture denies peer access, each with the lesser first.
    pub fn denied_pairs(&self) -> HashSet<[usize; 2]> {
        let denied = self.peer_access.iter().filter(|access| !access.is_allowed);
        denied.map(|access| lesser_first(access.gpus)).collect()
    }

    /// Removes units, to which nothing may refer, and renumbers the rest.
    pub fn remove(&mut self, removed: &[usize]) {
        let mut new_position = vec![0; self.units.len()];
        for (position, unit) in mem::take(&mut self.units).into_iter().enumerate() {
            if !removed.contains(&position) {
                new_position[position] = self.add(unit);
            }
        }
        for unit in &mut self.units {
            if let Parent::Switch(parent) = &mut unit.parent {
                *parent = new_position[*parent];
            }
        }
        for access in &mut self.peer_access {
            access.gpus = access.gpus.map(|gpu| new_position[gpu]);
        }
        for link in &mut self.fabric {
            for end in [&mut link.from, &mut link.to] {
                if let Peer::Gpu(gpu) = end {
                    *gpu = new_position[*gpu];
                }
            }
        }
    }
}

pub fn lesser_first([a, b]: [usize; 2]) -> [usize; 2] {
    [a.min(b), a.max(b)]
}
