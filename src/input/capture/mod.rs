//! What real machines print, turned into a topology file in four steps:
//!
//! 1. `readers` turn each capture into a [`Machine`], which holds only what the capture shows.
//! 2. `merge` makes one machine of them.
//! 3. `describe` decides what that means, and marks what it has to guess.
//! 4. `write` prints the description as TOML.
//!
//! Every command reads that text, so a capture and its import cannot disagree.

mod describe;
mod description;
pub mod discover;
mod format;
#[cfg(test)]
pub mod fuzz;
mod machine;
mod merge;
mod pci;
mod readers;
mod unit;
mod write;
mod xml;

use std::sync::Arc;

pub use format::{Format, unknown_format};
use machine::Machine;

use super::{Error, limits};
use crate::model::Source;
use crate::units::BadValue;

/// What a user can say that a capture cannot.
#[derive(Debug, Clone, Default)]
pub struct Hints {
    pub format: Option<Format>,
    pub gpu: Option<String>,
    pub cpu: Option<String>,
    pub nic: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Imported {
    pub toml: String,
    /// Where captures disagree with each other or with a flag, and what was taken.
    pub conflicts: Vec<String>,
}

/// Reads captures of one machine.
pub fn import_as(name: &str, sources: &[Arc<Source>], hints: &Hints) -> Result<Imported, Error> {
    let machines = format::read_all(sources, hints.format)?;
    merge::check_one_machine(&machines)?;
    to_topology(name, machines, hints)
}

fn to_topology(name: &str, machines: Vec<Machine>, hints: &Hints) -> Result<Imported, Error> {
    let most_units = machines.iter().map(|machine| machine.units.len()).max();
    limits::NODE_DEVICES.check(most_units.unwrap_or(0))?;
    let mut machine = merge::merge(machines);
    if machine.units.is_empty() && machine.sockets.is_empty() {
        return Err(no_devices(name).into());
    }
    let description = describe::describe(&mut machine, hints)?;
    Ok(Imported {
        toml: write::toml(name, &machine, &description),
        conflicts: machine.conflicts,
    })
}

fn no_devices(name: &str) -> BadValue {
    let message =
        format!("`{name}` shows no device that can be recognised as a GPU, a NIC or a drive");
    BadValue::new(message).help(
        "if it has only addresses, as a bare `lspci -t` or an NCCL file of bus ids does, \
         add `lspci -nn`: topo import FILE lspci.txt",
    )
}
