//! Reads a measurement that is given on the command line.

use std::sync::Arc;

use super::task::{Collective, Members, Task};
use crate::analysis::figures::metrics::{Dimension, MetricId};
use crate::input::log::{Job, Measurement};
use crate::model::{Named, Operation, System};
use crate::units::{BadValue, Direction, Rate};

/// What such a figure is of. It stands for the whole system.
#[derive(Debug, Clone, Copy)]
pub enum Stated {
    Collective(Operation),
    Metric {
        id: MetricId,
        direction: Option<Direction>,
    },
}

impl Stated {
    pub(super) fn on(self, system: &System) -> Result<Task, BadValue> {
        Ok(match self {
            Self::Metric { id, direction } => Task::Metric { id, direction },
            Self::Collective(operation) => {
                let job = Arc::new(Job::default());
                Task::Collective(Collective {
                    operation,
                    members: Members::of(system, &job)?,
                    job,
                })
            }
        })
    }
}

/// From `all_reduce=231 GB/s`.
pub fn stated(text: &str) -> Result<Measurement<Stated>, BadValue> {
    let Some((name, rate)) = text.split_once('=') else {
        return Err(BadValue::new(format!("`{text}` names no figure"))
            .help("write it like 'all_reduce=231 GB/s'"));
    };
    let rate = Rate::parse(rate)?;
    match Operation::from_name(name) {
        Ok(operation) => of_collective(operation, rate),
        Err(_) => of_metric(MetricId::from_name(name)?, rate),
    }
}

fn of_collective(operation: Operation, rate: Rate) -> Result<Measurement<Stated>, BadValue> {
    Ok(Measurement::new(
        operation.name(),
        Stated::Collective(operation),
        rate.undirected()?,
        None,
    ))
}

fn of_metric(id: MetricId, rate: Rate) -> Result<Measurement<Stated>, BadValue> {
    let (value, direction) = match id.dimension() {
        Dimension::Transfer => {
            let (value, direction) = rate.directed()?;
            (value, Some(direction))
        }
        // Like a rate in bits, this one is one-way unless it says otherwise.
        Dimension::OneWay => (
            Rate {
                in_bits: true,
                ..rate
            }
            .one_way()?,
            None,
        ),
        Dimension::Shared => (rate.undirected()?, None),
        _ => return Err(BadValue::new(format!("`{id}` is not a bandwidth"))),
    };
    Ok(Measurement::new(
        id.name(),
        Stated::Metric { id, direction },
        value,
        None,
    ))
}
