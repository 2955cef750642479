//! Collectives, clusters and placement.

mod common;

use common::*;

fn cluster(nodes: usize, network: &str) -> String {
    format!(
        "[[node]]\nid = 'n[0-{}]'\ntopology = 'dgx-h100'\n[network]\nswitch = 'qm9700'\n{network}",
        nodes - 1
    )
}

#[test]
fn a_figure_that_was_not_searched_in_full_says_so() {
    let uneven = "analyze superpod-h100 --set network.oversubscription=2 --fail n5/nic3";
    let report = json(uneven);
    assert_eq!(report["metrics"]["bisection"]["bound"], "upper");
    assert!(at(&report, "metrics.host_to_gpu.bound").is_null());
    assert!(at(&report, "metrics.gpu_count.bound").is_null());
    let text = topo(uneven).ok();
    let row = text.lines().find(|line| line.contains("Bisection"));
    assert!(row.unwrap().contains('≤'), "{text}");
    assert!(topo(uneven).prose().contains("≤ marks"), "{text}");
}

#[test]
fn regular_networks_and_switched_racks_get_exact_figures() {
    for system in [
        "hgx-a100",
        "superpod-h100",
        "superpod-h100 --fail n5/nic3",
        "superpod-h100 --set network.oversubscription=2",
        "dgx-h100 --nodes 33",
        "l40s-2-2-4 --nodes 40",
        "gb200-nvl72",
        "gb200-nvl72 --fail n3/gpu1:nvswitch4",
        "gb200-nvl72 --nodes 4",
        "nvlink-switch-256",
    ] {
        let text = topo(&format!("analyze {system}")).ok();
        assert!(!text.contains(['≤', '≥', '≈']), "{system}: {text}");
    }
}

#[test]
fn ceilings_and_algorithms_have_their_known_values() {
    assert_figures(&[
        ("collective dgx-1-p100 all-gather", "ceiling", 80.0),
        ("collective dgx-1-p100 all-to-all", "ceiling", 35.0),
        ("collective dgx-1-v100 all-to-all", "ceiling", 65.625),
        ("collective dgx-1-v100 all-reduce", "busbw.nominal", 150.0),
        (
            "collective mi300x all-gather --gpus gpu[0-3]",
            "ceiling",
            192.0,
        ),
        ("collective dgx-a100 all-reduce", "ceiling", 300.0),
        ("collective dgx-a100 all-gather --nodes 2", "ceiling", 332.0),
        (
            "collective dgx-a100 all-gather --nodes 32",
            "ceiling",
            205.65,
        ),
        (
            "collective dgx-a100 all-to-all --nodes 2",
            "ceiling",
            46.875,
        ),
        ("collective dgx-h100 all-reduce", "ceiling", 787.5),
        ("collective dgx-h100 all-reduce", "busbw.nominal", 700.0),
        (
            "collective dgx-h100 all-reduce --nodes 2 --algorithm nvls",
            "busbw.nominal",
            750.0,
        ),
        (
            "collective dgx-h100 broadcast --nodes 8 --fail n5/nic3",
            "busbw.nominal",
            350.0,
        ),
        ("collective l40s-2-2-4 all-reduce", "busbw.nominal", 25.0),
        (
            "collective pcie-gen3-4gpu all-reduce --set gpu*.p2p=false",
            "busbw.nominal",
            4.0,
        ),
        (
            "convert '250 GB/s' --algbw all-reduce --ranks 8",
            "busbw.nominal",
            437.5,
        ),
        (
            "analyze hgx-a100 --nodes 4",
            "metrics.bisection.one_way.nominal",
            200.0,
        ),
        (
            "analyze nvlink-switch-256",
            "metrics.bisection.bidirectional.nominal",
            57600.0,
        ),
        (
            "analyze gb200-nvl72",
            "metrics.node_to_node.one_way.nominal",
            900.0,
        ),
        (
            "analyze superpod-h100",
            "metrics.bisection.one_way.nominal",
            25600.0,
        ),
        (
            "analyze superpod-h100 --fail spine3",
            "metrics.bisection.one_way.nominal",
            24000.0,
        ),
        (
            "analyze gb200-nvl72 --nodes 2",
            "metrics.node_to_node.one_way.nominal",
            50.0,
        ),
    ]);
}

#[test]
fn a_small_message_is_slowed_by_latency() {
    let busbw = |size: &str| {
        at(
            &json(&format!("collective dgx-h100 all-reduce --size {size}")),
            "busbw.expected",
        )
        .as_f64()
        .unwrap()
    };
    assert!(busbw("1KiB") < 1.0 && busbw("32MiB") < 0.9 * busbw("8GiB") && busbw("8GiB") > 470.0);
}

#[test]
fn another_rail_is_reached_through_the_spine() {
    let crosses_spine = |to: &str| {
        topo(&format!("path superpod-h100 n0/gpu0 {to}"))
            .ok()
            .contains("spine")
    };
    assert!(crosses_spine("n1/gpu1") && !crosses_spine("n1/gpu0"));
}

#[test]
fn a_generated_network_counts_its_switches_and_names_the_tier_that_limits() {
    let switches = |nodes| {
        json_with("analyze -", &cluster(nodes, "layout = 'rail'"))["network"]["tiers"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tier| tier["switches"].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [switches(128), switches(512)],
        [vec![32, 16], vec![128, 128, 64]]
    );
    let tapered = cluster(96, "layout = 'rail'\noversubscription = 3");
    assert_near(
        &json_with("analyze -", &tapered),
        "metrics.bisection.one_way.nominal",
        6400.0,
    );
    insta::assert_snapshot!(topo_with("analyze -", &tapered).ok());
}

#[test]
fn nodes_may_be_mixed_and_wired_by_hand() {
    let nodes = "[[node]]\nid = 'old'\ntopology = 'hgx-a100'\n[[node]]\nid = 'new'\ntopology = 'hgx-h100'\n".to_owned();
    let switched = nodes.clone()
        + "[[network_switch]]\nid = 'tor[0-1]'\nports = 8\n"
        + &link("old/nic[0-7]", "tor0", "")
        + &link("new/nic[0-7]", "tor1", "")
        + &link("tor0", "tor1", "type = 'NDR'");
    let report = json_with("analyze -", &switched);
    assert_near(&report, "metrics.gpu_to_gpu.one_way.nominal", 300.0);
    // On two nodes the tree prints 15/8 of the one cable between the switches.
    assert_near(&report, "metrics.all_reduce.busbw.nominal", 93.75);
    assert_eq!(rules(&report)[0], "ports-exceeded");
    let back_to_back = nodes + &link("old/nic[0-7]", "new/nic[0-7]", "");
    assert_near(
        &json_with("path - old/gpu2 new/gpu2", &back_to_back),
        "one_way.nominal",
        12.5,
    );
}

#[test]
fn placement_finds_the_best_and_the_worst_set() {
    let report = json("place dgx-1-v100 --count 2");
    assert_eq!(at(&report, "best.environment.CUDA_VISIBLE_DEVICES"), "0,3");
    assert_near(&report, "best.busbw.nominal", 50.0);
    assert!(at(&report, "worst.busbw.nominal").as_f64().unwrap() <= 16.0);
    insta::assert_snapshot!(
        topo("place dgx-1-v100 --count 4").ok()
            + &topo("collective dgx-a100 all-gather --nodes 4").ok()
    );
}

#[test]
fn placement_avoids_a_gpu_whose_nic_is_dead() {
    assert!(
        !at(&json("place dgx-h100 --count 2 --fail nic0"), "best.gpus")
            .to_string()
            .contains("gpu0")
    );
}

#[test]
fn a_ceiling_from_unequal_nodes_names_them_all() {
    let report = json("collective dgx-h100 all-reduce --nodes 4 --fail n1/nic3");
    assert_eq!(report["ceiling_cut"], "the ports of all 4 nodes together");
}

#[test]
fn nodes_cabled_back_to_back_change_rails_over_nvlink() {
    let pair = "[[node]]\nid = 'n[0-1]'\ntopology = 'hgx-h100'\n".to_owned()
        + &common::link("n0/nic[0-7]", "n1/nic[0-7]", "type = 'NDR'");
    common::assert_near(
        &common::json_with("analyze -", &pair),
        "metrics.node_to_node.one_way.nominal",
        50.0,
    );
    assert!(
        !common::topo_with("analyze -", &pair)
            .ok()
            .contains("16 × 400")
    );
}

#[test]
fn channels_leave_out_a_slow_port_and_wait_for_a_link_that_trained_low() {
    let low = "trained=PCIe 5.0 x4";
    for (system, edit, busbw) in [
        ("dgx-h100", "n1/nic3.speed=100Gbps", 7.0 * 50.0),
        ("dgx-h100", "n1/nic3.speed=200Gbps", 15.0 * 25.0),
        ("dgx-h100", "n1/nic[0-6].speed=100Gbps", 9.0 * 12.5),
        ("dgx-h100", &format!("n1/nic3:n1/sw3.{low}"), 8.0 * 16.0),
        ("dgx-h100", &format!("n1/gpu3:n1/sw3.{low}"), 8.0 * 16.0),
        (
            "dgx-h100",
            "n1/nic3:n1/sw3.type=PCIe 5.0 x4",
            7.0 * 50.0 + 16.0,
        ),
        ("hgx-a100", "n1/nic3:n1/sw1.trained=PCIe 4.0 x8", 8.0 * 12.5),
    ] {
        let command = format!("collective {system} broadcast --nodes 4 --set '{edit}'");
        assert_figures(&[(&command, "busbw.nominal", busbw)]);
    }
}

#[test]
fn a_dead_nic_lifts_no_nominal_figure() {
    let [whole, damaged] = ["", "--fail nic0"].map(|it| json(&format!("analyze l40s-2-2-8 {it}")));
    for metric in ["all_reduce", "all_gather", "all_to_all"] {
        let path = format!("metrics.{metric}.busbw.nominal");
        assert!(
            at(&damaged, &path).as_f64() <= at(&whole, &path).as_f64(),
            "{metric}"
        );
    }
}

#[test]
fn sendrecv_gets_one_pairs_links_or_one_port() {
    assert_figures(&[
        ("collective hgx-h100 sendrecv", "busbw.nominal", 450.0),
        ("collective mi300x sendrecv", "busbw.nominal", 64.0),
        ("collective gb200-nvl72 sendrecv", "busbw.nominal", 900.0),
        (
            "collective dgx-h100 sendrecv --nodes 2",
            "busbw.nominal",
            50.0,
        ),
    ]);
}

#[test]
fn a_gpu_without_a_way_to_its_host_stops_a_collective() {
    assert_figures(&[
        (
            "collective hgx-h100 all-reduce --fail gpu0:sw0",
            "busbw.nominal",
            0.0,
        ),
        (
            "collective hgx-h100 broadcast --fail gpu0:sw0 --gpus gpu[1-7]",
            "busbw.nominal",
            450.0,
        ),
    ]);
}

#[test]
fn a_cable_that_bypasses_the_spine_leaves_collectives_a_bound() {
    let mut text = "[[node]]\nid = 'n[0-1]'\ntopology = 'dgx-h100'\n".to_owned();
    text += "[[network_switch]]\nid = 's[0-2]'\n";
    text += &link("n0/nic[0-7]", "s0", "type = 'NDR'");
    text += &link("n1/nic[0-7]", "s1", "type = 'NDR'");
    text += &link("s[0-1]", "s2", "type = 'NDR'\ncount = 8");
    let bypassed = text.clone() + &link("s0", "s1", "type = 'NDR'");
    for metric in ["all_reduce", "all_to_all"] {
        assert!(json_with("analyze -", &text)["metrics"][metric]["bound"].is_null());
        assert_eq!(
            json_with("analyze -", &bypassed)["metrics"][metric]["bound"],
            "upper"
        );
    }
}
