//! The switches outside the nodes of a system, and the cables between nodes and switches.

use itertools::Itertools;

use super::nodes::PlacedNode;
use super::resolver::{Resolver, linked_twice};
use crate::input::plan::{CablePlan, Origin, State};
use crate::input::{Plan, Problem};
use crate::model::refine::FastMap;
use crate::model::{Cable, Device, End, Link, LinkLayer, System};
use crate::units::BadValue;

pub fn add(
    resolver: &mut Resolver,
    plan: &Plan,
    nodes: &[Option<PlacedNode>],
    system: &mut System,
) {
    let switches = resolver.add_devices(&plan.switches, &mut system.switches);
    let placed = |end| match end {
        End::Device(node, index) => {
            let node = nodes[node.0 as usize].as_ref()?;
            Some(End::Device(node.id, node.devices[index as usize]?))
        }
        End::Switch(index) => switches[index as usize].map(End::Switch),
    };
    let mut described = Vec::with_capacity(plan.cables().described_len());
    let mut ports = FastMap::default();
    for cable in plan.cables().iter() {
        if cable.link.state == State::Removed {
            continue;
        }
        let (Some(a), Some(b)) = (placed(cable.a), placed(cable.b)) else {
            let (near, far) = (cable.a.min(cable.b), cable.a.max(cable.b));
            if let (End::Device(node, _), Some(switch @ End::Switch(_))) = (near, placed(far))
                && plan.node(node).state == State::Failed
            {
                let failed = system.failed.nodes_by_switch.entry(switch).or_default();
                failed.insert(plan.node(node).name.clone());
            }
            continue;
        };
        let Some(link) = resolver.link(&cable.link, system.device_at(a), system.device_at(b))
        else {
            continue;
        };
        // Every generated cable has a generated switch at its second end.
        if plan.device_at(cable.b).origin == Origin::Described {
            described.push((pair_of(cable), kind_of(&resolver.link_type(link))));
        }
        let links = ports.entry(link).or_insert_with(|| {
            links_of_ports(resolver, link, [a, b].map(|end| system.device_at(end)))
        });
        for (port, &link) in (cable.port..).zip(links.iter()) {
            system.cables.push(Cable { a, b, link, port });
        }
    }
    resolver.errors.note(check_none_repeats(plan, described));
}

/// The link itself, or one for each NIC port that it takes. All are indices of link types.
fn links_of_ports(resolver: &mut Resolver, index: u32, [a, b]: [&Device; 2]) -> Vec<u32> {
    let link = resolver.link_type(index);
    resolver.errors.note(check_can_leave_a_node(&link));
    if link.count == 1 || link.layer != LinkLayer::Network {
        return vec![index];
    }
    let ports = resolver.ports(&link, a, b).into_iter();
    ports.map(|port| resolver.port_type(port)).collect()
}

fn check_can_leave_a_node(link: &Link) -> Result<(), Problem> {
    if matches!(link.layer, LinkLayer::Fabric | LinkLayer::Network) {
        return Ok(());
    }
    Err(
        BadValue::new(format!("{} cannot leave a node", link.running))
            .help("nodes are joined by networks, NVLink and xGMI")
            .at(link.place.as_ref()),
    )
}

/// The two ends in either order, as one number: millions of them are sorted.
fn pair_of(cable: &CablePlan) -> u128 {
    let [a, b] = [cable.a, cable.b].map(|end| match end {
        End::Device(node, index) => (u64::from(node.0) + 1) << 32 | u64::from(index),
        End::Switch(index) => u64::from(index),
    });
    u128::from(a.min(b)) << 64 | u128::from(a.max(b))
}

/// Parallel network cables may differ, as when one has trained low. Other links between two ends
/// are all of one kind.
fn kind_of(link: &Link) -> Option<u64> {
    (link.layer == LinkLayer::Network).then_some(link.fingerprint)
}

fn check_none_repeats(plan: &Plan, mut links: Vec<(u128, Option<u64>)>) -> Result<(), Problem> {
    links.sort_unstable();
    let Some(((repeated, _), _)) = links.into_iter().tuple_windows().find(|(a, b)| a == b) else {
        return Ok(());
    };
    let is_one = |cable: &&CablePlan| pair_of(cable) == repeated && !plan.is_removed(cable);
    let Some(second) = plan.cables().iter().filter(is_one).nth(1) else {
        return Ok(());
    };
    let (a, b) = (plan.name_at(second.a), plan.name_at(second.b));
    Err(linked_twice(&a, &b, LinkLayer::Network, &second.link))
}
