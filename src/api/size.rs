//! The cheapest cluster that meets a spec.

use super::{Certainty, Input, Outcome, Spec, System};
use crate::analysis::what_if::size::{self, Choices};
use crate::input::prices::PriceList;
use crate::input::{Error, limits};
use crate::report::{self, json};

/// Searches the number of nodes, the NICs' speed, the switch, the layout and the oversubscription.
///
/// ```
/// let spec = topo::Spec::default().require("total_gpu_count >= 30");
/// let sizing = topo::size(&spec, &topo::SizeOptions::default().candidate("dgx-h100"))?;
/// let winner = sizing.winner().unwrap();
/// assert_eq!(winner.nodes(), 4);
/// assert!(winner.to_system()?.check_spec(&spec)?.passed());
/// # Ok::<(), topo::Error>(())
/// ```
///
/// # Errors
/// If an option or a requirement is not valid, or the spec can be tried on no candidate.
pub fn size(spec: &Spec, options: &SizeOptions) -> Result<Sizing, Error> {
    let read = |list: &Input| PriceList::read(&list.source(limits::FILE_BYTES)?);
    let prices = options.prices.as_ref().map(read).transpose()?;
    let mut warnings = Vec::new();
    let candidates = size::candidates(&options.candidates, |plan| {
        if let Some(list) = &prices {
            warnings.extend(list.apply_and_warn(plan)?);
        }
        Ok(())
    })?;
    let most_nodes = options.max_nodes.unwrap_or(Choices::MOST_NODES);
    let choices = Choices::new(most_nodes, &options.switches, &options.ratios)?;
    let sizing = size::size(&candidates, &spec.0, &choices, &|_, _| {})?;
    Ok(Sizing(sizing, warnings))
}

/// What the search may choose from. The defaults are those of `topo size`.
#[derive(Debug, Clone, Default)]
pub struct SizeOptions {
    candidates: Vec<String>,
    switches: Vec<String>,
    ratios: Vec<f64>,
    max_nodes: Option<usize>,
    prices: Option<Input>,
}

impl SizeOptions {
    /// Adds a node or a rack to build of, as by `--from`: a file or a built-in's name.
    #[must_use]
    pub fn candidate(mut self, name: &str) -> Self {
        self.candidates.push(name.to_owned());
        self
    }

    /// Adds a switch to choose from, as by `--switch`.
    #[must_use]
    pub fn switch(mut self, part: &str) -> Self {
        self.switches.push(part.to_owned());
        self
    }

    /// Adds a ratio to choose from, as by `--oversubscription`.
    #[must_use]
    pub fn oversubscription(mut self, ratio: f64) -> Self {
        self.ratios.push(ratio);
        self
    }

    /// The largest cluster to try, as by `--max-nodes`.
    #[must_use]
    pub fn max_nodes(mut self, count: usize) -> Self {
        self.max_nodes = Some(count);
        self
    }

    /// A `[price]` table, as by `--prices`.
    #[must_use]
    pub fn prices(mut self, list: &Input) -> Self {
        self.prices = Some(list.clone());
        self
    }
}

/// The best design of each candidate.
#[derive(Debug, Clone)]
pub struct Sizing(size::Sizing, Vec<String>);

impl Sizing {
    /// The cheapest that passes. Without prices, that is the one with the least hardware.
    pub fn winner(&self) -> Option<Design<'_>> {
        self.0.winner().map(Design)
    }

    /// Those that pass, the cheapest first, and then the nearest misses.
    pub fn designs(&self) -> impl Iterator<Item = Design<'_>> {
        self.0.designs.iter().map(Design)
    }

    /// For people: the names in the price list that match nothing.
    pub fn warnings(&self) -> &[String] {
        &self.1
    }

    /// What `topo size --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::size::Sizing::from(&self.0))
    }
}

/// A cluster of one candidate.
#[derive(Debug, Clone, Copy)]
pub struct Design<'a>(&'a size::Design);

impl<'a> Design<'a> {
    /// As it was named.
    pub fn candidate(&self) -> &'a str {
        &self.0.system
    }

    /// A candidate that is a rack counts with all of its nodes.
    pub fn nodes(&self) -> usize {
        self.0.nodes
    }

    /// Of the nodes and switches. `None` unless all have a price.
    pub fn price(&self) -> Option<f64> {
        Some(self.0.price?.amount)
    }

    /// Whether it meets the spec.
    pub fn passed(&self) -> bool {
        self.0.check.passed()
    }

    /// One for each requirement, in their order.
    pub fn results(&self) -> Vec<Outcome> {
        self.0.check.results.iter().map(Outcome::of).collect()
    }

    /// It has a bound where not every size was tried, so that a better design may exist.
    pub fn certainty(&self) -> Certainty {
        Certainty::of(self.0.certainty)
    }

    /// The cluster with its prices, for further questions.
    ///
    /// # Errors
    /// If the candidate has a waiver that is not valid.
    pub fn to_system(&self) -> Result<System, Error> {
        System::of(&self.0.system, self.0.plan.clone())
    }

    /// What `topo size -o` writes. It names the candidate as [`Self::candidate`] does, so a relative
    /// path holds only for a file in the current folder.
    pub fn to_toml(&self) -> String {
        report::size::toml(self.0, &self.0.system)
    }
}
