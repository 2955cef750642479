//! Loading and analysing, from one capture to 103,680 GPUs, whole and damaged.

use std::collections::BTreeSet;
use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use topo::{CollectiveOptions, Job, System};

fn rails(nodes: usize) -> String {
    let nodes = format!(
        "[[node]]\nid = 'n[0-{}]'\ntopology = 'dgx-h100'\n",
        nodes - 1
    );
    nodes + "[network]\nlayout = 'rail'\nswitch = 'q3400'"
}

fn rail_cluster(nodes: usize) -> String {
    format!("fail = ['n5/nic3']\n{}", rails(nodes))
}

/// Each of so many nodes has another set of NICs failed.
fn damaged_in_many_ways(kinds: usize) -> String {
    let mut failed = Vec::new();
    for node in 1..=kinds {
        let nics = (0..8).filter(|nic| node >> nic & 1 == 1);
        failed.extend(nics.map(|nic| format!("n{}/nic{nic}", node * 20)));
    }
    format!("fail = {failed:?}\n{}", rails(1296))
}

/// The same numbers on every run, spread evenly over 0 to `below`.
fn scattered(number: usize, below: usize) -> usize {
    (number.wrapping_mul(0x9e37_79b9) >> 7) % below
}

fn with_failed_nics(nodes: usize, failures: usize) -> String {
    let nics = (1..=failures).map(|number| scattered(number, nodes * 8));
    let names = BTreeSet::from_iter(nics.map(|nic| format!("n{}/nic{}", nic / 8, nic % 8)));
    format!("fail = {:?}\n{}", Vec::from_iter(names), rails(nodes))
}

/// Rails under 32 spines, cable by cable, with one cable in 100 missing and one in 200 slow.
fn irregular(nodes: usize) -> String {
    let leaves = nodes / 32 * 8;
    let mut cables = Vec::new();
    for port in 0..nodes * 8 {
        let (node, rail) = (port / 8, port % 8);
        cables.push([
            format!("n{node}/nic{rail}"),
            format!("leaf{}", node / 32 * 8 + rail),
        ]);
        cables.push([format!("leaf{}", port / 32), format!("spine{}", port % 32)]);
    }
    let (mut whole, mut slow) = (Vec::new(), Vec::new());
    for (number, cable) in cables.into_iter().enumerate() {
        match scattered(number + 1, 200) {
            0 | 1 => {}
            2 => slow.push(cable),
            _ => whole.push(cable),
        }
    }
    format!(
        "[[node]]\nid = 'n[0-{}]'\ntopology = 'dgx-h100'\n\
         [[network_switch]]\nid = 'leaf[0-{}]'\n[[network_switch]]\nid = 'spine[0-31]'\n\
         [[link]]\ntype = 'NDR'\npairs = {whole:?}\n[[link]]\ntype = 'HDR'\npairs = {slow:?}",
        nodes - 1,
        leaves - 1
    )
}

fn faults(criterion: &mut Criterion) {
    let system = System::parse(&with_failed_nics(128, 10)).expect("the system is valid");
    let mut group = criterion.benchmark_group("faults");
    group.sample_size(10);
    group.bench_function("128 nodes, 10 NICs failed", |bencher| {
        bencher.iter(|| system.faults())
    });
    group.finish();
}

/// The groups that layouts of a training job give: `count` GPUs each, `stride` apart.
fn groups_of_ranks(count: usize, stride: usize) -> Vec<String> {
    let firsts = (0..1024).filter(|rank| (rank / stride).is_multiple_of(count));
    let group = |first: usize| {
        let ranks = (0..count).map(|position| first + position * stride);
        let gpus = ranks.map(|rank| format!("n{}/gpu{}", rank / 8, rank % 8));
        gpus.collect::<Vec<_>>().join(",")
    };
    firsts.map(group).collect()
}

fn collectives(criterion: &mut Criterion) {
    let system = System::load("superpod-h100").expect("it is built in");
    let mut steps = Vec::new();
    for count in [2, 4, 8, 16, 32, 64] {
        for stride in (0..10)
            .map(|power| 1 << power)
            .filter(|stride| stride * count <= 1024)
        {
            let on = |gpus: &String| CollectiveOptions::default().gpus(gpus).size(1 << 28);
            steps.push(Vec::from_iter(
                groups_of_ranks(count, stride).iter().map(on),
            ));
        }
    }
    let sets: usize = steps.iter().map(Vec::len).sum();
    let mut group = criterion.benchmark_group("collectives");
    group.sample_size(10);
    group.bench_function(format!("{sets} sets of GPUs on superpod-h100"), |bencher| {
        bencher.iter(|| {
            let collectives = system.collectives();
            for step in &steps {
                let jobs = Vec::from_iter(step.iter().map(|options| ("all-reduce", options)));
                black_box(collectives.together(&jobs).expect("the GPUs are there"));
            }
        })
    });
    group.finish();
}

fn analyze(criterion: &mut Criterion) {
    let systems = [
        (
            "hwloc capture",
            include_str!("../tests/captures/hwloc.xml").to_owned(),
        ),
        ("dgx-2", "extends = 'dgx-2'".to_owned()),
        (
            "superpod-h100, one NIC failed",
            "extends = 'superpod-h100'\nfail = ['n5/nic3']".to_owned(),
        ),
        ("1,296 nodes, one NIC failed", rail_cluster(1296)),
        ("12,960 nodes, one NIC failed", rail_cluster(12_960)),
        (
            "1,296 nodes, 64 damaged in different ways",
            damaged_in_many_ways(64),
        ),
        (
            "1,280 nodes, 1,000 NICs failed",
            with_failed_nics(1280, 1000),
        ),
        ("1,280 irregular nodes", irregular(1280)),
        ("4,096 irregular nodes", irregular(4096)),
        (
            "1,400 NVL72 racks",
            rails(1400).replace("dgx-h100", "gb200-nvl72"),
        ),
    ];
    let mut group = criterion.benchmark_group("analyze");
    group.sample_size(10);
    for (name, text) in systems {
        group.bench_function(name, |bencher| {
            bencher.iter(|| System::parse(&text).expect("the system is valid").analyze())
        });
    }
    group.finish();
}

fn jobs(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("jobs");
    group.sample_size(10);
    for (name, system, job) in [
        (
            "train llama-3-405b on 16,384 H100s",
            rails(2048),
            Job::train("llama-3-405b", 8192, 2048),
        ),
        (
            "serve deepseek-v3 on an NVL72 rack",
            "extends = 'gb200-nvl72'".to_owned(),
            Job::serve("deepseek-v3", 2048, 1024).with("precision", "fp8"),
        ),
    ] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let system = System::parse(&system).expect("the system is valid");
                system.forecast(&job).expect("the job is valid")
            })
        });
    }
    group.finish();
}

/// The library does not size, so this runs the command.
fn size(criterion: &mut Criterion) {
    let prices = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("prices.toml");
    let list = "[price]\ndgx-h100 = 250000\nqm9700 = 30000\nsn5600 = 70000\nq3400 = 120000";
    std::fs::write(&prices, list).expect("the folder for temporary files is there");
    let mut group = criterion.benchmark_group("size");
    group.sample_size(10);
    for (name, lines) in [
        (
            "1,000 nodes by their GPUs",
            ["total_gpu_count >= 8000", "expected all_to_all >= 40 GB/s"],
        ),
        (
            "1,000 nodes by bisection",
            ["gpu_count >= 8", "bisection >= 200 TB/s one-way"],
        ),
    ] {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_topo"));
        command
            .args(["size", "--from", "dgx-h100", "--prices"])
            .arg(&prices);
        command.args(lines.map(|line| format!("--require={line}")));
        group.bench_function(name, |bencher| {
            bencher.iter(|| assert!(command.output().expect("it is built").status.success()))
        });
    }
    group.finish();
}

criterion_group!(benches, analyze, faults, collectives, jobs, size);
criterion_main!(benches);
