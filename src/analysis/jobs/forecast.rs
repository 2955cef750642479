//! The answer about one job on one system.

use super::gpu::Missing;
use super::layout::{serve, train};
use super::limit::Limit;
use super::times::Times;
use crate::analysis::traffic::certainty::Certainty;
use crate::model::named_enum;
use crate::model::workload::Precision;
use crate::units::{Estimate, Latency, Size, TokenRate};

#[derive(Debug, Clone)]
pub enum Answer {
    Forecast(Box<Forecast>),
    Unknown(Missing),
    /// For the layout that the user fixed.
    TooFewGpus {
        needed: u64,
        usable: u32,
    },
}

#[derive(Debug, Clone)]
pub struct Forecast {
    pub figures: Figures,
    /// Those that the layout uses, and those that it could have.
    pub gpus: u32,
    pub gpus_offered: u32,
    /// Of those, the ones that it leaves out since no route leads to them.
    pub gpus_cut_off: u32,
    pub fit: Fit,
    /// Of all GPUs together. In serving, only the tokens that are put out.
    pub tokens: Estimate<TokenRate>,
    /// Of a step, or from a request's start to its end.
    pub times: Times,
    pub limit: Option<Limit>,
    pub certainty: Certainty,
    /// The job's precision, if the GPUs only store it and compute in BF16.
    pub emulated: Option<Precision>,
}

#[derive(Debug, Clone)]
pub enum Figures {
    Train(TrainFigures),
    Serve(ServeFigures),
}

#[derive(Debug, Clone)]
pub struct TrainFigures {
    pub layout: train::Layout,
    pub step_time: Estimate<Latency>,
    /// The model's own arithmetic ÷ the GPUs' dense peak.
    pub mfu: Estimate<f64>,
}

#[derive(Debug, Clone)]
pub struct ServeFigures {
    pub layout: serve::Layout,
    /// The requests that run at once, and those of `--concurrency` that wait for room in the cache.
    pub concurrency: u64,
    pub waiting: u64,
    pub ttft: Estimate<Latency>,
    pub tpot: Estimate<Latency>,
    pub meets_limits: bool,
}

#[derive(Debug, Clone)]
pub struct Fit {
    /// On the fullest GPU.
    pub memory: Estimate<Size>,
    pub capacity: Size,
    pub fits: bool,
    /// So near the limit, on either side, that a real run may go the other way.
    pub is_tight: bool,
    /// Empty if it fits.
    pub remedies: Vec<Remedy>,
}

/// A change that by itself would make a job fit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Remedy {
    /// One that the search finds if the user fixes nothing.
    OtherLayout,
    Gpus(u32),
    Precision(Precision),
}

named_enum!(
    /// What a user can have measured, or require.
    Quantity, "figure" {
        Tokens = "tokens_per_s",
        TokensPerGpu = "tokens_per_s_per_gpu",
        StepTime = "step_time",
        Ttft = "ttft",
        Tpot = "tpot",
    }
);

/// One run's figure.
#[derive(Debug, Clone, Copy)]
pub enum Measured {
    Rate(Quantity, TokenRate),
    Time(Quantity, Latency),
}

named_enum!(
    /// Why a job cannot be done on a system as it is stated.
    Obstacle, "obstacle" {
        TooFewGpus = "too few GPUs",
        Memory = "too little memory",
        NoRoute = "no route",
 Queue = "no room for all its requests",
        Latency = "too slow for its ttft or tpot",
    }
);

impl Answer {
    pub fn obstacle(&self) -> Option<Obstacle> {
        match self {
            Self::TooFewGpus { .. } => Some(Obstacle::TooFewGpus),
            Self::Forecast(forecast) if !forecast.fit.fits => Some(Obstacle::Memory),
            Self::Forecast(forecast) if !forecast.runs() => Some(Obstacle::NoRoute),
            Self::Forecast(forecast) if !forecast.is_viable() && forecast.has_a_queue() => {
                Some(Obstacle::Queue)
            }
            Self::Forecast(forecast) if !forecast.is_viable() => Some(Obstacle::Latency),
            _ => None,
        }
    }

    /// `None` unless the job is known to be viable.
    pub fn speed(&self) -> Option<TokenRate> {
        Some(self.forecast().filter(|it| it.is_viable())?.tokens.expected)
    }

    pub fn forecast(&self) -> Option<&Forecast> {
        match self {
            Self::Forecast(forecast) => Some(forecast),
            _ => None,
        }
    }
}

impl Forecast {
    /// False if some of its GPUs have no route to the others.
    pub fn runs(&self) -> bool {
        self.times.total().ns.is_finite()
    }

    /// Whether some of the requests that the job states wait for room in the cache.
    pub fn has_a_queue(&self) -> bool {
        matches!(&self.figures, Figures::Serve(figures) if figures.waiting > 0)
    }

    /// Whether it runs, fits, and keeps to the job's limits on latency.
    pub fn is_viable(&self) -> bool {
        let is_too_slow = matches!(&self.figures, Figures::Serve(figures) if !figures.meets_limits);
        self.runs() && self.fit.fits && !is_too_slow
    }

    /// `None` for a quantity that is no rate.
    pub fn rate(&self, quantity: Quantity) -> Option<Estimate<TokenRate>> {
        match quantity {
            Quantity::Tokens => Some(self.tokens),
            Quantity::TokensPerGpu => {
                Some(self.tokens.map(|all| all * f64::from(self.gpus).recip()))
            }
            _ => None,
        }
    }

    /// `None` for a quantity that is no time of this kind of job.
    pub fn time(&self, quantity: Quantity) -> Option<Estimate<Latency>> {
        match (quantity, &self.figures) {
            (Quantity::StepTime, Figures::Train(figures)) => Some(figures.step_time),
            (Quantity::Ttft, Figures::Serve(figures)) => Some(figures.ttft),
            (Quantity::Tpot, Figures::Serve(figures)) => Some(figures.tpot),
            _ => None,
        }
    }

    /// How many times as long the run took as this forecast says. `None` if it has no such figure.
    pub fn slowdown_in(&self, measured: Measured) -> Option<f64> {
        match measured {
            Measured::Rate(quantity, rate) => {
                Some(self.rate(quantity)?.expected.per_second / rate.per_second)
            }
            Measured::Time(quantity, time) => Some(time / self.time(quantity)?.expected),
        }
    }
}
