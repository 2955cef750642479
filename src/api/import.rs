//! A real machine or fabric as a topology file.

use std::path::Path;
use std::time::Duration;

use super::{Input, ReadOptions};
use crate::input::capture::Imported;
use crate::input::{self, Error};

/// Turns one fabric dump, or captures of one machine, into a topology file.
/// [`System::read`](super::System::read) takes the same inputs, for asking them questions.
///
/// ```
/// let capture = topo::Input::file("tests/captures/smi-topo.txt");
/// let import = topo::import(&[capture], &topo::ReadOptions::default().gpu("h100-sxm"))?;
/// assert!(import.to_toml().contains("h100-sxm"));
/// # Ok::<(), topo::Error>(())
/// ```
///
/// # Errors
/// If an input cannot be read, or the captures are not of one machine.
pub fn import(inputs: &[Input], options: &ReadOptions) -> Result<Import, Error> {
    let sources = Input::of_a_system(inputs)?;
    input::import::files(&sources, &options.hints()?, options.hosts.clone()).map(Import)
}

/// Describes this Linux machine. It runs nvidia-smi, amd-smi and rocm-smi, and waits `timeout` for
/// each answer. With a `root`, it reads the sysfs tree that was copied there, and runs nothing.
///
/// ```no_run
/// let timeout = std::time::Duration::from_secs(15);
/// let found = topo::discover(None, timeout, &topo::ReadOptions::default())?;
/// let system = topo::System::parse(&found.to_toml())?;
/// # Ok::<(), topo::Error>(())
/// ```
///
/// # Errors
/// If sysfs cannot be read, or shows no device.
pub fn discover(
    root: Option<&Path>,
    timeout: Duration,
    options: &ReadOptions,
) -> Result<Import, Error> {
    input::import::this_machine(root, timeout, &options.hints()?).map(Import)
}

/// A valid topology file.
#[derive(Debug, Clone)]
pub struct Import(Imported);

impl Import {
    /// What `topo import` or `topo discover` prints.
    pub fn to_toml(&self) -> String {
        self.0.toml.clone()
    }

    /// For people: where the inputs disagree, and what was left out.
    pub fn warnings(&self) -> &[String] {
        &self.0.conflicts
    }
}
