//! Which file each node came from, and what that file's price, power and height were stated for.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{DevicePlan, Plan, State};
use crate::model::{Key, Kind, Layout, Settings};
use crate::units::Power;

/// The keys that hold for all that a file describes.
pub const TOTAL_KEYS: [Key; 3] = [Key::Total, Key::WallPower, Key::RackUnits];

/// What one file describes. Its nodes and switches are counted from its own first.
#[derive(Debug, Clone, Default)]
pub struct Product {
    pub name: Arc<str>,
    /// With their currency.
    pub totals: Settings,
    /// A total that is not here holds whatever is changed.
    pub stated_for: BTreeMap<Key, Arc<Hardware>>,
    /// The built-in that it is or extends, as a price list means it.
    pub builtin: Option<(&'static str, Arc<Hardware>)>,
    pub nodes: usize,
    pub switches: usize,
    /// Empty for a machine.
    pub contents: Vec<Copies>,
}

/// Copies of a product, one after the other.
#[derive(Debug, Clone)]
pub struct Copies {
    pub product: Arc<Product>,
    pub count: usize,
    pub first_node: usize,
    pub first_switch: usize,
}

/// What there was when a figure was stated, since a later change may outdate the figure.
#[derive(Debug, Default)]
pub struct Hardware {
    pub parts: BTreeMap<(Kind, String), usize>,
    /// Of the GPUs and CPUs that have one.
    pub chip_power: Option<Power>,
    /// The `[network]` table, if it generates switches.
    pub network: Option<Settings>,
}

impl Hardware {
    fn add(&mut self, device: &DevicePlan, count: usize) {
        if let Some(part) = &device.part {
            let entry = self.parts.entry((device.kind, part.id.clone()));
            *entry.or_default() += count;
        }
        if matches!(device.kind, Kind::Gpu | Kind::Cpu)
            && let Some(power) = device.deciding(Key::Power).power(Key::Power)
        {
            self.chip_power = Some(self.chip_power.into_iter().chain([power * count]).sum());
        }
    }
}

impl Plan {
    /// The whole plan as one product.
    pub(in crate::input) fn as_product(&self) -> Product {
        let mut totals = self.header.clone();
        totals.retain(|key| TOTAL_KEYS.contains(&key) || key == Key::Currency);
        Product {
            totals,
            nodes: self.nodes.len(),
            switches: self.switches.len(),
            ..self.product.clone()
        }
    }

    /// Notes that these totals are those of the plan as it now is.
    pub(in crate::input) fn state_totals(&mut self, keys: &[Key]) {
        if keys.is_empty() {
            return;
        }
        let hardware = Arc::new(self.hardware());
        for &key in keys {
            self.product.stated_for.insert(key, hardware.clone());
        }
    }

    pub(in crate::input) fn mark_as_builtin(&mut self, name: &'static str) {
        self.product.name = name.into();
        self.product.builtin = Some((name, Arc::new(self.hardware())));
    }

    /// Takes these keys over those at the top of the file.
    pub fn set_header(&mut self, settings: &Settings) {
        self.header.overlay(settings);
        self.product.stated_for.retain(|&key, _| !settings.has(key));
    }

    fn hardware(&self) -> Hardware {
        let layout = self.network.choice(Key::Layout).unwrap_or(Layout::Ideal);
        Hardware {
            network: (layout != Layout::Ideal).then(|| self.network.clone()),
            ..self.hardware_in(0..self.nodes.len())
        }
    }

    /// Of these nodes alone.
    pub(in crate::input) fn hardware_in(&self, nodes: Range<usize>) -> Hardware {
        let mut hardware = Hardware::default();
        for alike in self.nodes[nodes].chunk_by(|a, b| Arc::ptr_eq(&a.plan, &b.plan)) {
            let fitted = alike.iter().filter(|node| node.state != State::Removed);
            let count = fitted.count();
            for (_, device) in alike[0].plan.present() {
                hardware.add(device, count);
            }
        }
        hardware
    }
}
