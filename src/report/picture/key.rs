//! The key under a diagram: its colours, and the parts and links that had no room for their names.

use super::colours::Colour;
use super::faults::link_names;
use super::layout::{Layout, MARGIN, Point, SMALL_GLYPH, text_width};
use super::{Picture, word};
use crate::analysis::question::outline::Mark;
use crate::model::refine::group_by;
use crate::units::names;

/// A swatch and the space after it.
pub const SWATCH_WIDTH: f64 = 18.0;
const ENTRY_GAP: f64 = 18.0;
const LINE_HEIGHT: f64 = 18.0;

/// Texts, some with a swatch before them.
type Paragraph = Vec<(Option<Colour>, String)>;

pub struct Entry {
    pub swatch: Option<Colour>,
    pub text: String,
    /// Of its left end, on the baseline.
    pub position: Point,
}

impl Entry {
    pub fn right(&self) -> f64 {
        let swatch = self.swatch.map_or(0.0, |_| SWATCH_WIDTH);
        self.position.x + swatch + text_width(&self.text, SMALL_GLYPH)
    }
}

/// In lines that start at `top`, and wrap at `right`.
pub fn entries(
    picture: &Picture,
    layout: &Layout,
    unlabelled: &[usize],
    top: f64,
    right: f64,
) -> Vec<Entry> {
    let mut entries = Vec::new();
    let mut y = top;
    for paragraph in [
        parts(picture, layout),
        links(picture, unlabelled),
        marks_and_notes(picture, layout),
    ] {
        let mut x = MARGIN;
        for (swatch, text) in paragraph {
            let mut entry = Entry {
                swatch,
                text,
                position: Point { x, y },
            };
            if x == MARGIN || entry.right() > right {
                y += LINE_HEIGHT;
                entry.position = Point { x: MARGIN, y };
            }
            x = entry.right() + ENTRY_GAP;
            entries.push(entry);
        }
    }
    entries
}

/// `gpu[0-7]: h100-sxm`.
fn parts(picture: &Picture, layout: &Layout) -> Paragraph {
    let blocks = picture.outline.blocks.iter().zip(&layout.subtitles);
    let unnamed = blocks
        .filter(|(block, subtitle)| subtitle.is_empty() && !block.detail.is_empty())
        .map(|(block, _)| block);
    let mut entries = Vec::new();
    for alike in group_by(unnamed, |block| (block.kind, &block.detail)) {
        let members: Vec<&String> = alike.iter().flat_map(|block| &block.members).collect();
        let text = format!("{}: {}", names::summary(&members), alike[0].detail);
        entries.push((Some(Colour::of_kind(alike[0].kind)), text));
    }
    entries
}

/// `sw0 – nvme0: PCIe 4.0 x4, 8 GB/s`.
fn links(picture: &Picture, unlabelled: &[usize]) -> Paragraph {
    let wires = unlabelled.iter().map(|&wire| &picture.outline.wires[wire]);
    let mut entries = Vec::new();
    for alike in group_by(wires, |wire| picture.describe(wire)) {
        let (links, facts) = (link_names(picture, &alike), picture.describe(alike[0]));
        entries.push((None, format!("{links}: {facts}")));
    }
    entries
}

fn marks_and_notes(picture: &Picture, layout: &Layout) -> Paragraph {
    let outline = &picture.outline;
    let mut entries = Vec::new();
    for mark in [Mark::Failed, Mark::Degraded, Mark::Bottleneck] {
        let is_in_use = outline.wires.iter().any(|wire| wire.mark == mark)
            || outline.blocks.iter().any(|block| block.mark == mark);
        if let (true, Some(word)) = (is_in_use, word(mark)) {
            entries.push((Some(Colour::of_mark(mark)), word.to_owned()));
        }
    }
    entries.push((None, picture.footnote()));
    if layout
        .courses
        .iter()
        .any(|course| !course.junctions.is_empty())
    {
        entries.push((None, "Lines that cross are not joined.".to_owned()));
    }
    entries
}
