//! Proposals for a node's PCIe tree: a newer generation, and switches where there are none.

use std::sync::Arc;

use itertools::Itertools;

use super::server::{Home, Server, plug, unplug};
use super::{Proposal, Step, market};
use crate::analysis::figures::metrics::MetricId;
use crate::catalog::parts::Part;
use crate::catalog::standards;
use crate::input::{Addition, Change, LinkKind, LinkSelector, Selector, names_by_range};
use crate::model::refine::group_by;
use crate::model::{DeviceId, Family, Key, Kind, LinkId, LinkLayer, LinkType, Settings, Value};

/// Narrower slots hold drives and management cards, which stay as they are.
const LEAST_LANES_TO_UPGRADE: u32 = 8;
const GAIN_PER_GENERATION: f64 = 2.0;

/// Slots, switches and CPUs move up together. The cards stay as they are.
pub fn next_generation(server: &Server) -> Option<Proposal> {
    let graph = server.graph;
    let mut slots: Vec<LinkId> = graph.all_links().collect();
    slots.retain(|&id| {
        let link = graph.link(id);
        link.layer == LinkLayer::Pcie && link.slot.width >= LEAST_LANES_TO_UPGRADE
    });
    let mut platform = [server.devices(Kind::Cpu), server.devices(Kind::PcieSwitch)].concat();
    let of_slot = |&link: &LinkId| graph.link(link).slot.standard.generation;
    let of_device = |&device: &DeviceId| generation(&graph.device(device).settings);
    let oldest = slots
        .iter()
        .filter_map(of_slot)
        .chain(platform.iter().filter_map(of_device))
        .min()?;
    let wanted = oldest + 1;
    let lane = standards::generation(Family::Pcie, wanted)?;
    platform.retain(|device| of_device(device) == Some(oldest));
    slots.retain(|slot| of_slot(slot) < Some(wanted));

    let mut changes = Vec::new();
    for alike in group_by(platform, |&device| graph.device(device).fingerprint) {
        let part = successor(server, alike[0], wanted)?;
        changes.push(server.set(&alike, Key::Part, Value::text(&part.id)));
    }
    changes.extend(newer_slots(server, slots, lane));
    let proposal = Proposal::new(Step::NewerPcie(lane), changes)?;
    Some(proposal.bought_for(MetricId::HostToGpuAll, GAIN_PER_GENERATION))
}

/// A CPU of the same vendor, or a switch with enough lanes.
fn successor(server: &Server, device: DeviceId, wanted: u32) -> Option<Arc<Part>> {
    let graph = server.graph;
    let old = graph.device(device);
    if old.kind() == Kind::Cpu {
        return market::parts(Kind::Cpu).find(|part| {
            generation(&part.settings) == Some(wanted)
                && part.settings.get(Key::Vendor) == old.settings.get(Key::Vendor)
        });
    }
    let links = graph.wired_on(device, LinkLayer::Pcie);
    switch_part(
        wanted,
        links.map(|(link, _)| graph.link(link).slot.width).sum(),
    )
}

fn newer_slots(server: &Server, slots: Vec<LinkId>, lane: LinkType) -> Vec<Change> {
    let graph = server.graph;
    let width_and_ends = |&link: &LinkId| {
        let (a, b) = graph.ends(link);
        (
            graph.link(link).slot.width,
            graph.device(a).noun(),
            graph.device(b).noun(),
        )
    };
    let mut changes = Vec::new();
    for alike in group_by(slots, width_and_ends) {
        let newer = lane.with_width(graph.link(alike[0]).slot.width);
        for selector in selectors_for(server, &alike) {
            let selector = selector.of_kind(LinkKind::Pcie);
            changes.push(Change::set(selector, Key::Type, Value::Link(newer)));
        }
    }
    changes
}

/// One selector where each side is one range of ids, and else one for each link.
fn selectors_for(server: &Server, links: &[LinkId]) -> Vec<LinkSelector> {
    let mut pairs = Vec::new();
    for &link in links {
        let (a, b) = server.graph.ends(link);
        pairs.push((server.id(a), server.id(b)));
    }
    let between =
        |a: &[&str], b: &[&str]| LinkSelector::between(Selector::ids(a), Selector::ids(b));
    let from: Vec<&str> = pairs.iter().map(|&(a, _)| a).unique().collect();
    let to: Vec<&str> = pairs.iter().map(|&(_, b)| b).unique().collect();
    if names_by_range(&from).count() == 1 && names_by_range(&to).count() == 1 {
        return vec![between(&from, &to)];
    }
    pairs
        .into_iter()
        .map(|(a, b)| between(&[a], &[b]))
        .collect()
}

/// One switch on each CPU that holds several GPUs itself; its compute NICs move along.
pub fn add_switches(server: &Server) -> Option<Proposal> {
    let mut homes = server.homes();
    homes.retain(|home| {
        server.graph.kind(home.device) == Kind::Cpu
            && home.gpus.len() > 1
            && !server.has_host_link(home.gpus[0])
    });
    let mut changes = Vec::new();
    let mut last_part = None;
    for (home, id) in homes.iter().zip(server.fresh_ids("sw", homes.len())) {
        last_part = Some(insert_switch(server, home, &id, &mut changes)?);
    }
    Proposal::new(Step::AddPcieSwitches(last_part?), changes)
}

/// Returns the part that the new switch is.
fn insert_switch(
    server: &Server,
    home: &Home,
    id: &str,
    changes: &mut Vec<Change>,
) -> Option<Arc<Part>> {
    let cpu = server.id(home.device);
    let gpus = server.ids(&home.gpus);
    let mut nics = server.nics_at(home.device);
    nics.retain(|&nic| !server.is_soldered(nic));
    let nics = server.ids(&nics);
    let slot = server.slot(home.gpus[0])?.link.slot;
    let ports_with_uplink = (gpus.len() + nics.len() + 1) as u32;
    let part = switch_part(slot.standard.generation?, ports_with_uplink * slot.width)?;
    changes.push(Change::Add(Addition::Devices {
        kind: Kind::PcieSwitch,
        ids: vec![id.to_owned()],
        keys: vec![(Key::Part, Value::text(&part.id))],
    }));
    changes.push(plug(&[id.to_owned()], cpu, slot));
    for cards in names_by_range(&gpus).chain(names_by_range(&nics)) {
        changes.push(unplug(cards, cpu));
        changes.push(plug(cards, id, slot));
    }
    Some(part)
}

fn generation(settings: &Settings) -> Option<u32> {
    settings.pcie(Key::Pcie)?.lane.standard.generation
}

/// The smallest that fits; one whose latency is known goes first.
fn switch_part(wanted: u32, least_lanes: u32) -> Option<Arc<Part>> {
    let lanes = |part: &Part| part.settings.count(Key::Lanes).unwrap_or(0);
    market::parts(Kind::PcieSwitch)
        .filter(|part| generation(&part.settings) == Some(wanted))
        .filter(|part| lanes(part) >= least_lanes)
        .min_by_key(|part| (!part.settings.has(Key::Latency), lanes(part)))
}
