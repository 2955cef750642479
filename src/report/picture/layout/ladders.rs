//! Links within one row, as in a mesh of GPUs. Each block has a stem, and each link is a rung between
//! two stems, on a track where it touches no other. So every pair can be followed.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::rows::{Row, Rows};
use crate::analysis::question::outline::{Outline, Wire};
use crate::model::refine::group_by;

/// From one track to the next, where the rungs are all alike and share one label.
const CLOSE_PITCH: f64 = 12.0;
/// The same where some need labels of their own.
const LABELLED_PITCH: f64 = 20.0;

pub struct Ladders {
    pub rows: Rows,
    /// By wire.
    rungs: BTreeMap<usize, Rung>,
}

#[derive(Clone, Copy)]
pub struct Rung {
    pub row: Row,
    /// From the first track, away from the row.
    pub offset: f64,
}

impl Ladders {
    pub fn of(outline: &Outline) -> Self {
        let rows = Rows::of(outline);
        let mut within_rows = Vec::new();
        for (index, wire) in outline.wires.iter().enumerate() {
            if let [Some(a), Some(b)] = wire.ends.map(|end| rows.row_of(end))
                && a == b
            {
                within_rows.push((a, index));
            }
        }
        let mut rungs = BTreeMap::new();
        for ladder in group_by(within_rows, |&(row, _)| row) {
            let row = ladder[0].0;
            let wires: Vec<&Wire> = ladder
                .iter()
                .map(|&(_, index)| &outline.wires[index])
                .collect();
            let are_alike = wires
                .iter()
                .map(|wire| (wire.hardware, wire.mark))
                .all_equal();
            let pitch = if are_alike {
                CLOSE_PITCH
            } else {
                LABELLED_PITCH
            };
            for (&(_, index), track) in ladder.iter().zip(tracks(&wires, &rows)) {
                let offset = track as f64 * pitch;
                rungs.insert(index, Rung { row, offset });
            }
        }
        Self { rows, rungs }
    }

    pub fn rung(&self, wire: usize) -> Option<Rung> {
        self.rungs.get(&wire).copied()
    }

    /// From the first track to the last. `None` where the row has no rungs.
    pub fn depth(&self, row: Row) -> Option<f64> {
        let rungs = self.rungs.values().filter(|rung| rung.row == row);
        rungs.map(|rung| rung.offset).reduce(f64::max)
    }
}

/// From left to right, each rung takes the first track that is free, which needs the fewest.
fn tracks(wires: &[&Wire], rows: &Rows) -> Vec<usize> {
    let span = |wire: usize| {
        let [a, b] = wires[wire].ends.map(|end| rows.position_of(end));
        (a.min(b), a.max(b))
    };
    let mut tracks = vec![0; wires.len()];
    let mut taken_up_to: Vec<usize> = Vec::new();
    for wire in (0..wires.len()).sorted_by_key(|&wire| span(wire)) {
        let (left, right) = span(wire);
        let free = taken_up_to.iter().position(|&end| end < left);
        tracks[wire] = free.unwrap_or(taken_up_to.len());
        match free {
            Some(track) => taken_up_to[track] = right,
            None => taken_up_to.push(right),
        }
    }
    tracks
}
