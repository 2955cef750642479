//! The `<nvlink>` and `<xgmi>` elements of each GPU.

use std::collections::HashMap;
use std::mem;

use roxmltree::Node;

use super::GpuElement;
use crate::input::capture::machine::{Machine, Peer};
use crate::input::capture::unit::Width;
use crate::input::capture::xml::{children, number};
use crate::model::{Family, PciAddress};

// The `tclass` of a link's far end.
const NVSWITCH_CLASS: &str = "0x068000";
const CPU_CLASS: &str = "0x068001";
/// A target in a higher domain is a placeholder, as for a switch that the guest cannot see.
const LAST_DOMAIN: u32 = 0xffff;

/// How many links the first GPU lists to the second.
type Listed = HashMap<[usize; 2], u32>;

enum Target {
    Known(Peer),
    SomeSwitch,
    /// A GPU that the job did not use.
    Hidden,
}

pub fn add_links(machine: &mut Machine, gpus: &[GpuElement]) {
    let mut listed = Listed::new();
    for gpu in gpus {
        add_links_of(machine, gpu, Family::NvLink, gpus, &mut listed);
        add_links_of(machine, gpu, Family::Xgmi, gpus, &mut listed);
    }
    keep_what_both_ends_list(machine, &listed);
    // Where a dump shows any link it shows them all, so a GPU without one has none.
    let shows_links = !machine.fabric.is_empty();
    for gpu in gpus {
        let facts = &mut machine.units[gpu.position].gpu;
        facts.fabric_shown = shows_links && !facts.has_hidden_peers;
    }
}

fn add_links_of(
    machine: &mut Machine,
    gpu: &GpuElement,
    family: Family,
    all_gpus: &[GpuElement],
    listed: &mut Listed,
) {
    let tag = if family == Family::Xgmi {
        "xgmi"
    } else {
        "nvlink"
    };
    let from = Peer::Gpu(gpu.position);
    let mut to_some_switch: u32 = 0;
    for link in children(gpu.node, tag) {
        let count = number::<u16>(link, "count").map_or(1, u32::from);
        match target(machine, link, all_gpus) {
            Target::Known(peer) if peer != from => {
                if let Some(other) = peer.gpu() {
                    listed.insert([gpu.position, other], count.max(1));
                }
                machine.join(from.clone(), peer, family, Width::Links(count.max(1)));
            }
            Target::SomeSwitch => to_some_switch = to_some_switch.saturating_add(count),
            // A hypervisor makes links lead back to the GPU itself.
            Target::Known(_) | Target::Hidden => {
                machine.units[gpu.position].gpu.has_hidden_peers = true
            }
        }
    }
    if to_some_switch > 0 {
        machine.join(
            from,
            Peer::ALL_SWITCHES,
            family,
            Width::Links(to_some_switch),
        );
    }
}

/// A dump lists a link between two GPUs at both ends, and it works only if both do. A file that
/// lists most links once was written by hand.
fn keep_what_both_ends_list(machine: &mut Machine, listed: &Listed) {
    let answered = listed
        .keys()
        .filter(|&&[a, b]| listed.contains_key(&[b, a]));
    if 2 * answered.count() <= listed.len() {
        return;
    }
    for mut link in mem::take(&mut machine.fabric) {
        if let (Some(a), Some(b)) = (link.from.gpu(), link.to.gpu()) {
            let [by_a, by_b] = [[a, b], [b, a]].map(|ends| listed.get(&ends).copied().unwrap_or(0));
            if let (Some(a), Some(b)) = (machine.units[a].address, machine.units[b].address)
                && by_a != by_b
            {
                machine.conflicts.push(format!(
                    "the links between GPUs {a} and {b} are {by_a} according to the first and \
                     {by_b} according to the second; the lowest is used"
                ));
            }
            link.width = Width::Links(by_a.min(by_b));
        }
        if link.width != Width::Links(0) {
            machine.fabric.push(link);
        }
    }
}

fn target(machine: &Machine, link: Node, gpus: &[GpuElement]) -> Target {
    let address = link
        .attribute("target")
        .and_then(|target| target.parse::<PciAddress>().ok())
        .filter(|address| address.domain <= LAST_DOMAIN);
    match (link.attribute("tclass"), address) {
        (Some(CPU_CLASS), _) => Target::Known(Peer::Cpu),
        (Some(NVSWITCH_CLASS), Some(address)) => Target::Known(Peer::Switch(address.to_string())),
        (Some(NVSWITCH_CLASS), None) => Target::SomeSwitch,
        (_, Some(address)) => gpus
            .iter()
            .find(|gpu| machine.units[gpu.position].address == Some(address.card()))
            .map_or(Target::Hidden, |gpu| Target::Known(Peer::Gpu(gpu.position))),
        (_, None) => Target::Hidden,
    }
}
