//! One module for each question that is asked of a system as it is.

pub mod bom;
pub mod census;
pub mod check;
pub mod convert;
pub mod diff;
pub mod endpoint;
pub mod explain;
pub mod fabric;
pub mod job;
pub mod limits;
pub mod load;
pub mod matrix;
pub mod neighbours;
pub mod network_map;
pub mod outline;
pub mod overview;
pub mod path;
pub mod place;
pub mod stranded;
#[cfg(test)]
mod tests;
