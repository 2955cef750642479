//! `topo FILE`, with no command: the one that the file's content calls for.

use std::ffi::OsString;
use std::path::Path;

use crate::catalog::builtins;
use crate::input::kind::FileKind;
use crate::input::{disk, fleet, read_system, source};
use crate::report::change::shell_word;
use crate::units::BadValue;

/// Puts a command before a first word that is a file or a built-in, and no command itself.
pub fn with_its_command(
    mut words: Vec<OsString>,
    is_command: impl Fn(&str) -> bool,
) -> Result<Vec<OsString>, BadValue> {
    let Some(name) = words.get(1).and_then(|word| word.to_str()) else {
        return Ok(words);
    };
    let path = Path::new(name);
    let command = if is_command(name) {
        return Ok(words);
    } else if disk::is_file(path) {
        // A file that is too large for a system may still be a log.
        match read_system(path) {
            Ok(source) => command_for(name, &source.text, &words)?,
            Err(error) => command_for(name, &source::beginning(path).ok_or(error)?, &words)?,
        }
    } else if name == "-" || builtins::find(name).is_some() {
        "analyze"
    } else if path.is_dir() {
        return Err(which_for_a_folder(name));
    } else {
        return Ok(words);
    };
    words.insert(1, command.into());
    Ok(words)
}

fn which_for_a_folder(name: &str) -> BadValue {
    let folder = shell_word(name);
    BadValue::new(format!(
        "`{name}` is a folder, so topo also needs a command"
    ))
    .help(format!(
        "`topo fleet {folder}` compares captures, and `topo verify dgx-h100 {folder}` judges logs"
    ))
}

fn command_for(name: &str, text: &str, words: &[OsString]) -> Result<&'static str, BadValue> {
    let has_hosts = words
        .iter()
        .any(|word| word.to_string_lossy().starts_with("--hosts"));
    let file = shell_word(name);
    let (what, needs, example) = match FileKind::of(text) {
        FileKind::Capture if fleet::is_a_paste(text) => return Ok("fleet"),
        FileKind::Dump if !has_hosts => return Ok("fabric"),
        FileKind::Dump | FileKind::Topology | FileKind::Capture | FileKind::Unknown => {
            return Ok("analyze");
        }
        FileKind::Log => (
            "a benchmark's log",
            "the system that it ran on",
            format!("verify dgx-h100 {file}"),
        ),
        FileKind::Spec => (
            "a spec",
            "a system to check against it",
            format!("check dgx-h100 --spec {file}"),
        ),
        FileKind::Prices => (
            "a price list",
            "a system to price",
            format!("bom dgx-h100 --prices {file}"),
        ),
        FileKind::Model => (
            "a model",
            "a system and a job",
            format!("serve dgx-h100 --model {file} --input 2048 --output 128"),
        ),
    };
    let error = BadValue::new(format!("`{name}` is {what}, so topo also needs {needs}"));
    Err(error.help(format!(
        "give a built-in, a topology file or a capture, as in `topo {example}`"
    )))
}
