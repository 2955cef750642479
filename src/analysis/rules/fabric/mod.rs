//! What is wrong in a dump of a fabric. These rules look at the whole dump and not at a node, and
//! say for each finding which cables to work on.

pub(super) mod adapter_missing;
pub(super) mod cable_differs;
mod cut_off;
mod fault;
pub(super) mod link_slow;
pub mod plan;
pub(super) mod rail_miscabled;
mod unseen;
pub(super) mod uplinks_missing;

pub use fault::{Fault, Socket, Task};

use rustc_hash::FxHashSet;

use super::{Finding, Rule};
use crate::model::fabric::Fabric;
use crate::model::fabric_shape::Shape;
use plan::Comparison;

/// Those that need no plan.
pub const RULES_OF_A_DUMP: [&Rule; 4] = [
    &link_slow::RULE,
    &rail_miscabled::RULE,
    &uplinks_missing::RULE,
    &adapter_missing::RULE,
];

/// The worst first.
pub fn findings(fabric: &Fabric) -> Vec<Finding> {
    let faults = faults(fabric, &Shape::of(fabric), None);
    faults.into_iter().map(|fault| fault.finding).collect()
}

/// Errors before warnings, and then by the bandwidth at stake.
pub fn faults(fabric: &Fabric, shape: &Shape, plan: Option<&Comparison>) -> Vec<Fault> {
    if !fabric.shows_cables() {
        return Vec::new();
    }
    let mut faults = link_slow::check(fabric, shape, plan);
    faults.extend(adapter_missing::check(fabric, shape));
    faults.extend(uplinks_missing::check(fabric, shape));
    faults.extend(rail_miscabled::check(fabric, shape));
    if let Some(plan) = plan {
        let mut differences = cable_differs::check(fabric, plan);
        drop_repeated_tasks(&faults, &mut differences);
        faults.extend(differences);
    }
    faults.sort_by(|a, b| {
        let by_level = a.finding.rule.level.cmp(&b.finding.rule.level);
        by_level.then(b.at_stake.total_cmp(&a.at_stake))
    });
    faults
}

/// A plan shows again what the other rules found without it, and that is no more work.
fn drop_repeated_tasks(found: &[Fault], differences: &mut [Fault]) {
    let tasks = found.iter().flat_map(|fault| &fault.tasks);
    let sockets = tasks
        .map(|task| &task.from)
        .filter(|it| !it.port.is_empty());
    let known: FxHashSet<&Socket> = sockets.collect();
    let is_new = |task: &Task| !known.contains(&task.from) && !known.contains(&task.to);
    for fault in differences {
        fault.tasks.retain(is_new);
    }
}
