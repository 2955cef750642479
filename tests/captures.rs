//! Captures of one invented machine, in every format.

mod common;

use std::path::Path;

use common::*;
use serde_json::Value;

fn sample(name: &str) -> String {
    std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/captures")
            .join(name),
    )
    .unwrap()
}

fn analyze(text: &str) -> Value {
    json_with("analyze -", text)
}

const ALL: [&str; 8] = [
    "smi-topo.txt",
    "nccl.xml",
    "hwloc.xml",
    "lspci-vvv.txt",
    "lspci-tv.txt",
    "nvlink-s.txt",
    "smi-q.xml",
    "ibstat.txt",
];

#[test]
fn formats_agree_wherever_they_show_a_figure_and_raise_no_alarm() {
    for name in ALL {
        let report = analyze(&sample(name));
        for (metric, rate) in [
            ("gpu_to_gpu", 300.0),
            ("host_to_gpu", 32.0),
            ("host_to_gpu_all", 16.0),
            ("gpu_to_network_all", 12.5),
        ] {
            if report["metrics"][metric]["assumed"] == false {
                assert_near(&report, &format!("metrics.{metric}.one_way.nominal"), rate);
            }
        }
        assert!(
            report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|finding| finding["level"] == "note"),
            "{name}: {:#}",
            report["findings"]
        );
        assert_eq!(
            analyze(&topo_with("import -", &sample(name)).ok())["metrics"],
            report["metrics"],
            "{name}"
        );
    }
}

#[test]
fn all_captures_merge_into_one_machine_with_nothing_assumed() {
    let run = topo(&format!(
        "import {}",
        ALL.map(|name| format!("tests/captures/{name}")).join(" ")
    ));
    assert_eq!(run.err, "");
    let toml = run.ok();
    topo_with("check - --require 'gpu_to_gpu >= 300 GB/s one-way' --require 'gpu_to_network_all >= 100G' --require 'host_memory == 512 GB' --deny acs-redirect", &toml).ok();
    insta::assert_snapshot!(toml);
}

#[test]
fn a_conflict_is_reported() {
    let run = topo_with(
        "import tests/captures/nccl.xml -",
        &sample("ibstat.txt").replace("Rate: 200", "Rate: 100"),
    );
    assert!(
        run.err.contains("200 Gb/s")
            && run.err.contains("100 Gb/s")
            && run.out.contains("# Conflict"),
        "{}",
        run.err
    );
}

#[test]
fn real_faults_are_found() {
    let lspci = sample("lspci-vvv.txt");
    let paste =
        sample("smi-topo.txt") + &sample("nvlink-s.txt").replacen("25 GB/s", "<inactive>", 2);
    let cases = [
        (
            lspci.replacen("(downgraded), Width x16", "(downgraded), Width x8", 1),
            "link-degraded",
        ),
        (lspci.replace("ReqRedir-", "ReqRedir+"), "acs-redirect"),
        (paste, "link-degraded"),
        (
            sample("ibstat.txt").replacen("Active", "Down", 1),
            "link-degraded",
        ),
        (
            sample("nccl.xml").replacen("count=\"12\"", "count=\"10\"", 1),
            "link-degraded",
        ),
        (
            sample("nccl.xml").replace(
                "0x060400\" link_speed=\"16.0",
                "0x060400\" link_speed=\"2.5",
            ),
            "virtual-topology",
        ),
    ];
    for (text, rule) in cases {
        assert!(rules(&analyze(&text)).contains(&rule), "{rule}\n{text}");
    }
}

#[test]
fn what_a_capture_does_not_show_is_unknown() {
    assert!(analyze(&sample("lspci-vvv.txt"))["metrics"]["gpu_to_gpu"].is_null());
    let status = |flags: &str| {
        at(
            &json(&format!(
                "check tests/captures/smi-topo.txt {flags} --require 'gpu_to_gpu >= 1 Gbps'"
            )),
            "results.0.status",
        )
        .clone()
    };
    assert_eq!(
        [status(""), status("--gpu a100-sxm-80gb")],
        ["unknown", "pass"]
    );
    assert!(
        topo("analyze tests/captures/smi-topo.txt")
            .ok()
            .contains("sudo lspci -vvv")
    );
    assert_figures(&[(
        "analyze tests/captures/rocm-smi.txt --gpu mi300x",
        "metrics.gpu_to_gpu.one_way.nominal",
        64.0,
    )]);
}

#[test]
fn a_damaged_capture_names_its_line() {
    let cut = |name: &str, lines: usize| {
        sample(name)
            .lines()
            .take(lines)
            .collect::<Vec<_>>()
            .join("\n")
    };
    for (name, lines) in [
        ("smi-topo.txt", 3),
        ("nccl.xml", 9),
        ("hwloc.xml", 12),
        ("lspci-tv.txt", 2),
        ("rocm-smi.txt", 16),
        ("ibstat.txt", 3),
    ] {
        let message = topo_with("analyze -", &cut(name, lines)).refused();
        assert!(
            message.contains(&format!("<stdin>:{lines}:")),
            "{name}: {message}"
        );
    }
    assert!(
        topo_with(
            "analyze -",
            &format!(
                "<system>{}{}</system>",
                "<pci>".repeat(5000),
                "</pci>".repeat(5000)
            )
        )
        .refused()
        .contains("limit")
    );
    assert!(
        topo_with("analyze -", "Dear vendor,")
            .refused()
            .contains("lspci")
    );
}

#[test]
fn import_overwrites_only_when_forced() {
    let folder = tempfile::tempdir().unwrap();
    let import = |flags: &str| {
        topo_in(
            folder.path(),
            &format!("import - -o node.toml {flags}"),
            sample("nccl.xml").as_bytes(),
        )
    };
    std::fs::write(folder.path().join("node.toml"), "mine").unwrap();
    assert!(import("").refused().contains("--force"));
    assert_eq!(
        std::fs::read_to_string(folder.path().join("node.toml")).unwrap(),
        "mine"
    );
    import("--force").ok();
    topo_in(folder.path(), "analyze node.toml", b"").ok();
}

#[test]
fn a_fleet_is_grouped_and_the_odd_one_explained() {
    let report = json_with(
        "diff tests/captures/lspci-vvv.txt - tests/captures/lspci-vvv.txt",
        &sample("lspci-vvv.txt").replacen("(downgraded), Width x16", "(downgraded), Width x8", 1),
    );
    assert_eq!(at(&report, "groups.1"), &serde_json::json!(["-"]));
    assert!(
        at(&report, "changes.0.after")
            .as_str()
            .unwrap()
            .contains("x8 (gpu0:sw0)")
    );
    let renamed = json_with(
        "diff tests/captures/nccl.xml -",
        &sample("nccl.xml").replace("mlx5_1", "mlx5_7"),
    );
    assert!(renamed["differs"] == false && at(&renamed, "renames.0.after") == "mlx5_7");
}

#[test]
fn an_export_keeps_to_what_nccl_parses_and_reads_back() {
    let xml = topo("export dgx-2 --format nccl-xml").ok();
    assert!(
        xml.starts_with("<system version=\"1\">")
            && !xml.contains(['\t', '?'])
            && xml.contains("link_speed=\"8.0 GT/s PCIe\"")
    );
    assert_near(
        &analyze(&xml),
        "metrics.host_to_gpu_all.one_way.nominal",
        4.0,
    );
}

#[cfg(unix)]
#[test]
fn discover_reads_a_copied_sysfs_tree() {
    let root = tempfile::tempdir().unwrap();
    let mut config = vec![0u8; 4096];
    config[0x100..0x108].copy_from_slice(&[0x0d, 0, 1, 0, 0x1f, 0, 0x1d, 0]);
    let add = |path: &str, class: &str, vendor: &str, device: &str, width: &str| {
        let folder = root
            .path()
            .join("sys/devices/pci0000:10/0000:10:01.0")
            .join(path);
        std::fs::create_dir_all(&folder).unwrap();
        let speed = "16.0 GT/s PCIe";
        for (name, text) in [
            ("class", class),
            ("vendor", vendor),
            ("device", device),
            ("max_link_speed", speed),
            ("current_link_speed", speed),
            ("max_link_width", "16"),
            ("current_link_width", width),
        ] {
            std::fs::write(folder.join(name), format!("{text}\n")).unwrap();
        }
        std::fs::write(folder.join("config"), &config).unwrap();
    };
    for bridge in [
        "",
        "0000:11:00.0",
        "0000:11:00.0/0000:12:00.0",
        "0000:11:00.0/0000:12:01.0",
    ] {
        add(bridge, "0x060400", "0x11f8", "0x4052", "16");
    }
    add(
        "0000:11:00.0/0000:12:00.0/0000:13:00.0",
        "0x030200",
        "0x10de",
        "0x26b9",
        "16",
    );
    add(
        "0000:11:00.0/0000:12:01.0/0000:14:00.0",
        "0x030200",
        "0x10de",
        "0x26b9",
        "8",
    );
    let report = analyze(&topo_in(root.path(), "discover --root .", b"").ok());
    assert_near(&report, "metrics.gpu_memory.value", 48.0);
    assert_eq!(rules(&report)[..2], ["link-degraded", "acs-redirect"]);

    let switch = "sys/devices/pci0000:10/0000:10:01.0/0000:11:00.0/config";
    std::fs::write(root.path().join(switch), [0xff; 64]).unwrap();
    let described = topo_in(root.path(), "discover --root .", b"").ok();
    assert!(described.contains("fail = [\"sw0\"]"), "{described}");
}

#[cfg(target_os = "linux")]
#[test]
fn discover_outlives_a_tool_that_hangs() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let tool = folder.path().join("nvidia-smi");
    std::fs::write(&tool, "#!/bin/sh\nexec /bin/sleep 600\n").unwrap();
    std::fs::set_permissions(&tool, std::fs::Permissions::from_mode(0o755)).unwrap();
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_topo"))
        .args(["discover", "--timeout", "1"])
        .env("PATH", folder.path())
        .output()
        .unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("no answer")
    );
}

fn lead(line: &str, input: &str) -> String {
    topo_with(line, input)
        .out
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn nvlink_counts_are_compared_though_their_generation_is_assumed() {
    let diff = "diff tests/captures/smi-topo.txt - --exit-code";
    let fewer = sample("smi-topo.txt").replace("NV12", "NV8");
    assert_eq!(
        [
            topo_with(diff, &sample("smi-topo.txt")).status,
            topo_with(diff, &fewer).status
        ],
        [0, 1]
    );
    assert!(lead(diff, &fewer).contains("If the assumed values are right"));
}

#[test]
fn a_default_is_no_difference() {
    let imported = topo("import tests/captures/smi-topo.txt").ok();
    let stated = imported.replace("[[cpu]]", "[[cpu]]\np2p = 'socket'");
    let report = json_with("diff tests/captures/smi-topo.txt -", &stated);
    assert!(report["differs"] == false && report["not_compared"].to_string().contains("CPU p2p"));
}

#[test]
fn a_gpu_off_the_bus_is_an_error_and_so_is_a_what_if() {
    let gone = sample("lspci-vvv.txt").replacen("80GB] (rev a1)", "80GB] (rev ff) (prog-if ff)", 1);
    assert_eq!(topo_with("check -", &gone).status, 1);
    assert!(!rules(&json_with("check -", &gone)).contains(&"part-failed"));
    assert!(
        lead("analyze -", &gone).contains("gpu0 (0000:13:00.0): it has fallen off the PCIe bus")
    );
    assert_eq!(
        json_with("diff tests/captures/lspci-vvv.txt -", &gone)["differs"],
        true
    );
    let failed = json("check tests/captures/lspci-vvv.txt --fail gpu0");
    assert_eq!(rules(&failed)[0], "part-failed");
}

#[test]
fn captures_of_two_machines_are_refused() {
    let other = sample("nccl.xml").replace("busid=\"0000", "busid=\"0001");
    assert!(
        topo_with("import tests/captures/hwloc.xml -", &other)
            .refused()
            .contains("not from the same machine")
    );
}

#[test]
fn a_running_speed_alone_does_not_tell_a_slot_from_a_fault() {
    let narrow = sample("hwloc.xml").replace(
        "a1\" pci_link_speed=\"31.507692",
        "a1\" pci_link_speed=\"15.753846",
    );
    let text = lead("check -", &narrow);
    assert!(
        text.contains("or a degraded link") && !text.contains("by design"),
        "{text}"
    );
}

#[test]
fn placement_gives_only_numbers_and_names_that_the_capture_shows() {
    let numbered = [0, 1, 3, 4].iter().fold(sample("nccl.xml"), |xml, dev| {
        xml.replacen("<gpu sm", &format!("<gpu dev=\"{dev}\" sm"), 1)
    });
    let environment =
        |xml: &str| at(&json_with("place - --count 4", xml), "best.environment").clone();
    assert_eq!(environment(&numbered)["CUDA_VISIBLE_DEVICES"], "0,1,3,4");
    assert_eq!(environment(&numbered)["NCCL_IB_HCA"], "=mlx5_0,mlx5_1");
    assert!(environment(&numbered.replace("mlx5_", "eth"))["NCCL_IB_HCA"].is_null());
    let no_numa = numbered
        .replace("numaid=\"0\"", "")
        .replace("numaid=\"1\"", "");
    assert!(
        !topo_with("place - --count 2", &no_numa)
            .ok()
            .contains("numactl")
    );
}

#[test]
fn baseboard_gpus_without_any_nvlink_raise_a_warning() {
    let matrix = sample("smi-topo.txt").replace("NV12", "SYS");
    let status = |gpu: &str| {
        rules(&json_with(&format!("analyze - --gpu {gpu}"), &matrix)).contains(&"nvlinks-unused")
    };
    assert!(status("a100-sxm-80gb") && !status("a100-pcie-80gb"));
}

#[test]
fn an_export_names_the_setting_that_nics_on_one_bus_need() {
    let warning = |flags: &str| topo(&format!("export tests/captures/nccl.xml {flags}")).err;
    assert_eq!(warning(""), "");
    assert!(warning("--set nic1.address=0000:00:09.0").contains("NCCL_IB_MERGE_VFS=0"));
}
