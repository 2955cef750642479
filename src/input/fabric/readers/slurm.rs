//! Slurm's topology.conf, of a tree or of blocks.
//!
//! ```text
//! SwitchName=s0 Nodes=gpu[008-010],login
//! SwitchName=top Switches=s[0-1]
//! BlockName=b0 Nodes=tray[01-18]
//! ```

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;

use super::Reader;
use crate::input::fabric::draft::{Draft, Key, Kind, Plug, State};
use crate::input::{Problem, limits};
use crate::model::fabric::{DumpFormat, Flaw};
use crate::units::{BadValue, names};

pub const READER: Reader = Reader {
    format: DumpFormat::Slurm,
    is_own: |line| {
        let key = line.split_once('=').map_or("", |(key, _)| key.trim_end());
        key.eq_ignore_ascii_case("SwitchName") || key.eq_ignore_ascii_case("BlockName")
    },
    read,
};

const KEYS: [&str; 6] = [
    "SwitchName",
    "BlockName",
    "Nodes",
    "Switches",
    "LinkSpeed",
    "BlockSizes",
];

/// One line, with those that continue it. Its texts are parts of the file's.
#[derive(Default)]
struct Entry<'a> {
    switch: Option<&'a str>,
    block: Option<&'a str>,
    nodes: Vec<&'a str>,
    switches: Vec<&'a str>,
}

#[derive(Default)]
struct Tree {
    /// Child and parent, by their indexes in the draft.
    edges: FxHashSet<(usize, usize)>,
    defined: FxHashSet<usize>,
    /// Over all lists, so that ranges cannot make a short file long.
    names: usize,
}

fn read(draft: &mut Draft) -> Result<(), Problem> {
    let mut tree = Tree::default();
    for words in statements(draft.text()) {
        let entry = entry(draft, &words)?;
        if let Some(name) = entry.switch {
            tree.add_switch(draft, name, &entry)?;
        } else if let Some(name) = entry.block {
            let hosts = tree.expanded(draft, &entry.nodes)?;
            let hosts = hosts
                .iter()
                .map(|(host, _)| draft.adapter_in(host, ""))
                .collect();
            limits::DUMP_DEVICES
                .check(draft.devices.len())
                .map_err(|error| draft.problem(error, name))?;
            draft.blocks.push((name.to_owned(), hosts));
        } else if let Some(list) = entry.nodes.first().or(entry.switches.first()) {
            let error = BadValue::new("this list is in no switch and no block")
                .help("end the line above with `\\` to continue it");
            return Err(draft.problem(error, list));
        }
    }
    tree.note_flaws(draft);
    Ok(())
}

/// The words of each statement, without comments.
fn statements(text: &str) -> Vec<Vec<&str>> {
    let mut statements = vec![Vec::new()];
    for line in text.lines() {
        let line = line.split('#').next().unwrap_or_default().trim();
        let continued = line.strip_suffix('\\');
        let current = statements.len() - 1;
        statements[current].extend(continued.unwrap_or(line).split_whitespace());
        if continued.is_none() && !statements[current].is_empty() {
            statements.push(Vec::new());
        }
    }
    // A prompt or a line of prose sets no key.
    statements.retain(|words| words.iter().take(2).any(|word| word.contains('=')));
    statements
}

fn entry<'a>(draft: &Draft, words: &[&'a str]) -> Result<Entry<'a>, Problem> {
    let mut entry = Entry::default();
    let mut key = "";
    for (index, &word) in words.iter().enumerate() {
        let is_before_a_sign = words.get(index + 1).is_some_and(|it| it.starts_with('='));
        let (typed, value) = match word.split_once('=') {
            Some(both) => both,
            None if is_before_a_sign => (word, ""),
            // The rest of a list, on a continued line.
            None => ("", word),
        };
        if !typed.is_empty() {
            let known = KEYS.iter().find(|key| key.eq_ignore_ascii_case(typed));
            let unknown = || draft.problem(BadValue::unknown("key", typed, KEYS), typed);
            key = known.ok_or_else(unknown)?;
        }
        match (key, value.trim_matches('"')) {
            (_, "") => {}
            ("SwitchName", name) => entry.switch = Some(name),
            ("BlockName", name) => entry.block = Some(name),
            ("Nodes", list) => entry.nodes.push(list),
            ("Switches", list) => entry.switches.push(list),
            _ => {}
        }
    }
    Ok(entry)
}

impl Tree {
    /// Each name with the text that it comes from.
    fn expanded<'a>(
        &mut self,
        draft: &Draft,
        lists: &[&'a str],
    ) -> Result<Vec<(String, &'a str)>, Problem> {
        let mut found = Vec::new();
        let items = lists.iter().flat_map(|list| names::split_list(list));
        for item in items.filter(|item| !item.is_empty()) {
            let refused = |error| draft.problem(error, item);
            let names = names::expand(item, limits::DUMP_DEVICES.most).map_err(refused)?;
            self.names += names.len();
            limits::DUMP_CABLES.check(self.names).map_err(refused)?;
            found.extend(names.into_iter().map(|name| (name, item)));
        }
        Ok(found)
    }

    fn add_switch(&mut self, draft: &mut Draft, name: &str, entry: &Entry) -> Result<(), Problem> {
        let switch = |draft: &mut Draft, name: &str| {
            draft.device(Kind::Switch, Key::Name(name.to_owned()), name)
        };
        let parent = switch(draft, name);
        if !self.defined.insert(parent) {
            let error = BadValue::new(format!("the switch `{name}` is defined twice"));
            return Err(draft.problem(error, name));
        }
        for (host, text) in self.expanded(draft, &entry.nodes)? {
            let child = draft.adapter_in(&host, "");
            self.join(draft, child, parent, text)?;
        }
        for (name, text) in self.expanded(draft, &entry.switches)? {
            let child = switch(draft, &name);
            self.join(draft, child, parent, text)?;
        }
        Ok(())
    }

    /// Two switches that name each other have one link.
    fn join(
        &mut self,
        draft: &mut Draft,
        child: usize,
        parent: usize,
        text: &str,
    ) -> Result<(), Problem> {
        let is_new = self.edges.insert((child, parent));
        if !is_new || self.edges.contains(&(parent, child)) {
            return Ok(());
        }
        let ends = [child, parent].map(|device| Plug { device, port: None });
        draft.connect(ends, State::default(), text)
    }

    fn note_flaws(&self, draft: &mut Draft) {
        let is_switch = |&device: &usize| draft.devices[device].kind == Kind::Switch;
        let switches = (0..draft.devices.len()).filter(is_switch).count();
        if switches > self.defined.len() {
            draft.flaws.push(Flaw::Unlisted {
                switches: switches - self.defined.len(),
                adapters: 0,
            });
        }
        let graph: DiGraph<(), (), usize> = DiGraph::from_edges(&self.edges);
        let is_its_own_child = |node: usize| self.edges.contains(&(node, node));
        let circles = kosaraju_scc(&graph).into_iter();
        let circles = circles.filter(|set| set.len() > 1 || is_its_own_child(set[0].index()));
        let names = circles
            .flatten()
            .map(|it| draft.devices[it.index()].description.clone());
        let switches = names
            .sorted_by(|a, b| names::natural_order(a, b))
            .collect_vec();
        if !switches.is_empty() {
            draft.flaws.push(Flaw::Circular { switches });
        }
    }
}
