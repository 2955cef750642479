//! What a file is, by its content alone, for when the user has not said.

use super::{capture, fabric, log, sniff};
use crate::model::named_enum;

named_enum!(FileKind, "kind of file" {
    Topology = "topology",
    Spec = "spec",
    Prices = "prices",
    Capture = "capture",
    Dump = "dump",
    Log = "log",
    Model = "model",
    Unknown = "unknown",
});

impl FileKind {
    pub fn of(text: &str) -> Self {
        let has_line = |starts: &[&str]| {
            let mut lines = text.lines().map(|line| line.replace(' ', ""));
            lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
        };
        if fabric::is_dump(text) {
            Self::Dump
        } else if has_line(&["require=", "deny=", "[[require]]", "[[workload]]"]) {
            Self::Spec
        } else if has_line(&["[price]"]) {
            Self::Prices
        } else if sniff::looks_like_toml(text) {
            Self::Topology
        } else if !capture::Format::all_in(text).is_empty() {
            Self::Capture
        } else if log::is_log(text) {
            Self::Log
        } else if text.trim_start().starts_with('{') && text.contains("\"model_type\"") {
            Self::Model
        } else {
            Self::Unknown
        }
    }
}
