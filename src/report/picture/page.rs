//! The pages of `show` and `diff`: a report with diagrams in it.

use itertools::Itertools;
use maud::{Markup, html};

use super::colours::Medium;
use super::faults::faults;
use super::{Picture, heat_map, paths, svg};
use crate::analysis::question::matrix::Matrix;
use crate::analysis::question::outline::{DrawnPath, Mark};
use crate::report::document::{Block, Document, Illustration};
use crate::report::page::{self, scrolling};

const MOST_DIAGRAMS_BEFORE_THE_TABLES: usize = 2;

pub fn system(
    picture: &Picture,
    mut analysis: Document,
    matrix: Option<&Matrix>,
    drawn_paths: &[DrawnPath],
) -> String {
    analysis.illustrate_answer(diagram(picture, drawn_paths));
    with_faults_and_matrix(picture, analysis, matrix)
}

/// The map comes first. Under it is the first node, until a host of another kind is chosen.
pub fn cluster(
    map: Illustration,
    nodes: &[(Picture, Vec<DrawnPath>)],
    mut analysis: Document,
    matrix: Option<&Matrix>,
) -> String {
    analysis.illustrate_answer(illustration(html! {
        @for (number, (picture, drawn_paths)) in nodes.iter().enumerate() {
            div data-drawn hidden[number > 0] { (diagram(picture, drawn_paths).markup) }
        }
    }));
    analysis.illustrate_answer(map);
    with_faults_and_matrix(&nodes[0].0, analysis, matrix)
}

fn with_faults_and_matrix(
    picture: &Picture,
    mut analysis: Document,
    matrix: Option<&Matrix>,
) -> String {
    analysis.illustrate_title(illustration(fault_list(picture, "")));
    if let Some(matrix) = matrix.filter(|matrix| matrix.devices.len() > 1) {
        analysis.illustration(illustration(heat_map::render(matrix, picture.units)));
    }
    page::render(&analysis)
}

pub fn comparison(pictures: &[Picture], mut comparison: Document) -> String {
    if !matches!(comparison.blocks.first(), Some(Block::Title(_))) {
        let title = pictures.iter().map(|picture| &picture.name).join(" · ");
        comparison.blocks.insert(0, Block::Title(title));
    }
    if pictures.len() <= MOST_DIAGRAMS_BEFORE_THE_TABLES {
        comparison.illustrate_answer(diagrams(pictures));
        comparison.illustrate_title(illustration(html! {
            @for picture in pictures { (fault_list(picture, &format!("{} · ", picture.name))) }
        }));
    } else {
        comparison.illustration(diagrams(pictures));
    }
    page::render(&comparison)
}

/// A diagram in which two devices can be chosen, to see the path between them.
pub fn diagram(picture: &Picture, drawn_paths: &[DrawnPath]) -> Illustration {
    illustration(html! {
        figure.picture data-paths=(paths::json(picture, drawn_paths)) {
            (toolbar(picture))
            (scrolling(&picture.title(), svg::diagram(picture, Medium::Page)))
            div.hops {}
        }
    })
}

/// Side by side where they fit at a size that can be read, and else one under the other.
pub fn diagrams(pictures: &[Picture]) -> Illustration {
    illustration(html! {
        div.beside {
            @for picture in pictures {
                figure.picture {
                    (toolbar(picture))
                    (fault_list(picture, ""))
                    (scrolling(&picture.title(), svg::diagram(picture, Medium::Page)))
                }
            }
        }
    })
}

fn illustration(markup: Markup) -> Illustration {
    Illustration {
        markup,
        styles: &[include_str!("picture.css")],
        scripts: &[include_str!("picture.js")],
    }
}

/// The buttons are hidden until the script that works them shows them.
fn toolbar(picture: &Picture) -> Markup {
    html! {
        figcaption {
            strong { (picture.title()) }
            span.status aria-live="polite" {}
            span.buttons hidden {
                button.clear type="button" title="Escape" hidden { "Clear" }
                button type="button" data-zoom="out" aria-label="Zoom out" { "−" }
                button type="button" data-zoom="in" aria-label="Zoom in" { "+" }
                button type="button" data-zoom="fit" { "Fit" }
            }
        }
    }
}

fn fault_list(picture: &Picture, prefix: &str) -> Markup {
    let faults = faults(picture);
    html! {
        @if !faults.is_empty() {
            ul.faults {
                @for fault in &faults {
                    li class=(if fault.mark == Mark::Failed { "bad" } else { "doubtful" }) {
                        (prefix) (fault.text)
                    }
                }
            }
        }
    }
}
