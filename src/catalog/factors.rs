//! Efficiency factors and planning constants that belong to no single link.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Protocol;
use crate::units::{Factor, Latency};

#[derive(Debug, Deserialize)]
pub struct Cause {
    pub factor: Factor,
    pub evidence: String,
}

macro_rules! factors {
    ($($cause:ident),+) => {
        #[derive(Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Factors {
            $(pub $cause: Cause,)+
            framing: Framing,
            pub transit: Transit,
            pub tuner: Tuner,
            pub collective: CollectiveChoices,
            pub verify: Tolerances,
        }

        impl Factors {
            pub fn causes(&self) -> Vec<(&'static str, &Cause)> {
                vec![$((stringify!($cause), &self.$cause)),+]
            }
        }
    };
}

factors!(
    peer_through_cpu,
    peer_across_sockets,
    staged_duplex,
    copy_in_one_pool,
    kernel_copy,
    host_kernel_copy,
    all_at_once,
    gather,
    gather_across_nodes,
    all_to_all,
    all_to_all_across_nodes,
    sendrecv_across_nodes,
    tree,
    nvls_large,
    nvls_tree,
    drive,
    memory
);

#[derive(Debug, Deserialize)]
struct Framing {
    infiniband: f64,
    roce: f64,
    tcp: f64,
}

#[derive(Debug, Deserialize)]
pub struct Transit {
    pub cpu: Latency,
    pub pcie_switch: Latency,
    pub nvswitch: Latency,
    pub nic: Latency,
    pub network_switch: Latency,
}

#[derive(Debug, Deserialize)]
pub struct Tuner {
    pub nvls_least_gpus: usize,
    pub most_channels_on_a_port: u32,
}

/// `catalog/factors.toml` explains each.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CollectiveChoices {
    pub most_gain_from_exits: f64,
    pub nvls_measured_gpus: [f64; 2],
    pub nvls_unmeasured_domains: Vec<usize>,
    pub least_gain_of_a_tree: f64,
}

/// The ratios by which `verify` judges. `catalog/factors.toml` explains each.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tolerances {
    pub above_ceiling: f64,
    pub well_above: f64,
    pub both_ways_summed: [f64; 2],
    pub bits_for_bytes: [f64; 2],
    pub same_group: f64,
    pub slow_among_peers: f64,
    pub behind_among_peers: f64,
    pub assumed_at_least: f64,
    pub assumed_at_most: f64,
    pub slowest_socket_link: f64,

    pub sockets_at_most: f64,
    pub far_below: f64,
    pub row_far_below: f64,
    pub last_row_far_below: f64,
    pub latency_of_any_network: f64,
    pub mostly_latency: f64,
    pub plateau_from: f64,
    pub plateau_gib: f64,
    pub fit_below: f64,
    pub fit_above: f64,
    pub fault_lowers_to: f64,
    pub mild_fault: f64,
    pub equally_near: f64,
}

pub static FACTORS: LazyLock<Factors> =
    LazyLock::new(|| super::embedded(include_str!("../../catalog/factors.toml")));

impl Factors {
    /// Payload ÷ bits on the wire. An unstated protocol is charged as RoCE, the costlier of the
    /// RDMA two.
    pub fn framing(&self, protocol: Option<Protocol>, mtu: Option<u32>) -> f64 {
        const LARGEST_RDMA_PAYLOAD: u32 = 4096;
        const JUMBO_FRAME: u32 = 9000;
        const TCP_IP_HEADERS: u32 = 40;
        let mtu = mtu.unwrap_or(JUMBO_FRAME);
        let rdma_payload = (1 << mtu.ilog2()).min(LARGEST_RDMA_PAYLOAD);
        let (payload, overhead) = match protocol {
            Some(Protocol::InfiniBand) => (rdma_payload, self.framing.infiniband),
            Some(Protocol::Roce | Protocol::Efa | Protocol::Slingshot | Protocol::Tcpxo) | None => {
                (rdma_payload, self.framing.roce)
            }
            Some(Protocol::Ethernet | Protocol::Tcpx) => (mtu - TCP_IP_HEADERS, self.framing.tcp),
        };
        f64::from(payload) / (f64::from(payload) + overhead)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn framing_matches_the_published_payload_shares() {
        let percent =
            |protocol, mtu| (FACTORS.framing(Some(protocol), Some(mtu)) * 1e4).round() / 100.0;
        assert_eq!(percent(Protocol::Roce, 1500), 92.59);
        assert_eq!(percent(Protocol::Roce, 4200), 98.04);
        assert_eq!(percent(Protocol::Roce, 9000), 98.04);
        assert_eq!(percent(Protocol::Ethernet, 1500), 94.93);
    }
}
