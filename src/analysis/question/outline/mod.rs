//! What a picture shows: one node and the tiers outside it, with what is alike bundled.

mod blocks;
mod bottleneck;
mod drawn_paths;
mod handle;
mod odd_node;
mod tree;
mod wires;

pub use blocks::{Block, Mark};
pub use drawn_paths::{DrawnPath, drawn_paths};
pub use handle::{Handle, Speed};
pub use odd_node::{nodes_to_draw, odd_node};
pub use wires::{Bundle, Wire};

use crate::analysis::question::overview::Overview;
use crate::model::{LinkLayer, NodeId, System};
use blocks::BlockIndex;

/// Blocks and wires are named by their position in these lists.
#[derive(Debug, Clone)]
pub struct Outline {
    /// In a cluster: the node that is shown, and how many there are.
    pub node: Option<(String, usize)>,
    /// These are left out of the system, and so cannot be shown.
    pub failed_nodes: Vec<String>,
    pub blocks: Vec<Block>,
    pub wires: Vec<Wire>,
    index: BlockIndex,
}

pub fn outline(system: &System, node: NodeId, overview: &Overview) -> Outline {
    let (mut blocks, index) = blocks::of(system, node);
    let other_nodes = blocks.len();
    let wires = wires::of(system, node, &index, other_nodes);
    if wires.iter().any(|wire| wire.ends.contains(&other_nodes)) {
        blocks.push(Block::other_nodes());
    }
    let name = system.node(node).name.to_string();
    let mut outline = Outline {
        node: system.is_cluster().then_some((name, system.nodes.len())),
        failed_nodes: system
            .failed
            .nodes
            .iter()
            .map(ToString::to_string)
            .collect(),
        blocks,
        wires,
        index,
    };
    bottleneck::mark(&mut outline, system, node, overview);
    outline
}

impl Outline {
    /// Without a parent, the blocks that hang under none.
    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(move |&block| self.blocks[block].parent == parent)
    }

    /// Each wire of a block, with the block at its other end.
    pub fn wires_of(&self, block: usize) -> impl Iterator<Item = (&Wire, usize)> {
        self.wires
            .iter()
            .filter_map(move |wire| Some((wire, wire.other_end(block)?)))
    }

    /// The wires between a block and its parent.
    pub fn uplinks(&self, block: usize) -> impl Iterator<Item = &Wire> {
        let parent = self.blocks[block].parent;
        let upwards = self
            .wires_of(block)
            .filter(move |&(_, other)| Some(other) == parent);
        upwards.map(|(wire, _)| wire)
    }

    fn wire_between(&self, a: usize, b: usize, layer: LinkLayer) -> Option<usize> {
        let is_it = |wire: &Wire| wire.layer == layer && wire.other_end(a) == Some(b);
        self.wires.iter().position(is_it)
    }
}
