//! NICs that are described as faster than their part.

use super::{Hit, Level, Node, Rule};
use crate::model::DeviceId;
use crate::units::number::plain;

pub const RULE: Rule = Rule {
    name: "speed-above-part",
    level: Level::Note,
    what: "A NIC's `speed` is above what its part can do.",
    why: "The figures take the speed as given, as for a faster card in the same slot. That card is \
        not the part that the description names.",
    fix: "Name the part that has this speed.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    node.check_each(node.devices(), check_nic)
}

fn check_nic(node: &Node, id: DeviceId) -> Option<Hit> {
    let device = node.graph.device(id);
    let nic = device.nic()?;
    let (top_speed, speed) = (nic.lifted_from?, nic.speed?);
    let problem = format!(
        "figures use {} Gb/s, but a {} supports at most {}",
        plain(speed.gbit_per_s()),
        device.part()?,
        plain(top_speed.gbit_per_s())
    );
    Some(Hit::new(
        id,
        problem,
        "That needs another card: see `topo list parts`.",
    ))
}
