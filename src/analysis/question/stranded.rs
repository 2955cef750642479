//! All the GPUs that have no route. A bottleneck names only those of one node of each kind.

use crate::analysis::traffic::bottleneck::{Bottleneck, Spot};
use crate::model::System;
use crate::model::refine::group_by;

/// The same GPUs in each of some nodes.
#[derive(Debug, Clone)]
pub struct Stranded {
    /// In a single machine, one empty name.
    pub nodes: Vec<String>,
    pub gpus: Vec<String>,
}

impl Stranded {
    /// None where it is pairs of GPUs that have no route.
    pub fn all(no_route: &Bottleneck, system: &System) -> Vec<Self> {
        let gpus = no_route.at.iter().filter_map(|spot| match spot {
            Spot::Device(gpu) => Some((gpu.end.node()?, gpu.id().to_owned())),
            _ => None,
        });
        let mut all: Vec<Self> = Vec::new();
        for of_a_node in group_by(gpus, |(node, _)| *node) {
            let node = of_a_node[0].0;
            let class = system.profiles().iter().find(|it| it.first() == node);
            let nodes = class.map_or(std::slice::from_ref(&node), |class| &class.nodes);
            let nodes = nodes.iter().map(|&it| system.node(it).name.to_string());
            let gpus: Vec<String> = of_a_node.into_iter().map(|(_, id)| id).collect();
            match all.iter_mut().find(|known| known.gpus == gpus) {
                Some(known) => known.nodes.extend(nodes),
                None => all.push(Self {
                    nodes: nodes.collect(),
                    gpus,
                }),
            }
        }
        all
    }

    pub fn count(all: &[Self]) -> usize {
        all.iter().map(|it| it.nodes.len() * it.gpus.len()).sum()
    }
}
