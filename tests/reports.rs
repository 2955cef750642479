//! What the reports look like. After a change on purpose: `INSTA_UPDATE=always cargo test`.

mod common;

use common::*;

#[test]
fn reports_read_as_recorded() {
    let reports = [
        ("analyze_mesh", "analyze dgx-1-v100"),
        (
            "analyze_markdown",
            "analyze l40s-2-2-4 --format markdown --units bits",
        ),
        ("path_staged", "path dgx-1-v100 gpu0 gpu5"),
        ("matrix", "matrix power9-ac922"),
        ("matrix_bandwidth", "matrix pex89104 --bandwidth"),
        ("load", "load hgx-a100 cpu0:gpu0 cpu0:gpu1 gpu2:network"),
        ("convert", "convert 'NVLink 4 x18'"),
    ];
    for (name, line) in reports {
        insta::assert_snapshot!(name, topo(line).ok(), line);
    }
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn every_built_in_fits_a_screen_without_colour() {
    for system in builtins() {
        for line in [
            format!("analyze {system}"),
            format!("matrix {system}"),
            format!("diff hgx-h100 {system}"),
            format!("path {system} cpu0 gpu0"),
            format!("load {system} --pattern host-to-gpu"),
        ] {
            assert_fits_a_screen(&line);
        }
    }
}

#[track_caller]
fn assert_fits_a_screen(line: &str) {
    let out = topo(line).ok();
    let is_narrow = out.lines().all(|text| text.chars().count() <= 100);
    let is_short = out.lines().count() <= 45;
    assert!(
        is_narrow && is_short && !out.contains('\x1b'),
        "topo {line}\n{out}"
    );
}

#[test]
fn a_long_report_fits_a_screen_and_all_shows_the_rest() {
    for (line, left_out) in [
        ("diff l40s-2-2-4 hgx-a100", "storage NIC–CPU links"),
        ("matrix dgx-h100", "\n storage1 "),
        (
            "size --require gpu_count>=4 --from dgx-a100 dgx-h100 hgx-h100 mi300x",
            "\n1 × mi300x",
        ),
    ] {
        assert_fits_a_screen(line);
        let brief = topo(line).ok();
        assert!(
            brief.contains("--all") && !brief.contains(left_out),
            "{brief}"
        );
        let whole = topo(&format!("{line} --all")).ok();
        assert!(
            whole.contains(left_out) && !whole.contains("--all"),
            "{whole}"
        );
    }
    let document = topo("diff l40s-2-2-4 hgx-a100 --format markdown").ok();
    assert!(document.contains("storage NIC–CPU links"));
}

#[test]
fn a_cut_diff_still_shows_what_is_broken() {
    let broken = "extends = 'hgx-a100'\nfail = ['storage1']";
    let report = topo_with("diff l40s-2-2-4 -", broken).ok();
    assert!(
        report.contains("--all") && report.contains("failed storage NICs"),
        "{report}"
    );
}

#[test]
fn every_report_can_be_written_to_a_file() {
    let folder = tempfile::tempdir().unwrap();
    for line in [
        "analyze hgx-a100",
        "collective hgx-a100 all-reduce --format html",
        "advise hgx-a100 --step 1",
        "serve hgx-a100 --model llama-3-8b --input 128 --output 128 --tp 1 --json",
    ] {
        let run = common::topo_in(folder.path(), &format!("{line} -o report --force"), b"");
        assert_eq!(run.ok(), "");
        let written = std::fs::read_to_string(folder.path().join("report")).unwrap();
        assert_eq!(written, topo(line).ok());
    }
}

#[test]
fn an_error_is_named_before_the_figures_that_it_sets() {
    let report = topo("analyze hgx-a100 --nodes 4 --fail n3/nic0").prose();
    let (opening, _) = report.split_once("Bottleneck").unwrap();
    assert!(opening.contains("1 error below, at n3/nic0"), "{report}");
    assert!(
        !topo("analyze hgx-a100")
            .prose()
            .contains("Something is wrong")
    );
}

#[test]
fn waived_findings_push_no_error_off_the_screen() {
    let slow_links = ["4.0 x8", "4.0 x4", "3.0 x8", "3.0 x4"].iter().enumerate();
    let edits = slow_links.map(|(gpu, link)| format!("gpu{gpu}:sw{gpu}.trained=PCIe {link}"));
    let file = format!(
        "extends = 'hgx-h100'\nset = {:?}\nfail = ['nic7']\n\
         [[waive]]\nrule = 'link-degraded'\nreason = 'known'",
        Vec::from_iter(edits)
    );
    let report = topo_with("analyze -", &file).prose();
    assert!(
        report.contains("error[part-failed]") && report.contains("--all"),
        "{report}"
    );
}

#[test]
fn a_files_extension_chooses_the_format_unless_a_flag_does() {
    let folder = tempfile::tempdir().unwrap();
    let sizing = "size --from dgx-h100 --require gpu_count>=8";
    for (line, file, opening) in [
        ("diff hgx-a100 hgx-h100", "a.html", "<!DOCTYPE html>"),
        ("analyze hgx-a100", "b.JSON", "{"),
        ("analyze hgx-a100 --format text", "c.json", "HGX A100"),
        ("bom superpod-h100", "d.csv", "kind,"),
        ("show hgx-a100", "e.svg", "<svg"),
        (sizing, "f.html", "<!DOCTYPE html>"),
        (sizing, "g.toml", "# Written by"),
    ] {
        common::topo_in(folder.path(), &format!("{line} -o {file}"), b"").ok();
        let written = std::fs::read_to_string(folder.path().join(file)).unwrap();
        let written = written.trim_start_matches('\u{feff}');
        assert!(written.starts_with(opening), "topo {line}\n{written}");
    }
    let run = common::topo_in(folder.path(), "bom superpod-h100 -o h.xlsx", b"");
    assert!(run.err.contains("as text"), "{}", run.err);
}

#[test]
fn a_step_of_advice_loads_from_the_folder_that_it_is_written_to() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line| common::topo_in(folder.path(), line, b"").ok();
    std::fs::create_dir(folder.path().join("out")).unwrap();
    run("new --from hgx-a100 -o quote.toml");
    run("advise quote.toml --step 1 -o out/better.toml");
    assert!(run("diff quote.toml out/better.toml").contains("more bandwidth"));
}

#[test]
fn a_paste_alone_is_a_fleet_and_a_folder_asks_for_its_command() {
    let paste = "docs/examples/delivery/matrices.txt";
    assert_eq!(topo(paste).ok(), topo(&format!("fleet {paste}")).ok());
    let message = topo("tests/logs").refused();
    assert!(
        message.contains("topo verify dgx-h100 tests/logs"),
        "{message}"
    );
}

#[test]
fn storage_names_both_drives_and_nics_where_both_limit() {
    let drives = "extends = 'hgx-a100'\n\
                  [[nvme]]\nid = 'nvme[0-3]'\nread_bandwidth = '3 GB/s one-way'\n";
    let file = drives.to_owned() + &common::link("nvme[0-3]", "sw[0-3]", "type = 'PCIe 4.0 x4'");
    // Two ports of 12.5 and four drives of 3, over eight GPUs.
    let report = topo_with("analyze -", &file).prose();
    assert!(
        report.contains("Storage → GPU 4.625 100 Gb/s port + drives"),
        "{report}"
    );
    // Here one uplink holds them all.
    let report = topo("analyze dgx-h100").prose();
    assert!(
        report.contains("Storage → GPU 16 switch uplink, shared"),
        "{report}"
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_topo"))
        .args(["list", "parts"])
        .stdout(writer)
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn every_mistake_in_a_file_is_shown_at_once() {
    let text = workstation("gpu[0-1]", "memroy = '80 GB'\npart = 'l40z'")
        + &link("gpu0", "gpu2", "type = 'NVLnk 3'\nbandwidth = '600 GB/s'");
    insta::assert_snapshot!(topo_with("analyze -", &text).refused());
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let base = workstation("gpu[0-1]", "");
    let cases = [
        (String::new(), "no device"),
        (format!("format = 2\n{base}"), "upgrade"),
        ("[[gpu]]\nid = 'gpu[0-99999999999]'".to_owned(), "limit"),
        (base.clone() + "[[gpu]]\nid = 'gpu1'", "twice"),
        (
            base.clone() + &link("gpu0", "cpu0", "type = 'PCIe 4.0 x16'"),
            "linked twice",
        ),
        (
            base.clone() + &link("gpu0", "gpu1", "type = 'NDR'"),
            "cannot join",
        ),
        (base.clone() + &link("gpu0", "gpu1", ""), "no `type`"),
        (base.clone() + "count = 2", "logical switches"),
        (base.clone() + "efficiency = nan", "number"),
        (
            workstation("gpu[0-2]", "")
                + "[[cpu]]\nid = 'cpu1'\n"
                + &link("gpu[0-2]", "cpu[0-1]", "type = 'NVLink 2'"),
            "3 devices do not spread evenly over 2",
        ),
        (
            base.clone()
                + "[[cpu]]\nid = 'cpu1'\n"
                + &link("gpu0", "cpu1", "type = 'PCIe 4.0 x16'"),
            "slots",
        ),
        (
            format!("name = \"\\u001b[2J\"\n{base}"),
            "control character",
        ),
    ];
    for (text, cause) in cases {
        let message = topo_with("analyze -", &text).refused();
        assert!(message.contains(cause), "{cause}: {message}");
    }
}
