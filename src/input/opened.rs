//! Remembers which files were read, so that no result is ever written over one.
//!
//! Files name other files, so the command line does not tell them all. Every reader opens its files
//! here instead.

use std::collections::BTreeSet;
use std::io::{self, Read, Stdin};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::disk;
use identity::Identity;

static OPENED: Mutex<BTreeSet<Identity>> = Mutex::new(BTreeSet::new());

pub fn file(path: &Path) -> io::Result<impl Read + use<>> {
    let file = disk::open(path)?;
    opened().extend(identity::of_path(path));
    Ok(file)
}

/// The shell may have put a file there.
pub fn stdin() -> Stdin {
    opened().extend(identity::of_stdin());
    io::stdin()
}

/// Whether this file was read, under any of its names.
pub fn includes(path: &Path) -> bool {
    identity::of_path(path).is_some_and(|file| opened().contains(&file))
}

fn opened() -> MutexGuard<'static, BTreeSet<Identity>> {
    OPENED.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
mod identity {
    use std::fs::{File, Metadata};
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;

    /// The device and the inode, which hard links share.
    pub type Identity = (u64, u64);

    pub fn of_path(path: &Path) -> Option<Identity> {
        path.metadata().ok().map(of)
    }

    pub fn of_stdin() -> Option<Identity> {
        let descriptor = std::io::stdin().as_fd().try_clone_to_owned().ok()?;
        File::from(descriptor).metadata().ok().map(of)
    }

    fn of(metadata: Metadata) -> Identity {
        (metadata.dev(), metadata.ino())
    }
}

#[cfg(not(unix))]
mod identity {
    use std::path::{Path, PathBuf};

    pub type Identity = PathBuf;

    pub fn of_path(path: &Path) -> Option<Identity> {
        path.canonicalize().ok()
    }

    pub fn of_stdin() -> Option<Identity> {
        None
    }
}
