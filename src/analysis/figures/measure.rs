//! Computes a system's metrics, part by part.

use std::cell::OnceCell;
use std::rc::Rc;

use super::collective::CollectiveModel;
use super::metrics::{Metric, MetricId, Metrics, Reading};
use super::node::MeasureNode;
use super::node_cache::NodeCache;
use super::{between_nodes, bisection};
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::cut::CutSearch;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::analysis::traffic::survey::Survey;
use crate::model::{Device, Key, Kind, NodeClass, Operation, System};
use crate::units::Power;

/// Metrics that are computed together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Nodes,
    Totals,
    NodeToNode,
    Collectives,
    Bisection,
}

impl Part {
    pub const ALL: [Self; 5] = [
        Self::Nodes,
        Self::Totals,
        Self::NodeToNode,
        Self::Collectives,
        Self::Bisection,
    ];

    pub fn of(id: MetricId) -> Self {
        use MetricId::{
            AllGather, AllReduce, AllToAll, Bisection, NodeCount, NodeToNode, Power, Price,
            SwitchCount, TotalGpuCount, WallPower,
        };
        match id {
            NodeCount | TotalGpuCount | Price | Power | WallPower | SwitchCount => Self::Totals,
            NodeToNode => Self::NodeToNode,
            AllReduce | AllGather | AllToAll => Self::Collectives,
            Bisection => Self::Bisection,
            _ => Self::Nodes,
        }
    }
}

impl Metrics {
    /// Only the counts and sums, which take no search.
    pub fn totals_of(system: &System) -> Self {
        Measurer::new(system, &NodeCache::default()).measure(Part::Totals)
    }

    pub fn of(system: &System) -> Self {
        let cache = NodeCache::default();
        let measurer = Measurer::new(system, &cache);
        let mut metrics = Self::default();
        for part in Part::ALL {
            metrics.add(&measurer.measure(part));
        }
        metrics
    }
}

/// Holds what several parts need.
pub struct Measurer<'a> {
    system: &'a System,
    cache: &'a NodeCache,
    nodes: OnceCell<Survey<Metrics>>,
    cuts: OnceCell<Option<Rc<CutSearch<'a>>>>,
}

impl<'a> Measurer<'a> {
    pub fn new(system: &'a System, cache: &'a NodeCache) -> Self {
        Self {
            system,
            cache,
            nodes: OnceCell::new(),
            cuts: OnceCell::new(),
        }
    }

    pub fn measure(&self, part: Part) -> Metrics {
        let mut metrics = Metrics::default();
        match part {
            Part::Nodes => self.add_worst_of_nodes(&mut metrics),
            Part::Totals => add_totals(self.system, &mut metrics),
            Part::NodeToNode => metrics.set(MetricId::NodeToNode, self.node_to_node()),
            // A PCIe figure could be ten times too low.
            Part::Collectives | Part::Bisection if self.system.fabric_is_unknown() => {}
            Part::Collectives => self.add_collectives(&mut metrics),
            Part::Bisection => self.add_bisection(&mut metrics),
        }
        metrics
    }

    fn add_worst_of_nodes(&self, metrics: &mut Metrics) {
        let nodes = self.nodes();
        for of_node in nodes.iter() {
            metrics.add(of_node);
        }
        metrics.mark(MetricId::GpuToGpu, nodes.certainty);
        if !nodes.certainty.is_searched_in_full() {
            for id in [MetricId::GpuToGpuBest, MetricId::GpuToGpuLatency] {
                metrics.mark(id, Certainty::estimate(Budget::NetworkedClasses));
            }
        }
    }

    fn node_to_node(&self) -> Option<Metric> {
        if !self.system.is_cluster() {
            return None;
        }
        let cuts = self.cuts()?;
        let slowest = Metric::from(between_nodes::slowest_pair(cuts, self.nodes())?);
        Some(slowest.assumed_if(between_nodes::some_pair_is_assumed(cuts, self.nodes())))
    }

    fn add_collectives(&self, metrics: &mut Metrics) {
        let cuts = self.cuts().cloned();
        let model = cuts.and_then(|cuts| CollectiveModel::new(cuts, &self.cache.node_rates));
        let Some(model) = model else { return };
        for (id, operation) in [
            (MetricId::AllReduce, Operation::AllReduce),
            (MetricId::AllGather, Operation::AllGather),
            (MetricId::AllToAll, Operation::AllToAll),
        ] {
            metrics.set(id, model.busbw(operation));
            metrics.mark(id, Certainty::assumed_if(self.has_a_doubtful_gpu()));
        }
    }

    fn add_bisection(&self, metrics: &mut Metrics) {
        let Some(found) = self.cuts().and_then(|cuts| bisection::bisection(cuts)) else {
            return;
        };
        let metric = |transfer| Metric::from(transfer).assumed_if(self.has_a_doubtful_gpu());
        metrics.set(MetricId::Bisection, Some(metric(found.whole)));
        metrics.network_bisection = found.of_the_network.map(metric);
    }

    /// Whether some GPU, or its links to the others, is not shown.
    fn has_a_doubtful_gpu(&self) -> bool {
        let mut gpus = self
            .system
            .inventory()
            .filter(|(device, _)| device.kind() == Kind::Gpu);
        gpus.any(|(gpu, _)| gpu.has_unknown_fabric() || gpu.is_assumed())
    }

    /// Those with GPUs, or else the first.
    fn nodes(&self) -> &Survey<Metrics> {
        self.nodes.get_or_init(|| {
            let system = self.system;
            let has_gpus = |profile: &NodeClass| {
                let mut devices = system.kind_of(profile.first()).devices.iter();
                devices.any(|device| device.kind() == Kind::Gpu)
            };
            let mut profiles = system.profiles().to_vec();
            match profiles.iter().any(has_gpus) {
                true => profiles.retain(has_gpus),
                false => profiles.truncate(1),
            }
            let memo = &self.cache.node_metrics;
            Survey::of(system, &profiles, &MeasureNode::new(system), memo)
        })
    }

    fn cuts(&self) -> Option<&Rc<CutSearch<'a>>> {
        let search = || self.cache.cut_search(self.system, GpuSet::All);
        self.cuts.get_or_init(|| search().map(Rc::new)).as_ref()
    }
}

fn add_totals(system: &System, metrics: &mut Metrics) {
    let count = |count| Metric::from(Reading::Count(count));
    metrics.set(MetricId::NodeCount, Some(count(system.nodes.len())));
    let guesses = |counts: fn(&Device) -> bool| {
        let mut devices = system.inventory();
        devices.any(|(device, _)| device.is_assumed() && counts(device))
    };
    let gpus = count(system.total_gpus()).assumed_if(guesses(|device| device.kind() == Kind::Gpu));
    metrics.set(MetricId::TotalGpuCount, Some(gpus));
    let price = system
        .goods
        .total_price()
        .map(Reading::Price)
        .map(Metric::from);
    let price = price.map(|price| {
        price.assumed_if(
            system.header.price_is_unsure || guesses(|device| device.settings.has(Key::Price)),
        )
    });
    metrics.set(MetricId::Price, price);
    let wall_power = system.goods.total_wall_power();
    metrics.set(MetricId::WallPower, wall_power.map(Reading::Power));
    let switches = count(system.switch_count());
    let is_a_switch = |device: &Device| device.kind() == Kind::NetworkSwitch;
    metrics.set(
        MetricId::SwitchCount,
        Some(switches.assumed_if(guesses(is_a_switch))),
    );
    metrics.set(MetricId::Power, power(system).map(Reading::Power));
    let may_be_other_devices = system.header.is_partial || guesses(|_| true);
    metrics.mark(MetricId::Power, Certainty::assumed_if(may_be_other_devices));
}

/// Unknown while a GPU's or a CPU's is, since those are most of it.
fn power(system: &System) -> Option<Power> {
    let tiers = system.switches.iter().filter(|tier| !tier.is_physical());
    let tiers = tiers.map(|tier| -> (&Device, usize) { (tier, system.real_ids(tier).len()) });
    let mut watts = None;
    for (device, count) in system.inventory().chain(tiers) {
        match device.settings.power(Key::Power) {
            Some(power) => *watts.get_or_insert(0.0) += power.watts * count as f64,
            None if matches!(device.kind(), Kind::Gpu | Kind::Cpu) => return None,
            None => {}
        }
    }
    watts.map(|watts| Power { watts })
}
