//! A procurement spec: requirements, denied rules, waivers and jobs.

use std::sync::Arc;

use itertools::Itertools;

use super::fields::{Item, Word, with_document};
use super::{Error, Problem, limits, topology, workload};
use crate::model::workload::Job;
use crate::model::{Named, Place, Source, Waiver, named_enum};
use crate::units::BadValue;

pub const KEYS: [&str; 7] = [
    "format",
    "name",
    "description",
    "require",
    "deny",
    "waive",
    "workload",
];
pub const CLAUSE_KEYS: [&str; 4] = ["id", "expr", "level", "source"];
pub const WAIVER_KEYS: [&str; 4] = ["rule", "requirement", "devices", "reason"];
/// Every topology file has one of these.
const TOPOLOGY_KEYS: [&str; 4] = ["extends", "cpu", "gpu", "node"];

named_enum!(Obligation, "level" {
    Must = "must",
    /// Reported, but it does not fail the check.
    Should = "should",
});

#[derive(Debug, Clone)]
pub struct Clause {
    pub line: Word,
    pub id: Option<String>,
    pub obligation: Obligation,
    pub source: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Spec {
    pub name: Option<String>,
    /// Read from a file, so that only its own waivers count.
    pub is_file: bool,
    pub clauses: Vec<Clause>,
    /// Rules, or `warnings` or `notes` for all of a level.
    pub denied: Vec<Word>,
    pub waivers: Vec<Waiver>,
    pub jobs: Vec<Arc<Job>>,
}

impl Clause {
    /// A line by itself, which must hold.
    pub fn plain(line: Word) -> Self {
        Self {
            line,
            id: None,
            obligation: Obligation::Must,
            source: None,
        }
    }

    /// By its id, or by its line whatever the spacing.
    pub fn is_named(&self, name: &str) -> bool {
        self.id.as_deref() == Some(name) || self.line.text.replace(' ', "") == name.replace(' ', "")
    }

    fn read(item: Item, errors: &mut Error) -> Result<Self, Problem> {
        let Some(table) = item.table() else {
            return Ok(Self::plain(item.word()?));
        };
        table.allow_only(&CLAUSE_KEYS, errors);
        let obligation = match table.word("level", errors) {
            Some(word) => {
                Obligation::from_name(&word.text).map_err(|error| error.at(&word.place))?
            }
            None => Obligation::Must,
        };
        Ok(Self {
            id: table.word("id", errors).map(|word| word.text),
            source: table.word("source", errors).map(|word| word.text),
            obligation,
            line: table.required("expr")?,
        })
    }
}

impl Spec {
    pub fn read(source: &Arc<Source>) -> Result<Self, Error> {
        with_document(source, |top| {
            let has = |key: &&str| top.get(key).is_some();
            if TOPOLOGY_KEYS.iter().any(has) && !["require", "deny", "workload"].iter().any(has) {
                return Err(not_a_spec(&source.name).into());
            }
            let mut errors = Error::default();
            top.allow_only(&KEYS, &mut errors);
            let items = top.get("require").map(Item::items).unwrap_or_default();
            limits::REQUIREMENTS
                .check(items.len())
                .map_err(|error| error.at(&top.place))?;
            let mut clauses = Vec::new();
            for item in items {
                let clause = Clause::read(item, &mut errors);
                clauses.extend(errors.note(clause));
            }
            let name = top.word("name", &mut errors).map(|word| word.text);
            let spec = Self {
                name: name.filter(|name| !name.is_empty()),
                is_file: true,
                clauses,
                denied: top.words("deny", &mut errors),
                waivers: topology::waivers(&top, &WAIVER_KEYS, &mut errors),
                jobs: workload::jobs(&top, source, &mut errors),
            };
            errors.or(spec)
        })
    }

    pub fn add_flags<S: AsRef<str>>(&mut self, required: &[S], denied: &[S]) {
        for line in required {
            self.clauses
                .push(Clause::plain(argument("--require", line.as_ref())));
        }
        for list in denied {
            for name in list.as_ref().split(',') {
                self.denied.push(argument("--deny", name));
            }
        }
    }
}

fn not_a_spec(name: &str) -> BadValue {
    BadValue::new(format!(
        "`{name}` describes a system, and a spec lists requirements"
    ))
    .help(format!(
        "to hold a system against it, run `topo diff {name} SYSTEM --exit-code`"
    ))
}

/// On one line, since reports print it in a table.
fn argument(flag: &str, text: &str) -> Word {
    Word {
        text: text
            .split_whitespace()
            .join(" ")
            .replace(char::is_control, ""),
        place: Place::argument(flag, text),
    }
}
