//! One reader for each format of dump.

mod cable_list;
mod iblinkinfo;
mod ibnetdiscover;
mod ibnetdiscover_ports;
mod lldp;
mod scan;
mod slurm;

use super::draft::Draft;
use crate::input::Problem;
use crate::model::fabric::DumpFormat;

pub const EXPECTED: &str = "expected the output of `ibnetdiscover`, `iblinkinfo` or `lldpcli show \
    neighbors`, Slurm's topology.conf, or a CSV with StartDevice, StartPort, EndDevice and EndPort";

pub struct Reader {
    pub format: DumpFormat,
    /// Whether a trimmed line can only be of this format.
    is_own: fn(&str) -> bool,
    pub read: fn(&mut Draft) -> Result<(), Problem>,
}

const READERS: &[Reader] = &[
    ibnetdiscover::READER,
    ibnetdiscover_ports::READER,
    iblinkinfo::READER,
    slurm::READER,
    lldp::READER,
    cable_list::READER,
];

/// The first line that a reader knows decides.
pub fn reader_of(text: &str) -> Option<&'static Reader> {
    let mut lines = text.lines().map(str::trim);
    lines.find_map(|line| READERS.iter().find(|reader| (reader.is_own)(line)))
}
