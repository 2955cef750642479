//! Generated and nested networks, ports without a cable, and rails that do not meet.

mod common;

use common::*;
use serde_json::Value;

const ALL_REDUCE: &str = "metrics.all_reduce.busbw.nominal";
const NODE_TO_NODE: &str = "metrics.node_to_node.one_way.nominal";
const ALL_PORTS_AT_ONCE: &str = "metrics.gpu_to_network_all.one_way.nominal";

fn nodes(count: usize, topology: &str) -> String {
    let last = count - 1;
    format!("[[node]]\nid = 'n[0-{last}]'\ntopology = '{topology}'\n")
}

fn rails(count: usize, keys: &str) -> String {
    nodes(count, "dgx-h100") + "[network]\nlayout = 'rail'\nswitch = 'qm9700'\n" + keys
}

#[test]
fn a_failed_spine_takes_only_the_cables_that_went_to_it() {
    // The last node has eight leaves to itself, whose single uplinks go to five spines.
    for (spines, rails_left) in [("spine0", 6.0), ("spine4", 7.0), ("spine[3-4]", 6.0)] {
        let report = json_with(&format!("analyze - --fail {spines}"), &rails(33, ""));
        assert_near(&report, ALL_REDUCE, rails_left * 50.0);
    }
}

#[test]
fn a_failed_core_takes_only_the_cables_that_went_to_it() {
    // Of three pods, the last is one node with one spine, whose eight uplinks go to eight cores.
    for (core, rails_left) in [("core0", 7.0), ("core7", 7.0), ("core8", 8.0)] {
        let line = format!("load - n256/gpu[0-7]:n0/gpu[0-7] --fail {core}");
        let report = json_with(&line, &rails(257, ""));
        assert_near(&report, "flows.0.rate.nominal", rails_left * 50.0 / 8.0);
    }
}

/// Analyses a cluster of these pods of 32 nodes, each with its own `[network]`.
fn pods(networks: &[&str], outer: &str, flags: &str) -> Value {
    let pods: Vec<String> = networks
        .iter()
        .map(|keys| format!("{}[network]\n{keys}", nodes(32, "dgx-h100")))
        .collect();
    nested(&pods, outer, &format!("analyze - {flags}"))
}

fn nested(files: &[String], outer: &str, line: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let mut cluster = String::new();
    for (number, text) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.toml")), text).unwrap();
        cluster += &format!("[[node]]\nid = 'p{number}'\ntopology = '{number}.toml'\n");
    }
    cluster += outer;
    let run = topo_in(folder.path(), &format!("{line} --json"), cluster.as_bytes());
    serde_json::from_str(&run.ok()).unwrap()
}

#[test]
fn nested_clusters_keep_their_speeds_in_either_order() {
    let (fast, slow) = ("speed = '400 Gbps'", "speed = '100 Gbps'");
    let rails = "[network]\nlayout = 'rail'\nswitch = 'qm9700'";
    for networks in [[fast, slow], [slow, fast], ["", slow]] {
        assert_near(&pods(&networks, "", ""), NODE_TO_NODE, 12.5);
        assert_near(&pods(&networks, rails, ""), NODE_TO_NODE, 12.5);
    }
    let files = [slow, ""].map(|keys| format!("{}[network]\n{keys}", nodes(2, "dgx-h100")));
    let within_the_other = nested(&files, "", "path - p1/n0/gpu0 p1/n1/gpu0");
    assert_near(&within_the_other, "one_way.nominal", 50.0);
}

#[test]
fn of_two_speeds_the_lower_holds_unless_one_is_set() {
    let inner = ["speed = '200 Gbps'"];
    for (outer, flags, rate) in [
        ("[network]\nspeed = '400 Gbps'", "", 25.0),
        ("[network]\nspeed = '100 Gbps'", "", 12.5),
        ("", "--set network.speed=400Gbps", 50.0),
    ] {
        assert_near(&pods(&inner, outer, flags), NODE_TO_NODE, rate);
    }
    let machine = "extends = 'dgx-h100'\n[network]\nspeed = '100 Gbps'".to_owned();
    let outer = "[network]\nspeed = '400 Gbps'";
    let report = nested(&[machine.clone(), machine], outer, "analyze -");
    assert_near(&report, NODE_TO_NODE, 50.0);
}

#[test]
fn nested_clusters_keep_their_tapers_in_either_order() {
    let full = "layout = 'rail'\nswitch = 'qm9700'";
    let tapered = "layout = 'rail'\nswitch = 'qm9700'\noversubscription = 4";
    for networks in [[full, tapered], [tapered, full], ["", tapered]] {
        let report = pods(&networks, "", "");
        assert_near(&report, "metrics.bisection.one_way.nominal", 3200.0);
        assert_eq!(at(&report, "network.tiers.1.cables"), 256 + 64);
    }
}

#[test]
fn a_nested_speed_caps_only_the_switches_of_its_own_file() {
    let pod = |keys| one_leaf("'n[0-3]/nic[0-7]'") + keys;
    let files = [pod("[network]\nspeed = '100 Gbps'"), pod("")];
    for (name, rate) in [("p0", 12.5), ("p1", 50.0)] {
        let line = format!("path - {name}/n0/gpu0 {name}/n1/gpu0");
        assert_near(&nested(&files, "", &line), "one_way.nominal", rate);
    }
}

/// Four nodes, with these NICs on one switch.
fn one_leaf(cabled: &str) -> String {
    nodes(4, "dgx-h100")
        + "[[network_switch]]\nid = 'leaf0'\npart = 'qm9700'\n"
        + &format!("[[link]]\nfrom = [{cabled}]\nto = 'leaf0'\ntype = 'NDR'\n")
}

#[track_caller]
fn assert_same_network_figures(one: &Value, other: &Value) {
    for figure in [
        "gpu_to_network.one_way",
        "gpu_to_network_all.one_way",
        "node_to_node.one_way",
        "bisection.one_way",
        "all_reduce.busbw",
        "all_to_all.busbw",
    ] {
        let path = format!("metrics.{figure}");
        assert_eq!(at(one, &path), at(other, &path), "{figure}");
    }
}

#[test]
fn a_port_without_a_cable_is_like_a_dead_nic() {
    let whole = one_leaf("'n[0-3]/nic[0-7]'");
    for (cabled, dead) in [
        ("'n[0-2]/nic[0-7]', 'n3/nic[0-6]'", "n3/nic7"),
        ("'n[0-1]/nic[0-7]', 'n[2-3]/nic[1-7]'", "n[2-3]/nic0"),
        ("'n[0-3]/nic[0-5]'", "nic[6-7]"),
    ] {
        let uncabled = json_with("analyze -", &one_leaf(cabled));
        let failed = json_with(&format!("analyze - --fail {dead}"), &whole);
        assert_same_network_figures(&uncabled, &failed);
        assert_near(&uncabled, NODE_TO_NODE, 50.0);
        assert_near(&uncabled, ALL_PORTS_AT_ONCE, 25.0);
    }
}

#[test]
fn a_port_whose_generated_cable_is_removed_is_like_a_dead_nic() {
    for (removed, dead) in [("n1/nic3:leaf3", "n1/nic3"), ("leaf3", "nic3")] {
        let uncabled = json_with(&format!("analyze - --remove {removed}"), &rails(4, ""));
        let failed = json_with(&format!("analyze - --fail {dead}"), &rails(4, ""));
        assert_same_network_figures(&uncabled, &failed);
    }
}

#[test]
fn the_port_that_a_gpu_borrows_does_not_depend_on_where_the_slow_one_is() {
    for slow in ["nic0", "nic1", "nic2"] {
        let line = format!("path dgx-h100 gpu3 network --fail nic3 --set {slow}.speed=100Gbps");
        assert_near(&json(&line), "one_way.nominal", 50.0);
    }
}

fn back_to_back(topology: &str, nics: &str) -> String {
    nodes(2, topology) + &link(&format!("n0/{nics}"), &format!("n1/{nics}"), "")
}

fn rails_without_spines() -> String {
    nodes(2, "dgx-h100")
        + "[[network_switch]]\nid = 'rail[0-7]'\npart = 'qm9700'\n"
        + &link("n0/nic[0-7]", "rail[0-7]", "")
        + &link("n1/nic[0-7]", "rail[0-7]", "")
}

fn flow_rates(report: &Value) -> Vec<f64> {
    let flows = report["flows"].as_array().unwrap().iter();
    flows
        .map(|flow| flow["rate"]["nominal"].as_f64().unwrap())
        .collect()
}

#[test]
fn path_load_and_node_to_node_agree_where_rails_do_not_meet() {
    for system in [rails_without_spines(), back_to_back("dgx-h100", "nic[0-7]")] {
        let slowest = &json_with("analyze -", &system)["metrics"]["node_to_node"];
        assert_near(slowest, "bidirectional.nominal", 100.0);
        for (ends, relay) in [
            ("n0/gpu0 n1/gpu5", "n0/gpu5"),
            ("n1/gpu5 n0/gpu0", "n1/gpu0"),
        ] {
            let path = json_with(&format!("path - {ends}"), &system);
            assert_eq!(path["relays"], serde_json::json!([relay]));
            assert_eq!(path["one_way"], slowest["one_way"]);
            assert_near(&path, "bidirectional.nominal", 100.0);
        }
        let load = json_with(
            "load - n0/gpu0:n1/gpu5 n0/gpu5:n1/gpu5 n0/gpu1:n1/gpu2",
            &system,
        );
        assert_eq!(flow_rates(&load), [25.0, 25.0, 50.0]);
    }
}

#[test]
fn nodes_cabled_nic_to_nic_have_a_way_to_the_network() {
    let report = json_with("analyze -", &back_to_back("hgx-h100", "nic[0-7]"));
    assert_near(&report, "metrics.gpu_to_network.one_way.nominal", 50.0);
    assert_near(&report, "metrics.gpu_to_network_all.one_way.nominal", 50.0);
}

#[test]
fn rails_are_changed_by_the_transport_that_the_node_prescribes() {
    let pair = back_to_back("hgx-h100", "nic[0-7]");
    let path = json_with(
        "path - n0/gpu0 n1/gpu1 --set routing.gpu_to_gpu=pcie",
        &pair,
    );
    assert_near(&path, "one_way.nominal", 50.0);
    assert!(!path["hops"].to_string().contains("NVLink"));
    let line = "path - n0/gpu0 n1/gpu1 --set routing.gpu_to_gpu=network";
    assert!(topo_with(line, &pair).refused().contains("no route"));
}

#[test]
fn gpus_below_leaves_without_uplinks_each_take_another_relay() {
    // That spine takes the one uplink of n32/gpu2 and of n32/gpu7.
    for flows in ["n32/gpu[2,7]:n0/gpu[2,7]", "n0/gpu[2,7]:n32/gpu[2,7]"] {
        let load = json_with(&format!("load - {flows} --fail spine0"), &rails(33, ""));
        assert_eq!(flow_rates(&load), [50.0, 50.0]);
    }
}

#[test]
fn two_gpus_that_are_both_cut_off_take_a_relay_each() {
    let cut = "--fail leaf[0,8]:spine*";
    let path = topo_with(&format!("path - n0/gpu0 n32/gpu0 {cut}"), &rails(64, "")).ok();
    assert!(path.contains("n0/gpu1 and n32/gpu1"), "{path}");
    let report = json_with(&format!("analyze - {cut}"), &rails(64, ""));
    assert_near(&report, NODE_TO_NODE, 50.0);
    let line = "path - n0/gpu0 n32/gpu0 --fail spine*";
    assert!(
        topo_with(line, &rails(64, ""))
            .refused()
            .contains("no route")
    );
}

#[test]
fn a_removed_nic_leaves_the_others_on_their_rails() {
    let crosses_a_spine = |to: &str| {
        let line = format!("path superpod-h100 n3/gpu1 {to} --remove n3/nic0");
        json(&line).to_string().contains("spine")
    };
    assert!(!crosses_a_spine("n4/gpu1"));
    assert!(crosses_a_spine("n40/gpu1"));
}

#[test]
fn one_wildcard_fails_switches_of_several_tiers() {
    // With drives, `*e7` would name `nvme7` alone.
    let flows = |failed: &str| {
        let line = format!("load - n256/gpu[0-7]:n0/gpu[0-7] --remove nvme* --fail {failed}");
        flow_rates(&json_with(&line, &rails(257, "")))
    };
    assert_eq!(flows("*e7"), flows("spine7,core7"));
    assert_ne!(flows("*e7"), flows("spine7"));
}
