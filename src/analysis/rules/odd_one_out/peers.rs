//! Picks the odd ones from things that should be alike.

use std::cmp::Reverse;
use std::fmt;

use crate::analysis::rules::Hit;
use crate::model::LinkType;
use crate::model::refine::group_by;
use crate::units::number::plain;
use crate::units::{Bandwidth, Size};

/// Amounts that differ by less are the same one, rounded differently.
pub const SAME_FROM_SHARE: f64 = 0.98;

/// InfiniBand and RoCE use no larger packets.
const FULL_MTU: u32 = 4096;

/// What is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Reading<'a> {
    Rate(Bandwidth),
    /// One for reads and writes together.
    Pool(Bandwidth),
    Port(Bandwidth),
    Slot(LinkType),
    Size(Size),
    Count(u64),
    /// In bytes; `None` for the default, which is the largest.
    Mtu(Option<u32>),
    IsOn(bool),
    /// No mode is better than another.
    Mode(&'a str),
}

/// How many may differ before that is taken for the design.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tolerance {
    /// Any number are reported, as nobody builds these unequal.
    AnyNumber,
    /// They are reported while they are fewer than the rest, or one of two.
    FewerOrOne,
    /// They are reported while they are fewer than the rest: half and half is a design.
    Fewer,
    /// Only a single one is reported.
    One,
}

pub struct Peer<'a, T> {
    pub thing: T,
    pub reading: Reading<'a>,
    /// How many it stands for.
    pub copies: usize,
}

impl<'a> Reading<'a> {
    fn amount(self) -> Option<f64> {
        match self {
            Self::Pool(rate) => Some(rate.gb_per_s()),
            Self::Size(size) => Some(size.gib),
            Self::Count(count) => Some(count as f64),
            Self::Mtu(bytes) => Some(f64::from(bytes.unwrap_or(u32::MAX).min(FULL_MTU))),
            Self::IsOn(is_on) => Some(f64::from(is_on)),
            _ => self.one_way().map(Bandwidth::gb_per_s),
        }
    }

    fn one_way(self) -> Option<Bandwidth> {
        match self {
            Self::Rate(rate) | Self::Port(rate) => Some(rate),
            Self::Slot(link) => link.rate(),
            _ => None,
        }
    }

    fn mode(self) -> Option<&'a str> {
        match self {
            Self::Mode(mode) => Some(mode),
            _ => None,
        }
    }

    pub fn share_of(self, usual: Self) -> Option<f64> {
        Some(self.amount()? / usual.amount()?)
    }

    pub fn falls_short_of(self, usual: Self) -> bool {
        match (self, usual) {
            (Self::Count(own), Self::Count(usual)) => own < usual,
            (Self::Mode(own), Self::Mode(usual)) => own != usual,
            _ => self
                .share_of(usual)
                .is_some_and(|share| share < SAME_FROM_SHARE),
        }
    }
}

impl fmt::Display for Reading<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rate(rate) => write!(f, "{} GB/s one-way", plain(rate.gb_per_s())),
            Self::Pool(rate) => write!(f, "{} GB/s", plain(rate.gb_per_s())),
            Self::Port(rate) => write!(f, "{} Gb/s", plain(rate.gbit_per_s())),
            Self::Slot(link) => link.fmt(f),
            Self::Size(size) => size.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Mtu(Some(bytes)) => bytes.fmt(f),
            Self::Mtu(None) => f.write_str("jumbo frames"),
            Self::IsOn(true) => f.write_str("on"),
            Self::IsOn(false) => f.write_str("off"),
            Self::Mode(mode) => f.write_str(mode),
        }
    }
}

impl Tolerance {
    pub fn allows(self, odd: usize, rest: usize) -> bool {
        match self {
            Self::AnyNumber => true,
            Self::FewerOrOne => odd < rest || odd == 1,
            Self::Fewer => odd < rest,
            Self::One => odd <= 1,
        }
    }
}

/// What the peers should all have: the best that enough of them reach, or the commonest mode.
pub fn usual<'a, T>(peers: &[Peer<'a, T>], tolerance: Tolerance) -> Option<Reading<'a>> {
    let first = peers.first()?.reading;
    if peers.iter().all(|peer| peer.reading == first) {
        return None;
    }
    let mut tally: Vec<(Reading, usize)> = Vec::new();
    for same in group_by(peers, |peer| {
        (peer.reading.mode(), peer.reading.amount().map(f64::to_bits))
    }) {
        tally.push((same[0].reading, same.iter().map(|peer| peer.copies).sum()));
    }
    match first.mode() {
        Some(_) => commonest_mode(&tally, tolerance),
        None => best_that_enough_reach(&tally, tolerance),
    }
}

fn commonest_mode<'a>(tally: &[(Reading<'a>, usize)], tolerance: Tolerance) -> Option<Reading<'a>> {
    let total: usize = tally.iter().map(|(_, count)| count).sum();
    let &(reading, count) = tally
        .iter()
        .min_by_key(|(reading, count)| (Reverse(*count), reading.mode()))?;
    tolerance.allows(total - count, count).then_some(reading)
}

/// A reading of unknown amount counts on neither side.
fn best_that_enough_reach<'a>(
    tally: &[(Reading<'a>, usize)],
    tolerance: Tolerance,
) -> Option<Reading<'a>> {
    let mut known = Vec::new();
    for &(reading, count) in tally {
        known.extend(reading.amount().map(|amount| (amount, reading, count)));
    }
    known.sort_by(|(a, ..), (b, ..)| b.total_cmp(a));
    let total: usize = known.iter().map(|(.., count)| count).sum();
    let mut as_good = 0;
    for (_, reading, count) in known {
        as_good += count;
        if tolerance.allows(total - as_good, as_good) {
            return Some(reading);
        }
    }
    None
}

/// Each that falls short, with what is usual.
pub fn odd_ones<'p, 'a, T>(
    peers: &'p [Peer<'a, T>],
    tolerance: Tolerance,
) -> Vec<(&'p Peer<'a, T>, Reading<'a>)> {
    let Some(usual) = usual(peers, tolerance) else {
        return Vec::new();
    };
    let short = peers
        .iter()
        .filter(|peer| peer.reading.falls_short_of(usual));
    short.map(|peer| (peer, usual)).collect()
}

/// `its port speed is 200 Gb/s, where similar NICs have 400 Gb/s`.
pub(super) fn hit(what: &str, own: Reading, peers: &str, usual: Reading) -> Hit {
    let next = match own {
        Reading::Count(_) => "Find what is missing, or waive the rule if that is intended.",
        Reading::Port(_) => {
            "Compare its width and speed in `ibstat`, its cable and its switch port with a \
             neighbour's."
        }
        Reading::Slot(_) => "Reseat it, and compare LnkCap and LnkSta in `lspci -vv`.",
        _ => "Compare its settings and firmware with a neighbour's.",
    };
    let cost = own.one_way().zip(usual.one_way());
    Hit::nameless(format!("{what} is {own}, where {peers} have {usual}"), next)
        .costing(cost.map(|(own, usual)| usual - own))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::standards;
    use crate::model::Family;

    #[test]
    fn an_unknown_amount_is_not_odd_and_outvotes_nobody() {
        let peer = |gb_per_s: Option<f64>, copies| Peer {
            thing: gb_per_s,
            reading: Reading::Slot(LinkType {
                unit_rate: gb_per_s.map(Bandwidth::from_gb_per_s),
                ..standards::unrated(Family::Ethernet)
            }),
            copies,
        };
        let peers = [peer(Some(50.0), 3), peer(Some(25.0), 1), peer(None, 9)];
        let odd = odd_ones(&peers, Tolerance::Fewer);
        let odd: Vec<_> = odd.iter().map(|(peer, _)| peer.thing).collect();
        assert_eq!(odd, [Some(25.0)]);
    }
}
