//! How an edit names what a block or a wire stands for, so that a click can change it.

use crate::model::{Device, End, Family, Link, LinkLayer, LinkType, System};
use crate::units::Bandwidth;

#[derive(Debug, Clone)]
pub struct Handle {
    /// What `--fail` takes. Of a bundle it names one member.
    pub selector: String,
    pub speed: Option<Speed>,
}

/// A speed that `--set` can change, as it is now.
#[derive(Debug, Clone)]
pub enum Speed {
    /// The key `speed` of a NIC.
    Port { nic: String, rate: Bandwidth },
    /// The key `trained` of the link that the handle selects.
    Trained(LinkType),
}

impl Handle {
    pub(super) fn of_device(system: &System, end: End) -> Self {
        Self {
            selector: system.name_at(end),
            speed: port_speed(system, end),
        }
    }

    /// `None` for the uplinks of a generated tier, which are not there one by one.
    pub(super) fn of_link(system: &System, ends: [End; 2], link: &Link) -> Option<Self> {
        let is_tier = |device: &Device| device.switch().is_some_and(|it| !it.members.is_empty());
        if link.is_uncabled || ends.iter().any(|&end| is_tier(system.device_at(end))) {
            return None;
        }
        let [a, b] = ends.map(|end| system.name_at(end));
        let mut selector = format!("{a}:{b}");
        if has_other_kinds_beside_it(system, ends, link) {
            selector = format!("{selector}@{}", kind_in_a_selector(link.family()));
        }
        let speed = if link.layer == LinkLayer::Network {
            ends.iter().find_map(|&end| port_speed(system, end))
        } else {
            trained(link).map(Speed::Trained)
        };
        Some(Self { selector, speed })
    }
}

fn port_speed(system: &System, end: End) -> Option<Speed> {
    Some(Speed::Port {
        rate: system.device_at(end).nic()?.speed?,
        nic: system.name_at(end),
    })
}

/// The value of `trained` that changes nothing, if there is one.
fn trained(link: &Link) -> Option<LinkType> {
    // The name of a type would not give back a rate that the file states.
    if link.rate.is_none() || link.rate != link.running.rate() {
        return None;
    }
    // Of parallel links, the width says how many are up: `NVLink 4 x5`.
    let up = link.count - link.down;
    match link.running.width {
        1 if up > 0 => Some(link.running.with_width(up)),
        width => (up > 0 && width >= up).then_some(link.running),
    }
}

fn has_other_kinds_beside_it(system: &System, ends: [End; 2], link: &Link) -> bool {
    let [End::Device(node, a), End::Device(other_node, b)] = ends else {
        return false;
    };
    let mut links = system.kind_of(node).links.iter();
    node == other_node
        && links.any(|(from, to, other)| {
            [(a, b), (b, a)].contains(&(*from, *to)) && other.family() != link.family()
        })
}

fn kind_in_a_selector(family: Family) -> &'static str {
    match family {
        Family::Pcie => "pcie",
        Family::NvLink => "nvlink",
        Family::C2c => "c2c",
        Family::Xgmi => "xgmi",
        Family::Socket => "socket",
        Family::InfiniBand | Family::Ethernet => "network",
    }
}
