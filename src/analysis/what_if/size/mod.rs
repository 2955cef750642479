//! The cheapest cluster of each candidate node that meets a spec.
//!
//! `options` lists the NICs and networks that a candidate could have, `family` which sizes are worth
//! building, and `search` finds the cheapest. `design` then says what sets its size and what it gives
//! up. What passes here passes `check`.

mod choices;
mod design;
mod family;
mod growth;
mod options;
mod search;
mod trials;
mod verdict;

use std::cmp::Ordering;

pub use choices::{Candidate, Choices, candidates};
pub use design::{Design, Loss};
pub use options::NicChange;

use crate::analysis::question::check::Checker;
use crate::input::Error;
use crate::input::spec::Spec;
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub struct Sizing {
    pub spec_name: Option<String>,
    /// Those that pass, the cheapest first, and then the nearest misses.
    pub designs: Vec<Design>,
    /// Candidates on which the spec cannot be tried, with the reason.
    pub left_out: Vec<(String, Error)>,
    pub most_nodes: usize,
}

impl Sizing {
    pub fn winner(&self) -> Option<&Design> {
        self.designs.first().filter(|design| design.check.passed())
    }
}

pub fn size(
    candidates: &[Candidate],
    spec: &Spec,
    choices: &Choices,
    progress: &dyn Fn(usize, usize),
) -> Result<Sizing, Error> {
    let checker = Checker::new(spec)?;
    check_currencies_agree(candidates)?;
    let (mut designs, mut left_out) = (Vec::new(), Vec::new());
    for (done, candidate) in candidates.iter().enumerate() {
        progress(done, candidates.len());
        let options = options::of(candidate, choices)?;
        match design::best(candidate, &options, &checker, choices) {
            Ok(design) => designs.push(design),
            Err(error) => left_out.push((candidate.name.clone(), error)),
        }
    }
    if designs.is_empty() && !left_out.is_empty() {
        return Err(left_out.swap_remove(0).1);
    }
    designs.sort_by(|a, b| a.rank().partial_cmp(&b.rank()).unwrap_or(Ordering::Equal));
    design::compare_with_each_other(&mut designs);
    Ok(Sizing {
        spec_name: spec.name.clone(),
        designs,
        left_out,
        most_nodes: choices.most_nodes,
    })
}

fn check_currencies_agree(candidates: &[Candidate]) -> Result<(), BadValue> {
    let mut stated = candidates
        .iter()
        .filter_map(|it| Some((&it.name, it.plan.currency()?)));
    let Some((first, currency)) = stated.next() else {
        return Ok(());
    };
    match stated.find(|(_, other)| !other.eq_ignore_ascii_case(currency)) {
        Some((name, other)) => {
            let message = format!("`{first}` is priced in {currency}, and `{name}` in {other}");
            Err(BadValue::new(message).help("give all prices in one currency"))
        }
        None => Ok(()),
    }
}
