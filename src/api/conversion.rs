//! What a datasheet figure means.

use crate::analysis::question::convert::{
    self,
    Conversion::{Link, Memory},
};
use crate::input::Error;
use crate::report::json;
use crate::units::Figure;

/// Reads a rate or a standard: `600 GB/s bidirectional`, `PCIe 5.0 x16` or `DDR5-4800`.
///
/// ```
/// let nvlink = topo::convert("NVLink 4 x18")?;
/// assert_eq!(nvlink.one_way().unwrap().nominal.gb_per_s(), 450.0);
/// # Ok::<(), topo::Error>(())
/// ```
///
/// # Errors
/// If it is neither, or leaves its direction open.
pub fn convert(text: &str) -> Result<Conversion, Error> {
    Ok(Conversion(convert::convert(text)?))
}

/// The rates of a link or of a memory.
#[derive(Debug, Clone)]
pub struct Conversion(convert::Conversion);

impl Conversion {
    /// `None` for a memory.
    pub fn one_way(&self) -> Option<Figure> {
        let Link(link) = &self.0 else { return None };
        Some(link.one_way)
    }

    /// Two opposite transfers at once, summed. `None` for a memory.
    pub fn bidirectional(&self) -> Option<Figure> {
        let Link(link) = &self.0 else { return None };
        Some(link.bidirectional)
    }

    /// Of one channel or stack of memory, for reads and writes together. `None` for a link.
    pub fn shared(&self) -> Option<Figure> {
        let Memory(memory) = &self.0 else { return None };
        Some(memory.shared)
    }

    /// What `topo convert --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::convert::Conversion::from(&self.0))
    }
}
