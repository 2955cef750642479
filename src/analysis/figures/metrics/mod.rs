//! Metrics as data. Each is the worst over all nodes and GPUs, unless it covers the whole system.

mod table;

use std::collections::{BTreeMap, BTreeSet};

pub use table::{Dimension, MetricId};

use super::collective::LimitedRate;
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::contention::NextBottleneck;
use crate::analysis::traffic::transfer::Transfer;
use crate::model::{PathClass, Transport};
use crate::units::{Figure, Latency, Money, Power, Size};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading {
    /// One-way, shared or bus bandwidth, as the metric's dimension says.
    Bandwidth {
        figure: Figure,
        bidirectional: Option<Figure>,
    },
    Count(usize),
    Size(Size),
    Latency(Latency),
    Transport(Transport),
    PathClass(PathClass),
    Price(Money),
    Power(Power),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    pub reading: Reading,
    pub bottleneck: Option<Bottleneck>,
    pub next: Option<NextBottleneck>,
    pub certainty: Certainty,
}

/// A metric that does not apply, or whose inputs are missing, is absent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Metrics {
    known: BTreeMap<MetricId, Metric>,
    /// Those that apply, but whose inputs are missing.
    unknown: BTreeSet<MetricId>,
    /// Only where the bisection's cut runs through a node or a rack: without its scale-up links.
    pub network_bisection: Option<Metric>,
}

impl From<Reading> for Metric {
    fn from(reading: Reading) -> Self {
        Self {
            reading,
            bottleneck: None,
            next: None,
            certainty: Certainty::EXACT,
        }
    }
}

impl From<Transfer> for Metric {
    fn from(transfer: Transfer) -> Self {
        let reading = Reading::Bandwidth {
            figure: transfer.one_way,
            bidirectional: transfer.bidirectional,
        };
        Self {
            bottleneck: transfer.bottleneck,
            next: transfer.next,
            certainty: transfer.certainty,
            ..reading.into()
        }
    }
}

impl From<LimitedRate> for Metric {
    fn from(rate: LimitedRate) -> Self {
        Self {
            bottleneck: Some(rate.bottleneck),
            certainty: rate.certainty,
            ..Reading::one_figure(rate.figure).into()
        }
    }
}

impl Reading {
    /// A bandwidth that has no other direction.
    pub(super) fn one_figure(figure: Figure) -> Self {
        Self::Bandwidth {
            figure,
            bidirectional: None,
        }
    }

    /// The nominal figure or the value, in the unit that JSON uses.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Bandwidth { figure, .. } => Some(figure.nominal.gb_per_s()),
            Self::Count(count) => Some(count as f64),
            Self::Size(size) => Some(size.gib),
            Self::Latency(latency) => Some(latency.ns),
            Self::Price(price) => Some(price.amount),
            Self::Power(power) => Some(power.watts),
            Self::Transport(_) | Self::PathClass(_) => None,
        }
    }
}

impl Metric {
    pub fn figure(&self) -> Option<Figure> {
        if let Reading::Bandwidth { figure, .. } = self.reading {
            Some(figure)
        } else {
            None
        }
    }

    pub fn bidirectional(&self) -> Option<Figure> {
        if let Reading::Bandwidth { bidirectional, .. } = self.reading {
            bidirectional
        } else {
            None
        }
    }

    pub(super) fn assumed_if(self, assumed: bool) -> Self {
        Self {
            certainty: self.certainty.and(Certainty::assumed_if(assumed)),
            ..self
        }
    }

    fn transfer(&self) -> Option<Transfer> {
        Some(Transfer {
            one_way: self.figure()?,
            bidirectional: self.bidirectional(),
            bottleneck: self.bottleneck.clone(),
            next: self.next.clone(),
            certainty: self.certainty,
        })
    }

    pub(super) fn worst(self, other: Self) -> Self {
        if let (Some(one), Some(other)) = (self.transfer(), other.transfer()) {
            return one.worst(other).into();
        }
        let other_is_worse = match (self.reading, other.reading) {
            (Reading::Latency(one), Reading::Latency(other)) => other > one,
            (Reading::PathClass(one), Reading::PathClass(other)) => other > one,
            (Reading::Transport(one), Reading::Transport(other)) => other > one,
            (one, other) => other.number() < one.number(),
        };
        let assumed = self.certainty.assumed || other.certainty.assumed;
        let worse = if other_is_worse { other } else { self };
        worse.assumed_if(assumed)
    }
}

impl Metrics {
    pub fn get(&self, id: MetricId) -> Option<&Metric> {
        self.known.get(&id)
    }

    pub fn figure(&self, id: MetricId) -> Option<Figure> {
        self.get(id)?.figure()
    }

    #[cfg(test)]
    pub fn iter(&self) -> impl Iterator<Item = (MetricId, &Metric)> {
        self.known.iter().map(|(id, metric)| (*id, metric))
    }

    pub(super) fn set(&mut self, id: MetricId, metric: Option<impl Into<Metric>>) {
        self.known.extend(metric.map(|metric| (id, metric.into())));
    }

    /// `None` where the bisection is the network's already.
    pub fn with_the_network_bisected(&self) -> Option<Self> {
        let bisection = self.network_bisection.clone()?;
        let mut metrics = self.clone();
        metrics.set(MetricId::Bisection, Some(bisection));
        Some(metrics)
    }

    /// Replaces a reading, and keeps its certainty.
    pub fn replace(&mut self, id: MetricId, reading: Reading) {
        if let Some(metric) = self.known.get_mut(&id) {
            metric.reading = reading;
        }
    }

    /// Of a metric that applies, so that `None` means unknown.
    pub(super) fn set_or_unknown(&mut self, id: MetricId, metric: Option<impl Into<Metric>>) {
        if metric.is_none() {
            self.set_unknown(id);
        }
        self.set(id, metric);
    }

    pub(super) fn set_unknown(&mut self, id: MetricId) {
        self.unknown.insert(id);
    }

    /// Of a metric that is there.
    pub(super) fn mark(&mut self, id: MetricId, also: Certainty) {
        if let Some(metric) = self.known.get_mut(&id) {
            metric.certainty = metric.certainty.and(also);
        }
    }

    /// Where both have a metric, the worse stays. What is unknown in either is unknown.
    pub(super) fn add(&mut self, other: &Self) {
        for (&id, metric) in &other.known {
            let worse = match self.known.remove(&id) {
                Some(known) => known.worst(metric.clone()),
                None => metric.clone(),
            };
            self.known.insert(id, worse);
        }
        if other.network_bisection.is_some() {
            self.network_bisection.clone_from(&other.network_bisection);
        }
        self.unknown.extend(&other.unknown);
        self.known.retain(|id, _| !self.unknown.contains(id));
    }
}
