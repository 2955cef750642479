//! What `map.js` shows of a chosen tile, already in words.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::question::network_map::{Cables, Condition, Member, NetworkMap};
use crate::model::NodeId;
use crate::report::{Units, findings};
use crate::units::names;

#[derive(Serialize)]
struct Details {
    /// Cables repeat few texts many times, so they give a position here.
    texts: Vec<String>,
    /// Two members, the texts of their ports, the text of the link, and 1 for a fault or else 0.
    cables: Vec<[usize; 6]>,
    findings: Vec<String>,
    /// For each member that has any, its findings.
    marks: BTreeMap<usize, Vec<usize>>,
    /// For each picture, the members that are like it. It shows the first.
    drawn: Vec<Vec<usize>>,
    /// Of the members that are several switches.
    names: BTreeMap<usize, String>,
}

pub fn json(map: &NetworkMap, drawn: &[Vec<NodeId>], units: Units) -> String {
    let mut texts = Texts::default();
    let mut cables = Vec::new();
    for bundle in &map.cables {
        let [a, b] = bundle.ends;
        let [at_a, at_b] = bundle.ports.each_ref().map(|it| texts.add(ports(it)));
        let is_faulty = usize::from(bundle.condition != Condition::Sound);
        cables.push([a, b, at_a, at_b, texts.add(link(bundle)), is_faulty]);
    }
    let (mut marks, mut names, mut of_nodes) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for (index, member) in map.members.iter().enumerate() {
        let own = findings_of(member);
        if !own.is_empty() {
            marks.insert(index, own);
        }
        if member.units.len() > 1 {
            let all = Vec::from_iter(member.units.iter().map(|unit| &unit.name));
            names.insert(index, names::summary(&all));
        }
        of_nodes.extend(member.node.map(|node| (node, index)));
    }
    let items = map.findings.iter().map(|it| findings::item(it, units));
    let sentences = items.map(|item| format!("{} {}", item.label, item.text).replace('`', ""));
    let members = |nodes: &Vec<NodeId>| nodes.iter().map(|node| of_nodes[node]).collect();
    let details = Details {
        texts: texts.all,
        cables,
        findings: sentences.collect(),
        marks,
        drawn: drawn.iter().map(members).collect(),
        names,
    };
    serde_json::to_string(&details).expect("texts and numbers are JSON")
}

fn findings_of(member: &Member) -> Vec<usize> {
    let mut all = Vec::from_iter(member.units.iter().flat_map(|it| &it.findings).copied());
    all.sort_unstable();
    all.dedup();
    all
}

fn ports(names: &[String]) -> String {
    let mut names = names.to_vec();
    names.dedup();
    names.join(", ")
}

/// `4x HDR`, `2 × 400 Gb/s port, down`.
fn link(cables: &Cables) -> String {
    let mut facts = vec![match (cables.count, cables.grade.as_str()) {
        (0 | 1, grade) => grade.to_owned(),
        (count, "") => format!("{count} cables"),
        (count, grade) => format!("{count} × {grade}"),
    }];
    match cables.condition {
        Condition::Sound => {}
        Condition::Faulty => facts.push("faulty".to_owned()),
        Condition::Down => facts.push("down".to_owned()),
    }
    facts.retain(|fact| !fact.is_empty());
    facts.join(", ")
}

#[derive(Default)]
struct Texts {
    all: Vec<String>,
    positions: BTreeMap<String, usize>,
}

impl Texts {
    fn add(&mut self, text: String) -> usize {
        *self.positions.entry(text).or_insert_with_key(|text| {
            self.all.push(text.clone());
            self.all.len() - 1
        })
    }
}
