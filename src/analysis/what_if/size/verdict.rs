//! How far a design is from passing, and what it costs, in forms that can be ranked.

use crate::analysis::question::check::{Amount, Judgement, Outcome, SystemCheck};
use crate::units::Money;

/// The distance of a miss that has no number: farther than any that has one.
const FAR: f64 = 50.0;
/// A step brings a line nearer if it gains this much, or a quarter of what is missing.
const PROGRESS: f64 = 0.05;
/// Distances that differ by less are equal.
const RESOLUTION: f64 = 1e-6;

#[derive(Debug, Clone, Copy)]
pub struct Miss {
    /// Its place among the check's results; `None` for a finding.
    pub line: Option<usize>,
    /// The logarithm of found ÷ required, so that half and double are equally far.
    pub distance: Option<f64>,
    /// Some link is too slow for it, so a thinner network would miss it too.
    pub lacks_bandwidth: bool,
}

impl Miss {
    pub fn of(line: usize, judgement: &Judgement) -> Self {
        let number = |amount: &Option<Amount>| match amount {
            Some(Amount::Number { value, .. }) if judgement.doubt.is_none() => Some(*value),
            _ => None,
        };
        let both = number(&judgement.found).zip(number(&judgement.required));
        let distance = both.map(|(found, required)| (found / required).ln().abs());
        let has_a_slow_link = match judgement.outlook {
            Some(outlook) => outlook.waits_for_a_link,
            None => judgement.bottleneck.is_some(),
        };
        Self {
            line: Some(line),
            distance: distance.filter(|distance| !distance.is_nan()),
            lacks_bandwidth: has_a_slow_link
                && both.is_some_and(|(found, required)| found < required),
        }
    }

    pub fn among(results: &[Outcome]) -> Vec<Self> {
        let missed = results
            .iter()
            .enumerate()
            .filter(|(_, it)| it.fails_the_check());
        missed
            .map(|(line, it)| Self::of(line, &it.judgement))
            .collect()
    }

    pub fn all_in(check: &SystemCheck) -> Vec<Self> {
        let mut misses = Self::among(&check.results);
        let against = check.findings.iter().filter(|it| it.fails_the_check);
        misses.extend(against.map(|_| Self {
            line: None,
            distance: None,
            lacks_bandwidth: false,
        }));
        misses
    }

    pub fn is_nearer_than(self, other: Self) -> bool {
        let both = self.distance.zip(other.distance);
        both.is_some_and(|(own, other)| own < other - PROGRESS.min(other / 4.0))
    }
}

/// The default is that of a design that passes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shortfall {
    misses: usize,
    distance: u64,
}

impl Shortfall {
    /// Of a design that cannot be built or checked.
    pub const WORST: Self = Self {
        misses: usize::MAX,
        distance: u64::MAX,
    };

    pub fn of(misses: &[Miss]) -> Self {
        let finite = |miss: &Miss| miss.distance.filter(|it| it.is_finite()).unwrap_or(FAR);
        Self {
            misses: misses.len(),
            distance: (misses.iter().map(finite).sum::<f64>() / RESOLUTION).round() as u64,
        }
    }
}

/// The lesser is the one to buy. Without a price, that is the one with less hardware.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Cost {
    pub is_unpriced: bool,
    pub price: Option<Money>,
    pub copies: usize,
    pub alterations: usize,
    /// Its switches are slower than its NICs.
    pub holds_back_its_nics: bool,
    /// All ports of all switches, in Gb/s.
    pub switching: u64,
    /// The plainer wirings come first.
    pub wiring: usize,
}
