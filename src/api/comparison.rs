//! Comparing two systems.

use super::System;
use crate::analysis::question::diff;
use crate::report::json;

/// Two systems side by side.
#[derive(Debug, Clone)]
pub struct Comparison(diff::Diff);

/// Compares two systems by their structure, whatever their devices are called.
///
/// ```
/// let ordered = topo::System::load("hgx-a100")?;
/// assert!(topo::compare(&ordered, &ordered.remove("nic0")?).differs());
/// # Ok::<(), topo::Error>(())
/// ```
pub fn compare(before: &System, after: &System) -> Comparison {
    Comparison(diff::diff(&[&before.model, &after.model]))
}

impl Comparison {
    /// Whether the hardware differs. Names and prices do not count.
    pub fn differs(&self) -> bool {
        self.0.differs()
    }

    /// Whether the hardware is alike in all that both systems show. For a wiring too hard to
    /// compare within the work limit, neither this nor [`Self::differs`] holds.
    pub fn matches(&self) -> bool {
        self.0.all_match()
    }

    /// What `topo diff --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::diff::Diff::new(
            &self.0,
            &["before".to_owned(), "after".to_owned()],
        ))
    }
}
