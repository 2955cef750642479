//! Where the blocks go. A block of the tree is as wide as all that hangs under it, so the branches
//! are upright. Under the tree come the rails to the networks, the GPUs' mesh, and the fabric.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::geometry::Rectangle;
use super::ladders::Ladders;
use super::lettering::Density;
use super::rows::Row;
use crate::analysis::question::outline::Outline;
use crate::model::Kind;

pub const MARGIN: f64 = 12.0;
/// From a row to the first track of its ladder.
pub const LADDER_CLEARANCE: f64 = 20.0;
const BLOCK_HEIGHT: f64 = 34.0;
/// Between two rows: room for two lines of labels.
const BAND_HEIGHT: f64 = 48.0;
const RAIL_PITCH: f64 = 14.0;
/// What a block gives up at its left, for a link that passes it.
const BYPASS_WIDTH: f64 = 14.0;

pub struct Placement {
    /// One for each block.
    pub boxes: Vec<Rectangle>,
    /// For each network that the node is cabled to, the height of the rail that leads to it.
    pub rails: BTreeMap<usize, f64>,
    /// The first track of the ladder under the leaves.
    pub mesh_top: f64,
}

impl Placement {
    pub fn right(&self) -> f64 {
        self.boxes
            .iter()
            .map(|area| area.right())
            .fold(0.0, f64::max)
    }
}

pub fn place(outline: &Outline, ladders: &Ladders, density: Density) -> Placement {
    let mut placer = Placer {
        outline,
        ladders,
        gap: density.gap(),
        own_widths: density.widths(outline),
        boxes: vec![Rectangle::default(); outline.blocks.len()],
    };
    placer.place_trees();
    placer.open_bypasses();
    let under_the_tree = placer
        .boxes
        .iter()
        .map(|area| area.bottom())
        .fold(0.0, f64::max);

    let (networks, tiers) = placer.networks_and_tiers();
    let heights = (0..).map(|rail| under_the_tree + BAND_HEIGHT + f64::from(rail) * RAIL_PITCH);
    let rails: BTreeMap<usize, f64> = networks.iter().copied().zip(heights).collect();
    let under_the_rails = rails.values().copied().fold(under_the_tree, f64::max);

    let mesh_top = under_the_rails + LADDER_CLEARANCE;
    let under_the_mesh = ladders
        .depth(Row::Leaves)
        .map_or(under_the_rails, |depth| mesh_top + depth);
    let right_of_the_fabric = placer.place_fabric(under_the_mesh + BAND_HEIGHT);
    placer.place_networks(
        &networks,
        &tiers,
        right_of_the_fabric,
        under_the_rails + RAIL_PITCH,
    );
    Placement {
        boxes: placer.boxes,
        rails,
        mesh_top,
    }
}

struct Placer<'a> {
    outline: &'a Outline,
    ladders: &'a Ladders,
    gap: f64,
    own_widths: Vec<f64>,
    boxes: Vec<Rectangle>,
}

impl Placer<'_> {
    /// Widths add up from the leaves, and positions then follow from the roots.
    fn place_trees(&mut self) {
        let rows = &self.ladders.rows;
        let tops = self.tops_of_rows();
        for &block in rows.order.iter().rev() {
            // Several links to the parent need room side by side.
            let uplinks = self.outline.uplinks(block).count().max(1);
            let width =
                (self.own_widths[block] * uplinks as f64).max(self.width_of_children(block));
            let top = rows.row_of(block).map_or(0.0, |row| tops[&row]);
            self.boxes[block] = block_box(0.0, top, width);
        }
        let mut next_root_x = MARGIN;
        for &block in &rows.order {
            if self.outline.blocks[block].parent.is_none() {
                self.boxes[block].x = next_root_x;
                next_root_x += self.boxes[block].width + 2.0 * self.gap;
            }
            self.centre_children(block);
        }
    }

    /// A GPU's own link to its CPU must not seem to go through the switch between them.
    fn open_bypasses(&mut self) {
        for &block in &self.ladders.rows.order {
            let area = self.boxes[block];
            let Some(first) = self.outline.children(Some(block)).next() else {
                continue;
            };
            let is_passed = self.outline.wires_of(first).any(|(_, other)| {
                self.ladders.rows.row_of(other).is_some() && self.boxes[other].y < area.y
            });
            if is_passed && area.width - BYPASS_WIDTH >= self.own_widths[block] {
                self.boxes[block].x += BYPASS_WIDTH;
                self.boxes[block].width -= BYPASS_WIDTH;
            }
        }
    }

    /// Each row but that of the leaves has its ladder above it.
    fn tops_of_rows(&self) -> BTreeMap<Row, f64> {
        let rows = &self.ladders.rows;
        let in_use = rows.order.iter().filter_map(|&block| rows.row_of(block));
        let mut tops = BTreeMap::new();
        let mut y = MARGIN;
        for row in in_use.sorted().dedup() {
            if let (Row::Branches { .. }, Some(depth)) = (row, self.ladders.depth(row)) {
                y += depth + LADDER_CLEARANCE + MARGIN;
            }
            tops.insert(row, y);
            y += BLOCK_HEIGHT + BAND_HEIGHT;
        }
        tops
    }

    fn width_of_children(&self, parent: usize) -> f64 {
        let children = self.outline.children(Some(parent));
        children
            .map(|child| self.boxes[child].width + self.gap)
            .sum::<f64>()
            - self.gap
    }

    fn centre_children(&mut self, parent: usize) {
        let mut x = self.boxes[parent].centre().x - self.width_of_children(parent) / 2.0;
        for child in self.outline.children(Some(parent)) {
            self.boxes[child].x = x;
            x += self.boxes[child].width + self.gap;
        }
    }

    /// The network switches that the node is cabled to, and those behind them.
    fn networks_and_tiers(&self) -> (Vec<usize>, Vec<usize>) {
        let neighbours = |block| self.outline.wires_of(block).map(|(_, other)| other);
        let is_in_tree = |block| self.ladders.rows.row_of(block).is_some();
        let switches = self.of_kind(Kind::NetworkSwitch).into_iter();
        let (mut networks, tiers): (Vec<usize>, Vec<usize>) =
            switches.partition(|&block| neighbours(block).any(is_in_tree));
        // The network with tiers behind it goes last, as they stand under the last.
        networks.sort_by_key(|&block| neighbours(block).any(|other| tiers.contains(&other)));
        (networks, tiers)
    }

    /// Fabric switches lie under the GPUs, and span them all. Returns where that span ends.
    fn place_fabric(&mut self, top: f64) -> f64 {
        let gpus: Vec<Rectangle> = self
            .of_kind(Kind::Gpu)
            .iter()
            .map(|&gpu| self.boxes[gpu])
            .collect();
        let left = gpus
            .iter()
            .map(|gpu| gpu.x)
            .reduce(f64::min)
            .unwrap_or(MARGIN);
        let mut right = gpus.iter().map(|gpu| gpu.right()).fold(left, f64::max);
        let mut y = top;
        for block in self.of_kind(Kind::NvSwitch) {
            right = right.max(left + self.own_widths[block]);
            self.boxes[block] = block_box(left, y, right - left);
            y += BLOCK_HEIGHT + BAND_HEIGHT;
        }
        right
    }

    /// Networks stand side by side at the right of the fabric, and the tiers under the last.
    fn place_networks(&mut self, networks: &[usize], tiers: &[usize], left: f64, top: f64) {
        let mut area = block_box(left, top, 0.0);
        for (position, &block) in networks.iter().enumerate() {
            // A cable between two of them needs one to stand lower.
            let mut neighbours = self.outline.wires_of(block).map(|(_, other)| other);
            if neighbours.any(|other| networks[..position].contains(&other)) {
                area.y = area.bottom() + BAND_HEIGHT;
            }
            area = block_box(area.right() + self.gap, area.y, self.own_widths[block]);
            self.boxes[block] = area;
        }
        for &block in tiers {
            let width = self.own_widths[block];
            let x = (area.centre().x - width / 2.0).max(left + self.gap);
            area = block_box(x, area.bottom() + BAND_HEIGHT, width);
            self.boxes[block] = area;
        }
    }

    fn of_kind(&self, kind: Kind) -> Vec<usize> {
        let blocks = &self.outline.blocks;
        (0..blocks.len())
            .filter(|&block| blocks[block].kind == kind)
            .collect()
    }
}

fn block_box(x: f64, y: f64, width: f64) -> Rectangle {
    Rectangle {
        x,
        y,
        width,
        height: BLOCK_HEIGHT,
    }
}
