//! `diff` says "same" for equal graphs under any names, and for no others.

mod common;

use std::fs;

use common::*;
use itertools::Itertools;

const RING: &[(u32, u32)] = &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)];
const TRIANGLES: &[(u32, u32)] = &[(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)];
const RUNGS: &[(u32, u32)] = &[(0, 3), (1, 4), (2, 5)];

/// Six GPUs on one CPU, with an NVLink between each of these pairs.
fn mesh(pairs: &[(u32, u32)]) -> String {
    let pairs = pairs.iter().map(|(a, b)| format!("['gpu{a}', 'gpu{b}']"));
    let nvlinks = format!(
        "[[link]]\ntype = 'NVLink 3'\npairs = [{}]\n",
        pairs.format(", ")
    );
    workstation("gpu[0-5]", "") + &nvlinks
}

/// The exit status of `diff --exit-code` and what it lists as changed.
fn compare(one: &str, other: &str, flags: &str) -> (i32, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("one.toml"), one).unwrap();
    fs::write(folder.path().join("other.toml"), other).unwrap();
    let line = format!("diff one.toml other.toml --exit-code --json {flags}");
    let run = topo_in(folder.path(), &line, b"");
    let report: serde_json::Value = serde_json::from_str(&run.out).expect(&run.err);
    assert_eq!(report["undecided"], serde_json::json!([]));
    let changes = report["changes"].as_array().unwrap().iter();
    let subjects = changes.map(|change| change["what"].as_str().unwrap().to_owned());
    (run.status, subjects.collect())
}

#[track_caller]
fn assert_same(one: &str, other: &str) {
    assert_eq!(compare(one, other, ""), (0, Vec::new()));
}

#[track_caller]
fn assert_wiring_differs(one: &str, other: &str, flags: &str) {
    assert_eq!(compare(one, other, flags), (1, vec!["wiring".to_owned()]));
}

#[test]
fn a_ring_of_six_is_not_two_triangles() {
    assert_wiring_differs(&mesh(RING), &mesh(TRIANGLES), "");
    let nic = "[[nic]]\nid = 'nic0'\nspeed = '100G'\n".to_owned()
        + &link("nic0", "cpu0", "type = 'PCIe 4.0 x16'");
    assert_wiring_differs(
        &(mesh(RING) + &nic),
        &(mesh(TRIANGLES) + &nic),
        "--nodes 50",
    );
}

#[test]
fn a_complete_bipartite_mesh_is_not_a_prism() {
    let bipartite = mesh(&[RING, RUNGS].concat());
    let prism = mesh(&[TRIANGLES, RUNGS].concat());
    assert_wiring_differs(&bipartite, &prism, "");
}

#[test]
fn names_and_order_make_no_difference() {
    let another_ring = mesh(&[(4, 1), (0, 2), (3, 5), (2, 4), (5, 0), (1, 3)]);
    assert_same(&mesh(RING), &another_ring.replace("'gpu", "'card"));
}

#[test]
fn it_matters_which_links_share_a_numa_node_and_not_what_it_is_called() {
    let machine = |first: &str, second: &str, numbers: [u32; 2]| {
        let slots = |gpus, numa| {
            link(
                gpus,
                "cpu0",
                &format!("type = 'PCIe 4.0 x16'\nnuma = {numa}"),
            )
        };
        let devices = "[[cpu]]\nid = 'cpu0'\n[[gpu]]\nid = 'gpu[0-3]'\n".to_owned();
        devices + &slots(first, numbers[0]) + &slots(second, numbers[1])
    };
    let even = machine("gpu[0-1]", "gpu[2-3]", [0, 1]);
    assert_same(&even, &machine("gpu[0,2]", "gpu[1,3]", [3, 2]));
    assert_wiring_differs(&even, &machine("gpu0", "gpu[1-3]", [0, 1]), "");
}

/// 128 DGX H100 on rails, written cable by cable. `place` gives the position of each node's NIC.
fn rails(prefix: &str, place: impl Fn(u32, u32) -> u32) -> String {
    let mut text = format!(
        "[[node]]\nid = '{prefix}n[0-127]'\ntopology = 'dgx-h100'\n\
         [[network_switch]]\nid = '{prefix}leaf[0-31]'\npart = 'qm9700'\n\
         [[network_switch]]\nid = '{prefix}spine[0-15]'\npart = 'qm9700'\n"
    );
    let cables = (0..128).cartesian_product(0..8).map(|(node, rail)| {
        let leaf = place(node, rail) / 32 * 8 + rail;
        format!("['{prefix}n{node}/nic{rail}', '{prefix}leaf{leaf}']")
    });
    text += &format!(
        "[[link]]\ntype = 'NDR'\npairs = [{}]\n",
        cables.format(", ")
    );
    let (leaves, spines) = (
        format!("{prefix}leaf[0-31]"),
        format!("{prefix}spine[0-15]"),
    );
    text + &link(&leaves, &spines, "type = 'NDR'\npattern = 'all'\ncount = 2")
}

#[test]
fn large_clusters_are_decided() {
    let report = json("diff superpod-h100 superpod-h100");
    assert_eq!(report["groups"].as_array().unwrap().len(), 1);

    let in_order = rails("", |node, _| node);
    assert_same(&in_order, &rails("x", |node, _| node * 37 % 128));
    let two_cables_swapped = rails("", |node, rail| match (node, rail) {
        (0, 3) => 127,
        (127, 3) => 0,
        _ => node,
    });
    assert_wiring_differs(&in_order, &two_cables_swapped, "");
}

const MATRIX: &str = include_str!("captures/smi-topo.txt");
const IBSTAT: &str = include_str!("captures/ibstat.txt");
const LSPCI: &str = include_str!("captures/lspci-vvv.txt");

#[track_caller]
fn assert_differs_in(one: &str, other: &str, what: &str) {
    for (before, after) in [(one, other), (other, one)] {
        let (status, changes) = compare(before, after, "");
        assert!(
            status == 1 && changes.iter().any(|change| change == what),
            "{changes:?}"
        );
    }
}

fn imported(capture: &str) -> String {
    topo_with("import -", capture).ok()
}

#[test]
fn all_views_of_one_machine_match() {
    let views = "hwloc.xml ibstat.txt lspci-tv.txt lspci-vvv.txt nccl.xml nvlink-s.txt smi-q.xml smi-topo.txt";
    let files = views
        .split(' ')
        .map(|view| format!("tests/captures/{view}"));
    let text = topo(&format!("diff {} --exit-code", files.format(" "))).ok();
    assert!(text.contains("Not compared within a group") && !text.contains("same hardware"));
}

#[test]
fn the_state_rate_and_mode_of_a_port_are_compared() {
    let node = |ports: &str| format!("{MATRIX}\n{ports}");
    let down = IBSTAT.replacen("Active", "Down", 1);
    for (other, what) in [
        (&down, "NIC port state"),
        (&IBSTAT.replacen("Rate: 200", "Rate: 100", 1), "NIC speed"),
        (&IBSTAT.replace("InfiniBand", "Ethernet"), "NIC protocol"),
    ] {
        assert_differs_in(&node(IBSTAT), &node(other), what);
        assert_differs_in(IBSTAT, other, what);
        assert_same(MATRIX, &node(other));
    }
    // The rate of the port that is down is not shown, which hides nothing about the other.
    let down_and_slow = down.replace("Rate: 200", "Rate: 100");
    assert_differs_in(&node(&down), &node(&down_and_slow), "NIC speed");
    assert_differs_in(
        &node(&down),
        &down_and_slow,
        "NIC speed, where the ports are up",
    );
}

#[test]
fn what_is_broken_is_not_what_was_never_fitted() {
    let edited = |edit: &str| format!("extends = 'dgx-h100'\n{edit}");
    for (part, what) in [
        ("nvme0", "failed NVMe drives"),
        ("gpu0:nvswitch0", "GPU–NVSwitch links that are down"),
    ] {
        let [failed, removed] =
            ["fail", "remove"].map(|action| edited(&format!("{action} = ['{part}']")));
        assert_differs_in(&failed, &removed, what);
    }
    for (part, what) in [
        ("n5", "failed nodes"),
        ("spine0", "failed network switches"),
    ] {
        let [failed, removed] = ["fail", "remove"]
            .map(|action| format!("extends = 'superpod-h100'\n{action} = ['{part}']"));
        assert_differs_in(&failed, &removed, what);
    }
    let slot = |keys| workstation("gpu0", "").replace("type = 'PCIe 4.0 x16'", keys);
    assert_differs_in(
        &slot("type = 'PCIe 4.0 x8'"),
        &slot("type = 'PCIe 4.0 x16'\ntrained = 'PCIe 4.0 x8'"),
        "GPU–CPU links that trained low",
    );
}

#[test]
fn a_capture_may_list_more_drives_than_a_design_but_not_fewer() {
    let with_drives = |header: &str, ids: &str| {
        let drives =
            format!("[[nvme]]\nid = '{ids}'\n") + &link(ids, "cpu0", "type = 'PCIe 4.0 x4'");
        format!("{header}\n{}{drives}", workstation("gpu[0-1]", ""))
    };
    let design = with_drives("", "nvme[0-3]");
    let [fewer, more] = ["nvme[0-2]", "nvme[0-4]"].map(|ids| with_drives("captured = true", ids));
    assert_same(&design, &more);
    assert_differs_in(&design, &fewer, "NVMe drives");
    assert_differs_in(&more, &fewer, "NVMe drives");
    assert_same(
        &design,
        &with_drives("captured = true\npartial = true", "nvme0"),
    );
}

#[test]
fn the_wiring_of_a_capture_is_compared() {
    let matrix = |pairs: &[(u32, u32)]| {
        let cell = |a: u32, b: u32| match a == b {
            true => "X",
            false if pairs.contains(&(a, b)) || pairs.contains(&(b, a)) => "NV1",
            false => "NODE",
        };
        let row = |a| {
            format!(
                "GPU{a}\t{}\t0-15\t0\n",
                (0..6).map(|b| cell(a, b)).join("\t")
            )
        };
        let columns = (0..6).map(|gpu| format!("GPU{gpu}")).join("\t");
        format!(
            "\t{columns}\tCPU Affinity\tNUMA Affinity\n{}",
            (0..6).map(row).join("")
        )
    };
    let another_ring = [(4, 1), (0, 2), (3, 5), (2, 4), (5, 0), (1, 3)];
    assert_same(&matrix(RING), &matrix(&another_ring));
    assert_same(&mesh(RING), &matrix(&another_ring));
    assert_wiring_differs(&matrix(RING), &matrix(TRIANGLES), "");
    assert_wiring_differs(&mesh(RING), &matrix(TRIANGLES), "");
}

#[test]
fn distances_are_held_against_a_whole_tree() {
    let both_nics_on_one_switch = imported(LSPCI).replace(
        "from = \"nic[0-1]\"\nto = \"sw[0-1]\"",
        "from = \"nic[0-1]\"\nto = \"sw0\"",
    );
    assert_same(MATRIX, &imported(LSPCI));
    let without_nics = imported(LSPCI).replace(
        "captured = true",
        "captured = true\npartial = true\nremove = ['nic*']",
    );
    assert_same(LSPCI, &without_nics);
    assert_wiring_differs(MATRIX, &both_nics_on_one_switch, "");
}

#[test]
fn it_matters_whether_two_faults_are_on_one_switch() {
    let with_slow = |nic: &str| {
        let edits = ["gpu0:sw0", nic].map(|link| format!("'{link}.trained=PCIe 4.0 x8'"));
        format!(
            "extends = 'hgx-h100'\ncaptured = true\nset = [{}]",
            edits.join(", ")
        )
    };
    assert_same(&with_slow("nic1:sw1"), &with_slow("nic2:sw2"));
    assert_wiring_differs(&with_slow("nic0:sw0"), &with_slow("nic1:sw1"), "");
}

#[test]
fn a_system_that_shows_less_does_not_join_two_that_differ() {
    let folder = tempfile::tempdir().unwrap();
    let slow = IBSTAT.replacen("Rate: 200", "Rate: 100", 1);
    for (name, ports) in [
        ("blind", ""),
        ("good", IBSTAT),
        ("twin", IBSTAT),
        ("slow", &slow),
    ] {
        fs::write(folder.path().join(name), format!("{MATRIX}\n{ports}")).unwrap();
    }
    for order in ["blind", "good", "twin", "slow"]
        .into_iter()
        .permutations(4)
    {
        let run = topo_in(
            folder.path(),
            &format!("diff {} --exit-code --json", order.join(" ")),
            b"",
        );
        let report: serde_json::Value = serde_json::from_str(&run.out).expect(&run.err);
        assert_eq!(
            (run.status, &report["differs"]),
            (1, &true.into()),
            "{order:?}"
        );
        assert_eq!(
            at(&report, "groups.1"),
            &serde_json::json!(["slow"]),
            "{order:?}"
        );
        assert_eq!(at(&report, "between_groups.0.changes.0.what"), "NIC speed");
        assert!(
            report["not_compared_in_groups"]
                .to_string()
                .contains("NIC speed")
        );
    }
}

#[test]
fn what_is_assumed_of_one_device_hides_no_change_of_another() {
    let edited = |edits: &[&str]| format!("extends = 'hgx-h100'\nset = {edits:?}");
    let slow = |gpu: u32| format!("gpu{gpu}:sw{gpu}.type=PCIe 3.0 x4");
    let (link, what) = ("gpu0:sw0.assumed=true", "GPU–PCIe switch links");
    assert_differs_in(&edited(&[link]), &edited(&[link, &slow(1)]), what);
    assert_differs_in(&edited(&[link]), &edited(&[&slow(1)]), what);
    assert_same(&edited(&[link]), &edited(&[&slow(0)]));

    let device = "gpu0.assumed=true";
    let less_memory = edited(&[device, "gpu1.memory=40 GB"]);
    assert_differs_in(&edited(&[device]), &less_memory, "GPU memory");

    let with_slow_nic = |nic: &str| edited(&[link, &slow(1), &format!("{nic}.speed=100G")]);
    assert_wiring_differs(&with_slow_nic("nic1"), &with_slow_nic("nic2"), "");
}

#[test]
fn the_nvswitches_of_a_pci_listing_are_counted() {
    let listed = |set: &str| {
        let machine = workstation(
            "gpu[0-7]",
            &format!("part = 'h100-sxm'\nfabric = 'unknown'\n{set}"),
        );
        format!("captured = true\n{machine}")
    };
    let whole = listed("board_switches = 4");
    for fewer in ["board_switches = 3", ""] {
        for good in [&whole, "extends = 'hgx-h100'"] {
            assert_differs_in(good, &listed(fewer), "NVSwitches on the GPUs' board");
        }
    }
}

#[test]
fn cables_that_go_to_another_switch_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let in_order = rails("", |node, _| node);
    let swapped = in_order
        .replace("['n3/nic0', 'leaf0']", "['n3/nic0', 'leaf1']")
        .replace("['n3/nic1', 'leaf1']", "['n3/nic1', 'leaf0']");
    fs::write(folder.path().join("one.toml"), in_order).unwrap();
    let text = topo_in(folder.path(), "diff one.toml -", swapped.as_bytes()).ok();
    assert!(text.contains("n3/nic0 leaf0 → leaf1"), "{text}");
}

#[test]
fn what_an_order_leaves_open_is_no_difference_from_the_delivery() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line: &str, input: &str| common::topo_in(folder.path(), line, input.as_bytes());
    let captures = ["lspci", "matrix", "ibstat"]
        .map(|name| common::file(&format!("docs/examples/delivery/gpu03/{name}.txt")))
        .map(|path| std::fs::read_to_string(path).unwrap());
    run("import - -o delivered.toml", &captures.concat()).ok();
    let differences = |order: &str| run("diff - delivered.toml --json", order).ok();
    let changes = |order: &str| {
        let report: serde_json::Value = serde_json::from_str(&differences(order)).unwrap();
        report["changes"].to_string()
    };
    let open = "extends = 'hgx-h200'\n";
    assert!(!changes(open).contains("protocol"));
    let stated = format!("{open}set = ['storage*.protocol=infiniband']");
    assert!(changes(&stated).contains("storage NIC protocol"));
}
