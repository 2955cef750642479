//! The JSON of `topo bom`.

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use crate::analysis::question::bom::{self, Share};
use crate::model::Named;
use crate::report::bom::{purpose, racks, reasons};

/// What to order. Powers are in W, at the wall.
#[derive(Serialize, JsonSchema)]
pub struct Bill {
    name: String,
    items: Vec<Item>,
    counts: Counts,
    /// Of all items; null while one has no price.
    price: Option<f64>,
    /// The sum of the prices that there are.
    known_price: f64,
    currency: Option<String>,
    /// The parts that have no price.
    unpriced: Vec<String>,
    /// The most that all items draw; null while that of one is unknown.
    power: Option<f64>,
    /// The sum of the powers that are known.
    known_power: f64,
    /// The parts whose power is unknown.
    parts_without_power: Vec<String>,
    /// `lower` where something has no height, so that `counts.racks` goes by power alone.
    racks_bound: Option<Bound>,
    /// How the racks are filled, or why they are not counted.
    racks_message: String,
    /// Null unless a reference architecture builds more than the least.
    reference: Option<Reference>,
    /// Compute ports of a cluster that lead to no switch, so that no network is listed for them.
    uncabled_ports: usize,
}

/// One line of the bill.
#[derive(Serialize, JsonSchema)]
struct Item {
    /// `node`, `rack`, `nvswitch`, `switch`, `cable`, `transceiver`, or `system` for a stated total.
    kind: &'static str,
    part: String,
    /// What it is for, in words.
    purpose: String,
    count: usize,
    /// Of one piece; null where it is unknown or included.
    price: Option<f64>,
    total_price: Option<f64>,
    /// The price is part of another item's.
    price_included: bool,
    /// Of one piece; null where it is unknown or included.
    power: Option<f64>,
    total_power: Option<f64>,
    /// The power is part of another item's.
    power_included: bool,
}

/// Tiers, cables and transceivers are those of the compute network.
#[derive(Serialize, JsonSchema)]
struct Counts {
    gpus: usize,
    nodes: usize,
    leaves: usize,
    spines: usize,
    /// In all tiers above the spines.
    cores: usize,
    /// All network switches.
    switches: usize,
    node_cables: usize,
    /// In all tiers.
    switch_cables: usize,
    /// One for each cage with a fibre in it.
    transceivers: usize,
    /// Null where `racks_message` says why.
    racks: Option<usize>,
}

/// The counts by the rule of NVIDIA's reference architectures.
#[derive(Serialize, JsonSchema)]
struct Reference {
    leaves: usize,
    spines: usize,
    cores: usize,
    switch_cables: usize,
    /// Why they are more, in words.
    why: String,
}

impl From<&bom::Bill> for Bill {
    fn from(bill: &bom::Bill) -> Self {
        let counts = bill.counts;
        Self {
            name: bill.name.clone(),
            items: bill.items.iter().map(Item::from).collect(),
            counts: Counts {
                gpus: counts.gpus,
                nodes: counts.nodes,
                leaves: counts.leaves,
                spines: counts.spines,
                cores: counts.cores,
                switches: counts.switches,
                node_cables: counts.node_cables,
                switch_cables: counts.switch_cables,
                transceivers: counts.transceivers,
                racks: bill.racks.count(),
            },
            price: bill.price.whole().map(|price| price.amount),
            known_price: bill.price.known.amount,
            currency: bill.currency.clone(),
            unpriced: bill.price.lacking.clone(),
            power: bill.power.whole().map(|power| power.watts),
            known_power: bill.power.known.watts,
            parts_without_power: bill.power.lacking.clone(),
            racks_bound: bill.racks.is_a_lower_bound().then_some(Bound::Lower),
            racks_message: racks(bill),
            reference: bill.reference.as_ref().map(Reference::from),
            uncabled_ports: bill.loose_ports,
        }
    }
}

impl From<&bom::Item> for Item {
    fn from(item: &bom::Item) -> Self {
        let (price, power) = (item.price.known(), item.power.known());
        Self {
            kind: item.kind.name(),
            part: item.part.clone(),
            purpose: purpose(item),
            count: item.count,
            price: price.map(|each| each.amount),
            total_price: price.map(|each| (each * item.count).amount),
            price_included: item.price == Share::Included,
            power: power.map(|each| each.watts),
            total_power: power.map(|each| (each * item.count).watts),
            power_included: item.power == Share::Included,
        }
    }
}

impl From<&bom::Reference> for Reference {
    fn from(reference: &bom::Reference) -> Self {
        Self {
            leaves: reference.leaves,
            spines: reference.spines,
            cores: reference.cores,
            switch_cables: reference.switch_cables,
            why: reasons(reference),
        }
    }
}
