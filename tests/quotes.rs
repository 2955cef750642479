//! What a buyer is told about a quote: nothing passes by a trick, and a message names its cause.

mod common;

use std::fs;

use common::*;

const PRICES: &str = "[price]\nmi355x = 330000\ndgx-b300 = 550000\nsn5600 = 60000\nq3400 = 100000\n\
    connectx-7 = 1500\nconnectx-8 = 2500\nfibre = 60\noptic-400g = 700\noptic-2x400g = 1200\n";

fn cluster(node: &str, nodes: usize, switch: &str, oversubscription: u32) -> String {
    format!(
        "[[node]]\nid = 'n[0-{}]'\ntopology = '{node}'\n[network]\nlayout = 'fat-tree'\n\
         switch = '{switch}'\noversubscription = {oversubscription}\n",
        nodes - 1
    )
}

/// Both outputs, whatever their line breaks.
fn text(run: Run) -> String {
    let all = run.out + &run.err;
    common::unwrapped(&all)
}

#[track_caller]
fn assert_says(line: &str, input: &str, words: &str) {
    let said = text(topo_with(line, input));
    assert!(said.contains(words), "topo {line}: {said}");
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn size_wins_no_bisection_by_cutting_through_a_node() {
    let line =
        "size --from mi355x --require 'bisection >= 2 TB/s one-way' --max-nodes 16 --prices -";
    // Five nodes have 1000 GB/s of ports across the cut, and 1229 of xGMI.
    let prices = "[price]\nmi355x = 330000\nsn5600 = 60000\n";
    assert_eq!(json_with(line, prices)["designs"][0]["nodes"], 10);
}

#[test]
fn a_cut_through_a_node_is_pointed_out() {
    for line in [
        "analyze -",
        "check - --require 'bisection >= 2 TB/s one-way'",
    ] {
        let said = |nodes| text(topo_with(line, &cluster("mi355x", nodes, "sn5600", 1)));
        assert!(said(5).contains("network alone gives a nominal 1000 GB/s"));
        assert!(!said(6).contains("network alone"));
    }
}

#[test]
fn an_ethernet_card_on_infiniband_fails_and_is_named_everywhere() {
    let file = cluster("mi355x", 4, "qm9700", 1);
    assert_eq!(topo_with("check -", &file).status, 1);
    assert_says("bom -", &file, "nic-cannot-join-switch");
    assert_says("bom - --format csv", &file, "cannot join");
    let line = "size --from - --switch qm9700 --require 'total_gpu_count >= 256'";
    assert_says(
        line,
        "extends = 'mi355x'\nprice = 330000",
        "the NICs cannot join qm9700",
    );
}

#[test]
fn a_budget_that_leaves_out_optics_says_so() {
    let budget = "--require 'price <= 800000' --require 'node_count >= 2' --prices -";
    // 720,000, and 16 fibres with 16 and 8 transceivers.
    let line = format!(
        "size --from mi355x --switch sn5600 --require 'gpu_to_network_all >= 400G' {budget}"
    );
    assert_says(&line, PRICES, "the whole bill costs 741,760");
    let line = "check superpod-h100 --require 'wall_power <= 9000 kW'";
    assert_says(line, "", "`wall_power` leaves out cables and optics");
}

#[test]
fn a_rack_holds_the_transceivers_of_its_nodes() {
    let file = cluster("dgx-h100", 32, "qm9700", 1);
    let racks = |limit| {
        json_with(&format!("bom - --rack-power {limit}"), &file)["counts"]["racks"].as_u64()
    };
    // Four nodes draw 40.8 kW without them.
    assert!(racks("40.8kW") > racks("41.2kW"));
    assert_says(
        "bom - --rack-power 8kW --format csv",
        &file,
        "does not fit a rack",
    );
}

#[test]
fn a_failure_is_named_with_all_that_it_cuts_off() {
    let file = cluster("mi355x", 24, "sn5600", 1);
    let faults = text(topo_with("faults -", &file));
    assert!(
        faults.contains("n[0-7]/gpu[0-7]") && faults.contains("spine0"),
        "{faults}"
    );
    assert!(!faults.contains("spine[0-1]"));
    assert_says(
        "analyze - --fail leaf0",
        &file,
        "no route at all for n[0-7]/gpu[0-7]",
    );
    assert_says(
        "analyze - --fail leaf0",
        &file,
        "the switch that they lead to",
    );
    assert_says("diff - --fail leaf0", &file, "for network (none)");
}

#[test]
fn split_leaves_take_whole_nodes_evenly_and_a_nearly_empty_one_is_named() {
    let bill = json_with("bom -", &cluster("mi355x", 32, "sn5600", 2));
    assert_eq!(bill["counts"]["switches"], 5);
    let uneven = text(topo_with("bom -", &cluster("dgx-h100", 32, "qm9700", 2)));
    assert!(uneven.contains("4 ports to nodes, and the fullest has 42"));
    assert!(!uneven.contains("minimum counts"));
}

#[test]
fn size_compares_with_the_cheaper_non_blocking_network() {
    let line =
        "size --from mi355x --require 'total_gpu_count >= 256' --oversubscription 2 --prices -";
    assert_says(
        line,
        PRICES,
        "compared with a non-blocking sn5600 fat-tree network",
    );
}

#[test]
fn a_nic_that_is_built_in_stays_as_it_is() {
    for node in ["dgx-b300", "gb300-nvl72", "dgx-spark"] {
        let line =
            format!("size --from {node} --require 'node_count >= 19' --max-nodes 40 --prices -");
        let prices = format!("{PRICES}gb300-nvl72 = 4000000\ndgx-spark = 4000\nqm9700 = 30000\n");
        let changes = json_with(&line, &prices)["designs"][0]["set"].to_string();
        assert!(
            !changes.contains("part=") && !changes.contains("infiniband"),
            "{node}: {changes}"
        );
    }
}

#[test]
fn the_order_has_the_name_of_the_quote() {
    let order = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("named-order.toml");
    let _ = fs::remove_file(&order);
    let line = format!(
        "size --from docs/quotes/a.toml --require 'node_count >= 2' -o '{}'",
        order.display()
    );
    topo(&line).ok();
    assert!(fs::read_to_string(order).unwrap().contains("2 × Quote A"));
}

#[test]
fn a_message_names_what_is_missing_or_mistyped() {
    let prices = "[price]\ndgx-h100 = 250000\n";
    for (line, words) in [
        (
            "bom dgx-h100 --set gpu*.part=h200-nvl --prices -",
            "no price for part:h200-nvl:",
        ),
        (
            "bom dgx-h100 --set gpu*.part=b200",
            "stated for chips that draw less",
        ),
        (
            "check dgx-h100 --set gpu*.part=b200 --require 'wall_power < 20 kW'",
            "so update it",
        ),
        (
            "check superpod-h100 --require 'price <= 9000000' --prices -",
            "no price for qm9700",
        ),
        (
            "check dgx-h100 --require 'price <= 9000000' --prices -",
            "9,000,000 250,000",
        ),
        (
            "check dgx-h100 --require 'rack_power <= 40 kW'",
            "--rack-power",
        ),
        (
            "check dgx-h100 --require 'price <= 12,000,000'",
            "separators between its thousands",
        ),
        (
            "check dgx-h100 --require 'price <= 12M USD'",
            "cannot be shortened with `M`",
        ),
        ("analyze gb300-nvl72", "The memory is soldered on"),
    ] {
        assert_says(line, prices, words);
    }
    assert_says(
        "bom dgx-h100 --prices -",
        "[price]\nqm9700 = 30.000",
        "could be a thousands separator",
    );
}
