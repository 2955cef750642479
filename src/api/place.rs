//! The GPUs or the hosts for a job.

use super::{Certainty, System};
use crate::analysis::question::place;
use crate::input::Error;
use crate::report::{self, json};
use crate::units::Figure;

impl System {
    /// Chooses `count` GPUs: in `node` or else in the first, or on several hosts if none has so many.
    ///
    /// ```
    /// let free = topo::System::load("hgx-a100")?.fail("gpu[0-5]")?;
    /// let placement = free.place(2, None)?;
    /// assert_eq!(placement.gpus(), ["gpu6", "gpu7"]);
    /// assert!(placement.environment().contains(&("CUDA_VISIBLE_DEVICES", "6,7".to_owned())));
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such node, the working GPUs are too few, or the links between them are not known.
    pub fn place(&self, count: usize, node: Option<&str>) -> Result<Placement, Error> {
        let model = &self.with_insides()?.model;
        Ok(Placement(place::choose(model, node, count, &|_, _| {})?))
    }
}

/// The best set of GPUs that was found.
#[derive(Debug, Clone)]
pub struct Placement(place::Placement);

impl Placement {
    /// `gpu0`, or `n3/gpu0` in a cluster.
    pub fn gpus(&self) -> Vec<String> {
        self.0.best().gpus.iter().map(ToString::to_string).collect()
    }

    /// Only for a job that is larger than one node.
    pub fn hosts(&self) -> Option<&[String]> {
        Some(&self.0.hosts.as_ref()?.taken)
    }

    /// Those of [`Self::hosts`] that have a fault, and were taken since the healthy ones are too few.
    pub fn faulty_hosts(&self) -> &[String] {
        self.0
            .hosts
            .as_ref()
            .map_or(&[], |it| &it.taken_with_a_fault)
    }

    /// The variables that give a process these GPUs and, where their names are known, their NICs.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let launch = &self.0.best().launch;
        let mut variables = vec![
            ("CUDA_DEVICE_ORDER", report::place::DEVICE_ORDER.to_owned()),
            (
                "CUDA_VISIBLE_DEVICES",
                report::place::visible_devices(launch),
            ),
        ];
        variables.extend(report::place::nic_list(launch).map(|nics| ("NCCL_IB_HCA", nics)));
        variables
    }

    /// Of their all-reduce. `None` for a single GPU.
    pub fn busbw(&self) -> Option<Figure> {
        Some(self.0.best().all_reduce.as_ref()?.figure)
    }

    /// How far [`Self::busbw`] can be relied on.
    pub fn certainty(&self) -> Certainty {
        Certainty::of(self.0.best().certainty())
    }

    /// If not, a set that was not tried may be better.
    pub fn all_sets_tried(&self) -> bool {
        self.0.certainty.is_searched_in_full()
    }

    /// What `topo place --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::place::Placement::from(&self.0))
    }
}
