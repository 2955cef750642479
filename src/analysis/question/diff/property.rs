//! One thing that can differ between two systems, as a tally of who has which value.

use std::collections::BTreeMap;

use super::fact::Fact;
use crate::model::refine::hash_of;
use crate::model::{Device, Key, Kind, Link, LinkLayer, Role, Sort};

/// A report names only a few of those that have a value.
const MOST_HOLDERS: usize = 64;

/// The links of one layer between two sorts of device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkClass {
    pub outer: Sort,
    /// The end that is nearer to the CPU.
    pub inner: Sort,
    pub layer: LinkLayer,
}

/// What a property is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    /// How many such devices there are.
    Count(Sort),
    Key(Sort, Key),
    /// The scale-up links of a GPU.
    Fabric,
    /// What is left to compare of the fabric where its generation is not known.
    NvLinkCount,
    /// How many NVSwitches go with a GPU: what is left to compare where only a PCI listing has them.
    BoardSwitches,
    Routing,
    /// The devices on the PCIe links of a CPU or switch.
    Attached(Sort),
    Links(LinkClass),
    /// A device's own PCIe link: what is left to compare where the trees cannot be.
    Slot(Sort),
    /// How many ports of a NIC are down.
    PortState(Sort),
    /// What is left to compare of the ports' rates where those that are down show none.
    RateWhereUp(Sort),
    Failed(Sort),
    FailedNodes,
    DownLinks(LinkClass),
    /// Those that run below what their slot and ends allow.
    SlowLinks(LinkClass),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Count,
    /// A part, or a key that buyers choose apart from the part.
    Choice,
    /// A key that usually follows from the part.
    Detail,
    Links,
    /// How many devices or links are broken.
    State,
    /// What hangs off what.
    Layout,
}

#[derive(Debug, Clone)]
pub struct Property {
    pub subject: Subject,
    /// Whose property it is; `None` for whole nodes.
    pub sort: Option<Sort>,
    pub rank: Rank,
    /// Its place in a report: devices before links, each by sort.
    pub order: (bool, Option<Sort>, Rank),
    /// By the key of the value.
    pub shares: BTreeMap<u64, Share>,
    /// Some value is not shown, since it is only the default for a device of no known part.
    pub is_default: bool,
    /// Those whose value is not shown.
    hidden: ById,
}

/// How many holders there are of each id, over all nodes.
type ById = BTreeMap<String, usize>;

/// Those that have one value.
#[derive(Debug, Clone)]
pub struct Share {
    pub value: Fact,
    pub count: usize,
    /// Those of `count` for which the value is shown, and no guess.
    pub shown: usize,
    /// The names of the first few of those.
    pub holders: Vec<String>,
    shown_by_id: ById,
}

/// What one device or link shows of a subject.
pub struct Observation {
    pub subject: Subject,
    pub rank: Rank,
    pub value: Fact,
    pub is_unknown: bool,
    pub is_default: bool,
}

/// Who has a value: a device or link, and how many there are of it.
pub struct Holder<'a> {
    pub device: &'a Device,
    pub name: String,
    pub count: usize,
}

impl LinkClass {
    pub fn of(link: &Link, a: &Device, b: &Device) -> Self {
        let (a, b) = (Sort::of(a), Sort::of(b));
        Self {
            outer: a.max(b),
            inner: a.min(b),
            layer: link.layer,
        }
    }
}

impl<'a> Holder<'a> {
    pub fn new(device: &'a Device, name: String, count: usize) -> Self {
        Self {
            device,
            name,
            count,
        }
    }
}

impl Observation {
    /// One more of something that is only counted.
    pub fn tick(subject: Subject, rank: Rank) -> Self {
        Self::new(subject, rank, Fact::Present)
    }

    pub fn new(subject: Subject, rank: Rank, value: Fact) -> Self {
        Self {
            subject,
            rank,
            value,
            is_unknown: false,
            is_default: false,
        }
    }

    pub fn unknown_if(self, is_unknown: bool) -> Self {
        Self {
            is_unknown: self.is_unknown || is_unknown,
            ..self
        }
    }
}

impl Share {
    /// Of the devices that show the value, or that are at the outer end of such a link.
    pub(super) fn ids(&self) -> impl Iterator<Item = &str> {
        self.shown_by_id.keys().map(String::as_str)
    }
}

impl Property {
    pub(super) fn empty(subject: Subject, rank: Rank, sort: Option<Sort>) -> Self {
        Self {
            subject,
            sort,
            rank,
            order: (rank >= Rank::Links, sort, rank),
            shares: BTreeMap::new(),
            hidden: ById::new(),
            is_default: false,
        }
    }

    pub(super) fn add(&mut self, id: &str, name: &str, count: usize, observation: Observation) {
        self.is_default |= observation.is_default;
        // A key is a choice as soon as it is one for any device.
        self.rank = self.rank.min(observation.rank);
        let share = self.shares.entry(observation.value.key()).or_insert(Share {
            value: observation.value,
            count: 0,
            shown: 0,
            holders: Vec::new(),
            shown_by_id: ById::new(),
        });
        share.count += count;
        if observation.is_unknown {
            *self.hidden.entry(id.to_owned()).or_default() += count;
            return;
        }
        share.shown += count;
        *share.shown_by_id.entry(id.to_owned()).or_default() += count;
        if share.holders.len() < MOST_HOLDERS {
            share.holders.push(name.to_owned());
        }
    }

    pub fn total(&self) -> usize {
        self.shares.values().map(|share| share.count).sum()
    }

    /// How many have a value that is not shown.
    pub fn unshown(&self) -> usize {
        self.shares
            .values()
            .map(|share| share.count - share.shown)
            .sum()
    }

    /// How many of the values that this shows have no counterpart among those that `other` shows.
    pub(super) fn shown_beyond(&self, other: Option<&Self>) -> usize {
        let theirs = |value| Some(other?.shares.get(value)?.shown);
        let shares = self.shares.iter();
        shares
            .map(|(value, share)| share.shown.saturating_sub(theirs(value).unwrap_or(0)))
            .sum()
    }

    /// Whether this shows some value more often than `other` could have it, if a value that `other`
    /// hides is that of the same id here. False if some such id is not here.
    pub(super) fn exceeds_by_id(&self, other: &Self) -> bool {
        let of = |counts: &ById, id: &String| counts.get(id).copied().unwrap_or(0);
        let is_here = |id: &String| {
            let mut shares = self.shares.values();
            self.hidden.contains_key(id) || shares.any(|it| it.shown_by_id.contains_key(id))
        };
        if !other.hidden.keys().all(is_here) {
            return false;
        }
        self.shares.iter().any(|(value, share)| {
            let mut at_most = other.shares.get(value).map_or(0, |theirs| theirs.shown);
            for (id, hidden) in &other.hidden {
                let hidden_only_there = hidden.saturating_sub(of(&self.hidden, id));
                at_most += hidden_only_there.min(of(&share.shown_by_id, id));
            }
            share.shown > at_most
        })
    }

    pub(super) fn signature(&self) -> u64 {
        let shares = self.shares.iter();
        let tally: Vec<_> = shares
            .map(|(value, share)| (value, share.count, share.shown))
            .collect();
        hash_of((self.subject, tally, &self.hidden))
    }

    /// The value, if all have the same.
    pub fn sole_value(&self) -> Option<&Fact> {
        let (_, share) = self.shares.first_key_value()?;
        (self.shares.len() == 1).then_some(&share.value)
    }

    /// It has no values, only a number.
    pub fn is_a_count(&self) -> bool {
        matches!(self.rank, Rank::Count | Rank::State)
    }

    pub fn is_about_a_key(&self) -> bool {
        matches!(self.rank, Rank::Choice | Rank::Detail)
    }
}

/// A capture lists every small port and boot drive, which no design does, and cannot tell what a
/// NIC is for.
pub fn is_incidental(device: &Device) -> bool {
    device.kind() == Kind::Nvme || device.role().is_some_and(|role| role != Role::Compute)
}
