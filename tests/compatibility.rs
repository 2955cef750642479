//! Files in format 1 keep their meaning. When a test here fails, change the code, never `tests/format_1`.

mod common;

use common::*;
use serde_json::Value;

fn statuses(report: &Value) -> Vec<&str> {
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["status"].as_str().unwrap())
        .collect()
}

#[test]
fn a_node_keeps_its_figures() {
    let report = json("analyze tests/format_1/topology.toml");
    assert_eq!(report["name"], "Format 1");
    assert_eq!(report["currency"], "EUR");
    for (path, nominal) in [
        ("gpu_to_gpu.one_way", 12.0 * 20.0),
        ("host_to_gpu.one_way", 64.0),
        ("host_to_gpu_all.one_way", 32.0),
        ("gpu_to_network.one_way", 50.0),
        ("gpu_to_network_all.one_way", 25.0),
        // Two drives and one storage port are left, for four GPUs.
        ("storage_to_gpu_all.one_way", (2.0 * 7.0 + 12.5) / 4.0),
        ("gpu_memory_bandwidth.shared", 4096.0),
        ("host_memory_bandwidth.shared", 614.4),
    ] {
        assert_near(&report, &format!("metrics.{path}.nominal"), nominal);
    }
    for rule in ["link-degraded", "port-down"] {
        assert!(rules(&report).contains(&rule), "{rule}");
    }
}

#[test]
fn a_node_keeps_its_devices() {
    let counts = [
        ("cpu", 2),
        ("pcie_switch", 2),
        ("nvswitch", 2),
        ("gpu", 4),
        ("nic", 4),
        ("nvme", 2),
    ];
    let flags = counts
        .map(|(kind, count)| format!("--require 'count({kind}) == {count}'"))
        .join(" ");
    assert_eq!(
        statuses(&json(&format!(
            "check tests/format_1/topology.toml {flags}"
        ))),
        ["pass"; 6]
    );
}

#[test]
fn a_cluster_keeps_its_network() {
    let report = json("analyze tests/format_1/cluster.toml");
    assert_eq!(*at(&report, "network.layout"), "rail");
    for (path, expected) in [
        ("network.tiers.0.switches", 4.0),
        ("network.tiers.0.cables", 16.0),
        ("network.tiers.1.switches", 1.0),
        ("network.tiers.1.cables", 6.0),
        ("metrics.node_to_node.one_way.nominal", 25.0),
        ("metrics.gpu_to_network_all.one_way.nominal", 12.5),
    ] {
        assert_near(&report, path, expected);
    }
}

#[test]
fn what_a_capture_did_not_show_stays_unknown() {
    let report = json("analyze tests/format_1/captured.toml");
    assert_near(&report, "metrics.gpu_to_gpu_best.one_way.nominal", 50.0);
    assert_near(
        &report,
        "metrics.host_memory_bandwidth.shared.nominal",
        400.0,
    );
    assert!(rules(&report).contains(&"virtual-topology"));

    let lines = [
        "gpu_count == 3",
        "host_to_gpu >= 32 GB/s one-way",
        "sw0.acs == false",
        "count(nic) >= 2",
    ];
    let flags = lines.map(|line| format!("--require '{line}'")).join(" ");
    let report = json(&format!("check tests/format_1/captured.toml {flags}"));
    assert_eq!(statuses(&report), ["pass", "unknown", "unknown", "unknown"]);
}

#[test]
fn a_spec_keeps_its_verdicts() {
    let line = "check tests/format_1/topology.toml --spec tests/format_1/spec.toml";
    let report = json(line);
    let found = statuses(&report);
    assert_eq!(found[..11], ["pass"; 11]);
    assert_eq!(found[11..], ["fail", "waived"]);
    // The line that fails is only a `should`, and the denied rule is waived. The drive is dead.
    assert_eq!(topo(line).status, 1);
    topo(&format!("{line} --remove nvme2")).ok();
}

#[test]
fn a_spec_keeps_its_jobs() {
    let report = json("check dgx-h100 --spec tests/format_1/workloads.toml");
    assert_eq!(statuses(&report), ["pass"; 4]);
}

#[test]
fn a_price_list_keeps_its_prices() {
    let cluster = "dgx-h100 --nodes 2 --set network.layout=fat-tree --set network.switch=qm9700";
    let report = json(&format!(
        "analyze {cluster} --prices tests/format_1/prices.toml"
    ));
    assert_near(&report, "metrics.price.value", 530_000.0);
    assert_eq!(report["currency"], "EUR");
}

#[test]
fn an_imported_fabric_keeps_its_cables() {
    let report = json("analyze tests/format_1/fabric.toml");
    assert_near(&report, "metrics.total_gpu_count.value", 32.0);
    // One host's cable runs at half its width.
    assert_near(&report, "metrics.node_to_node.one_way.nominal", 12.5);
    let bare = json("analyze tests/format_1/fabric-without-hosts.toml");
    assert_near(&bare, "metrics.node_count.value", 4.0);
    assert_near(&bare, "metrics.switch_count.value", 3.0);
}
