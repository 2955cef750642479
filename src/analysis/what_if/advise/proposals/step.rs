//! What a proposal asks its reader to do.

use std::mem::discriminant;
use std::sync::Arc;

use crate::catalog::parts::Part;
use crate::model::{LinkType, Transport};
use crate::units::Bandwidth;

#[derive(Debug, Clone)]
pub enum Step {
    TurnAcsOff,
    RepairLinks,
    /// Stop prescribing this transport between GPUs.
    RouteDirectly(Transport),
    FillMemoryChannels(u32),
    /// By their ids.
    MoveNics(Vec<String>),
    FasterNics {
        part: Arc<Part>,
        ports: u32,
        /// Of each port.
        speed: Bandwidth,
    },
    AddNics(usize),
    FasterSwitchPorts {
        /// `None` where the network names no switch, or its own is fast enough.
        switch: Option<Arc<Part>>,
        speed: Bandwidth,
    },
    /// As many uplinks as downlinks on every leaf.
    FullBisection,
    /// One lane of the generation to move to.
    NewerPcie(LinkType),
    AddPcieSwitches(Arc<Part>),
}

impl Step {
    /// Whether all that it buys are devices, which a price list can name.
    pub fn is_priced_by_its_parts(&self) -> bool {
        !matches!(
            self,
            Self::RepairLinks
                | Self::FillMemoryChannels(_)
                | Self::FasterSwitchPorts { switch: None, .. }
        )
    }

    /// Of each port of the NICs that it swaps in.
    pub(super) fn nic_speed(&self) -> Option<Bandwidth> {
        match self {
            Self::FasterNics { speed, .. } => Some(*speed),
            _ => None,
        }
    }

    /// Two steps about the same thing exclude each other, and so do the ends of a cable at two speeds.
    pub(super) fn excludes(&self, other: &Self) -> bool {
        use Step::{AddNics, FasterNics, FasterSwitchPorts};
        match (self, other) {
            (FasterNics { .. }, AddNics(_)) | (AddNics(_), FasterNics { .. }) => true,
            (FasterNics { speed: nic, .. }, FasterSwitchPorts { speed, .. })
            | (FasterSwitchPorts { speed, .. }, FasterNics { speed: nic, .. }) => {
                !nic.matches(*speed)
            }
            _ => discriminant(self) == discriminant(other),
        }
    }
}
