//! The JSON of `topo advise`.

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use super::figure::{Figure, Names, Number};
use super::finding::Finding;
use super::job::JobEffect;
use crate::analysis::figures::yardstick::{self, Yardstick};
use crate::analysis::what_if::advise;
use crate::input::Action;
use crate::model::Named;
use crate::report::advise::{file, title};
use crate::report::change;

/// The changes that were tried.
#[derive(Serialize, JsonSchema)]
pub struct Advice {
    /// Those that help: by their verdict, and then the largest gain first.
    advice: Vec<Trial>,
    /// Those that gain nothing, lose more than they gain, or cannot be built.
    no_gain: Vec<Trial>,
    /// The title of the step to take. Null where none is sound.
    best: Option<String>,
    /// Of each `extra_price`.
    currency: Option<String>,
}

/// One change, or a pair of them.
#[derive(Serialize, JsonSchema)]
struct Trial {
    /// What to do, in words.
    title: String,
    /// Values for `--set`.
    set: Vec<String>,
    /// Values for `--remove`.
    remove: Vec<String>,
    /// A topology file with the whole change, new devices and links included.
    toml: String,
    /// Two changes that give more together than their own gains multiplied.
    pair: bool,
    /// Gains, the weightiest first, and then losses, the gravest first.
    effects: Vec<Effect>,
    /// With `--spec`, what it does to each job. Those then decide the verdict and the order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<JobEffect>,

    /// Where the hardware is faster by more than the system gains.
    wasted: Option<Waste>,
    /// An error that the change would bring.
    obstacle: Option<Finding>,
    /// `sound`, `wasteful`, `trade-off`, `indirect`, `no-gain`, `harmful` or `unbuildable`.
    verdict: &'static str,
    /// Null where no bandwidth falls.
    worst_loss: Option<Effect>,
    /// What the changed system costs more. Null unless every part that comes or goes has a price.
    extra_price: Option<f64>,
    /// The first effect's gain in percent, for each 1000 of the cost.
    percent_per_1000: Option<Number>,
}

/// What a change does to one bandwidth.
#[derive(Serialize, JsonSchema)]
pub(super) struct Effect {
    /// As in `topo list metrics`.
    metric: &'static str,
    /// Without the change.
    before: Figure,
    /// With it.
    after: Figure,
    /// Of `after`. Null where every case was searched.
    bound: Option<Bound>,
    /// After ÷ before; null where there was no route before.
    ratio: Number,
    /// What limits afterwards.
    bottleneck: Names,
    /// Of the ratio; null where both figures were searched in full.
    ratio_bound: Option<Bound>,
    /// A figure rests on something that the input did not show.
    assumed: bool,
}

/// A gain that falls short of the hardware's.
#[derive(Serialize, JsonSchema)]
struct Waste {
    /// The metric that the change is made for.
    metric: &'static str,
    /// By what factor the hardware is faster.
    hardware_ratio: Number,
    /// By what factor the metric rises.
    ratio: Number,
}

impl Advice {
    /// `file_head` is the start of a file that describes the system as it is.
    pub fn new(advice: &advise::Advice, file_head: &str) -> Self {
        let trial = |trial| Trial::new(trial, advice.yardstick, file_head);
        Self {
            advice: advice.helpful.iter().map(trial).collect(),
            no_gain: advice.useless.iter().map(trial).collect(),
            best: advice.best().map(|best| title(&best.proposal)),
            currency: advice.currency.clone(),
        }
    }
}

impl Trial {
    fn new(trial: &advise::Trial, yardstick: Yardstick, file_head: &str) -> Self {
        let changes = &trial.proposal.changes;
        Self {
            title: title(&trial.proposal),
            set: change::values_of(Action::Set, changes),
            remove: change::values_of(Action::Remove, changes),
            toml: file(&trial.proposal, file_head),
            pair: trial.is_pair,
            jobs: trial.jobs.iter().map(JobEffect::from).collect(),
            effects: trial.effects.iter().map(Effect::from).collect(),
            wasted: trial.waste.as_ref().map(Waste::from),
            obstacle: trial.obstacle.as_ref().map(Finding::from),
            verdict: trial.verdict(yardstick).name(),
            worst_loss: trial.worst_loss().map(Effect::from),
            extra_price: trial.cost.map(|cost| cost.amount),
            percent_per_1000: trial.percent_per_thousand().map(Number::from),
        }
    }
}

impl From<&yardstick::Effect> for Effect {
    fn from(effect: &yardstick::Effect) -> Self {
        Self {
            metric: effect.metric.name(),
            before: Figure::from(effect.before),
            after: Figure::from(effect.after),
            bound: Bound::of(effect.certainty_after),
            ratio: Number::from(effect.gain()),
            bottleneck: Names::of(effect.bottleneck.as_ref()),
            ratio_bound: Bound::of(effect.certainty_of_gain()),
            assumed: effect.certainty_of_gain().assumed,
        }
    }
}

impl From<&advise::Waste> for Waste {
    fn from(waste: &advise::Waste) -> Self {
        Self {
            metric: waste.effect.metric.name(),
            hardware_ratio: Number::from(waste.hardware_gain),
            ratio: Number::from(waste.effect.gain()),
        }
    }
}
