//! `show` and the pages. What needs a browser is in web/test/pages.test.mjs.

mod common;

use common::{builtins, topo, topo_with, workstation};

const HOSTILE: &str = "</title><script>alert(1)</script> \"] & \\\\ -->";

fn hostile_system() -> String {
    let part = format!("name = '{HOSTILE}'\n[[part]]\nid = 'mine'\nlike = 'l40s'\n");
    part + &workstation("gpu[0-1]", "part = 'mine'")
}

/// Left, top, right and bottom of every block and label.
fn areas(svg: &roxmltree::Document) -> Vec<[f64; 4]> {
    let view = svg.root_element().attribute("viewBox").unwrap();
    let top: f64 = view.split(' ').nth(1).unwrap().parse().unwrap();
    let area = |rect: roxmltree::Node| {
        let [x, y, width, height] = ["x", "y", "width", "height"]
            .map(|name| rect.attribute(name).unwrap().parse::<f64>().unwrap());
        [x, y - top, x + width, y - top + height]
    };
    let is_drawn = |node: &roxmltree::Node| {
        node.has_tag_name("rect") && node.parent().unwrap().has_tag_name("g")
    };
    svg.descendants().filter(is_drawn).map(area).collect()
}

#[test]
fn nothing_overlaps_or_is_clipped_in_any_built_in() {
    for name in builtins() {
        let text = topo(&format!("show {name} --format svg")).ok();
        let svg = roxmltree::Document::parse(&text).unwrap();
        let [width, height] = ["width", "height"].map(|side| {
            svg.root_element()
                .attribute(side)
                .unwrap()
                .parse::<f64>()
                .unwrap()
        });
        let areas = areas(&svg);
        assert!(areas.len() > 2, "{name}");
        for (index, a) in areas.iter().enumerate() {
            assert!(
                a[0] >= 0.0 && a[1] >= 0.0 && a[2] <= width && a[3] <= height,
                "{name}: {a:?} is clipped"
            );
            // Coordinates are rounded to whole pixels.
            let overlaps = |b: &&[f64; 4]| {
                a[2].min(b[2]) - a[0].max(b[0]) > 1.5 && a[3].min(b[3]) - a[1].max(b[1]) > 1.5
            };
            assert_eq!(
                areas[..index].iter().find(overlaps),
                None,
                "{name}: {a:?} is covered"
            );
        }
    }
}

#[test]
fn the_tree_marks_what_limits_and_what_is_broken() {
    insta::assert_snapshot!(
        topo("show hgx-a100 --set 'gpu0:sw0.trained=PCIe 4.0 x8' --fail gpu5 --fail nvswitch0")
            .ok()
    );
}

#[test]
fn a_cluster_is_one_node_and_its_tiers() {
    let graph = topo("show superpod-h100 --node n7 --format dot").ok();
    for expected in [
        "n7, one of 128 nodes",
        "leaf[0-31]",
        "spine[0-15]",
        "18 × NVLink 4",
    ] {
        assert!(graph.contains(expected), "no {expected} in {graph}");
    }
    assert_eq!(graph.matches("label=\"gpu").count(), 8);
}

#[test]
fn the_switches_of_other_racks_are_left_out() {
    let tree = topo("show gb200-nvl72 --nodes 4").ok();
    assert!(tree.contains("n0/nvswitch[0-17]"), "{tree}");
    assert!(!tree.contains("n1/nvswitch"), "{tree}");
    let failures = "--fail n1/nvswitch0 --fail n2/nvswitch3";
    let tree = topo(&format!("show gb200-nvl72 --nodes 4 {failures}")).ok();
    for (rack, is_drawn) in [("n1", true), ("n2", true), ("n3", false)] {
        let name = format!("{rack}/nvswitch");
        assert_eq!(tree.contains(&name), is_drawn, "{rack} in {tree}");
    }
}

#[test]
fn a_page_colours_the_cells_that_fail() {
    let page = |systems| {
        let requirements = "--require 'gpu_count >= 8' --require 'gpu_count >= 1'";
        topo(&format!("check {systems} {requirements} --format html")).out
    };
    let failing = |page: String| page.matches("<td class=\"bad\">FAIL").count();
    assert_eq!(failing(page("gh200")), 1);
    assert_eq!(failing(page("dgx-h100")), 0);
    // The requirement, and the verdict.
    assert_eq!(failing(page("gh200 dgx-h100")), 2);
}

#[test]
fn graph_sources() {
    insta::assert_snapshot!(
        "dot",
        topo_with("show - --format dot", &hostile_system()).ok()
    );
    insta::assert_snapshot!(
        "mermaid",
        topo_with("show - --format mermaid", &hostile_system()).ok()
    );
}

#[test]
fn names_stay_text() {
    let text = topo_with("show - --format svg", &hostile_system()).ok();
    let svg = roxmltree::Document::parse(&text).unwrap();
    assert!(svg.descendants().any(|node| node.text() == Some(HOSTILE)));
    for line in ["show - --format html", "diff - --remove gpu1 --format html"] {
        assert!(
            !topo_with(line, &hostile_system())
                .ok()
                .contains("<script>alert"),
            "{line}"
        );
    }
}

#[test]
fn a_comparison_draws_each_system() {
    assert_eq!(
        topo("diff l40s-2-2-4 hgx-a100 dgx-2 --format html")
            .ok()
            .matches("<svg ")
            .count(),
        3
    );
}

#[test]
fn links_that_nothing_tells_apart_are_marked_alike() {
    assert_eq!(
        topo("show direct-attach-gen5")
            .ok()
            .matches("bottleneck")
            .count(),
        8
    );
}

#[test]
fn a_cluster_shows_the_node_with_the_fault() {
    for edits in [
        "--fail n2/nic0",
        "--fail n2/nic0:network",
        "--set 'n2/nic0:network.trained=HDR'",
        "--set 'n2/gpu0:n2/sw0.trained=PCIe 4.0 x8'",
        // Neither a rarer node without a fault nor a fault that all have leads away from it.
        "--remove n0/nic1 --fail 'n[2-3]/nic0'",
        "--fail gpu0 --fail n2/nic5:network",
    ] {
        let tree = topo(&format!("show hgx-h100 --nodes 4 {edits}")).ok();
        assert!(tree.contains("n2, one of 4 nodes"), "{edits}: {tree}");
    }
}

fn texts(line: &str) -> Vec<String> {
    let text = topo(&format!("show {line} --format svg")).ok();
    let svg = roxmltree::Document::parse(&text).unwrap();
    let texts = svg.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().to_owned()).collect()
}

#[test]
fn what_repeats_is_said_once_and_the_exception_is_labelled() {
    let texts = texts("direct-attach-gen5 --set 'gpu3:cpu0.trained=PCIe 4.0 x8'");
    let links: Vec<&String> = texts.iter().filter(|text| text.contains("PCIe")).collect();
    assert_eq!(
        links,
        [
            "Degraded: cpu0 – gpu3 (PCIe 4.0 x8, 16 GB/s instead of 64)",
            "PCIe 4.0 x8",
            "7 × PCIe 5.0 x16, 64 GB/s each"
        ]
    );
}

#[test]
fn a_failed_member_of_a_bundle_is_named() {
    assert_eq!(texts("hgx-a100 --fail nvswitch2")[1], "Failed: nvswitch2");
    assert_eq!(texts("superpod-h100 --fail spine3")[1], "Failed: spine3");
}

#[test]
fn a_file_needs_no_style_sheet() {
    assert!(
        !topo("show dgx-h100 --fail gpu0 --format svg")
            .ok()
            .contains("var(")
    );
}

#[test]
fn each_pair_of_a_mesh_has_a_line_that_touches_no_other() {
    for (name, pairs) in [("mi300x", 28), ("dgx-1-v100", 16)] {
        let text = topo(&format!("show {name} --format svg")).ok();
        let svg = roxmltree::Document::parse(&text).unwrap();
        // The height of each line, and its left and right ends.
        let mut lines = Vec::new();
        for title in svg.descendants().filter(|node| node.has_tag_name("title")) {
            if title.text().unwrap().matches("gpu").count() == 2 {
                let dots: Vec<_> = title
                    .next_siblings()
                    .filter(|node| node.has_tag_name("circle"))
                    .collect();
                let number =
                    |dot: usize, name| dots[dot].attribute(name).unwrap().parse::<i32>().unwrap();
                lines.push([number(0, "cy"), number(0, "cx"), number(1, "cx")]);
            }
        }
        assert_eq!(lines.len(), pairs);
        lines.sort_unstable();
        for pair in lines.windows(2) {
            let ([y, _, right], [next_y, next_left, _]) = (pair[0], pair[1]);
            assert!(
                next_y - y >= 10 || next_left - right >= 10,
                "{name}: {pair:?}"
            );
        }
    }
}
