//! Each rule where it must fire, and in a near miss where it must not.

mod common;

use common::*;

fn cases() -> Vec<(&'static str, [(String, String); 2])> {
    let built_in = |line: &str| (line.to_owned(), String::new());
    let file = |text: String| ("-".to_owned(), text);
    let bridged = |count: u32| {
        file(
            workstation("gpu[0-1]", "part = 'a100-pcie-80gb'")
                + &link(
                    "gpu0",
                    "gpu1",
                    &format!("type = 'NVLink 3'\ncount = {count}"),
                ),
        )
    };
    let cabled = |count: u32| {
        file(
            workstation("gpu0", "")
                + "[[nic]]\nid = 'nic0'\nports = 2\n[[network_switch]]\nid = 'tor'\n"
                + &link("nic0", "cpu0", "type = 'PCIe 4.0 x16'")
                + &link("nic0", "tor", &format!("count = {count}")),
        )
    };
    let moved = |gpus: &str| {
        file(format!(
            "extends = 'l40s-2-2-4'\nremove = ['{gpus}:cpu1']\n{}",
            link(gpus, "cpu0", "type = 'PCIe 4.0 x8'")
        ))
    };
    let table = [
        (
            "lanes-exceeded",
            "pex89144 --set sw*.part=pex89104",
            "pex89144",
        ),
        (
            "lanes-exceeded",
            "hgx-a100 --set cpu0:cpu1.count=6",
            "hgx-a100 --set cpu0:cpu1.count=5",
        ),
        (
            "nvlinks-exceeded",
            "hgx-h100 --set gpu*.part=h800-sxm",
            "hgx-h800",
        ),
        (
            "nvlinks-exceeded",
            "hgx-h100 --set gpu0.part=b200",
            "hgx-h100 --set gpu*.part=b200",
        ),
        (
            "board-of-other-part",
            "hgx-h100 --set gpu*.part=b200",
            "hgx-h100 --set gpu*.part=h20",
        ),
        (
            "board-of-other-part",
            "mi300x --set gpu0.part=mi355x",
            "mi300x --set gpu*.part=mi355x",
        ),
        (
            "board-of-other-part",
            "hgx-h100 --set cpu*.part=epyc-9575f",
            "mi300x --set cpu*.part=epyc-9575f",
        ),
        (
            "board-of-other-part",
            "hgx-a100 --set cpu*.part=epyc-9654 --set sw*.part=pex89104",
            "hgx-a100 --set cpu*.part=epyc-9654",
        ),
        (
            "hardware-announced",
            "dgx-b300 --set nic*.part=connectx-9",
            "dgx-b300",
        ),
        (
            "hardware-announced",
            "mi355x --set gpu*:gpu*.type=UALink",
            "mi355x",
        ),
        (
            "device-unreachable",
            "hgx-a100 --fail sw0",
            "hgx-a100 --fail nvswitch0",
        ),
        (
            "link-degraded",
            "hgx-a100 --set 'gpu0:sw0.trained=PCIe 4.0 x8'",
            "l40s-2-2-4 --set 'gpu0:cpu0.trained=PCIe 4.0 x16'",
        ),
        (
            "link-degraded",
            "hgx-a100 --set gpu0:nvswitch0.down=1",
            "hgx-a100 --fail gpu0:nvswitch0",
        ),
        (
            "nic-exceeds-slot",
            "hgx-a100 --set nic*.speed=400G",
            "hgx-a100 --set nic*.speed=400G --set nic*.role=management",
        ),
        (
            "switch-slower-than-nic",
            "hgx-h100 --set network.speed=200G",
            "hgx-h100 --set network.speed=800G",
        ),
        (
            "acs-redirect",
            "hgx-h100 --set sw0.acs=true",
            "dgx-h100 --set sw8.acs=true",
        ),
        (
            "nic-far-from-gpu",
            "pex89104 --remove nic1",
            "dgx-1-v100 --remove nic1",
        ),
        (
            "nvlinks-uneven",
            "hgx-a100 --remove gpu3:nvswitch0",
            "hgx-h100",
        ),
        (
            "memory-channels-empty",
            "pex89104 --set cpu*.channels=8",
            "hgx-h100 --set cpu*.channels=8",
        ),
        (
            "sockets-unbalanced",
            "hgx-a100 --set cpu0.memory=256GB",
            "hgx-a100 --remove gpu7",
        ),
        ("uplink-oversubscribed", "hgx-a100", "hgx-h100"),
        (
            "link-below-device",
            "hgx-a100 --set nic*.part=connectx-7",
            "l40s-2-2-4",
        ),
        (
            "p2p-unavailable",
            "direct-attach-gen5 --set gpu*.part=rtx-5090",
            "hgx-a100 --set gpu*.p2p=false",
        ),
        (
            "host-memory-limits",
            "hgx-h100 --set cpu*.channels=4",
            "hgx-h100",
        ),
        (
            "link-idle",
            "tests/captures/lspci-vvv.txt",
            "tests/captures/nccl.xml",
        ),
        ("needs-external-switch", "l40s-2-2-4", "l40s-2-2-8"),
        (
            "virtual-topology",
            "hgx-a100 --set virtual=true",
            "hgx-a100",
        ),
        (
            "port-down",
            "dgx-h100 --set storage0.ports_down=1",
            "dgx-h100 --set nic0.ports_down=1",
        ),
        (
            "link-degraded",
            "dgx-h100 --set nic0.ports_down=1",
            "dgx-h100 --set storage0.ports_down=1",
        ),
        (
            "speed-above-part",
            "hgx-a100 --set nic*.speed=400G",
            "hgx-a100 --set nic*.speed=200G",
        ),
        (
            "device-unlisted",
            "dgx-h100 --fail nic0 --set nic0.unlisted=true",
            "dgx-h100 --fail nic0",
        ),
        (
            "part-failed",
            "dgx-h100 --fail nvme0",
            "dgx-h100 --remove nvme0",
        ),
        (
            "board-incomplete",
            "hgx-h100 --remove gpu7",
            "hgx-h100 --fail gpu7",
        ),
        (
            "cluster-split",
            "superpod-h100 --remove spine*",
            "superpod-h100 --remove spine0",
        ),
        (
            "odd-one-out",
            "hgx-h100 --set nic3.speed=200G",
            "hgx-h100 --set nic*.speed=200G",
        ),
        (
            "nic-cannot-join-switch",
            "superpod-h100 --set nic*.part=pollara-400",
            "superpod-h100 --set nic*.protocol=roce",
        ),
        (
            "protocol-differs-from-switch",
            "superpod-h100 --set network.switch=sn5600 --set nic*.protocol=infiniband",
            "superpod-h100 --set network.switch=sn5600",
        ),
        (
            "protocol-differs-from-switch",
            "superpod-h100 --set nic*.protocol=roce",
            "superpod-h100 --set nic*.protocol=infiniband",
        ),
        (
            "port-uncabled",
            "superpod-h100 --remove leaf3",
            "superpod-h100 --fail leaf3",
        ),
    ];
    let mut cases: Vec<_> = table
        .into_iter()
        .map(|(rule, fires, quiet)| (rule, [built_in(fires), built_in(quiet)]))
        .collect();
    cases.extend([
        ("nvlinks-unused", [bridged(4), bridged(12)]),
        ("ports-exceeded", [cabled(3), cabled(2)]),
        (
            "number-unclear",
            ["268.000", "268.50"].map(|price| file(format!("extends = 'hgx-a100'\nprice = {price}"))),
        ),
        (
            "number-unclear",
            ["0.7", "700"].map(|power| built_in(&format!("hgx-a100 --set gpu*.power={power}"))),
        ),
        (
            "currencies-mixed",
            ["", "price = 280000"].map(|price| {
                file(format!(
                    "currency = 'USD'\n[[node]]\nid = 'n0'\ntopology = 'docs/quotes/a.toml'\n{price}"
                ))
            }),
        ),
        (
            "list-price-overridden",
            [25000, 30000].map(|price| {
                let list = format!("[price]\nqm9700 = {price}");
                ("docs/quotes/order.toml --prices -".to_owned(), list)
            }),
        ),
        (
            "sockets-unbalanced",
            [moved("gpu[2-3]"), built_in("l40s-2-2-4")],
        ),
    ]);
    cases
}

#[test]
fn each_rule_fires_and_keeps_quiet_where_it_should() {
    for (rule, [fires, quiet]) in cases() {
        let found = |(line, input): &(String, String)| {
            rules(&json_with(&format!("analyze {line}"), input)).contains(&rule)
        };
        assert!(found(&fires), "{rule} does not fire on {fires:?}");
        assert!(!found(&quiet), "{rule} fires on {quiet:?}");
    }
}

#[test]
fn each_rule_has_a_case_and_an_explanation() {
    let cases_of_dumps = include_str!("fabric.rs");
    for rule in json("list rules")["rules"].as_array().unwrap() {
        let name = rule["id"].as_str().unwrap();
        assert!(
            cases().iter().any(|(covered, _)| *covered == name)
                || cases_of_dumps.contains(&format!("\"{name}: ")),
            "{name} has no case"
        );
        assert!(topo(&format!("explain {name}")).ok().contains("What to do"));
    }
}

#[test]
fn no_built_in_raises_a_warning() {
    topo(&format!("check {} --deny warnings", builtins().join(" "))).ok();
}

#[test]
fn devices_alike_share_one_finding_with_its_cost() {
    let report = json("analyze hgx-a100 --set nic*.speed=400G");
    assert_eq!(
        rules(&report)
            .iter()
            .filter(|rule| **rule == "nic-exceeds-slot")
            .count(),
        1
    );
    assert_eq!(
        at(&report, "findings.0.devices").as_array().unwrap().len(),
        8
    );
    assert_near(&report, "findings.0.cost", 18.0);
}

#[test]
fn a_finding_in_a_cluster_names_its_node() {
    assert_eq!(
        at(
            &json("analyze hgx-h100 --nodes 9 --set n4/sw2.acs=true"),
            "findings.0.devices"
        ),
        &serde_json::json!(["n4/sw2"])
    );
}

#[test]
fn dead_links_are_summed_for_each_gpu() {
    let report = json("analyze hgx-a100 --set gpu0:nvswitch*.down=2");
    assert!(at(&report, "findings.0").to_string().contains("12 of 12"));
    assert_near(&report, "findings.0.cost", 300.0);
}

#[test]
fn a_card_without_peer_to_peer_is_named_though_its_link_is_assumed() {
    let report = json_with(
        "analyze - --set gpu2:cpu0.assumed=true",
        &workstation("gpu[0-2]", "part = 'rtx-4090'"),
    );
    let at_rule = rules(&report)
        .iter()
        .position(|rule| *rule == "p2p-unavailable")
        .unwrap();
    assert_eq!(
        report["findings"][at_rule]["devices"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}
