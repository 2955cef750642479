//! Finds the files in the folders that a command is given.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Error, disk, limits};
use crate::units::{BadValue, names};

/// An input that is listed in the report, and stops nothing.
#[derive(Debug, Clone)]
pub struct Unreadable {
    pub file: String,
    /// Whose capture it should have been, as far as is known.
    pub hosts: Vec<String>,
    /// It is what those hosts answered to a parallel shell, and not a file of its own.
    pub is_an_answer: bool,
    pub error: Error,
}

impl Unreadable {
    pub fn new(path: &Path, error: impl Into<Error>) -> Self {
        Self {
            file: path.display().to_string(),
            hosts: Vec::new(),
            is_an_answer: false,
            error: error.into(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    /// Those that were named one by one.
    pub files: Vec<PathBuf>,
    pub folders: Vec<Folder>,
    pub unreadable: Vec<Unreadable>,
    /// Where all links lead, so that nothing is taken twice.
    seen: BTreeSet<PathBuf>,
}

#[derive(Debug)]
pub struct Folder {
    pub path: PathBuf,
    /// Without those of its subfolders, and without hidden ones.
    pub files: Vec<PathBuf>,
}

impl Listing {
    /// A path that does not exist is a mistake in the command, and so an error.
    pub fn of(paths: &[PathBuf]) -> Result<Self, BadValue> {
        let mut listing = Self::default();
        // A file that is named counts as such, though its folder is given too.
        for path in paths.iter().sorted_by_key(|path| path.is_dir()) {
            if path.is_dir() {
                listing.add_tree(path)?;
            } else if !disk::exists(path)
                && let Err(error) = path.symlink_metadata()
                && path != Path::new("-")
            {
                let name = path.display();
                return Err(BadValue::new(format!("cannot read `{name}`: {error}")));
            } else if listing.is_new(path)? {
                listing.files.push(path.clone());
            }
        }
        if listing.all_files().is_empty()
            && listing.unreadable.is_empty()
            && let Some(folder) = paths.first()
        {
            let name = folder.display();
            return Err(BadValue::new(format!("`{name}` holds no file")));
        }
        Ok(listing)
    }

    /// First those that were named one by one.
    pub fn all_files(&self) -> Vec<&Path> {
        let in_folders = self.folders.iter().flat_map(|folder| &folder.files);
        let files = self.files.iter().chain(in_folders);
        files.map(PathBuf::as_path).collect()
    }

    /// A link to a file counts by its own name, since it may stand for another host.
    fn is_new(&mut self, path: &Path) -> Result<bool, BadValue> {
        limits::FILES.check(self.seen.len() + 1)?;
        let identity = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !path.is_dir() => {
                let folder = Path::new(".").join(folder).canonicalize();
                folder.map(|folder| folder.join(name))
            }
            _ => path.canonicalize(),
        };
        Ok(self.seen.insert(identity.unwrap_or_else(|_| path.into())))
    }

    fn add_tree(&mut self, root: &Path) -> Result<(), BadValue> {
        let mut waiting = vec![root.to_owned()];
        while let Some(path) = waiting.pop() {
            if !self.is_new(&path)? {
                continue;
            }
            let mut files = Vec::new();
            let mut subfolders = Vec::new();
            for entry in self.entries(&path) {
                if entry.is_dir() {
                    subfolders.push(entry);
                } else if !entry.is_file() {
                    // Reading a pipe would wait for ever.
                    let message = format!("`{}` is not a regular file", entry.display());
                    let error = BadValue::new(message);
                    self.unreadable.push(Unreadable::new(&entry, error));
                } else if self.is_new(&entry)? {
                    files.push(entry);
                }
            }
            if subfolders.is_empty() || !files.is_empty() {
                self.folders.push(Folder { path, files });
            }
            waiting.extend(subfolders.into_iter().rev());
        }
        Ok(())
    }

    fn entries(&mut self, folder: &Path) -> Vec<PathBuf> {
        let entries = fs::read_dir(folder).and_then(|all| all.collect::<Result<Vec<_>, _>>());
        let mut paths: Vec<PathBuf> = match entries {
            Ok(entries) => entries.iter().map(fs::DirEntry::path).collect(),
            Err(error) => {
                let error = BadValue::new(format!("cannot read `{}`: {error}", folder.display()));
                self.unreadable.push(Unreadable::new(folder, error));
                return Vec::new();
            }
        };
        paths.retain(|path| !name_of(path).starts_with('.'));
        paths.sort_by_cached_key(|path| {
            let stem = stem_of(path);
            let (before, number) = names::stem_and_number(&stem);
            (before.to_owned(), number, path.clone())
        });
        paths
    }
}

/// The last part of a path, fit to print.
pub fn name_of(path: &Path) -> String {
    let name = path.file_name().unwrap_or(path.as_os_str());
    name.to_string_lossy().replace(char::is_control, " ")
}

/// Without the extension. The end of an IP address is none.
pub fn stem_of(path: &Path) -> String {
    let name = name_of(path);
    match name.rsplit_once('.') {
        Some((stem, end)) if !stem.is_empty() && end.parse::<u32>().is_err() => stem.to_owned(),
        _ => name,
    }
}

/// `.` has a name too.
pub fn name_of_folder(path: &Path) -> String {
    match path.file_name() {
        Some(_) => name_of(path),
        None => name_of(&path.canonicalize().unwrap_or_else(|_| path.into())),
    }
}

/// Hosts are numbered, and commands are not.
pub fn are_mostly_numbered(stems: &[String]) -> bool {
    let is_numbered = |stem: &&String| {
        let first_word = stem.split('.').next().unwrap_or_default();
        first_word.ends_with(|c: char| c.is_ascii_digit())
    };
    stems.iter().filter(is_numbered).count() * 2 > stems.len()
}

/// The `node01` of `node01.lspci.txt`. An IP address stays whole.
pub fn first_word(file: &Path) -> String {
    let stem = stem_of(file);
    match stem.split_once('.') {
        Some((first, _)) if first.parse::<u8>().is_err() => first.to_owned(),
        _ => stem,
    }
}
