//! Why flows get what they get: their bottleneck, the one behind it, and each resource's use.

use std::ops::Range;

use super::{FlowSet, Outcome, ROUNDING, is_full};
use crate::analysis::solve::fair;
use crate::analysis::traffic::bottleneck::{Bottleneck, BottleneckKind};
use crate::analysis::traffic::resource::Resource;
use crate::model::refine::FastSet;
use crate::model::{DeviceId, Kind};
use crate::units::{Bandwidth, Basis};

/// What would limit a flow if its bottleneck were lifted.
#[derive(Debug, Clone, PartialEq)]
pub struct NextBottleneck {
    pub rate: Bandwidth,
    pub bottleneck: Bottleneck,
}

pub struct Usage {
    pub resource: Resource,
    /// From 0 to 1, at nominal rates.
    pub share: f64,
    pub flows: Vec<usize>,
}

impl Usage {
    pub fn is_full(&self) -> bool {
        is_full(self.share)
    }
}

impl FlowSet<'_> {
    pub fn bottleneck(&self, outcome: &Outcome, flow: usize) -> Option<Bottleneck> {
        self.describe(&self.holding(outcome, flow))
    }

    /// Those of one GPU's flows whose bottlenecks set their sum. A drive does not where it shares
    /// an uplink that another flow fills: a faster drive would only take from that flow.
    pub fn deciding(&self, outcome: &Outcome, flows: Range<usize>) -> Vec<usize> {
        if flows.len() <= 1 {
            return flows.collect();
        }
        let holding = Vec::from_iter(flows.clone().map(|flow| self.holding(outcome, flow)));
        let holding_any: FastSet<usize> = holding.iter().flatten().copied().collect();
        let mut deciding = Vec::new();
        for (flow, own) in flows.zip(&holding) {
            let holds_only_others = |it: usize| holding_any.contains(&it) && !own.contains(&it);
            if !self.resources_of(flow).any(holds_only_others) {
                deciding.push(flow);
            }
        }
        deciding
    }

    /// Lifts the resources that hold these flows, as buying better ones would, and solves again.
    pub fn next_bottleneck(&self, outcome: &Outcome, flows: &[usize]) -> Option<NextBottleneck> {
        let holding = flows.iter().flat_map(|&flow| self.holding(outcome, flow));
        let lifted: Vec<BottleneckKind> =
            holding.map(|resource| self.bought_as(resource)).collect();
        let is_lifted = |resource: usize| {
            let kind = self.bought_as(resource);
            lifted.contains(&kind)
                && (kind == BottleneckKind::Port || is_full(outcome.used[resource]))
        };
        let mut costs = self.costs(Basis::Nominal);
        for of_flow in &mut costs {
            of_flow.retain(|&(resource, _)| !is_lifted(resource));
        }
        let after = fair::max_min(
            &costs,
            &vec![f64::INFINITY; costs.len()],
            self.resources.len(),
        );
        let rate: f64 = flows.iter().map(|&flow| after.rates[flow]).sum();
        if !rate.is_finite() {
            return None;
        }
        let used = flows
            .iter()
            .flat_map(|&flow| &costs[flow])
            .map(|&(resource, _)| resource);
        let full: Vec<usize> = used
            .filter(|&resource| is_full(after.used[resource]))
            .collect();
        Some(NextBottleneck {
            rate: Bandwidth::from_gb_per_s(rate),
            bottleneck: self.describe(&full)?,
        })
    }

    /// Of each resource of known capacity.
    pub fn usage(&self, outcome: &Outcome) -> Vec<Usage> {
        let idle = |(&resource, &share)| Usage {
            resource,
            share,
            flows: Vec::new(),
        };
        let mut usage: Vec<Usage> = self.resources.iter().zip(&outcome.used).map(idle).collect();
        for flow in self.flows() {
            for resource in self.resources_of(flow) {
                if usage[resource].flows.last() != Some(&flow) {
                    usage[resource].flows.push(flow);
                }
            }
        }
        usage.retain(|usage| !usage.flows.is_empty());
        usage
    }

    /// The full resources of a flow on which no other flow is faster.
    fn holding(&self, outcome: &Outcome, flow: usize) -> Vec<usize> {
        let rate = outcome.rates[flow].map_or(0.0, |rate| rate.nominal.gb_per_s());
        self.resources_of(flow)
            .filter(|&resource| is_full(outcome.used[resource]))
            .filter(|&resource| outcome.fastest[resource] <= rate * (1.0 + ROUNDING))
            .collect()
    }

    /// Whoever buys faster ports gets a faster card with them.
    fn bought_as(&self, resource: usize) -> BottleneckKind {
        match BottleneckKind::of(self.graph, self.resources[resource]) {
            BottleneckKind::Card => BottleneckKind::Port,
            kind => kind,
        }
    }

    fn describe(&self, full: &[usize]) -> Option<Bottleneck> {
        let resources: Vec<Resource> = full.iter().map(|&index| self.resources[index]).collect();
        let foremost = Bottleneck::foremost(self.graph, &resources)?;
        let position = *full
            .iter()
            .find(|&&index| self.resources[index] == foremost)?;
        let sharers = self.sharers.get_or_init(|| self.count_sharers())[position];
        Some(Bottleneck {
            sharers,
            ..Bottleneck::of(self.graph, &resources)?
        })
    }

    fn count_sharers(&self) -> Vec<usize> {
        if self.routes.len() == 1 {
            return vec![1; self.resources.len()];
        }
        let mut counts = vec![0; self.resources.len()];
        let mut counted: FastSet<(usize, DeviceId)> = FastSet::default();
        for (flow, route) in self.routes.iter().enumerate() {
            let gpu = match self.graph.kind(route.from) {
                Kind::Gpu => route.from,
                _ => route.to,
            };
            for resource in self.resources_of(flow) {
                if counted.insert((resource, gpu)) {
                    counts[resource] += 1;
                }
            }
        }
        counts
    }
}
