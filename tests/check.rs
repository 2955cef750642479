//! Requirements, specs and waivers.

mod common;

use common::*;

const TRAINING: &str = "docs/examples/training-node.toml";

#[test]
fn requirements_get_the_right_status() {
    let cases = [
        ("gpu_to_gpu >= 600 GB/s bidirectional", "pass"),
        ("gpu_to_gpu >= 600 GB/s one-way", "fail"),
        ("gpu_to_gpu > 300 GB/s per direction", "fail"),
        ("expected gpu_to_gpu >= 600 GB/s bidirectional", "fail"),
        ("gpu_to_network_all * gpu_count >= 1.6 Tbps", "pass"),
        ("gpu_to_gpu / gpu_to_network == 12", "pass"),
        ("host_memory >= 1.5*gpu_count*gpu_memory", "pass"),
        ("(gpu_count + 2) * 2 - 4 == 16", "pass"),
        ("gpu_memory_bandwidth >= 1.5 TB/s", "pass"),
        ("gpu_to_nic_distance <= PXB", "pass"),
        ("gpu_to_gpu_transport != nvlink", "fail"),
        ("gpu*.part == A100-SXM-40GB", "pass"),
        ("gpu.part == h100*", "fail"),
        ("gpu*.pcie >= PCIe 5.0", "fail"),
        ("gpu*.nvlink >= 3", "pass"),
        ("nic*.speed >= HDR", "pass"),
        ("nic.speed >= 200G", "fail"),
        ("sw*.acs == false", "pass"),
        ("count(nic, role = storage) >= 2", "fail"),
        ("count(nic, speed >= 200 Gbps, role = compute) == 8", "pass"),
        ("sum(nvme.capacity) >= 15 TB", "pass"),
        ("sum(nvme.capacity) == 15360 GB", "pass"),
        ("power <= 4 kW", "pass"),
        ("price <= 100000", "unknown"),
        ("nic*.mtu >= 4096", "unknown"),
    ];
    let flags: String = cases
        .iter()
        .map(|(line, _)| format!(" --require '{line}'"))
        .collect();
    let report = json(&format!("check dgx-a100{flags}"));
    for ((line, status), result) in cases.iter().zip(report["results"].as_array().unwrap()) {
        assert_eq!(result["status"], *status, "{line}");
    }
}

#[test]
fn unclear_requirements_are_refused() {
    let nested = format!("{}gpu_count{} > 1", "(".repeat(40), ")".repeat(40));
    let cases = [
        ("gpu_to_gpu >= 600 GB/s", "bidirectional"),
        ("gpu_memory_bandwidth >= 1 TB/s one-way", "no direction"),
        ("all_reduce >= 220 GB/s", "expected"),
        ("gpu_cuont >= 8", "gpu_count"),
        ("gpu_count >= 8 GB", "cannot be compared"),
        ("gpu_to_gpu >= 300", "cannot be compared"),
        ("gpu_count", "compares nothing"),
        ("1 < 2", "nothing about the system"),
        ("gpx*.memory >= 80 GB", "selects no device"),
        ("count(nix*) == 0", "selects no device"),
        ("gpu*.part != a100-sxm-80g", "did you mean"),
        (&nested, "limit"),
    ];
    for (line, cause) in cases {
        let message = topo(&format!("check dgx-a100 --require '{line}'")).refused();
        assert!(message.contains(cause), "{line}: {message}");
    }
    assert!(
        topo("check dgx-a100 --deny acs-redirekt")
            .refused()
            .contains("acs-redirect")
    );
    assert!(
        topo_with("check dgx-a100 --spec -", "name = 'empty'")
            .refused()
            .contains("nothing to check")
    );
}

#[test]
fn what_is_assumed_is_unknown_and_fails() {
    let run = topo_with(
        "check - --require 'host_to_gpu >= 1 GB/s one-way'",
        &(workstation("gpu0", "") + "assumed = true"),
    );
    assert!(
        run.status == 1 && run.out.contains("UNKNOWN"),
        "{}",
        run.out
    );
    assert_eq!(
        at(
            &json("check hgx-h100 --set sw*.acs=unknown --deny acs-redirect"),
            "results.0.status"
        ),
        "unknown"
    );
}

#[test]
fn the_example_specs_pass_their_systems_and_fail_others() {
    topo(&format!("check hgx-h100 dgx-h100 --spec {TRAINING}")).ok();
    topo("check pex89104 --spec docs/examples/inference-node.toml").ok();
    assert_eq!(
        topo(&format!("check hgx-h100 hgx-h800 --spec {TRAINING}")).status,
        1
    );
}

#[test]
fn only_the_spec_can_waive_under_a_spec() {
    let excused = "extends = 'hgx-h100'\nset = ['gpu0:sw0.trained=PCIe 5.0 x8']\n[[waive]]\nrule = 'link-degraded'\nreason = 'known'";
    topo_with("check - ", excused).ok();
    assert_eq!(
        topo_with(&format!("check - --spec {TRAINING}"), excused).status,
        1
    );
    let spec = "require = [{ id = 'a', expr = 'gpu_count > 8' }]\n[[waive]]\nrequirement = 'a'\nreason = 'agreed'\n[[waive]]\nrule = 'acs-redirect'\nreason = 'stale'";
    let report = json_with("check hgx-h100 --spec -", spec);
    assert!(report["passed"] == true && at(&report, "results.0.status") == "waived");
    assert!(
        at(&report, "unused_waivers.0")
            .as_str()
            .unwrap()
            .contains("acs-redirect")
    );
}

#[test]
fn a_waiver_for_some_devices_leaves_the_rest() {
    let text = "extends = 'hgx-h100'\nset = ['sw[0-1].acs=true']\n[[waive]]\nrule = 'acs-redirect'\ndevices = 'sw0'\nreason = 'known'";
    let report = json_with("check - --deny warnings", text);
    assert!(
        report["passed"] == false
            && at(&report, "findings.0.devices") == &serde_json::json!(["sw1"])
    );
}

#[test]
fn every_format_reads_as_recorded() {
    for format in ["text", "markdown", "junit", "github"] {
        let run = topo(&format!(
            "check hgx-a100 --spec {TRAINING} --set nic*.speed=400G --format {format}"
        ));
        assert_eq!(run.status, 1);
        insta::assert_snapshot!(format, run.out);
    }
}

#[test]
fn a_count_in_a_partial_capture_is_a_lower_bound() {
    let capture = "captured = true\npartial = true\n".to_owned()
        + &workstation("gpu0", "")
        + "[[nic]]\nid = 'nic[0-1]'\n"
        + &link("nic[0-1]", "cpu0", "type = 'PCIe 4.0 x16'");
    for (line, status, key, bound) in [
        ("count(nic) >= 2", "pass", "bound", "lower"),
        ("count(nic) >= 3", "unknown", "bound", "lower"),
        ("count(nic) == 3", "unknown", "bound", "lower"),
        ("count(nic) <= 1", "fail", "bound", "lower"),
        ("4 - count(nic) >= 1", "unknown", "bound", "upper"),
        ("gpu_count / count(nic) >= 0.5", "unknown", "bound", "upper"),
        (
            "4 * gpu_count >= count(nic)",
            "unknown",
            "required_bound",
            "lower",
        ),
        ("gpu_count <= count(nic)", "pass", "required_bound", "lower"),
    ] {
        let report = json_with(&format!("check - --require '{line}'"), &capture);
        let result = at(&report, "results.0");
        assert_eq!(result["status"], status, "{line}");
        assert_eq!(result[key], bound, "{line}");
    }
    let text = topo_with("check - --require 'count(nic) >= 3'", &capture).out;
    assert!(
        text.contains("≥2") && text.contains("the capture"),
        "{text}"
    );
}

#[test]
fn a_pass_tells_scripts_what_the_capture_did_not_show() {
    let report = common::json("check tests/captures/smi-topo.txt");
    assert_eq!(report["passed"], true);
    let unseen = &report["not_checked"][0];
    assert!(unseen["not_shown"].to_string().contains("ACS"), "{unseen}");
    assert!(
        unseen["rules"].to_string().contains("acs-redirect"),
        "{unseen}"
    );
    assert_eq!(
        common::json("check hgx-a100")["not_checked"],
        serde_json::json!([])
    );
}
