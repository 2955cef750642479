//! `fleet` and `verify` on 1,000 and 10,000 files, as whole processes.

use std::fs;
use std::path::Path;
use std::process::Command;

use criterion::{Criterion, criterion_group, criterion_main};

const SIZES: [usize; 2] = [1000, 10_000];

/// Each has its own interface name, so none is spared as a copy. One in 50 has a slow link.
fn capture(host: usize) -> String {
    let sample = include_str!("../tests/captures/nccl.xml");
    let slow_links = usize::from(host.is_multiple_of(50));
    let named = sample.replace("mlx5_0", &format!("mlx5_{}", host + 2));
    named.replacen("link_width=\"16\"", "link_width=\"8\"", slow_links)
}

/// A ring of pairs in which one host in 50 is slow.
fn log(host: usize) -> String {
    let mut text = "# Collective test starting: alltoall_perf\n".to_owned();
    for rank in 0..16 {
        let (own, device) = (host + rank / 8, rank % 8);
        text +=
            &format!("#  Rank {rank} Group 0 Pid 7 on n{own} device {device} [0x00] NVIDIA H100\n");
    }
    let busbw = if (host + 1) % 50 < 2 { 22.5 } else { 90.0 };
    let algbw = busbw * 16.0 / 15.0;
    for size in (25..35).map(|power| 1_u64 << power) {
        let half = format!("{:.1} {algbw:.2} {busbw:.2} 0", size as f64 / algbw / 1e3);
        text += &format!("{size} {} float none -1 {half} {half}\n", size / 64);
    }
    text + "# Avg bus bandwidth : 1\n"
}

fn objects(arguments: &[&str], folder: &Path) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_topo"));
    let output = command.args(arguments).arg(folder).output();
    assert_eq!(output.expect("it is built").status.code(), Some(1));
}

fn many_files(criterion: &mut Criterion, arguments: &[&str], text_of: fn(usize) -> String) {
    let mut group = criterion.benchmark_group(arguments[0]);
    group.sample_size(10);
    for size in SIZES {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        for host in 0..size {
            let path = folder.path().join(format!("n{host}.txt"));
            fs::write(path, text_of(host)).expect("it can be written to");
        }
        group.bench_function(size.to_string(), |bencher| {
            bencher.iter(|| objects(arguments, folder.path()))
        });
    }
    group.finish();
}

fn fleet(criterion: &mut Criterion) {
    many_files(criterion, &["fleet", "--exit-code"], capture);
}

fn verify(criterion: &mut Criterion) {
    many_files(criterion, &["verify", "hgx-h100"], log);
}

criterion_group!(benches, fleet, verify);
criterion_main!(benches);
