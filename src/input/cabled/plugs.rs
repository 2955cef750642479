//! Which NIC of a node each cable of its host is plugged into.

use itertools::Itertools;

use super::compute;
use super::ids::Ids;
use super::insides::Inside;
use super::machines::Machine;
use crate::input::network::is_compute_nic;
use crate::input::plan::NodePlan;
use crate::model::Key;
use crate::model::fabric::Fabric;
use crate::units::BadValue;

pub struct Node {
    /// `gpu01`, or `block1/n3` in a rack.
    pub name: String,
    /// As the dump calls it.
    pub host: String,
    /// The `[[node]]` table that it comes from. The nodes of a rack share theirs.
    pub table: Table,
    pub plugs: Vec<Plug>,
    /// The compute NICs for which the dump has no adapter.
    pub absent_nics: Vec<String>,
    pub has_spare_adapters: bool,
    /// It is built with fewer adapters than its system has NICs.
    pub is_spread_out: bool,
}

#[derive(Clone, PartialEq)]
pub struct Table {
    pub id: String,
    pub content: Content,
    /// The nodes of a rack for which its block has no host.
    pub absent_nodes: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Content {
    Topology(String),
    Adapters(usize),
}

pub struct Plug {
    pub adapter: usize,
    pub cable: usize,
    pub nic: String,
}

struct Nic {
    id: String,
    ports: usize,
}

pub fn nodes(
    fabric: &Fabric,
    hosts: &[(&Machine, Option<&Inside>)],
    ids: &mut Ids,
) -> Result<Vec<Node>, BadValue> {
    let mut nodes = Vec::new();
    let mut in_racks = Vec::new();
    for &(machine, inside) in hosts {
        let Some(inside) = inside else {
            nodes.push(of_adapters_alone(machine, ids));
            continue;
        };
        let Some(plan) = inside.plan.machine() else {
            in_racks.push((machine, inside));
            continue;
        };
        let mut node = Node::unplugged(machine, ids, Content::Topology(inside.topology.clone()));
        let nics = compute_nics(plan);
        if nics.is_empty() {
            return Err(BadValue::new(format!(
                "`{}` has no compute NIC for the dump's cables",
                inside.topology
            )));
        }
        if fabric.shows_cables() {
            node.plug_in(fabric, machine, &nics, plan);
        } else {
            node.plug_in_every_port(machine, &nics);
        }
        nodes.push(node);
    }
    nodes.extend(racks(fabric, &in_racks, ids)?);
    Ok(nodes)
}

fn of_adapters_alone(machine: &Machine, ids: &mut Ids) -> Node {
    let mut plugs = Vec::new();
    for adapter in &machine.adapters {
        for &cable in &adapter.cables {
            plugs.push(Plug {
                adapter: adapter.index,
                cable,
                nic: format!("nic{}", plugs.len()),
            });
        }
    }
    let node = Node::unplugged(machine, ids, Content::Adapters(plugs.len().max(1)));
    Node { plugs, ..node }
}

/// A system that is itself a cluster, such as an NVLink rack, stands for a whole Slurm block.
fn racks(
    fabric: &Fabric,
    hosts: &[(&Machine, &Inside)],
    ids: &mut Ids,
) -> Result<Vec<Node>, BadValue> {
    let by_host = hosts
        .iter()
        .map(|entry| (entry.0.host, entry))
        .into_group_map();
    let mut nodes = Vec::new();
    for block in &fabric.blocks {
        let own = block
            .hosts
            .iter()
            .filter_map(|&host| Some(by_host.get(&Some(host))?[0]));
        let own = Vec::from_iter(own);
        let Some((_, rack)) = own.first() else {
            continue;
        };
        let id = ids.fresh(&block.name, "block");
        let places = Vec::from_iter(
            rack.plan
                .nodes
                .iter()
                .map(|node| format!("{id}/{}", node.name)),
        );
        let Some(absent) = places.get(own.len()..) else {
            let (name, hosts) = (&block.name, own.len());
            return Err(BadValue::new(format!(
                "block `{name}` has {hosts} hosts, and `{}` only {}",
                rack.topology,
                places.len()
            )));
        };
        let table = Table {
            id,
            content: Content::Topology(rack.topology.clone()),
            absent_nodes: absent.to_vec(),
        };
        for (name, (machine, _)) in places.iter().zip(own) {
            nodes.push(Node::new(name.clone(), machine, table.clone()));
        }
    }
    match hosts.first() {
        Some((_, inside)) if nodes.len() < hosts.len() => {
            let error = BadValue::new(format!(
                "`{}` is a cluster, so it cannot be the inside of one host",
                inside.topology
            ));
            Err(error.help(
                "give --hosts one machine; a rack stands only for a block of a topology.conf",
            ))
        }
        _ => Ok(nodes),
    }
}

fn compute_nics(plan: &NodePlan) -> Vec<Nic> {
    let nics = plan
        .present()
        .map(|(_, device)| device)
        .filter(|device| is_compute_nic(device));
    nics.map(|nic| Nic {
        id: nic.id.clone(),
        ports: nic.deciding(Key::Ports).count(Key::Ports).unwrap_or(1) as usize,
    })
    .collect()
}

impl Node {
    fn new(name: String, machine: &Machine, table: Table) -> Self {
        Self {
            name,
            host: machine.name.clone(),
            table,
            plugs: Vec::new(),
            absent_nics: Vec::new(),
            has_spare_adapters: false,
            is_spread_out: false,
        }
    }

    fn unplugged(machine: &Machine, ids: &mut Ids, content: Content) -> Self {
        let id = ids.fresh(&machine.name, "host");
        Self::new(
            id.clone(),
            machine,
            Table {
                id,
                content,
                absent_nodes: Vec::new(),
            },
        )
    }

    /// A scheduler names a host's switch, and none of its NICs.
    fn plug_in_every_port(&mut self, machine: &Machine, nics: &[Nic]) {
        for adapter in &machine.adapters {
            for nic in nics {
                let cables = adapter
                    .cables
                    .iter()
                    .cycle()
                    .skip(self.plugs.len())
                    .take(nic.ports);
                let plugs = Vec::from_iter(cables.map(|&cable| Plug {
                    adapter: adapter.index,
                    cable,
                    nic: nic.id.clone(),
                }));
                self.plugs.extend(plugs);
            }
        }
    }

    /// The adapters become the NICs in order.
    fn plug_in(&mut self, fabric: &Fabric, machine: &Machine, nics: &[Nic], plan: &NodePlan) {
        let wanted = compute::Nics {
            count: nics.len(),
            ports: nics.iter().map(|nic| nic.ports).min().unwrap_or(1).max(1),
            other_interfaces: other_interfaces(plan),
        };
        let choice = compute::choose(fabric, machine, &wanted);
        self.is_spread_out = choice.room < nics.len();
        self.has_spare_adapters = choice.leaves_some_out;
        let mut cables_of_nics = vec![Vec::new(); nics.len()];
        for (position, wires) in choice.adapters {
            let cables = wires.iter().map(|wire| (wire.adapter, wire.cable));
            cables_of_nics[position * nics.len() / choice.room].extend(cables);
        }
        for (nic, cables) in nics.iter().zip(cables_of_nics) {
            if cables.is_empty() {
                self.absent_nics.push(nic.id.clone());
            }
            let plug = |(adapter, cable)| Plug {
                adapter,
                cable,
                nic: nic.id.clone(),
            };
            self.plugs
                .extend(cables.into_iter().take(nic.ports).map(plug));
        }
    }
}

/// What the system calls the ports of the NICs that are not for compute.
fn other_interfaces(plan: &NodePlan) -> Vec<String> {
    let others = plan.present().filter(|(_, device)| !is_compute_nic(device));
    let lists = others.filter_map(|(_, it)| it.deciding(Key::Interfaces).text(Key::Interfaces));
    let names = lists.flat_map(|list| list.split(','));
    names.map(|name| name.trim().to_owned()).collect()
}
