//! A system that jobs are tried on, and what both kinds of job ask of it.

use std::borrow::Cow;

use super::forecast::Remedy;
use super::network::Network;
use super::ranks::Ranks;
use super::times::{Cause, Times};
use crate::catalog::workloads::{CONSTANTS, Constants};
use crate::model::workload::Split;
use crate::model::{System, Transformer};
use crate::units::{Estimate, Size};

/// A remedy asks for no more than so many times the system's GPUs.
const MOST_GROWTH: u32 = 1024;

pub struct Machine<'s> {
    pub(super) system: &'s System,
    pub(super) network: Network<'s>,
    /// The catalog's, but while those are being fitted.
    pub constants: Cow<'static, Constants>,
    /// × every time, from a run that the user measured.
    pub slowdown: f64,
}

impl<'s> Machine<'s> {
    pub fn new(system: &'s System) -> Self {
        Self {
            system,
            network: Network::of(system),
            constants: Cow::Borrowed(&CONSTANTS),
            slowdown: 1.0,
        }
    }

    /// The GPUs that a job may use.
    pub(super) fn offered(&self, split: Split) -> u32 {
        split.gpus.unwrap_or(self.network.ranks.count())
    }

    /// A range is wider for a model with experts, and the more of the time is traffic.
    pub(super) fn spread(&self, of_dense_models: f64, model: &Transformer, times: &Times) -> f64 {
        let fixed = &self.constants.fixed;
        let of_experts = if model.experts.is_some() {
            fixed.expert_spread
        } else {
            1.0
        };
        // Of a job that never ends, all of the time is traffic.
        let traffic = (times.of(&Cause::TRAFFIC) / times.total()).min(1.0);
        of_dense_models * of_experts * fixed.traffic_spread.powf(traffic)
    }

    pub(super) fn memory_range(&self, expected: Size) -> Estimate<Size> {
        Estimate::around(expected.gib, self.constants.fixed.memory_spread).map(|gib| Size { gib })
    }

    /// Doubles the GPUs until `fits` holds: first within the system, and then on more such nodes.
    pub(super) fn more_gpus(
        &self,
        offered: u32,
        fits: impl Fn(&Ranks, u32) -> bool,
    ) -> Option<Remedy> {
        let ranks = &self.network.ranks;
        let mut gpus = offered;
        while gpus / ranks.count() < MOST_GROWTH {
            gpus = gpus.checked_mul(2)?;
            if fits(&ranks.times(gpus.div_ceil(ranks.count())), gpus) {
                return Some(Remedy::Gpus(gpus));
            }
        }
        None
    }
}

/// Of `ep` ranks, how many hold at least one of the experts that a token visits.
pub(super) fn ranks_visited(model: &Transformer, ep: u32) -> f64 {
    let (ep, visited) = (f64::from(ep), model.experts.map_or(0.0, |it| it.visited));
    ep * (1.0 - (1.0 - 1.0 / ep).powf(visited))
}
