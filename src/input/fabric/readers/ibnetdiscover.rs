//! `ibnetdiscover`: a header for each node, and under it a line for each port that is up.
//!
//! ```text
//! Switch  41 "S-<guid>"                # "MF0;leaf1:MQM8700/U1" enhanced port 0 lid 3 lmc 0
//! [1]     "H-<guid>"[1](<port guid>)   # "gpu01 mlx5_0" lid 19 4xHDR
//! ```

use super::Reader;
use super::scan::Scan;
use crate::input::Problem;
use crate::input::fabric::draft::{Draft, Key, Kind, Plug, State};
use crate::input::fabric::mode;
use crate::model::fabric::{DumpFormat, Mode};

pub const READER: Reader = Reader {
    format: DumpFormat::Ibnetdiscover,
    is_own: |line| header(line).is_some(),
    read,
};

const HEADERS: [&str; 4] = ["Switch", "Ca", "Hca", "Rt"];

struct Node<'a> {
    kind: Kind,
    guid: u64,
    description: &'a str,
}

struct PortLine<'a> {
    port: u32,
    far: Node<'a>,
    far_port: u32,
    mode: Mode,
}

fn read(draft: &mut Draft) -> Result<(), Problem> {
    let mut near = None;
    for line in draft.text().lines().map(str::trim) {
        if let Some(node) = header(line) {
            near = Some(draft.device(node.kind, Key::Guid(node.guid), node.description));
            draft.last_listed = near;
        } else if line.starts_with("vendid=") || line.starts_with("sysimgguid=") {
            // Should the next header be damaged, its ports are not this node's.
            near = None;
        } else if starts_with_a_port(line) {
            let (Some(near), Some(found)) = (near, port_line(line)) else {
                draft.bad_lines.push(line);
                continue;
            };
            let far = found.far;
            let far = draft.device(far.kind, Key::Guid(far.guid), far.description);
            let ends = [
                Plug::numbered(near, found.port),
                Plug::numbered(far, found.far_port),
            ];
            draft.connect(ends, State::running(found.mode), line)?;
        }
    }
    Ok(())
}

fn header(line: &str) -> Option<Node<'_>> {
    let mut scan = Scan(HEADERS.iter().find_map(|word| line.strip_prefix(word))?);
    scan.number()?;
    scan.literal("\"")?;
    let (kind, guid) = id(&mut scan)?;
    Some(Node {
        kind,
        guid,
        description: scan.quoted().unwrap_or_default(),
    })
}

/// `S-<guid>"`.
fn id(scan: &mut Scan) -> Option<(Kind, u64)> {
    let kind = match scan.until("-")? {
        "S" => Kind::Switch,
        "H" => Kind::Adapter,
        "R" => Kind::Router,
        _ => return None,
    };
    let guid = scan.hexadecimal()?;
    scan.literal("\"")?;
    Some((kind, guid))
}

/// A prompt or a time stamp may start with a bracket too.
fn starts_with_a_port(line: &str) -> bool {
    let mut scan = Scan(line);
    let has_number = scan.literal("[").and_then(|()| scan.number()).is_some();
    has_number && (scan.0.is_empty() || scan.0.starts_with(']'))
}

fn port_line(line: &str) -> Option<PortLine<'_>> {
    let mut scan = Scan(line);
    scan.literal("[")?;
    let port = scan.number()?;
    scan.until("\"")?;
    let (kind, guid) = id(&mut scan)?;
    scan.literal("[")?;
    let far_port = scan.number()?;
    scan.literal("]")?;
    let description = scan.quoted().unwrap_or_default();
    let mode = scan.0.split_whitespace().find_map(mode::joined);
    Some(PortLine {
        port,
        far: Node {
            kind,
            guid,
            description,
        },
        far_port,
        mode: mode.unwrap_or_default(),
    })
}
