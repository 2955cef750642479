//! Writes a description as a person would: one table for devices that are alike, ranges for links.

mod links;
mod syntax;

use itertools::Itertools;
use syntax::{comment, name_ranges, quoted, shared_keys, stem, strings, table_header};

use super::description::{Description, DeviceEntry};
use super::machine::Machine;
use crate::input::{FORMAT, LISTED_KEYS};
use crate::model::{Kind, Named};

pub fn toml(name: &str, machine: &Machine, description: &Description) -> String {
    let mut out = opening_comments(machine);
    out += &top_level_keys(name, machine, description);
    for &kind in Kind::ALL {
        let devices: Vec<&DeviceEntry> = description
            .devices
            .iter()
            .filter(|device| device.kind == kind)
            .collect();
        // The file's order is the devices' order, so only neighbours share a table.
        for alike in devices.chunk_by(|a, b| are_alike(a, b)) {
            out += &device_table(alike);
        }
    }
    out += &links::tables(&description.links);
    out
}

fn opening_comments(machine: &Machine) -> String {
    let mut out = comment(&format!(
        "Imported from {}. What the capture does not show is marked assumed or unknown.",
        machine.origin
    ));
    for conflict in &machine.conflicts {
        let stop = if conflict.ends_with('?') { "" } else { "." };
        out += &comment(&format!("Conflict: {conflict}{stop}"));
    }
    out
}

fn top_level_keys(name: &str, machine: &Machine, description: &Description) -> String {
    let is_unfit = |c: char| c.is_control() || c == '`' || c == char::REPLACEMENT_CHARACTER;
    let name = quoted(&name.replace(is_unfit, ""));
    let mut out = format!("\nformat = {FORMAT}\nname = {name}\ncaptured = true\n");
    if !machine.is_complete {
        out += "partial = true\n";
    }
    if machine.is_virtual {
        out += "virtual = true\n";
    }
    let (failed, unlisted) = (&description.failed, &description.unlisted);
    let why = match (failed.is_empty(), unlisted.is_empty()) {
        (true, true) => None,
        (false, true) => Some("These have fallen off the PCIe bus."),
        (true, false) => Some("Their driver does not list these."),
        (false, false) => {
            Some("These have fallen off the PCIe bus, or their driver does not list them.")
        }
    };
    if let Some(why) = why {
        let ids = failed
            .iter()
            .chain(unlisted)
            .map(|id| quoted(id))
            .join(", ");
        out += &comment(why);
        out += &format!("fail = [{ids}]\n");
    }
    out
}

fn are_alike(a: &DeviceEntry, b: &DeviceEntry) -> bool {
    stem(&a.id) == stem(&b.id)
        && a.comment == b.comment
        && shared_keys(&a.settings) == shared_keys(&b.settings)
}

fn device_table(alike: &[&DeviceEntry]) -> String {
    let first = alike[0];
    let ids: Vec<&str> = alike.iter().map(|device| device.id.as_str()).collect();
    let mut out = table_header(first.kind.name(), first.comment.as_deref());
    out += &format!("id = {}\n", name_ranges(&ids));
    out += &shared_keys(&first.settings);
    for key in LISTED_KEYS {
        if alike.iter().any(|device| device.settings.has(key)) {
            let values: Vec<&str> = alike
                .iter()
                .map(|device| device.settings.text(key).unwrap_or_default())
                .collect();
            out += &format!("{} = {}\n", key.name(), strings(&values));
        }
    }
    out
}
