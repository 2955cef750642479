//! Among sets with the same all-reduce, `place` takes the one without a weak GPU.

mod common;

use common::*;
use serde_json::json;

fn best(line: &str) -> String {
    let report = json(&format!("place {line}"));
    let gpus = at(&report, "best.environment.CUDA_VISIBLE_DEVICES");
    gpus.as_str().unwrap().to_owned()
}

#[test]
fn a_gpu_is_avoided_for_any_weakness() {
    assert_eq!(best("dgx-h100 --count 4"), "0,1,2,3");
    for edit in [
        "--set nic2.speed=200Gbps",
        "--set nic2.ports_down=1",
        "--fail nic2",
        "--set 'nic2:sw2.trained=PCIe 5.0 x4'",
        "--set 'gpu2:sw2.trained=PCIe 5.0 x8'",
        "--set 'gpu2.memory_bandwidth=2 TB/s'",
        "--set 'gpu2.memory=40 GB'",
    ] {
        assert_eq!(
            best(&format!("hgx-h100 --count 4 {edit}")),
            "4,5,6,7",
            "{edit}"
        );
    }
}

#[test]
fn a_weak_gpu_counts_for_more_than_a_second_numa_node() {
    let gpus = best("hgx-h100 --count 6 --set nic[1,6].speed=100Gbps");
    assert_eq!(gpus, "0,2,3,4,5,7");
    let gpus = best("hgx-h100 --count 4 --set 'gpu[0,4].memory_bandwidth=1 TB/s'");
    assert!(!gpus.contains(['0', '4']), "{gpus}");
}

#[test]
fn a_single_gpu_is_the_strongest_one() {
    assert_eq!(best("hgx-h100 --count 1 --set nic[0-6].speed=100Gbps"), "7");
}

#[test]
fn the_greater_weakness_is_avoided_and_rounding_is_none() {
    let slow_link = "hgx-h100 --count 1 --set 'gpu0:sw0.trained=PCIe 1.0 x1'";
    for memory in ["3350 GB/s", "3 TB/s"] {
        let line = format!("{slow_link} --set 'gpu[1-7].memory_bandwidth={memory}'");
        assert_eq!(best(&line), "1", "{memory}");
    }
    let line = "hgx-h100 --count 4 --set 'gpu[0,4].memory_bandwidth=3350 GB/s'";
    assert_eq!(best(line), "0,1,2,3");
    assert_eq!(json(&format!("place {line}"))["avoided"], json!([]));
}

#[test]
fn the_report_says_what_it_avoided() {
    let line = "place hgx-h100 --count 4 --set nic[0-1].speed=100Gbps --set gpu3.memory=40GB";
    assert_eq!(
        json(line)["avoided"],
        json!([
            { "metric": "gpu_memory", "gpus": ["gpu3"] },
            { "metric": "gpu_to_network", "gpus": ["gpu0", "gpu1"] },
        ])
    );
    assert!(
        topo(line)
            .ok()
            .contains("leaves out gpu3, with less memory")
    );
    assert_eq!(json("place hgx-h100 --count 4")["avoided"], json!([]));
}

#[test]
fn gpus_are_numbered_by_address_and_without_gaps() {
    assert_eq!(best("hgx-a100 --remove gpu[0,5] --count 6"), "0,1,2,3,4,5");
    let keys = "address = ['0000:c1:00.0', '0000:01:00.0', '0000:41:00.0']";
    let report = json_with(
        "place - --count 2 --fail gpu1",
        &workstation("gpu[0-2]", keys),
    );
    assert_eq!(at(&report, "best.environment.CUDA_VISIBLE_DEVICES"), "1,2");
}

#[test]
fn the_report_names_the_node_and_a_failed_one_is_refused() {
    let line = "place gb200-nvl72 --count 2 --fail n0";
    assert!(topo(line).ok().contains(" in n1"));
    assert!(
        topo(&format!("{line} --node n0"))
            .refused()
            .contains("has failed")
    );
}

#[test]
fn a_faulty_host_that_has_to_be_taken_is_named_for_scripts_too() {
    let dump = "docs/examples/delivery/iblinkinfo.txt --hosts hgx-h200";
    let faulty =
        |count| common::json(&format!("place {dump} --count {count}"))["faulty_hosts"].clone();
    assert_eq!(faulty(32), serde_json::json!(["gpu02"]));
    assert_eq!(faulty(16), serde_json::json!([]));
}
