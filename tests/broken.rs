//! Whatever is broken, missing or unlike its peers has a finding, and an uneven design has none.

mod common;

use common::*;
use serde_json::{Value, json};

fn findings_of(rule: &str, line: &str, input: &str) -> Vec<Value> {
    let report = json_with(&format!("check {line}"), input);
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|it| it["rule"] == rule).cloned().collect()
}

/// Each row is the arguments and the devices that are named; none for a near miss.
#[track_caller]
fn assert_names(rule: &str, input: &str, rows: &[(&str, &str)]) {
    for (line, expected) in rows {
        let found = findings_of(rule, line, input);
        let devices = found
            .iter()
            .flat_map(|it| it["devices"].as_array().unwrap());
        let devices: Vec<&str> = devices.map(|name| name.as_str().unwrap()).collect();
        assert_eq!(devices.join(" "), *expected, "{rule} on {line}");
    }
}

#[track_caller]
fn assert_says(rule: &str, input: &str, rows: &[(&str, Option<&str>)]) {
    for (line, words) in rows {
        let found = findings_of(rule, line, input);
        let message = found.first().map(|it| it["message"].as_str().unwrap());
        match words {
            Some(words) => assert!(
                message.is_some_and(|it| it.contains(words)),
                "{line}: {found:?}"
            ),
            None => assert_eq!(message, None, "{line}"),
        }
    }
}

/// Four leaves of one node each, with four cables to each of two spines.
fn two_tiers() -> String {
    let mut file = "[[node]]\nid = 'n[0-3]'\ntopology = 'dgx-h100'\n\
        [[network_switch]]\nid = 'leaf[0-3]'\npart = 'qm9700'\n\
        [[network_switch]]\nid = 'spine[0-1]'\npart = 'qm9700'\n"
        .to_owned();
    file += &link("n[0-3]/nic[0-7]", "leaf[0-3]", "type = 'NDR'");
    file + &link(
        "leaf[0-3]",
        "spine[0-1]",
        "type = 'NDR'\npattern = 'all'\ncount = 4",
    )
}

/// `nvidia-smi topo -m` of GPUs on NVSwitches, each beside a NIC.
fn matrix(gpus: usize) -> String {
    let names = |stem: &'static str| (0..gpus).map(move |number| format!("{stem}{number}"));
    let all: Vec<String> = names("GPU").chain(names("mlx5_")).collect();
    let mut text = format!("\t{}\tCPU Affinity\n", all.join("\t"));
    for (row, name) in all.iter().enumerate() {
        let cell = |column: usize| match column {
            _ if column == row => " X ",
            _ if column < gpus && row < gpus => "NV18",
            _ if column % gpus == row % gpus => "PIX",
            _ => "NODE",
        };
        let cells: Vec<&str> = (0..all.len()).map(cell).collect();
        let affinity = if row < gpus { "\t0-55" } else { "" };
        text += &format!("{name}\t{}{affinity}\n", cells.join("\t"));
    }
    text
}

/// With `ibstat`, in which mlx5_5 has this rate and link layer.
fn matrix_and_ports(rate: u32, layer: &str) -> String {
    let mut text = format!("$ nvidia-smi topo -m\n{}\n$ ibstat\n", matrix(8));
    for card in 0..8 {
        let (rate, layer) = if card == 5 {
            (rate, layer)
        } else {
            (400, "InfiniBand")
        };
        text += &format!(
            "CA 'mlx5_{card}'\n\tCA type: MT4129\n\tPort 1:\n\t\tState: Active\n\
             \t\tRate: {rate}\n\t\tLink layer: {layer}\n"
        );
    }
    text
}

/// `lspci -nn` of a whole server.
fn listing(gpus: usize, switches: usize) -> String {
    let mut text = "00:1f.0 ISA bridge [0601]: Intel Corporation Device [8086:1b81]\n".to_owned();
    for gpu in 0..gpus {
        text +=
            &format!("1{gpu}:00.0 3D controller [0302]: NVIDIA Corporation Device [10de:2330]\n");
    }
    for switch in 0..switches {
        text += &format!("2{switch}:00.0 Bridge [0680]: NVIDIA Corporation Device [10de:22a3]\n");
    }
    text
}

#[test]
fn every_kind_of_failure_is_named() {
    assert_names(
        "part-failed",
        &two_tiers(),
        &[
            ("dgx-h100 --fail nvswitch1", "nvswitch1"),
            ("dgx-h100 --fail gpu0:nvswitch0", "gpu0"),
            ("dgx-h100 --fail nic2:network", "nic2"),
            ("dgx-h100 --fail nic2:sw2 --fail nic2", "nic2"),
            ("dgx-h100 --nodes 2 --fail n1", "n1"),
            ("gb200-nvl72 --fail n4/gpu1:nvswitch3", "n4/gpu1"),
            ("superpod-h100 --fail n[3-5]/nic2", "n[3-5]/nic2"),
            ("superpod-h100 --fail leaf3 --fail spine7", "leaf3 spine7"),
            ("superpod-h100 --remove spine*", ""),
            ("superpod-h100 --remove n5", ""),
            ("- --fail leaf1:spine0", "leaf1"),
        ],
    );
}

#[test]
fn a_board_is_whole_or_reported() {
    assert_says(
        "board-incomplete",
        "",
        &[
            ("hgx-a100 --remove gpu2", Some("7 of the 8 GPUs")),
            ("hgx-a800 --remove nvswitch5", Some("5 of the 6 NVSwitches")),
            ("hgx-h200 --remove gpu[4-7]", Some("4 of the 8 GPUs")),
            ("dgx-b200 --remove nvswitch1", Some("1 of the 2 NVSwitches")),
            ("mi300x --remove gpu3", Some("7 of the 8 GPUs")),
            ("dgx-2 --remove gpu15", Some("15 of the 16 GPUs")),
            ("dgx-2 --remove gpu[8-15],nvswitch[6-11]", None),
            ("power9-ac922 --remove gpu0", Some("3 of the 4 GPUs")),
            ("gb200-nvl72 --remove n4/gpu1", Some("3 of the 4 GPUs")),
            (
                "gb200-nvl72 --remove nvswitch3",
                Some("17 of the 18 NVSwitches"),
            ),
            ("gb200-nvl72 --remove n[16-17]", None),
            ("hgx-h100 --remove nvswitch*", None),
            ("l40s-2-2-8 --remove gpu7", None),
        ],
    );
}

#[test]
fn a_capture_of_half_a_board_is_reported_only_if_it_shows_the_whole_machine() {
    for (capture, words) in [
        (matrix(8), None),
        (matrix(7), Some("7 of the 8 GPUs")),
        (matrix(4), None),
        (listing(8, 4), None),
        (listing(4, 0), None),
        (listing(3, 0), Some("3 of the 4 GPUs")),
        (listing(4, 4), Some("4 of the 8 GPUs")),
        (listing(8, 3), Some("3 of the 4 NVSwitches")),
        (listing(8, 0), Some("none of the 4 NVSwitches")),
    ] {
        assert_says("board-incomplete", &capture, &[("-", words)]);
    }
    let denied = json_with("check - --gpu h100-sxm --deny board-incomplete", &matrix(4));
    assert_eq!(at(&denied, "results.0.status"), "unknown");
}

#[test]
fn the_odd_one_in_a_node_is_named() {
    assert_names(
        "odd-one-out",
        "",
        &[
            (
                "hgx-h100 --set nic[0-5].speed=200G",
                "nic0 nic1 nic2 nic3 nic4 nic5",
            ),
            ("hgx-h100 --set nic3.part=connectx-6", "nic3"),
            ("hgx-h100 --set nic3.protocol=roce", "nic3"),
            ("hgx-h100 --set nic3.mtu=1024", "nic3"),
            ("hgx-h100 --set 'gpu3:sw3.type=PCIe 5.0 x8'", "gpu3"),
            ("hgx-h100 --set 'sw3:cpu0.type=PCIe 4.0 x16'", "sw3"),
            ("hgx-h100 --set gpu3.part=h200-sxm", "gpu3"),
            ("hgx-h100 --remove nic3", "gpu3"),
            ("hgx-h100 --remove nic[1,3,5,7]", ""),
            ("dgx-h100 --remove nvme3", "sw8"),
            ("dgx-h100 --remove nvme[3,7]", ""),
            ("mi300x --remove gpu0:gpu1", "gpu0 gpu1"),
            ("dgx-2 --remove nvswitch0:nvswitch6", "nvswitch0 nvswitch6"),
            ("l40s-2-2-8 --set gpu7.part=l4", ""),
        ],
    );
}

#[test]
fn the_odd_node_is_named_and_a_mix_of_models_is_not() {
    assert_names(
        "odd-one-out",
        "",
        &[
            (
                "dgx-h100 --nodes 2 --set 'n1/cpu*.memory=512 GB'",
                "n1/cpu0 n1/cpu1",
            ),
            ("dgx-h100 --nodes 9 --set 'n1/cpu*.memory=2 TB'", ""),
            ("dgx-h100 --nodes 4 --set n1/nic*.part=connectx-6", "n1"),
            ("dgx-h100 --nodes 4 --set n[0-1]/gpu*.part=h200-sxm", ""),
            ("gb200-nvl72 --remove n4/nic1", "n4"),
            ("nvlink-switch-256 --remove n3/nvswitch0:box1", "n3"),
        ],
    );
    assert_says(
        "odd-one-out",
        "",
        &[
            (
                "hgx-h100 --nodes 4 --set n2/nic*.speed=200G",
                Some("similar nodes have 400 Gb/s"),
            ),
            (
                "gb200-nvl72 --nodes 3 --remove n1/n17",
                Some("similar racks have 18"),
            ),
            ("gb200-nvl72 --nodes 3 --remove n2/n[8-17]", None),
        ],
    );
}

#[test]
fn the_odd_cable_is_named() {
    assert_names(
        "odd-one-out",
        &two_tiers(),
        &[
            ("-", ""),
            ("- --set n2/nic1:leaf2.type=HDR", "n2/nic1"),
            ("- --set leaf1:spine0.type=HDR", "leaf1"),
            ("- --set leaf*:spine*.type=HDR", ""),
            ("- --set leaf1:spine0.count=3", "leaf1"),
            (
                "- --set leaf1:spine0.count=3 --set leaf1:spine1.count=5",
                "",
            ),
            ("- --set leaf*:spine0.count=3", ""),
            ("superpod-h100 --set leaf2:spine*.type=HDR", "leaf2"),
        ],
    );
    assert_names(
        "link-degraded",
        &two_tiers(),
        &[
            ("- --set leaf1:spine0.down=1", "leaf1"),
            ("- --set leaf1:spine0.trained=HDR", "leaf1"),
        ],
    );
}

#[test]
fn nodes_and_ports_that_reach_nothing_are_named() {
    assert_names(
        "cluster-split",
        &two_tiers(),
        &[
            ("- --remove leaf2:spine*", "n2"),
            ("- --fail spine*", "n1 n2 n3"),
            ("- --fail spine0", ""),
            ("- --remove leaf2:spine*,n2/nic0:leaf2,n0/nic0:leaf0", "n2"),
            ("gb200-nvl72 --remove nic*", ""),
        ],
    );
    assert_names(
        "port-uncabled",
        &two_tiers(),
        &[
            ("-", ""),
            ("- --remove n3/nic7:leaf3", "n3/nic7"),
            ("- --remove n3/nic7:leaf3 --set n3/nic7.role=storage", ""),
            ("- --set nic*.ports=2", ""),
        ],
    );
}

#[test]
fn a_finding_has_the_names_that_the_host_uses() {
    assert_says(
        "odd-one-out",
        &matrix_and_ports(400, "InfiniBand"),
        &[("-", None)],
    );
    for capture in [
        matrix_and_ports(200, "InfiniBand"),
        matrix_and_ports(400, "Ethernet"),
    ] {
        assert_says("odd-one-out", &capture, &[("-", Some("nic5 (mlx5_5)"))]);
    }
    let found = findings_of("part-failed", "- --nodes 3 --fail n1/gpu2", &listing(8, 4));
    assert_eq!(
        found[0]["identities"],
        json!([{"id": "gpu2", "hosts": ["n1"], "interfaces": [], "address": "0000:12:00.0", "gpu_index": 2}])
    );
}

#[test]
fn a_waiver_covers_only_the_failures_that_it_names() {
    let file = "extends = 'dgx-h100'\n\
        [[waive]]\nrule = 'part-failed'\ndevices = ['n[1-2]/nvme0', 'n3']\nreason = 'On order.'";
    let status = |failed| topo_with(&format!("check - --nodes 4 --fail {failed}"), file).status;
    assert_eq!(["n1/nvme0", "n[1-2]/nvme0", "n3"].map(status), [0; 3]);
    assert_eq!(
        ["n[0-1]/nvme0", "nvme0", "n1/nvme1", "n2"].map(status),
        [1; 4]
    );
    assert_names(
        "part-failed",
        file,
        &[("- --nodes 4 --fail nvme0", "n[0,3]/nvme0 n[1-2]/nvme0")],
    );
}

#[test]
fn the_verdict_denies_no_finding_that_stands_below_it() {
    let report = topo("check hgx-h100 --set nic3.speed=200G").ok();
    assert!(report.starts_with("hgx-h100 passes the check"), "{report}");
    assert!(report.contains("1 warning") && !report.contains("no finding"));
}

#[test]
fn each_failure_is_a_test_case_and_an_annotation_of_its_own() {
    let line = "check dgx-h100 --fail gpu1,nvme0 --format";
    let junit = topo(&format!("{line} junit")).out;
    assert!(junit.contains(r#""part-failed""#) && junit.contains(r#""part-failed (2)""#));
    let github = topo(&format!("{line} github")).out;
    assert_eq!(github.matches("::error title=part-failed").count(), 2);
}

#[test]
fn a_fabric_that_is_gone_altogether_is_reported() {
    assert_says(
        "board-incomplete",
        "",
        &[
            (
                "hgx-h100 --nodes 8 --remove n4/nvswitch*",
                Some("none of the 4 NVSwitches"),
            ),
            ("hgx-h100 --nodes 8 --remove nvswitch*", None),
            (
                "gb200-nvl72 --remove nvswitch*",
                Some("none of the 18 NVSwitches"),
            ),
            (
                "gb200-nvl72 --nodes 2 --remove n1/nvswitch*",
                Some("none of the 18"),
            ),
            ("gb200-tray", None),
        ],
    );
    let rows = [
        (
            "hgx-h100 --nodes 8 --remove n4/gpu*:n4/nvswitch*",
            Some("n4/gpu"),
        ),
        (
            "dgx-1-v100 --nodes 3 --remove n1/gpu*:n1/gpu*",
            Some("n1/gpu"),
        ),
    ];
    assert_says("odd-one-out", "", &rows);
    let rows = [("hgx-h100 --remove gpu*:nvswitch*", Some("no NVLink is up"))];
    assert_says("nvlinks-unused", "", &rows);
}

#[test]
fn worse_damage_does_not_silence_a_finding() {
    for lost in [
        "n4/gpu[4-7]",
        "n4/gpu[4-7],n4/sw1,n4/nic1,n4/storage0",
        "n4/gpu*",
        "n4/gpu*,n4/sw1",
    ] {
        let line = format!("l40s-2-2-8 --nodes 8 --remove {lost}");
        let found = findings_of("odd-one-out", &line, "");
        assert!(
            json!(found).to_string().contains("n4: its number of GPUs"),
            "{lost}"
        );
    }
    let racks = "gb200-nvl72 --nodes 4";
    assert_says(
        "odd-one-out",
        "",
        &[
            (&format!("{racks} --fail n2/n1"), None),
            (
                &format!("{racks} --fail n2/n1 --remove n0/n3"),
                Some("is 17, where"),
            ),
            (
                &format!("{racks} --fail n0/n1 --remove n0/n3"),
                Some("is 17, where"),
            ),
        ],
    );
}

#[test]
fn a_node_of_another_design_is_not_a_damaged_one() {
    let folder = tempfile::tempdir().unwrap();
    let login = "[[cpu]]\nid = 'cpu[0-1]'\npart = 'xeon-8480c'\n\
        [[nic]]\nid = 'nic0'\npart = 'connectx-7'\n"
        .to_owned()
        + &link("cpu0", "cpu1", "type = 'UPI 16 GT/s'")
        + &link("nic0", "cpu0", "type = 'PCIe 5.0 x16'");
    std::fs::write(folder.path().join("login.toml"), login).unwrap();
    let cluster = "[[node]]\nid = 'n[0-3]'\ntopology = 'hgx-h100'\n\
        [[node]]\nid = 'login'\ntopology = 'login.toml'\n";
    topo_in(
        folder.path(),
        "check - --deny odd-one-out",
        cluster.as_bytes(),
    )
    .ok();
}

#[test]
fn no_node_forwards_for_two_others() {
    let mut chain = "[[node]]\nid = 'n[0-2]'\ntopology = 'hgx-h100'\n\
        [[network_switch]]\nid = 's[0-2]'\npart = 'qm9700'\n"
        .to_owned();
    for (nics, switch) in [
        ("n0/nic[0-3]", "s0"),
        ("n1/nic[0-3]", "s0"),
        ("n1/nic[4-7]", "s1"),
        ("n2/nic[4-7]", "s1"),
        ("n2/nic[0-3]", "s2"),
        ("n0/nic[4-7]", "s2"),
    ] {
        chain += &link(nics, switch, "type = 'NDR'");
    }
    assert_names(
        "cluster-split",
        &chain,
        &[
            ("-", ""),
            ("- --fail s2", "n2"),
            ("gb200-nvl72 --nodes 2 --fail n1/n3/nic*", "n1/n3"),
        ],
    );
}

#[test]
fn each_device_bears_its_own_cost() {
    let costs = |line: &str| -> Vec<f64> {
        let found = findings_of("part-failed", line, "");
        let cost = |it: &Value| it["cost"].as_f64();
        found.iter().filter_map(cost).collect()
    };
    assert_eq!(
        costs("hgx-h100 --fail nic[0-1]:network,storage0:network"),
        [50.0, 25.0]
    );
    // Two ports of 200 Gb/s.
    assert_eq!(costs("l40s-2-2-8 --fail nic0:network"), [50.0]);
}

#[test]
fn like_cables_to_several_switches_make_one_finding() {
    for (rule, edits) in [
        (
            "odd-one-out",
            "--set leaf1:spine0.type=HDR --set leaf2:spine1.type=HDR",
        ),
        (
            "link-degraded",
            "--set leaf1:spine0.down=1 --set leaf2:spine1.down=1",
        ),
        ("part-failed", "--fail leaf1:spine0,leaf2:spine1"),
    ] {
        let found = findings_of(rule, &format!("- {edits}"), &two_tiers());
        assert_eq!(found.len(), 1, "{found:?}");
        let message = found[0]["message"].as_str().unwrap();
        assert!(message.contains("leaf1:spine0, leaf2:spine1"), "{message}");
    }
}

#[test]
fn the_links_of_a_board_are_all_there_or_reported() {
    let evenly = "mi300x --remove gpu0:gpu1,gpu2:gpu3,gpu4:gpu5,gpu6:gpu7";
    assert_says(
        "board-incomplete",
        "",
        &[
            (evenly, Some("6 of the 7 other GPUs")),
            ("mi300x --remove gpu*:gpu*", Some("0 of the 7 other GPUs")),
            ("mi300x --remove gpu[4-7]", None),
            (
                "hgx-h100 --remove gpu3:nvswitch*",
                Some("0 of the 18 NVLinks"),
            ),
            (
                "dgx-2 --remove nvswitch[0-5]:nvswitch[6-11]",
                Some("no link joins"),
            ),
        ],
    );
}

#[test]
fn cables_in_the_wrong_switch_are_reported() {
    let with_n3_nic0_on = |switch: &str| {
        let mut file = "[[node]]\nid = 'n[0-3]'\ntopology = 'hgx-h100'\n\
            [[network_switch]]\nid = 'leaf[0-8]'\npart = 'qm9700'\n"
            .to_owned();
        for node in 0..3 {
            file += &link(&format!("n{node}/nic[0-7]"), "leaf[0-7]", "type = 'NDR'");
        }
        file + &link("n3/nic[1-7]", "leaf[1-7]", "type = 'NDR'")
            + &link("n3/nic0", switch, "type = 'NDR'")
    };
    for (switch, uncabled, odd) in [
        ("leaf0", "", ""),
        ("leaf8", "n3/nic0", ""),
        ("leaf1", "", "n3"),
    ] {
        assert_names(
            "port-uncabled",
            &with_n3_nic0_on(switch),
            &[("-", uncabled)],
        );
        assert_names("odd-one-out", &with_n3_nic0_on(switch), &[("-", odd)]);
    }
}

#[test]
fn a_setting_that_is_wrong_is_laid_at_the_right_door() {
    for (rule, line, devices) in [
        (
            "link-degraded",
            "superpod-h100 --set n7/nic2.protocol=roce",
            "n7/nic2",
        ),
        (
            "link-degraded",
            "superpod-h100 --set nic*.protocol=roce",
            "",
        ),
        (
            "odd-one-out",
            "superpod-h100 --set leaf3.speed=200G",
            "leaf3",
        ),
        (
            "odd-one-out",
            "hgx-h100 --set nvswitch1.sharp=false",
            "nvswitch1",
        ),
        (
            "sockets-unbalanced",
            "hgx-h100 --set cpu1.memory=896GB",
            "cpu0 cpu1",
        ),
        (
            "nvlinks-uneven",
            "hgx-h100 --set 'gpu3:nvswitch1.bandwidth=12.5 GB/s one-way'",
            "",
        ),
    ] {
        assert_names(rule, "", &[(line, devices)]);
    }
}

#[test]
fn a_capture_that_passes_says_what_it_does_not_show() {
    let report = topo_with("check -", &listing(8, 4)).ok();
    assert!(
        report.contains("Not checked") && report.contains("NVLink"),
        "{report}"
    );
    assert!(!topo("check hgx-h100").ok().contains("Not checked"));
}
