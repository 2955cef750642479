//! Where files come from: the file system or, in a browser, those that the page was given.

#[cfg(target_arch = "wasm32")]
pub use place::replace_all;
pub use place::{exists, is_file, open};

#[cfg(not(target_arch = "wasm32"))]
mod place {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn exists(path: &Path) -> bool {
        path.exists()
    }

    pub fn is_file(path: &Path) -> bool {
        path.is_file()
    }

    pub fn open(path: &Path) -> io::Result<File> {
        File::open(path)
    }
}

#[cfg(target_arch = "wasm32")]
mod place {
    use std::cell::RefCell;
    use std::collections::BTreeMap;
    use std::io::{self, Cursor, ErrorKind};
    use std::path::Path;

    thread_local! {
        static FILES: RefCell<BTreeMap<String, String>> = RefCell::default();
    }

    /// Each file's text, by its name.
    pub fn replace_all(files: BTreeMap<String, String>) {
        FILES.set(files);
    }

    pub fn exists(path: &Path) -> bool {
        open(path).is_ok()
    }

    pub fn is_file(path: &Path) -> bool {
        exists(path)
    }

    /// A page has no folders, so only the last part of a path counts.
    pub fn open(path: &Path) -> io::Result<Cursor<String>> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let text = FILES.with_borrow(|files| files.get(&*name).cloned());
        text.map(Cursor::new)
            .ok_or_else(|| ErrorKind::NotFound.into())
    }
}
