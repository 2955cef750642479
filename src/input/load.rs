//! Finds what a SYSTEM argument, `extends` or `topology` names, and reads it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::cabled::{self, Cabled, HostRule, Inside};
use super::fields::Word;
use super::folder::name_of_folder;
use super::system_file::read_system;
use super::{Error, Plan, capture, capture_folder, disk, fabric, limits, sniff, source, topology};
use crate::catalog::builtins::{self, Builtin};
use crate::model::Source;
use crate::units::{BadValue, names};

#[derive(Debug, Default)]
pub struct Loader {
    pub hints: capture::Hints,
    /// The GPUs' part for a capture that does not name them, if it fits.
    pub likely_gpu: Option<String>,
    /// Whether that was needed.
    pub has_taken_likely_gpu: bool,
    /// More captures of the same machine.
    pub companions: Vec<Arc<Source>>,
    /// What is inside the hosts of a fabric dump.
    pub hosts: Vec<HostRule>,
    /// What the captures that were read disagree on, and what was left out of a dump.
    pub conflicts: Vec<String>,
    /// Whether any capture was read.
    pub has_imported: bool,
    /// The first text that was read, from which all can be read again.
    pub outermost: Option<Arc<Source>>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    /// Each file is read once, however often it is named.
    done: HashMap<PathBuf, Arc<Plan>>,
}

/// Where one file names another.
#[derive(Clone, Copy)]
struct Reference<'a> {
    word: &'a Word,
    /// `extends` or `topology`.
    key: &'a str,
}

impl Loader {
    /// A file, a folder of captures, `-` or a built-in's name. A file of that name goes first.
    pub fn system(&mut self, name: &str) -> Result<Plan, Error> {
        let path = Path::new(name);
        if name == "-" {
            return self.read(&source::read(path, limits::FILE_BYTES)?);
        }
        let builtin = if disk::is_file(path) {
            None
        } else {
            builtins::find(name)
        };
        self.find(name, path, builtin, None)
            .map(Arc::unwrap_or_clone)
    }

    /// Reads a topology file, a capture or a fabric dump.
    pub fn read(&mut self, source: &Arc<Source>) -> Result<Plan, Error> {
        self.outermost.get_or_insert_with(|| source.clone());
        // A stated format is that of the outermost file alone.
        if self.hints.format.is_some() && self.open.len() <= 1 {
            return self.read_capture(source);
        }
        let text = &source.text;
        if fabric::is_dump(text) {
            self.read_dump(source)
        } else if sniff::looks_like_toml(text) {
            topology::read(source, self)
        } else if !capture::Format::all_in(text).is_empty() {
            self.read_capture(source)
        } else if sniff::is_empty(text) {
            topology::read(source, self)
        } else {
            Err(capture::unknown_format(source).into())
        }
    }

    /// The dump as a cluster file.
    pub fn describe_dump(&mut self, source: &Arc<Source>) -> Result<Cabled, Error> {
        self.outermost.get_or_insert_with(|| source.clone());
        let mut insides = Vec::new();
        // Taken, so that a dump which is given as a host gets none of its own.
        for rule in std::mem::take(&mut self.hosts) {
            let path = Path::new(&rule.system);
            // The file may be written to another folder.
            let file = path.canonicalize().ok();
            let file = file.filter(|it| it.is_file() || builtins::find(&rule.system).is_none());
            insides.push(Inside {
                plan: Arc::new(self.system(&rule.system)?),
                topology: file.map_or(rule.system, |file| file.to_string_lossy().into_owned()),
                glob: rule.glob,
            });
        }
        Ok(cabled::describe(fabric::read(source)?, &insides)?)
    }

    fn read_dump(&mut self, source: &Arc<Source>) -> Result<Plan, Error> {
        let cabled = self.describe_dump(source)?;
        self.conflicts.extend(cabled.warnings);
        let name = format!("{}, as imported", source.name);
        let mut plan = topology::read(&source::from_text(&name, &cabled.toml), self)?;
        plan.dumped = Some(Arc::new(cabled.dumped));
        Ok(plan)
    }

    fn read_capture(&mut self, source: &Arc<Source>) -> Result<Plan, Error> {
        let mut sources = vec![source.clone()];
        sources.extend(self.companions.iter().cloned());
        let stem = Path::new(&source.name).file_stem().unwrap_or_default();
        self.read_captures(&stem.to_string_lossy(), &source.name, &sources)
    }

    fn read_folder(&mut self, folder: &Path) -> Result<Plan, Error> {
        let mut sources = capture_folder::read(folder)?;
        sources.extend(self.companions.iter().cloned());
        if self.outermost.is_none() {
            self.outermost = Some(sources[0].clone());
            self.companions = sources[1..].to_vec();
        }
        self.read_captures(&name_of_folder(folder), &folder.to_string_lossy(), &sources)
    }

    fn read_captures(
        &mut self,
        machine: &str,
        origin: &str,
        sources: &[Arc<Source>],
    ) -> Result<Plan, Error> {
        let imported = capture::import_as(machine, sources, &self.hints)?;
        self.conflicts.extend(imported.conflicts);
        self.has_imported = true;
        let name = format!("{origin}, as imported");
        let plan = topology::read(&source::from_text(&name, &imported.toml), self)?;
        if self.likely_gpu.is_some()
            && plan.leaves_its_gpus_unnamed()
            && let Ok(named) = self.with_likely_gpu(machine, &name, sources)
        {
            self.has_taken_likely_gpu = true;
            return Ok(named);
        }
        Ok(plan)
    }

    fn with_likely_gpu(
        &mut self,
        machine: &str,
        name: &str,
        sources: &[Arc<Source>],
    ) -> Result<Plan, Error> {
        let hints = capture::Hints {
            gpu: self.likely_gpu.clone(),
            ..self.hints.clone()
        };
        let imported = capture::import_as(machine, sources, &hints)?;
        let plan = topology::read(&source::from_text(name, &imported.toml), self)?;
        plan.build()?;
        Ok(plan)
    }

    /// Reads `builtin` if there is one, and else the file at `path`.
    fn find(
        &mut self,
        name: &str,
        path: &Path,
        builtin: Option<&Builtin>,
        reference: Option<Reference>,
    ) -> Result<Arc<Plan>, Error> {
        let place = reference.map(|reference| &reference.word.place);
        let identity = match builtin {
            Some(builtin) => PathBuf::from(builtin.name),
            None if disk::exists(path) => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
            None => return Err(not_found(name).at(place).into()),
        };
        if let Some(plan) = self.done.get(&identity) {
            return Ok(plan.clone());
        }
        if let Some(Reference { key, .. }) = reference
            && self.open.contains(&identity)
        {
            let message = format!("`{key}` goes in a circle: `{name}` is already being read");
            return Err(BadValue::new(message).at(place).into());
        }
        limits::FILE_NESTING
            .check(self.open.len() + 1)
            .map_err(|error| error.at(place))?;
        let source = match builtin {
            Some(builtin) => source::from_text(builtin.name, builtin.text),
            None if path.is_dir() => return self.read_folder(path).map(Arc::new),
            None => read_system(path).map_err(|error| error.at(place))?,
        };
        self.open.push(identity.clone());
        let outcome = self.read(&source);
        self.open.pop();
        let mut plan = outcome?;
        if let Some(builtin) = builtin {
            plan.mark_as_builtin(builtin.name);
        }
        let plan = Arc::new(plan);
        if reference.is_some() {
            self.done.insert(identity, plan.clone());
        }
        Ok(plan)
    }
}

impl topology::Files for Loader {
    /// A built-in goes first, so that a file means the same in any folder.
    fn referenced(&mut self, word: &Word, key: &str) -> Result<Arc<Plan>, Error> {
        let (path, builtin) = (topology::beside(word), builtins::find(&word.text));
        self.find(&word.text, &path, builtin, Some(Reference { word, key }))
    }
}

fn not_found(name: &str) -> BadValue {
    let known = builtins::ALL.iter().map(|builtin| builtin.name);
    let suggestion = match names::nearest(name, known) {
        Some(near) => format!("did you mean `{near}`? "),
        None => String::new(),
    };
    BadValue::new(format!("`{name}` is neither a file nor a built-in system"))
        .help(format!("{suggestion}`topo list` shows the built-in ones"))
}
