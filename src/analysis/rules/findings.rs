//! Runs the rules, and makes one finding of all the places that are alike.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Cluster, ClusterHit, Finding, Hit, Identity, Node, RULES, Rule, Subject, Wired};
use super::{currencies_mixed, list_price_overridden, number_unclear};
use super::{
    fabric, nic_far_from_gpu, odd_one_out, port_uncabled, sockets_unbalanced,
    switch_slower_than_nic,
};
use super::{nic_cannot_join_switch, protocol_differs_from_switch};
use crate::analysis::traffic::route::Router;
use crate::model::refine::{FastSet, group_by};
use crate::model::{DeviceId, Dumped, End, NodeId, System};
use crate::units::names;

/// A message lists no more cables than this.
const MOST_CABLES: usize = 64;

/// A hit with its devices by name, and the nodes that it holds for; none for a switch outside.
struct Located<'a> {
    rule: &'static Rule,
    hit: Hit,
    identities: Vec<Identity>,
    nodes: &'a [NodeId],
}

impl<'a> Located<'a> {
    fn of((rule, found): &'a (&'static Rule, ClusterHit)) -> Self {
        Self {
            rule,
            hit: found.hit.clone(),
            identities: found.identities.clone(),
            nodes: &found.nodes,
        }
    }
}

pub fn findings(system: &System) -> Vec<Finding> {
    let mut located = Vec::new();
    for class in system.profiles() {
        located.extend(in_nodes(system, class.first(), &class.nodes));
    }
    located.extend(outside_nodes(system));
    let in_the_cluster = in_the_cluster(system, RULES);
    located.extend(in_the_cluster.iter().map(Located::of));
    all_merged(system, located)
}

/// Only those on prices, and on NICs that do not go with their switches.
pub fn on_a_bill(system: &System) -> Vec<Finding> {
    const OF_A_BILL: &[Rule] = &[
        nic_cannot_join_switch::RULE,
        protocol_differs_from_switch::RULE,
        number_unclear::RULE,
        currencies_mixed::RULE,
        list_price_overridden::RULE,
    ];
    let hits = in_the_cluster(system, OF_A_BILL);
    all_merged(system, hits.iter().map(Located::of).collect())
}

fn all_merged(system: &System, located: Vec<Located>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for alike in group_by(summed_by_device(located), |found| {
        let problem = found.hit.general_problem().to_owned();
        (found.rule.name, problem, found.hit.next)
    }) {
        findings.extend(by_cost(alike).iter().map(|same| merged(system, same)));
    }
    findings.sort_by_key(|finding| RULES.iter().position(|rule| rule.name == finding.rule.name));
    if let Some(dumped) = &system.dumped {
        add_those_of_the_dump(dumped, &mut findings);
    }
    findings
}

/// The dump names the cause, so what follows from it inside its hosts is not said again.
fn add_those_of_the_dump(dumped: &Dumped, findings: &mut Vec<Finding>) {
    const FOLLOW_FROM_A_CABLE: [&Rule; 5] = [
        &odd_one_out::RULE,
        &port_uncabled::RULE,
        &nic_far_from_gpu::RULE,
        &sockets_unbalanced::RULE,
        &switch_slower_than_nic::RULE,
    ];
    let of_the_dump = fabric::findings(&dumped.fabric);
    let named = FastSet::from_iter(of_the_dump.iter().flat_map(|finding| &finding.devices));
    let is_named = |node: &str| {
        dumped
            .host_names
            .get(node)
            .is_some_and(|host| named.contains(host))
    };
    let is_in_named_hosts = |subject: &Subject| match &subject.nodes[..] {
        [] => is_named(&subject.identity.id),
        nodes => nodes.iter().all(|node| is_named(node)),
    };
    findings.retain(|finding| {
        let may_follow = FOLLOW_FROM_A_CABLE
            .iter()
            .any(|it| it.name == finding.rule.name);
        !(may_follow && finding.subjects.iter().all(is_in_named_hosts))
    });
    findings.splice(..0, of_the_dump);
    findings.sort_by_key(|finding| finding.rule.level);
}

fn in_the_cluster(system: &System, rules: &'static [Rule]) -> Vec<(&'static Rule, ClusterHit)> {
    let cluster = Cluster::new(system);
    let mut hits = Vec::new();
    for rule in rules.iter().filter(|rule| rule.applies_to(system)) {
        let found = (rule.check_cluster)(&cluster);
        hits.extend(found.into_iter().map(|hit| (rule, hit)));
    }
    hits
}

/// Runs the rules on `first`, which stands for all of `nodes`.
fn in_nodes<'a>(system: &System, first: NodeId, nodes: &'a [NodeId]) -> Vec<Located<'a>> {
    let graph = &system.local_view(first);
    let router = Router::new(graph);
    let node = Node::new(system, first, &router);
    let mut located = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.applies_to(system)) {
        let mut hits = (rule.check)(&node);
        hits.extend(
            node.devices()
                .filter_map(|device| check_links(rule, &node, device)),
        );
        for mut hit in hits {
            let devices = hit.devices.iter().map(|&id| graph.device(id)).collect_vec();
            hit.place = hit.place.or_else(|| devices.first()?.place.clone());
            let identities = devices.iter().map(|device| Identity::of(system, device));
            located.push(Located {
                rule,
                hit,
                identities: identities.collect(),
                nodes,
            });
        }
    }
    located
}

fn check_links(rule: &Rule, node: &Node, device: DeviceId) -> Option<Hit> {
    let (judge, graph) = (rule.check_links?, node.graph);
    let wired = |(id, _)| Wired {
        link: graph.link(id),
        copies: graph.link_copies(id),
    };
    let links = graph.wired(device).map(wired).collect_vec();
    let hit = judge(graph.device(device), &links)?;
    Some(Hit {
        devices: vec![device],
        ..hit
    })
}

fn outside_nodes<'a>(system: &System) -> Vec<Located<'a>> {
    let mut located = Vec::new();
    for (index, counts) in cables_of_named_switches(system) {
        let switch = &system.switches[index];
        let wired = |(cable_type, copies): (usize, u32)| Wired {
            link: &system.cable_types[cable_type],
            copies,
        };
        let links = counts.into_iter().map(wired).collect_vec();
        for rule in RULES {
            if let Some(judge) = rule.check_links
                && let Some(hit) = judge(switch, &links)
            {
                let hit = hit.at(switch.place.as_ref());
                located.push(Located {
                    rule,
                    hit,
                    identities: vec![Identity::of(system, switch)],
                    nodes: &[],
                });
            }
        }
    }
    located
}

/// For each switch that a file names, how many cables of each type it has. Generated switches fit
/// by construction.
fn cables_of_named_switches(system: &System) -> BTreeMap<usize, BTreeMap<usize, u32>> {
    let mut cables: BTreeMap<usize, BTreeMap<usize, u32>> = BTreeMap::new();
    for cable in &system.cables {
        for end in [cable.a, cable.b] {
            if let End::Switch(switch) = end
                && system.switches[switch as usize].place.is_some()
            {
                let counts = cables.entry(switch as usize).or_default();
                *counts.entry(cable.link as usize).or_default() += 1;
            }
        }
    }
    cables
}

/// A device that has one problem twice, as with both its ports down, bears both costs.
fn summed_by_device(located: Vec<Located>) -> Vec<Located> {
    let repeats = group_by(located, |found| {
        let place = (
            found.identities.clone(),
            found.nodes.first(),
            found.nodes.len(),
        );
        (found.rule.name, found.hit.problem.clone(), place)
    });
    let mut summed = Vec::new();
    for mut same in repeats {
        same[0].hit.cost = same.iter().map(|found| found.hit.cost).sum();
        summed.push(same.swap_remove(0));
    }
    summed
}

fn by_cost(alike: Vec<Located>) -> Vec<Vec<Located>> {
    let mut groups: Vec<Vec<Located>> = Vec::new();
    for found in alike {
        let costs_as_much = |group: &&mut Vec<Located>| match (group[0].hit.cost, found.hit.cost) {
            (Some(one), Some(other)) => one.matches(other),
            (one, other) => one == other,
        };
        match groups.iter_mut().find(costs_as_much) {
            Some(group) => group.push(found),
            None => groups.push(vec![found]),
        }
    }
    groups
}

/// Where cables with different far ends share a problem, it lists them.
fn joint_problem(alike: &[Located]) -> String {
    let hits = || alike.iter().map(|found| &found.hit);
    if let Ok(problem) = hits().map(|hit| &hit.problem).all_equal_value() {
        return problem.clone();
    }
    let cables = hits().filter_map(|hit| Some(&hit.cable.as_ref()?.name));
    let cables = names::abridged(&cables.collect_vec(), MOST_CABLES);
    format!("{} ({cables})", alike[0].hit.general_problem())
}

fn merged(system: &System, alike: &[Located]) -> Finding {
    let mut mentions = Vec::new();
    for found in alike {
        mentions.extend(found.identities.iter().map(|it| (it, found.nodes)));
    }
    let mut subjects = Vec::new();
    for same in group_by(mentions, |&(identity, _)| identity) {
        let nodes = same.iter().flat_map(|&(_, nodes)| nodes).copied();
        let nodes = nodes.sorted_unstable().dedup();
        let nodes = nodes
            .map(|node| system.node(node).name.clone())
            .collect_vec();
        subjects.push(Subject {
            identity: same[0].0.clone(),
            is_in_every_node: nodes.len() == system.nodes.len(),
            nodes,
        });
    }
    let Located { rule, hit, .. } = &alike[0];
    Finding {
        rule,
        devices: subjects.iter().flat_map(Subject::names).collect(),
        subjects,
        problem: joint_problem(alike),
        cost: hit.cost,
        is_cost_shared: false,
        next: hit.next,
        place: hit.place.clone(),
        waived: None,
    }
}
