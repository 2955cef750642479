//! What the map of a cluster shows: every host and switch, the cables between them, and which of
//! them a finding is about.

mod arrangement;
mod of_dump;
mod of_system;

pub use arrangement::{Arrangement, Group};
pub use of_dump::of_dump;
pub use of_system::of_system;

use crate::analysis::rules::{Finding, Level, Subject};
use crate::model::NodeId;
use crate::model::refine::FastMap;

/// Members and findings are named by their position in these lists.
#[derive(Debug, Default)]
pub struct NetworkMap {
    pub members: Vec<Member>,
    pub cables: Vec<Cables>,
    /// Those that are marked.
    pub findings: Vec<Finding>,
    /// The survey of its dump found none, so no leaf is called a rail's.
    lacks_rails: bool,
    /// For two members and a grade, a position in `cables`.
    bundles: FastMap<([usize; 2], String, Condition), usize>,
}

/// What a cable can end at.
#[derive(Debug)]
pub struct Member {
    pub role: Role,
    /// One, but for a generated tier, whose switches are cabled as a whole.
    pub units: Vec<Unit>,
    /// Of a host that is a working node of a system.
    pub node: Option<NodeId>,
}

/// One host or switch.
#[derive(Debug)]
pub struct Unit {
    pub name: String,
    /// What `--fail` takes.
    pub selector: Option<String>,
    pub has_failed: bool,
    pub findings: Vec<usize>,
}

/// In the order of a map, from its top.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// No host can be reached from it.
    LooseSwitch,
    IdealNetwork,
    /// With its tier. Leaves are the first.
    Switch(std::cmp::Reverse<usize>),
    /// NVSwitch or the like, outside the nodes.
    ScaleUpSwitch,
    Host,
    /// An adapter that names no host, or a router.
    Adapter,
}

/// Like cables between two members.
#[derive(Debug)]
pub struct Cables {
    pub ends: [usize; 2],
    /// At each end, those that have a name.
    pub ports: [Vec<String>; 2],
    /// `4x HDR`, `NVLink 5`. Empty where it is not known.
    pub grade: String,
    pub count: usize,
    pub condition: Condition,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Condition {
    Sound,
    /// It carries traffic, but is slow, partly down or in the wrong place.
    Faulty,
    Down,
}

impl Role {
    pub fn in_tier(tier: usize) -> Self {
        Self::Switch(std::cmp::Reverse(tier))
    }

    pub fn is_endpoint(self) -> bool {
        self >= Self::Host
    }
}

impl Member {
    fn single(role: Role, unit: Unit) -> Self {
        Self {
            role,
            units: vec![unit],
            node: None,
        }
    }
}

impl Unit {
    fn new(name: String, selector: Option<String>) -> Self {
        Self {
            name,
            selector,
            has_failed: false,
            findings: Vec::new(),
        }
    }
}

impl NetworkMap {
    fn add(&mut self, member: Member) -> usize {
        self.members.push(member);
        self.members.len() - 1
    }

    /// Joins them to any like cables between the same members.
    fn connect(&mut self, mut cables: Cables) {
        if cables.ends[0] > cables.ends[1] {
            cables.ends.reverse();
            cables.ports.reverse();
        }
        for ports in &mut cables.ports {
            ports.retain(|port| !port.is_empty());
        }
        let key = (cables.ends, cables.grade.clone(), cables.condition);
        let position = *self.bundles.entry(key).or_insert(self.cables.len());
        let Some(bundle) = self.cables.get_mut(position) else {
            self.cables.push(cables);
            return;
        };
        bundle.count += cables.count;
        for (known, more) in bundle.ports.iter_mut().zip(cables.ports) {
            known.extend(more);
        }
    }

    /// A finding names a unit by its name or by its selector.
    fn mark<'a>(&mut self, findings: impl IntoIterator<Item = &'a Finding>) {
        let mut places: FastMap<String, (usize, usize)> = FastMap::default();
        for (member, Member { units, .. }) in self.members.iter().enumerate() {
            for (position, unit) in units.iter().enumerate() {
                for name in unit.selector.iter().chain([&unit.name]) {
                    places.insert(name.clone(), (member, position));
                }
            }
        }
        let hosts = self
            .members
            .iter()
            .filter(|it| it.role == Role::Host)
            .count();
        for finding in findings {
            if !deserves_a_mark(finding, hosts) {
                continue;
            }
            let number = self.findings.len();
            self.findings.push(finding.clone());
            for name in units_named_by(finding) {
                let Some(&(member, position)) = places.get(name) else {
                    continue;
                };
                let own = &mut self.members[member].units[position].findings;
                if own.last() != Some(&number) {
                    own.push(number);
                }
            }
        }
    }

    /// The gravest of its findings.
    pub fn level_of(&self, unit: &Unit) -> Option<Level> {
        let findings = unit.findings.iter().map(|&it| &self.findings[it]);
        findings.map(|finding| finding.rule.level).min()
    }
}

/// A warning about the inside of most nodes is one about their design, and would hide the odd ones.
fn deserves_a_mark(finding: &Finding, hosts: usize) -> bool {
    let is_in_most_nodes = |subject: &Subject| subject.nodes.len() * 2 > hosts;
    match finding.rule.level {
        _ if finding.waived.is_some() => false,
        Level::Error => true,
        Level::Warning => !finding.subjects.iter().all(is_in_most_nodes),
        Level::Note => false,
    }
}

/// For a device inside nodes, those nodes.
fn units_named_by(finding: &Finding) -> Vec<&str> {
    let mut names = Vec::new();
    for subject in &finding.subjects {
        if subject.nodes.is_empty() {
            names.push(subject.identity.id.as_str());
        }
        names.extend(subject.nodes.iter().map(|node| &**node));
    }
    names
}
