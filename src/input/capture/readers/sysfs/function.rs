//! The folder of one PCI function: its ids, its link, its ACS setting and its network ports.

use std::path::Path;

use super::files::{address, bytes, entries, name, text};
use crate::catalog::standards;
use crate::input::capture::pci::{Function, hex, link_type};
use crate::input::capture::readers::{adapters, numa_number};
use crate::input::capture::unit::{Identity, Port};
use crate::model::{LinkType, Protocol};
use crate::units::Bandwidth;

// The configuration space, as Linux's pci_regs.h lays it out.
/// The ids, command, status, revision and class, which anyone may read.
const HEADER_START: usize = 12;
const FIRST_EXTENDED_CAPABILITY: usize = 0x100;
/// As many as fit; it ends a list that runs in a circle.
const MOST_EXTENDED_CAPABILITIES: usize = 480;
const ACS_CAPABILITY_ID: u16 = 0x0d;
const ACS_CONTROL_OFFSET: usize = 6;
const REQUEST_REDIRECT: u8 = 0x04;
const COMPLETION_REDIRECT: u8 = 0x08;

const LEAST_GIGABITS: f64 = 0.001;
const MOST_GIGABITS: f64 = 1e5;

pub fn read(folder: &Path) -> Function {
    let id = |file| hex(&text(folder, file)?);
    let above = folder.parent();
    let config = bytes(&folder.join("config")).unwrap_or_default();
    // A virtual function reads as all ones in its ids, but not in the rest.
    let is_off_the_bus = config.starts_with(&[0xff; HEADER_START]);
    Function {
        // Without the programming interface, which is the last byte.
        class: text(folder, "class").and_then(|class| hex(class.get(.."0x0302".len())?)),
        identity: Identity {
            vendor: id("vendor"),
            device: id("device"),
            subsystem: id("subsystem_device"),
            product: None,
        },
        parent: above.and_then(address),
        is_placed: above.is_some_and(|above| name(above) != "devices"),
        numa: text(folder, "numa_node").and_then(|numa| numa_number(&numa)),
        capable: link(folder, "max_link_speed", "max_link_width"),
        current: link(folder, "current_link_speed", "current_link_width"),
        capable_width: width(folder, "max_link_width"),
        current_width: width(folder, "current_link_width"),
        redirects: redirects(&config).filter(|_| !is_off_the_bus),
        is_off_the_bus,
        is_virtual_function: folder.join("physfn").symlink_metadata().is_ok(),
        driver: (folder.join("driver").read_link().ok()).map(|it| name(&it).to_owned()),
        ports: ports(folder),
        ..Function::default()
    }
}

fn link(folder: &Path, speed_file: &str, width_file: &str) -> Option<LinkType> {
    link_type(&text(folder, speed_file)?, width(folder, width_file)?)
}

/// A kernel that is older than the link prints `Unknown` for its speed, but the right width.
fn width(folder: &Path, file: &str) -> Option<u32> {
    let width = text(folder, file)?.parse().ok()?;
    standards::PCIE_WIDTHS.contains(&width).then_some(width)
}

struct CapabilityHeader {
    id: u16,
    /// The offset of the next capability.
    next: usize,
}

impl CapabilityHeader {
    fn at(offset: usize, config: &[u8]) -> Option<Self> {
        let header = u32::from_le_bytes(*config.get(offset..)?.first_chunk()?);
        Some(Self {
            id: header as u16,
            next: (header >> 20) as usize & 0xffc,
        })
    }
}

/// `None` where the extended capabilities cannot be read, as without root.
fn redirects(config: &[u8]) -> Option<bool> {
    CapabilityHeader::at(FIRST_EXTENDED_CAPABILITY, config)?;
    let control = acs_control(config).unwrap_or(0);
    Some(control & (REQUEST_REDIRECT | COMPLETION_REDIRECT) != 0)
}

fn acs_control(config: &[u8]) -> Option<u8> {
    let mut offset = FIRST_EXTENDED_CAPABILITY;
    for _ in 0..MOST_EXTENDED_CAPABILITIES {
        let header = CapabilityHeader::at(offset, config)?;
        if header.id == ACS_CAPABILITY_ID {
            return config.get(offset + ACS_CONTROL_OFFSET).copied();
        }
        if header.next < FIRST_EXTENDED_CAPABILITY {
            break;
        }
        offset = header.next;
    }
    None
}

/// Those of its RDMA devices, or else its network interfaces.
fn ports(folder: &Path) -> Vec<Port> {
    let mut ports = Vec::new();
    for device in entries(&folder.join("infiniband")) {
        for port in entries(&device.join("ports")) {
            ports.push(rdma_port(name(&device), &port));
        }
    }
    if ports.is_empty() {
        for interface in entries(&folder.join("net")) {
            ports.push(ethernet_port(&interface));
        }
    }
    ports
}

/// Its state reads `4: ACTIVE`, and its rate `400 Gb/sec (4X NDR)`.
fn rdma_port(device_name: &str, port: &Path) -> Port {
    let is_down = text(port, "state").is_some_and(|state| !state.ends_with("ACTIVE"));
    let gigabits = if is_down {
        None
    } else {
        first_number(port, "rate")
    };
    let protocol = text(port, "link_layer").and_then(|layer| adapters::protocol(&layer));
    Port {
        name: Some(device_name.to_owned()),
        speed: gigabits.and_then(port_speed),
        is_down,
        protocol,
        gpudirect: None,
    }
}

fn ethernet_port(interface: &Path) -> Port {
    let megabits = first_number(interface, "speed");
    Port {
        name: Some(name(interface).to_owned()),
        speed: megabits.and_then(|megabits| port_speed(megabits / 1000.0)),
        is_down: text(interface, "operstate").is_some_and(|state| state == "down"),
        protocol: Some(Protocol::Ethernet),
        gpudirect: None,
    }
}

fn first_number(folder: &Path, file: &str) -> Option<f64> {
    text(folder, file)?.split(' ').next()?.parse().ok()
}

fn port_speed(gigabits: f64) -> Option<Bandwidth> {
    let is_believable = (LEAST_GIGABITS..MOST_GIGABITS).contains(&gigabits);
    is_believable.then(|| Bandwidth::from_gbit_per_s(gigabits))
}
