//! What a log shows of one use of NCCL: who took part, what was set, and which ways the data took.

use std::collections::{BTreeMap, BTreeSet};

use super::gpus::LoggedGpu;
use super::settings::{Setting, Settings, Variable};
use crate::model::{Algorithm, Operation, Place, Protocol};

#[derive(Debug, Clone, Default)]
pub struct Job {
    pub launch: Launch,
    pub alone: Option<Alone>,
    pub settings: Settings,
    /// By the hosts' names. Empty without `NCCL_DEBUG=INFO`.
    pub hosts: BTreeMap<String, HostLines>,
    /// The first channel through host memory, for each pair of ranks that has one.
    pub staged_channels: BTreeMap<(usize, usize), Place>,
    pub has_peer_channels: bool,
    /// Says that a communicator has no NVLS.
    pub without_nvls: Option<Place>,
    pub has_nvls_channels: bool,
    /// The transport that libfabric says it has chosen.
    pub provider: Option<Protocol>,
}

/// Who took part. With nothing known, it is the whole system.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    /// Of the communicator whose figures were printed.
    pub ranks: Option<usize>,
    /// Where the figures are too coarse to tell their number, the fewest that they fit.
    pub least_ranks: usize,
    pub nodes: Option<usize>,
    /// How many GPUs one thread starts, one after the other.
    pub gpus_of_a_thread: Option<usize>,
    /// Where the log does not give their number, how many hosts it shows to take part.
    pub least_nodes: usize,
    /// The command had several hosts to choose from.
    pub may_span_nodes: bool,
    /// Its GPUs by rank. Empty unless the log lists all of them.
    pub gpus: Vec<LoggedGpu>,
    /// The other communicators of a split run, which run at the same time.
    pub other_groups: Vec<Vec<LoggedGpu>>,
}

/// Processes that should have formed one communicator, and did not.
#[derive(Debug, Clone)]
pub struct Alone {
    /// How many tests ran side by side.
    pub copies: usize,
    pub ranks_in_each: usize,
    pub line: Place,
}

/// What NCCL's lines from one host say about the network. A line that is absent proves nothing.
#[derive(Debug, Clone, Default)]
pub struct HostLines {
    pub chose_sockets: Option<Place>,
    pub socket_channel: Option<Place>,
    pub found_no_rdma_device: Option<Place>,
    /// InfiniBand, RoCE or a plugin's.
    pub has_another_network: bool,
    /// The RDMA ports that it may use.
    pub ports: Option<RdmaPorts>,
    /// Its processes were given different ports.
    pub has_unlike_lists: bool,
    /// NCCL's numbers for the devices of its channels.
    pub devices_in_use: BTreeSet<usize>,
    /// One such number may stand for several ports.
    pub has_merged_devices: bool,
    pub network_channel: Option<Place>,
    /// The ranks here whose channels are shown, of any transport.
    pub ranks_seen: BTreeSet<usize>,
    /// By rank, for those with channels through an RDMA port.
    pub gpudirect: BTreeMap<usize, GpuDirectUse>,
    pub port_without_gpudirect: Option<Place>,
    pub has_a_port_with_gpudirect: bool,
}

#[derive(Debug, Clone)]
pub struct RdmaPorts {
    /// As it is printed.
    pub list: String,
    pub count: usize,
    pub line: Place,
}

/// What the channels of one rank show of GPUDirect RDMA.
#[derive(Debug, Clone, Default)]
pub struct GpuDirectUse {
    pub is_shown: bool,
    pub receives_without: Option<Place>,
    pub sends_without: Option<Place>,
}

impl HostLines {
    pub fn has_gpudirect_channels(&self) -> bool {
        self.gpudirect.values().any(|rank| rank.is_shown)
    }
}

impl Job {
    pub fn setting(&self, variable: Variable) -> Option<&Setting> {
        self.settings
            .all()
            .iter()
            .find(|setting| setting.variable == variable)
    }

    /// The first of these variables whose value rules hardware out.
    pub fn switched_off_by(&self, variables: &[Variable]) -> Option<&Setting> {
        let mut settings = variables
            .iter()
            .filter_map(|&variable| self.setting(variable));
        settings.find(|setting| setting.switches_off())
    }

    /// By `NCCL_ALGO`, if it is set.
    pub fn allows(&self, operation: Operation, algorithm: Algorithm) -> bool {
        self.setting(Variable::Algo)
            .is_none_or(|setting| setting.allows(operation, algorithm))
    }

    pub fn chose_sockets(&self) -> bool {
        self.hosts
            .values()
            .any(|host| host.chose_sockets.is_some() && !host.has_another_network)
    }
}
