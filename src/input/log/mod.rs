//! Benchmark and monitoring logs. Each reader undoes its tool's units and direction conventions.

mod contents;
mod file_names;
mod files;
#[cfg(test)]
mod fuzz;
mod gpus;
mod job;
mod plateau;
mod readers;
mod settings;
mod text;

use std::sync::Arc;

pub use contents::{
    Attempt, Counter, Handicap, Log, Measurement, Pattern, PeerAccess, Rdma, Reason, Sample, Setup,
    Sum, Table, Test, Timing, Unjudged,
};
pub use files::read_all;
pub use gpus::LoggedGpu;
pub use job::{GpuDirectUse, HostLines, Job, Launch};
use readers::{LOOKED_FOR, READERS, Request};
pub use settings::{Setting, Variable};

use super::{Problem, limits};
use crate::catalog::parts::{self, Part};
use crate::model::{Kind, Operation, Place, Source};
use crate::units::BadValue;

/// More names than this are damage.
const MOST_GPU_MODELS: usize = 16;

pub fn is_log(text: &str) -> bool {
    READERS.iter().any(|reader| (reader.is_in)(text))
}

impl Log {
    /// Adds what one file holds, which may be the output of several tools.
    /// `operation` is for a log that does not name its collective.
    pub fn read(
        &mut self,
        source: &Arc<Source>,
        operation: Option<Operation>,
    ) -> Result<(), Problem> {
        let request = Request { source, operation };
        let entries_before = self.entries();
        for reader in READERS {
            if (reader.is_in)(&source.text) {
                (reader.read)(request, self);
            }
        }
        limits::MEASUREMENTS
            .check(self.entries() - self.samples.len())
            .map_err(|error| error.at(None))?;
        if self.entries() == entries_before {
            let message = format!("`{}` holds no complete result", source.name);
            let help = format!("looked for {LOOKED_FOR}; a run that crashed has none");
            return Err(BadValue::new(message).help(help).at(None));
        }
        Ok(())
    }

    /// Adds a log that was read by itself.
    pub fn append(&mut self, other: Self) -> Result<(), BadValue> {
        self.measurements.extend(other.measurements);
        self.samples.extend(other.samples);
        self.jobs.extend(other.jobs);
        self.unjudged.extend(other.unjudged);
        for model in &other.gpu_models {
            self.note_gpu_model(model);
        }
        self.shows_peer_access |= other.shows_peer_access;
        self.denies_peer_access = self.denies_peer_access.take().or(other.denies_peer_access);
        self.wrong_results.extend(other.wrong_results);
        self.warnings.extend(other.warnings);
        self.attempts.extend(other.attempts);
        self.unreadable.extend(other.unreadable);
        limits::MEASUREMENTS.check(self.measurements.len())
    }

    fn entries(&self) -> usize {
        self.measurements.len()
            + self.samples.len()
            + self.jobs.len()
            + self.unjudged.len()
            + self.wrong_results.len()
            + self.warnings.len()
    }

    /// The catalog's part for the log's GPUs, if they are all of one model that it knows.
    pub fn gpu_part(&self) -> Option<Arc<Part>> {
        match &self.gpu_models[..] {
            [model] => parts::by_name(Kind::Gpu, model),
            _ => None,
        }
    }

    pub fn names_a_gpu_of_amds(&self) -> bool {
        let is_amds = |name: &String| {
            ["AMD", "Radeon", "Instinct"]
                .iter()
                .any(|word| name.contains(word))
        };
        self.gpu_models.iter().any(is_amds)
    }

    fn note_gpu_model(&mut self, name: &str) {
        let name = text::printable(name);
        if !name.is_empty()
            && !self.gpu_models.contains(&name)
            && self.gpu_models.len() < MOST_GPU_MODELS
        {
            self.gpu_models.push(name);
        }
    }

    fn note_unjudged(&mut self, test: &str, reason: Reason, place: impl Into<Option<Place>>) {
        self.unjudged.push(Unjudged {
            test: text::printable(test),
            reason,
            place: place.into(),
        });
    }
}

impl Unjudged {
    /// As an error, for a log that has nothing else.
    pub fn refusal(&self) -> Problem {
        let test = &self.test;
        let no_result = |what: &str| {
            BadValue::new(format!(
                "{test} {what}, so the log holds no complete result"
            ))
        };
        let error = match &self.reason {
            Reason::Failed => {
                no_result("failed").help("fix what this line reports, and run it again")
            }
            Reason::NoResult => {
                no_result("printed no figure").help("did it hang, or was the log cut short?")
            }
            Reason::NoPeerAccess => no_result("found no peer access"),
            Reason::Waived => no_result("does not apply to this machine"),
            Reason::NotUnderstood(error) => error.clone(),
        };
        error.at(self.place.as_ref())
    }
}
