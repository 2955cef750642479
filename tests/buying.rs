//! A buyer's verdicts rest on figures that can be compared, and name the true cause.

mod common;

use common::*;

const QUOTE: &str = "docs/quotes/a.toml";
const CHAT: &str = "--model llama-3-8b --input 512 --output 128";

/// Both outputs, whatever their line breaks.
fn said(line: &str, input: &str) -> String {
    let run = topo_with(line, input);
    unwrapped(&(run.out + &run.err))
}

#[track_caller]
fn assert_has(text: &str, has: &[&str], lacks: &[&str]) {
    for words in has {
        assert!(text.contains(words), "no `{words}` in: {text}");
    }
    for words in lacks {
        assert!(!text.contains(words), "`{words}` in: {text}");
    }
}

fn quote(keys: &str) -> String {
    format!("extends = 'hgx-h200'\n{keys}")
}

fn job(id: &str, keys: &str) -> String {
    format!(
        "[[workload]]\nid = '{id}'\nkind = 'serve'\nmodel = 'llama-3-8b'\ninput = 512\n\
         output = 128\n{keys}\n"
    )
}

#[test]
fn only_sure_prices_in_one_currency_are_ranked() {
    let serve = format!("serve {QUOTE} - {CHAT} --years 4");
    let check = format!("check {QUOTE} - --require 'gpu_count >= 8'");
    let euros = quote("currency = 'EUR'\nprice = 100000");
    assert_has(&said(&serve, &euros), &["costs least on -", " EUR"], &[]);

    let dollars = quote("currency = 'USD'\nprice = 100000");
    for line in [&serve, &check] {
        let text = said(line, &dollars);
        assert_has(&text, &["not in one currency", " USD"], &["costs least"]);
    }
    assert_has(&said(&format!("diff {QUOTE} -"), &dollars), &[], &["spent"]);

    let dotted = quote("currency = 'EUR'\nprice = 300.000");
    assert_has(&said(&serve, &dotted), &["in doubt"], &["costs least"]);
    assert_has(&said(&check, &dotted), &["number-unclear"], &["cheapest"]);
    let limit = json_with("check - --require 'price <= 1000'", &dotted);
    assert_eq!(limit["results"][0]["status"], "unknown");
}

#[test]
fn a_wall_power_that_cannot_be_true_passes_no_limit() {
    let line = "check - --require 'wall_power <= 11 kW'";
    let bare = topo_with(line, &quote("wall_power = 12.5")).refused();
    assert_has(&bare, &["watts or kilowatts"], &[]);
    let low = said(line, &quote("wall_power = '1.25 kW'"));
    assert_has(&low, &["UNKNOWN", "GPUs and CPUs alone"], &[]);
    topo_with(line, &quote("wall_power = 10200")).ok();
}

#[test]
fn jobs_that_count_on_the_same_gpus_are_pointed_out() {
    let apart = "require = ['expected a.tokens_per_s >= 1', 'expected b.tokens_per_s >= 1']\n";
    let shares = "require = ['expected 1 / a.tokens_per_s + 1 / b.tokens_per_s <= 1']\n";
    for (lines, keys, overlap) in [
        (apart, "", true),
        (apart, "gpus = 6", true),
        (apart, "gpus = 4", false),
        (shares, "", false),
    ] {
        let spec = [lines, &job("a", keys), &job("b", keys)].concat();
        for line in ["check hgx-h200", "size hgx-h200 --max-nodes 1"] {
            let text = said(&format!("{line} --spec -"), &spec);
            assert_eq!(text.contains("tried alone"), overlap, "{keys}: {text}");
        }
        let report = json_with("check hgx-h200 --spec -", &spec);
        assert_eq!(report["jobs_overlap"][0] == "hgx-h200", overlap, "{keys}");
    }
}

#[test]
fn a_bill_over_the_limit_is_said_under_the_verdict() {
    let check = "check docs/quotes/order.toml --prices docs/quotes/prices.toml --require";
    let over = topo(&format!("{check} 'price <= 11100000'")).ok();
    assert!(
        over.lines()
            .take(4)
            .any(|it| it.starts_with("over the limit")),
        "{over}"
    );
    let report = json(&format!(
        "{check} 'price <= 11100000' --require 'price <= 12000000'"
    ));
    assert_eq!(report["results"][0]["fails_with_cables"], true);
    assert_eq!(report["results"][1]["fails_with_cables"], false);
    let within = topo(&format!("{check} 'price <= 12000000'")).prose();
    assert_has(&within, &["11,563,600"], &["over the limit"]);

    let size = "size docs/quotes/b.toml --switch qm9700 --prices docs/quotes/prices.toml \
                --require 'node_count >= 2' --require 'price <= 610000' --format html";
    assert_has(&said(size, ""), &["over the limit", "with cables"], &[]);
}

#[test]
fn the_link_that_is_named_is_one_whose_speed_matters() {
    let train = "train rtx-pro-6000-server --model llama-3-8b --sequence 4096 --batch 64 \
                 --tp 1 --pp 1 --cp 1 --zero 3";
    assert_has(
        &topo(train).prose(),
        &["the GPU's PCIe 5.0 x16 link"],
        &["port"],
    );
}

#[test]
fn a_miss_is_blamed_on_a_link_only_if_that_could_close_the_gap() {
    let flags = "--model llama-3-8b --input 512 --output 128 --tp 2 --tpot 20ms";
    let serve = format!("serve rtx-pro-6000-server {flags}");
    assert_has(&topo(&serve).prose(), &["since more requests"], &[]);
    let speed = json(&serve)["results"][0]["tokens_per_s"]["expected"].as_f64();
    let checked = |factor: f64| {
        let wanted = (speed.unwrap() * factor).round();
        let line = format!("require = ['expected a.tokens_per_s >= {wanted}']\n");
        let spec = line + &job("a", "tp = 2\ntpot = '20ms'");
        said("check rtx-pro-6000-server --spec -", &spec)
    };
    assert_has(&checked(1.02), &["PCIe 5.0 x16 ("], &["of the time"]);
    assert_has(&checked(10.0), &["of the time"], &["PCIe 5.0 x16 ("]);
    assert_has(&checked(0.95), &["range of error"], &[]);
    assert_has(&checked(0.5), &["passes"], &["range of error"]);
}

#[test]
fn a_spreadsheet_has_the_racks_and_the_warnings() {
    let csv = topo(&format!("bom {QUOTE} --nodes 8 --format csv")).ok();
    assert_has(&csv, &["\nracks,,2,", "\nwarning,", "no network"], &[]);
}

#[test]
fn a_bill_warns_of_a_built_in_that_the_list_prices_otherwise() {
    let folder = tempfile::tempdir().unwrap();
    let order = "[[node]]\nid = 'n[0-1]'\ntopology = 'dgx-h100'\nprice = 250000";
    std::fs::write(folder.path().join("order.toml"), order).unwrap();
    for (price, warns) in [(240_000, true), (250_000, false)] {
        let list = format!("[price]\ndgx-h100 = {price}");
        let bill = topo_in(folder.path(), "bom order.toml --prices -", list.as_bytes()).ok();
        assert_eq!(bill.contains("list-price-overridden"), warns, "{bill}");
    }
}

#[test]
fn diff_starts_with_the_choice_and_says_what_the_jobs_are() {
    let spec = "require = ['expected a.tokens_per_s >= 1']\n".to_owned() + &job("a", "");
    let line = "diff docs/quotes/b.toml docs/quotes/c.toml --spec -";
    let text = topo_with(line, &spec).ok();
    assert!(
        text.starts_with("Choose c.toml") && text.lines().count() < 20,
        "{text}"
    );
    assert_has(&text, &["a (llama-3-8b): equally fast"], &[]);
    for more in ["--all", "--format html"] {
        let text = said(&format!("{line} {more}"), &spec);
        assert_has(&text, &["Serving llama-3-8b", "Hardware"], &[]);
    }
}

#[test]
fn a_name_that_is_no_metric_gets_the_one_that_was_meant() {
    for (name, hint) in [
        ("nvme_count", "count(nvme)"),
        ("cores", "cpu.cores"),
        ("nic_speed", "nic.speed"),
        ("rack_units", "topo bom"),
    ] {
        let error = topo(&format!("check hgx-a100 --require '{name} >= 2'")).refused();
        assert_has(&error, &[hint], &[]);
    }
    let size = |count: u32| {
        said(
            &format!("size hgx-a100 --require 'gpu_count >= {count}'"),
            "",
        )
    };
    assert_has(&size(256), &["`total_gpu_count`"], &[]);
    assert_has(&size(16), &["No design"], &["`total_gpu_count`"]);
}

#[test]
fn ordinary_numbers_raise_no_doubt() {
    for keys in ["price = 268000.000", "price = 1_250.000", "price = 0.125"] {
        topo_with(
            "check - --deny warnings --require 'price <= 300000'",
            &quote(keys),
        )
        .ok();
    }
}
