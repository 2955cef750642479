//! Finds which unit of one capture is which of another: by address where both have one, else GPUs
//! by number, and NICs by a port's name or by their order.

use std::iter::repeat_n;

use super::short_list::{self, Fit, Lists, Pair};
use crate::input::capture::machine::Machine;
use crate::input::capture::unit::Unit;
use crate::model::Kind;

pub struct Counterparts {
    /// For each of their units, the same one among ours.
    pub positions: Vec<Option<usize>>,
    /// Those of ours that have none, where others may be the ones without.
    pub guessed: Vec<usize>,
}

pub fn counterparts(ours: &Machine, theirs: &Machine) -> Counterparts {
    let matcher = Matcher::new(ours, theirs);
    let mut positions = Vec::from_iter((0..theirs.units.len()).map(|it| matcher.counterpart(it)));
    let open = [matcher.too_few_gpus(), matcher.too_few_ports()];
    let open = Vec::from_iter(open.into_iter().flatten());
    for &unit in open.iter().flat_map(|lists| &lists.theirs) {
        positions[unit] = None;
    }
    let pair = |(theirs, ours): (usize, &Option<usize>)| {
        Some(Pair {
            ours: (*ours)?,
            theirs,
        })
    };
    let known = Vec::from_iter(positions.iter().enumerate().filter_map(pair));
    let Fit { pairs, guessed } = short_list::fit(ours, theirs, &open, &known);
    for pair in pairs {
        positions[pair.theirs].get_or_insert(pair.ours);
    }
    Counterparts { positions, guessed }
}

/// Whether `unit`, of another capture, can be looked up in `machine` by its address.
pub fn addresses_decide(machine: &Machine, unit: &Unit) -> bool {
    let mut same_kind = machine.units.iter().filter(|own| own.kind == unit.kind);
    unit.address.is_some() && same_kind.all(|own| own.address.is_some())
}

/// Our GPUs in order, without those of a maker of which they have none: nvidia-smi does not count
/// a Radeon.
pub fn could_be_listed(ours: &Machine, theirs: &Machine) -> Vec<usize> {
    let their_gpus = theirs.units.iter().filter(|unit| unit.kind == Kind::Gpu);
    let makers: Vec<Option<u16>> = their_gpus.map(|gpu| gpu.identity.vendor).collect();
    let mut gpus = ours.in_order(Kind::Gpu);
    gpus.retain(|&gpu| {
        let maker = ours.units[gpu].identity.vendor;
        maker.is_none() || makers.contains(&None) || makers.contains(&maker)
    });
    gpus
}

pub fn names_all_rdma_nics(machine: &Machine) -> bool {
    let mut nics = machine.units.iter().filter(|unit| unit.is_rdma());
    nics.all(|nic| nic.ports.iter().any(|port| port.name.is_some()))
}

struct Matcher<'a> {
    ours: &'a Machine,
    theirs: &'a Machine,
    our_gpus: Vec<usize>,
    their_gpus: Vec<usize>,
    has_no_gap: bool,
    /// The NIC of each RDMA port.
    our_ports: Vec<usize>,
    their_ports: Vec<usize>,
}

impl<'a> Matcher<'a> {
    fn new(ours: &'a Machine, theirs: &'a Machine) -> Self {
        let mut our_gpus = could_be_listed(ours, theirs);
        let their_gpus = theirs.in_order(Kind::Gpu);
        // A driver that never saw a lost GPU numbers the others without a gap.
        let has_no_gap = their_gpus
            .iter()
            .all(|&gpu| theirs.units[gpu].index < Some(their_gpus.len()));
        if their_gpus.len() < our_gpus.len() && has_no_gap {
            our_gpus.retain(|&gpu| !ours.units[gpu].is_off_the_bus);
        }
        Self {
            ours,
            theirs,
            our_gpus,
            their_gpus,
            has_no_gap,
            our_ports: rdma_ports(ours),
            their_ports: rdma_ports(theirs),
        }
    }

    /// Theirs are fewer, and neither addresses nor numbers tell which they are.
    fn too_few_gpus(&self) -> Option<Lists> {
        let are_placed =
            (self.their_gpus.iter()).any(|&it| self.theirs.units[it].address.is_some());
        let are_numbered = (self.our_gpus.iter()).any(|&it| self.ours.units[it].index.is_some());
        let are_fewer = (1..self.our_gpus.len()).contains(&self.their_gpus.len());
        (are_fewer && self.has_no_gap && !are_placed && !are_numbered).then(|| Lists {
            ours: self.our_gpus.clone(),
            theirs: self.their_gpus.clone(),
        })
    }

    /// The same for ports. Half or fewer may be an excerpt, and a bond is one name for several
    /// ports, out of their order.
    fn too_few_ports(&self) -> Option<Lists> {
        let (ours, theirs) = (self.our_ports.len(), self.their_ports.len());
        let is_open = |&nic: &usize| {
            let unit = &self.theirs.units[nic];
            let mut names = unit.ports.iter().flat_map(|port| &port.name);
            let is_a_bond = names.any(|name| name.contains("bond"));
            !is_a_bond && unit.address.is_none() && self.nic_by_name(unit).is_none()
        };
        let is_short = theirs < ours && ours < 2 * theirs;
        (is_short && !names_all_rdma_nics(self.ours) && self.their_ports.iter().all(is_open)).then(
            || Lists {
                ours: self.our_ports.clone(),
                theirs: self.their_ports.clone(),
            },
        )
    }

    fn counterpart(&self, position: usize) -> Option<usize> {
        let unit = &self.theirs.units[position];
        if addresses_decide(self.ours, unit) {
            let is_same = |own: &Unit| own.kind == unit.kind && own.address == unit.address;
            // With Data Direct, a NIC has a second address beside its GPU.
            return self
                .ours
                .units
                .iter()
                .position(is_same)
                .or_else(|| self.nic_by_name(unit));
        }
        match unit.kind {
            Kind::Gpu => self.gpu_by_number(position),
            Kind::Nic => self
                .nic_by_name(unit)
                .or_else(|| self.nic_by_order(position)),
            _ => None,
        }
    }

    /// A GPU without a number goes by its place in the order.
    fn gpu_by_number(&self, their_gpu: usize) -> Option<usize> {
        let number = match self.theirs.units[their_gpu].index {
            Some(number) => number,
            None => self.their_gpus.iter().position(|&gpu| gpu == their_gpu)?,
        };
        let number_of = |gpu: usize| self.ours.units[gpu].index;
        if let Some(&gpu) = self
            .our_gpus
            .iter()
            .find(|&&gpu| number_of(gpu) == Some(number))
        {
            return Some(gpu);
        }
        self.our_gpus
            .get(number)
            .copied()
            .filter(|&gpu| number_of(gpu).is_none())
    }

    fn nic_by_name(&self, their_nic: &Unit) -> Option<usize> {
        let is_same = |own: &Unit| own.kind == Kind::Nic && share_a_port_name(own, their_nic);
        self.ours.units.iter().position(is_same)
    }

    /// The kernel numbers RDMA devices in the order of their addresses.
    fn nic_by_order(&self, their_nic: usize) -> Option<usize> {
        let names_decide = names_all_rdma_nics(self.ours) && names_all_rdma_nics(self.theirs);
        if names_decide || self.our_ports.len() != self.their_ports.len() {
            return None;
        }
        let port = self.their_ports.iter().position(|&nic| nic == their_nic)?;
        Some(self.our_ports[port])
    }
}

fn share_a_port_name(a: &Unit, b: &Unit) -> bool {
    let mut named = a.ports.iter().filter(|port| port.name.is_some());
    named.any(|port| b.ports.iter().any(|other| other.name == port.name))
}

fn rdma_ports(machine: &Machine) -> Vec<usize> {
    machine
        .in_order(Kind::Nic)
        .into_iter()
        .filter(|&nic| machine.units[nic].is_rdma())
        .flat_map(|nic| repeat_n(nic, machine.units[nic].ports.len()))
        .collect()
}
