//! `ibnetdiscover -p`: a line for each port. One that is down lacks the far half.
//!
//! ```text
//! SW  3  1 0x<guid> 4x QDR - CA  19  1 0x<guid> ( 'leaf1' - 'gpu01 HCA-1' )
//! ```

use super::Reader;
use super::scan::Scan;
use crate::input::Problem;
use crate::input::fabric::draft::{Draft, Key, Kind, Plug, State};
use crate::input::fabric::mode;
use crate::model::fabric::DumpFormat;

pub const READER: Reader = Reader {
    format: DumpFormat::IbnetdiscoverPorts,
    is_own: |line| port(&mut Scan(line)).is_some(),
    read,
};

const KINDS: [(&str, Kind); 3] = [
    ("SW", Kind::Switch),
    ("CA", Kind::Adapter),
    ("RT", Kind::Router),
];

struct Port {
    kind: Kind,
    number: u32,
    guid: u64,
}

fn read(draft: &mut Draft) -> Result<(), Problem> {
    for line in draft.text().lines().map(str::trim) {
        let mut scan = Scan(line);
        let Some(near) = port(&mut scan) else {
            if kind(&mut Scan(line)).is_some() {
                draft.bad_lines.push(line);
            }
            continue;
        };
        let mode = mode::of(mode::width(scan.word()), mode::speed(scan.word()));
        if let Some((far, [own_name, far_name])) = far_half(scan) {
            let ends = [plug(draft, &near, own_name), plug(draft, &far, far_name)];
            draft.last_listed = Some(ends[0].device);
            draft.connect(ends, State::running(mode), line)?;
        } else if scan.literal("'").is_none() {
            draft.bad_lines.push(line);
        } else if near.kind == Kind::Switch {
            let name = scan.0.strip_suffix('\'').unwrap_or(scan.0);
            draft.last_listed = Some(plug(draft, &near, name).device);
        }
    }
    Ok(())
}

fn kind(scan: &mut Scan) -> Option<Kind> {
    let word = scan.word();
    let (_, kind) = KINDS.iter().find(|(name, _)| *name == word)?;
    Some(*kind)
}

fn port(scan: &mut Scan) -> Option<Port> {
    let kind = kind(scan)?;
    let _lid = scan.number()?;
    Some(Port {
        kind,
        number: scan.number()?,
        guid: scan.guid()?,
    })
}

/// The far port, and the descriptions of both ends.
fn far_half(mut scan: Scan<'_>) -> Option<(Port, [&str; 2])> {
    scan.literal("-")?;
    let far = port(&mut scan)?;
    scan.until("'")?;
    let (names, _) = scan.0.rsplit_once('\'')?;
    let (near_name, far_name) = names.split_once("' - '")?;
    Some((far, [near_name, far_name]))
}

fn plug(draft: &mut Draft, port: &Port, description: &str) -> Plug {
    let device = match port.kind {
        Kind::Adapter => draft.adapter_with_port(port.guid, port.number, description),
        kind => draft.device(kind, Key::Guid(port.guid), description),
    };
    Plug::numbered(device, port.number)
}
