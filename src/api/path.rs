//! One transfer between two devices.

use super::{Certainty, System};
use crate::analysis::question::path;
use crate::input::Error;
use crate::report::json;
use crate::units::Figure;

impl System {
    /// The transfer between two devices, by the transport that would be used.
    ///
    /// ```
    /// let path = topo::System::load("hgx-a100")?.path("gpu0", "network")?;
    /// assert_eq!(path.one_way().unwrap().nominal.gbit_per_s(), 100.0);
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a device is unknown, or no route joins them.
    pub fn path(&self, from: &str, to: &str) -> Result<Path, Error> {
        let path = path::path(&self.with_insides()?.model, from, to, None)?;
        let bottleneck = path
            .transfer
            .as_ref()
            .and_then(|transfer| transfer.bottleneck.as_ref());
        let names = bottleneck
            .map(|bottleneck| bottleneck.names())
            .unwrap_or_default();
        Ok(Path(path, names))
    }
}

/// One transfer.
#[derive(Debug, Clone)]
pub struct Path(path::Path, Vec<String>);

impl Path {
    /// `None` if nothing on the way has a known rate.
    pub fn one_way(&self) -> Option<Figure> {
        self.0.transfer.as_ref().map(|transfer| transfer.one_way)
    }

    /// Two opposite transfers at once, summed.
    pub fn bidirectional(&self) -> Option<Figure> {
        self.0.transfer.as_ref()?.bidirectional
    }

    /// The resources that it fills: `sender:receiver` for a link, the id otherwise.
    pub fn bottleneck(&self) -> &[String] {
        &self.1
    }

    /// How far its rates can be relied on. `None` where they are not known.
    pub fn certainty(&self) -> Option<Certainty> {
        Some(Certainty::of(self.0.transfer.as_ref()?.certainty))
    }

    /// What `topo path --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::path::Path::from(&self.0))
    }
}
