//! A requirement whose names are known and whose units agree.

use super::devices::{Condition, Devices};
use super::jobs::JobTerm;
use super::judgement::Amount;
use super::unit::Unit;
use crate::analysis::figures::metrics::MetricId;
use crate::input::requirement::{Comparator, Operator};
use crate::model::{PathClass, Transport};
use crate::units::{Basis, Direction};

#[derive(Debug, Clone)]
pub enum Test {
    /// `host_memory >= 2 * gpu_memory`.
    Numbers(Box<Numbers>),
    /// `gpu_to_nic_distance <= PXB`.
    Category(MetricId, Comparator, Category),
    /// `gpu*.part == h100-sxm`.
    Key(Devices, Condition),
}

/// The value of a metric that is no number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    PathClass(PathClass),
    Transport(Transport),
}

#[derive(Debug, Clone)]
pub struct Numbers {
    pub left: Term,
    pub comparator: Comparator,
    pub right: Term,
    pub unit: Unit,
    pub basis: Basis,
    /// `None` for memory and bus bandwidth.
    pub direction: Option<Direction>,
    pub in_bits: bool,
    pub currency: Option<String>,
    /// The line must hold for each of these.
    pub each: Option<Devices>,
}

#[derive(Debug, Clone)]
pub enum Term {
    Constant(f64),
    Metric(MetricId),
    Job(JobTerm),
    /// Of each device that the line is about.
    Key(String),
    Total(Total),
    Operation(Box<Self>, Operator, Box<Self>),
}

/// The sum of a key over the devices that pass the filters; without a key, their number.
#[derive(Debug, Clone)]
pub struct Total {
    pub devices: Devices,
    pub key: Option<String>,
    pub filters: Vec<Condition>,
}

impl Test {
    /// The devices for each of which the line must hold.
    pub fn each(&self) -> Option<&Devices> {
        match self {
            Self::Numbers(numbers) => numbers.each.as_ref(),
            Self::Category(..) => None,
            Self::Key(devices, _) => Some(devices),
        }
    }

    pub fn metrics(&self) -> Vec<MetricId> {
        match self {
            Self::Numbers(numbers) => {
                let as_metric = |term: &Term| match term {
                    Term::Metric(id) => Some(*id),
                    _ => None,
                };
                numbers
                    .operands()
                    .into_iter()
                    .filter_map(as_metric)
                    .collect()
            }
            Self::Category(id, ..) => vec![*id],
            Self::Key(..) => Vec::new(),
        }
    }

    pub fn jobs(&self) -> Vec<&JobTerm> {
        match self {
            Self::Numbers(numbers) => numbers.jobs(),
            _ => Vec::new(),
        }
    }

    /// The devices that the line counts or sums over.
    pub fn totalled(&self) -> Vec<&Devices> {
        let Self::Numbers(numbers) = self else {
            return Vec::new();
        };
        let mut totalled = Vec::new();
        for term in numbers.operands() {
            if let Term::Total(total) = term {
                totalled.push(&total.devices);
            }
        }
        totalled
    }
}

impl Numbers {
    pub fn jobs(&self) -> Vec<&JobTerm> {
        let mut jobs = Vec::new();
        for term in self.operands() {
            if let Term::Job(job) = term {
                jobs.push(job);
            }
        }
        jobs
    }

    /// The terms that are no operations, from left to right.
    pub fn operands(&self) -> Vec<&Term> {
        [self.left.operands(), self.right.operands()].concat()
    }
}

impl Term {
    fn operands(&self) -> Vec<&Self> {
        match self {
            Self::Operation(left, _, right) => [left.operands(), right.operands()].concat(),
            operand => vec![operand],
        }
    }
}

impl From<Category> for Amount {
    fn from(category: Category) -> Self {
        Self::Text(match category {
            Category::PathClass(class) => class.to_string(),
            Category::Transport(transport) => transport.to_string(),
        })
    }
}
