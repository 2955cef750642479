//! Changes that a buyer could really make, with parts from the catalog.

mod market;
mod network;
mod nics;
mod pcie;
mod repairs;
mod server;
mod step;

use itertools::Itertools;

pub use step::Step;

use crate::analysis::figures::metrics::MetricId;
use crate::input::{Change, Plan};
use crate::model::{Kind, NodeId, Scope, System};
use server::Server;

#[derive(Debug, Clone)]
pub struct Proposal {
    /// One, or two for a pair of proposals.
    pub steps: Vec<Step>,
    /// In the order in which a file makes them: removals, additions, settings.
    pub changes: Vec<Change>,
    pub purposes: Vec<Purpose>,
}

/// What a proposal is bought for.
#[derive(Debug, Clone, Copy)]
pub struct Purpose {
    pub metric: MetricId,
    /// By what factor the new hardware is faster.
    pub hardware_gain: f64,
}

impl Proposal {
    /// `None` if there is nothing to change.
    fn new(step: Step, changes: Vec<Change>) -> Option<Self> {
        if changes.is_empty() {
            return None;
        }
        Some(Self {
            steps: vec![step],
            changes: in_file_order(changes),
            purposes: Vec::new(),
        })
    }

    fn bought_for(self, metric: MetricId, hardware_gain: f64) -> Self {
        let purposes = vec![Purpose {
            metric,
            hardware_gain,
        }];
        Self { purposes, ..self }
    }

    fn adds_hardware(&self) -> bool {
        self.changes
            .iter()
            .any(|change| matches!(change, Change::Add(_)))
    }

    /// Each proposal that rewires is planned on the present wiring, so two of them do not combine.
    pub fn goes_with(&self, other: &Self) -> bool {
        let both_rewire = self.adds_hardware() && other.adds_hardware();
        let mut pairs = self.steps.iter().cartesian_product(&other.steps);
        !both_rewire && !pairs.any(|(own, other)| own.excludes(other))
    }

    pub fn with(&self, other: &Self) -> Self {
        Self {
            steps: [&self.steps[..], &other.steps].concat(),
            changes: in_file_order([&self.changes[..], &other.changes].concat()),
            purposes: [&self.purposes[..], &other.purposes].concat(),
        }
    }
}

/// So that a trial makes the changes as the file that is printed for it will.
fn in_file_order(mut changes: Vec<Change>) -> Vec<Change> {
    changes.sort_by_key(|change| match change {
        Change::Remove(_) => 0,
        Change::Add(_) => 1,
        Change::Set(..) => 2,
        Change::Fail(_) => 3,
    });
    changes
}

/// Repairs come first, then purchases by rising effort.
pub fn all(plan: &Plan, system: &System) -> Vec<Proposal> {
    let node = system
        .node_ids()
        .find(|&node| system.kind_of(node).working(Kind::Gpu).next().is_some())
        .unwrap_or(NodeId(0));
    let graph = &system.view(&[node], Scope::Routes);
    let server = Server::new(system, graph, node);
    // The wiring of a cluster's nodes is in their own files.
    let can_rewire = plan.machine().is_some();

    let mut proposals = Vec::new();
    proposals.extend(repairs::acs_off(&server));
    proposals.extend(repairs::retrain_links(&server));
    proposals.extend(repairs::automatic_routing(&server));
    proposals.extend(repairs::fill_channels(&server));
    if can_rewire {
        proposals.extend(nics::moved(&server));
    }
    let faster_nics = nics::faster(&server);
    let faster_ports = network::faster_ports(plan, &server, &faster_nics);
    proposals.extend(faster_nics);
    proposals.extend(faster_ports);
    proposals.extend(network::full_bisection(&server));
    proposals.extend(pcie::next_generation(&server));
    if can_rewire {
        proposals.extend(nics::more(&server));
        proposals.extend(pcie::add_switches(&server));
    }
    proposals
}
