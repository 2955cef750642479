//! The wording of `verify` that its text and its JSON share.

use crate::analysis::what_if::verify::{FaultKind, Group, Remark, Subject, Vendor};
use crate::model::LinkLayer;
use crate::units::names;

/// More pairs than this are counted, not listed.
const MOST_PAIRS_LISTED: usize = 2;

/// The test, and what it ran on.
pub fn title(group: &Group) -> String {
    match subjects(&group.subjects) {
        Some(subjects) => format!("{} ({subjects})", group.test),
        None => group.test.clone(),
    }
}

/// `None` for the system as a whole.
pub fn subject_name(subject: &Subject) -> Option<String> {
    match subject {
        Subject::WholeSystem => None,
        Subject::Ranks(ranks) => Some(format!("{ranks} ranks")),
        Subject::Device(name) => Some(name.clone()),
        Subject::Pair { from, to } => Some(format!("{from}:{to}")),
    }
}

fn subjects(subjects: &[Subject]) -> Option<String> {
    let mut pairs = Vec::new();
    for subject in subjects {
        if let Subject::Pair { from, to } = subject {
            pairs.push([from, to]);
        }
    }
    if pairs.len() > MOST_PAIRS_LISTED {
        return Some(many_pairs(&pairs));
    }
    let named: Vec<String> = subjects.iter().filter_map(subject_name).collect();
    if named.is_empty() {
        None
    } else {
        Some(names::summary(&named))
    }
}

/// Names the GPU that they have in common, if there is one.
fn many_pairs(pairs: &[[&String; 2]]) -> String {
    let is_in_all = |gpu: &&String| pairs.iter().all(|pair| pair.contains(gpu));
    match pairs[0].into_iter().find(is_in_all) {
        Some(gpu) => format!("{} pairs, all with {gpu}", pairs.len()),
        None => format!("{} pairs", pairs.len()),
    }
}

pub fn remark_text(remark: &Remark, vendor: Vendor) -> String {
    let text = match remark {
        Remark::FewerRanks { ranks, gpus } => &format!(
            "the log has {ranks} ranks where the system has {gpus} GPUs, \
             so it is judged on {ranks} of them"
        ),
        Remark::RateNotDescribed => {
            "the system does not give this rate: add a capture that shows it, such as `ibstat` for NICs, with --with"
        }
        Remark::Loopback => "both ends are one port, so the data never touched the wire",
        Remark::StillRising { stops_at, enough } => {
            &format!("the run stops at {stops_at}, before the plateau; go on to {enough} or more")
        }
        Remark::HostsNotShown => {
            "the log does not show whether its ranks ran in one node or in several, so the expected \
             figure is a guess; give a log with its `# Rank` lines, or the number of nodes with --nodes"
        }
        Remark::SmallBuffer => "the buffer was smaller than the tool's default; run it without -b",
        Remark::PageableMemory => {
            "pageable memory is copied once more by the CPU; run it with --memory=pinned"
        }
        Remark::Split { groups } => &format!(
            "{groups} communicators ran at once, and the figure is only for the one with rank \
                 0"
        ),
        Remark::ForcedAlgorithm(algorithm) => {
            &format!("NCCL_ALGO is set, so it is judged as `{algorithm}`")
        }
        Remark::OtherAlgorithm { taken, usual } => &format!(
            "this is the range of `{taken}`, which NCCL may take here in place of `{usual}`; \
             to rule out a fault, such as lost ports, run again with NCCL_ALGO={usual}"
        ),
        Remark::TwoNodes => {
            "on two nodes an all-reduce can hide lost ports, since NCCL may change to an algorithm that \
             needs half as many; all_gather_perf, or four nodes, would show them"
        }
        Remark::BetweenAlgorithms { below, above } => &format!(
            "it is above the range of `{below}` and below that of `{above}`, and NCCL may take either; \
             a run with NCCL_ALGO=Ring settles it"
        ),
        Remark::NoPeerAccess => {
            "the log shows no peer access, so this is judged as a copy through host memory"
        }
        Remark::FabricDenied => {
            "the log shows no peer access, though the system has NVLink or xGMI between these GPUs"
        }
        Remark::WellAboveUsual => {
            "this is possible, but well above what such hardware usually gives: \
             check the system and the unit"
        }
        Remark::AboveAssumedCeiling => {
            "it is above the ceiling, but the ceiling rests on assumptions"
        }
        Remark::AboveCeiling => {
            "no transfer beats the ceiling, so the system, the unit or the direction \
             is not the one described"
        }
        Remark::AboveLowerBound => "it is above the ceiling, but that is only a lower bound",
        Remark::BelowUpperBound => {
            "it is below the range, but the true range may be lower; a run on fewer GPUs settles it"
        }
        Remark::WithinLowerBound => {
            "it reaches the range, but the true range may be higher; a run on fewer GPUs settles it"
        }
        Remark::MayBeSlower(layer) => {
            let (links, remedy) = assumed_links_and_remedy(*layer, vendor);
            &format!("it is below the range, but the rate of {links} is only assumed; {remedy}")
        }
        Remark::MayBeFaster => {
            "it is healthy for the assumed links, but low if they are faster; \
             `--gpu PART` or `sudo lspci -vvv` settles it"
        }
        Remark::AboutTwice => {
            "it is about twice the expected figure: are both directions summed, \
             or is this another system?"
        }
        Remark::AboutEightTimes => {
            "it is about eight times the expected figure: is it in bits \
            instead of bytes?"
        }
    };
    text.to_owned()
}

fn assumed_links_and_remedy(layer: LinkLayer, vendor: Vendor) -> (&'static str, &'static str) {
    match layer {
        LinkLayer::Pcie => (
            "the PCIe links",
            "`sudo lspci -vvv` on the physical host settles it",
        ),
        LinkLayer::Network => ("the network ports", "`ibstat` settles it"),
        LinkLayer::Fabric | LinkLayer::Host => (
            "the GPUs' own links",
            match vendor {
                Vendor::Nvidia => "`--gpu PART` with `nvidia-smi topo -m` settles it",
                Vendor::Amd => "`--gpu PART` with `rocm-smi --showtopo` settles it",
            },
        ),
        LinkLayer::Socket => (
            "the link between sockets",
            "no capture shows it, so give its `type` in the imported file",
        ),
    }
}

/// A command that shows whether the fault is there.
pub fn how_to_confirm(kind: FaultKind, vendor: Vendor) -> &'static str {
    let of_amd = match kind {
        FaultKind::GpuDirectOff => Some("NCCL_DEBUG=INFO   # its channels should say GDRDMA"),
        FaultKind::PeerToPeerOff => Some("rocm-smi --showtopoaccess; env | grep NCCL_P2P"),
        FaultKind::FabricUnused => Some("rocm-smi --showtopotype   # every pair should be XGMI"),
        FaultKind::FarGpu => Some("lstopo --of console   # take a GPU under the NIC's switch"),
        FaultKind::FabricLinkMissing => Some("amd-smi xgmi"),
        _ => None,
    };
    if let Some(command) = of_amd.filter(|_| vendor == Vendor::Amd) {
        return command;
    }
    match kind {
        FaultKind::Sockets => {
            "NCCL_DEBUG=INFO   # `Using network Socket` is the sign; verify reads it, given --nodes"
        }
        FaultKind::Ring => "NCCL_DEBUG=INFO, and look for NVLS; env | grep -E 'NCCL_(ALGO|NVLS)'",
        FaultKind::Acs => "sudo lspci -vvv | grep ACSCtl   # ReqRedir+ is the sign",
        FaultKind::GpuDirectOff => {
            "lsmod | grep nvidia_peermem   # and NCCL_DEBUG=INFO should say GDRDMA"
        }
        FaultKind::PeerToPeerOff => "nvidia-smi topo -p2p r; env | grep NCCL_P2P",
        FaultKind::FabricUnused => "nvidia-smi topo -m; systemctl status nvidia-fabricmanager",
        FaultKind::FarGpu => "nvidia-smi topo -m   # take a GPU that is PIX or PXB to it",
        FaultKind::FewerNics => {
            "NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,GRAPH,NET   \
             # rerun, and read which NICs and routes it takes"
        }
        FaultKind::PortSpeed => "ibstat | grep Rate",
        FaultKind::LinkWidth | FaultKind::LinkGeneration => {
            "sudo lspci -vv | grep -E 'LnkCap:|LnkSta:'   # under load"
        }
        FaultKind::FabricLinkMissing => "nvidia-smi nvlink -s",
    }
}
