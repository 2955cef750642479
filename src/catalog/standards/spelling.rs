//! Reads the many ways in which people name a link or a memory.

use super::{
    MAX_PARALLEL_LINKS, PCIE_WIDTHS, generation, links, memories, pcie_at, single, unrated,
};
use crate::model::{Family, LinkStandard, LinkType, MemoryStandard, MemoryType, PcieSupport};
use crate::units::number::leading;
use crate::units::{BadValue, Bandwidth, Rate, names};

/// Lower case, with no spaces or dashes.
fn squeezed(text: &str) -> String {
    let kept = text
        .chars()
        .filter(|&c| !c.is_whitespace() && !"-_–".contains(c));
    String::from_iter(kept)
        .replace('×', "x")
        .to_ascii_lowercase()
}

/// Takes `x16` off the end, or `18x` off the front.
fn split_width(text: &str) -> (&str, Option<u32>) {
    if let Some((name, width)) = text.rsplit_once('x')
        && let Ok(width) = width.parse()
    {
        return (name, Some(width));
    }
    if let Some((width, name)) = text.split_once('x')
        && let Ok(width) = width.parse()
    {
        return (name, Some(width));
    }
    (text, None)
}

fn transfer_rate(text: &str) -> Option<f64> {
    let (number, unit) = leading(text).ok()?;
    matches!(unit, "gt/s" | "gts" | "gt").then_some(number)
}

fn generation_number(text: &str) -> Option<u32> {
    let text = text.trim_start_matches("gen").trim_start_matches('v');
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn pcie_lane(name: &str) -> Option<LinkType> {
    let bare = name
        .trim_start_matches("pciexpress")
        .trim_start_matches("pcie")
        .trim_end_matches("pcie");
    match transfer_rate(bare) {
        Some(rate) => pcie_at(rate),
        None if bare != name || bare.starts_with("gen") => {
            generation(Family::Pcie, generation_number(bare)?)
        }
        None => None,
    }
}

fn checked_lanes(width: u32) -> Result<u32, BadValue> {
    if PCIE_WIDTHS.contains(&width) {
        Ok(width)
    } else {
        Err(BadValue::new(format!("PCIe has no x{width} link"))
            .help("the usual widths are x1, x2, x4, x8 and x16"))
    }
}

/// A device's own interface, whose width may be left out.
pub fn parse_pcie(text: &str) -> Result<PcieSupport, BadValue> {
    let squeezed = squeezed(text);
    let (name, width) = split_width(&squeezed);
    let lane = pcie_lane(name).or_else(|| generation(Family::Pcie, generation_number(name)?));
    let lane = lane.ok_or_else(|| {
        BadValue::new(format!("`{text}` is not a PCIe generation"))
            .help("write it like `PCIe 5.0` or `PCIe 5.0 x8`; generations run from 1 to 7")
    })?;
    Ok(PcieSupport {
        lane,
        width: width.map(checked_lanes).transpose()?,
    })
}

pub fn parse_nvlink_generation(text: &str) -> Result<LinkType, BadValue> {
    let found = generation_number(squeezed(text).trim_start_matches("nvlink"))
        .and_then(|number| generation(Family::NvLink, number));
    found.ok_or_else(|| {
        BadValue::new(format!("`{text}` is not an NVLink generation"))
            .help("generations run from 1 to 6")
    })
}

pub fn parse_link(text: &str) -> Result<LinkType, BadValue> {
    let squeezed = squeezed(text);
    let (name, width) = split_width(&squeezed);
    if let Some(lane) = pcie_lane(name) {
        let width = width.ok_or_else(|| {
            BadValue::new(format!("`{text}` has no width"))
                .help(format!("write it like `{} x16`", lane.standard.name))
        })?;
        return Ok(lane.with_width(checked_lanes(width)?));
    }
    let link = match name.strip_prefix("nvlink").and_then(generation_number) {
        Some(_) => parse_nvlink_generation(name)?,
        None => named_link(name)
            .or_else(|| network_link(text))
            .ok_or_else(|| unknown_link(text, name))?,
    };
    match width.unwrap_or(1) {
        // `4xNDR` names the lanes of one InfiniBand port, and `xGMI … x16` those of one link.
        4 if link.family() == Family::InfiniBand => Ok(link),
        16 if link.family() == Family::Xgmi => Ok(link),
        width @ 1..=MAX_PARALLEL_LINKS => Ok(link.with_width(width)),
        width => Err(BadValue::new(format!(
            "x{width} is past the limit: 1 to {MAX_PARALLEL_LINKS} parallel links"
        ))),
    }
}

fn spellings(standard: &LinkStandard) -> impl Iterator<Item = String> {
    std::iter::once(&standard.name)
        .chain(&standard.aliases)
        .map(|name| squeezed(name))
}

/// A standard by name; those that come in many speeds take theirs after it.
fn named_link(name: &str) -> Option<LinkType> {
    for standard in links().iter().rev() {
        for spelling in spellings(standard) {
            if let Some(rest) = name.strip_prefix(&spelling)
                && let Some(link) = at_speed(standard, rest)
            {
                return Some(link);
            }
        }
    }
    None
}

/// `speed` is what follows the name: nothing for a standard of one speed, and else its GT/s.
fn at_speed(standard: &'static LinkStandard, speed: &str) -> Option<LinkType> {
    let Some(bytes) = standard.bytes_per_transfer else {
        return speed.is_empty().then(|| single(standard));
    };
    let rate = transfer_rate(speed)?;
    if standard.transfer_rate.is_some_and(|least| rate < least) {
        return None;
    }
    Some(LinkType {
        unit_rate: Some(Bandwidth::from_gb_per_s(rate * bytes)),
        ..single(standard)
    })
}

/// `400GbE`, `Ethernet 400G`, `RoCE 100 Gb/s`, `200G InfiniBand`.
fn network_link(text: &str) -> Option<LinkType> {
    let mut family = Family::Ethernet;
    let mut rate = String::new();
    for word in text.split_whitespace() {
        let name = squeezed(word);
        let is_only_a_width = split_width(&name).0.is_empty();
        if let Some(link) = named_link(&name)
            && link.family().is_network()
            && link.unit_rate.is_none()
        {
            family = link.family();
        } else if !is_only_a_width {
            rate.push_str(word);
        }
    }
    let rate = Rate::parse(&rate).ok().filter(|rate| rate.in_bits)?;
    Some(LinkType {
        unit_rate: Some(rate.value),
        ..unrated(family)
    })
}

fn unknown_link(text: &str, name: &str) -> BadValue {
    let error = BadValue::new(format!("unknown link type `{text}`"));
    let lacks_its_speed = |standard: &&LinkStandard| {
        standard.bytes_per_transfer.is_some()
            && spellings(standard).any(|spelling| name.starts_with(&spelling))
    };
    if let Some(standard) = links().iter().find(lacks_its_speed) {
        let name = &standard.name;
        return error.help(format!("give its transfer rate, like `{name} 16 GT/s`"));
    }
    let hint = match nearest_link(text) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "write it like `PCIe 5.0 x16`, `NVLink 4`, `UPI 16 GT/s` or `NDR`;".to_owned(),
    };
    error.help(format!("{hint} `topo list links` shows them all"))
}

/// The standard that `text` is most likely a slip for, with the width as it was typed.
fn nearest_link(text: &str) -> Option<String> {
    let name = match text.rsplit_once(['x', '×']) {
        Some((name, width)) if width.trim().parse::<u32>().is_ok() => name.trim(),
        _ => text,
    };
    let known = links().iter().map(|standard| standard.name.as_str());
    let near = names::nearest(name, known)?;
    let width = text.strip_prefix(name).unwrap_or_default();
    Some(format!("{near}{width}"))
}

pub fn parse_memory(text: &str) -> Result<MemoryType, BadValue> {
    let squeezed = squeezed(text).replacen("mrdimm", "ddr5", 1);
    let squeezed = if squeezed == "hbm" { "hbm1" } else { &squeezed };
    let read = |standard: &'static MemoryStandard| {
        let rest = squeezed.strip_prefix(&standard.name.to_lowercase())?;
        let transfer_rate = match leading(rest) {
            _ if rest.is_empty() => None,
            Ok((rate, "" | "mt/s" | "mhz")) if rate >= 100.0 => Some(rate / 1000.0),
            Ok((rate, "gt/s" | "gb/s" | "gbps")) if rate < 100.0 => Some(rate),
            _ => return None,
        };
        Some(MemoryType {
            standard,
            transfer_rate,
        })
    };
    memories().iter().find_map(read).ok_or_else(|| {
        BadValue::new(format!("unknown memory type `{text}`"))
            .help("write it like `DDR5-4800`, `HBM3e 8 GT/s` or `GDDR6 18 GT/s`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_way(text: &str) -> f64 {
        parse_link(text)
            .unwrap_or_else(|error| panic!("{text}: {error}"))
            .rate()
            .unwrap()
            .gb_per_s()
    }

    #[test]
    fn case_and_spacing_do_not_matter() {
        for text in [
            "PCIe 4.0 x16",
            "PCIe Gen4 x16",
            "pcie4x16",
            "16 GT/s x16",
            "PCI-E 4.0 ×16",
            "Gen4 x16",
            "16.0 GT/s PCIe x16",
        ] {
            assert_eq!(one_way(text), 32.0, "{text}");
        }
    }

    #[test]
    fn each_family_has_its_nominal_rate() {
        let rates = [
            ("NVLink 4 x18", 450.0),
            ("18 × NVLink 5.0", 900.0),
            ("NVLink-C2C", 450.0),
            ("QPI 9.6 GT/s", 19.2),
            ("UPI 11.2 GT/s", 22.4),
            ("UPI 20 GT/s", 48.0),
            ("xGMI 32 GT/s", 64.0),
            ("NDR", 50.0),
            ("4xNDR", 50.0),
            ("XDR", 100.0),
            ("400GbE", 50.0),
            ("RoCE 100 Gb/s", 12.5),
            ("X-bus", 64.0),
        ];
        for (text, rate) in rates {
            assert_eq!(one_way(text), rate, "{text}");
        }
    }

    #[test]
    fn a_link_type_reads_back_from_its_own_name() {
        for text in [
            "pcie5x8",
            "nvlink3x12",
            "upi 16gt/s",
            "xgmi 18 GT/s x4",
            "200G InfiniBand",
            "400GbE x2",
            "socket link",
        ] {
            let link = parse_link(text).unwrap();
            assert_eq!(parse_link(&link.to_string()), Ok(link), "{text}");
        }
    }

    #[test]
    fn incomplete_types_are_refused() {
        for text in [
            "PCIe 4.0",
            "PCIe 4.0 x3",
            "PCIe 9.0 x16",
            "NVLink",
            "NVLink 9",
            "UPI",
            "NVLink 3 x0",
            "",
        ] {
            assert!(parse_link(text).is_err(), "{text}");
        }
    }

    #[test]
    fn memory_is_one_channel_or_stack() {
        let rate = |text| {
            parse_memory(text)
                .unwrap()
                .rate()
                .map(|rate| rate.gb_per_s().round())
        };
        assert_eq!(
            [
                rate("DDR5-4800"),
                rate("HBM3e 8 GT/s"),
                rate("hbm3e"),
                rate("HBM2"),
                rate("DDR4")
            ],
            [Some(38.0), Some(1024.0), Some(1229.0), Some(307.0), None]
        );
    }
}
