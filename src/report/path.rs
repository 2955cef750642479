//! A path: each hop, and the arithmetic from line rate to expected.

use std::fmt;

use itertools::Itertools;

use super::Units;
use super::bottleneck::limit_and_next;
use super::certainty::{footnotes, qualified};
use super::document::{Column, Document, Table};
use crate::analysis::question::endpoint::Terminal;
use crate::analysis::question::path::{Alternative, Derating, Hop, Path};
use crate::analysis::traffic::bottleneck::Spot;
use crate::analysis::traffic::transfer::Transfer;
use crate::units::names;
use crate::units::number::{counted, significant};

impl fmt::Display for Terminal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Device(device) => write!(f, "{device}"),
            Self::Memory(device) => write!(f, "{device}.mem"),
            Self::Network => write!(f, "network"),
        }
    }
}

pub fn document(path: &Path, units: Units) -> Document {
    let mut document = Document::default();
    document.title(title(path));
    match &path.transfer {
        Some(transfer) => {
            document.lead(headline(path, transfer, units));
            if let Some(bottleneck) = &transfer.bottleneck {
                document.text(limit_and_next(bottleneck, transfer.next.as_ref(), units));
            }
        }
        None => document.lead("Nothing on this path has a known rate."),
    }
    if !path.relays.is_empty() {
        document.text(format!(
            "The ports of the two ends do not meet, so the data changes rails by way of {}.",
            path.relays.iter().join(" and ")
        ));
    }
    document.table(hops(&path.hops, units));
    for derating in &path.deratings {
        document.text(derating_in_words(derating, units));
    }
    if path.transport.is_some() {
        document.aside(format!(
            "Hardware transit time is {}; software sees microseconds more.",
            path.latency
        ));
    }
    let of_alternatives = path.alternatives.iter().map(|way| way.transfer.certainty);
    document.aside(footnotes(of_alternatives.chain([path.certainty()])));
    document.table(alternatives(&path.alternatives, units));
    document
}

fn title(path: &Path) -> String {
    let way = match (path.transport, path.class) {
        (None, _) => "inside one memory".to_owned(),
        (Some(transport), None) => format!("by {transport}"),
        (Some(transport), Some(class)) => {
            format!("by {transport}, class {class} ({})", class.meaning())
        }
    };
    format!("{} → {} {way}", path.from, path.to)
}

fn headline(path: &Path, transfer: &Transfer, units: Units) -> String {
    let nominal = qualified(units.rate(transfer.one_way.nominal), transfer.certainty);
    let expected = units.about(transfer.one_way);
    if path.transport.is_none() {
        return format!("{nominal} nominal, shared by reads and writes. Expect {expected}.");
    }
    let Some(both) = transfer.bidirectional else {
        return format!("{nominal} one-way, nominal. Expect {expected}.");
    };
    format!(
        "{nominal} one-way and {} bidirectional, nominal. \
         Expect {expected} one-way and {} bidirectional.",
        units.rate(both.nominal),
        units.about(both)
    )
}

fn hops(hops: &[Hop], units: Units) -> Table {
    let mut table = Table::of([
        Column::text(format!("Hop, {} one-way", units.symbol())),
        Column::text("hardware"),
        Column::numeric("nominal"),
        Column::numeric("× coding"),
        Column::numeric("× usable"),
        Column::numeric("= expected"),
        Column::text(""),
    ]);
    for hop in hops {
        table.row(hop_cells(hop, units));
    }
    table.without_empty_columns()
}

pub fn hop_cells(hop: &Hop, units: Units) -> [String; 7] {
    let (from, to) = ends_of(hop);
    let ends = if from == to {
        from
    } else {
        format!("{from} → {to}")
    };
    let mut hardware = hop.hardware.to_string();
    if hop.crossed_twice {
        hardware += ", in and out";
    }
    let coding = hop.coding.map(percent).unwrap_or_default();
    let [nominal, usable, expected] = match hop.rate {
        Some(rate) => [
            qualified(units.number(rate.nominal), hop.certainty),
            percent(rate.expected / rate.nominal / hop.coding.unwrap_or(1.0)),
            units.expected(rate),
        ],
        None => Default::default(),
    };
    let mark = if hop.limits { "← limit" } else { "" }.to_owned();
    [ends, hardware, nominal, coding, usable, expected, mark]
}

/// Where a hop starts and where it ends, which is the same unless it is made of links.
pub fn ends_of(hop: &Hop) -> (String, String) {
    let ends = |spot: &Spot| match spot {
        Spot::Link { from, to, .. } => (from.to_string(), to.to_string()),
        _ => (spot.to_string(), spot.to_string()),
    };
    let (from, to): (Vec<String>, Vec<String>) = hop.at.iter().map(ends).unzip();
    (names::summary(&from), names::summary(&to))
}

pub fn derating_in_words(derating: &Derating, units: Units) -> String {
    match derating {
        Derating::Cap { device, rate } => format!(
            "{device} caps the expected rate of such a flow at {}.",
            units.rate(*rate)
        ),
        Derating::PeerThroughCpus { cpus, factor } => format!(
            "Peer traffic through {} gets {} of that, and it varies with the CPU.",
            counted(*cpus, "CPU"),
            percent(*factor)
        ),
        Derating::InOnePool { factor } => format!(
            "Both ends are one memory, which is read and written. A copy is taken to get {} of \
             half its rate, which is unverified.",
            percent(*factor)
        ),
    }
}

fn alternatives(alternatives: &[Alternative], units: Units) -> Table {
    let mut table = Table::of([
        Column::text(format!("Other ways, {}", units.symbol())),
        Column::numeric("one-way"),
        Column::numeric("bidirectional"),
        Column::numeric("expected"),
        Column::text("limited by"),
    ]);
    for other in alternatives {
        let transfer = &other.transfer;
        let way = match &other.relay {
            Some(relay) => format!("{}, relayed by {relay}", other.transport),
            None => other.transport.to_string(),
        };
        let both_ways = transfer.bidirectional.map(|it| units.number(it.nominal));
        let bottleneck = transfer.bottleneck.as_ref().map(ToString::to_string);
        table.row([
            way,
            qualified(units.number(transfer.one_way.nominal), transfer.certainty),
            both_ways.unwrap_or_default(),
            units.expected(transfer.one_way),
            bottleneck.unwrap_or_default(),
        ]);
    }
    table
}

fn percent(share: f64) -> String {
    format!("{}%", significant(share * 100.0, 3))
}
