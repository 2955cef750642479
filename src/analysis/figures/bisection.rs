//! The least traffic that can pass between two equal halves of the GPUs.

use itertools::Itertools;

use crate::analysis::solve::splits::Splits;
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::contention::{FlowSet, figure_of};
use crate::analysis::traffic::cut::{self, Cut, CutSearch, Goal, TrafficGraph};
use crate::analysis::traffic::resource::{Resource, Traffic};
use crate::analysis::traffic::route::{Route, Router};
use crate::analysis::traffic::transfer::Transfer;
use crate::model::refine::FastMap;
use crate::model::{DeviceId, Graph};
use crate::units::{Bandwidth, Basis, Figure};

pub struct Bisection {
    pub whole: Transfer,
    /// Where the cut of a cluster runs through a node or a rack: without its scale-up links.
    pub of_the_network: Option<Transfer>,
}

/// `None` if nothing known limits it.
pub fn bisection(cuts: &CutSearch) -> Option<Bisection> {
    let ranks = &cuts.ranks;
    if ranks.system.is_cluster() || cuts.splitter.unfolded().is_fabric_only {
        return by_cut(cuts, Certainty::EXACT);
    }
    // A cut would let a PCIe switch forward what is really staged in host memory.
    if !Budget::RoutedHalves.allows(ranks.count) {
        return by_cut(cuts, Certainty::at_most(Budget::RoutedHalves));
    }
    let traffic = cuts.splitter.unfolded();
    let router = Router::new(&traffic.graph);
    let (halves, search) = halves_to_route(&router, traffic);
    let mut transfer = AllPairs::of(&router, &traffic.gpus).worst(&halves)?;
    transfer.certainty = transfer.certainty.and(search);
    Some(Bisection {
        whole: transfer,
        of_the_network: None,
    })
}

fn by_cut(cuts: &CutSearch, method: Certainty) -> Option<Bisection> {
    let found = cuts.worst(Goal::Halves)?;
    let across = |cut: &Cut| Transfer {
        one_way: cut.copy,
        bidirectional: Some(cut.copy_both_ways),
        bottleneck: Some(cut.bottleneck.clone()),
        next: None,
        certainty: found.certainty.and(method),
    };
    let rest = found.cut.without_scale_up.as_deref();
    Some(Bisection {
        whole: across(&found.cut),
        of_the_network: rest.filter(|_| cuts.ranks.system.is_cluster()).map(across),
    })
}

/// The GPUs of one side.
type Half = Vec<DeviceId>;

fn halves_to_route(router: &Router, traffic: &TrafficGraph) -> (Vec<Half>, Certainty) {
    let behaviour = |vertex| {
        let gpu = DeviceId::new(vertex);
        (
            router.graph.device(gpu).fingerprint,
            router.ports_of(gpu).len(),
        )
    };
    let splits = Splits::of(&traffic.wiring(), &traffic.gpu_vertices(), |a, b| {
        behaviour(a) == behaviour(b)
    });
    let gpus = traffic.gpus.len();
    // Each half is a linear program with a column for each pair and a few rows for each GPU.
    let work = splits.counts(gpus / 2)[gpus / 2].saturating_mul(gpus.pow(3) / 2);
    if !Budget::EverySplit.allows(work) {
        let search = Certainty::at_most(Budget::EverySplit);
        return (cut::halves_of_a_node(traffic), search);
    }
    let as_gpus = |half: Vec<usize>| half.into_iter().map(DeviceId::new).collect();
    let halves = splits.halves().into_iter().map(as_gpus);
    (halves.collect(), Certainty::EXACT)
}

#[derive(Clone, Copy)]
enum Ways {
    One = 1,
    Both = 2,
}

/// The routes between all GPUs of one machine.
struct AllPairs<'a> {
    graph: &'a Graph,
    gpus: &'a [DeviceId],
    routes: FastMap<(DeviceId, DeviceId), Route>,
}

/// The worst of several halves.
struct Least<'h> {
    figure: Figure,
    half: &'h Half,
    search: Certainty,
}

impl<'a> AllPairs<'a> {
    fn of(router: &Router<'a>, gpus: &'a [DeviceId]) -> Self {
        let mut routes = FastMap::default();
        for (&from, &to) in gpus.iter().cartesian_product(gpus) {
            if from != to {
                routes.extend(router.route(from, to).map(|route| ((from, to), route)));
            }
        }
        Self {
            graph: router.graph,
            gpus,
            routes,
        }
    }

    fn worst(&self, halves: &[Half]) -> Option<Transfer> {
        let one_way = self.least(halves, Ways::One)?;
        let both_ways = self.least(halves, Ways::Both);
        let crossing = self.crossing(one_way.half, Ways::One);
        let routes = crossing.iter().map(|route| route.certainty(self.graph));
        Some(Transfer {
            one_way: one_way.figure,
            bidirectional: both_ways.map(|least| least.figure),
            bottleneck: Some(self.bottleneck(&crossing)),
            next: None,
            certainty: Certainty::all(routes).and(one_way.search),
        })
    }

    fn least<'h>(&self, halves: &'h [Half], ways: Ways) -> Option<Least<'h>> {
        let nominal: Vec<Bandwidth> = halves
            .iter()
            .map(|half| self.passing(half, ways, Basis::Nominal))
            .collect();
        let lowest = nominal.iter().copied().reduce(Bandwidth::min)?;
        let tied = nominal.iter().positions(|rate| rate.matches(lowest));
        let tied: Vec<&Half> = tied.map(|position| &halves[position]).collect();
        let mut figures = Vec::new();
        for half in tied.iter().take(Budget::TiedSplits.limit()) {
            figures.extend(figure_of(|basis| {
                self.passing(half, ways, basis).gb_per_s()
            }));
        }

        let search = match Budget::TiedSplits.allows(tied.len()) {
            true => Certainty::EXACT,
            false => Certainty::at_most(Budget::TiedSplits),
        };
        Some(Least {
            figure: figures.into_iter().reduce(Figure::min)?,
            half: tied[0],
            search,
        })
    }

    /// The most that any mix of the pairs' routes carries.
    fn passing(&self, half: &Half, ways: Ways, basis: Basis) -> Bandwidth {
        let flows = FlowSet::new(self.graph, self.crossing(half, ways), Traffic::Copy);
        flows.throughput(basis, ways as usize) * ways as usize as f64
    }

    /// From each GPU of the half to each other GPU, and for both ways each followed by its way back.
    fn crossing(&self, half: &Half, ways: Ways) -> Vec<&Route> {
        let mut routes = Vec::new();
        for &from in half {
            for &to in self.gpus.iter().filter(|to| !half.contains(to)) {
                if let Some(there) = self.routes.get(&(from, to))
                    && let Some(back) = self.routes.get(&(to, from))
                {
                    routes.extend(&[there, back][..ways as usize]);
                }
            }
        }
        routes
    }

    fn bottleneck(&self, crossing: &[&Route]) -> Bottleneck {
        let graph = self.graph;
        let flows = FlowSet::new(graph, crossing.iter().copied(), Traffic::Copy);
        let lockstep = flows.lockstep(&vec![1.0; crossing.len()], Basis::Nominal);
        let mut full = lockstep.map(|lockstep| lockstep.full).unwrap_or_default();
        // A route that is full at both ends is one limit, not two.
        let sender = |resource: &Resource| graph.kind(resource.tail(graph));
        let first_end = full.iter().map(sender).max();
        full.retain(|resource| Some(sender(resource)) == first_end);
        full.sort_unstable();
        cut::bottleneck_of(graph, &full)
    }
}
