//! The failures to try: one for each set of devices, and of links, that nothing tells apart.

use itertools::Itertools;

use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::route::Router;
use crate::analysis::traffic::symmetry::Symmetry;
use crate::input::{Change, LinkSelector, Selector};
use crate::model::refine::group_by;
use crate::model::{DeviceId, Graph, Key, Kind, LinkId, LinkLayer, Scope, System, Value};

#[derive(Debug, Clone)]
pub struct Failure {
    pub what: FailedPart,
    /// The devices or links that could fail so. In a cluster, those of one node of each kind.
    pub members: Vec<String>,
    /// The one that `change` fails: the first member, or one switch of it if that is a tier.
    pub example: String,
    pub change: Change,
}

/// The kind of thing that fails. Devices are given by their nouns.
#[derive(Debug, Clone, PartialEq)]
pub enum FailedPart {
    Device(&'static str),
    /// The network cables of a NIC.
    Cables(&'static str),
    Link(&'static str, &'static str),
    /// One of the parallel links of a `Link` or of `Cables`, by the name of its standard.
    OneOf(&'static str, Box<FailedPart>),
}

/// Where those are too many, failures that are alike within their nodes count as one, and the
/// certainty says so.
pub fn all(system: &System) -> (Vec<Failure>, Certainty) {
    let graph = &system.fold(|_| 0, Scope::Everything);
    let router = Router::new(graph);
    let distinct = one_of_each(graph, &Symmetry::of(&router));
    if !system.is_cluster() || Budget::Failures.allows(distinct.len()) {
        return (distinct, Certainty::EXACT);
    }
    let fewer = one_of_each(graph, &Symmetry::within_nodes(&router));
    (fewer, Certainty::estimate(Budget::Failures))
}

fn one_of_each(graph: &Graph, symmetry: &Symmetry) -> Vec<Failure> {
    let mut failures = Vec::new();

    let mut devices: Vec<DeviceId> = graph.all_devices().collect();
    devices.retain(|&id| {
        let device = graph.device(id);
        !device.failed && (device.is_physical() || is_tier(graph, id))
    });
    for alike in symmetry.classes(&devices) {
        failures.push(device_failure(graph, &alike));
    }

    let links = graph.all_links().filter(|&link| {
        let (a, b) = graph.ends(link);
        graph.is_live(link) && !is_tier(graph, a) && !is_tier(graph, b)
    });
    for alike in group_by(links, |&link| symmetry.link_colour(graph, link)) {
        let whole = link_failure(graph, &alike);
        failures.extend(partial_failure(graph, alike[0], &whole));
        failures.push(whole);
    }
    failures
}

/// The switches that a device stands for, if it is a generated tier.
fn tier_members(graph: &Graph, device: DeviceId) -> &[String] {
    graph
        .device(device)
        .switch()
        .map_or(&[], |switch| &switch.members)
}

fn is_tier(graph: &Graph, device: DeviceId) -> bool {
    !tier_members(graph, device).is_empty()
}

/// Of a tier, one switch fails.
fn device_failure(graph: &Graph, alike: &[DeviceId]) -> Failure {
    let members = graph.names(alike);
    let of_a_tier = tier_members(graph, alike[0]).first();
    let first = match of_a_tier {
        Some(switch) => Selector::ids(&[switch]),
        None => Selector::of(graph, alike[0]),
    };
    Failure {
        what: FailedPart::Device(graph.device(alike[0]).noun()),
        example: of_a_tier.unwrap_or(&members[0]).clone(),
        members,
        change: Change::fail(first),
    }
}

fn link_failure(graph: &Graph, alike: &[LinkId]) -> Failure {
    let (a, b) = graph.ends(alike[0]);
    let (one, other) = (graph.device(a).noun(), graph.device(b).noun());
    let what = if graph.link(alike[0]).layer == LinkLayer::Network && graph.kind(a) == Kind::Nic {
        FailedPart::Cables(one)
    } else {
        FailedPart::Link(one, other)
    };
    Failure {
        what,
        example: graph.link_name(alike[0]),
        // The ports of one NIC have one name.
        members: alike
            .iter()
            .map(|&link| graph.link_name(link))
            .dedup()
            .collect(),
        change: Change::fail(LinkSelector::of(graph, alike[0])),
    }
}

/// One of several parallel links fails.
fn partial_failure(graph: &Graph, id: LinkId, whole: &Failure) -> Option<Failure> {
    let link = graph.link(id);
    if link.working() <= 1 {
        return None;
    }
    Some(Failure {
        what: FailedPart::OneOf(&link.running.standard.name, Box::new(whole.what.clone())),
        members: whole.members.clone(),
        example: whole.example.clone(),
        change: Change::set(
            LinkSelector::of(graph, id),
            Key::Down,
            Value::Count(link.down + 1),
        ),
    })
}
