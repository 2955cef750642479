//! On each side of a budget, a figure is the same or is marked on the side where the truth lies.
//! The budgets of the cut search have laws of their own, in `cuts` and `clusters`.

use std::collections::BTreeSet;

use super::support::{build, is_at_most, is_near, plan};
use crate::analysis::figures::metrics::{MetricId, Metrics};
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Search;
use crate::analysis::what_if::faults::{Faults, faults};

/// `beyond` is what the metric's certainty must say once the budget is down to `limit`.
#[track_caller]
fn assert_marked(text: &str, id: MetricId, limit: usize, beyond: Search) {
    let (Search::AtMost(budget) | Search::AtLeast(budget)) = beyond else {
        panic!("{beyond:?} is no bound");
    };
    let measure = || {
        let metrics = Metrics::of(&build(text));
        let metric = metrics.get(id).unwrap();
        let expected = metric.figure().unwrap().expected.gb_per_s();
        (expected, metric.certainty.search)
    };
    let (right, within) = measure();
    let (found, search) = budget.with_limit(limit, measure);
    assert_eq!((within, search), (Search::Exact, beyond));
    match beyond {
        Search::AtMost(_) => assert!(is_at_most(right, found), "{found} is below {right}"),
        _ => assert!(is_at_most(found, right), "{found} is above {right}"),
    }
}

/// GPUs without peer-to-peer, in fours under PCIe switches of one CPU.
fn staged(gpus: usize) -> String {
    let (last_gpu, last_switch) = (gpus - 1, gpus / 4 - 1);
    format!(
        "[[cpu]]\nid = 'cpu0'\nmemory_bandwidth = '100 GB/s'\n\
         [[gpu]]\nid = 'gpu[0-{last_gpu}]'\np2p = false\n\
         [[pcie_switch]]\nid = 'sw[0-{last_switch}]'\n\
         [[link]]\nfrom = 'gpu[0-{last_gpu}]'\nto = 'sw[0-{last_switch}]'\ntype = 'PCIe 4.0 x16'\n\
         [[link]]\nfrom = 'sw[0-{last_switch}]'\nto = 'cpu0'\ntype = 'PCIe 4.0 x16'\n"
    )
}

const MESH: &str = "extends = 'dgx-1-v100'";

#[test]
fn pairs_and_halves_that_are_not_routed_give_an_upper_bound() {
    let (text, at_most) = (staged(16), Search::AtMost);
    assert_marked(&text, MetricId::AllToAll, 15, at_most(Budget::AllPairs));
    assert_marked(
        &text,
        MetricId::Bisection,
        15,
        at_most(Budget::RoutedHalves),
    );
    assert_marked(&text, MetricId::Bisection, 0, at_most(Budget::EverySplit));
}

#[test]
fn an_all_to_all_does_not_rise_with_the_sixty_fifth_gpu() {
    let [fewer, more] = [64, 68].map(|gpus| {
        let metrics = Metrics::of(&build(&staged(gpus)));
        metrics
            .figure(MetricId::AllToAll)
            .unwrap()
            .nominal
            .gb_per_s()
    });
    // Each byte is written to and read from a memory of 100 GB/s.
    assert!(is_near(fewer, 50.0 / 64.0) && is_near(more, 50.0 / 68.0));
}

#[test]
fn rings_that_were_not_all_tried_give_a_lower_bound() {
    let (id, at_least) = (MetricId::AllGather, Search::AtLeast);
    assert_marked(MESH, id, 1, at_least(Budget::RingPacking));
    assert_marked(MESH, id, 4, at_least(Budget::RingSearch));
    let no_ring_closes = format!("{MESH}\nfail = ['gpu[5-7]']");
    assert_marked(&no_ring_closes, id, 1, at_least(Budget::RingStarts));
}

#[test]
fn tied_halves_that_were_not_all_compared_give_an_upper_bound() {
    let beyond = Search::AtMost(Budget::TiedSplits);
    let text = "extends = 'direct-attach-gen5'";
    assert_marked(text, MetricId::Bisection, 1, beyond);
}

#[test]
fn nodes_whose_own_traffic_was_not_all_routed_over_the_network_give_an_upper_bound() {
    let text = "[[node]]\nid = 'n[0-1]'\ntopology = 'l40s-2-2-8'";
    let beyond = Search::AtMost(Budget::NetworkedClasses);
    assert_marked(text, MetricId::AllGather, 0, beyond);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn failures_that_were_not_each_tried_are_an_estimate_with_the_same_members() {
    let text = "fail = ['n0/nic0', 'n1/nic3']\n[[node]]\nid = 'n[0-2]'\ntopology = 'dgx-1-v100'";
    let run = || faults(&plan(text), &[], &|_, _| ()).unwrap();
    let (each, fewer) = (run(), Budget::Failures.with_limit(0, run));
    assert!(each.certainty.is_searched_in_full() && !fewer.certainty.is_searched_in_full());
    let members = |faults: &Faults| {
        let groups = faults.groups.iter();
        BTreeSet::from_iter(groups.flat_map(|group| group.failure.members.clone()))
    };
    assert_eq!(members(&each), members(&fewer));
}

#[test]
fn where_two_nodes_meet_only_through_a_third_no_all_to_all_runs_and_a_ring_is_a_bound() {
    let cables =
        |nics, switch| format!("[[link]]\nfrom = '{nics}'\nto = '{switch}'\ntype = 'NDR'\n");
    let mut chain = "[[node]]\nid = 'n[0-2]'\ntopology = 'hgx-h100'\n".to_owned();
    chain += "[[network_switch]]\nid = 's[0-1]'\n";
    chain += &(cables("n0/nic[0-7]", "s0") + &cables("n1/nic[0-3]", "s0"));
    chain += &(cables("n2/nic[0-7]", "s1") + &cables("n1/nic[4-7]", "s1"));
    for (text, they_meet) in [(chain.clone(), false), (chain + &cables("s0", "s1"), true)] {
        let metrics = Metrics::of(&build(&text));
        let all_to_all = metrics.figure(MetricId::AllToAll).unwrap();
        assert_eq!(all_to_all.nominal.gb_per_s() > 0.0, they_meet);
        let ring = metrics.get(MetricId::AllGather).unwrap();
        assert_eq!(ring.certainty.is_searched_in_full(), they_meet);
    }
}
