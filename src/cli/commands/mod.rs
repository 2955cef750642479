//! Each command's arguments, and the few lines that run it.

pub mod compare;
pub mod exchange;
pub mod explore;
pub mod improve;
pub mod jobs;
pub mod judge;
pub mod reference;
