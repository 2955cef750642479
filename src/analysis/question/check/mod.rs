//! Holds systems against a spec.
//!
//! `compile` turns each requirement line into a `Test`, once. `evaluate` tries it on every node of
//! a system and keeps the worst `Judgement`. This file adds the findings and the waivers.

mod arithmetic;
mod checker;
mod choice;
mod compile;
mod compiled;
mod denial;
mod devices;
mod evaluate;
mod interval;
mod jobs;
mod judgement;
mod ordering;
mod sharing;
mod site;
mod terms;
mod unit;
mod whole_bill;

pub use checker::{Checker, Forecast};
pub use choice::Choice;
pub use interval::Bound;
pub use judgement::{Amount, Doubt, Judgement, Status};
pub use unit::Unit;
pub use whole_bill::WholeBill;

use crate::analysis::figures::metrics::{Metric, MetricId, Metrics, Reading};
use crate::analysis::jobs::Answers;
use crate::analysis::rules::{Finding, Level, RULES, Rule, findings, waive};
use crate::input::spec::{Clause, Obligation, Spec};
use crate::input::{Error, Word};
use crate::model::fabric_shape::Shape;
use crate::model::{Gap, Place, System, Waiver};
use crate::units::{BadValue, Money};
use compiled::Test;
use denial::Denial;

#[derive(Debug, Clone)]
pub struct Check {
    pub spec_name: Option<String>,
    pub systems: Vec<SystemCheck>,
    pub unused_waivers: Vec<Waiver>,
    /// The systems' own waivers that a spec set aside.
    pub ignored_waivers: usize,
}

#[derive(Debug, Clone)]
pub struct SystemCheck {
    pub label: String,
    pub results: Vec<Outcome>,
    pub findings: Vec<CheckedFinding>,
    /// What a capture does not show.
    pub gaps: Vec<Gap>,
    /// The rules that look for something which the input hides.
    pub blind_rules: Vec<&'static str>,
    /// In a dump: those that are named like the main kind, but have half of its cables or fewer.
    pub unchecked_hosts: Vec<String>,
    /// What it costs to buy and to run, as far as that is known.
    pub totals: Vec<(MetricId, Metric)>,
    pub currency: Option<String>,
    pub whole_bill: WholeBill,
    /// Several jobs were each given GPUs that the others were given too.
    pub jobs_overlap: bool,
}

#[derive(Debug, Clone)]
pub struct Outcome {
    pub clause: Clause,
    pub judgement: Judgement,
    /// Those that the line reads.
    pub metrics: Vec<MetricId>,
    /// The reason that a waiver gives.
    pub waived: Option<String>,
    /// Where the line reads a bisection whose cut runs through a node: that of the network alone.
    pub network_bisection: Option<Metric>,
}

#[derive(Debug, Clone)]
pub struct CheckedFinding {
    pub finding: Finding,
    pub fails_the_check: bool,
}

impl Outcome {
    /// Of a line that no spec wrote.
    fn unknown(line: Word, doubt: Doubt) -> Self {
        Self {
            clause: Clause::plain(line),
            judgement: Judgement::unknown(doubt),
            metrics: Vec::new(),
            waived: None,
            network_bisection: None,
        }
    }

    pub fn status(&self) -> Status {
        if self.waived.is_some() {
            Status::Waived
        } else {
            self.judgement.status
        }
    }

    pub fn fails_the_check(&self) -> bool {
        self.status() >= Status::Unknown && self.clause.obligation == Obligation::Must
    }
}

impl SystemCheck {
    pub fn total(&self, id: MetricId) -> Option<&Metric> {
        let (_, total) = self.totals.iter().find(|(own, _)| *own == id)?;
        Some(total)
    }

    pub fn sure_price(&self) -> Option<Money> {
        let price = self.total(MetricId::Price)?;
        match price.reading {
            Reading::Price(amount) if !price.certainty.assumed => Some(amount),
            _ => None,
        }
    }

    pub fn passed(&self) -> bool {
        !self.results.iter().any(Outcome::fails_the_check)
            && !self.findings.iter().any(|checked| checked.fails_the_check)
    }
}

impl Check {
    /// The lowest price and those that have it. `None` unless several systems pass, all with a
    /// price in one currency.
    pub fn cheapest_that_pass(&self) -> Option<(Money, Vec<&SystemCheck>)> {
        let mut passing: Vec<&SystemCheck> = self.systems.iter().filter(|it| it.passed()).collect();
        if passing.len() < 2 || passing.iter().any(|it| it.currency != passing[0].currency) {
            return None;
        }
        let prices: Option<Vec<Money>> = passing.iter().map(|it| it.sure_price()).collect();
        let lowest = prices?
            .into_iter()
            .min_by(|a, b| a.amount.total_cmp(&b.amount))?;
        passing.retain(|system| system.sure_price() == Some(lowest));
        Some((lowest, passing))
    }

    pub fn passed(&self) -> bool {
        self.systems.iter().all(SystemCheck::passed)
    }
}

pub fn check(systems: &[(String, &System)], spec: &Spec) -> Result<Check, Error> {
    let compiled = CompiledSpec::of(spec)?;
    let mut check = Check {
        spec_name: spec.name.clone(),
        systems: Vec::new(),
        unused_waivers: Vec::new(),
        ignored_waivers: 0,
    };
    let mut spec_waivers = Waivers::new(&spec.waivers);
    for (label, system) in systems {
        let metrics = || Metrics::of(system);
        // Under a spec file, a vendor's file cannot excuse itself.
        if spec.is_file {
            check
                .systems
                .push(compiled.apply(label, system, &metrics, &mut spec_waivers)?);
            check.ignored_waivers += system.header.waivers.len();
        } else {
            let mut own_waivers = Waivers::new(&system.header.waivers);
            check
                .systems
                .push(compiled.apply(label, system, &metrics, &mut own_waivers)?);
            check.unused_waivers.extend(own_waivers.unused());
        }
    }
    check.unused_waivers.extend(spec_waivers.unused());
    Ok(check)
}

fn totals(system: &System) -> Vec<(MetricId, Metric)> {
    let metrics = Metrics::totals_of(system);
    let known = |id| Some((id, metrics.get(id)?.clone()));
    [MetricId::Price, MetricId::WallPower]
        .into_iter()
        .filter_map(known)
        .collect()
}

fn unchecked_hosts(system: &System) -> Vec<String> {
    let Some(dumped) = &system.dumped else {
        return Vec::new();
    };
    let hosts = Shape::of(&dumped.fabric).unchecked_hosts(&dumped.fabric);
    hosts.into_iter().map(str::to_owned).collect()
}

/// The rules hold back where a dump is cut short, so their silence proves nothing.
fn truncation(system: &System, waivers: &mut Waivers) -> Option<Outcome> {
    if !system.header.is_truncated {
        return None;
    }
    let place = match &system.dumped {
        Some(dumped) => Place::new(&dumped.fabric.source, 0..0),
        None => Place::argument("truncated", "true"),
    };
    let text = "whole dump".to_owned();
    let line = Word { text, place };
    let mut outcome = Outcome::unknown(line, Doubt::DumpIsCutShort);
    outcome.waived = waivers.excuse_requirement(&outcome.clause);
    Some(outcome)
}

/// A spec in which every name is known.
struct CompiledSpec<'a> {
    tests: Vec<(&'a Clause, Test)>,
    denials: Vec<(&'a Word, Denial)>,
    /// A line on the bisection must hold for the network alone too.
    bisects_the_network: bool,
}

impl<'a> CompiledSpec<'a> {
    fn of(spec: &'a Spec) -> Result<Self, Error> {
        if spec.is_file && spec.clauses.is_empty() && spec.denied.is_empty() {
            return Err(BadValue::new("this spec has nothing to check")
                .help("add `require = [\"gpu_count >= 8\"]`, or `deny` some rules")
                .into());
        }
        let mut compiled = Self {
            tests: Vec::new(),
            denials: Vec::new(),
            bisects_the_network: false,
        };
        let mut errors = Error::default();
        for clause in &spec.clauses {
            match compile::compile(&clause.line.text, &spec.jobs) {
                Ok(test) => compiled.tests.push((clause, test)),
                Err(error) => errors.push(error.in_line(&clause.line)),
            }
        }
        for word in &spec.denied {
            match Denial::parse(&word.text) {
                Ok(denial) => compiled.denials.push((word, denial)),
                Err(error) => errors.push(error.at(&word.place)),
            }
        }
        // With no findings, this only checks that the waivers name rules.
        errors.note(waive(&mut Vec::new(), &spec.waivers));
        errors.or(compiled)
    }

    fn apply(
        &self,
        label: &str,
        system: &System,
        metrics: &dyn Fn() -> Metrics,
        waivers: &mut Waivers,
    ) -> Result<SystemCheck, Error> {
        let mut found = findings(system);
        waivers.excuse_findings(&mut found)?;
        let (mut results, mut whole_bill) = (Vec::new(), WholeBill::default());
        if !self.tests.is_empty() {
            let (metrics, answers) = (metrics(), Answers::of(system));
            results = self.requirements(system, &metrics, &answers, waivers)?;
            whole_bill = self.whole_bill(&results, system, &metrics, &answers);
        }
        results.extend(self.blind_denials(system, &found, waivers));
        results.extend(truncation(system, waivers));
        let findings = found
            .into_iter()
            .map(|finding| self.weigh(finding))
            .collect();
        Ok(SystemCheck {
            label: label.to_owned(),
            whole_bill,
            jobs_overlap: sharing::jobs_overlap(self.tests.iter().map(|(_, test)| test), system),
            results,
            findings,
            gaps: system.gaps(),
            blind_rules: RULES
                .iter()
                .filter(|rule| rule.is_blind_in(system))
                .map(|rule| rule.name)
                .collect(),
            unchecked_hosts: unchecked_hosts(system),
            totals: totals(system),
            currency: system.header.currency.clone(),
        })
    }

    /// `results` has one for each test.
    fn whole_bill(
        &self,
        results: &[Outcome],
        system: &System,
        metrics: &Metrics,
        answers: &Answers,
    ) -> WholeBill {
        let mut bill = WholeBill::beyond(results, system);
        let Some(of_the_bill) = bill.in_place_of(metrics) else {
            return bill;
        };
        for ((clause, test), outcome) in self.tests.iter().zip(results) {
            let would_fail = || {
                let judged = evaluate::judge(test, system, &of_the_bill, answers);
                judged.is_ok_and(|it| it.status == Status::Fail)
            };
            if outcome.status() == Status::Pass && would_fail() {
                bill.breaks.push(clause.line.text.clone());
            }
        }
        bill
    }

    fn requirements(
        &self,
        system: &System,
        metrics: &Metrics,
        answers: &Answers,
        waivers: &mut Waivers,
    ) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = Vec::new();
        for &(clause, ref test) in &self.tests {
            let judge = |metrics: &Metrics| {
                evaluate::judge(test, system, metrics, answers)
                    .map_err(|error| error.in_line(&clause.line))
            };
            let mut judgement = judge(metrics)?;
            let reads_bisection = test.metrics().contains(&MetricId::Bisection);
            if reads_bisection
                && self.bisects_the_network
                && let Some(of_the_network) = metrics.with_the_network_bisected()
            {
                let stricter = judge(&of_the_network)?;
                if stricter.status >= judgement.status {
                    judgement = stricter;
                }
            }
            let waived = match judgement.status {
                Status::Pass => None,
                _ => waivers.excuse_requirement(clause),
            };
            outcomes.push(Outcome {
                clause: clause.clone(),
                judgement,
                metrics: test.metrics(),
                waived,
                network_bisection: metrics
                    .network_bisection
                    .clone()
                    .filter(|_| reads_bisection),
            });
        }
        Ok(outcomes)
    }

    /// A rule that is denied by name must be seen not to apply.
    fn blind_denials(
        &self,
        system: &System,
        found: &[Finding],
        waivers: &mut Waivers,
    ) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        for &(word, denial) in &self.denials {
            let Denial::Rule(rule) = denial else {
                continue;
            };
            let has_fired = found.iter().any(|finding| finding.rule.name == rule.name);
            if rule.is_blind_in(system) && !has_fired {
                let line = Word {
                    text: format!("no {}", rule.name),
                    place: word.place.clone(),
                };
                outcomes.push(Outcome {
                    waived: waivers.excuse_whole_rule(rule),
                    ..Outcome::unknown(line, Doubt::RuleIsBlind)
                });
            }
        }
        outcomes
    }

    fn weigh(&self, finding: Finding) -> CheckedFinding {
        let is_denied = finding.rule.level == Level::Error
            || self
                .denials
                .iter()
                .any(|(_, denial)| denial.covers(finding.rule));
        CheckedFinding {
            fails_the_check: is_denied && finding.waived.is_none(),
            finding,
        }
    }
}

/// Waivers, and which of them have excused something.
struct Waivers<'a> {
    all: &'a [Waiver],
    is_used: Vec<bool>,
}

impl<'a> Waivers<'a> {
    fn new(all: &'a [Waiver]) -> Self {
        Self {
            all,
            is_used: vec![false; all.len()],
        }
    }

    fn excuse_findings(&mut self, findings: &mut Vec<Finding>) -> Result<(), Error> {
        for (ever, now) in self.is_used.iter_mut().zip(waive(findings, self.all)?) {
            *ever |= now;
        }
        Ok(())
    }

    fn excuse_requirement(&mut self, clause: &Clause) -> Option<String> {
        self.use_first(|waiver| {
            waiver
                .requirement
                .as_ref()
                .is_some_and(|name| clause.is_named(name))
        })
    }

    fn excuse_whole_rule(&mut self, rule: &Rule) -> Option<String> {
        let names_it = |name: &String| Rule::find(name).is_ok_and(|named| named.name == rule.name);
        self.use_first(|waiver| {
            waiver.devices.is_empty() && waiver.rule.as_ref().is_some_and(names_it)
        })
    }

    /// The reason of the first waiver that fits.
    fn use_first(&mut self, fits: impl Fn(&Waiver) -> bool) -> Option<String> {
        let index = self.all.iter().position(fits)?;
        self.is_used[index] = true;
        Some(self.all[index].reason.clone())
    }

    fn unused(&self) -> impl Iterator<Item = Waiver> {
        let unused = self
            .all
            .iter()
            .zip(&self.is_used)
            .filter(|(_, is_used)| !**is_used);
        unused.map(|(waiver, _)| waiver.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::traffic::budget::Budget;
    use crate::input::Loader;

    fn judged(line: &str) -> Judgement {
        let system = Loader::default()
            .system("dgx-a100")
            .unwrap()
            .build()
            .unwrap();
        let mut spec = Spec::default();
        spec.add_flags(&[line], &[]);
        let mut checked = check(&[(String::new(), &system)], &spec).unwrap();
        checked.systems.remove(0).results.remove(0).judgement
    }

    #[test]
    fn what_a_search_that_was_cut_short_cannot_decide_is_unknown() {
        let cut_short = |line| Budget::StorageFlows.with_limit(0, || judged(line));
        let ambitious = "storage_to_gpu_all >= 1 TB/s one-way";
        assert_eq!(judged(ambitious).status, Status::Fail);
        let undecided = cut_short(ambitious);
        assert_eq!(undecided.status, Status::Unknown);
        assert!(matches!(
            undecided.doubt,
            Some(Doubt::InexactMetric(
                MetricId::StorageToGpuAll,
                Bound::Lower
            ))
        ));
        assert_eq!(
            cut_short("storage_to_gpu_all >= 0.1 GB/s one-way").status,
            Status::Pass
        );
        assert_eq!(
            cut_short("storage_to_gpu_all <= 0.1 GB/s one-way").status,
            Status::Fail
        );
    }
}
