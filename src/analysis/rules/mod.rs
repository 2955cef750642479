//! What is wrong or wasteful in a system. Each rule is one file, which also holds its explanation.
//!
//! A rule looks at one `Node` and returns a `Hit` for each place where it fires, or at the whole
//! `Cluster`. `findings` runs all rules and merges the hits; `waivers` marks those that are excused.

mod cluster;
pub mod fabric;
mod finding;
mod findings;
mod node;
mod of_logs;
mod subject;
mod waivers;

use cluster::{Cluster, ClusterHit};
use fabric::{adapter_missing, cable_differs, link_slow, rail_miscabled, uplinks_missing};
pub use finding::Finding;
pub use findings::{findings, on_a_bill};
use node::Node;
pub use odd_one_out::SAME_FROM_SHARE;
pub use of_logs::LOG_RULES;
pub use protocol_differs_from_switch::stated_protocol;
pub use subject::{Identity, Subject};
pub use switch_slower_than_nic::RULE as SWITCH_SLOWER_THAN_NIC;
pub use waivers::waive;

use crate::model::{Device, DeviceId, End, Link, Place, System, named_enum};
use crate::units::{BadValue, Bandwidth};

macro_rules! rules {
    ($($rule:ident,)+) => {
        /// Errors, then warnings, then notes.
        pub const RULES: &[Rule] = &[$($rule::RULE),+];
    };
}

mod acs_redirect;
mod board_incomplete;
mod board_of_other_part;
mod cluster_split;
mod currencies_mixed;
mod device_unlisted;
mod device_unreachable;
mod hardware_announced;
mod host_memory_limits;
mod lanes_exceeded;
mod link_below_device;
mod link_degraded;
mod link_idle;
mod list_price_overridden;
mod memory_channels_empty;
mod needs_external_switch;
mod nic_cannot_join_switch;
mod nic_exceeds_slot;
mod nic_far_from_gpu;
mod number_unclear;
mod nvlinks_exceeded;
mod nvlinks_uneven;
mod nvlinks_unused;
mod odd_one_out;
mod p2p_unavailable;
mod part_failed;
mod port_down;
mod port_uncabled;
mod ports_exceeded;
mod protocol_differs_from_switch;
mod sockets_unbalanced;
mod speed_above_part;
mod switch_slower_than_nic;
mod uplink_oversubscribed;
mod virtual_topology;

rules! {
    lanes_exceeded,
    nvlinks_exceeded,
    ports_exceeded,
    board_incomplete,
    device_unreachable,
    link_degraded,
    part_failed,
    cluster_split,
    nic_cannot_join_switch,
    link_slow,
    rail_miscabled,
    uplinks_missing,
    adapter_missing,
    cable_differs,
    nic_exceeds_slot,
    switch_slower_than_nic,
    protocol_differs_from_switch,
    acs_redirect,
    device_unlisted,
    port_down,
    port_uncabled,
    odd_one_out,
    nic_far_from_gpu,
    nvlinks_unused,
    nvlinks_uneven,
    memory_channels_empty,
    sockets_unbalanced,
    number_unclear,
    currencies_mixed,
    list_price_overridden,
    uplink_oversubscribed,
    link_below_device,
    link_idle,
    p2p_unavailable,
    host_memory_limits,
    needs_external_switch,
    speed_above_part,
    board_of_other_part,
    hardware_announced,
    virtual_topology,
}

named_enum!(Level, "level" {
    /// Impossible or broken.
    Error = "error",
    /// Wasted money or a likely mistake.
    Warning = "warning",
    /// A limit by design.
    Note = "note",
});

/// Judges one device by its links alone.
type LinkCheck = fn(&Device, &[Wired]) -> Option<Hit>;

/// A link of a device, and how many like it it stands for.
#[derive(Clone, Copy)]
struct Wired<'a> {
    link: &'a Link,
    copies: u32,
}

impl Wired<'_> {
    /// Of single links or cables.
    fn count(&self) -> u32 {
        self.link.count * self.copies
    }
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    pub what: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
    check: fn(&Node) -> Vec<Hit>,
    /// For what one node does not show.
    check_cluster: fn(&Cluster) -> Vec<ClusterHit>,
    /// Runs on every device, and on the switches outside nodes too.
    check_links: Option<LinkCheck>,
    /// In a virtual machine it would only judge what the hypervisor made up.
    needs_physical_tree: bool,
    /// Whether the input hides what the rule looks for.
    pub unseen: Option<fn(&System) -> bool>,
}

impl Rule {
    const BASE: Self = Self {
        name: "",
        level: Level::Note,
        what: "",
        why: "",
        fix: "",
        check: |_| Vec::new(),
        check_cluster: |_| Vec::new(),
        check_links: None,
        needs_physical_tree: false,
        unseen: None,
    };

    pub fn find(name: &str) -> Result<&'static Self, BadValue> {
        RULES
            .iter()
            .find(|rule| rule.is_named(name))
            .ok_or_else(|| BadValue::unknown("rule", name, RULES.iter().map(|rule| rule.name)))
    }

    pub fn is_named(&self, typed: &str) -> bool {
        self.name
            .eq_ignore_ascii_case(&typed.trim().replace('_', "-"))
    }

    /// Whether it could fail to fire only because the input does not show enough.
    pub fn is_blind_in(&self, system: &System) -> bool {
        let is_a_bare_dump = system.is_a_bare_fabric();
        !self.applies_to(system)
            || self.unseen.is_some_and(|unseen| unseen(system))
            || is_a_bare_dump && !self.needs_only_cables()
    }

    fn needs_only_cables(&self) -> bool {
        let others = [&cluster_split::RULE, &odd_one_out::RULE];
        let mut rules = fabric::RULES_OF_A_DUMP.into_iter().chain(others);
        rules.any(|rule| rule.name == self.name)
    }

    fn applies_to(&self, system: &System) -> bool {
        !(self.needs_physical_tree && system.header.is_virtual)
    }
}

/// One place where a rule fires. Hits with the same problem and cost become one finding.
#[derive(Clone)]
struct Hit {
    devices: Vec<DeviceId>,
    problem: String,
    next: &'static str,
    /// One-way, for each device.
    cost: Option<Bandwidth>,
    /// Where it is not the first device's own.
    place: Option<Place>,
    cable: Option<OddCable>,
}

/// For a problem that names the far end of a cable, so that cables to many switches still make one
/// finding.
#[derive(Clone)]
struct OddCable {
    /// `leaf1:spine0`.
    name: String,
    /// The problem, said of no cable in particular.
    problem: String,
}

impl Hit {
    fn new(device: DeviceId, problem: impl Into<String>, next: &'static str) -> Self {
        Self::on(vec![device], problem, next)
    }

    fn on(devices: Vec<DeviceId>, problem: impl Into<String>, next: &'static str) -> Self {
        Self {
            devices,
            problem: problem.into(),
            next,
            cost: None,
            place: None,
            cable: None,
        }
    }

    /// For a `LinkCheck`, whose caller knows the device.
    fn nameless(problem: impl Into<String>, next: &'static str) -> Self {
        Self::on(Vec::new(), problem, next)
    }

    /// A cost that is only the noise of arithmetic, or below zero, is left out.
    fn costing(self, cost: impl Into<Option<Bandwidth>>) -> Self {
        let cost = cost.into().filter(|cost| cost.gb_per_s() > 1e-6);
        Self { cost, ..self }
    }

    fn of_cable(self, system: &System, [near, far]: [End; 2], problem: String) -> Self {
        let name = format!("{}:{}", system.name_at(near), system.name_at(far));
        Self {
            cable: Some(OddCable { name, problem }),
            ..self
        }
    }

    /// The same for hits that can be one finding.
    fn general_problem(&self) -> &str {
        self.cable.as_ref().map_or(&self.problem, |it| &it.problem)
    }

    fn at(self, place: Option<&Place>) -> Self {
        Self {
            place: place.cloned(),
            ..self
        }
    }
}
