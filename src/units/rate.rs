//! Typed bandwidths. Anything that could be off by two or by eight is refused.

use super::number::{leading, plain};
use super::{BadValue, Bandwidth};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    OneWay,
    /// Two opposite flows at once, summed.
    Bidirectional,
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::OneWay => "one-way",
            Self::Bidirectional => "bidirectional",
        }
    }

    /// Reads the words after a unit, whatever their case and punctuation.
    pub fn from_words(words: &str) -> Option<Self> {
        let letters: String = words
            .chars()
            .filter(|c| c.is_alphanumeric())
            .collect::<String>()
            .to_lowercase();
        match letters.as_str() {
            "oneway" | "1way" | "perdirection" | "eachway" | "eachdirection" | "unidirectional"
            | "unidir" => Some(Self::OneWay),
            "bidirectional" | "bidir" | "twoway" | "2way" => Some(Self::Bidirectional),
            _ => None,
        }
    }
}

/// A bandwidth as it was typed, before its use decides which directions make sense.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    pub value: Bandwidth,
    pub direction: Option<Direction>,
    pub in_bits: bool,
}

impl Rate {
    pub fn parse(text: &str) -> Result<Self, BadValue> {
        let (number, rest) = leading(text)?;
        let unit_end = rest
            .find(|c: char| c.is_whitespace() || "(,".contains(c))
            .unwrap_or(rest.len());
        let (unit, words) = rest.split_at(unit_end);
        let Some((gb_per_s, in_bits)) = unit_scale(unit) else {
            return Err(unclear_unit(text, number, unit));
        };
        let direction = Direction::from_words(words);
        if direction.is_none() && !words.trim().is_empty() {
            return Err(BadValue::unknown(
                "direction",
                words.trim(),
                ["one-way", "bidirectional"],
            ));
        }
        Ok(Self {
            value: Bandwidth::from_gb_per_s(number * gb_per_s),
            direction,
            in_bits,
        })
    }

    /// For a link, port or path, where bytes must name a direction: vendors use both.
    pub fn directed(self) -> Result<(Bandwidth, Direction), BadValue> {
        match self.direction {
            Some(direction) => Ok((self.value, direction)),
            None if self.in_bits => Ok((self.value, Direction::OneWay)),
            None => Err(missing_direction(self.value)),
        }
    }

    /// The rate of each direction of a full-duplex link.
    pub fn one_way(self) -> Result<Bandwidth, BadValue> {
        Ok(match self.directed()? {
            (value, Direction::OneWay) => value,
            (value, Direction::Bidirectional) => value / 2.0,
        })
    }

    /// For memory and bus bandwidth, which have no direction.
    pub fn undirected(self) -> Result<Bandwidth, BadValue> {
        let Some(direction) = self.direction else {
            return Ok(self.value);
        };
        let direction = direction.name();
        let message = format!("this figure has no direction, so it cannot be {direction}");
        Err(BadValue::new(message).help(
            "memory and bus bandwidth are single figures, never halved or doubled: leave the \
             direction out",
        ))
    }
}

fn unclear_unit(text: &str, number: f64, unit: &str) -> BadValue {
    if let Some(of_a_port) = unit.strip_prefix(['x', 'X', '×']).map(str::trim)
        && of_a_port.starts_with(|c: char| c.is_ascii_digit())
    {
        let error = BadValue::new(format!(
            "`{}` names several ports, but a rate is for one port",
            text.trim()
        ));
        return error.help(format!(
            "write `{of_a_port}` for one of the {number}; in a file, give their number as a NIC's \
             `ports` or a link's `count`"
        ));
    }
    let unit = unit.to_lowercase();
    let problem = if unit.is_empty() {
        "has no unit"
    } else if unit.ends_with("b/s") || unit.ends_with("bps") {
        "has an ambiguous unit"
    } else {
        "has an unknown unit"
    };
    let n = plain(number);
    let help =
        format!("write `{n} Gb/s` for bits or `{n} GB/s` for bytes, which is 8 times as much");
    BadValue::new(format!("`{}` {problem}: bits or bytes?", text.trim())).help(help)
}

fn missing_direction(value: Bandwidth) -> BadValue {
    let [n, double, half] = [value, value * 2.0, value / 2.0].map(|it| plain(it.gb_per_s()));
    BadValue::new(format!("`{n} GB/s` needs a direction")).help(format!(
        "write `{n} GB/s one-way` ({double} bidirectional) or `{n} GB/s bidirectional` \
         ({half} one-way)"
    ))
}

/// GB/s per unit, and whether the unit counts bits. Letter case matters only where it is all that
/// tells them apart.
fn unit_scale(unit: &str) -> Option<(f64, bool)> {
    let mut chars = unit.chars();
    let prefix = chars.next()?;
    let power = "kmgt".find(prefix.to_ascii_lowercase())? as i32 + 1;
    let (base, rest) = match chars.as_str().strip_prefix(['i', 'I']) {
        Some(rest) => (1024f64, rest),
        None => (1000f64, chars.as_str()),
    };
    // Whoever writes `gb/s` has not minded the case of the `b` either.
    let minds_case = prefix.is_ascii_uppercase() || prefix == 'k';
    let in_bits = match (rest, rest.to_lowercase().as_str()) {
        ("B/s" | "Bps" | "B/sec", _) if minds_case => false,
        ("b/s" | "b/sec", _) if minds_case => true,
        ("bps", _) => true,
        // `400G` is how ports are sold.
        ("", _) if power >= 3 && base == 1000.0 => true,
        (_, "bit/s" | "bits/s" | "bit/sec" | "bit" | "be") => true,
        (_, "byte/s" | "bytes/s") => false,
        _ => return None,
    };
    let per_byte = if in_bits { 8.0 } else { 1.0 };
    Some((base.powi(power) / 1e9 / per_byte, in_bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_way(text: &str) -> Result<f64, BadValue> {
        Ok(Rate::parse(text)?.one_way()?.gb_per_s())
    }

    #[test]
    fn every_spelling_of_400_gigabits_is_50_gigabytes() {
        for text in [
            "400 Gbps",
            "400Gb/s",
            "400 gbps",
            "400 Gbit/s",
            "400G",
            "400GbE",
            "400\u{a0}GBE",
            "50 GBps each way",
            "100 GB/s (bidir)",
            "0.05 TB/s per direction",
        ] {
            assert_eq!(one_way(text), Ok(50.0), "{text}");
        }
    }

    #[test]
    fn ambiguous_spellings_are_refused() {
        for text in [
            "600 GB/s",
            "25 gb/s",
            "25 GB/S",
            "25 GBPS",
            "25",
            "25 GB",
            "0 Gbps",
            "-5 Gbps",
            "inf Gbps",
            "25 Gbps sideways",
        ] {
            assert!(one_way(text).is_err(), "{text}");
        }
    }

    #[test]
    fn memory_takes_no_direction() {
        assert_eq!(
            Rate::parse("5.3 TB/s")
                .unwrap()
                .undirected()
                .unwrap()
                .gb_per_s(),
            5300.0
        );
        assert!(
            Rate::parse("5.3 TB/s one-way")
                .unwrap()
                .undirected()
                .is_err()
        );
    }
}
