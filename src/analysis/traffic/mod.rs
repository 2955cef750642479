//! How bytes move: routes, the resources on them, contention and cuts.

pub mod bottleneck;
pub mod budget;
pub mod certainty;
pub mod components;
pub mod contention;
pub mod cut;
pub mod flow_caps;
pub mod gpu_set;
pub mod hubs;
pub mod memo;
mod patterns;
pub mod ranks;
pub mod relay;
pub mod resource;
pub mod route;
pub mod survey;
pub mod symmetry;
pub mod transfer;
