//! Marks the blocks and wires that `analyze` names as the bottleneck.

use std::collections::HashSet;

use super::{Bundle, Mark, Outline};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::question::overview::Overview;
use crate::analysis::traffic::bottleneck::Spot;
use crate::model::refine::{Influence, hash_of, refine};
use crate::model::{DeviceRef, NodeId, System};

pub fn mark(outline: &mut Outline, system: &System, node: NodeId, overview: &Overview) {
    let Some((way, metric)) = overview.limiting_way() else {
        return;
    };
    let Some(bottleneck) = &metric.bottleneck else {
        return;
    };
    let colours = match way {
        // A metric of pairs names one pair of each kind, and that stands for all like it.
        MetricId::GpuToGpu | MetricId::NodeToNode => Colours::by_likeness(outline),
        _ => Colours::all_different(outline),
    };
    let block_of = |device| block(outline, system, node, device);
    let (mut full_blocks, mut full_wires) = (HashSet::new(), HashSet::new());
    for spot in &bottleneck.at {
        match spot {
            Spot::Device(device) | Spot::Memory(device) => {
                full_blocks.extend(block_of(device).map(|block| colours.blocks[block]));
            }
            Spot::Link { from, to, layer } => {
                if let (Some(from), Some(to)) = (block_of(from), block_of(to))
                    && let Some(wire) = outline.wire_between(from, to, *layer)
                {
                    full_wires.insert(colours.wires[wire]);
                }
            }
            // There is no route, and so no wire to mark.
            Spot::Pair(..) => {}
        }
    }
    for (block, colour) in outline.blocks.iter_mut().zip(&colours.blocks) {
        if full_blocks.contains(colour) {
            block.mark = block.mark.max(Mark::Bottleneck);
        }
    }
    for (wire, colour) in outline.wires.iter_mut().zip(&colours.wires) {
        if full_wires.contains(colour) {
            wire.mark = wire.mark.max(Mark::Bottleneck);
        }
    }
}

/// Nodes of one kind stand for each other. `None` for a device that nothing drawn stands for.
fn block(outline: &Outline, system: &System, shown: NodeId, device: &DeviceRef) -> Option<usize> {
    match device.end.node() {
        Some(owner) if system.node(owner).kind != system.node(shown).kind => None,
        _ => outline.index.block_at(device.end),
    }
}

/// Blocks of one colour are marked together, and so are wires.
struct Colours {
    blocks: Vec<u64>,
    wires: Vec<u64>,
}

impl Colours {
    fn all_different(outline: &Outline) -> Self {
        Self {
            blocks: (0..outline.blocks.len() as u64).collect(),
            wires: (0..outline.wires.len() as u64).collect(),
        }
    }

    /// Equal for what the picture cannot tell apart.
    fn by_likeness(outline: &Outline) -> Self {
        let hardware = number_the_hardware(outline);
        let mut influences = Vec::new();
        for (wire, hardware) in outline.wires.iter().zip(&hardware) {
            let [a, b] = wire.ends.map(|end| end as u32);
            let label = hash_of((hardware, wire.mark));
            for (from, to) in [(a, b), (b, a)] {
                influences.push(Influence {
                    from,
                    to,
                    label,
                    weight: 1,
                });
            }
        }
        let own_looks = outline
            .blocks
            .iter()
            .map(|block| hash_of((block.kind, &block.detail, block.mark)));
        let blocks = refine(own_looks.collect(), &influences);
        let mut wires = Vec::new();
        for (wire, hardware) in outline.wires.iter().zip(&hardware) {
            let [a, b] = wire.ends.map(|end| blocks[end]);
            wires.push(hash_of((a.min(b), a.max(b), hardware)));
        }
        Self { blocks, wires }
    }
}

/// For each wire a number, which those with the same hardware share.
fn number_the_hardware(outline: &Outline) -> Vec<usize> {
    let mut known: Vec<Bundle> = Vec::new();
    let mut numbers = Vec::new();
    for wire in &outline.wires {
        let number = known.iter().position(|other| *other == wire.hardware);
        numbers.push(number.unwrap_or(known.len()));
        if number.is_none() {
            known.push(wire.hardware);
        }
    }
    numbers
}
