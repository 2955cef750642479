//! Reads the file of a system, whose size limit depends on what it holds.

use std::path::Path;
use std::sync::Arc;

use super::{fabric, limits, source};
use crate::model::Source;
use crate::units::BadValue;

/// Only a fabric dump may be larger than other files.
pub fn read_system(path: &Path) -> Result<Arc<Source>, BadValue> {
    let is_large = path
        .metadata()
        .is_ok_and(|it| it.len() > limits::FILE_BYTES.most as u64);
    let is_a_large_dump =
        is_large && source::beginning(path).is_some_and(|text| fabric::is_dump(&text));
    source::read(
        path,
        if is_a_large_dump {
            limits::DUMP_BYTES
        } else {
            limits::FILE_BYTES
        },
    )
}
