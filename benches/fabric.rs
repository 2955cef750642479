//! `topo fabric` from start to end, on dumps of about 9,000 and 90,000 cables with faults in them.

use std::process::{Command, Stdio};

use criterion::{Criterion, criterion_group, criterion_main};

const RAILS: usize = 8;
/// Of a leaf or a spine, each way.
const PORTS: usize = 32;
/// The groups of hosts under one set of spines.
const GROUPS_IN_A_POD: usize = 4;

#[derive(Default)]
struct Dump {
    /// Each node's kind, description and port lines.
    nodes: Vec<(char, String, String)>,
    plan: String,
    cables: usize,
}

impl Dump {
    fn add(&mut self, kind: char, names: impl Iterator<Item = String>) -> Vec<usize> {
        let first = self.nodes.len();
        let nodes = names.map(|name| (kind, name, String::new()));
        self.nodes.extend(nodes);
        (first..self.nodes.len()).collect()
    }

    /// One cable in 499 is absent, and one in 997 slow.
    fn join(&mut self, ends: [(usize, usize); 2]) {
        self.cables += 1;
        let planned = ends.map(|(node, port)| match self.nodes[node].1.split_once(' ') {
            Some((host, adapter)) => format!("{host},{adapter}"),
            None => format!("{},Port {port}", self.nodes[node].1),
        });
        self.plan += &(planned.join(",") + "\n");
        if self.cables.is_multiple_of(499) {
            return;
        }
        let width = if self.cables.is_multiple_of(997) {
            2
        } else {
            4
        };
        for [(near, port), (far, far_port)] in [ends, [ends[1], ends[0]]] {
            let (kind, name, _) = &self.nodes[far];
            let line = format!(
                "[{port}]\t\"{kind}-{far:016x}\"[{far_port}]\t\t# \"{name}\" lid {far} {width}xNDR\n"
            );
            self.nodes[near].2 += &line;
        }
    }

    /// Three tiers, with 3,072 cables in each pod.
    fn of_pods(pods: usize) -> Self {
        let mut dump = Self::default();
        let cores = dump.add('S', (0..PORTS * PORTS / 2).map(|it| format!("core{it}")));
        for pod in 0..pods {
            let spines = dump.add('S', (0..PORTS).map(|it| format!("spine{pod}-{it}")));
            for (position, &spine) in spines.iter().enumerate() {
                for port in 0..PORTS {
                    let core = cores[(position * PORTS + port) / 2];
                    dump.join([(spine, PORTS + port + 1), (core, pod * 2 + port % 2 + 1)]);
                }
            }
            for position in 0..GROUPS_IN_A_POD * RAILS {
                let leaf = dump.add('S', [format!("leaf{pod}-{position}")].into_iter())[0];
                let (group, rail) = (pod * GROUPS_IN_A_POD + position / RAILS, position % RAILS);
                let names = (0..PORTS).map(|it| format!("gpu{} mlx5_{rail}", group * PORTS + it));
                for (port, adapter) in dump.add('H', names).into_iter().enumerate() {
                    dump.join([(adapter, 1), (leaf, port + 1)]);
                    dump.join([(leaf, PORTS + port + 1), (spines[port], position + 1)]);
                }
            }
        }
        dump
    }

    fn text(&self) -> String {
        let mut text = String::new();
        for (guid, (kind, name, ports)) in self.nodes.iter().enumerate() {
            let word = if *kind == 'S' { "Switch\t65" } else { "Ca\t1" };
            text +=
                &format!("vendid=0x2c9\n{word} \"{kind}-{guid:016x}\"\t# \"{name}\"\n{ports}\n");
        }
        text
    }
}

fn fabric(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let mut group = criterion.benchmark_group("fabric");
    group.sample_size(10);
    for pods in [3, 30] {
        let dump = Dump::of_pods(pods);
        let plan = format!("StartDevice,StartPort,EndDevice,EndPort\n{}", dump.plan);
        std::fs::write(folder.path().join("dump.txt"), dump.text()).unwrap();
        std::fs::write(folder.path().join("plan.csv"), plan).unwrap();
        for (name, flags) in [("", &[][..]), (" and a plan", &["--plan", "plan.csv"])] {
            let mut command = Command::new(env!("CARGO_BIN_EXE_topo"));
            command.args(["fabric", "dump.txt"]).args(flags);
            command.current_dir(folder.path()).stdout(Stdio::null());
            group.bench_function(format!("{} cables{name}", dump.cables), |bencher| {
                bencher.iter(|| assert!(command.status().unwrap().success()));
            });
        }
    }
    group.finish();
}

criterion_group!(benches, fabric);
criterion_main!(benches);
