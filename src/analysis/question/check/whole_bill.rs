//! `price` and `wall_power` cover nodes and switches. This is what a bill makes of them.

use super::Outcome;
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::question::bom::{self, Media, Rack, Total};
use crate::model::System;
use crate::units::{Money, Power};

/// With fibres and their transceivers. Each is there only if a line reads its metric, and they add
/// to that.
#[derive(Debug, Clone, Default)]
pub struct WholeBill {
    pub price: Option<Total<Money>>,
    pub power: Option<Total<Power>>,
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
        let bill = bom::bill(system, Rack::default(), Media::fibre());
        // The bill sums in another order, so less than a cent or a watt more is no more.
        let costs_more = price.is_some_and(|it| bill.price.known.amount > it.amount + 0.01);
        let draws_more = power.is_some_and(|it| bill.power.known.watts > it.watts + 1.0);
        Self {
            price: costs_more.then_some(bill.price),
            power: draws_more.then_some(bill.power),
        }
    }
}
