//! What flows get when they run together.

mod explain;

use std::cell::OnceCell;

pub use explain::{NextBottleneck, Usage};

use super::flow_caps::{one_pool_penalty, peer_penalty, stated_caps};
use super::resource::{Resource, Traffic};
use super::route::Route;
use crate::analysis::solve::{Costs, fair, packing};
use crate::model::Graph;
use crate::model::refine::FastMap;
use crate::units::{Bandwidth, Basis, Factor, Figure};

/// Rates that differ by less than this share are equal.
const ROUNDING: f64 = 1e-6;

/// Flows that run together. A flow is named by the position of its route.
pub struct FlowSet<'a> {
    graph: &'a Graph,
    routes: Vec<&'a Route>,
    traffic: Traffic,
    resources: Vec<Resource>,
    /// For each flow.
    charges: Vec<Vec<Charge>>,
    /// For each resource: how many GPUs' flows meet on it.
    sharers: OnceCell<Vec<usize>>,
}

/// What each GB/s of a flow takes of one resource.
struct Charge {
    /// A position in `FlowSet::resources`.
    resource: usize,
    nominal_cost: f64,
    efficiency: Factor,
    /// The duplex factor, where this is the load that acknowledgements and read requests put on
    /// the opposite direction.
    backward: Option<Factor>,
}

/// Max-min fair rates.
pub struct Outcome {
    /// `None` for a flow that nothing known limits.
    pub rates: Vec<Option<Figure>>,
    /// The share of each resource in use, at nominal rates.
    used: Vec<f64>,
    /// The nominal rate of the fastest flow on each resource.
    fastest: Vec<f64>,
}

/// The highest pace that flows can keep when none may run ahead of the others.
pub struct Lockstep {
    pub rate: Figure,
    pub full: Vec<Resource>,
}

impl Charge {
    fn cost(&self, basis: Basis) -> f64 {
        let forward = self.nominal_cost / self.efficiency.on(basis).min(1.0);
        match self.backward {
            Some(duplex) => forward * (1.0 / duplex.on(basis) - 1.0),
            None => forward,
        }
    }
}

impl<'a> FlowSet<'a> {
    pub fn new(
        graph: &'a Graph,
        routes: impl IntoIterator<Item = &'a Route>,
        traffic: Traffic,
    ) -> Self {
        let routes: Vec<&Route> = routes.into_iter().collect();
        let mut positions: FastMap<Resource, usize> = FastMap::default();
        let mut resources = Vec::new();
        for resource in routes.iter().flat_map(|route| route.resources()) {
            positions.entry(resource).or_insert_with(|| {
                resources.push(resource);
                resources.len() - 1
            });
        }
        let charges = routes
            .iter()
            .map(|route| charges_of(graph, route, traffic, &positions))
            .collect();
        Self {
            graph,
            routes,
            traffic,
            resources,
            charges,
            sharers: OnceCell::new(),
        }
    }

    /// The rate of one flow with nothing else running. `None` if nothing known limits it.
    pub fn alone(graph: &Graph, route: &Route, traffic: Traffic) -> Option<Figure> {
        FlowSet::new(graph, [route], traffic).solve().rates[0]
    }

    pub fn solve(&self) -> Outcome {
        let nominal = self.fair_rates(Basis::Nominal, &vec![f64::INFINITY; self.routes.len()]);
        // Another flow's lower efficiency could otherwise lift this one above its nominal rate.
        let expected = self.fair_rates(Basis::Expected, &nominal.rates);
        let low = self.fair_rates(Basis::Low, &nominal.rates);
        let high = self.fair_rates(Basis::High, &nominal.rates);
        let on = |basis| match basis {
            Basis::Nominal => &nominal.rates,
            Basis::Expected => &expected.rates,
            Basis::Low => &low.rates,
            Basis::High => &high.rates,
        };
        let rates = self
            .flows()
            .map(|flow| figure_of(|basis| on(basis)[flow]))
            .collect();
        let mut fastest = vec![0.0; self.resources.len()];
        for (flow, rate) in nominal.rates.iter().enumerate() {
            for resource in self.resources_of(flow) {
                fastest[resource] = rate.max(fastest[resource]);
            }
        }
        Outcome {
            rates,
            used: nominal.used,
            fastest,
        }
    }

    /// As [`FlowSet::solve`], for the nominal rates alone.
    pub fn nominal_rates(&self) -> Vec<Option<Bandwidth>> {
        let uncapped = vec![f64::INFINITY; self.routes.len()];
        let rates = self.fair_rates(Basis::Nominal, &uncapped).rates.into_iter();
        rates
            .map(|rate| rate.is_finite().then(|| Bandwidth::from_gb_per_s(rate)))
            .collect()
    }

    /// In GB/s on one basis, with each flow at or below its entry in `at_most`.
    pub fn fair_rates(&self, basis: Basis, at_most: &[f64]) -> fair::Rates {
        let caps: Vec<f64> = self
            .flows()
            .map(|flow| self.cap(flow, basis).min(at_most[flow]))
            .collect();
        fair::max_min(&self.costs(basis), &caps, self.resources.len())
    }

    /// Each flow runs at the common rate times its weight. `None` if nothing known limits them.
    /// The resources that it names are those that are full on `basis`.
    pub fn lockstep(&self, weights: &[f64], basis: Basis) -> Option<Lockstep> {
        let rate = figure_of(|basis| {
            let by_caps = self
                .flows()
                .map(|flow| self.cap(flow, basis) / weights[flow]);
            let by_resources = self.total_costs(basis, weights).into_iter().map(f64::recip);
            by_caps.chain(by_resources).fold(f64::INFINITY, f64::min)
        })?;
        let full_on = |basis| {
            let costs = self.resources.iter().zip(self.total_costs(basis, weights));
            let full = costs.filter(|(_, cost)| is_full(cost * rate.on(basis).gb_per_s()));
            Vec::from_iter(full.map(|(&resource, _)| resource))
        };
        let mut full = full_on(basis);
        // A cap on a flow leaves every resource some room.
        if full.is_empty() {
            full = full_on(Basis::Nominal);
        }
        Some(Lockstep { rate, full })
    }

    /// The most that can pass if any split between the groups will do. Each `group_size` flows in
    /// a row are a group, which runs in lockstep and counts once.
    pub fn throughput(&self, basis: Basis, group_size: usize) -> Bandwidth {
        let costs = self.costs(basis);
        let mut constraints = self.resources.len();
        let mut groups: Vec<Costs> = Vec::new();
        for first in self.flows().step_by(group_size) {
            let flows = first..first + group_size;
            let mut group = costs[flows.clone()].concat();
            let cap = flows
                .map(|flow| self.cap(flow, basis))
                .fold(f64::INFINITY, f64::min);
            if cap.is_finite() {
                group.push((constraints, 1.0 / cap));
                constraints += 1;
            }
            groups.push(group);
        }
        Bandwidth::from_gb_per_s(packing::maximise(&groups, constraints).total)
    }

    fn flows(&self) -> std::ops::Range<usize> {
        0..self.routes.len()
    }

    /// The resources of known capacity that carry a flow's data.
    fn resources_of(&self, flow: usize) -> impl Iterator<Item = usize> {
        self.forward_charges(flow).map(|charge| charge.resource)
    }

    fn forward_charges(&self, flow: usize) -> impl Iterator<Item = &Charge> {
        self.charges[flow]
            .iter()
            .filter(|charge| charge.backward.is_none())
    }

    fn costs(&self, basis: Basis) -> Vec<Costs> {
        let of_flow = |charges: &Vec<Charge>| {
            let costs = charges
                .iter()
                .map(|charge| (charge.resource, charge.cost(basis)));
            costs.filter(|(_, cost)| *cost > 0.0).collect()
        };
        self.charges.iter().map(of_flow).collect()
    }

    /// For each resource: the share of it that the flows take at a common rate of 1 GB/s.
    fn total_costs(&self, basis: Basis, weights: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.resources.len()];
        for (charges, weight) in self.charges.iter().zip(weights) {
            for charge in charges {
                totals[charge.resource] += charge.cost(basis) * weight;
            }
        }
        totals
    }

    /// In GB/s: what `flow_caps` allows a flow.
    fn cap(&self, flow: usize, basis: Basis) -> f64 {
        if basis == Basis::Nominal {
            return f64::INFINITY;
        }
        let route = self.routes[flow];
        let mut cap = f64::INFINITY;
        for (_, stated) in stated_caps(self.graph, route, self.traffic) {
            cap = cap.min(stated.gb_per_s() * self.relative_range(route).on(basis));
        }
        let penalty = peer_penalty(self.graph, route, self.traffic)
            .or_else(|| one_pool_penalty(self.graph, route, self.traffic));
        if let Some(penalty) = penalty {
            let alone = self
                .forward_charges(flow)
                .map(|charge| 1.0 / charge.cost(basis));
            cap = cap.min(alone.fold(f64::INFINITY, f64::min) * penalty.on(basis));
        }
        cap
    }

    /// A stated cap is one number, so it borrows the range of the route's first link.
    fn relative_range(&self, route: &Route) -> Factor {
        match route
            .steps
            .iter()
            .find(|step| step.resource.link().is_some())
        {
            Some(step) => step
                .resource
                .efficiency(self.graph, self.traffic, step.mode)
                .centred_on(1.0),
            None => Factor::ONE,
        }
    }
}

fn charges_of(
    graph: &Graph,
    route: &Route,
    traffic: Traffic,
    positions: &FastMap<Resource, usize>,
) -> Vec<Charge> {
    let mut charges = Vec::with_capacity(2 * route.steps.len());
    for step in &route.steps {
        let Some(capacity) = step.resource.capacity(graph) else {
            continue;
        };
        let nominal_cost = step.share / capacity.gb_per_s();
        let efficiency = step.resource.efficiency(graph, traffic, step.mode);
        let resource = positions[&step.resource];
        charges.push(Charge {
            resource,
            nominal_cost,
            efficiency,
            backward: None,
        });
        let duplex = step.resource.duplex(graph, traffic, step.mode);
        if duplex != Factor::ONE
            && let Some(&resource) = positions.get(&step.resource.reversed(graph))
        {
            charges.push(Charge {
                resource,
                nominal_cost,
                efficiency,
                backward: Some(duplex),
            });
        }
    }
    charges
}

fn is_full(used: f64) -> bool {
    used >= 1.0 - ROUNDING
}

/// From a solver's rate in GB/s on each basis. `None` if that is unlimited.
pub fn figure_of(mut rate: impl FnMut(Basis) -> f64) -> Option<Figure> {
    let figure = Figure::from_fn(|basis| Bandwidth::from_gb_per_s(rate(basis)));
    figure.nominal.gb_per_s().is_finite().then_some(figure)
}
