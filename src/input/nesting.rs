//! Puts copies of one plan into another: nodes into a rack, or racks into a cluster.

use std::sync::Arc;

use super::plan::{CablePlan, Copies, DevicePlan, NetworkId, NodeEntry, path};
use super::{Plan, limits};
use crate::model::refine::FastMap;
use crate::model::{End, Key, NodeId};
use crate::units::BadValue;

/// What holds for a cluster because it holds for its nodes.
const INHERITED_KEYS: [Key; 5] = [
    Key::Currency,
    Key::Captured,
    Key::Virtual,
    Key::Partial,
    Key::Truncated,
];

/// What each network of the inner plan is in the outer one.
type Networks = FastMap<Option<NetworkId>, NetworkId>;

/// What the limits count in a plan, kept up as it grows.
#[derive(Default)]
pub struct Size {
    nodes: usize,
    gpus: usize,
    switches: usize,
    cables: usize,
}

impl Size {
    /// Counts in so many copies of a plan, before any is made.
    pub fn add(&mut self, plan: &Plan, copies: usize) -> Result<(), BadValue> {
        for (total, each, limit) in [
            (&mut self.nodes, plan.nodes.len(), limits::NODES),
            (&mut self.gpus, plan.gpu_count(), limits::GPUS),
            (&mut self.switches, plan.switches.len(), limits::SWITCHES),
            (&mut self.cables, plan.cables().len(), limits::CABLES),
        ] {
            *total = total.saturating_add(each.saturating_mul(copies));
            limit.check(*total)?;
        }
        Ok(())
    }
}

impl Plan {
    /// `count` copies, named n0, n1 and so on.
    pub fn replicated(&self, count: usize) -> Result<Self, BadValue> {
        if count == 0 {
            return Err(BadValue::new("a cluster needs at least one node"));
        }
        let mut cluster = Self::default();
        cluster.deferred.clone_from(&self.deferred);
        cluster.prices = self.prices.clone();
        Size::default().add(self, count)?;
        cluster.nest((0..count).map(|index| format!("n{index}")), self);
        let name = self.header.text(Key::Name).unwrap_or_default();
        cluster.set_name(&format!("{count} × {name}"));
        Ok(cluster)
    }

    fn gpu_count(&self) -> usize {
        self.nodes
            .chunk_by(|a, b| Arc::ptr_eq(&a.plan, &b.plan))
            .map(|alike| alike.len() * alike[0].plan.gpu_count())
            .sum()
    }

    /// Adds a copy of `inner` under each name.
    pub(super) fn nest(&mut self, names: impl ExactSizeIterator<Item = String>, inner: &Self) {
        self.reserve_described_cables(names.len() * inner.cables().len());
        self.product.contents.push(Copies {
            product: Arc::new(inner.as_product()),
            count: names.len(),
            first_node: self.nodes.len(),
            first_switch: self.switches.len(),
        });
        let networks: Networks = inner
            .network_ids()
            .map(|id| (id, self.adopt_network(inner, id)))
            .collect();
        for name in names {
            self.copy_cables(inner);
            self.copy_nodes(&name, inner, &networks);
            self.copy_switches(&name, inner, &networks);
        }
        self.parts.adopt(&inner.parts);
        self.waivers.extend(inner.waivers.iter().cloned());
        for key in INHERITED_KEYS {
            if let Some(value) = inner.header.get(key)
                && !self.header.has(key)
            {
                self.header.set(key, value.clone());
            }
        }
    }

    /// The cables end in the nodes and switches that are added next.
    fn copy_cables(&mut self, inner: &Self) {
        let first_node = self.nodes.len() as u32;
        let first_switch = self.switches.len() as u32;
        let moved = |end| match end {
            End::Device(node, index) => End::Device(NodeId(node.0 + first_node), index),
            End::Switch(index) => End::Switch(index + first_switch),
        };
        self.add_described_cables(inner.cables().iter().map(|cable| CablePlan {
            a: moved(cable.a),
            b: moved(cable.b),
            ..cable.clone()
        }));
    }

    fn copy_nodes(&mut self, name: &str, inner: &Self, networks: &Networks) {
        self.add_nodes(inner.nodes.iter().map(|node| NodeEntry {
            name: path(name, &node.name).into(),
            network: Some(networks[&node.network]),
            ..node.clone()
        }));
    }

    fn copy_switches(&mut self, name: &str, inner: &Self, networks: &Networks) {
        for switch in &inner.switches {
            let mut copy = DevicePlan::clone(switch);
            copy.network = Some(networks[&switch.network]);
            copy.id = path(name, &switch.id);
            self.add_switch(copy);
        }
    }
}
