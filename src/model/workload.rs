//! A job of training or serving as a user states it. What is `None` is searched for.

use super::{Transformer, named_enum};
use crate::units::{BadValue, Latency};

named_enum!(Precision, "precision" { Bf16 = "bf16", Fp8 = "fp8", Fp4 = "fp4", Int4 = "int4" });
named_enum!(
    /// Those that training and the cache come in.
    FloatPrecision, "precision" { Bf16 = "bf16", Fp8 = "fp8" }
);
named_enum!(
    /// Which activations are computed again in the backward pass, in place of being kept.
    Recompute, "recomputation" { None = "none", Selective = "selective", Full = "full" }
);
named_enum!(AttentionKernel, "attention" { Flash = "flash", Standard = "standard" });
named_enum!(
    /// What the stages of ZeRO share out among the copies, each more than the last.
    Zero, "ZeRO stage" { Nothing = "0", Optimizer = "1", Gradients = "2", Weights = "3" }
);

#[derive(Debug, Clone)]
pub enum Workload {
    Train(Training),
    Serve(Serving),
}

/// A workload under the name that a spec gives it.
#[derive(Debug, Clone)]
pub struct Job {
    pub id: String,
    pub workload: Workload,
}

#[derive(Debug, Clone)]
pub struct Training {
    pub model: Transformer,
    pub sequence: u32,
    /// Sequences in a step, on all GPUs together.
    pub batch: u32,
    pub precision: FloatPrecision,
    pub attention: AttentionKernel,
    pub split: Split,
    pub cp: Option<u32>,
    pub micro_batch: Option<u32>,
    pub interleave: Option<u32>,
    pub zero: Option<Zero>,
    pub recompute: Option<Recompute>,
}

#[derive(Debug, Clone)]
pub struct Serving {
    pub model: Transformer,
    pub input: u32,
    pub output: u32,
    /// Requests at once, on all GPUs together.
    pub concurrency: Option<u32>,
    pub precision: Precision,
    pub kv_precision: FloatPrecision,
    pub split: Split,
    /// The longest that the first token may take, and each one after it.
    pub ttft: Option<Latency>,
    pub tpot: Option<Latency>,
}

/// How either kind of job is spread over GPUs.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Split {
    /// The most that it may use.
    pub gpus: Option<u32>,
    pub tp: Option<u32>,
    pub pp: Option<u32>,
    pub ep: Option<u32>,
}

impl Workload {
    pub fn split(&self) -> Split {
        match self {
            Self::Train(job) => job.split,
            Self::Serve(job) => job.split,
        }
    }

    pub fn on_at_most(&self, gpus: u32) -> Self {
        let mut smaller = self.clone();
        match &mut smaller {
            Self::Train(job) => job.split.gpus = Some(gpus),
            Self::Serve(job) => job.split.gpus = Some(gpus),
        }
        smaller
    }

    /// The tokens of its longest sequence.
    pub fn context(&self) -> u32 {
        match self {
            Self::Train(job) => job.sequence,
            Self::Serve(job) => job.input + job.output,
        }
    }

    /// Refuses what no system could run.
    pub fn check_split(&self) -> Result<(), BadValue> {
        if let Self::Train(job) = self {
            job.check_schedule()?;
        }
        let (model, split) = (self.model(), self.split());
        let (name, heads, layers) = (&model.name, model.heads, model.layers);
        let message = match (split, model.experts) {
            (Split { tp: Some(tp), .. }, _) if !heads.is_multiple_of(tp) => {
                format!("tp {tp} does not divide the {heads} attention heads of {name}")
            }
            (Split { pp: Some(pp), .. }, _) if pp > layers => {
                format!("pp {pp} is more than the {layers} layers of {name}")
            }
            (
                Split {
                    ep: Some(ep @ 2..), ..
                },
                None,
            ) => format!("ep {ep} needs experts, and {name} has none"),
            (Split { ep: Some(ep), .. }, Some(experts)) if ep > experts.routed => {
                format!(
                    "ep {ep} is more than the {} experts of {name}",
                    experts.routed
                )
            }
            _ => return Ok(()),
        };
        Err(BadValue::new(message))
    }

    pub fn model(&self) -> &Transformer {
        match self {
            Self::Train(job) => &job.model,
            Self::Serve(job) => &job.model,
        }
    }
}

impl Training {
    fn check_schedule(&self) -> Result<(), BadValue> {
        let layers_of_a_stage = self.model.layers.div_ceil(self.split.pp.unwrap_or(1));
        for (flag, given, most, of) in [
            (
                "interleave",
                self.interleave,
                layers_of_a_stage,
                "layers of a stage",
            ),
            ("cp", self.cp, self.sequence, "tokens of a sequence"),
            (
                "micro-batch",
                self.micro_batch,
                self.batch,
                "sequences of the batch",
            ),
        ] {
            if let Some(given) = given.filter(|&given| given > most) {
                return Err(BadValue::new(format!(
                    "{flag} {given} is more than the {most} {of}"
                )));
            }
        }
        Ok(())
    }
}

impl Serving {
    /// Of the keys and values that all layers keep of a request of so many tokens.
    pub fn cache_bytes(&self, tokens: f64) -> f64 {
        self.model.held(tokens)
            * self.model.cache_width()
            * Precision::from(self.kv_precision).bytes()
    }
}

impl Precision {
    /// Of one weight. Four bits come with a scale for each block: of 8 bits for 16 in NVFP4, and of
    /// 32 bits for 128 in AWQ and GPTQ.
    pub fn bytes(self) -> f64 {
        match self {
            Self::Bf16 => 2.0,
            Self::Fp8 => 1.0,
            Self::Fp4 => 0.5 + 1.0 / 16.0,
            Self::Int4 => 0.5 + 4.0 / 128.0,
        }
    }
}

impl From<FloatPrecision> for Precision {
    fn from(precision: FloatPrecision) -> Self {
        match precision {
            FloatPrecision::Bf16 => Self::Bf16,
            FloatPrecision::Fp8 => Self::Fp8,
        }
    }
}
