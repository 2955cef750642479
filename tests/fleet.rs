//! Many machines and many logs, and a check's way into Prometheus and Slurm.

mod common;

use std::fs;
use std::process::Command;

use common::*;
use serde_json::{Value, json};
use tempfile::TempDir;

const XML: &str = include_str!("captures/nccl.xml");
const MATRIX: &str = include_str!("captures/smi-topo.txt");
const IBSTAT: &str = include_str!("captures/ibstat.txt");

fn folder(files: &[(impl AsRef<str>, impl AsRef<str>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name.as_ref());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text.as_ref()).unwrap();
    }
    folder
}

fn report(folder: &TempDir, line: &str) -> (i32, Value) {
    let run = topo_in(folder.path(), &format!("{line} --json"), b"");
    (run.status, serde_json::from_str(&run.out).expect(&run.err))
}

fn at_x8(address: &str) -> String {
    let narrowed = |line: &str| {
        let times = usize::from(line.contains(address));
        line.replacen("link_width=\"16\"", "link_width=\"8\"", times) + "\n"
    };
    XML.lines().map(narrowed).collect()
}

#[test]
fn a_host_that_answers_with_an_error_objects_and_is_listed() {
    let of = |host| String::from_iter(MATRIX.lines().map(|line| format!("{host}: {line}\n")));
    let sound = of("n1") + &of("n2");
    assert_eq!(topo_with("fleet - --exit-code", &sound).status, 0);
    assert_eq!(topo_with("fleet - --format hosts", &sound).ok(), "");
    let paste = sound + "n3: NVIDIA-SMI has failed\npdsh@login: n4: ssh exited\n";
    let run = topo_with("fleet - --exit-code", &paste);
    assert!(run.status == 1 && run.out.contains("n[3-4]"), "{}", run.out);
    assert_eq!(json_with("fleet -", &paste)["failed_host_list"], "n[3-4]");
    assert_eq!(topo_with("fleet - --format hosts", &paste).ok(), "n[3-4]\n");
}

#[test]
fn like_faults_in_other_places_are_one_group_and_each_is_named() {
    let (first, second) = (at_x8("0000:13:00.0"), at_x8("0000:14:00.0"));
    let files = folder(&[
        ("n01.xml", &first[..]),
        ("n02.xml", XML),
        ("n03.xml", XML),
        ("n04.xml", &second),
        ("n05.xml", XML),
        ("n06.xml", "ssh: no route"),
    ]);
    let (status, fleet) = report(&files, "fleet . --exit-code");
    assert_eq!(status, 1);
    assert_eq!(at(&fleet, "groups.0.host_list"), "n[02-03,05]");
    assert_eq!(at(&fleet, "unreadable.0.systems"), &json!(["n06"]));
    let lines = at(&fleet, "groups.1.differences").as_array().unwrap();
    assert_eq!(lines.len(), 2, "{lines:?}");
    let line = lines[1].as_str().unwrap();
    assert!(
        line.starts_with("in n04") && line.contains("x8 on gpu1 (0000:14:00.0)"),
        "{line}"
    );
}

#[test]
fn a_folder_of_captures_is_one_host() {
    let files = folder(&[
        ("a/topo.txt", MATRIX),
        ("a/ib.txt", IBSTAT),
        ("b/topo.txt", MATRIX),
        ("b/ib.txt", IBSTAT),
        ("b/dmesg.txt", "noise"),
    ]);
    for line in ["fleet .", "fleet b a"] {
        let (_, fleet) = report(&files, line);
        assert_eq!(at(&fleet, "groups.0.systems"), &json!(["a", "b"]));
        assert_eq!(at(&fleet, "unreadable.0.systems"), &json!(["b"]));
    }
}

#[test]
fn a_host_that_shows_less_is_not_said_to_be_the_same() {
    let unrated = XML.replace("link_speed=\"16.0 GT/s PCIe\" link_width=\"16\"", "");
    let files = folder(&[("n1.xml", XML), ("n2.xml", XML), ("n3.xml", &unrated)]);
    let (_, fleet) = report(&files, "fleet .");
    assert_eq!(
        at(&fleet, "groups.0.partly_shown.0.systems"),
        &json!(["n3"])
    );
}

#[test]
fn a_paste_names_the_hosts_that_did_not_answer() {
    let paste = format!(
        "clush: n4: exited with exit code 255\n---------------\nn[1-3] (3)\n---------------\n{MATRIX}"
    );
    let fleet = json_with("fleet -", &paste);
    assert_eq!(at(&fleet, "groups.0.host_list"), "n[1-3]");
    assert_eq!(at(&fleet, "unreadable.0.systems"), &json!(["n4"]));
    assert!(topo_with("fleet -", "noise").refused().contains("no input"));
}

/// All-to-all on two hosts, in a file that is named after them.
fn pair(hosts: [usize; 2], busbw: f64) -> (String, String) {
    let mut text = "# Collective test starting: alltoall_perf\n".to_owned();
    for rank in 0..16 {
        let (host, device) = (hosts[rank / 8], rank % 8);
        text += &format!(
            "#  Rank {rank} Group 0 Pid 7 on n{host} device {device} [0x00] NVIDIA H100\n"
        );
    }
    let algbw = busbw * 16.0 / 15.0;
    for size in (31..35).map(|power| 1_u64 << power) {
        let half = format!("{:.1} {algbw:.2} {busbw:.2} 0", size as f64 / algbw / 1e3);
        text += &format!("{size} {} float none -1 {half} {half}\n", size / 64);
    }
    (
        format!("a2a_n{}_n{}.log", hosts[0], hosts[1]),
        text + "# Avg bus bandwidth : 1\n",
    )
}

#[test]
fn a_ring_of_pairs_names_its_slow_hosts_on_one_screen() {
    let is_slow = |hosts: [usize; 2]| hosts.contains(&7) || hosts.contains(&31);
    let ring = (0..60).map(|host| [host, (host + 1) % 60]);
    let logs = Vec::from_iter(ring.map(|it| pair(it, if is_slow(it) { 22.5 } else { 90.0 })));
    let run = topo_in(folder(&logs).path(), "verify hgx-h100 .", b"");
    assert_eq!(run.status, 1, "{}", run.err);
    assert!(run.out.contains("--exclude='n[7,31]'"), "{}", run.out);
    assert!(run.out.lines().count() < 40, "{}", run.out);
}

#[test]
fn a_host_that_never_starts_is_known_by_the_names_of_its_files() {
    let dead = |name: &str| (name.to_owned(), "srun: error: task 8: Killed".to_owned());
    let files = folder(&[
        pair([1, 2], 90.0),
        dead("a2a_n1_n3.log"),
        dead("a2a_n2_n3.log"),
        dead("a2a_n1_n2.err"),
    ]);
    let (status, verification) = report(&files, "verify hgx-h100 .");
    assert_eq!(
        (status, at(&verification, "suspect_host_list")),
        (1, &json!("n3"))
    );
    assert_eq!(at(&verification, "unexplained"), &json!([]));
    let text = topo_in(files.path(), "verify hgx-h100 .", b"").out;
    assert!(text.contains("reason='failed in nccl-tests'"), "{text}");
}

/// The report on each pair of five hosts.
fn all_pairs(busbw: impl Fn([usize; 2]) -> f64) -> String {
    let pairs = (1..5).flat_map(|a| (a + 1..6).map(move |b| [a, b]));
    let logs = Vec::from_iter(pairs.map(|it| pair(it, busbw(it))));
    topo_in(folder(&logs).path(), "verify hgx-h100 .", b"").out
}

#[test]
fn pairs_tell_a_lagging_host_from_a_bad_path() {
    let lagging = all_pairs(|it| if it.contains(&3) { 70.0 } else { 90.0 });
    assert!(
        lagging.contains("behind: n3") && !lagging.contains("stop looking"),
        "{lagging}"
    );
    let spread = all_pairs(|it| if it.contains(&3) { 80.0 } else { 90.0 });
    assert!(spread.contains("stop looking"), "{spread}");
    let path = all_pairs(|it| if it == [3, 4] { 36.0 } else { 90.0 });
    assert!(
        path.contains("suspect path:") && !path.contains("healthy one"),
        "{path}"
    );
    let slow = all_pairs(|it| if it.contains(&3) { 36.0 } else { 90.0 });
    assert!(
        slow.contains("Suspect: n3") && !slow.contains("is from n1"),
        "{slow}"
    );
}

#[test]
fn the_sound_host_is_the_baseline_and_an_unread_one_comes_first() {
    let files = folder(&[("a.xml", &at_x8("0000:13:00.0")[..]), ("b.xml", XML)]);
    assert_eq!(at(&report(&files, "fleet .").1, "groups.0.host_list"), "b");
    let files = folder(&[("a.xml", XML), ("b.xml", XML), ("c.xml", "ssh: no route")]);
    let text = topo_in(files.path(), "fleet .", b"").out;
    assert!(text.starts_with("1 input could not be read"), "{text}");
    assert!(!text.contains(", on each"), "{text}");
}

#[test]
fn an_unreadable_log_is_bad_input_only_if_it_is_named() {
    let noise = ("noise.txt".to_owned(), "srun: error".to_owned());
    let files = folder(&[pair([1, 2], 90.0), pair([2, 3], 90.0), noise]);
    let (status, verification) = report(&files, "verify hgx-h100 .");
    assert_eq!(status, 0);
    assert_eq!(at(&verification, "unreadable.0.file"), "./noise.txt");
    for logs in ["a2a_n1_n2.log a2a_n2_n3.log noise.txt", ". noise.txt"] {
        let run = topo_in(files.path(), &format!("verify hgx-h100 {logs}"), b"");
        assert!(run.refused().contains("noise.txt"));
    }
}

fn textfile() -> String {
    let quoted = "dgx \"a\\b\".toml";
    let files = folder(&[(quoted, "extends = 'dgx-h100'"), ("topo.prom", "old")]);
    let line = format!(
        "check '{quoted}' '{quoted}' --nodes 2 --fail n1/gpu3 --require 'gpu_count >= 9' --format prometheus --force -o topo.prom"
    );
    let run = topo_in(files.path(), &line, b"");
    assert_eq!(run.status, 1, "{}", run.err);
    assert_eq!(fs::read_dir(files.path()).unwrap().count(), 2);
    fs::read_to_string(files.path().join("topo.prom")).unwrap()
}

#[test]
fn a_textfile_has_a_zero_for_each_clear_rule() {
    let text = textfile();
    for (start, value) in [
        ("topo_check_passed{", 0),
        (
            r#"topo_findings{rule="part-failed",level="error",host="n1","#,
            1,
        ),
        (r#"topo_findings{rule="port-down",level="warning","#, 0),
        (
            r#"topo_requirement_unmet{requirement="gpu_count >= 9",level="must","#,
            1,
        ),
    ] {
        let line = format!(r#"{start}system="dgx \"a\\b\".toml"}} {value}"#);
        assert_eq!(text.matches(&line).count(), 1, "{line} in {text}");
    }
}

#[test]
#[ignore = "needs promtool"]
fn promtool_takes_the_textfile() {
    let files = folder(&[("topo.prom", textfile())]);
    let input = fs::File::open(files.path().join("topo.prom")).unwrap();
    let mut promtool = Command::new("promtool");
    let output = promtool
        .args(["check", "metrics"])
        .stdin(input)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// Its exit status, and what it told `scontrol` and `logger`. Only `topo check` is real.
#[cfg(unix)]
fn prolog(machine: &str, spec: &str) -> (i32, String) {
    use std::os::unix::fs::PermissionsExt;
    let binary = env!("CARGO_BIN_EXE_topo");
    let topo = format!("#!/bin/sh\n[ $1 = discover ] && exec cat machine\nexec '{binary}' \"$@\"");
    let teller = "#!/bin/sh\necho \"${0##*/} $*\"";
    let files = folder(&[
        ("topo", &topo[..]),
        ("scontrol", teller),
        ("logger", teller),
        ("machine", machine),
        ("spec", spec),
    ]);
    for program in ["topo", "scontrol", "logger"] {
        fs::set_permissions(
            files.path().join(program),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }
    let output = Command::new(file("docs/examples/prolog.sh"))
        .current_dir(files.path())
        .env("PATH", files.path())
        .envs([("TOPO_SPEC", "spec"), ("SLURMD_NODENAME", "n1")])
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
#[cfg(unix)]
fn the_prolog_drains_only_for_bad_hardware() {
    let spec = "require = ['gpu_count >= 8']";
    let with_a_warning = "extends = 'dgx-h100'\nset = ['sw*.acs=true']";
    assert_eq!(prolog(with_a_warning, spec), (0, String::new()));
    let (status, told) = prolog("extends = 'dgx-h100'\nfail = ['gpu3']", spec);
    assert_eq!((status, told.lines().count()), (1, 1), "{told}");
    assert!(
        told.starts_with("scontrol update nodename=n1 state=drain") && told.contains("gpu_count"),
        "{told}"
    );
    let (status, told) = prolog("extends = 'dgx-h100'", "require = [");
    assert!(status == 0 && told.starts_with("logger"), "{told}");
}

#[test]
fn a_folder_of_one_hosts_captures_is_one_host() {
    let report = common::topo("fleet docs/examples/delivery/gpu03").prose();
    assert!(report.starts_with("Only 1 host was read"), "{report}");
}
