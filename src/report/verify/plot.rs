//! Runs of nccl-tests against their healthy bands.

use maud::Markup;

use super::words::title;
use crate::analysis::what_if::verify::{Group, Row, Shortfall};
use crate::report::Units;
use crate::report::document::Illustration;
use crate::report::plot::{self, BySize, Sample, Scale};

/// Of the first groups, which are the odd ones.
const MOST_PLOTS: usize = 6;

pub fn runs(groups: &[Group], units: Units) -> Illustration {
    let plots = groups.iter().filter_map(|group| run(group, units));
    plot::illustration(plots.take(MOST_PLOTS))
}

fn run(group: &Group, units: Units) -> Option<Markup> {
    let sample = |row: &Row| Sample {
        size: row.size,
        healthy: row.healthy,
        measured: Some(row.busbw),
    };
    let scale = match group.shortfall {
        Some(Shortfall::Latency | Shortfall::Both | Shortfall::MiddleSizes) => Scale::Logarithmic,
        _ => Scale::Linear,
    };
    let which = match group.subjects.len() {
        1 => String::new(),
        runs => format!(", the lowest of {runs} runs"),
    };
    let plot = BySize {
        title: format!("{}{which}", title(group)),
        samples: group.sweep.as_ref()?.rows().iter().map(sample).collect(),
        certainty: group.certainty,
        ceiling: group.ceiling,
        scale,
        units,
    };
    plot.render()
}
