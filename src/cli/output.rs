//! Where results go, and in which format.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use clap::Args;

use super::Status;
use super::options::one_of;
use crate::model::{Named, named_enum};
use crate::report::{Report, Units, json, markdown, text};

named_enum!(Format, "format" { Text = "text", Json = "json", Markdown = "markdown" });

#[derive(Debug, Args)]
#[command(next_help_heading = "Output")]
pub struct Output<F: Named + Send + Sync = Format> {
    /// The form of the report [default: text]
    #[arg(long, value_parser = one_of::<F>(), ignore_case = true)]
    format: Option<F>,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// GB/s or Gb/s; JSON is always in GB/s
    #[arg(long, value_parser = one_of::<Units>(), ignore_case = true, default_value = "bytes")]
    pub units: Units,
}

impl<F: Named + Send + Sync> Output<F> {
    /// The format that was asked for, where it is one of the command's own.
    pub fn format(&self) -> Option<F> {
        self.format
    }

    /// For the formats that every report has.
    pub fn print(&self, report: &Report) -> Result<Status> {
        print(&match self.format.and_then(|format| Format::from_name(format.name()).ok()) {
            _ if self.json => json::render(&report.json),
            Some(Format::Json) => json::render(&report.json),
            Some(Format::Markdown) => markdown::render(&report.document),
            Some(Format::Text) | None => text::render(&report.document),
        })
    }
}

/// A reader that stops early, such as `head`, is no error.
pub fn print(text: &str) -> Result<Status> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error).context("cannot write the output"),
        _ => Ok(Status::Fine),
    }
}
