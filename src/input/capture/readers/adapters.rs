//! What the readers of `ibstat`, `ibstatus` and `ibv_devinfo` share.

use std::sync::Arc;

use super::{after, damaged, nothing_found};
use crate::input::capture::machine::Machine;
use crate::input::capture::unit::{Port, Unit};
use crate::input::{Problem, limits};
use crate::model::{Kind, Protocol, Source};
use crate::units::{BadValue, Bandwidth, names};

const MOST_GIGABITS: f64 = 1e5;

#[derive(Clone, Copy)]
pub enum Tool {
    Ibstat,
    Ibstatus,
    IbvDevinfo,
}

impl Tool {
    const ALL: [Self; 3] = [Self::Ibstat, Self::Ibstatus, Self::IbvDevinfo];

    pub fn is_in(self, text: &str) -> bool {
        text.lines()
            .any(|line| self.name_in(content(line)).is_some())
    }

    /// The device whose listing the line opens.
    fn name_in(self, line: &str) -> Option<&str> {
        match self {
            // CA 'mlx5_0'
            Self::Ibstat => after(line, "CA '")?.strip_suffix('\''),
            // Infiniband device 'mlx5_0' port 1 status:
            Self::Ibstatus => Some(after(line, "Infiniband device '")?.split_once('\'')?.0),
            // hca_id: mlx5_0
            Self::IbvDevinfo => after(line, "hca_id:")?.split_whitespace().next(),
        }
    }
}

/// An RDMA device, and the lines that its listing has.
pub struct Listing<'a> {
    pub name: &'a str,
    pub heading: &'a str,
    pub fields: Vec<Field<'a>>,
}

/// `Link layer: InfiniBand`
pub struct Field<'a> {
    /// In lower case.
    pub label: String,
    pub value: &'a str,
    pub line: &'a str,
}

impl Listing<'_> {
    pub fn new_port(&self) -> Port {
        Port {
            name: Some(self.name.to_owned()),
            ..Port::default()
        }
    }
}

/// Without indentation and the quote marks of mail.
fn content(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>']).trim_end()
}

/// A listing runs from its heading to the next one, of whichever tool.
fn listings(text: &str, tool: Tool) -> Vec<Listing<'_>> {
    let mut listings = Vec::new();
    let mut is_open = false;
    for line in text.lines().map(content).filter(|line| !line.is_empty()) {
        if let Some(name) = tool.name_in(line) {
            listings.push(Listing {
                name,
                heading: line,
                fields: Vec::new(),
            });
            is_open = true;
        } else if Tool::ALL.iter().any(|other| other.name_in(line).is_some()) {
            is_open = false;
        } else if let Some(listing) = listings.last_mut().filter(|_| is_open)
            && let Some((label, value)) = line.split_once(':')
        {
            listing.fields.push(Field {
                label: label.to_lowercase(),
                value: value.trim(),
                line,
            });
        }
    }
    listings
}

/// A machine of a NIC for each listing. `read` fills it in.
pub fn machine(
    source: &Arc<Source>,
    tool: Tool,
    read: fn(&Arc<Source>, &Listing, &mut Unit) -> Result<(), Problem>,
) -> Result<Machine, Problem> {
    let listings = listings(&source.text, tool);
    let mut nics: Vec<(&Listing, Unit)> = Vec::new();
    for listing in &listings {
        let mut nic = Unit::new(Kind::Nic);
        read(source, listing, &mut nic)?;
        let at_heading = |message: String| damaged(source, listing.heading, message);
        match nics
            .iter_mut()
            .find(|(known, _)| known.name == listing.name)
        {
            None => nics.push((listing, nic)),
            // ibstatus has a listing for each port.
            Some((first, known)) if first.heading != listing.heading => {
                known.ports.extend(nic.ports)
            }
            Some((_, known)) if nic.ports.iter().all(|port| known.ports.contains(port)) => {}
            Some(_) => {
                return Err(at_heading(format!(
                    "`{}` is listed a second time, and differs; give each machine a file of its own",
                    listing.name
                )));
            }
        }
        limits::NODE_DEVICES
            .check(nics.len())
            .map_err(|error| at_heading(error.message))?;
    }
    if nics.is_empty() {
        return Err(nothing_found(source, "listing of an RDMA adapter"));
    }
    // The tools sort mlx5_10 before mlx5_2.
    nics.sort_by_key(|(listing, _)| names::stem_and_number(listing.name).1);
    Ok(Machine {
        units: nics.into_iter().map(|(_, nic)| nic).collect(),
        ..Machine::default()
    })
}

pub fn cut_short(source: &Arc<Source>, line: &str) -> Problem {
    damaged(source, line, "this adapter's listing was cut short")
}

/// `None` for `Unknown` or `Unspecified`, as EFA has it. Old tools print `IB`.
pub fn protocol(link_layer: &str) -> Option<Protocol> {
    match link_layer.to_ascii_lowercase().as_str() {
        "infiniband" | "ib" => Some(Protocol::InfiniBand),
        "ethernet" => Some(Protocol::Roce),
        _ => None,
    }
}

/// From a number of Gb/s and whatever follows it. A port that is down still prints a rate.
pub fn speed(port: &Port, rate: &str) -> Result<Option<Bandwidth>, BadValue> {
    let number = rate.split_whitespace().next().unwrap_or_default();
    let gigabits = number
        .parse()
        .ok()
        .filter(|gigabits| (0.0..MOST_GIGABITS).contains(gigabits))
        .ok_or_else(|| BadValue::new("this rate is not a number"))?;
    if port.is_down || gigabits < 1.0 {
        return Ok(None);
    }
    Ok(Some(Bandwidth::from_gbit_per_s(gigabits)))
}
