//! Baseboards and racks that lack some of their GPUs or NVSwitches.

mod fitted;
mod links;
mod racks;

use super::{Cluster, ClusterHit, Level, Rule};
use crate::model::refine::FastSet;
use crate::model::{Kind, NodeKind, System};
use fitted::{Fitted, has_idle_nvlinks};

pub const RULE: Rule = Rule {
    name: "board-incomplete",
    level: Level::Error,
    what: "GPUs, NVSwitches or their links are missing from a baseboard that is only built whole, \
        such as the HGX H100 with its 8 GPUs and 4 NVSwitches, or NVSwitches from an NVL72 rack.",
    why: "A chip that has fallen off the bus is simply not listed, and the rest look healthy. Half \
          a board or less is reported only where the whole machine is shown, since a guest, a \
          container or a job is often given that much. A board without any NVSwitch is reported \
          only if similar boards have them, or in a PCI listing of the whole machine. A rack may \
          hold fewer trays than fit.",
    fix: "Look for Xid 79 in `dmesg`, power-cycle the server, and have the board replaced if the \
          chip is still missing. If the capture was made inside a job, make it again on the host.",
    check_cluster,
    unseen: Some(unseen),
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    let header = &cluster.system.header;
    let mut all = Vec::new();
    for (kind, nodes) in cluster.kinds() {
        all.extend(Fitted::of(kind, header).map(|fitted| (fitted, nodes)));
    }
    let switched = all.iter().filter(|(fitted, _)| fitted.seen_switches() > 0);
    let switched_boards: FastSet<&str> = switched.map(|(fitted, _)| &*fitted.board.name).collect();

    let mut hits = Vec::new();
    for (fitted, nodes) in &all {
        for (devices, hit) in links::missing(fitted, header) {
            hits.push(cluster.hit_in(nodes, &devices, hit));
        }
        if let Some((lost, hit)) = fitted.lost_by_the_driver() {
            hits.push(cluster.hit_in(nodes, &lost, hit));
        }
        if fitted.may_be_a_share(header) {
            continue;
        }
        if fitted.lacks_gpus() {
            let hit = fitted.shortfall(fitted.gpus.len(), fitted.board.gpus, "GPUs");
            hits.push(cluster.hit_in(nodes, &fitted.gpus, hit));
        }
        let Some(own) = &fitted.board.switches else {
            continue;
        };
        let too_few = 1..own.count * fitted.boards;
        // Where no board has any, NVLink is switched off by design.
        let is_alone_without =
            fitted.has_no_fabric() && switched_boards.contains(&*fitted.board.name);
        let lost_all = is_alone_without || fitted.is_listed_without_switches(header);
        if too_few.contains(&fitted.switches.len()) && has_idle_nvlinks(fitted.kind, &fitted.gpus) {
            let hit = fitted.shortfall(fitted.switches.len(), own.count, "NVSwitches");
            hits.push(cluster.hit_in(nodes, &fitted.switches, hit));
        } else if too_few.contains(&fitted.listed_switches) || lost_all {
            let hit = fitted.shortfall(fitted.listed_switches, own.count, "NVSwitches");
            hits.push(cluster.hit_in(nodes, &fitted.gpus, hit));
        }
    }
    hits.extend(racks::check(cluster));
    hits
}

fn unseen(system: &System) -> bool {
    let header = &system.header;
    let hides_the_board = |kind: &NodeKind| match Fitted::of(kind, header) {
        Some(fitted) => {
            let hides_switches = fitted.board.switches.is_some() && fitted.seen_switches() == 0;
            fitted.lacks_gpus() || hides_switches
        }
        None => kind.working(Kind::Gpu).any(|gpu| gpu.part().is_none()),
    };
    header.is_captured && system.kinds.iter().any(hides_the_board)
}
