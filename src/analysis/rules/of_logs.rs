//! What `explain` says of the findings of `verify`. A log shows these, so no system is checked
//! for them.

use super::{Level, Rule};

pub const LOG_RULES: &[Rule] = &[
    Rule {
        name: "wrong-results",
        level: Level::Error,
        what: "In `verify`: a benchmark counted wrong values, or failed its own check.",
        why: "Data was corrupted on its way, so a job on this machine may compute wrong results \
              at full speed.",
        fix: "Look for GPU and PCIe errors in `dmesg`, and rerun with NCCL_P2P_DISABLE=1: an \
              IOMMU or ACS can corrupt peer writes.",
        ..Rule::BASE
    },
    Rule {
        name: "ranks-alone",
        level: Level::Warning,
        what: "In `verify`: processes that should have formed one communicator each ran a test \
               of their own.",
        why: "Nothing crossed the network, so the figures say nothing about it, however good \
              they look.",
        fix: "Build nccl-tests with `make MPI=1`, and start it with that same MPI.",
        ..Rule::BASE
    },
    Rule {
        name: "socket-fallback",
        level: Level::Warning,
        what: "In `verify`: NCCL used TCP sockets between nodes whose NICs have RDMA.",
        why: "The CPU then copies every byte, so no port gives more than a few GB/s.",
        fix: "Where the job runs, `ibv_devinfo` must list active ports. Unset NCCL_IB_DISABLE, \
              and install a cloud's NCCL plugin.",
        ..Rule::BASE
    },
    Rule {
        name: "gdr-off",
        level: Level::Warning,
        what: "In `verify`: NCCL used no GPUDirect RDMA on a host that should have it.",
        why: "Network traffic stops in host memory, so all NICs share the links to the CPUs.",
        fix: "Load the GPU driver's support for peer memory or DMA-BUF, and unset \
              NCCL_NET_GDR_LEVEL. In a virtual machine, give NCCL_TOPO_FILE.",
        ..Rule::BASE
    },
    Rule {
        name: "nics-unused",
        level: Level::Warning,
        what: "In `verify`: NCCL used fewer ports than the run's GPUs have.",
        why: "Between nodes, a collective gets only what the ports in use can carry.",
        fix: "Every port must be active in `ibstat`, visible to the job, and allowed by \
              NCCL_IB_HCA.",
        ..Rule::BASE
    },
    Rule {
        name: "host-staging",
        level: Level::Warning,
        what: "In `verify`: GPUs talk through host memory, though they have a direct route. It \
               is a note where that is NCCL's default.",
        why: "Staged traffic crosses the PCIe tree twice, and leaves NVLink or xGMI idle.",
        fix: "Unset NCCL_P2P_DISABLE, and let a container see all the GPUs. Where NCCL stages \
              by default, try NCCL_P2P_LEVEL=SYS.",
        ..Rule::BASE
    },
    Rule {
        name: "nvls-off",
        level: Level::Warning,
        what: "In `verify`: NCCL had no NVLS, where all-reduce would use it.",
        why: "The NVSwitches do not reduce, so all-reduce takes a slower algorithm.",
        fix: "It needs NCCL 2.17, CUDA 12.1, a running fabric manager, and NCCL_NVLS_ENABLE \
              unset.",
        ..Rule::BASE
    },
];
