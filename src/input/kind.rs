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
        if fabric::is_dump(text) {
            Self::Dump
        } else if text.lines().any(is_of_a_spec) {
            Self::Spec
        } else if text.lines().any(opens_the_prices) {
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

fn is_of_a_spec(line: &str) -> bool {
    match table_opened_by(line, "[[") {
        Some(table) => is_one_of(table, &["require", "workload"]),
        None => line
            .split_once('=')
            .is_some_and(|(key, _)| is_one_of(key, &["require", "deny"])),
    }
}

fn opens_the_prices(line: &str) -> bool {
    table_opened_by(line, "[").is_some_and(|table| is_one_of(table, &["price"]))
}

fn table_opened_by<'a>(line: &'a str, brackets: &str) -> Option<&'a str> {
    let (table, _) = line.trim_start().strip_prefix(brackets)?.split_once(']')?;
    Some(table)
}

/// A key in the wrong case counts too, so that the file's own reader can point it out.
fn is_one_of(key: &str, names: &[&str]) -> bool {
    let key = key.trim().trim_matches(['"', '\'']);
    names.iter().any(|name| name.eq_ignore_ascii_case(key))
}

#[cfg(test)]
mod tests {
    use super::FileKind;

    #[test]
    fn keys_count_however_they_are_written() {
        for (text, kind) in [
            ("require=['gpu_count >= 8']", FileKind::Spec),
            ("\t\"require\"\t= ['gpu_count >= 8']", FileKind::Spec),
            ("name = 'x'\nDENY = ['warnings']", FileKind::Spec),
            ("[[ 'workload' ]] # chat", FileKind::Spec),
            ("currency = 'EUR'\n[\"Price\"]", FileKind::Prices),
            ("extends = 'dgx-h100'\nprice = 1", FileKind::Topology),
            ("name = 'x'\n# require = []", FileKind::Topology),
            ("required = 1", FileKind::Unknown),
        ] {
            assert_eq!(FileKind::of(text), kind, "{text}");
        }
    }
}
