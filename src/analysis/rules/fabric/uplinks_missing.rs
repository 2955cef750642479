//! Switches with fewer uplinks than their peers under the same spines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::cut_off::peers_with_uplinks;
use super::fault::{Fault, Socket, Task, listed};
use crate::analysis::rules::{Level, Rule};
use crate::model::fabric::{End, Fabric, Owner};
use crate::model::fabric_shape::vote::{commonest, tally, typical};
use crate::model::fabric_shape::{LEAF, Shape};
use crate::model::refine::group_by;
use crate::units::Bandwidth;
use crate::units::names::natural_order;
use crate::units::number::counted;

pub const RULE: Rule = Rule {
    name: "uplinks-missing",
    level: Level::Warning,
    what: "In a fabric dump: a leaf or a spine has fewer uplinks than its peers under the same \
        switches.",
    why: "Its hosts share the uplinks that are left, and routes spread unevenly over them. \
          Oversubscription that all switches share is not reported, nor is a partly filled leaf \
          with uplinks to match.",
    fix: "Check the cables and ports that the finding names; `iblinkinfo` shows their state.",
    unseen: Some(super::unseen::cables),
    ..Rule::BASE
};

/// So many switches that lack cables only to one and the same spine point at that spine.
const MANY_OF_A_SPINE: usize = 3;

/// A switch with its uplinks.
struct Member<'a> {
    switch: usize,
    count: usize,
    /// How many go to each switch above.
    spines: BTreeMap<usize, usize>,
    /// Each of its ports with the switch that it leads to.
    ports: Vec<(&'a str, usize)>,
    /// Of most of them.
    rate: Option<Bandwidth>,
}

/// What the whole switches of a group have.
struct Usual<'a> {
    count: usize,
    whole: usize,
    spines: BTreeMap<usize, usize>,
    ports: BTreeMap<&'a str, Option<usize>>,
    /// The most cables that lead down from one.
    most_down: usize,
    /// Of the hosts below them.
    families: BTreeSet<usize>,
}

struct Short<'a> {
    member: &'a Member<'a>,
    due: usize,
    /// For each absent cable, the switch's own port and the spine, as far as its peers show them.
    absent: Vec<(Option<&'a str>, Option<usize>)>,
    /// All its peers lack a switch above them, which other pods have.
    lacks_a_spine: bool,
}

/// Peers under the same spines.
struct Group<'a> {
    peers: Vec<&'a Member<'a>>,
    usual: Usual<'a>,
    /// Groups are alike if they have the same tier, purpose and rate.
    kind: (Option<usize>, bool, Option<u64>),
}

pub fn check(fabric: &Fabric, shape: &Shape) -> Vec<Fault> {
    let is_whole_dump = fabric.switches.iter().all(|switch| switch.is_complete);
    // Above the leaves, a part of a dump does not even show which way is up.
    let is_judged = |&switch: &usize| {
        let own = &shape.switches[switch];
        let is_shown =
            is_whole_dump || own.tier == Some(LEAF) && fabric.switches[switch].is_complete;
        is_shown && !own.up.is_empty() && !own.is_chained
    };
    let members = (0..shape.switches.len()).filter(is_judged);
    let members = members.map(|it| member(fabric, shape, it)).collect_vec();
    let pods = pods(&members);
    let groups = groups(fabric, shape, &members, &pods);
    let mut short = Vec::new();
    for group in &groups {
        let fuller = fuller_pod(group, &groups).filter(|_| is_whole_dump);
        short.extend(short_among(fabric, shape, group, fuller));
    }
    let mut cut_off = Vec::new();
    if is_whole_dump {
        cut_off = those_cut_off(fabric, shape, &members, &pods);
    }
    short.extend(cut_off.iter().map(|(member, usual)| Short {
        member,
        due: usual.count,
        absent: absent(fabric, shape, member, usual),
        lacks_a_spine: false,
    }));
    short.sort_by_key(|it| it.member.switch);
    let causes = by_cause(shape, short);
    causes.iter().map(|it| fault(fabric, shape, it)).collect()
}

/// The near end, and the far one.
fn ends_from(fabric: &Fabric, cable: usize, switch: usize) -> [&End; 2] {
    let [a, b] = &fabric.cables[cable].ends;
    if a.owner == Owner::Switch(switch) {
        [a, b]
    } else {
        [b, a]
    }
}

fn member<'a>(fabric: &'a Fabric, shape: &Shape, switch: usize) -> Member<'a> {
    let up = &shape.switches[switch].up;
    let mut ports = Vec::new();
    for &cable in up {
        let [near, far] = ends_from(fabric, cable, switch);
        if let Owner::Switch(spine) = far.owner {
            ports.push((near.port.as_deref().unwrap_or_default(), spine));
        }
    }
    let rates = up.iter().map(|&cable| fabric.cables[cable].mode.rate);
    Member {
        switch,
        count: up.len(),
        spines: tally(ports.iter().map(|&(_, spine)| spine)),
        ports,
        rate: typical(rates, |rate| rate).flatten(),
    }
}

/// A number for each member, the same for those under the same spines. The commonest sets of spines
/// found the pods, and the other sets join the pod that has most of theirs.
fn pods(members: &[Member]) -> Vec<usize> {
    let spines_of = |&index: &usize| members[index].spines.keys().collect_vec();
    let mut sets = group_by(0..members.len(), spines_of);
    sets.sort_by_key(|set| Reverse((set.len(), members[set[0]].spines.len())));
    let mut pod_of_spine: BTreeMap<usize, usize> = BTreeMap::new();
    let mut pods = vec![0; members.len()];
    for (number, set) in sets.into_iter().enumerate() {
        let spines = spines_of(&set[0]);
        let known = commonest(spines.iter().filter_map(|spine| pod_of_spine.get(spine)));
        let known = known.filter(|pod| pod.count * 2 >= spines.len());
        let pod = known.map_or(number, |pod| *pod.value);
        for &spine in spines {
            pod_of_spine.entry(spine).or_insert(pod);
        }
        for member in set {
            pods[member] = pod;
        }
    }
    pods
}

fn groups<'a>(
    fabric: &Fabric,
    shape: &Shape,
    members: &'a [Member<'a>],
    pods: &[usize],
) -> Vec<Group<'a>> {
    let kind = |member: &Member| {
        let tier = shape.switches[member.switch].tier;
        let serves = shape.is_service_leaf(fabric, member.switch);
        (tier, serves, member.rate.map(Bandwidth::key))
    };
    let mut groups = Vec::new();
    for alike in group_by(members.iter().zip(pods), |&(it, pod)| (pod, kind(it))) {
        let peers = alike.into_iter().map(|(member, _)| member).collect_vec();
        if let Some(usual) = usual(fabric, shape, &peers) {
            let kind = kind(peers[0]);
            groups.push(Group { peers, usual, kind });
        }
    }
    groups
}

/// What like pods have, if they differ from this one only by having more switches above.
fn fuller_pod<'a, 'b>(own: &Group, all: &'b [Group<'a>]) -> Option<&'b Usual<'a>> {
    let bundle = |usual: &Usual| usual.spines.values().copied().all_equal_value().ok();
    let (_, serves, _) = own.kind;
    if serves || own.usual.whole < 2 || bundle(&own.usual).is_none() {
        return None;
    }
    let like = all.iter().filter(|group| group.kind == own.kind);
    let like = like.map(|group| &group.usual).filter(|it| {
        it.whole > 1
            && it.most_down == own.usual.most_down
            && it.families == own.usual.families
            && bundle(it) == bundle(&own.usual)
    });
    let like = like.collect_vec();
    let most = commonest(like.iter().map(|usual| usual.count))?;
    // Half as many may be a taper by design, unless several others outvote it.
    let as_few = like.iter().filter(|it| it.count == own.usual.count).count();
    let is_odd = own.usual.count * 2 > most.value || most.count > as_few;
    let fuller = like.into_iter().find(|it| it.count == most.value)?;
    (is_odd && fuller.spines.len() > own.usual.spines.len()).then_some(fuller)
}

fn short_among<'a>(
    fabric: &Fabric,
    shape: &Shape,
    Group { peers, usual, .. }: &Group<'a>,
    fuller: Option<&Usual>,
) -> Vec<Short<'a>> {
    let counts = tally(peers.iter().map(|member| member.count));
    let due = fuller.map_or(usual.count, |it| it.count.max(usual.count));
    let mut short = Vec::new();
    for &member in peers.iter().filter(|member| member.count < due) {
        let mut gaps = Vec::new();
        if member.count < usual.count {
            if is_by_design(fabric, shape, member, usual, counts[&member.count]) {
                continue;
            }
            gaps = absent(fabric, shape, member, usual);
        }
        gaps.resize(due - member.count, (None, None));
        short.push(Short {
            member,
            due,
            absent: gaps,
            lacks_a_spine: due > usual.count,
        });
    }
    short
}

/// Each with what its peers have.
fn those_cut_off<'a>(
    fabric: &Fabric,
    shape: &Shape,
    members: &'a [Member<'a>],
    pods: &[usize],
) -> Vec<(Member<'a>, Usual<'a>)> {
    let mut cut_off = Vec::new();
    for switch in 0..shape.switches.len() {
        let like = peers_with_uplinks(fabric, shape, switch).into_iter();
        let like = like.filter_map(|it| members.binary_search_by_key(&it, |it| it.switch).ok());
        let like = like.collect_vec();
        let peers = like.iter().map(|&index| &members[index]).collect_vec();
        let Some(mut usual) = usual(fabric, shape, &peers) else {
            continue;
        };
        // Nothing shows to which pod it belongs.
        if !like.iter().map(|&index| pods[index]).all_equal() {
            usual.spines.clear();
        }
        let member = Member {
            switch,
            count: 0,
            spines: BTreeMap::new(),
            ports: Vec::new(),
            rate: typical(&peers, |peer| peer.rate).and_then(|peer| peer.rate),
        };
        cut_off.push((member, usual));
    }
    cut_off
}

fn usual<'a>(fabric: &Fabric, shape: &Shape, peers: &[&'a Member<'a>]) -> Option<Usual<'a>> {
    let counts = tally(peers.iter().map(|member| member.count));
    // In a neglected fabric the whole ones are not the most, but they are still many.
    let is_many = |whole: usize| whole > 1 && whole * 3 >= peers.len();
    let highest = counts.iter().rev().find(|(_, whole)| is_many(**whole));
    let (&count, _) = highest.or(counts.iter().max_by_key(|&(_, whole)| whole))?;
    let whole = peers.iter().filter(|it| it.count == count).collect_vec();
    let is_most = |votes: usize| votes * 2 > whole.len();

    let bundles = tally(whole.iter().flat_map(|member| &member.spines));
    let bundles = bundles.into_iter().filter(|&(_, votes)| is_most(votes));
    let plugs = tally(whole.iter().flat_map(|member| member.ports.iter().copied()));
    let used = tally(whole.iter().flat_map(|it| &it.ports).map(|&(port, _)| port));
    let mut ports = BTreeMap::new();
    for ((port, spine), votes) in plugs
        .into_iter()
        .filter(|((port, _), _)| is_most(used[port]))
    {
        let known: &mut Option<usize> = ports.entry(port).or_default();
        *known = known.or(is_most(votes).then_some(spine));
    }
    let hosts = whole
        .iter()
        .flat_map(|it| shape.hosts_on(fabric, it.switch));
    let down = whole.iter().map(|it| shape.switches[it.switch].down.len());
    Some(Usual {
        count,
        whole: whole.len(),
        spines: bundles
            .map(|((&spine, &cables), _)| (spine, cables))
            .collect(),
        ports,
        most_down: down.max()?,
        families: hosts.map(|host| shape.hosts[host].family).collect(),
    })
}

/// `alike` of its peers have as many uplinks as it has.
fn is_by_design(fabric: &Fabric, shape: &Shape, own: &Member, usual: &Usual, alike: usize) -> bool {
    let down = shape.switches[own.switch].down.len();
    // Chance does not take the same number of cables from each of several spines.
    let is_even = own.spines.len() == usual.spines.len()
        && own.spines.len() > 1
        && own.spines.values().all_equal();
    let is_half_or_less = own.count * 2 <= usual.count;
    let has_its_share = down * usual.count <= usual.most_down * own.count;
    let mut hosts = shape.hosts_on(fabric, own.switch).peekable();
    let holds_other_hosts = hosts.peek().is_some()
        && hosts.all(|host| !usual.families.contains(&shape.hosts[host].family));
    let is_a_second_design =
        alike >= usual.whole && (is_even || own.spines.len() == 1 && alike > 1);
    let is_small = is_even || is_half_or_less;
    let has_one_peer = usual.whole == 1;
    down == 0
        || is_a_second_design
        || is_small && (has_its_share || holds_other_hosts || has_one_peer)
}

fn absent<'a>(
    fabric: &Fabric,
    shape: &Shape,
    own: &Member,
    usual: &Usual<'a>,
) -> Vec<(Option<&'a str>, Option<usize>)> {
    let lacking = usual.count - own.count;
    let mut spines = Vec::new();
    for (&spine, &due) in &usual.spines {
        let has = own.spines.get(&spine).copied().unwrap_or(0);
        spines.extend(std::iter::repeat_n(spine, due.saturating_sub(has)));
    }
    let switch = &shape.switches[own.switch];
    let near_port = |&cable: &usize| ends_from(fabric, cable, own.switch)[0].port.as_deref();
    let cables = switch.up.iter().chain(&switch.down);
    let taken: BTreeSet<&str> = cables.filter_map(near_port).collect();
    let free = usual
        .ports
        .iter()
        .filter(|(port, _)| !taken.contains(*port));
    let free = free
        .sorted_by(|a, b| natural_order(a.0, b.0))
        .map(|(&port, &spine)| (Some(port), spine))
        .collect_vec();
    let agree = free
        .iter()
        .filter_map(|&(_, spine)| spine)
        .sorted()
        .eq(spines.iter().copied());
    match (free.len() == lacking, spines.len() == lacking) {
        (true, true) if agree => free,
        (true, true) if lacking == 1 => vec![(free[0].0, Some(spines[0]))],
        (_, true) => spines.into_iter().map(|it| (None, Some(it))).collect(),
        (true, false) => free.into_iter().map(|(port, _)| (port, None)).collect(),
        (false, false) => vec![(None, None); lacking],
    }
}

fn only_spine(short: &Short) -> Option<usize> {
    let mut spines = short.absent.iter().map(|&(_, spine)| spine);
    spines.all_equal_value().ok()?
}

/// Those that lack as many are one finding, but those of one spine are a finding of their own.
fn by_cause<'a>(shape: &Shape, short: Vec<Short<'a>>) -> Vec<Vec<Short<'a>>> {
    let size = |short: &Short| {
        let Member {
            switch,
            count,
            rate,
            ..
        } = *short.member;
        let tier = shape.switches[switch].tier;
        (tier, count, short.due, rate.map(Bandwidth::key))
    };
    let of_spine = tally(short.iter().map(|it| (size(it), only_spine(it))));
    group_by(short, |it| {
        let spine = only_spine(it);
        let is_the_cause = of_spine[&(size(it), spine)] >= MANY_OF_A_SPINE;
        (size(it), spine.filter(|_| is_the_cause), it.lacks_a_spine)
    })
}

fn fault(fabric: &Fabric, shape: &Shape, cause: &[Short]) -> Fault {
    let Short { member, due, .. } = cause[0];
    let is_leaf = shape.switches[member.switch].tier == Some(LEAF);
    let peers = if is_leaf { "leaves" } else { "switches" };
    let verb = if cause.len() > 1 { "each has" } else { "has" };
    let has = match member.count {
        0 => "no uplink".to_owned(),
        count => counted(count, "uplink"),
    };
    let mut problem = format!("{verb} {has}, where similar {peers} have {due}");
    let mut next = "Check these cables and their ports.";
    let spine = cause.iter().map(only_spine).all_equal_value();
    if cause[0].lacks_a_spine {
        problem +=
            ". Uplinks in other pods reach more switches, so a switch above seems to be gone";
        next = "Check the power and cables of each absent switch.";
    } else if let (Ok(Some(spine)), true) = (spine, cause.len() >= MANY_OF_A_SPINE) {
        problem += &format!(
            ". All the missing uplinks go to {}",
            fabric.switches[spine].name
        );
        next = "Start at that switch.";
    } else {
        let gaps = cause
            .iter()
            .flat_map(|it| described(fabric, it, cause.len()));
        let gaps = listed(gaps);
        if !gaps.is_empty() {
            problem += &format!(". Absent: {gaps}");
        }
    }
    let tasks = cause.iter().flat_map(|short| tasks(fabric, short));
    let switches = cause.iter().map(|short| Owner::Switch(short.member.switch));
    let own = &shape.switches[member.switch];
    let cable = own.up.first().unwrap_or_else(|| &own.down[0]);
    Fault::new(&RULE, problem, next, tasks.collect())
        .about(fabric, switches.collect())
        .at(fabric, *cable)
        .shared_by(cause.len())
}

/// `ports 33+34 to spine2`, for each spine. Among several switches, it starts with the name.
fn described(fabric: &Fabric, short: &Short, switches: usize) -> Vec<String> {
    let own = &fabric.switches[short.member.switch].name;
    let mut parts = Vec::new();
    for same in group_by(&short.absent, |(_, spine)| *spine) {
        let ports = same.iter().filter_map(|(port, _)| *port);
        let ports = ports.sorted_by(|a, b| natural_order(a, b)).join("+");
        let cables = counted(same.len(), "cable");
        let noun = if same.len() == 1 { "port" } else { "ports" };
        let near = match (ports.is_empty(), switches) {
            (true, 1) => cables,
            (true, _) => format!("{cables} from {own}"),
            (false, 1) => format!("{noun} {ports}"),
            (false, _) => format!("{own} {noun} {ports}"),
        };
        match same[0] {
            (_, Some(spine)) => parts.push(format!("{near} to {}", fabric.switches[*spine].name)),
            (Some(_), None) => parts.push(near),
            (None, None) => {}
        }
    }
    parts
}

fn tasks(fabric: &Fabric, short: &Short) -> Vec<Task> {
    let name = |switch: usize| fabric.switches[switch].name.as_str();
    let task = |&(port, spine): &(Option<&str>, Option<usize>)| Task {
        action: "Bring the uplink up: check the cable and both ports".to_owned(),
        from: Socket::new(name(short.member.switch), port.unwrap_or_default()),
        to: Socket::new(spine.map_or("", name), ""),
        cost: short.member.rate,
    };
    short.absent.iter().map(task).collect()
}
