//! Edits, `extends`, own parts, advice and faults.

mod common;

use common::*;

#[test]
fn edits_change_the_figures() {
    assert_figures(&[
        (
            "analyze hgx-a100 --set nic*.speed=400Gbps",
            "metrics.gpu_to_network.one_way.nominal",
            32.0,
        ),
        (
            "analyze hgx-a100 --set nic*.part=connectx-6-dx --set nic*.ports=2",
            "metrics.gpu_to_network.one_way.nominal",
            25.0,
        ),
        (
            "analyze hgx-a100 --fail nvswitch0",
            "metrics.gpu_to_gpu.one_way.nominal",
            250.0,
        ),
        (
            "analyze hgx-a100 --remove gpu6,gpu7",
            "metrics.gpu_count.value",
            6.0,
        ),
        (
            "analyze hgx-h100 --fail nic0",
            "metrics.gpu_to_network_all.one_way.nominal",
            25.0,
        ),
        (
            "analyze power9-ac922 --fail gpu0:cpu0@nvlink",
            "metrics.host_to_gpu.one_way.nominal",
            2.0,
        ),
        (
            "analyze l40s-2-2-4 --set network.speed=100Gbps",
            "metrics.gpu_to_gpu.one_way.nominal",
            12.5,
        ),
        (
            "path pex89104 gpu0 gpu1 --set sw*.acs=true",
            "bidirectional.nominal",
            64.0,
        ),
        (
            "analyze l40s-2-2-4 --fail nic*",
            "metrics.gpu_to_gpu.one_way.nominal",
            0.0,
        ),
        (
            "analyze dgx-2 --remove nic*",
            "limited_by.next.nominal",
            8.0,
        ),
        (
            "diff hgx-a100 --set nic*.speed=400Gbps",
            "metrics.gpu_to_network.ratios.1",
            2.56,
        ),
    ]);
}

#[test]
fn an_edit_is_validated_like_a_file() {
    for (edit, cause) in [
        ("--set nix*.speed=400G", "selects no device"),
        ("--set nic0.speed=25", "bits or bytes"),
        ("--set nic0.sped=1G", "`speed`"),
        ("--set gpu0:sw0.count=2", "logical switches"),
        ("--fail gpu0:gpu1", "selects no link"),
        ("--set gpu0.part=epyc-7742", "kind"),
    ] {
        assert!(
            topo(&format!("analyze hgx-a100 {edit}"))
                .refused()
                .contains(cause),
            "{edit}"
        );
    }
}

#[test]
fn files_extend_each_other_and_bring_their_own_parts() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    write(
        "lib/parts.toml",
        "[[part]]\nid = 'Next'\nlike = 'connectx-6'\nspeed = '150G'",
    );
    write(
        "lib/base.toml",
        "extends = 'hgx-a100'\nparts = ['parts.toml']",
    );
    write(
        "node.toml",
        "extends = 'lib/base.toml'\n[[nic]]\nid = 'nic[0-7]'\npart = 'next'",
    );
    write("loop.toml", "extends = './loop.toml'");
    let report =
        serde_json::from_str(&topo_in(folder.path(), "analyze node.toml --json", b"").ok())
            .unwrap();
    assert_near(&report, "metrics.gpu_to_network.one_way.nominal", 18.75);
    assert!(
        topo_in(folder.path(), "analyze loop.toml", b"")
            .refused()
            .contains("circle")
    );
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn every_piece_of_advice_gives_the_promised_figures() {
    let systems = [
        "extends = 'hgx-a100'",
        "extends = 'direct-attach-gen5'",
        "extends = 'dgx-1-v100'",
        "extends = 'l40s-2-2-4'\n[network]\nspeed = '100G'",
        "extends = 'pex89104'\nset = ['sw*.acs=true', 'cpu*.channels=1', 'gpu0:sw0.trained=PCIe 5.0 x4']",
        "extends = 'l40s-2-2-8'\nremove = ['nic1:sw1']\n[[link]]\nfrom = 'nic1'\nto = 'sw0'\ntype = 'PCIe 5.0 x16'",
    ];
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str, input: &str| {
        serde_json::from_str::<serde_json::Value>(
            &topo_in(folder.path(), line, input.as_bytes()).ok(),
        )
        .unwrap()
    };
    let mut titles = String::new();
    for system in systems {
        std::fs::write(folder.path().join("node.toml"), system).unwrap();
        for advice in run("advise node.toml --json", "")["advice"]
            .as_array()
            .unwrap()
        {
            let changed = run("analyze - --json", advice["toml"].as_str().unwrap());
            for effect in advice["effects"].as_array().unwrap() {
                let metric = &changed["metrics"][effect["metric"].as_str().unwrap()];
                assert!(
                    ["one_way", "shared", "busbw"]
                        .iter()
                        .any(|key| metric[key] == effect["after"]),
                    "{advice:#}"
                );
            }
            titles += advice["title"].as_str().unwrap();
        }
    }
    for kind in [
        "Gb/s NICs",
        "PCIe 5.0",
        "switch ports",
        "ACS",
        "channels",
        "repair",
        "move nic1",
        "behind a",
        ", and ",
    ] {
        assert!(titles.contains(kind), "no advice of the kind `{kind}`");
    }
}

#[test]
fn advice_says_what_would_be_wasted() {
    let out = topo("advise dgx-a100 --metric gpu_to_network_all")
        .ok()
        .replace("\n ", "")
        .replace("  ", " ");
    assert!(
        out.contains("28% more network bandwidth, not 100%"),
        "{out}"
    );
}

#[test]
fn faults_are_grouped_and_say_who_is_cut_off() {
    let report = json("faults hgx-a100");
    let group = |what: &str| {
        report["faults"]
            .as_array()
            .unwrap()
            .iter()
            .find(|group| group["what"] == what)
            .unwrap()
    };
    assert_eq!(group("NVSwitch")["members"].as_array().unwrap().len(), 6);
    assert_near(
        group("NVSwitch"),
        "metrics.gpu_to_gpu.one_way.nominal",
        250.0,
    );
    assert_eq!(
        at(group("PCIe switch"), "cut_off.0.devices"),
        &serde_json::json!(["gpu0", "gpu1"])
    );
}
