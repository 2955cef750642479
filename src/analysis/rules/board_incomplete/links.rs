//! Links that are part of a board, and missing.

use itertools::Itertools;

use super::fitted::{Fitted, nvlinks_of};
use crate::analysis::rules::Hit;
use crate::model::{Device, Header, Kind, Link, LinkLayer};

const NEXT: &str = "Look at the links' state (`nvidia-smi nvlink -s`, `rocm-smi --showtopo`), and \
    power-cycle the host; in a file, add them.";

type Missing<'a> = (Vec<&'a Device>, Hit);

pub(super) fn missing<'a>(fitted: &Fitted<'a>, header: &Header) -> Vec<Missing<'a>> {
    let mut found = Vec::new();
    // A hypervisor may turn the fabric off.
    if fitted.board.is_full_mesh && !header.is_virtual {
        found.extend(fitted.gpus.iter().filter_map(|gpu| in_a_mesh(fitted, gpu)));
    }
    // A capture's dead NVLinks are `link-degraded`, and it shows no links between switches.
    let due = fitted
        .board
        .switches
        .as_ref()
        .map(|own| own.count * fitted.boards);
    if due == Some(fitted.switches.len()) && !header.is_captured {
        found.extend(
            fitted
                .gpus
                .iter()
                .filter_map(|gpu| to_switches(fitted, gpu)),
        );
        found.extend(between_boards(fitted));
    }
    found
}

fn in_a_mesh<'a>(fitted: &Fitted<'a>, gpu: &'a Device) -> Option<Missing<'a>> {
    let (linked, others) = (fabric_of(fitted, gpu).len(), fitted.gpus.len() - 1);
    let hides_its_links = |gpu: &&Device| gpu.has_unknown_fabric() || gpu.is_unlisted();
    if linked >= others || fitted.gpus.iter().any(hides_its_links) {
        return None;
    }
    let name = &fitted.board.name;
    let problem = format!("linked to {linked} of the {others} other GPUs of the {name}");
    Some((vec![gpu], Hit::nameless(problem, NEXT)))
}

fn to_switches<'a>(fitted: &Fitted<'a>, gpu: &'a Device) -> Option<Missing<'a>> {
    let links = fabric_of(fitted, gpu);
    let wired: u64 = links.iter().map(|(link, _)| u64::from(link.count)).sum();
    let due = nvlinks_of(gpu).filter(|&due| wired < due && !gpu.has_unknown_fabric())?;
    let name = &fitted.board.name;
    let problem = format!("it has {wired} of the {due} NVLinks that it should have on the {name}");
    Some((vec![gpu], Hit::nameless(problem, NEXT)))
}

fn between_boards<'a>(fitted: &Fitted<'a>) -> Option<Missing<'a>> {
    let mut links = fitted.switches.iter().flat_map(|it| fabric_of(fitted, it));
    if fitted.boards < 2 || links.any(|(_, far_end)| far_end.kind() == Kind::NvSwitch) {
        return None;
    }
    let problem = format!("no link joins the {}s", fitted.board.name);
    Some((fitted.switches.clone(), Hit::nameless(problem, NEXT)))
}

/// Working or not, each with its far end.
fn fabric_of<'a>(fitted: &Fitted<'a>, device: &Device) -> Vec<(&'a Link, &'a Device)> {
    let kind = fitted.kind;
    let links = kind
        .links
        .iter()
        .filter(|it| it.2.layer == LinkLayer::Fabric);
    let both_ways = links.flat_map(|(a, b, link)| [(a, b, link), (b, a, link)]);
    both_ways
        .filter(|(near, ..)| kind.devices[**near as usize].id == device.id)
        .map(|(_, far, link)| (link.as_ref(), kind.devices[*far as usize].as_ref()))
        .collect_vec()
}
