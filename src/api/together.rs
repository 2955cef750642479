//! Collectives that run at the same time.

use std::fmt;
use std::time::Duration;

use super::{Certainty, CollectiveOptions, System};
use crate::analysis::figures::demand::{self, Planner, Request};
use crate::analysis::traffic::certainty;
use crate::input::Error;
use crate::model::{Named, Operation};
use crate::units::BadValue;

impl System {
    /// For the times of collectives that share the system's links. Keep it for many calls: it
    /// remembers routes, and the figures of sets of GPUs that are placed alike.
    pub fn collectives(&self) -> Collectives<'_> {
        Collectives {
            system: self,
            planner: Planner::new(&self.model),
        }
    }
}

/// From [`System::collectives`].
pub struct Collectives<'s> {
    system: &'s System,
    planner: Planner<'s>,
}

impl fmt::Debug for Collectives<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Collectives").finish_non_exhaustive()
    }
}

impl Collectives<'_> {
    /// Starts these operations at once. Each needs its [`CollectiveOptions::size`].
    ///
    /// ```
    /// let system = topo::System::load("superpod-h100")?;
    /// let on = |gpus| topo::CollectiveOptions::default().gpus(gpus).size(1 << 30);
    /// let (one, other) = (on("n[0,1]/gpu0"), on("n[0,2]/gpu0"));
    /// let collectives = system.collectives();
    /// let alone = collectives.together(&[("all-reduce", &one)])?;
    /// let both = collectives.together(&[("all-reduce", &one), ("all-reduce", &other)])?;
    /// assert!(both.time(0) > alone.time(0));
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`System::collective`], and if one has no size.
    pub fn together(&self, jobs: &[(&str, &CollectiveOptions)]) -> Result<Times, Error> {
        let mut requests = Vec::new();
        for (operation, options) in jobs {
            let no_size = || BadValue::new(format!("this {operation} has no size in bytes"));
            requests.push(Request {
                gpus: options.gpu_set(self.system)?,
                operation: Operation::from_name(operation)?,
                algorithm: options.wanted()?,
                size: options.buffer().ok_or_else(no_size)?,
                launch: options.launched()?,
            });
        }
        let demands = self.planner.demands(&requests)?;
        let sizes = requests.iter().map(|request| request.size);
        let times = demand::together(&Vec::from_iter(demands.iter().zip(sizes)));
        let seconds = times.into_iter().map(|time| Some(time?.ns / 1e9));
        let certainties = demands.iter().map(|demand| demand.certainty);
        Ok(Times {
            times: seconds
                .map(|it| Duration::try_from_secs_f64(it?).ok())
                .collect(),
            certainty: certainty::Certainty::all(certainties),
        })
    }
}

/// Of collectives that ran together.
#[derive(Debug, Clone)]
pub struct Times {
    times: Vec<Option<Duration>>,
    certainty: certainty::Certainty,
}

impl Times {
    /// The expected time of the one at this position. `None` if it cannot run.
    pub fn time(&self, position: usize) -> Option<Duration> {
        *self.times.get(position)?
    }

    /// How far the rates behind the times can be relied on.
    pub fn certainty(&self) -> Certainty {
        Certainty::of(self.certainty)
    }
}
