//! A plan with its system, whose figures are computed when they are first asked for.

use std::cell::OnceCell;
use std::rc::Rc;

use super::collective::CollectiveModel;
use super::measure::{Measurer, Part};
use super::metrics::{Metric, MetricId, Metrics};
use super::node_cache::NodeCache;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::input::{Change, Error, Plan};
use crate::model::System;

pub struct Analyzer {
    plan: Plan,
    system: System,
    /// Shared with the analyzers of changed systems.
    cache: Rc<NodeCache>,
    parts: [OnceCell<Metrics>; Part::ALL.len()],
}

impl Analyzer {
    pub fn new(plan: Plan) -> Result<Self, Error> {
        Self::remembering(plan, Rc::default())
    }

    /// The same system with the changes made, in their order. Nodes that they leave alone are not
    /// measured again.
    pub fn with(&self, changes: &[Change]) -> Result<Self, Error> {
        Self::remembering(self.plan.with(changes)?, self.cache.clone())
    }

    /// Another system. Nodes that it shares with this one are not measured again.
    pub fn beside(&self, plan: Plan) -> Result<Self, Error> {
        Self::remembering(plan, self.cache.clone())
    }

    /// Whether the metric is the same however many such nodes there are.
    pub fn is_of_one_node(id: MetricId) -> bool {
        Part::of(id) == Part::Nodes
    }

    fn remembering(plan: Plan, cache: Rc<NodeCache>) -> Result<Self, Error> {
        Ok(Self {
            system: plan.build()?,
            plan,
            cache,
            parts: Default::default(),
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn system(&self) -> &System {
        &self.system
    }

    pub fn metric(&self, id: MetricId) -> Option<&Metric> {
        self.part(Part::of(id), &self.measurer()).get(id)
    }

    pub fn metrics(&self) -> Metrics {
        let measurer = self.measurer();
        let mut metrics = Metrics::default();
        for part in Part::ALL {
            metrics.add(self.part(part, &measurer));
        }
        metrics
    }

    /// These, and those that are computed along with them.
    pub fn metrics_with(&self, wanted: &[MetricId]) -> Metrics {
        let measurer = self.measurer();
        let mut metrics = Metrics::default();
        for part in Part::ALL {
            if wanted.iter().any(|&id| Part::of(id) == part) {
                metrics.add(self.part(part, &measurer));
            }
        }
        metrics
    }

    /// `None` for fewer than two GPUs.
    pub fn collective_model(&self, gpus: GpuSet) -> Option<CollectiveModel<'_>> {
        self.cache.collective_model(&self.system, gpus)
    }

    fn part(&self, part: Part, measurer: &Measurer) -> &Metrics {
        self.parts[part as usize].get_or_init(|| measurer.measure(part))
    }

    fn measurer(&self) -> Measurer<'_> {
        Measurer::new(&self.system, &self.cache)
    }
}
