//! What the playground's script calls. It runs the commands themselves, so the page and the
//! terminal cannot disagree.

use std::collections::BTreeMap;
use std::path::Path;

use clap::Parser;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, DocumentMut};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use super::args::Cli;
use super::{as_input_error, browser};
use crate::input::kind::FileKind;
use crate::input::{self, disk, source};
use crate::model::Named;
use crate::report::change::shell_word;

#[derive(Deserialize)]
struct Request {
    /// Each file's text, by its name.
    files: BTreeMap<String, String>,
    /// The words after `topo`.
    words: Vec<String>,
}

#[derive(Serialize)]
struct Reply {
    /// As a shell takes it.
    command: String,
    result: String,
    warnings: Vec<String>,
    problems: Vec<Problem>,
}

#[derive(Serialize, Default)]
struct Problem {
    message: String,
    help: Option<String>,
    file: Option<String>,
    line: Option<usize>,
}

/// Takes a `Request` and returns a `Reply`, both as JSON.
#[wasm_bindgen]
pub fn run(request: &str) -> Result<String, JsError> {
    let Request { files, words } = serde_json::from_str(request)?;
    disk::replace_all(files);
    let line = Vec::from_iter(["topo"].into_iter().chain(words.iter().map(String::as_str)));
    let problems = match Cli::try_parse_from(&line).map(Cli::run) {
        Ok(Ok(_)) => Vec::new(),
        Ok(Err(error)) => as_input_error(error)
            .problems
            .into_iter()
            .map(Problem::from)
            .collect(),
        Err(error) => vec![Problem::from(error)],
    };
    let written = browser::take_written();
    Ok(serde_json::to_string(&Reply {
        command: line.iter().map(|word| shell_word(word)).join(" "),
        result: written.result,
        warnings: written.warnings,
        problems,
    })?)
}

/// `topology`, `capture`, `log` and so on.
#[wasm_bindgen]
pub fn kind_of(text: &str) -> String {
    FileKind::of(&source::from_text("", text).text)
        .name()
        .to_owned()
}

/// A file's bytes as the commands read them.
#[wasm_bindgen]
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// A topology file with more entries in its lists `set` and `fail`, and its comments kept.
#[wasm_bindgen]
pub fn with_edits(topology: &str, set: Vec<String>, fail: Vec<String>) -> Result<String, JsError> {
    let mut document: DocumentMut = source::from_text("", topology).text.parse()?;
    for (key, more) in [("set", set), ("fail", fail)] {
        if more.is_empty() {
            continue;
        }
        let mut list = match document.get(key).and_then(|item| item.as_value()) {
            Some(toml_edit::Value::Array(list)) => list.clone(),
            single => Array::from_iter(single.cloned()),
        };
        list.extend(more);
        document[key] = toml_edit::value(list);
    }
    Ok(document.to_string())
}

impl From<input::Problem> for Problem {
    fn from(problem: input::Problem) -> Self {
        let place = problem.place.filter(|place| place.source.is_file);
        let name = |path: &str| Some(Path::new(path).file_name()?.to_string_lossy().into_owned());
        Self {
            message: problem.message,
            help: problem.help,
            file: place.as_ref().and_then(|place| name(&place.source.name)),
            line: place.map(|place| place.line()),
        }
    }
}

impl From<clap::Error> for Problem {
    fn from(error: clap::Error) -> Self {
        Self {
            message: error.render().to_string(),
            ..Self::default()
        }
    }
}
