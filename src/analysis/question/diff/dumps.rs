//! The cables that differ between two dumps of one fabric.

use std::collections::BTreeMap;

use crate::model::System;
use crate::model::fabric::{End, Fabric, Mode, Owner};

/// A side is `None` where that dump lacks the cable.
#[derive(Debug, Clone)]
pub struct CableChange {
    /// `gpu01 mlx5_3` or `leaf1 port 21`.
    pub ends: [String; 2],
    pub before: Option<Mode>,
    pub after: Option<Mode>,
}

/// Empty unless both come from dumps that show single cables.
pub fn between(before: &System, after: &System) -> Vec<CableChange> {
    let (Some(before), Some(mut after)) = (cables_of(before), cables_of(after)) else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    for (ends, old) in before {
        let new = after.remove(&ends);
        let has_other_rate = |new: Mode| old.rate.zip(new.rate).is_some_and(|(a, b)| !a.matches(b));
        if new.is_none_or(has_other_rate) {
            changes.push(CableChange {
                ends,
                before: Some(old),
                after: new,
            });
        }
    }
    changes.extend(after.into_iter().map(|(ends, new)| CableChange {
        ends,
        before: None,
        after: Some(new),
    }));
    // The old and the new cable of one port stand together.
    changes.sort_by(|a, b| a.ends[0].cmp(&b.ends[0]));
    changes
}

fn cables_of(system: &System) -> Option<BTreeMap<[String; 2], Mode>> {
    let fabric = &system.dumped.as_ref()?.fabric;
    let named = fabric.cables.iter().map(|cable| {
        (
            cable.ends.each_ref().map(|end| name(fabric, end)),
            cable.mode,
        )
    });
    fabric.shows_cables().then(|| named.collect())
}

fn name(fabric: &Fabric, end: &End) -> String {
    let mut name = fabric.name_of(end.owner);
    let mut port = end.port.as_deref();
    if let Owner::Adapter(adapter) = end.owner {
        name = format!("{name} {}", fabric.adapters[adapter].device)
            .trim_end()
            .to_owned();
        port = port.filter(|&port| port != "1");
    }
    match port {
        Some(port) => format!("{name} port {port}"),
        None => name,
    }
}
