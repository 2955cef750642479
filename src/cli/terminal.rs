//! The surroundings of a command that runs as a process: its two streams, and the file system.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

/// A reader that stops early, such as `head`, is no error.
pub fn write_result(text: &str) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn write_warning(message: &str) {
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}warning{style:#}: {message}");
}

/// Whole or not at all. It follows a symbolic link, so that the link itself stays.
pub fn write_file(path: &Path, text: &str) -> io::Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = AtomicWriteFile::open(target)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}
