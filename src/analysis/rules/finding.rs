//! What a rule has found, and in which devices.

use itertools::Itertools;

use super::{Level, Rule, Subject};
use crate::model::Place;
use crate::units::{Bandwidth, names};

/// A message gives the host's own names of no more devices than this.
const MOST_HOST_NAMES: usize = 8;

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    /// In a cluster, a name without a node means that device in every node.
    pub devices: Vec<String>,
    /// The same devices, with all their names.
    pub subjects: Vec<Subject>,
    pub problem: String,
    /// One-way, for each device.
    pub cost: Option<Bandwidth>,
    /// The devices bear one cost together, as the two ends of a cable do.
    pub is_cost_shared: bool,
    pub next: &'static str,
    pub place: Option<Place>,
    /// The reason, if a waiver covers all its devices.
    pub waived: Option<String>,
}

impl Finding {
    pub fn message(&self) -> String {
        if self.devices.is_empty() {
            return self.problem.clone();
        }
        let (mut devices, problem) = (names::summary(&self.devices), &self.problem);
        let is_everywhere = |it: &Subject| it.is_in_every_node && it.nodes.len() > 1;
        if self.rule.level == Level::Error
            && !self.subjects.is_empty()
            && self.subjects.iter().all(is_everywhere)
        {
            devices += " of every node";
        }
        let subjects = self.subjects.iter();
        let in_the_host = subjects
            .sorted_by_key(|subject| names::stem_and_number(&subject.identity.id))
            .filter_map(|subject| subject.identity.in_the_host())
            .collect_vec();
        // A note asks for no action.
        if in_the_host.is_empty() || self.rule.level == Level::Note {
            return format!("{devices}: {problem}");
        }
        let in_the_host = names::abridged(&in_the_host, MOST_HOST_NAMES);
        format!("{devices} ({in_the_host}): {problem}")
    }

    /// The same finding, of other devices.
    pub(super) fn about(&self, subjects: Vec<Subject>) -> Self {
        Self {
            devices: subjects.iter().flat_map(Subject::names).collect(),
            subjects,
            ..self.clone()
        }
    }
}
