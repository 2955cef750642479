//! Cards in slots that are slower or narrower than they are.

use super::{Hit, Level, Node, Rule};
use crate::model::{DeviceId, Key, Kind, LinkLayer, Role};

pub const RULE: Rule = Rule {
    name: "link-below-device",
    level: Level::Note,
    what: "A card could use a faster or wider PCIe link than its slot gives it.",
    why: "Nothing is broken: a Gen5 card in a Gen4 slot runs at Gen4 by design. But part of what \
        the card can do is out of reach. Where a capture shows only the running speed, the link \
        may be degraded instead.",
    fix: "Move the card to a better slot, if the server has one.",
    check,
    needs_physical_tree: true,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    node.check_each(node.devices(), check_card)
}

fn check_card(node: &Node, id: DeviceId) -> Option<Hit> {
    let device = node.graph.device(id);
    let is_card = matches!(device.kind(), Kind::Gpu | Kind::Nic | Kind::Nvme);
    if !is_card || device.role() == Some(Role::Management) {
        return None;
    }
    // A card with a second way to its host is not held back by one slot.
    let [link] = node.links_of(id, LinkLayer::Pcie)[..] else {
        return None;
    };
    if link.assumed || !node.links_of(id, LinkLayer::Host).is_empty() {
        return None;
    }
    let slot = link.capable;
    let own = device.pcie()?.at_width(slot.width);
    let lost = own.rate()? - slot.rate()?;
    if lost.gb_per_s() <= 0.0 {
        return None;
    }
    // A capture that shows no limits gives the running speed as the slot's too.
    let is_only_seen_running =
        node.system.header.is_captured && link.settings.link(Key::Trained) == Some(link.slot);
    let hit = if is_only_seen_running {
        let next = "That is a slower slot or a degraded link; `sudo lspci -vvv` tells which.";
        Hit::new(id, format!("a {own} card runs at {slot}"), next)
    } else {
        let next = "That is by design; a better slot would make it faster.";
        Hit::new(id, format!("a {own} card runs at its slot's {slot}"), next)
    };
    Some(hit.costing(lost))
}
