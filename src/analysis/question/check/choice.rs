//! Which of several systems a spec and their prices choose, if they choose one.

use super::{Check, Status, SystemCheck};
use crate::units::Money;

#[derive(Debug, Clone)]
pub enum Choice<'a> {
    NonePasses,
    Only(&'a SystemCheck),
    /// Several pass, and these have the lowest price.
    Cheapest(Money, Vec<&'a SystemCheck>),
    /// These pass, but not all have a whole price in one currency.
    Open(Vec<&'a SystemCheck>),
}

impl Check {
    pub fn choice(&self) -> Choice<'_> {
        if let Some((price, systems)) = self.cheapest_that_pass() {
            return Choice::Cheapest(price, systems);
        }
        let passing = Vec::from_iter(self.systems.iter().filter(|system| system.passed()));
        match passing[..] {
            [] => Choice::NonePasses,
            [only] => Choice::Only(only),
            _ => Choice::Open(passing),
        }
    }
}

impl SystemCheck {
    /// It fails only on what is not known of it, so more facts could make it pass.
    pub fn might_pass(&self) -> bool {
        let mut failing = self.results.iter().filter(|it| it.fails_the_check());
        !self.passed()
            && failing.all(|outcome| outcome.status() == Status::Unknown)
            && !self.findings.iter().any(|it| it.fails_the_check)
    }
}
