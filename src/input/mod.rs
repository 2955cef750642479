//! Reads files, captures and changes into a [`Plan`], and checks that into a
//! [`crate::model::System`].

mod apply;
mod build;
pub mod cabled;
pub mod capture;
pub mod capture_folder;
mod change;
mod directory;
pub mod disk;
mod edit;
pub mod fabric;
mod fields;
pub mod fleet;
pub mod folder;
pub mod import;
mod keys;
pub mod kind;
pub mod limits;
mod load;
pub mod log;
mod nesting;
mod network;
pub mod opened;
mod parts;
mod plan;
pub mod prices;
mod problem;
pub mod requirement;
mod resolve;
mod selector;
mod sniff;
pub mod source;
pub mod spec;
mod system_file;
mod topology;
pub mod transformer;
mod wiring;
pub mod workload;

pub use change::{Addition, Change, Setting, Target};
pub use edit::{Action, Edit};
pub use fields::Word;
pub use keys::{LISTED_KEYS, NODE_KEYS, PARTS_FILE_KEYS, STRUCTURE_KEYS, WAIVER_KEYS};
pub use load::Loader;
pub use parts::OWN_KEYS as PART_KEYS;
pub use plan::{AssumedRates, Plan, TOTAL_KEYS};
pub use problem::{Error, Problem};
pub use selector::{LinkKind, LinkSelector, Names, Selector, names_by_range};
pub use system_file::read_system;
pub use wiring::{END_KEYS, Pattern, spread};

/// The version of the topology, spec and parts formats.
pub const FORMAT: u32 = 1;
