//! Sorts a map's hosts into the groups that share their first switches, as those of a scalable unit
//! or a rack do. It goes by majorities, so that a miscabled host joins no two groups.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{NetworkMap, Role};
use crate::model::fabric_shape::LEAF;
use crate::model::fabric_shape::vote::commonest;
use crate::units::names::natural_order;

/// So much of a switch's hosts decides its group, and so much of its cables its rail.
const CLEAR_MAJORITY: f64 = 0.75;

/// Members by their role, each role's in the order of their names.
pub type Group = BTreeMap<Role, Vec<usize>>;

#[derive(Debug)]
pub struct Arrangement {
    /// The switches that belong to no one group.
    pub shared: Group,
    pub groups: Vec<Group>,
    /// For each leaf of a rail, the port that its hosts reach it by.
    pub rails: BTreeMap<usize, String>,
}

impl Arrangement {
    pub fn of(map: &NetworkMap) -> Self {
        let plugs = Plugs::of(map);
        let keys = plugs.group_keys(map);
        let name = |member: usize| map.members[member].units.first().map_or("", |it| &it.name);
        let mut shared = Group::new();
        let mut groups: BTreeMap<Option<usize>, Group> = BTreeMap::new();
        for member in (0..map.members.len()).sorted_by(|&a, &b| natural_order(name(a), name(b))) {
            let role = map.members[member].role;
            let group = match keys[member] {
                None if !role.is_endpoint() => &mut shared,
                key => groups.entry(key).or_default(),
            };
            group.entry(role).or_default().push(member);
        }
        Self {
            shared,
            groups: groups.into_values().collect(),
            rails: plugs.rails(map),
        }
    }
}

/// The cables from hosts to their first switches.
struct Plugs<'a> {
    /// For each member: a host's switches, or a switch's hosts.
    peers: Vec<Vec<usize>>,
    /// For each switch, the hosts' ports.
    ports: BTreeMap<usize, Vec<&'a String>>,
}

impl<'a> Plugs<'a> {
    fn of(map: &'a NetworkMap) -> Self {
        let mut peers = vec![Vec::new(); map.members.len()];
        let mut ports: BTreeMap<usize, Vec<&String>> = BTreeMap::new();
        let first_switches = [Role::in_tier(LEAF), Role::ScaleUpSwitch];
        for cables in &map.cables {
            for side in [0, 1] {
                let (host, switch) = (cables.ends[side], cables.ends[1 - side]);
                if map.members[host].role.is_endpoint()
                    && first_switches.contains(&map.members[switch].role)
                {
                    peers[host].push(switch);
                    peers[switch].push(host);
                    ports.entry(switch).or_default().extend(&cables.ports[side]);
                }
            }
        }
        Self { peers, ports }
    }

    /// For each member, a number that those of one group share.
    fn group_keys(&self, map: &NetworkMap) -> Vec<Option<usize>> {
        let is_host = |member: &usize| map.members[*member].role.is_endpoint();
        let (hosts, switches): (Vec<_>, Vec<_>) = (0..map.members.len()).partition(is_host);
        let mut keys = vec![None; map.members.len()];
        for &host in &hosts {
            keys[host] = self.peers[host].iter().copied().min();
        }
        for &member in switches.iter().chain(&hosts) {
            let votes = self.peers[member].iter().filter_map(|&peer| keys[peer]);
            keys[member] = commonest(votes).map(|winner| winner.value);
        }
        for &switch in &switches {
            let votes = self.peers[switch].iter().filter_map(|&host| keys[host]);
            keys[switch] = clear_majority(votes.collect());
        }
        keys
    }

    fn rails(&self, map: &NetworkMap) -> BTreeMap<usize, String> {
        let mut rails = BTreeMap::new();
        for (&switch, ports) in &self.ports {
            let hosts = &self.peers[switch];
            let have_other_switches = hosts.iter().any(|&host| self.peers[host].len() > 1);
            if !map.lacks_rails
                && map.members[switch].role == Role::in_tier(LEAF)
                && hosts.len() > 1
                && have_other_switches
                && let Some(port) = clear_majority(ports.clone())
            {
                rails.insert(switch, port.clone());
            }
        }
        rails
    }
}

fn clear_majority<T: Ord + Clone>(votes: Vec<T>) -> Option<T> {
    let all = votes.len() as f64;
    let winner = commonest(votes)?;
    (winner.count as f64 >= all * CLEAR_MAJORITY).then_some(winner.value)
}
