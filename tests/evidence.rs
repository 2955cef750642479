//! Logs as launchers leave them, and what their own lines show.

mod common;

use common::*;
use serde_json::Value;

const HEADER: &str =
    "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
const FOOTER: &str = "# Out of bounds values : 0 OK\n# Avg bus bandwidth : 1\n";

/// One run of nccl-tests.
#[derive(Clone, Copy)]
struct Sweep {
    program: &'static str,
    hosts: &'static [&'static str],
    gpus: usize,
    /// GPUs with the same remainder are one communicator.
    groups: usize,
    bytes: u64,
    busbw: f64,
}

const ONE_NODE: Sweep = Sweep {
    program: "all_reduce",
    hosts: &["ash"],
    gpus: 8,
    groups: 1,
    bytes: 8 << 30,
    busbw: 478.0,
};
const TWO_NODES: Sweep = Sweep {
    hosts: &["ash", "elm"],
    ..ONE_NODE
};

impl Sweep {
    fn at(self, busbw: f64) -> Self {
        Self { busbw, ..self }
    }

    fn preamble(self) -> String {
        let mut text = format!(
            "# Collective test starting: {}_perf\n# nThread 1 nGpus 1\n",
            self.program
        );
        for rank in 0..self.hosts.len() * self.gpus {
            let (host, device) = (self.hosts[rank / self.gpus], rank % self.gpus);
            let group = device % self.groups;
            text += &format!(
                "# Rank {rank} Group {group} Pid 5 on {host} device {device} [0x{device}a] GPU\n"
            );
        }
        text
    }

    /// In the program's three writes.
    fn row(self) -> [String; 3] {
        let ranks = (self.hosts.len() * self.gpus / self.groups) as f64;
        let (factor, in_place) = match self.program {
            "all_reduce" => (2.0 * (ranks - 1.0) / ranks, "0"),
            _ => (1.0, "N/A"),
        };
        let algbw = self.busbw / factor;
        let half = format!(
            "  {:.1}  {algbw:.2}  {:.2}",
            self.bytes as f64 / algbw / 1e3,
            self.busbw
        );
        [
            format!("  {} 1 float sum -1", self.bytes),
            format!("{half}  0"),
            format!("{half}  {in_place}"),
        ]
    }

    /// With these messages of NCCL's.
    fn log(self, messages: &[&str]) -> String {
        format!(
            "{}{}{HEADER}{}\n{FOOTER}",
            self.preamble(),
            info("ash", messages),
            self.row().concat()
        )
    }
}

fn info(host: &str, messages: &[&str]) -> String {
    messages
        .iter()
        .map(|message| format!("{host}:5:6 [0] NCCL INFO {message}\n"))
        .collect()
}

fn verified(system: &str, log: &str) -> Value {
    json_with(&format!("verify {system} -"), log)
}

fn status(system: &str, log: &str) -> i32 {
    topo_with(&format!("verify {system} -"), log).status
}

fn column<'a>(report: &'a Value, list: &str, key: &str) -> Vec<&'a str> {
    report[list]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry[key].as_str().unwrap())
        .collect()
}

fn verdicts(report: &Value) -> Vec<&str> {
    column(report, "results", "verdict")
}

/// A file that holds the system, for a command whose standard input is the log.
fn saved(name: &str, text: &str) -> String {
    let path = format!("{}/evidence-{name}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, text).unwrap();
    format!("'{path}'")
}

#[test]
fn a_row_is_read_whatever_falls_between_its_writes() {
    let [head, first, second] = ONE_NODE.row();
    let noise = info("0af3", &["Connected all rings"]);
    let mut logs = Vec::new();
    for row in [
        format!("{head}{noise}{noise}{first}{second}"),
        format!("{head}{first}{noise}{second}"),
    ] {
        logs.push(format!("{}{HEADER}{row}\n", ONE_NODE.preamble()));
    }
    for (label, inside) in [
        ("[1,0]<stdout>:", "[1,0]<stdout>:"),
        ("[0] ", "[0] "),
        ("0: ", ""),
        ("gpu07: ", ""),
        ("> ", ""),
        ("[default0]:", ""),
        ("job-1  | ", ""),
    ] {
        let text = format!(
            "{}{HEADER}{head}{inside}{first}{inside}{second}",
            ONE_NODE.preamble()
        );
        logs.push(
            text.lines()
                .map(|line| format!("{label}{line}\n"))
                .collect(),
        );
    }
    logs.push(ONE_NODE.log(&[]).replace("# ", " "));
    for log in logs {
        let report = verified("dgx-h100", &log);
        assert_eq!(
            (verdicts(&report), rules(&report)),
            (vec!["healthy"], vec![]),
            "{log}"
        );
        assert_near(&report, "results.0.measured", 478.0);
    }
}

#[test]
fn a_section_without_a_verdict_costs_the_others_nothing_and_is_not_passed_over() {
    let failed = format!(
        "{}ash: Test NCCL failure common.cu:1 'internal error'\n",
        ONE_NODE.preamble()
    );
    let unknown = Sweep {
        program: "hypercube",
        ..ONE_NODE
    }
    .log(&[]);
    let hung = ONE_NODE.preamble() + HEADER;
    for (section, reason, exit) in [
        (failed, "failed", 1),
        (unknown, "not-understood", 0),
        (hung, "no-result", 0),
    ] {
        for log in [
            section.clone() + &ONE_NODE.log(&[]),
            ONE_NODE.log(&[]) + &section,
        ] {
            let report = verified("dgx-h100", &log);
            assert_eq!(verdicts(&report), ["healthy"]);
            assert_eq!(column(&report, "unjudged", "reason"), [reason], "{log}");
            let run = topo_with("verify dgx-h100 -", &log);
            assert!(
                run.status == exit && !run.out.contains("stop looking"),
                "{}",
                run.out
            );
        }
        topo_with("verify dgx-h100 -", &section).refused();
    }
}

#[test]
fn sendrecv_is_told_by_its_columns_and_the_nodes_by_the_hosts() {
    let log = Sweep {
        program: "sendrecv",
        gpus: 1,
        ..TWO_NODES
    }
    .at(45.0)
    .log(&[]);
    let report = verified("hgx-h100", log.split_once('\n').unwrap().1);
    assert_eq!(column(&report, "results", "test"), ["sendrecv"]);
    assert_eq!(verdicts(&report), ["healthy"]);
    assert_near(&report, "results.0.ceiling", 50.0);
}

#[test]
fn the_ranks_follow_from_the_figures_or_are_asked_for() {
    let three_nodes = Sweep {
        hosts: &["ash", "elm", "oak"],
        ..ONE_NODE
    };
    let report = verified("hgx-h100", &three_nodes.at(380.0).row().concat());
    assert_eq!(at(&report, "results.0.subjects.0"), "24 ranks");
    let too_coarse = three_nodes.at(2.0).row().concat();
    assert!(
        topo_with("verify hgx-h100 -", &too_coarse)
            .refused()
            .contains("--nodes")
    );
}

#[test]
fn ranks_on_unnamed_hosts_are_low_only_if_they_are_so_wherever_they_ran() {
    for (busbw, verdict) in [(47.0, "healthy"), (20.0, "low"), (330.0, "inconclusive")] {
        let row = Sweep {
            gpus: 1,
            ..TWO_NODES
        }
        .at(busbw)
        .row()
        .concat();
        assert_eq!(
            verdicts(&verified("hgx-h100 --nodes 2 --op all-reduce", &row)),
            [verdict]
        );
    }
}

#[test]
fn the_groups_of_a_split_run_share_ports() {
    let rails = Sweep {
        groups: 8,
        ..TWO_NODES
    };
    assert_eq!(
        verdicts(&verified("hgx-h100", &rails.at(47.0).log(&[]))),
        ["healthy"]
    );
    assert_eq!(
        verdicts(&verified("hgx-h100", &rails.at(23.5).log(&[]))),
        ["low"]
    );
    assert_eq!(
        verdicts(&verified(
            "hgx-a100 --set nic*.speed=200Gbps --remove nic[1,3,5,7]",
            &rails.at(11.8).log(&[])
        )),
        ["healthy"]
    );
}

#[test]
fn each_fault_in_nccls_lines_is_found_with_its_line_and_its_setting() {
    let two_ports = "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/RoCE [RO]; OOB eno1:192.0.2.1<0>";
    let cases: [(Sweep, &[&str], &str, Option<&str>); 7] = [
        (
            TWO_NODES.at(3.0),
            &["Using network Socket"],
            "socket-fallback",
            None,
        ),
        (
            TWO_NODES.at(3.0),
            &["NCCL_IB_DISABLE set by environment to 1."],
            "socket-fallback",
            Some("NCCL_IB_DISABLE=1"),
        ),
        (
            TWO_NODES.at(150.0),
            &["Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0"],
            "gdr-off",
            None,
        ),
        (
            TWO_NODES.at(95.0),
            &[two_ports, "NCCL_IB_HCA set to mlx5_0,mlx5_1"],
            "nics-unused",
            Some("NCCL_IB_HCA=mlx5_0,mlx5_1"),
        ),
        (
            ONE_NODE.at(20.0),
            &["Channel 00 : 0[0] -> 1[1] via SHM/direct/direct"],
            "host-staging",
            None,
        ),
        (
            ONE_NODE.at(20.0),
            &["NCCL_P2P_LEVEL set by environment to LOC"],
            "host-staging",
            Some("NCCL_P2P_LEVEL=LOC"),
        ),
        (
            ONE_NODE.at(365.0),
            &["NVLS multicast support is not available on dev 0"],
            "nvls-off",
            None,
        ),
    ];
    for (sweep, messages, rule, setting) in cases {
        let report = verified("hgx-h100", &sweep.log(messages));
        assert_eq!(
            (rules(&report), verdicts(&report)),
            (vec![rule], vec!["low"]),
            "{messages:?}"
        );
        assert_eq!(at(&report, "findings.0.evidence.text"), messages[0]);
        assert_eq!(at(&report, "findings.0.setting").as_str(), setting);
        assert_eq!(at(&report, "results.0.explained_by.0"), rule);

        let size = format!(
            "comm 0x1 rank 0 nRanks {} nNodes {}",
            sweep.hosts.len() * 8,
            sweep.hosts.len()
        );
        let job = info("(worker pid=5) ash", &[messages, &[&size]].concat());
        assert_eq!(rules(&verified("hgx-h100", &job)), [rule]);
        assert_eq!(status("hgx-h100", &job), 1);
    }
}

#[test]
fn the_same_lines_are_no_finding_where_they_do_no_harm() {
    let in_one_node = ["NET/IB : No device found.", "Using network Socket"];
    let beside_rdma = [
        "NET/Socket : GPU Direct RDMA Disabled for HCA 0 'eno1'",
        "NET/IB : No device found.",
        "Using network AWS Libfabric",
    ];
    let a_few_channels = ["Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0/GDRDMA"];
    let advice = "ash:5:6 [0] nvls.cc:1 NCCL WARN Disable NVLS by setting NCCL_NVLS_ENABLE=0\n#export NCCL_P2P_DISABLE=1\n";
    for (system, log) in [
        ("hgx-h100", ONE_NODE.log(&in_one_node)),
        ("hgx-h100", TWO_NODES.log(&beside_rdma)),
        ("hgx-h100", TWO_NODES.at(95.0).log(&a_few_channels)),
        ("hgx-h100", advice.to_owned() + &ONE_NODE.log(&[])),
        (
            "hgx-h100 --set nic*.protocol=ethernet",
            TWO_NODES.log(&in_one_node),
        ),
        (
            "hgx-a100",
            ONE_NODE
                .at(232.0)
                .log(&["8 coll channels, 0 nvls channels"]),
        ),
        (
            "hgx-h100",
            ONE_NODE.log(&[])
                + &Sweep {
                    hosts: &["elm"],
                    ..ONE_NODE
                }
                .log(&[]),
        ),
    ] {
        assert_eq!(rules(&verified(system, &log)), [""; 0], "{log}");
    }
}

#[test]
fn a_job_that_is_larger_than_the_system_is_refused() {
    let job = info(
        "ash",
        &["comm 0x1 rank 0 nRanks 32 nNodes 4", "Using network Socket"],
    );
    assert!(
        topo_with("verify hgx-h100 --nodes 2 -", &job)
            .refused()
            .contains("--nodes 4")
    );
}

#[test]
fn one_host_without_gpudirect_is_named() {
    let direct = info(
        "ash",
        &["Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0/GDRDMA"],
    );
    let staged = info(
        "elm",
        &["Channel 00/0 : 0[0] -> 8[0] [receive] via NET/IB/0"],
    );
    let report = verified("hgx-h100", &(direct + &staged));
    assert_eq!(rules(&report), ["gdr-off"]);
    assert_eq!(
        at(&report, "findings.0.devices"),
        &serde_json::json!(["elm"])
    );
}

#[test]
fn a_finding_that_cannot_account_for_the_figure_leaves_the_other_causes() {
    let report = verified(
        "hgx-h100",
        &ONE_NODE.at(30.0).log(&["8 coll channels, 0 nvls channels"]),
    );
    assert_eq!(rules(&report), ["nvls-off"]);
    assert_eq!(
        at(&report, "results.0.explained_by"),
        &serde_json::json!([])
    );
}

#[test]
fn wrong_results_fail_at_a_healthy_rate() {
    let sound = ONE_NODE.log(&[]);
    for log in [
        sound.replace("  0\n", "  1.2e+06\n"),
        sound.replace("0 OK", "2 FAILED"),
    ] {
        assert_eq!(rules(&verified("dgx-h100", &log)), ["wrong-results"]);
        assert_eq!(status("dgx-h100", &log), 1);
    }
    let rounding_errors = sound
        .replace("#wrong", "error")
        .replace("  0\n", "  5e-07\n");
    assert_eq!(status("dgx-h100", &rounding_errors), 0);
}

#[test]
fn copies_of_a_test_that_ran_side_by_side_do_not_clear_the_network() {
    let other = Sweep {
        hosts: &["elm"],
        ..ONE_NODE
    };
    let row = ONE_NODE.row().concat();
    let mixed = format!(
        "{}{}{HEADER}{HEADER}{row}\n{row}\n{FOOTER}{FOOTER}",
        ONE_NODE.preamble(),
        other.preamble()
    );
    let label = |task: usize, sweep: Sweep| -> String {
        sweep
            .log(&[])
            .lines()
            .map(|line| format!("{task}: {line}\n"))
            .collect()
    };
    let one_rank = "134217728 1 float sum -1 400.0 335.54 0.00 0 0.3 400000.00 0.00 0".to_owned();
    for log in [mixed, label(0, ONE_NODE) + &label(1, other), one_rank] {
        assert_eq!(
            rules(&verified("hgx-h100 --nodes 2", &log)),
            ["ranks-alone"],
            "{log}"
        );
    }
    let run = topo_with("verify hgx-h100 --nodes 2 -", &ONE_NODE.log(&[]));
    assert!(run.ok().contains("no test left its node"));
}

#[test]
fn each_algorithm_that_may_have_run_has_its_range() {
    let one_port = "hgx-a100 --remove nic[1-7]";
    for (system, sweep, setting, verdict) in [
        (one_port, TWO_NODES.at(21.5), "", "healthy"),
        (one_port, TWO_NODES.at(11.8), "", "healthy"),
        (one_port, TWO_NODES.at(15.0), "", "inconclusive"),
        (one_port, TWO_NODES.at(6.0), "", "low"),
        (one_port, TWO_NODES.at(11.8), "Tree", "low"),
        ("hgx-h100", ONE_NODE.at(365.0), "", "low"),
        ("hgx-h100", ONE_NODE.at(365.0), "Ring", "healthy"),
        ("hgx-h100", ONE_NODE.at(365.0), "^NVLS,NVLSTree", "healthy"),
        ("hgx-h100", ONE_NODE.at(365.0), "ring;allreduce:nvls", "low"),
    ] {
        let log = format!("export NCCL_ALGO={setting}\n{}", sweep.log(&[]));
        assert_eq!(
            verdicts(&verified(system, &log)),
            [verdict],
            "{} {setting}",
            sweep.busbw
        );
    }
}

#[test]
fn a_limiting_setting_is_quoted_once_in_a_log_without_a_table() {
    let settings = [
        "NCCL_MAX_NCHANNELS set by environment to 2.",
        "NCCL_IB_HCA set to a,b,c,d,e,f,g,h",
        "NCCL_NVLS_ENABLE set by environment to 0.",
    ];
    let log = info("ash", &settings).repeat(2);
    let report = verified("hgx-h100", &log);
    assert_eq!(
        column(&report, "findings", "setting"),
        ["NCCL_NVLS_ENABLE=0"]
    );
    let quoted = column(&report, "limiting_settings", "text");
    assert!(
        quoted.len() == 1 && quoted[0].contains(settings[0]),
        "{quoted:?}"
    );
    let run = topo_with("verify hgx-h100 -", &info("ash", &settings[..1]));
    assert!(
        run.status == 0 && run.out.contains("sets NCCL_MAX_NCHANNELS=2,"),
        "{}",
        run.out
    );
}

#[test]
fn a_setting_belongs_to_its_own_run() {
    let ring = ONE_NODE.at(365.0);
    let log = ring.log(&["NCCL_ALGO set by environment to Ring"]) + &ring.log(&[]);
    assert_eq!(verdicts(&verified("hgx-h100", &log)), ["low", "healthy"]);
}

#[test]
fn larger_sizes_are_asked_for_only_where_they_could_help() {
    for (bytes, busbw, verdict) in [(8 << 20, 170.0, "inconclusive"), (256 << 20, 20.0, "low")] {
        assert_eq!(
            verdicts(&verified(
                "hgx-h100",
                &Sweep {
                    bytes,
                    busbw,
                    ..ONE_NODE
                }
                .log(&[])
            )),
            [verdict]
        );
    }
}

#[test]
fn sockets_are_the_first_suspect_unless_the_log_clears_them() {
    let first_cause = |messages| {
        verified("hgx-h100", &TWO_NODES.at(3.0).log(messages))["results"][0]["causes"][0]["kind"]
            .clone()
    };
    assert_eq!(first_cause(&[]), "socket-fallback");
    assert_ne!(first_cause(&["Using network IB"]), "socket-fallback");
}

#[test]
fn the_gpus_decide_whose_commands_are_offered() {
    let with_amds_cpus = topo("verify dgx-a100 --measured 'all_reduce=190 GB/s'");
    assert!(
        with_amds_cpus.out.contains("nvidia-smi"),
        "{}",
        with_amds_cpus.out
    );
    let run = topo("verify mi300x --measured 'all_reduce=36 GB/s'");
    assert!(
        run.out.contains("rocm-smi") && !run.out.to_lowercase().contains("nvidia"),
        "{}",
        run.out
    );
}

#[test]
fn rocm_bandwidth_test_is_matched_by_bus_id_and_judged_with_the_nearest_memory() {
    let system = workstation(
        "gpu[0-1]",
        "part = 'mi210'\naddress = ['0000:1a:00.0', '0000:4b:00.0']",
    );
    let report = json_with("verify - tests/logs/rocm-bandwidth-test.txt", &system);
    assert_eq!(
        verdicts(&report),
        ["low", "low", "low", "healthy", "healthy"]
    );
    assert_eq!(at(&report, "results.0.subjects.0"), "gpu1");
    assert_near(&report, "results.3.measured", 26.5);

    let log = std::fs::read_to_string(file("tests/logs/rocm-bandwidth-test.txt")).unwrap();
    let report = verified(&saved("mi210.toml", &system), &log.replace("13.050", "N/A"));
    assert_eq!(column(&report, "unjudged", "reason"), ["no-peer-access"]);
}

#[test]
fn bandwidth_test_is_read_in_each_unit_and_form() {
    let report = json("verify dgx-a100 tests/logs/bandwidth-test.txt");
    assert_eq!(verdicts(&report), ["inconclusive", "healthy", "healthy"]);
    assert_eq!(at(&report, "results.0.subjects.0"), "gpu1");
    assert_near(&report, "results.1.measured", 25.6);
    assert_near(&report, "results.2.measured", 26.1);
}

#[test]
fn peer_access_and_the_gpus_name_come_from_the_log() {
    let denied = std::fs::read_to_string(file("tests/logs/p2p-no-access.txt")).unwrap();
    let matrix = saved(
        "matrix.txt",
        "\tGPU0\tGPU1\tCPU Affinity\nGPU0\t X \tPHB\t0-7\nGPU1\tPHB\t X \t0-7\n",
    );
    let report = verified(&matrix, &denied);
    assert_eq!(verdicts(&report), ["healthy"]);
    assert_eq!(at(&report, "taken_from_log.0"), "the GPUs are rtx-4090");

    let imported = saved("imported.toml", &topo(&format!("import {matrix}")).ok());
    let of_gen5 = denied.replace("4090", "5090").replace("12.", "43.");
    assert_eq!(verdicts(&verified(&matrix, &of_gen5)), ["healthy"]);
    assert_eq!(verified(&imported, &of_gen5), verified(&matrix, &of_gen5));

    let geforce = saved(
        "geforce.toml",
        &workstation("gpu[0-1]", "part = 'rtx-4090'"),
    );
    assert_eq!(
        verdicts(&verified(&geforce, &denied.replace("CANNOT", "CAN"))),
        ["low"]
    );

    let on_nvlink = verified("hgx-a100", &denied);
    assert_eq!(
        (verdicts(&on_nvlink), rules(&on_nvlink)),
        (vec!["low"], vec!["host-staging"])
    );
}

#[test]
fn nvbandwidth_across_nodes_names_the_slow_gpu() {
    let report = json("verify gb200-nvl72 tests/logs/nvbandwidth-multinode.txt");
    assert_eq!(verdicts(&report), ["low", "healthy", "healthy"]);
    assert_near(&report, "results.0.measured", 330.5);
    assert_eq!(
        column(&report, "unjudged", "reason"),
        ["waived", "not-understood"]
    );
}

#[test]
fn nvbandwidths_json_holds_three_matrices_for_both_ways() {
    let rows = ["260", "260", "520"]
        .map(|cell| format!(r#"["N/A", "{cell}"], ["{cell}", "N/A"]"#))
        .join(",");
    let log = format!(
        r#"{{"nvbandwidth": {{"testcases": [{{"name": "device_to_device_bidirectional_memcpy_write_ce",
        "bandwidth_description": "Total bandwidth (GB/s)", "bandwidth_matrix": [{rows}]}}]}}}}"#
    );
    let report = verified("hgx-a100", &log);
    assert_eq!(
        column(&report, "results", "direction"),
        ["one of two ways", "bidirectional"]
    );
    assert_eq!(verdicts(&report), ["healthy", "healthy"]);
}

#[test]
fn a_low_figure_with_a_small_buffer_proves_nothing() {
    let log = "Running host_to_device_memcpy_ce.\nmemcpy CE bandwidth (GB/s)\n0\n0 9.50\n";
    let note =
        "NOTE: You have chosen a buffer size that is smaller than the default buffer size.\n";
    assert_eq!(verdicts(&verified("hgx-a100", log)), ["low"]);
    assert_eq!(
        verdicts(&verified("hgx-a100", &format!("{note}{log}"))),
        ["inconclusive"]
    );
}

#[test]
fn dcgms_nvlink_total_is_read_under_both_its_names() {
    for name in ["BANDWIDTH", "THROUGHPUT"] {
        let sample = format!("DCGM_FI_DEV_NVLINK_{name}_TOTAL{{gpu=\"0\"}} 100000");
        assert_near(&verified("hgx-a100", &sample), "monitoring.0.peak", 102.4);
    }
}

#[test]
fn staging_by_default_is_a_note_and_a_wider_peer_level_raises_what_is_expected() {
    let system = saved("four.toml", &workstation("gpu[0-3]", "part = 'rtx-a6000'"));
    let sweep = Sweep {
        gpus: 4,
        ..ONE_NODE
    }
    .at(15.0);
    let staged = verified(
        &system,
        &sweep.log(&["Channel 00 : 0[0] -> 1[1] via SHM/direct/direct"]),
    );
    assert_eq!(column(&staged, "findings", "level"), ["note"]);
    let direct = verified(
        &system,
        &sweep.log(&["NCCL_P2P_LEVEL set by environment to SYS"]),
    );
    let low = |report: &Value| at(report, "results.0.low").as_f64();
    assert!(low(&direct) > low(&staged));
}

#[test]
fn perftest_runs_keep_their_own_memory_and_ports() {
    let run = |dual_port: &str, gbit: f64| {
        format!(
            "RDMA_Write BW Test\nDual-port : {dual_port} Device : mlx5_0\n\
             #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n1048576 1000 {gbit} {gbit} 0.01\n"
        )
    };
    let log = format!(
        "{}initializing CUDA\n{}deallocating GPU buffer 0x1\n{}",
        run("OFF", 97.0),
        run("OFF", 96.0),
        run("ON", 190.0)
    );
    let report = verified(
        "hgx-a100 --set nic*.ports=2 --set nic*.bandwidth=200Gbps",
        &log,
    );
    assert_eq!(
        column(&report, "results", "test"),
        [
            "ib_write_bw, host memory",
            "ib_write_bw, GPU memory",
            "ib_write_bw, host memory, two ports"
        ]
    );
    assert_eq!(verdicts(&report), ["healthy"; 3]);
}

#[test]
fn a_finding_comes_before_the_table() {
    insta::assert_snapshot!(topo("verify hgx-h100 tests/logs/two-nodes-debug.log").out);
}

#[test]
fn hosts_are_the_nodes_of_their_names() {
    let cluster = saved(
        "mixed.toml",
        "[[node]]\nid = 'old[0-1]'\ntopology = 'hgx-a100'\n[[node]]\nid = 'new[0-1]'\ntopology = 'hgx-h100'\n",
    );
    let on = |hosts, busbw| Sweep { hosts, ..ONE_NODE }.at(busbw).log(&[]);
    assert_eq!(
        verdicts(&verified(&cluster, &on(&["old1"], 232.0))),
        ["healthy"]
    );
    assert_eq!(
        verdicts(&verified(&cluster, &on(&["elm"], 232.0))),
        ["healthy"]
    );
    let report = verified(&cluster, &on(&["NEW1.example.org"], 365.0));
    assert_eq!(verdicts(&report), ["low"]);
    let causes = at(&report, "results.0.causes").to_string();
    assert!(
        causes.contains("new1/") && !causes.contains("old"),
        "{causes}"
    );

    let without_nvls = [
        "comm 0x1 rank 0 nRanks 8 nNodes 1",
        "8 coll channels, 0 nvls channels",
    ];
    assert_eq!(
        rules(&verified(&cluster, &info("new0", &without_nvls))),
        ["nvls-off"]
    );
    assert_eq!(
        rules(&verified(&cluster, &info("old0", &without_nvls))),
        [""; 0]
    );

    let sample = r#"DCGM_FI_PROF_PCIE_TX_BYTES{gpu="0",Hostname="new0"} 1000000"#;
    assert_near(&verified(&cluster, sample), "monitoring.0.capacity", 64.0);

    let copies = std::fs::read_to_string(file("tests/logs/nvbandwidth-multinode.txt")).unwrap();
    let report = verified("gb200-nvl72", &copies.replace("tray1", "n11"));
    assert_eq!(at(&report, "results.0.subjects.0"), "n11/gpu0");
}

#[test]
fn an_export_lasts_until_it_is_unset() {
    let ring = ONE_NODE.at(365.0).log(&[]);
    let log =
        format!("me@ash:~$ export NCCL_ALGO=Ring\n{ring}{ring}me@ash:~$ unset NCCL_ALGO\n{ring}");
    let report = verified("hgx-h100", &log);
    assert_eq!(verdicts(&report), ["low", "healthy"]);
    let runs = |group: &str| {
        at(&report, &format!("results.{group}.subjects"))
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!((runs("0"), runs("1")), (1, 2));
}

#[test]
fn one_command_that_prints_a_table_for_each_host_ran_alone() {
    let (ash, elm) = (
        ONE_NODE.log(&[]),
        Sweep {
            hosts: &["elm"],
            ..ONE_NODE
        }
        .log(&[]),
    );
    let command = |hosts| format!("$ mpirun -H {hosts} ./all_reduce_perf -g 8\n");
    let together = command("ash:1,elm:1") + &ash + &elm;
    assert_eq!(rules(&verified("hgx-h100", &together)), ["ranks-alone"]);
    let in_turn = command("ash:1") + &ash + &command("elm:1") + &elm;
    assert_eq!(rules(&verified("hgx-h100", &in_turn)), [""; 0]);
}

#[test]
fn without_a_list_of_ranks_the_hosts_come_from_other_lines() {
    let sockets = |host| info(host, &["Using network Socket"]);
    let table = |busbw| {
        format!(
            "{HEADER}{}\n",
            Sweep {
                gpus: 1,
                ..TWO_NODES
            }
            .at(busbw)
            .row()
            .concat()
        )
    };
    let on_two = sockets("ash") + &sockets("elm");
    for log in [on_two.clone(), on_two + &table(2.0)] {
        assert_eq!(rules(&verified("hgx-h100", &log)), ["socket-fallback"]);
        assert_eq!(status("hgx-h100", &log), 1);
    }
    let on_one = verified("hgx-h100", &(sockets("ash") + &table(2.0)));
    assert_eq!(at(&on_one, "results.0.causes.0.kind"), "socket-fallback");
    let by_hostfile = format!(
        "$ mpirun --hostfile all -np 2 all_reduce_perf\n{}",
        table(48.0)
    );
    let with_a_plugin = info("ash", &["Using network AWS Libfabric"]) + &table(12.0);
    for log in [by_hostfile, with_a_plugin] {
        assert_eq!(verdicts(&verified("hgx-h100", &log)), ["inconclusive"]);
    }
}

#[test]
fn a_capture_without_nics_does_not_rule_a_network_out() {
    let matrix = saved(
        "no-nics.txt",
        "\tGPU0\tGPU1\tCPU Affinity\nGPU0\t X \tNV18\t0-7\nGPU1\tNV18\t X \t0-7\n",
    );
    let log = Sweep {
        gpus: 2,
        ..TWO_NODES
    }
    .at(90.0)
    .log(&[]);
    assert_eq!(verdicts(&verified(&matrix, &log)), ["inconclusive"]);
}

#[test]
fn a_run_that_was_stopped_clears_nothing() {
    let [head, ..] = ONE_NODE.row();
    for (end, reason) in [
        (
            "slurmstepd: error: *** STEP 7.0 ON ash CANCELLED AT 12:00 ***".to_owned(),
            "failed",
        ),
        (format!("{head}^C"), "failed"),
        (head, "no-result"),
    ] {
        let report = verified("hgx-h100", &ONE_NODE.log(&[]).replace(FOOTER, &end));
        assert_eq!(column(&report, "unjudged", "reason"), [reason], "{end}");
    }
    let excerpt = ONE_NODE
        .log(&["NCCL_ALGO set by environment to ^CollnetDirect"])
        .replace(FOOTER, "");
    assert_eq!(status("hgx-h100", &excerpt), 0);
}

#[test]
fn nccls_warnings_are_quoted_once_and_a_failed_job_fails() {
    let warning = |pid| {
        format!(
            "elm:{pid}:6 [0] net_ib.cc:9 NCCL WARN NET/IB : mlx5_{pid}:1 Got async event : port error\n"
        )
    };
    let warned = warning(1) + &warning(2);
    assert_eq!(
        column(&verified("hgx-h100", &warned), "nccl_warnings", "text"),
        [warning(1).trim()]
    );
    assert_eq!(status("hgx-h100", &warned), 0);
    let run = topo_with(
        "verify hgx-h100 -",
        &(warned + "torch.distributed.DistBackendError: NCCL error\n"),
    );
    assert!(
        run.status == 1 && run.out.starts_with("Failed: the job"),
        "{}",
        run.out
    );
}

#[test]
fn a_card_is_not_the_module_of_the_same_model() {
    let of = |name| verified("hgx-h100", &ONE_NODE.log(&[]).replace("] GPU", name));
    assert_eq!(
        at(&of("] NVIDIA H100 PCIe"), "other_gpu.system"),
        "h100-sxm"
    );
    assert!(at(&of("] NVIDIA H100 80GB HBM3"), "other_gpu").is_null());
}

#[test]
fn the_slow_host_or_port_among_several_is_named() {
    let hosts = ONE_NODE.log(&[])
        + &Sweep {
            hosts: &["elm"],
            ..ONE_NODE
        }
        .at(300.0)
        .log(&[]);
    assert!(
        topo_with("verify hgx-h100 -", &hosts)
            .out
            .contains("the low figure is from elm")
    );
    let port = |name, gbit| {
        format!(
            "RDMA_Write BW Test\nDual-port : OFF Device : {name}\n\
             #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n1048576 1000 {gbit} {gbit} 0.01\n"
        )
    };
    let report = verified("hgx-h100", &(port("mlx5_0", 391) + &port("mlx5_6", 195)));
    assert_eq!(at(&report, "results.0.ran_on.0"), "mlx5_6");
    assert_eq!(at(&report, "results.0.causes.0.kind"), "port-speed");
}

#[test]
fn one_gpu_without_gpudirect_is_found_among_others() {
    let log = TWO_NODES.at(200.0).log(&[
        "Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0/GDRDMA",
        "Channel 01/0 : 9[1] -> 1[1] [receive] via NET/IB/1",
    ]);
    assert_eq!(rules(&verified("hgx-h100", &log)), ["gdr-off"]);
    let on_one_of_its_channels = log.replace("9[1] -> 1[1]", "9[1] -> 0[0]");
    assert_eq!(
        rules(&verified("hgx-h100", &on_one_of_its_channels)),
        [""; 0]
    );
}

#[test]
fn nothing_is_blamed_that_the_log_contradicts() {
    let is_blamed = |ports: &str| {
        let log = format!(
            "export NCCL_IB_HCA={ports}\n{}",
            TWO_NODES.at(200.0).log(&[])
        );
        topo_with("verify hgx-h100 -", &log)
            .out
            .contains("NCCL_IB_HCA")
    };
    assert!(is_blamed("a,b,c,d") && !is_blamed("a,b,c,d,e,f,g,h"));

    let smaller = Sweep {
        bytes: 1 << 28,
        ..TWO_NODES
    }
    .at(300.0)
    .row()
    .concat();
    let collapses = TWO_NODES
        .at(3.0)
        .log(&[])
        .replace(HEADER, &format!("{HEADER}{smaller}\n"));
    assert_eq!(
        at(&verified("hgx-h100", &collapses), "results.0.causes"),
        &serde_json::json!([])
    );
}

#[test]
fn nvbandwidth_is_named_by_its_sum_and_its_failed_check_is_a_finding() {
    let excerpt = "memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)\n0\n0 25.10\n\nSUM host_to_device_memcpy_ce 25.10\n";
    assert_eq!(
        column(&verified("hgx-a100", excerpt), "results", "test"),
        ["host_to_device_memcpy_ce"]
    );
    let corrupt = "nvbandwidth Version: v0.8\nRunning host_to_device_memcpy_ce.\n Invalid value when checking the pattern at 0x1\n";
    assert_eq!(rules(&verified("hgx-a100", corrupt)), ["wrong-results"]);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_log_names_the_transport_unless_the_user_did() {
    let log = std::fs::read_to_string(common::file("tests/logs/two-nodes-debug.log")).unwrap();
    let log = format!("a:1:1 [0] NCCL INFO NET/OFI Selected Provider is efa\n{log}");
    let says_efa = |flags: &str| {
        let run = common::topo_with(&format!("verify dgx-h100 - {flags}"), &log);
        run.out.contains("protocol is efa")
    };
    assert!(says_efa("") && !says_efa("--set nic*.protocol=roce"));
}
