//! Compares the cables between switches: their rates, and how many lead up from each switch.

use itertools::Itertools;

use super::cables::rate_reading;
use super::peers::{self, Peer, Reading, Tolerance};
use crate::analysis::rules::{Cluster, ClusterHit};
use crate::model::refine::{FastMap, group_by};
use crate::model::{Cable, End, Kind, System};
use crate::units::Bandwidth;

/// Switches that are farther from every node are in no tree, and are not compared.
const MOST_TIERS: u8 = 5;

/// A switch outside the nodes.
#[derive(Clone, Copy, Default)]
struct Position {
    /// 1 for a leaf.
    tier: Option<u8>,
    /// Whether it carries jobs, as a storage network does not.
    is_for_jobs: bool,
    downlinks: u64,
    uplinks: u64,
    /// It has cables to generated switches, whose numbers follow from the layout.
    is_generated: bool,
}

/// Equal for switches that do the same job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Duty<'a> {
    tier: Option<u8>,
    is_for_jobs: bool,
    kind: Kind,
    part: Option<&'a str>,
    speed_key: Option<u64>,
}

struct Switches<'a> {
    cluster: &'a Cluster<'a>,
    positions: Vec<Position>,
}

pub(super) fn check(cluster: &Cluster) -> Vec<ClusterHit> {
    if cluster.trunks().next().is_none() {
        return Vec::new();
    }
    let switches = Switches {
        cluster,
        positions: positions(cluster),
    };
    let mut hits = switches.slow_cables();
    hits.extend(switches.missing_uplinks());
    hits
}

fn index(system: &System, switch: End) -> usize {
    system.unit_of(switch) - system.nodes.len()
}

fn both_ways(system: &System, trunk: &Cable) -> [(usize, usize); 2] {
    let (a, b) = (index(system, trunk.a), index(system, trunk.b));
    [(a, b), (b, a)]
}

fn positions(cluster: &Cluster) -> Vec<Position> {
    let system = cluster.system;
    let mut positions = vec![Position::default(); system.switches.len()];
    for plug in cluster.plugs().filter(|plug| plug.far_end.node().is_none()) {
        let leaf = &mut positions[index(system, plug.far_end)];
        leaf.tier = Some(1);
        leaf.is_for_jobs |= plug.device.is_compute_nic();
        leaf.downlinks += u64::from(plug.link.count);
    }
    for tier in 1..MOST_TIERS {
        if !add_tier_above(cluster, tier, &mut positions) {
            break;
        }
    }
    positions
}

/// Whether there is one.
fn add_tier_above(cluster: &Cluster, tier: u8, positions: &mut [Position]) -> bool {
    let system = cluster.system;
    let mut any = false;
    for trunk in cluster.trunks() {
        for (below, above) in both_ways(system, trunk) {
            let is_above = positions[above].tier.is_none_or(|other| other > tier);
            if positions[below].tier == Some(tier) && is_above {
                let count = u64::from(system.link_of(trunk).count);
                positions[above].tier = Some(tier + 1);
                positions[above].is_for_jobs |= positions[below].is_for_jobs;
                positions[above].downlinks += count;
                positions[below].uplinks += count;
                positions[below].is_generated |= !system.switches[above].is_physical();
                any = true;
            }
        }
    }
    any
}

impl<'a> Switches<'a> {
    fn duty(&self, switch: usize) -> Duty<'a> {
        let (device, position) = (
            &self.cluster.system.switches[switch],
            self.positions[switch],
        );
        let speed = device.switch().and_then(|switch| switch.speed);
        Duty {
            tier: position.tier,
            is_for_jobs: position.is_for_jobs,
            kind: device.kind(),
            part: device.part(),
            speed_key: speed.map(Bandwidth::key),
        }
    }

    fn rate_of(&self, trunk: &Cable) -> Option<Reading<'static>> {
        let link = self.cluster.system.link_of(trunk);
        let rate = link.capable_rate.filter(|_| !link.assumed)?;
        Some(rate_reading(link, rate))
    }

    /// A switch and the duty of those at the far ends. Leaves of several speeds may share the
    /// spines, but the spines of one leaf are meant to be equally fast.
    fn bundle(&self, duties: &[Duty<'a>], near: usize, far: usize) -> (usize, Duty<'a>) {
        let mut duty = duties[far];
        if duty.tier > duties[near].tier {
            duty.speed_key = None;
        }
        (near, duty)
    }

    fn slow_cables(&self) -> Vec<ClusterHit> {
        let (cluster, system) = (self.cluster, self.cluster.system);
        let rates = cluster.trunks().filter_map(|trunk| self.rate_of(trunk));
        if rates.dedup().nth(1).is_none() {
            return Vec::new();
        }
        let duties = (0..self.positions.len()).map(|switch| self.duty(switch));
        let duties = duties.collect_vec();
        let usual = self.usual_rates(&duties);
        let mut hits = Vec::new();
        for trunk in cluster.trunks() {
            let Some(rate) = self.rate_of(trunk) else {
                continue;
            };
            let ends = both_ways(system, trunk);
            let mut usual_at_ends = ends
                .iter()
                .filter_map(|&(near, far)| usual.get(&self.bundle(&duties, near, far)));
            if let Some(&usual) = usual_at_ends.find(|&&usual| rate.falls_short_of(usual)) {
                let (a, b) = ends[0];
                let (lower, upper) = if duties[a].tier <= duties[b].tier {
                    (trunk.a, trunk.b)
                } else {
                    (trunk.b, trunk.a)
                };
                let hit_towards = |far_end: &str| {
                    let what = format!("the rate of its cable to {far_end}");
                    peers::hit(&what, rate, "similar cables", usual)
                };
                let in_general = hit_towards("another switch").problem;
                let hit = hit_towards(&system.name_at(upper)).of_cable(
                    system,
                    [lower, upper],
                    in_general,
                );
                hits.push(cluster.hit_at(lower, hit.at(system.link_of(trunk).place.as_ref())));
            }
        }
        hits
    }

    /// Only of the bundles whose cables differ.
    fn usual_rates(&self, duties: &[Duty<'a>]) -> FastMap<(usize, Duty<'a>), Reading<'static>> {
        let system = self.cluster.system;
        let mut bundles: FastMap<_, FastMap<u32, Peer<()>>> = FastMap::default();
        for trunk in self.cluster.trunks() {
            let Some(reading) = self.rate_of(trunk) else {
                continue;
            };
            for (near, far) in both_ways(system, trunk) {
                let by_type = bundles.entry(self.bundle(duties, near, far)).or_default();
                let of_this_type = by_type.entry(trunk.link).or_insert(Peer {
                    thing: (),
                    reading,
                    copies: 0,
                });
                of_this_type.copies += 1;
            }
        }
        let mut usual = FastMap::default();
        for (bundle, by_type) in bundles {
            let cables = by_type.into_values().collect_vec();
            usual.extend(peers::usual(&cables, Tolerance::FewerOrOne).map(|rate| (bundle, rate)));
        }
        usual
    }

    /// A switch that is not full needs only its share of the uplinks that a full one has.
    fn missing_uplinks(&self) -> Vec<ClusterHit> {
        let described = (0..self.positions.len()).filter(|&switch| {
            let position = self.positions[switch];
            let is_a_box = self.cluster.system.switches[switch].is_physical();
            is_a_box && position.downlinks > 0 && !position.is_generated
        });
        let mut hits = Vec::new();
        for alike in group_by(described, |&switch| self.duty(switch)) {
            let (usual_down, usual_up) = self.commonest_cabling(&alike);
            let due = |switch: usize| {
                let share = self.positions[switch].downlinks.min(usual_down);
                (u128::from(share) * u128::from(usual_up) / u128::from(usual_down)) as u64
            };
            let is_short = |&switch: &usize| self.positions[switch].uplinks < due(switch);
            let short = alike.iter().copied().filter(is_short).collect_vec();
            if !Tolerance::FewerOrOne.allows(short.len(), alike.len() - short.len()) {
                continue;
            }
            for switch in short {
                let own = Reading::Count(self.positions[switch].uplinks);
                let usual = Reading::Count(due(switch));
                let hit = peers::hit("its number of uplinks", own, "similar switches", usual);
                hits.push(self.cluster.hit_at(End::Switch(switch as u32), hit));
            }
        }
        hits
    }

    /// Downlinks and uplinks.
    fn commonest_cabling(&self, switches: &[usize]) -> (u64, u64) {
        let positions = switches.iter().map(|&switch| self.positions[switch]);
        let counts = positions.counts_by(|position| (position.downlinks, position.uplinks));
        let commonest = counts
            .into_iter()
            .max_by_key(|&((down, up), count)| (count, up, down));
        commonest.map_or((1, 0), |(cabling, _)| cabling)
    }
}
