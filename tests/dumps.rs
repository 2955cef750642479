//! A fabric dump as a system: with `--hosts`, imported, compared, and out to Slurm.

mod common;

use common::{assert_near, json_with, topo, topo_in, topo_with};

/// One cable: its two descriptions, the port of each, and how it runs.
type Cable = (String, usize, String, usize, &'static str);

/// Two groups of four hosts. Each has a leaf for each of eight rails, with two cables to each of
/// two spines.
fn rails() -> Vec<Cable> {
    let mut cables = Vec::new();
    for (group, name) in ["a", "b"].into_iter().enumerate() {
        for rail in 0..8 {
            let leaf = format!("leaf-{name}{rail}");
            for host in 0..4 {
                let adapter = format!("gpu{:02}.lab mlx5_{rail}", group * 4 + host + 1);
                cables.push((leaf.clone(), host + 1, adapter, 1, "4x HDR"));
            }
            for uplink in 0..4 {
                let port = (group * 8 + rail) * 2 + uplink % 2 + 1;
                cables.push((
                    leaf.clone(),
                    uplink + 21,
                    format!("spine{}", uplink / 2),
                    port,
                    "4x HDR",
                ));
            }
        }
    }
    cables
}

/// As `ibnetdiscover -p` prints them.
fn dump(cables: &[Cable]) -> String {
    let mut names: Vec<&String> = cables.iter().flat_map(|it| [&it.0, &it.2]).collect();
    names.sort();
    names.dedup();
    let end = |name: &String, port: usize| {
        let lid = names.binary_search(&name).unwrap() + 1;
        let kind = if name.contains("mlx5") { "CA" } else { "SW" };
        format!("{kind} {lid} {port} {:#018x}", lid * 256)
    };
    let mut text = String::new();
    for (a, of_a, b, of_b, mode) in cables {
        let (near, far) = (end(a, *of_a), end(b, *of_b));
        text += &format!("{near} {mode} - {far} ( '{a}' - '{b}' )\n");
        text += &format!("{far} {mode} - {near} ( '{b}' - '{a}' )\n");
    }
    text
}

fn without(adapter: &str) -> String {
    let mut cables = rails();
    cables.retain(|cable| cable.2 != adapter);
    dump(&cables)
}

const BISECTION: &str = "metrics.bisection.one_way.nominal";

#[test]
fn figures_follow_the_cables() {
    let analysis = |cables: &[Cable]| json_with("analyze - --hosts dgx-h100", &dump(cables));
    let mut cables = rails();
    // The cables are slower than the cards.
    assert_near(&analysis(&cables), BISECTION, 32.0 * 25.0);
    // One of two parallel uplinks at half its width.
    cables[4].4 = "2x HDR";
    assert_near(&analysis(&cables), BISECTION, 31.5 * 25.0);
}

#[test]
fn a_missing_adapter_leaves_its_own_gap() {
    let file = topo_with("import - --hosts dgx-a100", &without("gpu02.lab mlx5_3")).ok();
    assert!(file.contains(r#""gpu02-lab/nic3","#), "{file}");
    assert!(file.contains(r#"["gpu02-lab/nic4", "leaf-a4"]"#), "{file}");
}

#[test]
fn a_host_that_is_built_with_fewer_adapters_has_them_spread_evenly() {
    let mut cables = rails();
    let is_kept = |adapter: &str| {
        let most = if adapter.starts_with("gpu01") {
            "mlx5_3"
        } else {
            "mlx5_1"
        };
        adapter
            .split_once(' ')
            .is_none_or(|(_, device)| device <= most)
    };
    cables.retain(|cable| is_kept(&cable.2));
    let file = topo_with("import - --hosts dgx-a100", &dump(&cables)).out;
    assert!(file.contains(r#"["gpu01-lab/nic6", "leaf-a3"]"#), "{file}");
    assert!(file.contains(r#"["gpu02-lab/nic4", "leaf-a1"]"#), "{file}");
}

#[test]
fn an_import_gives_the_figures_of_its_dump() {
    let text = without("gpu02.lab mlx5_3");
    for hosts in ["--hosts dgx-a100", "--hosts gpu0[1-4].lab=hgx-a100", ""] {
        let file = topo_with(&format!("import - {hosts}"), &text).ok();
        let of_the_dump = json_with(&format!("analyze - {hosts}"), &text);
        assert_eq!(
            json_with("analyze -", &file)["metrics"],
            of_the_dump["metrics"]
        );
    }
}

#[test]
fn a_service_host_gets_no_gpus_unless_it_is_named() {
    let mut cables = rails();
    cables.push(("leaf-a0".into(), 9, "login mlx5_0".into(), 1, "4x HDR"));
    let gpus = |flags: &str| {
        json_with(
            &format!("analyze - --hosts dgx-a100 {flags}"),
            &dump(&cables),
        )["metrics"]["total_gpu_count"]["value"]
            .as_f64()
    };
    assert_eq!(gpus(""), Some(64.0));
    assert_eq!(gpus("--hosts login=dgx-a100"), Some(72.0));
}

#[test]
fn hosts_that_cannot_be_are_refused() {
    for (flags, words) in [
        ("", "--hosts"),
        ("--hosts dgx*=dgx-a100", "its hosts are gpu01.lab"),
        ("--hosts dgx-a100 --hosts dgx-h100", "two systems"),
        ("--hosts gb200-nvl72", "is a cluster"),
    ] {
        let message =
            topo_with(&format!("collective - all-reduce {flags}"), &dump(&rails())).refused();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn diff_names_the_cable_that_went() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("before.txt"), dump(&rails())).unwrap();
    let after = without("gpu02.lab mlx5_3");
    let report = topo_in(folder.path(), "diff before.txt -", after.as_bytes()).ok();
    assert!(
        report.contains("gpu02.lab mlx5_3 to leaf-a3 port 2"),
        "{report}"
    );
}

#[test]
fn a_job_goes_under_the_fewest_leaves_and_avoids_a_faulty_host() {
    let hosts = |count: usize| {
        let line = format!("place - --hosts dgx-a100 --gpus {count}");
        json_with(&line, &without("gpu02.lab mlx5_3"))["host_list"].clone()
    };
    // The smallest group that holds it, which keeps the whole one free.
    assert_eq!(hosts(24), "gpu01.lab,gpu03.lab,gpu04.lab");
    assert_eq!(hosts(32), "gpu05.lab,gpu06.lab,gpu07.lab,gpu08.lab");
    assert!(!hosts(56).as_str().unwrap().contains("gpu02"));
    assert!(hosts(64).as_str().unwrap().contains("gpu02"));
}

#[test]
fn a_job_stays_inside_one_nvlink_rack() {
    let report = common::json("place gb200-nvl72 --nodes 3 --fail n0/n5/gpu0 --count 72");
    assert_eq!(report["host_list"], "n1-n[0-17]");
}

#[test]
fn slurm_gets_a_line_for_each_rail_group_though_a_host_lacks_a_cable() {
    let file = topo_with("export - --format slurm", &without("gpu02.lab mlx5_3")).ok();
    let lines = Vec::from_iter(file.lines().skip(1));
    assert_eq!(
        lines,
        [
            "SwitchName=group0 Nodes=gpu01.lab,gpu02.lab,gpu03.lab,gpu04.lab",
            "SwitchName=group1 Nodes=gpu05.lab,gpu06.lab,gpu07.lab,gpu08.lab",
            "SwitchName=top Switches=group[0-1]",
        ]
    );
    let racks = topo("export gb200-nvl72 --nodes 2 --format slurm").ok();
    assert!(
        racks.ends_with("Nodes=n1-n[0-17]\nBlockSizes=18\n"),
        "{racks}"
    );
}

#[test]
fn check_gives_the_cause_once_with_or_without_hosts() {
    let mut cables = rails();
    cables[0].4 = "2x HDR";
    cables.retain(|cable| cable.2 != "gpu06.lab mlx5_3");
    for hosts in ["", "--hosts dgx-a100"] {
        let report = json_with(&format!("analyze - {hosts}"), &dump(&cables));
        let mut rules = common::rules(&report);
        rules.retain(|&rule| rule != "uplink-oversubscribed");
        assert_eq!(rules, ["link-slow", "adapter-missing"]);
    }
}

#[test]
fn check_does_not_pass_a_dump_that_is_cut_short() {
    let whole = dump(&rails());
    assert_eq!(topo_with("check -", &whole).status, 0);
    let run = topo_with("check -", &whole[..whole.len() / 2 + 20]);
    assert_eq!(run.status, 1, "{}", run.err);
    assert!(
        run.out.contains("UNKNOWN") && run.out.contains("whole dump"),
        "{}",
        run.out
    );
}

#[test]
fn a_denied_rule_is_unknown_where_the_dump_hides_what_it_looks_for() {
    for (text, rule, status) in [
        (&dump(&rails())[..], "link-slow", 0),
        (&dump(&rails())[..], "cable-differs", 1),
        (include_str!("fabrics/lldp.txt"), "link-slow", 1),
        (include_str!("fabrics/lldp.txt"), "adapter-missing", 0),
        (include_str!("fabrics/tree.conf"), "uplinks-missing", 1),
    ] {
        let run = topo_with(&format!("check - --deny {rule}"), text);
        assert_eq!(run.status, status, "{rule}: {}{}", run.out, run.err);
    }
    let report = topo_with("check -", include_str!("fabrics/lldp.txt")).out;
    assert!(
        report.contains("does not show enough: link-slow."),
        "{report}"
    );
}

/// With one adapter of a storage host, and one that names no host.
fn with_strangers() -> String {
    let mut cables = rails();
    for (port, adapter) in [(9, "store1 mlx5_0"), (10, "localhost mlx5_0")] {
        cables.push(("leaf-a0".into(), port, adapter.into(), 1, "4x HDR"));
    }
    dump(&cables)
}

#[test]
fn a_service_host_is_not_the_odd_one_among_gpu_hosts() {
    let run = topo_with("check - --deny warnings", &with_strangers());
    assert_eq!(run.status, 0, "{}", run.out);
}

#[test]
fn slurm_gets_no_guid_for_a_node() {
    let file = topo_with("export - --format slurm", &with_strangers()).ok();
    assert!(file.contains("store1") && !file.contains("0x"), "{file}");
    assert!(file.contains("# Left out: 1 machine "), "{file}");
}

#[test]
fn a_host_that_lost_half_of_its_adapters_keeps_its_gpus_and_fails_the_check() {
    let mut cables = rails();
    cables.retain(|it| !it.2.starts_with("gpu02") || it.2.as_str() < "gpu02.lab mlx5_4");
    let file = topo_with("import - --hosts dgx-h100", &dump(&cables)).ok();
    assert!(file.contains(r#"["gpu02-lab/nic3", "leaf-a3"]"#), "{file}");
    let run = topo_with("check - --hosts dgx-h100 --deny warnings", &dump(&cables));
    assert!(run.status == 1 && run.out.contains("gpu02"), "{}", run.out);
}

#[test]
fn a_storage_adapter_does_not_fill_the_gap_of_a_compute_adapter() {
    let mut cables = rails();
    for cable in &mut cables {
        cable.2 = cable.2.replace("mlx5_", "mlx5_1");
    }
    for host in 1..=8 {
        let adapter = format!("gpu{host:02}.lab mlx5_1");
        cables.push(("storage".into(), host, adapter, 1, "4x HDR"));
    }
    cables.retain(|cable| cable.2 != "gpu02.lab mlx5_13");
    let file = topo_with("import - --hosts dgx-h100", &dump(&cables)).out;
    assert!(file.contains(r#""gpu02-lab/nic3","#), "{file}");
    assert!(file.contains(r#"["gpu02-lab/nic7", "leaf-a7"]"#), "{file}");
    assert!(!file.contains(r#", "storage"]"#), "{file}");
}

#[test]
fn the_system_says_which_adapters_are_not_for_compute() {
    let folder = tempfile::tempdir().unwrap();
    let system = "extends = 'dgx-h100'\nremove = ['nic7']\nset = ['storage0.interfaces=mlx5_0']";
    std::fs::write(folder.path().join("node.toml"), system).unwrap();
    let text = dump(&rails());
    let run = topo_in(folder.path(), "import - --hosts node.toml", text.as_bytes());
    assert!(
        run.out.contains(r#"["gpu01-lab/nic0", "leaf-a1"]"#),
        "{}{}",
        run.out,
        run.err
    );
}

#[test]
fn each_port_of_a_card_is_an_adapter_where_nics_have_one() {
    let mut cables = rails();
    for cable in cables.iter_mut().filter(|it| it.2.contains("mlx5")) {
        let rail = cable.2.pop().unwrap().to_digit(10).unwrap() as usize;
        cable.2 += &(rail / 2).to_string();
        cable.3 = rail % 2 + 1;
    }
    let analysis = json_with("analyze - --hosts dgx-h100", &dump(&cables));
    assert_near(&analysis, BISECTION, 32.0 * 25.0);
}

#[test]
fn slurm_gets_no_nameless_adapter_and_keeps_its_blocks() {
    let mut cables = rails();
    cables.push(("leaf-a0".into(), 9, "localhost mlx5_0".into(), 1, "4x HDR"));
    let run = topo_with("export - --format slurm", &dump(&cables));
    assert!(
        run.err.contains("left out: 1 node") && !run.out.contains("0x"),
        "{}",
        run.out
    );
    let blocks = "BlockName=a Nodes=n[1,3,5]\nBlockName=b Nodes=n[2,4,6]\nBlockSizes=3\n";
    let file = topo_with("export - --format slurm", blocks).ok();
    assert!(file.ends_with("Nodes=n[2,4,6]\nBlockSizes=3\n"), "{file}");
    let placed = json_with("place - --hosts dgx-h100 --gpus 24", blocks);
    assert_eq!(placed["host_list"], "n[1,3,5]");
}

#[test]
fn a_bare_dump_says_nothing_of_what_is_inside_its_hosts() {
    let text = topo_with("check - --format prometheus", &dump(&rails())).ok();
    assert!(text.contains(r#"topo_findings{rule="link-slow""#), "{text}");
    assert!(
        !text.contains(r#"topo_findings{rule="port-down""#),
        "{text}"
    );
    let report = topo_with("diff tests/fabrics/iblinkinfo.txt -", &dump(&rails())).ok();
    assert!(
        !report.contains("GPUs in all") && !report.contains("per GPU"),
        "{report}"
    );
}

#[test]
fn a_dump_does_not_show_that_there_is_no_gpu() {
    let lines =
        "--require 'gpu_count >= 8' --require 'count(gpu) >= 8' --require 'node_count == 8'";
    let report = json_with(&format!("check - {lines}"), &dump(&rails()));
    let statuses = [0, 1, 2].map(|line| report["results"][line]["status"].clone());
    assert_eq!(statuses, ["unknown", "unknown", "pass"]);
}
