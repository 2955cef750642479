//! Where the time of a job goes.

use std::ops::{Add, Index, Mul};

use crate::model::{Named, named_enum};
use crate::units::Latency;

named_enum!(
    /// Traffic counts only as far as no arithmetic hides it.
    Cause, "cause" {
        Compute = "compute",
        /// Reading and writing the GPU's own memory.
        Memory = "memory",
        /// Launches, small kernels and scheduling.
        Overhead = "overhead",
        Tensor = "tp",
        Context = "cp",
        Expert = "ep",
        Pipeline = "pp",
        /// Gradients and weights between the copies of a model.
        Data = "dp",
        /// Stages of a pipeline that wait for each other.
        Bubble = "bubble",
    }
);

impl Cause {
    pub const TRAFFIC: [Self; 5] = [
        Self::Tensor,
        Self::Context,
        Self::Expert,
        Self::Pipeline,
        Self::Data,
    ];
}

#[derive(Debug, Clone, Copy)]
pub struct Times([Latency; Cause::ALL.len()]);

impl Times {
    pub const ZERO: Self = Self([Latency::ZERO; Cause::ALL.len()]);

    pub fn charge(&mut self, cause: Cause, time: Latency) {
        self.0[cause as usize] = self[cause] + time;
    }

    /// For a kernel that reads and computes at once, and overlaps the two only in part.
    pub fn charge_both(&mut self, reading: Latency, computing: Latency) {
        let together = reading.ns.hypot(computing.ns);
        if together > 0.0 {
            self.charge(Cause::Memory, reading * (reading.ns / together));
            self.charge(Cause::Compute, computing * (computing.ns / together));
        }
    }

    pub fn total(&self) -> Latency {
        self.of(Cause::ALL)
    }

    /// The cause of the most time, with its share.
    pub fn main_cause(&self) -> (Cause, f64) {
        let longer = |a: Cause, b: Cause| if self[b] > self[a] { b } else { a };
        let cause = Cause::ALL.iter().copied().fold(Cause::Compute, longer);
        (cause, self[cause] / self.total())
    }

    pub fn of(&self, causes: &[Cause]) -> Latency {
        causes
            .iter()
            .fold(Latency::ZERO, |sum, &cause| sum + self[cause])
    }
}

impl Index<Cause> for Times {
    type Output = Latency;

    fn index(&self, cause: Cause) -> &Latency {
        &self.0[cause as usize]
    }
}

impl Add for Times {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|cause| self.0[cause] + other.0[cause]))
    }
}

/// What is done no times takes no time, even where it would never end.
impl Mul<f64> for Times {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        if factor == 0.0 {
            Self::ZERO
        } else {
            Self(self.0.map(|time| time * factor))
        }
    }
}
