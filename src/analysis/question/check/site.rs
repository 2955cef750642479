//! Where a requirement is tried: one node, with the switches outside the nodes.

use super::compiled::Test;
use super::devices::Devices;
use crate::analysis::figures::metrics::Metrics;
use crate::analysis::jobs::Answers;
use crate::model::refine::group_by;
use crate::model::{Device, Kind, Node, System};

pub struct Site<'a, 's> {
    pub system: &'a System,
    /// Of the whole system.
    pub metrics: &'a Metrics,
    pub answers: &'a Answers<'s>,
    node: &'a Node,
}

impl<'a, 's> Site<'a, 's> {
    /// One for each set of nodes that the test cannot tell apart.
    pub fn all(
        test: &Test,
        system: &'a System,
        metrics: &'a Metrics,
        answers: &'a Answers<'s>,
    ) -> Vec<Self> {
        let mut selections = test.totalled();
        selections.extend(test.each());
        let covered_by = |node: &Node| -> Vec<bool> {
            selections
                .iter()
                .map(|devices| devices.covers_node(&node.name))
                .collect()
        };
        let groups = group_by(&system.nodes, |node| (node.kind, covered_by(node)));
        groups
            .iter()
            .map(|alike| Self {
                system,
                metrics,
                answers,
                node: alike[0],
            })
            .collect()
    }

    /// A hypervisor may have made up the PCIe switches.
    pub fn is_made_up(&self, kind: Kind) -> bool {
        self.system.header.is_virtual && kind == Kind::PcieSwitch
    }

    /// Those that work. A generated tier comes once for each of its switches.
    pub fn select(&self, devices: &Devices) -> Vec<&'a Device> {
        let inside = &self.system.kinds[self.node.kind as usize].devices;
        let failed = &self.system.failed.tier_members;
        let mut selected = Vec::new();
        for (candidates, node) in [(inside, &*self.node.name), (&self.system.switches, "")] {
            for device in candidates {
                if device.failed {
                    continue;
                }
                for id in self.system.real_ids(device) {
                    let has_failed = !device.is_physical() && failed.contains(id);
                    if !has_failed && devices.includes(device.kind(), id, node) {
                        selected.push(device.as_ref());
                    }
                }
            }
        }
        selected
    }
}
