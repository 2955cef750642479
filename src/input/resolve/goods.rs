//! The system as it is bought. A figure that a file states covers all that the file describes.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::nodes::PlacedNode;
use crate::input::plan::{Copies, Hardware, Origin, Product, State};
use crate::input::{Plan, prices};
use crate::model::{Article, ArticleKind, Device, Key, Kind, NodeKind, PowerDoubt, System};
use crate::units::{Money, Power};

/// `placed` has an entry for each node of the plan.
pub fn of(plan: &Plan, placed: &[Option<PlacedNode>], system: &System) -> Article {
    let mut devices = system.switches.iter();
    let switches = plan.switches.iter().map(|switch| match switch.state {
        State::Removed => None,
        _ => devices.next().map(Arc::as_ref),
    });
    let packer = Packer {
        plan,
        placed,
        system,
        switches: switches.collect(),
    };
    let mut product = plan.as_product();
    let described = plan.switches.iter();
    product.switches = described
        .filter(|it| it.origin == Origin::Described)
        .count();
    let mut whole = Article::default();
    if let Some(described) = packer.article(&product, 0, 0) {
        whole.add(described, 1);
    }
    packer.add_switches(product.switches..plan.switches.len(), &mut whole);
    if whole.contents.len() > 1 {
        extend_to_the_network(plan, &product, &mut whole);
    }
    whole
}

/// A total that was stated with the generated network in place covers that too.
fn extend_to_the_network(plan: &Plan, product: &Product, whole: &mut Article) {
    let covers_it = |key| match product.stated_for.get(&key) {
        Some(hardware) => hardware.network.is_some(),
        None => plan.machine().is_none(),
    };
    let listed = product.builtin.as_ref();
    let listed_network = listed.and_then(|(_, hardware)| hardware.network.as_ref());
    let described = &mut whole.contents[0].0;
    whole.name = described.name.clone();
    let price_covers_it = match listed_network {
        _ if product.totals.has(Key::Total) => covers_it(Key::Total),
        Some(network) if *network == plan.network => true,
        // The list price is that of another network.
        Some(_) => {
            described.price = None;
            false
        }
        None => false,
    };
    if price_covers_it {
        whole.price = described.price.take();
        whole.unpriced_parts = std::mem::take(&mut described.unpriced_parts);
    }
    if covers_it(Key::WallPower) {
        whole.wall_power = described.wall_power.take();
    }
    if covers_it(Key::RackUnits) {
        whole.rack_units = described.rack_units.take();
    }
}

struct Packer<'a> {
    plan: &'a Plan,
    placed: &'a [Option<PlacedNode>],
    system: &'a System,
    /// For each switch of the plan; `None` if it is removed.
    switches: Vec<Option<&'a Device>>,
}

impl Packer<'_> {
    /// One copy of a product. `None` if nothing is left of it.
    fn article(&self, product: &Product, node: usize, switch: usize) -> Option<Article> {
        let mut article = Article {
            name: product.name.clone(),
            rack_units: product.totals.count(Key::RackUnits),
            ..Article::default()
        };
        let mut machine = None;
        if product.contents.is_empty() && product.nodes == 1 {
            article.kind = ArticleKind::Node;
            machine = Some(self.system.kind_of(self.placed[node].as_ref()?.id));
        } else {
            self.add_contents(product, node, switch, &mut article);
            article.contents.first()?;
        }
        let now = || self.plan.hardware_in(node..node + product.nodes);
        if let Some(stated) = product.totals.power(Key::WallPower) {
            article.power_doubt = power_doubt(stated, product, &now());
            article.wall_power = article.power_doubt.is_none().then_some(stated);
        }

        let listed = product.builtin.as_ref().and_then(|(name, hardware)| {
            Some((*name, *self.plan.prices.builtins.get(*name)?, hardware))
        });
        if let Some(price) = product.totals.money(Key::Total) {
            article.price = Some(price);
            // A quote that only extends the built-in is another product, with a price of its own.
            if let Some((_, list, then)) = listed.filter(|(name, ..)| **name == *product.name) {
                let mut by_the_list = Article::default();
                self.price_by_the_list(list, then, &now(), &mut by_the_list);
                article.list_price = by_the_list.price;
            }
        } else if let Some((_, list, then)) = listed {
            self.price_by_the_list(list, then, &now(), &mut article);
        } else if let Some(machine) = machine {
            price_by_devices(machine, &mut article);
        }
        Some(article)
    }

    fn add_contents(&self, product: &Product, node: usize, switch: usize, group: &mut Article) {
        let mut next_switch = switch;
        for copies in &product.contents {
            let first_switch = switch + copies.first_switch;
            self.add_switches(next_switch..first_switch, group);
            self.add_copies(copies, node + copies.first_node, first_switch, group);
            next_switch = first_switch + copies.count * copies.product.switches;
        }
        self.add_switches(next_switch..switch + product.switches, group);
    }

    /// Of a run of copies that no change has set apart, only the first is looked at.
    fn add_copies(&self, copies: &Copies, node: usize, switch: usize, group: &mut Article) {
        let product = &copies.product;
        let firsts = |copy| {
            (
                node + copy * product.nodes,
                switch + copy * product.switches,
            )
        };
        let are_alike = |&one: &usize, &other: &usize| {
            let (one, other) = (firsts(one), firsts(other));
            (0..product.nodes).all(|at| self.nodes_are_alike(one.0 + at, other.0 + at))
                && (0..product.switches).all(|at| self.switches_are_alike(one.1 + at, other.1 + at))
        };
        for (count, copy) in (0..copies.count).dedup_by_with_count(are_alike) {
            let (node, switch) = firsts(copy);
            if let Some(article) = self.article(product, node, switch) {
                group.add(article, count);
            }
        }
    }

    fn nodes_are_alike(&self, one: usize, other: usize) -> bool {
        let (one, other) = (&self.plan.nodes[one], &self.plan.nodes[other]);
        one.state == other.state && Arc::ptr_eq(&one.plan, &other.plan)
    }

    fn switches_are_alike(&self, one: usize, other: usize) -> bool {
        let settings = |index: usize| self.switches[index].map(|switch| &switch.settings);
        settings(one) == settings(other)
    }

    fn add_switches(&self, positions: Range<usize>, group: &mut Article) {
        for switch in self.switches[positions].iter().flatten() {
            let count = self.system.real_ids(switch).len();
            if count > 0 {
                group.add(Article::of_switch(switch), count);
            }
        }
    }

    /// The list price of a built-in, plus the parts that were put in, less those taken out.
    fn price_by_the_list(&self, list: Money, then: &Hardware, now: &Hardware, to: &mut Article) {
        let mut price = list;
        let mut lacks_a_gpu = false;
        for ((kind, id), count) in more_in(now, then) {
            match self.price_of_part(*kind, id) {
                Some(each) => price = price + each * count,
                None => {
                    lacks_a_gpu |= *kind == Kind::Gpu;
                    to.unpriced_parts.push(prices::name_of_part(id));
                }
            }
        }
        for ((kind, id), count) in more_in(then, now) {
            price = price - self.price_of_part(*kind, id).unwrap_or_default() * count;
        }
        to.price = (!lacks_a_gpu).then_some(price);
    }

    fn price_of_part(&self, kind: Kind, id: &str) -> Option<Money> {
        self.plan
            .price_of_part(&*self.plan.parts.find(id, kind).ok()?)
    }
}

fn power_doubt(stated: Power, product: &Product, now: &Hardware) -> Option<PowerDoubt> {
    let chips = now.chip_power?;
    let stated_for = product.stated_for.get(&Key::WallPower);
    let chips_then = stated_for.and_then(|hardware| hardware.chip_power);
    if chips_then.is_some_and(|then| chips > then) {
        return Some(PowerDoubt::Outdated);
    }
    (stated < chips).then_some(PowerDoubt::BelowTheChips(chips))
}

/// The parts of which `one` has more than `other`, with how many more.
fn more_in<'a>(one: &'a Hardware, other: &Hardware) -> Vec<(&'a (Kind, String), usize)> {
    let mut more = Vec::new();
    for (part, &count) in &one.parts {
        let others = other.parts.get(part).copied().unwrap_or(0);
        if count > others {
            more.push((part, count - others));
        }
    }
    more
}

/// Unknown while a GPU has no price. PCIe switches and NVSwitches may come with the board.
fn price_by_devices(node: &NodeKind, to: &mut Article) {
    let (mut prices, mut unpriced) = (Vec::new(), Vec::new());
    for device in &node.devices {
        match (device.settings.money(Key::Price), device.kind()) {
            (Some(price), _) => prices.push(price),
            (None, Kind::Gpu) => return,
            (None, Kind::PcieSwitch | Kind::NvSwitch) => {}
            (None, _) => unpriced.push(device.part().unwrap_or(device.tier_name()).to_owned()),
        }
    }
    if !prices.is_empty() {
        to.price = Some(prices.into_iter().sum());
        to.unpriced_parts = unpriced.into_iter().unique().collect();
    }
}
