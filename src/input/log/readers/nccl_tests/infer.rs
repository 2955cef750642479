//! Works out a run's collective and number of ranks, which a pasted log often leaves out.
//! Both follow from busbw ÷ algbw, which is the collective's bus factor.

use super::row::{Operator, Row};
use super::runs::Run;
use crate::model::{Named, Operation};
use crate::units::{BadValue, Bandwidth};

/// Figures are rounded to two decimals, so below this their ratio says nothing.
const LEAST_USABLE_ALGBW: Bandwidth = Bandwidth::from_gb_per_s(0.2);
/// How far that rounding can move busbw from algbw times the bus factor.
const ROUNDING: Bandwidth = Bandwidth::from_gb_per_s(0.016);
const RATIO_SLACK: f64 = 1e-4;
/// Ratios between these two are 1, as far as the figures can tell.
const JUST_BELOW_ONE: f64 = 0.9995;
const JUST_ABOVE_ONE: f64 = 1.01;
/// With this many ranks a bus factor is at its limit.
const COUNTLESS_RANKS: usize = 1 << 20;
/// Beyond this the bus factors differ by less than the slack.
const MOST_RANKS_TOLD_APART: usize = 1024;

fn bus_ratio(row: &Row) -> Option<f64> {
    if row.algbw < LEAST_USABLE_ALGBW {
        return None;
    }
    Some(row.busbw / row.algbw)
}

fn is_about_one(ratio: f64) -> bool {
    (JUST_BELOW_ONE..=JUST_ABOVE_ONE).contains(&ratio)
}

/// A paste may leave ranks out, so the highest number counts, unless the run is split.
pub fn listed_ranks(run: &Run) -> Option<usize> {
    let (own, all) = (run.own_ranks(), run.listings.last()?);
    if own.len() < all.len() {
        return Some(own.len());
    }
    let last = own.iter().map(|rank| rank.number).max()?;
    Some(last.saturating_add(1))
}

/// A single rank sends nothing, so its busbw is 0 however fast it copies.
pub fn is_one_rank(run: &Run, row: &Row) -> bool {
    bus_ratio(row) == Some(0.0)
        || (listed_ranks(run) == Some(1) && bus_ratio(row).is_none_or(is_about_one))
}

/// By the program's name, by `--op`, or by the figures and columns of `row`.
pub fn operation(run: &Run, row: &Row, told: Option<Operation>) -> Result<Operation, BadValue> {
    let names = Operation::NAMES.join(", ");
    if let Some(program) = run.program {
        return Operation::from_name(program).map_err(|_| {
            BadValue::new(format!(
                "`{program}` is not a collective that topo predicts"
            ))
            .help(format!("it knows {names}"))
        });
    }
    told.or(guess_operation(run, row)).ok_or_else(|| {
        BadValue::new("this log does not name its collective, and its columns fit more than one")
            .help(format!("add --op with one of {names}"))
    })
}

fn guess_operation(run: &Run, row: &Row) -> Option<Operation> {
    let ratio = bus_ratio(row)?;
    let is_below_one = ratio <= JUST_BELOW_ONE;
    match row.operator {
        Operator::None if row.has_a_root == Some(true) && is_about_one(ratio) => {
            Some(Operation::Broadcast)
        }
        _ if row.has_a_root == Some(true) => None,
        Operator::Reduces if row.is_unchecked_in_place && is_about_one(ratio) => {
            Some(Operation::SendRecv)
        }
        Operator::None if row.is_unchecked_in_place => Some(Operation::AllToAll),
        Operator::Reduces if is_below_one => Some(Operation::ReduceScatter),
        // A plain reduce has a ratio of 1, as an all-reduce has on two ranks.
        Operator::Reduces if ratio > JUST_ABOVE_ONE || listed_ranks(run) == Some(2) => {
            Some(Operation::AllReduce)
        }
        // A reduce would name its root, and sendrecv checks nothing in place.
        Operator::Reduces if row.has_a_root == Some(false) && row.is_checked_in_place => {
            Some(Operation::AllReduce)
        }
        Operator::Missing if is_below_one => {
            if run.columns?.has_operator {
                Some(Operation::AllToAll)
            } else {
                Some(Operation::AllGather)
            }
        }
        _ => None,
    }
}

/// The fewest ranks that the row's figures fit.
pub fn least_ranks(row: &Row, operation: Operation) -> usize {
    let Some(ratio) = bus_ratio(row) else {
        return 0;
    };
    let least_factor = ratio - ROUNDING / row.algbw - RATIO_SLACK;
    let mut counts = 2..MOST_RANKS_TOLD_APART;
    counts
        .find(|&ranks| operation.bus_factor(ranks) >= least_factor)
        .unwrap_or(MOST_RANKS_TOLD_APART)
}

/// The listed number if the figures fit it, or else the only number that they fit.
pub fn ranks(
    listed: Option<usize>,
    row: &Row,
    operation: Operation,
) -> Result<Option<usize>, BadValue> {
    let Some(ratio) = bus_ratio(row) else {
        return Ok(listed);
    };
    let tolerance = ROUNDING / row.algbw + RATIO_SLACK;
    let fits = |ranks: usize| (operation.bus_factor(ranks) - ratio).abs() <= tolerance;
    if listed.is_some_and(fits) {
        return Ok(listed);
    }
    // This is (ranks - 1) / ranks.
    let share = match operation {
        Operation::Broadcast | Operation::SendRecv => return Ok(None),
        Operation::AllReduce => ratio / 2.0,
        _ => ratio,
    };
    let ranks = (1.0 / (1.0 - share)).round() as usize;
    if ranks < 2 && !fits(COUNTLESS_RANKS) {
        return Err(BadValue::new(format!(
            "busbw ÷ algbw in this log does not fit {operation} on two or more ranks"
        )));
    }
    let is_the_only_fit = ranks >= 2 && !fits(ranks + 1) && !fits(ranks - 1);
    Ok(is_the_only_fit.then_some(ranks))
}
