//! Compiles a comparison of numbers: gives its names their meaning, and checks that its units,
//! directions and basis are clear.

use std::sync::Arc;

use itertools::Itertools;

use super::compiled::{Numbers, Term, Total};
use super::devices::{Condition, Devices};
use super::jobs::JobTerm;
use super::unit::Unit;
use crate::analysis::figures::metrics::{Dimension, MetricId};
use crate::input::requirement::{BadLine, Expression, Quantity, Requirement};
use crate::model::workload::Job;
use crate::model::{Key, Kind, Named, Table, ValueType};
use crate::units::number::leading_or_zero;
use crate::units::{BadValue, Basis, Direction, Rate};

pub fn is_metric(name: &str) -> bool {
    MetricId::from_name(name).is_ok()
}

pub fn metric_named(name: &str) -> Result<MetricId, BadLine> {
    MetricId::from_name(name).map_err(|error| match instead_of(&name.to_lowercase()) {
        Some(help) => error.help(help).about(name),
        None => error.about(name),
    })
}

/// What to write for a name that is no metric, but is clear in its meaning.
fn instead_of(name: &str) -> Option<String> {
    if name == "rack_power" {
        return Some("`topo bom --rack-power 40kW` fills racks up to a limit; `wall_power` is that of the whole system".to_owned());
    }
    if ["rack_units", "rack_count", "racks"].contains(&name) {
        return Some("a spec cannot limit height or racks; `topo bom --rack-units 42` counts the racks from each file's `rack_units`".to_owned());
    }
    // `cpu_cores` names its kind, and `cores` does not.
    let after = |kind: Kind| name.strip_prefix(kind.name())?.strip_prefix('_');
    let kinds = Kind::ALL.iter().copied();
    if let Some(kind) = kinds.clone().find(|&kind| after(kind) == Some("count")) {
        return Some(format!("write `count({kind})` for the number in a node"));
    }
    let key_of = |kind: Kind| {
        Some((
            kind,
            Key::find(Table::Device(kind), after(kind).unwrap_or(name))?,
        ))
    };
    let keys = Vec::from_iter(kinds.filter_map(key_of));
    let &(kind, key) = keys.first()?;
    let mut each = keys
        .iter()
        .map(|(kind, key)| format!("`{kind}.{}`", key.name()));
    let mut help = format!(
        "`{}` is a key of devices: write {} to test each",
        key.name(),
        each.join(" or ")
    );
    if keys.len() == 1 && Unit::of_key(key).is_some() {
        help += &format!(", or `sum({kind}.{})` for a node's total", key.name());
    }
    Some(help)
}

/// `left` is the requirement's left side, which is already parsed.
pub fn compile<'a>(
    left: Expression<'a>,
    requirement: &Requirement<'a>,
    jobs: &[Arc<Job>],
) -> Result<Numbers, BadLine> {
    let right = Expression::parse(requirement.right, is_metric);
    let reads_capacity = |side: &Expression| side.reads_key(Key::Capacity.name());
    let is_about_drives = reads_capacity(&left) || right.as_ref().is_ok_and(reads_capacity);
    let mut compiler = Compiler {
        is_about_drives,
        jobs: jobs.to_vec(),
        ..Compiler::default()
    };
    let (left, left_unit) = compiler.term(left)?;
    if compiler.metrics.contains(&MetricId::Price) {
        refuse_a_short_amount(requirement.right)?;
    }
    let (right, right_unit) = compiler.term(right?)?;
    let unit = left_unit.agreeing_with(right_unit)?;
    let numbers = Numbers {
        left,
        comparator: requirement.comparator,
        right,
        unit,
        basis: compiler.basis(requirement.basis)?,
        direction: compiler.direction()?,
        in_bits: !compiler.rates.is_empty() && compiler.rates.iter().all(|(rate, _)| rate.in_bits),
        currency: compiler.currency,
        each: compiler.each,
    };
    if numbers
        .operands()
        .iter()
        .all(|term| matches!(term, Term::Constant(_)))
    {
        return Err(
            BadValue::new("this requirement says nothing about the system")
                .help("`topo list metrics` shows what can be required")
                .into(),
        );
    }
    if requirement.basis == Some(Basis::Nominal) && !numbers.jobs().is_empty() {
        return Err(BadValue::new("a workload has no nominal figure")
            .help("start the line with `expected`")
            .into());
    }
    Ok(numbers)
}

/// `12M` would be taken for megabytes.
fn refuse_a_short_amount(text: &str) -> Result<(), BadLine> {
    let Ok((_, rest)) = leading_or_zero(text) else {
        return Ok(());
    };
    let word = rest.split_whitespace().next().unwrap_or_default();
    if ["k", "m", "mio", "million", "bn", "billion"].contains(&word.to_lowercase().as_str()) {
        return Err(
            BadValue::new(format!("a price cannot be shortened with `{word}`"))
                .help("write the amount in full, like `12000000` or `12_000_000`")
                .about(text),
        );
    }
    Ok(())
}

/// Notes what the terms of one line mention.
#[derive(Default)]
struct Compiler<'a> {
    /// Sizes are then decimal.
    is_about_drives: bool,
    jobs: Vec<Arc<Job>>,
    metrics: Vec<MetricId>,
    keys: Vec<Key>,
    /// Each with its text.
    rates: Vec<(Rate, &'a str)>,
    currency: Option<String>,
    each: Option<Devices>,
}

type Compiled = Result<(Term, Unit), BadLine>;

impl<'a> Compiler<'a> {
    fn term(&mut self, expression: Expression<'a>) -> Compiled {
        match expression {
            Expression::Quantity(quantity, text) => Ok(self.constant(quantity, text)),
            Expression::Name(name) => self.metric(name),
            Expression::Key { selector, key } => match JobTerm::parse(&self.jobs, selector, key)? {
                Some(term) => Ok((Term::Job(term.clone()), term.unit())),
                None => self.key_of_each(selector, key),
            },
            Expression::Total {
                selector,
                key,
                filters,
            } => self.total(selector, key, &filters),
            Expression::Operation(left, operator, right) => {
                let (left, left_unit) = self.term(*left)?;
                let (right, right_unit) = self.term(*right)?;
                let unit = left_unit.combine(operator, right_unit)?;
                Ok((
                    Term::Operation(Box::new(left), operator, Box::new(right)),
                    unit,
                ))
            }
        }
    }

    fn constant(&mut self, quantity: Quantity, text: &'a str) -> (Term, Unit) {
        let (value, unit) = match quantity {
            Quantity::Plain(number) => (number, Unit::NONE),
            Quantity::Money { amount, currency } => {
                self.currency = Some(currency);
                (amount, Unit::NONE)
            }
            Quantity::Rate(rate) => {
                self.rates.push((rate, text));
                (rate.value.gb_per_s(), Unit::BANDWIDTH)
            }
            Quantity::Size { of_drive, .. } if self.is_about_drives => (of_drive.gib, Unit::SIZE),
            Quantity::Size { of_memory, .. } => (of_memory.gib, Unit::SIZE),
            Quantity::Latency(latency) => (latency.ns, Unit::LATENCY),
            Quantity::Power(power) => (power.watts, Unit::POWER),
        };
        (Term::Constant(value), unit)
    }

    fn metric(&mut self, name: &str) -> Compiled {
        let id = metric_named(name)?;
        self.metrics.push(id);
        let unit = Unit::of_metric(id.dimension()).ok_or_else(|| no_number(name))?;
        Ok((Term::Metric(id), unit))
    }

    fn key_of_each(&mut self, selector: &str, key: &str) -> Compiled {
        let devices = Devices::parse(selector)?;
        let unit = self.key_unit(&devices, key)?;
        if self
            .each
            .as_ref()
            .is_some_and(|other| other.text != selector)
        {
            let message = format!("`{selector}` is a second set of devices in one line");
            return Err(BadValue::new(message)
                .help("use sum(…) for one of them, or write two requirements")
                .about(selector));
        }
        self.each = Some(devices);
        Ok((Term::Key(key.to_lowercase()), unit))
    }

    fn total(&mut self, selector: &str, key: Option<&str>, filters: &[Requirement]) -> Compiled {
        let devices = Devices::parse(selector)?;
        let unit = match key {
            Some(key) => self.key_unit(&devices, key)?,
            None => Unit::NONE,
        };
        let filters = filters
            .iter()
            .map(|filter| Condition::new(&devices, filter.left, filter.comparator, filter.right))
            .try_collect()?;
        Ok((
            Term::Total(Total {
                devices,
                key: key.map(str::to_lowercase),
                filters,
            }),
            unit,
        ))
    }

    fn key_unit(&mut self, devices: &Devices, name: &str) -> Result<Unit, BadLine> {
        let key = devices.keys(name)?[0];
        self.keys.push(key);
        Unit::of_key(key).ok_or_else(|| no_number(name))
    }

    fn basis(&self, named: Option<Basis>) -> Result<Basis, BadLine> {
        if let Some(basis) = named {
            return Ok(basis);
        }
        let Some(id) = self
            .metrics
            .iter()
            .find(|id| id.dimension() == Dimension::Busbw)
        else {
            return Ok(Basis::Nominal);
        };
        let message =
            format!("`{id}` has no datasheet figure, so the requirement must name its basis");
        let help =
            "start the line with `expected` for what nccl-tests should print, or with `nominal`";
        Err(BadValue::new(message).help(help).about(id.name()))
    }

    /// A requirement tests the direction that its figures name, and one-way if it has none.
    fn direction(&self) -> Result<Option<Direction>, BadLine> {
        let has_metric = |dimension| self.metrics.iter().any(|id| id.dimension() == dimension);
        let has_key = |value_type| self.keys.iter().any(|key| key.value_type() == value_type);
        let reads_storage = has_metric(Dimension::OneWay) || has_key(ValueType::ReadRate);
        let has_transfers = has_metric(Dimension::Transfer)
            || has_key(ValueType::LinkRate)
            || has_key(ValueType::PortRate);
        let mut named = self.rates.iter().filter_map(|(rate, _)| rate.direction);
        if reads_storage && named.contains(&Direction::Bidirectional) {
            return Err(BadValue::new("reading from storage is one-way only").into());
        }
        if has_transfers {
            return self.direction_of_the_rates().map(Some);
        }
        if reads_storage {
            return Ok(Some(Direction::OneWay));
        }
        for (rate, _) in &self.rates {
            rate.undirected()?;
        }
        Ok(None)
    }

    fn direction_of_the_rates(&self) -> Result<Direction, BadLine> {
        let mut directions = Vec::new();
        for (rate, text) in &self.rates {
            let (_, direction) = rate.directed().map_err(|error| error.about(text))?;
            directions.push(direction);
        }
        if !directions.iter().all_equal() {
            return Err(
                BadValue::new("this line mixes one-way and bidirectional figures")
                    .help("write them all one way or the other")
                    .into(),
            );
        }
        Ok(directions.first().copied().unwrap_or(Direction::OneWay))
    }
}

fn no_number(name: &str) -> BadLine {
    BadValue::new(format!("`{name}` is not a number"))
        .help("put it alone on the left")
        .about(name)
}
