//! The changes that would make a system faster.

use super::{Certainty, System};
use crate::analysis::figures::yardstick;
use crate::analysis::what_if::advise::{self, Trial};
use crate::input::Error;
use crate::model::Named;
use crate::report::{self, change, json};
use crate::units::Figure;

impl System {
    /// Tries real upgrades, and ranks them by what they gain in `metric`, or else in any bandwidth.
    ///
    /// ```
    /// let advice = topo::System::load("pcie-gen3-4gpu")?.advise(Some("host_to_gpu_all"))?;
    /// let effect = advice.upgrades().next().unwrap().effects()[0];
    /// assert!(effect.after.expected > effect.before.expected);
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `metric` is not the name of a bandwidth.
    pub fn advise(&self, metric: Option<&str>) -> Result<Advice, Error> {
        let metric = metric.map(advise::metric_named).transpose()?;
        let plan = &self.with_insides()?.plan;
        Ok(Advice(advise::advise(plan, metric, &[], &|_, _| {})?))
    }
}

/// The changes that were tried.
#[derive(Debug, Clone)]
pub struct Advice(advise::Advice);

impl Advice {
    /// Those that help: first those that waste and lose nothing, the largest gain first.
    pub fn upgrades(&self) -> impl Iterator<Item = Upgrade<'_>> {
        self.0.helpful.iter().map(Upgrade)
    }

    /// The one to take. `None` where each wastes or loses something.
    pub fn best(&self) -> Option<Upgrade<'_>> {
        self.0.best().map(Upgrade)
    }

    /// What `topo advise --json` prints, but that each `toml` lacks its line of `extends`.
    pub fn to_json(&self) -> String {
        json::render(&json::advise::Advice::new(&self.0, ""))
    }
}

/// One change that helps, or a pair of them.
#[derive(Debug, Clone, Copy)]
pub struct Upgrade<'a>(&'a Trial);

impl Upgrade<'_> {
    /// What to do, in words that may change between versions.
    pub fn title(&self) -> String {
        report::advise::title(&self.0.proposal)
    }

    /// The bandwidths that it raises, and then those that it lowers.
    pub fn effects(&self) -> Vec<Effect> {
        self.0.effects.iter().map(Effect::of).collect()
    }

    /// The lines that make the change, in a topology file that `extends` the system.
    pub fn to_toml(&self) -> String {
        change::toml(&self.0.proposal.changes)
    }
}

/// What an upgrade does to one bandwidth.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// As in `topo list metrics`.
    pub metric: &'static str,
    /// Without the upgrade; zero where there was no route.
    pub before: Figure,
    /// With it.
    pub after: Figure,
    /// How far `before` can be relied on.
    pub certainty_before: Certainty,
    /// How far `after` can be relied on.
    pub certainty_after: Certainty,
}

impl Effect {
    fn of(effect: &yardstick::Effect) -> Self {
        Self {
            metric: effect.metric.name(),
            before: effect.before,
            after: effect.after,
            certainty_before: Certainty::of(effect.certainty_before),
            certainty_after: Certainty::of(effect.certainty_after),
        }
    }
}
