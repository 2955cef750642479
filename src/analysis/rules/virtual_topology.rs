//! PCIe trees that are not the physical ones.

use super::{Hit, Level, Node, Rule};

pub const RULE: Rule = Rule {
    name: "virtual-topology",
    level: Level::Note,
    what: "The PCIe tree or its speeds are a hypervisor's invention, or were written by hand.",
    why: "A guest sees a flat bus or emulated switches, so nothing that rests on PCIe is known, \
        and NCCL cannot tell which NIC is near which GPU. NVLink figures still hold.",
    fix: "Capture the host, or take the provider's topology file. `topo export --format nccl-xml` \
        writes one for the guest from a description of the real layout.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    if !node.system.header.is_virtual {
        return Vec::new();
    }
    let problem = "the PCIe tree or its speeds look made up, as in a virtual machine, so the PCIe \
        figures cannot be trusted";
    vec![Hit::on(
        node.gpus(),
        problem,
        "Capture the host for the physical layout.",
    )]
}
