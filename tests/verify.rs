//! Logs against the model.

mod common;

use common::*;
use serde_json::Value;

fn verdicts(report: &Value) -> Vec<&str> {
    report["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["verdict"].as_str().unwrap())
        .collect()
}

fn number(report: &Value, path: &str) -> f64 {
    at(report, path).as_f64().unwrap()
}

/// What all_reduce_perf would print on the system, from 1 MiB up to `2^largest` bytes.
fn nccl_log(system: &str, largest: u32) -> String {
    let report = json(&format!("collective {} all-reduce", system));
    let (plateau, factor) = (
        number(&report, "busbw.expected"),
        number(&report, "busbw.expected") / number(&report, "algbw.expected"),
    );
    let row = |size: u64| {
        let busbw = plateau * size as f64 / (size as f64 + 8e6);
        format!(
            "[1,0]<stdout>: {size} {} float sum -1 1.0 {:.2} {busbw:.2} 0 1.0 {0:.2} {busbw:.2} 0\n",
            size / 4,
            busbw / factor
        )
    };
    (20..=largest).map(|power| row(1 << power)).collect()
}

/// What nvbandwidth would print for host copies and for peer copies.
fn nvbandwidth_log(system: &str) -> String {
    let peers = json(&format!("matrix {system}"));
    let peer = |from: usize, to: usize| {
        peers["pairs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|pair| pair["from"] == format!("gpu{from}") && pair["to"] == format!("gpu{to}"))
            .map_or("N/A".to_owned(), |pair| {
                pair["one_way"]["expected"].to_string()
            })
    };
    let line = |cell: &dyn Fn(usize) -> String| (0..8).map(cell).collect::<Vec<_>>().join(" ");
    let head = |name: &str| {
        format!(
            "Running {name}.\nmemcpy CE bandwidth (GB/s)\n{}\n",
            line(&|gpu| gpu.to_string())
        )
    };
    let host = line(&|gpu| {
        json(&format!("path {system} cpu{} gpu{gpu}", gpu / 4))["one_way"]["expected"].to_string()
    });
    let rows: String = (0..8)
        .map(|from| format!("{from} {}\n", line(&|to| peer(from, to))))
        .collect();
    format!(
        "{}0 {host}\n\n{}{rows}",
        head("host_to_device_memcpy_ce"),
        head("device_to_device_memcpy_write_ce")
    )
}

#[test]
fn each_tools_units_and_directions_are_read() {
    for (log, measured) in [
        ("all-reduce.log", 234.5),
        ("nvbandwidth.txt", 26.2),
        ("nvbandwidth.json", 26.4),
        ("p2p.txt", 20.5),
        ("ib_write_bw.log", 24.516),
    ] {
        let report = json(&format!("verify dgx-a100 tests/logs/{log}"));
        assert!(
            verdicts(&report)
                .iter()
                .all(|verdict| *verdict == "healthy"),
            "{log}: {report:#}"
        );
        assert_near(&report, "results.0.measured", measured);
    }
}

#[test]
fn each_verdict_has_its_exit_status() {
    for (system, largest, verdict, status) in [
        ("dgx-a100", 33, "healthy", 0),
        ("hgx-a800", 33, "impossible", 1),
        ("dgx-h100", 33, "low", 1),
        ("dgx-a100", 23, "inconclusive", 0),
    ] {
        let log = nccl_log("dgx-a100", largest);
        assert_eq!(
            verdicts(&json_with(&format!("verify {system} -"), &log)),
            [verdict]
        );
        assert_eq!(
            topo_with(&format!("verify {system} -"), &log).status,
            status
        );
    }
}

#[test]
fn a_log_that_does_not_fit_is_refused_with_the_cause() {
    assert!(
        topo_with(
            "verify dgx-a100 --nodes 2 -",
            &nccl_log("dgx-a100 --nodes 3", 33)
        )
        .refused()
        .contains("--nodes 3")
    );
    assert!(
        topo_with(
            "verify dgx-a100 -",
            "# nThread 1 nGpus 8\nSegmentation fault"
        )
        .refused()
        .contains("nccl-tests")
    );
    assert!(
        topo_with(
            "verify dgx-a100 -",
            "8589934592 1 float none -1 1.0 256.00 224.00 0 1.0 256.00 224.00 0"
        )
        .refused()
        .contains("--op")
    );
    assert!(
        topo("verify dgx-a100 --measured gpu_to_gpu=500GB/s")
            .refused()
            .contains("bidirectional")
    );
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_planted_fault_is_among_the_first_causes() {
    let on_one_node = [
        (
            "hgx-a100",
            "--set 'gpu5:sw2.trained=PCIe 4.0 x8'",
            "link-width",
            "gpu5:sw2",
        ),
        (
            "hgx-h100",
            "--set 'sw3:cpu0.trained=PCIe 3.0 x16'",
            "link-generation",
            "sw3:cpu0",
        ),
        ("pex89104", "--set gpu*.p2p=false", "p2p-off", ""),
        (
            "hgx-a100",
            "--set gpu6:nvswitch3.down=2",
            "nvlink-missing",
            "gpu6",
        ),
        (
            "dgx-1-v100",
            "--set gpu0:gpu3.down=1",
            "nvlink-missing",
            "gpu0:gpu3",
        ),
    ];
    let in_all_reduce = [
        ("pex89104", "--set sw*.acs=true", "acs", ""),
        (
            "dgx-a100 --nodes 4",
            "--set gpu*.gpudirect=false",
            "gpudirect-off",
            "",
        ),
        (
            "dgx-h100 --nodes 4",
            "--fail nic[1,2,3,5,6]",
            "fewer-nics",
            "",
        ),
        ("dgx-h100", "--algorithm ring", "ring", ""),
    ];
    let logs = on_one_node
        .map(|case| (case, nvbandwidth_log(&format!("{} {}", case.0, case.1))))
        .into_iter()
        .chain(in_all_reduce.map(|case| (case, nccl_log(&format!("{} {}", case.0, case.1), 33))));
    for ((system, fault, kind, device), log) in logs {
        let report = json_with(&format!("verify {system} -"), &log);
        let is_it = |cause: &Value| {
            cause["kind"] == kind
                && (device.is_empty()
                    || cause["devices"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .any(|name| name == device))
        };
        assert!(
            at(&report, "results.0.causes")
                .as_array()
                .unwrap()
                .iter()
                .take(3)
                .any(is_it),
            "{system} {fault}: {:#}",
            report["results"][0]
        );
    }
}

#[test]
fn a_figure_that_no_fault_gives_says_so() {
    let run = topo("verify dgx-h100 --measured 'gpu_memory_bandwidth=900 GB/s'");
    assert!(run.status == 1 && run.out.contains("No single fault"));
    insta::assert_snapshot!(
        topo_with(
            "verify hgx-a100 -",
            &nvbandwidth_log("hgx-a100 --set gpu6:nvswitch3.down=2")
        )
        .out
    );
}

#[test]
fn monitoring_shows_use_and_never_fails() {
    insta::assert_snapshot!(topo("verify dgx-a100 tests/logs/dmon.txt").ok());
    assert_near(
        &json("verify dgx-a100 tests/logs/exporter.prom"),
        "monitoring.0.utilization",
        0.5,
    );
}

#[test]
fn a_log_from_another_gpu_is_noticed() {
    assert!(
        common::topo("verify dgx-h100 tests/logs/all-reduce.log")
            .out
            .contains("the log ran on NVIDIA A100")
    );
    assert!(common::json("verify dgx-a100 tests/logs/all-reduce.log")["other_gpu"].is_null());
}

#[test]
fn a_figure_far_above_the_healthy_range_gets_a_remark() {
    assert!(
        common::topo("verify dgx-h100 --measured 'all_reduce=700 GB/s'")
            .ok()
            .contains("well above")
    );
}

fn verdict_on(system: &str, measured: &str) -> (String, String) {
    let report = json(&format!("verify {system} --measured '{measured}'"));
    let text = |path| at(&report, path).as_str().unwrap_or_default().to_owned();
    (text("results.0.verdict"), text("results.0.message"))
}

#[test]
fn the_healthy_range_is_that_of_the_other_commands() {
    for system in ["gh200 --nodes 2", "l40s-2-2-4"] {
        let metrics = json(&format!("analyze {system}"));
        let all_gather = json(&format!("collective {system} all-gather"));
        for (name, unit, figure) in [
            ("all_gather", "", at(&all_gather, "busbw")),
            ("all_reduce", "", at(&metrics, "metrics.all_reduce.busbw")),
            (
                "host_to_gpu_all",
                "one-way",
                at(&metrics, "metrics.host_to_gpu_all.one_way"),
            ),
        ] {
            let low = number(figure, "low");
            let [above, below] =
                [1.002, 0.998].map(|share| format!("{name}={} GB/s {unit}", low * share));
            let report = json(&format!("verify {system} --measured '{above}'"));
            assert_eq!(verdicts(&report), ["healthy"], "{system} {above}");
            assert_near(&report, "results.0.low", low);
            assert_near(&report, "results.0.high", number(figure, "high"));
            assert_eq!(verdict_on(system, &below).0, "low", "{system} {below}");
        }
    }
}

#[test]
fn an_all_gather_as_slow_as_with_a_quarter_of_the_ports_dead_is_low() {
    let report = json("collective dgx-h100 all-gather --nodes 4");
    assert!(number(&report, "busbw.low") > 0.75 * number(&report, "busbw.expected"));
}

#[test]
fn a_verdict_must_hold_under_every_reading_of_what_is_assumed() {
    let unknown_gpus = "tests/captures/smi-topo.txt";
    let a100 = "tests/captures/smi-topo.txt --gpu a100-sxm-80gb";
    let cables = "gh200 --nodes 2 --set nic*.speed=400Gbps --set nic*.speed_assumed=true";
    for (system, measured, verdict, remedy) in [
        // A Gen3 slot gives this, and no slot gives a tenth of it.
        (a100, "host_to_gpu=12 GB/s one-way", "inconclusive", "lspci"),
        (a100, "host_to_gpu=1.2 GB/s one-way", "low", ""),
        // An A100 has no faster link, but an unknown GPU may have.
        (a100, "host_to_gpu=25 GB/s one-way", "healthy", ""),
        (
            unknown_gpus,
            "host_to_gpu=25 GB/s one-way",
            "inconclusive",
            "--gpu",
        ),
        // The matrix counts the NVLinks, and PCIe has no part in this.
        (a100, "gpu_to_gpu=130 GB/s one-way", "low", ""),
        (
            cables,
            "node_to_node=24 GB/s one-way",
            "inconclusive",
            "ibstat",
        ),
        (cables, "node_to_node=2 GB/s one-way", "low", ""),
        (cables, "node_to_node=48 GB/s one-way", "healthy", ""),
    ] {
        let (found, message) = verdict_on(system, measured);
        assert_eq!(found, verdict, "{system} {measured}: {message}");
        assert!(message.contains(remedy), "{message}");
    }
}

#[test]
fn a_figure_that_is_right_for_a_broken_system_is_no_all_clear() {
    let line = "verify dgx-h100 --fail nvswitch1 --measured 'all_reduce=345 GB/s'";
    let report = topo(line).prose();
    assert!(
        report.contains("only for a system with part-failed"),
        "{report}"
    );
    assert!(!report.contains("stop looking"), "{report}");
}

#[test]
fn scripts_learn_whether_healthy_figures_clear_the_system() {
    let log = "tests/logs/all-reduce.log";
    let clear = common::json(&format!("verify dgx-a100 {log}"));
    assert_eq!(clear["all_clear"], true);
    for (edit, reservation) in [
        ("--nodes 2", "network-untested"),
        ("--set sw*.acs=true", "faulty-system"),
    ] {
        let report = common::json(&format!("verify dgx-a100 {log} {edit}"));
        assert_eq!(report["results"][0]["verdict"], "healthy");
        assert_eq!(report["all_clear"], false);
        assert_eq!(report["reservations"], serde_json::json!([reservation]));
    }
}

#[test]
fn a_log_in_the_place_of_the_system_is_told_so() {
    for line in [
        "verify tests/logs/all-reduce.log",
        "verify tests/logs/all-reduce.log dgx-a100",
    ] {
        let message = topo(line).refused();
        assert!(
            message.contains("topo verify dgx-h100 tests/logs/all-reduce.log"),
            "{message}"
        );
    }
}
