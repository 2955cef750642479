//! Reads the attributes of hwloc's `<object>` elements.

use roxmltree::Node;

use crate::input::capture::xml::children;
use crate::model::PciAddress;

const MOST_WORDS_IN_A_SET: u32 = 128;

pub fn has_type(object: Node, name: &str) -> bool {
    object.attribute("type") == Some(name)
}

/// The value of an <info name="…" value="…"/>.
pub fn info<'a>(object: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let info = children(object, "info").find(|info| info.attribute("name") == Some(name))?;
    info.attribute("value").map(str::trim)
}

pub fn address(object: Node) -> Option<PciAddress> {
    object.attribute("pci_busid")?.parse().ok()
}

/// The members of a set, in rising order. It is written as 32-bit words, the highest first.
pub fn set_members(object: Node, attribute: &str) -> Vec<u32> {
    let words = object.attribute(attribute).unwrap_or_default().rsplit(',');
    let mut members = Vec::new();
    for (position, word) in (0..MOST_WORDS_IN_A_SET).zip(words) {
        let word = u32::from_str_radix(word.trim_start_matches("0x"), 16).unwrap_or(0);
        for bit in 0..u32::BITS {
            if word & (1 << bit) != 0 {
                members.push(position * u32::BITS + bit);
            }
        }
    }
    members
}
