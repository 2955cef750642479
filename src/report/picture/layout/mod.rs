//! Where blocks and wires go, in pixels from the top left.

mod blocks;
mod geometry;
mod ladders;
mod lettering;
mod rows;
mod wires;

pub use blocks::MARGIN;
pub use geometry::{NAME_GLYPH, NAME_SIZE, Point, Rectangle, SMALL_GLYPH, SMALL_SIZE, text_width};
pub use wires::{Band, Course};

use crate::analysis::question::outline::Outline;
use ladders::Ladders;
use lettering::Density;

/// What a page has room for in a window 1,280 pixels wide.
const COMFORTABLE_WIDTH: f64 = 1230.0;

pub struct Layout {
    /// One for each block.
    pub boxes: Vec<Rectangle>,
    /// For each block, what stands under its name. The key names the parts that these leave out.
    pub subtitles: Vec<String>,
    /// One for each wire.
    pub courses: Vec<Course>,
}

pub fn layout(outline: &Outline) -> Layout {
    let ladders = Ladders::of(outline);
    let mut placement = blocks::place(outline, &ladders, Density::Roomy);
    for density in Density::TIGHT {
        if placement.right() + MARGIN > COMFORTABLE_WIDTH {
            placement = blocks::place(outline, &ladders, density);
        }
    }
    Layout {
        courses: wires::courses(outline, &placement, &ladders),
        subtitles: lettering::subtitles(outline, &placement.boxes),
        boxes: placement.boxes,
    }
}

impl Layout {
    /// The blocks row by row, which is how the Tab key goes through them.
    pub fn reading_order(&self) -> Vec<usize> {
        let mut blocks: Vec<usize> = (0..self.boxes.len()).collect();
        blocks.sort_by_key(|&block| (self.boxes[block].y as i64, self.boxes[block].x as i64));
        blocks
    }
}
