//! The captures of one machine, kept in a folder that is named after it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::capture::{Format, unknown_format};
use super::folder::{Listing, are_mostly_numbered, first_word, name_of_folder, stem_of};
use super::kind::FileKind;
use super::system_file::read_system;
use crate::model::Source;
use crate::units::BadValue;

/// Gives at least one. Topology files, logs and the like may lie beside them.
pub fn read(folder: &Path) -> Result<Vec<Arc<Source>>, BadValue> {
    let listing = Listing::of(&[folder.to_owned()])?;
    let own = listing.folders.iter().filter(|it| it.path == folder);
    let mut captures = Vec::new();
    for file in own.flat_map(|it| &it.files) {
        let source = match read_system(file) {
            Ok(source) => source,
            Err(error) if is_named_like_a_capture(file) => return Err(error),
            Err(_) => continue,
        };
        match FileKind::of(&source.text) {
            FileKind::Capture => captures.push(source),
            // It may be the error that a tool printed in place of its capture.
            FileKind::Unknown if is_named_like_a_capture(file) => {
                return Err(unknown_format(&source));
            }
            _ => {}
        }
    }
    if captures.is_empty() || !are_of_one_machine(&captures) {
        let name = folder.display();
        let error = BadValue::new(format!(
            "`{name}` is not a folder of one machine's captures"
        ));
        return Err(error.help(format!(
            "name the files to read; `topo fleet {name}` compares many machines"
        )));
    }
    Ok(captures)
}

/// Not so a report, a picture or an archive.
fn is_named_like_a_capture(file: &Path) -> bool {
    let is_for_text = |extension: &OsStr| {
        ["txt", "xml", "log", "out"]
            .iter()
            .any(|it| extension.eq_ignore_ascii_case(it))
    };
    file.extension().is_none_or(is_for_text)
}

/// Each is the output of another command, and none is named like a host of its own.
fn are_of_one_machine(captures: &[Arc<Source>]) -> bool {
    let mut formats = captures.iter().flat_map(|it| Format::all_in(&it.text));
    let hosts = captures.iter().map(|it| first_word(Path::new(&it.name)));
    let hosts = hosts.unique().collect_vec();
    formats.all_unique() && (hosts.len() == 1 || !are_mostly_numbered(&hosts))
}

/// For files that were given as several systems: their folder, if they seem to be of one machine.
pub fn holding(files: &[String]) -> Option<PathBuf> {
    let folder = shared_folder(files.iter().map(String::as_str)).filter(|_| files.len() > 1)?;
    let capture = |name: &String| {
        let source = read_system(Some(Path::new(name)).filter(|it| it.is_file())?).ok()?;
        (FileKind::of(&source.text) == FileKind::Capture).then_some(source)
    };
    let captures: Vec<_> = files.iter().map(capture).collect::<Option<_>>()?;
    are_of_one_machine(&captures).then_some(folder)
}

fn shared_folder<'a>(files: impl Iterator<Item = &'a str>) -> Option<PathBuf> {
    let mut folders = files.map(|file| Path::new(file).parent());
    let folder = folders.all_equal_value().ok()??;
    let is_here = folder.as_os_str().is_empty();
    Some(if is_here { ".".into() } else { folder.into() })
}

/// What to call the machine: as its files do, or as their folder does where they name commands.
pub fn machine_name(captures: &[Arc<Source>]) -> String {
    let words = captures.iter().map(|it| first_word(Path::new(&it.name)));
    let words = words.unique().collect_vec();
    let first = captures.first().map(|it| stem_of(Path::new(&it.name)));
    let folder = shared_folder(captures.iter().map(|it| it.name.as_str()));
    match (&words[..], folder) {
        ([host], _) if captures.len() > 1 => host.clone(),
        ([_, _, ..], Some(folder))
            if captures.iter().any(|it| it.is_file) && !are_mostly_numbered(&words[..1]) =>
        {
            name_of_folder(&folder)
        }
        _ => first.unwrap_or_default(),
    }
}
