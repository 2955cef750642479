//! An outline as a tree, a diagram, a page, or the source for another drawing tool.

mod colours;
mod faults;
pub mod graphs;
mod heat_map;
mod key;
mod labels;
mod layout;
pub mod page;
mod paths;
pub mod svg;
pub mod tree;

use std::fmt;

use super::Units;
use super::units::marked;
use crate::analysis::question::outline::{Block, Bundle, Mark, Outline, Wire, odd_node, outline};
use crate::analysis::question::overview::overview;
use crate::model::System;

/// All that every kind of picture needs.
pub struct Picture {
    pub name: String,
    pub outline: Outline,
    pub units: Units,
}

impl Picture {
    /// Of the node that is least like the others.
    pub fn of(system: &System, name: String, units: Units) -> Self {
        Self {
            name,
            outline: outline(system, odd_node(system), &overview(system)),
            units,
        }
    }

    fn title(&self) -> String {
        match &self.outline.node {
            Some((node, count)) => format!("{}: {node}, one of {count} nodes", self.name),
            None => self.name.clone(),
        }
    }

    fn rate(&self, wire: &Wire) -> String {
        let rate = match wire.rate {
            Some(rate) => self.units.rate(rate),
            None => "rate unknown".to_owned(),
        };
        marked(rate, wire.assumed)
    }

    /// `sw0 – gpu0`.
    fn name_of(&self, wire: &Wire) -> String {
        let [a, b] = wire.ends.map(|end| &self.outline.blocks[end]);
        format!(
            "{} – {}",
            self.in_full(a, &a.name),
            self.in_full(b, &b.name)
        )
    }

    /// In a cluster, the name of something in a block of the node starts with the node's: `n3/nic0`.
    fn in_full(&self, block: &Block, name: &str) -> String {
        match &self.outline.node {
            Some((node, _)) if !block.is_outside => format!("{node}/{name}"),
            _ => name.to_owned(),
        }
    }

    /// `nic0, connectx-7, bottleneck`.
    fn describe_block(&self, block: &Block) -> String {
        let mut facts = vec![block.name.as_str(), block.detail.as_str()];
        facts.extend(word(block.mark));
        facts.retain(|fact| !fact.is_empty());
        facts.join(", ")
    }

    /// `PCIe 5.0 x16, 64 GB/s, bottleneck`.
    fn describe(&self, wire: &Wire) -> String {
        self.facts(wire).join(", ")
    }

    fn facts(&self, wire: &Wire) -> Vec<String> {
        let mut facts = vec![wire.hardware.to_string(), self.rate(wire)];
        facts.extend(word(wire.mark).map(str::to_owned));
        facts
    }

    fn footnote(&self) -> String {
        let mut text = "Rates are nominal and one-way, summed over bundled links.".to_owned();
        if self.outline.wires.iter().any(|wire| wire.assumed) {
            text += " ? marks what the capture did not show.";
        }
        text
    }
}

/// `PCIe 5.0 x16`, `12 × NVLink 3`, `10 of 12 × NVLink 3`.
impl fmt::Display for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            grade,
            fitted,
            working,
        } = *self;
        match grade {
            None => write!(f, "{working} mixed links"),
            Some(grade) if fitted == 1 => write!(f, "{grade}"),
            Some(grade) if working == 0 || working == fitted => write!(f, "{fitted} × {grade}"),
            Some(grade) => write!(f, "{working} of {fitted} × {grade}"),
        }
    }
}

fn is_fault(mark: Mark) -> bool {
    mark >= Mark::Degraded
}

fn word(mark: Mark) -> Option<&'static str> {
    match mark {
        Mark::Plain => None,
        Mark::Bottleneck => Some("bottleneck"),
        Mark::Degraded => Some("degraded"),
        Mark::Failed => Some("failed"),
    }
}

/// In pixels, to a tenth. It grows with the logarithm of the rate, so that a drive's link and an
/// NVLink bundle can share a picture.
fn thickness(wire: &Wire) -> f64 {
    let Some(rate) = wire.rate else {
        return 1.0;
    };
    let doublings = rate.gb_per_s().max(1.0).log2();
    let tenths = (doublings * 10.0 - 25.0).clamp(10.0, 70.0);
    tenths.round() / 10.0
}
