//! The rows of the PCIe tree. CPUs are at the top, and GPUs, NICs and drives share the last.

use crate::analysis::question::outline::{Block, Outline};
use crate::model::Kind;

/// From the top down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Row {
    Branches { depth: usize },
    Leaves,
}

pub struct Rows {
    /// The blocks of the tree from left to right, each before those under it.
    pub order: Vec<usize>,
    /// For each block; `None` outside the tree.
    rows: Vec<Option<Row>>,
    positions: Vec<usize>,
}

impl Rows {
    pub fn of(outline: &Outline) -> Self {
        let blocks = &outline.blocks;
        let mut rows = Self {
            order: Vec::new(),
            rows: vec![None; blocks.len()],
            positions: vec![0; blocks.len()],
        };
        // A stack, as a chain of switches may be thousands deep.
        let roots = outline
            .children(None)
            .filter(|&root| is_in_tree(&blocks[root]));
        let mut open: Vec<(usize, usize)> = roots.map(|root| (root, 0)).collect();
        open.reverse();
        while let Some((block, depth)) = open.pop() {
            let children: Vec<usize> = outline.children(Some(block)).collect();
            let is_card = matches!(blocks[block].kind, Kind::Gpu | Kind::Nic | Kind::Nvme);
            let is_leaf = is_card && children.is_empty();
            rows.rows[block] = Some(if is_leaf {
                Row::Leaves
            } else {
                Row::Branches { depth }
            });
            rows.positions[block] = rows.order.len();
            rows.order.push(block);
            open.extend(children.into_iter().rev().map(|child| (child, depth + 1)));
        }
        rows
    }

    pub fn row_of(&self, block: usize) -> Option<Row> {
        self.rows[block]
    }

    /// It grows from left to right.
    pub fn position_of(&self, block: usize) -> usize {
        self.positions[block]
    }
}

fn is_in_tree(block: &Block) -> bool {
    !block.is_outside && !matches!(block.kind, Kind::NvSwitch | Kind::NetworkSwitch)
}
