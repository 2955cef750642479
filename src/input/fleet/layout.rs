//! Tells by their names which files may be captures of one host.

use std::path::PathBuf;

use itertools::Itertools;

use crate::input::folder::{
    Folder, Listing, are_mostly_numbered, first_word, name_of, name_of_folder, stem_of,
};
use crate::model::refine::group_by;

/// Files that are read together.
#[derive(Debug)]
pub struct Batch {
    /// Whose they are, unless their contents show that each is of another host.
    pub host: String,
    /// What to call the host if another has its name.
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
    /// Other folders have files of the same names, so these name commands and not hosts.
    pub is_surely_one_host: bool,
}

pub fn batches(listing: &Listing) -> Vec<Batch> {
    let names = listing.folders.iter().flat_map(names_without_the_folder);
    let folders_with = names.counts();
    let is_the_only_input = listing.folders.len() == 1 && listing.files.is_empty();
    let mut loose = listing.files.clone();
    let mut batches = Vec::new();
    for folder in &listing.folders {
        let names = names_without_the_folder(folder);
        let may_be_of_one_host = !is_the_only_input || could_name_commands(&folder.files);
        if !may_be_of_one_host || are_mostly_numbered(&names) || holds_others(folder, listing) {
            loose.extend(folder.files.iter().cloned());
            continue;
        }
        let recurring = names.iter().filter(|name| folders_with[*name] > 1).count();
        batches.push(Batch {
            host: name_of_folder(&folder.path),
            path: folder.path.clone(),
            files: folder.files.clone(),
            is_surely_one_host: recurring * 2 > names.len(),
        });
    }
    for files in group_by(loose, |file| file.with_file_name(first_word(file))) {
        let host = match &files[..] {
            [only] => stem_of(only),
            _ => first_word(&files[0]),
        };
        batches.push(Batch {
            host,
            path: files[0].clone(),
            files,
            is_surely_one_host: false,
        });
    }
    batches
}

/// Whether it is the first folder of the input, and the next lies in it.
fn holds_others(folder: &Folder, listing: &Listing) -> bool {
    matches!(&listing.folders[..], [first, next, ..]
        if first.path == folder.path && next.path.starts_with(&first.path))
}

/// `node01/node01-lspci.txt` gives `-lspci`.
fn names_without_the_folder(folder: &Folder) -> Vec<String> {
    let own = name_of(&folder.path);
    let without = |file: &PathBuf| {
        let stem = stem_of(file);
        match stem.strip_prefix(&own) {
            Some(rest) if !rest.starts_with(char::is_alphanumeric) => rest.to_owned(),
            _ => stem,
        }
    };
    folder.files.iter().map(without).unique().collect()
}

/// Two files are more likely two hosts, and so are `a.lspci.txt` and `a.smi.txt` beside `b.xml`.
fn could_name_commands(files: &[PathBuf]) -> bool {
    files.len() > 2 && files.iter().map(|file| first_word(file)).all_unique()
}
