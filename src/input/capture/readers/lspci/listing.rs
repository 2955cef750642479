//! The flat listing: a heading for each function, and with -v its details below.

use super::fields;
use super::product::{Product, describe, id_of_unnamed_device, vendor_and_device};
use crate::catalog::standards;
use crate::input::capture::pci::{Function, PciTree, link_type};
use crate::input::capture::readers::{after, numa_number};
use crate::model::{LinkType, PciAddress};

const SHORTEST_ADDRESS: usize = "00:00.0".len();

/// `01:00.0 3D controller: NVIDIA …`, or with -m `01:00.0 "3D controller" "NVIDIA …" …`
pub struct Heading<'a> {
    /// The function's address, after those of its bridges if -P or -PP was given.
    path: &'a str,
    first: PciAddress,
    class: &'a str,
    product: Product,
}

impl<'a> Heading<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let line = line.trim_start_matches([' ', '\t', '>']);
        let (path, rest) = line.split_once([' ', '\t'])?;
        if path.len() < SHORTEST_ADDRESS || !path.starts_with(|c: char| c.is_ascii_hexdigit()) {
            return None;
        }
        let first = path.split('/').next()?.parse().ok()?;
        let (class, product) = match fields::quoted(rest) {
            Some(fields) => fields,
            None => {
                let (class, product) = rest.split_once(": ")?;
                (class.trim(), Product::parse(product.trim()))
            }
        };
        Some(Self {
            path,
            first,
            class,
            product,
        })
    }

    /// Returns the function's address, or `None` if its path does not show it.
    pub fn add_to(&self, pci: &mut PciTree) -> Option<PciAddress> {
        let mut address = self.first;
        for step in self.path.split('/').skip(1) {
            let bridge = pci.functions.entry(address).or_default();
            // Only the first address has the domain, and with -P only the first has the bus.
            let below: PciAddress = if step.contains(':') {
                step.parse().ok()?
            } else {
                format!("{:x}:{step}", bridge.secondary_bus?).parse().ok()?
            };
            bridge.secondary_bus = Some(below.bus);
            address = PciAddress {
                domain: address.domain,
                ..below
            };
        }
        describe(
            pci.functions.entry(address).or_default(),
            self.class,
            &self.product,
        );
        Some(address)
    }
}

pub fn read_detail(function: &mut Function, line: &str) {
    function.is_off_the_bus |= line.starts_with("!!! Unknown header type 7f");
    let Some((label, value)) = line.split_once(':') else {
        return;
    };
    let value = value.trim();
    match label {
        "NUMA node" => function.numa = numa_number(value),
        "Bus" => function.secondary_bus = secondary_bus(value),
        "Subsystem" => function.identity.subsystem = subsystem(value),
        "Flags" => {
            function.numa = field(value, "NUMA node ")
                .and_then(numa_number)
                .or(function.numa)
        }
        "LnkCap" => (function.capable, function.capable_width) = (link(value), width(value)),
        "LnkSta" => (function.current, function.current_width) = (link(value), width(value)),
        "ACSCtl" => {
            // SrcValid alone only checks who is asking.
            function.redirects = Some(value.contains("ReqRedir+") || value.contains("CmpltRedir+"));
        }
        "Kernel driver in use" => function.driver = Some(value.to_owned()),
        "Capabilities" => read_capability(function, value),
        _ => {}
    }
}

fn read_capability(function: &mut Function, capability: &str) {
    if capability.contains("] Express") {
        function.is_upstream_port = Some(capability.contains("Upstream Port"));
    } else if capability.contains("Access Control Services") {
        // Unknown until its `ACSCtl` line, which only -vv prints.
        function.redirects = None;
    } else if capability.starts_with("[100") {
        // Extended capabilities are readable, so a port that lists no ACS has none.
        function.redirects = Some(false);
    }
}

/// `primary=00, secondary=01, subordinate=05`
fn secondary_bus(buses: &str) -> Option<u8> {
    buses
        .split(',')
        .filter_map(|field| field.trim().strip_prefix("secondary="))
        .find_map(|bus| u8::from_str_radix(bus, 16).ok())
}

fn subsystem(product: &str) -> Option<u16> {
    vendor_and_device(product)
        .map(|(_vendor, device)| device)
        .or_else(|| id_of_unnamed_device(product))
}

/// `Speed 16GT/s (ok), Width x16 (ok)`
fn link(fields: &str) -> Option<LinkType> {
    link_type(field(fields, "Speed ")?, width(fields)?)
}

fn width(fields: &str) -> Option<u32> {
    let width = field(fields, "Width x")?
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    standards::PCIE_WIDTHS.contains(&width).then_some(width)
}

/// What follows `name` in a list with commas.
fn field<'a>(fields: &'a str, name: &str) -> Option<&'a str> {
    fields
        .split(',')
        .find_map(|field| after(field.trim(), name))
}
