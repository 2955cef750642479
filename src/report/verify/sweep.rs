//! Where along its sizes a run falls short, and what that says of the fault.

use crate::analysis::what_if::verify::{Group, Remark, Row, Shortfall, Sweep};
use crate::report::Units;
use crate::report::collective::roughly;
use crate::report::document::{Column, Document, Item, Table, Tone};
use crate::units::Latency;

/// A table with every size would fill the screen.
const MOST_ROWS: usize = 6;

/// For the first run that has something to show.
pub fn add(document: &mut Document, groups: &[Group], units: Units) {
    let stops_early = |group: &Group| matches!(group.remark, Some(Remark::StillRising { .. }));
    let mut odd = groups
        .iter()
        .filter(|group| group.shortfall.is_some() || stops_early(group));
    let Some((group, sweep)) = odd.find_map(|group| Some((group, group.sweep.as_ref()?))) else {
        return;
    };
    let said =
        meaning(group).map(|text| Item::new(format!("{}:", group.test), Tone::Neutral, text));
    document.items(said);
    // The list of causes says more about a lack of bandwidth.
    if group.shortfall != Some(Shortfall::Bandwidth) {
        document.table(table(group, sweep, units));
    }
}

/// Like "small messages take 300 µs, where 12 to 50 µs is healthy".
pub fn latency_in_words(group: &Group) -> Option<String> {
    let row = group.sweep.as_ref()?.typical_small()?;
    let [quickest, slowest] = healthy_times(row).map(roughly);
    let time = roughly(row.time);
    Some(format!(
        "small messages take {time}, where {quickest} to {slowest} is healthy"
    ))
}

fn meaning(group: &Group) -> Option<String> {
    const WHERE_LATENCY_HIDES: &str = "Look at ranks that share a CPU core (`mpirun --bind-to`, \
        `srun --cpus-per-task`), power saving, other jobs on the GPUs, and NCCL_PROTO.";
    let of_clouds = if group.crosses_the_network {
        " A cloud's network is slower by design: say so, as in --set 'nic*.protocol=efa'."
    } else {
        ""
    };
    let sweep = group.sweep.as_ref()?;
    Some(match group.shortfall? {
        Shortfall::Latency => format!(
            "a latency fault, which no slow link would cause: {}. {WHERE_LATENCY_HIDES}{of_clouds}",
            latency_in_words(group)?
        ),
        Shortfall::Bandwidth => {
            "a bandwidth fault: small messages show no latency fault, but large ones are slow."
                .to_owned()
        }
        Shortfall::Both => format!(
            "both latency and bandwidth are at fault: {}, and large ones are slow too. NCCL may be \
             using a slower transport than the hardware offers.",
            latency_in_words(group)?
        ),
        Shortfall::MiddleSizes => format!(
            "well below the healthy range {}, though the largest messages are in it. That points at NCCL's choice of protocol and algorithm, not at the \
             hardware: try NCCL_PROTO and NCCL_ALGO at those sizes.",
            slow_sizes(sweep)?
        ),
        Shortfall::Unsteady => format!(
            "it reaches the full rate, but is less than half as fast {}. A flapping link or \
             another job can cause that: run it again.",
            slow_sizes(sweep)?
        ),
    })
}

fn slow_sizes(sweep: &Sweep) -> Option<String> {
    Some(match sweep.slow_rows()[..] {
        [] => return None,
        [only] => format!("at {}", only.size),
        [first, ref others @ .., last] => {
            format!(
                "at {} sizes from {} to {}",
                others.len() + 2,
                first.size,
                last.size
            )
        }
    })
}

fn table(group: &Group, sweep: &Sweep, units: Units) -> Table {
    let mut table = Table::of([
        Column::numeric(format!("{} by size", group.test)),
        Column::numeric("time"),
        Column::numeric(format!("busbw, {}", units.symbol())),
        Column::numeric("healthy"),
        Column::text(""),
    ]);
    let step = sweep.rows().len().div_ceil(MOST_ROWS);
    // Counted from the end, so that the largest size is among them.
    for row in sweep.rows().iter().rev().step_by(step).rev() {
        table.row([
            row.size.to_string(),
            roughly(row.time).to_string(),
            units.rounded(row.busbw, 3),
            units.range(row.healthy),
            if row.is_in_range() { "" } else { "below" }.to_owned(),
        ]);
    }
    table
}

fn healthy_times(row: &Row) -> [Latency; 2] {
    [row.healthy.high, row.healthy.low].map(|busbw| row.time_at(busbw))
}
