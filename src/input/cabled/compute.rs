//! Which cables of a host are its compute adapters, and where each stands among a whole host's.
//!
//! The choice goes by slot, so it is the same for all like hosts and a storage adapter never fills
//! the gap of a compute adapter.

use std::cmp::Reverse;

use itertools::Itertools;

use super::machines::Machine;
use crate::model::fabric::Fabric;
use crate::model::fabric_shape::Slot;
use crate::units::Bandwidth;

/// What the host's system has.
pub struct Nics {
    /// Of compute NICs.
    pub count: usize,
    /// The fewest of one.
    pub ports: usize,
    /// What it calls the ports of its other NICs.
    pub other_interfaces: Vec<String>,
}

pub struct Choice {
    /// Each with its position, which is below `room`.
    pub adapters: Vec<(usize, Vec<Wire>)>,
    /// How many adapters the NICs stand for.
    pub room: usize,
    pub leaves_some_out: bool,
}

#[derive(Clone, Copy)]
pub struct Wire {
    pub adapter: usize,
    pub cable: usize,
    slot: Option<usize>,
}

pub fn choose(fabric: &Fabric, machine: &Machine, nics: &Nics) -> Choice {
    let mut wires = wires_of(machine);
    let all = wires.len();
    let mut slots = Vec::from_iter(0..machine.slots.len());
    if slots.len() > nics.count {
        slots = compute_slots(&machine.slots, nics);
        wires.retain(|wire| match wire.slot {
            Some(slot) => slots.contains(&slot),
            None => true,
        });
    }
    let of_a_card = wires.iter().counts_by(|wire| wire.adapter).into_values();
    let mut width = of_a_card.max().unwrap_or(1);
    // Where there is a NIC for each cabled port and none with several, each port is an adapter.
    if nics.ports < width && slots.len().max(wires.len()) <= nics.count {
        width = 1;
    }
    let adapters = wires.chunk_by(|a, b| width > 1 && a.adapter == b.adapter);
    let adapters = adapters.collect_vec();
    let room = room_for(adapters.len().max(slots.len() / width).max(1), nics);
    let adapters = by_slot(&adapters, &likeliest(&machine.slots, &slots, width, room))
        .unwrap_or_else(|| fastest(fabric, &adapters, room));
    let taken: usize = adapters
        .iter()
        .map(|(_, it)| it.len().min(nics.ports))
        .sum();
    Choice {
        adapters,
        room,
        leaves_some_out: taken < all,
    }
}

fn wires_of(machine: &Machine) -> Vec<Wire> {
    let mut wires = Vec::new();
    for adapter in &machine.adapters {
        for (&cable, &slot) in adapter.cables.iter().zip(&adapter.slots) {
            let adapter = adapter.index;
            wires.push(Wire {
                adapter,
                cable,
                slot,
            });
        }
    }
    wires
}

/// The system's own names decide, and else the leaves.
fn compute_slots(slots: &[Slot], nics: &Nics) -> Vec<usize> {
    let is_named = |slot: &Slot| nics.other_interfaces.contains(&slot.name);
    let unnamed = Vec::from_iter(slots.iter().positions(|slot| !is_named(slot)));
    let mut likely = unnamed.clone();
    likely.retain(|&slot| !slots[slot].is_aside);
    let mut enough = [likely, unnamed].into_iter();
    enough
        .find(|kept| kept.len() >= nics.count)
        .unwrap_or_else(|| (0..slots.len()).collect())
}

/// A host that is built with half as many adapters has every second NIC, and each port of a card
/// may show as an adapter.
fn room_for(adapters: usize, nics: &Nics) -> usize {
    if nics.count.is_multiple_of(adapters) {
        return adapters;
    }
    nics.count * adapters.div_ceil(nics.count).clamp(1, nics.ports)
}

/// The slots of at most `room` adapters with `width` cables each, in their own order.
fn likeliest<'a>(all: &[Slot], kept: &'a [usize], width: usize, room: usize) -> Vec<&'a [usize]> {
    let doubt = |slots: &&[usize]| {
        let slot = &all[slots[0]];
        (Reverse(slot.rate.map(Bandwidth::key)), slot.unlikeness)
    };
    let best = kept.chunks(width).sorted_by_key(doubt).take(room);
    best.sorted().collect()
}

/// `None` where the dump does not show which slots the adapters are in.
fn by_slot(adapters: &[&[Wire]], slots: &[&[usize]]) -> Option<Vec<(usize, Vec<Wire>)>> {
    let mut placed = Vec::new();
    for wires in adapters {
        let slot = wires[0].slot?;
        let position = slots.iter().position(|own| own.contains(&slot));
        placed.extend(position.map(|position| (position, wires.to_vec())));
    }
    let is_clear = placed.iter().map(|(position, _)| position).all_unique();
    is_clear.then_some(placed)
}

/// At most `room` of them, in their own order. Any gap is at the end.
fn fastest(fabric: &Fabric, adapters: &[&[Wire]], room: usize) -> Vec<(usize, Vec<Wire>)> {
    let rate = |&index: &usize| {
        let rates = adapters[index]
            .iter()
            .map(|it| fabric.cables[it.cable].mode.rate);
        Reverse(rates.flatten().map(Bandwidth::key).max())
    };
    let best = (0..adapters.len()).sorted_by_key(rate).take(room).sorted();
    best.map(|index| adapters[index].to_vec())
        .enumerate()
        .collect()
}
