//! A document as one self-contained HTML page. Every report's page has this frame.

mod blocks;

use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::document::{Block, Document, Illustration};

pub fn render(document: &Document) -> String {
    let styles = illustrations(document).flat_map(|it| it.styles).unique();
    let scripts = illustrations(document).flat_map(|it| it.scripts).unique();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title(document)) }
                style { (PreEscaped(include_str!("colours.css"))) }
                style { (PreEscaped(include_str!("page.css"))) }
                @for style in styles { style { (PreEscaped(style)) } }
            }
            body {
                main { (blocks::render(document)) }
                @for script in scripts { script { (PreEscaped(script)) } }
            }
        }
    };
    page.into_string() + "\n"
}

/// A box for what may be wider than the page. It scrolls sideways, also by keyboard.
pub fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scroll tabindex="0" role="group" aria-label=(label) { (content) } }
}

fn illustrations(document: &Document) -> impl Iterator<Item = &Illustration> {
    document.blocks.iter().filter_map(|block| match block {
        Block::Illustration(illustration) => Some(illustration),
        _ => None,
    })
}

/// For the browser's tab: the first line of the title, or else of the answer.
fn title(document: &Document) -> &str {
    for block in &document.blocks {
        if let Block::Title(text) | Block::Lead(text) = block {
            return text.lines().next().unwrap_or_default();
        }
    }
    "topo"
}
