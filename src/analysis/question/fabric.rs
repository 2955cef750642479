//! What a dump's fabric is, and what to fix in it.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::analysis::rules::fabric::plan::{self, Comparison};
use crate::analysis::rules::fabric::{self as rules, Fault};
use crate::model::fabric::{CablePlan, Fabric};
use crate::model::fabric_shape::vote::tally;
use crate::model::fabric_shape::{LEAF, Shape};
use crate::units::BadValue;

pub struct Survey<'a> {
    pub fabric: &'a Fabric,
    pub shape: Shape,
    /// From the leaves up.
    pub tiers: Vec<Tier>,
    /// The leaf with the largest down ÷ up, and that ratio.
    pub worst_leaf: Option<(usize, f64)>,
    pub plan: Option<Comparison>,
    /// The worst first.
    pub faults: Vec<Fault>,
}

pub struct Tier {
    pub switches: usize,
    /// The fewest and the most cables of one switch.
    pub down: RangeInclusive<usize>,
    pub up: RangeInclusive<usize>,
    /// The largest down ÷ up by data rate.
    pub ratio: Option<f64>,
    /// Those that lead down from it, each with its number of cables, the commonest first.
    pub modes: Vec<(String, usize)>,
}

pub fn survey<'a>(fabric: &'a Fabric, plan: Option<&CablePlan>) -> Result<Survey<'a>, BadValue> {
    let shape = Shape::of(fabric);
    let plan = plan.map(|plan| plan::compare(fabric, plan)).transpose()?;
    let mut in_tiers = vec![Vec::new(); shape.tiers()];
    for (index, switch) in shape.switches.iter().enumerate() {
        if let Some(tier) = switch.tier {
            in_tiers[tier - LEAF].push(index);
        }
    }
    Ok(Survey {
        fabric,
        tiers: in_tiers.iter().map(|it| tier(fabric, &shape, it)).collect(),
        worst_leaf: shape.worst_leaf(fabric),
        faults: rules::faults(fabric, &shape, plan.as_ref()),
        plan,
        shape,
    })
}

fn tier(fabric: &Fabric, shape: &Shape, members: &[usize]) -> Tier {
    let switches = || members.iter().map(|&switch| &shape.switches[switch]);
    let with_uplinks = members
        .iter()
        .filter(|&&it| !shape.switches[it].up.is_empty());
    let whole = with_uplinks.filter(|&&it| fabric.switches[it].is_complete);
    let ratios: Option<Vec<f64>> = whole.map(|&it| shape.ratio(fabric, it)).collect();
    let modes = switches().flat_map(|switch| &switch.down);
    let modes = modes.map(|&cable| fabric.cables[cable].mode);
    let modes = tally(
        modes
            .filter(|it| it.rate.is_some())
            .map(|it| it.to_string()),
    );
    Tier {
        switches: members.len(),
        down: span(switches().map(|switch| switch.down.len())),
        up: span(switches().map(|switch| switch.up.len())),
        ratio: ratios.and_then(|ratios| ratios.into_iter().reduce(f64::max)),
        modes: modes.into_iter().sorted_by(|a, b| b.1.cmp(&a.1)).collect(),
    }
}

fn span(counts: impl Iterator<Item = usize>) -> RangeInclusive<usize> {
    let (least, most) = counts.minmax().into_option().unwrap_or_default();
    least..=most
}

impl Survey<'_> {
    /// 0 where there are none.
    pub fn rails(&self) -> usize {
        let slots = self.shape.slots(self.shape.main_size);
        self.shape.rails.count(slots)
    }

    /// The hosts that are named like the main kind, and have half of its cables or fewer.
    pub fn remnants(&self) -> Vec<&str> {
        self.shape.unchecked_hosts(self.fabric)
    }

    /// Whether it has no fault, and shows enough that this means something.
    pub fn is_sound(&self) -> bool {
        let shows_cables = self.fabric.shows_cables() && !self.fabric.cables.is_empty();
        shows_cables && self.faults.is_empty() && self.fabric.flaws.is_empty()
    }

    pub fn nameless_adapters(&self) -> usize {
        let adapters = self.fabric.adapters.iter();
        adapters
            .filter(|it| it.host.is_none() && !it.is_router)
            .count()
    }

    /// The hosts with a fault in their own cables, in the order of their names.
    pub fn faulty_hosts(&self) -> Vec<&str> {
        let hosts = self.faults.iter().flat_map(|fault| &fault.hosts);
        let hosts = hosts.sorted().dedup();
        hosts
            .map(|&it| self.fabric.hosts[it].name.as_str())
            .collect()
    }
}
