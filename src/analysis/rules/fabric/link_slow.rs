//! Cables that run below what their ends can do, or below their like.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::fault::{Fault, Socket, Task, listed};
use super::plan::Comparison;
use crate::analysis::rules::{Level, Rule};
use crate::model::fabric::{Fabric, Mode, Owner};
use crate::model::fabric_shape::vote::{Tie, median, tally, typical};
use crate::model::fabric_shape::{HostPort, HostShape, Shape};
use crate::model::refine::group_by;

pub const RULE: Rule = Rule {
    name: "link-slow",
    level: Level::Error,
    what: "In a fabric dump: a cable runs below what both its ends support, below the cables \
           beside it, below the same cable of most similar hosts, or below its speed in a plan.",
    why: "Routing gives a slow cable its full share of traffic, and a collective runs at the pace \
          of its slowest one. Split ports are not reported, nor is a lower rate that all hosts of \
          one kind have.",
    fix: "Reseat or replace the cable, and compare the enabled widths and speeds of both ports \
        with `ibportstate`.",
    unseen: Some(super::unseen::rates),
    ..Rule::BASE
};

/// So many hosts of a family that are slow alike on all their cables are an older kind, if they are
/// also one in `KIND_IN` of it.
const SMALLEST_KIND: usize = 4;
const KIND_IN: usize = 10;
/// Slow cables from one switch to so many hosts, or switches, are one finding.
const MANY_ON_A_SWITCH: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Evidence {
    Inactive,
    CouldBe,
    Parallel,
    BothSwitches,
    LikeHosts,
    OneLane,
    Plan,
}

#[derive(Clone, Copy)]
struct Slow {
    cable: usize,
    due: Mode,
    evidence: Evidence,
}

pub fn check(fabric: &Fabric, shape: &Shape, plan: Option<&Comparison>) -> Vec<Fault> {
    let mut slow = as_the_dump_says(fabric);
    slow.extend(between_switches(fabric, shape));
    slow.extend(HostCables::new(fabric, shape).slow());
    slow.extend(on_one_lane(fabric, shape));
    let below_the_plan = plan.iter().flat_map(|plan| &plan.slower);
    slow.extend(below_the_plan.map(|&(cable, due)| Slow {
        cable,
        due,
        evidence: Evidence::Plan,
    }));
    let slow = slow.into_iter().unique_by(|it| it.cable);
    let slow = slow.sorted_by_key(|it| it.cable).collect_vec();
    let alike = group_by(slow, |it| {
        let mode = fabric.cables[it.cable].mode;
        (it.evidence, mode.to_string(), it.due.to_string())
    });
    let causes = alike.into_iter().flat_map(|it| by_cause(fabric, it));
    causes.map(|cause| fault(fabric, &cause)).collect()
}

fn is_below(mode: Mode, other: Mode) -> bool {
    let rates = mode.rate.zip(other.rate);
    rates.is_some_and(|(rate, other)| rate.below(other))
}

fn typical_mode(fabric: &Fabric, cables: impl IntoIterator<Item = usize>) -> Mode {
    let modes = cables.into_iter().map(|cable| fabric.cables[cable].mode);
    typical(modes, |mode| mode.rate).unwrap_or_default()
}

fn as_the_dump_says(fabric: &Fabric) -> Vec<Slow> {
    // Without a subnet manager no link is active, and that is no cable's fault.
    let has_a_manager = fabric.cables.iter().any(|cable| !cable.is_inactive);
    let mut slow = Vec::new();
    for (index, cable) in fabric.cables.iter().enumerate() {
        let (due, evidence) = match cable.could_be {
            _ if cable.is_inactive && has_a_manager => (cable.mode, Evidence::Inactive),
            Some(due) => (due, Evidence::CouldBe),
            None => continue,
        };
        slow.push(Slow {
            cable: index,
            due,
            evidence,
        });
    }
    slow
}

fn between_switches(fabric: &Fabric, shape: &Shape) -> Vec<Slow> {
    let usual = |cables: &[usize]| typical_mode(fabric, cables.iter().copied());
    let usual_up = shape.switches.iter().map(|it| usual(&it.up)).collect_vec();
    let usual_down = shape
        .switches
        .iter()
        .map(|it| usual(&it.down))
        .collect_vec();
    let ratios = (0..shape.switches.len())
        .map(|it| shape.ratio(fabric, it))
        .collect_vec();
    let mut slow = Vec::new();
    for (index, switch) in shape.switches.iter().enumerate() {
        for (&other, cables) in &switch.trunks {
            let modes = cables.iter().map(|&cable| fabric.cables[cable].mode);
            let fastest = modes.max_by_key(|mode| mode.rate.map(|rate| rate.key()));
            let fastest = fastest.unwrap_or_default();
            let leads_up = shape.switches[other].tier > switch.tier;
            // Its cables down show what it can do, unless more and slower uplinks make up for it.
            let is_tapered = ratios[index].is_some_and(|ratio| ratio > 1.0);
            let mut near = usual_up[index];
            if is_tapered && is_below(near, usual_down[index]) {
                near = usual_down[index];
            }
            let far = usual_down[other];
            for &cable in cables {
                let mode = fabric.cables[cable].mode;
                let (due, evidence) = if is_below(mode, fastest) {
                    (fastest, Evidence::Parallel)
                } else if leads_up && is_below(mode, near) && is_below(mode, far) {
                    let lower = if is_below(near, far) { near } else { far };
                    (lower, Evidence::BothSwitches)
                } else {
                    continue;
                };
                slow.push(Slow {
                    cable,
                    due,
                    evidence,
                });
            }
        }
    }
    slow
}

/// No card is sold with one lane, so this needs no like host.
fn on_one_lane(fabric: &Fabric, shape: &Shape) -> Vec<Slow> {
    let mut slow = Vec::new();
    for switch in &shape.switches {
        let due = typical_mode(fabric, switch.host_cables.iter().copied());
        for &cable in &switch.host_cables {
            let mode = fabric.cables[cable].mode;
            if mode.width == Some(1) && due.width > mode.width && is_below(mode, due) {
                slow.push(Slow {
                    cable,
                    due,
                    evidence: Evidence::OneLane,
                });
            }
        }
    }
    slow
}

/// A family, the size of its hosts, and the name of one of their ports.
type Like<'a> = (usize, usize, &'a str);

/// How the cables of hosts usually run, and of how many that is known.
struct HostCables<'a> {
    fabric: &'a Fabric,
    shape: &'a Shape,
    in_family: FxHashMap<Like<'a>, (Mode, usize)>,
    /// By size and slot, whatever the names.
    in_slot: FxHashMap<(usize, Option<usize>), (Mode, usize)>,
    /// By family and switch.
    on_switch: FxHashMap<(usize, usize), (Mode, usize)>,
    /// How many hosts of a family and size have one rate on all their cables.
    all_at: FxHashMap<(usize, usize, u64), usize>,
}

impl<'a> HostCables<'a> {
    fn new(fabric: &'a Fabric, shape: &'a Shape) -> Self {
        let mut all_at = FxHashMap::default();
        for host in &shape.hosts {
            if let Some(rate) = only_rate(fabric, host) {
                *all_at
                    .entry((host.family, host.full_size, rate))
                    .or_default() += 1;
            }
        }
        Self {
            fabric,
            shape,
            in_family: usual_by(fabric, shape, Tie::Faster, like),
            in_slot: usual_by(fabric, shape, Tie::Slower, |host, port| {
                (host.full_size, port.slot)
            }),
            on_switch: usual_by(fabric, shape, Tie::Slower, |host, port| {
                (host.family, port.switch)
            }),
            all_at,
        }
    }

    fn slow(&self) -> Vec<Slow> {
        let mut slow = Vec::new();
        for host in &self.shape.hosts {
            for port in &host.ports {
                slow.extend(self.due(host, port).map(|due| Slow {
                    cable: port.cable,
                    due,
                    evidence: Evidence::LikeHosts,
                }));
            }
        }
        slow
    }

    /// How it should run, if it runs slower.
    fn due(&self, host: &'a HostShape, port: &'a HostPort) -> Option<Mode> {
        let mode_of = |port: &HostPort| self.fabric.cables[port.cable].mode;
        let mode = mode_of(port);
        let (in_family, peers) = self.in_family[&like(host, port)];
        // With one other host or none, the family cannot outvote it.
        let (due, _) = match peers {
            1 | 2 if host.full_size > 1 => self.in_slot[&(host.full_size, port.slot)],
            _ => (in_family, peers),
        };
        if !is_below(mode, due) {
            return None;
        }
        if host.ports.iter().any(|it| !is_below(mode_of(it), due)) {
            return Some(due);
        }
        let (beside, count) = self.on_switch[&(host.family, port.switch)];
        let is_on_an_older_switch = count > 1 && !is_below(mode, beside);
        let is_a_kind = peers <= 2 || is_on_an_older_switch || self.is_an_older_kind(host, peers);
        (!is_a_kind).then_some(due)
    }

    fn is_an_older_kind(&self, host: &HostShape, peers: usize) -> bool {
        only_rate(self.fabric, host).is_some_and(|rate| {
            let alike = self.all_at[&(host.family, host.full_size, rate)];
            alike >= SMALLEST_KIND && alike * KIND_IN >= peers
        })
    }
}

fn like<'a>(host: &'a HostShape, port: &'a HostPort) -> Like<'a> {
    (host.family, host.full_size, &port.name)
}

fn only_rate(fabric: &Fabric, host: &HostShape) -> Option<u64> {
    let rate = |port: &HostPort| Some(fabric.cables[port.cable].mode.rate?.key());
    host.ports.iter().map(rate).all_equal_value().ok()?
}

fn usual_by<'a, K: std::hash::Hash + Eq>(
    fabric: &Fabric,
    shape: &'a Shape,
    tie: Tie,
    key: impl Fn(&'a HostShape, &'a HostPort) -> K,
) -> FxHashMap<K, (Mode, usize)> {
    let mut groups: FxHashMap<K, Vec<usize>> = FxHashMap::default();
    for host in &shape.hosts {
        for port in &host.ports {
            groups.entry(key(host, port)).or_default().push(port.cable);
        }
    }
    let usual = |(key, cables): (K, Vec<usize>)| {
        let count = cables.len();
        let modes = cables.into_iter().map(|cable| fabric.cables[cable].mode);
        (
            key,
            (
                median(modes, |mode| mode.rate, tie).unwrap_or_default(),
                count,
            ),
        )
    };
    groups.into_iter().map(usual).collect()
}

/// The cables between two switches, those of one host, or those from one switch to many others.
fn by_cause(fabric: &Fabric, alike: Vec<Slow>) -> Vec<Vec<Slow>> {
    let ends = |slow: &Slow| fabric.cables[slow.cable].ends.each_ref().map(|it| it.owner);
    let (of_hosts, trunks): (Vec<_>, Vec<_>) = alike
        .into_iter()
        .partition(|slow| matches!(ends(slow)[0], Owner::Adapter(_)));
    let pairs = tally(trunks.iter().map(ends).unique().flatten());
    let mut causes = group_by(trunks, |slow| {
        let [a, b] = ends(slow);
        let worse = if pairs[&a] >= pairs[&b] { a } else { b };
        if pairs[&worse] >= MANY_ON_A_SWITCH {
            [worse; 2]
        } else {
            [a, b]
        }
    });
    let by_host = group_by(of_hosts, |slow| fabric.name_of(ends(slow)[0]));
    let switches_of = |cables: &Vec<Slow>| cables.iter().map(|it| ends(it)[1]).collect_vec();
    for hosts in group_by(by_host, switches_of) {
        if hosts.len() >= MANY_ON_A_SWITCH {
            causes.push(hosts.concat());
        } else {
            causes.extend(hosts);
        }
    }
    causes
}

fn fault(fabric: &Fabric, cause: &[Slow]) -> Fault {
    let first = cause[0];
    let is_a_trunk = matches!(fabric.cables[first.cable].ends[0].owner, Owner::Switch(_));
    let mut owners = Vec::new();
    for slow in cause {
        let [near, far] = &fabric.cables[slow.cable].ends;
        owners.push(near.owner);
        owners.extend(is_a_trunk.then_some(far.owner));
    }
    if is_a_trunk {
        let cables_of = tally(owners.clone());
        owners.retain(|switch| cables_of[switch] >= cause.len());
    }
    let tasks = cause.iter().map(|slow| task(fabric, slow)).collect_vec();
    let is_of_one_host = tasks.iter().map(|task| &task.from.device).all_equal();
    let cables = listed(tasks.iter().map(|Task { from, to, .. }| {
        if is_a_trunk || !is_of_one_host || from.port.is_empty() {
            format!("{from} to {to}")
        } else {
            format!("{} to {to}", from.port)
        }
    }));
    let problem = match cause.len() {
        1 => format!("the cable from {cables} runs {}", how(fabric, &first)),
        count => format!("{count} cables run {}: {cables}", how(fabric, &first)),
    };
    let next = match first.evidence {
        Evidence::Inactive => "Look in the subnet manager's log for these ports.",
        _ if !is_a_trunk && !is_of_one_host => "With so many, suspect the switch: check its ports.",
        _ => "Reseat or replace, and check both ports' enabled rates.",
    };
    let mut fault = Fault::new(&RULE, problem, next, tasks).about(fabric, owners);
    fault.finding.is_cost_shared = is_a_trunk;
    let losers = if is_a_trunk {
        1
    } else {
        fault.finding.devices.len()
    };
    fault.at(fabric, first.cable).shared_by(losers)
}

fn how(fabric: &Fabric, slow: &Slow) -> String {
    let (mode, due) = (fabric.cables[slow.cable].mode, slow.due);
    let reason = match slow.evidence {
        Evidence::Inactive => return "no traffic, as the link is up but not active".to_owned(),
        Evidence::CouldBe => "both ends support",
        Evidence::Parallel => "others between these switches run at",
        Evidence::BothSwitches => "other cables of both switches run at",
        Evidence::LikeHosts => "similar hosts have",
        Evidence::Plan => "the plan has",
        Evidence::OneLane => "most hosts on the switch run at",
    };
    format!("at {mode}, where {reason} {due}")
}

fn task(fabric: &Fabric, slow: &Slow) -> Task {
    let [from, to] = Socket::of_cable(fabric, slow.cable);
    let mode = fabric.cables[slow.cable].mode;
    let (action, cost) = if slow.evidence == Evidence::Inactive {
        ("Have the subnet manager activate it".to_owned(), mode.rate)
    } else {
        let action = format!("Reseat or replace: it runs at {mode}, not {}", slow.due);
        let rates = slow.due.rate.zip(mode.rate);
        (action, rates.map(|(due, rate)| due - rate))
    };
    Task {
        action,
        from,
        to,
        cost,
    }
}
