//! Turns results into text, Markdown, HTML, JSON and pictures.

pub mod advise;
pub mod analyze;
pub mod bom;
mod bottleneck;
mod certainty;
pub mod change;
pub mod check;
pub mod ci;
pub mod cluster;
pub mod collective;
pub mod convert;
mod csv;
pub mod decision;
#[cfg(feature = "cli")]
pub mod diagnostic;
pub mod diff;
pub mod document;
mod effect;
pub mod explain;
mod extent;
pub mod fabric;
pub mod faults;
mod findings;
pub mod fleet;
mod hosts;
pub mod job;
pub mod json;
pub mod list;
pub mod load;
pub mod markdown;
pub mod matrix;
pub mod nccl_xml;
pub mod network_map;
pub mod page;
pub mod path;
pub mod picture;
pub mod place;
mod plot;
pub mod prometheus;
pub mod schema;
pub mod size;
pub mod slurm;
pub mod starter;
#[cfg(feature = "cli")]
pub mod text;
mod units;
pub mod unreadable;
pub mod verify;

pub use extent::Extent;
pub use units::Units;
