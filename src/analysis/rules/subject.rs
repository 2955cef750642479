//! What a finding is about, under the names by which its operator knows it.

use std::sync::Arc;

use crate::model::{Device, Key, Kind, System};
use crate::units::names;

/// A finding lists no more ranges of nodes than this for one device id.
const MOST_RANGES: usize = 4096;

/// The names of a device, whichever node it is in.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Identity {
    pub id: String,
    /// `id` is the name of a whole node.
    pub is_node: bool,
    /// `mlx5_3`.
    pub interfaces: Vec<String>,
    /// The PCI bus id.
    pub address: Option<String>,
    /// As nvidia-smi counts; known only from a capture.
    pub gpu_index: Option<u64>,
}

impl Identity {
    pub fn of(system: &System, device: &Device) -> Self {
        let settings = &device.settings;
        let interfaces = settings.text(Key::Interfaces).map(names::split_list);
        let is_captured_gpu = system.header.is_captured && device.kind() == Kind::Gpu;
        let (_, number) = names::stem_and_number(&device.id);
        Self {
            id: device.id.clone(),
            is_node: false,
            interfaces: interfaces.into_iter().flatten().map(String::from).collect(),
            address: settings.text(Key::Address).map(String::from),
            gpu_index: number.filter(|_| is_captured_gpu),
        }
    }

    pub(super) fn of_node(name: &str) -> Self {
        Self {
            is_node: true,
            ..Self::named(name)
        }
    }

    pub fn named(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..Self::default()
        }
    }

    /// `mlx5_3 at 0000:5e:00.0`, or as much of it as is known.
    pub fn in_the_host(&self) -> Option<String> {
        let interfaces = self.interfaces.join("+");
        match &self.address {
            None if interfaces.is_empty() => None,
            None => Some(interfaces),
            Some(address) if interfaces.is_empty() => Some(address.clone()),
            Some(address) => Some(format!("{interfaces} at {address}")),
        }
    }
}

/// One device in some nodes, a switch outside them, or a whole node.
#[derive(Debug, Clone)]
pub struct Subject {
    pub identity: Identity,
    /// The nodes that the device is in; none for what is in no node.
    pub nodes: Vec<Arc<str>>,
    pub is_in_every_node: bool,
}

impl Subject {
    /// `node[3-5]/gpu0`, or only `gpu0` if that holds in every node.
    pub fn names(&self) -> Vec<String> {
        let id = &self.identity.id;
        let ranges = self.node_ranges();
        if ranges.is_empty() {
            return vec![id.clone()];
        }
        ranges.iter().map(|range| format!("{range}/{id}")).collect()
    }

    /// Where to log in. Empty where that is every node, or none.
    pub fn hosts(&self) -> Vec<String> {
        if self.identity.is_node {
            return vec![self.identity.id.clone()];
        }
        self.node_ranges()
    }

    fn node_ranges(&self) -> Vec<String> {
        if self.is_in_every_node {
            return Vec::new();
        }
        let mut ranges = names::ranges(&self.nodes);
        ranges.truncate(MOST_RANGES);
        ranges
    }

    /// The part whose full names pass the test, and the rest.
    pub(super) fn split(&self, test: impl Fn(&str) -> bool) -> (Option<Self>, Option<Self>) {
        let id = &self.identity.id;
        if test(id) {
            return (Some(self.clone()), None);
        }
        let nodes = self.nodes.iter().cloned();
        let (passing, rest): (Vec<_>, Vec<_>) =
            nodes.partition(|node| !node.is_empty() && test(&format!("{node}/{id}")));
        if passing.is_empty() {
            (None, Some(self.clone()))
        } else if rest.is_empty() {
            (Some(self.clone()), None)
        } else {
            (Some(self.only_in(passing)), Some(self.only_in(rest)))
        }
    }

    fn only_in(&self, nodes: Vec<Arc<str>>) -> Self {
        Self {
            identity: self.identity.clone(),
            nodes,
            is_in_every_node: false,
        }
    }
}
