//! The entries of PCIe switches, GPUs, NICs and drives.

use itertools::Itertools;

use super::inventory::Inventory;
use super::{YES, fitted_memory};
use crate::catalog::recognition;
use crate::input::capture::description::DeviceEntry;
use crate::input::capture::unit::{Identity, Port, Unit};
use crate::input::limits;
use crate::model::{Key, Kind, Named, Protocol, Role, Settings, Value};

const MOST_INTERFACES: usize = 16;
const LONGEST_INTERFACE_NAME: usize = 64;

pub fn entry(inventory: &Inventory, position: usize) -> DeviceEntry {
    let unit = &inventory.machine.units[position];
    let mut settings = Settings::default();
    let mut comment = None;
    if let Some(part) = &inventory.parts[position] {
        settings.set(Key::Part, Value::text(&part.id));
    } else if matches!(unit.kind, Kind::Gpu | Kind::Nic) {
        comment = shown_name(&unit.identity).map(|name| format!("Not in the catalog: {name}"));
    }
    if let Some(address) = unit.address {
        settings.set(Key::Address, Value::text(address));
    }
    match unit.kind {
        Kind::PcieSwitch => match unit.acs {
            Some(true) => settings.set(Key::Acs, YES),
            Some(false) => {}
            None => settings.set(Key::Acs, Value::unknown()),
        },
        Kind::Gpu => set_gpu_keys(unit, inventory.part_keys(position), &mut settings),
        Kind::Nic => set_nic_keys(inventory, position, &mut settings),
        _ => {}
    }
    DeviceEntry {
        kind: unit.kind,
        id: inventory.ids[position].clone(),
        settings,
        comment,
    }
}

fn shown_name(identity: &Identity) -> Option<String> {
    match (&identity.product, identity.vendor, identity.device) {
        (Some(product), _, _) => Some(product.clone()),
        (None, Some(vendor), Some(device)) => Some(format!("PCI id {vendor:04x}:{device:04x}")),
        _ => None,
    }
}

/// Only what the part does not say already.
fn set_gpu_keys(unit: &Unit, part_keys: Option<&Settings>, settings: &mut Settings) {
    let gpu = &unit.gpu;
    let is_amd = unit.identity.vendor == Some(recognition::AMD_GRAPHICS)
        || gpu
            .architecture
            .as_deref()
            .is_some_and(|name| name.starts_with("gfx"));
    if part_keys.is_none() && is_amd {
        settings.set(Key::Vendor, Value::text("amd"));
    }
    if part_keys.is_none()
        && let Some(memory) = fitted_memory(gpu.memory)
    {
        settings.set(Key::Memory, Value::Size(memory));
    }
    let gpudirect_of_part = part_keys.and_then(|keys| keys.flag(Key::GpuDirect));
    if gpu.gpudirect == Some(false) && gpudirect_of_part != Some(false) {
        settings.set(Key::GpuDirect, Value::Flag(false));
    }
}

fn set_nic_keys(inventory: &Inventory, nic: usize, settings: &mut Settings) {
    let machine = inventory.machine;
    let unit = &machine.units[nic];
    let role = inventory.roles[nic].unwrap_or(Role::Compute);
    if role != Role::Compute {
        settings.set(Key::Role, Value::text(role));
    }
    let part_is_told = inventory.nic_is_told && role == Role::Compute;
    if let Some(speed) = unit.port_speed() {
        settings.set(Key::Speed, Value::Port(speed));
    } else if inventory.parts[nic].is_some() && !part_is_told {
        settings.set(Key::SpeedAssumed, YES);
    }
    let ports = &unit.ports[..unit.ports.len().min(limits::PORTS.most)];
    set_port_keys(ports, role, settings);
    // The ports of such cards show up as plain Ethernet, since their RDMA has a driver of its own.
    let of_part = inventory.parts[nic]
        .as_ref()
        .and_then(|part| part.settings.text(Key::Protocol));
    let has_its_own = [Protocol::Efa, Protocol::Slingshot]
        .iter()
        .any(|it| of_part == Some(it.name()));
    if !has_its_own && let Some(protocol) = ports.iter().find_map(|port| port.protocol) {
        settings.set(Key::Protocol, Value::text(protocol));
    }
    if !machine.shows_place_of(nic) {
        settings.set(Key::Assumed, YES);
    }
}

fn set_port_keys(ports: &[Port], role: Role, settings: &mut Settings) {
    if ports.len() > 1 {
        settings.set(Key::Ports, Value::Count(ports.len() as u32));
    }
    let down = ports.iter().filter(|port| port.is_down).count();
    if down > 0 && role != Role::Management {
        settings.set(Key::PortsDown, Value::Count(down as u32));
    }
    let lacks_gpudirect =
        !ports.is_empty() && ports.iter().all(|port| port.gpudirect == Some(false));
    if lacks_gpudirect && role != Role::Management {
        settings.set(Key::GpuDirect, Value::Flag(false));
    }
    let names = ports.iter().filter_map(|port| port.name.as_deref());
    let names: Vec<&str> = names
        .filter(|name| is_plain_name(name))
        .take(MOST_INTERFACES)
        .dedup()
        .collect();
    if !names.is_empty() {
        settings.set(Key::Interfaces, Value::text(names.join(",")));
    }
}

fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    name.len() <= LONGEST_INTERFACE_NAME && name.chars().all(is_plain)
}
