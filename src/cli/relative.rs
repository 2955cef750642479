//! How a file that a command writes names a system that the command read.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};

use crate::catalog::builtins;
use crate::units::BadValue;

/// `system` is as the user typed it.
pub fn seen_from(output: &Path, system: &str) -> Result<String> {
    let file = Path::new(system);
    if !file.is_file() && builtins::find(system).is_some() {
        return Ok(system.to_owned());
    }
    if system == "-" || !file.is_file() {
        let message = format!("a topology file cannot name `{system}`");
        return Err(BadValue::new(message)
            .help("save it as a file; `topo import` does so for captures")
            .into());
    }
    let folder = output.parent().filter(|it| !it.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new(".")).canonicalize();
    let folder = folder.with_context(|| format!("cannot write `{}`", output.display()))?;
    let path = relative(&file.canonicalize()?, &folder);
    let path = path.to_string_lossy();
    // In a file, a built-in's name goes before a file's.
    let prefix = if builtins::find(&path).is_some() {
        "./"
    } else {
        ""
    };
    Ok(format!("{prefix}{path}"))
}

/// Both are canonical.
fn relative(file: &Path, folder: &Path) -> PathBuf {
    let pairs = file.components().zip(folder.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    up.chain(file.components().skip(shared)).collect()
}
