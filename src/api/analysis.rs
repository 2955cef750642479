//! A system's metrics and findings.

use super::{Certainty, Finding, System};
use crate::analysis::figures::metrics::{Metric, MetricId};
use crate::analysis::question::overview;
use crate::input::Error;
use crate::model::Named;
use crate::report::json;
use crate::units::Figure;

impl System {
    /// Computes every metric.
    ///
    /// ```
    /// let system = topo::System::load("hgx-h100")?.set("gpu0:sw0.trained=PCIe 4.0 x8")?;
    /// let analysis = system.analyze();
    /// assert_eq!(analysis.bandwidth("host_to_gpu")?.unwrap().nominal.gb_per_s(), 16.0);
    /// assert_eq!(analysis.findings()[0].rule, "link-degraded");
    /// let slowest = analysis.limiting_metric().unwrap();
    /// assert!(analysis.bottleneck(slowest)?.contains(&"gpu0:sw0".to_owned()));
    /// # Ok::<(), topo::Error>(())
    /// ```
    pub fn analyze(&self) -> Analysis {
        Analysis(
            overview::overview(&self.model)
                .waived()
                .expect("the waivers were checked on loading"),
        )
    }
}

/// A system's metrics, by the names that `topo list metrics` prints.
///
/// Each getter gives `None` for a metric that does not apply, whose inputs are missing or that is
/// of another kind, and an error for a name that is no metric's.
#[derive(Debug, Clone)]
pub struct Analysis(overview::Overview);

impl Analysis {
    fn metric(&self, name: &str) -> Result<Option<&Metric>, Error> {
        Ok(self.0.metrics.get(MetricId::from_name(name)?))
    }

    /// The slowest way out of a GPU, such as `gpu_to_network_all`. `None` where no rate is known,
    /// or the system is a virtual machine's made-up one.
    pub fn limiting_metric(&self) -> Option<&'static str> {
        self.0.limiting_way().map(|(id, _)| id.name())
    }

    /// The resources that a metric fills: `sender:receiver` for a link, the id otherwise.
    pub fn bottleneck(&self, metric: &str) -> Result<Vec<String>, Error> {
        let bottleneck = self.metric(metric)?.and_then(|it| it.bottleneck.as_ref());
        Ok(bottleneck.map(|it| it.names()).unwrap_or_default())
    }

    /// A transfer's one-way bandwidth, a memory's shared bandwidth or a collective's bus bandwidth.
    pub fn bandwidth(&self, metric: &str) -> Result<Option<Figure>, Error> {
        Ok(self.metric(metric)?.and_then(Metric::figure))
    }

    /// Two opposite transfers at once, summed.
    pub fn bidirectional(&self, metric: &str) -> Result<Option<Figure>, Error> {
        Ok(self.metric(metric)?.and_then(Metric::bidirectional))
    }

    /// A count, a size in GiB, a latency in ns, a power in W or a price.
    pub fn value(&self, metric: &str) -> Result<Option<f64>, Error> {
        Ok(self
            .metric(metric)?
            .filter(|metric| metric.figure().is_none())
            .and_then(|metric| metric.reading.number()))
    }

    /// How far a metric can be relied on.
    pub fn certainty(&self, metric: &str) -> Result<Option<Certainty>, Error> {
        let metric = self.metric(metric)?;
        Ok(metric.map(|metric| Certainty::of(metric.certainty)))
    }

    /// What the rules found, errors first. Findings that the system waives are among them.
    pub fn findings(&self) -> Vec<Finding> {
        self.0.findings.iter().map(Finding::of).collect()
    }

    /// What `topo analyze --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::analyze::Analysis::from(&self.0))
    }
}
