//! A system as described, before it is checked. Files, captures and changes all write to a plan.

mod device;
mod generation;
mod links;
mod networks;
mod nodes;
mod product;

use std::sync::{Arc, OnceLock};

pub use device::{DevicePlan, Origin};
pub use links::{CablePlan, InnerLink, LinkPlan};
pub use networks::NetworkId;
pub use nodes::{NodeEntry, NodePlan};
pub use product::{Copies, Hardware, Product, TOTAL_KEYS};

use super::edit::Request;
use super::limits::{self, Limit};
use super::parts::PartLibrary;
use super::selector::{IdIndex, Selector};
use crate::catalog::parts::Part;
use crate::model::refine::FastMap;
use crate::model::{Dumped, End, Key, Kind, LinkLayer, NodeId, Prices, Settings, Value, Waiver};
use crate::units::{BadValue, Money};
use links::Cables;
use networks::NestedNetwork;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Present,
    /// Broken: ports were assigned and cables laid with it in place.
    Failed,
    Removed,
}

/// How the links are taken whose rate the input only assumes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum AssumedRates {
    #[default]
    AsWritten,
    /// Those of one layer are as slow as they could be.
    Slowest(LinkLayer),
    /// All are as fast as their ends allow.
    Fastest,
}

/// Built on first use and shared by the copies of a plan, until a copy adds what it indexes.
type Index<T> = Arc<OnceLock<T>>;

#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub header: Settings,
    /// Of the outermost file.
    pub network: Settings,
    nested_networks: Vec<NestedNetwork>,
    pub waivers: Vec<Waiver>,
    pub parts: PartLibrary,
    /// For what has no price in its own file.
    pub prices: Arc<Prices>,
    pub dumped: Option<Arc<Dumped>>,
    /// Its totals and counts are filled in by [`Plan::as_product`].
    pub(super) product: Product,
    pub(super) reading: AssumedRates,
    /// Grows only through [`Plan::add_nodes`].
    pub(super) nodes: Vec<NodeEntry>,
    /// Grows only through [`Plan::add_switch`] and [`Plan::own_devices_mut`].
    pub(super) switches: Vec<Arc<DevicePlan>>,
    cables: Cables,
    /// Changes that selected nothing so far. They may name a part of the generated network.
    pub(super) deferred: Vec<Request>,
    /// By each way to name a node, in lower case.
    nodes_by_name: Index<FastMap<String, Vec<NodeId>>>,
    switches_by_id: Index<IdIndex>,
    /// For each node, and after them for each switch.
    cables_by_unit: Index<Vec<Vec<u32>>>,
}

impl Plan {
    pub fn read_as(&self, reading: AssumedRates) -> Self {
        Self {
            reading,
            ..self.clone()
        }
    }

    pub fn of_machine(node: NodePlan) -> Self {
        let mut plan = Self::default();
        plan.add_nodes([NodeEntry {
            name: "".into(),
            plan: Arc::new(node),
            state: State::Present,

            network: None,
        }]);
        plan
    }

    /// A host of which only the network adapters are known.
    pub(super) fn of_adapters(count: u32) -> Self {
        let nic = |number| Arc::new(DevicePlan::new(format!("nic{number}"), Kind::Nic));
        let mut plan = Self::of_machine(NodePlan {
            devices: (0..count).map(nic).collect(),
            ..NodePlan::default()
        });
        plan.set_name("host");
        plan
    }

    /// The one node of a plan that is no cluster.
    pub fn machine(&self) -> Option<&NodePlan> {
        self.nodes
            .first()
            .filter(|node| node.name.is_empty())
            .map(|node| node.plan.as_ref())
    }

    /// Refuses a fabric dump of which nothing says what is inside its hosts.
    pub fn check_has_insides(&self) -> Result<(), BadValue> {
        let Some(dumped) = self.dumped.as_ref().filter(|it| !it.has_insides) else {
            return Ok(());
        };
        let error = BadValue::new(format!(
            "`{}` is a fabric dump, which shows no GPUs",
            dumped.fabric.source.name
        ));
        Err(error.help("say what is inside its hosts, as in --hosts dgx-h100; `topo fabric` needs no more than the dump"))
    }

    /// Whether it has GPUs, and does not say for any of them what it is.
    pub fn leaves_its_gpus_unnamed(&self) -> bool {
        let mut plans: Vec<&Arc<NodePlan>> = self.nodes.iter().map(|node| &node.plan).collect();
        plans.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let devices = plans.into_iter().flat_map(|plan| plan.present());
        let mut gpus = devices
            .filter(|(_, device)| device.kind == Kind::Gpu)
            .peekable();
        gpus.peek().is_some() && gpus.all(|(_, gpu)| gpu.part.is_none())
    }

    pub fn currency(&self) -> Option<&str> {
        self.header.text(Key::Currency).filter(|it| !it.is_empty())
    }

    /// Its own, or else the price list's.
    pub fn price_of_part(&self, part: &Part) -> Option<Money> {
        let listed = self.prices.parts.get(&part.id).copied();
        part.settings.money(Key::Price).or(listed)
    }

    pub fn set_name(&mut self, name: &str) {
        self.header.set(Key::Name, Value::text(name));
        self.product.name = name.into();
    }

    pub(super) fn device_at(&self, end: End) -> &DevicePlan {
        match end {
            End::Device(node, index) => &self.node(node).plan.devices[index as usize],
            End::Switch(index) => &self.switches[index as usize],
        }
    }

    pub(super) fn name_at(&self, end: End) -> String {
        let id = &self.device_at(end).id;
        match end {
            End::Device(node, _) => path(&self.node(node).name, id),
            End::Switch(_) => id.clone(),
        }
    }

    pub(super) fn add_switch(&mut self, switch: DevicePlan) -> End {
        self.forget_switch_indexes();
        self.switches.push(Arc::new(switch));
        End::Switch(self.switches.len() as u32 - 1)
    }

    fn forget_switch_indexes(&mut self) {
        self.switches_by_id = Index::default();
        self.cables_by_unit = Index::default();
    }

    /// Indices of the switches outside the nodes that the selector names, but for removed ones.
    pub(super) fn switches_named(&self, selector: &Selector) -> Vec<usize> {
        let ids = self.switches.iter().map(|switch| switch.id.as_str());
        let index = self.switches_by_id.get_or_init(|| IdIndex::of(ids));
        let mut named = index.find(selector, |position| &self.switches[position].id);
        named.retain(|&position| self.switches[position].state != State::Removed);
        named
    }

    /// The devices that a file's own tables describe: a machine's, or a cluster's switches.
    pub(super) fn own_devices_mut(&mut self) -> &mut Vec<Arc<DevicePlan>> {
        if self.machine().is_some() {
            &mut Arc::make_mut(&mut self.nodes[0].plan).devices
        } else {
            self.forget_switch_indexes();
            &mut self.switches
        }
    }

    /// How many of those there may be.
    pub(super) fn device_limit(&self) -> Limit {
        match self.machine() {
            Some(_) => limits::NODE_DEVICES,
            None => limits::SWITCHES,
        }
    }

    pub(super) fn check_can_hold(&self, kind: Kind) -> Result<(), BadValue> {
        if self.machine().is_some() || matches!(kind, Kind::NvSwitch | Kind::NetworkSwitch) {
            return Ok(());
        }
        let noun = kind.noun();
        let message = format!("a cluster file holds only nodes and switches, not a {noun}");
        Err(BadValue::new(message)
            .help("put it into the node's own file, or change the nodes' devices with `set`"))
    }
}

/// Joins the names of a cluster's levels; an empty one is left out.
pub fn path(outer: &str, inner: &str) -> String {
    if outer.is_empty() || inner.is_empty() {
        format!("{outer}{inner}")
    } else {
        format!("{outer}/{inner}")
    }
}
