//! The matrix of expected rates as a shaded table, with its key.

use itertools::Itertools;
use maud::{Markup, html};

use crate::analysis::question::matrix::{Cell, Matrix};
use crate::report::Units;
use crate::report::certainty::{footnotes, qualified};
use crate::report::page::scrolling;
use crate::units::{Bandwidth, Figure};

const MOST_SHADES_IN_THE_KEY: usize = 6;

pub fn render(matrix: &Matrix, units: Units) -> Markup {
    let scale = HeatScale::of(matrix);
    let table = html! {
        table.heat.wide style={"--columns:" (matrix.devices.len() + 1)} {
            thead { tr { td {} @for row in &matrix.devices { th scope="col" { (row.device.id()) } } } }
            @for (row, cells) in matrix.devices.iter().zip(&matrix.cells) {
                tr {
                    th scope="row" { (row.device.id()) }
                    @for cell in cells { (heat_cell(cell, &scale, units)) }
                }
            }
        }
    };
    let certainties = matrix.cells.iter().flatten().map(|cell| cell.certainty);
    html! {
        h2 { "Expected " (units.symbol()) " one-way from row to column, each pair alone" }
        p.aside.heat-key {
            "Slower "
            @for figure in shades(matrix, units) {
                span.shade style=(scale.style(figure.expected)) { (units.expected(figure)) }
            }
            " faster, in " (units.symbol()) ". ~ healthy machines differ widely; – the same device, or no known rate. "
            (footnotes(certainties))
        }
        (scrolling("Matrix", table))
    }
}

fn heat_cell(cell: &Cell, scale: &HeatScale, units: Units) -> Markup {
    let Some(figure) = cell.one_way else {
        return html! { td.number { "–" } };
    };
    let class = cell
        .class
        .map(|class| format!("{class}: {}", class.meaning()));
    html! {
        td.number.shade style=(scale.style(figure.expected)) title=[class] {
            (qualified(units.expected(figure), cell.certainty))
        }
    }
}

/// Figures of the matrix itself, from the slowest to the fastest.
fn shades(matrix: &Matrix, units: Units) -> Vec<Figure> {
    let figures = matrix
        .cells
        .iter()
        .flatten()
        .filter_map(|cell| cell.one_way);
    let all: Vec<Figure> = figures
        .unique_by(|&figure| units.expected(figure))
        .sorted_by(|a, b| a.expected.gb_per_s().total_cmp(&b.expected.gb_per_s()))
        .collect();
    if all.len() <= MOST_SHADES_IN_THE_KEY {
        return all;
    }
    let evenly_spaced = |step| all[step * (all.len() - 1) / (MOST_SHADES_IN_THE_KEY - 1)];
    (0..MOST_SHADES_IN_THE_KEY).map(evenly_spaced).collect()
}

/// Shades by the logarithm of the rate: the faster, the stronger.
struct HeatScale {
    slowest: Bandwidth,
    fastest: Bandwidth,
}

impl HeatScale {
    /// Keeps the logarithms finite.
    const FLOOR: Bandwidth = Bandwidth::from_gb_per_s(0.1);
    /// The scale spans at least this factor, so that a few percent do not look like a gulf.
    const LEAST_SPAN: f64 = 4.0;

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

    /// How much of the strong colour `picture.css` mixes in.
    fn style(&self, rate: Bandwidth) -> String {
        let span = (self.fastest / self.slowest).max(Self::LEAST_SPAN);
        let slowness = (self.fastest / rate.max(self.slowest)).ln() / span.ln();
        format!("--heat:{:.0}%", 100.0 * (1.0 - slowness))
    }
}
