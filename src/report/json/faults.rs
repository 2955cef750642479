//! The JSON of `topo faults`.

use schemars::JsonSchema;
use serde::Serialize;

use super::advise::Effect;
use super::bound::Bound;
use super::figure::Names;
use super::job::JobEffect;
use super::metric::Metrics;
use crate::analysis::what_if::faults::{self, FaultGroup, LostWay};
use crate::input::Action;
use crate::model::Named;
use crate::report::change;

/// What each single failure leaves.
#[derive(Serialize, JsonSchema)]
pub struct Faults {
    /// Of the healthy system.
    metrics: Metrics,
    /// The worst first.
    faults: Vec<Fault>,
    /// `estimate` where other members of a fault may leave other figures than its first.
    bound: Option<Bound>,
}

/// Failures of one kind that leave the same figures.
#[derive(Serialize, JsonSchema)]
struct Fault {
    /// The kind of device or link.
    what: String,
    /// The devices or links. In a cluster, those of one node of each kind.
    members: Vec<String>,
    /// The value for `--set` that fails the first member, if it is one of several parallel links.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    set: Vec<String>,
    /// The value for `--fail` that fails any other first member.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fail: Vec<String>,
    /// The ways that are gone altogether.
    cut_off: Vec<CutOff>,
    /// Null where no bandwidth falls.
    worst_loss: Option<Effect>,
    /// With `--spec`, what it does to each job. The worst of those then decides the order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    jobs: Vec<JobEffect>,

    /// With the first member failed.
    metrics: Metrics,
}

/// A way that is gone altogether.
#[derive(Serialize, JsonSchema)]
struct CutOff {
    /// As in `topo list metrics`.
    metric: &'static str,
    /// The GPUs, or pairs of them, that lose it. Of nodes that are alike, only the first is named.
    devices: Names,
    /// How many GPUs lose it, in all nodes; null where `devices` are pairs.
    gpus: Option<usize>,
}

impl From<&faults::Faults> for Faults {
    fn from(faults: &faults::Faults) -> Self {
        Self {
            metrics: Metrics::from(&faults.healthy),
            faults: faults.groups.iter().map(Fault::from).collect(),
            bound: Bound::of(faults.certainty),
        }
    }
}

impl From<&FaultGroup> for Fault {
    fn from(group: &FaultGroup) -> Self {
        let changes = std::slice::from_ref(&group.failure.change);
        Self {
            what: group.failure.what.to_string(),
            jobs: group.jobs.iter().map(JobEffect::from).collect(),
            members: group.failure.members.clone(),
            set: change::values_of(Action::Set, changes),
            fail: change::values_of(Action::Fail, changes),
            cut_off: group.cut_off.iter().map(CutOff::from).collect(),
            worst_loss: group.losses.first().map(Effect::from),
            metrics: Metrics::from(&group.metrics),
        }
    }
}

impl From<&LostWay> for CutOff {
    fn from(lost: &LostWay) -> Self {
        Self {
            metric: lost.metric.name(),
            devices: Names::from(&lost.no_route),
            gpus: (!lost.stranded.is_empty()).then(|| lost.count()),
        }
    }
}
