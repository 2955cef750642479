//! The library's public face. Whatever is here is promised for good, so it is small.
//!
//! Each file has one subject: the method of `System` that asks, and the type that answers.

mod advice;
mod analysis;
mod certainty;
mod check;
mod collective;
mod comparison;
mod faults;
mod finding;
mod job;
mod path;
mod system;
mod together;

pub use advice::{Advice, Effect, Upgrade};
pub use analysis::Analysis;
pub use certainty::{Bound, Certainty};
pub use check::Check;
pub use collective::{Collective, CollectiveOptions};
pub use comparison::{Comparison, compare};
pub use faults::{Fault, Faults};
pub use finding::{Finding, Level};
pub use job::{Estimate, Forecast, Job, LimitingLink};
pub use path::Path;
pub use system::System;
pub use together::{Collectives, Times};
