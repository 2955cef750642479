//! Proposals for a node's compute NICs: faster ones, better places, and more of them.

use std::iter::repeat_n;
use std::sync::Arc;

use itertools::Itertools;

use super::server::{Home, Server, plug, unplug};
use super::{Proposal, Step, market};
use crate::analysis::figures::metrics::MetricId;
use crate::catalog::parts::Part;
use crate::input::{Addition, Change};
use crate::model::refine::group_by;
use crate::model::{DeviceId, Key, Kind, LinkType, Nic, Protocol, Value};
use crate::units::Bandwidth;

/// How many of the catalog's faster speeds are proposed.
const STEPS_UP: usize = 2;
const FULL_SLOT_LANES: u32 = 16;

/// The next steps up among the cards that are sold for this kind of network.
pub fn faster(server: &Server) -> Vec<Proposal> {
    let mut nics = server.compute_nics();
    nics.retain(|&nic| !server.is_soldered(nic));
    let slowest = nics
        .iter()
        .filter_map(|&nic| server.graph.device(nic).nic())
        .filter_map(|nic| Some((nic.throughput()?, nic)))
        .min_by(|(a, _), (b, _)| a.total_cmp(b));
    let Some((present, nic)) = slowest else {
        return Vec::new();
    };
    let offers = market::nics(nic.protocol)
        .filter_map(|part| Offer::of(part, nic.ports))
        .filter(|offer| present.below(offer.total()) && !offer.has_the_ports_of(nic))
        .unique_by(|offer| offer.total().key())
        .sorted_by(|a, b| a.total().total_cmp(&b.total()));
    let mut proposals = Vec::new();
    for offer in offers.take(STEPS_UP) {
        let hardware_gain = offer.total() / present;
        let Offer { part, ports, speed } = offer;
        let mut changes = vec![server.set(&nics, Key::Part, Value::text(&part.id))];
        if nic.ports > 1 || part.settings.has(Key::Ports) {
            changes.push(server.set(&nics, Key::Ports, Value::Count(ports)));
        }
        changes.push(server.set(&nics, Key::Speed, Value::Port(speed)));
        if nic.protocol == Some(Protocol::Roce) && !part.settings.has(Key::Protocol) {
            changes.push(server.set(&nics, Key::Protocol, Value::text(Protocol::Roce)));
        }
        if let Some(proposal) = Proposal::new(Step::FasterNics { part, ports, speed }, changes) {
            proposals.push(proposal.bought_for(MetricId::GpuToNetworkAll, hardware_gain));
        }
    }
    proposals
}

/// A card as it can be ordered.
struct Offer {
    part: Arc<Part>,
    ports: u32,
    /// Of each port.
    speed: Bandwidth,
}

impl Offer {
    /// With two ports where there are several now, if the card can split into ports of a speed that
    /// is sold.
    fn of(part: Arc<Part>, ports_now: u32) -> Option<Self> {
        let top_speed = part.settings.rate(Key::Speed)?;
        let cap = part.settings.rate(Key::CardBandwidth).unwrap_or(top_speed);
        let of_two = if (cap / 2.0).below(top_speed) {
            cap / 2.0
        } else {
            top_speed
        };
        let (ports, speed) = if ports_now > 1 && market::has_ports_of(of_two) {
            (2, of_two)
        } else {
            (1, top_speed)
        };
        Some(Self { part, ports, speed })
    }

    /// Such a card is no step up, even where a cap holds the present one back.
    fn has_the_ports_of(&self, nic: &Nic) -> bool {
        self.ports == nic.ports && nic.speed.is_some_and(|speed| speed.matches(self.speed))
    }

    fn total(&self) -> Bandwidth {
        self.speed * f64::from(self.ports)
    }
}

/// NICs that are in excess where they are, and places that lack one.
struct Imbalance {
    spare_nics: Vec<DeviceId>,
    /// A place is listed once for each NIC that it lacks.
    vacancies: Vec<DeviceId>,
}

/// Spreads the NICs that there are over the places that hold GPUs.
pub fn moved(server: &Server) -> Option<Proposal> {
    let (homes, nics) = (server.homes(), server.compute_nics());
    let mut imbalance = if nics.len() < homes.len() {
        imbalance_of_sockets(server, &homes, &nics)
    } else {
        imbalance_of_homes(server, &homes, &nics)
    };
    imbalance.spare_nics.retain(|&nic| !server.is_soldered(nic));
    let mut changes = Vec::new();
    let mut moved = Vec::new();
    for (nic, home) in imbalance.spare_nics.into_iter().zip(imbalance.vacancies) {
        let slot = server.slot(nic)?;
        let id = server.ids(&[nic]);
        changes.push(unplug(&id, server.id(slot.parent)));
        changes.push(plug(&id, server.id(home), slot.link.slot));
        moved.extend(id);
    }
    Proposal::new(Step::MoveNics(moved), changes)
}

/// Each place is due NICs in proportion to its GPUs.
fn imbalance_of_homes(server: &Server, homes: &[Home], nics: &[DeviceId]) -> Imbalance {
    let gpus = gpu_count(homes);
    let mut kept = Vec::new();
    let mut vacancies = Vec::new();
    for home in homes {
        let due = nics.len() * home.gpus.len() / gpus;
        let present = server.nics_at(home.device);
        vacancies.extend(repeat_n(home.device, due.saturating_sub(present.len())));
        kept.extend(present.into_iter().take(due));
    }
    let mut spare_nics = nics.to_vec();
    spare_nics.retain(|nic| !kept.contains(nic));
    Imbalance {
        spare_nics,
        vacancies,
    }
}

/// With too few NICs for every switch, at least every socket should have one.
fn imbalance_of_sockets(server: &Server, homes: &[Home], nics: &[DeviceId]) -> Imbalance {
    let served: Vec<_> = nics.iter().map(|&nic| server.socket_of(nic)).collect();
    let vacancies = homes
        .iter()
        .map(|home| home.device)
        .unique_by(|&home| server.socket_of(home))
        .filter(|&home| !served.contains(&server.socket_of(home)))
        .collect();
    let mut spare_nics = Vec::new();
    for on_one_socket in group_by(nics.iter().copied(), |&nic| server.socket_of(nic)) {
        spare_nics.extend(&on_one_socket[on_one_socket.len().div_ceil(2)..]);
    }
    Imbalance {
        spare_nics,
        vacancies,
    }
}

fn gpu_count(homes: &[Home]) -> usize {
    homes.iter().map(|home| home.gpus.len()).sum()
}

/// A NIC to buy.
struct Card {
    keys: Vec<(Key, Value)>,
    ports: usize,
    slot: LinkType,
}

/// Up to one port for each GPU, with cards like those that are there. Where there are none, one
/// card for each place that holds GPUs.
pub fn more(server: &Server) -> Option<Proposal> {
    let (homes, nics) = (server.homes(), server.compute_nics());
    let first_gpu = *homes.first()?.gpus.first()?;
    let card = match nics.first() {
        Some(&nic) => card_like(server, nic)?,
        None => fastest_card_for(server.slot(first_gpu)?.link.capable)?,
    };
    let missing_at = |home: &Home| {
        if nics.is_empty() {
            return 1;
        }
        let wanted = home.gpus.len().div_ceil(card.ports);
        wanted.saturating_sub(server.nics_at(home.device).len())
    };
    let ids = server.fresh_ids("nic", homes.iter().map(missing_at).sum());
    if ids.is_empty() || nics.len() * card.ports >= gpu_count(&homes) {
        return None;
    }
    let mut changes = vec![Change::Add(Addition::Devices {
        kind: Kind::Nic,
        ids: ids.clone(),
        keys: card.keys.clone(),
    })];
    let mut unplaced = &ids[..];
    for home in &homes {
        let (here, rest) = unplaced.split_at(missing_at(home));
        if !here.is_empty() {
            changes.push(plug(here, server.id(home.device), card.slot));
        }
        unplaced = rest;
    }
    let hardware_gain = match nics.len() {
        0 => 1.0,
        present => (present + ids.len()) as f64 / present as f64,
    };
    let proposal = Proposal::new(Step::AddNics(ids.len()), changes)?;
    Some(proposal.bought_for(MetricId::GpuToNetworkAll, hardware_gain))
}

fn card_like(server: &Server, nic: DeviceId) -> Option<Card> {
    let model = server.graph.device(nic);
    let keys = [Key::Part, Key::Speed, Key::Ports, Key::Price]
        .into_iter()
        .filter_map(|key| Some((key, model.settings.get(key)?.clone())))
        .collect();
    Some(Card {
        keys,
        ports: model.nic()?.ports as usize,
        slot: server.slot(nic)?.link.slot,
    })
}

fn fastest_card_for(slot: LinkType) -> Option<Card> {
    let fills_the_slot = |part: &Part| {
        let support = part.settings.pcie(Key::Pcie);
        support.is_some_and(|support| support.at_width(FULL_SLOT_LANES) == slot)
    };
    let part = market::nics(None)
        .filter(|part| fills_the_slot(part))
        .max_by_key(|part| {
            part.settings
                .rate(Key::Speed)
                .map(|speed| speed.gbit_per_s() as u64)
        })?;
    Some(Card {
        keys: vec![(Key::Part, Value::text(&part.id))],
        ports: 1,
        slot,
    })
}
