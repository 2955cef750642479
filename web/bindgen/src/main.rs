//! Runs wasm-bindgen on a module. The tool of that name would take minutes longer to build, for the
//! web server and the test runner that come with it.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let [_, module, folder] = &Vec::from_iter(std::env::args())[..] else {
        bail!("give the module, and the folder to write to");
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).no_modules(true)?;
    bindgen.remove_name_section(true);
    bindgen.typescript(false).generate(folder)
}
