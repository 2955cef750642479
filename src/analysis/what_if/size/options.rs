//! The NICs and switches that a candidate could be bought with.

use std::sync::Arc;

use itertools::Itertools;

use super::{Candidate, Choices};
use crate::analysis::figures::analyzer::Analyzer;
use crate::catalog::parts::{self, Part};
use crate::input::{Change, Error, Plan, Selector, Target};
use crate::model::{Device, Key, Kind, Layout, Protocol, Settings, System, Value};
use crate::units::{Bandwidth, Money};

/// A NIC is also tried at these shares of its speed, since the switch's ports then split.
const SLOWER: [f64; 2] = [0.5, 0.25];
/// How many of the catalog's faster speeds are tried though no card of that speed has a price.
const STEPS_UP: usize = 2;

#[derive(Debug, Clone)]
pub enum NicChange {
    /// The same card, at a lower speed.
    Slowed(Bandwidth),
    Swapped(Arc<Part>),
}

/// The candidate with one choice of NICs, and the switch for them.
#[derive(Clone)]
pub struct Outfit {
    pub nic: Option<NicChange>,
    /// What the NICs must speak instead, to fit the switch.
    pub protocol: Option<Protocol>,
    pub changes: Vec<Change>,
    /// With the changes made.
    pub unit: Plan,
    /// Of `unit`; `None` unless all of it has a price.
    pub unit_price: Option<Money>,
    /// `None` for one copy alone.
    pub switch: Option<Arc<Part>>,
    pub planes: u32,
}

/// A `[network]` table.
#[derive(Debug, Clone)]
pub struct Network {
    pub layout: Layout,
    pub switch: Arc<Part>,
    pub oversubscription: f64,
    pub planes: u32,
}

impl Network {
    pub fn keys(&self) -> [(Key, Value); 4] {
        [
            (Key::Layout, Value::text(self.layout)),
            (Key::Switch, Value::text(&self.switch.id)),
            (Key::Oversubscription, Value::Number(self.oversubscription)),
            (Key::Planes, Value::Count(self.planes)),
        ]
    }

    pub fn changes(&self) -> [Change; 4] {
        self.keys()
            .map(|(key, value)| Change::set(Target::Network, key, value))
    }
}

impl Outfit {
    pub fn network(&self, layout: Layout, oversubscription: f64) -> Option<Network> {
        Some(Network {
            layout,
            switch: self.switch.clone()?,
            oversubscription,
            planes: self.planes,
        })
    }

    pub fn plan(&self, network: Option<&Network>, copies: usize) -> Result<Plan, Error> {
        match network {
            Some(network) => Ok(self.unit.replicated(copies)?.with(&network.changes())?),
            None => Ok(self.unit.clone()),
        }
    }

    /// In how many ways it differs from the candidate as it is offered.
    pub fn alterations(&self) -> usize {
        2 * usize::from(self.nic.is_some()) + usize::from(self.protocol.is_some())
    }
}

pub struct Options {
    /// The candidate as it is offered.
    pub base: Analyzer,
    pub outfits: Vec<Outfit>,
    /// Those that were asked for, if the NICs can join none of them.
    pub unfit_switches: Vec<String>,
}

pub fn of(candidate: &Candidate, choices: &Choices) -> Result<Options, Error> {
    let base = Analyzer::new(candidate.plan.clone())?;
    let nics = Nics::of(base.system());
    let switches = switches(&candidate.plan, choices)?;
    let mut outfits = Vec::new();
    for nic in [None]
        .into_iter()
        .chain(nics.changes(&candidate.plan).into_iter().map(Some))
    {
        let outfit = |switch, planes| nics.outfit(&candidate.plan, nic.as_ref(), switch, planes);
        if !matches!(nic, Some(NicChange::Slowed(_))) {
            outfits.extend(outfit(None, 1));
        }
        for switch in switches.iter().filter(|it| gains_from(nic.as_ref(), it)) {
            outfits.extend(
                nics.planes()
                    .filter_map(|planes| outfit(Some(switch), planes)),
            );
        }
    }
    let fits_none = nics.count > 0 && outfits.iter().all(|it| it.switch.is_none());
    let unfit_switches = if fits_none {
        choices.switches.clone()
    } else {
        Vec::new()
    };
    Ok(Options {
        base,
        outfits,
        unfit_switches,
    })
}

fn switches(plan: &Plan, choices: &Choices) -> Result<Vec<Arc<Part>>, Error> {
    if choices.switches.is_empty() {
        return Ok(parts_of_kind(plan, Kind::NetworkSwitch));
    }
    let find = |id: &String| plan.parts.find(id, Kind::NetworkSwitch);
    Ok(choices
        .switches
        .iter()
        .map(find)
        .collect::<Result<_, _>>()?)
}

/// Those on sale, the user's own first.
fn parts_of_kind(plan: &Plan, kind: Kind) -> Vec<Arc<Part>> {
    let all = plan.parts.own().iter().rev().cloned().chain(parts::all());
    all.filter(|part| part.kind == kind && !part.is_announced())
        .unique_by(|part| part.id.clone())
        .collect()
}

/// A slowed NIC saves nothing unless the switch's ports split that far.
fn gains_from(nic: Option<&NicChange>, switch: &Part) -> bool {
    let Some(NicChange::Slowed(speed)) = nic else {
        return true;
    };
    let most = f64::from(switch.settings.count(Key::MostSplit).unwrap_or(1));
    let port = switch.settings.rate(Key::Speed);
    port.is_some_and(|port| !port.below(*speed * 2.0) && !(*speed * most).below(port))
}

/// The compute NICs of a candidate.
struct Nics<'a> {
    all: Vec<&'a Device>,
    count: usize,
}

impl<'a> Nics<'a> {
    fn of(system: &'a System) -> Self {
        let nics = || system.inventory().filter(|(it, _)| it.is_compute_nic());
        Self {
            all: nics().map(|(nic, _)| nic).collect(),
            count: nics().map(|(_, count)| count).sum(),
        }
    }

    /// `None` if they differ in it.
    fn shared<T: PartialEq>(&self, of: impl Fn(&'a Device) -> Option<T>) -> Option<T> {
        self.all.iter().map(|nic| of(nic)).all_equal_value().ok()?
    }

    fn ports(&self) -> Option<u32> {
        self.shared(|nic| Some(nic.nic()?.ports))
    }

    fn part(&self, plan: &Plan) -> Option<Arc<Part>> {
        plan.parts.find(self.shared(Device::part)?, Kind::Nic).ok()
    }

    fn are_built_in(&self) -> bool {
        self.all
            .iter()
            .any(|nic| nic.settings.is_true(Key::Soldered))
    }

    fn planes(&self) -> impl Iterator<Item = u32> {
        [1].into_iter().chain(self.ports()).dedup()
    }

    fn changes(&self, plan: &Plan) -> Vec<NicChange> {
        let Some(speed) = self.shared(|nic| nic.nic()?.speed) else {
            return Vec::new();
        };
        let mut changes = Vec::from(SLOWER.map(|share| NicChange::Slowed(speed * share)));
        if self.ports() == Some(1) && !self.are_built_in() {
            changes.extend(
                self.other_cards(plan, speed)
                    .into_iter()
                    .map(NicChange::Swapped),
            );
        }
        changes
    }

    /// Those of another speed that have a price, and else the first of each of the next speeds up.
    fn other_cards(&self, plan: &Plan, present: Bandwidth) -> Vec<Arc<Part>> {
        let speed = |card: &Arc<Part>| card.settings.rate(Key::Speed).unwrap_or(present);
        let mut cards = parts_of_kind(plan, Kind::Nic);
        cards.retain(|card| card.settings.has(Key::Pcie) && speed(card) != present);
        cards.sort_by(|a, b| speed(a).total_cmp(&speed(b)));
        let (mut chosen, unpriced): (Vec<_>, Vec<_>) = cards
            .into_iter()
            .partition(|it| plan.price_of_part(it).is_some());
        // A quote's total cannot be marked as leaving something out.
        if !plan.header.has(Key::Total) {
            let faster = unpriced.into_iter().filter(|it| present.below(speed(it)));
            chosen.extend(faster.dedup_by(|a, b| speed(a) == speed(b)).take(STEPS_UP));
        }
        chosen
    }

    fn set(&self, key: Key, value: Value) -> impl Iterator<Item = Change> {
        let ids: Vec<&str> = self.all.iter().map(|it| it.id.as_str()).unique().collect();
        let ranges = Selector::ranges(&ids).into_iter();
        ranges.map(move |range| Change::set(range, key, value.clone()))
    }

    /// `None` if these NICs cannot be fitted, or do not go with the switch.
    fn outfit(
        &self,
        plan: &Plan,
        nic: Option<&NicChange>,
        switch: Option<&Arc<Part>>,
        planes: u32,
    ) -> Option<Outfit> {
        let mut changes = Vec::new();
        let mut card = self.part(plan);
        let mut unit = plan.clone();
        match nic {
            Some(NicChange::Slowed(speed)) => {
                changes.extend(self.set(Key::Speed, Value::Port(*speed)))
            }
            Some(NicChange::Swapped(part)) => {
                changes.extend(self.set(Key::Part, Value::text(&part.id)));
                // A generic NIC's own speed would outlast the swap.
                if card.is_none() {
                    changes.extend(self.set(Key::Speed, part.settings.get(Key::Speed)?.clone()));
                }
                self.reprice_a_quote(&mut unit, part)?;
                card = Some(part.clone());
            }
            None => {}
        }
        let fixed = card.and_then(|card| card.settings.choice(Key::Protocol));
        let spoken = self.shared(|nic| nic.nic()?.protocol).or(fixed);
        let carried = switch.and_then(|switch| switch.carries());
        let protocol = match fit(carried, spoken, fixed) {
            Fit::AsTheyAre => None,
            // A board that is made for Ethernet may have no InfiniBand, whatever its chip can do.
            Fit::IfSetTo(Protocol::InfiniBand) if self.are_built_in() => return None,
            Fit::IfSetTo(protocol) => Some(protocol),
            Fit::Never => return None,
        };
        if let Some(protocol) = protocol {
            changes.extend(self.set(Key::Protocol, Value::text(protocol)));
        }
        let unit = unit.with(&changes).ok()?;
        Some(Outfit {
            nic: nic.cloned(),
            protocol,
            changes,
            unit_price: sure_price(&unit.build().ok()?),
            unit,
            switch: switch.cloned(),
            planes,
        })
    }

    /// A stated total gains the new cards, and loses the old ones if they have a price.
    fn reprice_a_quote(&self, unit: &mut Plan, card: &Part) -> Option<()> {
        if let Some(total) = unit.header.money(Key::Total) {
            let old = self.shared(|nic| nic.settings.money(Key::Price));
            let total = total + unit.price_of_part(card)? * self.count;
            let total = total - old.unwrap_or_default() * self.count;
            // It keeps its place, and with that any doubt about how it was written.
            let (mut repriced, place) = (Settings::default(), unit.header.place(Key::Total));
            repriced.set_at(Key::Total, Value::Number(total.amount), place.cloned());
            unit.set_header(&repriced);
        }
        Some(())
    }
}

/// Whether NICs can go on a switch.
enum Fit {
    AsTheyAre,
    IfSetTo(Protocol),
    Never,
}

/// The switch is for `carried`, the NICs are set to `spoken`, and their part can only do `fixed`.
/// A card whose part names no protocol speaks both InfiniBand and RoCE.
fn fit(carried: Option<Protocol>, spoken: Option<Protocol>, fixed: Option<Protocol>) -> Fit {
    use Protocol::{InfiniBand, Roce};
    let fits = |protocol: Protocol| carried.is_none_or(|it| it == protocol.carrier());
    match (spoken, fixed) {
        (_, Some(fixed)) if !fits(fixed) => Fit::Never,
        (Some(InfiniBand), Some(fixed)) if fixed != InfiniBand => Fit::IfSetTo(fixed),
        (None, _) => Fit::AsTheyAre,
        (Some(own), _) if fits(own) => Fit::AsTheyAre,
        (Some(InfiniBand), _) => Fit::IfSetTo(Roce),
        (Some(Roce), _) => Fit::IfSetTo(InfiniBand),
        (Some(_), _) => Fit::Never,
    }
}

/// `None` unless all of the system has a price.
pub fn sure_price(system: &System) -> Option<Money> {
    system
        .goods
        .total_price()
        .filter(|_| !system.header.price_is_unsure)
}
