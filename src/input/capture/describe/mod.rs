//! Decides what a merged capture means: parts, sockets, links and roles.
//! What it has to guess, it marks as assumed.

mod cpus;
mod devices;
mod fabric;
mod hypervisor;
mod inventory;
mod pcie;
mod peers;
mod roles;
mod slots;
mod told;

use inventory::Inventory;
use peers::Peers;
use told::ToldParts;

use super::Hints;
use super::description::Description;
use super::machine::{Machine, Peer};
use super::unit::Unit;
use crate::catalog::recognition;
use crate::input::Problem;
use crate::model::{Key, Kind, Role, Value};
use crate::units::Size;

const YES: Value = Value::Flag(true);

/// Also completes `machine`, and adds to its conflicts.
pub fn describe(machine: &mut Machine, hints: &Hints) -> Result<Description, Problem> {
    let told = ToldParts::from_hints(hints)?;
    remove_integrated_graphics(machine);
    machine.is_virtual |= hypervisor::looks_made_up(machine);
    if machine.sockets.is_empty() {
        machine.guess_sockets();
    }

    let mut conflicts = Vec::new();
    let inventory = Inventory::new(machine, &told, &mut conflicts);
    let fabric = fabric::describe(&inventory, &mut conflicts);
    let peers = Peers::of(machine, &mut conflicts);
    let pcie_beside_fabric = fabric
        .links
        .first()
        .and_then(|link| recognition::pcie_beside(link.settings.link(Key::Type)?));

    let mut description = Description {
        devices: cpus::entries(&inventory),
        links: cpus::socket_links(machine),
        failed: Vec::new(),
        unlisted: Vec::new(),
    };
    let tells_switches_apart = fabric.switches.iter().any(|it| it.settings.has(Key::Part));
    for unit in inventory.in_file_order() {
        let mut device = devices::entry(&inventory, unit);
        let is_unlisted =
            machine.units[unit].is_unlisted && inventory.roles[unit] != Some(Role::Management);
        // The driver shows no links of a GPU that it lacks, so no capture would add them.
        if fabric.gpus_with_unseen_links.contains(&unit) && !is_unlisted {
            device.settings.set(Key::Fabric, Value::unknown());
        }
        if device.kind == Kind::Gpu {
            peers.set_keys(&inventory, unit, &mut device.settings);
            let listed = machine.nvswitches_on_the_bus;
            if listed > 0 && !tells_switches_apart {
                device
                    .settings
                    .set(Key::BoardSwitches, Value::Count(listed));
            }
        }
        if machine.units[unit].is_off_the_bus {
            description.failed.push(device.id.clone());
        } else if is_unlisted {
            let is_a_guess = machine.units[unit].is_left_out_by_guess;
            let value = if is_a_guess { Value::unknown() } else { YES };
            device.settings.set(Key::Unlisted, value);
            description.unlisted.push(device.id.clone());
        }
        description.devices.push(device);
    }
    description.devices.extend(fabric.switches);
    description
        .links
        .extend(pcie::links(&inventory, pcie_beside_fabric));
    description.links.extend(fabric.links);
    machine.conflicts.extend(conflicts);
    Ok(description)
}

/// An AMD CPU's own display adapter looks like any Radeon. Beside NVIDIA's GPUs, one that nothing
/// shows to be a card is dropped.
fn remove_integrated_graphics(machine: &mut Machine) {
    let mut gpus = machine.of_kind(Kind::Gpu);
    let has_nvidia = gpus
        .iter()
        .any(|&gpu| machine.units[gpu].identity.vendor == Some(recognition::NVIDIA));
    if has_nvidia {
        let is_linked = |gpu| {
            machine
                .fabric
                .iter()
                .any(|link| link.touches(&Peer::Gpu(gpu)))
        };
        gpus.retain(|&gpu| is_unknown_radeon(&machine.units[gpu]) && !is_linked(gpu));
        machine.remove(&gpus);
    }
}

fn is_unknown_radeon(gpu: &Unit) -> bool {
    gpu.identity.vendor == Some(recognition::AMD_GRAPHICS)
        && gpu.part().is_none()
        && !gpu.gpu.is_for_compute
        && !recognition::is_amd_card(&gpu.identity.as_query())
        && gpu.index.is_none()
        && gpu.gpu.architecture.is_none()
}

/// The kernel keeps a few per cent for itself, so this is the next size that modules add up to.
fn fitted_memory(seen: Option<Size>) -> Option<Size> {
    const LEAST_BELIEVABLE_GIB: f64 = 0.5;
    const MOST_FITTED_PER_SEEN: f64 = 1.07;
    /// Usual sizes are these, doubled up to `DOUBLINGS` times.
    const SMALLEST_USUAL_GIB: [f64; 3] = [4.0, 4.5, 6.0];
    const DOUBLINGS: u32 = 15;

    let seen = seen.filter(|size| size.gib >= LEAST_BELIEVABLE_GIB)?.gib;
    let usual = (0..=DOUBLINGS)
        .flat_map(|doublings| SMALLEST_USUAL_GIB.map(|gib| gib * f64::from(1u32 << doublings)))
        .find(|gib| (seen..=seen * MOST_FITTED_PER_SEEN).contains(gib));
    Some(Size {
        gib: usual.unwrap_or(seen.ceil()),
    })
}
