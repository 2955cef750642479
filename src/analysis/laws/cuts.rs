//! The quick searches, and every algorithm, against a search of every cut.

use itertools::Itertools;
use proptest::prelude::*;

use super::random::{cluster, fabric, machine};
use super::support::{
    EveryCut, PlainCut, build, ceilings, config, is_at_most, is_near, model, plan,
};
use crate::analysis::figures::metrics::{MetricId, Metrics};
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::cut::TrafficGraph;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::analysis::traffic::route::Router;
use crate::model::{DeviceId, Kind, Named, NodeId, Operation, Scope, System};

/// One maximum flow for each set of GPUs, with nothing folded.
fn every_cut(system: &System) -> EveryCut {
    let nodes: Vec<NodeId> = system.node_ids().collect();
    let graph = &system.view(&nodes, Scope::NamedRoutes);
    let gpus: Vec<DeviceId> = graph.devices(Kind::Gpu).collect();
    let domains = GpuSet::All.domains(system).len();
    let traffic = TrafficGraph::new(&Router::new(graph), gpus.clone(), domains);
    let mut cuts = Vec::new();
    for size in 1..=gpus.len() / 2 {
        for set in gpus.iter().copied().combinations(size) {
            let cut = traffic.separate(&set).expect("every link has a rate");
            let capacity = cut.capacity().gb_per_s();
            cuts.extend([size, gpus.len() - size].map(|inside| PlainCut { capacity, inside }));
        }
    }
    let gpus = gpus.len();
    EveryCut { gpus, cuts }
}

#[track_caller]
fn assert_right_or_marked(what: &str, found: f64, certainty: Certainty, right: f64) {
    assert!(is_at_most(right, found), "{what} is {found}, below {right}");
    assert!(
        is_near(found, right) || certainty.may_be_lower(),
        "{what} is {found}, not {right}, and is not marked"
    );
}

/// Returns whether all were searched in full.
fn assert_ceilings(system: &System, truth: &EveryCut) -> bool {
    let mut are_exact = true;
    let model = model(system);
    for &operation in Operation::ALL {
        let ceiling = model.ceiling(operation).unwrap();
        let (found, mut right) = (ceiling.busbw.gb_per_s(), truth.limit(operation));
        if operation == Operation::AllReduce {
            // Without switches that reduce, it is held to less than any one cut allows.
            right = right.min(found);
        }
        assert_right_or_marked(operation.name(), found, ceiling.certainty, right);
        are_exact &= ceiling.certainty.is_searched_in_full();
    }
    are_exact
}

/// Returns whether it was searched in full.
fn assert_bisection(system: &System, truth: &EveryCut) -> bool {
    let metrics = Metrics::of(system);
    let bisection = metrics.get(MetricId::Bisection).unwrap();
    let found = bisection.figure().unwrap().nominal.gb_per_s();
    assert_right_or_marked("bisection", found, bisection.certainty, truth.bisection());
    bisection.certainty.is_searched_in_full()
}

fn assert_no_algorithm_beats_a_cut(system: &System, truth: &EveryCut) {
    let model = model(system);
    for &operation in Operation::ALL {
        let ceiling = model.ceiling(operation).unwrap().busbw.gb_per_s();
        let limit = truth.limit(operation).min(ceiling);
        for (algorithm, rate) in model.algorithms(operation) {
            let busbw = rate.figure.nominal.gb_per_s();
            assert!(
                is_at_most(busbw, limit) || rate.certainty.may_be_lower(),
                "{operation} by {algorithm} gets {busbw}, above {limit}"
            );
        }
    }
}

/// With the search of every split all is exact. Without it, what is not exact is marked.
fn assert_on_both_sides_of_the_budget(system: &System, truth: &EveryCut) {
    let check = || {
        assert_no_algorithm_beats_a_cut(system, truth);
        assert_ceilings(system, truth) & assert_bisection(system, truth)
    };
    assert!(check(), "a small system is searched in full");
    Budget::EverySplit.with_limit(0, check);
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn on_a_fabric_the_search_finds_the_worst_cut(fabric in fabric()) {
        assert_on_both_sides_of_the_budget(&build(&fabric.toml()), &fabric.every_cut());
    }

    #[test]
    fn where_no_switch_reduces_all_reduce_is_held_to_what_the_gpus_can_send(fabric in fabric()) {
        let right = fabric.every_cut().limit(Operation::AllReduce).min(fabric.mean_way_out());
        let ceiling = model(&build(&fabric.toml())).ceiling(Operation::AllReduce).unwrap();
        assert_right_or_marked("all-reduce", ceiling.busbw.gb_per_s(), ceiling.certainty, right);
    }

    #[test]
    #[ignore = "slow: .ci/run runs it"]
    fn in_a_cluster_the_search_finds_the_worst_cut(cluster in cluster()) {
        let system = cluster.plan().build().unwrap();
        let truth = every_cut(&system);
        assert_on_both_sides_of_the_budget(&system, &truth);
        Budget::GatherClasses.with_limit(0, || assert_ceilings(&system, &truth));
        Budget::TreeSites.with_limit(0, || assert_bisection(&system, &truth));
        Budget::UnfoldedGpus.with_limit(0, || assert_bisection(&system, &truth));
    }

    #[test]
    fn no_algorithm_beats_a_cut_on_any_server(machine in machine(), nodes in 1..3usize) {
        let system = plan(&machine.toml()).replicated(nodes).unwrap().build().unwrap();
        prop_assume!(system.total_gpus() <= 10);
        let truth = every_cut(&system);
        assert_no_algorithm_beats_a_cut(&system, &truth);
        prop_assert!(assert_ceilings(&system, &truth));
    }
}

#[test]
fn no_cut_is_below_what_routes_carry_across_a_mesh_of_sockets() {
    for gpus in [32, 36] {
        let text = format!(
            "[[cpu]]\nid = 'cpu[0-3]'\n[[gpu]]\nid = 'gpu[0-{last}]'\n\
             [[link]]\nfrom = 'gpu[0-{last}]'\nto = 'cpu[0-3]'\ntype = 'PCIe 5.0 x16'\n\
             [[link]]\nfrom = 'cpu[0-3]'\nto = 'cpu[0-3]'\ntype = 'UPI 16 GT/s'\npattern = 'all'",
            last = gpus - 1
        );
        let ceiling = model(&build(&text)).ceiling(Operation::AllToAll).unwrap();
        // One link of 38.4 GB/s carries all pairs between two sockets.
        let routed = 38.4 / f64::from(gpus / 4 * gpus / 4) * f64::from(gpus - 1);
        assert!(is_at_most(routed, ceiling.busbw.gb_per_s()), "{gpus} GPUs");
    }
}

#[test]
fn a_reducing_switch_that_nothing_reaches_lifts_no_ceiling() {
    let cluster = "[[node]]\nid = 'n[0-3]'\ntopology = 'dgx-h100'\n";
    let spare = format!("{cluster}[[network_switch]]\nid = 'spare'\nsharp = true");
    assert_eq!(ceilings(&build(cluster)), ceilings(&build(&spare)));
}
