//! Links and switches that did not follow a part when it was swapped.

use super::{Hit, Level, Node, Rule};
use crate::catalog::boards;
use crate::model::{DeviceId, Family, Key, Kind, LinkLayer};

pub const RULE: Rule = Rule {
    name: "board-of-other-part",
    level: Level::Note,
    what: "The links or NVSwitches around a part belong to a board for a different part.",
    why: "Swapping a part keeps the slots, the links between sockets and the number of \
        NVSwitches. Scale-up links follow only when all GPUs of a node change. The figures are \
        for the board as described, which may not be the one that the new part is sold on.",
    fix: "Set the links' `type`, or start from a built-in that has the part.",
    check,
    ..Rule::BASE
};

const SET_THE_TYPE: &str = "Set the links' `type` if the board changes too.";

fn check(node: &Node) -> Vec<Hit> {
    // A machine that exists has the board that it has.
    if node.system.header.is_captured {
        return Vec::new();
    }
    let mut hits = node.check_each(node.gpus(), slower_xgmi);
    hits.extend(node.check_each(node.of_kind(Kind::Cpu), socket_links_of_another_maker));
    hits.extend(node.check_each(node.of_kind(Kind::PcieSwitch), older_uplink));
    hits.extend(spare_switches(node));
    hits
}

/// NVLinks of another generation do not work at all, which `nvlinks-exceeded` reports.
fn slower_xgmi(node: &Node, gpu: DeviceId) -> Option<Hit> {
    let own = node
        .graph
        .device(gpu)
        .settings
        .link(Key::Xgmi)?
        .with_width(1);
    let mut links = node.links_of(gpu, LinkLayer::Fabric).into_iter();
    let slower =
        links.find(|link| link.family() == Family::Xgmi && link.slot.rate() < own.rate())?;
    let problem = format!(
        "its links are still {}, though it supports {own}",
        slower.slot
    );
    Some(Hit::new(gpu, problem, SET_THE_TYPE))
}

fn socket_links_of_another_maker(node: &Node, cpu: DeviceId) -> Option<Hit> {
    let device = node.graph.device(cpu);
    let foreign = match device.settings.text(Key::Vendor)? {
        "intel" => Family::Xgmi,
        "amd" => Family::Socket,
        _ => return None,
    };
    let mut links = node.links_of(cpu, LinkLayer::Socket).into_iter();
    // A plain `socket link` has no rate, and fits any maker.
    let link = links.find(|link| link.family() == foreign && link.slot.rate().is_some())?;
    let problem = format!(
        "the sockets are still joined by {}, which the {} does not have",
        link.slot,
        device.part()?
    );
    Some(Hit::new(cpu, problem, SET_THE_TYPE))
}

/// Cards in older slots are the matter of `link-below-device`.
fn older_uplink(node: &Node, switch: DeviceId) -> Option<Hit> {
    let graph = node.graph;
    let step = *node.way_to_cpu(switch)?.first()?;
    let uplink = graph.link(step.link()?);
    let [own, above] = [switch, step.head(graph)].map(|end| graph.device(end).pcie());
    let both_allow = own?.lane.lowest(above?.lane).with_width(uplink.slot.width);
    let (rate, possible) = (uplink.slot.rate()?, both_allow.rate()?);
    if !rate.below(possible) {
        return None;
    }
    let problem = format!(
        "its uplink is still {}, though both ends support {both_allow}",
        uplink.slot
    );
    Some(Hit::new(switch, problem, SET_THE_TYPE).costing(possible - rate))
}

/// Too few are the matter of `board-incomplete`.
fn spare_switches(node: &Node) -> Option<Hit> {
    let (gpus, switches) = (node.gpus(), node.of_kind(Kind::NvSwitch));
    let part = node.graph.device(*gpus.first()?).part()?;
    let board = boards::with_gpu(part).find(|board| board.gpus == gpus.len())?;
    let usual = board.switches.as_ref()?;
    let has_the_usual_chip = node.graph.device(*switches.first()?).part() == Some(&usual.part);
    if !has_the_usual_chip || switches.len() <= usual.count {
        return None;
    }
    let problem = format!(
        "there are {} NVSwitches, where the {} has {}",
        switches.len(),
        board.name,
        usual.count
    );
    let next = "The rates hold, but the failure of one would cost more than is shown.";
    Some(Hit::on(switches, problem, next))
}
