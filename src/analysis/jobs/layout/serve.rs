//! The ways in which a served model can be laid out on GPUs, and what each leaves for the cache.

use itertools::iproduct;

use super::Degrees;
use crate::analysis::jobs::ranks::{Groups, Placement, Ranks};
use crate::catalog::workloads::Fixed;
use crate::model::workload::{Precision, Serving};
use crate::units::Size;

/// The most that is searched of each.
const MOST_TP: u32 = 32;
const MOST_PP: u32 = 32;

/// A replica has max(tp, ep) × pp GPUs. With ep above tp, attention runs in ep ÷ tp engines, each
/// with requests of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Layout {
    pub tp: u32,
    pub pp: u32,
    pub ep: u32,
    pub replicas: u32,
    placement: Placement,
}

impl Layout {
    /// Empty if the GPUs are too few for what the job fixes.
    pub fn all(job: &Serving, ranks: &Ranks) -> Vec<Self> {
        let split = job.split;
        let Degrees { tp, pp, ep } = Degrees::of(&job.model, split, ranks, MOST_TP, MOST_PP);
        let mut layouts = Vec::new();
        for (&pp, &tp, &ep) in iproduct!(&pp, &tp, &ep) {
            // An ep below tp gives the same figures as none.
            let is_given = split.ep.is_some() && tp.is_multiple_of(ep);
            if ep == 1 || ep.is_multiple_of(tp) || is_given {
                layouts.extend(Self::placed(job, ranks, tp, pp, ep));
            }
        }
        layouts
    }

    /// With as many replicas as the GPUs hold, and the requests can keep busy.
    fn placed(job: &Serving, ranks: &Ranks, tp: u32, pp: u32, ep: u32) -> Option<Self> {
        let of_a_replica = tp.max(ep).checked_mul(pp)?;
        let placement = ranks.place(&[tp, ep, of_a_replica], job.split.gpus);
        let replicas = (placement.gpus / of_a_replica).min(job.concurrency.unwrap_or(u32::MAX));
        (replicas > 0).then(|| Self {
            tp,
            pp,
            ep,
            replicas,
            placement: placement.of_only(replicas * of_a_replica),
        })
    }

    pub fn gpus(&self) -> u32 {
        self.placement.gpus
    }

    /// The GPUs of one stage, over which its experts are spread.
    pub fn width(&self) -> u32 {
        self.tp.max(self.ep)
    }

    /// In one replica.
    pub fn engines(&self) -> u32 {
        self.width() / self.tp
    }

    pub fn tensor_groups(&self) -> Groups {
        self.placement.groups(1, self.tp)
    }

    pub fn expert_groups(&self) -> Groups {
        self.placement.groups(1, self.width())
    }

    pub fn pipelines(&self) -> Groups {
        self.placement.groups(self.width(), self.pp)
    }

    /// On the fullest GPU, with so many requests in its engine.
    pub fn memory(&self, job: &Serving, requests: u32, fixed: &Fixed) -> Size {
        let cache = f64::from(requests) * self.bytes_of_a_request(job);
        Size {
            gib: Size::from_bytes(self.weight_bytes(job) + cache).gib + fixed.reserved_gib,
        }
    }

    /// How many one engine can hold, each with room for all of its tokens.
    pub fn most_requests(&self, job: &Serving, capacity: Size, fixed: &Fixed) -> u32 {
        let left = capacity.bytes() - self.memory(job, 0, fixed).bytes();
        (left * fixed.cache_share / self.bytes_of_a_request(job)) as u32
    }

    /// The embedding and the head stay in BF16.
    fn weight_bytes(&self, job: &Serving) -> f64 {
        let (model, tp) = (&job.model, f64::from(self.tp));
        let of_layers =
            model.common_weights() / tp + model.expert_weights() / f64::from(self.width());
        let embeddings = if self.pp == 1 && !model.ties_embedding {
            2.0
        } else {
            1.0
        };
        of_layers * self.share_of_layers(job) * job.precision.bytes()
            + embeddings * model.head() / tp * Precision::Bf16.bytes()
    }

    fn bytes_of_a_request(&self, job: &Serving) -> f64 {
        let tokens = f64::from(job.input) + f64::from(job.output);
        job.cache_bytes(tokens) * self.share_of_layers(job) / job.model.cache_parts(self.tp)
    }

    /// Of the fullest stage.
    fn share_of_layers(&self, job: &Serving) -> f64 {
        f64::from(job.model.layers.div_ceil(self.pp)) / job.model.depth()
    }
}
