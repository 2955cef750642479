//! How fast a language model trains or serves.

use std::path::Path;

use super::{Certainty, System};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::jobs::{self, Quantity};
use crate::analysis::question::job::{self, Candidate, Comparison};
use crate::input::{Error, source, workload};
use crate::report::job::words;
use crate::report::json;

/// A job of training or serving. Its layout is searched for, as far as [`Job::with`] leaves it open.
///
/// ```
/// let job = topo::Job::serve("llama-3-70b", 2048, 128).with("tp", 8);
/// let forecast = topo::System::load("hgx-a100")?.forecast(&job)?;
/// assert!(forecast.is_viable());
/// assert!(forecast.tokens_per_s().unwrap().low > 300.0);
/// let limit = forecast.limit().unwrap();
/// assert!(limit.gain > 1.0, "{} costs {:.0}% of the time", limit.link, limit.share * 100.0);
/// # Ok::<(), topo::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Job(toml::Table);

impl Job {
    /// `model` is a built-in's name or a `config.json`, and `batch` the sequences of a step.
    pub fn train(model: &str, sequence: u32, batch: u32) -> Self {
        Self::of("train", model)
            .with("sequence", sequence)
            .with("batch", batch)
    }

    /// `input` and `output` are the tokens of one request.
    pub fn serve(model: &str, input: u32, output: u32) -> Self {
        Self::of("serve", model)
            .with("input", input)
            .with("output", output)
    }

    /// Sets a key of a spec's `[[workload]]`, such as `tp`, `precision` or `micro_batch`.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.0.insert(key.to_owned(), value.to_string().into());
        self
    }

    fn of(kind: &str, model: &str) -> Self {
        Self(toml::Table::new())
            .with("kind", kind)
            .with("model", model)
    }
}

impl System {
    /// What `topo train` or `topo serve` says of the job.
    ///
    /// # Errors
    /// If the job has a bad key, its model cannot be read, or a link that it needs has no known rate.
    pub fn forecast(&self, job: &Job) -> Result<Forecast, Error> {
        let workload =
            workload::parse(&source::from_text("job", &job.0.to_string()), Path::new(""))?;
        let candidate = Candidate {
            name: self.name.clone(),
            analyzer: Analyzer::new(self.with_insides()?.plan.clone())?,
            payment: None,
        };
        Ok(Forecast(job::compare(workload, &[candidate], None, None)?))
    }
}

/// One job on one system. Its figures are `None` where a GPU lacks a key that they need, or the
/// GPUs are too few for the layout.
#[derive(Debug, Clone)]
pub struct Forecast(Comparison);

/// What is expected, and the range that holds most well-tuned runs.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The likeliest.
    pub expected: f64,
    /// The low end.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

/// The link whose traffic a job waits for longest.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Limit {
    /// Its name, for people.
    pub link: String,
    /// The share of the job's time that it costs, from 0 to 1.
    pub share: f64,
    /// By what factor the job would be faster if it were free.
    pub gain: f64,
}

impl Forecast {
    /// Whether the job can be done as it is stated. Ask this first: one that does not fit, or
    /// misses its `ttft` or `tpot`, still has figures.
    pub fn is_viable(&self) -> bool {
        self.0.entries[0].answer.speed().is_some()
    }

    /// Why it is not viable, for people.
    pub fn obstacle(&self) -> Option<String> {
        crate::report::job::obstacle(&self.0.entries[0])
    }

    /// How it is spread over the GPUs, for people: `tp 8 × pp 4 × dp 32`.
    pub fn layout(&self) -> Option<String> {
        Some(words::layout(&self.known()?.figures))
    }

    /// What it takes of the fullest GPU, in GiB.
    pub fn memory_gib(&self) -> Option<Estimate> {
        Some(Estimate::of(self.known()?.fit.memory.map(|size| size.gib)))
    }

    /// Whether the GPUs' memory holds it. One that does not fit still has its figures.
    pub fn fits(&self) -> Option<bool> {
        Some(self.known()?.fit.fits)
    }

    /// Of all GPUs together. In serving, the tokens that are put out.
    pub fn tokens_per_s(&self) -> Option<Estimate> {
        Some(Estimate::of(
            self.known()?.tokens.map(|rate| rate.per_second),
        ))
    }

    /// Of a step of training, in seconds.
    pub fn step_time_s(&self) -> Option<Estimate> {
        self.seconds(Quantity::StepTime)
    }

    /// The seconds to a request's first token.
    pub fn ttft_s(&self) -> Option<Estimate> {
        self.seconds(Quantity::Ttft)
    }

    /// The seconds for each further token.
    pub fn tpot_s(&self) -> Option<Estimate> {
        self.seconds(Quantity::Tpot)
    }

    /// `None` if the GPUs send each other nothing.
    pub fn limit(&self) -> Option<Limit> {
        let limit = self.known().filter(|it| it.runs())?.limit.as_ref()?;
        Some(Limit {
            link: limit.link.in_words(),
            share: limit.share,
            gain: limit.gain,
        })
    }

    /// How far the rates of the links that it uses can be relied on.
    pub fn certainty(&self) -> Option<Certainty> {
        Some(Certainty::of(self.known()?.certainty))
    }

    /// What `topo train --json` or `topo serve --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::job::Job::from(&self.0))
    }

    fn known(&self) -> Option<&jobs::Forecast> {
        self.0.entries[0].answer.forecast()
    }

    fn seconds(&self, quantity: Quantity) -> Option<Estimate> {
        Some(Estimate::of(
            self.known()?.time(quantity)?.map(|time| time.seconds()),
        ))
    }
}

impl Estimate {
    fn of(estimate: crate::units::Estimate<f64>) -> Self {
        Self {
            expected: estimate.expected,
            low: estimate.low,
            high: estimate.high,
        }
    }
}
