//! Checks a plan and turns it into the model. Analyses never check again.

mod assumed;
mod cables;
mod device;
mod goods;
mod link;
mod link_rate;
mod nodes;
mod resolver;
mod slips;

use super::{Error, Plan, limits};
use crate::model::{
    Article, Failed, Header, Indexes, Key, Kind, NetworkSummary, NodeKind, Slip, System,
};
use crate::units::BadValue;
use resolver::Resolver;

pub fn system(plan: &Plan, network: NetworkSummary, failed: Failed) -> Result<System, Error> {
    let mut resolver = Resolver::new(plan);
    let mut system = System {
        header: header(plan),
        kinds: Vec::new(),
        nodes: Vec::new(),
        switches: Vec::new(),
        cables: Vec::with_capacity(plan.cables().len()),
        cable_types: Vec::new(),
        network,
        failed,
        goods: Article::default(),
        prices: plan.prices.clone(),
        dumped: plan.dumped.clone(),
        use_symmetry: true,
        indexes: Indexes::default(),
    };
    let placed = nodes::add(&mut resolver, plan, &mut system);
    if system.kinds.iter().all(|kind| kind.devices.is_empty()) {
        return Err(BadValue::new("no device is left in this system").into());
    }
    check_sizes(&system.kinds)?;
    cables::add(&mut resolver, plan, &placed, &mut system);
    system.goods = goods::of(plan, &placed, &system);
    system.header.slips = slips::of(plan, &system);
    system.header.price_is_unsure =
        system.goods.price_is_partial() || system.header.slips.iter().any(Slip::spoils_the_price);
    system.cable_types = resolver.link_types;
    assumed::apply(plan.reading, &mut system);
    resolver.errors.or(system)
}

fn check_sizes(kinds: &[NodeKind]) -> Result<(), BadValue> {
    let mut work = 0;
    for kind in kinds {
        let count = |wanted| kind.working(wanted).count();
        limits::NODE_HUBS.check(count(Kind::Cpu) + count(Kind::PcieSwitch))?;
        work += count(Kind::Gpu) * kind.devices.len();
    }
    limits::KINDS_OF_NODE.check(work)
}

fn header(plan: &Plan) -> Header {
    let text = |key| plan.header.text(key).map(str::to_owned);
    Header {
        name: text(Key::Name).unwrap_or_default(),
        description: text(Key::Description),
        currency: plan.currency().map(str::to_owned),
        price_is_unsure: false,
        slips: Vec::new(),
        is_captured: plan.header.is_true(Key::Captured),
        is_virtual: plan.header.is_true(Key::Virtual),
        is_partial: plan.header.is_true(Key::Partial),
        is_truncated: plan.header.is_true(Key::Truncated),
        waivers: plan.waivers.clone(),
    }
}
