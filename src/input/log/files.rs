//! Reads the logs that `verify` is given, on all cores.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Log;
use crate::input::folder::{Listing, Unreadable};
use crate::input::{Error, limits, source};
use crate::model::parallel::on_all_cores;
use crate::model::{Operation, Source};

/// One in a folder that cannot be read is listed and stops nothing. One that is named must be read.
pub fn read_all(
    paths: &[PathBuf],
    texts: &[Arc<Source>],
    operation: Option<Operation>,
    progress: &dyn Fn(usize, usize),
) -> Result<Log, Error> {
    let listing = Listing::of(paths)?;
    let files = listing.all_files();
    let sizes = files.iter().filter_map(|file| file.metadata().ok());
    let bytes: u64 = sizes
        .map(|it| it.len().min(limits::LOG_BYTES.most as u64))
        .sum();
    limits::ALL_LOG_BYTES.check(usize::try_from(bytes).unwrap_or(usize::MAX))?;
    let read_one = |file: &&Path| -> Result<Log, Error> {
        let mut log = Log::default();
        log.read(&source::read(file, limits::LOG_BYTES)?, operation)?;
        Ok(log)
    };
    let logs = on_all_cores(&files, progress, read_one);
    let has_any = !texts.is_empty() || logs.iter().any(Result::is_ok);
    let mut all = Log::default();
    let mut unreadable = listing.unreadable.clone();
    for (position, (file, log)) in files.iter().zip(logs).enumerate() {
        let is_named = position < listing.files.len();
        match log {
            Ok(log) => all.append(log)?,
            Err(error) if has_any && !is_named => unreadable.push(Unreadable::new(file, error)),
            Err(error) => return Err(error),
        }
    }
    for text in texts {
        all.read(text, operation)?;
    }
    all.name_hosts_by_files(&unreadable);
    all.unreadable = unreadable;
    Ok(all)
}
