//! The times of one engine: a pass through all layers, and a request among others.

use crate::analysis::jobs::gpu::Gpu;
use crate::analysis::jobs::layout::serve::Layout;
use crate::analysis::jobs::machine::ranks_visited;
use crate::analysis::jobs::network::{Call, Clock};
use crate::analysis::jobs::times::{Cause, Times};
use crate::catalog::workloads::Constants;
use crate::model::Operation;
use crate::model::transformer::Attention;
use crate::model::workload::{Precision, Serving};
use crate::units::Latency;

pub struct Engine<'a> {
    pub job: &'a Serving,
    pub layout: Layout,
    pub gpu: Gpu,
    pub constants: &'a Constants,
    /// × every time.
    pub slowdown: f64,
    pub clock: Clock<'a>,
}

/// What a request meets while the engine keeps a number of them running.
pub struct Load {
    /// From its start to its end. In that time as many requests end as are running.
    pub times: Times,
    pub tpot: Latency,
}

/// What goes through the layers together.
#[derive(Clone, Copy)]
struct Batch {
    requests: f64,
    tokens: f64,
    /// Of all engines of the replica that have requests.
    tokens_at_the_experts: f64,
}

impl Engine<'_> {
    /// One prompt by itself, with no queue before it.
    pub fn ttft(&self) -> Latency {
        self.prefill(1.0, 1.0).total()
    }

    /// `requests` are those of the whole replica.
    pub fn load(&self, requests: f64) -> Load {
        let engines = requests.min(self.layout.engines().into());
        let own = requests / engines;
        // Each stage of a pipeline can work on another batch.
        let batches = own.min(self.layout.pp.into());
        let prompts = (self.constants.fixed.prefill_tokens / f64::from(self.job.input)).floor();
        let prompts = prompts.clamp(1.0, own / batches);
        let prefill = self.prefill(prompts, engines) * (prompts * batches).recip();
        let decode = self.decode(own / batches, engines);
        let output = f64::from(self.job.output);
        let mut times = prefill * own + decode * (output - 1.0);
        // The prompts of other requests come between its tokens.
        let mut tpot = decode.total() + (prefill * ((own - 1.0) / output)).total();
        if batches > 1.0 {
            let idle = self.constants.fixed.idle_pipeline;
            times.charge(Cause::Bubble, times.total() * (idle / (1.0 - idle)));
            tpot = tpot * (1.0 - idle).recip();
        }
        Load { times, tpot }
    }

    fn prefill(&self, requests: f64, engines: f64) -> Times {
        let input = f64::from(self.job.input);
        let tokens = requests * input;
        let mut times = self.pass(Batch {
            requests,
            tokens,
            tokens_at_the_experts: tokens * engines,
        });
        times.charge(
            Cause::Compute,
            self.to_attend(tokens * self.job.model.attention_flops(input)),
        );
        times * self.slowdown
    }

    /// One token for each request, halfway through its output.
    fn decode(&self, requests: f64, engines: f64) -> Times {
        let (job, model) = (self.job, &self.job.model);
        let context = f64::from(job.input) + f64::from(job.output) / 2.0;
        let cache = requests * job.cache_bytes(context) / model.cache_parts(self.layout.tp);
        let width = match model.attention {
            Attention::Grouped { .. } => model.attention_width(),
            // Each head works on the latent vector itself.
            Attention::Latent(it) => f64::from(model.heads) * (2.0 * it.kv_rank + it.rotary_key),
        };
        let mut times = self.pass(Batch {
            requests,
            tokens: requests,
            tokens_at_the_experts: requests * engines,
        });
        times.charge_both(
            self.gpu
                .time_to_move(cache / self.constants.serve.cache_reads),
            self.to_attend(2.0 * requests * model.held(context) * width),
        );
        times * self.slowdown
    }

    fn to_attend(&self, operations: f64) -> Latency {
        let own = operations / f64::from(self.layout.tp);
        self.gpu
            .time_to_compute(own, Precision::Bf16, self.constants.serve.attention)
    }

    /// All but attention.
    fn pass(&self, batch: Batch) -> Times {
        let (model, fitted) = (&self.job.model, &self.constants.serve);
        let [tp, width] = [self.layout.tp, self.layout.width()].map(f64::from);
        let (common, head) = (model.common_weights() / tp, model.head() / tp);
        let mut times = self.products(self.job.precision, common, common * batch.tokens)
            + self.products(Precision::Bf16, head, head * batch.requests)
            + self.traffic(batch);
        if let Some(experts) = model.experts {
            let untouched = (1.0 - experts.visited / f64::from(experts.routed))
                .powf(batch.tokens_at_the_experts);
            let read = model.expert_weights() * (1.0 - untouched) / width;
            let multiplied = model.visited_weights() * batch.tokens_at_the_experts / width;
            times = times + self.products(self.job.precision, read, multiplied);
        }
        let of_layers = fitted.element_bytes * model.depth() * batch.tokens;
        let of_visits = fitted.visit_bytes * model.visits() * batch.tokens_at_the_experts
            / f64::from(self.layout.ep);
        times.charge(
            Cause::Memory,
            self.gpu
                .time_to_move((of_layers + of_visits) * model.hidden),
        );
        let microseconds = fitted.layer_us * model.depth()
            + fitted.expert_layer_us * model.expert_layers()
            + fitted.request_us * batch.requests;
        times.charge(Cause::Overhead, Latency::from_us(microseconds));
        times
    }

    /// Reads so many weights, and makes so many multiplications with them.
    fn products(&self, precision: Precision, read: f64, multiplied: f64) -> Times {
        let fitted = &self.constants.serve;
        let unpacking = if precision == Precision::Int4 {
            fitted.int4_products
        } else {
            1.0
        };
        let mut times = Times::ZERO;
        times.charge_both(
            self.gpu
                .time_to_move(read * precision.bytes() / fitted.weight_reads),
            self.gpu
                .time_to_compute(2.0 * multiplied, precision, fitted.products * unpacking),
        );
        times
    }

    /// Nothing hides it, since each layer needs the whole result of the last.
    fn traffic(&self, batch: Batch) -> Times {
        let (model, layout) = (&self.job.model, self.layout);
        let bytes = Precision::Bf16.bytes() * batch.tokens * model.hidden;
        let mut times = Times::ZERO;
        let mut charge =
            |call: Call, count: f64| times.charge(call.cause, call.time(count, self.clock));
        charge(
            Call::new(
                Cause::Tensor,
                layout.tensor_groups(),
                Operation::AllReduce,
                bytes,
            ),
            2.0 * model.depth(),
        );
        if layout.engines() > 1 {
            let routed = bytes / f64::from(layout.tp) * ranks_visited(model, layout.ep);
            charge(
                Call::new(
                    Cause::Expert,
                    layout.expert_groups(),
                    Operation::AllToAll,
                    routed,
                ),
                2.0 * model.expert_layers(),
            );
        }
        charge(
            Call::new(
                Cause::Pipeline,
                layout.pipelines(),
                Operation::SendRecv,
                bytes,
            ),
            f64::from(layout.pp - 1),
        );
        times
    }
}
