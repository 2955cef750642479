//! What a generated network is made of, and which ports go on each leaf.

use std::sync::Arc;

use itertools::Itertools;

use super::ports::Port;
use super::zones::{layout_of, oversubscription_of};
use crate::catalog::parts::Part;
use crate::input::{Plan, Problem};
use crate::model::{Key, Kind, Layout, Settings, SwitchShape, Value};
use crate::units::{BadValue, Bandwidth};

/// With fewer, a tier would be no narrower than the one below it.
const LEAST_PORTS: u32 = 4;
/// No cage has more, and a port takes at least one.
const LANES_OF_A_CAGE: u32 = 8;
/// Keeps a quotient that is meant to be whole from being rounded to its neighbour.
const ROUNDING_SLACK: f64 = 1e-9;

pub struct Design<'a> {
    pub settings: &'a Settings,
    pub part: Arc<Part>,
    /// Into how many ports each of the part's is split.
    pub split: usize,
    /// Ports of one switch, once they are split.
    pub radix: usize,
}

impl<'a> Design<'a> {
    /// `nic_speed` is that of the fastest port of a node.
    pub fn new(
        plan: &Plan,
        settings: &'a Settings,
        nic_speed: Option<Bandwidth>,
    ) -> Result<Self, Problem> {
        let Some(id) = settings.text(Key::Switch) else {
            return Err(BadValue::new("this layout needs a `switch`")
                .help("add `switch = \"qm9700\"`, or another from `topo list parts`")
                .at(settings.place(Key::Layout)));
        };
        let at_switch = |error: BadValue| error.at(settings.place(Key::Switch));
        let part = plan
            .parts
            .find(id, Kind::NetworkSwitch)
            .map_err(at_switch)?;
        let Some(radix @ LEAST_PORTS..) = part.settings.count(Key::Ports) else {
            let message = format!("`{id}` needs at least {LEAST_PORTS} `ports` to make a tree");
            return Err(at_switch(BadValue::new(message)));
        };
        let split = split_of(&part, settings, nic_speed)?;
        Ok(Self {
            settings,
            part,
            split,
            radix: radix as usize * split,
        })
    }

    /// What each switch has in place of its part's keys.
    pub fn switch_settings(&self) -> Settings {
        let mut settings = Settings::default();
        let mut speed = self.settings.rate(Key::Speed);
        if self.split > 1 {
            let whole = self.part.settings.rate(Key::Speed);
            speed = Bandwidth::tightest(speed, whole.map(|rate| rate / self.split as f64));
            settings.set(Key::Ports, Value::Count(self.radix as u32));
            if !self.part.settings.has(Key::Cages) {
                settings.set(Key::Cages, Value::Count((self.radix / self.split) as u32));
            }
        }
        if let Some(speed) = speed {
            settings.set(Key::Speed, Value::Port(speed));
        }
        settings
    }

    pub fn shape(&self) -> SwitchShape {
        SwitchShape {
            ports: self.radix,
            leaf_uplinks: self.leaf_uplinks(self.leaf_downlinks()),
        }
    }

    /// Over how many leaves the ports of one node are spread.
    pub fn rails(&self, ports: &[Port]) -> usize {
        match layout_of(self.settings) {
            Layout::Rail => ports.iter().unique_by(|port| port.rail).count().max(1),
            _ => 1,
        }
    }

    /// The ports of each leaf.
    pub fn leaves(&self, ports: &[Port]) -> Vec<Vec<Port>> {
        if self.rails(ports) == 1 {
            let leaves = ports.chunks(self.ports_on_a_leaf(ports));
            return leaves.map(<[Port]>::to_vec).collect();
        }
        let by_node: Vec<&[Port]> = by_node(ports).collect();
        let mut leaves = Vec::new();
        for nodes in by_node.chunks(self.leaf_downlinks()) {
            let mut ports = nodes.concat();
            ports.sort_by_key(|port| port.rail);
            leaves.extend(
                ports
                    .chunk_by(|a, b| a.rail == b.rail)
                    .map(<[Port]>::to_vec),
            );
        }
        leaves
    }

    /// Of a fat tree. Oversubscribed split ports leave a leaf an odd number such as 85, which would
    /// part nodes and leave the last leaf nearly empty. So whole nodes are then spread evenly, if
    /// they fit on as few leaves.
    fn ports_on_a_leaf(&self, ports: &[Port]) -> usize {
        let most = self.leaf_downlinks();
        if self.split > 1
            && oversubscription_of(self.settings) > 1.0
            && let Ok(of_a_node) = by_node(ports).map(<[Port]>::len).all_equal_value()
        {
            let (nodes, leaves) = (ports.len() / of_a_node, ports.len().div_ceil(most));
            let even = nodes.div_ceil(leaves) * of_a_node;
            let uplinks = |each: usize| -> usize {
                ports
                    .chunks(each)
                    .map(|leaf| self.leaf_uplinks(leaf.len()))
                    .sum()
            };
            if even <= most && uplinks(even) <= uplinks(most) {
                return even;
            }
        }
        most
    }

    /// Of a leaf with so many ports of nodes.
    pub fn leaf_uplinks(&self, downlinks: usize) -> usize {
        let wanted = downlinks as f64 / oversubscription_of(self.settings);
        ((wanted - ROUNDING_SLACK).ceil() as usize).clamp(1, self.radix - self.leaf_downlinks())
    }

    fn leaf_downlinks(&self) -> usize {
        let ratio = oversubscription_of(self.settings);
        let ideal = self.radix as f64 * ratio / (ratio + 1.0);
        ((ideal + ROUNDING_SLACK) as usize).min(self.radix - 1)
    }
}

/// As stated, or else the most that slows no NIC.
fn split_of(part: &Part, network: &Settings, nic: Option<Bandwidth>) -> Result<usize, Problem> {
    let most = part.settings.count(Key::MostSplit);
    if let Some(split) = network.count(Key::Split) {
        let most = most.unwrap_or(LANES_OF_A_CAGE).min(LANES_OF_A_CAGE);
        if split > most {
            let message = format!("a port of `{}` splits into at most {most}", part.id);
            let error = BadValue::new(message).help("lower `split`, or leave it out");
            return Err(error.at(network.place(Key::Split)));
        }
        return Ok(split as usize);
    }
    let (Some(most), Some(whole), Some(nic)) = (most, part.settings.rate(Key::Speed), nic) else {
        return Ok(1);
    };
    let mut split = 1;
    while split * 2 <= most.min(LANES_OF_A_CAGE) && !whole.below(nic * f64::from(split * 2)) {
        split *= 2;
    }
    Ok(split as usize)
}

fn by_node(ports: &[Port]) -> impl Iterator<Item = &[Port]> {
    ports.chunk_by(|a, b| a.node == b.node)
}
