//! Commands that bring a machine in, or write one out.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::{CaptureHints, Hosts, Subject};
use crate::cli::output::{Destination, warn};
use crate::input::capture::Imported;
use crate::input::{Error, import};
use crate::model::named_enum;
use crate::report::{nccl_xml, slurm};
use crate::units::{BadValue, names};

/// Turn what a machine or a fabric printed into a TOML file; several captures of one machine merge
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo import matrix.txt --gpu h100-sxm
  topo import lspci.txt matrix.txt ibstat.txt -o node.toml
  sudo lspci -vvv | topo import -
  topo import ibnetdiscover.txt --hosts dgx-h100 -o cluster.toml")]
pub struct Import {
    /// Files, a folder of one machine's captures, or - for standard input
    #[arg(value_name = "CAPTURE", required = true)]
    captures: Vec<PathBuf>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    hints: CaptureHints,
    #[command(flatten)]
    hosts: Hosts,
}

impl Import {
    pub fn run(self) -> Result<Status> {
        let imported = import::paths(&self.captures, &self.hints.hints(), self.hosts.rules())?;
        write(&imported, &self.destination)
    }
}

/// Describe this Linux machine as a TOML file; needs no root and changes nothing
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo discover | topo analyze -
  topo discover -o node.toml
  topo discover --root ./sosreport")]
#[command(mut_arg("from", |format| format.hide(true)))]
pub struct Discover {
    /// Read a copied sysfs tree, and ask no GPU tool
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// How long to wait for nvidia-smi, amd-smi or rocm-smi, which hang on sick GPUs
    #[arg(long, value_name = "SECONDS", default_value_t = 15)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    hints: CaptureHints,
}

impl Discover {
    pub fn run(self) -> Result<Status> {
        let timeout = Duration::from_secs(self.timeout);
        let imported = import::this_machine(self.root.as_deref(), timeout, &self.hints.hints())?;
        write(&imported, &self.destination)
    }
}

fn write(imported: &Imported, destination: &Destination) -> Result<Status> {
    for conflict in &imported.conflicts {
        warn(conflict);
    }
    destination.write(&imported.toml)
}

named_enum!(ExportFormat, "format" { NcclXml = "nccl-xml", Slurm = "slurm" });

/// Write a system for another tool: an NCCL_TOPO_FILE, or Slurm's topology.conf
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo export node.toml --format nccl-xml -o topo.xml
  topo export hgx-h100 --set gpu0.address=0001:00:00.0
  topo export fabric.txt --format slurm -o topology.conf")]
pub struct Export {
    /// What to write
    #[arg(long, value_parser = one_of::<ExportFormat>(), ignore_case = true)]
    #[arg(default_value = "nccl-xml")]
    format: ExportFormat,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    subject: Subject,
}

impl Export {
    pub fn run(self) -> Result<Status> {
        match self.format {
            ExportFormat::NcclXml => self.write_nccl_xml(),
            ExportFormat::Slurm => self.write_slurm(),
        }
    }

    fn write_slurm(&self) -> Result<Status> {
        let system = self.subject.system_or_bare_fabric()?;
        let text = slurm::topology_conf(&system)?;
        if let Some(warning) = slurm::warning(&system) {
            warn(&warning);
        }
        self.destination.write(&text)
    }

    fn write_nccl_xml(&self) -> Result<Status> {
        let system = self.subject.system_or_bare_fabric()?;
        if system.is_a_bare_fabric() {
            let name = &self.subject.name;
            let error = BadValue::new(format!(
                "`{name}` is a fabric dump, which has no PCIe tree to write for NCCL"
            ));
            let help = "--format slurm writes its topology.conf; for NCCL, export one of its hosts";
            return Err(Error::from(error.help(help)).into());
        }
        let export = nccl_xml::export(&system)?;
        if !export.invented.is_empty() {
            warn(&format!(
                "the bus ids of {} are made up, and NCCL matches devices by bus id: give \
                 each an `address` as the machine shows it",
                names::summary(&export.invented)
            ));
        }
        if !export.taken_for_functions.is_empty() {
            warn(&format!(
                "run with NCCL_IB_MERGE_VFS=0: otherwise NCCL looks {} up under device number 00, \
                 and does not find them in this file",
                names::summary(&export.taken_for_functions)
            ));
        }
        self.destination.write(&export.xml)
    }
}
