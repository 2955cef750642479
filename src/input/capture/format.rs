//! The formats of captures: which of them a text is in, and which reader reads each.

use std::sync::Arc;

use itertools::Itertools;

use super::machine::Machine;
use super::pci::PciTree;
use super::readers::{
    amd_smi, hwloc_xml, ibstat, ibstatus, ibv_devinfo, lspci, nccl_xml, nvlink_status, rocm_smi,
    smi_p2p, smi_table, smi_topo, smi_xml,
};
use super::xml::find_document;
use crate::input::Problem;
use crate::model::{Kind, Named, Source, named_enum};
use crate::units::BadValue;

named_enum!(Format, "format" {
    SmiTopo = "nvidia-smi-topo",
    NcclXml = "nccl-xml",
    HwlocXml = "hwloc-xml",
    Lspci = "lspci",
    RocmSmi = "rocm-smi",
    NvlinkStatus = "nvlink-status",
    SmiXml = "nvidia-smi-xml",
    Ibstat = "ibstat",
    Ibstatus = "ibstatus",
    IbvDevinfo = "ibv-devinfo",
    AmdSmi = "amd-smi",
    SmiP2p = "nvidia-smi-p2p",
    SmiTable = "nvidia-smi",
});

struct Reader {
    /// What the format is called in messages.
    title: &'static str,
    sign: Sign,
    read: Read,
}

/// What a format is told by.
enum Sign {
    RootElement(&'static str),
    Lines(fn(&str) -> bool),
}

enum Read {
    Machine(fn(&Arc<Source>) -> Result<Machine, Problem>),
    /// Lines that add to one listing of PCI functions: one file has the tree, another the names.
    Listing(fn(&Arc<Source>, &mut PciTree) -> Result<(), Problem>),
}

impl Format {
    fn reader(self) -> Reader {
        match self {
            Self::SmiTopo => Reader {
                title: "`nvidia-smi topo -m`",
                sign: Sign::Lines(smi_topo::is_in),
                read: Read::Machine(smi_topo::read),
            },
            Self::NcclXml => Reader {
                title: "NCCL and RCCL topology XML",
                sign: Sign::RootElement(nccl_xml::ROOT),
                read: Read::Machine(nccl_xml::read),
            },
            Self::HwlocXml => Reader {
                title: "hwloc XML",
                sign: Sign::RootElement(hwloc_xml::ROOT),
                read: Read::Machine(hwloc_xml::read),
            },
            Self::Lspci => Reader {
                title: "`lspci` (-vvv, -tv, or -t with -nn)",
                sign: Sign::Lines(lspci::is_in),
                read: Read::Listing(lspci::read),
            },
            Self::RocmSmi => Reader {
                title: "`rocm-smi --showtopo`",
                sign: Sign::Lines(rocm_smi::is_in),
                read: Read::Machine(rocm_smi::read),
            },
            Self::NvlinkStatus => Reader {
                title: "`nvidia-smi nvlink -s`",
                sign: Sign::Lines(nvlink_status::is_in),
                read: Read::Machine(nvlink_status::read),
            },
            Self::SmiXml => Reader {
                title: "`nvidia-smi -q -x`",
                sign: Sign::RootElement(smi_xml::ROOT),
                read: Read::Machine(smi_xml::read),
            },
            Self::Ibstat => Reader {
                title: "`ibstat`",
                sign: Sign::Lines(ibstat::is_in),
                read: Read::Machine(ibstat::read),
            },
            Self::Ibstatus => Reader {
                title: "`ibstatus`",
                sign: Sign::Lines(ibstatus::is_in),
                read: Read::Machine(ibstatus::read),
            },
            Self::IbvDevinfo => Reader {
                title: "`ibv_devinfo`",
                sign: Sign::Lines(ibv_devinfo::is_in),
                read: Read::Machine(ibv_devinfo::read),
            },
            Self::AmdSmi => Reader {
                title: "`amd-smi topology`",
                sign: Sign::Lines(amd_smi::is_in),
                read: Read::Machine(amd_smi::read),
            },
            Self::SmiP2p => Reader {
                title: "`nvidia-smi topo -p2p`",
                sign: Sign::Lines(smi_p2p::is_in),
                read: Read::Machine(smi_p2p::read),
            },
            Self::SmiTable => Reader {
                title: "`nvidia-smi`",
                sign: Sign::Lines(smi_table::is_in),
                read: Read::Machine(smi_table::read),
            },
        }
    }

    fn driver_lists(self) -> &'static [Kind] {
        match self {
            Self::SmiTopo => &[Kind::Gpu, Kind::Nic],
            Self::SmiTable | Self::SmiXml | Self::SmiP2p | Self::NvlinkStatus => &[Kind::Gpu],
            Self::AmdSmi | Self::RocmSmi => &[Kind::Gpu],
            Self::Ibstat | Self::Ibstatus | Self::IbvDevinfo | Self::HwlocXml => &[Kind::Nic],
            Self::NcclXml | Self::Lspci => &[],
        }
    }

    pub(super) fn is_in(self, text: &str) -> bool {
        match self.reader().sign {
            Sign::RootElement(root) => find_document(text, root).is_some(),
            Sign::Lines(is_in) => is_in(text),
        }
    }

    /// One paste may hold the output of several commands. Nothing is looked for inside an XML
    /// document, which saves scanning it.
    pub fn all_in(text: &str) -> Vec<Self> {
        let mut found = Vec::new();
        let mut pieces = vec![text];
        for &format in Self::ALL {
            if let Sign::RootElement(root) = format.reader().sign
                && cut_out_document(&mut pieces, root)
            {
                found.push(format);
            }
        }
        for &format in Self::ALL {
            if let Sign::Lines(is_in) = format.reader().sign
                && pieces.iter().any(|piece| is_in(piece))
            {
                found.push(format);
            }
        }
        found
    }
}

/// Leaves what is before and after the first such document, and returns whether there was one.
fn cut_out_document(pieces: &mut Vec<&str>, root: &str) -> bool {
    for position in 0..pieces.len() {
        let piece = pieces[position];
        if let Some(span) = find_document(piece, root) {
            pieces[position] = &piece[..span.start];
            pieces.push(&piece[span.end..]);
            return true;
        }
    }
    false
}

impl Reader {
    fn has_two_documents(&self, text: &str) -> bool {
        let Sign::RootElement(root) = self.sign else {
            return false;
        };
        find_document(text, root)
            .is_some_and(|first| find_document(&text[first.end..], root).is_some())
    }
}

pub fn unknown_format(source: &Source) -> BadValue {
    let titles = Format::ALL
        .iter()
        .map(|format| format.reader().title)
        .join(", ");
    BadValue::new(format!("`{}` is in no format that topo knows", source.name))
        .help(format!("topo reads its own TOML files, {titles}"))
}

/// A machine for each format in each source. `told` takes the place of detection.
pub fn read_all(sources: &[Arc<Source>], told: Option<Format>) -> Result<Vec<Machine>, Problem> {
    let mut machines = Vec::new();
    let mut listing: Option<PciTree> = None;
    for source in sources {
        let formats = match told {
            Some(format) => vec![format],
            None => Format::all_in(&source.text),
        };
        if formats.is_empty() {
            return Err(unknown_format(source).at(None));
        }
        for format in formats {
            let reader = format.reader();
            match reader.read {
                Read::Machine(read) => {
                    let mut machine = read(source)?;
                    machine.origin = reader.title.replace('`', "");
                    machine.driver_lists = format.driver_lists();
                    if reader.has_two_documents(&source.text) {
                        let conflict = format!(
                            "`{}` holds {} twice, of which the first is used",
                            source.name, machine.origin
                        );
                        machine.conflicts.push(conflict);
                    }
                    machines.push(machine);
                }
                Read::Listing(read) => read(source, listing.get_or_insert_default())?,
            }
        }
    }
    if let Some(listing) = listing {
        machines.push(Machine {
            origin: "lspci".to_owned(),
            ..listing.into_machine()
        });
    }
    Ok(machines)
}
