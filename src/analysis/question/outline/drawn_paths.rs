//! The path between every two blocks of an outline, for a page that cannot ask later.

use itertools::Itertools;

use super::Outline;
use crate::analysis::question::endpoint::Endpoint;
use crate::analysis::question::path::{self, Derating, Hop};
use crate::analysis::traffic::resource::Resource;
use crate::analysis::traffic::route::Router;
use crate::analysis::traffic::transfer::Transfer;
use crate::model::{DeviceId, Graph, Kind, NodeId, Scope, System, Transport};
use crate::units::Figure;

/// Pairs grow with the square of this; the GPUs go first.
const MOST_ENDS: usize = 64;

#[derive(Debug, Clone)]
pub struct DrawnPath {
    /// Blocks; the first member of each stands for it.
    pub ends: [usize; 2],
    pub transport: Transport,
    pub one_way: Option<Figure>,
    pub assumed: bool,
    /// In the order of travel.
    pub wires: Vec<usize>,
    pub hops: Vec<Hop>,
    pub deratings: Vec<Derating>,
}

pub fn drawn_paths(system: &System, node: NodeId, outline: &Outline) -> Vec<DrawnPath> {
    let graph = &system.view(&[node], Scope::NamedRoutes);
    let tracer = Tracer {
        graph,
        router: Router::new(graph),
        node,
        outline,
    };
    let ends = tracer.ends();
    let mut paths = Vec::new();
    for &from in &ends {
        for &to in ends.iter().filter(|&&to| to != from) {
            paths.extend(tracer.path(from, to));
        }
    }
    paths
}

/// Follows routes in the graph, and finds their wires in the outline.
struct Tracer<'a> {
    graph: &'a Graph,
    router: Router<'a>,
    node: NodeId,
    outline: &'a Outline,
}

impl Tracer<'_> {
    /// The first member of each block that a transfer can start or end at.
    fn ends(&self) -> Vec<DeviceId> {
        let kinds = [Kind::Gpu, Kind::Cpu, Kind::Nic, Kind::Nvme];
        let devices = kinds
            .into_iter()
            .flat_map(|kind| self.graph.devices_in(self.node, kind));
        devices
            .unique_by(|&device| self.block(device))
            .take(MOST_ENDS)
            .collect()
    }

    fn path(&self, from: DeviceId, to: DeviceId) -> Option<DrawnPath> {
        let route = self
            .router
            .between(Endpoint::Device(from), Endpoint::Device(to), None)?;
        let wires = route
            .steps
            .iter()
            .filter_map(|step| self.wire(step.resource));
        let transfer = Transfer::along(self.graph, route.clone(), None);
        Some(DrawnPath {
            ends: [self.block(from)?, self.block(to)?],
            transport: route.transport,
            one_way: transfer.as_ref().map(|transfer| transfer.one_way),
            hops: path::hops(self.graph, &route, transfer.as_ref()),
            deratings: path::deratings(self.graph, &route, transfer.as_ref()),
            assumed: route.certainty(self.graph).assumed,
            wires: wires.dedup().collect(),
        })
    }

    fn wire(&self, resource: Resource) -> Option<usize> {
        let link = resource.link()?;
        let (a, b) = self.graph.ends(link);
        self.outline
            .wire_between(self.block(a)?, self.block(b)?, self.graph.link(link).layer)
    }

    /// `None` for a device that is not drawn.
    fn block(&self, device: DeviceId) -> Option<usize> {
        let end = self.graph.end(device);
        match end.node() {
            Some(owner) if owner != self.node => None,
            _ => self.outline.index.block_at(end),
        }
    }
}
