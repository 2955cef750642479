//! Cards that are on the PCIe bus, and that their driver does not list.

use super::{Cluster, ClusterHit, Hit, Level, Rule};
use crate::model::{Device, Key, Kind};

pub const RULE: Rule = Rule {
    name: "device-unlisted",
    level: Level::Warning,
    what: "One capture shows a GPU or a NIC on the PCIe bus, but the driver's tools leave it out, \
        though they list others of its model.",
    why: "No job can use it, so the figures leave it out. Most often the driver has failed to start \
        it, but a container or a job also sees only its own share. A card that a capture shows to \
        be passed to a guest is not reported. On a baseboard that is built whole, a lost GPU is \
        also the error `board-incomplete`.",
    fix: "Look for its bus id in `dmesg`, and reload the driver or power-cycle the server. If the \
        capture was made inside a job or a container, make it again on the host.",
    check_cluster,
    ..Rule::BASE
};

const NEXT: &str = "Look at `dmesg` and `lspci -k`; if this was captured in a container or a job, \
    capture the host.";

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let mut hits = Vec::new();
    for (kind, nodes) in cluster.kinds() {
        for device in kind.devices.iter().filter(|device| device.is_unlisted()) {
            hits.push(cluster.hit_in(nodes, &[device], Hit::nameless(problem(device), NEXT)));
        }
    }
    hits
}

fn problem(device: &Device) -> String {
    let driver = match device.kind() {
        Kind::Gpu => "GPU driver",
        _ => "RDMA driver",
    };
    let seen = format!("the {driver} does not list it, so it is left out of the figures");
    if device.settings.is_unknown(Key::Unlisted) {
        return format!("{seen} (it may be another like it: the driver's list has no bus ids)");
    }
    seen
}
