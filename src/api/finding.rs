//! What a rule found.

use crate::analysis::rules;

/// What one rule found, on all the devices that it applies to.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// As in `topo list rules`.
    pub rule: &'static str,
    /// How grave it is.
    pub level: Level,
    /// In a cluster, a name without a node means that device in every node.
    pub devices: Vec<String>,
    /// The devices and the problem, in words that may change between versions.
    pub message: String,
    /// What to do about it, in words that may change too.
    pub next_step: String,
    /// The reason that a waiver gives.
    pub waived: Option<String>,
}

/// How grave a finding is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Impossible or broken.
    Error,
    /// Wasted money or a likely mistake.
    Warning,
    /// A limit by design.
    Note,
}

impl Finding {
    pub(super) fn of(finding: &rules::Finding) -> Self {
        Self {
            rule: finding.rule.name,
            level: Level::of(finding.rule.level),
            devices: finding.devices.clone(),
            message: finding.message(),
            next_step: finding.next.to_owned(),
            waived: finding.waived.clone(),
        }
    }
}

impl Level {
    pub(super) fn of(level: rules::Level) -> Self {
        match level {
            rules::Level::Error => Self::Error,
            rules::Level::Warning => Self::Warning,
            rules::Level::Note => Self::Note,
        }
    }
}
