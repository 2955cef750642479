//! The JSON of `topo diff`.

use schemars::JsonSchema;
use serde::Serialize;

use super::bound::Bound;
use super::check::Check;
use super::job::JobRow;
use super::{ByMetric, MetricValue, Number};
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::question::diff::ratios::{PRICED, per_price, ratio};
use crate::analysis::question::diff::{self, Comparison, Unshown};
use crate::analysis::question::overview::Overview;
use crate::report::diff::cables;
use crate::report::diff::hardware::{self, Worded};

/// Systems side by side. Each after the first is compared with the first.
#[derive(Serialize, JsonSchema)]
pub struct Diff {
    /// As they were named.
    systems: Vec<String>,
    /// Whether the hardware of some two systems is known to differ. Names and prices do not count.
    differs: bool,
    /// With `--spec`, each of its jobs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<JobRow>,
    /// With a `--spec` that has requirements, what `check` says of the systems.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    check: Option<Check>,
    metrics: ByMetric<MetricRow>,
    changes: Vec<Change>,
    renames: Vec<Rename>,
    /// Where all else agrees: NICs, as `what`, whose cable goes to a switch of another name.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    moved_cables: Vec<Change>,
    /// Between two fabric dumps: each cable that only one has, or that runs at another rate.
    #[serde(skip_serializing_if = "Vec::is_empty", default)]
    cables: Vec<Change>,
    not_compared: Vec<NotCompared>,
    /// Systems of which every two match in all that both show; the largest group first.
    groups: Vec<Vec<String>>,
    /// Systems in which no difference was found, but whose wiring was too hard to compare.
    undecided: Vec<String>,
    /// For each group after the first, a pair that keeps it apart from the first.
    between_groups: Vec<Pair>,
    /// What could not be compared between some two systems of one group.
    not_compared_in_groups: Vec<String>,
}

/// Two systems that do not match.
#[derive(Serialize, JsonSchema)]
struct Pair {
    /// In the first group.
    before: String,
    after: String,
    /// Empty if the wiring was too hard to compare.
    changes: Vec<Change>,
    not_compared: Vec<String>,
}

/// One metric, with an entry for each system.
#[derive(Serialize, JsonSchema)]
struct MetricRow {
    /// Of a bandwidth, the nominal figure.
    values: Vec<Option<MetricValue>>,
    /// How each value stands to the true one; null where it is exact or missing.
    bounds: Vec<Option<Bound>>,
    /// Each over the first.
    ratios: Vec<Option<Number>>,
    /// The total over all GPUs for each 1000 of the price; only for some bandwidths.
    #[serde(skip_serializing_if = "Option::is_none")]
    per_1000_of_price: Option<Vec<Option<Number>>>,
}

/// A difference in hardware, in words.
#[derive(Serialize, JsonSchema)]
struct Change {
    system: String,
    what: String,
    /// In the system that it is compared with.
    before: String,
    after: String,
}

/// The same device or interface under another name.
#[derive(Serialize, JsonSchema)]
struct Rename {
    system: String,
    /// In the first system.
    before: String,
    after: String,
}

/// Something that one side or both do not show.
#[derive(Serialize, JsonSchema)]
struct NotCompared {
    system: String,
    what: String,
}

impl Diff {
    /// `labels` name the systems as the user did.
    pub fn new(diff: &diff::Diff, labels: &[String]) -> Self {
        let members =
            |group: &Vec<usize>| group.iter().map(|&index| labels[index].clone()).collect();
        let mut json = Self {
            systems: labels.to_vec(),
            differs: diff.differs(),
            jobs: diff.jobs.iter().map(JobRow::from).collect(),
            check: diff.check.as_ref().map(Check::from),
            metrics: ByMetric::from_fn(|id| MetricRow::new(id, &diff.systems)),
            changes: Vec::new(),
            renames: Vec::new(),
            moved_cables: Vec::new(),
            cables: Vec::new(),
            not_compared: Vec::new(),
            groups: diff.groups.iter().map(members).collect(),
            undecided: Vec::new(),
            between_groups: diff
                .odd_ones
                .iter()
                .map(|pair| Pair::new(pair, labels))
                .collect(),
            not_compared_in_groups: in_words(&diff.unshown_in_groups),
        };
        for (label, comparison) in labels[1..].iter().zip(&diff.comparisons) {
            json.add(label, comparison);
        }
        json
    }

    fn add(&mut self, label: &str, comparison: &Comparison) {
        let system = || label.to_owned();
        self.changes.extend(changes(label, comparison));
        for diff::Rename { before, after } in comparison.renames.iter().cloned() {
            self.renames.push(Rename {
                system: system(),
                before,
                after,
            });
        }
        for [what, before, after] in comparison.cables.iter().map(cables::cells) {
            self.cables.push(Change {
                system: system(),
                what,
                before,
                after,
            });
        }
        for diff::MovedCable { nic, before, after } in comparison.moved_cables.iter().cloned() {
            self.moved_cables.push(Change {
                system: system(),
                what: nic,
                before,
                after,
            });
        }
        for &unshown in &comparison.not_compared {
            let what = hardware::unshown(unshown);
            self.not_compared.push(NotCompared {
                system: system(),
                what,
            });
        }
        if comparison.is_undecided {
            self.undecided.push(system());
        }
    }
}

impl Pair {
    fn new(pair: &diff::Pair, labels: &[String]) -> Self {
        Self {
            before: labels[pair.before].clone(),
            after: labels[pair.after].clone(),
            changes: changes(&labels[pair.after], &pair.comparison),
            not_compared: in_words(&pair.comparison.not_compared),
        }
    }
}

fn changes(label: &str, comparison: &Comparison) -> Vec<Change> {
    let change = |Worded {
                      what,
                      before,
                      after,
                  }| Change {
        system: label.to_owned(),
        what,
        before,
        after,
    };
    comparison
        .changes
        .iter()
        .map(hardware::worded)
        .map(change)
        .collect()
}

fn in_words(unshown: &[Unshown]) -> Vec<String> {
    unshown.iter().copied().map(hardware::unshown).collect()
}

impl MetricRow {
    fn new(id: MetricId, systems: &[Overview]) -> Self {
        let value = |system: &Overview| system.metrics.get(id).map(|metric| metric.reading.into());
        let bound = |system: &Overview| Bound::of(system.metrics.get(id)?.certainty);
        let ratio = |system| ratio(id, &systems[0], system).map(Number::from);
        let priced = |system| per_price(system, id).map(Number::from);
        Self {
            values: systems.iter().map(value).collect(),
            bounds: systems.iter().map(bound).collect(),
            ratios: systems.iter().map(ratio).collect(),
            per_1000_of_price: PRICED
                .contains(&id)
                .then(|| systems.iter().map(priced).collect()),
        }
    }
}
