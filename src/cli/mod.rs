//! The `topo` command.

mod args;
mod bare_file;
#[cfg(target_arch = "wasm32")]
mod browser;
mod choices;
mod commands;
mod help;
mod options;
mod output;
#[cfg(all(target_arch = "wasm32", feature = "playground"))]
mod playground;
#[cfg(not(target_arch = "wasm32"))]
mod progress;
mod relative;
#[cfg(not(target_arch = "wasm32"))]
mod terminal;

use std::io::Write;
use std::process::ExitCode;

use crate::input::Error;
use crate::report::diagnostic;
use crate::units::BadValue;
#[cfg(target_arch = "wasm32")]
use browser::{self as surroundings, progress};
#[cfg(not(target_arch = "wasm32"))]
use terminal as surroundings;

/// The exit statuses: a verdict against the system is no error of the input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Status {
    Fine = 0,
    Objection = 1,
    BadInput = 2,
}

impl Status {
    fn objecting_if(objection: bool) -> Self {
        if objection {
            Self::Objection
        } else {
            Self::Fine
        }
    }
}

/// Reads the process's arguments, runs the command and returns its exit status.
pub fn run() -> ExitCode {
    let status = match args::Cli::of_this_process().and_then(args::Cli::run) {
        Ok(status) => status,
        Err(error) => {
            let message = diagnostic::render(&as_input_error(error));
            // With standard error gone there is nobody left to tell.
            let _ = anstream::stderr().write_all(message.as_bytes());
            Status::BadInput
        }
    };
    ExitCode::from(status as u8)
}

/// Keeps the places and the help of an error that has them.
fn as_input_error(error: anyhow::Error) -> Error {
    let other = match error.downcast::<Error>() {
        Ok(error) => return error,
        Err(other) => other,
    };
    match other.downcast::<BadValue>() {
        Ok(bad_value) => bad_value.into(),
        Err(other) => BadValue::new(format!("{other:#}")).into(),
    }
}
