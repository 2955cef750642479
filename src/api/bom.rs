//! The bill of materials.

use super::{Bound, System};
use crate::analysis::question::bom::{self, Media, Rack};
use crate::catalog::cabling;
use crate::input::Error;
use crate::report::json;
use crate::units::BadValue;

impl System {
    /// The nodes, switches, cables and racks to order.
    ///
    /// ```
    /// let prices = topo::Input::text("prices", "[price]\ndgx-h100 = 250000");
    /// let server = topo::System::load("dgx-h100")?.prices(&prices)?;
    /// let bill = server.bom(&topo::BomOptions::default())?;
    /// assert_eq!(bill.price(), Some(250000.0));
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an option is not valid.
    pub fn bom(&self, options: &BomOptions) -> Result<Bill, Error> {
        let model = &self.with_insides()?.model;
        Ok(Bill(bom::bill(model, options.rack()?, options.media()?)))
    }
}

/// By default a rack has 42 units and no limit on power, and all cables are fibre.
#[derive(Debug, Clone, Default)]
pub struct BomOptions {
    rack_power: Option<String>,
    rack_units: Option<u32>,
    node_cables: Option<String>,
    switch_cables: Option<String>,
}

impl BomOptions {
    /// The most that one rack may draw, as by `--rack-power`: `40kW`.
    #[must_use]
    pub fn rack_power(mut self, power: &str) -> Self {
        self.rack_power = Some(power.to_owned());
        self
    }

    /// The height of a rack, as by `--rack-units`.
    #[must_use]
    pub fn rack_units(mut self, units: u32) -> Self {
        self.rack_units = Some(units);
        self
    }

    /// The cables to the nodes, as by `--node-cables`: `fibre`, `passive-copper` or `active-copper`.
    #[must_use]
    pub fn node_cables(mut self, part: &str) -> Self {
        self.node_cables = Some(part.to_owned());
        self
    }

    /// The cables between switches, as by `--switch-cables`.
    #[must_use]
    pub fn switch_cables(mut self, part: &str) -> Self {
        self.switch_cables = Some(part.to_owned());
        self
    }

    fn rack(&self) -> Result<Rack, BadValue> {
        if self.rack_units == Some(0) {
            return Err(BadValue::new("a rack has at least 1 unit"));
        }
        Ok(Rack {
            units: self.rack_units.unwrap_or(Rack::default().units),
            power: self
                .rack_power
                .as_deref()
                .map(Rack::parse_power)
                .transpose()?,
        })
    }

    fn media(&self) -> Result<Media, BadValue> {
        let mut media = Media::fibre();
        if let Some(part) = &self.node_cables {
            media.to_nodes = cabling::cable(part)?;
        }
        if let Some(part) = &self.switch_cables {
            media.between_switches = cabling::cable(part)?;
        }
        Ok(media)
    }
}

/// What to order.
#[derive(Debug, Clone)]
pub struct Bill(bom::Bill);

/// One line of a bill.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Item {
    /// What sort of thing it is.
    pub kind: ItemKind,
    /// What it is.
    pub part: String,
    /// How many.
    pub count: usize,
    /// Of one piece. `None` where it is unknown, or part of another item's.
    pub price: Option<f64>,
}

/// What a line of a bill is of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ItemKind {
    /// A total that a file states, for items that are listed too.
    System,
    /// Nodes that are bought as one.
    Rack,
    /// One server.
    Node,
    /// An NVLink switch between nodes.
    NvSwitch,
    /// A network switch.
    Switch,
    /// To a node, or between switches.
    Cable,
    /// At one end of a fibre.
    Transceiver,
}

impl Bill {
    /// A part that serves in several places has a line for each.
    pub fn items(&self) -> Vec<Item> {
        self.0.items.iter().map(Item::of).collect()
    }

    /// Of all items. `None` while one has no price.
    pub fn price(&self) -> Option<f64> {
        Some(self.0.price.whole()?.amount)
    }

    /// Of every price, where the system or the price list names it.
    pub fn currency(&self) -> Option<&str> {
        self.0.currency.as_deref()
    }

    /// The parts that have no price.
    pub fn unpriced(&self) -> &[String] {
        &self.0.price.lacking
    }

    /// The most that all items draw at the wall, in W. `None` while that of one is unknown.
    pub fn power_w(&self) -> Option<f64> {
        Some(self.0.power.whole()?.watts)
    }

    /// `None` where a height or a power is missing, or something fits in no rack.
    pub fn racks(&self) -> Option<usize> {
        self.0.racks.count()
    }

    /// [`Bound::Lower`] where something has no height, so that the racks go by power alone.
    pub fn racks_bound(&self) -> Option<Bound> {
        self.0.racks.is_a_lower_bound().then_some(Bound::Lower)
    }

    /// What `topo bom --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::bom::Bill::from(&self.0))
    }
}

impl Item {
    fn of(item: &bom::Item) -> Self {
        let kind = match item.kind {
            bom::ItemKind::System => ItemKind::System,
            bom::ItemKind::Rack => ItemKind::Rack,
            bom::ItemKind::Node => ItemKind::Node,
            bom::ItemKind::NvSwitch => ItemKind::NvSwitch,
            bom::ItemKind::Switch => ItemKind::Switch,
            bom::ItemKind::Cable => ItemKind::Cable,
            bom::ItemKind::Transceiver => ItemKind::Transceiver,
        };
        Self {
            kind,
            part: item.part.clone(),
            count: item.count,
            price: item.price.known().map(|price| price.amount),
        }
    }
}
