//! The worst that any GPU gets from a set of flows, one way and both ways.

use std::ops::Range;

use itertools::Itertools;

use super::bottleneck::{Bottleneck, Spot};
use super::certainty::Certainty;
use super::contention::{FlowSet, NextBottleneck, Outcome};
use super::resource::Traffic;
use super::route::Route;
use crate::model::Graph;
use crate::units::Figure;

/// Of GPUs that are equally slow, so many more have their full resources listed.
const MOST_TIES_LISTED: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub struct Transfer {
    pub one_way: Figure,
    /// `None` where there is no way back to speak of, as from storage.
    pub bidirectional: Option<Figure>,
    pub bottleneck: Option<Bottleneck>,
    pub next: Option<NextBottleneck>,
    pub certainty: Certainty,
}

/// One GPU's flows in the direction that is measured, and against it.
#[derive(Debug, Clone)]
pub struct GpuFlows {
    /// What is named if there is no flow at all.
    pub owner: Spot,
    pub out: Vec<Route>,
    pub back: Vec<Route>,
}

impl GpuFlows {
    pub fn new(owner: Spot, out: Option<Route>, back: Option<Route>) -> Self {
        Self {
            owner,
            out: Vec::from_iter(out),
            back: Vec::from_iter(back),
        }
    }

    /// With the other direction as the one that is measured.
    pub fn reversed(self) -> Self {
        Self {
            owner: self.owner,
            out: self.back,
            back: self.out,
        }
    }
}

impl Transfer {
    pub fn cut_off(stranded: Vec<Spot>) -> Self {
        Self {
            one_way: Figure::ZERO,
            bidirectional: Some(Figure::ZERO),
            bottleneck: Some(Bottleneck::no_route(stranded)),
            next: None,
            certainty: Certainty::EXACT,
        }
    }

    /// One flow by itself. `None` if nothing known limits it.
    pub fn along(graph: &Graph, route: Route, back: Option<Route>) -> Option<Self> {
        let owner = Spot::Device(graph.reference(route.from));
        Self::of(graph, &[GpuFlows::new(owner, Some(route), back)])
    }

    /// The flows of all these GPUs at once. `None` if nothing known limits them.
    pub fn of(graph: &Graph, gpus: &[GpuFlows]) -> Option<Self> {
        let stranded = gpus.iter().filter(|gpu| gpu.out.is_empty());
        let stranded: Vec<Spot> = stranded.map(|gpu| gpu.owner.clone()).collect();
        if !stranded.is_empty() {
            return Some(Self::cut_off(stranded));
        }
        let routes = || gpus.iter().flat_map(|gpu| &gpu.out);
        let flows = FlowSet::new(graph, routes(), Traffic::Copy);
        let outcome = flows.solve();
        let totals = totals(&outcome, gpus.iter().map(|gpu| gpu.out.len()));
        let one_way = totals.iter().map(|total| total.rate).reduce(Figure::min)?;
        let slowest: Vec<&Total> = totals
            .iter()
            .filter(|total| total.rate.nominal.matches(one_way.nominal))
            .collect();
        let first_flows: Vec<usize> = slowest.first()?.flows.clone().collect();
        Some(Self {
            one_way,
            bidirectional: both_ways(graph, gpus),
            bottleneck: joint_bottleneck(&flows, &outcome, &slowest),
            next: flows.next_bottleneck(&outcome, &first_flows),
            certainty: Certainty::all(routes().map(|route| route.certainty(graph))),
        })
    }

    /// The lower of each figure, with the bottleneck of the slower one.
    pub fn worst(self, other: Self) -> Self {
        let (mut slower, faster) = if other.one_way.below(self.one_way) {
            (other, self)
        } else {
            (self, other)
        };
        if let (Some(bottleneck), Some(also)) = (&mut slower.bottleneck, faster.bottleneck)
            && slower.one_way.nominal.matches(faster.one_way.nominal)
        {
            bottleneck.add(also.at);
        }
        let bidirectional = slower.bidirectional.into_iter().chain(faster.bidirectional);
        Self {
            one_way: slower.one_way.min(faster.one_way),
            bidirectional: bidirectional.reduce(Figure::min),
            certainty: slower.certainty.and(faster.certainty),
            ..slower
        }
    }

    /// The faster one way and, of two equal ones, both ways.
    pub fn best(self, other: Self) -> Self {
        if self.one_way.below(other.one_way) {
            return other;
        }
        if other.one_way.below(self.one_way) {
            return self;
        }
        let both_ways = |transfer: &Self| transfer.bidirectional.unwrap_or(Figure::ZERO);
        if both_ways(&self).below(both_ways(&other)) {
            other
        } else {
            self
        }
    }
}

/// One GPU's flows, and the sum of their rates.
struct Total {
    flows: Range<usize>,
    rate: Figure,
}

/// For each GPU that something known limits. `flow_counts` says how many flows each has.
fn totals(outcome: &Outcome, flow_counts: impl Iterator<Item = usize>) -> Vec<Total> {
    let mut totals = Vec::new();
    let mut first = 0;
    for count in flow_counts {
        let flows = first..first + count;
        first = flows.end;
        if let Some(rate) = outcome.rates[flows.clone()].iter().copied().sum() {
            totals.push(Total { flows, rate });
        }
    }
    totals
}

/// What holds the first of the slowest GPUs, with the places that hold the others.
fn joint_bottleneck(flows: &FlowSet, outcome: &Outcome, slowest: &[&Total]) -> Option<Bottleneck> {
    let bottleneck = |flow| flows.bottleneck(outcome, flow);
    let deciding = flows.deciding(outcome, slowest.first()?.flows.clone());
    let mut deciding = deciding.into_iter().filter_map(bottleneck);
    let mut joint = deciding.next()?;
    let is_apart = |other: &Bottleneck| {
        other.kind != joint.kind && !other.at.iter().any(|spot| joint.at.contains(spot))
    };
    joint.beside = deciding.filter(is_apart).unique_by(|it| it.kind).collect();
    let listed = slowest
        .iter()
        .take(1 + MOST_TIES_LISTED)
        .flat_map(|total| total.flows.clone());
    joint.add(listed.filter_map(bottleneck).flat_map(|other| other.at));
    Some(joint)
}

fn both_ways(graph: &Graph, gpus: &[GpuFlows]) -> Option<Figure> {
    if gpus.iter().any(|gpu| gpu.back.is_empty()) {
        return None;
    }
    let routes = gpus.iter().flat_map(|gpu| gpu.out.iter().chain(&gpu.back));
    let outcome = FlowSet::new(graph, routes, Traffic::Copy).solve();
    let flow_counts = gpus.iter().map(|gpu| gpu.out.len() + gpu.back.len());
    totals(&outcome, flow_counts)
        .iter()
        .map(|total| total.rate)
        .reduce(Figure::min)
}
