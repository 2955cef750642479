//! The map of a fabric dump, with its own names for hosts, switches and ports.

use super::{Cables, Condition, Member, NetworkMap, Role, Unit};
use crate::analysis::question::fabric::Survey;
use crate::analysis::rules::fabric::Socket;
use crate::input::cabled;
use crate::model::fabric::{Fabric, Mode, Owner};
use crate::model::refine::{FastMap, FastSet};

pub fn of_dump(survey: &Survey) -> NetworkMap {
    let fabric = survey.fabric;
    let (host_ids, switch_ids) = ids(fabric);
    let unit = |name: &String, ids: &Ids| Unit::new(name.clone(), ids.get(name).cloned());
    let mut map = NetworkMap {
        lacks_rails: survey.rails() == 0,
        ..NetworkMap::default()
    };
    // They come first, and so keep the positions that they have in the fabric.
    for (switch, shape) in fabric.switches.iter().zip(&survey.shape.switches) {
        let role = shape.tier.map_or(Role::LooseSwitch, Role::in_tier);
        map.add(Member::single(role, unit(&switch.name, &switch_ids)));
    }
    for host in &fabric.hosts {
        map.add(Member::single(Role::Host, unit(&host.name, &host_ids)));
    }
    let mut of_adapters = Vec::new();
    for (index, adapter) in fabric.adapters.iter().enumerate() {
        of_adapters.push(match adapter.host {
            Some(host) => fabric.switches.len() + host,
            None => {
                let name = fabric.name_of(Owner::Adapter(index));
                map.add(Member::single(Role::Adapter, unit(&name, &host_ids)))
            }
        });
    }
    add_cables(&mut map, survey, &of_adapters);
    map.mark(survey.faults.iter().map(|fault| &fault.finding));
    map
}

/// By the name in the dump.
type Ids = FastMap<String, String>;

/// What other commands call the hosts and the switches. Empty for a dump that they cannot read.
fn ids(fabric: &Fabric) -> (Ids, Ids) {
    let Ok(cabled) = cabled::describe(fabric.clone(), &[]) else {
        return Default::default();
    };
    let hosts = cabled.dumped.host_names.into_iter();
    let hosts = hosts.map(|(id, name)| (name, id)).collect();
    (hosts, cabled.dumped.switch_ids)
}

fn add_cables(map: &mut NetworkMap, survey: &Survey, of_adapters: &[usize]) {
    let fabric = survey.fabric;
    let tasks = survey.faults.iter().flat_map(|fault| &fault.tasks);
    let to_work_on: FastSet<&Socket> = tasks.map(|task| &task.from).collect();
    let needs_work = |socket: &Socket| !socket.port.is_empty() && to_work_on.contains(socket);
    for (index, cable) in fabric.cables.iter().enumerate() {
        let sockets = Socket::of_cable(fabric, index);
        let condition = if sockets.iter().any(needs_work) {
            Condition::Faulty
        } else {
            Condition::Sound
        };
        let is_shown = cable.mode != Mode::default();
        map.connect(Cables {
            ends: cable.ends.each_ref().map(|end| match end.owner {
                Owner::Switch(switch) => switch,
                Owner::Adapter(adapter) => of_adapters[adapter],
            }),
            ports: sockets.map(|socket| vec![socket.port]),
            grade: if is_shown {
                cable.mode.to_string()
            } else {
                String::new()
            },
            count: 1,
            condition,
        });
    }
}
