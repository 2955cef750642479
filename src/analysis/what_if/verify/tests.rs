//! Each budget of `verify`, from both sides.

use super::*;
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Search;
use crate::input::Loader;
use crate::input::log::{Pattern, Sum, Test};
use crate::model::NodeId;

fn verified(plan: &Plan, measurements: Vec<Measurement>) -> Result<Verification, Error> {
    let log = Log {
        measurements,
        ..Log::default()
    };
    verify(plan, &log, Vec::new(), &|_, _| {})
}

fn server() -> Plan {
    Loader::default().system("hgx-a100").unwrap()
}

/// The diagnosis of the first figure, which must be the most urgent.
fn diagnosis(figures: &[&str]) -> Diagnosis {
    let measurements = figures.iter().map(|text| stated(text).unwrap()).collect();
    let group = verify(&server(), &Log::default(), measurements, &|_, _| {})
        .unwrap()
        .groups
        .remove(0);
    assert_eq!(group.verdict, Verdict::Low);
    group.diagnosis
}

const SLOW_COPY: &str = "host_to_gpu=12 GB/s one-way";

#[test]
fn faults_that_a_budget_leaves_out_are_owned_up_to() {
    let whole = hypotheses::all(&server().build().unwrap(), NodeId(0));
    assert_eq!(whole.1, Certainty::EXACT);
    for (budget, needed) in [
        (Budget::FaultyNicCounts, 7),
        (Budget::FaultyLinksOfAKind, 10),
        (Budget::FaultyGpus, 8),
        (Budget::FaultyLinksInABundle, 2),
        (Budget::FaultyNvSwitches, 6),
    ] {
        let listed = |limit| {
            budget.with_limit(limit, || {
                hypotheses::all(&server().build().unwrap(), NodeId(0))
            })
        };
        let (enough, certainty) = listed(needed);
        assert_eq!(
            (enough.len(), certainty),
            (whole.0.len(), Certainty::EXACT),
            "{budget:?}"
        );
        let (fewer, certainty) = listed(needed - 1);
        assert!(fewer.len() < enough.len(), "{budget:?}");
        assert_eq!(certainty, Certainty::at_least(budget));
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_diagnosis_is_marked_when_not_every_place_was_tried() {
    let whole = diagnosis(&[SLOW_COPY]);
    let partial = Budget::FaultyLinksOfAKind.with_limit(2, || diagnosis(&[SLOW_COPY]));
    assert_eq!(whole.certainty, Certainty::EXACT);
    assert_eq!(
        partial.certainty,
        Certainty::at_least(Budget::FaultyLinksOfAKind)
    );
    assert!(partial.causes[0].devices.len() < whole.causes[0].devices.len());
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_diagnosis_is_marked_when_it_was_held_against_only_some_results() {
    // The second figure rules out every slow slot and uplink.
    let figures = [SLOW_COPY, "host_to_gpu=25 GB/s one-way"];
    let whole = Budget::Witnesses.with_limit(2, || diagnosis(&figures));
    let sampled = Budget::Witnesses.with_limit(1, || diagnosis(&figures));
    assert_eq!(whole.certainty, Certainty::EXACT);
    assert_eq!(
        sampled.certainty.search,
        Search::Estimate(Budget::Witnesses)
    );
    assert!(whole.causes.len() < sampled.causes.len());
}

#[test]
fn a_gpu_past_the_nodes_that_can_be_shown_is_refused_as_such() {
    let cluster = server().replicated(6).unwrap();
    let copy_to = |gpu| {
        let test = Test::Copy {
            pattern: Pattern::Host {
                gpu,
                to_gpu: true,
                with: 1,
            },
            sum: Sum::OneWay,
            by_kernel: false,
            gpus: [].into(),
        };
        Measurement::new("copy", test, Bandwidth::from_gb_per_s(25.0), None)
    };
    let run = |limit| {
        Budget::LoggedNodes.with_limit(limit, || {
            verified(&cluster, [16, 24, 40].map(copy_to).into())
        })
    };
    assert_eq!(
        run(3).unwrap().groups[0].subjects,
        ["n2/gpu0", "n3/gpu0", "n5/gpu0"].map(|name| Subject::Device(name.to_owned()))
    );
    let error = run(2).unwrap_err().to_string();
    assert!(error.contains("past the limit of 2 nodes"), "{error}");
}

#[test]
fn explain_knows_each_finding() {
    use crate::analysis::question::explain::{Entry, explain};
    use crate::model::Named;

    for &name in evidence::LogRule::NAMES {
        assert!(
            matches!(explain(name), Ok(Entry::Rule(rule)) if rule.name == name),
            "{name}"
        );
    }
}
