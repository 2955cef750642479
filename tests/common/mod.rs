//! Runs the real binary.
#![allow(dead_code, reason = "each test file uses some of these")]

pub mod schema;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

/// Splits at spaces outside single quotes, as a shell would.
pub fn words(line: &str) -> Vec<String> {
    let mut quoted = false;
    let separator = move |c| {
        quoted ^= c == '\'';
        c == ' ' && !quoted
    };
    line.split(separator)
        .filter(|word| !word.is_empty())
        .map(|word| word.replace('\'', ""))
        .collect()
}

pub fn topo_in(folder: &Path, line: &str, input: &[u8]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_topo"));
    command
        .args(words(line))
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that fails early, or reads no input, closes the pipe.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run {
        status: output
            .status
            .code()
            .unwrap_or_else(|| panic!("topo {line} was killed")),
        out,
        err,
    }
}

/// In the project's root, with `input` on standard input.
pub fn topo_with(line: &str, input: &str) -> Run {
    topo_in(
        Path::new(env!("CARGO_MANIFEST_DIR")),
        line,
        input.as_bytes(),
    )
}

pub fn topo(line: &str) -> Run {
    topo_with(line, "")
}

/// On one line, for phrases that may be wrapped anywhere.
pub fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl Run {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.out, self.err);
        self.out
    }

    /// As [`Self::ok`], and unwrapped.
    #[track_caller]
    pub fn prose(self) -> String {
        unwrapped(&self.ok())
    }

    /// The message, after checking that it was refused as bad input.
    #[track_caller]
    pub fn refused(self) -> String {
        assert_eq!((self.status, self.out.as_str()), (2, ""), "{}", self.err);
        self.err
    }
}

#[track_caller]
pub fn json_with(line: &str, input: &str) -> Value {
    let run = topo_with(&format!("{line} --json"), input);
    serde_json::from_str(&run.out).unwrap_or_else(|_| panic!("topo {line}: {}", run.err))
}

#[track_caller]
pub fn json(line: &str) -> Value {
    json_with(line, "")
}

/// The value at a dotted path.
#[track_caller]
pub fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    value
        .pointer(&format!("/{}", path.replace('.', "/")))
        .unwrap_or_else(|| panic!("no {path} in {value:#}"))
}

#[track_caller]
pub fn assert_near(value: &Value, path: &str, expected: f64) {
    let found = at(value, path)
        .as_f64()
        .unwrap_or_else(|| panic!("{path} is no number"));
    assert!(
        (found - expected).abs() <= expected * 1e-3,
        "{path} is {found}, not {expected}"
    );
}

/// Each row is a command, a path into its JSON and the number there.
#[track_caller]
pub fn assert_figures(rows: &[(&str, &str, f64)]) {
    for (line, path, expected) in rows {
        println!("topo {line}");
        assert_near(&json(line), path, *expected);
    }
}

pub fn rules(report: &Value) -> Vec<&str> {
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

pub fn builtins() -> Vec<String> {
    json("list")["systems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|system| system["id"].as_str().unwrap().to_owned())
        .collect()
}

pub fn link(from: &str, to: &str, rest: &str) -> String {
    format!("[[link]]\nfrom = '{from}'\nto = '{to}'\n{rest}\n")
}

/// One CPU with GPUs in Gen4 slots.
pub fn workstation(gpus: &str, keys: &str) -> String {
    format!(
        "[[cpu]]\nid = 'cpu0'\n[[gpu]]\nid = '{gpus}'\n{keys}\n{}",
        link(gpus, "cpu0", "type = 'PCIe 4.0 x16'")
    )
}

/// A file of the project.
pub fn file(name: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

/// For a generated page. With `UPDATE_DOCS` set, it rewrites the page.
#[track_caller]
pub fn assert_current(path: &std::path::Path, current: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, current).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap_or_default();
    assert!(
        stored == current,
        "{} is stale: run `UPDATE_DOCS=1 cargo test --test docs --test accuracy`",
        path.display()
    );
}

/// The commands that `topo --help` lists.
pub fn commands_in(help: &str) -> impl Iterator<Item = &str> {
    let (groups, _) = help.split_once("\nOptions:").unwrap();
    let rows = groups.lines().filter_map(|line| line.strip_prefix("  "));
    rows.filter_map(|row| row.split(' ').next())
        .filter(|name| !name.is_empty())
}
