//! The ways in which a training job can be laid out on GPUs.

use itertools::iproduct;

use super::Degrees;
use crate::analysis::jobs::ranks::{Groups, Placement, Ranks};
use crate::analysis::jobs::search::{choices, prefer};
use crate::model::Named;
use crate::model::workload::{Recompute, Training, Zero};

/// The most that is searched of each.
const MOST_TP: u32 = 16;
const MOST_CP: u32 = 32;
const MOST_PP: u32 = 64;
const MOST_MICRO_BATCH: u32 = 32;
const MOST_INTERLEAVE: u32 = 8;
/// Nobody cuts a sequence into shorter pieces.
const LEAST_TOKENS_OF_A_RANK: u32 = 2048;

/// Ranks are ordered by tp first, then cp, dp and pp. Experts are spread over neighbours.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub tp: u32,
    pub cp: u32,
    pub dp: u32,
    pub pp: u32,
    pub ep: u32,
    /// Sequences in each, and how many of them one copy of the model runs in a step.
    pub micro_batch: u32,
    pub micro_batches: u32,
    pub interleave: u32,
    pub zero: Zero,
    pub recompute: Recompute,
    pub placement: Placement,
}

impl Layout {
    /// Empty if the GPUs are too few for what the job fixes.
    pub fn all(job: &Training, ranks: &Ranks) -> Vec<Self> {
        let Degrees { mut tp, pp, ep } =
            Degrees::of(&job.model, job.split, ranks, MOST_TP, MOST_PP);
        // Sequence parallelism gives each rank an equal piece, and context parallelism two.
        tp.retain(|&tp| job.split.tp.is_some() || job.sequence.is_multiple_of(tp));
        let cp = choices(
            job.cp,
            MOST_CP.min(job.sequence / LEAST_TOKENS_OF_A_RANK),
            |cp| cp.is_power_of_two() && job.sequence.is_multiple_of(2 * cp),
        );
        let micro_batch = choices(
            job.micro_batch,
            MOST_MICRO_BATCH.min(job.batch),
            u32::is_power_of_two,
        );
        let mut layouts = Vec::new();
        for (&pp, &cp, &tp, &ep, &micro_batch) in iproduct!(&pp, &cp, &tp, &ep, &micro_batch) {
            if let Some(layout) = Self::placed(job, ranks, [tp, cp, pp, ep], micro_batch) {
                layout.add_schedules(job, &mut layouts);
            }
        }
        // Interleaving that the user fixed needs a micro-batch for each stage.
        prefer(&mut layouts, |it| {
            it.interleave == 1 || it.micro_batches >= it.pp
        });
        layouts
    }

    /// With as many copies as the GPUs hold, and the batch can keep busy.
    fn placed(
        job: &Training,
        ranks: &Ranks,
        [tp, cp, pp, ep]: [u32; 4],
        micro_batch: u32,
    ) -> Option<Self> {
        let of_a_stage = tp.checked_mul(cp)?;
        let placement = ranks.place(&[tp, of_a_stage, ep], job.split.gpus);
        // The ranks of a stage must be a multiple of ep.
        let step = (1..=ep.min(placement.gpus)).find(|&copies| {
            (u64::from(copies) * u64::from(of_a_stage)).is_multiple_of(ep.into())
        })?;
        let most = placement.gpus / of_a_stage / pp / step * step;
        if most == 0 {
            return None;
        }
        let in_all = job.batch.div_ceil(micro_batch);
        let micro_batches = in_all.div_ceil(most);
        let dp = in_all.div_ceil(micro_batches).next_multiple_of(step);
        Some(Self {
            tp,
            cp,
            dp,
            pp,
            ep,
            micro_batch,
            micro_batches,
            interleave: 1,
            zero: Zero::Optimizer,
            recompute: Recompute::None,
            placement: placement.of_only(of_a_stage * dp * pp),
        })
    }

    fn add_schedules(self, job: &Training, layouts: &mut Vec<Self>) {
        let may_interleave = self.pp > 1 && self.micro_batches >= self.pp;
        let most = if may_interleave {
            MOST_INTERLEAVE.min(job.model.layers.div_ceil(self.pp))
        } else {
            1
        };
        let zero = match job.zero {
            Some(given) => vec![given],
            // A pipeline would gather its weights or scatter its gradients for every micro-batch.
            None if self.pp > 1 => vec![Zero::Optimizer],
            None => vec![Zero::Optimizer, Zero::Gradients, Zero::Weights],
        };
        let recompute = job
            .recompute
            .as_ref()
            .map_or(Recompute::ALL, std::slice::from_ref);
        for (interleave, &zero, &recompute) in
            iproduct!(choices(job.interleave, most, |_| true), &zero, recompute)
        {
            layouts.push(Self {
                interleave,
                zero,
                recompute,
                ..self
            });
        }
    }

    /// The batch that fills every micro-batch. It is the job's own, or a little more.
    pub fn batch(&self) -> u64 {
        u64::from(self.dp) * u64::from(self.micro_batches) * u64::from(self.micro_batch)
    }

    pub fn gpus(&self) -> u32 {
        self.placement.gpus
    }

    pub fn tensor_groups(&self) -> Groups {
        self.placement.groups(1, self.tp)
    }

    pub fn context_groups(&self) -> Groups {
        self.placement.groups(self.tp, self.cp)
    }

    pub fn expert_groups(&self) -> Groups {
        self.placement.groups(1, self.ep)
    }

    pub fn pipelines(&self) -> Groups {
        self.placement.groups(self.gpus() / self.pp, self.pp)
    }

    /// The ranks that hold the same weights, other than those of experts.
    pub fn copies(&self) -> Groups {
        self.placement.groups(self.tp, self.cp * self.dp)
    }

    /// Without ep, tp splits the experts like any other weights.
    pub fn copies_of_experts(&self) -> Groups {
        let parts = if self.ep > 1 { self.ep } else { self.tp };
        self.placement.groups(parts, self.gpus() / self.pp / parts)
    }
}
