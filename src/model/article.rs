//! A system as it is bought: articles, each of which may hold others.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::{Device, Key, Kind};
use crate::units::{Money, Power};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ArticleKind {
    /// What a cluster file describes, such as a rack.
    #[default]
    Group,
    Node,
    /// One that stands outside the nodes.
    Switch(Kind),
}

/// Its figures are those of one piece with all that it holds. Where one is not given, that of a
/// group is the sum of its contents, and that of anything else is unknown.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Article {
    pub kind: ArticleKind,
    pub name: Arc<str>,
    /// Of a switch: its id without the number, such as `leaf`.
    pub tier: Option<Arc<str>>,
    pub price: Option<Money>,
    /// Of a built-in whose `price` is stated: what the price list makes it.
    pub list_price: Option<Money>,
    /// Parts that it has, and that `price` leaves out or is unknown for want of.
    pub unpriced_parts: Vec<String>,
    pub wall_power: Option<Power>,
    /// Why the `wall_power` that it stated does not count.
    pub power_doubt: Option<PowerDoubt>,
    pub rack_units: Option<u32>,
    /// Each with how many there are.
    pub contents: Vec<(Article, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PowerDoubt {
    /// It was stated for chips that draw less than those it has now.
    Outdated,
    /// Its GPUs and CPUs alone draw this, which is more.
    BelowTheChips(Power),
}

/// The names of the articles whose power at the wall is not known.
#[derive(Debug, Clone, Default)]
pub struct LackOfPower {
    pub unstated: Vec<String>,
    pub doubted: Vec<(String, PowerDoubt)>,
}

impl LackOfPower {
    pub fn doubts(&self, name: &str) -> bool {
        self.doubted.iter().any(|(doubted, _)| doubted == name)
    }
}

impl Article {
    pub fn of_switch(switch: &Device) -> Self {
        let settings = &switch.settings;
        // A network switch is a box, so the `power` that a file gives it is that at the wall.
        let is_a_box = switch.kind() == Kind::NetworkSwitch;
        let power = settings.power(Key::Power).filter(|_| is_a_box);
        let tier = switch.tier_name().rsplit('/').next().unwrap_or_default();
        Self {
            kind: ArticleKind::Switch(switch.kind()),
            name: switch.part().unwrap_or(tier).into(),
            tier: Some(tier.into()),
            price: settings.money(Key::Price),
            wall_power: settings.power(Key::WallPower).or(power),
            rack_units: settings.count(Key::RackUnits),
            ..Self::default()
        }
    }

    pub fn add(&mut self, article: Self, count: usize) {
        match self.contents.iter_mut().rfind(|(it, _)| *it == article) {
            Some((_, so_far)) => *so_far += count,
            None => self.contents.push((article, count)),
        }
    }

    pub fn total_price(&self) -> Option<Money> {
        let pieces = self.pieces(|article| article.price.is_some()).into_iter();
        pieces.map(|(it, count)| Some(it.price? * count)).sum()
    }

    pub fn total_wall_power(&self) -> Option<Power> {
        let pieces = self.pieces(|it| it.wall_power.is_some()).into_iter();
        pieces.map(|(it, count)| Some(it.wall_power? * count)).sum()
    }

    /// Whether `total_price` leaves out some part of a node.
    pub fn price_is_partial(&self) -> bool {
        let pieces = self.pieces(|article| article.price.is_some());
        pieces.iter().any(|(it, _)| !it.unpriced_parts.is_empty())
    }

    /// What a price list must name for the price to be whole.
    pub fn unpriced(&self) -> Vec<String> {
        if self.price.is_some() || !self.unpriced_parts.is_empty() {
            return self.unpriced_parts.clone();
        }
        let is_one_piece = self.kind != ArticleKind::Group || self.rack_units.is_some();
        if is_one_piece && self.total_price().is_none() {
            return vec![self.name.to_string()];
        }
        let inner = self.contents.iter().flat_map(|(it, _)| it.unpriced());
        inner.unique().collect()
    }

    pub fn lack_of_power(&self) -> LackOfPower {
        let mut lack = LackOfPower::default();
        for (piece, _) in self.pieces(|it| it.wall_power.is_some() || it.power_doubt.is_some()) {
            let name = piece.name.to_string();
            if piece.total_wall_power().is_some() {
                continue;
            }
            match piece.power_doubt {
                Some(doubt) if !lack.doubts(&name) => lack.doubted.push((name, doubt)),
                None if !lack.unstated.contains(&name) => lack.unstated.push(name),
                _ => {}
            }
        }
        lack
    }

    /// The nodes and switches in it, and the groups that count as one piece, each with its number.
    pub fn pieces(&self, is_one_piece: fn(&Self) -> bool) -> Vec<(&Self, usize)> {
        if self.kind != ArticleKind::Group || is_one_piece(self) {
            return vec![(self, 1)];
        }
        let mut pieces = Vec::new();
        for (article, copies) in &self.contents {
            let inner = article.pieces(is_one_piece).into_iter();
            pieces.extend(inner.map(|(piece, count)| (piece, count * copies)));
        }
        pieces
    }
}

/// The user's price list. Its names are in lower case.
#[derive(Debug, Clone, Default)]
pub struct Prices {
    pub builtins: BTreeMap<String, Money>,
    /// Cables and transceivers too.
    pub parts: BTreeMap<String, Money>,
}
