//! NVLinks that a GPU has and that lead nowhere.

use super::node::NvLinks;
use super::{Hit, Level, Node, Rule};
use crate::catalog::boards;
use crate::model::{DeviceId, Key, Kind};

pub const RULE: Rule = Rule {
    name: "nvlinks-unused",
    level: Level::Warning,
    what: "Only some of a GPU's NVLinks are wired. Or a GPU that always has NVLink has none, in a \
           virtual machine or in a design with NVSwitches. On a real board that is `link-degraded`.",
    why: "The links are paid for. Bridged cards are often delivered with one bridge where three \
        fit.",
    fix: "Fit the missing bridges, or correct the links' `count`.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let mut hits = node.check_each(node.gpus(), partly_wired);
    if !needs_its_links(node) {
        hits.extend(none_wired(node));
    }
    hits
}

fn partly_wired(node: &Node, gpu: DeviceId) -> Option<Hit> {
    let has = node.graph.device(gpu).gpu()?.nvlinks?;
    let NvLinks { wired, rate, .. } = node.nvlinks(gpu)?;
    if wired == 0 || wired >= has {
        return None;
    }
    let problem = format!("{wired} of its {has} NVLinks are wired");
    let cost = rate.map(|rate| rate * f64::from(has - wired));
    Some(Hit::new(gpu, problem, "Fit the missing bridges or links.").costing(cost))
}

/// Whether having none is the error `link-degraded`. A hypervisor may turn NVLink off, and two GPUs
/// of a board without switches need not be neighbours.
pub(super) fn needs_its_links(node: &Node) -> bool {
    let (header, gpus) = (&node.system.header, node.gpus());
    let parts = gpus.iter().filter_map(|&gpu| node.graph.device(gpu).part());
    let mut boards = parts.flat_map(boards::with_gpu);
    let must_be_linked = gpus.len() > 2 || boards.any(|board| board.switches.is_some());
    header.is_captured && !header.is_virtual && must_be_linked
}

/// Where only some GPUs have none, `nvlinks-uneven` fires. A lone GPU needs none.
pub(super) fn none_wired(node: &Node) -> Option<Hit> {
    let gpus = node.gpus();
    let all_lack_them = gpus.iter().all(|&gpu| lacks_its_links(node, gpu));
    // A design may switch NVLink off, but then has no switches for it.
    let are_expected = node.system.header.is_captured || !node.of_kind(Kind::NvSwitch).is_empty();
    if !are_expected || gpus.len() < 2 || !all_lack_them {
        return None;
    }
    let next = "Look at `nvidia-smi nvlink -s` and at the fabric manager; MIG mode and some \
        hypervisors turn NVLink off.";
    Some(Hit::on(
        gpus,
        "no NVLink is up, though this model always has them",
        next,
    ))
}

/// Bridges are optional, and a superchip works without NVLinks to other GPUs.
fn lacks_its_links(node: &Node, id: DeviceId) -> bool {
    let device = node.graph.device(id);
    let always_has_them = device
        .gpu()
        .is_some_and(|gpu| !gpu.bridged && gpu.nvlinks > Some(0));
    always_has_them
        && !device.settings.is_true(Key::C2c)
        && node.nvlinks(id).is_some_and(|links| links.wired == 0)
}
