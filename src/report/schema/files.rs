//! JSON Schemas of the files, from the same key tables that read them.

use serde::Serialize;

use super::shape::{Properties, Shape, Type};
use crate::analysis::rules::RULES;
use crate::catalog::models;
use crate::catalog::{builtins, parts};
use crate::input::workload;
use crate::input::{self, END_KEYS, LISTED_KEYS, PART_KEYS, STRUCTURE_KEYS, spec};
use crate::model::{Key, Kind, Named, Table, ValueType};

/// What the keys that describe no hardware are for.
pub fn structure_doc(name: &str) -> Option<&'static str> {
    Some(match name {
        "format" => "The version of the file format.",
        "id" => "A name. For devices and nodes, a range such as `gpu[0-7]` makes several.",
        "parts" => "Parts files to read, relative to this file.",
        "extends" => "A built-in or a file that this one changes.",
        "set" => "Edits as `--set` takes them: `nic*.speed=400Gbps`.",
        "remove" => "Devices or links to take out.",
        "fail" => "Devices or links that have failed.",
        "topology" => "The built-in, file or capture that describes each of these nodes.",
        "adapters" => "In place of `topology`: so many NICs, in a host of which no more is known.",
        "from" => "One side: a device, a range or a list.",
        "to" => "The other side. The longer side is spread evenly over the shorter.",
        "pattern" => "`all` joins each of one side to each of the other; `spread` is the default.",
        "pairs" => "The links one by one, in place of `from` and `to`.",
        "kind" => "The kind of device that the part is.",
        "like" => "A part whose keys this one starts from.",
        "source" => "Where it comes from.",
        "workload" => {
            "Jobs that requirements can name. The keys are the flags of `topo train` or `topo serve`."
        }
        "require" => "Requirements: `gpu_to_gpu >= 600 GB/s bidirectional`.",
        "deny" => "Rules that fail the check, or `warnings` or `notes` for all of a level.",
        "expr" => "The requirement.",
        "level" => "A `should` is reported, but does not fail the check.",
        "rule" => "The rule that is waived.",
        "requirement" => "The id of the requirement that is waived.",
        "devices" => "The devices that the waiver covers; all by default.",
        "reason" => "Why this is acceptable.",
        _ => return None,
    })
}

#[derive(Serialize)]
pub struct File {
    #[serde(flatten)]
    top: Shape,
    #[serde(rename = "$schema")]
    dialect: &'static str,
    title: String,
}

pub fn topology() -> File {
    let mut top = properties(Table::Top, &STRUCTURE_KEYS);
    for &kind in Kind::ALL {
        let device = properties(Table::Device(kind), &["id"]);
        top.set(kind.name(), list_of_tables(device, &["id"]), None);
    }
    file("topology", top)
}

pub fn spec() -> File {
    let mut top = structure(&spec::KEYS);
    let waivers = list_of_tables(structure(&spec::WAIVER_KEYS), &["reason"]);
    top.set("waive", waivers, None);
    top.set("workload", workloads(), None);
    file("spec", top)
}

pub fn parts() -> File {
    file("parts", structure(&input::PARTS_FILE_KEYS))
}

pub fn prices() -> File {
    let mut top = structure(&input::prices::KEYS);
    top.set("currency", Shape::text(), Some(Key::Currency.doc()));
    let doc =
        "A number for each built-in or part. Where both have the name, `part:NAME` is the part.";
    top.set("price", Shape::plain(Type::Object), Some(doc));
    file("prices", top)
}

fn file(kind: &str, properties: Properties) -> File {
    File {
        top: Shape::table(properties, &[]),
        dialect: "http://json-schema.org/draft-07/schema#",
        title: format!("topo {kind} file"),
    }
}

fn list_of_tables(properties: Properties, required: &[&'static str]) -> Shape {
    Shape::table(properties, required).list()
}

/// The keys that describe a table's hardware, after the named ones that do not.
fn properties(table: Table, structure_keys: &[&'static str]) -> Properties {
    let mut properties = structure(structure_keys);
    for key in Key::of(table) {
        properties.set(key.name(), hardware_value(key, table), Some(key.doc()));
    }
    properties
}

fn structure(names: &[&'static str]) -> Properties {
    let mut properties = Properties::default();
    for &name in names {
        properties.set(name, structure_value(name), structure_doc(name));
    }
    properties
}

fn structure_value(name: &str) -> Shape {
    match name {
        "format" => Shape::Constant {
            r#const: input::FORMAT.into(),
        },
        "extends" | "topology" => {
            Shape::suggesting(builtins::ALL.iter().map(|builtin| builtin.name))
        }
        "rule" => Shape::suggesting(RULES.iter().map(|rule| rule.name)),
        "pattern" => Shape::suggesting(input::Pattern::NAMES.iter().copied()),
        "level" => Shape::suggesting(spec::Obligation::NAMES.iter().copied()),
        "kind" => Shape::suggesting(Kind::NAMES.iter().copied()),
        "node" => nodes(),
        "link" => list_of_tables(properties(Table::Link, &END_KEYS), &[]),
        "waive" => list_of_tables(structure(&input::WAIVER_KEYS), &["reason"]),
        "routing" => Shape::table(properties(Table::Routing, &[]), &[]),
        "network" => Shape::table(properties(Table::Network, &[]), &[]),
        "part" => own_parts(),
        "require" => requirements(),
        "pairs" => Shape::plain(Type::Array),
        "adapters" => Shape::plain(Type::Integer),
        "parts" | "set" | "remove" | "fail" | "deny" | "devices" | "from" | "to" => {
            Shape::text().list_or_text()
        }
        _ => Shape::text(),
    }
}

fn nodes() -> Shape {
    let mut keys = structure(&input::NODE_KEYS);
    for key in input::TOTAL_KEYS {
        keys.set(key.name(), hardware_value(key, Table::Top), Some(key.doc()));
    }
    list_of_tables(keys, &["id"])
}

/// Each has the keys of one kind of job.
fn workloads() -> Shape {
    let of_kind = |kind: &'static str, own: &[&'static str]| {
        let mut keys = Properties::default();
        keys.set(
            "id",
            Shape::text(),
            Some("The name that requirements give it."),
        );
        for &name in workload::COMMON_KEYS.iter().chain(own) {
            let value = match name {
                "kind" => Shape::suggesting([kind]),
                "model" => Shape::suggesting(models::names()),
                _ => Shape::number_or_text(),
            };
            keys.set(name, value, None);
        }
        Shape::table(keys, &["id", "kind", "model"])
    };
    Shape::either([
        of_kind("train", &workload::TRAIN_KEYS),
        of_kind("serve", &workload::SERVE_KEYS),
    ])
    .list()
}

/// Each has the keys of one kind of device.
fn own_parts() -> Shape {
    let of_kind = |&kind| Shape::table(properties(Table::Device(kind), &PART_KEYS), &["id"]);
    Shape::either(Kind::ALL.iter().map(of_kind)).list()
}

/// Each is a line of text, or a table with one.
fn requirements() -> Shape {
    let clause = Shape::table(structure(&spec::CLAUSE_KEYS), &["expr"]);
    Shape::either([Shape::text(), clause]).list_or_text()
}

fn hardware_value(key: Key, table: Table) -> Shape {
    if key == Key::Part {
        let fitting: Vec<_> = parts::all()
            .filter(|part| Table::Device(part.kind) == table)
            .collect();
        return Shape::suggesting(fitting.iter().map(|part| part.id.as_str()));
    }
    if LISTED_KEYS.contains(&key) {
        return Shape::text().list_or_text();
    }
    match key.value_type() {
        ValueType::Flag => Shape::plain(Type::Boolean),
        ValueType::FlagOrUnknown => Shape::Choice {
            r#enum: vec![true.into(), false.into(), "unknown".into()],
        },
        ValueType::Choice(choices) => Shape::suggesting(choices.iter().copied()),
        ValueType::Count(least) => Shape::count_from(least.into()),
        ValueType::Amount
        | ValueType::Fraction
        | ValueType::Ratio
        | ValueType::NvLinkGeneration => Shape::number_or_text(),
        _ => Shape::text(),
    }
}
