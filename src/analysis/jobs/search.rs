//! Finds the best layout, and asks the graph only about those that could be it.

use std::cell::Cell;

use super::network::{Call, Clock, Network, in_a_job};
use crate::units::{BadValue, Latency};

/// The lower the better. The time decides only between equals in the miss.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Cost {
    /// By what factor a limit on latency is missed, or 1.
    pub miss: f64,
    pub time: Latency,
}

impl Cost {
    pub fn of(time: Latency) -> Self {
        Self { miss: 1.0, time }
    }
}

/// A layout replaces an earlier, simpler one only if it is better by more than rounding.
const BETTER: f64 = 1.0 - 1e-9;

/// No cost may fall when a call takes longer, so that one with unknown calls left out is a bound.
pub fn best<L: Copy>(
    layouts: &[L],
    network: &Network,
    on_pcie: f64,
    cost: impl Fn(L, Clock) -> Cost,
) -> Result<Option<L>, BadValue> {
    let unknown: Cell<Option<Call>> = Cell::new(None);
    let as_far_as_known = |call: Call| match network.known(call) {
        Some(known) => in_a_job(known.timed(call.size), on_pcie),
        None => {
            unknown.set(unknown.get().or(Some(call)));
            Latency::ZERO
        }
    };
    let mut by_promise = Vec::from_iter(
        layouts
            .iter()
            .map(|&layout| (cost(layout, &|_| Latency::ZERO), layout)),
    );
    by_promise.sort_by(|(a, _), (b, _)| {
        a.miss
            .total_cmp(&b.miss)
            .then(a.time.ns.total_cmp(&b.time.ns))
    });
    let mut best: Option<(Cost, L)> = None;
    for (promise, layout) in by_promise {
        let to_beat = best.map(|(cost, _)| Cost {
            time: cost.time * BETTER,
            ..cost
        });
        let could_win = |bound: Cost| to_beat.is_none_or(|to_beat| bound < to_beat);
        if !could_win(promise) {
            break;
        }
        loop {
            let bound = cost(layout, &as_far_as_known);
            match (unknown.take(), could_win(bound)) {
                (Some(call), true) => network.learn(call)?,
                (None, true) => {
                    best = Some((bound, layout));
                    break;
                }
                (_, false) => break,
            }
        }
    }
    Ok(best.map(|(_, layout)| layout))
}

/// The one that the user gave, or else those from 1 to `most` that are worth trying.
pub fn choices(given: Option<u32>, most: u32, is_worth_trying: impl Fn(u32) -> bool) -> Vec<u32> {
    match given {
        Some(given) => vec![given],
        None => (1..=most.max(1))
            .filter(|&it| it == 1 || is_worth_trying(it))
            .collect(),
    }
}

/// Keeps those that meet the test, if any does.
pub fn prefer<L>(layouts: &mut Vec<L>, test: impl Fn(&L) -> bool) {
    if layouts.iter().any(&test) {
        layouts.retain(test);
    }
}
