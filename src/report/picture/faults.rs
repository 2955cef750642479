//! What is broken, in words to put above the diagram.

use super::Picture;
use crate::analysis::question::outline::{Mark, Wire};
use crate::model::refine::group_by;
use crate::units::names;

/// The diagram marks the rest all the same.
const MOST_LINES: usize = 5;
const MOST_LINKS_NAMED: usize = 3;

pub struct Fault {
    pub mark: Mark,
    pub text: String,
}

/// The worst first. What a failed device does to its links is not listed again.
pub fn faults(picture: &Picture) -> Vec<Fault> {
    let outline = &picture.outline;
    let mut faults = Vec::new();
    let mut failed = outline.failed_nodes.clone();
    for block in &outline.blocks {
        failed.extend(block.failed.iter().map(|id| picture.in_full(block, id)));
    }
    if !failed.is_empty() {
        faults.push(Fault {
            mark: Mark::Failed,
            text: format!("Failed: {}", names::summary(&failed)),
        });
    }
    let wires = outline.wires.iter().filter(|wire| wire.has_own_fault);
    for alike in group_by(wires, |wire| (wire.mark, state(picture, wire))) {
        let mark = alike[0].mark;
        let verdict = if mark == Mark::Failed {
            "Down"
        } else {
            "Degraded"
        };
        let (links, state) = (link_names(picture, &alike), state(picture, alike[0]));
        faults.push(Fault {
            mark,
            text: format!("{verdict}: {links} ({state})"),
        });
    }
    faults.sort_by_key(|fault| fault.mark != Mark::Failed);
    if faults.len() > MOST_LINES {
        let rest = faults.split_off(MOST_LINES - 1);
        faults.push(Fault {
            mark: rest[0].mark,
            text: format!("{} more faults are marked in the diagram", rest.len()),
        });
    }
    faults
}

fn state(picture: &Picture, wire: &Wire) -> String {
    if wire.mark == Mark::Failed {
        return wire.hardware.to_string();
    }
    format!("{}, {}", wire.hardware, shortfall(picture, wire))
}

/// `16 GB/s instead of 64`.
pub fn shortfall(picture: &Picture, wire: &Wire) -> String {
    let rate = picture.rate(wire);
    match wire.healthy_rate {
        Some(healthy) => format!("{rate} instead of {}", picture.units.number(healthy)),
        None => rate,
    }
}

pub fn link_names(picture: &Picture, wires: &[&Wire]) -> String {
    let named = wires.iter().take(MOST_LINKS_NAMED);
    let names: Vec<String> = named.map(|wire| picture.name_of(wire)).collect();
    match wires.len() - names.len() {
        0 => names.join(", "),
        others => format!("{} and {others} more", names.join(", ")),
    }
}
