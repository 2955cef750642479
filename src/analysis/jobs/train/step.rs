//! The time of one step of training.

use super::stage::{ACTIVATION, GRADIENT, Stage, WEIGHT};
use crate::analysis::jobs::gpu::Gpu;
use crate::analysis::jobs::layout::train::Layout;
use crate::analysis::jobs::machine::ranks_visited;
use crate::analysis::jobs::network::{Call, Clock};
use crate::analysis::jobs::times::{Cause, Times};
use crate::catalog::workloads::Constants;
use crate::model::Operation;
use crate::model::transformer::Attention;
use crate::model::workload::{AttentionKernel, Precision, Recompute, Training, Zero};
use crate::units::Latency;

/// One forward, and the backward pass, which counts as two.
const USUAL_PASSES: f64 = 3.0;
/// A reduce-scatter is timed as the all-gather that it mirrors.
const GATHER_OR_SCATTER: Operation = Operation::AllGather;

pub struct Step<'a> {
    pub job: &'a Training,
    pub layout: Layout,
    pub gpu: Gpu,
    pub constants: &'a Constants,
    pub clock: Clock<'a>,
}

impl Step<'_> {
    /// The pipeline goes at the pace of its slowest stage.
    pub fn times(&self) -> Times {
        let [first, last] = Stage::first_and_last(self.job, self.layout);
        let layers = self.layers(&first);
        let with_the_head = layers * (last.layers / first.layers) + self.head(&last);
        let mut micro_batch = if with_the_head.total() > layers.total() {
            with_the_head
        } else {
            layers
        };
        let window = micro_batch.total();
        micro_batch.charge(Cause::Pipeline, self.between_stages(&first));
        let Layout {
            pp,
            interleave,
            micro_batches,
            ..
        } = self.layout;
        let bubble = micro_batch * (f64::from(pp - 1) / f64::from(interleave));
        micro_batch.charge(Cause::Data, self.sharded_traffic(&first, window));
        let mut times = micro_batch * f64::from(micro_batches);
        times.charge(Cause::Bubble, bubble.total());
        times.charge(Cause::Data, self.traffic_of_a_step(&first, window));
        let updated = self.constants.fixed.optimizer_bytes * first.own_parameters();
        times.charge(Cause::Memory, self.gpu.time_to_move(updated));
        times
    }

    fn passes(&self) -> f64 {
        match self.layout.recompute {
            Recompute::Full => USUAL_PASSES + 1.0,
            _ => USUAL_PASSES,
        }
    }

    /// Each layer's traffic runs in the forward and the backward pass, and in a recomputation.
    fn rounds(&self) -> f64 {
        self.passes() - 1.0
    }

    /// Of a stage, for one micro-batch.
    fn layers(&self, stage: &Stage) -> Times {
        let (model, fitted) = (&self.job.model, &self.constants.train);
        let attention = self.attention(stage);
        let mut times = attention;
        let weights = (model.common_weights() + model.visited_weights()) * stage.share();
        let operations = 2.0 * self.passes() * weights * stage.tokens() / stage.tp();
        times.charge(
            Cause::Compute,
            self.gpu
                .time_to_compute(operations, self.job.precision.into(), fitted.products),
        );
        times.charge(
            Cause::Memory,
            self.gpu.time_to_move(self.element_wise_bytes(stage)),
        );
        let launches = stage.layers * self.passes() / USUAL_PASSES;
        times.charge(
            Cause::Overhead,
            Latency::from_us(fitted.layer_us) * launches,
        );
        let at_work = times.total();
        times.charge(
            Cause::Tensor,
            exposed(self.tensor_traffic(stage), fitted.tp_overlap, at_work),
        );
        let overlap = self.constants.fixed.cp_overlap;
        times.charge(
            Cause::Context,
            exposed(self.context_traffic(stage), overlap, attention.total()),
        );
        times.charge(
            Cause::Expert,
            exposed(self.expert_traffic(stage), fitted.ep_overlap, at_work),
        );
        times
    }

    fn attention(&self, stage: &Stage) -> Times {
        let (model, fitted) = (&self.job.model, &self.constants.train);
        let (sequence, tokens) = (f64::from(self.job.sequence), stage.tokens() / stage.tp());
        let mut times = Times::ZERO;
        match self.job.attention {
            AttentionKernel::Flash => {
                // Its backward pass computes the scores again, which is half a pass.
                let operations = (self.passes() + 0.5)
                    * tokens
                    * model.attention_flops(sequence)
                    * stage.share();
                times.charge(
                    Cause::Compute,
                    self.gpu
                        .time_to_compute(operations, Precision::Bf16, fitted.flash),
                );
            }
            AttentionKernel::Standard => {
                let is_recomputed = self.layout.recompute != Recompute::None;
                let passes = if is_recomputed {
                    USUAL_PASSES + 1.0
                } else {
                    USUAL_PASSES
                };
                // It also computes the scores that the mask then hides.
                let pairs = passes * stage.layers * tokens * sequence;
                let operations = 2.0 * pairs * model.attention_width();
                times.charge(
                    Cause::Compute,
                    self.gpu
                        .time_to_compute(operations, Precision::Bf16, fitted.products),
                );
                times.charge(
                    Cause::Memory,
                    self.gpu
                        .time_to_move(pairs * f64::from(model.heads) * fitted.score_bytes),
                );
            }
        }
        times
    }

    fn element_wise_bytes(&self, stage: &Stage) -> f64 {
        let (model, fitted, fixed) = (
            &self.job.model,
            &self.constants.train,
            &self.constants.fixed,
        );
        let of_an_element = fitted.element_bytes * stage.layers
            + fitted.visit_bytes * model.visits() * stage.share();
        let repeats = match self.layout.recompute {
            Recompute::Selective => fixed.selective_elements,
            _ => self.passes() / USUAL_PASSES,
        };
        let weights = model.common_weights() * stage.share() / stage.tp() + stage.expert_weights();
        repeats * of_an_element * stage.tokens() * model.hidden / stage.tp()
            + fixed.weight_bytes * weights
    }

    fn head(&self, stage: &Stage) -> Times {
        let logits = stage.tokens() * self.job.model.vocabulary / stage.tp();
        let operations = 2.0 * USUAL_PASSES * logits * self.job.model.hidden;
        let mut times = Times::ZERO;
        times.charge(
            Cause::Compute,
            self.gpu
                .time_to_compute(operations, Precision::Bf16, self.constants.train.products),
        );
        times.charge(
            Cause::Memory,
            self.gpu
                .time_to_move(self.constants.fixed.logit_bytes * logits),
        );
        times
    }

    /// Of one micro-batch between two layers.
    fn activation_bytes(&self, stage: &Stage) -> f64 {
        ACTIVATION * stage.tokens() * self.job.model.hidden
    }

    /// An all-gather before attention and before the MLP, and a reduce-scatter after each. Experts
    /// that are spread whole need neither.
    fn tensor_traffic(&self, stage: &Stage) -> Latency {
        let spread_whole = if self.layout.ep > 1 {
            self.job.model.expert_layers() * stage.share()
        } else {
            0.0
        };
        let calls = 2.0 * self.rounds() * (2.0 * stage.layers - spread_whole);
        Call::new(
            Cause::Tensor,
            self.layout.tensor_groups(),
            GATHER_OR_SCATTER,
            self.activation_bytes(stage),
        )
        .time(calls, self.clock)
    }

    /// Every rank needs the keys and values of the whole sequence.
    fn context_traffic(&self, stage: &Stage) -> Latency {
        let model = &self.job.model;
        let of_a_token = match model.attention {
            Attention::Grouped { .. } => model.cache_width() / model.cache_parts(self.layout.tp),
            // Training expands the latent vector before attention.
            Attention::Latent(_) => model.attention_width() / stage.tp(),
        };
        let bytes = ACTIVATION * of_a_token * stage.tokens() * f64::from(self.layout.cp);
        Call::new(
            Cause::Context,
            self.layout.context_groups(),
            GATHER_OR_SCATTER,
            bytes,
        )
        .time(self.passes() * stage.layers, self.clock)
    }

    /// Tokens go to their experts and come back.
    fn expert_traffic(&self, stage: &Stage) -> Latency {
        let model = &self.job.model;
        let bytes =
            self.activation_bytes(stage) / stage.tp() * ranks_visited(model, self.layout.ep);
        Call::new(
            Cause::Expert,
            self.layout.expert_groups(),
            Operation::AllToAll,
            bytes,
        )
        .time(
            2.0 * self.rounds() * model.expert_layers() * stage.share(),
            self.clock,
        )
    }

    fn between_stages(&self, stage: &Stage) -> Latency {
        let bytes = self.activation_bytes(stage) / stage.tp();
        let sends = Call::new(
            Cause::Pipeline,
            self.layout.pipelines(),
            Operation::SendRecv,
            bytes,
        )
        .time(2.0 * f64::from(self.layout.interleave), self.clock);
        sends * (1.0 - self.constants.train.pp_overlap)
    }

    /// What ZeRO 2 and 3 send for each micro-batch: gradients, and in both passes the weights.
    fn sharded_traffic(&self, stage: &Stage, window: Latency) -> Latency {
        let rounds = match self.layout.zero {
            Zero::Nothing | Zero::Optimizer => return Latency::ZERO,
            Zero::Gradients => 1.0,
            Zero::Weights => 3.0,
        };
        let traffic = self.among_copies(stage, GATHER_OR_SCATTER, WEIGHT) * rounds;
        exposed(traffic, self.constants.train.sharded_overlap, window)
    }

    fn traffic_of_a_step(&self, stage: &Stage, window: Latency) -> Latency {
        let weights = || self.among_copies(stage, GATHER_OR_SCATTER, WEIGHT);
        let traffic = match self.layout.zero {
            Zero::Nothing => self.among_copies(stage, Operation::AllReduce, GRADIENT),
            Zero::Optimizer => self.among_copies(stage, GATHER_OR_SCATTER, GRADIENT) + weights(),
            Zero::Gradients => weights(),
            Zero::Weights => Latency::ZERO,
        };
        exposed(traffic, self.constants.train.step_overlap, window)
    }

    /// In one call for each layer. Experts have copies of their own.
    fn among_copies(&self, stage: &Stage, operation: Operation, bytes_of_a_weight: f64) -> Latency {
        let time = |groups, weights: f64| {
            Call::new(
                Cause::Data,
                groups,
                operation,
                bytes_of_a_weight * weights / stage.layers,
            )
            .time(stage.layers, self.clock)
        };
        time(self.layout.copies(), stage.common_weights())
            + time(self.layout.copies_of_experts(), stage.expert_weights())
    }
}

/// What is left of traffic that runs beside work of the length `window`.
fn exposed(traffic: Latency, overlap: f64, window: Latency) -> Latency {
    if traffic.ns.is_infinite() {
        return traffic;
    }
    traffic - traffic.min(window) * overlap
}
