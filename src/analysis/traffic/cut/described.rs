//! A cut as a result: its figures and its hardware, understood without the graph it came from.

use crate::analysis::traffic::bottleneck::{Bottleneck, BottleneckKind, MOST_SPOTS, Spot};
use crate::analysis::traffic::certainty::Certainty;
use crate::analysis::traffic::components::Components;
use crate::analysis::traffic::resource::{Mode, Resource, Traffic};
use crate::model::refine::group_by;
use crate::model::{Graph, LinkLayer};
use crate::units::{Bandwidth, Figure};

#[derive(Debug, Clone)]
pub struct Cut {
    /// How many GPUs are on the sending side.
    pub inside: usize,
    /// What copies get across it, one way.
    pub copy: Figure,
    /// The same both ways at once, added up.
    pub copy_both_ways: Figure,
    /// What a collective gets across it, one way.
    pub collective: Figure,
    pub bottleneck: Bottleneck,
    pub certainty: Certainty,
    /// Where it crosses both scale-up links and others: the others alone.
    pub without_scale_up: Option<Box<Cut>>,
}

impl Cut {
    /// `over_pcie` is how PCIe links are driven. `None` if a resource's capacity is not known.
    pub(super) fn of(
        graph: &Graph,
        resources: &[Resource],
        inside: usize,
        over_pcie: Mode,
        certainty: Certainty,
    ) -> Option<Self> {
        let [mut copy, mut copy_both_ways, mut collective] = [Figure::ZERO; 3];
        for resource in resources {
            let mode = match resource.layer(graph) {
                Some(LinkLayer::Pcie) => over_pcie,
                _ => Mode::Direct,
            };
            let one_way = resource.figure(graph, Traffic::Copy, mode)?;
            let duplex = resource.duplex(graph, Traffic::Copy, mode);
            copy = copy + one_way;
            copy_both_ways = copy_both_ways + one_way.derated(duplex) * 2.0;
            collective = collective + resource.figure(graph, Traffic::Collective, mode)?;
        }
        let mut others = resources.to_vec();
        others.retain(|resource| resource.layer(graph) != Some(LinkLayer::Fabric));
        let mut without_scale_up = None;
        if (1..resources.len()).contains(&others.len()) {
            without_scale_up = Self::of(graph, &others, inside, over_pcie, certainty);
        }
        Some(Self {
            without_scale_up: without_scale_up.map(Box::new),
            inside,
            copy,
            copy_both_ways,
            collective,
            bottleneck: bottleneck_of(graph, resources),
            certainty,
        })
    }

    /// Nominal and one-way.
    pub fn capacity(&self) -> Bandwidth {
        self.copy.nominal
    }
}

/// Names the hardware that makes up most of a cut, and then its other links.
pub fn bottleneck_of(graph: &Graph, resources: &[Resource]) -> Bottleneck {
    let resources: Vec<Resource> = resources
        .iter()
        .flat_map(|&resource| as_named(graph, resource))
        .collect();
    let mut kinds = group_by(resources.iter().copied(), |&resource| {
        BottleneckKind::of(graph, resource)
    });
    kinds.sort_by(|a, b| total_capacity(graph, a).total_cmp(&total_capacity(graph, b)));
    let Some(most) = kinds.pop() else {
        return Bottleneck::no_route(Vec::new());
    };
    let mut hardware = Components::of(graph, &most);
    for others in kinds.iter().rev() {
        if most[0].link().is_some() && others[0].link().is_some() {
            for (component, count) in Components::of(graph, others).0 {
                hardware.add(component, count);
            }
        }
    }
    let mut bottleneck = Bottleneck {
        kind: BottleneckKind::of(graph, most[0]),
        hardware,
        sharers: 1,
        beside: Vec::new(),
        at: Vec::new(),
    };
    let listed = resources.iter().take(MOST_SPOTS);
    bottleneck.add(listed.map(|&resource| Spot::of(graph, resource)));
    bottleneck
}

/// A card whose cap is just the sum of its ports is known by those ports.
fn as_named(graph: &Graph, resource: Resource) -> Vec<Resource> {
    let Resource::Card { nic, .. } = resource else {
        return vec![resource];
    };
    let ports: Vec<Resource> = graph
        .live_on(nic, LinkLayer::Network)
        .map(|(link, _)| Resource::Link { link, from: nic })
        .collect();
    let together: Option<Bandwidth> = ports.iter().map(|port| port.capacity(graph)).sum();
    match (together, resource.capacity(graph)) {
        (Some(together), Some(cap)) if together.matches(cap) => ports,
        _ => vec![resource],
    }
}

fn total_capacity(graph: &Graph, resources: &[Resource]) -> Bandwidth {
    let known = resources
        .iter()
        .filter_map(|resource| resource.capacity(graph));
    known.sum()
}
