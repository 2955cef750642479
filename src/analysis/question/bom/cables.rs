//! Cables, and a transceiver for each cage that has a fibre in it.

use std::collections::BTreeMap;

use super::levels::Levels;
use super::{Counts, Item, ItemKind, Position, Share};
use crate::catalog::cabling::{self, Cabling, CablingKind};
use crate::model::refine::FastMap;
use crate::model::{Cable, Device, End, Key, LinkLayer, NodeId, System};
use crate::units::Bandwidth;
use crate::units::number::plain;

/// The cables to buy.
#[derive(Debug, Clone, Copy)]
pub struct Media {
    pub to_nodes: &'static Cabling,
    pub between_switches: &'static Cabling,
}

impl Media {
    pub fn fibre() -> Self {
        let fibre = cabling::all()
            .iter()
            .find(|it| it.kind == CablingKind::Fibre);
        let fibre = fibre.expect("the catalog has a fibre");
        Self {
            to_nodes: fibre,
            between_switches: fibre,
        }
    }
}

/// What has cages.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    Device(End),
    /// For the NICs of a node that share theirs.
    Node(NodeId),
}

/// The fibres of one rate in one holder.
struct Plugs<'a> {
    device: &'a Device,
    rate: Option<Bandwidth>,
    is_compute: bool,
    count: usize,
}

pub fn items(system: &System, levels: &Levels, media: Media, counts: &mut Counts) -> Vec<Item> {
    let mut cables: BTreeMap<(Position, &str), (usize, &Cabling)> = BTreeMap::new();
    let mut plugs = FastMap::default();
    for cable in system.cables.iter().filter(|it| is_bought(system, it)) {
        let link = system.link_of(cable);
        let ends = [cable.a, cable.b].map(|end| (end, system.device_at(end)));
        let is_compute = ends
            .iter()
            .all(|(end, it)| it.is_compute_nic() || levels.contains_key(end));
        let count = link.count as usize;
        let ends_in_a_nic = ends.iter().any(|(_, device)| device.nic().is_some());
        let (part, position, tally) = if ends_in_a_nic {
            (media.to_nodes, Position::AtNodes, &mut counts.node_cables)
        } else {
            (
                media.between_switches,
                Position::AtSwitches,
                &mut counts.switch_cables,
            )
        };
        if is_compute {
            *tally += count;
        }
        let position = if is_compute {
            position
        } else {
            Position::OtherNetwork
        };
        cables.entry((position, &part.id)).or_insert((0, part)).0 += count;
        if part.kind != CablingKind::Fibre {
            continue;
        }
        let rate = link.capable_rate;
        for (end, device) in ends {
            let key = (holder(end, device), is_compute, rate.map(Bandwidth::key));
            let none_yet = Plugs {
                device,
                rate,
                is_compute,
                count: 0,
            };
            plugs.entry(key).or_insert(none_yet).count += count;
        }
    }
    let mut items = Vec::new();
    for ((position, _), (count, part)) in cables {
        items.push(item(system, ItemKind::Cable, part, position, count));
    }
    let mut transceivers = Vec::new();
    for plugs in plugs.values() {
        let item = transceivers_for(system, plugs);
        if plugs.is_compute {
            counts.transceivers += item.count;
        }
        transceivers.push(item);
    }
    // The map has no order of its own.
    transceivers.sort_by_cached_key(|it| {
        (
            it.position.clone(),
            it.part.clone(),
            it.power == Share::Included,
        )
    });
    items.extend(transceivers);
    items
}

/// A port that ends in the ideal network has no cable, and NVLink comes with its rack.
fn is_bought(system: &System, cable: &Cable) -> bool {
    let link = system.link_of(cable);
    link.layer == LinkLayer::Network && !link.is_uncabled && !is_ideal(system, cable.b)
}

fn is_ideal(system: &System, end: End) -> bool {
    let switch = system.device_at(end).switch();
    switch.is_some_and(|switch| switch.is_abstract && switch.members.is_empty())
}

pub fn loose_ports(system: &System) -> usize {
    let is_loose = |it: &&Cable| is_ideal(system, it.b) && system.device_at(it.a).is_compute_nic();
    if !system.is_cluster() {
        return 0;
    }
    system.cables.iter().filter(is_loose).count()
}

fn holder(end: End, device: &Device) -> Holder {
    match end.node() {
        Some(node) if device.settings.count(Key::SharedCage) > Some(1) => Holder::Node(node),
        _ => Holder::Device(end),
    }
}

fn item(system: &System, kind: ItemKind, part: &Cabling, position: Position, count: usize) -> Item {
    Item {
        kind,
        part: part.id.clone(),
        position: Some(position),
        count,
        price: Share::of(system.prices.parts.get(&part.id).copied()),
        unpriced_parts: Vec::new(),
        power: Share::Known(part.power()),
    }
}

fn transceivers_for(system: &System, plugs: &Plugs) -> Item {
    let device = plugs.device;
    // A tier's cables are dealt evenly over its switches.
    let boxes = system.real_ids(device).len().max(1);
    let (each, with_one_more) = (plugs.count / boxes, plugs.count % boxes);
    let per_cage = ports_per_cage(device, plugs.count.div_ceil(boxes));
    let count = with_one_more * (each + 1).div_ceil(per_cage)
        + (boxes - with_one_more) * each.div_ceil(per_cage);
    let position = match device.nic() {
        _ if !plugs.is_compute => Position::OtherNetwork,
        Some(_) => Position::AtNodes,
        None => Position::AtSwitches,
    };
    let rate = plugs.rate.map(|rate| rate * per_cage as f64);
    let mut item = match rate.and_then(|rate| transceiver(rate, per_cage)) {
        Some(part) => item(system, ItemKind::Transceiver, part, position, count),
        None => not_in_the_catalog(system, rate, position, count),
    };
    if device.settings.has(Key::WallPower) {
        item.power = Share::Included;
    }
    item
}

/// More cables than ports can only be split ones.
fn ports_per_cage(device: &Device, cables: usize) -> usize {
    let count = |key| device.settings.count(key).map(|count| count as usize);
    let cards = count(Key::SharedCage).unwrap_or(1);
    let Some(ports) = count(Key::Ports) else {
        return cards;
    };
    let in_use = if device.switch().is_some() {
        ports.max(cables)
    } else {
        ports
    };
    cards * in_use.div_ceil(count(Key::Cages).unwrap_or(ports))
}

/// The slowest that carries the cage's rate; of two such, the one that fits its number of ports.
fn transceiver(rate: Bandwidth, ports: usize) -> Option<&'static Cabling> {
    let all = cabling::all().iter();
    let fast_enough = all.filter(|part| part.rate().is_some_and(|own| !own.below(rate)));
    let slowest = fast_enough
        .clone()
        .filter_map(Cabling::rate)
        .reduce(Bandwidth::min)?;
    // A much faster one has another plug.
    if !slowest.below(rate * 2.0) {
        return None;
    }
    let fitting = fast_enough.filter(|part| part.rate() == Some(slowest));
    fitting.min_by_key(|part| (part.ports > 1) != (ports > 1))
}

/// It is named like those that are, so that a price list can give it a price as `part:NAME`.
fn not_in_the_catalog(
    system: &System,
    rate: Option<Bandwidth>,
    at: Position,
    count: usize,
) -> Item {
    let part = match rate {
        Some(rate) => format!("optic-{}g", plain(rate.gbit_per_s())),
        None => "optic".to_owned(),
    };
    Item {
        kind: ItemKind::Transceiver,
        price: Share::of(system.prices.parts.get(&part).copied()),
        part,
        position: Some(at),
        count,
        unpriced_parts: Vec::new(),
        power: Share::Unknown,
    }
}
