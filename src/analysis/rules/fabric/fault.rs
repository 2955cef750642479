//! A finding in a fabric, with the work that ends it.

use std::fmt;

use crate::analysis::rules::{Finding, Identity, Rule, Subject};
use crate::model::fabric::{End, Fabric, Owner};
use crate::units::{Bandwidth, names};

/// A message lists no more cables than this. The tasks have them all.
const MOST_IN_A_MESSAGE: usize = 6;

#[derive(Debug, Clone)]
pub struct Fault {
    pub finding: Finding,
    /// One for each cable. None where other faults' tasks end this one too.
    pub tasks: Vec<Task>,
    /// Those of its devices that are hosts of the dump.
    pub hosts: Vec<usize>,
    /// One-way, over all its devices. It only ranks faults, so what is not shown counts as none.
    pub(super) at_stake: Bandwidth,
}

#[derive(Debug, Clone)]
pub struct Task {
    pub action: String,
    /// Where the cable is or, if it is absent, where it belongs.
    pub from: Socket,
    pub to: Socket,
    /// One-way.
    pub cost: Option<Bandwidth>,
}

/// One end of a cable, as the dump names it. What is not known is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Socket {
    /// A switch or a host.
    pub device: String,
    /// A switch's port, or a host's adapter.
    pub port: String,
}

impl Socket {
    pub fn new(device: impl Into<String>, port: impl Into<String>) -> Self {
        Self {
            device: device.into(),
            port: port.into(),
        }
    }

    pub fn at(fabric: &Fabric, end: &End) -> Self {
        Self::new(fabric.name_of(end.owner), fabric.port_name(end))
    }

    /// `port 21`, `swp21`, `mlx5_0`.
    pub(super) fn own_port(&self) -> String {
        if self.port.starts_with(|c: char| c.is_ascii_digit()) {
            return format!("port {}", self.port);
        }
        self.port.clone()
    }

    pub fn of_cable(fabric: &Fabric, cable: usize) -> [Self; 2] {
        let ends = fabric.cables[cable].ends.each_ref();
        ends.map(|end| Self::at(fabric, end))
    }
}

/// `leaf1 port 21`, `leaf1 swp21`, `gpu01 mlx5_0`.
impl fmt::Display for Socket {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{} {}", self.device, self.own_port()).trim_end())
    }
}

impl Fault {
    pub(super) fn new(
        rule: &'static Rule,
        problem: String,
        next: &'static str,
        tasks: Vec<Task>,
    ) -> Self {
        let finding = Finding {
            rule,
            devices: Vec::new(),
            subjects: Vec::new(),
            problem,
            cost: None,
            is_cost_shared: false,
            next,
            place: None,
            waived: None,
        };
        Self {
            finding,
            at_stake: tasks.iter().filter_map(|task| task.cost).sum(),
            tasks,
            hosts: Vec::new(),
        }
    }

    /// Names the switches, and the hosts of the adapters.
    pub(super) fn about(mut self, fabric: &Fabric, mut owners: Vec<Owner>) -> Self {
        owners.sort_unstable();
        for owner in owners {
            let name = fabric.name_of(owner);
            if self.finding.devices.last() == Some(&name) {
                continue;
            }
            match owner {
                Owner::Adapter(adapter) if let Some(host) = fabric.adapters[adapter].host => {
                    self.hosts.push(host);
                    self.add(Identity::of_node(&name));
                }
                _ => self.add(Identity::named(&name)),
            }
        }
        self
    }

    pub(super) fn add(&mut self, identity: Identity) {
        self.finding.devices.push(identity.id.clone());
        self.finding.subjects.push(Subject {
            identity,
            nodes: Vec::new(),
            is_in_every_node: false,
        });
    }

    /// The line of the dump to look at.
    pub(super) fn at(mut self, fabric: &Fabric, cable: usize) -> Self {
        self.finding.place = Some(fabric.place_of(&fabric.cables[cable]));
        self
    }

    /// For faults whose tasks cost each of so many devices the same.
    pub(super) fn shared_by(mut self, devices: usize) -> Self {
        let total: Option<Bandwidth> = self.tasks.iter().map(|task| task.cost).sum();
        self.finding.cost = total.map(|total| total / devices as f64);
        self
    }
}

pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<String> = items.into_iter().collect();
    names::abridged(&items, MOST_IN_A_MESSAGE)
}
