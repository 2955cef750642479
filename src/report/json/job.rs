//! The JSON of `topo train` and `topo serve`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use super::figure::{Names, Number};
use crate::analysis::jobs::{self, Cause, Figures, Quantity};
use crate::analysis::question::diff;
use crate::analysis::question::job::{Comparison, Entry};
use crate::model::Named;
use crate::model::workload::{Precision, Workload};
use crate::report::job::{flags_for, obstacle, words};
use crate::units::{self, Latency, Money, TokenRate};

/// One job on each of the systems.
#[derive(Serialize, JsonSchema)]
pub struct Job {
    /// What the job runs.
    model: Model,
    /// With `--measured`, the factor on every time.
    slowdown: Option<Number>,
    /// In the order of the command line.
    results: Vec<Outcome>,
}

/// A language model.
#[derive(Serialize, JsonSchema)]
struct Model {
    /// A built-in's name, or the file.
    name: String,
    /// All of them, but for biases.
    parameters: u64,
    /// Those that one token is multiplied by.
    active_parameters: u64,
    /// In all layers, at `--kv-precision`; for training, in BF16.
    kv_bytes_per_token: u64,
}

/// The job on one system. Times are in seconds. Where `fits` is null, so are the figures.
#[derive(Default, Serialize, JsonSchema)]
struct Outcome {
    /// As it was typed.
    system: String,
    /// Whether the GPUs' memory holds the job. Null where a GPU lacks a key that is needed.
    fits: Option<bool>,
    /// Memory is so near its limit that a real run may go the other way.
    tight: Option<bool>,
    /// Why the job cannot be done there as asked, and what would help.
    message: Option<String>,
    /// The layout.
    plan: Option<Plan>,
    /// The layout as flags of Megatron-LM or vLLM.
    flags: Vec<String>,
    /// GiB on the fullest GPU.
    memory: Option<Estimate>,
    /// Of all GPUs; in serving, the tokens that are put out.
    tokens_per_s: Option<Estimate>,
    /// The same for each GPU that is used.
    tokens_per_s_per_gpu: Option<Estimate>,
    /// Training: of one batch.
    #[serde(skip_serializing_if = "Option::is_none")]
    step_time: Option<Estimate>,
    /// Training: the model's arithmetic ÷ the dense peak, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    mfu: Option<Estimate>,
    /// Serving: the time to the first token, without a queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    ttft: Option<Estimate>,
    /// Serving: the time for each further token.
    #[serde(skip_serializing_if = "Option::is_none")]
    tpot: Option<Estimate>,
    /// Serving: the requests that run at once, on all GPUs.
    #[serde(skip_serializing_if = "Option::is_none")]
    concurrency: Option<u64>,
    /// Serving: whether it keeps to `--ttft` and `--tpot`.
    #[serde(skip_serializing_if = "Option::is_none")]
    meets_latency_limits: Option<bool>,
    /// Of a step or a request, by cause: `compute`, `memory`, `overhead`, the traffic of `tp`, `cp`, `ep`, `pp` and `dp`, and `bubble`.
    time: BTreeMap<&'static str, Number>,
    /// Where the limiting link is.
    bottleneck: Option<Names>,
    /// What that link costs. Null where the GPUs send each other nothing.
    limit: Option<Limit>,
    /// With `--tokens`.
    days: Option<Estimate>,
    /// With `--hourly` or `--years`.
    cost_per_million_tokens: Option<Estimate>,
    /// With `--tokens` as well.
    cost: Option<Estimate>,
    /// Of both costs, with `--years`.
    currency: Option<String>,
    /// A link that it uses rests on something that the input did not show.
    assumed: bool,
    /// Of the links' rates; null where every case was searched.
    bound: Option<Bound>,
}

/// What is expected, and the range that holds most well-tuned runs.
#[derive(Serialize, JsonSchema)]
struct Estimate {
    /// The likeliest.
    expected: Number,
    /// The low end.
    low: Number,
    /// The high end.
    high: Number,
}

/// How the job is spread over the GPUs.
#[derive(Serialize, JsonSchema)]
struct Plan {
    /// How many it uses.
    gpus: u32,
    /// Tensor parallelism.
    tp: u32,
    /// Stages of the pipeline.
    pp: u32,
    /// The ranks over which experts are spread.
    ep: u32,
    #[serde(flatten)]
    own: OwnPlan,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum OwnPlan {
    Train {
        /// Context parallelism.
        cp: u32,
        /// Data parallelism.
        dp: u32,
        /// Sequences in a micro-batch.
        micro_batch: u32,
        /// Chunks of layers in each stage.
        interleave: u32,
        /// The stage of ZeRO, from 0 to 3.
        zero: u32,
        /// `none`, `selective` or `full`.
        recompute: &'static str,
    },
    Serve {
        /// Copies of the model that work apart.
        replicas: u32,
    },
}

/// The link that costs the job most.
#[derive(Serialize, JsonSchema)]
struct Limit {
    /// In words.
    message: String,
    /// The causes in `time` that it holds back.
    traffic: Vec<&'static str>,
    /// Their share of the time.
    share: Number,
    /// The factor on the speed if that traffic took no time.
    gain: Number,
    /// The same if only its latency were left.
    gain_by_bandwidth: Number,
}

/// What a change does to one job of a spec, in expected tokens a second.
#[derive(Serialize, JsonSchema)]
pub(super) struct JobEffect {
    /// The workload's id.
    job: String,
    /// Without the change; 0 where the job cannot be done.
    before: Number,
    /// With it.
    after: Number,
    /// After ÷ before; null where it could not be done before.
    ratio: Number,
}

/// One job of a spec on each system.
#[derive(Serialize, JsonSchema)]
pub(super) struct JobRow {
    /// The workload's id.
    job: String,
    /// Null where it cannot be done, or is not known.
    tokens_per_s: Vec<Option<Estimate>>,
    /// Why it cannot be done.
    messages: Vec<Option<&'static str>>,
}

impl From<&jobs::JobEffect> for JobEffect {
    fn from(effect: &jobs::JobEffect) -> Self {
        Self {
            job: effect.job.clone(),
            before: effect.before.per_second.into(),
            after: effect.after.per_second.into(),
            ratio: effect.gain().into(),
        }
    }
}

impl From<&diff::JobRow> for JobRow {
    fn from(row: &diff::JobRow) -> Self {
        let tokens = |answer: &jobs::Answer| {
            let forecast = answer.forecast().filter(|forecast| forecast.is_viable())?;
            Some(Estimate::of(forecast.tokens, |rate| rate.per_second))
        };
        Self {
            job: row.job.clone(),
            tokens_per_s: row.answers.iter().map(tokens).collect(),
            messages: row
                .answers
                .iter()
                .map(|answer| Some(answer.obstacle()?.name()))
                .collect(),
        }
    }
}

impl From<&Comparison> for Job {
    fn from(comparison: &Comparison) -> Self {
        let (workload, model) = (&comparison.workload, comparison.workload.model());
        let kv_bytes = match workload {
            Workload::Serve(job) => job.cache_bytes(1.0),
            Workload::Train(_) => model.held(1.0) * model.cache_width() * Precision::Bf16.bytes(),
        };
        Self {
            model: Model {
                name: model.name.clone(),
                parameters: model.parameters() as u64,
                active_parameters: model.active_parameters() as u64,
                kv_bytes_per_token: kv_bytes as u64,
            },
            slowdown: comparison.slowdown.map(Number::from),
            results: comparison
                .entries
                .iter()
                .map(|entry| Outcome::of(workload, entry))
                .collect(),
        }
    }
}

impl Outcome {
    fn of(workload: &Workload, entry: &Entry) -> Self {
        let unknown = Self {
            system: entry.system.clone(),
            message: obstacle(entry),
            ..Self::default()
        };
        let Some(forecast) = entry.answer.forecast() else {
            return unknown;
        };
        let rate = |quantity| {
            Some(Estimate::of(forecast.rate(quantity)?, |rate: TokenRate| {
                rate.per_second
            }))
        };
        let time = |quantity| Some(Estimate::of(forecast.time(quantity)?, Latency::seconds));
        let money = |cost| Estimate::of(cost, |it: Money| it.amount);
        let by_cause = Cause::ALL
            .iter()
            .map(|&cause| (cause.name(), forecast.times[cause].seconds().into()));
        let (training, serving) = match &forecast.figures {
            Figures::Train(figures) => (Some(figures), None),
            Figures::Serve(figures) => (None, Some(figures)),
        };
        Self {
            fits: Some(forecast.fit.fits),
            tight: Some(forecast.fit.is_tight),
            plan: Some(Plan::from(&forecast.figures)),
            flags: flags_for(workload, forecast).1,
            memory: Some(Estimate::of(forecast.fit.memory, |size| size.gib)),
            tokens_per_s: rate(Quantity::Tokens),
            tokens_per_s_per_gpu: rate(Quantity::TokensPerGpu),
            step_time: time(Quantity::StepTime),
            mfu: training.map(|figures| Estimate::of(figures.mfu, |share| share)),
            ttft: time(Quantity::Ttft),
            tpot: time(Quantity::Tpot),
            concurrency: serving.map(|figures| figures.concurrency),
            meets_latency_limits: serving.map(|figures| figures.meets_limits),
            time: by_cause.collect(),
            bottleneck: Some(Names::of(forecast.limit.as_ref().map(|limit| &limit.link))),
            limit: Limit::of(forecast),
            days: entry
                .duration
                .map(|time| Estimate::of(time, |it| it.seconds() / 86_400.0)),
            cost_per_million_tokens: entry.cost.map(money),
            cost: entry.total_cost.map(money),
            currency: entry.currency.clone(),
            assumed: forecast.certainty.assumed,
            bound: Bound::of(forecast.certainty),
            ..unknown
        }
    }
}

impl Estimate {
    fn of<T>(estimate: units::Estimate<T>, number: impl Fn(T) -> f64) -> Self {
        let units::Estimate {
            expected,
            low,
            high,
        } = estimate.map(|value| Number::from(number(value)));
        Self {
            expected,
            low,
            high,
        }
    }
}

impl From<&Figures> for Plan {
    fn from(figures: &Figures) -> Self {
        match figures {
            Figures::Train(figures) => {
                let it = figures.layout;
                let own = OwnPlan::Train {
                    cp: it.cp,
                    dp: it.dp,
                    micro_batch: it.micro_batch,
                    interleave: it.interleave,
                    zero: it.zero as u32,
                    recompute: it.recompute.name(),
                };
                Self {
                    gpus: it.gpus(),
                    tp: it.tp,
                    pp: it.pp,
                    ep: it.ep,
                    own,
                }
            }
            Figures::Serve(figures) => {
                let it = figures.layout;
                let own = OwnPlan::Serve {
                    replicas: it.replicas,
                };
                Self {
                    gpus: it.gpus(),
                    tp: it.tp,
                    pp: it.pp,
                    ep: it.ep,
                    own,
                }
            }
        }
    }
}

impl Limit {
    fn of(forecast: &jobs::Forecast) -> Option<Self> {
        let limit = forecast.limit.as_ref()?;
        Some(Self {
            message: words::limit(forecast),
            traffic: limit.traffic.iter().map(|cause| cause.name()).collect(),
            share: limit.share.into(),
            gain: limit.gain.into(),
            gain_by_bandwidth: limit.gain_by_bandwidth.into(),
        })
    }
}
