//! Captures or a dump as a topology file to keep. It is read back first, so it is never invalid.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::cabled::HostRule;
use super::capture::{self, Hints, Imported, discover};
use super::folder::name_of_folder;
use super::{Error, Loader, capture_folder, fabric, read_system, source};
use crate::model::{Gap, Source, System};
use crate::units::BadValue;

/// One dump, or captures of one machine.
pub fn files(
    sources: &[Arc<Source>],
    hints: &Hints,
    hosts: Vec<HostRule>,
) -> Result<Imported, Error> {
    match sources {
        [dump] if fabric::is_dump(&dump.text) => cluster(dump, hosts),
        captures => {
            let name = capture_folder::machine_name(captures);
            with_its_gaps(capture::import_as(&name, captures, hints)?)
        }
    }
}

/// As [`files`]. A folder stands for the captures in it, and names the machine.
pub fn paths(paths: &[PathBuf], hints: &Hints, hosts: Vec<HostRule>) -> Result<Imported, Error> {
    let mut sources = Vec::new();
    for path in paths {
        if path.is_dir() {
            sources.extend(capture_folder::read(path)?);
        } else {
            sources.push(read_system(path)?);
        }
    }
    let mut folders = paths.iter().filter(|path| path.is_dir());
    match (folders.next(), folders.next()) {
        (None, _) => files(&sources, hints, hosts),
        (Some(folder), None) => with_its_gaps(capture::import_as(
            &name_of_folder(folder),
            &sources,
            hints,
        )?),
        (Some(_), Some(_)) => Err(BadValue::new(
            "each folder is a machine, and `import` reads one",
        )
        .help("import each by itself; `topo fleet` compares them")
        .into()),
    }
}

pub fn this_machine(
    root: Option<&Path>,
    patience: Duration,
    hints: &Hints,
) -> Result<Imported, Error> {
    with_its_gaps(discover::discover(root, patience, hints)?)
}

fn cluster(dump: &Arc<Source>, hosts: Vec<HostRule>) -> Result<Imported, Error> {
    let mut loader = Loader::default();
    loader.hosts = hosts;
    let cabled = loader.describe_dump(dump)?;
    read_back(&cabled.toml, &mut loader)?;
    Ok(Imported {
        toml: cabled.toml,
        conflicts: cabled.warnings,
    })
}

fn read_back(toml: &str, loader: &mut Loader) -> Result<System, Error> {
    loader.read(&source::from_text("the import", toml))?.build()
}

fn with_its_gaps(mut imported: Imported) -> Result<Imported, Error> {
    let system = read_back(&imported.toml, &mut Loader::default())?;
    // The first empty line ends the opening comment.
    let end_of_comment = format!("\n{}\n", comment_on(&system.gaps()));
    imported.toml = imported.toml.replacen("\n\n", &end_of_comment, 1);
    Ok(imported)
}

fn comment_on(gaps: &[Gap]) -> String {
    if gaps.is_empty() {
        return String::new();
    }
    let mut comment = "#\n# Not shown, and what would show it:\n".to_owned();
    for gap in gaps {
        comment += &format!("#   {}: {}\n", gap.what, gap.remedy);
    }
    comment
}
