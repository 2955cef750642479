//! Folding, remembering and the order of a file change nothing, and damage raises nothing.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::random::cluster;
use super::support::{ceilings, config, figures, is_at_most, is_near, plan};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::{MetricId, Metrics};
use crate::analysis::question::diff::diff;
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::route::Router;
use crate::analysis::traffic::transfer::Transfer;
use crate::input::{Action, Change, Edit, Plan};
use crate::model::{DeviceId, Kind, NodeId, Scope, System};

const NODES: [&str; 3] = ["dgx-1-v100", "hgx-a100", "l40s-2-2-4"];
const LAYOUTS: [&str; 3] = ["ideal", "rail", "fat-tree"];
const DAMAGE: [(Action, &str); 6] = [
    (Action::Fail, "nic0"),
    (Action::Fail, "nic1"),
    (Action::Fail, "gpu2"),
    (Action::Set, "nic1.speed=25Gbps"),
    (Action::Set, "gpu1.memory_bandwidth=200 GB/s"),
    (Action::Set, "gpu0.gpudirect=false"),
];

prop_compose! {
    fn generated_cluster()(
        node in select(&NODES[..]),
        layout in select(&LAYOUTS[..]),
        nodes in 4..8usize,
    ) -> String {
        format!(
            "[[part]]\nid = 'small'\nlike = 'qm9700'\nports = 6\n\
             [[node]]\nid = 'n[0-{}]'\ntopology = '{node}'\n\
             [network]\nlayout = '{layout}'\nswitch = 'small'\noversubscription = 2",
            nodes - 1
        )
    }
}

prop_compose! {
    fn damage()(node in 0..4usize, (action, what) in select(&DAMAGE[..])) -> Change {
        let edit = Edit::flag(action, &format!("n{node}/{what}"));
        edit.requests().remove(0).unwrap().change
    }
}

fn nominal(metrics: &Metrics, id: MetricId) -> f64 {
    metrics.figure(id).unwrap().nominal.gb_per_s()
}

/// Of every pair of GPUs in different nodes, routed one by one.
fn slowest_pair(system: &System) -> f64 {
    let nodes: Vec<NodeId> = system.node_ids().collect();
    let graph = &system.view(&nodes, Scope::NamedRoutes);
    let router = Router::new(graph);
    let gpus: Vec<DeviceId> = graph.devices(Kind::Gpu).collect();
    let mut slowest = f64::INFINITY;
    for (&from, &to) in itertools::iproduct!(&gpus, &gpus) {
        if graph.node_of(from) != graph.node_of(to) {
            let transfer = Transfer::of(graph, &[router.pair_flows(from, to)]).unwrap();
            slowest = slowest.min(transfer.one_way.nominal.gb_per_s());
        }
    }
    slowest
}

fn with_and_without_symmetry(plan: &Plan) -> [System; 2] {
    [true, false].map(|use_symmetry| System {
        use_symmetry,
        ..plan.build().unwrap()
    })
}

proptest! {
    #![proptest_config(config(14))]

    #[test]
    #[ignore = "slow: .ci/run runs it"]
    fn symmetry_changes_nothing_in_a_damaged_cluster(
        text in generated_cluster(),
        changes in vec(damage(), 0..3),
    ) {
        let [folded, unfolded] = with_and_without_symmetry(&plan(&text).with(&changes).unwrap());
        prop_assert_eq!(figures(&Metrics::of(&folded)), figures(&Metrics::of(&unfolded)));
        for (with, without) in ceilings(&folded).into_iter().zip(ceilings(&unfolded)) {
            prop_assert!(is_near(with, without));
        }
    }

    #[test]
    #[ignore = "slow: .ci/run runs it"]
    fn what_an_analyzer_remembers_equals_what_a_fresh_one_finds(
        text in generated_cluster(),
        changes in vec(damage(), 1..4),
    ) {
        let mut analyzer = Analyzer::new(plan(&text)).unwrap();
        analyzer.metrics();
        for change in changes {
            analyzer = analyzer.with(&[change]).unwrap();
            let fresh = Metrics::of(analyzer.system());
            prop_assert_eq!(analyzer.metric(MetricId::AllReduce), fresh.get(MetricId::AllReduce));
            prop_assert_eq!(analyzer.metrics(), fresh);
        }
    }
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn the_slowest_pair_is_that_of_all_pairs_or_is_marked(cluster in cluster()) {
        let system = cluster.plan().build().unwrap();
        let right = slowest_pair(&system);
        prop_assert!(is_near(nominal(&Metrics::of(&system), MetricId::NodeToNode), right));
        let quick = Budget::NodePairs.with_limit(0, || Metrics::of(&system));
        let found = nominal(&quick, MetricId::NodeToNode);
        let is_marked = quick.get(MetricId::NodeToNode).unwrap().certainty.may_be_lower();
        prop_assert!(is_near(found, right) || (is_marked && found > right));
    }

    #[test]
    #[ignore = "slow: .ci/run runs it"]
    fn the_order_of_nodes_and_cables_changes_no_figure(cluster in cluster()) {
        let [one, other] = [&cluster, &cluster.reordered()].map(|it| it.plan().build().unwrap());
        prop_assert_eq!(figures(&Metrics::of(&one)), figures(&Metrics::of(&other)));
        prop_assert!(!diff(&[&one, &other]).differs());
    }

    #[test]
    fn a_slower_cable_raises_no_ceiling_and_no_bisection(
        cluster in cluster(),
        cable in any::<usize>(),
    ) {
        let [before, after] = [&cluster, &cluster.slowed(cable)].map(|it| {
            let system = it.plan().build().unwrap();
            let mut limits = ceilings(&system);
            limits.push(nominal(&Metrics::of(&system), MetricId::Bisection));
            limits
        });
        prop_assert!(after.iter().zip(&before).all(|(after, before)| is_at_most(*after, *before)));
    }
}
