//! The text of the cluster file.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;

use super::plugs::{Content, Node};
use crate::model::Named;
use crate::model::fabric::{Cable, Fabric, Owner, Speed};
use crate::model::refine::{FastMap, group_by};
use crate::units::names;
use crate::units::number::exact;

const MOST_IN_A_RANGE: usize = 20;

pub fn cluster_file(fabric: &Fabric, nodes: &[Node], switches: &[String]) -> String {
    let mut text = header(fabric) + &removals(nodes) + &node_tables(nodes);
    for range in ranges(switches) {
        text += &format!("\n[[network_switch]]\nid = \"{range}\"\n");
    }
    text + &link_tables(fabric, nodes, switches)
}

/// In order, and each short enough for a topology file.
fn ranges<S: AsRef<str>>(ids: &[S]) -> Vec<String> {
    ids.chunks(MOST_IN_A_RANGE)
        .flat_map(names::padded_ranges)
        .collect()
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn header(fabric: &Fabric) -> String {
    let stem = Path::new(&fabric.source.name)
        .file_stem()
        .unwrap_or_default();
    let name = stem.to_string_lossy().replace(char::is_control, " ");
    let mut text = format!("# A fabric as {} showed it.\n", fabric.format.name());
    if !fabric.shows_cables() {
        text += "# Assumed: each host has all its NICs cabled, and the switches above are non-blocking.\n";
    }
    text += &format!(
        "\nformat = {}\nname = {}\n",
        crate::input::FORMAT,
        quoted(&name)
    );
    if fabric.seems_truncated() {
        text += "# The dump was cut short, so hosts, switches and cables may be missing.\ntruncated = true\n";
    }
    text
}

/// One edit for each NIC's id, since the number of edits is limited.
fn removals(nodes: &[Node]) -> String {
    let mut by_nic: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    for node in nodes {
        for nic in &node.absent_nics {
            by_nic.entry(nic).or_default().push(&node.name);
        }
    }
    let mut edits = Vec::new();
    for (nic, hosts) in by_nic {
        if hosts.len() == nodes.len() {
            edits.push(nic.clone());
            continue;
        }
        for some in hosts.chunks(MOST_IN_A_RANGE) {
            edits.push(
                ranges(some)
                    .iter()
                    .map(|range| format!("{range}/{nic}"))
                    .join(","),
            );
        }
    }
    let tables = nodes.iter().map(|node| &node.table).dedup();
    edits.extend(
        tables
            .map(|table| table.absent_nodes.join(","))
            .filter(|it| !it.is_empty()),
    );
    if edits.is_empty() {
        return String::new();
    }
    let lines = edits
        .iter()
        .map(|edit| format!("    {},\n", quoted(edit)))
        .join("");
    format!("# The dump does not show these.\nremove = [\n{lines}]\n")
}

fn node_tables(nodes: &[Node]) -> String {
    let tables = Vec::from_iter(nodes.iter().map(|node| &node.table).dedup());
    let mut text = String::new();
    for alike in tables.chunk_by(|a, b| a.content == b.content) {
        let content = match &alike[0].content {
            Content::Topology(system) => format!("topology = {}", quoted(system)),
            Content::Adapters(count) => format!("adapters = {count}"),
        };
        for range in ranges(&Vec::from_iter(alike.iter().map(|table| &table.id))) {
            text += &format!("\n[[node]]\nid = \"{range}\"\n{content}\n");
        }
    }
    text
}

/// One table for each kind of cable and number of them between the same two ends.
fn link_tables(fabric: &Fabric, nodes: &[Node], switches: &[String]) -> String {
    let mut nics: FastMap<(usize, usize), Vec<String>> = FastMap::default();
    for node in nodes {
        for plug in &node.plugs {
            let name = format!("{}/{}", node.name, plug.nic);
            nics.entry((plug.cable, plug.adapter))
                .or_default()
                .push(name);
        }
    }
    let mut counts: BTreeMap<(String, [&String; 2]), usize> = BTreeMap::new();
    for (index, cable) in fabric.cables.iter().enumerate() {
        let [near, far] = cable.ends.each_ref().map(|end| match end.owner {
            Owner::Switch(switch) => std::slice::from_ref(&switches[switch]),
            Owner::Adapter(adapter) => nics.get(&(index, adapter)).map_or(&[][..], Vec::as_slice),
        });
        // A cable from a switch to itself carries nothing.
        for (a, b) in near.iter().cartesian_product(far).filter(|(a, b)| a != b) {
            *counts
                .entry((keys_of(cable), [a.min(b), a.max(b)]))
                .or_default() += 1;
        }
    }
    let mut text = String::new();
    for alike in group_by(&counts, |((keys, _), count)| (keys, **count)) {
        let ((keys, _), count) = alike[0];
        text += &format!("\n[[link]]\n{keys}");
        if *count > 1 {
            text += &format!("count = {count}\n");
        }
        let pairs = alike
            .iter()
            .map(|((_, [a, b]), _)| format!("    [\"{a}\", \"{b}\"],\n"));
        text += &format!("pairs = [\n{}]\n", pairs.format(""));
    }
    text
}

/// A cable of no known rate runs at its NIC's, or limits nothing between two switches.
fn keys_of(cable: &Cable) -> String {
    let Some(rate) = cable.mode.rate else {
        return "type = \"Ethernet\"\nassumed = true\n".to_owned();
    };
    let rate = format!("\"{} Gbps\"", exact(rate.gb_per_s() * 8.0));
    match (cable.mode.speed, cable.mode.width) {
        (None, _) => format!("type = {rate}\n"),
        // The catalog has the standards at their usual four lanes.
        (Some(speed), Some(4)) if speed != Speed::Fdr10 => format!("type = \"{speed}\"\n"),
        (Some(_), _) => format!("type = \"InfiniBand\"\nbandwidth = {rate}\n"),
    }
}
