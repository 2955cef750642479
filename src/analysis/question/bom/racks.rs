//! Fills racks, by height and by power. Switches get racks of their own, unless they all fit into
//! the room that the last nodes leave.

use itertools::Itertools;

use crate::model::{Article, ArticleKind, Kind};
use crate::units::{BadValue, Power};

/// Keeps a load that is meant to equal the limit from being over it.
const ROUNDING_SLACK: f64 = 1e-9;

/// What one rack holds.
#[derive(Debug, Clone, Copy)]
pub struct Rack {
    pub units: u32,
    pub power: Option<Power>,
}

impl Rack {
    /// Whoever writes `40` means kW, though a bare power is in watts everywhere else.
    pub fn parse_power(text: &str) -> Result<Power, BadValue> {
        let power = Power::parse(text)?;
        if power.watts < 1000.0 {
            let error = BadValue::new(format!("{power} is too little for a rack"));
            return Err(error.help("write it with its unit, like `40kW`"));
        }
        Ok(power)
    }
}

impl Default for Rack {
    fn default() -> Self {
        Self {
            units: 42,
            power: None,
        }
    }
}

/// What the cables and transceivers of one node, and of one network switch, add to its power.
#[derive(Clone, Copy)]
pub struct Surcharge {
    pub node: Power,
    pub switch: Power,
}

impl Default for Surcharge {
    fn default() -> Self {
        let none = Power { watts: 0.0 };
        Self {
            node: none,
            switch: none,
        }
    }
}

impl Surcharge {
    fn power_of(self, article: &Article) -> Option<Power> {
        let mut power = article.total_wall_power()?;
        for (piece, count) in article.pieces(|_| false) {
            let each = match piece.kind {
                ArticleKind::Node => self.node,
                ArticleKind::Switch(Kind::NetworkSwitch) => self.switch,
                _ => continue,
            };
            power.watts += (each * count).watts;
        }
        Some(power)
    }
}

#[derive(Debug, Clone)]
pub enum Racks {
    Filled {
        count: usize,
        /// How many of them hold only switches.
        for_switches: usize,
        /// `None` while the power of something is unknown.
        heaviest: Option<Power>,
        /// What has no height, so that `count` is only a lower bound.
        without_height: Vec<String>,
    },
    /// These have no `rack_units`, and no limit on power stands in.
    NoHeight(Vec<String>),
    /// A rack's power is limited, and these have no `wall_power`.
    NoPower(Vec<String>),
    TooHungry {
        part: String,
        draws: Power,
    },
    TooTall {
        part: String,
        units: u32,
    },
}

impl Racks {
    /// Something has no height, so that the count goes by power alone.
    pub fn is_a_lower_bound(&self) -> bool {
        matches!(self, Self::Filled { without_height, .. } if !without_height.is_empty())
    }

    pub fn count(&self) -> Option<usize> {
        match self {
            Self::Filled { count, .. } => Some(*count),
            _ => None,
        }
    }
}

/// Things of one kind that go into a rack whole.
struct Load<'a> {
    article: &'a Article,
    count: usize,
    power: Option<Power>,
}

pub fn fill(goods: &Article, rack: Rack, cabling: Surcharge) -> Racks {
    let pieces = goods.pieces(is_one_piece).into_iter();
    let loads: Vec<Load> = pieces
        .map(|(article, count)| Load {
            article,
            count,
            power: cabling.power_of(article),
        })
        .collect();
    let without_height = names(&loads, |load| load.article.rack_units.is_none());
    let without_power = names(&loads, |load| load.power.is_none());
    match rack.power {
        Some(_) if !without_power.is_empty() => return Racks::NoPower(without_power),
        None if !without_height.is_empty() => return Racks::NoHeight(without_height),
        _ => {}
    }
    if let Some(misfit) = loads.iter().find_map(|load| misfit(load, rack)) {
        return misfit;
    }
    let is_a_switch = |load: &&Load| matches!(load.article.kind, ArticleKind::Switch(_));
    let (switches, nodes): (Vec<&Load>, Vec<&Load>) = loads.iter().partition(is_a_switch);
    let of_nodes = Row::new(rack).with(&nodes);
    let mut row = of_nodes.with(&switches);
    if row.racks > of_nodes.racks {
        row = of_nodes.closed().with(&switches);
    }
    Racks::Filled {
        count: row.racks,
        for_switches: row.racks - of_nodes.racks,
        heaviest: without_power.is_empty().then_some(Power {
            watts: row.most_watts,
        }),
        without_height,
    }
}

/// A group that states its height. One that states only its power is taken apart.
fn is_one_piece(group: &Article) -> bool {
    group.rack_units.is_some()
}

fn names(loads: &[Load], lacks: fn(&Load) -> bool) -> Vec<String> {
    let lacking = loads.iter().filter(|load| lacks(load));
    lacking
        .map(|load| load.article.name.to_string())
        .unique()
        .collect()
}

/// A group that is taller than a rack brings a rack of its own.
fn misfit(load: &Load, rack: Rack) -> Option<Racks> {
    let part = load.article.name.to_string();
    if let Some((draws, limit)) = load.power.zip(rack.power)
        && draws.watts > limit.watts
    {
        return Some(Racks::TooHungry { part, draws });
    }
    let units = load.article.rack_units?;
    let is_too_tall = units > rack.units && load.article.kind != ArticleKind::Group;
    is_too_tall.then_some(Racks::TooTall { part, units })
}

/// Racks that are filled one after the other.
#[derive(Clone, Copy)]
struct Row {
    rack: Rack,
    racks: usize,
    /// The units and watts in the last rack; `None` if it takes no more.
    open: Option<(u32, f64)>,
    most_watts: f64,
}

impl Row {
    fn new(rack: Rack) -> Self {
        Self {
            rack,
            racks: 0,
            open: None,
            most_watts: 0.0,
        }
    }

    fn closed(self) -> Self {
        Self { open: None, ..self }
    }

    fn with(mut self, loads: &[&Load]) -> Self {
        for load in loads {
            let units = load.article.rack_units.unwrap_or(0);
            let watts = load.power.map_or(0.0, |power| power.watts);
            for _ in 0..load.count {
                self.put(units, watts);
            }
        }
        self
    }

    fn put(&mut self, units: u32, watts: f64) {
        let limit = self.rack.power.map_or(f64::INFINITY, |power| power.watts);
        let together = self.open.map(|held| (held.0 + units, held.1 + watts));
        let fits = |&(units, watts): &(u32, f64)| {
            units <= self.rack.units && watts <= limit * (1.0 + ROUNDING_SLACK)
        };
        let held = together.filter(fits).unwrap_or_else(|| {
            self.racks += 1;
            (units, watts)
        });
        self.most_watts = self.most_watts.max(held.1);
        self.open = Some(held);
    }
}
