//! The figures of a spec's jobs as terms of a requirement: `chat.tokens_per_s`.

use std::sync::Arc;

use super::interval::{Bound, Interval};
use super::judgement::{Doubt, Outlook};
use super::unit::Unit;
use crate::analysis::jobs::{Answer, Answers, Figures, Forecast, Limit, Obstacle, Quantity};
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::model::workload::{Job, Workload};
use crate::model::{Named, named_enum};
use crate::units::BadValue;

named_enum!(Figure, "figure of a workload" {
    Tokens = "tokens_per_s",
    TokensPerGpu = "tokens_per_s_per_gpu",

    StepTime = "step_time",
    Mfu = "mfu",
    Ttft = "ttft",
    Tpot = "tpot",
    Concurrency = "concurrency",
});

#[derive(Debug, Clone)]
pub struct JobTerm {
    pub job: Arc<Job>,
    figure: Figure,
}

/// A term's value on one system.
pub struct JobValue {
    pub value: Interval,
    pub is_assumed: bool,
}

/// How far apart the two sides of a line are.
#[derive(Clone, Copy)]
pub struct Gap {
    /// The greater over the lesser.
    pub factor: f64,
    pub is_missed: bool,
}

impl JobTerm {
    /// `None` if `selector` names no job, and so may name devices.
    pub fn parse(jobs: &[Arc<Job>], selector: &str, key: &str) -> Result<Option<Self>, BadValue> {
        let Some(job) = jobs
            .iter()
            .find(|job| job.id.eq_ignore_ascii_case(selector))
        else {
            if Figure::from_name(key).is_ok() {
                let error = BadValue::unknown("workload", selector, jobs.iter().map(|job| &job.id));
                return Err(if jobs.is_empty() {
                    error.help("describe it in a [[workload]] table of the spec")
                } else {
                    error
                });
            }
            return Ok(None);
        };
        let figure = Figure::from_name(key)?;
        let kind = match (figure, &job.workload) {
            (Figure::StepTime | Figure::Mfu, Workload::Serve(_)) => "training",
            (Figure::Ttft | Figure::Tpot | Figure::Concurrency, Workload::Train(_)) => "serving",
            _ => {
                return Ok(Some(Self {
                    job: job.clone(),
                    figure,
                }));
            }
        };
        Err(BadValue::new(format!(
            "`{figure}` is a figure of {kind}, which `{}` is not",
            job.id
        )))
    }

    pub fn unit(&self) -> Unit {
        match self.figure {
            Figure::Tokens | Figure::TokensPerGpu | Figure::Mfu | Figure::Concurrency => Unit::NONE,
            Figure::StepTime | Figure::Ttft | Figure::Tpot => Unit::LATENCY,
        }
    }

    /// Why the job cannot be done there at all, which fails every line about it.
    pub fn obstacle(&self, answers: &Answers) -> Option<Obstacle> {
        let answer = answers.get(&self.job).ok()?;
        let waits =
            self.figure == Figure::Ttft && answer.forecast().is_some_and(Forecast::has_a_queue);
        answer.obstacle().or(waits.then_some(Obstacle::Queue))
    }

    /// A line that is missed is blamed on a link only if the job would meet it without that wait.
    pub fn limiting_link(&self, answers: &Answers, gap: Gap) -> Option<Bottleneck> {
        let answer = answers.get(&self.job).ok()?;
        let limit = answer.forecast()?.limit.as_ref()?;
        let is_to_blame = if gap.is_missed {
            limit.gain >= gap.factor
        } else {
            limit.matters()
        };
        is_to_blame.then(|| limit.link.clone())
    }

    pub fn outlook(&self, answers: &Answers, gap: Gap) -> Option<Outlook> {
        let answer = answers.get(&self.job).ok()?;
        let forecast = answer.forecast()?;
        let spread = forecast.tokens.high.per_second / forecast.tokens.expected.per_second;
        let has_no_culprit = gap.is_missed && self.limiting_link(answers, gap).is_none();
        // The number of requests follows from memory, and has no range.
        let is_a_speed = self.figure != Figure::Concurrency;
        Some(Outlook {
            is_close: is_a_speed && gap.factor < spread,
            main_cause: (is_a_speed && has_no_culprit).then(|| forecast.times.main_cause()),
            waits_for_a_link: forecast.limit.as_ref().is_some_and(Limit::matters),
        })
    }

    pub fn value(&self, answers: &Answers) -> Result<JobValue, Doubt> {
        let answer = answers.get(&self.job).map_err(Doubt::Unreadable)?;
        if let Answer::Unknown(missing) = &*answer {
            return Err(Doubt::MissingKey {
                device: missing.gpu.clone(),
                key: missing.key.name().to_owned(),
            });
        }
        let forecast = answer.forecast().ok_or(Doubt::NothingToTest)?;
        // A link whose rate is at most so high makes a time at least so long.
        let bound = match (Bound::of(forecast.certainty), self.unit()) {
            (Some(Bound::Upper), Unit::LATENCY) => Some(Bound::Lower),
            (Some(Bound::Lower), Unit::LATENCY) => Some(Bound::Upper),
            (bound, _) => bound,
        };
        Ok(JobValue {
            value: Interval::new(
                self.expected_in(forecast).ok_or(Doubt::NothingToTest)?,
                bound,
            ),
            is_assumed: forecast.certainty.assumed,
        })
    }

    /// In the term's unit.
    fn expected_in(&self, forecast: &Forecast) -> Option<f64> {
        let rate = |quantity| Some(forecast.rate(quantity)?.expected.per_second);
        let time = |quantity| Some(forecast.time(quantity)?.expected.ns);
        match (self.figure, &forecast.figures) {
            (Figure::Tokens, _) => rate(Quantity::Tokens),
            (Figure::TokensPerGpu, _) => rate(Quantity::TokensPerGpu),
            (Figure::StepTime, _) => time(Quantity::StepTime),
            (Figure::Ttft, _) => time(Quantity::Ttft),
            (Figure::Tpot, _) => time(Quantity::Tpot),

            (Figure::Mfu, Figures::Train(figures)) => Some(figures.mfu.expected),
            (Figure::Concurrency, Figures::Serve(figures)) => Some(figures.concurrency as f64),
            _ => None,
        }
    }
}
