//! Points, rectangles and the room that text takes.

/// Font sizes, in pixels.
pub const NAME_SIZE: f64 = 12.0;
pub const SMALL_SIZE: f64 = 11.0;
/// The advance of a monospace glyph in a name, with room to spare.
pub const NAME_GLYPH: f64 = 7.4;
/// The same in small print.
pub const SMALL_GLYPH: f64 = 6.7;

pub fn text_width(text: &str, glyph: f64) -> f64 {
    textwrap::core::display_width(text) as f64 * glyph
}

#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Rectangle {
    pub fn around(centre: Point, width: f64, height: f64) -> Self {
        Self {
            x: centre.x - width / 2.0,
            y: centre.y - height / 2.0,
            width,
            height,
        }
    }

    /// The smallest that holds both points.
    pub fn spanning([a, b]: [Point; 2]) -> Self {
        Self {
            x: a.x.min(b.x),
            y: a.y.min(b.y),
            width: (a.x - b.x).abs(),
            height: (a.y - b.y).abs(),
        }
    }

    pub fn centre(self) -> Point {
        Point {
            x: self.x + self.width / 2.0,
            y: self.y + self.height / 2.0,
        }
    }

    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.x < other.right()
            && other.x < self.right()
            && self.y < other.bottom()
            && other.y < self.bottom()
    }
}
