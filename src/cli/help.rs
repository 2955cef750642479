//! The top page of the help, with the commands grouped by job.

use clap::Command;

use crate::report::document::WIDTH;

/// What no group names comes last, under `Set up and look up`.
const GROUPS: [(&str, &[&str]); 3] = [
    (
        "Understand",
        &[
            "analyze",
            "show",
            "path",
            "matrix",
            "load",
            "collective",
            "train",
            "serve",
        ],
    ),
    (
        "Compare and buy",
        &["diff", "check", "advise", "faults", "size", "bom"],
    ),
    (
        "Accept and debug",
        &[
            "discover", "import", "verify", "fabric", "fleet", "place", "export",
        ],
    ),
];
const THE_REST: &str = "Set up and look up";
/// Where a command's description begins.
const COLUMN: usize = 15;

/// clap has only one list of commands, so the groups go into its template.
pub fn grouped(topo: Command) -> Command {
    let heading = *topo.get_styles().get_header();
    let is_grouped = |name: &&str| GROUPS.iter().any(|(_, names)| names.contains(name));
    let rest = Vec::from_iter(
        topo.get_subcommands()
            .map(Command::get_name)
            .filter(|name| !is_grouped(name)),
    );
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n\n".to_owned();
    for (title, names) in GROUPS.into_iter().chain([(THE_REST, &rest[..])]) {
        template += &format!("{heading}{title}:{heading:#}\n");
        for command in names.iter().filter_map(|name| topo.find_subcommand(name)) {
            template += &row(&topo, command);
        }
        template += "\n";
    }
    template += &format!("{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    topo.help_template(template)
}

fn row(topo: &Command, command: &Command) -> String {
    let literal = topo.get_styles().get_literal();
    let about = command.get_about().unwrap_or_default().to_string();
    let about = textwrap::wrap(&about, WIDTH - COLUMN).join(&format!("\n{:COLUMN$}", ""));
    format!(
        "  {literal}{:width$}{literal:#}{about}\n",
        command.get_name(),
        width = COLUMN - 2
    )
}
