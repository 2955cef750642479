//! Turns a requirement line into a test. What stands alone on the left decides how the right side
//! is read: as a class, a transport or a key's value. All other lines compare numbers.

use std::sync::Arc;

use super::compiled::{Category, Test};
use super::devices::{Condition, Devices, refuse_an_order, unquoted};
use super::jobs::JobTerm;
use super::terms::{self, is_metric, metric_named};
use super::unit::Unit;
use crate::analysis::figures::metrics::Dimension;
use crate::catalog::standards;
use crate::input::requirement::{BadLine, Expression, Requirement};
use crate::model::workload::Job;
use crate::model::{Named, PathClass, Transport};
use crate::units::BadValue;

pub fn compile(line: &str, jobs: &[Arc<Job>]) -> Result<Test, BadLine> {
    let requirement = Requirement::parse(line)?;
    let left = Expression::parse(requirement.left, is_metric)?;
    let special = match left {
        Expression::Name(name) => category_test(name, &requirement)?,
        Expression::Key { selector, key } if JobTerm::parse(jobs, selector, key)?.is_none() => {
            key_test(selector, key, &requirement)?
        }
        _ => None,
    };
    match special {
        Some(test) => Ok(test),
        None => Ok(Test::Numbers(Box::new(terms::compile(
            left,
            &requirement,
            jobs,
        )?))),
    }
}

/// `None` for a metric that is a number.
fn category_test(name: &str, requirement: &Requirement) -> Result<Option<Test>, BadLine> {
    let id = metric_named(name)?;
    let right = unquoted(requirement.right);
    let wanted = match id.dimension() {
        Dimension::PathClass => parse_class(right).map(Category::PathClass),
        Dimension::Transport => Transport::from_name(right).map(Category::Transport),
        _ => return Ok(None),
    };
    let wanted = wanted.map_err(|error| error.about(right))?;
    if id.dimension() == Dimension::Transport {
        refuse_an_order(requirement.comparator, name)?;
    }
    Ok(Some(Test::Category(id, requirement.comparator, wanted)))
}

fn parse_class(text: &str) -> Result<PathClass, BadValue> {
    let known = PathClass::PCIE.map(|class| class.to_string());
    PathClass::parse(text).ok_or_else(|| BadValue::unknown("class", text, known))
}

/// `None` for a key that is a number, unless it is held against a standard such as `NDR`.
fn key_test(selector: &str, key: &str, requirement: &Requirement) -> Result<Option<Test>, BadLine> {
    let devices = Devices::parse(selector)?;
    let right = requirement.right;
    let names_a_standard =
        right.starts_with(char::is_alphabetic) && standards::parse_link(right).is_ok();
    if !names_a_standard && Unit::of_key(devices.keys(key)?[0]).is_some() {
        return Ok(None);
    }
    let condition = Condition::new(&devices, key, requirement.comparator, right)?;
    Ok(Some(Test::Key(devices, condition)))
}
