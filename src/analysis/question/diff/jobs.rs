//! A spec, above all its jobs, on the systems that are compared.

use std::sync::Arc;

use super::Diff;
use crate::analysis::jobs::{Answer, Machine};
use crate::analysis::question::check::check;
use crate::input::Error;
use crate::input::spec::Spec;
use crate::model::System;
use crate::model::workload::{Job, Workload};
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub struct JobRow {
    pub job: String,
    pub workload: Workload,
    /// For each system.
    pub answers: Vec<Answer>,
}

impl Diff {
    /// Adds the spec's jobs, and its requirements unless it has only jobs.
    pub fn try_spec(
        &mut self,
        spec: &Spec,
        systems: &[System],
        labels: &[String],
    ) -> Result<(), Error> {
        self.jobs = job_rows(systems, &spec.jobs)?;
        let has_only_jobs =
            !spec.jobs.is_empty() && spec.clauses.is_empty() && spec.denied.is_empty();
        if !has_only_jobs {
            let labelled = Vec::from_iter(labels.iter().cloned().zip(systems));
            self.check = Some(check(&labelled, spec)?);
        }
        Ok(())
    }
}

pub fn job_rows(systems: &[System], jobs: &[Arc<Job>]) -> Result<Vec<JobRow>, BadValue> {
    if jobs.is_empty() {
        return Ok(Vec::new());
    }
    let machines = Vec::from_iter(systems.iter().map(Machine::new));
    let mut rows = Vec::new();
    for job in jobs {
        let answers = machines.iter().map(|machine| machine.answer(&job.workload));
        rows.push(JobRow {
            job: job.id.clone(),
            workload: job.workload.clone(),
            answers: answers.collect::<Result<_, _>>()?,
        });
    }
    Ok(rows)
}
