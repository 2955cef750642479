//! Reads a dump of a network into a [`Fabric`].
//!
//! Each file of `readers` knows one format and writes what it sees into a `Draft`, which joins the
//! two views of each cable. `finish` then names and orders it all.
#![allow(dead_code)]

mod draft;
mod finish;
mod mode;
mod naming;
mod readers;

use std::sync::Arc;

use super::Error;
use crate::model::Source;
use crate::model::fabric::Fabric;
use crate::units::BadValue;
use draft::Draft;

pub fn is_dump(text: &str) -> bool {
    readers::reader_of(text).is_some()
}

pub fn read(source: &Arc<Source>) -> Result<Fabric, Error> {
    let Some(reader) = readers::reader_of(&source.text) else {
        let message = format!("`{}` is no dump of a fabric", source.name);
        return Err(BadValue::new(message).help(readers::EXPECTED).into());
    };
    let mut draft = Draft::new(source, reader.format);
    (reader.read)(&mut draft)?;
    Ok(finish::finish(draft)?)
}
