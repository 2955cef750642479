//! The bill of materials: what to order, what it costs, what it draws and how many racks it fills.

mod boxes;
mod cables;
mod levels;
mod racks;
mod reference;

use std::iter::Sum;
use std::ops::Mul;

use itertools::Itertools;

pub use cables::Media;
pub use levels::UnevenLeaves;
pub use racks::{Rack, Racks};
pub use reference::Reference;

use crate::analysis::rules::{self, Finding};
use crate::model::{LackOfPower, NetworkSummary, System, named_enum};
use crate::units::{Money, Power};

named_enum!(ItemKind, "kind of item" {
    /// A total that a file states for items that are listed too.
    System = "system",
    /// Nodes that are bought as one.
    Rack = "rack",
    Node = "node",
    NvSwitch = "nvswitch",
    Switch = "switch",
    Cable = "cable",
    Transceiver = "transceiver",
});

/// The price or the power of one piece.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Share<T> {
    Known(T),
    /// It is part of another item's.
    Included,
    Unknown,
}

impl<T: Copy> Share<T> {
    fn of(value: Option<T>) -> Self {
        value.map_or(Self::Unknown, Self::Known)
    }

    pub fn known(self) -> Option<T> {
        match self {
            Self::Known(value) => Some(value),
            Self::Included | Self::Unknown => None,
        }
    }

    pub fn times(self, count: usize) -> Share<T>
    where
        T: Mul<usize, Output = T>,
    {
        self.known().map_or(self, |each| Self::Known(each * count))
    }
}

/// Where an item goes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    /// The switches whose ids start so.
    Tier(String),
    AtNodes,
    AtSwitches,
    /// Of a network that carries no compute traffic.
    OtherNetwork,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    pub kind: ItemKind,
    pub part: String,
    pub position: Option<Position>,
    pub count: usize,
    pub price: Share<Money>,
    /// Parts in it that `price` leaves out.
    pub unpriced_parts: Vec<String>,
    pub power: Share<Power>,
}

/// Cables, transceivers and tiers are those of the compute network.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub gpus: usize,
    pub nodes: usize,
    pub leaves: usize,
    pub spines: usize,
    /// All tiers above the spines.
    pub cores: usize,
    pub switches: usize,
    pub node_cables: usize,
    pub switch_cables: usize,
    pub transceivers: usize,
}

/// The sum of what is known, beside what is not.
#[derive(Debug, Clone)]
pub struct Total<T> {
    pub known: T,
    pub lacking: Vec<String>,
}

impl Bill {
    /// With fibres, in racks of the usual height.
    pub fn usual(system: &System) -> Self {
        bill(system, Rack::default(), Media::fibre())
    }
}

impl<T: Copy + Sum + Mul<usize, Output = T>> Total<T> {
    fn of(items: &[Item], share: fn(&Item) -> Share<T>) -> Self {
        let known = items.iter().map(|item| share(item).times(item.count));
        let is_unknown = |item: &&Item| matches!(share(item), Share::Unknown);
        let lacking = items.iter().filter(is_unknown).map(|it| it.part.clone());
        Self {
            known: known.filter_map(Share::known).sum(),
            lacking: lacking.unique().collect(),
        }
    }

    /// `None` while anything is lacking.
    pub fn whole(&self) -> Option<T> {
        self.lacking.is_empty().then_some(self.known)
    }
}

impl Total<Money> {
    /// `None` unless it is more than `part`. Sums in another order may differ by under a cent.
    pub fn beyond(self, part: Money) -> Option<Self> {
        (self.known.amount > part.amount + 0.01).then_some(self)
    }
}

#[derive(Debug, Clone)]
pub struct Bill {
    pub name: String,
    pub currency: Option<String>,
    pub items: Vec<Item>,
    pub counts: Counts,
    pub price: Total<Money>,
    pub power: Total<Power>,
    /// Why those of `power.lacking` have none.
    pub lack_of_power: LackOfPower,
    pub rack: Rack,
    pub racks: Racks,
    pub network: NetworkSummary,
    /// Where a reference architecture would build more than the least.
    pub reference: Option<Reference>,
    /// Compute ports of a cluster that lead to no switch, so that no network is on the bill for them.
    pub loose_ports: usize,
    pub uneven_leaves: Option<UnevenLeaves>,
    /// On prices, and on NICs that do not go with their switches.
    pub findings: Vec<Finding>,
}

pub fn bill(system: &System, rack: Rack, media: Media) -> Bill {
    let levels = levels::of_switches(system);
    let mut counts = Counts {
        gpus: system
            .inventory()
            .filter(|(it, _)| it.gpu().is_some())
            .map(|it| it.1)
            .sum(),
        nodes: system.nodes.len(),
        switches: system.switch_count(),
        ..Counts::default()
    };
    levels::count(system, &levels, &mut counts);
    let mut items = boxes::items(&system.goods);
    items.extend(cables::items(system, &levels, media, &mut counts));
    let items = merged(items);
    let mut price = Total::of(&items, |item| item.price);
    // Where a swapped part is what has no price, the node is not to blame.
    let blames_parts = |name: &String| {
        items
            .iter()
            .any(|it| it.part == *name && !it.unpriced_parts.is_empty())
    };
    price.lacking.retain(|name| !blames_parts(name));
    let left_out = items.iter().flat_map(|item| item.unpriced_parts.clone());
    price.lacking = price.lacking.into_iter().chain(left_out).unique().collect();
    let power = Total::of(&items, |item| item.power);
    let mut lack_of_power = system.goods.lack_of_power();
    let unstated = power.lacking.iter().filter(|it| !lack_of_power.doubts(it));
    lack_of_power.unstated = unstated.cloned().collect();
    Bill {
        name: system.header.name.clone(),
        currency: system.header.currency.clone().filter(|it| !it.is_empty()),
        price,
        power,
        lack_of_power,
        racks: racks::fill(&system.goods, rack, cabling_power(&items, &counts)),
        items,
        counts,
        rack,
        uneven_leaves: levels::uneven_leaves(system),
        findings: rules::on_a_bill(system),
        network: system.network.clone(),
        reference: reference::of(&system.network),
        loose_ports: cables::loose_ports(system),
    }
}

/// What cables and transceivers draw, shared out over the nodes and the switches that hold them.
fn cabling_power(items: &[Item], counts: &Counts) -> racks::Surcharge {
    let mut each = racks::Surcharge::default();
    for item in items {
        if matches!(item.kind, ItemKind::Cable | ItemKind::Transceiver)
            && let Some(power) = item.power.times(item.count).known()
        {
            let (sum, holders) = match item.position {
                Some(Position::AtSwitches) => (&mut each.switch, counts.switches),
                _ => (&mut each.node, counts.nodes),
            };
            sum.watts += power.watts / holders.max(1) as f64;
        }
    }
    each
}

/// One item for those that differ only in their count, in the order of their kinds.
fn merged(items: Vec<Item>) -> Vec<Item> {
    let mut merged: Vec<Item> = Vec::new();
    for item in items {
        let is_alike = |other: &&mut Item| {
            (other.kind, &other.part, &other.position) == (item.kind, &item.part, &item.position)
                && (other.price, other.power) == (item.price, item.power)
                && other.unpriced_parts == item.unpriced_parts
        };
        match merged.iter_mut().find(is_alike) {
            Some(other) => other.count += item.count,
            None => merged.push(item),
        }
    }
    merged.sort_by_key(|item| item.kind);
    merged
}
