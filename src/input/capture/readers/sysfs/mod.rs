//! Linux's sysfs, live or copied. It only reads, and needs root only to see ACS.

mod files;
mod function;
mod sockets;

use std::path::{Path, PathBuf};

use files::{address, entries, name, text};

use crate::catalog::recognition;
use crate::input::capture::machine::Machine;
use crate::input::capture::pci::PciTree;
use crate::input::limits;
use crate::model::Kind;
use crate::units::BadValue;

/// `root` is `/`, a copy of it, or a copy of `/sys` itself.
pub fn read(root: &Path) -> Result<Machine, BadValue> {
    let sys = find_sys(root)?;
    let mut tree = PciTree::default();
    for folder in function_folders(&sys)? {
        if let Some(address) = address(&folder) {
            tree.functions.insert(address, function::read(&folder));
        }
    }
    let cpuinfo = text(root, "proc/cpuinfo").unwrap_or_default();
    let cpu_model = field(&cpuinfo, "model name").or(field(&cpuinfo, "cpu"));
    let mut machine = Machine {
        origin: "sysfs".to_owned(),
        is_complete: true,
        driver_lists: &[Kind::Nic],
        sockets: sockets::read(&sys.join("devices/system")),
        cpu_model: cpu_model.map(str::to_owned),
        ..tree.into_machine()
    };
    machine.is_virtual |= is_a_guest(&sys, &cpuinfo);
    Ok(machine)
}

fn find_sys(root: &Path) -> Result<PathBuf, BadValue> {
    for sys in [root.join("sys"), root.to_owned()] {
        if sys.join("devices").is_dir() || sys.join("bus/pci").is_dir() {
            return Ok(sys);
        }
    }
    Err(
        BadValue::new(format!("`{}` holds no sysfs tree", root.display()))
            .help("it should have sys/devices or devices; `discover` works on Linux"),
    )
}

/// The tree is the folders' nesting. The bus's links also lead to devices that are elsewhere, as
/// under Hyper-V, so most functions are listed twice.
fn function_folders(sys: &Path) -> Result<Vec<PathBuf>, BadValue> {
    let links = entries(&sys.join("bus/pci/devices"));
    let mut folders: Vec<PathBuf> = links
        .iter()
        .filter_map(|link| link.canonicalize().ok())
        .collect();
    let mut to_visit = entries(&sys.join("devices"));
    to_visit.retain(|path| name(path).starts_with("pci"));
    while let Some(folder) = to_visit.pop() {
        for below in entries(&folder) {
            if address(&below).is_some() && !below.is_symlink() {
                folders.push(below.clone());
                to_visit.push(below);
            }
        }
        limits::PCI_FUNCTIONS.check(folders.len() / 2)?;
    }
    Ok(folders)
}

fn is_a_guest(sys: &Path, cpuinfo: &str) -> bool {
    let flags = field(cpuinfo, "flags").unwrap_or_default();
    let vendor = text(sys, "class/dmi/id/sys_vendor");
    flags.split(' ').any(|flag| flag == "hypervisor")
        || vendor.is_some_and(|vendor| recognition::names_a_hypervisor(&vendor))
}

/// As it is for the first core.
fn field<'a>(cpuinfo: &'a str, label: &str) -> Option<&'a str> {
    let (_, value) = cpuinfo
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim() == label)?;
    Some(value.trim())
}
