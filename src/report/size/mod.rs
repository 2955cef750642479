//! The cheapest design of each candidate: a table, and then why each is as it is.

mod file;

use itertools::Itertools;

pub use file::toml;

use super::bom::taper;
use super::certainty::{footnotes, qualified};
use super::check::{caveats, requirement, sentence};
use super::document::{Cell, Column, Document, Item, Table, Tone};
use super::units::money;
use super::{Extent, Units, effect, extent};
use crate::analysis::figures::metrics::{Metric, MetricId};
use crate::analysis::question::bom::Total;
use crate::analysis::question::check::{Outcome, Status, SystemCheck};
use crate::analysis::rules::Level;
use crate::analysis::what_if::size::{Design, Loss, NicChange, Sizing};
use crate::units::Money;
use crate::units::number::{counted, plain};

const MOST_ROWS: usize = 10;
/// So many designs are explained below the table, on a screen and on a page.
const MOST_EXPLAINED: usize = 3;
const MOST_ON_A_PAGE: usize = 6;

pub fn document(sizing: &Sizing, extent: Extent, units: Units) -> Document {
    let mut document = Document::default();
    add_answer(&mut document, sizing, extent);
    // A long table leaves room for the winner alone.
    let has_room = sizing.designs.len() <= MOST_EXPLAINED;
    let most = if has_room { MOST_EXPLAINED } else { 1 };
    let (explained, others) = extent.split(&sizing.designs, most);
    add_reasons(&mut document, sizing, explained, units);
    if !others.is_empty() {
        let designs = sizing.designs.len();
        document.aside(format!("--all explains all {designs} designs."));
    }
    document
}

/// Those that a page draws and explains.
pub fn explained(sizing: &Sizing) -> &[Design] {
    &sizing.designs[..sizing.designs.len().min(MOST_ON_A_PAGE)]
}

pub fn add_answer(document: &mut Document, sizing: &Sizing, extent: Extent) {
    let (shown, left_out) = extent.split(&sizing.designs, MOST_ROWS);
    document.lead(verdict(sizing));
    let checks = Vec::from_iter(shown.iter().map(labelled_check));
    let of_a_node = checks.first().and_then(caveats::gpus_of_one_node);
    document.text(of_a_node.unwrap_or_default());
    let passing = checks.iter().filter(|check| check.passed());
    let bills = passing
        .take(MOST_EXPLAINED)
        .filter_map(caveats::over_the_limit);
    document.items(bills.chain(caveats::overlapping_jobs(checks.iter().take(1))));
    document.table(table(shown));
    document.aside(extent::more(left_out.len(), "candidate"));
}

pub fn add_reasons(document: &mut Document, sizing: &Sizing, explained: &[Design], units: Units) {
    for design in explained {
        document.heading(title(design));
        document.items(reasons(design, units));
    }
    document.items(
        sizing.left_out.iter().map(|(name, error)| {
            Item::new("left out:", Tone::Doubtful, format!("{name}: {error}"))
        }),
    );
    document.aside(small_print(sizing));
    let losses = explained.iter().flat_map(losses);
    document.aside(footnotes(
        losses.flat_map(|it| [it.own.certainty, it.other.certainty]),
    ));
}

/// `13 × dgx-h100`.
pub fn title(design: &Design) -> String {
    format!("{} × {}", design.copies, design.system)
}

/// Under the design's title.
pub fn labelled_check(design: &Design) -> SystemCheck {
    SystemCheck {
        label: title(design),
        ..design.check.clone()
    }
}

fn verdict(sizing: &Sizing) -> String {
    let spec = sizing.spec_name.as_ref();
    let spec = spec.map_or("the requirements".to_owned(), |name| format!("“{name}”"));
    let Some(first) = sizing.designs.first() else {
        return String::new();
    };
    let design = title(first);
    if sizing.winner().is_none() {
        if let Some(reason) = why_no_network(first) {
            return format!("No design meets {spec}. For {}, {reason}.", first.system);
        }
        return format!(
            "No design of up to {} was found that meets {spec}. The nearest is {design}.",
            counted(sizing.most_nodes, "node")
        );
    }
    let Some(price) = first.price else {
        return format!("{design} meets {spec} with the fewest GPUs. What it costs is not known.");
    };
    let is_unpriced = |it: &Design| it.check.passed() && it.price.is_none();
    let among = if sizing.designs.iter().any(is_unpriced) {
        " with a price"
    } else {
        ""
    };
    let price = money(price, first.currency.as_deref());
    format!("The cheapest design{among} that meets {spec} is {design}, at {price}.")
}

fn why_no_network(design: &Design) -> Option<String> {
    let switches = design.unfit_switches.join(" or ");
    (!switches.is_empty()).then(|| format!("the NICs cannot join {switches}, which is for another kind of network, so no cluster was tried"))
}

fn table(designs: &[Design]) -> Table {
    let mut table = Table::of([
        Column::text(""),
        Column::text("Candidate"),
        Column::numeric("nodes"),
        Column::numeric("GPUs"),
        Column::text("switches"),
        Column::numeric("price"),
        Column::numeric("with cables"),
        Column::numeric("wall power"),
    ]);
    for design in designs {
        let power = design.metrics.get(MetricId::WallPower);
        let power = power.map(|power| Units::Bytes.reading(power.reading, None));
        let verdict = if design.check.passed() {
            Cell::from("pass")
        } else {
            Cell::toned("FAIL", Tone::Bad)
        };
        let texts = [
            design.system.clone(),
            design.nodes.to_string(),
            design.gpus.to_string(),
            switches(design).unwrap_or_default(),
            design
                .price
                .map_or("unknown".to_owned(), |it| it.to_string()),
            design.whole_bill.as_ref().map(bill).unwrap_or_default(),
            power.unwrap_or("unknown".to_owned()),
        ];
        table.row_with_verdict(verdict, texts);
    }
    table.without_empty_columns()
}

fn bill(total: &Total<Money>) -> String {
    let at_least = if total.lacking.is_empty() { "" } else { "≥" };
    format!("{at_least}{}", total.known)
}

fn switches(design: &Design) -> Option<String> {
    let count: usize = design.built.tiers.iter().map(|tier| tier.switches).sum();
    let network = design.network.as_ref().filter(|_| count > 0)?;
    Some(format!("{count} × {}", network.switch.id))
}

fn reasons(design: &Design, units: Units) -> Vec<Item> {
    let mut items = Vec::new();
    let mut add = |label: &str, tone, text: String| {
        if !text.is_empty() {
            items.push(Item::new(label, tone, text));
        }
    };
    add("network:", Tone::Neutral, network(design));
    add("NICs:", Tone::Neutral, nics(design));
    for miss in misses(design, units) {
        add("fails:", Tone::Bad, miss + ".");
    }
    if design.check.passed() {
        add("size:", Tone::Neutral, size(design, units));
    }
    for sacrifice in gives_up(design, units) {
        add("gives up:", Tone::Doubtful, sacrifice + ".");
    }
    add(
        "bill:",
        Tone::Doubtful,
        caveats::whole_bill(&design.check).unwrap_or_default(),
    );
    if !design.unpriced.is_empty() {
        add(
            "no price:",
            Tone::Doubtful,
            design.unpriced.join(", ") + ".",
        );
    }
    items
}

fn network(design: &Design) -> String {
    let Some(network) = &design.network else {
        return String::new();
    };
    let tiers = &design.built.tiers;
    if let [only] = &tiers[..]
        && only.switches == 1
    {
        let or_none = match design.nodes {
            2 => " Two nodes can also be cabled to each other with no switch, which is not tried.",
            _ => "",
        };
        return format!("one {}.{or_none}", network.switch.id);
    }
    let mut traits = vec![network.layout.to_string(), taper(network.oversubscription)];
    if network.planes > 1 {
        traits.push(counted(network.planes as usize, "plane"));
    }
    if design.built.split > 1 {
        traits.push(format!("ports split in {}", design.built.split));
    }
    let mut by_tier = tiers
        .iter()
        .map(|it| format!("{} {}", it.switches, it.name));
    format!("{}; {} switches.", traits.join(", "), by_tier.join(", "))
}

fn nics(design: &Design) -> String {
    let mut changes = Vec::new();
    changes.extend(design.nic.as_ref().map(|change| match change {
        NicChange::Slowed(speed) => format!("run at {} Gb/s", plain(speed.gbit_per_s())),
        NicChange::Swapped(part) => format!("replaced by {}", part.id),
    }));
    changes.extend(design.protocol.map(|protocol| format!("set to {protocol}")));
    if changes.is_empty() {
        return String::new();
    }
    changes.join(", and ") + "."
}

fn size(design: &Design, units: Units) -> String {
    if design.copies == 1 {
        return "one is enough.".to_owned();
    }
    if design.sized_by.is_empty() {
        return String::new();
    }
    let mut lines = design.sized_by.iter().map(|it| with_its_figures(it, units));
    format!("with one fewer, it would fail {}.", lines.join(", and "))
}

fn with_its_figures(outcome: &Outcome, units: Units) -> String {
    format!("`{}` ({})", requirement(outcome), sentence(outcome, units))
}

/// Why it does not pass, in words.
pub fn misses(design: &Design, units: Units) -> Vec<String> {
    let lines = design
        .check
        .results
        .iter()
        .filter(|it| it.fails_the_check());
    let findings = design.check.findings.iter().filter(|it| it.fails_the_check);
    let findings = findings.map(|it| format!("{}: {}", it.finding.rule.name, it.finding.message()));
    let no_network = why_no_network(design).filter(|_| !design.check.passed());
    let lines = lines.map(|it| with_its_figures(it, units));
    no_network
        .into_iter()
        .chain(lines)
        .chain(findings)
        .collect()
}

/// What the spec only wishes for, what a full network would add, and what other designs have more of.
pub fn gives_up(design: &Design, units: Units) -> Vec<String> {
    let is_a_lost_wish = |it: &&Outcome| it.status() >= Status::Unknown && !it.fails_the_check();
    let wishes = design.check.results.iter().filter(is_a_lost_wish);
    let mut all: Vec<String> = wishes.map(|it| with_its_figures(it, units)).collect();
    let warnings = design
        .check
        .findings
        .iter()
        .map(|it| &it.finding)
        .filter(|it| it.rule.level == Level::Warning && it.waived.is_none());
    all.extend(warnings.map(|finding| finding.message()));
    if let Some(upgrade) = &design.upgrade {
        let losses = upgrade.losses.iter().map(|it| loss(it, units)).join("; ");
        let extra = match upgrade.extra_price {
            None => String::new(),
            Some(extra) if extra.amount == 0.0 => ", which costs no more".to_owned(),
            Some(extra) => format!(", for {} more", money(extra, design.currency.as_deref())),
        };
        let (switch, layout) = (&upgrade.switch.id, upgrade.layout);
        all.push(format!(
            "compared with a non-blocking {switch} {layout} network with the candidate's own \
             NICs{extra}: {losses}"
        ));
    }
    for name in design.behind.iter().map(|(_, name)| name).unique() {
        let own = design.behind.iter().filter(|(_, other)| other == name);
        let losses = own.map(|(it, _)| loss(it, units)).join("; ");
        all.push(format!("compared with {name}: {losses}"));
    }
    all
}

fn losses(design: &Design) -> impl Iterator<Item = &Loss> {
    let upgrade = design.upgrade.iter().flat_map(|upgrade| &upgrade.losses);
    upgrade.chain(design.behind.iter().map(|(loss, _)| loss))
}

/// `all-to-all 13 GB/s, not 50`.
fn loss(loss: &Loss, units: Units) -> String {
    let name = match loss.metric {
        MetricId::GpuMemory => "memory per GPU",
        other => effect::name(other),
    };
    let figure = |it: &Metric| qualified(units.reading(it.reading, None), it.certainty);
    let (own, other) = (figure(&loss.own), figure(&loss.other));
    if loss.metric.is_bandwidth() {
        format!("{name} {own} {}, not {other}", units.symbol())
    } else {
        format!("{name} {own}, not {other}")
    }
}

fn small_print(sizing: &Sizing) -> String {
    let mut text =
        "Bandwidths are nominal and one-way. A price is that of the nodes and switches; \
                    `topo bom` adds cables and optics."
            .to_owned();
    let mut outcomes = sizing
        .designs
        .iter()
        .flat_map(|it| it.check.results.iter().chain(&it.sized_by));
    if outcomes.any(|it| it.network_bisection.is_some()) {
        text += " Where the bisection splits a node in two, its scale-up links are not counted.";
    }
    let mut outcomes = sizing.designs.iter().flat_map(|it| &it.check.results);
    if outcomes.any(|it| it.judgement.is_a_narrow_pass()) {
        text +=
            " A job's margin is within its forecast's range of error, so leave room in the spec.";
    }
    let sampled = sizing
        .designs
        .iter()
        .filter(|it| !it.certainty.is_searched_in_full());
    let sampled = sampled.map(|design| &design.system).join(", ");
    if !sampled.is_empty() {
        text += &format!(
            " For {sampled} there were too many designs to try each, so a better one may exist."
        );
    }
    text
}
