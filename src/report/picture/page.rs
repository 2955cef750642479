//! Self-contained HTML pages.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde::Serialize;

use super::{Picture, svg};
use crate::analysis::question::matrix::{Cell, Matrix};
use crate::analysis::question::outline::DrawnPath;
use crate::report::Units;
use crate::report::document::{Document, Illustration};
use crate::report::page::{self, scrolling};
use crate::report::units::marked;
use crate::units::Bandwidth;

const STYLES: &[&str] = &[include_str!("picture.css")];

pub fn system(
    picture: &Picture,
    mut analysis: Document,
    matrix: Option<&Matrix>,
    drawn_paths: &[DrawnPath],
) -> String {
    let markup = html! {
        figure #diagram data-paths=(paths_json(picture, drawn_paths)) { (scrolling(&picture.title(), svg::diagram(picture))) }
        section #path aria-live="polite" { p { "Click two devices to see the path between them." } }
    };
    analysis.illustrate_answer(Illustration {
        markup,
        styles: STYLES,
        scripts: &[include_str!("page.js")],
    });
    if let Some(matrix) = matrix.filter(|matrix| matrix.devices.len() > 1) {
        let markup = scrolling("Matrix", heat_map(matrix, picture.units));
        analysis.illustration(Illustration {
            markup,
            styles: STYLES,
            scripts: &[],
        });
    }
    page::render(&analysis)
}

pub fn comparison(pictures: &[Picture], mut comparison: Document) -> String {
    for picture in pictures {
        let markup = html! { figure { (scrolling(&picture.title(), svg::diagram(picture))) } };
        comparison.illustration(Illustration {
            markup,
            styles: STYLES,
            scripts: &[],
        });
    }
    page::render(&comparison)
}

/// A path as `page.js` reads it: its summary, and its wires in the order of travel.
#[derive(Serialize)]
struct ScriptPath<'a>(String, &'a [usize]);

/// By `from-to` block numbers.
fn paths_json(picture: &Picture, drawn_paths: &[DrawnPath]) -> String {
    let mut paths = BTreeMap::new();
    for path in drawn_paths {
        let [from, to] = path.ends;
        let entry = ScriptPath(summary(picture, path), &path.wires);
        paths.insert(format!("{from}-{to}"), entry);
    }
    serde_json::to_string(&paths).expect("the keys are text")
}

fn summary(picture: &Picture, path: &DrawnPath) -> String {
    let units = picture.units;
    let [from, to] = path
        .ends
        .map(|block| &picture.outline.blocks[block].members[0]);
    let rate = match path.one_way {
        Some(figure) => {
            let nominal = marked(units.rate(figure.nominal), path.assumed);
            format!(
                "{nominal} one-way; expect {} {}",
                units.expected(figure),
                units.symbol()
            )
        }
        None => "no known rate".to_owned(),
    };
    format!("{from} → {to} by {}: {rate}", path.transport)
}

fn heat_map(matrix: &Matrix, units: Units) -> Markup {
    let scale = HeatScale::of(matrix);
    html! {
        h2 { "Expected " (units.symbol()) " one-way from row to column, each pair alone" }
        table.heat {
            tr { th {} @for row in &matrix.devices { th { (row.device.id()) } } }
            @for (row, cells) in matrix.devices.iter().zip(&matrix.cells) {
                tr {
                    th { (row.device.id()) }
                    @for cell in cells { (heat_cell(cell, &scale, units)) }
                }
            }
        }
    }
}

fn heat_cell(cell: &Cell, scale: &HeatScale, units: Units) -> Markup {
    let Some(figure) = cell.one_way else {
        return html! { td { "–" } };
    };
    let style = format!(
        "background:hsl(205 80% {:.0}%)",
        scale.lightness(figure.expected)
    );
    let class = cell.class.map(|class| class.to_string());
    html! { td style=(style) title=[class] { (marked(units.expected(figure), cell.certainty.assumed)) } }
}

/// Shades by the logarithm of the rate: the faster, the darker.
struct HeatScale {
    slowest: Bandwidth,
    fastest: Bandwidth,
}

impl HeatScale {
    /// Keeps the logarithms finite.
    const FLOOR: Bandwidth = Bandwidth::from_gb_per_s(0.1);
    /// The scale spans at least this factor, so that a few percent do not look like a gulf.
    const LEAST_SPAN: f64 = 4.0;
    const DARKEST_PERCENT: f64 = 62.0;
    const LIGHTEST_PERCENT: f64 = 96.0;

    fn of(matrix: &Matrix) -> Self {
        let figures = matrix
            .cells
            .iter()
            .flatten()
            .filter_map(|cell| cell.one_way);
        let rates = figures.map(|figure| figure.expected.max(Self::FLOOR));
        Self {
            slowest: rates.clone().reduce(Bandwidth::min).unwrap_or(Self::FLOOR),
            fastest: rates.fold(Self::FLOOR, Bandwidth::max),
        }
    }

    fn lightness(&self, rate: Bandwidth) -> f64 {
        let span = (self.fastest / self.slowest).max(Self::LEAST_SPAN);
        let slowness = (self.fastest / rate.max(self.slowest)).ln() / span.ln();
        Self::DARKEST_PERCENT + (Self::LIGHTEST_PERCENT - Self::DARKEST_PERCENT) * slowness
    }
}
