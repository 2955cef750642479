//! The jobs of a spec on the systems that are compared.

use std::sync::Arc;

use crate::analysis::jobs::{Answer, Machine};
use crate::model::System;
use crate::model::workload::Job;
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub struct JobRow {
    pub job: String,
    /// For each system.
    pub answers: Vec<Answer>,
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
            answers: answers.collect::<Result<_, _>>()?,
        });
    }
    Ok(rows)
}
