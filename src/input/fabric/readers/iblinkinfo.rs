//! `iblinkinfo`: a header for each node, and a line for each of its ports, down ones too.
//!
//! ```text
//! Switch: 0x<guid> MF0;leaf1:MQM8700/U1:
//!     3    1[  ] ==( 4X  53.125 Gbps Active/  LinkUp)==>  19  1[  ] "gpu01 mlx5_0" (Could be 4X )
//! ```
//!
//! The far end has no GUID, so it is found by its LID, port and description. With `-l` there are no
//! headers, and both ends have their GUIDs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::scan::Scan;
use crate::input::Problem;
use crate::input::fabric::draft::{Draft, Key, Kind, Plug, State};
use crate::input::fabric::{mode, naming};
use crate::model::fabric::{DumpFormat, Mode, Speed};

pub const READER: Reader = Reader {
    format: DumpFormat::Iblinkinfo,
    is_own: |line| line.contains(LINK_OPENS) && port_line(line, None).is_some(),
    read,
};

const LINK_OPENS: &str = "==(";
/// An adapter has no port with a higher number.
const LAST_ADAPTER_PORT: u32 = 4;

/// How the tool prints each speed: the signal rate of one lane, in Gb/s.
const SIGNAL_RATES: [(&str, Speed); 8] = [
    ("2.5", Speed::Sdr),
    ("5.0", Speed::Ddr),
    ("10.0", Speed::Qdr),
    ("14.0625", Speed::Fdr),
    ("25.78125", Speed::Edr),
    ("53.125", Speed::Hdr),
    ("106.25", Speed::Ndr),
    ("212.5", Speed::Xdr),
];

#[derive(Clone, Copy)]
struct Header<'a> {
    kind: Kind,
    guid: Option<u64>,
    description: &'a str,
}

#[derive(Clone, Copy)]
struct Port<'a> {
    /// Known only under a header.
    kind: Option<Kind>,
    guid: Option<u64>,
    address: Address<'a>,
}

/// All that every line shows of both its ends. A LID may be 0, so it is not enough alone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address<'a> {
    lid: u32,
    description: &'a str,
    number: u32,
}

struct PortLine<'a> {
    near: Port<'a>,
    /// `None` for a port that is down.
    link: Option<(Port<'a>, State)>,
    text: &'a str,
}

fn read(draft: &mut Draft) -> Result<(), Problem> {
    let lines = port_lines(draft);
    let mut ports = Ports::of(&lines);
    let own: Vec<usize> = lines
        .iter()
        .map(|it| ports.device(draft, it.near))
        .collect();
    draft.last_listed = own.last().copied();
    let mut waiting: FxHashMap<[Address; 2], Vec<usize>> = FxHashMap::default();
    let mut partners = vec![None; lines.len()];
    for (index, line) in lines.iter().enumerate() {
        let Some((far, _)) = line.link else { continue };
        let opposite = waiting.get_mut(&[far.address, line.near.address]);
        if let Some(partner) = opposite.and_then(Vec::pop) {
            (partners[index], partners[partner]) = (Some(partner), Some(index));
        } else {
            let ends = [line.near.address, far.address];
            waiting.entry(ends).or_default().push(index);
        }
    }
    for (index, line) in lines.iter().enumerate() {
        let Some((far, state)) = line.link else {
            continue;
        };
        let far_device = match partners[index] {
            Some(partner) if far.guid.is_none() => own[partner],
            _ => ports.device(draft, far),
        };
        let ends = [
            Plug::numbered(own[index], line.near.address.number),
            Plug::numbered(far_device, far.address.number),
        ];
        draft.connect(ends, state, line.text)?;
    }
    Ok(())
}

fn port_lines<'a>(draft: &mut Draft<'a>) -> Vec<PortLine<'a>> {
    let mut above = None;
    let mut lines = Vec::new();
    let mut seen = FxHashSet::default();
    for line in draft.text().lines().map(str::trim) {
        if let Some(found) = header(line) {
            above = Some(found);
        } else if line.contains(LINK_OPENS) {
            match port_line(line, above).filter(|it| it.near.guid.is_some()) {
                Some(found) if seen.insert((found.near.guid, line)) => lines.push(found),
                Some(_) => {}
                None => draft.bad_lines.push(line),
            }
        }
    }
    lines
}

fn header(line: &str) -> Option<Header<'_>> {
    let mut scan = Scan(line.strip_suffix(':')?);
    let (kind, guid) = match scan.word() {
        "Switch:" | "Switch" => (Kind::Switch, Some(scan.guid()?)),
        "CA:" => (Kind::Adapter, None),
        "Router:" | "RT:" => (Kind::Router, None),
        _ => return None,
    };
    Some(Header {
        kind,
        guid,
        description: scan.0.trim(),
    })
}

fn port_line<'a>(text: &'a str, above: Option<Header<'a>>) -> Option<PortLine<'a>> {
    let (near, rest) = text.split_once(LINK_OPENS)?;
    let (link, far) = rest.split_once("==>")?;
    let mut scan = Scan(near);
    let guid = scan.guid();
    let own_description = scan.quoted();
    let above = above.filter(|_| own_description.is_none());
    // Under a switch's header, a line with a GUID is of an adapter whose header is lost.
    let above = above.filter(|header| header.guid.is_some() != guid.is_some());
    let near = Port {
        kind: above.map(|header| header.kind),
        guid: guid.or(above.and_then(|header| header.guid)),
        address: Address {
            lid: scan.number()?,
            description: own_description
                .or(above.map(|it| it.description))
                .unwrap_or(""),
            number: scan.number()?,
        },
    };
    let link = if link.contains("LinkUp") {
        Some(link_to(link, far)?)
    } else {
        None
    };
    Some(PortLine { near, link, text })
}

fn link_to<'a>(link: &str, far: &'a str) -> Option<(Port<'a>, State)> {
    let mut scan = Scan(far);
    let (guid, lid, number) = (scan.guid(), scan.number()?, scan.number()?);
    let address = Address {
        lid,
        number,
        description: scan.quoted()?,
    };
    let mode = mode_in(link);
    let state = State {
        mode,
        could_be: could_be(mode, scan.0),
        is_inactive: !link.contains("Active"),
    };
    let kind = None;
    Some((
        Port {
            kind,
            guid,
            address,
        },
        state,
    ))
}

fn mode_in(text: &str) -> Mode {
    let words = || text.split([' ', '\t', '(', ')']);
    let by_signal = |word| Some(SIGNAL_RATES.iter().find(|(rate, _)| *rate == word)?.1);
    let is_fdr10 = text.contains("FDR10");
    let speed = is_fdr10
        .then_some(Speed::Fdr10)
        .or_else(|| words().find_map(by_signal));
    mode::of(words().find_map(mode::width), speed)
}

/// `(Could be 4X Could be 53.125 Gbps)`.
fn could_be(mode: Mode, remark: &str) -> Option<Mode> {
    let (_, hints) = remark.split_once("Could be")?;
    let hinted = mode_in(hints);
    let better = mode::of(hinted.width.or(mode.width), hinted.speed.or(mode.speed));
    (better.rate > mode.rate).then_some(better)
}

/// Finds the device of a port.
struct Ports<'a> {
    /// For each node, one of its ports, and whether it has others.
    numbers: FxHashMap<Name<'a>, (u32, bool)>,
    /// The switches under a header, for lines that give no GUID.
    switches: FxHashMap<(u32, &'a str), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Guid(u64),
    Lid(u32, &'a str),
}

impl<'a> Port<'a> {
    fn name(&self) -> Name<'a> {
        let by_lid = Name::Lid(self.address.lid, self.address.description);
        self.guid.map_or(by_lid, Name::Guid)
    }
}

impl<'a> Ports<'a> {
    fn of(lines: &[PortLine<'a>]) -> Self {
        let mut numbers = FxHashMap::default();
        for line in lines {
            for port in [Some(line.near), line.link.map(|(far, _)| far)]
                .into_iter()
                .flatten()
            {
                let number = port.address.number;
                let (first, has_others) = numbers.entry(port.name()).or_insert((number, false));
                *has_others |= *first != number;
            }
        }
        Self {
            numbers,
            switches: FxHashMap::default(),
        }
    }

    /// Each port of an adapter has its own GUID and LID, and those of a switch share theirs.
    fn kind(&self, port: Port) -> Kind {
        let Address {
            lid,
            description,
            number,
        } = port.address;
        let shares_its_name = self.numbers[&port.name()].1 && (port.guid.is_some() || lid != 0);
        let is_a_switch = shares_its_name
            || number > LAST_ADAPTER_PORT
            || naming::looks_like_a_switch(description);
        let guess = if is_a_switch {
            Kind::Switch
        } else {
            Kind::Adapter
        };
        port.kind.unwrap_or(guess)
    }

    fn device(&mut self, draft: &mut Draft, port: Port<'a>) -> usize {
        let Address {
            lid,
            description,
            number,
        } = port.address;
        match (self.kind(port), port.guid) {
            (Kind::Adapter, Some(guid)) => draft.adapter_with_port(guid, number, description),
            (kind, Some(guid)) => {
                let device = draft.device(kind, Key::Guid(guid), description);
                self.switches.insert((lid, description), device);
                device
            }
            (_, None) if let Some(&listed) = self.switches.get(&(lid, description)) => listed,
            (Kind::Adapter, None) => draft.adapter_at_lid(lid, number, description),
            (kind, None) => {
                draft.device(kind, Key::Name(format!("{lid} {description}")), description)
            }
        }
    }
}
