//! Ids for hosts and switches, as near to their names as a topology file allows.

use crate::input::topology::is_valid_id;
use crate::model::refine::FastSet;

#[derive(Default)]
pub struct Ids {
    /// In lower case.
    taken: FastSet<String>,
}

impl Ids {
    /// `kind` goes before a name that cannot begin an id.
    pub fn fresh(&mut self, name: &str, kind: &str) -> String {
        let is_foreign = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-';
        let mut stem: String = name
            .replace(is_foreign, "-")
            .chars()
            .take(LONGEST)
            .collect();
        if !is_valid_id(&stem) {
            stem = format!("{kind}-{stem}");
        }
        let (mut id, mut number) = (stem.clone(), self.taken.len());
        while !self.taken.insert(id.to_lowercase()) {
            id = format!("{stem}_{number}");
            number += 1;
        }
        id
    }
}

/// As of a host name.
const LONGEST: usize = 63;
