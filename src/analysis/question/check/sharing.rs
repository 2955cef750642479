//! Each job of a spec is tried by itself, so two of them may count on the same GPUs.

use itertools::Itertools;

use super::compiled::Test;
use crate::model::System;

/// Whether the lines could all pass on a system that cannot run their jobs together.
pub fn jobs_overlap<'a>(tests: impl Iterator<Item = &'a Test>, system: &System) -> bool {
    let by_line = tests.map(|test| test.jobs().into_iter().map(|term| &term.job));
    let by_line = Vec::from_iter(by_line.map(|jobs| jobs.unique_by(|job| &job.id).collect_vec()));
    let jobs = Vec::from_iter(by_line.iter().flatten().unique_by(|job| &job.id));
    // A line on all of them says how they share the system.
    if jobs.len() < 2 || by_line.iter().any(|own| own.len() == jobs.len()) {
        return false;
    }
    let gpus = jobs
        .iter()
        .map(|job| Some(job.workload.split().gpus? as usize));
    gpus.sum::<Option<usize>>()
        .is_none_or(|gpus| gpus > system.total_gpus())
}
