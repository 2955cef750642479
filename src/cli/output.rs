//! Where results go, and in which format.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use clap::Args;
use serde::Serialize;

use super::choices::one_of;
use super::{Status, surroundings};
use crate::input::opened;
use crate::model::{Named, named_enum};
use crate::report::document::Document;
use crate::report::{Extent, Units, json, markdown, page, text};
use crate::units::BadValue;

named_enum!(Format, "format" { Text = "text", Json = "json", Markdown = "markdown", Html = "html" });

/// Whoever names a file so expects more than text.
const OTHER_FORMATS: [&str; 7] = ["csv", "docx", "pdf", "png", "svg", "xls", "xlsx"];

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct Output<F: Named + Send + Sync = Format> {
    /// The form of the report [default: by the extension of -o, or else text]
    #[arg(long, value_parser = one_of::<F>(), ignore_case = true)]
    format: Option<F>,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// GB/s or Gb/s; JSON is always in GB/s
    #[arg(long, value_parser = one_of::<Units>(), ignore_case = true, default_value = "bytes")]
    pub units: Units,
    /// Show everything, also what does not fit on one screen
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    pub destination: Destination,
}

impl<F: Named + Send + Sync> Output<F> {
    /// The format that was asked for, by --format or else by the name of the file to write.
    pub fn format(&self) -> Option<F> {
        let by_name = self.destination.format().filter(|_| !self.json);
        self.format.or(by_name)
    }

    /// Only text is cut to a screen. The other formats are kept, or sent on.
    pub fn extent(&self) -> Extent {
        if self.all || self.common_format() != Format::Text {
            Extent::All
        } else {
            Extent::OneScreen
        }
    }

    pub fn write(&self, text: &str) -> Result<Status> {
        if self.format().is_none() && !self.json {
            self.destination.warn_of_text::<F>();
        }
        self.destination.write(text)
    }

    /// For the formats that every report has. Only the form that was asked for is built.
    pub fn print<J: Serialize>(
        &self,
        document: impl FnOnce() -> Document,
        json: impl FnOnce() -> J,
    ) -> Result<Status> {
        self.write(&self.render(document, json))
    }

    pub fn render<J: Serialize>(
        &self,
        document: impl FnOnce() -> Document,
        json: impl FnOnce() -> J,
    ) -> String {
        match self.common_format() {
            Format::Text => text::render(&document()),
            Format::Markdown => markdown::render(&document()),
            Format::Html => page::render(&document()),
            Format::Json => json::render(&json()),
        }
    }

    fn common_format(&self) -> Format {
        if self.json {
            return Format::Json;
        }
        let asked = self
            .format()
            .and_then(|format| Format::from_name(format.name()).ok());
        asked.unwrap_or(Format::Text)
    }
}

pub fn print(text: &str) -> Result<Status> {
    surroundings::write_result(text).context("cannot write the output")?;
    Ok(Status::Fine)
}

pub fn warn(message: &str) {
    surroundings::write_warning(&message.replace(char::is_control, " "));
}

/// Standard output, or a file.
#[derive(Debug, Args)]
pub struct Destination {
    /// Write to a file, whole or not at all
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    path: Option<PathBuf>,
    /// Replace the file if it exists, unless it is an input
    #[arg(long, requires = "path")]
    force: bool,
}

impl Destination {
    /// `-` for standard output, if that was asked for by name.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    fn extension(&self) -> Option<String> {
        Some(self.path()?.extension()?.to_str()?.to_ascii_lowercase())
    }

    /// For when no format was chosen, and the file's name promises one that the command lacks.
    pub fn warn_of_text<F: Named>(&self) {
        if let Some(extension) = self.extension()
            && OTHER_FORMATS.contains(&&extension[..])
        {
            let formats = F::NAMES.join(", ");
            warn(&format!(
                "there is no .{extension} form, so it is written as text; --format takes {formats}"
            ));
        }
    }

    /// The one of a command's formats that the file's extension stands for.
    pub fn format<F: Named>(&self) -> Option<F> {
        let name = match &self.extension()?[..] {
            "html" | "htm" => "html",
            "json" => "json",
            "md" => "markdown",
            "csv" => "csv",
            "svg" => "svg",
            "dot" => "dot",
            "mmd" => "mermaid",
            "prom" => "prometheus",
            _ => return None,
        };
        F::from_name(name).ok()
    }

    pub fn write(&self, text: &str) -> Result<Status> {
        let path = match self.path.as_deref() {
            Some(path) if path.as_os_str() != "-" => path,
            _ => return print(text),
        };
        if path.symlink_metadata().is_ok() {
            self.check_replaceable(path)?;
        }
        let without_colour = anstream::adapter::strip_str(text).to_string();
        surroundings::write_file(path, &without_colour)
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok(Status::Fine)
    }

    fn check_replaceable(&self, path: &Path) -> Result<(), BadValue> {
        let name = path.display();
        if opened::includes(path) {
            let message = format!("`{name}` is an input of this command, so it is not replaced");
            return Err(BadValue::new(message).help("write to another file"));
        }
        if !self.force {
            return Err(BadValue::new(format!("`{name}` exists")).help("add --force to replace it"));
        }
        if !path.is_file() {
            return Err(BadValue::new(format!(
                "`{name}` is not a regular file, so it is not replaced"
            )));
        }
        Ok(())
    }
}
