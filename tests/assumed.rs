//! What rests on an assumption is marked in every report, and settles no requirement.

mod common;

use std::fs;

use common::*;

const GUEST: &str = "extends = 'hgx-h100'\nvirtual = true\n";

#[track_caller]
fn status(system: &str, requirement: &str) -> String {
    let report = json_with(&format!("check - --require '{requirement}'"), system);
    at(&report, "results.0.status").as_str().unwrap().to_owned()
}

#[test]
fn in_a_virtual_machine_nothing_that_rests_on_pcie_is_known() {
    for requirement in [
        "host_to_gpu >= 64 GB/s one-way",
        "host_to_gpu_all >= 640 GB/s one-way",
        "gpu_to_network >= 400 Gbps",
        "gpu_to_nic_distance <= PIX",
        "storage_to_gpu_all >= 1 GB/s",
        "count(pcie_switch) >= 1",
        "count(pcie_switch) >= 100",
        "pcie_switch.acs == false",
    ] {
        assert_eq!(status(GUEST, requirement), "unknown", "{requirement}");
    }
    for requirement in [
        "gpu_to_gpu >= 450 GB/s one-way",
        "gpu_to_gpu_transport == nvlink",
        "expected all_reduce >= 400 GB/s",
        "gpu_count == 8",
    ] {
        assert_eq!(status(GUEST, requirement), "pass", "{requirement}");
    }
    let without_nvlink = "extends = 'l40s-2-2-4'\nvirtual = true";
    for requirement in [
        "gpu_to_gpu_transport == pcie",
        "expected all_reduce >= 1 GB/s",
        "bisection >= 1 GB/s one-way",
    ] {
        assert_eq!(
            status(without_nvlink, requirement),
            "unknown",
            "{requirement}"
        );
    }
}

#[test]
fn every_report_marks_what_is_assumed() {
    let guest = "extends = 'l40s-2-2-4'\nvirtual = true";
    for command in [
        "analyze -",
        "path - gpu0 gpu1",
        "matrix - --bandwidth",
        "load - --pattern host-to-gpu",
        "collective - all-reduce",
        "place - --count 2",
        "faults -",
        "advise -",
    ] {
        let text = topo_with(command, guest).prose();
        assert!(text.contains("? marks a figure"), "{command}: {text}");
    }
}

/// Three DGX H100 on one switch, but the last is this node instead.
fn status_with_an_odd_node(node: &str, requirement: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let cluster = "[[node]]\nid = 'n[0,2]'\ntopology = 'dgx-h100'\n[[node]]\nid = 'odd'\ntopology = 'odd.toml'";
    fs::write(folder.path().join("odd.toml"), node).unwrap();
    let run = topo_in(
        folder.path(),
        &format!("check - --json --require '{requirement}'"),
        cluster.as_bytes(),
    );
    let report: serde_json::Value = serde_json::from_str(&run.out).expect(&run.err);
    at(&report, "results.0.status").as_str().unwrap().to_owned()
}

#[test]
fn an_assumed_device_in_any_kind_of_node_reaches_the_counts_and_sums() {
    for (device, requirement) in [
        ("gpu7", "gpu_count >= 8"),
        ("gpu7", "total_gpu_count >= 24"),
        ("gpu7", "sum(gpu.memory) >= 640 GB"),
        ("gpu7", "power <= 100000 W"),
        ("gpu7", "expected all_reduce >= 100 GB/s"),
        ("nic5", "nic_count >= 8"),
        ("nic5", "node_to_node >= 400 Gbps"),
        ("cpu1", "cpu_count == 2"),
    ] {
        let node = |assumed| format!("extends = 'dgx-h100'\nset = ['{device}.assumed={assumed}']");
        let statuses =
            [false, true].map(|assumed| status_with_an_odd_node(&node(assumed), requirement));
        assert_eq!(statuses, ["pass", "unknown"], "{requirement}");
    }
}

#[test]
fn what_one_node_does_not_give_is_unknown_for_the_cluster() {
    let cards = "[[nic]]\nid = 'nic0'\n[[nvme]]\nid = 'nvme0'\n".to_owned()
        + &link("nic0", "cpu0", "type = 'PCIe 4.0 x16'")
        + &link("nvme0", "cpu0", "type = 'PCIe 4.0 x4'");
    let bare = workstation("gpu0", "") + &cards;
    for requirement in [
        "gpu_memory >= 80 GB",
        "gpu_memory_bandwidth >= 3 TB/s",
        "host_memory >= 1 TB",
        "gpu_to_network >= 400 Gbps",
        "storage_to_gpu_all >= 1 GB/s",
    ] {
        assert_eq!(
            status_with_an_odd_node(&bare, requirement),
            "unknown",
            "{requirement}"
        );
    }
}

#[test]
fn nvswitches_that_a_capture_cannot_see_are_not_counted_as_none() {
    let listing = include_str!("captures/lspci-vvv.txt");
    assert_eq!(status(listing, "count(nvswitch) >= 4"), "unknown");
}
