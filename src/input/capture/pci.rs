//! The PCI functions that lspci, hwloc and sysfs list, reduced to cards and switches.

use std::collections::BTreeMap;
use std::iter::successors;

use itertools::Itertools;

use super::machine::{Machine, TreeDetail};
use super::unit::{GpuFacts, Identity, Lanes, Parent, PcieLink, Port, Unit};
use crate::catalog::{recognition, standards};
use crate::input::limits;
use crate::model::{Kind, LinkType, PciAddress};

pub const NVME_CLASS: u16 = 0x0108;
pub const INFINIBAND_CLASS: u16 = 0x0207;
const BRIDGE_CLASS: u16 = 0x0604;
/// The upper byte of every network controller's class.
const NETWORK_BASE_CLASS: u16 = 0x02;

#[derive(Debug, Clone, Default)]
pub struct Function {
    /// Class and subclass, as 0x0302.
    pub class: Option<u16>,
    pub identity: Identity,
    /// The bridge above it.
    pub parent: Option<PciAddress>,
    /// The listing shows where it is; then no parent means a root bus.
    pub is_placed: bool,
    /// For a bridge, the bus behind it.
    pub secondary_bus: Option<u8>,
    pub is_upstream_port: Option<bool>,
    pub numa: Option<u32>,
    /// Of this end alone.
    pub capable: Option<LinkType>,
    pub current: Option<LinkType>,
    /// The widths of those two, which a listing shows even where it cannot name the speed.
    pub capable_width: Option<u32>,
    pub current_width: Option<u32>,
    pub redirects: Option<bool>,
    pub is_virtual_function: bool,
    pub is_off_the_bus: bool,
    pub driver: Option<String>,
    pub ports: Vec<Port>,
    pub gpu: GpuFacts,
}

#[derive(Debug, Clone, Default)]
pub struct PciTree {
    pub functions: BTreeMap<PciAddress, Function>,
}

pub fn hex(text: &str) -> Option<u16> {
    let digits = text
        .trim()
        .trim_start_matches("0x")
        .trim_start_matches("0X");
    u16::from_str_radix(digits, 16).ok()
}

/// From `16GT/s` or `16.0 GT/s PCIe`, and a width that may be 0 for unknown.
pub fn link_type(speed: &str, width: u32) -> Option<LinkType> {
    if !standards::PCIE_WIDTHS.contains(&width) {
        return None;
    }
    let digits = speed
        .trim()
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    Some(standards::pcie_at(digits.parse().ok()?)?.with_width(width))
}

impl Function {
    fn kind(&self) -> Option<Kind> {
        recognition::kind_of(self.class, &self.identity.as_query())
    }

    fn is_bridge(&self) -> bool {
        self.secondary_bus.is_some() || self.class == Some(BRIDGE_CLASS)
    }

    pub fn is_dead_bridge(&self) -> bool {
        self.is_bridge() && self.is_off_the_bus
    }

    /// Without the width of the port above, the link counts as having all that it can.
    fn lanes(&self, port_width: Option<u32>) -> Option<Lanes> {
        let current = self.current_width?;
        let capable = self.capable_width?.min(port_width.unwrap_or(current));
        Some(Lanes {
            capable,
            current: current.min(capable),
        })
    }

    /// Something that a listing filtered for GPUs and NICs would have left out.
    fn is_unrelated_device(&self) -> bool {
        !self.is_bridge()
            && self.kind().is_none()
            && self.identity != Identity::default()
            && self.identity.vendor != Some(recognition::NVIDIA)
    }
}

/// A machine that is being built from a tree.
#[derive(Default)]
struct Assembly {
    machine: Machine,
    /// The position of each card, and of each switch by its upstream port.
    positions: BTreeMap<PciAddress, usize>,
}

impl PciTree {
    pub fn into_machine(self) -> Machine {
        let mut assembly = Assembly::default();
        for (&address, function) in &self.functions {
            if let Some(kind) = self.card_kind(function) {
                self.add_card(kind, address, &mut assembly);
            }
        }
        self.add_dead_switches(&mut assembly);
        let mut machine = assembly.machine;
        for function in self.functions.values() {
            if function.is_placed {
                machine.tree = TreeDetail::Full;
            }
            if recognition::is_nvswitch(&function.identity.as_query()) && !function.is_off_the_bus {
                machine.nvswitches_on_the_bus += 1;
            }
            machine.is_complete |= function.is_unrelated_device();
            machine.is_virtual |= recognition::is_emulated(&function.identity.as_query());
        }
        machine
    }

    /// `None` for a function that is not part of a GPU, a NIC or a drive, or only repeats one.
    fn card_kind(&self, function: &Function) -> Option<Kind> {
        if function.secondary_bus.is_some() {
            return None;
        }
        match function.kind()? {
            Kind::Nic
                if function.is_virtual_function
                    && self.has_physical_nic(function.identity.vendor) =>
            {
                None
            }
            kind @ (Kind::Gpu | Kind::Nic | Kind::Nvme) => Some(kind),
            _ => None,
        }
    }

    fn has_physical_nic(&self, vendor: Option<u16>) -> bool {
        self.functions.values().any(|function| {
            function.identity.vendor == vendor
                && !function.is_virtual_function
                && function
                    .class
                    .is_none_or(|class| class >> 8 == NETWORK_BASE_CLASS)
        })
    }

    /// A further function of a card only adds its ports.
    fn add_card(&self, kind: Kind, address: PciAddress, assembly: &mut Assembly) {
        let function = &self.functions[&address];
        let mut ports = function.ports.clone();
        if ports.is_empty() && kind == Kind::Nic {
            ports.push(Port::default());
        }
        if let Some(&card) = assembly.positions.get(&address.card()) {
            assembly.machine.units[card].ports.extend(ports);
            return;
        }
        let parent = self.add_switches_above(kind, address, assembly);
        let card = assembly.machine.add(Unit {
            ports,
            gpu: function.gpu.clone(),
            ..self.unit(kind, address, parent)
        });
        assembly.positions.insert(address.card(), card);
    }

    /// Those that no card was found behind. A dead switch's ports are dead too, and are left out.
    fn add_dead_switches(&self, assembly: &mut Assembly) {
        let is_dead = |bridge: &PciAddress| self.functions[bridge].is_dead_bridge();
        for address in self.functions.keys().copied().filter(is_dead) {
            let is_known = assembly.positions.contains_key(&address);
            if !is_known && !self.bridges_above(address).iter().any(is_dead) {
                let parent = self.add_switches_above(Kind::PcieSwitch, address, assembly);
                assembly
                    .machine
                    .add(self.unit(Kind::PcieSwitch, address, parent));
            }
        }
    }

    /// Returns the card's parent.
    fn add_switches_above(&self, kind: Kind, card: PciAddress, assembly: &mut Assembly) -> Parent {
        let Assembly { machine, positions } = assembly;
        let bridges = self.bridges_above(card);
        let top = bridges.first().unwrap_or(&card);
        let mut parent = if self.functions[&card].is_placed {
            Parent::Root(Some(format!("{:04x}:{:02x}", top.domain, top.bus)))
        } else {
            Parent::Unknown
        };
        for (depth, (upper, lower)) in bridges.iter().tuple_windows().enumerate() {
            // Without their roles, bridges go root port, then upstream and downstream port in turn.
            let is_upstream_port = self.functions[upper].is_upstream_port;
            if !is_upstream_port.unwrap_or(depth % 2 == 1) {
                continue;
            }
            let switch = *positions.entry(*upper).or_insert_with(|| {
                machine.add(self.unit(Kind::PcieSwitch, *upper, parent.clone()))
            });
            // Only ports towards GPUs and NICs count for ACS.
            let redirects = self.functions[lower]
                .redirects
                .map(|redirects| redirects && kind != Kind::Nvme);
            machine.units[switch].acs = machine.units[switch].acs.max(redirects);
            parent = Parent::Switch(switch);
        }
        parent
    }

    fn unit(&self, kind: Kind, address: PciAddress, parent: Parent) -> Unit {
        let function = &self.functions[&address];
        Unit {
            address: Some(address.card()),
            identity: function.identity.clone(),
            parent,
            numa: function.numa,
            link: self.link_of(address),
            is_off_the_bus: function.is_off_the_bus,
            driver: function.driver.clone(),
            pci_class: function.class,
            ..Unit::new(kind)
        }
    }

    /// From the root port down.
    fn bridges_above(&self, address: PciAddress) -> Vec<PciAddress> {
        let mut bridges: Vec<PciAddress> =
            successors(self.parent_of(address), |&bridge| self.parent_of(bridge))
                .take(limits::XML_NESTING.most)
                .collect();
        bridges.reverse();
        bridges
    }

    fn parent_of(&self, address: PciAddress) -> Option<PciAddress> {
        let parent = self.functions.get(&address)?.parent;
        parent.filter(|parent| self.functions.contains_key(parent))
    }

    /// The link between a function and the port above it.
    fn link_of(&self, address: PciAddress) -> PcieLink {
        let own = &self.functions[&address];
        let port = self.parent_of(address).map(|port| &self.functions[&port]);
        let port_width = port.and_then(|port| port.capable_width);
        let port_limit = port.and_then(|port| port.capable);
        // A speed that a listing cannot name is above all that it can.
        let own_limit = own
            .capable
            .or_else(|| Some(port_limit?.with_width(own.capable_width?)));
        let Some(own_limit) = own_limit else {
            let ends = own
                .current
                .into_iter()
                .chain(port.and_then(|port| port.current));
            return PcieLink {
                capable: None,
                current: ends.min_by_key(|link| link.rate().map(|rate| rate.gbit_per_s() as u64)),
                lanes: own.lanes(port_width),
            };
        };
        let capable = match (port_limit, port_width, own.current) {
            (Some(port_limit), ..) => own_limit.lowest(port_limit),
            (None, Some(width), _) => own_limit.with_width(own_limit.width.min(width)),
            // One end alone cannot tell a narrow slot from a lost width.
            (None, None, Some(current)) => own_limit.with_width(current.width),
            (None, None, None) => own_limit,
        };
        PcieLink {
            capable: Some(capable),
            current: own.current,
            lanes: None,
        }
    }
}
