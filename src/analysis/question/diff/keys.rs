//! Which keys of a device are compared, how much each matters, and when it is not known.

use super::fact::Fact;
use super::property::{Observation, Rank, Subject};
use crate::catalog::parts;
use crate::model::{Device, Header, Key, Kind, Sort, Table, Value};

/// These say what the input shows, or are compared as part of something else.
const NOT_COMPARED: [Key; 7] = [
    Key::Announced,
    Key::Assumed,
    Key::Role,
    Key::Fabric,
    Key::PortsDown,
    Key::SpeedAssumed,
    Key::Unlisted,
];

pub fn observe(device: &Device, header: &Header) -> Vec<Observation> {
    Key::of(Table::Device(device.kind()))
        .filter(|key| !key.is_label() && !NOT_COMPARED.contains(key))
        .filter(|&key| !is_implied(device, key))
        .map(|key| observe_key(device, key, header))
        .collect()
}

/// A GPU's maker goes with its part, and its group is only a name, which routes give a meaning.
fn is_implied(device: &Device, key: Key) -> bool {
    device.kind() == Kind::Gpu && matches!(key, Key::Vendor | Key::PeerGroup)
}

fn observe_key(device: &Device, key: Key, header: &Header) -> Observation {
    let settings = &device.settings;
    let value = match settings.get(key) {
        Some(part) if key == Key::Part => {
            Fact::setting(chip_of_nic(device).as_ref().unwrap_or(part))
        }
        Some(value) => Fact::setting(value),
        None if key == Key::Part => Fact::Generic,
        None => Fact::NotGiven,
    };
    let is_default = header.is_captured && is_only_the_default(device, key);
    let is_guessed = matches!(key, Key::Speed | Key::Ports) && settings.is_true(Key::SpeedAssumed);
    let is_left_out = header.is_captured && !settings.has(key);
    Observation {
        subject: Subject::Key(Sort::of(device), key),
        rank: rank(device, key),
        value,
        is_unknown: settings.is_unknown(key) || is_default || is_guessed || is_left_out,
        is_default,
    }
}

/// No capture tells apart the cards that have one PCI id, so they differ only by their other keys.
fn chip_of_nic(device: &Device) -> Option<Value> {
    device.nic()?;
    let (vendor, product) = parts::pci_id_of(device.part()?)?;
    Some(Value::text(&parts::by_pci_id(vendor, product)?.id))
}

fn is_only_the_default(device: &Device, key: Key) -> bool {
    matches!(
        key,
        Key::PeerReach | Key::Peer | Key::GpuDirect | Key::Slots
    ) && device.part().is_none()
        && device.settings.place(key).is_none()
}

fn rank(device: &Device, key: Key) -> Rank {
    let matters_when_absent = matches!(key, Key::Part | Key::Speed | Key::Memory);
    if is_chosen_by_buyers(device.kind(), key) && (device.settings.has(key) || matters_when_absent)
    {
        Rank::Choice
    } else {
        Rank::Detail
    }
}

fn is_chosen_by_buyers(kind: Kind, key: Key) -> bool {
    match key {
        Key::Part | Key::Speed | Key::Acs | Key::Protocol | Key::Mtu => true,
        Key::PeerBandwidth | Key::Efficiency => true,
        Key::Memory | Key::Channels => kind == Kind::Cpu,
        Key::Ports => kind == Kind::Nic,
        _ => kind == Kind::Nvme,
    }
}
