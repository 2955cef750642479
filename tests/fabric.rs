//! `topo fabric`: each format, each rule where it fires and where it must not, and broken files.

mod common;

use std::collections::BTreeMap;
use std::fs;

use common::{assert_near, json, json_with, rules, topo, topo_in, topo_with};
use serde_json::Value;

/// The far end is an adapter if its name has a space.
#[derive(Clone)]
struct Cable {
    switch: String,
    port: usize,
    far: String,
    far_port: usize,
    mode: &'static str,
}

fn to_host(switch: &str, port: usize, adapter: &str) -> Cable {
    to_switch(switch, port, adapter, 1)
}

fn to_switch(switch: &str, port: usize, far: &str, far_port: usize) -> Cable {
    Cable {
        switch: switch.to_owned(),
        port,
        far: far.to_owned(),
        far_port,
        mode: "4x HDR",
    }
}

/// Three groups of four hosts on four rails. Each leaf has two cables to each of two spines.
fn pod(pod: usize) -> Vec<Cable> {
    let mut cables = Vec::new();
    for position in 0..12 {
        let (group, rail) = (pod * 3 + position / 4, position % 4);
        let leaf = format!("leaf{group}{rail}");
        for port in 0..4 {
            cables.push(to_host(
                &leaf,
                port + 1,
                &format!("gpu{group}{port} mlx5_{rail}"),
            ));
            let spine = format!("spine{pod}{}", port / 2);
            cables.push(to_switch(
                &leaf,
                port + 21,
                &spine,
                position * 2 + port % 2 + 1,
            ));
        }
    }
    cables
}

fn three_tiers() -> Vec<Cable> {
    let mut cables = Vec::new();
    for number in 0..3 {
        cables.extend(pod(number));
        for port in 0..16 {
            let spine = format!("spine{number}{}", port / 8);
            cables.push(to_switch(
                &spine,
                41 + port % 8,
                &format!("core{}", port / 4),
                number * 4 + port % 4 + 1,
            ));
        }
    }
    cables
}

/// As `ibnetdiscover -p` prints them.
fn dump(cables: &[Cable]) -> String {
    let mut lines = BTreeMap::new();
    let mut names: Vec<&String> = cables.iter().flat_map(|it| [&it.switch, &it.far]).collect();
    names.sort();
    let end = |name: &String, port: usize| {
        let lid = names.partition_point(|other| *other < name) + 1;
        match name.contains(' ') {
            true => format!("CA {lid} {port} {:#018x}", lid * 256 + port),
            false => format!("SW {lid} {port} {:#018x}", lid * 256),
        }
    };
    for Cable {
        switch,
        port,
        far,
        far_port,
        mode,
    } in cables
    {
        let (a, b) = (end(switch, *port), end(far, *far_port));
        lines.insert(
            (switch, port),
            format!("{a} {mode} - {b} ( '{switch}' - '{far}' )\n"),
        );
        lines.insert(
            (far, far_port),
            format!("{b} {mode} - {a} ( '{far}' - '{switch}' )\n"),
        );
    }
    lines.into_values().collect()
}

fn survey(cables: &[Cable]) -> Value {
    json_with("fabric -", &dump(cables))
}

/// `rule: message`, for each finding.
fn found(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    findings
        .map(|it| text(&it["rule"]) + ": " + &text(&it["message"]))
        .collect()
}

#[track_caller]
fn assert_sound(cables: &[Cable]) -> Value {
    let report = survey(cables);
    assert_eq!(found(&report), [""; 0]);
    report
}

#[track_caller]
fn assert_only(cables: &[Cable], words: &[&str]) -> Value {
    let report = survey(cables);
    let found = found(&report);
    assert!(
        found.len() == 1 && words.iter().all(|word| found[0].contains(word)),
        "{found:?}"
    );
    report
}

fn without(mut cables: Vec<Cable>, is_gone: impl Fn(&Cable) -> bool) -> Vec<Cable> {
    cables.retain(|cable| !is_gone(cable));
    cables
}

fn slowed(
    mut cables: Vec<Cable>,
    mode: &'static str,
    is_slow: impl Fn(&Cable) -> bool,
) -> Vec<Cable> {
    for cable in cables.iter_mut().filter(|cable| is_slow(cable)) {
        cable.mode = mode;
    }
    cables
}

fn renamed(mut cables: Vec<Cable>, names: &[(&str, &str)]) -> Vec<Cable> {
    for cable in &mut cables {
        if let Some((_, new)) = names.iter().find(|(old, _)| *old == cable.far) {
            cable.far = (*new).to_owned();
        }
    }
    cables
}

fn swapped(cables: Vec<Cable>, one: &str, other: &str) -> Vec<Cable> {
    renamed(cables, &[(one, other), (other, one)])
}

fn sample(name: &str) -> String {
    fs::read_to_string(format!(
        "{}/tests/fabrics/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[test]
fn every_format_shows_the_same_fabric() {
    let all = ["link-slow", "uplinks-missing", "rail-miscabled"];
    for name in [
        "ibnetdiscover.txt",
        "ibnetdiscover-p.txt",
        "iblinkinfo.txt",
        "iblinkinfo-l.txt",
        "cables.csv",
        "lldp.txt",
        "lldp-keyvalue.txt",
    ] {
        let report = json(&format!("fabric tests/fabrics/{name}"));
        let counts = ["switches", "adapters", "links", "rails"].map(|key| &report[key]);
        assert_eq!(counts, [3, 8, 13, 2], "{name}");
        assert_eq!(report["truncated"], false, "{name}");
        if name.starts_with("lldp") {
            assert!(report["oversubscription"].is_null());
            assert_eq!(rules(&report), all[1..]);
        } else {
            assert_near(&report, "oversubscription", 2.0);
            assert_near(&report, "findings.0.cost", 12.5);
            assert_eq!(rules(&report), all, "{name}");
        }
    }
}

#[test]
fn pastes_and_order_change_nothing() {
    let plain = sample("ibnetdiscover.txt");
    let pasted = format!("[root@ufm ~]# ibnetdiscover\n{}", plain.replace('\t', ""));
    assert_eq!(
        json_with("fabric -", &pasted.replace('\n', "\r\n")),
        json_with("fabric -", &plain)
    );
    let ports = sample("ibnetdiscover-p.txt");
    let reversed: String = ports.split_inclusive('\n').rev().collect();
    assert_eq!(
        json_with("fabric -", &reversed.replace('\'', "’")),
        json_with("fabric -", &ports)
    );
}

#[test]
fn a_topology_conf_has_hosts_and_no_faults() {
    let tree = json("fabric tests/fabrics/tree.conf");
    assert_eq!(
        ["switches", "adapters", "links"].map(|key| &tree[key]),
        [3, 8, 10]
    );
    assert!(tree["oversubscription"].is_null() && found(&tree).is_empty());
    assert!(
        topo("fabric tests/fabrics/blocks.conf")
            .ok()
            .contains("2 blocks of 17–18 hosts")
    );
}

#[test]
fn designs_raise_no_alarm() {
    let report = assert_sound(&pod(0));
    assert_eq!(report["rails"], 4);
    assert_near(&report, "oversubscription", 1.0);

    let is_uplink = |it: &Cable| it.port > 20;
    let tapered = assert_sound(&without(pod(0), |it| is_uplink(it) && it.port % 2 == 0));
    assert_near(&tapered, "oversubscription", 2.0);
    let split = assert_sound(&slowed(pod(0), "2x HDR", |it| !is_uplink(it)));
    assert_near(&split, "oversubscription", 0.5);
    let is_last_group = |it: &Cable| it.switch.starts_with("leaf2");
    assert_sound(&without(pod(0), |it| is_last_group(it) && it.port % 2 == 0));
    assert_sound(&slowed(pod(0), "4x EDR", is_last_group));
    assert_eq!(assert_sound(&[pod(0), pod(1)].concat())["networks"], 2);

    let mut with_services = pod(0);
    with_services.push(to_switch("storage", 9, "spine00", 31));
    for (switch, adapter) in [
        ("storage", "oss1 mlx5_0"),
        ("leaf00", "login mlx5_1"),
        ("leaf01", "login mlx5_0"),
        ("spine01", "ufm HCA-1"),
    ] {
        with_services.push(Cable {
            mode: "4x EDR",
            ..to_host(switch, 30, adapter)
        });
    }
    assert_eq!(assert_sound(&with_services)["tiers"][1]["switches"], 2);
}

#[test]
fn empty_leaves_and_pods_stay_in_their_tiers() {
    let mut cables = without(three_tiers(), |it| {
        it.far.starts_with("gpu") && it.far.as_str() > "gpu5"
    });
    cables.push(to_host("core0", 30, "ufm HCA-1"));
    let report = assert_sound(&cables);
    let tiers = report["tiers"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(tiers.map(|tier| &tier["switches"])),
        [36, 6, 4]
    );
}

#[test]
fn a_miscabled_rail_says_which_cables_to_swap() {
    let within = swapped(pod(0), "gpu01 mlx5_1", "gpu01 mlx5_2");
    assert_only(
        &within,
        &[
            "rail-miscabled: gpu01:",
            "swap the cables of mlx5_1 (on leaf02 port 2) and mlx5_2 (on leaf01 port 2)",
        ],
    );
    let between = swapped(pod(0), "gpu01 mlx5_1", "gpu12 mlx5_2");
    assert_only(
        &between,
        &["gpu01 mlx5_1 (on leaf12 port 3) and gpu12 mlx5_2"],
    );
    let three = swapped(within, "gpu01 mlx5_2", "gpu01 mlx5_3");
    assert_only(&three, &["move mlx5_1 (on leaf02 port 2) to leaf01"]);
    assert_sound(&renamed(
        pod(0),
        &[
            ("gpu01 mlx5_0", "gpu01 HCA-1"),
            ("gpu01 mlx5_1", "gpu01 HCA-2"),
            ("gpu01 mlx5_2", "gpu01 HCA-9"),
            ("gpu01 mlx5_3", "gpu01 HCA-10"),
        ],
    ));
}

#[test]
fn a_missing_adapter_is_named_and_a_missing_leaf_is_one_cause() {
    let one = without(pod(0), |it| it.far == "gpu01 mlx5_1");
    let report = assert_only(
        &one,
        &[
            "adapter-missing: gpu01:",
            "mlx5_1 (expected on leaf01 port 2)",
        ],
    );
    assert_near(&report, "findings.0.cost", 25.0);
    let renumbered = renamed(
        one,
        &[
            ("gpu01 mlx5_2", "gpu01 mlx5_1"),
            ("gpu01 mlx5_3", "gpu01 mlx5_2"),
        ],
    );
    assert_only(&renumbered, &["adapter 2 (expected on leaf01 port 2)"]);
    let leaf = without(pod(0), |it| it.switch == "leaf12");
    assert_eq!(
        assert_only(&leaf, &["lacks mlx5_2", "a whole leaf"])["faulty_host_list"],
        "gpu[10-13]"
    );
    assert_sound(&without(pod(0), |it| it.far.starts_with("gpu01")));
}

#[test]
fn the_two_ports_of_a_card_are_one_adapter() {
    let mut cables = pod(0);
    for cable in cables.iter_mut().filter(|it| it.far.starts_with("gpu")) {
        let rail = cable.far.pop().unwrap().to_digit(10).unwrap() as usize;
        cable.far += &(rail / 2).to_string();
        cable.far_port = rail % 2 + 1;
    }
    assert_eq!(assert_sound(&cables)["adapters"], 24);
    let one_port = without(cables, |it| it.far == "gpu01 mlx5_1" && it.far_port == 2);
    assert_only(&one_port, &["lacks mlx5_1 port 2"]);
}

#[test]
fn missing_uplinks_are_found_in_each_tier() {
    let leaf = without(pod(0), |it| it.switch == "leaf11" && it.port == 23);
    let report = assert_only(&leaf, &["uplinks-missing: leaf11:", "port 23 to spine01"]);
    assert_near(&report, "oversubscription", 4.0 / 3.0);
    let of_a_spine = without(pod(0), |it| {
        it.switch.starts_with("leaf1") && it.far == "spine01"
    });
    assert_only(&of_a_spine, &["leaf[10-13]", "go to spine01"]);
    let spine = without(three_tiers(), |it| it.switch == "spine10" && it.port == 41);
    assert_only(&spine, &["spine10: has 7 uplinks", "port 41 to core0"]);
}

#[test]
fn a_switch_without_any_uplink_is_found_unless_it_is_a_network_of_its_own() {
    let cut = |cables, leaf: &str| without(cables, |it| it.switch == leaf && it.port > 20);
    let words = ["leaf11: has no uplink", "ports 21+22 to spine00"];
    assert_only(&cut(pod(0), "leaf11"), &words);
    let one_group = without(pod(0), |it| !it.switch.starts_with("leaf1"));
    assert_only(&cut(one_group, "leaf11"), &words);
    assert_only(&cut(three_tiers(), "leaf11"), &["leaf11: has no uplink"]);
    assert_sound(&without(pod(0), |it| it.port > 20));
    assert_sound(&[pod(0), vec![to_host("storage", 1, "oss1 mlx5_0")]].concat());
    assert_sound(&with_storage(pod(0)));
}

/// Each host gets a fifth adapter, and all of those go to one switch.
fn with_storage(mut cables: Vec<Cable>) -> Vec<Cable> {
    for host in 0..12 {
        let adapter = format!("gpu{}{} mlx5_7", host / 4, host % 4);
        cables.push(to_host("storage", host + 1, &adapter));
    }
    cables
}

#[test]
fn a_storage_leaf_is_no_rail_and_has_its_own_uplinks() {
    let mut cables = with_storage(pod(0));
    cables.push(to_switch("storage", 21, "spine00", 31));
    cables.push(to_switch("storage", 22, "spine01", 31));
    assert_eq!(assert_sound(&cables)["rails"], 4);
}

#[test]
fn a_pod_that_lacks_a_spine_is_found_by_the_other_pods() {
    let cables = without(three_tiers(), |it| {
        it.switch == "spine11" || it.far == "spine11"
    });
    assert_only(
        &cables,
        &[
            "each has 2 uplinks, where similar leaves have 4",
            "other pods",
        ],
    );
}

#[test]
fn a_swap_in_many_hosts_is_one_finding() {
    let cables = ["gpu00", "gpu01"].iter().fold(pod(0), |cables, host| {
        swapped(cables, &format!("{host} mlx5_1"), &format!("{host} mlx5_2"))
    });
    assert_eq!(rules(&survey(&cables)), ["rail-miscabled"; 2]);
    let mut cables = pod(0);
    for (host, rail) in (4..8).flat_map(|host| (0..4).map(move |rail| (host, rail))) {
        let adapter = format!("gpu0{host} mlx5_{rail}");
        cables.push(to_host(&format!("leaf0{rail}"), host + 1, &adapter));
    }
    for host in ["gpu00", "gpu01", "gpu02"] {
        cables = swapped(cables, &format!("{host} mlx5_1"), &format!("{host} mlx5_2"));
    }
    assert_only(&cables, &["rail-miscabled: gpu[00-02]: 6 adapters"]);
}

#[test]
fn cables_that_are_swapped_between_groups_are_found() {
    let cables = swapped(pod(0), "gpu01 mlx5_0", "gpu12 mlx5_0");
    assert_only(
        &cables,
        &["other groups", "gpu01 mlx5_0 (on leaf10 port 3)"],
    );
    let mut on_a_spare_port = without(pod(0), |it| it.far == "gpu01 mlx5_0");
    on_a_spare_port.push(to_host("leaf10", 9, "gpu01 mlx5_0"));
    assert_sound(&on_a_spare_port);
}

#[test]
fn a_host_with_half_of_its_cables_is_mentioned() {
    let cables = without(pod(0), |it| {
        it.far == "gpu01 mlx5_1" || it.far == "gpu01 mlx5_2"
    });
    assert_eq!(assert_sound(&cables)["unchecked_hosts"][0], "gpu01");
    let report = topo_with("fabric - --exit-code", &dump(&cables)).ok();
    assert!(
        report.contains("Not checked for missing adapters: gpu01"),
        "{report}"
    );
    let report = topo_with("check -", &dump(&cables)).prose();
    assert!(report.contains("but 1 host may lack cables. Not checked for missing adapters: gpu01"));
}

#[test]
fn a_host_with_four_of_eight_cables_lacks_them_unless_others_are_built_so() {
    let with_four = |short: &[usize]| {
        let mut cables = Vec::new();
        for rail in 0..8 {
            let leaf = format!("leaf{rail}");
            cables.push(to_switch(&leaf, 21, "spine", rail + 1));
            for host in (0..6).filter(|host| rail < 4 || !short.contains(host)) {
                cables.push(to_host(&leaf, host + 1, &format!("gpu{host} mlx5_{rail}")));
            }
        }
        survey(&cables)
    };
    let report = with_four(&[3]);
    assert_eq!(rules(&report), ["adapter-missing"]);
    assert!(found(&report)[0].contains("4 of the 8 cables"));
    let report = with_four(&[3, 4]);
    assert!(rules(&report).is_empty());
    assert_eq!(report["unchecked_hosts"][1], "gpu4");
}

#[test]
fn a_dump_that_is_cut_short_is_never_taken_for_sound() {
    let whole = dump(&pod(0));
    let lines = whole.lines().filter(|line| !line.contains("( 'spine01'"));
    let cut = Vec::from_iter(lines).join("\n");
    for (text, status) in [(&whole, 0), (&cut, 1)] {
        assert_eq!(topo_with("fabric - --exit-code", text).status, status);
        let file = topo_with("import -", text).ok();
        assert_eq!(topo_with("check -", &file).status, status);
    }
    let lone = "Ca\t1 \"H-0000000000000010\"\t\t# \"gpu01 mlx5_0\"\n";
    assert_eq!(topo_with("fabric - --exit-code", lone).status, 1);
}

#[test]
fn a_plans_speeds_are_compared() {
    let compared = |speed: &str, mode| -> Value {
        let plan = plan_of(&pod(0)).replace('\n', &format!(";{speed}\n"));
        let plan = plan.replacen(speed, "Speed", 1);
        let cables = slowed(pod(0), mode, |_| true);
        serde_json::from_str(&against(&plan, &dump(&cables)).ok()).unwrap()
    };
    let slow = compared("NDR", "4x HDR");
    assert_eq!(
        [&slow["plan"]["matching"], &slow["plan"]["slower"]],
        [0, 96]
    );
    assert!(found(&slow)[0].contains("where the plan has 4x NDR"));
    for (speed, mode) in [("HDR", "4x HDR"), ("100G", "4x HDR"), ("40G", "4x QDR")] {
        assert_eq!(found(&compared(speed, mode)), [""; 0]);
    }
    assert_eq!(compared("auto", "4x HDR")["plan"]["speed_unconfirmed"], 96);
}

#[test]
fn each_fault_is_told_once_with_its_ports_in_order() {
    let mut cables = slowed(pod(0), "2x HDR", |it| {
        it.switch == "leaf01" && it.port == 21
    });
    for cable in cables.iter_mut().filter(|it| it.port > 20) {
        cable.port -= 12;
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("plan.csv"), plan_of(&cables)).unwrap();
    let cables = without(cables, |it| it.switch == "leaf11" && it.far == "spine00");
    let line = "fabric - --plan plan.csv --all --exit-code";
    let run = topo_in(folder.path(), line, dump(&cables).as_bytes());
    assert_eq!(run.status, 1);
    assert!(run.out.contains("9+10"), "{}", run.out);
    assert!(
        !run.out.contains("cable-differs") && !run.out.contains("each."),
        "{}",
        run.out
    );
}

#[test]
fn slow_cables_are_found_by_their_peers() {
    let slow = |is_slow: fn(&Cable) -> bool| slowed(pod(0), "2x HDR", is_slow);
    assert_only(
        &slow(|it| it.far == "gpu01 mlx5_2"),
        &["link-slow: gpu01:", "mlx5_2 to leaf02 port 2"],
    );
    assert_only(
        &slow(|it| it.switch == "leaf01" && it.port == 21),
        &["leaf01, spine00", "2x HDR"],
    );
    let leaf = assert_only(
        &slow(|it| it.switch == "leaf11" && it.port < 20),
        &["gpu[10-13]: 4 cables"],
    );
    assert_near(&leaf, "findings.0.cost", 12.5);
    let uplinks = survey(&slow(|it| it.switch == "leaf11" && it.port > 20));
    assert_eq!(rules(&uplinks), ["link-slow"; 2]);
    assert_only(
        &slow(|it| it.far == "spine01" && it.switch.starts_with("leaf1")),
        &["link-slow: spine01: 8 cables"],
    );
    let inactive = sample("iblinkinfo.txt").replacen("Active/", "Initialize/", 1);
    assert!(topo_with("fabric -", &inactive).ok().contains("not active"));
}

fn plan_of(cables: &[Cable]) -> String {
    let mut plan = "rack;#Fields:StartDevice;StartPort;EndDevice;EndPort\n".to_owned();
    for Cable {
        switch,
        port,
        far,
        far_port,
        ..
    } in cables
    {
        let near = format!("{};Port {port}", switch.to_uppercase());
        let far = match far.split_once(' ') {
            Some((host, _)) => format!("{host};{far}"),
            None => format!("{far};Port {far_port}"),
        };
        plan += &format!("1;{near};{far}\n1;{far};{near}\n");
    }
    plan
}

fn against(plan: &str, dump: &str) -> common::Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("plan.csv"), plan).unwrap();
    topo_in(
        folder.path(),
        "fabric - --plan plan.csv --json",
        dump.as_bytes(),
    )
}

#[test]
fn a_plan_shows_what_peers_cannot() {
    let compared = |cables: &[Cable]| -> Value {
        serde_json::from_str(&against(&plan_of(&pod(0)), &dump(cables)).ok()).unwrap()
    };
    let same = compared(&pod(0));
    assert_eq!(
        [&same["plan"]["planned"], &same["plan"]["matching"]],
        [96, 96]
    );
    let moved = compared(&swapped(pod(0), "gpu01 mlx5_1", "gpu02 mlx5_1"));
    assert_eq!(
        found(&moved)[0],
        "cable-differs: gpu01: mlx5_1 leads to leaf01 port 3 and not to leaf01 port 2"
    );
    let host_gone = compared(&without(pod(0), |it| it.far.starts_with("gpu01")));
    assert_eq!(
        found(&host_gone),
        ["cable-differs: gpu01: is not in the dump, and the plan gives it 4 cables"]
    );
    let one_absent = compared(&without(pod(0), |it| it.far == "gpu01 mlx5_1"));
    assert_eq!(rules(&one_absent), ["adapter-missing", "cable-differs"]);
    assert_eq!(one_absent["tasks"].as_array().unwrap().len(), 1);
    let more = compared(&[pod(0), vec![to_host("leaf00", 9, "login mlx5_0")]].concat());
    assert!(found(&more).is_empty() && more["plan"]["unplanned"][0][0]["device"] == "login");
}

#[test]
fn a_directors_port_is_on_one_of_its_chips() {
    let cables = [
        to_host("leaf", 1, "n1 HCA-1"),
        to_switch("leaf", 21, "MF0;core:MCS8500/L06/U2", 1),
    ];
    let plan = "StartDevice,StartPort,EndDevice,EndPort\nn1,mlx5_0,leaf,1\nLEAF,Port 21,CORE,Blade 06_Port 2/1\n";
    assert!(
        against(plan, &dump(&cables))
            .ok()
            .contains("\"matching\": 2")
    );
}

#[test]
fn a_truncated_dump_says_so_and_raises_no_alarm() {
    let whole = dump(&three_tiers());
    for twelfths in 1..12 {
        let report = json_with("fabric -", &whole[..whole.len() * twelfths / 12]);
        assert_eq!(report["truncated"], true);
        assert_eq!(found(&report), [""; 0]);
    }
    for name in ["ibnetdiscover.txt", "iblinkinfo.txt", "iblinkinfo-l.txt"] {
        let text = sample(name);
        assert!(
            topo_with("fabric -", &text[..text.len() / 3])
                .ok()
                .contains("truncated")
        );
    }
    let circle = "SwitchName=a Nodes=n1 Switches=b\nSwitchName=b Switches=a\n";
    assert!(topo_with("fabric -", circle).ok().contains("circular"));
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let two_dumps = dump(&pod(0)) + &dump(&swapped(pod(0), "gpu01 mlx5_1", "gpu01 mlx5_2"));
    let titles = "StartDevice,StartPort,EndDevice,EndPort\n";
    for (text, words) in [
        (two_dumps.as_str(), "shares a port"),
        ("SwitchName=a Nodes=n[1-99999999999]", "limit"),
        ("SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2", "<stdin>:2:"),
        (&format!("{titles}a,1,b,2\na,2,b"), "<stdin>:3:"),
        ("Interface:    swp1, via: LLDP", "whose neighbour"),
        ("hello", "ibnetdiscover"),
    ] {
        let error = topo_with("fabric -", text).refused();
        assert!(error.contains(words), "{error}");
    }
    let fabric = dump(&pod(0));
    assert!(
        against("name,rack\na,3\n", &fabric)
            .refused()
            .contains("StartDevice")
    );
    assert!(
        against(&format!("{titles}a,1,b,2"), &fabric)
            .refused()
            .contains("another fabric")
    );
}

#[test]
fn the_report_fits_a_screen_unless_all_is_asked_for() {
    let cables = slowed(three_tiers(), "2x HDR", |it| {
        it.port == 1 && it.switch.ends_with('0')
    });
    let short = topo_with("fabric -", &dump(&cables)).ok();
    assert!(
        short.lines().count() <= 30 && short.contains("4 more"),
        "{short}"
    );
    let all = topo_with("fabric - --all", &dump(&cables)).ok();
    assert_eq!(all.matches("link-slow").count(), 9);
}

#[test]
fn names_stay_text_in_the_work_list_and_the_host_list() {
    let text = sample("iblinkinfo.txt").replace("gpu03", "=cmd");
    let list = topo_with("fabric - --format csv", &text).ok();
    assert!(
        list.lines().count() == 5 && list.contains("link-slow,'=cmd,mlx5_0,leaf1,3,"),
        "{list}"
    );
    let hosts = topo_with("fabric - --format hosts", &text);
    assert!(hosts.err.contains("=cmd"));
    assert_eq!(hosts.ok(), "gpu02\n");
}

#[test]
fn the_rules_survive_any_lost_line() {
    let text = sample("ibnetdiscover-p.txt");
    for line in text.lines() {
        let report = json_with(
            "fabric - --plan tests/fabrics/cables.csv",
            &text.replace(line, ""),
        );
        assert_eq!([&report["links"], &report["plan"]["matching"]], [13, 13]);
    }
}
