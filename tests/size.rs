//! `topo size`, against `topo check` on the designs that it could have chosen.

mod common;

use std::fs;

use common::*;
use serde_json::Value;

const PRICES: &str =
    "[price]\ndgx-h100 = 250000\nhgx-h200 = 320000\ndgx-b200 = 450000\nqm9700 = 30000\n";
const EXAMPLES: &str = "docs/quotes";

fn requiring(lines: &[&str]) -> String {
    let flags: Vec<String> = lines.iter().map(|it| format!("--require '{it}'")).collect();
    flags.join(" ")
}

fn sized(flags: &str, lines: &[&str], prices: &str) -> Value {
    json_with(
        &format!("size {flags} {} --prices -", requiring(lines)),
        prices,
    )
}

fn best(flags: &str, lines: &[&str], prices: &str) -> Value {
    sized(flags, lines, prices)["designs"][0].take()
}

#[test]
fn slow_nics_are_swapped_unless_they_are_soldered() {
    let passes = |settings: &str| {
        let node = format!("extends = 'hgx-h100'\nset = ['nic*.part=connectx-6', {settings}]");
        let lines = requiring(&["total_gpu_count >= 16", "gpu_to_network_all >= 400 Gbps"]);
        let run = topo_with(&format!("size --from - --max-nodes 4 {lines}"), &node);
        assert!(run.status < 2, "{}", run.err);
        run.status == 0
    };
    assert!(passes(""));
    assert!(passes("'nic*.speed=200G'"));
    assert!(!passes("'nic*.soldered=true'"));
}

#[test]
fn each_candidate_gets_its_cheapest_design_and_the_cheapest_comes_first() {
    let report = sized("", &["total_gpu_count * gpu_memory >= 1 TB"], PRICES);
    let designs = report["designs"].as_array().unwrap().iter();
    let found: Vec<_> = designs
        .map(|it| {
            (
                it["system"].as_str().unwrap(),
                it["nodes"].as_u64(),
                it["price"].as_f64(),
            )
        })
        .collect();
    let expected = [
        ("hgx-h200", Some(1), Some(320e3)),
        ("dgx-b200", Some(1), Some(450e3)),
        ("dgx-h100", Some(2), Some(530e3)),
    ];
    assert_eq!(found, expected);
    assert_eq!(
        *at(&report, "designs.2.sized_by.0"),
        "total_gpu_count * gpu_memory >= 1 TB"
    );
}

/// The least price at which `check` passes some cluster of up to 14 nodes.
fn by_trying_all(lines: &[&str]) -> Option<f64> {
    let mut prices = Vec::new();
    let reads_bisection = lines.iter().any(|line| line.starts_with("bisection"));
    for nodes in 2..=14 {
        // `check` would count the NVLinks of the node that the cut runs through.
        if reads_bisection && nodes % 2 == 1 {
            continue;
        }
        for (layout, ratio) in [("rail", 1), ("fat-tree", 1), ("rail", 3), ("fat-tree", 3)] {
            let line = format!(
                "check dgx-h100 --nodes {nodes} --set network.layout={layout} --set network.switch=qm9700 \
                 --set network.oversubscription={ratio} --prices - --require 'price > 0' {}",
                requiring(lines)
            );
            let report = json_with(&line, PRICES);
            if report["passed"] == true {
                prices.extend(at(&report, "results.0.found").as_f64());
            }
        }
    }
    prices.into_iter().reduce(f64::min)
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn no_design_that_passes_check_is_cheaper_though_lines_are_not_monotone() {
    let flags =
        "--from dgx-h100 --switch qm9700 --oversubscription 1 --oversubscription 3 --max-nodes 14";
    for line in [
        "bisection >= 2300 GB/s one-way",
        // It rises with each leaf that is added, and falls as that fills.
        "switch_count / node_count <= 0.31",
        "switch_count == 6",
    ] {
        let lines = ["node_count >= 9", "gpu_to_network_all >= 400 Gbps", line];
        let design = best(flags, &lines, PRICES);
        assert_eq!(design["passed"], true, "{line}");
        assert_eq!(design["price"].as_f64(), by_trying_all(&lines), "{line}");
        assert!(design["bound"].is_null(), "{line}");
    }
}

#[test]
fn a_size_may_be_exact_and_a_rack_comes_whole() {
    assert_eq!(
        best("--from dgx-h100", &["total_gpu_count == 296"], PRICES)["nodes"],
        37
    );
    let prices = "[price]\ngb200-nvl72 = 3000000\nqm9700 = 30000";
    let racks = best("--from gb200-nvl72", &["total_gpu_count >= 100"], prices);
    assert_eq!((&racks["copies"], &racks["nodes"]), (&2.into(), &36.into()));
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_network_is_as_thin_as_the_spec_allows() {
    let with = |line| best("--from dgx-h100", &["node_count >= 64", line], PRICES);
    let silent = with("gpu_count >= 8");
    assert_eq!(*at(&silent, "set.0"), "nic[0-7].speed=200Gbps");
    assert!(at(&silent, "network.oversubscription").as_f64() > Some(1.0));
    assert!(
        at(&silent, "gives_up.0")
            .as_str()
            .unwrap()
            .contains("all-to-all")
    );
    let full = with("bisection / total_gpu_count >= 25 GB/s one-way");
    assert_eq!(*at(&full, "network.oversubscription"), 1.0);
    assert_eq!(full["price"], 64.0 * 250e3 + 24.0 * 30e3);
}

#[test]
fn a_faster_card_is_bought_where_it_is_needed_and_is_never_free() {
    let lines = ["node_count >= 2", "gpu_to_network_all >= 250 Gbps"];
    let prices = "[price]\ndgx-a100 = 100000\nqm9700 = 30000\n";
    let unpriced = best("--from dgx-a100", &lines, prices);
    assert_eq!(
        (&unpriced["passed"], &unpriced["price"]),
        (&true.into(), &Value::Null)
    );
    assert_eq!(*at(&unpriced, "unpriced.0"), "connectx-7");
    let priced = best(
        "--from dgx-a100",
        &lines,
        &format!("{prices}connectx-7 = 1500\nconnectx-6 = 1000"),
    );
    assert_eq!(priced["price"], 2.0 * (100e3 + 8.0 * 500.0) + 30e3);
}

#[test]
fn nics_speak_what_the_switch_carries() {
    let design = best(
        "--from dgx-h100 --switch sn5600",
        &["node_count >= 2"],
        PRICES,
    );
    assert_eq!(*at(&design, "set.0"), "nic[0-7].protocol=roce");
    let ethernet_only = best(
        "--from mi355x --switch qm9700",
        &["node_count >= 2"],
        PRICES,
    );
    let changes = ethernet_only["set"].to_string();
    assert!(
        ethernet_only["passed"] == false || changes.contains(".part="),
        "{changes}"
    );
}

#[test]
fn what_is_unknown_never_passes_and_the_nearest_miss_meets_the_rest() {
    for line in [
        "wall_power <= 1 MW",
        "gpu_memory >= 200 GB",
        "price <= 1000000",
    ] {
        let lines = requiring(&["total_gpu_count >= 40", line]);
        let run = topo_with(
            &format!("size --from hgx-h200 {lines} --max-nodes 6 --prices - --json"),
            PRICES,
        );
        assert_eq!(run.status, 1, "{line}: {}", run.err);
        let report: Value = serde_json::from_str(&run.out).unwrap();
        let design = &report["designs"][0];
        assert_eq!(
            (&design["passed"], &design["nodes"]),
            (&false.into(), &5.into()),
            "{line}"
        );
        assert_eq!(design["failures"].as_array().unwrap().len(), 1);
        assert!(at(design, "failures.0").as_str().unwrap().contains(line));
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_written_file_passes_check_from_any_folder_without_the_price_list() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let run = |line: &str| topo_in(folder.path(), line, b"");
    fs::create_dir(folder.path().join("out")).unwrap();
    let own_switch = "[[part]]\nid = 'mine'\nlike = 'qm9700'";
    write(
        "a \"quote\".toml",
        &format!("extends = 'dgx-a100'\nprice = 100000\n{own_switch}"),
    );
    write(
        "prices.toml",
        &format!("{PRICES}superpod-h100 = 1000000\nconnectx-7 = 1500\n'part:mine' = 10"),
    );
    for (from, gpus) in [
        ("dgx-h100", 8),
        ("dgx-h100", 100),
        ("'a \"quote\".toml'", 8),
        ("'a \"quote\".toml'", 100),
    ] {
        let count = format!("total_gpu_count >= {gpus}");
        let lines = requiring(&["price <= 5000000", &count, "gpu_to_network_all >= 250 Gbps"]);
        let line = format!(
            "size --from {from} {lines} --prices prices.toml -o out/won.toml --force --json"
        );
        let report: Value = serde_json::from_str(&run(&line).ok()).unwrap();
        let checked = run(&format!("check out/won.toml {lines} --json")).ok();
        let checked: Value = serde_json::from_str(&checked).unwrap();
        assert_eq!(
            at(&checked, "results.0.found").as_f64(),
            at(&report, "designs.0.price").as_f64()
        );
    }
    let line = "size --from dgx-h100 --prices prices.toml --require";
    assert!(
        run(&format!("{line} 'gpu_count >= 8' -o out/won.toml"))
            .refused()
            .contains("exists")
    );
    assert!(
        run(&format!("{line} 'gpu_count >= 8' -o prices.toml --force"))
            .refused()
            .contains("input")
    );
    assert_eq!(
        run(&format!("{line} 'gpu_count >= 9' -o none.toml")).status,
        1
    );
    assert!(!folder.path().join("none.toml").exists());
}

#[test]
fn the_order_of_the_manual_is_what_size_writes() {
    let line = "size --spec cluster.toml --from b.toml --prices prices.toml -o -";
    let written = topo_in(&file(EXAMPLES), line, b"").ok();
    assert_current(&file(EXAMPLES).join("order.toml"), &written);
    topo(&format!(
        "check {EXAMPLES}/order.toml --spec {EXAMPLES}/cluster.toml"
    ))
    .ok();
}

#[test]
fn a_candidate_that_lacks_what_a_line_names_is_left_out() {
    let report = sized(
        "--from hgx-h200 dgx-h100",
        &["nvme*.capacity >= 1 TB"],
        PRICES,
    );
    assert_eq!(*at(&report, "designs.0.system"), "dgx-h100");
    assert_eq!(*at(&report, "left_out.0.system"), "hgx-h200");
}

#[test]
fn bad_input_is_refused() {
    for (flags, says) in [
        ("--from dgx-h100", "--spec"),
        ("--from dgx-h10 --require 'gpu_count >= 8'", "dgx-h100"),
        ("--from dgx-h100 --require 'gpu_cont >= 8'", "gpu_count"),
        (
            "--from dgx-h100 --require 'nothing*.ports >= 1'",
            "selects no device",
        ),
        (
            "--from dgx-h100 --require 'gpu_count >= 8' --switch qm970",
            "qm9700",
        ),
        (
            "--from dgx-h100 --require 'gpu_count >= 8' --oversubscription 0",
            "ratio",
        ),
        (
            "--from dgx-h100 --require 'gpu_count >= 8' --max-nodes 0",
            "max-nodes",
        ),
    ] {
        let message = topo(&format!("size {flags}")).refused();
        assert!(message.contains(says), "{flags}: {message}");
    }
}

#[test]
fn without_prices_the_switch_is_as_fast_as_the_nics() {
    let report = topo("size --from dgx-h100 --require total_gpu_count>=64").prose();
    assert!(report.contains("1 × qm9700"), "{report}");
}
