//! Cards that the bus shows and their driver does not, and a node's captures as a folder.

mod common;

use std::fs;

use common::*;
use serde_json::Value;
use tempfile::TempDir;

const LSPCI: &str = include_str!("../docs/examples/delivery/gpu03/lspci.txt");
const MATRIX: &str = include_str!("../docs/examples/delivery/gpu03/matrix.txt");
const IBSTAT: &str = include_str!("../docs/examples/delivery/gpu03/ibstat.txt");

/// A sound node. An empty capture is left out.
struct Captures {
    lspci: String,
    matrix: String,
    ibstat: String,
}

/// As a driver numbers what is left after the device `lost`.
fn renumbered(text: &str, stem: &str, lost: usize) -> String {
    (lost + 1..10).fold(text.to_owned(), |text, number| {
        text.replace(&format!("{stem}{number}"), &format!("{stem}{}", number - 1))
    })
}

fn without_row(matrix: &str, name: &str) -> String {
    let header = matrix.lines().next().unwrap();
    let column = header.split('\t').position(|it| it == name).unwrap();
    let lines = matrix.lines().filter(|it| !it.starts_with(name));
    let lines = lines.filter(|it| !it.contains(&format!("{name}:")));
    let cut = |line: &str| {
        let cells = line.split('\t').enumerate().filter(|it| it.0 != column);
        Vec::from_iter(cells.map(|it| it.1)).join("\t") + "\n"
    };
    lines.map(cut).collect()
}

impl Captures {
    fn new() -> Self {
        Self {
            lspci: LSPCI.replace("Width x8 (downgraded)", "Width x16"),
            matrix: MATRIX.to_owned(),
            ibstat: IBSTAT.to_owned(),
        }
    }

    fn without_gpu(mut self, gpu: usize) -> Self {
        self.matrix = renumbered(&without_row(&self.matrix, &format!("GPU{gpu}")), "GPU", gpu);
        self
    }

    fn without_adapter(mut self, nic: usize) -> Self {
        let listings = self.ibstat.split("CA '").skip(1);
        let kept = listings.filter(|it| !it.starts_with(&format!("mlx5_{nic}")));
        self.ibstat = kept.flat_map(|it| ["CA '", it]).collect();
        self
    }

    fn without_nic(mut self, nic: usize) -> Self {
        let matrix = renumbered(&without_row(&self.matrix, &format!("NIC{nic}")), "NIC", nic);
        self.matrix = renumbered(&matrix, "mlx5_", nic);
        self = self.without_adapter(nic);
        self.ibstat = renumbered(&self.ibstat, "mlx5_", nic);
        self
    }

    fn without_matrix(mut self) -> Self {
        self.matrix.clear();
        self
    }

    fn passing_through(mut self, address: &str) -> Self {
        let mut lines = self.lspci.lines();
        let heading = lines.find(|it| it.starts_with(address)).unwrap();
        let bound = format!("{heading}\n\tKernel driver in use: vfio-pci");
        self.lspci = self.lspci.replace(heading, &bound);
        self
    }

    fn write(&self, root: &TempDir, host: &str) {
        let folder = root.path().join(host);
        fs::create_dir(&folder).unwrap();
        let texts = [&self.lspci, &self.matrix, &self.ibstat];
        for (name, text) in ["lspci", "matrix", "ibstat"].into_iter().zip(texts) {
            if !text.is_empty() {
                fs::write(folder.join(format!("{name}.txt")), text).unwrap();
            }
        }
    }

    /// With the captures in the folder `ash`, and those of a sound node in `elm`.
    fn run(&self, line: &str) -> Run {
        let root = tempfile::tempdir().unwrap();
        self.write(&root, "ash");
        Self::new().write(&root, "elm");
        topo_in(root.path(), line, b"")
    }

    /// The exit status of `check`, and each finding's rule and message.
    fn check(&self) -> (i32, Vec<String>) {
        let run = self.run("check ash --json");
        let report: Value = serde_json::from_str(&run.out).expect(&run.err);
        let findings = report["findings"].as_array().unwrap().iter();
        let line = |it: &Value| format!("{} {}", it["rule"], it["message"]);
        (run.status, findings.map(line).collect())
    }

    #[track_caller]
    fn assert_only_unlisted(&self, address: &str) -> String {
        let (status, mut findings) = self.check();
        assert_eq!((status, findings.len()), (0, 1), "{findings:?}");
        let finding = findings.remove(0);
        assert!(
            finding.contains("device-unlisted") && finding.contains(address),
            "{finding}"
        );
        finding
    }
}

#[test]
fn a_gpu_that_the_driver_lost_fails_and_is_named_though_the_rest_are_renumbered() {
    for (gpu, address) in [(2, "0000:3a:00.0"), (7, "0000:ca:00.0")] {
        let (status, findings) = Captures::new().without_gpu(gpu).check();
        assert_eq!((status, findings.len()), (1, 2), "{findings:?}");
        assert!(findings[0].contains("only 7 of the 8 GPUs of the HGX H200 board"));
        assert!(
            findings.iter().all(|it| it.contains(address)),
            "{findings:?}"
        );
    }
    let node = Captures::new().without_gpu(2);
    let report = serde_json::from_str(&node.run("analyze ash --json").ok()).unwrap();
    assert_near(&report, "metrics.gpu_count.value", 7.0);
    assert_near(&report, "metrics.gpu_to_gpu.one_way.nominal", 450.0);
}

#[test]
fn a_nic_that_the_driver_lost_is_named_and_the_rest_keep_their_ports() {
    let nodes = [
        Captures::new().without_nic(2),
        Captures::new().without_adapter(2),
        Captures::new().without_adapter(2).without_matrix(),
    ];
    for node in nodes {
        assert!(
            !node
                .assert_only_unlisted("0000:3b:00.0")
                .contains("may be another")
        );
        assert!(node.run("import ash").ok().contains("speed = \"400 Gb/s\""));
    }
    let unplaced = Captures::new().without_nic(2).without_matrix();
    assert!(
        unplaced
            .assert_only_unlisted("0000:")
            .contains("may be another")
    );
}

#[test]
fn a_lost_card_is_a_difference() {
    for node in [
        Captures::new().without_gpu(7),
        Captures::new().without_nic(2),
    ] {
        assert_eq!(node.run("diff elm ash --exit-code").status, 1);
        assert_eq!(node.run("fleet ash elm --format hosts").ok(), "ash\n");
    }
}

#[test]
fn a_share_of_the_gpus_is_only_a_warning() {
    let job = (0..4).fold(Captures::new(), |node, _| node.without_gpu(0));
    job.assert_only_unlisted("0000:18:00.0");
}

#[test]
fn cards_that_the_driver_is_not_meant_to_list_raise_no_alarm() {
    let with = |line: &str| Captures {
        lspci: format!("{line}\n\n{}", Captures::new().lspci),
        ..Captures::new()
    };
    let bonded = Captures::new().without_adapter(9).without_matrix();
    let nodes = [
        Captures::new(),
        Captures::new().without_gpu(2).passing_through("3a:00.0"),
        Captures::new().without_nic(4).passing_through("5a:00.0"),
        with("02:00.0 VGA compatible controller: NVIDIA Corporation GK208B [GeForce GT 710]"),
        with("02:00.0 Ethernet controller: Mellanox Technologies MT27710 Family [ConnectX-4 Lx]"),
        Captures {
            ibstat: bonded.ibstat.replace("mlx5_4", "mlx5_bond_0"),
            ..bonded
        },
        (1..10).fold(Captures::new(), Captures::without_adapter),
    ];
    for (case, node) in nodes.iter().enumerate() {
        let (status, findings) = node.check();
        assert_eq!(status, 0, "{case}: {findings:?}");
        assert!(
            !findings.concat().contains("unlisted"),
            "{case}: {findings:?}"
        );
    }
}

#[test]
fn a_board_without_any_nvlink_is_a_warning_since_mig_mode_looks_the_same() {
    let node = Captures {
        matrix: MATRIX.replace("NV18", "SYS"),
        ..Captures::new()
    };
    let (status, findings) = node.check();
    assert_eq!((status, findings.len()), (0, 1), "{findings:?}");
    assert!(findings[0].contains("nvlinks-unused"));
    assert_eq!(node.run("check ash --deny nvlinks-unused").status, 1);
}

#[test]
fn ethernet_cards_need_no_rdma_though_their_model_runs_infiniband_too() {
    let card = |bus: u32, class: &str| {
        format!(
            "{bus:02x}:00.0 {class} controller: Mellanox Technologies MT2910 Family [ConnectX-7]\n"
        )
    };
    let adapter = |number: u32| {
        format!(
            "CA 'mlx5_{number}'\n\tCA type: MT4129\n\tNumber of ports: 1\n\tPort 1:\n\
             \t\tState: Active\n\t\tPhysical state: LinkUp\n\t\tRate: 400\n\t\tLink layer: InfiniBand\n"
        )
    };
    let findings = |class_of_the_last: &str| {
        let folder = tempfile::tempdir().unwrap();
        let gpu = "10:00.0 3D controller: NVIDIA Corporation AD102GL [L40S]\n".to_owned();
        let cards: String = (0x20..0x23).map(|bus| card(bus, "Infiniband")).collect();
        let bus = gpu + &cards + &card(0x30, class_of_the_last);
        std::fs::write(folder.path().join("lspci.txt"), bus).unwrap();
        let listed: String = (0..3).map(adapter).collect();
        std::fs::write(folder.path().join("ibstat.txt"), listed).unwrap();
        common::topo_in(folder.path(), "check lspci.txt --with ibstat.txt", b"").out
    };
    assert!(findings("Infiniband").contains("device-unlisted"));
    assert!(!findings("Ethernet").contains("device-unlisted"));
}

#[test]
fn a_report_beside_the_captures_does_not_spoil_their_folder() {
    let node = Captures::new();
    node.run("analyze ash -o ash/report.html").ok();
    node.run("check ash").ok();
}

#[test]
fn a_folder_is_one_machine_and_names_it() {
    let node = Captures::new();
    for line in ["import ash", "import ash/lspci.txt ash/ibstat.txt"] {
        assert!(node.run(line).ok().contains("name = \"ash\""), "{line}");
    }
    assert!(node.run("analyze ash").ok().starts_with("ash"));
    let apart = node.run("check ash/lspci.txt ash/ibstat.txt");
    assert!(apart.err.contains("their folder `ash`"), "{}", apart.err);
    assert_eq!(node.run("check ash/lspci.txt elm/lspci.txt").err, "");
    for line in ["analyze .", "import ash elm"] {
        assert!(node.run(line).refused().contains("topo fleet"), "{line}");
    }
    let failed = Captures {
        matrix: "NVIDIA-SMI has failed".to_owned(),
        ..node
    };
    assert!(failed.run("check ash").refused().contains("matrix.txt"));
}

#[test]
fn a_device_goes_by_the_names_that_findings_print() {
    let path = Captures::new().run("path ash AA:00.0 mlx5_6").ok();
    assert!(path.starts_with("gpu5 → nic5"), "{path}");
    let path = Captures::new()
        .run("path ash --nodes 2 gpu5 n1/mlx5_6")
        .ok();
    assert!(path.starts_with("n0/gpu5 → n1/nic5"), "{path}");
}

#[test]
fn a_file_in_the_wrong_place_points_to_the_right_command() {
    for (line, hint) in [
        (
            "check dgx-h100 --spec docs/examples/delivery/ordered.toml",
            "topo diff",
        ),
        ("export tests/fabrics/iblinkinfo.txt", "--format slurm"),
    ] {
        assert!(topo(line).refused().contains(hint), "{line}");
    }
}

#[test]
fn diff_names_the_bandwidth_that_it_cannot_compare() {
    let node = Captures {
        lspci: Captures::new().lspci.replace("ReqRedir-", "ReqRedir+"),
        ..Captures::new()
    };
    let order = file("docs/examples/delivery/ordered.toml");
    let report = node.run(&format!("diff '{}' ash", order.display())).prose();
    assert!(
        report.contains("for storage cannot be compared"),
        "{report}"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn sysfs_alone_shows_a_nic_without_its_driver() {
    let root = tempfile::tempdir().unwrap();
    for nic in 0..4 {
        let folder = root
            .path()
            .join(format!("devices/pci0000:0{nic}/0000:0{nic}:00.0"));
        fs::create_dir_all(&folder).unwrap();
        for (name, id) in [
            ("class", "0x020700"),
            ("vendor", "0x15b3"),
            ("device", "0x1021"),
        ] {
            fs::write(folder.join(name), id).unwrap();
        }
        if nic != 1 {
            fs::create_dir_all(folder.join(format!("infiniband/mlx5_{nic}/ports/1"))).unwrap();
        }
    }
    let file = topo_in(root.path(), "discover --root .", b"").ok();
    assert!(
        file.contains("fail = [\"nic1\"]") && file.contains("unlisted = true"),
        "{file}"
    );
}
