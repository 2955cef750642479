//! The map of a system of several nodes, with its edits.

use std::collections::VecDeque;

use super::{Cables, Condition, Member, NetworkMap, Role, Unit};
use crate::analysis::rules::Finding;
use crate::model::fabric_shape::{LEAF, Shape};
use crate::model::refine::FastMap;
use crate::model::{Cable, Device, Dumped, End, Kind, System};

/// Its first members are the system's units, in their order.
pub fn of_system(system: &System, findings: &[Finding]) -> NetworkMap {
    let mut map = NetworkMap::default();
    for node in system.node_ids() {
        map.add(Member {
            node: Some(node),
            ..Member::single(Role::Host, host(system, &system.node(node).name))
        });
    }
    let mut in_the_dump = FastMap::default();
    if let Some(dumped) = &system.dumped {
        let shape = Shape::of(&dumped.fabric);
        map.lacks_rails = shape.rails.count(shape.slots(shape.main_size)) == 0;
        in_the_dump = switches_in_the_dump(dumped, shape);
    }
    for (switch, tier) in system.switches.iter().zip(tiers(system)) {
        let mut member = switch_member(system, switch, tier);
        if let Some(&(name, role)) = in_the_dump.get(switch.id.as_str()) {
            member.role = role;
            member.units[0].name = name.to_owned();
        }
        map.add(member);
    }
    for cable in &system.cables {
        map.connect(cables(system, cable));
    }
    add_failed_nodes(&mut map, system);
    map.mark(findings);
    map
}

fn host(system: &System, id: &str) -> Unit {
    let in_the_dump = system.dumped.as_ref().and_then(|it| it.host_names.get(id));
    let name = in_the_dump.map_or(id, String::as_str);
    Unit::new(name.to_owned(), Some(id.to_owned()))
}

fn switch_member(system: &System, switch: &Device, tier: Option<usize>) -> Member {
    let is_a_tier = switch.switch().is_some_and(|it| !it.members.is_empty());
    if !switch.is_physical() && !is_a_tier {
        return Member::single(Role::IdealNetwork, Unit::new(switch.id.clone(), None));
    }
    let unit = |id: &String| Unit {
        has_failed: switch.failed || system.failed.tier_members.contains(id),
        ..Unit::new(id.clone(), Some(id.clone()))
    };
    Member {
        role: match switch.kind() {
            Kind::NetworkSwitch => tier.map_or(Role::LooseSwitch, Role::in_tier),
            _ => Role::ScaleUpSwitch,
        },
        units: system.real_ids(switch).into_iter().map(unit).collect(),
        node: None,
    }
}

/// By its id, each switch's own name and its tier. The whole dump tells tiers better than the
/// hosts that `--hosts` kept.
fn switches_in_the_dump(dumped: &Dumped, shape: Shape) -> FastMap<&str, (&str, Role)> {
    let mut switches = FastMap::default();
    for (switch, shape) in dumped.fabric.switches.iter().zip(shape.switches) {
        if let Some(id) = dumped.switch_ids.get(&switch.name) {
            let role = shape.tier.map_or(Role::LooseSwitch, Role::in_tier);
            switches.insert(id.as_str(), (switch.name.as_str(), role));
        }
    }
    switches
}

/// For each switch, the fewest cables to a node, working or not.
fn tiers(system: &System) -> Vec<Option<usize>> {
    let mut neighbours = vec![Vec::new(); system.switches.len()];
    let mut queue = VecDeque::new();
    for cable in &system.cables {
        for ends in [(cable.a, cable.b), (cable.b, cable.a)] {
            match ends {
                (End::Switch(a), End::Switch(b)) => neighbours[a as usize].push(b),
                (End::Switch(leaf), End::Device(..)) => queue.push_back((leaf, LEAF)),
                _ => {}
            }
        }
    }
    for end in system.failed.nodes_by_switch.keys() {
        if let End::Switch(leaf) = *end {
            queue.push_back((leaf, LEAF));
        }
    }
    let mut tiers = vec![None; system.switches.len()];
    while let Some((switch, tier)) = queue.pop_front() {
        if tiers[switch as usize].is_none() {
            tiers[switch as usize] = Some(tier);
            let above = neighbours[switch as usize].iter();
            queue.extend(above.map(|&other| (other, tier + 1)));
        }
    }
    tiers
}

fn cables(system: &System, cable: &Cable) -> Cables {
    let link = system.link_of(cable);
    let port = |end: End| Vec::from_iter(end.node().map(|_| system.device_at(end).id.clone()));
    let condition = if !system.is_live(cable) {
        Condition::Down
    } else if link.is_damaged() {
        Condition::Faulty
    } else {
        Condition::Sound
    };
    Cables {
        ends: [cable.a, cable.b].map(|end| system.unit_of(end)),
        ports: [cable.a, cable.b].map(port),
        grade: link.grade().to_string(),
        count: link.count as usize,
        condition,
    }
}

/// The system leaves them out, but a map shows where they were.
fn add_failed_nodes(map: &mut NetworkMap, system: &System) {
    let mut positions = FastMap::default();
    for name in &system.failed.nodes {
        let unit = Unit {
            has_failed: true,
            ..host(system, name)
        };
        positions.insert(name, map.add(Member::single(Role::Host, unit)));
    }
    for (&switch, nodes) in &system.failed.nodes_by_switch {
        for &position in nodes.iter().filter_map(|name| positions.get(name)) {
            map.connect(Cables {
                ends: [position, system.unit_of(switch)],
                ports: Default::default(),
                grade: String::new(),
                count: 1,
                condition: Condition::Down,
            });
        }
    }
}
