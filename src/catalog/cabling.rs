//! Cables and transceivers. They carry no limit of their own, so only a bill of materials has them.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::units::{BadValue, Bandwidth, Power};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CablingKind {
    /// It needs a transceiver at each end.
    Fibre,
    /// It plugs straight into the cages.
    Copper,
    Transceiver,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cabling {
    pub id: String,
    pub kind: CablingKind,
    pub description: String,
    /// Of a transceiver: how many fibres it takes.
    #[serde(default)]
    pub ports: u32,
    /// Of a transceiver, over all its ports.
    gbit_per_s: Option<f64>,
    /// Of a cable, at both ends together.
    watts: f64,
    pub source: String,
    /// No source confirms its power.
    #[serde(default)]
    pub unverified: bool,
}

impl Cabling {
    pub fn power(&self) -> Power {
        Power { watts: self.watts }
    }

    pub fn rate(&self) -> Option<Bandwidth> {
        self.gbit_per_s
            .map(|rate| Bandwidth::from_gb_per_s(rate / 8.0))
    }
}

pub fn all() -> &'static [Cabling] {
    #[derive(Deserialize)]
    struct File {
        part: Vec<Cabling>,
    }
    static FILE: LazyLock<File> =
        LazyLock::new(|| super::embedded(include_str!("../../catalog/cabling.toml")));
    &FILE.part
}

/// In any letter case.
pub fn find(id: &str) -> Option<&'static Cabling> {
    all().iter().find(|part| part.id.eq_ignore_ascii_case(id))
}

/// A fibre or a copper cable, and no transceiver.
pub fn cable(id: &str) -> Result<&'static Cabling, BadValue> {
    let is_a_cable = |part: &&Cabling| part.kind != CablingKind::Transceiver;
    let cables = all().iter().filter(is_a_cable);
    let found = find(id).filter(is_a_cable);
    found.ok_or_else(|| BadValue::unknown("cable", id, cables.map(|part| &part.id)))
}
