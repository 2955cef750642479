//! What is written in a block, and how wide that makes it.

use itertools::Itertools;

use super::geometry::{NAME_GLYPH, Rectangle, SMALL_GLYPH, text_width};
use crate::analysis::question::outline::{Block, Mark, Outline};
use crate::units::names;

const PADDING: f64 = 8.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Density {
    /// Every block names its part.
    Roomy,
    /// Only a block that differs from the others of its sort is widened for its part.
    Tight { least_width: u8 },
}

impl Density {
    /// Ever narrower.
    pub const TIGHT: [Self; 5] = [
        Self::Tight { least_width: 84 },
        Self::Tight { least_width: 66 },
        Self::Tight { least_width: 54 },
        Self::Tight { least_width: 46 },
        Self::Tight { least_width: 38 },
    ];

    /// Between two blocks under one parent; twice that parts two trees.
    pub fn gap(self) -> f64 {
        match self {
            Self::Roomy => 10.0,
            Self::Tight { .. } => 5.0,
        }
    }

    fn least_width(self) -> f64 {
        match self {
            Self::Roomy => 88.0,
            Self::Tight { least_width } => f64::from(least_width),
        }
    }

    /// For each block, the width that its own text needs.
    pub fn widths(self, outline: &Outline) -> Vec<f64> {
        let blocks = &outline.blocks;
        let with_the_part = blocks
            .iter()
            .counts_by(|block| (sort(block), &block.detail));
        let of_the_sort = blocks.iter().counts_by(sort);
        let mut widths = Vec::new();
        for block in blocks {
            let is_exception =
                2 * with_the_part[&(sort(block), &block.detail)] < of_the_sort[sort(block)];
            let mut width = text_width(&block.name, NAME_GLYPH);
            if self == Self::Roomy || is_exception || !block.failed.is_empty() {
                width = width.max(text_width(&subtitle(block), SMALL_GLYPH));
            }
            widths.push((width + PADDING).max(self.least_width()).ceil());
        }
        widths
    }
}

/// Empty where there is no room, also for the wider ones among blocks that are alike.
pub fn subtitles(outline: &Outline, boxes: &[Rectangle]) -> Vec<String> {
    let mut cramped = Vec::new();
    for (block, area) in outline.blocks.iter().zip(boxes) {
        if text_width(&subtitle(block), SMALL_GLYPH) + PADDING > area.width {
            cramped.push((block.kind, &block.detail));
        }
    }
    let written = |block: &Block| {
        let is_cramped = block.failed.is_empty() && cramped.contains(&(block.kind, &block.detail));
        if is_cramped {
            String::new()
        } else {
            subtitle(block)
        }
    };
    outline.blocks.iter().map(written).collect()
}

fn subtitle(block: &Block) -> String {
    match block.mark {
        Mark::Failed => "failed".to_owned(),
        Mark::Degraded => format!("{} failed", names::summary(&block.failed)),
        Mark::Plain | Mark::Bottleneck => block.detail.clone(),
    }
}

/// `gpu`, `nic`, `storage`.
fn sort(block: &Block) -> &str {
    names::stem_and_number(block.members.first().unwrap_or(&block.name)).0
}
