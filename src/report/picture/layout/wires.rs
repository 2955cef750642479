//! The course of each wire: a drop to a network's rail, a rung within one row, or a straight line.

use super::blocks::{LADDER_CLEARANCE, Placement};
use super::geometry::{Point, Rectangle};
use super::ladders::{Ladders, Rung};
use super::rows::Row;
use crate::analysis::question::outline::Outline;
use crate::model::refine::group_by;

/// How far a straight wire keeps from a block's corner.
const CORNER_INSET: f64 = 4.0;
/// From a block to the middle of a label on an upright wire, best first: in the middle of the band,
/// or one of two lines in it.
const LABEL_DISTANCES: [f64; 3] = [24.0, 13.0, 35.0];

pub struct Course {
    /// The stretch that is this wire's alone.
    pub ends: [Point; 2],
    /// SVG path data for the stems or the rail that it shares with others.
    pub shared: Option<String>,
    /// Where it meets those.
    pub junctions: Vec<Point>,
    /// Where a label could go, best first.
    pub spots: Vec<Point>,
    pub band: Band,
}

/// Wires of one band run side by side, so one label can speak for those that are alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Band {
    IntoRow(Row),
    Ladder(Row),
    /// To this switch under the tree.
    IntoBlock(usize),
}

impl Band {
    /// The links among the GPUs.
    pub const MESH: Self = Self::Ladder(Row::Leaves);
}

/// Where a straight wire meets the narrower of its two blocks.
#[derive(Clone, Copy)]
enum Lane {
    /// From 0 at the left to 1 at the right.
    Across(f64),
    LeftEdge,
    RightEdge,
}

pub fn courses(outline: &Outline, placement: &Placement, ladders: &Ladders) -> Vec<Course> {
    let router = Router {
        outline,
        placement,
        ladders,
        sides_in_use: sides_in_use(outline, &placement.boxes),
    };
    let lanes = lanes(outline).into_iter().enumerate();
    lanes
        .map(|(wire, lane)| router.course(wire, lane))
        .collect()
}

/// Parts the wires between the same two blocks.
fn lanes(outline: &Outline) -> Vec<Lane> {
    let mut lanes = vec![Lane::Across(0.5); outline.wires.len()];
    for parallel in group_by(0..lanes.len(), |&wire| outline.wires[wire].ends) {
        for (position, &wire) in parallel.iter().enumerate() {
            lanes[wire] = Lane::Across((position as f64 + 0.5) / parallel.len() as f64);
        }
    }
    lanes
}

struct Router<'a> {
    outline: &'a Outline,
    placement: &'a Placement,
    ladders: &'a Ladders,
    sides_in_use: Vec<Sides>,
}

impl Router<'_> {
    fn course(&self, wire: usize, lane: Lane) -> Course {
        let (boxes, rows) = (&self.placement.boxes, &self.ladders.rows);
        let [mut upper, mut lower] = self.outline.wires[wire].ends;
        if (boxes[upper].y, boxes[upper].x) > (boxes[lower].y, boxes[lower].x) {
            (upper, lower) = (lower, upper);
        }
        if let Some(rung) = self.ladders.rung(wire) {
            return self.rung([upper, lower], rung);
        }
        if let (Some(_), Some(&rail)) = (rows.row_of(upper), self.placement.rails.get(&lower)) {
            return self.drop_to_rail(upper, lower, rail);
        }
        let band_into = |block| {
            rows.row_of(block)
                .map_or(Band::IntoBlock(block), Band::IntoRow)
        };
        match self.outline.blocks[lower].parent {
            // It passes the parent on the left, and is labelled above it.
            Some(parent)
                if boxes[upper].y < boxes[parent].y && boxes[lower].x < boxes[parent].x =>
            {
                let mut course = straight(
                    boxes[upper],
                    boxes[lower],
                    Lane::LeftEdge,
                    band_into(parent),
                );
                course.spots.rotate_left(LABEL_DISTANCES.len());
                course
            }
            // A link that is no branch of the tree keeps clear of the one that is.
            Some(parent) if parent != upper => straight(
                boxes[upper],
                boxes[lower],
                Lane::RightEdge,
                band_into(lower),
            ),
            _ => straight(boxes[upper], boxes[lower], lane, band_into(lower)),
        }
    }

    /// Down from a device, along the rail, and down into the network.
    fn drop_to_rail(&self, device: usize, network: usize, rail: f64) -> Course {
        let (from, to) = (self.placement.boxes[device], self.placement.boxes[network]);
        // From a NIC with devices under it, the drop passes beside them.
        let x = match self.ladders.rows.row_of(device) {
            Some(Row::Leaves) => from.centre().x,
            _ => from.right() + 2.0,
        };
        let at = |y: f64| Point { x, y };
        Course {
            ends: [at(from.bottom()), at(rail)],
            shared: Some(format!(
                "M{x:.0} {rail:.0}H{:.0}V{:.0}",
                to.centre().x,
                to.y
            )),
            junctions: vec![at(rail)],
            spots: LABEL_DISTANCES
                .map(|distance| at(from.bottom() + distance))
                .to_vec(),
            band: Band::IntoBlock(network),
        }
    }

    /// Under the leaves, and over any other row.
    fn rung(&self, blocks: [usize; 2], rung: Rung) -> Course {
        let row = self.placement.boxes[blocks[0]];
        let (edge, y) = match rung.row {
            Row::Leaves => (row.bottom(), self.placement.mesh_top + rung.offset),
            Row::Branches { .. } => (row.y, row.y - LADDER_CLEARANCE - rung.offset),
        };
        let [left, right] = blocks.map(|block| self.stem(block, rung.row));
        let along = |share: f64| Point {
            x: left + (right - left) * share,
            y,
        };
        let ends = [along(0.0), along(1.0)];
        Course {
            ends,
            shared: Some(format!(
                "M{left:.0} {edge:.0}V{y:.0}M{right:.0} {edge:.0}V{y:.0}"
            )),
            junctions: ends.to_vec(),
            spots: [0.5, 0.35, 0.65, 0.2, 0.8].map(along).to_vec(),
            band: Band::Ladder(rung.row),
        }
    }

    /// In the middle of the block, unless a wire leaves there on the same side.
    fn stem(&self, block: usize, row: Row) -> f64 {
        let area = self.placement.boxes[block];
        let sides = self.sides_in_use[block];
        let is_taken = if row == Row::Leaves {
            sides.bottom
        } else {
            sides.top
        };
        area.x + area.width * if is_taken { 0.2 } else { 0.5 }
    }
}

/// The sides of a block from which wires lead to other rows.
#[derive(Clone, Copy, Default)]
struct Sides {
    top: bool,
    bottom: bool,
}

fn sides_in_use(outline: &Outline, boxes: &[Rectangle]) -> Vec<Sides> {
    let mut sides = vec![Sides::default(); boxes.len()];
    for wire in &outline.wires {
        let [a, b] = wire.ends;
        for (block, other) in [(a, b), (b, a)] {
            sides[block].top |= boxes[other].y < boxes[block].y;
            sides[block].bottom |= boxes[other].y > boxes[block].y;
        }
    }
    sides
}

/// Upright where the wider block reaches that far, and slanted where it does not.
fn straight(upper: Rectangle, lower: Rectangle, lane: Lane, band: Band) -> Course {
    let in_lane = |narrow: Rectangle| match lane {
        Lane::Across(share) => narrow.x + narrow.width * share,
        Lane::LeftEdge => narrow.x + CORNER_INSET,
        Lane::RightEdge => narrow.right() - CORNER_INSET,
    };
    let within =
        |wide: Rectangle, x: f64| x.clamp(wide.x + CORNER_INSET, wide.right() - CORNER_INSET);
    let (top_x, bottom_x) = if upper.width < lower.width {
        (in_lane(upper), within(lower, in_lane(upper)))
    } else {
        (within(upper, in_lane(lower)), in_lane(lower))
    };
    let rise = (lower.y - upper.bottom()).max(1.0);
    let at_height = |height: f64| Point {
        x: bottom_x + (top_x - bottom_x) * height / rise,
        y: lower.y - height,
    };
    let near_the_lower = LABEL_DISTANCES.into_iter();
    let near_the_upper = LABEL_DISTANCES.map(|distance| rise - distance);
    Course {
        ends: [at_height(rise), at_height(0.0)],
        shared: None,
        junctions: Vec::new(),
        spots: near_the_lower
            .chain(near_the_upper)
            .map(at_height)
            .collect(),
        band,
    }
}
