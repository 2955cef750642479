//! Many machines, from their files to the groups of equal ones.

use std::path::PathBuf;

use super::diff::{self, Fleet, Member};
use crate::input::Error;
use crate::input::capture::Hints;
use crate::input::fleet::{self, Gathered};
use crate::input::folder::{Listing, Unreadable};
use crate::model::parallel::on_all_cores;
use crate::model::refine::group_by;
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub struct Census {
    pub fleet: Fleet,
    pub unreadable: Vec<Unreadable>,
    /// Where a host's captures disagree.
    pub conflicts: Vec<String>,
}

impl Census {
    /// Where no input can be read, `in_words` says what is wrong with the first.
    pub fn of(
        paths: &[PathBuf],
        hints: &Hints,
        in_words: fn(&Unreadable) -> String,
        progress: &dyn Fn(usize, usize),
    ) -> Result<Self, Error> {
        let mut gathered = fleet::gather(Listing::of(paths)?, hints, progress);
        let members = build(&mut gathered, progress)?;
        if members.is_empty() {
            let mut error = BadValue::new("no input describes a machine");
            error.help = gathered.unreadable.first().map(in_words);
            return Err(error.into());
        }
        Ok(Self {
            fleet: diff::fleet(members, progress)?,
            unreadable: gathered.unreadable,
            conflicts: gathered.conflicts,
        })
    }
}

/// Builds each distinct description once. Those that fail are added to the unreadable.
fn build(
    gathered: &mut Gathered,
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<Member>, BadValue> {
    let names = fleet::host_names(&gathered.machines)?;
    let named = gathered.machines.iter().zip(names);
    let distinct = group_by(named, |&(machine, _)| machine.key());
    let systems = on_all_cores(&distinct, progress, |alike| alike[0].0.build());
    let mut members = Vec::new();
    for (alike, system) in distinct.into_iter().zip(systems) {
        match system {
            Ok(system) => members.push(Member {
                hosts: alike.into_iter().flat_map(|(_, names)| names).collect(),
                system,
            }),
            Err(error) => {
                let each = alike.iter().map(|(it, _)| it.unreadable(error.clone()));
                gathered.unreadable.extend(each);
            }
        }
    }
    Ok(members)
}
