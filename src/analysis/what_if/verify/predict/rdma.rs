//! What perftest should print.

use super::Predictor;
use super::flows::{self, Stream};
use crate::analysis::traffic::resource::Way;
use crate::analysis::traffic::route::{Port, RoutePolicy};
use crate::analysis::what_if::verify::prediction::{Prediction, SoftwareCause, Subject};
use crate::input::log::Rdma;
use crate::model::{DeviceId, Key, Kind, NodeId};
use crate::units::BadValue;

impl Predictor<'_> {
    /// Through the port of that name, or else the first for compute, and maybe its card's next.
    pub(super) fn rdma(&self, test: &Rdma) -> Result<Prediction, BadValue> {
        let graph = &self.view.graph;
        let port = test
            .interface
            .as_deref()
            .and_then(|name| self.port_named(name))
            .or_else(|| self.first_compute_port())
            .ok_or_else(|| {
                BadValue::new("the log tests a NIC, but the system has no working compute NIC")
            })?;
        let owner = if test.from_gpu {
            self.gpu_for(port.nic)
        } else {
            self.router.nearest_cpu(port.nic)
        };
        let others = self
            .router
            .ports_on(port.nic)
            .filter(|other| *other != port);
        let ports: Vec<Port> = [port].into_iter().chain(others).take(test.ports).collect();
        if ports.len() < test.ports {
            let nic = graph.name(port.nic);
            return Err(
                BadValue::new(format!("the log tests two ports, but {nic} has one"))
                    .help(format!("if the card has two, add --set {nic}.ports=2")),
            );
        }
        let route = |port, way| {
            self.router
                .with_network(RoutePolicy::Hardware, owner?, &[port], way)
        };
        let streams = ports
            .iter()
            .map(|&port| Stream::new(route(port, Way::Out), route(port, Way::In)));
        let subject = Subject::Device(graph.name(port.nic));
        let mut prediction = flows::predict(graph, subject, streams.collect(), test.sum);
        if graph.link(port.link).rate.is_none() {
            prediction.figure = None;
        }
        Ok(prediction)
    }

    fn port_named(&self, interface: &str) -> Option<Port> {
        let graph = &self.view.graph;
        graph
            .devices_in(NodeId(0), Kind::Nic)
            .into_iter()
            .find_map(|nic| {
                let names = graph.device(nic).settings.text(Key::Interfaces)?;
                let position = names.split(',').position(|name| name == interface)?;
                self.router.ports_on(nic).nth(position)
            })
    }

    fn first_compute_port(&self) -> Option<Port> {
        let graph = &self.view.graph;
        let ports = self
            .router
            .compute_ports(graph.node_of(graph.all_devices().next()?)?);
        ports.into_iter().find(|port| graph.is_live(port.link))
    }

    /// The GPU nearest to the NIC, unless the run is taken to have used the farthest.
    fn gpu_for(&self, nic: DeviceId) -> Option<DeviceId> {
        let gpus = self.view.graph.devices_in(NodeId(0), Kind::Gpu).into_iter();
        let distance = |&gpu: &DeviceId| self.router.pcie_class(gpu, nic);
        if self.software_cause == Some(SoftwareCause::FarGpu) {
            gpus.max_by_key(distance)
        } else {
            gpus.min_by_key(distance)
        }
    }
}
