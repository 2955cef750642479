//! A document as GitHub-flavoured Markdown.

use itertools::Itertools;

use super::document::{Block, Column, Document, Item, NO_BREAK, Table};

pub fn render(document: &Document) -> String {
    document.written_blocks().map(render_block).join("\n")
}

fn render_block(block: &Block) -> String {
    match block {
        Block::Title(text) => format!("## {}\n", escaped(text)),
        Block::Heading(text) => format!("### {}\n", escaped(text)),
        Block::Lead(text) => format!("**{}**\n", escaped(text.trim())),
        Block::Text(text) | Block::Aside(text) => format!("{}\n", escaped(text)),
        Block::Code(code) => fenced(code, ""),
        Block::Table(table) => render_table(table),
        Block::Items(items) => items.iter().map(render_item).collect(),
        Block::Illustration(_) => String::new(),
    }
}

fn render_item(item: &Item) -> String {
    let mut out = format!(
        "- **{}** {}\n",
        escaped(item.label.trim()),
        escaped(&item.text)
    );
    if let Some(code) = &item.code {
        out += &fenced(code, "  ");
    }
    out
}

fn render_table(table: &Table) -> String {
    let alignment = |column: &Column| if column.is_numeric { "--:" } else { "---" };
    let mut lines = vec![
        table
            .columns
            .iter()
            .map(|column| escaped(&column.title))
            .join(" | "),
        table.columns.iter().map(alignment).join(" | "),
    ];
    for row in &table.rows {
        lines.push(row.iter().map(|cell| escaped(&cell.text)).join(" | "));
    }
    lines.iter().map(|line| format!("| {line} |\n")).collect()
}

/// The fence is longer than any run of backticks inside it.
fn fenced(code: &str, indent: &str) -> String {
    let longest_run = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = format!("{indent}{}\n", "`".repeat(longest_run.max(2) + 1));
    let lines: String = code
        .lines()
        .map(|line| format!("{indent}{line}\n"))
        .collect();
    format!("{fence}{lines}{fence}")
}

/// Text stays text. What stands in backticks stays code, where only a table's bar is markup.
fn escaped(text: &str) -> String {
    if !has_only_safe_code(text) {
        return without_markup(text);
    }
    let mut out = String::new();
    for (index, piece) in text.split('`').enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            out += &format!("`{}`", piece.replace('|', "\\|"));
        } else {
            out += &without_markup(piece);
        }
    }
    out
}

/// Whether the backticks pair up, around code that no renderer could take for anything else.
fn has_only_safe_code(text: &str) -> bool {
    let pair_up = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let mut code = text.split('`').skip(1).step_by(2);
    pair_up && code.all(|code| !code.contains(['<', '\\']))
}

fn without_markup(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match c {
            '<' => out += "&lt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '>' => {
                out.extend(['\\', c])
            }
            '\n' | NO_BREAK => out.push(' '),
            _ => out.push(c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::escaped;

    #[test]
    fn names_cannot_become_markup() {
        assert_eq!(
            escaped("a|b <script> [x](y) *z*"),
            "a\\|b &lt;script\\> \\[x\\](y) \\*z\\*"
        );
        assert_eq!(
            escaped("run `topo list` or `<b>`"),
            "run \\`topo list\\` or \\`&lt;b\\>\\`"
        );
        assert_eq!(escaped("run `nic*.speed`"), "run `nic*.speed`");
    }
}
