//! Each command's arguments, and the few lines that run it.

pub mod bom;
pub mod compare;
pub mod draw;
pub mod exchange;
pub mod explore;
pub mod fabric;
pub mod fleet;
pub mod improve;
pub mod jobs;
pub mod judge;
pub mod reference;
pub mod setup;
pub mod size;
pub mod workloads;
