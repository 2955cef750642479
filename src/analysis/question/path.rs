//! One transfer, hop by hop.

use itertools::Itertools;

use super::endpoint::{Directory, Endpoint, Terminal, graph_for};
use crate::analysis::traffic::bottleneck::{Bottleneck, Spot};
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::components::Components;
use crate::analysis::traffic::flow_caps::{one_pool_penalty, peer_penalty, stated_caps};
use crate::analysis::traffic::relay::best_relay;
use crate::analysis::traffic::resource::{Mode, Resource, Traffic};
use crate::analysis::traffic::route::{Route, Router, Step};
use crate::analysis::traffic::transfer::Transfer;
use crate::model::{DeviceRef, Graph, Named, PathClass, System, Transport};
use crate::units::{BadValue, Bandwidth, Figure, Latency};

#[derive(Debug, Clone)]
pub struct Path {
    pub from: Terminal,
    pub to: Terminal,
    /// `None` inside one memory.
    pub transport: Option<Transport>,
    pub class: Option<PathClass>,
    /// The GPUs that pass the data on, where the ports of the two ends do not meet.
    pub relays: Vec<DeviceRef>,
    /// `None` if nothing on the way has a known limit.
    pub transfer: Option<Transfer>,
    pub latency: Latency,
    pub hops: Vec<Hop>,
    /// What lowers the expected figure besides the hops.
    pub deratings: Vec<Derating>,
    pub alternatives: Vec<Alternative>,
}

/// Links side by side, or a memory, card or drive.
#[derive(Debug, Clone)]
pub struct Hop {
    pub at: Vec<Spot>,
    pub hardware: Components,
    /// What this hop alone would allow.
    pub rate: Option<Figure>,
    /// The share of the nominal rate that line coding leaves, where the nominal rate includes it.
    pub coding: Option<f64>,
    /// Staging memory is written once and read once.
    pub crossed_twice: bool,
    /// It is part of the bottleneck.
    pub limits: bool,
    pub certainty: Certainty,
}

#[derive(Debug, Clone)]
pub enum Derating {
    Cap { device: DeviceRef, rate: Bandwidth },
    PeerThroughCpus { cpus: usize, factor: f64 },
    InOnePool { factor: f64 },
}

#[derive(Debug, Clone)]
pub struct Alternative {
    pub transport: Transport,
    /// The GPU that receives the data and sends it on.
    pub relay: Option<DeviceRef>,
    pub transfer: Transfer,
}

impl Path {
    pub fn certainty(&self) -> Certainty {
        match &self.transfer {
            Some(transfer) => transfer.certainty,
            None => Certainty::EXACT,
        }
    }
}

pub fn path(
    system: &System,
    from_name: &str,
    to_name: &str,
    via: Option<Transport>,
) -> Result<Path, BadValue> {
    let graph = &graph_for(system, [from_name, to_name]);
    let directory = Directory::of(graph);
    let (from, to) = (directory.find(from_name)?, directory.find(to_name)?);
    let ends = Ends {
        router: Router::new(graph),
        from: from.endpoint,
        to: to.endpoint,
    };
    let Some(route) = ends.route(via) else {
        let by = via.map(|via| format!(" by {via}")).unwrap_or_default();
        let message = format!("there is no route from `{from_name}` to `{to_name}`{by}");
        return Err(BadValue::new(message).help(ends.help_without_a_route()));
    };
    let transfer = ends.transfer(via);
    Ok(Path {
        from: from.terminal,
        to: to.terminal,
        transport: (ends.from != ends.to).then_some(route.transport),
        class: ends.class(&route),
        relays: route
            .relays
            .iter()
            .map(|&gpu| graph.reference(gpu))
            .collect(),
        latency: route.latency(graph),
        hops: hops(graph, &route, transfer.as_ref()),
        deratings: deratings(graph, &route, transfer.as_ref()),
        alternatives: ends.alternatives_to(route.transport),
        transfer,
    })
}

/// The two ends of a path, and the ways between them.
struct Ends<'g> {
    router: Router<'g>,
    from: Endpoint,
    to: Endpoint,
}

impl Ends<'_> {
    fn route(&self, via: Option<Transport>) -> Option<Route> {
        self.router.between(self.from, self.to, via)
    }

    fn transfer(&self, via: Option<Transport>) -> Option<Transfer> {
        let back = self.router.between(self.to, self.from, via);
        Transfer::along(self.router.graph, self.route(via)?, back)
    }

    fn class(&self, route: &Route) -> Option<PathClass> {
        if self.from == Endpoint::Network || self.to == Endpoint::Network {
            Some(PathClass::Net)
        } else {
            self.router.class(route.from, route.to)
        }
    }

    fn alternatives_to(&self, taken: Transport) -> Vec<Alternative> {
        let mut alternatives = Vec::new();
        for &transport in Transport::ALL {
            if transport != taken
                && let Some(transfer) = self.transfer(Some(transport))
            {
                alternatives.push(Alternative {
                    transport,
                    relay: None,
                    transfer,
                });
            }
        }
        if let (Endpoint::Device(from), Endpoint::Device(to)) = (self.from, self.to)
            && let Some(relayed) = best_relay(&self.router, from, to)
        {
            alternatives.push(Alternative {
                transport: relayed.transport,
                relay: Some(self.router.graph.reference(relayed.relay)),
                transfer: relayed.transfer,
            });
        }
        alternatives
    }

    fn help_without_a_route(&self) -> String {
        let graph = self.router.graph;
        for end in [self.from, self.to] {
            if let Endpoint::Device(device) = end
                && graph.device(device).failed
            {
                return format!("`{}` has failed", graph.name(device));
            }
        }
        let mut available = Transport::ALL.to_vec();
        available.retain(|&transport| self.route(Some(transport)).is_some());
        if available.is_empty() {
            return "no transport joins them: check their links, and that the way to a network \
                    has a compute NIC"
                .to_owned();
        }
        format!("available: {}", available.iter().join(", "))
    }
}

/// The caps that the transfer reaches or, if there are none, what passing through CPUs costs it.
pub(super) fn deratings(
    graph: &Graph,
    route: &Route,
    transfer: Option<&Transfer>,
) -> Vec<Derating> {
    let mut deratings = Vec::new();
    for (device, rate) in stated_caps(graph, route, Traffic::Copy) {
        if transfer.is_some_and(|transfer| !transfer.one_way.expected.below(rate)) {
            let device = graph.reference(device);
            deratings.push(Derating::Cap { device, rate });
        }
    }
    if deratings.is_empty()
        && let Some(penalty) = peer_penalty(graph, route, Traffic::Copy)
    {
        deratings.push(Derating::PeerThroughCpus {
            cpus: route.peer_cpus.len(),
            factor: penalty.expected,
        });
    }
    if let Some(penalty) = one_pool_penalty(graph, route, Traffic::Copy) {
        deratings.push(Derating::InOnePool {
            factor: penalty.expected,
        });
    }
    deratings
}

pub(super) fn hops(graph: &Graph, route: &Route, transfer: Option<&Transfer>) -> Vec<Hop> {
    let bottleneck = transfer.and_then(|it| it.bottleneck.as_ref());
    route
        .stages()
        .filter_map(|stage| hop(graph, stage, bottleneck))
        .collect()
}

/// A memory or card of unknown rate is left out, as it says nothing.
fn hop(graph: &Graph, stage: &[Step], bottleneck: Option<&Bottleneck>) -> Option<Hop> {
    let rate = stage
        .iter()
        .filter_map(|step| rate_allowed_by(graph, step))
        .reduce(Figure::min);
    let link = stage[0].resource.link().map(|link| graph.link(link));
    if rate.is_none() && link.is_none() {
        return None;
    }
    let resources: Vec<Resource> = stage.iter().map(|step| step.resource).collect();
    let at: Vec<Spot> = resources
        .iter()
        .map(|&resource| Spot::of(graph, resource))
        .collect();
    let coding = link.and_then(|link| link.running.standard.coding);
    let is_assumed = resources.iter().any(|resource| resource.is_assumed(graph));
    Some(Hop {
        hardware: Components::of(graph, &resources),
        rate,
        coding: coding.filter(|&share| share < 1.0),
        crossed_twice: link.is_none() && stage[0].mode == Mode::Staged,
        limits: bottleneck.is_some_and(|full| at.iter().any(|spot| full.at.contains(spot))),
        certainty: Certainty::assumed_if(is_assumed),
        at,
    })
}

/// Of the whole transfer, of which the step carries only its share.
fn rate_allowed_by(graph: &Graph, step: &Step) -> Option<Figure> {
    let own = step.resource.figure(graph, Traffic::Copy, step.mode)?;
    Some(own * (1.0 / step.share))
}
