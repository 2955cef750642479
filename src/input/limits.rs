//! How large an input may be. Anything past these is refused before it is built.
//!
//! They are set so that an input just under one is analysed in about ten seconds and 2 GiB.

use crate::units::BadValue;

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    pub most: usize,
    pub of: &'static str,
}

pub const FILE_BYTES: Limit = Limit {
    most: 16 << 20,
    of: "bytes in a file",
};
/// Each takes hundreds of bytes once it is parsed.
pub const FILE_VALUES: Limit = Limit {
    most: 4_000_000,
    of: "keys, values and lists in a file",
};
pub const LOG_BYTES: Limit = Limit {
    most: 128 << 20,
    of: "bytes in a log",
};
pub const DUMP_BYTES: Limit = Limit {
    most: 256 << 20,
    of: "bytes in a fabric dump or cable plan",
};
pub const DUMP_CABLES: Limit = Limit {
    most: 1_000_000,
    of: "cables in a fabric dump or cable plan",
};
pub const DUMP_DEVICES: Limit = Limit {
    most: 500_000,
    of: "switches and adapters in a fabric dump",
};
/// A director that shows as one switch has thousands.
pub const DUMP_PORTS: Limit = Limit {
    most: 4096,
    of: "cables on one switch or adapter of a fabric dump",
};
/// They all stay in memory, to be quoted from.
pub const ALL_LOG_BYTES: Limit = Limit {
    most: 2 << 30,
    of: "bytes in all logs",
};
pub const PASTE_BYTES: Limit = Limit {
    most: 512 << 20,
    of: "bytes in a file of a fleet",
};
pub const FILES: Limit = Limit {
    most: 200_000,
    of: "files and folders",
};
pub const FLEET_HOSTS: Limit = Limit {
    most: 200_000,
    of: "hosts in a fleet",
};
/// Each is held against every other.
pub const FLEET_KINDS: Limit = Limit {
    most: 1000,
    of: "kinds of machine in a fleet",
};
pub const MEASUREMENTS: Limit = Limit {
    most: 100_000,
    of: "figures in the logs",
};
pub const JOB_SIZE: Limit = Limit {
    most: 100_000_000,
    of: "tokens, sequences, requests or GPUs in one size of a job",
};
pub const JOBS: Limit = Limit {
    most: 64,
    of: "workloads in a spec",
};
pub const FILE_NESTING: Limit = Limit {
    most: 16,
    of: "files inside one another",
};
pub const NODE_DEVICES: Limit = Limit {
    most: 8192,
    of: "devices in one node",
};
pub const NODE_GPUS: Limit = Limit {
    most: 1024,
    of: "GPUs in one node",
};
/// They can stand in a row, and then every path is as long as they are many.
pub const NODE_HUBS: Limit = Limit {
    most: 4096,
    of: "CPUs and PCIe switches in one node",
};
/// Each kind of node is analysed by itself, from each of its GPUs.
pub const KINDS_OF_NODE: Limit = Limit {
    most: 30_000_000,
    of: "GPUs × devices, summed over the nodes that differ",
};
pub const NODE_LINKS: Limit = Limit {
    most: 50_000,
    of: "links in one node",
};
pub const NODES: Limit = Limit {
    most: 500_000,
    of: "nodes",
};
pub const GPUS: Limit = Limit {
    most: 2_000_000,
    of: "GPUs",
};
pub const SWITCHES: Limit = Limit {
    most: 500_000,
    of: "switches outside nodes",
};
pub const CABLES: Limit = Limit {
    most: 8_000_000,
    of: "links outside nodes",
};
pub const CABLES_AND_PORTS: Limit = Limit {
    most: 10_000_000,
    of: "links and ports outside nodes",
};
pub const GENERATED_SWITCHES: Limit = Limit {
    most: 2_000_000,
    of: "switches in a generated network",
};
pub const LINK_ENDS: Limit = Limit {
    most: 2_000_000,
    of: "devices on one side of a link",
};
pub const PORTS: Limit = Limit {
    most: 64,
    of: "ports on a NIC",
};
pub const EDITS: Limit = Limit {
    most: 2000,
    of: "edits",
};
pub const REQUIREMENTS: Limit = Limit {
    most: 10_000,
    of: "requirements",
};
pub const EXPRESSION_NESTING: Limit = Limit {
    most: 32,
    of: "brackets inside one another",
};
pub const XML_NESTING: Limit = Limit {
    most: 64,
    of: "XML elements inside one another",
};
pub const PCI_FUNCTIONS: Limit = Limit {
    most: 8192,
    of: "PCI functions in a capture",
};
pub const PARTS: Limit = Limit {
    most: 5000,
    of: "parts of your own",
};

impl Limit {
    pub fn check(self, count: usize) -> Result<(), BadValue> {
        if count > self.most {
            Err(self.exceeded())
        } else {
            Ok(())
        }
    }

    pub fn exceeded(self) -> BadValue {
        BadValue::new(format!(
            "this is past the limit of {} {}",
            self.most, self.of
        ))
    }
}
