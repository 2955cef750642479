//! Which switches are leaves, spines and cores. It goes by the cables, so wiring by hand counts too.

use std::collections::VecDeque;

use super::Counts;
use crate::model::refine::FastMap;
use crate::model::{End, Kind, System};

/// A leaf is nearly empty if another has so many times its ports in use.
const NEARLY_EMPTY: u32 = 5;

/// For each switch of the compute network, how many switches lie between it and the nearest NIC.
pub type Levels = FastMap<End, usize>;

pub fn of_switches(system: &System) -> Levels {
    let is_switch = |end| system.device_at(end).kind() == Kind::NetworkSwitch;
    let mut levels = Levels::default();
    let mut neighbours: FastMap<End, Vec<End>> = FastMap::default();
    for cable in &system.cables {
        for (near, far) in [(cable.a, cable.b), (cable.b, cable.a)] {
            if is_switch(near) && is_switch(far) {
                neighbours.entry(near).or_default().push(far);
            } else if is_switch(near) && system.device_at(far).is_compute_nic() {
                levels.insert(near, 0);
            }
        }
    }
    let mut queue: VecDeque<End> = levels.keys().copied().collect();
    while let Some(switch) = queue.pop_front() {
        let next_level = levels[&switch] + 1;
        for &above in neighbours.get(&switch).into_iter().flatten() {
            levels.entry(above).or_insert_with(|| {
                queue.push_back(above);
                next_level
            });
        }
    }
    levels
}

/// How many ports of nodes the emptiest and the fullest leaf take.
#[derive(Debug, Clone, Copy)]
pub struct UnevenLeaves {
    pub fewest: u32,
    pub most: u32,
}

/// `None` unless some leaf is nearly empty.
pub fn uneven_leaves(system: &System) -> Option<UnevenLeaves> {
    let mut ports: FastMap<End, u32> = FastMap::default();
    for cable in &system.cables {
        if system.device_at(cable.a).is_compute_nic() && cable.b.node().is_none() {
            *ports.entry(cable.b).or_default() += system.link_of(cable).count;
        }
    }
    let (fewest, most) = (*ports.values().min()?, *ports.values().max()?);
    (fewest * NEARLY_EMPTY <= most).then_some(UnevenLeaves { fewest, most })
}

pub fn count(system: &System, levels: &Levels, counts: &mut Counts) {
    for (&switch, level) in levels {
        let switches = system.real_ids(system.device_at(switch)).len();
        match level {
            0 => counts.leaves += switches,
            1 => counts.spines += switches,
            _ => counts.cores += switches,
        }
    }
}
