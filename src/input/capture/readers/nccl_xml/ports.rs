//! The `<net>` elements, which are NICs' ports.

use roxmltree::Node;

use crate::catalog::recognition;
use crate::input::capture::unit::Port;
use crate::input::capture::xml::{children, number};
use crate::input::limits;
use crate::model::{Kind, Protocol};
use crate::units::Bandwidth;

const INFINIBAND_CLASS: &str = "0x0207";
/// NCCL adds it to the name of the RDMA device.
const DATA_DIRECT_SUFFIX: &str = "_dma";
const MOST_MEGABITS: f64 = 1e7;
/// What NCCL writes for an interface that does not report a speed.
const DEFAULT_SPEED: Bandwidth = Bandwidth::from_gb_per_s(10.0 / 8.0);

pub fn of_card(pci: Node, kind: Kind) -> Vec<Port> {
    let mut ports = ports_below(pci);
    // A card's RDMA device and its network interface are the same port twice.
    if ports.iter().any(is_rdma_device) {
        ports.retain(is_rdma_device);
    }
    if kind == Kind::Nic && ports.is_empty() {
        ports.push(Port::default());
    }
    let class = pci.attribute("class").unwrap_or_default().to_lowercase();
    if class.starts_with(INFINIBAND_CLASS) {
        for port in &mut ports {
            port.protocol = Some(Protocol::InfiniBand);
        }
    }
    ports
}

/// Interfaces on no PCI device are bridges and tunnels, but on Hyper-V also the one real NIC.
pub fn without_a_card(cpu: Node) -> Vec<Port> {
    let mut ports = ports_below(cpu);
    ports.retain(|port| {
        let is_named_as_real = ["eth", "en", "ib"].iter().any(|stem| is_named(port, stem));
        (is_named_as_real || is_rdma_device(port)) && port.speed > Some(DEFAULT_SPEED)
    });
    ports
}

/// The ports' names, where this <pci> is a NIC's own link to a GPU. Its link to the CPU may be
/// listed too, with the same ports.
pub fn data_direct_names<'a>(pci: Node<'a, '_>) -> impl Iterator<Item = &'a str> {
    let names = nets_below(pci).filter_map(|net| net.attribute("name"));
    names.filter_map(|name| name.strip_suffix(DATA_DIRECT_SUFFIX))
}

fn nets_below<'a, 'i>(node: Node<'a, 'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    children(node, "nic").flat_map(|nic| children(nic, "net"))
}

fn ports_below(node: Node) -> Vec<Port> {
    nets_below(node).flat_map(ports_of).collect()
}

/// Ports that NCCL has fused are one <net> named `mlx5_0+mlx5_1`, with the sum of their speeds.
fn ports_of(net: Node) -> Vec<Port> {
    let names: Vec<Option<&str>> = match net.attribute("name") {
        Some(names) => names
            .split('+')
            .take(limits::PORTS.most)
            .map(Some)
            .collect(),
        None => vec![None],
    };
    let port = |name: &Option<&str>| Port {
        name: name.map(|name| name.trim_end_matches(DATA_DIRECT_SUFFIX).to_owned()),
        speed: speed(net).map(|speed| speed / names.len() as f64),
        gpudirect: number::<u8>(net, "gdr").map(|gdr| gdr != 0),
        ..Port::default()
    };
    names.iter().map(port).collect()
}

fn is_rdma_device(port: &Port) -> bool {
    port.name.as_deref().is_some_and(recognition::is_rdma_name)
}

fn is_named(port: &Port, stem: &str) -> bool {
    port.name
        .as_ref()
        .is_some_and(|name| name.starts_with(stem))
}

/// In Mb/s, though one provider writes kb/s.
fn speed(net: Node) -> Option<Bandwidth> {
    let mut megabits: f64 = number(net, "speed")?;
    if megabits > MOST_MEGABITS {
        megabits /= 1e3;
    }
    if !(1.0..=MOST_MEGABITS).contains(&megabits) {
        return None;
    }
    Some(Bandwidth::from_gbit_per_s(megabits / 1e3))
}
