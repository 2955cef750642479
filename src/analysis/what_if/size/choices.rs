//! What the search may choose from.

use itertools::Itertools;

use crate::catalog::{builtins, values};
use crate::input::{Error, Loader, Plan, limits};
use crate::model::Key;
use crate::units::BadValue;

/// A node, or a rack, to build a cluster of.
pub struct Candidate {
    pub name: String,
    pub plan: Plan,
}

pub struct Choices {
    pub most_nodes: usize,
    /// None means the catalog's and the candidate's own.
    pub switches: Vec<String>,
    pub oversubscriptions: Vec<f64>,
}

impl Choices {
    pub const MOST_NODES: usize = 16_384;
    pub const RATIOS: [f64; 4] = [1.0, 2.0, 3.0, 4.0];

    /// Without `ratios`, the usual ones are tried.
    pub fn new(most_nodes: usize, switches: &[String], ratios: &[f64]) -> Result<Self, Error> {
        if most_nodes == 0 {
            return Err(BadValue::new("a cluster has at least 1 node").into());
        }
        limits::NODES.check(most_nodes)?;
        if let Some(ratio) = ratios.iter().find(|it| !values::RATIOS.contains(it)) {
            return Err(values::no_ratio(ratio).into());
        }
        let ratios = if ratios.is_empty() {
            &Self::RATIOS
        } else {
            ratios
        };
        let mut oversubscriptions = ratios.to_vec();
        oversubscriptions.sort_by(f64::total_cmp);
        oversubscriptions.dedup();
        Ok(Self {
            most_nodes,
            switches: switches.iter().unique().cloned().collect(),
            oversubscriptions,
        })
    }
}

/// Without names, the built-ins to which `price` gives a price, or else all that are no cluster.
pub fn candidates(
    names: &[String],
    mut price: impl FnMut(&mut Plan) -> Result<(), Error>,
) -> Result<Vec<Candidate>, Error> {
    let mut candidate = |name: &str| -> Result<Candidate, Error> {
        let mut plan = Loader::default().system(name)?;
        price(&mut plan)?;
        let name = name.replace(char::is_control, " ");
        Ok(Candidate { name, plan })
    };
    if !names.is_empty() {
        return names.iter().unique().map(|name| candidate(name)).collect();
    }
    let (mut priced, mut others) = (Vec::new(), Vec::new());
    for builtin in builtins::ALL {
        let candidate = candidate(builtin.name)?;
        if candidate.plan.prices.builtins.contains_key(builtin.name) {
            priced.push(candidate);
        } else if !candidate.plan.network.has(Key::Layout) {
            others.push(candidate);
        }
    }
    Ok(if priced.is_empty() { others } else { priced })
}
