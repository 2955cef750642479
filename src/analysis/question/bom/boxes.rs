//! The lines of a bill for racks, nodes and switches.

use super::{Item, ItemKind, Position, Share};
use crate::model::{Article, ArticleKind, Kind};

/// Which figures a total further out already covers.
#[derive(Clone, Copy, Default)]
struct Covered {
    price: bool,
    power: bool,
}

pub fn items(goods: &Article) -> Vec<Item> {
    let mut items = Vec::new();
    add(goods, 1, Covered::default(), &mut items);
    items
}

fn add(article: &Article, count: usize, covered: Covered, items: &mut Vec<Item>) {
    let kind = match article.kind {
        ArticleKind::Node => ItemKind::Node,
        ArticleKind::Switch(Kind::NvSwitch) => ItemKind::NvSwitch,
        ArticleKind::Switch(_) => ItemKind::Switch,
        ArticleKind::Group if is_a_rack(article) => ItemKind::Rack,
        ArticleKind::Group => return add_group(article, count, covered, items),
    };
    let mut item = Item {
        kind,
        part: article.name.to_string(),
        position: article
            .tier
            .as_deref()
            .map(|it| Position::Tier(it.to_owned())),
        count,
        price: Share::Included,
        unpriced_parts: Vec::new(),
        power: Share::Included,
    };
    if !covered.price {
        item.price = Share::of(article.total_price());
        for (piece, _) in article.pieces(|it| it.price.is_some() || !it.unpriced_parts.is_empty()) {
            item.unpriced_parts
                .extend(piece.unpriced_parts.iter().cloned());
        }
    }
    if !covered.power {
        item.power = Share::of(article.total_wall_power());
    }
    items.push(item);
}

/// A group that has a height or a supply of its own, and no network in it that is worth listing.
fn is_a_rack(group: &Article) -> bool {
    let network_switch = ArticleKind::Switch(Kind::NetworkSwitch);
    let pieces = group.pieces(|_| false);
    (group.rack_units.is_some() || group.wall_power.is_some())
        && pieces.iter().all(|(piece, _)| piece.kind != network_switch)
}

/// Its contents, after a line for the totals that it states.
fn add_group(group: &Article, count: usize, mut covered: Covered, items: &mut Vec<Item>) {
    let price = group.price.filter(|_| !covered.price);
    let power = group.wall_power.filter(|_| !covered.power);
    if price.is_some() || power.is_some() {
        items.push(Item {
            kind: ItemKind::System,
            part: group.name.to_string(),
            position: None,
            count,
            price: price.map_or(Share::Included, Share::Known),
            unpriced_parts: price
                .map(|_| group.unpriced_parts.clone())
                .unwrap_or_default(),
            power: power.map_or(Share::Included, Share::Known),
        });
    }
    covered.price |= price.is_some();
    covered.power |= power.is_some();
    for (article, copies) in &group.contents {
        add(article, count * copies, covered, items);
    }
}
