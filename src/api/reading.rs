//! What is read, and what a capture or a dump does not say by itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::input::cabled::HostRule;
use crate::input::capture::{Format, Hints};
use crate::input::limits::{self, Limit};
use crate::input::{Error, Loader, fabric, read_system, source};
use crate::model::{Named, Source};
use crate::units::BadValue;

/// A file or a text: a capture, a dump, a log, a spec or a price list.
#[derive(Debug, Clone)]
pub struct Input(pub(super) Origin);

#[derive(Debug, Clone)]
pub(super) enum Origin {
    File(PathBuf),
    Text(Arc<Source>),
}

impl Input {
    /// It is read when it is used. As on the command line, `-` is standard input.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self(Origin::File(path.as_ref().to_owned()))
    }

    /// `name` stands in errors and results where a file's would.
    pub fn text(name: &str, text: &str) -> Self {
        Self(Origin::Text(source::from_text(name, text)))
    }

    pub(super) fn source(&self, limit: Limit) -> Result<Arc<Source>, BadValue> {
        match &self.0 {
            Origin::File(path) => source::read(path, limit),
            Origin::Text(text) => limit.check(text.text.len()).map(|()| text.clone()),
        }
    }

    /// Gives at least one.
    pub(super) fn of_a_system(inputs: &[Self]) -> Result<Vec<Arc<Source>>, BadValue> {
        if inputs.is_empty() {
            return Err(BadValue::new("there is no input to read"));
        }
        let read = |input: &Self| match &input.0 {
            Origin::File(path) => read_system(path),
            Origin::Text(text) if fabric::is_dump(&text.text) => input.source(limits::DUMP_BYTES),
            Origin::Text(_) => input.source(limits::FILE_BYTES),
        };
        inputs.iter().map(read).collect()
    }
}

/// What a capture or a dump may not show. Other inputs take no notice of it.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    parts: Hints,
    format: Option<String>,
    pub(super) hosts: Vec<HostRule>,
}

impl ReadOptions {
    /// The GPUs' part, as by `--gpu`: `h100-sxm`.
    #[must_use]
    pub fn gpu(mut self, part: &str) -> Self {
        self.parts.gpu = Some(part.to_owned());
        self
    }

    /// The CPUs' part, as by `--cpu`.
    #[must_use]
    pub fn cpu(mut self, part: &str) -> Self {
        self.parts.cpu = Some(part.to_owned());
        self
    }

    /// The compute NICs' part, as by `--nic`.
    #[must_use]
    pub fn nic(mut self, part: &str) -> Self {
        self.parts.nic = Some(part.to_owned());
        self
    }

    /// Takes the input as a capture of this format whatever its content, as by `--capture-format`.
    #[must_use]
    pub fn capture_format(mut self, name: &str) -> Self {
        self.format = Some(name.to_owned());
        self
    }

    /// Adds what is inside a dump's hosts, as by `--hosts`: `dgx-h100` or `gpu-a*=node.toml`.
    #[must_use]
    pub fn hosts(mut self, rule: &str) -> Self {
        self.hosts.push(rule.into());
        self
    }

    pub(super) fn hints(&self) -> Result<Hints, Error> {
        Ok(Hints {
            format: self.format.as_deref().map(Format::from_name).transpose()?,
            ..self.parts.clone()
        })
    }

    pub(super) fn set_up(
        &self,
        loader: &mut Loader,
        companions: Vec<Arc<Source>>,
    ) -> Result<(), Error> {
        loader.hints = self.hints()?;
        loader.hosts.clone_from(&self.hosts);
        loader.companions = companions;
        Ok(())
    }
}
