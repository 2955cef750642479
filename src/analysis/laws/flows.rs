//! Flows that run together, and the metrics of single machines.

use proptest::collection::vec;
use proptest::prelude::*;

use super::random::machine;
use super::support::{build, config, figures, is_at_most, is_near};
use crate::analysis::figures::metrics::{MetricId, Metrics};
use crate::analysis::question::diff::diff;
use crate::analysis::traffic::contention::FlowSet;
use crate::analysis::traffic::resource::{Resource, Traffic};
use crate::analysis::traffic::route::{Route, Router};
use crate::model::{DeviceId, Graph, Kind, NodeId, System};
use crate::units::Basis;

fn routes(graph: &Graph, picks: &[(usize, usize)]) -> Vec<Route> {
    let kinds = [Kind::Gpu, Kind::Cpu, Kind::Nic].into_iter();
    let ends: Vec<DeviceId> = kinds.flat_map(|kind| graph.devices(kind)).collect();
    let router = Router::new(graph);
    let route = |(a, b): &(usize, usize)| router.route(ends[a % ends.len()], ends[b % ends.len()]);
    picks.iter().filter_map(route).collect()
}

/// The solver's own rates, before a `Figure` puts them in order.
fn raw_rates(graph: &Graph, routes: &[Route], basis: Basis) -> Vec<f64> {
    let flows = FlowSet::new(graph, routes, Traffic::Copy);
    flows
        .fair_rates(basis, &vec![f64::INFINITY; routes.len()])
        .rates
}

/// From 0 to 1 of its nominal capacity, which a flow's efficiency does not raise.
fn share_used(graph: &Graph, routes: &[Route], rates: &[f64], resource: Resource) -> f64 {
    let Some(capacity) = resource.capacity(graph) else {
        return 0.0;
    };
    let mut carried = 0.0;
    for (route, rate) in routes.iter().zip(rates) {
        let steps = route.steps.iter().filter(|step| step.resource == resource);
        carried += steps.map(|step| step.share * rate).sum::<f64>();
    }
    carried / capacity.gb_per_s()
}

fn assert_max_min_fair(graph: &Graph, routes: &[Route]) {
    let rates = raw_rates(graph, routes, Basis::Nominal);
    for (route, &rate) in routes.iter().zip(&rates) {
        let holds_it = |resource: Resource| {
            let mut rivals = routes.iter().zip(&rates);
            let is_the_fastest = rivals.all(|(other, &its)| {
                is_at_most(its, rate) || other.resources().all(|used| used != resource)
            });
            is_the_fastest && is_near(share_used(graph, routes, &rates, resource), 1.0)
        };
        assert!(route.resources().any(holds_it), "a flow could be faster");
    }
}

fn assert_every_resource_has_room(graph: &Graph, routes: &[Route]) {
    for basis in [Basis::Nominal, Basis::High, Basis::Expected, Basis::Low] {
        let rates = raw_rates(graph, routes, basis);
        for resource in routes.iter().flat_map(Route::resources) {
            assert!(is_at_most(share_used(graph, routes, &rates, resource), 1.0));
        }
    }
}

fn assert_bases_are_in_order(graph: &Graph, route: &Route) {
    let bases = [Basis::Low, Basis::Expected, Basis::High, Basis::Nominal];
    let rates = bases.map(|basis| raw_rates(graph, std::slice::from_ref(route), basis)[0]);
    assert!(
        rates[0] > 0.0 && rates.is_sorted_by(|a, b| is_at_most(*a, *b)),
        "{rates:?}"
    );
    assert!(
        rates[1] < rates[3],
        "no link is expected to reach its line rate"
    );
}

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn rates_fit_every_resource_and_are_max_min_fair(
        machine in machine(),
        picks in vec((0..12usize, 0..12usize), 1..10),
    ) {
        let graph = &build(&machine.toml()).local_view(NodeId(0));
        let routes = routes(graph, &picks);
        assert_every_resource_has_room(graph, &routes);
        assert_max_min_fair(graph, &routes);
        for route in &routes {
            assert_bases_are_in_order(graph, route);
        }
    }

    #[test]
    fn both_ways_are_at_most_twice_one(machine in machine()) {
        // With all GPUs at once, the way back can slow a rival and so leave this one more.
        let at_once = [MetricId::HostToGpuAll, MetricId::GpuToNetworkAll];
        for (id, metric) in Metrics::of(&build(&machine.toml())).iter() {
            if let Some((one, both)) = metric.figure().zip(metric.bidirectional()) {
                let is_too_high = (one.nominal * 2.0).below(both.nominal);
                prop_assert!(!is_too_high || at_once.contains(&id), "{id}");
            }
        }
    }

    #[test]
    #[ignore = "slow: .ci/run runs it"]
    fn names_and_order_change_no_figure(machine in machine()) {
        let [plain, disguised] = [machine.toml(), machine.disguised_toml()].map(|it| build(&it));
        prop_assert_eq!(figures(&Metrics::of(&plain)), figures(&Metrics::of(&disguised)));
        prop_assert!(!diff(&[&plain, &disguised]).differs());
    }

    #[test]
    fn symmetry_changes_no_figure(machine in machine()) {
        let [with, without] = [true, false].map(|use_symmetry| {
            Metrics::of(&System { use_symmetry, ..build(&machine.toml()) })
        });
        prop_assert_eq!(figures(&with), figures(&without));
    }
}
