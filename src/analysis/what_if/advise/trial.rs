//! What one proposal does to the bandwidths, and whether that is worth having.

use super::proposals::Proposal;
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::figures::yardstick::{Effect, WORTH_HAVING, Yardstick};
use crate::analysis::jobs::JobEffect;
use crate::analysis::rules::Finding;
use crate::model::named_enum;
use crate::units::Money;

/// A change that leaves less than this share of a figure has a price in bandwidth.
const TOLERABLE_SHARE: f64 = 0.8;

named_enum!(
    /// Best first. Only a sound change is ever called the best.
    Verdict, "verdict" {
        Sound = "sound",
        Wasteful = "wasteful",
        TradeOff = "trade-off",
        Indirect = "indirect",
        NoGain = "no-gain",
        Harmful = "harmful",
        Unbuildable = "unbuildable"
    }
);

#[derive(Debug, Clone)]
pub struct Trial {
    pub proposal: Proposal,
    /// Two changes that give more together than their own gains multiplied.
    pub is_pair: bool,
    /// Gains, the weightiest first, and then losses, the gravest first.
    pub effects: Vec<Effect>,
    /// One for each job of a spec. Where there are any, they decide.
    pub jobs: Vec<JobEffect>,
    pub waste: Option<Waste>,
    /// An error that the change would bring.
    pub obstacle: Option<Finding>,
    /// What the changed system costs more. `None` unless every part that comes or goes has a price.
    pub cost: Option<Money>,
}

/// The hardware is faster by more than the system gains.
#[derive(Debug, Clone)]
pub struct Waste {
    pub hardware_gain: f64,
    /// The effect that falls short.
    pub effect: Effect,
}

impl Trial {
    pub fn main_gain(&self) -> Option<&Effect> {
        self.effects.first().filter(|effect| effect.is_gain())
    }

    /// Of the job that gains most or, without jobs, of the main bandwidth.
    pub fn gain(&self) -> Option<f64> {
        match JobEffect::best(&self.jobs) {
            Some(job) => Some(job.gain()),
            None => self.main_gain().map(Effect::gain),
        }
    }

    pub fn worst_loss(&self) -> Option<&Effect> {
        self.effects.iter().find(|effect| effect.is_loss())
    }

    /// A loss counts as no gain.
    pub fn gain_in(&self, metric: MetricId) -> f64 {
        let effect = self.effects.iter().find(|effect| effect.metric == metric);
        effect.map_or(1.0, |effect| effect.gain().max(1.0))
    }

    /// The main gain in percent, for each 1000 that the change costs.
    pub fn percent_per_thousand(&self) -> Option<f64> {
        let cost = self.cost.filter(|cost| cost.amount > 0.0)?.amount;
        let percent = (self.gain()? - 1.0) * 100.0;
        Some(percent / cost * 1000.0).filter(|value| value.is_finite())
    }

    fn verdict_by_jobs(&self, best: &JobEffect, worst: &JobEffect) -> Verdict {
        let (gains, loses) = (
            best.gain() >= WORTH_HAVING,
            worst.gain() * WORTH_HAVING <= 1.0,
        );
        match (gains, loses) {
            (false, false) => Verdict::NoGain,
            (false, true) => Verdict::Harmful,
            (true, true) => Verdict::TradeOff,
            (true, false) if self.waste.is_some() => Verdict::Wasteful,
            (true, false) => Verdict::Sound,
        }
    }

    pub fn verdict(&self, yardstick: Yardstick) -> Verdict {
        if self.obstacle.is_some() {
            return Verdict::Unbuildable;
        }
        if let Some((best, worst)) = JobEffect::best(&self.jobs).zip(JobEffect::worst(&self.jobs)) {
            return self.verdict_by_jobs(best, worst);
        }
        let deciding = self.main_gain().filter(|it| yardstick.decides(it.metric));
        let share_left = self.worst_loss().map_or(1.0, Effect::gain);
        let loses = share_left < TOLERABLE_SHARE;
        let Some(gain) = deciding else {
            return match yardstick {
                _ if loses => Verdict::Harmful,
                Yardstick::Only(_) => Verdict::NoGain,
                _ if self.main_gain().is_some() => Verdict::Indirect,
                _ => Verdict::NoGain,
            };
        };
        if loses && gain.gain() * share_left <= 1.0 {
            Verdict::Harmful
        } else if loses {
            Verdict::TradeOff
        } else if self.waste.is_some() {
            Verdict::Wasteful
        } else {
            Verdict::Sound
        }
    }
}
