//! Proposals for the network between nodes.

use std::sync::Arc;

use itertools::Itertools;

use super::server::Server;
use super::{Proposal, Step, market};
use crate::analysis::figures::metrics::MetricId;
use crate::catalog::parts::Part;
use crate::input::{Change, Plan, Target};
use crate::model::{Key, Kind, Nic, Protocol, Value};
use crate::units::Bandwidth;

/// The network's side of a NIC's cable.
struct Ports {
    /// Of a generated network.
    switch: Option<Arc<Part>>,
    /// The network's own `speed`, which replaces the switch's.
    stated_speed: Option<Bandwidth>,
    /// InfiniBand or Ethernet, if that is settled.
    carried: Option<Protocol>,
}

/// Switch ports for the present NICs, and for each of the faster ones, where they would be capped.
pub fn faster_ports(plan: &Plan, server: &Server, faster_nics: &[Proposal]) -> Vec<Proposal> {
    let nics = server.compute_nics().into_iter();
    let nics: Vec<&Nic> = nics
        .filter_map(|nic| server.graph.device(nic).nic())
        .collect();
    let ports = Ports::of(plan, server, &nics);
    let present = nics.iter().filter_map(|nic| nic.speed);
    let proposed = faster_nics.iter().flat_map(|proposal| &proposal.steps);
    present
        .reduce(Bandwidth::max)
        .into_iter()
        .chain(proposed.filter_map(Step::nic_speed))
        .unique_by(|speed| speed.key())
        .filter_map(|speed| ports.raised_to(speed))
        .collect()
}

impl Ports {
    fn of(plan: &Plan, server: &Server, nics: &[&Nic]) -> Self {
        let network = &server.system.network;
        let id = network.switch.as_ref();
        let switch = id.and_then(|id| plan.parts.find(id, Kind::NetworkSwitch).ok());
        let of_the_switch = switch.as_ref().and_then(|switch| switch.carries());
        let spoken = nics.iter().find_map(|nic| nic.protocol);
        Self {
            switch,
            stated_speed: network.speed,
            carried: of_the_switch.or(spoken.map(Protocol::carrier)),
        }
    }

    /// `None` if they are that fast already, or no switch that is sold is.
    fn raised_to(&self, wanted: Bandwidth) -> Option<Proposal> {
        let of_the_switch = self.switch.as_ref();
        let of_the_switch = of_the_switch.and_then(|switch| switch.settings.rate(Key::Speed));
        let present = self.stated_speed.or(of_the_switch)?;
        if !present.below(wanted) {
            return None;
        }
        let set = |key, value| Change::set(Target::Network, key, value);
        let mut changes = Vec::new();
        let mut switch = None;
        if of_the_switch.is_some_and(|speed| speed.below(wanted)) {
            let part = market::slowest_switch_for(wanted, self.carried)?;
            changes.push(set(Key::Switch, Value::text(&part.id)));
            switch = Some(part);
        }
        if self.stated_speed.is_some() {
            changes.push(set(Key::Speed, Value::Port(wanted)));
        }
        let step = Step::FasterSwitchPorts {
            switch,
            speed: wanted,
        };
        let proposal = Proposal::new(step, changes)?;
        Some(proposal.bought_for(MetricId::GpuToNetworkAll, wanted / present))
    }
}

pub fn full_bisection(server: &Server) -> Option<Proposal> {
    if server.system.network.oversubscription <= 1.0 {
        return None;
    }
    let change = Change::set(Target::Network, Key::Oversubscription, Value::Number(1.0));
    Proposal::new(Step::FullBisection, vec![change])
}
