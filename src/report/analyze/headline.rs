//! The answer of the main report: what limits a job inside the scale-up domain, what limits one
//! that leaves it, and what would help.

use itertools::Itertools;

use super::remarks;
use super::way::Way;
use crate::analysis::figures::metrics::{MetricId, Metrics, Reading};
use crate::analysis::question::limits::{Domain, Limits, Span};
use crate::analysis::question::overview::Overview;
use crate::analysis::rules::{Finding, Level};
use crate::analysis::traffic::bottleneck::BottleneckKind;
use crate::model::{Family, Transport};
use crate::report::Units;
use crate::report::bottleneck::stranded;
use crate::report::document::Document;
use crate::report::units::times;
use crate::units::number::counted;
use crate::units::{Figure, names};

/// Rates that differ by less than this are not set against each other.
const NOTABLY_SLOWER: f64 = 1.2;
const FAR_BELOW_NOMINAL: f64 = 0.7;

pub fn add(document: &mut Document, overview: &Overview, units: Units) {
    document.lead(what_is_broken(overview));
    let Some(limits) = &overview.limits else {
        document.lead(if overview.is_a_bare_fabric {
            "A fabric dump shows no GPUs. For bandwidths, say what is inside its hosts, as in \
             --hosts dgx-h100."
        } else {
            "There is no GPU, and so no bottleneck to find."
        });
        return;
    };
    if let Some(reason) = why_no_job_is_described(overview) {
        document.lead(reason);
        return;
    }
    let headline = Headline {
        metrics: &overview.metrics,
        limits,
        units,
    };
    let lines = [headline.inside(), headline.across_node(), headline.beyond()];
    if lines.iter().all(Option::is_none) {
        document.lead("No bottleneck between GPUs can be named: no such route has a known rate.");
    }
    for line in lines.into_iter().flatten() {
        document.lead(line);
    }
    document.text(remarks::all(overview, limits, units).join(" "));
}

/// One broken part sets the figures of a whole cluster, so it is named before them.
fn what_is_broken(overview: &Overview) -> String {
    let is_an_error = |it: &&Finding| it.rule.level == Level::Error && it.waived.is_none();
    let errors = Vec::from_iter(overview.findings.iter().filter(is_an_error));
    if errors.is_empty() {
        return String::new();
    }
    let devices = errors.iter().flat_map(|error| &error.devices).unique();
    let place = match &devices.collect_vec()[..] {
        [] => String::new(),
        devices => format!(", at {}", names::summary(devices)),
    };
    let consequence = match overview.limits {
        Some(_) => " Each figure is that of the GPU that is worst off.",
        None => "",
    };
    let errors = counted(errors.len(), "error");
    format!("Something is wrong: {errors} below{place}.{consequence}")
}

fn why_no_job_is_described(overview: &Overview) -> Option<String> {
    let Some(&slowest) = overview.slowest.first() else {
        return Some("No bottleneck can be named: no route to a GPU has a known rate.".to_owned());
    };
    if overview.header.is_virtual {
        return Some(
            "No bottleneck is named: the PCIe tree and its speeds look made up, as in a virtual \
             machine."
                .to_owned(),
        );
    }
    let way = Way::of(&overview.metrics, slowest)?;
    let bottleneck = way.bottleneck().filter(|_| way.is_cut())?;
    let cut_off = stranded(&overview.stranded);
    let cut_off = cut_off.unwrap_or_else(|| names::summary(&bottleneck.names()));
    let place = way.place();
    Some(format!(
        "Bottleneck: {place}. There is no route at all for {cut_off}."
    ))
}

struct Headline<'a> {
    metrics: &'a Metrics,
    limits: &'a Limits,
    units: Units,
}

impl Headline<'_> {
    fn way(&self, id: MetricId) -> Option<Way<'_>> {
        Way::of(self.metrics, id)
    }

    fn inside(&self) -> Option<String> {
        let way = self.way(self.limits.inside?)?;
        let (place, rate) = (self.inside_of(self.limits.domain), way.rate(self.units));
        let what = match way.id {
            MetricId::GpuMemoryBandwidth => format!("{rate} for reads and writes together"),
            _ => {
                let (pair, detour) = (self.pair(&way), self.detour(&way));
                let (expected, all_links) = (self.far_less(&way), self.all_links(&way));
                format!("{rate} one-way {pair}{detour}{expected}{all_links}")
            }
        };
        Some(format!(
            "{} {place}: {}, {what}.",
            way.opening(),
            way.limit()
        ))
    }

    fn inside_of(&self, domain: Domain) -> String {
        let (fewest, most) = (domain.fewest_gpus, domain.most_gpus);
        let gpus = if domain.makes_the_network_idle() {
            format!("all {most} GPUs")
        } else if fewest == most {
            format!("{most} GPUs")
        } else {
            format!("{fewest} to {most} GPUs")
        };
        match domain.span {
            Span::OneGpu => "on one GPU".to_owned(),
            Span::NodeWithoutFabric => format!("inside the node ({gpus}, no scale-up fabric)"),
            Span::Unclear => "inside a node".to_owned(),
            Span::PartOfNode | Span::Node | Span::SeveralNodes => {
                let which = if domain.is_the_only_one {
                    "the"
                } else {
                    "each"
                };
                let fabric = self.fabric().unwrap_or("scale-up");
                format!("inside {which} {fabric} domain ({gpus})")
            }
        }
    }

    /// The name of the links that the fastest pair takes, if they are a fabric's.
    fn fabric(&self) -> Option<&'static str> {
        let fastest = self.metrics.get(MetricId::GpuToGpuBest);
        let fastest = fastest.or(self.metrics.get(MetricId::NodeToNode))?;
        let hardware = &fastest.bottleneck.as_ref()?.hardware;
        if hardware.has_links_of(Family::NvLink) || hardware.has_links_of(Family::C2c) {
            Some("NVLink")
        } else {
            hardware.has_links_of(Family::Xgmi).then_some("xGMI")
        }
    }

    fn pair(&self, way: &Way) -> &'static str {
        let best = self.metrics.figure(MetricId::GpuToGpuBest);
        let differs = |(best, own): (Figure, Figure)| {
            own.nominal.below(best.nominal) || own.expected.below(best.expected)
        };
        if way.id == MetricId::GpuToGpuBest {
            "for the best pair"
        } else if best.zip(way.metric.figure()).is_some_and(differs) {
            "for the slowest pair"
        } else {
            "for any pair"
        }
    }

    /// Where the slowest pair does not take the way that a reader would think.
    fn detour(&self, way: &Way) -> &'static str {
        let transport = self.metrics.get(MetricId::GpuToGpuTransport);
        let Some(Reading::Transport(transport)) = transport.map(|metric| metric.reading) else {
            return "";
        };
        match transport {
            _ if way.id != MetricId::GpuToGpu => "",
            Transport::Host => ", staged in host memory",
            Transport::Network => ", over the network",
            Transport::Pcie if self.limits.domain.span == Span::Node => {
                ", which has no direct link"
            }
            _ => "",
        }
    }

    /// Through a CPU, the line rate alone would promise too much.
    fn far_less(&self, way: &Way) -> String {
        match way.metric.figure() {
            Some(figure) if figure.expected.below(figure.nominal * FAR_BELOW_NOMINAL) => {
                format!(" (expect about {})", self.units.rounded(figure.expected, 2))
            }
            _ => String::new(),
        }
    }

    /// On a mesh, one pair has only a share of a GPU's links.
    fn all_links(&self, pair: &Way) -> String {
        let has_fabric = self.limits.domain.span != Span::NodeWithoutFabric;
        match self.way(MetricId::ScaleUp) {
            Some(all) if has_fabric && all.nominal / pair.nominal >= NOTABLY_SLOWER => {
                format!(". All of a GPU's links give {}", all.rate(self.units))
            }
            _ => String::new(),
        }
    }

    fn across_node(&self) -> Option<String> {
        let way = self.way(self.limits.across_node?)?;
        Some(format!(
            "{} between the domains of a node: {}, {} one-way for the slowest pair{}.",
            way.opening(),
            way.limit(),
            way.rate(self.units),
            self.far_less(&way)
        ))
    }

    fn beyond(&self) -> Option<String> {
        let way = self.way(self.limits.beyond?)?;
        let rate = way.rate(self.units);
        let domain = self.limits.domain;
        if domain.makes_the_network_idle() {
            return Some(format!(
                "Only a job that outgrows this system takes the network, at {rate} one-way per GPU{}.",
                self.against_the_inside(&way)
            ));
        }
        let what = match way.id {
            MetricId::AllToAll => format!("{rate} of nominal busbw in an all-to-all"),
            MetricId::NodeToNode => format!("{rate} one-way for the slowest pair"),
            _ if way.is_slower_than(self.way(MetricId::GpuToNetwork)) => {
                format!("{rate} one-way per GPU with all sending")
            }
            _ => format!("{rate} one-way per GPU"),
        };
        let culprit = match way.bottleneck().map(|bottleneck| bottleneck.kind) {
            Some(BottleneckKind::Port | BottleneckKind::Card) => "the network".to_owned(),
            Some(BottleneckKind::Trunk) => "the network's uplinks".to_owned(),
            _ => way.limit(),
        };
        let left = match domain.span {
            Span::Node | Span::SeveralNodes if self.limits.inside.is_some() => "it",
            Span::SeveralNodes => "the scale-up domain",
            _ => "the node",
        };
        Some(format!(
            "{} beyond {left}: {culprit}, {what}{}.",
            way.opening(),
            self.against_the_inside(&way)
        ))
    }

    /// Against all of a GPU's scale-up links, or else against the best pair.
    fn against_the_inside(&self, way: &Way) -> String {
        let all_links = match self.limits.domain.span {
            Span::PartOfNode | Span::Node | Span::SeveralNodes => self.way(MetricId::ScaleUp),
            _ => None,
        };
        let otherwise = if all_links.is_some() {
            "all of a GPU's links"
        } else {
            "the best pair"
        };
        let Some(inside) = all_links.or(self.way(MetricId::GpuToGpuBest)) else {
            return String::new();
        };
        let ratio = inside.nominal / way.nominal;
        if ratio < NOTABLY_SLOWER || !ratio.is_finite() {
            return String::new();
        }
        let name = self.fabric().unwrap_or(otherwise);
        format!(", {} slower than {name}", times(ratio))
    }
}
