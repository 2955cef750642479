//! Numeric kernels that know nothing about hardware.

pub mod fair;
pub mod flow;
pub mod packing;

/// What one unit of an activity takes of each resource, whose capacity is 1.
pub type Costs = Vec<(usize, f64)>;
