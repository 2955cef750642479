//! What can be bought today.

use std::sync::Arc;

use crate::catalog::parts::{self, Part};
use crate::model::{Key, Kind, Protocol};
use crate::units::Bandwidth;

pub fn parts(kind: Kind) -> impl Iterator<Item = Arc<Part>> {
    parts::released().filter(move |part| part.kind == kind)
}

/// The cards that can join a network of this protocol.
pub fn nics(network: Option<Protocol>) -> impl Iterator<Item = Arc<Part>> {
    parts(Kind::Nic).filter(move |part| {
        let own = part.settings.choice(Key::Protocol);
        part.settings.has(Key::Pcie) && can_join(own, network)
    })
}

/// A card with no protocol of its own speaks InfiniBand and Ethernet.
fn can_join(card: Option<Protocol>, network: Option<Protocol>) -> bool {
    use Protocol::{Ethernet, InfiniBand, Roce};
    match (card, network) {
        (None, None | Some(InfiniBand | Roce | Ethernet)) => true,
        (Some(Roce), None | Some(Ethernet)) => true,
        _ => card == network,
    }
}

pub fn has_ports_of(speed: Bandwidth) -> bool {
    let with_ports = parts(Kind::Nic).chain(parts(Kind::NetworkSwitch));
    let mut speeds = with_ports.filter_map(|part| part.settings.rate(Key::Speed));
    speeds.any(|sold| sold.matches(speed))
}

/// With ports of at least this speed, for this kind of network.
pub fn slowest_switch_for(wanted: Bandwidth, carried: Option<Protocol>) -> Option<Arc<Part>> {
    parts(Kind::NetworkSwitch)
        .filter(|part| carried.is_none() || part.carries() == carried)
        .filter_map(|part| Some((part.settings.rate(Key::Speed)?, part)))
        .filter(|(speed, _)| !speed.below(wanted))
        .min_by(|(a, _), (b, _)| a.total_cmp(b))
        .map(|(_, part)| part)
}
