//! The keys that give a file its structure. Those that describe hardware are in `model/key.rs`.

use crate::model::Key;

pub const STRUCTURE_KEYS: [&str; 12] = [
    "format", "parts", "extends", "set", "remove", "fail", "part", "node", "link", "routing",
    "network", "waive",
];

pub const NODE_KEYS: [&str; 3] = ["id", "topology", "adapters"];
pub const WAIVER_KEYS: [&str; 3] = ["rule", "devices", "reason"];
pub const PARTS_FILE_KEYS: [&str; 2] = ["format", "part"];

/// Keys that differ from device to device, so that a range takes a list.
pub const LISTED_KEYS: [Key; 2] = [Key::Address, Key::Interfaces];
