//! Matches a driver's list that is shorter than the bus's, and has no addresses.
//!
//! Both are in the order of the addresses, so the question is only which were left out. A driver
//! numbers the rest without a gap, so every choice is tried, and the one that fits best is taken.

use itertools::Itertools;

use crate::input::capture::machine::Machine;
use crate::input::capture::unit::Unit;
use crate::model::Kind;
use crate::units::names;

/// Past so many choices, the last of the bus are taken for the missing ones.
const MOST_CHOICES: usize = 5000;

/// The GPUs of both captures, or the NIC of each RDMA port. Theirs are fewer.
pub struct Lists {
    pub ours: Vec<usize>,
    pub theirs: Vec<usize>,
}

/// One unit in both captures.
#[derive(Clone, Copy)]
pub struct Pair {
    pub ours: usize,
    pub theirs: usize,
}

#[derive(Default)]
pub struct Fit {
    pub pairs: Vec<Pair>,
    /// Our units that are left out, where leaving out others would fit as well.
    pub guessed: Vec<usize>,
}

/// What speaks against a choice. Earlier fields weigh more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Objections {
    without_their_driver: usize,
    misplaced: usize,
    misnumbered: usize,
}

/// `known` are the pairs that names, numbers or addresses have settled.
pub fn fit(ours: &Machine, theirs: &Machine, open: &[Lists], known: &[Pair]) -> Fit {
    if open.is_empty() {
        return Fit::default();
    }
    let (ours, theirs) = (View::of(ours), View::of(theirs));
    let judge = Judge {
        ours,
        theirs,
        open,
        known,
    };
    let each = open.iter().map(|lists| choices(lists).into_iter());
    let all = each.multi_cartesian_product().map(|pairs| pairs.concat());
    let mut all = all.take(MOST_CHOICES).collect_vec();
    let is_exhaustive = all.len() < MOST_CHOICES;
    if !is_exhaustive {
        all.truncate(1);
    }
    let best = all.iter().min_set_by_key(|pairs| judge.objections(pairs));
    let Some(&pairs) = best.iter().min_by_key(|pairs| judge.oddities(pairs)) else {
        return Fit::default();
    };
    let mut guessed = judge.left_out(pairs);
    guessed.retain(|&unit| !is_exhaustive || best.iter().any(|other| has(other, unit)));
    Fit {
        pairs: pairs.clone(),
        guessed,
    }
}

fn choices(lists: &Lists) -> Vec<Vec<Pair>> {
    let paired = |kept: Vec<&usize>| {
        let both = kept.into_iter().zip(&lists.theirs);
        both.map(|(&ours, &theirs)| Pair { ours, theirs }).collect()
    };
    let kept = lists.ours.iter().combinations(lists.theirs.len());
    kept.take(MOST_CHOICES).map(paired).collect()
}

fn has(pairs: &[Pair], our_unit: usize) -> bool {
    pairs.iter().any(|pair| pair.ours == our_unit)
}

/// A capture, with each unit's place worked out once.
struct View<'a> {
    units: &'a [Unit],
    /// The top of its PCIe branch, if that is shown.
    branches: Vec<Option<usize>>,
    numa: Vec<Option<u32>>,
}

impl<'a> View<'a> {
    fn of(machine: &'a Machine) -> Self {
        let all = || 0..machine.units.len();
        let branch = |unit| Some(machine.top_of(unit)).filter(|_| machine.shows_place_of(unit));
        Self {
            units: &machine.units,
            branches: all().map(branch).collect(),
            numa: all().map(|unit| machine.numa_of(unit)).collect(),
        }
    }

    /// Whether two units share a PCIe branch, and whether a NUMA node.
    fn nearness(&self, a: usize, b: usize) -> [Option<bool>; 2] {
        [
            self.branches[a].zip(self.branches[b]).map(|(a, b)| a == b),
            self.numa[a].zip(self.numa[b]).map(|(a, b)| a == b),
        ]
    }

    fn is_beside_a_gpu(&self, unit: usize) -> bool {
        let mut gpus = self.units.iter().positions(|it| it.kind == Kind::Gpu);
        gpus.any(|gpu| self.nearness(gpu, unit)[0] == Some(true))
    }

    /// The 2 of `mlx5_2`.
    fn number_of(&self, nic: usize) -> Option<usize> {
        let name = self.units[nic].ports.first()?.name.as_deref()?;
        Some(names::stem_and_number(name).1? as usize)
    }
}

struct Judge<'a> {
    ours: View<'a>,
    theirs: View<'a>,
    open: &'a [Lists],
    known: &'a [Pair],
}

impl Judge<'_> {
    fn objections(&self, pairs: &[Pair]) -> Objections {
        let kept = pairs.iter().map(|pair| &self.ours.units[pair.ours]);
        let both = pairs.iter().chain(self.known).tuple_combinations();
        Objections {
            without_their_driver: kept.filter(|unit| !unit.has_a_host_driver()).count(),
            misplaced: both.filter(|&(a, b)| self.disagree(a, b)).count(),
            misnumbered: self.misnumbered(pairs),
        }
    }

    fn disagree(&self, a: &Pair, b: &Pair) -> bool {
        let ours = self.ours.nearness(a.ours, b.ours);
        let theirs = self.theirs.nearness(a.theirs, b.theirs);
        let mut both = ours.into_iter().zip(theirs);
        both.any(|(ours, theirs)| ours.zip(theirs).is_some_and(|(a, b)| a != b))
    }

    /// A NIC that was lost while the machine ran leaves a gap in the numbers.
    fn misnumbered(&self, pairs: &[Pair]) -> usize {
        let is_of_ports = |lists: &&Lists| self.ours.units[lists.ours[0]].kind == Kind::Nic;
        let Some(ports) = self.open.iter().find(is_of_ports) else {
            return 0;
        };
        let mut numbers = ports.theirs.iter().map(|&nic| self.theirs.number_of(nic));
        if numbers.all(|number| number < Some(ports.theirs.len())) {
            return 0;
        }
        let is_elsewhere = |pair: &&Pair| {
            let number = self.theirs.number_of(pair.theirs);
            number.is_some_and(|number| ports.ours.get(number) != Some(&pair.ours))
        };
        pairs.iter().filter(is_elsewhere).count()
    }

    /// They prove nothing, and only decide between equal choices: like cards in like places that
    /// get unlike ports, and then cards that are left out though their like are not.
    fn oddities(&self, pairs: &[Pair]) -> [usize; 2] {
        let are_alike =
            |a: usize, b: usize| self.ours.units[a].identity == self.ours.units[b].identity;
        let traits = |pair: &Pair| {
            let unit = &self.theirs.units[pair.theirs];
            let protocol = unit.ports.first().map(|port| port.protocol);
            let place = self.ours.is_beside_a_gpu(pair.ours);
            (pair.ours, place, (protocol, unit.port_speed()))
        };
        let traits = pairs.iter().map(traits).collect_vec();
        let both = traits.iter().tuple_combinations();
        let unlike = both.filter(|(a, b)| a.1 == b.1 && a.2 != b.2 && are_alike(a.0, b.0));
        let mut lost = self.left_out(pairs);
        lost.retain(|&unit| pairs.iter().any(|pair| are_alike(pair.ours, unit)));
        [unlike.count(), lost.len()]
    }

    fn left_out(&self, pairs: &[Pair]) -> Vec<usize> {
        let all = self.open.iter().flat_map(|lists| &lists.ours).copied();
        all.filter(|&unit| !has(pairs, unit)).collect()
    }
}
