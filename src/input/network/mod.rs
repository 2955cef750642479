//! Wires the ports that no link names: into an ideal network, a fat tree or rails.

mod design;
mod ideal;
mod ports;
mod speeds;
mod tree;
mod uplinks;
mod zones;

use itertools::Itertools;

pub use ideal::keep_ports_of_removed_cables;

pub use ports::is_compute_nic;

use super::plan::DevicePlan;
use super::{Error, Plan, Problem};
use crate::model::refine::FastSet;
use crate::model::{Key, Layout, NetworkSummary, Settings};
use crate::units::number::counted;
use crate::units::{BadValue, Bandwidth};
use design::Design;
use ports::Port;
use tree::Tree;
use zones::{Zones, layout_of, oversubscription_of};

pub fn generate(plan: &mut Plan) -> Result<NetworkSummary, Error> {
    let zones = Zones::of(plan)?;
    let mut summary = summary_of(&zones);
    summary.is_described = ports::any_compute_port_has_a_cable(plan);
    speeds::cap_described_switches(plan);
    let mut ports = ports::free_ports(plan)?;
    // The rest is for the trunks of a tree.
    plan.reserve_generated_cables(ports.len() + ports.len() / 8);
    if summary.layout != Layout::Ideal {
        let compute = ports.extract_if(.., |port| port.is_compute).collect();
        add_tree(plan, &zones, compute, &mut summary)?;
    }
    ideal::plug_in(plan, &zones, &ports);
    Ok(summary)
}

/// Of zones that differ, it tells the worst.
fn summary_of(zones: &Zones) -> NetworkSummary {
    let all = || zones.settings.iter();
    let speeds = all().filter_map(|zone| zone.rate(Key::Speed));
    NetworkSummary {
        is_described: false,
        layout: layout_of(&zones.shared),
        switch: None,
        oversubscription: all().map(oversubscription_of).fold(1.0, f64::max),
        speed: speeds.reduce(Bandwidth::min),
        split: 1,
        planes: 1,
        shape: None,
        tiers: Vec::new(),
    }
}

fn add_tree(
    plan: &mut Plan,
    zones: &Zones,
    ports: Vec<Port>,
    summary: &mut NetworkSummary,
) -> Result<(), Error> {
    let nics = distinct_nics(plan, &ports);
    let planes = planes_of(&zones.shared, &nics)?;
    let speeds = nics
        .iter()
        .map(|nic| nic.deciding(Key::Speed).rate(Key::Speed));
    let nic_speed = speeds.flatten().reduce(Bandwidth::max);
    let mut designs = Vec::new();
    for settings in &zones.settings {
        designs.push(Design::new(plan, settings, nic_speed)?);
    }
    let above = Design::new(plan, &zones.shared, nic_speed)?;
    let parts = designs.iter().chain([&above]).map(|design| &design.part.id);
    summary.switch = Some(parts.sorted().dedup().join(" or "));
    summary.split = above.split;
    summary.planes = planes;
    let shape = designs.iter().map(Design::shape).all_equal_value().ok();
    summary.shape = shape.filter(|shape| shape.ports == above.radix);

    let of_zones: Vec<_> = designs.iter().map(|design| (design, Vec::new())).collect();
    let mut by_plane = vec![of_zones; planes];
    for port in ports {
        by_plane[port.plane(planes)][zones.zone_of(plan, port.node)]
            .1
            .push(port);
    }
    let mut tree = Tree::new(plan, &above);
    for by_zone in &by_plane {
        tree.add_plane(by_zone)?;
    }
    summary.tiers = tree.finish();
    Ok(())
}

/// Nodes that are alike share their NICs' plans, so these are few.
fn distinct_nics<'a>(plan: &'a Plan, ports: &[Port]) -> Vec<&'a DevicePlan> {
    let mut seen = FastSet::default();
    let nics = ports.iter().map(|port| port.nic(plan));
    nics.filter(|&nic| seen.insert(std::ptr::from_ref(nic)))
        .collect()
}

fn planes_of(network: &Settings, nics: &[&DevicePlan]) -> Result<usize, Problem> {
    let planes = network.count(Key::Planes).unwrap_or(1);
    for nic in nics {
        let ports = nic.deciding(Key::Ports).count(Key::Ports).unwrap_or(1);
        if ports % planes != 0 {
            let ports = counted(ports as usize, "port");
            let message = format!(
                "`{}` has {ports}, which {planes} planes cannot share",
                nic.id
            );
            let help = "give each NIC a port for each plane, like \
                        `set = [\"nic*.ports=2\", \"nic*.speed=400Gbps\"]`";
            return Err(BadValue::new(message)
                .help(help)
                .at(network.place(Key::Planes)));
        }
    }
    Ok(if nics.is_empty() { 1 } else { planes as usize })
}
