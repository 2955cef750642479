//! What a collective gets.

use std::time::Duration;

use super::{Certainty, System};
use crate::analysis::figures::collective::{self, Algorithm, Launch, Query};
use crate::analysis::figures::node_cache::NodeCache;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::input::Error;
use crate::model::{Named, Operation};
use crate::report::json;
use crate::units::{Bandwidth, Figure, Size};

impl System {
    /// What nccl-tests should print for an operation such as `all-reduce`.
    ///
    /// ```
    /// let options = topo::CollectiveOptions::default().gpus("gpu[0-3]");
    /// let result = topo::System::load("hgx-a100")?.collective("all-gather", &options)?;
    /// assert_eq!(result.busbw().nominal.gb_per_s(), 300.0);
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name is unknown, fewer than two GPUs take part, the algorithm does not apply, or the
    /// links between the GPUs are not known.
    pub fn collective(
        &self,
        operation: &str,
        options: &CollectiveOptions,
    ) -> Result<Collective, Error> {
        let operation = Operation::from_name(operation)?;
        let query = Query {
            operation,
            algorithm: options.wanted()?,
            size: options.buffer(),
            launch: options.launched()?,
        };
        let gpus = options.gpu_set(self)?;
        let model = NodeCache::default().checked_collective_model(&self.model, gpus)?;
        Ok(Collective(model.outcome(query)?))
    }
}

/// By default all GPUs take part, messages are of several GiB, and the algorithm is NCCL's choice.
#[derive(Debug, Clone, Default)]
pub struct CollectiveOptions {
    gpus: Option<String>,
    algorithm: Option<String>,
    bytes: Option<u64>,
    launch: Option<String>,
}

impl CollectiveOptions {
    /// The GPUs that take part, as by `--gpus`: `gpu0,gpu1` or `n[0-3]/gpu[0-7]`.
    #[must_use]
    pub fn gpus(mut self, list: &str) -> Self {
        self.gpus = Some(list.to_owned());
        self
    }

    /// Takes this algorithm, as by `--algorithm`: `ring`, `tree`, `nvls` or `direct`.
    #[must_use]
    pub fn algorithm(mut self, name: &str) -> Self {
        self.algorithm = Some(name.to_owned());
        self
    }

    /// The bytes of the buffer as nccl-tests counts them, as by `--size`. It adds latency, and gives the time.
    #[must_use]
    pub fn size(mut self, bytes: u64) -> Self {
        self.bytes = Some(bytes);
        self
    }

    /// How the kernels are started, as by `--launch`: `per-gpu` or `one-thread`.
    #[must_use]
    pub fn launch(mut self, name: &str) -> Self {
        self.launch = Some(name.to_owned());
        self
    }

    pub(super) fn launched(&self) -> Result<Option<Launch>, Error> {
        Ok(self.launch.as_deref().map(Launch::from_name).transpose()?)
    }

    pub(super) fn gpu_set(&self, system: &System) -> Result<GpuSet, Error> {
        let model = &system.with_insides()?.model;
        match &self.gpus {
            Some(list) => Ok(GpuSet::named(model, list)?),
            None => Ok(GpuSet::All),
        }
    }

    pub(super) fn wanted(&self) -> Result<Option<Algorithm>, Error> {
        Ok(self
            .algorithm
            .as_deref()
            .map(Algorithm::from_name)
            .transpose()?)
    }

    pub(super) fn buffer(&self) -> Option<Size> {
        self.bytes.map(|bytes| Size::from_bytes(bytes as f64))
    }
}

/// One collective on one set of GPUs.
#[derive(Debug, Clone)]
pub struct Collective(collective::Collective);

impl Collective {
    /// The one that was asked for, or else the one that NCCL would pick.
    pub fn algorithm(&self) -> &'static str {
        self.0.chosen.name()
    }

    /// Bus bandwidth, as nccl-tests prints it. Zero if some GPUs have no route to the others.
    pub fn busbw(&self) -> Figure {
        self.0.busbw.figure
    }

    /// The buffer's size ÷ the time.
    pub fn algbw(&self) -> Figure {
        self.busbw() * (1.0 / self.0.operation.bus_factor(self.0.ranks))
    }

    /// The bus bandwidth that no algorithm can beat.
    pub fn ceiling(&self) -> Option<Bandwidth> {
        self.0.ceiling.as_ref().map(|ceiling| ceiling.busbw)
    }

    /// The expected time. `None` without [`CollectiveOptions::size`], or if it cannot run.
    pub fn time(&self) -> Option<Duration> {
        let (_, time) = self.0.timing?;
        Duration::try_from_secs_f64(time.ns / 1e9).ok()
    }

    /// How far [`Self::busbw`] and [`Self::algbw`] can be relied on.
    pub fn certainty(&self) -> Certainty {
        Certainty::of(self.0.busbw.certainty)
    }

    /// What `topo collective --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::collective::Collective::from(&self.0))
    }
}
