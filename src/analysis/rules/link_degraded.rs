use super::{Hit, Level, Node, Rule};
use crate::model::{Kind, Plane, Role};

pub const RULE: Rule = Rule {
    name: "link-degraded",
    level: Level::Error,
    what: "A link runs below what its slot and both of its ends allow, or is down.",
    why: "This is broken hardware or firmware: a riser or card that is not seated, a bad cable, a wrong BIOS \
        setting. It passes every functional test, and one slow GPU slows a whole job. An idle GPU that lowers \
        its PCIe speed to save power is not reported.",
    fix: "Reseat or replace the card, riser or cable, then look again under load.",
    check,
    unseen: Some(unseen),
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let graph = node.graph;
    let degraded = |id| {
        let (link, (a, b)) = (graph.link(id), graph.ends(id));
        let outer = [a, b]
            .into_iter()
            .filter(|&end| graph.node_of(end) == Some(node.id))
            .max_by_key(|&end| (graph.kind(end) != Kind::Cpu, graph.kind(end), end))?;
        if link.failed || graph.device(outer).failed || graph.device(outer).role() == Some(Role::Management) {
            return None;
        }
        let fabric = link.running.standard.name.as_str();
        let problem = match link.plane {
            Plane::Network if link.down > 0 && graph.device(outer).role() == Some(Role::Storage) => return None,
            Plane::Network if link.down > 0 => "a port is down".to_owned(),
            _ if link.down > 0 => format!(
                "{} of {} {fabric} links to one {} are down",
                link.down,
                link.count,
                graph.device(if a == outer { b } else { a }).noun()
            ),
            _ if link.rate < link.capable_rate => format!(
                "its link runs at {}, where {} is possible",
                link.name(),
                crate::model::Link { running: link.capable, rate: link.capable_rate, ..link.clone() }.name()
            ),
            _ => return None,
        };
        let next = match link.plane {
            Plane::Pcie => "Reseat the card and its riser, and compare LnkSta with LnkCap in `lspci -vv`.",
            Plane::Network => {
                "Check the cable and the switch port with `ibstat`; a port left uncabled on purpose can be waived."
            }
            _ => "Look at the links' state (`nvidia-smi nvlink -s`), and reset or reseat the GPU.",
        };
        let cost = link.capable_rate.zip(link.capacity()).map(|(each, now)| each * f64::from(link.count) - now);
        let place = [crate::model::Key::Trained, crate::model::Key::Down]
            .into_iter()
            .find_map(|key| link.settings.place(key))
            .or(link.place.as_ref())
            .cloned();
        Some(Hit { place, ..Hit::new(outer, problem, next).costing(cost) })
    };
    graph.all_links().filter_map(degraded).collect()
}

fn unseen(system: &crate::model::System) -> bool {
    system.kinds.iter().flat_map(|kind| &kind.links).any(|(.., link)| link.assumed && link.plane != Plane::Socket)
}
