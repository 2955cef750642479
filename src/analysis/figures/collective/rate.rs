//! A collective's rate together with what limits it.

use crate::analysis::traffic::bottleneck::{Bottleneck, Spot};
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::contention::FlowSet;
use crate::analysis::traffic::cut::{Cut, Found};
use crate::analysis::traffic::resource::Traffic;
use crate::analysis::traffic::route::Route;
use crate::model::{Algorithm, DeviceId, Graph};
use crate::units::{Basis, Factor, Figure};

/// An algorithm with its bus bandwidth for large messages.
pub type AlgorithmRate = (Algorithm, LimitedRate);

/// A bus bandwidth, and what holds it there.
#[derive(Debug, Clone)]
pub struct LimitedRate {
    pub figure: Figure,
    pub bottleneck: Bottleneck,
    pub certainty: Certainty,
}

impl LimitedRate {
    /// Zero, since some of these GPUs have no route.
    pub(super) fn cut_off(graph: &Graph, gpus: &[DeviceId]) -> Self {
        let spots = gpus.iter().map(|&gpu| Spot::Device(graph.reference(gpu)));
        Self::without_a_route(spots.collect())
    }

    pub(super) fn without_a_route(at: Vec<Spot>) -> Self {
        Self {
            figure: Figure::ZERO,
            bottleneck: Bottleneck::no_route(at),
            certainty: Certainty::EXACT,
        }
    }

    /// The highest rate at which each route carries its weight times that rate. `None` if nothing
    /// known limits them.
    pub(super) fn in_lockstep(graph: &Graph, routes: &[Route], weights: &[f64]) -> Option<Self> {
        // A port may be the narrowest on paper, and still carry more than a kernel gets over PCIe.
        let flows = FlowSet::new(graph, routes, Traffic::Collective);
        let lockstep = flows.lockstep(weights, Basis::Expected)?;
        Some(Self {
            figure: lockstep.rate,
            bottleneck: Bottleneck::of(graph, &lockstep.full)?,
            certainty: Certainty::all(routes.iter().map(|route| route.certainty(graph))),
        })
    }

    /// The least of them all, on each basis. `None` if there are none.
    pub(super) fn least(rates: impl IntoIterator<Item = Self>) -> Option<Self> {
        rates.into_iter().reduce(Self::min)
    }

    pub(super) fn min(self, other: Self) -> Self {
        // The expected figure is the one that users see, so its limit is the one named.
        let other_limits = other.figure.expected.below(self.figure.expected);
        Self {
            figure: self.figure.min(other.figure),
            certainty: self.certainty.and(other.certainty),
            bottleneck: if other_limits {
                other.bottleneck
            } else {
                self.bottleneck
            },
        }
    }

    /// Lowers the rate to a cut's, if that is lower on paper. Otherwise the routes say more than
    /// the cut does: they know how each link is driven.
    pub(super) fn within(self, cut: Option<Self>) -> Self {
        match cut {
            Some(cut) if cut.figure.nominal.below(self.figure.nominal) => self.min(cut),
            _ => self,
        }
    }

    pub(super) fn times(self, factor: f64) -> Self {
        let figure = self.figure * factor;
        Self { figure, ..self }
    }

    pub(super) fn derated(self, factor: Factor) -> Self {
        let figure = self.figure.derated(factor);
        Self { figure, ..self }
    }

    pub(super) fn marked(self, also: Certainty) -> Self {
        let certainty = self.certainty.and(also);
        Self { certainty, ..self }
    }
}

impl From<&Cut> for LimitedRate {
    fn from(cut: &Cut) -> Self {
        Self {
            figure: cut.collective,
            bottleneck: cut.bottleneck.clone(),
            certainty: cut.certainty,
        }
    }
}

impl From<&Found> for LimitedRate {
    fn from(found: &Found) -> Self {
        Self::from(found.cut.as_ref()).times(found.rate_per_capacity)
    }
}
