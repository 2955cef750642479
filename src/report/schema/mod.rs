//! The JSON Schemas that `topo schema` prints: of the files that it reads, and of what it writes.

mod files;
mod shape;

pub use files::structure_doc;

use schemars::JsonSchema;
use serde::Serialize;

use super::json;
use crate::model::named_enum;

// The kinds of file, and then every command that takes `--json`.
named_enum!(Subject, "kind of schema" {
    Topology = "topology",
    Spec = "spec",
    Parts = "parts",
    Prices = "prices",
    Analyze = "analyze",
    Path = "path",
    Matrix = "matrix",
    Load = "load",
    Collective = "collective",
    Place = "place",
    Train = "train",
    Serve = "serve",
    Diff = "diff",
    Fleet = "fleet",
    Check = "check",
    Verify = "verify",
    Fabric = "fabric",
    Advise = "advise",
    Faults = "faults",
    Size = "size",
    Bom = "bom",
    Convert = "convert",
    List = "list",
    Explain = "explain",
});

pub fn render(subject: Subject) -> String {
    match subject {
        Subject::Topology => pretty(files::topology()),
        Subject::Spec => pretty(files::spec()),
        Subject::Parts => pretty(files::parts()),
        Subject::Prices => pretty(files::prices()),
        Subject::Analyze => output::<json::analyze::Analysis>(subject),
        Subject::Path => output::<json::path::Path>(subject),
        Subject::Matrix => output::<json::matrix::Matrix>(subject),
        Subject::Load => output::<json::load::Load>(subject),
        Subject::Collective => output::<json::collective::Collective>(subject),
        Subject::Place => output::<json::place::Placement>(subject),
        Subject::Train | Subject::Serve => output::<json::job::Job>(subject),
        Subject::Diff => output::<json::diff::Diff>(subject),
        Subject::Fleet => output::<json::fleet::Fleet>(subject),
        Subject::Check => output::<json::check::Check>(subject),
        Subject::Verify => output::<json::verify::Verification>(subject),
        Subject::Fabric => output::<json::fabric::Fabric>(subject),
        Subject::Advise => output::<json::advise::Advice>(subject),
        Subject::Faults => output::<json::faults::Faults>(subject),
        Subject::Size => output::<json::size::Sizing>(subject),
        Subject::Bom => output::<json::bom::Bill>(subject),
        Subject::Convert => output::<json::convert::Conversion>(subject),
        Subject::List => output::<json::list::List>(subject),
        Subject::Explain => output::<json::explain::Explanation>(subject),
    }
}

/// `Body` is the struct that the command prints.
fn output<Body: JsonSchema>(command: Subject) -> String {
    let mut schema = json::schema::<Body>();
    schema.insert("title".to_owned(), format!("topo {command} --json").into());
    pretty(schema)
}

fn pretty(schema: impl Serialize) -> String {
    serde_json::to_string_pretty(&schema).expect("a schema has text as keys") + "\n"
}
