//! Works out both sides of a comparison of numbers, at one site and for one device.

use super::compiled::{Numbers, Term, Total};
use super::devices::value_of;
use super::interval::{Bound, Interval};
use super::jobs::{Gap, JobTerm, JobValue};
use super::judgement::{Amount, Doubt, Judgement};
use super::ordering::number_in;
use super::site::Site;
use crate::analysis::figures::metrics::{Dimension, MetricId};
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::input::requirement::Comparator;
use crate::model::{Device, Key, Kind, Value};
use crate::units::Direction;

/// `device` is the one whose keys the line reads, if it reads any.
pub fn judge(test: &Numbers, site: &Site, device: Option<&Device>) -> Judgement {
    let mut evaluation = Evaluation {
        test,
        site,
        device,
        assumption: None,
        inexact: None,
    };
    let amount = |side: Interval| Amount::Number {
        value: side.value,
        bound: side.bound(),
        unit: test.unit,
        direction: test.direction,
        in_bits: test.in_bits,
    };
    if let Some(obstacle) = test
        .jobs()
        .iter()
        .find_map(|term| term.obstacle(site.answers))
    {
        return Judgement {
            required: evaluation.term(&test.right).ok().map(amount),
            ..Judgement::failed(Amount::Text(obstacle.to_string()))
        };
    }
    let (found, required) = match (evaluation.term(&test.left), evaluation.term(&test.right)) {
        (Ok(found), Ok(required)) => (found, required),
        (Err(doubt), required) => {
            return Judgement {
                required: required.ok().map(amount),
                ..Judgement::unknown(doubt)
            };
        }
        (Ok(found), Err(doubt)) => {
            return Judgement {
                found: Some(amount(found)),
                ..Judgement::unknown(doubt)
            };
        }
    };
    let answer = found.meets(test.comparator, required);
    let gap = Gap {
        factor: (found.value / required.value).max(required.value / found.value),
        is_missed: answer == Some(false),
    };
    let jobs = test.jobs();
    let judgement = Judgement {
        outlook: jobs.iter().find_map(|term| term.outlook(site.answers, gap)),
        margin: margin(test.comparator, found.value, required.value),
        bottleneck: evaluation.bottleneck(gap),
        ..Judgement::of(answer == Some(true), amount(required), amount(found))
    };
    let other_currency = evaluation.other_currency();
    let undecided = evaluation.inexact.filter(|_| answer.is_none());
    judgement.unless(evaluation.assumption.or(undecided).or(other_currency))
}

fn margin(comparator: Comparator, found: f64, required: f64) -> Option<f64> {
    let excess = match comparator {
        Comparator::AtLeast | Comparator::Above => found - required,
        Comparator::AtMost | Comparator::Below => -(found - required),
        Comparator::Equal | Comparator::Unequal => return None,
    };
    Some(excess / required.abs()).filter(|margin| margin.is_finite())
}

struct Evaluation<'a, 's> {
    test: &'a Numbers,
    site: &'a Site<'a, 's>,
    device: Option<&'a Device>,
    /// The first thing that a value rested on and that the input does not show.
    assumption: Option<Doubt>,
    /// The first value that was only a bound. It matters if the comparison cannot be decided.
    inexact: Option<Doubt>,
}

impl Evaluation<'_, '_> {
    /// An error says why there is no value at all.
    fn term(&mut self, term: &Term) -> Result<Interval, Doubt> {
        match term {
            Term::Constant(value) => Ok(Interval::exactly(*value)),
            Term::Metric(id) => self.metric(*id),
            Term::Job(term) => self.job(term),
            Term::Key(name) => {
                let device = self.device.ok_or(Doubt::NothingToTest)?;
                self.key(device, name).map(Interval::exactly)
            }
            Term::Total(total) => self.total(total),
            Term::Operation(left, operator, right) => {
                let (left, right) = (self.term(left)?, self.term(right)?);
                left.combine(*operator, right).ok_or(Doubt::DivisionByZero)
            }
        }
    }

    fn metric(&mut self, id: MetricId) -> Result<Interval, Doubt> {
        let metric = self.site.metrics.get(id).ok_or_else(|| self.lack_of(id))?;
        if metric.certainty.assumed {
            self.assumption.get_or_insert(Doubt::AssumedMetric(id));
        }
        let value = match metric.figure() {
            None => metric.reading.number(),
            Some(_) if self.is_both_ways() && id.dimension() == Dimension::Transfer => metric
                .bidirectional()
                .map(|figure| figure.on(self.test.basis).gb_per_s()),
            Some(figure) => Some(figure.on(self.test.basis).gb_per_s()),
        };
        let is_of_the_fabric = matches!(id, MetricId::NodeCount | MetricId::SwitchCount);
        let is_shown = is_of_the_fabric || !self.site.system.is_a_bare_fabric();
        let value = value.filter(|_| is_shown).ok_or(Doubt::MissingMetric(id))?;
        if id == MetricId::NicCount && self.site.system.header.is_partial {
            return Ok(self.seen_in_a_capture(value));
        }
        let bound = Bound::of(metric.certainty);
        if let Some(bound) = bound {
            self.inexact.get_or_insert(Doubt::InexactMetric(id, bound));
        }
        Ok(Interval::new(value, bound))
    }

    fn lack_of(&self, id: MetricId) -> Doubt {
        let goods = &self.site.system.goods;
        match id {
            MetricId::Price => Doubt::Unpriced(goods.unpriced()),
            MetricId::WallPower => Doubt::NoWallPower(goods.lack_of_power()),
            _ => Doubt::MissingMetric(id),
        }
    }

    fn job(&mut self, term: &JobTerm) -> Result<Interval, Doubt> {
        let JobValue { value, is_assumed } = term.value(self.site.answers)?;
        if is_assumed {
            self.assumption
                .get_or_insert(Doubt::AssumedJob(term.job.id.clone()));
        }
        if value.bound().is_some() {
            self.inexact
                .get_or_insert(Doubt::InexactJob(term.job.id.clone()));
        }
        Ok(value)
    }

    fn key(&self, device: &Device, name: &str) -> Result<f64, Doubt> {
        let (_, value) = value_of(device, name)?;
        let Some(number) = number_in(value) else {
            return Err(Doubt::NoNumber {
                device: device.id.clone(),
                key: name.to_owned(),
            });
        };
        let is_one_way = matches!(value, Value::OneWay(_) | Value::Port(_));
        Ok(if is_one_way && self.is_both_ways() {
            2.0 * number
        } else {
            number
        })
    }

    fn total(&mut self, total: &Total) -> Result<Interval, Doubt> {
        let mut sum = 0.0;
        for device in self.site.select(&total.devices) {
            if device.is_assumed() || self.site.is_made_up(device.kind()) {
                self.assumption
                    .get_or_insert(Doubt::AssumedDevice(device.id.clone()));
            }
            if passes_the_filters(device, total)? {
                sum += match &total.key {
                    Some(key) => self.key(device, key)?,
                    None => 1.0,
                };
            }
        }
        if self.may_miss_devices(total) {
            return Ok(self.seen_in_a_capture(sum));
        }
        Ok(Interval::exactly(sum))
    }

    /// What a capture shows is a lower bound: enough is enough, but too few proves nothing.
    fn seen_in_a_capture(&mut self, total: f64) -> Interval {
        self.inexact.get_or_insert(Doubt::SomeDevicesUnseen);
        Interval::new(total, Some(Bound::Lower))
    }

    fn is_both_ways(&self) -> bool {
        self.test.direction == Some(Direction::Bidirectional)
    }

    /// A capture shows every GPU. It may leave out other devices, and cannot tell a NIC's role.
    fn may_miss_devices(&self, total: &Total) -> bool {
        let header = &self.site.system.header;
        let asks_for_a_role = total
            .filters
            .iter()
            .any(|filter| filter.is_about(Key::Role));
        let mut devices = self.site.system.inventory();
        match total.devices.kind() {
            Some(Kind::NetworkSwitch) if self.site.system.dumped.is_some() => false,
            _ if self.site.system.is_a_bare_fabric() => true,
            Some(Kind::Gpu) => false,
            Some(Kind::NvSwitch) if devices.any(|(device, _)| device.has_unknown_fabric()) => true,
            Some(kind) if self.site.is_made_up(kind) => true,
            _ => header.is_partial || (header.is_captured && asks_for_a_role),
        }
    }

    fn bottleneck(&self, gap: Gap) -> Option<Bottleneck> {
        self.test
            .operands()
            .into_iter()
            .find_map(|term| match term {
                Term::Metric(id) => self.site.metrics.get(*id)?.bottleneck.clone(),
                Term::Job(term) => term.limiting_link(self.site.answers, gap),
                _ => None,
            })
    }

    fn other_currency(&self) -> Option<Doubt> {
        let stated = self.test.currency.clone()?;
        let own = self.site.system.header.currency.clone()?;
        (!stated.eq_ignore_ascii_case(&own)).then_some(Doubt::OtherCurrency { own, stated })
    }
}

fn passes_the_filters(device: &Device, total: &Total) -> Result<bool, Doubt> {
    for filter in &total.filters {
        let (passes, _) = filter.try_on(device)?;
        if !passes {
            return Ok(false);
        }
    }
    Ok(true)
}
