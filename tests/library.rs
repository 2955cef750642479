//! The library says what the commands say.

mod common;

use std::fs;
use std::time::Duration;

use common::{file, topo, topo_in, topo_with};
use topo::{
    BomOptions, Bound, CollectiveOptions, Input, Job, Level, ReadOptions, SizeOptions, Spec,
    Status, System, Verdict, VerifyOptions,
};

const DUMP: &str = "tests/fabrics/ibnetdiscover.txt";
const MATRIX: &str = "tests/captures/smi-topo.txt";
const PRICES: &str = "docs/quotes/prices.toml";

fn load(name: &str) -> System {
    System::load(name).unwrap()
}

#[test]
fn a_collective_takes_the_options_of_the_command() {
    let options = CollectiveOptions::default()
        .gpus("gpu[0-3]")
        .algorithm("ring")
        .size(1 << 30);
    let result = load("hgx-a100").collective("all-reduce", &options).unwrap();
    let line = "collective hgx-a100 all-reduce --gpus gpu[0-3] --algorithm ring --size 1GiB --json";
    assert_eq!(result.to_json(), topo(line).ok());
    assert_eq!(result.algorithm(), "ring");
    assert!(result.busbw().nominal <= result.ceiling().unwrap());

    // On four ranks, busbw is 2 × 3/4 of algbw.
    let algbw = result.algbw().expected.gb_per_s();
    assert!((result.busbw().expected.gb_per_s() / algbw - 1.5).abs() < 1e-9);
    let moved = algbw * 1e9 * result.time().unwrap().as_secs_f64();
    assert!((moved / f64::from(1 << 30) - 1.0).abs() < 1e-5);
}

#[test]
fn a_collective_of_no_bytes_takes_its_latency() {
    let options = CollectiveOptions::default().size(0);
    let result = load("hgx-a100").collective("all-reduce", &options).unwrap();
    assert_eq!(result.busbw().expected.gb_per_s(), 0.0);
    assert!(!result.time().unwrap().is_zero());
}

#[test]
fn wrong_names_are_errors() {
    let system = load("hgx-a100");
    let all = CollectiveOptions::default;
    assert!(system.collective("all-reduse", &all()).is_err());
    for options in [
        all().gpus("gpu0"),
        all().gpus("gpu[7-9]"),
        all().algorithm("star"),
    ] {
        assert!(
            system.collective("all-reduce", &options).is_err(),
            "{options:?}"
        );
    }
    assert!(system.advise(Some("gpu_count")).is_err());
    assert!(system.analyze().certainty("speed").is_err());
}

#[test]
fn a_fault_leaves_what_failing_its_member_leaves() {
    let system = load("hgx-a100");
    let faults = system.faults().unwrap();
    assert_eq!(faults.to_json(), topo("faults hgx-a100 --json").ok());
    let of = |device| {
        faults
            .iter()
            .find(|fault| fault.members()[0] == device)
            .unwrap()
    };
    let left = of("nvswitch0").bandwidth("gpu_to_gpu").unwrap().unwrap();
    assert_eq!(left.nominal.gb_per_s(), 250.0);
    assert!(!of("nvswitch0").cuts_off_a_gpu());
    assert!(of("sw0").cuts_off_a_gpu());
}

#[test]
fn an_upgrade_gives_what_it_promises() {
    let advice = load("pcie-gen3-4gpu")
        .advise(Some("host_to_gpu_all"))
        .unwrap();
    let best = advice.upgrades().next().unwrap();
    assert_eq!(advice.best().unwrap().title(), best.title());
    let effect = best.effects()[0];
    assert_eq!(effect.metric, "host_to_gpu_all", "{}", best.title());
    assert!(effect.after.expected > effect.before.expected);
    let file = format!("extends = 'pcie-gen3-4gpu'\n{}", best.to_toml());
    let upgraded = System::parse(&file).unwrap().analyze();
    assert_eq!(
        upgraded.bandwidth(effect.metric).unwrap(),
        Some(effect.after)
    );
}

#[test]
fn a_slow_link_is_a_finding() {
    let system = load("hgx-h100")
        .set("gpu0:sw0.trained=PCIe 4.0 x8")
        .unwrap();
    let findings = system.analyze().findings();
    assert_eq!(
        (findings[0].rule, findings[0].level),
        ("link-degraded", Level::Error)
    );
    assert!(findings[0].devices.contains(&"gpu0".to_owned()));
    assert!(system.check(&[]).unwrap().findings().contains(&findings[0]));
}

#[test]
fn certainty_tells_bounds_and_assumptions() {
    let thin = load("superpod-h100")
        .set("network.oversubscription=2")
        .unwrap();
    let cluster = thin.fail("n5/nic3").unwrap().analyze();
    let bound = |metric| cluster.certainty(metric).unwrap().unwrap().bound;
    assert_eq!(bound("bisection"), Some(Bound::Upper));
    assert_eq!(bound("host_to_gpu"), None);

    let is_assumed = |name| {
        load(name)
            .path("cpu0", "gpu0")
            .unwrap()
            .certainty()
            .unwrap()
            .assumed
    };
    assert!(is_assumed("tests/captures/smi-topo.txt"));
    assert!(!is_assumed("hgx-a100"));
}

fn text_of(name: &str) -> String {
    fs::read_to_string(file(name)).unwrap()
}

/// Whatever the exit status.
fn printed(line: &str) -> String {
    topo(&format!("{line} --json")).out
}

#[test]
fn a_matrix_has_the_rates_of_its_paths() {
    let cluster = load("hgx-a100").nodes(2).unwrap();
    let matrix = cluster.matrix(Some("n1")).unwrap();
    assert_eq!(
        matrix.to_json(),
        printed("matrix hgx-a100 --nodes 2 --node n1")
    );
    assert_eq!((matrix.gpus()[7], matrix.nics()[0]), ("gpu7", "nic0"));
    let path = cluster.path("n1/gpu0", "n1/nic0").unwrap();
    assert_eq!(matrix.pair("gpu0", "nic0").unwrap().one_way, path.one_way());
    assert_eq!(matrix.pair("gpu0", "gpu0"), None);
    assert_eq!(matrix.pair("gpu0", "cpu0"), None);
    assert!(cluster.matrix(Some("n2")).is_err());
}

#[test]
fn flows_share_an_uplink() {
    let system = load("hgx-a100");
    let loaded = system
        .under_load(&["cpu0:gpu[0-1]"], &["gpu-to-network"])
        .unwrap();
    let line = "load hgx-a100 cpu0:gpu[0-1] --pattern gpu-to-network";
    assert_eq!(loaded.to_json(), printed(line));
    let flows = loaded.flows();
    assert_eq!((flows.len(), &flows[1].to[..]), (10, "gpu1"));
    assert_eq!(flows[1].rate.unwrap().nominal.gb_per_s(), 16.0);
    assert_eq!(flows[1].bottleneck, ["cpu0:sw0"]);
    assert!(system.under_load(&[], &["everything"]).is_err());
    assert!(system.under_load(&[], &[]).is_err());
}

#[test]
fn a_placement_gets_what_a_collective_on_it_gets() {
    let mesh = load("dgx-1-v100");
    let placement = mesh.place(4, None).unwrap();
    assert_eq!(placement.to_json(), printed("place dgx-1-v100 --count 4"));
    assert!(placement.all_sets_tried() && placement.hosts().is_none());
    let on_them = CollectiveOptions::default().gpus(&placement.gpus().join(","));
    let all_reduce = mesh.collective("all-reduce", &on_them).unwrap();
    assert_eq!(placement.busbw(), Some(all_reduce.busbw()));

    let cluster = load("hgx-a100").nodes(3).unwrap().fail("n0/gpu0").unwrap();
    assert_eq!(
        cluster.place(16, None).unwrap().hosts().unwrap(),
        ["n1", "n2"]
    );
    assert!(cluster.place(16, Some("n1")).is_err());
}

#[test]
fn a_forecast_is_that_of_the_command() {
    let job = Job::serve("llama-3-70b", 2048, 128).with("tp", 8);
    let forecast = load("hgx-a100").forecast(&job).unwrap();
    let line = "serve hgx-a100 --model llama-3-70b --input 2048 --output 128 --tp 8";
    assert_eq!(forecast.to_json(), printed(line));
    assert!(!forecast.certainty().unwrap().assumed);
}

#[test]
fn a_spec_gives_each_requirement_a_status() {
    let text =
        "require = ['gpu_count >= 4', { id = 'room', expr = 'gpu_count >= 16', level = 'should' }]";
    let spec = Spec::read(&Input::text("spec", text)).unwrap();
    let check = load("hgx-a100").check_spec(&spec).unwrap();
    assert_eq!(
        check.to_json(),
        topo_with("check hgx-a100 --spec - --json", text).ok()
    );
    let [met, missed] = &check.results()[..] else {
        panic!("{:?}", check.results());
    };
    assert_eq!(
        (met.status, met.must, met.margin),
        (Status::Pass, true, Some(1.0))
    );
    assert_eq!((missed.status, missed.must), (Status::Fail, false));
    assert_eq!(missed.id.as_deref(), Some("room"));
    assert!(check.passed());
    assert!(
        !load("hgx-a100")
            .check_spec(&spec.deny("notes"))
            .unwrap()
            .passed()
    );

    let unshown = load(MATRIX).check(&["gpu_memory >= 40 GB"]).unwrap();
    assert_eq!(unshown.results()[0].status, Status::Unknown);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_low_figure_has_causes_and_a_log_has_findings() {
    let (log, figure) = (
        "tests/logs/two-nodes-debug.log",
        "host_to_gpu=12 GB/s one-way",
    );
    let options = VerifyOptions::default().measured(figure);
    let cluster = load("dgx-a100").nodes(2).unwrap();
    let verification = cluster
        .verify(&[Input::text(log, &text_of(log))], &options)
        .unwrap();
    let line = format!("verify dgx-a100 --nodes 2 {log} --measured '{figure}'");
    assert_eq!(verification.to_json(), printed(&line));
    assert!(verification.failed());
    let [low, healthy] = &verification.results()[..] else {
        panic!("{:?}", verification.results());
    };
    assert_eq!((low.verdict, low.measured.gb_per_s()), (Verdict::Low, 12.0));
    assert!(low.measured < low.expected.unwrap().low);
    assert!(low.causes.iter().any(|cause| cause.kind == "link-width"));
    assert_eq!(
        (healthy.verdict, healthy.direction),
        (Verdict::Healthy, topo::Direction::Busbw)
    );
    assert_eq!(healthy.ran_on, ["ash", "elm"]);
    let finding = &verification.findings()[0];
    assert_eq!(
        (finding.rule, finding.level, finding.line),
        ("nics-unused", Level::Warning, 8)
    );
    assert!(cluster.verify(&[], &VerifyOptions::default()).is_err());
}

#[test]
fn an_edited_capture_takes_its_gpus_from_the_log() {
    let log = "tests/logs/two-nodes-debug.log";
    let edited = load(MATRIX)
        .nodes(2)
        .unwrap()
        .set("nic*.speed=400Gbps")
        .unwrap();
    let verification = edited.verify(&[Input::file(log)], &VerifyOptions::default());
    let json = verification.unwrap().to_json();
    assert!(json.contains("h100-sxm"), "{json}");
    let line = format!("verify {MATRIX} --nodes 2 --set nic*.speed=400Gbps {log}");
    assert_eq!(json, printed(&line));
}

/// An all-reduce on one GPU of each host.
fn run_between(hosts: [&str; 2], busbw: f64) -> String {
    let mut log = "# Collective test starting: all_reduce_perf\n".to_owned();
    for (rank, host) in hosts.iter().enumerate() {
        log += &format!("#  Rank {rank} Group 0 Pid 7 on {host} device 0 [0x00] NVIDIA A100\n");
    }
    let size = 1_u64 << 32;
    let half = format!("{:.1} {busbw} {busbw} 0", size as f64 / busbw / 1e3);
    log + &format!(
        "{size} {} float sum -1 {half} {half}\n# Avg bus bandwidth : 1\n",
        size / 4
    )
}

#[test]
fn a_folder_of_logs_names_the_slow_host() {
    let folder = tempfile::tempdir().unwrap();
    for pair in [["a", "b"], ["b", "c"], ["c", "d"], ["d", "e"], ["e", "a"]] {
        let busbw = if pair.contains(&"c") { 6.0 } else { 23.0 };
        fs::write(folder.path().join(pair.concat()), run_between(pair, busbw)).unwrap();
    }
    let stray = folder.path().join("notes");
    fs::write(&stray, "no log").unwrap();
    let cluster = load("dgx-a100").nodes(2).unwrap();
    let verification = cluster
        .verify(&[Input::file(&folder)], &VerifyOptions::default())
        .unwrap();
    assert_eq!(verification.suspects(), ["c"]);
    assert_eq!(verification.unreadable(), [stray.to_str().unwrap()]);
}

#[test]
fn a_fabric_is_held_against_its_plan() {
    let plan = "tests/fabrics/cables.csv";
    let fabric = topo::fabric(&Input::file(DUMP), Some(&Input::file(plan))).unwrap();
    assert_eq!(
        fabric.to_json(),
        printed(&format!("fabric {DUMP} --plan {plan}"))
    );
    let worst = &fabric.findings()[0];
    assert_eq!((worst.rule, worst.level), ("link-slow", Level::Error));
    assert!(fabric.faulty_hosts().contains(&"gpu03".to_owned()));
    assert_eq!(fabric.oversubscription(), Some(2.0));
    assert!(fabric.dump_problems().is_empty());
    assert!(topo::fabric(&Input::file(MATRIX), None).is_err());
}

#[test]
fn a_dump_is_a_system_once_its_hosts_are_known() {
    let (dump, hosts) = (
        [Input::file(DUMP)],
        ReadOptions::default().hosts("hgx-a100"),
    );
    let cluster = System::read(&dump, &hosts).unwrap();
    let run = topo(&format!("analyze {DUMP} --hosts hgx-a100 --json"));
    assert_eq!(cluster.analyze().to_json(), run.out);
    assert!(run.err.contains(&cluster.warnings()[0]), "{}", run.err);
    assert_eq!(
        topo::import(&dump, &hosts).unwrap().to_toml(),
        topo(&format!("import {DUMP} --hosts hgx-a100")).ok()
    );
    let refusal = load(DUMP).bom(&BomOptions::default()).unwrap_err();
    assert!(refusal.to_string().contains("shows no GPUs"), "{refusal}");
}

#[test]
fn captures_of_one_machine_merge() {
    let ports = "tests/captures/ibstat.txt";
    let inputs = [Input::file(MATRIX), Input::text(ports, &text_of(ports))];
    let options = ReadOptions::default().gpu("a100-sxm-40gb");
    assert_eq!(
        topo::import(&inputs, &options).unwrap().to_toml(),
        topo(&format!("import {MATRIX} {ports} --gpu a100-sxm-40gb")).ok()
    );
    assert_eq!(
        System::read(&inputs, &options).unwrap().analyze().to_json(),
        printed(&format!(
            "analyze {MATRIX} --with {ports} --gpu a100-sxm-40gb"
        ))
    );
    assert!(topo::import(&[], &options).is_err());
    assert!(
        System::read(
            &[Input::file("docs/quotes/a.toml"), Input::file(ports)],
            &options
        )
        .is_err()
    );
    assert!(System::read(&inputs, &options.capture_format("prose")).is_err());
}

#[cfg(unix)]
#[test]
fn a_copied_sysfs_tree_is_discovered() {
    let root = tempfile::tempdir().unwrap();
    let gpu = root.path().join("sys/devices/pci0000:10/0000:10:01.0");
    fs::create_dir_all(&gpu).unwrap();
    for (name, text) in [
        ("class", "0x030200"),
        ("vendor", "0x10de"),
        ("device", "0x26b9"),
    ] {
        fs::write(gpu.join(name), text).unwrap();
    }
    let found = topo::discover(Some(root.path()), Duration::ZERO, &ReadOptions::default());
    let toml = found.unwrap().to_toml();
    assert_eq!(toml, topo_in(root.path(), "discover --root .", b"").ok());
    let analysis = System::parse(&toml).unwrap().analyze();
    assert_eq!(analysis.value("gpu_memory").unwrap(), Some(48.0));
}

#[test]
fn a_fleet_sets_the_odd_host_apart() {
    let folder = tempfile::tempdir().unwrap();
    let sound = text_of("tests/captures/nccl.xml");
    let slow = sound.replacen("link_width=\"16\"", "link_width=\"8\"", 1);
    for (host, text) in [
        ("n1", &sound[..]),
        ("n2", &slow),
        ("n3", &sound),
        ("n4", ""),
    ] {
        fs::write(folder.path().join(format!("{host}.xml")), text).unwrap();
    }
    let fleet = topo::fleet(&[&folder], &ReadOptions::default()).unwrap();
    assert_eq!(
        fleet.to_json(),
        printed(&format!("fleet '{}'", folder.path().display()))
    );
    let groups = fleet.groups();
    assert_eq!(groups[0].hosts, ["n1", "n3"]);
    assert_eq!(groups[1].hosts, ["n2"]);
    assert!(groups[1].differences[0].contains("x8"), "{groups:?}");
    assert!(fleet.unreadable()[0].ends_with("n4.xml"));
    assert!(topo::fleet(&[] as &[&str], &ReadOptions::default()).is_err());
}

#[test]
fn a_bill_is_the_sum_of_its_items() {
    let order = load("docs/quotes/order.toml");
    let options = BomOptions::default().rack_power("45kW").rack_units(48);
    let unpriced = order.bom(&options).unwrap();
    assert!(unpriced.price().is_none() && unpriced.unpriced().contains(&"fibre".to_owned()));

    let bill = order
        .prices(&Input::file(PRICES))
        .unwrap()
        .bom(&options)
        .unwrap();
    let line =
        format!("bom docs/quotes/order.toml --prices {PRICES} --rack-power 45kW --rack-units 48");
    assert_eq!(bill.to_json(), printed(&line));
    let items = bill.items();
    let sum = items
        .iter()
        .map(|item| item.price.unwrap() * item.count as f64);
    assert_eq!(
        (bill.price(), bill.currency()),
        (Some(sum.sum()), Some("EUR"))
    );
    assert!(bill.racks().unwrap() as f64 * 45e3 >= bill.power_w().unwrap());
    assert_eq!(bill.racks_bound(), None);

    let all = BomOptions::default;
    for wrong in [
        all().rack_units(0),
        all().rack_power("40"),
        all().node_cables("optic-400g"),
    ] {
        assert!(order.bom(&wrong).is_err(), "{wrong:?}");
    }
}

#[test]
fn prices_hold_before_and_after_making_copies() {
    let list = Input::text("prices", "[price]\ndgx-h100 = 100\nzzzzzzzz = 1");
    let before = load("dgx-h100").prices(&list).unwrap().nodes(2).unwrap();
    let after = load("dgx-h100").nodes(2).unwrap().prices(&list).unwrap();
    for system in [before, after] {
        assert_eq!(system.analyze().value("price").unwrap(), Some(200.0));
        assert!(system.warnings()[0].starts_with("prices:3: `zzzzzzzz`"));
    }
}

#[test]
fn the_winner_of_a_sizing_meets_the_spec() {
    let spec = Spec::default().require("total_gpu_count >= 30");
    let options = SizeOptions::default()
        .candidate("docs/quotes/a.toml")
        .prices(&Input::file(PRICES));
    let sizing = topo::size(&spec, &options).unwrap();
    let line = format!(
        "size --require 'total_gpu_count >= 30' --from docs/quotes/a.toml --prices {PRICES}"
    );
    assert_eq!(sizing.to_json(), printed(&line));
    let winner = sizing.winner().unwrap();
    assert_eq!(winner.to_toml(), topo(&format!("{line} -o -")).ok());
    for system in [winner.to_system(), System::parse(&winner.to_toml())] {
        let system = system.unwrap();
        assert!(system.check_spec(&spec).unwrap().passed());
        assert_eq!(system.analyze().value("price").unwrap(), winner.price());
    }

    let too_small = topo::size(&spec, &options.clone().max_nodes(2)).unwrap();
    assert!(too_small.winner().is_none());
    assert_eq!(
        too_small.designs().next().unwrap().results()[0].status,
        Status::Fail
    );
    assert!(topo::size(&spec, &options.clone().max_nodes(0)).is_err());
    assert!(topo::size(&spec, &options.oversubscription(f64::NAN)).is_err());
}

#[test]
fn a_standard_is_a_link_or_a_memory() {
    let link = topo::convert("PCIe 5.0 x16").unwrap();
    assert_eq!(link.to_json(), printed("convert 'PCIe 5.0 x16'"));
    assert_eq!(link.bidirectional().unwrap().nominal.gb_per_s(), 128.0);
    let memory = topo::convert("DDR5-4800").unwrap();
    assert_eq!(memory.shared().unwrap().nominal.gb_per_s(), 38.4);
    assert_eq!((link.shared(), memory.one_way()), (None, None));
}
