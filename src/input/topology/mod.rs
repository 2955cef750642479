//! Reads a topology file into a plan.

mod devices;
mod ids;
mod nodes;
mod waivers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use ids::is_valid as is_valid_id;
pub use waivers::waivers;

use super::edit::{Action, Edit, Request};
use super::fields::{Fields, Word, with_document};
use super::keys::{PARTS_FILE_KEYS, STRUCTURE_KEYS, WAIVER_KEYS};
use super::plan::{NodePlan, TOTAL_KEYS};
use super::problem::Mistake;
use super::{Error, Plan, Problem, limits, source, wiring};
use crate::model::{Key, Kind, Named, Source, Table};
use crate::units::BadValue;

/// Reads the other files that a topology file names.
pub trait Files {
    /// What `extends` or `topology`, which is `key`, names.
    fn referenced(&mut self, word: &Word, key: &str) -> Result<Arc<Plan>, Error>;
}

/// One edit as it was read: an entry for each term of its selector.
type Terms = Vec<Result<Request, Problem>>;

/// A path written in a file is relative to that file.
pub fn beside(word: &Word) -> PathBuf {
    let source = &word.place.source;
    let folder = match Path::new(&source.name).parent() {
        Some(folder) if source.is_file && !folder.as_os_str().is_empty() => folder,
        // The leading dot also keeps `-` from meaning standard input.
        _ => Path::new("."),
    };
    folder.join(&word.text)
}

pub fn read(source: &Arc<Source>, files: &mut dyn Files) -> Result<Plan, Error> {
    with_document(source, |top| {
        let mut errors = Error::default();
        let mut plan = starting_plan(&top, files, &mut errors)?;
        read_header(&top, source, &mut plan, &mut errors);
        read_parts(&top, &mut plan, &mut errors);
        let late_removals = remove_early(&top, &mut plan, &mut errors);
        let hardware = nodes::read(&top, &mut plan, files, &mut errors)
            .and_then(|()| devices::read(&top, &mut plan, &mut errors));
        if errors.note(hardware).is_none() {
            return errors.or(plan);
        }
        wiring::read(&top, &mut plan, &mut errors);
        read_policies(&top, &mut plan, &mut errors);
        edit_last(&top, late_removals, &mut plan, &mut errors);
        let is_stated = |key: &Key| top.get(key.name()).is_some();
        plan.state_totals(&Vec::from_iter(TOTAL_KEYS.into_iter().filter(is_stated)));
        check_machine(&plan, source, &mut errors);
        errors.or(plan)
    })
}

/// What the file extends, or else an empty cluster or machine.
fn starting_plan(top: &Fields, files: &mut dyn Files, errors: &mut Error) -> Result<Plan, Error> {
    Ok(match top.word("extends", errors) {
        Some(parent) => Arc::unwrap_or_clone(files.referenced(&parent, "extends")?),
        None if top.get("node").is_some() => Plan::default(),
        None => Plan::of_machine(NodePlan::default()),
    })
}

fn read_header(top: &Fields, source: &Source, plan: &mut Plan, errors: &mut Error) {
    let stem = Path::new(&source.name).file_stem().unwrap_or_default();
    plan.set_name(&stem.to_string_lossy().replace(char::is_control, " "));
    let other_keys = [&STRUCTURE_KEYS[..], Kind::NAMES].concat();
    let settings = top.settings(Table::Top, &other_keys, errors);
    if let Some(name) = settings.text(Key::Name) {
        plan.set_name(name);
    }
    plan.set_header(&settings);
}

fn read_parts(top: &Fields, plan: &mut Plan, errors: &mut Error) {
    for word in top.words("parts", errors) {
        let outcome = read_parts_file(&word, plan, errors);
        errors.note(outcome);
    }
    plan.parts.read(top, errors);
}

fn read_parts_file(name: &Word, plan: &mut Plan, errors: &mut Error) -> Result<(), Error> {
    let file =
        source::read(&beside(name), limits::FILE_BYTES).map_err(|error| error.at(&name.place))?;
    with_document(&file, |catalog| {
        catalog.allow_only(&PARTS_FILE_KEYS, errors);
        plan.parts.read(&catalog, errors);
        Ok(())
    })
}

/// Removals go first where they can, so that the file's tables may put something else in that
/// place. Returns those that must wait: lists, and those that select nothing yet.
fn remove_early(top: &Fields, plan: &mut Plan, errors: &mut Error) -> Vec<Terms> {
    let mut late = Vec::new();
    for terms in edits(top, Action::Remove, errors) {
        let has_selected = match &terms[..] {
            [Ok(request)] => plan.try_apply(request),
            [Err(problem)] => Err(problem.clone()),
            _ => Ok(false),
        };
        if errors.note(has_selected) == Some(false) {
            late.push(terms);
        }
    }
    late
}

fn read_policies(top: &Fields, plan: &mut Plan, errors: &mut Error) {
    for table in top.tables("routing", errors) {
        plan.set_routing(&table.settings(Table::Routing, &[], errors));
    }
    for table in top.tables("network", errors) {
        plan.network
            .overlay(&table.settings(Table::Network, &[], errors));
    }
    plan.waivers.extend(waivers(top, &WAIVER_KEYS, errors));
}

fn edit_last(top: &Fields, removals: Vec<Terms>, plan: &mut Plan, errors: &mut Error) {
    let settings = edits(top, Action::Set, errors);
    let failures = edits(top, Action::Fail, errors);
    for terms in removals.into_iter().chain(settings).chain(failures) {
        errors.note(plan.apply_requests(terms));
    }
}

fn edits(top: &Fields, action: Action, errors: &mut Error) -> Vec<Terms> {
    let words = top.words(action.name(), errors);
    if let Err(error) = limits::EDITS.check(words.len()) {
        errors.push(error.at(words.last().map(|word| &word.place)));
        return Vec::new();
    }
    words
        .into_iter()
        .map(|word| Edit::new(action, word).requests())
        .collect()
}

/// Adds the problems that only a machine as a whole shows.
fn check_machine(plan: &Plan, source: &Source, errors: &mut Error) {
    let Some(machine) = plan.machine() else {
        return;
    };
    if errors.problems.is_empty() {
        if machine.devices.is_empty() {
            let error = BadValue::new(format!("`{}` describes no device", source.name))
                .help("add a [[gpu]] table, or start from `topo new --from hgx-h100`");
            errors.push(error.at(None));
        }
        return;
    }
    // Building finds more, but after a broken value it would mostly find that value missing.
    let has_only_unknown_keys = errors
        .problems
        .iter()
        .all(|problem| problem.mistake == Mistake::UnknownKey);
    if has_only_unknown_keys && let Err(more) = plan.build() {
        for problem in more.problems {
            // A missing key is likely the misspelt one.
            if problem.mistake != Mistake::MissingKey {
                errors.push(problem);
            }
        }
    }
}
