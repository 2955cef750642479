//! The best design of a candidate, with what sets its size and what it gives up.

use std::sync::Arc;

use super::options::{Network, NicChange, Options, Outfit, sure_price};
use super::search::{Found, search};
use super::verdict::{Miss, Shortfall};
use super::{Candidate, Choices};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::{Metric, MetricId, Metrics};
use crate::analysis::question::bom::{Bill, Total};
use crate::analysis::question::check::{Checker, Outcome, SystemCheck};
use crate::analysis::traffic::certainty::Certainty;
use crate::catalog::parts::{self, Part};
use crate::input::{Change, Error, Plan};
use crate::model::{Layout, NetworkSummary, Protocol};
use crate::units::Money;

/// What a thinner network lowers.
const OF_THE_NETWORK: [MetricId; 4] = [
    MetricId::GpuToNetworkAll,
    MetricId::AllReduce,
    MetricId::AllToAll,
    MetricId::Bisection,
];
/// What another candidate's design may have more of. To need fewer GPUs is no loss.
const OF_A_CANDIDATE: [MetricId; 4] = [
    MetricId::GpuMemory,
    MetricId::GpuMemoryBandwidth,
    MetricId::ScaleUp,
    MetricId::GpuToNetworkAll,
];
/// A figure is a loss if it is below this share of the other one.
const NOTICEABLE: f64 = 0.9;

#[derive(Debug, Clone)]
pub struct Design {
    /// The candidate.
    pub system: String,
    /// What the candidate calls itself.
    pub product: String,
    /// Of the candidate, which may be a rack.
    pub copies: usize,
    pub nodes: usize,
    pub gpus: usize,
    pub nic: Option<NicChange>,
    /// What the NICs speak instead, to fit the switch.
    pub protocol: Option<Protocol>,
    /// To each copy.
    pub changes: Vec<Change>,
    /// `None` for one copy alone.
    pub network: Option<Network>,
    pub built: NetworkSummary,
    /// All of it, for further questions.
    pub plan: Plan,
    /// The candidate has a generated network of its own, which `network` replaces.
    pub replaces_a_network: bool,
    /// Of the nodes and switches; `None` unless all have a price.
    pub price: Option<Money>,
    /// With fibres and their transceivers, where some of those have a price.
    pub whole_bill: Option<Total<Money>>,
    pub copy_price: Option<Money>,
    pub switch_price: Option<Money>,
    pub unpriced: Vec<String>,
    pub currency: Option<String>,
    pub metrics: Metrics,
    pub check: SystemCheck,
    /// Those that were asked for, if the NICs can join none of them.
    pub unfit_switches: Vec<String>,
    /// The lines that one copy fewer would miss.
    pub sized_by: Vec<Outcome>,
    /// The network that it does without.
    pub upgrade: Option<Upgrade>,
    /// Against the designs of other candidates that pass.
    pub behind: Vec<(Loss, String)>,
    /// Whether every design that could be better was tried.
    pub certainty: Certainty,
}

/// The same nodes on a non-blocking network, with their NICs at full speed.
#[derive(Debug, Clone)]
pub struct Upgrade {
    pub layout: Layout,
    pub switch: Arc<Part>,
    pub extra_price: Option<Money>,
    pub losses: Vec<Loss>,
}

#[derive(Debug, Clone)]
pub struct Loss {
    pub metric: MetricId,
    pub own: Metric,
    pub other: Metric,
}

impl Design {
    /// The lesser comes first.
    pub(super) fn rank(&self) -> impl PartialOrd + use<> {
        let shortfall = Shortfall::of(&Miss::all_in(&self.check));
        (
            shortfall,
            self.price.is_none(),
            self.price,
            self.gpus,
            self.nodes,
        )
    }

    /// Whether a file can name the switch without the candidate's own parts.
    pub fn has_a_catalog_switch(&self) -> bool {
        let Some(Network { switch, .. }) = &self.network else {
            return false;
        };
        parts::find(&switch.id).is_some_and(|part| Arc::ptr_eq(&part, switch))
    }
}

pub fn best(
    candidate: &Candidate,
    options: &Options,
    checker: &Checker,
    choices: &Choices,
) -> Result<Design, Error> {
    let found = search(options, checker, choices)?;
    let (outfit, network) = (found.outfit, found.network.as_ref());
    let analyzer = build(options, outfit, network, found.copies)?;
    let (system, metrics) = (analyzer.system(), analyzer.metrics());
    let price = sure_price(system);
    let check = checker.check(&candidate.name, &analyzer)?;
    Ok(Design {
        system: candidate.name.clone(),
        product: options.base.system().header.name.clone(),
        unfit_switches: options.unfit_switches.clone(),
        copies: found.copies,
        nodes: system.nodes.len(),
        gpus: system.total_gpus(),
        nic: outfit.nic.clone(),
        protocol: outfit.protocol,
        changes: outfit.changes.clone(),
        network: found.network.clone(),
        built: system.network.clone(),
        plan: analyzer.plan().clone(),
        replaces_a_network: options.base.system().network.layout != Layout::Ideal,
        price,
        whole_bill: price.and_then(|price| Bill::usual(system).price.beyond(price)),
        copy_price: outfit.unit_price,
        switch_price: network.and_then(|it| outfit.unit.price_of_part(&it.switch)),
        unpriced: system.goods.unpriced(),
        currency: outfit.unit.currency().map(str::to_owned),
        sized_by: sized_by(options, checker, &found, &check).unwrap_or_default(),
        upgrade: cheapest_upgrade(options, &found, &metrics, price).filter(|_| check.passed()),
        behind: Vec::new(),
        certainty: found.certainty,
        metrics,
        check,
    })
}

fn build(
    options: &Options,
    outfit: &Outfit,
    network: Option<&Network>,
    copies: usize,
) -> Result<Analyzer, Error> {
    let plan = outfit.plan(network.filter(|_| copies > 1), copies)?;
    options.base.beside(plan)
}

fn sized_by(
    options: &Options,
    checker: &Checker,
    found: &Found,
    check: &SystemCheck,
) -> Option<Vec<Outcome>> {
    let copies = Some(found.copies - 1).filter(|&copies| copies > 0)?;
    let smaller = build(options, found.outfit, found.network.as_ref(), copies).ok()?;
    let results = checker.check("", &smaller).ok()?.results;
    let pairs = results.into_iter().zip(&check.results);
    let lost = pairs.filter(|(smaller, own)| smaller.fails_the_check() && !own.fails_the_check());
    Some(lost.map(|(smaller, _)| smaller).collect())
}

/// Rails, unless a fat tree costs less.
fn cheapest_upgrade(
    options: &Options,
    found: &Found,
    own: &Metrics,
    price: Option<Money>,
) -> Option<Upgrade> {
    let on = |layout| upgrade(options, found, layout, own, price);
    match (on(Layout::Rail), on(Layout::FatTree)) {
        (Some(rails), Some(tree)) if tree.extra_price < rails.extra_price => Some(tree),
        (rails, tree) => rails.or(tree),
    }
}

fn upgrade(
    options: &Options,
    found: &Found,
    layout: Layout,
    own: &Metrics,
    price: Option<Money>,
) -> Option<Upgrade> {
    let network = found.network.as_ref()?;
    let is_as_offered = |outfit: &&Outfit| {
        let switch = outfit.switch.as_ref();
        outfit.nic.is_none()
            && outfit.planes == network.planes
            && switch.is_some_and(|switch| switch.id == network.switch.id)
    };
    let outfit = options.outfits.iter().find(is_as_offered)?;
    let non_blocking = outfit.network(layout, 1.0);
    let full = build(options, outfit, non_blocking.as_ref(), found.copies).ok()?;
    let metrics = full.metrics_with(&OF_THE_NETWORK);
    let losses = Vec::from_iter(
        OF_THE_NETWORK
            .iter()
            .filter_map(|&id| loss(id, own, &metrics)),
    );
    let prices = sure_price(full.system()).zip(price);
    (!losses.is_empty()).then(|| Upgrade {
        layout,
        switch: network.switch.clone(),
        extra_price: prices.map(|(full, own)| full - own),
        losses,
    })
}

fn loss(metric: MetricId, own: &Metrics, other: &Metrics) -> Option<Loss> {
    let (own, other) = (own.get(metric)?, other.get(metric)?);
    (own.reading.number()? < other.reading.number()? * NOTICEABLE).then(|| Loss {
        metric,
        own: own.clone(),
        other: other.clone(),
    })
}

/// Gives each design that passes the figures in which the best other one is ahead.
pub fn compare_with_each_other(designs: &mut [Design]) {
    let passing = designs.iter().take_while(|it| it.check.passed()).count();
    for id in OF_A_CANDIDATE {
        let number = |index: usize| designs[index].metrics.get(id)?.reading.number();
        // Of equals the first, which is the cheapest.
        let leader = (0..passing).reduce(|a, b| if number(b) > number(a) { b } else { a });
        let Some(leader) = leader else { return };
        for index in 0..passing {
            if let Some(loss) = loss(id, &designs[index].metrics, &designs[leader].metrics) {
                let name = designs[leader].system.clone();
                designs[index].behind.push((loss, name));
            }
        }
    }
}
