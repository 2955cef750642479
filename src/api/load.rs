//! Flows that run together.

use super::{Certainty, System};
use crate::analysis::question::load::{self, LoadResult, Pattern};
use crate::input::Error;
use crate::model::Named;
use crate::report::json;
use crate::units::{BadValue, Figure};

impl System {
    /// Runs flows such as `cpu0:gpu[0-3]` and patterns such as `gpu-to-network` together, as
    /// `topo load` does.
    ///
    /// ```
    /// let load = topo::System::load("hgx-a100")?.under_load(&["cpu0:gpu[0-1]"], &[])?;
    /// let flow = &load.flows()[0];
    /// assert_eq!(flow.rate.unwrap().nominal, flow.alone.unwrap().nominal / 2.0);
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name is unknown, a flow has no route, or there are none or too many.
    pub fn under_load(&self, flows: &[&str], patterns: &[&str]) -> Result<Load, Error> {
        if flows.is_empty() && patterns.is_empty() {
            return Err(BadValue::new("there is no flow and no pattern").into());
        }
        let flows = Vec::from_iter(flows.iter().map(|&flow| flow.to_owned()));
        let patterns = patterns.iter().map(|name| Pattern::from_name(name));
        let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
        let model = &self.with_insides()?.model;
        Ok(Load(load::load(model, &flows, &patterns, None)?))
    }
}

/// Flows that run together, at max-min fair rates.
#[derive(Debug, Clone)]
pub struct Load(LoadResult);

/// One flow. Its rates are one-way, and `None` if nothing on its way has a known rate.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Flow {
    /// The sender.
    pub from: String,
    /// The receiver.
    pub to: String,
    /// With all the others running.
    pub rate: Option<Figure>,
    /// With nothing else running.
    pub alone: Option<Figure>,
    /// The resources that it fills: `sender:receiver` for a link, the id otherwise.
    pub bottleneck: Vec<String>,
}

impl Load {
    /// In the order given, and then those of the patterns.
    pub fn flows(&self) -> Vec<Flow> {
        self.0.flows.iter().map(Flow::of).collect()
    }

    /// How far the rates can be relied on.
    pub fn certainty(&self) -> Certainty {
        Certainty::of(self.0.certainty)
    }

    /// What `topo load --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::load::Load::from(&self.0))
    }
}

impl Flow {
    fn of(flow: &load::Flow) -> Self {
        Self {
            from: flow.from.to_string(),
            to: flow.to.to_string(),
            rate: flow.rate,
            alone: flow.alone,
            bottleneck: flow.bottleneck.iter().flat_map(|it| it.names()).collect(),
        }
    }
}
