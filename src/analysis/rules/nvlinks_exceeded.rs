//! Scale-up links that a chip does not have.

use super::{Hit, Level, Rule, Wired};
use crate::model::{Device, Family, Key, LinkLayer};
use crate::units::number::counted;

pub const RULE: Rule = Rule {
    name: "nvlinks-exceeded",
    level: Level::Error,
    what: "A GPU or an NVSwitch has more scale-up links wired than it has, or links of another \
        generation.",
    why: "The system cannot be built. Quotes often carry the figures of another model: an H800 has \
        8 NVLinks where an H100 has 18, and an L40S has none.",
    fix: "Check the exact part, and correct the links' `type` and `count`.",
    check_links: Some(judge),
    ..Rule::BASE
};

fn judge(device: &Device, links: &[Wired]) -> Option<Hit> {
    let nvlinks = of_family(links, Family::NvLink);
    too_many(&nvlinks, "NVLink", own_nvlinks(device))
        .or_else(|| {
            too_many(
                &of_family(links, Family::Xgmi),
                "xGMI link",
                own_xgmi_links(device),
            )
        })
        .or_else(|| other_generation(device, &nvlinks))
}

fn of_family<'a>(links: &[Wired<'a>], family: Family) -> Vec<Wired<'a>> {
    let counts = |Wired { link, .. }: &Wired| {
        link.family() == family && link.layer != LinkLayer::Socket && !link.assumed
    };
    links.iter().copied().filter(counts).collect()
}

fn own_nvlinks(device: &Device) -> Option<u32> {
    let ports = device.switch().and_then(|switch| switch.ports);
    device.settings.count(Key::NvLinks).or(ports)
}

fn own_xgmi_links(device: &Device) -> Option<u32> {
    match device.settings.link(Key::Xgmi) {
        Some(link) => Some(link.width),
        None if device.settings.has(Key::NvLink) => Some(0),
        None => None,
    }
}

fn too_many(links: &[Wired], noun: &str, has: Option<u32>) -> Option<Hit> {
    let has = has?;
    let wired: u32 = links.iter().map(Wired::count).sum();
    if wired <= has {
        return None;
    }
    let problem = format!(
        "wired with {}, but it has {has}",
        counted(wired as usize, noun)
    );
    let rate = links.iter().find_map(|wired| wired.link.rate);
    let cost = rate.map(|rate| rate * f64::from(wired - has));
    Some(Hit::nameless(problem, "Check the part and the links' count.").costing(cost))
}

fn other_generation(device: &Device, nvlinks: &[Wired]) -> Option<Hit> {
    let own = device.settings.link(Key::NvLink)?;
    let mut slots = nvlinks.iter().map(|wired| wired.link.slot);
    let other = slots.find(|slot| slot.standard.generation != own.standard.generation)?;
    let problem = format!("wired with {other}, but it supports {own}");
    Some(Hit::nameless(
        problem,
        "Use parts and links of one generation.",
    ))
}
