//! Commands about training and serving a language model.

use std::path::Path;

use anyhow::Result;
use clap::Args;

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::jobs::{Answer, Measured, Quantity};
use crate::analysis::question::job::{self, Candidate, Payment};
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::Reading;
use crate::cli::output::Output;
use crate::cli::progress::with_spinner;
use crate::input::workload::{parse_count, parse_time};
use crate::input::{Error, transformer};
use crate::model::workload::{
    AttentionKernel, FloatPrecision, Precision, Recompute, Serving, Split, Training, Workload, Zero,
};
use crate::model::{Named, Transformer};
use crate::report::{self, json};
use crate::units::number::leading;
use crate::units::{BadValue, Latency, Money, TokenRate, parse_tokens};

/// Predict the speed of training a model, and name the link that limits it
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo train superpod-h100 --model llama-3-70b --sequence 8192 --batch 1024 --tokens 15T
  topo train dgx-h100 dgx-b200 --nodes 8 --model config.json --sequence 4096 --batch 256 --hourly 2.5,4")]
pub struct Train {
    /// Tokens in a sequence
    #[arg(long, value_name = "TOKENS", value_parser = count)]
    sequence: u32,
    /// Sequences in a step, on all GPUs together
    #[arg(long, value_name = "N", value_parser = count)]
    batch: u32,
    /// Of the layers' matrix products
    #[arg(long, value_parser = one_of::<FloatPrecision>(), ignore_case = true, default_value = "bf16")]
    precision: FloatPrecision,
    /// Standard attention keeps its scores in memory
    #[arg(long, value_parser = one_of::<AttentionKernel>(), ignore_case = true, default_value = "flash")]
    attention: AttentionKernel,
    #[command(flatten)]
    common: Common,
    /// Context parallelism: the GPUs that share a sequence
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    cp: Option<u32>,
    /// Sequences in a micro-batch
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    micro_batch: Option<u32>,
    /// Chunks of layers in each stage of the pipeline
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    interleave: Option<u32>,
    /// ZeRO shares out the optimizer (1), also gradients (2), also weights (3, FSDP)
    #[arg(long, value_name = "STAGE", value_parser = one_of::<Zero>(), help_heading = LAYOUT)]
    zero: Option<Zero>,
    /// Which activations are computed again, to save memory
    #[arg(long, value_parser = one_of::<Recompute>(), ignore_case = true, help_heading = LAYOUT)]
    recompute: Option<Recompute>,
}

/// Predict the speed of serving a model, and name the link that limits it
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo serve l40s-2-2-4 hgx-a100 --model llama-3-70b --input 2048 --output 128
  topo serve hgx-h200 --model deepseek-v3 --input 1024 --output 1024 --precision fp8 --tpot 50ms")]
// Here --output is the length of an answer, so a file is named by -o alone.
#[command(mut_arg("path", |file| file.long(None)))]
pub struct Serve {
    /// Tokens in a prompt
    #[arg(long, value_name = "TOKENS", value_parser = count)]
    input: u32,
    /// Tokens in an answer
    #[arg(long = "output", value_name = "TOKENS", value_parser = count)]
    answer: u32,
    /// Requests at once, on all GPUs [default: as many as fit and meet --tpot]
    #[arg(long, alias = "users", value_name = "N", value_parser = count)]
    concurrency: Option<u32>,
    /// Of the weights
    #[arg(long, value_parser = one_of::<Precision>(), ignore_case = true, default_value = "bf16")]
    precision: Precision,
    /// Of the cache of keys and values
    #[arg(long, value_parser = one_of::<FloatPrecision>(), ignore_case = true, default_value = "bf16")]
    kv_precision: FloatPrecision,
    /// The longest wait for the first token: 500ms
    #[arg(long, value_name = "TIME", value_parser = time)]
    ttft: Option<Latency>,
    /// The longest wait for each further token: 50ms
    #[arg(long, value_name = "TIME", value_parser = time)]
    tpot: Option<Latency>,
    #[command(flatten)]
    common: Common,
}

const LAYOUT: &str = "Layout (what is left out is searched for)";
const COST: &str = "Time and cost";

#[derive(Debug, Args)]
struct Common {
    /// TOML files, built-ins (`topo list`) or captures, to be shown side by side
    #[arg(value_name = "SYSTEM", required = true)]
    systems: Vec<String>,
    /// A built-in (`topo list models`), or a Hugging Face config.json
    #[arg(long, value_name = "MODEL")]
    model: String,
    /// Scale all times to a run on the first system: tokens_per_s=540, step_time=3.2s
    #[arg(long, value_name = "FIGURE=VALUE", value_parser = measured)]
    measured: Option<Measured>,
    /// Use only so many GPUs
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    gpus: Option<u32>,
    /// Tensor parallelism: the GPUs that share a layer
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    tp: Option<u32>,
    /// Pipeline parallelism: the number of stages
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    pp: Option<u32>,
    /// Expert parallelism: the GPUs over which experts are spread
    #[arg(long, value_name = "N", value_parser = count, help_heading = LAYOUT)]
    ep: Option<u32>,
    /// Give the time for so many tokens: 15T
    #[arg(long, value_name = "COUNT", value_parser = tokens, help_heading = COST)]
    tokens: Option<f64>,
    /// The rent of one GPU for an hour; one for all systems, or one for each
    #[arg(long, value_name = "PRICE", value_parser = positive, value_delimiter = ',', help_heading = COST)]
    hourly: Vec<f64>,
    /// Spread each system's price over so many years; power and staff are not counted
    #[arg(long, value_name = "N", value_parser = positive, conflicts_with = "hourly", help_heading = COST)]
    years: Option<f64>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    output: Output,
}

impl Train {
    pub fn run(self) -> Result<Status> {
        self.common.run(Workload::Train(Training {
            model: self.common.model()?,
            sequence: self.sequence,
            batch: self.batch,
            precision: self.precision,
            attention: self.attention,
            split: self.common.split(),
            cp: self.cp,
            micro_batch: self.micro_batch,
            interleave: self.interleave,
            zero: self.zero,
            recompute: self.recompute,
        }))
    }
}

impl Serve {
    pub fn run(self) -> Result<Status> {
        self.common.run(Workload::Serve(Serving {
            model: self.common.model()?,
            input: self.input,
            output: self.answer,
            concurrency: self.concurrency,
            precision: self.precision,
            kv_precision: self.kv_precision,
            split: self.common.split(),
            ttft: self.ttft,
            tpot: self.tpot,
        }))
    }
}

impl Common {
    fn model(&self) -> Result<Transformer, Error> {
        Ok(transformer::load(&self.model, Path::new(""))?)
    }

    fn split(&self) -> Split {
        Split {
            gpus: self.gpus,
            tp: self.tp,
            pp: self.pp,
            ep: self.ep,
        }
    }

    fn run(&self, workload: Workload) -> Result<Status> {
        let mut candidates = Vec::new();
        for (position, name) in self.systems.iter().enumerate() {
            candidates.push(Candidate {
                name: name.clone(),
                payment: self.payment(position)?,
                analyzer: Analyzer::new(self.reading.plan(name)?)?,
            });
        }
        let comparison =
            with_spinner(|| job::compare(workload, &candidates, self.measured, self.tokens))?;
        let is_too_small = |entry: &job::Entry| matches!(entry.answer, Answer::TooFewGpus { .. });
        let first = &comparison.entries[0];
        if comparison.entries.iter().all(is_too_small)
            && let Some(why) = report::job::obstacle(first)
        {
            return Err(BadValue::new(format!("`{}`: {why}", first.system)).into());
        }
        self.output.print(
            || report::job::document(&comparison),
            || json::job::Job::from(&comparison),
        )
    }

    fn payment(&self, system: usize) -> Result<Option<Payment>, BadValue> {
        let amount = match self.hourly[..] {
            [] => return Ok(self.years.map(|years| Payment::Bought { years })),
            [for_all] => for_all,
            ref each if each.len() == self.systems.len() => each[system],
            _ => {
                return Err(BadValue::new(
                    "--hourly takes one price, or one for each system",
                ));
            }
        };
        Ok(Some(Payment::Hourly(Money { amount })))
    }
}

fn count(text: &str) -> Result<u32, String> {
    for_clap(parse_count(text))
}

/// clap shows an error's own text alone, so its help joins it.
fn for_clap<T>(result: Result<T, BadValue>) -> Result<T, String> {
    result.map_err(|error| error.at(None).to_string())
}

fn positive(text: &str) -> Result<f64, String> {
    match for_clap(leading(text))? {
        (number, "") => Ok(number),
        _ => Err("it is a bare number".to_owned()),
    }
}

fn tokens(text: &str) -> Result<f64, String> {
    for_clap(parse_tokens(text))
}

fn time(text: &str) -> Result<Latency, String> {
    for_clap(parse_time(text))
}

fn measured(text: &str) -> Result<Measured, String> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write it like `tokens_per_s=540` or `step_time=3.2s`")?;
    Ok(match for_clap(Quantity::from_name(name.trim()))? {
        rate @ (Quantity::Tokens | Quantity::TokensPerGpu) => Measured::Rate(
            rate,
            TokenRate {
                per_second: tokens(value)?,
            },
        ),
        other => Measured::Time(other, time(value)?),
    })
}
