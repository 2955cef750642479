//! Makes a proposal's changes, and compares the bandwidths before and after.

use std::sync::Arc;

use super::cost;
use super::proposals::{Proposal, Purpose};
use super::trial::{Trial, Waste};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::figures::yardstick::{Effect, WORTH_HAVING, Yardstick};
use crate::analysis::jobs::JobBaseline;
use crate::analysis::rules::{Finding, Level, findings};
use crate::model::workload::Job;
use crate::units::BadValue;

/// The system as it is.
pub struct Baseline<'a> {
    analyzer: &'a Analyzer,
    findings: Vec<Finding>,
    yardstick: Yardstick,
    pub jobs: JobBaseline,
}

impl<'a> Baseline<'a> {
    pub fn new(
        analyzer: &'a Analyzer,
        yardstick: Yardstick,
        jobs: &[Arc<Job>],
    ) -> Result<Self, BadValue> {
        Ok(Self {
            jobs: JobBaseline::new(analyzer.system(), jobs)?,
            analyzer,
            findings: findings(analyzer.system()),
            yardstick,
        })
    }

    /// `None` if the changes give no valid system.
    pub fn try_out(&self, proposal: Proposal) -> Option<Trial> {
        let changed = self.analyzer.with(&proposal.changes).ok()?;
        Some(Trial {
            obstacle: self.new_error_in(&changed),
            ..self.trial(proposal, &changed)?
        })
    }

    /// `None` unless the two give more together than their own gains multiplied. Most pairs do
    /// not, so each step computes only what it takes to drop them.
    pub fn try_pair(&self, one: &Trial, other: &Trial) -> Option<Trial> {
        if !one.proposal.goes_with(&other.proposal) {
            return None;
        }
        let proposal = one.proposal.with(&other.proposal);
        let changed = self.analyzer.with(&proposal.changes).ok()?;
        if self.new_error_in(&changed).is_some() {
            return None;
        }
        let needs_both = |effect: &Effect| {
            let separately = gain_alone(one, effect.metric) * gain_alone(other, effect.metric);
            self.yardstick.decides(effect.metric) && effect.gain() > separately * WORTH_HAVING
        };
        let deciding = self.yardstick.deciding().into_iter();
        let mut deciding = deciding.filter_map(|id| self.effect(id, &changed, &[]));
        if !deciding.any(|effect| needs_both(&effect)) {
            return None;
        }
        let mut trial = self.trial(proposal, &changed)?;
        trial.is_pair = true;
        // What only the pair gives comes first.
        trial.effects.sort_by_key(|effect| !needs_both(effect));
        Some(trial)
    }

    /// With the effects on every bandwidth, since advice also shows what it loses.
    fn trial(&self, proposal: Proposal, changed: &Analyzer) -> Option<Trial> {
        let purposes = &proposal.purposes;
        let mut effects: Vec<Effect> = MetricId::bandwidths()
            .filter_map(|id| self.effect(id, changed, purposes))
            .collect();
        let waste = purposes.iter().find_map(|&it| waste(it, &effects));
        effects.retain(Effect::is_noticeable);
        self.yardstick.rank(&mut effects);
        Some(Trial {
            jobs: self.jobs.effects_of(changed.system()).ok()?,
            cost: cost::of(&proposal, self.analyzer.system(), changed.system()),
            proposal,
            is_pair: false,
            effects,
            waste,
            obstacle: None,
        })
    }

    fn effect(&self, id: MetricId, changed: &Analyzer, purposes: &[Purpose]) -> Option<Effect> {
        // A way that did not exist is a gain only where the change is meant to create it.
        let is_meant = purposes.iter().any(|purpose| purpose.metric == id);
        match self.analyzer.metric(id) {
            Some(before) => Effect::between(id, before, changed.metric(id)?),
            None if is_meant => Effect::of_new(id, changed.metric(id)?),
            None => None,
        }
    }

    fn new_error_in(&self, changed: &Analyzer) -> Option<Finding> {
        let was_there = |rule| self.findings.iter().any(|old| old.rule.name == rule);
        findings(changed.system())
            .into_iter()
            .find(|finding| finding.rule.level == Level::Error && !was_there(finding.rule.name))
    }
}

/// What cannot be built by itself gains nothing by itself.
fn gain_alone(trial: &Trial, metric: MetricId) -> f64 {
    match trial.obstacle {
        Some(_) => 1.0,
        None => trial.gain_in(metric),
    }
}

fn waste(purpose: Purpose, effects: &[Effect]) -> Option<Waste> {
    let effect = effects
        .iter()
        .find(|effect| effect.metric == purpose.metric)?;
    let falls_short = effect.gain() * WORTH_HAVING < purpose.hardware_gain;
    falls_short.then(|| Waste {
        hardware_gain: purpose.hardware_gain,
        effect: effect.clone(),
    })
}
