//! What the log itself shows, each with its line and what to change.

use itertools::Itertools;

use crate::analysis::rules::Level;
use crate::analysis::what_if::verify::{Adjustment, Evidence, Finding, Vendor};
use crate::input::log::{Reason, Setting, Unjudged};
use crate::model::refine::group_by;
use crate::model::{Named, Place};
use crate::report::document::{Item, Tone, capitalised};
use crate::units::names;
use crate::units::number::counted;

/// Of a quoted line.
const MOST_CHARACTERS: usize = 160;
const MOST_NAMED: usize = 4;

pub fn item(finding: &Finding, vendor: Vendor) -> Item {
    let level = finding.evidence.level();
    let tone = match level {
        Level::Error => Tone::Bad,
        Level::Warning => Tone::Doubtful,
        Level::Note => Tone::Neutral,
    };
    let label = format!("{}[{}]:", level.name(), finding.evidence.rule());
    let text = format!("{} {}", message(finding), next_step(finding, vendor));
    Item {
        code: Some(with_its_place(&finding.line)),
        ..Item::new(label, tone, text)
    }
}

/// The text at a place, on one short line.
pub fn quote(place: &Place) -> String {
    let words: Vec<&str> = place.source.text[place.span.clone()]
        .split_whitespace()
        .take(MOST_CHARACTERS)
        .collect();
    let text = words.join(" ").replace(char::is_control, " ");
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub fn warning_item(line: &Place) -> Item {
    Item {
        code: Some(with_its_place(line)),
        ..Item::new("note:", Tone::Doubtful, "NCCL warns:")
    }
}

pub fn setting_item(setting: &Setting) -> Item {
    let text = format!(
        "The run sets {}, which can leave hardware idle.",
        assignment(setting)
    );
    Item {
        code: Some(with_its_place(&setting.line)),
        ..Item::new("note:", Tone::Doubtful, text)
    }
}

pub fn with_its_place(place: &Place) -> String {
    let name = place.source.name.replace(char::is_control, " ");
    format!("{name}:{}: {}", place.line(), quote(place))
}

pub fn assignment(setting: &Setting) -> String {
    format!("{}={}", setting.variable, setting.value)
}

/// In a few words, for a headline.
pub fn summary(evidence: Evidence) -> String {
    let text = match evidence {
        Evidence::WrongResults => "data arrived wrong",
        Evidence::RanksAlone {
            ranks_in_each: 1, ..
        } => "each rank ran alone, so nothing was sent",
        Evidence::RanksAlone {
            copies,
            ranks_in_each,
        } => &format!(
            "{copies} separate tests of {ranks_in_each} ranks ran side by side, so nothing crossed the network"
        ),
        Evidence::SocketFallback => "NCCL used TCP sockets between the nodes, and not RDMA",
        Evidence::GdrOff => "GPUDirect RDMA is off, so network traffic stops in host memory",
        Evidence::GdrOffForAGpu => "a GPU has no GPUDirect RDMA, though others in its host do",
        Evidence::NicsUnused { in_use, fitted } => {
            &format!("NCCL used {in_use} of the {fitted} ports that these GPUs have in a node")
        }
        Evidence::StagedAgainstDefault => "GPUs with a direct route talk through host memory",
        Evidence::StagedByDefault => {
            "the GPUs talk through host memory, which is NCCL's default for this layout"
        }
        Evidence::NoPeerAccess => "peer access is off between GPUs that NVLink or xGMI should join",
        Evidence::NvlsOff => {
            "NVLS is off, so the NVSwitches do not reduce and all-reduce takes a slower algorithm"
        }
    };
    text.to_owned()
}

pub fn message(finding: &Finding) -> String {
    let mut text = capitalised(&summary(finding.evidence));
    if !finding.hosts.is_empty() {
        text += &format!(
            " (on {})",
            names::abridged(&names::ranges(&finding.hosts), MOST_NAMED)
        );
    }
    text + "."
}

pub fn next_step(finding: &Finding, vendor: Vendor) -> String {
    if let Some(setting) = &finding.setting {
        let assignment = assignment(setting);
        if setting.switches_off() && finding.evidence != Evidence::StagedByDefault {
            return format!("{assignment} does that: unset it.");
        }
        return format!(
            "The run sets {assignment}: look at that first. {}",
            remedy(finding.evidence, vendor)
        );
    }
    remedy(finding.evidence, vendor).to_owned()
}

fn remedy(evidence: Evidence, vendor: Vendor) -> &'static str {
    match (evidence, vendor) {
        (Evidence::WrongResults, _) => {
            "Trust no result until it is fixed. Look for GPU and PCIe errors in `dmesg`, and rerun \
             with NCCL_P2P_DISABLE=1: an IOMMU or ACS can corrupt peer writes."
        }
        (Evidence::RanksAlone { .. }, _) => {
            "For one test across processes, build it with `make MPI=1` and start it with that same MPI \
             (`srun --mpi=pmix`). For several GPUs in one process, give it -g."
        }
        (Evidence::SocketFallback, _) => {
            "Where the job runs, `ibv_devinfo` must list active ports: a container needs \
             /dev/infiniband and libibverbs, and a cloud's network needs its NCCL plugin."
        }
        (Evidence::GdrOff, Vendor::Nvidia) => {
            "Run `modprobe nvidia_peermem`, or use the open kernel driver, which has DMA-BUF. \
             In a virtual machine, give NCCL_TOPO_FILE."
        }
        (Evidence::GdrOff, Vendor::Amd) => {
            "Load an RDMA driver with peer memory support, or set NCCL_DMABUF_ENABLE=1. \
             In a virtual machine, give NCCL_TOPO_FILE."
        }
        (Evidence::GdrOffForAGpu, _) => {
            "NCCL thinks that this GPU is far from its NIC. Check that the NIC under its PCIe \
             switch is active in `ibstat`, and that any NCCL_TOPO_FILE puts it under that switch."
        }
        (Evidence::NicsUnused { .. }, _) => {
            "Every port must be active in `ibstat`, visible to the job, and allowed by NCCL_IB_HCA."
        }
        (Evidence::StagedByDefault, _) => {
            "The hardware has peer access: try NCCL_P2P_LEVEL=SYS, and keep it if it is faster."
        }
        (Evidence::StagedAgainstDefault | Evidence::NoPeerAccess, Vendor::Nvidia) => {
            "Look at `nvidia-smi topo -p2p r` and, with NVSwitches, at the fabric manager. \
             A container must see all these GPUs."
        }
        (Evidence::StagedAgainstDefault | Evidence::NoPeerAccess, Vendor::Amd) => {
            "Look at `rocm-smi --showtopoaccess`, and boot with iommu=pt. A container must see all these GPUs."
        }
        (Evidence::NvlsOff, _) => {
            "It needs NCCL 2.17, CUDA 12.1, a running fabric manager, and NCCL_NVLS_ENABLE unset."
        }
    }
}

pub fn why_unjudged(reason: &Reason) -> String {
    match reason {
        Reason::Failed => "it stopped with an error".to_owned(),
        Reason::NoResult => "it began, and printed no result".to_owned(),
        Reason::NoPeerAccess => "it left out pairs of GPUs that have no peer access".to_owned(),
        Reason::Waived => "skipped by the tool".to_owned(),
        Reason::NotUnderstood(error) => match &error.help {
            Some(help) => format!("{}; {help}", error.message),
            None => error.message.clone(),
        },
    }
}

/// Those with one reason together, with the line of the first.
pub fn unjudged_items(unjudged: &[Unjudged]) -> Vec<Item> {
    let mut items = Vec::new();
    for alike in group_by(unjudged, |entry| why_unjudged(&entry.reason)) {
        let first = alike[0];
        let (label, tone) = match first.reason {
            Reason::Failed => ("failed:", Tone::Bad),
            Reason::Waived => {
                items.push(Item::new(
                    "skipped:",
                    Tone::Neutral,
                    format!("the tool waived {}.", counted(alike.len(), "test")),
                ));
                continue;
            }
            _ => ("not judged:", Tone::Doubtful),
        };
        let more = match alike.iter().unique_by(|entry| &entry.test).count() - 1 {
            0 => String::new(),
            others => format!(" and {others} more"),
        };
        let text = format!("{}{more}: {}.", first.test, why_unjudged(&first.reason));
        items.push(Item {
            code: first.place.as_ref().map(with_its_place),
            ..Item::new(label, tone, text)
        });
    }
    items
}

pub fn adjustment_text(adjustment: &Adjustment) -> String {
    match adjustment {
        Adjustment::Nodes(nodes) => {
            format!("it ran on {nodes} such nodes")
        }
        Adjustment::GpuPart(part) => format!("the GPUs are {part}"),
        Adjustment::Protocol(protocol) => format!("the NICs' protocol is {protocol}"),
        Adjustment::PeerAccess => {
            "the GPUs have peer access, though the system says that they do not".to_owned()
        }
        Adjustment::PeerRoutes => {
            "NCCL_P2P_LEVEL lets NCCL use peer access through the CPU".to_owned()
        }
    }
}
