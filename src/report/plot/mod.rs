//! Plots for pages. Places in them are shares of the width and nothing is scaled, so their text
//! keeps its size in any window.

mod axis;
mod bars;
mod by_size;

pub use bars::{Bar, Bars};
pub use by_size::{BySize, Sample, Scale};

use maud::{Markup, html};

use super::document::Illustration;

/// Side by side where there is room. Nothing, if there are none.
pub fn illustration(plots: impl IntoIterator<Item = Markup>) -> Illustration {
    let plots = Vec::from_iter(plots);
    Illustration {
        markup: html! { @if !plots.is_empty() { div.plots { @for plot in plots { (plot) } } } },
        styles: &[include_str!("plot.css")],
        scripts: &[],
    }
}

/// The colour and shape of a mark, and what they mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Series {
    /// A class of plot.css.
    pub look: &'static str,
    pub meaning: &'static str,
}

fn key_entry(look: &str, meaning: &str) -> Markup {
    html! { li { span class={"sign " (look)} {} (meaning) } }
}

/// `12.5%`.
fn percent(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}
