//! Finds the bottleneck of a GPU server or cluster, and the bandwidth to expect.
//!
//! ```
//! let system = topo::System::load("hgx-a100")?;
//! let nvlink = system.path("gpu0", "gpu1")?.bidirectional().unwrap();
//! assert_eq!(nvlink.nominal.gb_per_s(), 600.0);
//!
//! // A 400 Gb/s port is faster than the PCIe 4.0 slot that it sits in.
//! let upgraded = system.set("nic*.speed=400Gbps")?;
//! let network = upgraded.analyze().bandwidth("gpu_to_network")?.unwrap();
//! assert_eq!(network.nominal.gb_per_s(), 32.0);
//! # Ok::<(), topo::Error>(())
//! ```
//!
//! A [`System`] is loaded, edited and asked. What is about no one system is a function: [`compare`],
//! [`size`], [`fleet`], [`fabric`], [`import`], [`discover`] and [`convert`]. A bandwidth is a
//! [`Figure`], with a [`Certainty`] beside it, and what is not known is `None`.
//!
//! Each result's `to_json` holds all that the command of the same name prints with `--json`.
//!
//! The default feature `cli` builds the `topo` binary. Without it the library needs no terminal,
//! and builds for WebAssembly too.
#![warn(missing_docs)]
// Much is reached only by commands. The build with them finds what is never used.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod analysis;
mod api;
mod catalog;
#[cfg(feature = "cli")]
mod cli;
mod input;
mod model;
mod report;
mod units;

pub use api::*;
pub use input::Error;
pub use units::{Bandwidth, Figure};

/// The `topo` binary's entry point, and no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command_line;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct TheManualsExamples;
