//! `new`, `schema`, `completions` and `man`.

mod common;

use common::schema::Schema;
use common::{builtins, json, json_with, topo};

#[test]
#[ignore = "slow: .ci/run runs it"]
fn a_new_file_is_its_built_in_with_comments() {
    for name in builtins() {
        let file = topo(&format!("new --from {name}")).ok();
        assert!(file.contains("# The version of the file format."), "{name}");
        assert_eq!(
            json_with("matrix -", &file),
            json(&format!("matrix {name}")),
            "{name}"
        );
    }
    assert!(topo("new --from hgx-h1000").refused().contains("hgx-h100"));
}

#[test]
fn schemas_accept_real_files_and_refuse_typos() {
    let fits = |kind: &str, text: &str| Schema::of(kind).accepts(&toml::from_str(text).unwrap());
    for name in builtins() {
        assert!(
            fits("topology", &topo(&format!("new --from {name}")).ok()),
            "{name}"
        );
    }
    assert!(fits("topology", include_str!("format_1/topology.toml")));
    assert!(fits("topology", include_str!("format_1/cluster.toml")));
    assert!(fits(
        "topology",
        &topo("import tests/captures/lspci-vvv.txt").ok()
    ));
    assert!(fits("spec", include_str!("format_1/spec.toml")));
    assert!(fits("parts", include_str!("format_1/parts.toml")));
    assert!(!fits("topology", "[[gpu]]\nid = 'gpu0'\nnvlinkz = 4"));
    assert!(!fits("spec", "requires = []"));
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(
            topo(&format!("completions {shell}"))
                .ok()
                .contains("exit-code"),
            "{shell}"
        );
    }
    assert!(topo("man").ok().contains(".TH topo 1"));
    assert!(topo("man diff").ok().contains("exit\\-code"));
    assert!(topo("man dif").refused().contains("diff"));
}

#[test]
fn a_file_alone_gets_the_command_that_its_content_calls_for() {
    for (words, command) in [
        ("hgx-a100 --json", "analyze"),
        ("tests/captures/hwloc.xml", "analyze"),
        ("tests/fabrics/iblinkinfo.txt", "fabric"),
        ("tests/fabrics/iblinkinfo.txt --hosts hgx-a100", "analyze"),
    ] {
        assert_eq!(topo(words).ok(), topo(&format!("{command} {words}")).ok());
    }
    for (file, example) in [
        ("tests/logs/all-reduce.log", "topo verify"),
        ("docs/examples/chat.toml", "--spec"),
    ] {
        let message = topo(file).refused();
        assert!(message.contains(example), "{message}");
    }
}

#[test]
fn several_ports_in_a_rate_are_named_as_the_cause() {
    let message = topo("convert 2x200G").refused();
    assert!(message.contains("write `200G`"), "{message}");
}
