//! The blocks of a document as HTML.

use itertools::Itertools;
use maud::{Markup, html};

use super::scrolling;
use crate::report::document::{Block, Cell, Column, Document, Item, Table, Tone};

/// A cell with more characters than this is prose, and is wrapped.
const LONGEST_UNWRAPPED_CELL: usize = 28;
/// A table with more columns than this is printed in smaller type.
const MOST_COLUMNS_AT_FULL_SIZE: usize = 8;

pub fn render(document: &Document) -> Markup {
    html! {
        @for block in &document.blocks {
            @match block {
                Block::Title(text) => (render_title(text)),
                Block::Heading(text) => h2 { (prose(text)) },
                Block::Lead(text) => p.lead { (prose(text)) },
                Block::Text(text) => p { (prose(text)) },
                Block::Aside(text) => p.aside { (prose(text)) },
                Block::Code(text) => (render_code(text)),
                Block::Table(table) => (render_table(table)),
                Block::Items(items) => ul.items { @for item in items { (render_item(item)) } },
                Block::Illustration(illustration) => (illustration.markup),
            }
        }
    }
}

/// What stands in backticks is code, if they pair up.
fn prose(text: &str) -> Markup {
    if !text.matches('`').count().is_multiple_of(2) {
        return html! { (text) };
    }
    html! {
        @for (index, piece) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (piece) } } @else { (piece) }
        }
    }
}

/// Its further lines are a subtitle.
fn render_title(text: &str) -> Markup {
    let (title, subtitle) = text.split_once('\n').unwrap_or((text, ""));
    html! {
        h1 { (prose(title)) @if !subtitle.is_empty() { " " small { (prose(subtitle)) } } }
    }
}

fn render_code(text: &str) -> Markup {
    scrolling("Lines to copy", html! { pre { (text) } })
}

fn class_of(tone: Tone) -> &'static str {
    match tone {
        Tone::Bad => "bad",
        Tone::Doubtful => "doubtful",
        Tone::Good => "good",
        Tone::Neutral => "neutral",
    }
}

fn render_item(item: &Item) -> Markup {
    html! {
        li class=(class_of(item.tone)) {
            strong { (prose(&item.label)) } " " (prose(&item.text))
            @if let Some(code) = &item.code { (render_code(code)) }
        }
    }
}

fn render_table(table: &Table) -> Markup {
    let columns = &table.columns;
    let markup = html! {
        table.wide[columns.len() > MOST_COLUMNS_AT_FULL_SIZE] style={"--columns:" (columns.len())} {
            thead {
                tr {
                    @for column in columns {
                        th.number[column.is_numeric] scope="col" { (prose(&column.title)) }
                    }
                }
            }
            tbody {
                @for row in &table.rows {
                    tr {
                        @for (cell, column) in row.iter().zip(columns) { (render_cell(cell, column)) }
                    }
                }
            }
        }
    };
    scrolling("Table", markup)
}

fn render_cell(cell: &Cell, column: &Column) -> Markup {
    let is_prose = cell.text.chars().count() > LONGEST_UNWRAPPED_CELL;
    let classes = [
        column.is_numeric.then_some("number"),
        is_prose.then_some("prose"),
        cell.tone.map(class_of),
    ];
    let classes = classes.iter().flatten().join(" ");
    html! { td class=[(!classes.is_empty()).then_some(classes)] { (prose(&cell.text)) } }
}

#[cfg(test)]
mod tests {
    use super::prose;

    #[test]
    fn backticks_become_code_and_nothing_else_becomes_markup() {
        let html = |text| prose(text).into_string();
        assert_eq!(html("run `<b>` now"), "run <code>&lt;b&gt;</code> now");
        assert_eq!(html("one ` & no pair"), "one ` &amp; no pair");
    }
}
