//! What a reader has seen so far. Most dumps show each cable from both ends, and here the two
//! become one.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::naming;
use crate::input::{Problem, limits};
use crate::model::fabric::{DumpFormat, Flaw, Mode};
use crate::model::{Place, Source};
use crate::units::BadValue;

/// At most, counting each plane as a port.
const PORTS_OF_A_CARD: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Switch,
    Adapter,
    Router,
}

/// What tells a device from all others of its kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Guid(u64),
    Name(String),
}

pub struct Device {
    pub kind: Kind,
    pub guid: Option<u64>,
    pub description: String,
    /// The host and the device in it, where the format gives them apart.
    pub in_host: Option<(String, String)>,
}

/// A device by its index, and one of its ports.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Plug {
    pub device: usize,
    pub port: Option<String>,
}

impl Plug {
    pub fn numbered(device: usize, port: u32) -> Self {
        let port = Some(port.to_string());
        Self { device, port }
    }
}

/// What a line says of a link, besides its ends.
#[derive(Debug, Clone, Copy, Default)]
pub struct State {
    pub mode: Mode,
    pub could_be: Option<Mode>,
    pub is_inactive: bool,
}

impl State {
    pub fn running(mode: Mode) -> Self {
        Self {
            mode,
            ..Self::default()
        }
    }

    /// Where the two ends disagree, the link runs at the lower rate.
    fn absorb(&mut self, other: Self) {
        let is_lower = match (other.mode.rate, self.mode.rate) {
            (Some(other), Some(own)) => other.below(own),
            (other, _) => other.is_some(),
        };
        if is_lower {
            self.mode = other.mode;
        }
        self.could_be = self.could_be.or(other.could_be);
        self.is_inactive |= other.is_inactive;
    }
}

pub struct Wire {
    /// The end that listed it first comes first.
    pub ends: [Plug; 2],
    pub state: State,
    pub is_listed_by_both: bool,
    pub span: Range<usize>,
}

pub struct Draft<'a> {
    pub source: &'a Arc<Source>,
    pub format: DumpFormat,
    pub devices: Vec<Device>,
    pub wires: Vec<Wire>,
    /// Each with its hosts' adapters.
    pub blocks: Vec<(String, Vec<usize>)>,
    pub flaws: Vec<Flaw>,
    pub bad_lines: Vec<&'a str>,
    /// The device that the text speaks of last.
    pub last_listed: Option<usize>,
    by_key: FxHashMap<(Kind, Key), usize>,
    by_plug: FxHashMap<Plug, usize>,
    /// The ports of cards, by their own GUIDs or LIDs.
    card_ports: FxHashMap<(Key, u32), usize>,
    /// Each card with the numbers of its ports.
    cards: FxHashMap<Key, (usize, Vec<u32>)>,
}

impl<'a> Draft<'a> {
    pub fn new(source: &'a Arc<Source>, format: DumpFormat) -> Self {
        Self {
            source,
            format,
            devices: Vec::new(),
            wires: Vec::new(),
            blocks: Vec::new(),
            flaws: Vec::new(),
            bad_lines: Vec::new(),
            last_listed: None,
            by_key: FxHashMap::default(),
            by_plug: FxHashMap::default(),
            card_ports: FxHashMap::default(),
            cards: FxHashMap::default(),
        }
    }

    pub fn text(&self) -> &'a str {
        &self.source.text
    }

    /// `line` must be a part of the text.
    pub fn problem(&self, error: BadValue, line: &str) -> Problem {
        error.at(&Place::of_slice(self.source, line))
    }

    /// Finds the device, or adds it.
    pub fn device(&mut self, kind: Kind, key: Key, description: &str) -> usize {
        let guid = match key {
            Key::Guid(guid) => Some(guid),
            Key::Name(_) => None,
        };
        let next = self.devices.len();
        let index = *self.by_key.entry((kind, key)).or_insert(next);
        if index == next {
            self.devices.push(Device {
                kind,
                guid,
                description: String::new(),
                in_host: None,
            });
        }
        if self.devices[index].description.is_empty() {
            description
                .trim()
                .clone_into(&mut self.devices[index].description);
        }
        index
    }

    /// For formats that give the names of a host and its adapter apart.
    pub fn adapter_in(&mut self, host: &str, device: &str) -> usize {
        let key = Key::Name(format!("{host}\n{device}"));
        let index = self.device(Kind::Adapter, key, &format!("{host} {device}"));
        self.devices[index].in_host = Some((host.to_owned(), device.to_owned()));
        index
    }

    /// For formats that give only the GUID of a port. Two ports are of one card if they have its
    /// name, or else if their GUIDs are the card's plus their numbers.
    pub fn adapter_with_port(&mut self, guid: u64, port: u32, description: &str) -> usize {
        let card = Key::Guid(guid.wrapping_sub(port.into()));
        self.card_of(Key::Guid(guid), card, port, description)
    }

    /// For an adapter that only a switch's line names. Without a LID, each is a new one.
    pub fn adapter_at_lid(&mut self, lid: u32, port: u32, description: &str) -> usize {
        let serial = if lid == 0 { self.devices.len() } else { 0 };
        let own = Key::Name(format!("{lid} {serial} {description}"));
        self.card_of(own.clone(), own, port, description)
    }

    fn card_of(&mut self, own: Key, nameless_card: Key, port: u32, description: &str) -> usize {
        if let Some(&known) = self.card_ports.get(&(own.clone(), port)) {
            return known;
        }
        let card = match naming::host_and_device(description) {
            Some(_) => Key::Name(description.trim().to_owned()),
            None => nameless_card,
        };
        let index = match self.cards.get_mut(&card) {
            Some((index, ports)) if ports.len() < PORTS_OF_A_CARD && !ports.contains(&port) => {
                ports.push(port);
                *index
            }
            _ => {
                let index = self.device(Kind::Adapter, own.clone(), description);
                self.cards.insert(card, (index, vec![port]));
                index
            }
        };
        self.card_ports.insert((own, port), index);
        index
    }

    /// Adds the cable that `near` lists in `line`, unless the far end has listed it.
    pub fn connect(&mut self, ends: [Plug; 2], state: State, line: &str) -> Result<(), Problem> {
        let known = ends.iter().find_map(|end| self.by_plug.get(end));
        let Some(&known) = known else {
            return self.add(ends, state, line);
        };
        let wire = &mut self.wires[known];
        let is_reversed = wire.ends[0] == ends[1] && wire.ends[1] == ends[0];
        if !is_reversed && wire.ends != ends {
            return Err(self.two_cables_in_one_port(known, line));
        }
        wire.is_listed_by_both |= is_reversed;
        wire.state.absorb(state);
        Ok(())
    }

    fn add(&mut self, ends: [Plug; 2], state: State, line: &str) -> Result<(), Problem> {
        limits::DUMP_CABLES
            .check(self.wires.len() + 1)
            .and(limits::DUMP_DEVICES.check(self.devices.len()))
            .map_err(|error| self.problem(error, line))?;
        for end in ends.iter().filter(|end| end.port.is_some()) {
            self.by_plug.insert(end.clone(), self.wires.len());
        }
        self.wires.push(Wire {
            ends,
            state,
            is_listed_by_both: false,
            span: Place::of_slice(self.source, line).span,
        });
        Ok(())
    }

    fn two_cables_in_one_port(&self, known: usize, line: &str) -> Problem {
        let first = Place::new(self.source, self.wires[known].span.clone()).line();
        let message = format!("this cable shares a port with another one, in line {first}");
        let error = BadValue::new(message)
            .help("a port has one cable; if the file holds two dumps of the fabric, keep only one");
        self.problem(error, line)
    }
}
