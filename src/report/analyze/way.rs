//! A way out of a GPU whose rate is known, and the words for it.

use crate::analysis::figures::metrics::{Metric, MetricId, Metrics};
use crate::analysis::traffic::bottleneck::{Bottleneck, BottleneckKind};
use crate::report::Units;
use crate::report::certainty::bounded;
use crate::units::Bandwidth;

pub struct Way<'a> {
    pub id: MetricId,
    pub metric: &'a Metric,
    pub nominal: Bandwidth,
}

impl<'a> Way<'a> {
    pub fn of(metrics: &'a Metrics, id: MetricId) -> Option<Self> {
        let metric = metrics.get(id)?;
        Some(Self {
            id,
            metric,
            nominal: metric.figure()?.nominal,
        })
    }

    pub fn bottleneck(&self) -> Option<&'a Bottleneck> {
        self.metric.bottleneck.as_ref()
    }

    pub fn is_cut(&self) -> bool {
        self.bottleneck()
            .is_some_and(|bottleneck| bottleneck.kind == BottleneckKind::NoRoute)
    }

    pub fn ends_at_the_nic(&self) -> bool {
        self.bottleneck().is_some_and(|bottleneck| {
            matches!(bottleneck.kind, BottleneckKind::Port | BottleneckKind::Card)
        })
    }

    pub fn is_slower_than(&self, other: Option<Self>) -> bool {
        other.is_some_and(|other| self.nominal.below(other.nominal))
    }

    /// What is slow, in a few words.
    pub fn place(&self) -> &'static str {
        match self.id {
            MetricId::GpuToGpu => "the way from GPU to GPU",
            MetricId::HostToGpuAll => "the way from host to GPU",
            MetricId::NodeToNode => "the way from node to node",
            _ if self.ends_at_the_nic() => "the network",
            _ => "the way to the network",
        }
    }

    /// The hardware that is full.
    pub fn limit(&self) -> String {
        match self.bottleneck() {
            Some(links) if links.kind == BottleneckKind::Fabric => links.hardware.to_string(),
            Some(bottleneck) => bottleneck.in_words(),
            None => self.place().to_owned(),
        }
    }

    pub fn rate(&self, units: Units) -> String {
        bounded(units.rate(self.nominal), self.metric.certainty)
    }

    pub fn opening(&self) -> &'static str {
        if self.metric.certainty.assumed {
            "Likely bottleneck, on assumed figures,"
        } else {
            "Bottleneck"
        }
    }
}
