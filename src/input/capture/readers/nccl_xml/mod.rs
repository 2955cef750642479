//! NCCL's and RCCL's topology XML, dumped or written by hand. Any attribute may be missing.

mod fabric;
mod ports;

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use roxmltree::Node;

use super::{gpu_number, numa_number};
use crate::catalog::recognition;
use crate::input::capture::machine::{Machine, Placement, TreeDetail};
use crate::input::capture::pci::{hex, link_type};
use crate::input::capture::unit::{GpuFacts, Identity, Parent, PcieLink, Unit};
use crate::input::capture::xml::{Xml, children, number};
use crate::input::{Problem, limits};
use crate::model::{Kind, LinkType, PciAddress, Source};
use crate::units::BadValue;

pub const ROOT: &str = "system";

// How the `class` of a <pci> starts.
const NETWORK_CLASS: &str = "0x02";
const DISPLAY_CLASS: &str = "0x03";
const ACCELERATOR_CLASS: &str = "0x12";

pub fn read(source: &Arc<Source>) -> Result<Machine, Problem> {
    let xml = Xml::parse(source, ROOT)?;
    let mut reader = Reader {
        xml: &xml,
        machine: Machine {
            tree: TreeDetail::Trimmed,
            ..Machine::default()
        },
        gpus: Vec::new(),
        data_direct: xml
            .root()
            .descendants()
            .flat_map(ports::data_direct_names)
            .collect(),
    };
    let first_host = children(xml.root(), "cpu").find_map(|cpu| cpu.attribute("host_hash"));
    for cpu in children(xml.root(), "cpu") {
        let host = cpu.attribute("host_hash");
        if host.is_none() || host == first_host {
            reader.add_cpu(cpu)?;
        } else {
            let conflict = "this dump combines several hosts, of which the first is used";
            reader.machine.conflicts = vec![conflict.to_owned()];
        }
    }
    let Reader {
        mut machine, gpus, ..
    } = reader;
    fabric::add_links(&mut machine, &gpus);
    number_gpus(&mut machine, &gpus);
    Ok(machine)
}

/// A <gpu>, and its position among the machine's units.
struct GpuElement<'a, 'input> {
    position: usize,
    node: Node<'a, 'input>,
}

struct Reader<'a, 'input> {
    xml: &'a Xml<'input>,
    machine: Machine,
    gpus: Vec<GpuElement<'a, 'input>>,
    /// The ports that are listed at their NIC's own link to a GPU.
    data_direct: HashSet<&'a str>,
}

impl<'a, 'input> Reader<'a, 'input> {
    fn add_cpu(&mut self, cpu: Node<'a, 'input>) -> Result<(), Problem> {
        let vendor_by = |attribute| recognition::cpu_vendor(cpu.attribute(attribute)?);
        self.machine.cpu_vendor = vendor_by("vendor").or(vendor_by("arch"));
        let numa = cpu.attribute("numaid").and_then(numa_number);
        for pci in children(cpu, "pci") {
            self.add_pci(pci, Parent::Root(None), numa)?;
        }
        for port in ports::without_a_card(cpu) {
            self.machine.units.push(Unit {
                numa,
                ports: vec![port],
                ..Unit::new(Kind::Nic)
            });
        }
        Ok(())
    }

    fn add_pci(
        &mut self,
        pci: Node<'a, 'input>,
        parent: Parent,
        numa: Option<u32>,
    ) -> Result<(), Problem> {
        limits::NODE_DEVICES
            .check(self.machine.units.len() + self.machine.placements.len())
            .map_err(|error| self.xml.problem(pci, error))?;
        let address = address(pci).map_err(|error| self.xml.problem(pci, error))?;
        let Some(kind) = kind(pci) else {
            if let Some(numa) = numa {
                self.machine.placements.push(Placement { address, numa });
            }
            return Ok(());
        };
        let unit = Unit {
            address: Some(address.card()),
            parent,
            numa,
            ..unit(pci, kind)
        };
        if self.is_listed_at_its_gpu(pci, &unit) {
            return Ok(());
        }
        if let Some(card) = self.same_card(&unit) {
            card.ports.extend(unit.ports);
            return Ok(());
        }
        let position = self.machine.add(unit);
        if let Some(node) = children(pci, "gpu").next() {
            self.machine.units[position].gpu = gpu_facts(node);
            self.gpus.push(GpuElement { position, node });
        }
        for link in children(pci, "pcilink") {
            if let Some(Ok(target)) = link.attribute("target").map(str::parse::<PciAddress>) {
                self.machine
                    .switch_links
                    .push([address.card(), target.card()]);
            }
        }
        for child in children(pci, "pci") {
            self.add_pci(child, Parent::Switch(position), numa)?;
        }
        Ok(())
    }

    /// Whether this is the CPU's side of a NIC that NCCL also lists, and uses, beside its GPU.
    fn is_listed_at_its_gpu(&self, pci: Node, unit: &Unit) -> bool {
        let mut names = unit.ports.iter().filter_map(|port| port.name.as_deref());
        ports::data_direct_names(pci).next().is_none()
            && names.any(|name| self.data_direct.contains(name))
    }

    /// The card that `unit` is a further function of.
    fn same_card(&mut self, unit: &Unit) -> Option<&mut Unit> {
        if unit.kind == Kind::PcieSwitch {
            return None;
        }
        let mut known = self.machine.units.iter_mut();
        known.find(|card| card.kind == unit.kind && card.address == unit.address)
    }
}

fn address(pci: Node) -> Result<PciAddress, BadValue> {
    match pci.attribute("busid") {
        Some(address) => address.parse(),
        None => Err(BadValue::new("this <pci> has no `busid`")),
    }
}

fn kind(pci: Node) -> Option<Kind> {
    let class = pci.attribute("class").unwrap_or_default().to_lowercase();
    let has = |name| children(pci, name).next().is_some();
    if has("pci") {
        Some(Kind::PcieSwitch)
    } else if has("gpu") || class.starts_with(DISPLAY_CLASS) || class.starts_with(ACCELERATOR_CLASS)
    {
        Some(Kind::Gpu)
    } else if has("nic") || class.starts_with(NETWORK_CLASS) {
        Some(Kind::Nic)
    } else {
        None
    }
}

/// What a <pci> says of itself, but for its place.
fn unit(pci: Node, kind: Kind) -> Unit {
    let id = |name| pci.attribute(name).and_then(hex);
    Unit {
        identity: Identity {
            vendor: id("vendor"),
            device: id("device"),
            subsystem: id("subsystem_device"),
            product: None,
        },
        link: PcieLink {
            capable: link(pci),
            ..PcieLink::default()
        },
        ports: ports::of_card(pci, kind),
        ..Unit::new(kind)
    }
}

/// The lower of what both ends can do; only a GPU's may be its current, idle speed.
fn link(pci: Node) -> Option<LinkType> {
    link_type(pci.attribute("link_speed")?, number(pci, "link_width")?)
}

fn gpu_facts(gpu: Node) -> GpuFacts {
    let architecture = match gpu.attribute("gcn") {
        Some(gcn) => Some(format!("gfx{}", gcn.trim_start_matches("gfx"))),
        None => gpu.attribute("sm").map(|sm| format!("sm{sm}")),
    };
    GpuFacts {
        architecture,
        gpudirect: number::<u8>(gpu, "gdr").map(|gdr| gdr != 0),
        has_c2c: children(gpu, "c2c").next().is_some(),
        ..GpuFacts::default()
    }
}

/// Ranks in containers of their own each call their GPU 0, which numbers nothing.
fn number_gpus(machine: &mut Machine, gpus: &[GpuElement]) {
    let numbers: Vec<usize> = gpus
        .iter()
        .filter_map(|gpu| gpu_number(gpu.node.attribute("dev")?.trim()))
        .unique()
        .collect();
    if numbers.len() == gpus.len() {
        for (gpu, number) in gpus.iter().zip(numbers) {
            machine.units[gpu.position].index = Some(number);
        }
    }
}
