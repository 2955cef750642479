//! What `--format hosts` prints: one line for Slurm or a shell.

use super::output::warn;
use crate::model::named_enum;
use crate::units::names;

named_enum!(FormatWithHosts, "format" {
    Text = "text",
    Json = "json",
    Markdown = "markdown",
    Html = "html",
    Hosts = "hosts",
});

/// A host chooses its own name, so one that a shell or Slurm would read as more is left out.
pub fn host_list(hosts: Vec<&str>) -> String {
    let is_plain = |name: &&str| names::is_plain_host(name);
    let (hosts, odd): (Vec<_>, Vec<_>) = hosts.into_iter().partition(is_plain);
    for name in odd {
        warn(&format!(
            "`{name}` has a fault too, but its name cannot be written in a host list"
        ));
    }
    if hosts.is_empty() {
        return String::new();
    }
    names::host_list(&hosts) + "\n"
}
