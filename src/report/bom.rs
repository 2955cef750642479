//! The bill of materials, for people and for a spreadsheet.

use super::csv::{self, Cell};
use super::document::{Column, Document, Table};
use super::units::money;
use super::{Units, findings};
use crate::analysis::question::bom::{Bill, Item, ItemKind, Position, Racks, Reference, Share};
use crate::model::refine::group_by;
use crate::model::{LackOfPower, PowerDoubt};
use crate::units::number::{counted, plain};
use crate::units::{Money, Power, names};

/// A sentence names no more parts than this.
const MOST_NAMES: usize = 12;

pub fn document(bill: &Bill) -> Document {
    let mut document = Document::default();
    let counts = &bill.counts;
    document.title(format!(
        "{} · {} in {}",
        bill.name,
        counted(counts.gpus, "GPU"),
        counted(counts.nodes, "node")
    ));
    document.lead(price(bill));
    document.text(format!("{} {}", power(bill), racks(bill)));
    let all = bill.findings.iter();
    document.items(all.map(|it| findings::item(it, Units::Bytes)));
    document.table(table(bill));
    document.text(network(bill));
    if let Some(reference) = &bill.reference {
        document.text(as_a_reference_architecture(bill, reference));
    }
    document.text(no_network(bill).unwrap_or_default());
    document.aside(small_print(bill));
    document
}

fn no_network(bill: &Bill) -> Option<String> {
    (bill.loose_ports > 0).then(|| {
        format!(
            "This bill has no network for {}. Add a [network] with a `layout` and a `switch`.",
            counted(bill.loose_ports, "compute port")
        )
    })
}

pub fn listed(parts: &[String]) -> String {
    names::abridged(parts, MOST_NAMES)
}

fn price(bill: &Bill) -> String {
    let known = money(bill.price.known, bill.currency.as_deref());
    let lacking = listed(&bill.price.lacking);
    if bill.price.whole().is_some() {
        format!("It costs {known}.")
    } else if bill.items.iter().any(|item| item.price.known().is_some()) {
        format!(
            "The total is not known. The priced items cost {known}; there is no price for \
             {lacking}."
        )
    } else {
        format!("There is no price for {lacking}: give yours with --prices FILE.")
    }
}

fn power(bill: &Bill) -> String {
    match bill.power.whole() {
        Some(power) => format!("It draws up to {power} at the wall."),
        None => {
            let why = why_no_power(&bill.lack_of_power);
            format!("The power at the wall is not known: {why}.")
        }
    }
}

pub fn why_no_power(lack: &LackOfPower) -> String {
    let mut reasons = Vec::new();
    let why = |(_, doubt): &&(String, PowerDoubt)| match doubt {
        PowerDoubt::Outdated => "was stated for chips that draw less".to_owned(),
        PowerDoubt::BelowTheChips(chips) => {
            format!("is less than the {chips} of its GPUs and CPUs alone")
        }
    };
    for alike in group_by(&lack.doubted, why) {
        let names = listed(&Vec::from_iter(alike.iter().map(|(name, _)| name.clone())));
        reasons.push(format!(
            "the `wall_power` of {names} {}, so update it",
            why(&alike[0])
        ));
    }
    if !lack.unstated.is_empty() {
        reasons.push(format!(
            "there is no `wall_power` for {}",
            listed(&lack.unstated)
        ));
    }
    reasons.join("; ")
}

/// What a reader must know besides the items.
pub fn warnings(bill: &Bill) -> Vec<String> {
    let mut warnings: Vec<String> = bill.findings.iter().map(|it| it.message()).collect();
    warnings.extend(no_network(bill));
    if !matches!(bill.racks, Racks::Filled { .. } | Racks::NoHeight(_)) {
        warnings.push(racks(bill));
    }
    warnings
}

/// How many racks it fills, or why that is not known.
pub fn racks(bill: &Bill) -> String {
    let rack = match bill.rack.power {
        Some(power) => format!("{}U and {power}", bill.rack.units),
        None => format!("{}U", bill.rack.units),
    };
    match &bill.racks {
        Racks::Filled {
            count,
            for_switches,
            heaviest,
            without_height,
        } => {
            let at_least = if without_height.is_empty() {
                ""
            } else {
                "at least "
            };
            let mut text = format!("It fills {at_least}{}", counted(*count, "rack"));
            if bill.items.iter().all(|item| item.kind != ItemKind::Rack) {
                text += &format!(" of {rack}");
            }
            if *for_switches > 0 {
                text += &format!(", {for_switches} of them with switches");
            }
            if let Some(power) = heaviest.filter(|_| *count > 1) {
                text += &format!("; the fullest draws {power}");
            }
            if !without_height.is_empty() {
                text += &format!(". There is no `rack_units` for {}", listed(without_height));
            }
            text + "."
        }
        Racks::NoHeight(parts) => {
            format!(
                "Racks are not counted: there is no `rack_units` for {}.",
                listed(parts)
            )
        }
        Racks::NoPower(parts) => {
            format!(
                "Racks are not counted: a limit on their power needs the `wall_power` of {}.",
                listed(parts)
            )
        }
        Racks::TooHungry { part, draws } => {
            format!("One {part} draws {draws}, and does not fit a rack of {rack}.")
        }
        Racks::TooTall { part, units } => {
            format!("One {part} takes {units}U, and does not fit a rack of {rack}.")
        }
    }
}

/// What an item is for: `leaf switch`, `cable to a node`.
pub fn purpose(item: &Item) -> String {
    let kind = item.kind;
    match (kind, &item.position) {
        (ItemKind::System, _) => "stated total".to_owned(),
        (ItemKind::Switch, Some(Position::Tier(tier))) => format!("{tier} switch"),
        (ItemKind::Cable, Some(Position::AtNodes)) => "cable to a node".to_owned(),
        (ItemKind::Cable, Some(Position::AtSwitches)) => "cable between switches".to_owned(),
        (_, Some(Position::AtNodes)) => format!("{kind} in a node"),
        (_, Some(Position::AtSwitches)) => format!("{kind} in a switch"),
        (_, Some(Position::OtherNetwork)) => format!("{kind}, other network"),
        _ => kind.to_string(),
    }
}

fn table(bill: &Bill) -> Table {
    let mut table = Table::of([
        Column::text("Item"),
        Column::text("part"),
        Column::numeric("count"),
        Column::numeric("price each"),
        Column::numeric("price"),
        Column::numeric("power each"),
        Column::numeric("power"),
    ]);
    for item in &bill.items {
        let [price_each, price] = cells(item.price, item.price.times(item.count));
        let [power_each, power] = cells(item.power, item.power.times(item.count));
        let (part, count) = (item.part.clone(), item.count.to_string());
        table.row([
            purpose(item),
            part,
            count,
            price_each,
            price,
            power_each,
            power,
        ]);
    }
    table.without_empty_columns()
}

fn cells<T: ToString + Copy>(each: Share<T>, all: Share<T>) -> [String; 2] {
    let all = match all {
        Share::Known(value) => value.to_string(),
        Share::Included => "included".to_owned(),
        Share::Unknown => "unknown".to_owned(),
    };
    [
        each.known().map(|it| it.to_string()).unwrap_or_default(),
        all,
    ]
}

fn network(bill: &Bill) -> String {
    let network = &bill.network;
    if network.tiers.is_empty() {
        return String::new();
    }
    let mut traits = vec![taper(network.oversubscription)];
    if network.planes > 1 {
        traits.push(format!("in {} planes", network.planes));
    }
    if network.split > 1 {
        traits.push(format!("with each port split in {}", network.split));
    }
    let (layout, traits) = (network.layout, traits.join(", "));
    // Each leaf's uplinks are rounded up, so other loads on the leaves may take fewer.
    let least = if network.oversubscription > 1.0 {
        ""
    } else {
        "minimum "
    };
    let mut text = format!("These are the {least}counts for a {layout} network, {traits}.");
    if let Some(leaves) = bill.uneven_leaves {
        text += &format!(
            " One leaf is nearly empty: it has {} to nodes, and the fullest has {}. Spreading the \
             nodes evenly may change the counts and the bisection.",
            counted(leaves.fewest as usize, "port"),
            leaves.most
        );
    }
    text
}

pub fn taper(oversubscription: f64) -> String {
    if oversubscription > 1.0 {
        format!("oversubscribed {}:1", plain(oversubscription))
    } else {
        "non-blocking".to_owned()
    }
}

fn as_a_reference_architecture(bill: &Bill, reference: &Reference) -> String {
    let counts = &bill.counts;
    let mut more = Vec::new();
    for (noun, theirs, least) in [
        ("spines", reference.spines, counts.spines),
        ("cores", reference.cores, counts.cores),
        (
            "cables between switches",
            reference.switch_cables,
            counts.switch_cables,
        ),
    ] {
        if theirs != least {
            more.push(format!("{theirs} {noun} (not {least})"));
        }
    }
    format!(
        "NVIDIA's reference architectures would use {}: {}.",
        more.join(" and "),
        reasons(reference)
    )
}

/// Why a reference architecture takes more.
pub fn reasons(reference: &Reference) -> String {
    let uplinks = reference.leaf_uplinks;
    let mut reasons = Vec::new();
    if reference.fills_uplinks {
        reasons.push(format!(
            "a leaf that is not full still gets all its {uplinks} uplinks"
        ));
    }
    if reference.rounds_spines {
        reasons.push(format!(
            "the number of spines divides {uplinks}, so that a leaf has the same number of links \
             to each spine"
        ));
    }
    reasons.join(", and ")
}

fn small_print(bill: &Bill) -> String {
    let is_in_a_switch =
        |it: &Item| it.kind == ItemKind::Transceiver && it.power == Share::Included;
    let mut text = String::new();
    if bill.items.iter().any(is_in_a_switch) {
        text += "A switch's power includes its transceivers. ";
    }
    if bill.counts.nodes > 1 {
        text += "Storage and management networks are not included, unless the file wires them.";
    }
    text.trim_end().to_owned()
}

/// A cell is empty where the figure is unknown or included, and `note` says which.
pub fn csv(bill: &Bill) -> String {
    let titles = [
        "kind",
        "part",
        "count",
        "price",
        "total_price",
        "currency",
        "power_w",
        "total_power_w",
        "use",
        "note",
    ];
    let number = |value: Option<f64>| value.map_or(Cell::Empty, Cell::Number);
    let price = |share: Share<Money>| number(share.known().map(|price| price.amount));
    let power = |share: Share<Power>| number(share.known().map(|it| it.watts));
    let mut text = csv::row(titles.map(Cell::text));
    for item in &bill.items {
        text += &csv::row([
            Cell::text(item.kind),
            Cell::text(&item.part),
            Cell::Number(item.count as f64),
            price(item.price),
            price(item.price.times(item.count)),
            Cell::text(bill.currency.as_deref().unwrap_or_default()),
            power(item.power),
            power(item.power.times(item.count)),
            Cell::text(purpose(item)),
            Cell::text(note(item)),
        ]);
    }
    let mut add_row = |kind: &str, count: Cell, note: String| {
        let mut cells = titles.map(|_| Cell::Empty);
        let [first, _, third, .., last] = &mut cells;
        (*first, *third, *last) = (Cell::text(kind), count, Cell::text(note));
        text += &csv::row(cells);
    };
    match bill.racks {
        Racks::Filled { count, .. } => add_row("racks", Cell::Number(count as f64), racks(bill)),
        Racks::NoHeight(_) => add_row("racks", Cell::Empty, racks(bill)),
        _ => {}
    }
    for warning in warnings(bill) {
        add_row("warning", Cell::Empty, warning);
    }
    text
}

fn note(item: &Item) -> String {
    let mut notes = Vec::new();
    notes.extend(remark("price", item.price));
    if !item.unpriced_parts.is_empty() {
        notes.push(format!("price without {}", listed(&item.unpriced_parts)));
    }
    notes.extend(remark("power", item.power));
    notes.join(", ")
}

fn remark<T>(what: &str, share: Share<T>) -> Option<String> {
    match share {
        Share::Known(_) => None,
        Share::Included => Some(format!("{what} included elsewhere")),
        Share::Unknown => Some(format!("no {what}")),
    }
}
