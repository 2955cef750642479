//! Tries real changes on the model, and ranks them by what they gain.

mod baseline;
mod cost;
mod proposals;
mod trial;

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

pub use proposals::{Proposal, Step};
pub use trial::{Trial, Verdict, Waste};

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::figures::yardstick::{Yardstick, comparable};
use crate::analysis::question::limits::yardstick_for;
use crate::input::{Error, Plan};
use crate::model::Named;
use crate::model::workload::Job;
use crate::units::BadValue;
use baseline::Baseline;

#[derive(Debug, Clone)]
pub struct Advice {
    pub yardstick: Yardstick,
    /// The jobs of a spec decide, and the bandwidths only explain.
    pub is_by_jobs: bool,
    /// Whether the system can do any of them as it is.
    pub does_a_job: bool,
    /// Of the trials' costs.
    pub currency: Option<String>,
    /// Whether a price list names some part, so that a cost of nothing is worth saying.
    pub has_price_list: bool,
    /// By their verdict, and then the largest gain first.
    pub helpful: Vec<Trial>,
    /// Changes that gain nothing, lose more than they gain, or cannot be built.
    pub useless: Vec<Trial>,
}

impl Advice {
    /// A single change if one is sound, and else a pair.
    pub fn best(&self) -> Option<&Trial> {
        self.sound().min_by_key(|trial| trial.is_pair)
    }

    /// `None` unless every sound change has a cost to compare.
    pub fn best_for_the_money(&self) -> Option<&Trial> {
        if self.sound().any(|trial| trial.cost.is_none()) {
            return None;
        }
        let worth = |trial: &Trial| trial.percent_per_thousand().unwrap_or(f64::INFINITY);
        self.sound().min_by(|a, b| worth(b).total_cmp(&worth(a)))
    }

    fn sound(&self) -> impl Iterator<Item = &Trial> {
        let is_sound = |trial: &&Trial| trial.verdict(self.yardstick) == Verdict::Sound;
        self.helpful.iter().filter(is_sound)
    }
}

/// The metric to rank by, as a user names it.
pub fn metric_named(name: &str) -> Result<MetricId, BadValue> {
    let id = MetricId::from_name(name)?;
    if !id.is_bandwidth() {
        return Err(BadValue::new(format!(
            "`{id}` is not a bandwidth, so nothing can be ranked by it"
        )));
    }
    Ok(id)
}

/// `progress` hears how many of at most how many trials are done.
pub fn advise(
    plan: &Plan,
    metric: Option<MetricId>,
    jobs: &[Arc<Job>],
    progress: &dyn Fn(usize, usize),
) -> Result<Advice, Error> {
    let analyzer = Analyzer::new(plan.clone())?;
    let yardstick = metric.map_or_else(|| yardstick_for(analyzer.system()), Yardstick::Only);
    let baseline = Baseline::new(&analyzer, yardstick, jobs)?;
    let proposals = proposals::all(plan, analyzer.system());
    let count = proposals.len();
    let singles_and_pairs = count * (count + 1) / 2;

    let mut singles = Vec::new();
    for (done, proposal) in proposals.into_iter().enumerate() {
        progress(done, singles_and_pairs);
        singles.extend(baseline.try_out(proposal));
    }
    let mut pairs = Vec::new();
    for (done, (one, other)) in singles.iter().tuple_combinations().enumerate() {
        progress(count + done, singles_and_pairs);
        pairs.extend(baseline.try_pair(one, other));
    }

    let (mut helpful, useless): (Vec<Trial>, Vec<Trial>) = singles
        .into_iter()
        .chain(pairs)
        .partition(|trial| trial.verdict(yardstick) < Verdict::NoGain);
    // Of equal gains the earlier proposal, which is the cheaper one, stays first.
    helpful.sort_by_key(|trial| {
        let gain = comparable(trial.gain().unwrap_or(1.0));
        (trial.verdict(yardstick), Reverse(gain))
    });
    Ok(Advice {
        yardstick,
        is_by_jobs: !jobs.is_empty(),
        does_a_job: baseline.jobs.can_do_any(),
        currency: analyzer.system().header.currency.clone(),
        has_price_list: !analyzer.system().prices.parts.is_empty(),
        helpful,
        useless,
    })
}
