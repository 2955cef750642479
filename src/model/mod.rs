//! Hardware as plain data: devices, links, and the clusters made of them. No I/O.

mod address;
mod article;
mod cable;
mod cable_index;
mod device;
mod device_ref;
mod dumped;
pub mod fabric;
pub mod fabric_shape;
mod fold;
mod gaps;
mod graph;
mod indexes;
mod key;
mod link;
mod operation;
pub mod parallel;
mod place;
pub mod refine;
mod region;
pub mod sameness;
mod settings;
mod slip;
mod standard;
mod system;
pub mod transformer;
mod vocabulary;
pub mod workload;

pub use address::PciAddress;
pub use article::{Article, ArticleKind, LackOfPower, PowerDoubt, Prices};
pub use cable::{Cable, End, NodeId};
pub use device::{Cpu, Device, Gpu, Hardware, Memory, Nic, Nvme, PcieSwitch, Sort, Switch};
pub use device_ref::DeviceRef;
pub use dumped::Dumped;
pub use fold::Scope;
pub use gaps::Gap;
pub use graph::{DeviceId, Graph, LinkId};
pub use indexes::{Indexes, NodeClass};
pub use key::{Key, Table, ValueType};
pub use link::{Link, LinkGrade, LinkLayer};
pub use operation::{Algorithm, Operation};
pub use place::{Place, Source};
pub use settings::{Settings, Value};
pub use slip::{Slip, SlipKind};
pub use standard::{Family, LinkStandard, LinkType, MemoryStandard, MemoryType, PcieSupport};
pub use system::{
    Failed, Header, NetworkSummary, Node, NodeKind, SwitchShape, System, Tier, Waiver,
};
pub use transformer::Transformer;
pub(crate) use vocabulary::named_enum;
pub use vocabulary::{Kind, Layout, Named, PathClass, PeerReach, Protocol, Role, Transport};
