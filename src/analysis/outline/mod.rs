//! What a picture shows: one node and the tiers outside it, with what is alike bundled.

mod journeys;

use std::collections::HashMap;

pub use journeys::{Journey, journeys};

use super::overview::Overview;
use crate::model::refine::group_by;
use crate::model::{Device, End, Kind, Link, NodeId, NodeKind, Plane, System};
use crate::units::{Bandwidth, names};

/// Fewer NICs or drives than this side by side are drawn one by one.
const LEAST_BUNDLE: usize = 3;

#[derive(Debug, Clone)]
pub struct Outline {
    /// In a cluster: the node that is shown, and how many there are.
    pub node: Option<(String, usize)>,
    pub blocks: Vec<Block>,
    pub wires: Vec<Wire>,
    block_of: HashMap<String, usize>,
}

/// Where several hold, the last of these is shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    Plain,
    Bottleneck,
    Degraded,
    Failed,
}

/// A device, or several that are drawn as one.
#[derive(Debug, Clone)]
pub struct Block {
    pub name: String,
    pub kind: Kind,
    /// Its part, or else what it is.
    pub detail: String,
    pub members: Vec<String>,
    pub is_outside: bool,
    /// The block above it on the way to a CPU.
    pub parent: Option<usize>,
    pub mark: Mark,
}

/// All links of one plane between two blocks.
#[derive(Debug, Clone)]
pub struct Wire {
    pub ends: [usize; 2],
    pub plane: Plane,
    pub hardware: String,
    /// Nominal and one-way, over all working links.
    pub rate: Option<Bandwidth>,
    pub assumed: bool,
    pub mark: Mark,
}

pub fn outline(system: &System, node: NodeId, overview: &Overview) -> Outline {
    let inside = system.kind_of(node);
    let mut outline = Outline {
        node: system.is_cluster().then(|| (system.node(node).name.to_string(), system.nodes.len())),
        blocks: Vec::new(),
        wires: Vec::new(),
        block_of: HashMap::new(),
    };
    let parents = parents(inside);
    let bundles = bundles(inside, &parents);
    for bundle in &bundles {
        outline.add_block(&bundle.iter().map(|&index| inside.devices[index].as_ref()).collect::<Vec<_>>(), false);
    }
    for (block, bundle) in bundles.iter().enumerate() {
        outline.blocks[block].parent = parents[bundle[0]].map(|parent| outline.block_of[&inside.devices[parent].id]);
    }
    let tier = |switch: &&Device| (switch.kind(), names::stem_and_number(&switch.id).0.to_owned());
    for switches in group_by(system.switches.iter().map(AsRef::as_ref), tier) {
        outline.add_block(&switches, true);
    }
    outline.add_wires(system, node);
    let slowest = overview.slowest.first().filter(|_| !system.header.is_virtual);
    let limit = slowest.and_then(|&id| overview.metrics.get(id)?.limit.as_ref());
    limit.iter().flat_map(|limit| &limit.names).for_each(|name| outline.mark_bottleneck(system, node, name));
    outline
}

/// Each device's neighbour towards a CPU: by PCIe where it has that, else by a direct link.
fn parents(node: &NodeKind) -> Vec<Option<usize>> {
    let mut neighbours = vec![Vec::new(); node.devices.len()];
    for (a, b, link) in &node.links {
        neighbours[*a as usize].push((*b as usize, link.plane));
        neighbours[*b as usize].push((*a as usize, link.plane));
    }
    let kind = |index: usize| node.devices[index].kind();
    let mut parents = vec![None; node.devices.len()];
    let mut seen: Vec<bool> = (0..node.devices.len()).map(|index| kind(index) == Kind::Cpu).collect();
    for (plane, root) in [(Plane::Pcie, Kind::Cpu), (Plane::Host, Kind::Cpu), (Plane::Pcie, Kind::PcieSwitch)] {
        let mut queue = std::collections::VecDeque::new();
        let mut roots = (0..node.devices.len()).filter(|&index| kind(index) == root);
        // CPUs start together, so that a device hangs under its nearest. A switch without a CPU starts alone.
        if root == Kind::Cpu {
            queue.extend(&mut roots);
        }
        while let Some(above) = queue.pop_front().or_else(|| roots.find(|&index| !seen[index])) {
            seen[above] = true;
            for &(below, _) in neighbours[above].iter().filter(|(_, on)| *on == plane) {
                if !std::mem::replace(&mut seen[below], true) {
                    parents[below] = Some(above);
                    queue.extend((kind(below) == Kind::PcieSwitch).then_some(below));
                }
            }
        }
    }
    parents
}

/// The devices of each block, by index.
fn bundles(node: &NodeKind, parents: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut wiring = vec![Vec::new(); node.devices.len()];
    for (a, b, link) in &node.links {
        wiring[*a as usize].push((*b, link.fingerprint));
        wiring[*b as usize].push((*a, link.fingerprint));
    }
    let likeness = |&index: &usize| {
        let device = &node.devices[index];
        match device.kind() {
            Kind::NvSwitch => (Kind::NvSwitch, None, 0, &[][..]),
            Kind::Nic | Kind::Nvme if !device.failed => {
                (device.kind(), parents[index], device.fingerprint, &wiring[index][..])
            }
            kind => (kind, Some(index), 0, &[][..]),
        }
    };
    let split = |alike: Vec<usize>| {
        let stays = alike.len() >= LEAST_BUNDLE || node.devices[alike[0]].kind() == Kind::NvSwitch;
        if stays { vec![alike] } else { alike.into_iter().map(|index| vec![index]).collect() }
    };
    group_by(0..node.devices.len(), likeness).into_iter().flat_map(split).collect()
}

impl Outline {
    fn add_block(&mut self, devices: &[&Device], is_outside: bool) {
        let members: Vec<String> = devices.iter().map(|device| device.id.clone()).collect();
        self.block_of.extend(members.iter().map(|member| (member.clone(), self.blocks.len())));
        let first = devices[0];
        let noun = if first.is_physical() { first.noun() } else { "" };
        let mark = match devices.iter().filter(|device| device.failed).count() {
            0 => Mark::Plain,
            failed if failed == devices.len() => Mark::Failed,
            _ => Mark::Degraded,
        };
        self.blocks.push(Block {
            name: names::summary(&members),
            kind: first.kind(),
            detail: first.part().filter(|_| first.role().is_none() || noun == "NIC").unwrap_or(noun).to_owned(),
            members,
            is_outside,
            parent: None,
            mark,
        });
    }

    fn add_wires(&mut self, system: &System, node: NodeId) {
        let is_elsewhere = |end| matches!(end, End::Device(other, _) if other != node);
        let is_here = |end| matches!(end, End::Device(other, _) if other == node);
        let inner = system.kind_of(node).links.iter();
        let inner = inner.map(|(a, b, link)| ([End::Device(node, *a), End::Device(node, *b)], link.as_ref()));
        let outer =
            system.cables.iter().map(|cable| ([cable.a, cable.b], system.cable_types[cable.link as usize].as_ref()));
        let outer =
            outer.filter(|(ends, _)| ends.iter().copied().any(is_here) || !ends.iter().copied().any(is_elsewhere));
        let links: Vec<([End; 2], &Link)> = inner.chain(outer).collect();
        let other_nodes = self.blocks.len();
        if links.iter().any(|(ends, _)| ends.iter().copied().any(is_elsewhere)) {
            self.blocks.push(Block {
                name: "other nodes".to_owned(),
                kind: Kind::NetworkSwitch,
                detail: "direct cables".to_owned(),
                members: Vec::new(),
                is_outside: true,
                parent: None,
                mark: Mark::Plain,
            });
        }
        let placed = links.into_iter().map(|(ends, link)| {
            let mut blocks =
                ends.map(|end| if is_elsewhere(end) { other_nodes } else { self.block_of[&system.device_at(end).id] });
            blocks.sort_unstable();
            (blocks, link, !ends.iter().any(|&end| system.device_at(end).failed))
        });
        let parallel = group_by(placed.filter(|([a, b], ..)| a != b), |(ends, link, _)| (*ends, link.plane));
        self.wires = parallel.iter().map(|links| Wire::of(links)).collect();
    }

    /// `name` is a link, a device or a memory, as a limit names it. Nodes of one kind stand for each other.
    fn mark_bottleneck(&mut self, system: &System, node: NodeId, name: &str) {
        let is_alike =
            |name: &str| system.nodes.iter().any(|other| *other.name == *name && other.kind == system.node(node).kind);
        let block = |name: &str| {
            let id = match name.split_once('/') {
                Some((owner, id)) => is_alike(owner).then_some(id)?,
                None => name,
            };
            self.block_of.get(id.trim_end_matches(".mem")).copied()
        };
        let blocks: Option<Vec<usize>> = name.split(':').map(block).collect();
        let raise = |mark: &mut Mark| *mark = Mark::Bottleneck.max(*mark);
        match blocks.as_deref() {
            Some(&[block]) => raise(&mut self.blocks[block].mark),
            Some(&[a, b]) => {
                self.wires.iter_mut().filter(|wire| wire.joins(a, b)).for_each(|wire| raise(&mut wire.mark));
            }
            _ => {}
        }
    }

    pub fn children(&self, parent: Option<usize>) -> impl Iterator<Item = usize> {
        (0..self.blocks.len()).filter(move |&block| self.blocks[block].parent == parent)
    }
}

impl Wire {
    /// From each link's blocks, the link, and whether both its devices work.
    fn of(links: &[([usize; 2], &Link, bool)]) -> Self {
        let (ends, first, _) = links[0];
        let working = |(_, link, alive): &([usize; 2], &Link, bool)| if *alive { link.working() } else { 0 };
        let (fitted, live): (u32, u32) =
            (links.iter().map(|(_, link, _)| link.count).sum(), links.iter().map(working).sum());
        let is_slow = |link: &Link| link.rate.zip(link.capable_rate).is_some_and(|(rate, best)| rate.below(best));
        let rates = links.iter().map(|entry| entry.1.rate.map(|rate| rate * f64::from(working(entry))));
        let is_mixed = links.iter().any(|(_, link, _)| link.rate != first.rate);
        Self {
            ends,
            plane: first.plane,
            hardware: match live {
                _ if is_mixed => format!("{live} mixed links"),
                0 => first.times(fitted),
                _ if live < fitted => format!("{live} of {}", first.times(fitted)),
                _ => first.times(live),
            },
            rate: rates.reduce(|a, b| Some(a? + b?)).flatten(),
            assumed: links.iter().any(|(_, link, _)| link.assumed),
            mark: match live {
                0 => Mark::Failed,
                _ if live < fitted || links.iter().any(|(_, link, _)| is_slow(link)) => Mark::Degraded,
                _ => Mark::Plain,
            },
        }
    }

    pub fn joins(&self, a: usize, b: usize) -> bool {
        self.ends == [a, b] || self.ends == [b, a]
    }
}
