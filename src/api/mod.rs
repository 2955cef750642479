//! The library's public face. Whatever is here is promised for good, so it is small.
//!
//! Each file has one subject: the function or the method of `System` that asks, and the type that answers.

mod advice;
mod analysis;
mod bom;
mod certainty;
mod check;
mod collective;
mod comparison;
mod conversion;
mod fabric;
mod faults;
mod finding;
mod fleet;
mod import;
mod job;
mod load;
mod matrix;
mod path;
mod place;
mod reading;
mod size;
mod spec;
mod system;
mod together;
mod verify;

pub use advice::{Advice, Effect, Upgrade};
pub use analysis::Analysis;
pub use bom::{Bill, BomOptions, Item, ItemKind};
pub use certainty::{Bound, Certainty};
pub use check::{Check, Outcome, Status};
pub use collective::{Collective, CollectiveOptions};
pub use comparison::{Comparison, compare};
pub use conversion::{Conversion, convert};
pub use fabric::{Fabric, fabric};
pub use faults::{Fault, Faults};
pub use finding::{Finding, Level};
pub use fleet::{Fleet, Group, fleet};
pub use import::{Import, discover, import};
pub use job::{Estimate, Forecast, Job, Limit};
pub use load::{Flow, Load};
pub use matrix::{Matrix, Pair};
pub use path::Path;
pub use place::Placement;
pub use reading::{Input, ReadOptions};
pub use size::{Design, SizeOptions, Sizing, size};
pub use spec::Spec;
pub use system::System;
pub use together::{Collectives, Times};
pub use verify::{Cause, Direction, LogFinding, Measurement, Verdict, Verification, VerifyOptions};
