use super::{Hit, Level, Node, Rule};
use crate::model::{Kind, Plane, Role};

pub const RULE: Rule = Rule {
    name: "link-below-device",
    level: Level::Note,
    what: "A card could use a faster or wider PCIe link than its slot gives it.",
    why: "Nothing is broken: a Gen5 card in a Gen4 slot runs at Gen4 by design. But part of what the card can do \
        is out of reach.",
    fix: "Move the card to a better slot, if the server has one.",
    check,
    needs_physical_tree: true,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let graph = node.graph;
    let held_back = |id| {
        let device = graph.device(id);
        let is_card =
            matches!(device.kind(), Kind::Gpu | Kind::Nic | Kind::Nvme) && device.role() != Some(Role::Management);
        let mut slots = graph.wired_on(id, Plane::Pcie).map(|(link, _)| graph.link(link));
        let link = slots.next().filter(|link| {
            is_card && !link.assumed && slots.next().is_none() && graph.wired_on(id, Plane::Host).next().is_none()
        })?;
        let own = device.pcie()?.at_width(link.capable.width);
        let lost = own.rate()? - link.capable.rate()?;
        (lost.gb_per_s() > 0.0).then(|| {
            Hit::new(
                id,
                format!("a {own} card runs at its slot's {}", link.capable),
                "That is by design; a better slot would lift it.",
            )
            .costing(Some(lost))
        })
    };
    node.devices().filter_map(held_back).collect()
}
