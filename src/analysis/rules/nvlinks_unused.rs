//! NVLinks that a GPU has and that lead nowhere.

use super::node::NvLinks;
use super::{Hit, Level, Node, Rule};
use crate::model::{DeviceId, Key, Kind};

pub const RULE: Rule = Rule {
    name: "nvlinks-unused",
    level: Level::Warning,
    what: "Only some of a GPU's NVLinks are wired. Or a GPU that always has NVLink has none, in a \
           capture or in a system with NVSwitches.",
    why: "The links are paid for. Bridged cards are often delivered with one bridge where three \
        fit. A board with no NVLink up is only a warning, since MIG mode looks the same: where \
        MIG is not used, deny this rule.",
    fix: "Fit the missing bridges, or correct the links' `count`.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let mut hits = node.check_each(node.gpus(), partly_wired);
    hits.extend(none_wired(node));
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

/// Where only some GPUs have none, `nvlinks-uneven` fires. A lone GPU needs none.
fn none_wired(node: &Node) -> Option<Hit> {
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
