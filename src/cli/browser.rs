//! The surroundings of a command that runs in a web page. What it writes is kept for the page.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::path::Path;

#[derive(Default)]
pub struct Written {
    pub result: String,
    pub warnings: Vec<String>,
}

thread_local! {
    static WRITTEN: RefCell<Written> = RefCell::default();
}

/// All since the last call.
pub fn take_written() -> Written {
    WRITTEN.take()
}

pub fn write_result(text: &str) -> io::Result<()> {
    WRITTEN.with_borrow_mut(|it| it.result.extend(anstream::adapter::strip_str(text)));
    Ok(())
}

pub fn write_warning(message: &str) {
    WRITTEN.with_borrow_mut(|it| it.warnings.push(message.to_owned()));
}

pub fn write_file(_: &Path, _: &str) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

/// The page shows its own sign of life.
pub mod progress {
    pub fn with_progress<T>(work: impl FnOnce(&dyn Fn(usize, usize)) -> T) -> T {
        work(&|_, _| ())
    }

    pub fn with_spinner<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
}
