//! `topo bom`, against the counts of published reference architectures.

mod common;

use common::*;
use serde_json::Value;

const PRICES: &str = "currency = 'EUR'\n[price]\ndgx-h100 = 250000\nqm9700 = 30000\n";
const CABLING: &str = "fibre = 50\noptic-2x400g = 1200.5\n";

fn rails(node: &str, nodes: usize, switch: &str) -> String {
    let nodes = format!("[[node]]\nid = 'n[0-{}]'\ntopology = '{node}'\n", nodes - 1);
    format!("{nodes}[network]\nlayout = 'rail'\nswitch = '{switch}'\n")
}

fn numbers<const N: usize>(table: &Value, keys: [&str; N]) -> [u64; N] {
    keys.map(|key| {
        table[key]
            .as_u64()
            .unwrap_or_else(|| panic!("no {key} in {table}"))
    })
}

fn racks(line: &str, file: &str) -> Option<u64> {
    json_with(line, file)["counts"]["racks"].as_u64()
}

#[test]
fn counts_are_the_least_and_those_of_the_reference_stand_beside_them() {
    const KEYS: [&str; 4] = ["leaves", "spines", "cores", "switch_cables"];
    for (nodes, least, published) in [
        (31, [8, 4, 0, 248], Some([8, 4, 0, 256])),
        (64, [16, 8, 0, 512], None),
        (95, [24, 12, 0, 760], Some([24, 16, 0, 768])),
        (127, [32, 16, 0, 1016], Some([32, 16, 0, 1024])),
        (512, [128, 128, 64, 8192], None),
    ] {
        let bill = json_with("bom -", &rails("dgx-h100", nodes, "qm9700"));
        assert_eq!(numbers(&bill["counts"], KEYS), least, "{nodes}");
        assert_eq!(bill["counts"]["node_cables"], nodes * 8);
        let reference = Some(&bill["reference"]).filter(|it| !it.is_null());
        assert_eq!(reference.map(|it| numbers(it, KEYS)), published, "{nodes}");
    }
    let bill = json_with("bom -", &rails("dgx-h100", 288, "q3400"));
    assert_eq!(
        (&bill["counts"]["spines"], &bill["reference"]["spines"]),
        (&16.into(), &18.into())
    );
}

#[test]
fn there_is_a_transceiver_for_each_cage_in_use() {
    let count = |flags: &str, node, switch| {
        let bill = json_with(&format!("bom - {flags}"), &rails(node, 128, switch));
        bill["counts"]["transceivers"].as_u64().unwrap()
    };
    assert_eq!(count("", "hgx-h100", "qm9700"), 48 * 32 + 1024);
    assert_eq!(count("", "dgx-h100", "qm9700"), 48 * 32 + 512);
    assert_eq!(count("", "hgx-h100", "sn5600"), 24 * 64 + 1024);
    // Two a link, in three tiers.
    assert_eq!(count("", "dgx-a100", "qm8700"), 6 * 1024);
    assert_eq!(
        count("--node-cables passive-copper", "hgx-h100", "qm9700"),
        1024
    );
}

#[test]
fn a_total_is_given_only_when_every_item_has_a_price() {
    let partly = json_with("bom superpod-h100 --prices -", PRICES);
    assert!(partly["price"].is_null());
    assert_eq!(partly["known_price"], 33_440_000.0);
    assert_eq!(
        partly["unpriced"],
        serde_json::json!(["fibre", "optic-2x400g"])
    );
    let wholly = json_with(
        "bom superpod-h100 --prices -",
        &format!("{PRICES}{CABLING}"),
    );
    assert_eq!(wholly["price"], 33_440_000.0 + 2048.0 * 1250.5);
    // The switches' figure has their optics in it.
    assert_eq!(
        wholly["power"],
        128.0 * 10_200.0 + 48.0 * 1720.0 + 512.0 * 17.0
    );
}

#[test]
fn a_stated_total_is_counted_once() {
    let line = "bom superpod-h100 --set price=1000000 --prices -";
    let bill = json_with(line, &format!("{PRICES}{CABLING}"));
    assert_eq!(bill["price"], 1e6 + 2048.0 * 1250.5);
    assert_eq!(bill["items"][1]["price_included"], true);
    let two = json_with(
        "bom gb200-nvl72 --nodes 2 --prices -",
        "[price]\ngb200-nvl72 = 3",
    );
    assert_eq!(two["items"].as_array().unwrap().len(), 1);
    assert_eq!((&two["price"], &two["power"]), (&6.0.into(), &240e3.into()));
    assert_eq!(
        numbers(&two["counts"], ["racks", "nodes", "gpus"]),
        [2, 36, 144]
    );
    assert_eq!(two["uncabled_ports"], 144);
}

#[test]
fn racks_fill_by_height_and_by_power() {
    let unit = rails("dgx-h100", 32, "qm9700");
    assert_eq!(racks("bom -", &unit), Some(7));
    assert_eq!(racks("bom - --rack-power 45kW", &unit), Some(8 + 1));
    assert_eq!(racks("bom - --rack-power 41.1kW", &unit), Some(8 + 1));
    assert_eq!(racks("bom - --rack-power 40kW", &unit), Some(11 + 1));
    assert_eq!(racks("bom - --rack-power 10kW", &unit), None);
    assert_eq!(racks("bom - --rack-units 7", &unit), None);
    assert_eq!(racks("bom hgx-h100 --rack-power 40kW", ""), None);
    let no_height = "extends = 'hgx-h100'\nwall_power = '10 kW'";
    let bill = json_with("bom - --nodes 9 --rack-power 40kW", no_height);
    assert_eq!(
        (&bill["counts"]["racks"], &bill["racks_bound"]),
        (&3.into(), &"lower".into())
    );
}

#[test]
fn wiring_by_hand_is_counted_and_a_storage_network_is_kept_apart() {
    let file = "[[node]]\nid = 'n[0-3]'\ntopology = 'hgx-h100'\n\
                [[network_switch]]\nid = 'tor[0-1]'\npart = 'qm9700'\n\
                [[network_switch]]\nid = 'top'\npart = 'qm9700'\n\
                [[network_switch]]\nid = 'store'\npart = 'sn5600'\n"
        .to_owned()
        + &link("n[0-3]/nic[0-7]", "tor[0-1]", "")
        + &link("tor[0-1]", "top", "count = 8")
        + &link("n[0-3]/storage[0-1]", "store", "");
    let bill = json_with("bom -", &file);
    let keys = [
        "leaves",
        "spines",
        "switches",
        "node_cables",
        "switch_cables",
    ];
    assert_eq!(numbers(&bill["counts"], keys), [2, 1, 4, 32, 16]);
    insta::assert_snapshot!(topo_with("bom -", &file).ok());
}

#[test]
fn the_bill_reads_well() {
    let line = "bom superpod-h100 --remove n[95-127] --rack-power 45kW --prices -";
    insta::assert_snapshot!("text", topo_with(line, PRICES).ok());
    insta::assert_snapshot!(
        "csv",
        topo_with(&format!("{line} --format csv"), PRICES).ok()
    );
    let markdown = topo_with(&format!("{line} --format markdown"), PRICES).ok();
    insta::assert_snapshot!("markdown", markdown);
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let file = "extends = 'dgx-h100'\nname = '=HYPERLINK(\"x\", 1)'\ncurrency = '@EUR'\nprice = 5";
    let csv = topo_with("bom - --format csv", file).ok();
    let row = "node,\"'=HYPERLINK(\"\"x\"\", 1)\",1,5,5,'@EUR,10200,10200,node,";
    assert_eq!(csv.lines().nth(1), Some(row));
}

#[test]
fn every_built_in_has_a_bill() {
    for name in builtins() {
        let bill = json(&format!("bom {name}"));
        assert!(
            bill["price"].is_null() && bill["counts"]["gpus"].as_u64() > Some(0),
            "{name}"
        );
    }
}

#[test]
fn bad_flags_are_refused() {
    for (flags, says) in [
        ("--rack-power 40", "40kW"),
        ("--rack-power 0kW", "too little"),
        ("--rack-power 40GB", "not a power"),
        ("--rack-units 0", "rack-units"),
        ("--node-cables fiber", "fibre"),
        ("--switch-cables optic-400g", "unknown cable"),
    ] {
        let message = topo(&format!("bom dgx-h100 {flags}")).refused();
        assert!(message.contains(says), "{flags}: {message}");
    }
}
