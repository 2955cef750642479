//! Turns a draft into a fabric: names its switches and hosts, orders them, and notes what the dump
//! leaves out.

use std::cmp::Ordering;

use itertools::Itertools;

use super::draft::{Device, Draft, Kind, Plug};
use super::naming;
use crate::input::{Problem, limits};
use crate::model::Place;
use crate::model::fabric::{
    Adapter, Block, Cable, DumpFormat, End, Fabric, Flaw, Host, Owner, Switch,
};
use crate::units::names::natural_order;

/// More adapters under one name, with no device names, are several machines.
const MOST_ALIKE_IN_A_HOST: usize = 16;

pub fn finish(mut draft: Draft) -> Result<Fabric, Problem> {
    let is_aggregation = |device: &Device| naming::is_aggregation_node(&device.description);
    let is_left_out = draft.devices.iter().map(is_aggregation).collect_vec();
    draft
        .wires
        .retain(|wire| !wire.ends.iter().any(|end| is_left_out[end.device]));
    let is_cabled = cabled_devices(&draft)?;
    let is_complete = complete_devices(&mut draft);

    let mut owners = vec![None; draft.devices.len()];
    let mut fabric = Fabric {
        source: draft.source.clone(),
        format: draft.format,
        switches: Vec::new(),
        hosts: Vec::new(),
        adapters: Vec::new(),
        cables: Vec::new(),
        blocks: Vec::new(),
        flaws: std::mem::take(&mut draft.flaws),
    };
    for (index, switch) in switches(&draft, &is_complete) {
        owners[index] = Some(Owner::Switch(fabric.switches.len()));
        fabric.switches.push(switch);
    }
    for member in members(&draft, &is_cabled) {
        owners[member.index] = Some(Owner::Adapter(fabric.adapters.len()));
        add_adapter(&mut fabric, &member);
    }
    fabric.blocks = blocks(&draft, &fabric, &owners);
    if let Some(first) = draft.bad_lines.first() {
        fabric.flaws.push(Flaw::BadLines {
            first: Place::of_slice(draft.source, first),
            count: draft.bad_lines.len(),
        });
    }
    fabric.cables = cables(draft, &owners);
    Ok(fabric)
}

/// The host of a block counts as cabled.
fn cabled_devices(draft: &Draft) -> Result<Vec<bool>, Problem> {
    let mut counts = vec![0; draft.devices.len()];
    for wire in &draft.wires {
        for end in &wire.ends {
            counts[end.device] += 1;
            if end.port.is_some() && counts[end.device] > limits::DUMP_PORTS.most {
                let place = Place::new(draft.source, wire.span.clone());
                return Err(limits::DUMP_PORTS.exceeded().at(&place));
            }
        }
    }
    for &adapter in draft.blocks.iter().flat_map(|(_, adapters)| adapters) {
        counts[adapter] += 1;
    }
    Ok(counts.into_iter().map(|count| count > 0).collect())
}

/// InfiniBand's tools list each cable from both ends, so a device that omits one was cut off or did
/// not answer.
fn complete_devices(draft: &mut Draft) -> Vec<bool> {
    let mut is_complete = vec![true; draft.devices.len()];
    if matches!(
        draft.format,
        DumpFormat::Slurm | DumpFormat::Lldp | DumpFormat::CableList
    ) {
        return is_complete;
    }
    for wire in draft.wires.iter().filter(|wire| !wire.is_listed_by_both) {
        is_complete[wire.ends[1].device] = false;
    }
    let unlisted = (0..draft.devices.len()).filter(|&index| !is_complete[index]);
    let (switches, adapters): (Vec<_>, Vec<_>) =
        unlisted.partition(|&index| draft.devices[index].kind == Kind::Switch);
    let (switches, adapters) = (switches.len(), adapters.len());
    if switches + adapters > 0 {
        draft.flaws.push(Flaw::Unlisted { switches, adapters });
        // The text may end in the middle of it.
        if let Some(last) = draft.last_listed {
            is_complete[last] = false;
        }
    }
    is_complete
}

/// Each with its index in the draft.
fn switches(draft: &Draft, is_complete: &[bool]) -> Vec<(usize, Switch)> {
    let devices = draft.devices.iter().enumerate();
    let named = devices
        .filter(|(_, device)| device.kind == Kind::Switch)
        .map(|(index, device)| (index, device, naming::switch_name(&device.description)))
        .collect_vec();
    let with_name = named.iter().counts_by(|(_, _, it)| it.name.as_str());
    let with_unit = named.iter().counts_by(|(_, _, it)| (&it.name, &it.unit));
    let mut switches = Vec::new();
    for (index, device, found) in &named {
        let name = &found.name;
        let name = match (&found.unit, device.guid) {
            _ if !name.is_empty() && with_name[name.as_str()] == 1 => name.clone(),
            (Some(unit), _) if with_unit[&(name, &found.unit)] == 1 => format!("{name}/{unit}"),
            (_, Some(guid)) => format!("{name} {guid:#018x}").trim().to_owned(),
            (_, None) => format!("{name} #{index}").trim().to_owned(),
        };
        let switch = Switch {
            name,
            guid: device.guid,
            description: device.description.clone(),
            chassis: found.chassis.clone(),
            is_complete: is_complete[*index],
        };
        switches.push((*index, switch));
    }
    switches.sort_by(|(_, a), (_, b)| natural_order(&a.name, &b.name));
    switches
}

/// An adapter of the draft, with its names.
struct Member<'a> {
    index: usize,
    device: &'a Device,
    host: Option<&'a str>,
    name: &'a str,
}

impl Member<'_> {
    /// Those in no host come last.
    fn order(&self, other: &Self) -> Ordering {
        let by_host = match (self.host, other.host) {
            (Some(a), Some(b)) => natural_order(a, b).then(natural_order(self.name, other.name)),
            (a, b) => a.is_none().cmp(&b.is_none()),
        };
        by_host.then(self.device.guid.cmp(&other.device.guid))
    }
}

fn members<'a>(draft: &'a Draft, is_cabled: &[bool]) -> Vec<Member<'a>> {
    let mut members = Vec::new();
    for (index, device) in draft.devices.iter().enumerate() {
        let names = match (device.kind, &device.in_host) {
            _ if !is_cabled[index] => continue,
            (Kind::Switch, _) => continue,
            (Kind::Router, _) => None,
            (Kind::Adapter, Some((host, name))) => Some((host.as_str(), name.as_str())),
            (Kind::Adapter, None) => naming::host_and_device(&device.description),
        };
        members.push(Member {
            index,
            device,
            host: names.map(|(host, _)| host),
            name: names.map_or("", |(_, name)| name),
        });
    }
    members.sort_by(Member::order);
    for namesakes in members.chunk_by_mut(|a, b| a.host == b.host) {
        if are_several_machines(namesakes) {
            for member in namesakes {
                member.host = None;
            }
        }
    }
    members.sort_by(Member::order);
    members
}

/// Machines that were installed from one image share a name, and then each device name repeats.
fn are_several_machines(namesakes: &[Member]) -> bool {
    let names = namesakes.iter().map(|member| member.name).dedup().count();
    if names == 1 {
        return namesakes.len() > MOST_ALIKE_IN_A_HOST;
    }
    namesakes.len() >= 2 * names
}

fn add_adapter(fabric: &mut Fabric, member: &Member) {
    let mut adapter = Adapter {
        host: None,
        device: member.name.to_owned(),
        position: 0,
        guid: member.device.guid,
        description: member.device.description.clone(),
        is_router: member.device.kind == Kind::Router,
    };
    if let Some(name) = member.host {
        if fabric.hosts.last().is_none_or(|host| host.name != name) {
            fabric.hosts.push(Host {
                name: name.to_owned(),
                adapters: Vec::new(),
            });
        }
        let host = fabric.hosts.len() - 1;
        adapter.host = Some(host);
        adapter.position = fabric.hosts[host].adapters.len();
        fabric.hosts[host].adapters.push(fabric.adapters.len());
    }
    fabric.adapters.push(adapter);
}

fn blocks(draft: &Draft, fabric: &Fabric, owners: &[Option<Owner>]) -> Vec<Block> {
    let host_of = |&device: &usize| match owners[device]? {
        Owner::Adapter(adapter) => fabric.adapters[adapter].host,
        Owner::Switch(_) => None,
    };
    let block = |(name, devices): &(String, Vec<usize>)| Block {
        name: name.clone(),
        hosts: devices
            .iter()
            .filter_map(host_of)
            .sorted()
            .dedup()
            .collect(),
    };
    let blocks = draft.blocks.iter().map(block);
    blocks
        .sorted_by(|a, b| natural_order(&a.name, &b.name))
        .collect()
}

fn cables(draft: Draft, owners: &[Option<Owner>]) -> Vec<Cable> {
    let end = |plug: Plug| {
        Some(End {
            owner: owners[plug.device]?,
            port: plug.port,
        })
    };
    let mut cables = Vec::new();
    for wire in draft.wires {
        let [Some(near), Some(far)] = wire.ends.map(end) else {
            continue;
        };
        let mut ends = [near, far];
        if draft.format != DumpFormat::Slurm {
            ends.sort_by(end_order);
        }
        cables.push(Cable {
            ends,
            mode: wire.state.mode,
            could_be: wire.state.could_be,
            is_inactive: wire.state.is_inactive,
            span: wire.span,
        });
    }
    cables.sort_by(|a, b| {
        end_order(&a.ends[0], &b.ends[0]).then_with(|| end_order(&a.ends[1], &b.ends[1]))
    });
    cables
}

fn end_order(a: &End, b: &End) -> Ordering {
    let [one, other] = [a, b].map(|end| end.port.as_deref().unwrap_or_default());
    a.owner
        .cmp(&b.owner)
        .then_with(|| natural_order(one, other))
}
