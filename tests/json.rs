//! The JSON of every command, which scripts rely on. Fields may be added, and none may go.

mod common;

use common::schema::Schema;
use common::*;

/// The name of a snapshot, and its command line.
const COMMANDS: &[(&str, &str)] = &[
    ("advise", "advise pcie-gen3-4gpu"),
    (
        "analyze",
        "analyze l40s-2-2-4 --set 'gpu0:*.trained=PCIe 4.0 x8'",
    ),
    ("analyze_capture", "analyze tests/captures/smi-topo.txt"),
    ("analyze_cluster", "analyze superpod-h100"),
    ("bom", "bom superpod-h100 --remove n127"),
    (
        "check",
        "check hgx-a100 --spec docs/examples/training-node.toml",
    ),
    (
        "collective",
        "collective dgx-h100 all-reduce --nodes 4 --size 1GiB",
    ),
    ("convert", "convert 'PCIe 5.0 x16'"),
    (
        "convert_busbw",
        "convert '100 GB/s' --algbw all-reduce --ranks 8",
    ),
    ("diff", "diff gh200 --set nic*.speed=100Gbps"),
    ("explain_part", "explain h100-sxm"),
    ("explain_rule", "explain port-down"),
    (
        "fabric",
        "fabric tests/fabrics/iblinkinfo.txt --plan tests/fabrics/cables.csv",
    ),
    ("faults", "faults gh200"),
    (
        "fleet",
        "fleet topologies/dgx-a100.toml topologies/hgx-a100.toml",
    ),
    ("list", "list rules"),
    ("load", "load hgx-a100 cpu0:gpu0 cpu0:gpu1"),
    ("matrix", "matrix gh200"),
    ("path", "path dgx-1-v100 gpu0 gpu5"),
    ("place", "place dgx-1-v100 --count 2"),
    (
        "serve",
        "serve hgx-a100 --model llama-3-70b --input 2048 --output 128 --hourly 2",
    ),
    (
        "train",
        "train dgx-h100 --nodes 2 --model llama-3-8b --sequence 8192 --batch 64 --tokens 1B",
    ),
    (
        "size",
        "size --require 'total_gpu_count >= 9' --from dgx-a100 --switch qm8700",
    ),
    (
        "verify",
        "verify hgx-a100 --measured 'host_to_gpu=13 GB/s one-way'",
    ),
];

#[test]
fn the_json_of_every_command_is_as_recorded() {
    for &(name, line) in COMMANDS {
        let run = topo(&format!("{line} --json"));
        assert!(run.status < 2, "topo {line}: {}", run.err);
        insta::assert_snapshot!(name, run.out, line);
    }
}

fn command_of(line: &str) -> &str {
    line.split(' ').next().unwrap()
}

#[test]
fn every_command_that_prints_json_is_recorded() {
    let help = topo("--help").ok();
    let mut with_json = 0;
    for name in commands_in(&help) {
        let flags = topo(&format!("help {name}")).ok();
        if flags
            .lines()
            .any(|line| line.trim_start().starts_with("--json"))
        {
            let is_recorded = COMMANDS.iter().any(|(_, line)| command_of(line) == name);
            assert!(
                is_recorded,
                "add `{name}` to COMMANDS, and give it a schema"
            );
            with_json += 1;
        }
    }
    assert!(with_json > 10, "{help}");
}

#[test]
fn the_json_of_every_command_fits_its_schema_and_no_other() {
    let further = [
        "analyze hgx-a100 --fail 'nvswitch*'",
        "collective dgx-1-v100 broadcast",
        "convert DDR5-4800",
        "explain all_reduce",
        "explain hgx-a100",
        "list links",
        "list parts",
        "path hgx-a100 cpu0 cpu1",
    ];
    let lines = COMMANDS.iter().map(|&(_, line)| line).chain(further);
    let of_matrix = Schema::of("matrix");
    let matrix = json("matrix gh200");
    for line in lines {
        let command = command_of(line);
        let (schema, output) = (Schema::of(command), json(line));
        assert!(schema.accepts(&output), "topo {line}");
        assert_eq!(schema.accepts(&matrix), command == "matrix", "{command}");
        assert_eq!(of_matrix.accepts(&output), command == "matrix", "{line}");
    }
}

#[test]
fn a_schema_reaches_the_innermost_keys() {
    let schema = Schema::of("analyze");
    let mut report = json("analyze hgx-a100");
    report["metrics"]["bisection"]["bound"] = "lower".into();
    assert!(schema.accepts(&report));
    report["metrics"]["bisection"]["bound"] = "sideways".into();
    assert!(!schema.accepts(&report));
}
