//! Every key that describes hardware. Files, edits, requirements, the schema and the docs all read this table.

use super::vocabulary::{Kind, Layout, Named, PeerReach, Protocol, Role};
use crate::units::BadValue;

/// A table of a topology file that holds such keys.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Top,
    Device(Kind),
    Link,
    Network,
    Routing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueType {
    Text,
    Flag,
    FlagOrUnknown,
    Choice(&'static [&'static str]),
    /// A whole number from the given least value.
    Count(u32),
    Amount,
    Fraction,
    Ratio,
    /// A bandwidth with a direction, kept one-way.
    LinkRate,
    /// A network's data rate or the name of one, such as `NDR`.
    PortRate,
    /// A bandwidth without a direction.
    PoolRate,
    /// A drive's rate, which is one-way whether it says so or not.
    ReadRate,
    Size,
    Latency,
    Power,
    Pcie,
    Link,
    Memory,
    NvLinkGeneration,
    Address,
}

struct Entry {
    name: &'static str,
    value: ValueType,
    tables: &'static [Table],
    doc: &'static str,
}

const CPU: Table = Table::Device(Kind::Cpu);
const GPU: Table = Table::Device(Kind::Gpu);
const PCIE_SWITCH: Table = Table::Device(Kind::PcieSwitch);
const NVSWITCH: Table = Table::Device(Kind::NvSwitch);
const NET_SWITCH: Table = Table::Device(Kind::NetworkSwitch);
const NIC: Table = Table::Device(Kind::Nic);
const NVME: Table = Table::Device(Kind::Nvme);
const DEVICES: &[Table] = &[CPU, GPU, PCIE_SWITCH, NVSWITCH, NET_SWITCH, NIC, NVME];
const TOP: Table = Table::Top;
const LINK: Table = Table::Link;
const NETWORK: Table = Table::Network;

macro_rules! keys {
    ($($variant:ident $name:literal, $value:expr, $tables:expr, $doc:literal;)+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Key { $($variant),+ }

        const KEYS: &[Key] = &[$(Key::$variant),+];
        const ENTRIES: &[Entry] = {
            use ValueType::*;
            &[$(Entry { name: $name, value: $value, tables: $tables, doc: $doc }),+]
        };
    };
}

keys! {
    Name "name", Text, &[TOP], "What reports call the system.";
    Description "description", Text, &[TOP], "One line about it.";
    Source "source", Text, &[TOP], "Where the description comes from.";
    Currency "currency", Text, &[TOP], "The unit of every price.";
    Total "price", Amount, &[TOP], "The total price; without it, the sum of the devices' prices.";
    WallPower "wall_power", Power, &[TOP, NET_SWITCH], "The most that it draws at the wall, a switch with its optics: `10.2 kW`.";
    RackUnits "rack_units", Count(1), &[TOP, NET_SWITCH], "Its height in a rack.";
    Part "part", Text, DEVICES, "A catalog entry (`topo list parts`). Keys beside it override the part's.";
    Pcie "pcie", Pcie, &[CPU, GPU, PCIE_SWITCH, NIC, NVME], "What the device supports: `PCIe 5.0` or `PCIe 5.0 x8`.";
    Lanes "lanes", Count(1), &[CPU, PCIE_SWITCH, NIC], "PCIe lanes, uplinks included. A NIC that has them is a PCIe switch too: GPUs and drives may hang off it.";
    Cores "cores", Count(1), &[CPU], "Cores of one socket.";
    Memory "memory", Size, &[CPU, GPU], "Memory of each device: `512 GB`.";
    MemoryType "memory_type", Memory, &[CPU, GPU], "One channel or stack: `DDR5-4800`, `HBM3e 8 GT/s`.";
    Channels "channels", Count(1), &[CPU], "Memory channels that hold a module.";
    Stacks "stacks", Count(1), &[GPU], "HBM stacks, or 32-bit GDDR chips.";
    MemoryBandwidth "memory_bandwidth", PoolRate, &[CPU, GPU], "One pool for reads and writes; replaces the figure from `memory_type`.";
    MemoryEfficiency "memory_efficiency", Fraction, &[CPU, GPU], "Expected ÷ nominal for the memory; replaces the catalog's.";
    PeerReach "p2p", Choice(PeerReach::NAMES), &[CPU], "Between which devices the CPU forwards peer traffic; `all` by default.";
    PeerBandwidth "p2p_bandwidth", LinkRate, &[CPU], "Caps the expected rate of each peer flow through this CPU.";
    Vendor "vendor", Choice(&["intel", "amd", "ibm", "nvidia"]), &[CPU, GPU], "For a CPU, it \
        decides NCCL's default routes and whether socket links take PCIe lanes. For a GPU, it \
        decides which tools the reports suggest.";
    NvLink "nvlink", NvLinkGeneration, &[GPU, NVSWITCH], "NVLink generation.";
    NvLinks "nvlinks", Count(0), &[GPU], "How many NVLinks the GPU has.";
    NvLinkBandwidth "nvlink_bandwidth", LinkRate, &[GPU], "The rate of one NVLink, where it is below its generation's.";
    Xgmi "xgmi", Link, &[GPU], "The GPU's Infinity Fabric links: `xGMI 32 GT/s x7`.";
    Bridged "bridged", Flag, &[GPU], "The scale-up links need an optional bridge, so having none is normal.";
    C2c "c2c", Flag, &[GPU], "The GPU is always joined to its CPU by NVLink-C2C, whatever a capture shows.";
    UnifiedMemory "unified_memory", Flag, &[GPU], "The CPU that C2C or xGMI joins it to has no memory of its own, and shares the GPU's.";
    Fabric "fabric", Choice(&["known", "unknown"]), &[GPU], "`unknown`: the capture did not show the GPU's NVLink or xGMI wiring.";
    BoardSwitches "board_switches", Count(1), &[GPU], "How many NVSwitches a capture lists on the PCIe bus, where it does not show their links.";
    Peer "p2p", Flag, &[GPU], "Whether the GPU does PCIe peer-to-peer; true by default.";
    PeerGroup "p2p_group", Count(0), &[GPU], "GPUs of different groups do no PCIe peer-to-peer with each other.";
    GpuDirect "gpudirect", Flag, &[GPU, NIC], "Whether NICs and drives reach the GPU's memory directly, or the NIC any GPU's; true by default.";
    CopyBandwidth "copy_bandwidth", LinkRate, &[GPU], "Caps the expected rate of a copy out of this GPU.";
    CollectiveBandwidth "collective_bandwidth", PoolRate, &[GPU], "Caps the expected bus bandwidth of a collective.";
    Bf16Peak "bf16_tflops", Amount, &[GPU], "The peak for dense matrices in BF16 or FP16, in TFLOPS: half of what a datasheet gives with sparsity.";
    Fp8Peak "fp8_tflops", Amount, &[GPU], "The same in FP8. Without it, FP8 weights are multiplied in BF16.";
    Fp4Peak "fp4_tflops", Amount, &[GPU], "The same in FP4.";
    Sustained "sustained", Fraction, &[GPU], "The best measured matrix product ÷ the peak; 0.8 by default.";
    Latency "latency", Latency, &[PCIE_SWITCH], "Transit time: `115 ns`.";
    Acs "acs", FlagOrUnknown, &[PCIE_SWITCH], "True: peer traffic is redirected to the CPU. `\"unknown\"`: a capture did not show it.";
    Ports "ports", Count(1), &[NVSWITCH, NET_SWITCH, NIC], "How many ports; a NIC has 1 by default.";
    Cages "cages", Count(1), &[NET_SWITCH, NIC], "How many transceivers it takes; by default one for each port.";
    SharedCage "cards_per_cage", Count(1), &[NIC], "How many such cards share a transceiver; 1 by default.";
    MostSplit "max_split", Count(1), &[NET_SWITCH], "Into how many slower ports each port can be split.";
    PortsDown "ports_down", Count(0), &[NIC], "How many of the ports that no link names are down.";
    Speed "speed", PortRate, &[NVSWITCH, NET_SWITCH, NIC, NETWORK], "The rate of one port: `400 Gbps`, `NDR`. A port runs at the slower of its two ends.";
    SpeedAssumed "speed_assumed", Flag, &[NIC], "A capture did not show the ports' rate, so `speed` is only what the card could do.";
    Sharp "sharp", Flag, &[NVSWITCH, NET_SWITCH], "Whether the switch can reduce (NVLS, SHARP).";
    CardBandwidth "bandwidth", LinkRate, &[NIC], "The cap on all ports together. A `speed` above the part's lifts it.";
    Slots "slots", Count(1), &[NIC], "How many PCIe slots the card is in; 1 by default.";
    Soldered "soldered", Flag, &[NIC], "The NIC is part of the board, so `advise` and `size` neither swap nor move it.";
    Role "role", Choice(Role::NAMES), &[NIC], "What the NIC is for; `compute` by default.";
    Protocol "protocol", Choice(Protocol::NAMES), &[NIC], "The transport of collectives: `infiniband`, `roce`, `efa`, `slingshot`, `tcpx`, `tcpxo`, or `ethernet` for plain TCP.";
    Carries "carries", Choice(&["infiniband", "ethernet"]), &[NET_SWITCH], "The kind of network that the switch is for, which its NICs must speak.";
    Mtu "mtu", Count(256), &[NIC], "Bytes in a packet; jumbo frames by default.";
    Interfaces "interfaces", Text, &[NIC], "The ports' names in the operating system: `mlx5_0,mlx5_1`.";
    ReadBandwidth "read_bandwidth", ReadRate, &[NVME], "Sequential read rate: `7 GB/s`.";
    Capacity "capacity", Size, &[NVME], "Size of the drive. Unlike memory it is decimal, unless it is written `GiB`.";
    Type "type", Link, &[LINK], "The slot or cable: `PCIe 5.0 x16`, `NVLink 4`, `UPI 16 GT/s`, `NDR`.";
    Count "count", Count(1), &[LINK], "Parallel links, which add up. Not for PCIe.";
    Down "down", Count(0), &[LINK], "How many of those links are down.";
    LinkBandwidth "bandwidth", LinkRate, &[LINK], "The rate of each link; replaces the type's.";
    Trained "trained", Link, &[LINK], "What the link was found running at; figures use it.";
    TrainedBandwidth "trained_bandwidth", LinkRate, &[LINK], "The rate that the slowest of the links was found running at; figures use it for all.";
    Idle "idle", Link, &[LINK], "What an idle GPU had lowered the link to; figures do not use it.";
    Numa "numa", Count(0), &[LINK], "Towards a CPU: the NUMA node. By default a socket is one node.";
    Bridge "bridge", Text, &[LINK], "Towards a CPU: the host bridge. By default each link has its own.";
    Efficiency "efficiency", Fraction, &[NIC, LINK], "Expected ÷ nominal; replaces the catalog's.";
    Price "price", Amount, DEVICES, "Price of each device.";
    Power "power", Power, DEVICES, "Power of each device: `700 W`.";
    Address "address", Address, DEVICES, "PCI address: `0000:17:00.0`. A range of devices takes a list.";
    Assumed "assumed", Flag, &[CPU, GPU, PCIE_SWITCH, NVSWITCH, NET_SWITCH, NIC, NVME, LINK], "Not shown by the capture: reports mark what rests on it, and `check` calls that unknown.";
    Unlisted "unlisted", FlagOrUnknown, &[GPU, NIC], "True: a capture has it on the bus, but its driver does not list it. `\"unknown\"`: that holds for it or for another like it.";
    Announced "announced", Flag, DEVICES, "Not on sale yet, so its figures are the maker's plans; reports note it.";
    Captured "captured", Flag, &[TOP], "Read from a real machine, so a key that is left out is unknown.";
    Virtual "virtual", Flag, &[TOP], "A virtual machine, whose PCIe tree may not be the physical one.";
    Partial "partial", Flag, &[TOP], "The capture may leave out NICs and drives, so their counts are lower bounds.";
    Truncated "truncated", Flag, &[TOP], "Imported from a fabric dump that was cut short, so `check` does not pass it.";
    GpuToGpu "gpu_to_gpu", Choice(&["auto", "pcie", "host", "network"]), &[Table::Routing], "The transport between GPUs of a node; `auto` takes the first that is available.";
    Layout "layout", Choice(Layout::NAMES), &[NETWORK], "How free compute ports are wired; `ideal` by default.";
    Switch "switch", Text, &[NETWORK], "The network switch part of a `fat-tree` or `rail` layout.";
    Oversubscription "oversubscription", Ratio, &[NETWORK], "A leaf's downlinks ÷ its uplinks; 1 by default.";
    Split "split", Count(1), &[NETWORK], "Into how many slower ports each port of the switch is split; by default as many as the NICs' speed and its `max_split` allow.";
    Planes "planes", Count(1), &[NETWORK], "Separate networks that each NIC's ports are spread \
        over; 1 by default.";
}

impl Key {
    fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.entry().name
    }

    pub fn value_type(self) -> ValueType {
        self.entry().value
    }

    pub fn doc(self) -> &'static str {
        self.entry().doc
    }

    pub fn of(table: Table) -> impl Iterator<Item = Self> {
        KEYS.iter()
            .copied()
            .filter(move |key| key.entry().tables.contains(&table))
    }

    pub fn find(table: Table, name: &str) -> Option<Self> {
        Self::of(table).find(|key| key.name() == name)
    }

    /// As [`Key::find`], with a suggestion drawn also from the table's `other` keys.
    pub fn parse(table: Table, name: &str, other: &[&'static str]) -> Result<Self, BadValue> {
        Self::find(table, name).ok_or_else(|| {
            BadValue::unknown(
                "key",
                name,
                Self::of(table).map(Self::name).chain(other.iter().copied()),
            )
        })
    }

    /// Whether the key only names, counts or prices a thing, so that no bandwidth depends on it.
    pub fn is_label(self) -> bool {
        use Key::*;
        let is_for_buyers = matches!(
            self,
            Price | Power | WallPower | RackUnits | Cages | SharedCage | MostSplit | Carries
        );
        is_for_buyers || matches!(self, Soldered | Address | Interfaces | BoardSwitches)
    }
}
