//! The ways in which each kind of job can be spread over GPUs.

pub mod serve;
pub mod train;

use super::ranks::Ranks;
use super::search::choices;
use crate::model::Transformer;
use crate::model::workload::Split;

/// Every pipeline up to so many stages is tried, so that a system with a GPU fewer has no layout
/// that the whole one lacks.
const ANY_PIPELINE: u32 = 8;

/// The degrees that are tried, of those that both kinds of job have.
struct Degrees {
    tp: Vec<u32>,
    pp: Vec<u32>,
    ep: Vec<u32>,
}

impl Degrees {
    fn of(model: &Transformer, split: Split, ranks: &Ranks, most_tp: u32, most_pp: u32) -> Self {
        let gpus = split.gpus.unwrap_or(ranks.count());
        let is_even = |parts: u32| parts.is_power_of_two() || gpus.is_multiple_of(parts);
        let experts = model.experts.map_or(1, |it| it.routed);
        Self {
            tp: choices(split.tp, most_tp.min(ranks.largest_domain()), |tp| {
                model.splits_evenly(tp)
            }),
            pp: choices(split.pp, most_pp.min(model.layers), |pp| {
                pp <= ANY_PIPELINE || is_even(pp)
            }),
            ep: choices(split.ep, experts.min(gpus), |ep| {
                is_even(ep) && experts.is_multiple_of(ep)
            }),
        }
    }
}
