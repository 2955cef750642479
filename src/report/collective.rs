//! A collective: what to expect, each algorithm, and the ceiling with its cut.

use super::certainty::{footnotes, qualified};
use super::document::{Column, Document, Table};
use super::plot::{self, BySize, Sample, Scale};
use super::units::marked;
use super::{Units, page};
use crate::analysis::figures::collective::{
    Algorithm, Ceiling, Collective, Grouping, Inside, Point, Setting, Side,
};
use crate::analysis::traffic::bottleneck::BottleneckKind;
use crate::analysis::traffic::certainty::Certainty;
use crate::model::Protocol;
use crate::units::Latency;
use crate::units::number::{counted, plain};

/// `the 8 × 200 Gb/s ports of one node`.
pub fn cut_in_words(ceiling: &Ceiling, collective: &Collective) -> String {
    let bottleneck = &ceiling.bottleneck;
    let links = bottleneck.in_words();
    match (ceiling.side, bottleneck.kind) {
        (_, BottleneckKind::NoRoute) => links,
        (Side::OneGpu, BottleneckKind::GpuLink | BottleneckKind::HostLink) => {
            format!("the {} link of one GPU", bottleneck.hardware)
        }
        (Side::OneGpu, _) => format!("{links} of one GPU"),
        (Side::OneNode, _) => format!("{links} of one node"),
        (Side::Gpus(gpus), _) => {
            let others = collective.ranks - gpus;
            format!("{links} between {gpus} GPUs and the other {others}")
        }
        (Side::Together(groups, grouping), kind) => {
            let links = if kind == BottleneckKind::Port {
                "ports"
            } else {
                "links"
            };
            let noun = match grouping {
                Grouping::Gpus => "GPU",
                Grouping::Domains if collective.domains == collective.nodes => "node",
                Grouping::Domains => "domain",
            };
            format!("the {links} of all {} together", counted(groups, noun))
        }
    }
}

pub fn document(result: &Collective, network_note: Option<String>, units: Units) -> Document {
    let mut document = Document::default();
    let (gpus, nodes) = (counted(result.ranks, "GPU"), counted(result.nodes, "node"));
    document.title(format!("{} on {gpus} in {nodes}", result.operation));
    document.lead(what_to_expect(result, units));
    document.text(time_and_ceiling(result, units));
    if result.sweep.is_empty() {
        document.table(algorithms(result, units));
        document
            .aside("busbw is what nccl-tests prints; the table is for messages of several GiB.");
    } else {
        document.table(sweep(result, units));
    }
    document.aside(ring_instead(result, units).unwrap_or_default());
    document.aside(evidence(result));
    if let Some(ceiling) = &result.ceiling
        && !ceiling.certainty.is_searched_in_full()
    {
        document.aside(
            "The ceiling is an upper bound from the likely cuts; another cut could be lower still.",
        );
    }
    let of_algorithms = result.algorithms.iter().map(|(_, rate)| rate.certainty);
    let of_ceiling = result
        .ceiling
        .iter()
        .map(|ceiling| Certainty::assumed_if(ceiling.certainty.assumed));
    document.aside(footnotes(of_algorithms.chain(of_ceiling)));
    if let Some(note) = network_note
        && result.nodes > 1
    {
        document.aside(note);
    }
    document
}

/// The report with a plot of these points.
pub fn page(
    result: &Collective,
    points: &[Point],
    network_note: Option<String>,
    units: Units,
) -> String {
    let sample = |point: &Point| Sample {
        size: point.size,
        healthy: point.busbw,
        measured: None,
    };
    let by_size = BySize {
        title: format!("{} by message size", result.operation),
        samples: points.iter().map(sample).collect(),
        certainty: result.busbw.certainty,
        ceiling: result.ceiling.as_ref().map(|ceiling| ceiling.busbw),
        scale: Scale::Linear,
        units,
    };
    let mut document = document(result, network_note, units);
    document.illustrate_answer(plot::illustration(by_size.render()));
    page::render(&document)
}

fn what_to_expect(result: &Collective, units: Units) -> String {
    let busbw = &result.busbw;
    if busbw.bottleneck.kind == BottleneckKind::NoRoute {
        return "This collective cannot run: some of its GPUs have no route to the others.".into();
    }
    let algbw = busbw.figure * (1.0 / result.operation.bus_factor(result.ranks));
    let how = if result.is_forced {
        ""
    } else {
        ", which NCCL would pick"
    };
    let expect = if result.sweep.is_empty() {
        "Expect"
    } else {
        "For large messages, expect"
    };
    let at_most = if busbw.certainty.may_be_lower() && !busbw.certainty.may_be_higher() {
        "at most "
    } else {
        ""
    };
    format!(
        "{expect} {at_most}{} busbw by {}{how}. That is {} {} algbw.",
        marked(units.about(busbw.figure), busbw.certainty.assumed),
        result.chosen,
        units.expected(algbw),
        units.symbol()
    )
}

fn time_and_ceiling(result: &Collective, units: Units) -> String {
    let mut text = String::new();
    if let Some((size, time)) = result.timing {
        text += &format!(
            "A message of {size} takes about {}, latency included. ",
            roughly(time)
        );
    }
    if let Some(ceiling) = &result.ceiling {
        let busbw = marked(units.rate(ceiling.busbw), ceiling.certainty.assumed);
        let cut = cut_in_words(ceiling, result);
        text += &format!("No algorithm can beat {busbw} busbw, because of {cut}.");
    }
    text
}

/// Where the tree is picked for large messages, runs print one figure or the other, and none between.
fn ring_instead(result: &Collective, units: Units) -> Option<String> {
    if result.chosen != Algorithm::Tree || result.is_forced || result.timing.is_some() {
        return None;
    }
    let mut algorithms = result.algorithms.iter();
    let (_, ring) = algorithms.find(|(algorithm, _)| *algorithm == Algorithm::Ring)?;
    Some(format!(
        "Some healthy runs use the ring instead, and print {}. So do runs on more nodes.",
        units.about(ring.figure)
    ))
}

/// Two digits are all that is known of a time.
pub(super) fn roughly(time: Latency) -> Latency {
    let step = 10f64.powf(time.ns.log10().floor() - 1.0);
    Latency {
        ns: (time.ns / step).round() * step,
    }
}

/// Says nothing of large messages on a fabric, where the range speaks for itself.
fn evidence(result: &Collective) -> String {
    /// With fewer, the range is little more than a guess.
    const ENOUGH_SOURCES: usize = 5;
    let transport = transport_in_words(result.setting);
    match result.sources {
        0 => "No similar hardware was measured: the figures are scaled from other generations."
            .to_owned(),
        few @ ..ENOUGH_SOURCES => {
            format!(
                "This runs over {transport}, for which only {} had figures.",
                counted(few, "published source")
            )
        }
        _ if !result.setting.involves_the_host() => String::new(),
        _ => format!("This runs over {transport}, where healthy machines differ widely."),
    }
}

fn transport_in_words(setting: Setting) -> &'static str {
    let Some(network) = setting.network else {
        return match setting.inside {
            Inside::Fabric => "the scale-up fabric",
            Inside::Peer => "PCIe",
            Inside::Staged => "PCIe and host memory",
        };
    };
    match network.protocol {
        Protocol::Ethernet => "plain TCP",
        _ if network.is_staged => "a network without GPUDirect",
        _ if setting.inside != Inside::Fabric => "PCIe and a network",
        Protocol::InfiniBand => "InfiniBand",
        Protocol::Roce => "RoCE",
        Protocol::Efa => "EFA",
        Protocol::Slingshot => "Slingshot",
        Protocol::Tcpx => "TCPX (by ring alone, as in its published runs)",
        Protocol::Tcpxo => "TCPXO",
    }
}

/// In the columns and units of nccl-tests.
fn sweep(result: &Collective, units: Units) -> Table {
    let mut table = Table::of([
        Column::numeric("size, B"),
        Column::numeric("time, µs"),
        Column::numeric(format!("algbw, {}", units.symbol())),
        Column::numeric(format!("busbw, {}", units.symbol())),
        Column::numeric("healthy busbw"),
        Column::text("algorithm"),
    ]);
    let to_algbw = 1.0 / result.operation.bus_factor(result.ranks);
    for point in &result.sweep {
        table.row([
            format!("{:.0}", point.size.bytes()),
            plain(roughly(point.time).ns / 1e3),
            units.expected(point.busbw * to_algbw),
            qualified(units.expected(point.busbw), result.busbw.certainty),
            units.range(point.busbw),
            point.algorithm.to_string(),
        ]);
    }
    table
}

fn algorithms(result: &Collective, units: Units) -> Table {
    let mut table = Table::of([
        Column::text(format!("busbw, {}", units.symbol())),
        Column::numeric("nominal"),
        Column::numeric("expected"),
        Column::numeric("healthy range"),
        Column::text("limited by"),
    ]);
    for (algorithm, rate) in &result.algorithms {
        table.row([
            algorithm.to_string(),
            qualified(units.number(rate.figure.nominal), rate.certainty),
            units.expected(rate.figure),
            units.range(rate.figure),
            rate.bottleneck.to_string(),
        ]);
    }
    table
}
