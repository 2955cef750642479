//! The JSON of `topo size`.

use schemars::JsonSchema;
use serde::Serialize;

use super::Metrics;
use super::bound::Bound;
use crate::analysis::question::check::Outcome;
use crate::analysis::what_if::size;
use crate::input::Action;
use crate::model::Named;
use crate::report::size::{gives_up, misses};
use crate::report::{Units, change};

/// The best design of each candidate.
#[derive(Serialize, JsonSchema)]
pub struct Sizing {
    /// Whether some design passes.
    passed: bool,
    /// Those that pass, the cheapest first, and then the nearest misses.
    designs: Vec<Design>,
    /// Candidates on which the spec cannot be tried.
    left_out: Vec<LeftOut>,
}

#[derive(Serialize, JsonSchema)]
struct LeftOut {
    system: String,
    message: String,
}

#[derive(Serialize, JsonSchema)]
struct Design {
    /// The candidate.
    system: String,
    /// Of the candidate, which may be a rack of several nodes.
    copies: usize,
    nodes: usize,
    gpus: usize,
    /// Of the nodes and switches; null unless all have a price.
    price: Option<f64>,
    /// With fibres and their transceivers; null unless all of those have a price too.
    price_with_cables: Option<f64>,
    currency: Option<String>,
    /// What has no price.
    unpriced: Vec<String>,
    /// Whether it passes `topo check`.
    passed: bool,
    /// `upper` where not every size was tried, so that a better design may exist.
    bound: Option<Bound>,
    /// The changes to the candidate, as `--set` takes them.
    set: Vec<String>,
    /// Null for one copy alone.
    network: Option<Network>,
    /// The requirements that one copy fewer would miss.
    sized_by: Vec<String>,
    /// The requirements and findings that it fails on, in words.
    failures: Vec<String>,
    /// In words.
    gives_up: Vec<String>,
    metrics: Metrics,
}

#[derive(Serialize, JsonSchema)]
struct Network {
    layout: &'static str,
    switch: String,
    oversubscription: f64,
    split: usize,
    planes: usize,
    switches: usize,
}

impl From<&size::Sizing> for Sizing {
    fn from(sizing: &size::Sizing) -> Self {
        let left_out = sizing.left_out.iter().map(|(system, error)| LeftOut {
            system: system.clone(),
            message: error.to_string(),
        });
        Self {
            passed: sizing.winner().is_some(),
            designs: sizing.designs.iter().map(Design::from).collect(),
            left_out: left_out.collect(),
        }
    }
}

impl From<&size::Design> for Design {
    fn from(design: &size::Design) -> Self {
        let built = &design.built;
        let line = |outcome: &Outcome| outcome.clause.line.text.clone();
        let with_cables = design.whole_bill.as_ref().and_then(|bill| bill.whole());
        Self {
            system: design.system.clone(),
            copies: design.copies,
            nodes: design.nodes,
            gpus: design.gpus,
            price: design.price.map(|price| price.amount),
            price_with_cables: with_cables.map(|price| price.amount),
            currency: design.currency.clone(),
            unpriced: design.unpriced.clone(),
            passed: design.check.passed(),
            bound: Bound::of(design.certainty),
            set: change::values_of(Action::Set, &design.changes),
            network: design.network.as_ref().map(|network| Network {
                layout: network.layout.name(),
                switch: network.switch.id.clone(),
                oversubscription: network.oversubscription,
                split: built.split,
                planes: built.planes,
                switches: built.tiers.iter().map(|tier| tier.switches).sum(),
            }),
            sized_by: design.sized_by.iter().map(line).collect(),
            failures: misses(design, Units::Bytes),
            gives_up: gives_up(design, Units::Bytes),
            metrics: Metrics::from(&design.metrics),
        }
    }
}
