//! A row of a map: the hosts of one group, or the switches of one tier.

use std::cmp::Reverse;

use maud::{Markup, html};

use crate::analysis::question::network_map::{Arrangement, NetworkMap, Role, Unit};
use crate::analysis::rules::Level;
use crate::model::fabric_shape::LEAF;
use crate::units::number::counted;

/// In characters. Many tiles with longer labels would hide the shape of the network.
const LONGEST_LABEL: usize = 10;
/// So few tiles have room for their names, however long.
const MOST_LONG_LABELS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Labelled,
    /// Only those that are marked show a name.
    TilesOnly,
}

pub fn row(
    map: &NetworkMap,
    arrangement: &Arrangement,
    role: Role,
    members: &[usize],
    detail: Detail,
) -> Markup {
    let mut units = Vec::new();
    for &member in members {
        units.extend(map.members[member].units.iter().map(|unit| (member, unit)));
    }
    let names = Vec::from_iter(units.iter().map(|(_, unit)| unit.name.as_str()));
    let is_labelled = detail == Detail::Labelled;
    let lettering = if is_labelled {
        Lettering::of(&names)
    } else {
        Lettering::Blank
    };
    let has_rails = members.iter().any(|it| arrangement.rails.contains_key(it));
    let title = title(role, units.len());
    html! {
        div.tier.hosts[role.is_endpoint()].scale-up[role == Role::ScaleUpSwitch]
            role="group" aria-label=(title) {
            @if is_labelled {
                p.legend {
                    (title)
                    @if has_rails { ", each with its rail's port" }
                    @if let Lettering::After(prefix) = lettering { " · " (prefix) "…" }
                }
            }
            @for &(member, unit) in &units {
                @let tone = tone(map, unit);
                button.tile.bad[tone == Some("bad")].doubtful[tone == Some("doubtful")]
                    type="button" title=(unit.name) aria-label=(spoken_name(map, unit))
                    data-member=(member) data-selector=[&unit.selector] {
                    @if tone.is_some() { (unit.name) } @else { (lettering.label(&unit.name)) }
                    @if let Some(port) = arrangement.rails.get(&member).filter(|_| is_labelled) {
                        small { (port) }
                    }
                }
            }
        }
    }
}

/// The class that marks it.
pub fn tone(map: &NetworkMap, unit: &Unit) -> Option<&'static str> {
    match map.level_of(unit) {
        _ if unit.has_failed => Some("bad"),
        Some(Level::Error) => Some("bad"),
        Some(_) => Some("doubtful"),
        None => None,
    }
}

fn spoken_name(map: &NetworkMap, unit: &Unit) -> String {
    match map.level_of(unit) {
        _ if unit.has_failed => format!("{}, failed", unit.name),
        Some(level) => format!("{}, {level}", unit.name),
        None => unit.name.clone(),
    }
}

fn title(role: Role, count: usize) -> String {
    match role {
        Role::LooseSwitch => format!("{} with no way to a host", counted(count, "switch")),
        Role::IdealNetwork => "An ideal network, for the ports that no link names".to_owned(),
        Role::Switch(Reverse(LEAF)) => counted(count, "leaf switch"),
        Role::Switch(Reverse(tier)) => format!("Tier {tier}: {}", counted(count, "switch")),
        Role::ScaleUpSwitch => counted(count, "scale-up switch"),
        Role::Host => counted(count, "host"),
        Role::Adapter => format!("{} in no named host", counted(count, "adapter")),
    }
}

/// How much of their names the tiles of a row show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Lettering<'a> {
    Whole,
    /// What follows the start that all share.
    After(&'a str),
    Blank,
}

impl<'a> Lettering<'a> {
    fn of(names: &[&'a str]) -> Self {
        let fits = |skipped: usize| {
            let mut rests = names.iter().map(|name| &name[skipped..]);
            rests.all(|rest| rest.chars().count() <= LONGEST_LABEL)
        };
        let prefix = shared_start(names);
        if fits(0) || names.len() <= MOST_LONG_LABELS {
            Self::Whole
        } else if fits(prefix.len()) {
            Self::After(prefix)
        } else {
            Self::Blank
        }
    }

    fn label(self, name: &str) -> &str {
        match self {
            Self::Whole => name,
            Self::After(prefix) => &name[prefix.len()..],
            Self::Blank => "",
        }
    }
}

fn shared_start<'a>(names: &[&'a str]) -> &'a str {
    let mut start = names.first().copied().unwrap_or_default();
    for name in names {
        let pairs = start.chars().zip(name.chars());
        let shared = pairs.take_while(|(a, b)| a == b);
        start = &start[..shared.map(|(a, _)| a.len_utf8()).sum()];
    }
    start
}

#[cfg(test)]
mod tests {
    use super::Lettering;

    #[test]
    fn long_names_lose_what_they_share() {
        let lettered = |name: fn(usize) -> String| {
            let names = Vec::from_iter((1..=12).map(name));
            let names = Vec::from_iter(names.iter().map(String::as_str));
            Lettering::of(&names).label(names[2]).to_owned()
        };
        assert_eq!(lettered(|n| format!("gpu{n}")), "gpu3");
        assert_eq!(lettered(|n| format!("größter-saal-{n:02}")), "03");
        assert_eq!(lettered(|n| format!("{n}-of-a-long-name")), "");
    }
}
