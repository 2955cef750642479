//! CPUs with fewer memory modules than channels.

use super::{Hit, Level, Node, Rule};
use crate::model::{DeviceId, Key, Kind, System};

pub const RULE: Rule = Rule {
    name: "memory-channels-empty",
    level: Level::Warning,
    what: "A CPU has memory channels without a module.",
    why: "Bandwidth depends on the number of channels, not on the capacity. A few large modules \
          are cheaper, and slower.",
    fix: "Buy the same capacity as one smaller module for each channel.",
    check,
    unseen: Some(unseen),
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    node.check_each(node.of_kind(Kind::Cpu), check_cpu)
}

fn check_cpu(node: &Node, id: DeviceId) -> Option<Hit> {
    let device = node.graph.device(id);
    let cpu = device.cpu()?;
    let (filled, available) = (
        device.settings.count(Key::Channels)?,
        cpu.channels_available?,
    );
    if filled >= available {
        return None;
    }
    let problem = format!("{filled} of its {available} memory channels are filled");
    let hit = Hit::new(
        id,
        problem,
        "Fill every channel, with smaller modules if need be.",
    );
    let channel = cpu.memory.kind.and_then(|kind| kind.rate());
    let cost = channel.map(|channel| channel * f64::from(available - filled));
    Some(hit.costing(cost).at(device.settings.place(Key::Channels)))
}

fn unseen(system: &System) -> bool {
    system.header.is_captured
}
