//! `price` and `wall_power` cover nodes and switches. This is what a bill makes of them.

use super::Outcome;
use crate::analysis::figures::metrics::{MetricId, Metrics, Reading};
use crate::analysis::question::bom::{Bill, Total};
use crate::model::System;
use crate::units::{Money, Power};

/// With fibres and their transceivers. Each is there only if a line reads its metric, and they add
/// to that.
#[derive(Debug, Clone, Default)]
pub struct WholeBill {
    pub price: Option<Total<Money>>,
    pub power: Option<Total<Power>>,
    /// The lines that pass, and that these totals would fail.
    pub breaks: Vec<String>,
}

impl WholeBill {
    pub fn beyond(outcomes: &[Outcome], system: &System) -> Self {
        let is_read = |id| outcomes.iter().any(|it| it.metrics.contains(&id));
        let goods = &system.goods;
        let price = goods.total_price().filter(|_| is_read(MetricId::Price));
        let power = goods
            .total_wall_power()
            .filter(|_| is_read(MetricId::WallPower));
        if price.is_none() && power.is_none() {
            return Self::default();
        }
        let bill = Bill::usual(system);
        // The bill sums in another order, so less than a watt more is no more.
        let draws_more = power.is_some_and(|it| bill.power.known.watts > it.watts + 1.0);
        Self {
            price: price.and_then(|price| bill.price.beyond(price)),
            power: draws_more.then_some(bill.power),
            breaks: Vec::new(),
        }
    }

    /// The metrics with its totals in their place. `None` if it adds nothing.
    pub(super) fn in_place_of(&self, metrics: &Metrics) -> Option<Metrics> {
        if self.price.is_none() && self.power.is_none() {
            return None;
        }
        let mut metrics = metrics.clone();
        if let Some(price) = &self.price {
            metrics.replace(MetricId::Price, Reading::Price(price.known));
        }
        if let Some(power) = &self.power {
            metrics.replace(MetricId::WallPower, Reading::Power(power.known));
        }
        Some(metrics)
    }
}
