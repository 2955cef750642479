//! The map of a cluster or a fabric: a tile for each switch and host. No cable is drawn until the
//! reader chooses a tile, so it stays readable at thousands of adapters.

mod details;
mod tiles;

use maud::{Markup, html};

use super::Units;
use super::document::Illustration;
use crate::analysis::question::network_map::{Arrangement, Group, NetworkMap};
use crate::model::NodeId;
use tiles::Detail;

/// More of them would run over many screens.
const MOST_LABELLED_GROUPS: usize = 16;

/// `drawn` has, for each picture of a node on the page, the nodes that are like it, itself first.
pub fn illustration(map: &NetworkMap, drawn: &[Vec<NodeId>], units: Units) -> Illustration {
    let arrangement = Arrangement::of(map);
    let rows = |group: &Group, detail| {
        html! { @for (&role, members) in group { (tiles::row(map, &arrangement, role, members, detail)) } }
    };
    let groups = &arrangement.groups;
    let detail = if groups.len() > MOST_LABELLED_GROUPS {
        Detail::TilesOnly
    } else {
        Detail::Labelled
    };
    let markup = html! {
        figure.map data-details=(details::json(map, drawn, units)) {
            figcaption {
                strong { "Switches and hosts" }
                input type="search" placeholder="Find a host or switch"
                    aria-label="Find a host or switch" hidden;
                (key(map))
            }
            div.floor {
                (rows(&arrangement.shared, Detail::Labelled))
                @if detail == Detail::TilesOnly {
                    p.legend { (groups.len()) " groups of hosts, each under the switches that it is cabled to" }
                }
                div.groups.dense[detail == Detail::TilesOnly] {
                    @for group in groups { div.group { (rows(group, detail)) } }
                }
            }
            div.details aria-live="polite" hidden {}
        }
    };
    Illustration {
        markup,
        styles: &[include_str!("map.css")],
        scripts: &[include_str!("map.js")],
    }
}

fn key(map: &NetworkMap) -> Markup {
    let mut units = map.members.iter().flat_map(|member| &member.units);
    html! {
        span.map-key {
            @if units.any(|unit| tiles::tone(map, unit).is_some()) {
                span.swatch.bad { "✕ error or failed" }
                span.swatch.doubtful { "! warning" }
            }
            span.swatch.cabled { "cabled to the chosen one" }
        }
    }
}
