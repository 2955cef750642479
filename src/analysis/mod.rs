//! Routes, contention and metrics. Everything here returns plain data.

pub mod advise;
pub mod check;
pub mod collective;
pub mod contention;
pub mod convert;
pub mod cut;
pub mod diff;
pub mod endpoint;
pub mod faults;
#[cfg(test)]
mod laws;
pub mod limit;
pub mod load;
pub mod matrix;
pub mod metrics;
pub mod outline;
pub mod overview;
pub mod path;
mod patterns;
pub mod place;
pub mod resource;
pub mod route;
pub mod rules;
mod solve;
mod symmetry;
pub mod transfer;
pub mod verify;
