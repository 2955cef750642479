//! Builds and checks designs, each once, and keeps the best.

use super::family::Family;
use super::options::{Network, Outfit, sure_price};
use super::verdict::{Cost, Miss, Shortfall};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::question::check::Checker;
use crate::model::System;
use crate::model::refine::FastMap;

/// What any design takes to build, beyond its nodes, counted in nodes.
const WORK_OF_A_DESIGN: usize = 150;
/// Checking a design takes so many times the work of building it.
const WORK_OF_A_CHECK: usize = 3;
/// What the search for one job's layout adds to a check.
const WORK_OF_A_JOB: usize = 3000;

pub struct Wiring {
    pub family: usize,
    pub network: Option<Network>,
}

/// A wiring, and a number of copies.
pub type Point = (usize, usize);

pub struct Trials<'a> {
    base: &'a Analyzer,
    checker: &'a Checker<'a>,
    families: Vec<Family<'a>>,
    pub wirings: Vec<Wiring>,
    /// `None` for a design that cannot be built.
    costs: FastMap<Point, Option<Cost>>,
    /// Without the family's hopeless lines. `None` for a design that cannot be checked.
    misses: FastMap<Point, Option<Vec<Miss>>>,
    /// A design is often checked right after its cost was asked for.
    last_built: Option<(Point, Analyzer)>,
    /// The cheapest that misses only hopeless lines.
    pub best: Option<Cost>,
    nearest: Option<(Shortfall, Cost)>,
    pub work: usize,
}

impl<'a> Trials<'a> {
    pub fn new(
        base: &'a Analyzer,
        checker: &'a Checker<'a>,
        families: Vec<Family<'a>>,
        wirings: Vec<Wiring>,
    ) -> Self {
        Self {
            base,
            checker,
            families,
            wirings,
            costs: FastMap::default(),
            misses: FastMap::default(),
            last_built: None,
            best: None,
            nearest: None,
            work: 0,
        }
    }

    pub fn family(&mut self, wiring: usize) -> &mut Family<'a> {
        &mut self.families[self.wirings[wiring].family]
    }

    pub fn best_or_nearest(&self) -> Option<Cost> {
        self.best.or(self.nearest.map(|(_, cost)| cost))
    }

    /// The most copies that could beat the best so far; `None` if no number could.
    pub fn ceiling(&mut self, wiring: usize) -> Option<usize> {
        let Family {
            first,
            last,
            outfit,
            ..
        } = *self.family(wiring);
        let cost = self.cost((wiring, first))?;
        let Some(best) = self.best else {
            return Some(last);
        };
        if cost > best {
            return None;
        }
        let most = match (best.price, cost.price, outfit.unit_price) {
            (Some(best), Some(price), Some(unit)) if unit.amount > 0.0 => {
                first.saturating_add(((best - price).amount / unit.amount).round() as usize)
            }
            (Some(_), ..) => last,
            (None, ..) => best.copies,
        };
        Some(most.min(last))
    }

    pub fn cost(&mut self, point: Point) -> Option<Cost> {
        if !self.costs.contains_key(&point) {
            self.last_built = self.build(point).map(|analyzer| (point, analyzer));
        }
        self.costs[&point]
    }

    fn build(&mut self, point @ (wiring, copies): Point) -> Option<Analyzer> {
        if let Some((_, analyzer)) = self.last_built.take_if(|(built, _)| *built == point) {
            return Some(analyzer);
        }
        self.work += self.work_of(point);
        let outfit = self.family(wiring).outfit;
        let plan = outfit.plan(self.wirings[wiring].network.as_ref(), copies);
        let analyzer = plan.and_then(|plan| self.base.beside(plan)).ok();
        let cost = analyzer
            .as_ref()
            .map(|it| cost_of(it.system(), outfit, point));
        self.costs.insert(point, cost);
        analyzer
    }

    fn work_of(&mut self, (wiring, copies): Point) -> usize {
        WORK_OF_A_DESIGN + self.family(wiring).nodes(copies)
    }

    pub fn check(&mut self, point: Point) -> Option<Vec<Miss>> {
        if !self.misses.contains_key(&point) {
            let misses = self.check_anew(point);
            self.misses.insert(point, misses);
        }
        self.misses[&point].clone()
    }

    /// It also keeps the best and the nearest up to date.
    fn check_anew(&mut self, point: Point) -> Option<Vec<Miss>> {
        let analyzer = self.build(point)?;
        self.work +=
            WORK_OF_A_CHECK * self.work_of(point) + WORK_OF_A_JOB * self.checker.job_count();
        let hopeless = self.family(point.0).hopeless.clone();
        let has_hope = |miss: &Miss| hopeless.iter().all(|it| it.line != miss.line);
        let mut misses = Miss::among(&self.checker.requirements(&analyzer).ok()?);
        if !misses.iter().any(has_hope) {
            misses = Miss::all_in(&self.checker.check("", &analyzer).ok()?);
        }
        let cost = self.costs[&point]?;
        let standing = (Shortfall::of(&misses), cost);
        if self.nearest.is_none_or(|nearest| standing < nearest) {
            self.nearest = Some(standing);
        }
        misses.retain(has_hope);
        if misses.is_empty() && self.best.is_none_or(|best| cost < best) {
            self.best = Some(cost);
        }
        Some(misses)
    }
}

fn cost_of(system: &System, outfit: &Outfit, (wiring, copies): Point) -> Cost {
    let nics = system.inventory().filter(|(it, _)| it.is_compute_nic());
    let nic_speeds = Vec::from_iter(nics.filter_map(|(nic, _)| nic.nic()?.speed));
    let mut holds_back_its_nics = false;
    let mut switching = 0.0;
    for device in &system.switches {
        if let Some(switch) = device.switch()
            && let Some((ports, speed)) = switch.ports.zip(switch.speed)
        {
            let boxes = system.real_ids(device).len() as f64;
            switching += boxes * f64::from(ports) * speed.gbit_per_s();
            holds_back_its_nics |= nic_speeds.iter().any(|&nic| speed.below(nic));
        }
    }
    let price = sure_price(system);
    Cost {
        is_unpriced: price.is_none(),
        price,
        copies,
        alterations: outfit.alterations(),
        holds_back_its_nics,
        switching: switching as u64,
        wiring,
    }
}
