//! A document for a terminal. Colour codes are stripped on the way out where it is none.

use std::collections::HashMap;

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement};
use itertools::Itertools;
use textwrap::core::display_width;

use super::document::{Block, Document, Item, NO_BREAK, Table, Tone, WIDTH};

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Up to this many columns, a table with words in it wraps its cells and is never split.
const MOST_WRAPPED_COLUMNS: usize = 7;
/// A column of numbers is never wrapped, unless its title is longer than this.
const LONGEST_UNWRAPPED_TITLE: usize = 24;
const CELL_PADDING: usize = 2;

pub fn render(document: &Document) -> String {
    let mut out = String::new();
    let mut previous = None;
    for block in document.written_blocks() {
        if previous.is_some_and(|previous| !runs_on(previous, block)) {
            out.push('\n');
        }
        out += &render_block(block);
        previous = Some(block);
    }
    // No-break spaces have kept figures with their units; plain ones are easier to search for.
    out.replace(NO_BREAK, " ")
}

/// Whether no empty line parts the two.
fn runs_on(previous: &Block, block: &Block) -> bool {
    matches!(
        (previous, block),
        (Block::Heading(_), _)
            | (Block::Lead(_), Block::Lead(_) | Block::Text(_))
            | (Block::Aside(_), Block::Aside(_))
    )
}

fn render_block(block: &Block) -> String {
    match block {
        Block::Title(text) | Block::Text(text) => wrapped(text, PLAIN),
        Block::Heading(text) | Block::Lead(text) => wrapped(text, BOLD),
        Block::Aside(text) => wrapped(text, DIM),
        Block::Code(code) => indented(code, "  "),
        Block::Table(table) => panels(table).iter().map(render_table).join("\n"),
        Block::Items(items) => items.iter().map(render_item).collect(),
        Block::Illustration(_) => String::new(),
    }
}

fn wrapping<'a>() -> textwrap::Options<'a> {
    textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation)
}

fn styled(text: &str, style: Style) -> String {
    format!("{style}{text}{style:#}")
}

fn wrapped(text: &str, style: Style) -> String {
    let lines = textwrap::wrap(text, wrapping());
    lines
        .iter()
        .map(|line| styled(line, style) + "\n")
        .collect()
}

fn indented(code: &str, indent: &str) -> String {
    let mut out = String::new();
    for line in code.lines() {
        out += format!("{indent}{line}").trim_end();
        out.push('\n');
    }
    out
}

fn style_of(tone: Tone) -> Style {
    let colour = match tone {
        Tone::Bad => AnsiColor::Red,
        Tone::Doubtful => AnsiColor::Yellow,
        Tone::Good => AnsiColor::Green,
        Tone::Neutral => AnsiColor::Cyan,
    };
    BOLD.fg_color(Some(colour.into()))
}

fn render_item(item: &Item) -> String {
    let sentence = format!("{} {}", item.label, item.text);
    let filled = textwrap::fill(&sentence, wrapping().subsequent_indent("  "));
    let coloured = filled.replacen(&item.label, &styled(&item.label, style_of(item.tone)), 1);
    let code = indented(item.code.as_deref().unwrap_or_default(), "    ");
    format!("{coloured}\n{code}")
}

/// A table of many columns goes on below itself, with its first column repeated.
fn panels(table: &Table) -> Vec<Table> {
    let has_words = table
        .columns
        .iter()
        .skip(1)
        .any(|column| !column.is_numeric);
    if has_words && table.columns.len() <= MOST_WRAPPED_COLUMNS {
        return vec![table.clone()];
    }
    let mut panels = Vec::new();
    let mut columns = vec![0];
    for column in 1..table.columns.len() {
        let taken: usize = columns
            .iter()
            .map(|&taken| column_width(table, taken))
            .sum();
        if columns.len() > 1 && taken + column_width(table, column) > WIDTH {
            panels.push(table.with_columns(&columns));
            columns = vec![0];
        }
        columns.push(column);
    }
    panels.push(table.with_columns(&columns));
    panels
}

fn column_width(table: &Table, column: usize) -> usize {
    let title = display_width(&table.columns[column].title);
    let cells = table
        .rows
        .iter()
        .map(|row| display_width(&row[column].text));
    cells.fold(title, usize::max) + CELL_PADDING
}

fn render_table(table: &Table) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(comfy_table::presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(WIDTH as u16)
        .set_header(table.columns.iter().map(|column| &column.title));
    for row in &table.rows {
        grid.add_row(row.iter().map(|cell| &cell.text));
    }
    for (drawn, column) in grid.column_iter_mut().zip(&table.columns) {
        if column.is_numeric {
            drawn.set_cell_alignment(CellAlignment::Right);
            if display_width(&column.title) <= LONGEST_UNWRAPPED_TITLE {
                drawn.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
    }
    let styles = styles_by_first_word(table);
    let mut out = String::new();
    for (index, line) in grid.lines().enumerate() {
        let style = if index == 0 {
            BOLD
        } else {
            let first_word = line.split_whitespace().next().unwrap_or_default();
            styles.get(first_word).copied().unwrap_or(PLAIN)
        };
        out += &styled(line.trim_end(), style);
        out.push('\n');
    }
    out
}

/// A verdict in the first column colours its line. The grid does not tell which row a line is
/// of, so the verdict's word has to.
fn styles_by_first_word(table: &Table) -> HashMap<&str, Style> {
    let first_cells = table.rows.iter().filter_map(|row| row.first());
    first_cells
        .filter_map(|cell| Some((cell.text.as_str(), style_of(cell.tone?))))
        .collect()
}
