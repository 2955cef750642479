//! What a buyer reads: the headline, advice, faults, and quotes side by side.

mod common;

use common::*;

/// Four cards without peer-to-peer, and the board's own 2 × 10GbE.
fn desk() -> String {
    let devices = "[[cpu]]\nid = 'cpu0'\npart = 'epyc-9654'\n\
                   [[gpu]]\nid = 'gpu[0-3]'\npart = 'rtx-5090'\n\
                   [[nic]]\nid = 'nic0'\nports = 2\nspeed = '10G'\n";
    let gpus = link("gpu[0-3]", "cpu0", "type = 'PCIe 5.0 x16'");
    let nic = link("nic0", "cpu0", "type = 'PCIe 3.0 x4'");
    format!("{devices}{gpus}{nic}")
}

const TAPERED: &str = "[[node]]\nid = 'n[0-127]'\ntopology = 'dgx-h100'\n\
                       [network]\nlayout = 'rail'\nswitch = 'qm9700'\noversubscription = 2";

/// With single spaces, however it was wrapped.
fn read(line: &str, input: &str) -> String {
    let run = topo_with(line, input);
    assert!(run.status < 2, "{}", run.err);
    common::unwrapped(&run.out)
}

#[track_caller]
fn assert_says(line: &str, input: &str, phrases: &[&str]) {
    let text = read(line, input);
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}

#[test]
fn every_kind_of_system_has_a_limit_inside_its_domain_and_one_beyond() {
    let racks = "[[node]]\nid = 'r[0-1]'\ntopology = 'gb200-nvl72'";
    let (pair, network) = ("gpu_to_gpu", "gpu_to_network_all");
    for (system, input, domain, gpus, inside, beyond) in [
        ("hgx-h100", "", "node", 8, pair, network),
        ("mi300x", "", "node", 8, pair, network),
        ("l40s-2-2-8", "", "node-without-fabric", 8, pair, network),
        (
            "power9-ac922",
            "",
            "part-of-node",
            2,
            "gpu_to_gpu_best",
            network,
        ),
        ("gh200", "", "one-gpu", 1, "gpu_memory_bandwidth", network),
        ("gb200-nvl72", "", "several-nodes", 72, pair, network),
        ("-", racks, "several-nodes", 72, pair, network),
        ("superpod-h100", "", "node", 8, pair, network),
        ("-", TAPERED, "node", 8, pair, "all_to_all"),
    ] {
        let limits = &json_with(&format!("analyze {system}"), input)["limits"];
        assert_eq!(limits["domain"], domain, "{system}");
        assert_eq!(limits["domain_gpus"], gpus, "{system}");
        assert_eq!(limits["inside"]["metric"], inside, "{system}");
        assert_eq!(limits["beyond"]["metric"], beyond, "{system}");
    }
    let limited_by = |system, input| json_with(system, input)["limited_by"]["metric"].clone();
    assert_ne!(limited_by("analyze gb200-nvl72", ""), network);
    assert_eq!(limited_by("analyze -", racks), network);
}

#[test]
fn the_headline_words_each_limit() {
    let mesh = [
        "xGMI domain (8 GPUs)",
        "64 GB/s one-way for any pair",
        "links give 448 GB/s",
    ];
    assert_says("analyze mi300x", "", &mesh);
    assert_says(
        "analyze gb200-nvl72",
        "",
        &["(all 72 GPUs)", "Only a job that outgrows"],
    );
    assert_says(
        "analyze power9-ac922",
        "",
        &["between the domains of a node: the link between"],
    );
    assert_says(
        "analyze -",
        &desk(),
        &["no scale-up fabric", "staged in host memory (expect"],
    );
    assert_says("analyze -", TAPERED, &["beyond it: the network's uplinks"]);
    assert_says("analyze pex89144", "", &["no compute NIC"]);
    assert!(!read("analyze -", TAPERED).contains("Faster NICs"));
}

#[test]
fn the_best_step_wastes_nothing() {
    let advice = json("advise hgx-a100");
    assert_eq!(advice["best"], "use 200 Gb/s NICs (connectx-6)");
    let last = advice["advice"].as_array().unwrap().last().unwrap();
    assert_eq!(last["verdict"], "wasteful");
    assert!(json("advise dgx-h100")["best"].is_null());
    assert_says("advise dgx-h100", "", &["No step is recommended"]);
}

#[test]
fn where_no_job_takes_the_network_it_decides_nothing() {
    let slow_nics = "gb200-nvl72 --set nic*.speed=100G";
    assert!(json(&format!("advise {slow_nics}"))["best"].is_null());
    assert!(json(&format!("advise {slow_nics} --nodes 2"))["best"].is_string());
    assert_says("faults gb200-nvl72", "", &["every GPU survives: NVSwitch"]);
}

#[test]
fn a_change_that_loses_more_than_it_gains_is_no_advice() {
    let advice = json_with("advise -", &desk());
    let mut rejected = advice["no_gain"].as_array().unwrap().iter();
    let switch = rejected
        .find(|trial| trial["verdict"] == "harmful")
        .unwrap();
    assert_near(switch, "worst_loss.ratio", 0.25);
    assert_says(
        "advise -",
        &desk(),
        &["harmful: Put each socket's GPUs", "all-reduce"],
    );
}

#[test]
fn advice_names_only_what_is_sold() {
    assert_says("advise -", &desk(), &["2 × 25 Gb/s NICs"]);
    for (system, unsold) in [
        ("dgx-h100", "connectx-9"),
        (
            "hgx-h100 --set nic*.speed=800G --set network.speed=800G",
            "1600",
        ),
        (
            "hgx-h100 --set nic*.part=efa-v2 --set nic*.protocol=efa",
            "connectx",
        ),
        (
            "hgx-a100 --set nic*.protocol=infiniband --set nic*.speed=10G",
            "-lx",
        ),
    ] {
        let advice = json(&format!("advise {system}")).to_string();
        assert!(!advice.contains(unsold), "{system}: {advice}");
    }
}

#[test]
fn a_switch_that_caps_the_nics_is_replaced_by_one_for_the_same_network() {
    let cluster = |node: &str, switch: &str| {
        format!("advise {node} --nodes 16 --set network.layout=rail --set network.switch={switch}")
    };
    let best = |line: String| json(&line)["best"].clone();
    assert_eq!(
        best(cluster("hgx-h100", "qm8700")),
        "use 400 Gb/s switch ports (qm9700)"
    );
    assert_eq!(
        best(cluster("hgx-h100 --set nic*.part=connectx-6", "qm8700")),
        "use 400 Gb/s NICs (connectx-7), and use 400 Gb/s switch ports (qm9700)"
    );
    let text = read(&cluster("dgx-h100", "qm9700"), "");
    assert!(text.contains("(q3400)"), "{text}");
    for needless in ["sn5600", "no gain"] {
        assert!(!text.contains(needless), "{text}");
    }
}

#[test]
fn a_soldered_nic_is_not_swapped() {
    assert!(!read("advise dgx-spark", "").contains("NICs"));
    let on_a_card = "advise dgx-spark --set nic0.soldered=false";
    assert_says(on_a_card, "", &["NICs (connectx-8)"]);
}

#[test]
fn with_prices_a_change_shows_its_gain_for_the_money() {
    let folder = tempfile::tempdir().unwrap();
    let prices = "[price]\nconnectx-5-ex = 500\nconnectx-6 = 1000";
    std::fs::write(folder.path().join("prices.toml"), prices).unwrap();
    // The stated total does not move with the NICs, and must not make them free.
    let quote = "extends = 'hgx-a100'\nprice = 150000\nset = ['nic*.part=connectx-5-ex']";
    let run = |flags| {
        let line = format!("advise - --prices prices.toml {flags}");
        topo_in(folder.path(), &line, quote.as_bytes()).ok()
    };
    let advice: serde_json::Value = serde_json::from_str(&run("--json")).unwrap();
    assert_near(&advice, "advice.0.extra_price", 8.0 * 500.0);
    assert_near(&advice, "advice.0.percent_per_1000", 25.0);
    assert!(at(&advice, "advice.1.extra_price").is_null());
    let text = run("");
    assert!(text.contains("+25%") && text.contains("unknown"), "{text}");
}

#[test]
fn a_step_is_printed_as_a_file() {
    let file = topo("advise hgx-a100 --step 1").ok();
    assert_near(
        &json_with("analyze -", &file),
        "metrics.gpu_to_network.one_way.nominal",
        25.0,
    );
    assert!(
        topo("advise hgx-a100 --step 99")
            .refused()
            .contains("no step 99")
    );
}

#[test]
fn advice_and_faults_read_as_recorded() {
    insta::assert_snapshot!("advise", topo("advise hgx-a100").ok());
    insta::assert_snapshot!("faults", topo("faults hgx-a100").ok());
}

#[test]
fn failures_share_a_row_only_if_they_cut_the_same_way() {
    assert_says(
        "faults dgx-spark",
        "",
        &["from the host", "from the network"],
    );
}

#[test]
fn a_nic_on_its_gpus_own_switch_is_not_moved() {
    assert!(!read("advise gb300-tray", "").contains("Move"));
}

#[test]
fn a_diff_leads_with_what_decides() {
    let mesh = [
        "less for scale-up (0.996×)",
        "the slowest pair gets 64 instead of 450",
    ];
    assert_says("diff hgx-h100 mi300x", "", &mesh);
    assert_says(
        "diff superpod-h100 -",
        TAPERED,
        &["less bandwidth per GPU than superpod-h100 for all-to-all"],
    );
    assert_says(
        "diff l40s-2-2-8 hgx-h100",
        "",
        &["l40s-2-2-8 has no scale-up fabric"],
    );
    let against_a_lone_gpu = common::topo("diff gh200 gb200-tray").ok();
    assert!(!against_a_lone_gpu.contains("links give"));
    assert_says(
        "diff dgx-b200 gb200-nvl72",
        "",
        &["holds 72 GPUs instead of 8"],
    );
    assert_says("diff dgx-h100 dgx-b200", "", &["at 1.4× the wall power"]);
}

#[test]
fn hardware_rows_read_as_they_are_said() {
    assert_says(
        "diff hgx-h100 mi300x",
        "",
        &["CPU–CPU links 4 × UPI 16 GT/s"],
    );
    let changes = json("diff hgx-h100 mi300x")["changes"].to_string();
    assert!(
        changes.contains("8 GPUs with 18 × NVLink 4 to switches"),
        "{changes}"
    );
    let odd = json("diff hgx-h100 --set nic3.speed=200G")["changes"].to_string();
    assert!(
        odd.contains("400 Gb/s on 7 NICs; 200 Gb/s on 1 NIC (nic3)"),
        "{odd}"
    );
}

#[test]
fn quotes_are_checked_in_one_table() {
    let run = topo("check hgx-a100 dgx-h100 l40s-2-2-8 --spec docs/examples/training-node.toml");
    assert_eq!(run.status, 1);
    insta::assert_snapshot!("quotes", run.out);
}

#[test]
fn the_cheapest_quote_is_named_only_among_those_that_pass_with_known_prices() {
    let folder = tempfile::tempdir().unwrap();
    for (name, system, price) in [
        ("a", "hgx-a100", 100),
        ("b", "hgx-h100", 300),
        ("c", "mi300x", 200),
    ] {
        let quote = format!("extends = '{system}'\nprice = {price}");
        std::fs::write(folder.path().join(format!("{name}.toml")), quote).unwrap();
    }
    let check = |more| {
        let line =
            format!("check a.toml b.toml c.toml {more} --require 'scale_up >= 400 GB/s one-way'");
        topo_in(folder.path(), &line, b"").out
    };
    let text = check("");
    assert!(
        text.contains("The cheapest that passes: c.toml, at 200."),
        "{text}"
    );
    assert!(!check("dgx-h100").contains("cheapest"));
}
