//! Which of the system's GPUs a tool's numbers stand for.

use std::rc::Rc;

use super::hosts;
use crate::input::log::LoggedGpu;
use crate::model::{NodeId, System};
use crate::units::BadValue;
use crate::units::number::counted;

/// For each GPU that the tool lists, its node and its position among that node's working GPUs.
#[derive(Debug, Clone, Default)]
pub struct GpuNumbers(Rc<[(NodeId, usize)]>);

impl GpuNumbers {
    pub fn new(system: &System, listed: &[LoggedGpu]) -> Result<Self, BadValue> {
        let mut located = vec![(NodeId(0), 0); listed.len()];
        for host in hosts::locate(system, listed)? {
            for (entry, position) in host.entries.into_iter().zip(host.positions) {
                located[entry] = (host.node, position);
            }
        }
        Ok(Self(located.into()))
    }

    pub fn first_node(&self) -> NodeId {
        self.0.first().map_or(NodeId(0), |&(node, _)| node)
    }

    /// Numbers that the tool does not list run on from node to node.
    pub fn locate(&self, system: &System, number: usize) -> Result<(NodeId, usize), BadValue> {
        let gpus_in = |node| system.kind_of(node).working_gpu_count();
        if let Some(&(node, position)) = self.0.get(number) {
            if position >= gpus_in(node) {
                let owner = if system.is_cluster() {
                    "its node"
                } else {
                    "the system"
                };
                return Err(no_such_gpu(position, owner, gpus_in(node)));
            }
            return Ok((node, position));
        }
        let mut position = number;
        for node in system.node_ids() {
            match position.checked_sub(gpus_in(node)) {
                Some(further) => position = further,
                None => return Ok((node, position)),
            }
        }
        Err(no_such_gpu(number, "the system", system.total_gpus()))
    }
}

fn no_such_gpu(number: usize, owner: &str, present: usize) -> BadValue {
    let present = counted(present, "GPU");
    BadValue::new(format!(
        "the log has a GPU {number}, but {owner} has {present}"
    ))
    .help("is this the right system? For a run across nodes, add --nodes")
}
