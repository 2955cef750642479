//! The jobs of a spec on one system, each worked out once, and their speeds on two.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use super::forecast::Answer;
use super::machine::Machine;
use crate::analysis::traffic::certainty::Certainty;
use crate::model::System;
use crate::model::refine::FastMap;
use crate::model::workload::Job;
use crate::units::{BadValue, TokenRate};

pub struct Answers<'s> {
    system: &'s System,
    machine: OnceCell<Machine<'s>>,
    by_id: RefCell<FastMap<String, Result<Rc<Answer>, BadValue>>>,
}

/// A job's expected tokens a second, in its best layout for each of two systems.
#[derive(Debug, Clone)]
pub struct JobEffect {
    pub job: String,
    pub before: TokenRate,
    pub after: TokenRate,
    pub certainty: Certainty,
}

/// The jobs' speeds on a system that changes are then tried on.
pub struct JobBaseline(Vec<(Arc<Job>, TokenRate, Certainty)>);

impl<'s> Answers<'s> {
    pub fn of(system: &'s System) -> Self {
        Self {
            system,
            machine: OnceCell::new(),
            by_id: RefCell::default(),
        }
    }

    pub fn get(&self, job: &Job) -> Result<Rc<Answer>, BadValue> {
        let machine = self.machine.get_or_init(|| Machine::new(self.system));
        let mut by_id = self.by_id.borrow_mut();
        let answer = by_id.entry(job.id.clone());
        answer
            .or_insert_with(|| machine.answer(&job.workload).map(Rc::new))
            .clone()
    }

    /// Zero for a job that cannot be done as it is stated.
    fn speed(&self, job: &Job) -> Result<(TokenRate, Certainty), BadValue> {
        match &*self.get(job)? {
            Answer::Forecast(forecast) if forecast.is_viable() => {
                Ok((forecast.tokens.expected, forecast.certainty))
            }
            Answer::Unknown(missing) => {
                let (id, gpu, key) = (&job.id, &missing.gpu, missing.key.name());
                let error = BadValue::new(format!(
                    "the speed of `{id}` is unknown, since `{key}` is not given for {gpu}"
                ));
                Err(error.help(format!("name its part, or add --set 'gpu*.{key}=…'")))
            }
            _ => Ok((TokenRate { per_second: 0.0 }, Certainty::EXACT)),
        }
    }
}

impl JobBaseline {
    pub fn new(system: &System, jobs: &[Arc<Job>]) -> Result<Self, BadValue> {
        let answers = Answers::of(system);
        let mut speeds = Vec::new();
        for job in jobs {
            let (speed, certainty) = answers.speed(job)?;
            speeds.push((job.clone(), speed, certainty));
        }
        Ok(Self(speeds))
    }

    pub fn can_do_any(&self) -> bool {
        self.0.iter().any(|(_, speed, _)| speed.per_second > 0.0)
    }

    /// One for each job, in the spec's order.
    pub fn effects_of(&self, changed: &System) -> Result<Vec<JobEffect>, BadValue> {
        let answers = Answers::of(changed);
        let mut effects = Vec::new();
        for &(ref job, before, of_before) in &self.0 {
            let (after, of_after) = answers.speed(job)?;
            effects.push(JobEffect {
                job: job.id.clone(),
                before,
                after,
                certainty: of_before.and(of_after),
            });
        }
        Ok(effects)
    }
}

impl JobEffect {
    /// After ÷ before. Infinite for a job that could not be done before.
    pub fn gain(&self) -> f64 {
        if self.before == self.after {
            1.0
        } else {
            self.after.per_second / self.before.per_second
        }
    }

    pub fn best(effects: &[Self]) -> Option<&Self> {
        effects.iter().min_by(|a, b| b.gain().total_cmp(&a.gain()))
    }

    pub fn worst(effects: &[Self]) -> Option<&Self> {
        effects.iter().min_by(|a, b| a.gain().total_cmp(&b.gain()))
    }
}
