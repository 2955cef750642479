//! `lldpcli show neighbors`, plain or with `-f keyvalue`, of any number of switches or hosts.
//!
//! ```text
//! leaf1: Interface:    swp1, via: LLDP, RID: 10, Time: 0 day, 17:08:27
//! leaf1:     SysName:      gpu01
//! leaf1:     PortID:       mac 00:01:00:00:09:00
//! leaf1:     PortDescr:    ens3
//! ```
//!
//! The list does not name the device that it is of. That comes from a prefix, as pdsh and clush
//! write it, from a prompt or heading, or from the output of `lldpcli show chassis` before it.

use std::path::Path;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use crate::input::fabric::draft::Draft;
use crate::input::fabric::named::{self, NamedCable};
use crate::input::{Problem, source};
use crate::model::fabric::{DumpFormat, Mode};
use crate::model::refine::group_by;
use crate::units::BadValue;

pub const READER: Reader = Reader {
    format: DumpFormat::Lldp,
    is_own: |line| line.contains("LLDP") && matches!(fact(line), Some((_, Fact::Interface(_)))),
    read,
};

/// The ports by which switches are managed, in lower case.
const MANAGEMENT_PORTS: [&str; 5] = ["eth0", "mgmt", "management", "em0", "fxp0"];

enum Fact<'a> {
    /// A neighbour begins.
    Interface(&'a str),
    /// The device's own chassis begins.
    LocalChassis,
    Name(&'a str),
    OwnName(&'a str),
    PortName(&'a str),
    /// A MAC address, or a number that means something only to the neighbour.
    PortId(&'a str),
    PortDescription(&'a str),
}

#[derive(Default, Clone, Copy)]
struct Neighbour<'a> {
    own: &'a str,
    own_port: &'a str,
    name: Option<&'a str>,
    port_name: Option<&'a str>,
    port_id: Option<&'a str>,
    port_description: Option<&'a str>,
    line: &'a str,
}

/// What the lines with one prefix have said so far.
#[derive(Default)]
struct Speaker<'a> {
    name: Option<&'a str>,
    neighbour: Option<usize>,
}

fn read(draft: &mut Draft) -> Result<(), Problem> {
    let neighbours = neighbours(draft)?;
    let is_whole = |it: &&Neighbour| it.port().is_some();
    let cut = neighbours.iter().filter(|it| !is_whole(it));
    draft.bad_lines.extend(cut.map(|neighbour| neighbour.line));
    let whole = neighbours.iter().filter(is_whole);
    let on_ports = group_by(whole, |it| (it.own, it.own_port));
    let direct = on_ports
        .into_iter()
        .filter_map(only_neighbour)
        .collect_vec();
    let listed = direct
        .iter()
        .filter_map(|it| Some(((it.own, it.name?), it.port_name.is_some())));
    let names_its_port: FxHashMap<(&str, &str), bool> = listed.collect();
    let mut cables = Vec::new();
    for neighbour in direct {
        let (Some(name), Some(port)) = (neighbour.name, neighbour.port()) else {
            continue;
        };
        // Where both list it, one that gives no name for the far port might give another than its own.
        let opposite = names_its_port.get(&(name, neighbour.own));
        let yields = opposite.is_some_and(|&is_named| is_named || name < neighbour.own);
        if neighbour.port_name.is_some() || !yields {
            let ends = [(neighbour.own, neighbour.own_port), (name, port)];
            cables.push(NamedCable {
                ends: ends.map(|(name, port)| (name.to_owned(), port.to_owned())),
                mode: Mode::default(),
                line: neighbour.line,
            });
        }
    }
    named::connect(draft, without_management(cables))
}

fn neighbours<'a>(draft: &Draft<'a>) -> Result<Vec<Neighbour<'a>>, Problem> {
    let source = draft.source;
    let stem = Path::new(&source.name)
        .file_stem()
        .and_then(|it| it.to_str());
    let stem = stem.filter(|_| source.is_file);
    let mut speakers: FxHashMap<&str, Speaker> = FxHashMap::default();
    let mut neighbours: Vec<Neighbour> = Vec::new();
    for line in draft.text().lines().map(str::trim) {
        let Some((prefix, fact)) = fact(line) else {
            if let Some(name) = heading(line) {
                speakers.insert(
                    "",
                    Speaker {
                        name: Some(name),
                        neighbour: None,
                    },
                );
            }
            continue;
        };
        let speaker = speakers.entry(prefix).or_default();
        match (fact, speaker.neighbour.map(|index| &mut neighbours[index])) {
            (Fact::Interface(own_port), _) => {
                let own = speaker
                    .name
                    .or((!prefix.is_empty()).then_some(prefix))
                    .or(stem);
                let own = own.ok_or_else(|| draft.problem(nobody_speaks(), line))?;
                speaker.neighbour = Some(neighbours.len());
                let own = without_domain(own);
                neighbours.push(Neighbour {
                    own,
                    own_port,
                    line,
                    ..Neighbour::default()
                });
            }
            (Fact::LocalChassis, _) => speaker.neighbour = None,
            (Fact::OwnName(name), _) | (Fact::Name(name), None) => speaker.name = Some(name),
            (Fact::Name(name), Some(it)) => it.name = Some(without_domain(name)),
            (Fact::PortName(name), Some(it)) => it.port_name = Some(name),
            (Fact::PortId(id), Some(it)) => it.port_id = Some(id),
            (Fact::PortDescription(text), Some(it)) => it.port_description = Some(text),
            (_, None) => {}
        }
    }
    Ok(neighbours)
}

fn nobody_speaks() -> BadValue {
    BadValue::new("nothing says whose neighbour this is").help(
        "collect with `pdsh -w HOSTS lldpcli show neighbors`, or run `lldpcli show chassis` first",
    )
}

/// What a line says, and the name before it, which is empty if there is none.
fn fact(line: &str) -> Option<(&str, Fact<'_>)> {
    let bare = |text| plain_fact(text).or_else(|| key_and_value(text));
    if let Some(fact) = bare(line) {
        return Some(("", fact));
    }
    let (prefix, rest) = line.split_once(':')?;
    let is_a_name = !prefix.contains([' ', '#']);
    Some((prefix, bare(rest.trim()).filter(|_| is_a_name)?))
}

fn plain_fact(line: &str) -> Option<Fact<'_>> {
    let (key, value) = line.split_once(':')?;
    let value = value.trim();
    Some(match key {
        "Interface" => Fact::Interface(value.split_once(", via:")?.0),
        "Local chassis" => Fact::LocalChassis,
        "SysName" => Fact::Name(value),
        "PortDescr" => Fact::PortDescription(value),
        "PortID" => match value.split_once(' ')? {
            ("ifname", name) => Fact::PortName(name.trim()),
            (_, id) => Fact::PortId(id.trim()),
        },
        _ => return None,
    })
}

/// `lldp.swp1.chassis.name=gpu01`.
fn key_and_value(line: &str) -> Option<Fact<'_>> {
    let (key, value) = line.split_once('=')?;
    if key == "local-chassis.chassis.name" {
        return Some(Fact::OwnName(value));
    }
    let (rest, last) = key.strip_prefix("lldp.")?.rsplit_once('.')?;
    Some(match (rest.rsplit('.').next()?, last) {
        (_, "via") => Fact::Interface(rest),
        ("chassis", "name") => Fact::Name(value),
        ("port", "ifname") => Fact::PortName(value),
        ("port", "mac" | "local") => Fact::PortId(value),
        ("port", "descr") => Fact::PortDescription(value),
        _ => return None,
    })
}

/// The name in `me@leaf1:~$`, `==> leaf1.txt <==` or `=== leaf1 ===`.
fn heading(line: &str) -> Option<&str> {
    if source::is_prompt(line) {
        return line
            .split_once('@')?
            .1
            .split([':', ' ', '$', '#', ']'])
            .next();
    }
    let name = line.strip_prefix("==")?.trim_matches(['=', '>', '<', ' ']);
    name.rsplit('/').next().filter(|name| !name.is_empty())
}

fn without_domain(name: &str) -> &str {
    match name.split_once('.') {
        Some((first, _)) if first.parse::<u8>().is_err() => first,
        _ => name,
    }
}

impl<'a> Neighbour<'a> {
    /// Linux gives a MAC address as the id, and the interface's name as the description.
    fn port(&self) -> Option<&'a str> {
        let is_a_name = |text: &&str| !text.is_empty() && !text.contains(' ');
        let described = self.port_description.filter(is_a_name);
        self.port_name.or(described).or(self.port_id)
    }
}

/// A card's firmware speaks beside its host, without a name. Several names are a shared segment.
fn only_neighbour<'a>(on_a_port: Vec<&Neighbour<'a>>) -> Option<Neighbour<'a>> {
    let named = on_a_port.into_iter().filter(|it| it.name.is_some());
    named.unique_by(|it| it.name).exactly_one().ok().copied()
}

/// A switch that other switches' management ports lead to is no part of the fabric.
fn without_management(mut cables: Vec<NamedCable>) -> Vec<NamedCable> {
    let switches = named::switches(&cables);
    let mut managers = FxHashSet::default();
    for cable in &cables {
        for (side, (name, port)) in cable.ends.iter().enumerate() {
            let port = port.to_lowercase();
            let is_for_management = MANAGEMENT_PORTS.iter().any(|it| port.starts_with(it));
            if is_for_management && switches.contains(name.as_str()) {
                managers.insert(cable.ends[1 - side].0.clone());
            }
        }
    }
    cables.retain(|cable| !cable.ends.iter().any(|(name, _)| managers.contains(name)));
    cables
}
