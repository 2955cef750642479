//! What `--json` prints. Each command has a file of typed structs, whose doc comments become the
//! descriptions in its published schema. Bandwidths are GB/s, whatever `--units` says.

pub mod advise;
pub mod analyze;
pub mod bom;
mod bound;
pub mod check;
pub mod collective;
pub mod convert;
pub mod diff;
mod envelope;
pub mod explain;
pub mod fabric;
pub mod faults;
mod figure;
mod finding;
pub mod fleet;
pub mod job;
pub mod list;
pub mod load;
pub mod matrix;
mod metric;
pub mod path;
mod peers;
pub mod place;
pub mod size;
pub mod verify;

pub use envelope::{render, schema};
pub use figure::{Bandwidth, Figure, Names, NextBottleneck, Number};
pub use finding::Finding;
pub use metric::{ByMetric, MetricValue, Metrics};
