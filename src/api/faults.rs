//! What each single failure leaves.

use super::{Certainty, System};
use crate::analysis::figures::metrics::{Metric, MetricId};
use crate::analysis::what_if::faults::{self, FaultGroup};
use crate::input::Error;
use crate::model::Named;
use crate::report::json;
use crate::units::Figure;

impl System {
    /// Fails each device and each link in turn.
    ///
    /// ```
    /// let faults = topo::System::load("pcie-gen3-4gpu")?.faults()?;
    /// assert!(faults.iter().any(|fault| fault.cuts_off_a_gpu()));
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a failure leaves no valid system.
    pub fn faults(&self) -> Result<Faults, Error> {
        let plan = &self.with_insides()?.plan;
        Ok(Faults(faults::faults(plan, &[], &|_, _| {})?))
    }
}

/// What each single failure leaves.
#[derive(Debug, Clone)]
pub struct Faults(faults::Faults);

impl Faults {
    /// The worst first.
    pub fn iter(&self) -> impl Iterator<Item = Fault<'_>> {
        self.0.groups.iter().map(Fault)
    }

    /// What `topo faults --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::faults::Faults::from(&self.0))
    }
}

/// Failures of one kind that leave the same figures.
#[derive(Debug, Clone, Copy)]
pub struct Fault<'a>(&'a FaultGroup);

impl<'a> Fault<'a> {
    /// The devices or links that could fail so. In a cluster, those of one node of each kind.
    pub fn members(&self) -> &'a [String] {
        &self.0.failure.members
    }

    /// Whether some GPU loses all its routes to the host, the network or another GPU.
    pub fn cuts_off_a_gpu(&self) -> bool {
        !self.0.cut_off.is_empty()
    }

    /// As [`Analysis::bandwidth`](super::Analysis::bandwidth), with the first member failed.
    ///
    /// # Errors
    /// If the name is no metric's.
    pub fn bandwidth(&self, metric: &str) -> Result<Option<Figure>, Error> {
        Ok(self.metric(metric)?.and_then(Metric::figure))
    }

    /// How far that bandwidth can be relied on.
    ///
    /// # Errors
    /// If the name is no metric's.
    pub fn certainty(&self, metric: &str) -> Result<Option<Certainty>, Error> {
        let metric = self.metric(metric)?;
        Ok(metric.map(|metric| Certainty::of(metric.certainty)))
    }

    fn metric(&self, name: &str) -> Result<Option<&'a Metric>, Error> {
        Ok(self.0.metrics.get(MetricId::from_name(name)?))
    }
}
