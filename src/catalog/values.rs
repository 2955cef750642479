//! Reads the text of a value as its key demands, for files, edits and requirements alike.

use std::ops::RangeInclusive;

use itertools::Itertools;
use toml::de::DeValue;

use super::standards;
use crate::model::{Key, PciAddress, Value, ValueType};
use crate::units::number::leading_or_zero;
use crate::units::{BadValue, Bandwidth, Direction, Latency, Power, Rate, Size};

pub const MAX_COUNT: u32 = 1_000_000;
const MAX_TEXT: usize = 2000;

/// A TOML string, number or boolean as the text that a user would type for it.
pub fn scalar_text(value: &DeValue) -> Result<String, BadValue> {
    match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Boolean(flag) => Ok(flag.to_string()),
        DeValue::Integer(number) => Ok(
            match i128::from_str_radix(number.as_str(), number.radix()) {
                Ok(value) => value.to_string(),
                Err(_) => number.as_str().to_owned(),
            },
        ),
        DeValue::Float(number) => Ok(match number.as_str().parse::<f64>() {
            Ok(value) => value.to_string(),
            Err(_) => number.as_str().to_owned(),
        }),
        other => Err(BadValue::new(format!(
            "expected one value, found {}",
            other.type_str()
        ))),
    }
}

pub fn parse(key: Key, text: &str) -> Result<Value, BadValue> {
    let text = text.trim();
    Ok(match key.value_type() {
        ValueType::Text => Value::Text(plain_text(text)?),
        ValueType::FlagOrUnknown if text.eq_ignore_ascii_case("unknown") => Value::unknown(),
        ValueType::Flag | ValueType::FlagOrUnknown => Value::Flag(flag(text)?),
        ValueType::Choice(choices) => Value::text(choice(key, text, choices)?),
        ValueType::Count(least) => Value::Count(count(key, text, least)?),
        ValueType::Amount => Value::Number(bare_number(text)?),
        ValueType::Fraction => Value::Number(fraction(text)?),
        ValueType::Ratio => Value::Number(ratio(text)?),
        ValueType::LinkRate => link_rate(text)?,
        ValueType::PortRate => Value::Port(port_rate(text)?),
        ValueType::PoolRate => Value::Pool(Rate::parse(text)?.undirected()?),
        ValueType::ReadRate => Value::OneWay(read_rate(text)?),
        ValueType::Size if key == Key::Capacity => Value::Size(Size::parse_decimal(text)?),
        ValueType::Size => Value::Size(Size::parse(text)?),
        ValueType::Latency => Value::Latency(Latency::parse(text)?),
        ValueType::Power if key == Key::WallPower => Value::Power(wall_power(text)?),
        ValueType::Power => Value::Power(Power::parse(text)?),
        ValueType::Pcie => Value::Pcie(standards::parse_pcie(text)?),
        ValueType::Link => Value::Link(standards::parse_link(text)?),
        ValueType::Memory => Value::Memory(standards::parse_memory(text)?),
        ValueType::NvLinkGeneration => Value::Link(standards::parse_nvlink_generation(text)?),
        ValueType::Address => Value::text(text.parse::<PciAddress>()?),
    })
}

/// Control characters could steer a terminal or break XML, so no text holds any. Line breaks
/// become spaces.
pub fn plain_text(text: &str) -> Result<String, BadValue> {
    if text.len() > MAX_TEXT {
        return Err(BadValue::new(format!(
            "this text is past the limit of {MAX_TEXT} bytes"
        )));
    }
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(BadValue::new("this text is not valid UTF-8").help("save the file as UTF-8"));
    }
    if let Some(control) = text.chars().find(|&c| is_forbidden(c)) {
        let code = control.escape_unicode();
        let message = format!("text may not hold the control character {code}");
        return Err(BadValue::new(message));
    }
    Ok(text.split_whitespace().join(" "))
}

fn is_forbidden(c: char) -> bool {
    (c.is_control() && !c.is_whitespace()) || matches!(c, '\u{fffe}' | '\u{ffff}')
}

fn choice<'a>(key: Key, text: &str, choices: &[&'a str]) -> Result<&'a str, BadValue> {
    let typed = text.replace(['_', ' '], "-");
    match choices.iter().find(|it| it.eq_ignore_ascii_case(&typed)) {
        Some(choice) => Ok(choice),
        None => Err(BadValue::unknown(
            &format!("`{}`", key.name()),
            text,
            choices,
        )),
    }
}

fn count(key: Key, text: &str, least: u32) -> Result<u32, BadValue> {
    match text.parse() {
        Ok(count) if (least..=MAX_COUNT).contains(&count) => Ok(count),
        _ => Err(BadValue::new(format!(
            "`{}` must be a whole number from {least} to the limit of {MAX_COUNT}, not `{text}`",
            key.name()
        ))),
    }
}

fn flag(text: &str) -> Result<bool, BadValue> {
    match text.to_lowercase().as_str() {
        "true" | "on" | "yes" => Ok(true),
        "false" | "off" | "no" => Ok(false),
        _ => Err(BadValue::new(format!(
            "expected `true` or `false`, found `{text}`"
        ))),
    }
}

fn bare_number(text: &str) -> Result<f64, BadValue> {
    match leading_or_zero(text)? {
        (number, "") => Ok(number),
        _ => Err(BadValue::new(format!("`{text}` is not a plain number"))),
    }
}

/// A bare power is in watts, but datasheets give this one in kilowatts.
fn wall_power(text: &str) -> Result<Power, BadValue> {
    if bare_number(text).is_ok_and(|number| number > 0.0 && number < 100.0) {
        let error = BadValue::new(format!("`{text}` could be watts or kilowatts"));
        return Err(error.help(format!("write \"{text} kW\" or \"{text} W\"")));
    }
    Power::parse(text)
}

fn fraction(text: &str) -> Result<f64, BadValue> {
    let value = match text.strip_suffix('%') {
        Some(percent) => bare_number(percent)? / 100.0,
        None => bare_number(text)?,
    };
    if (0.001..=1.0).contains(&value) {
        Ok(value)
    } else {
        Err(
            BadValue::new(format!("`{text}` is not a share between 0 and 1"))
                .help("write it like `0.9` or `\"90%\"`"),
        )
    }
}

/// Of downlinks to uplinks.
pub const RATIOS: RangeInclusive<f64> = 1.0..=1000.0;

pub fn ratio(text: &str) -> Result<f64, BadValue> {
    let (down, up) = text.split_once(':').unwrap_or((text, "1"));
    let value = bare_number(down)? / bare_number(up)?;
    if RATIOS.contains(&value) {
        Ok(value)
    } else {
        Err(no_ratio(text))
    }
}

pub fn no_ratio(value: impl std::fmt::Display) -> BadValue {
    BadValue::new(format!("`{value}` is not a ratio from 1 to 1000"))
        .help("write downlinks ÷ uplinks, like `3` or `\"3:1\"`")
}

/// A rate in bits is kept as that of a port, so that it is written back in bits.
fn link_rate(text: &str) -> Result<Value, BadValue> {
    let rate = Rate::parse(text)?;
    if rate.in_bits {
        Ok(Value::Port(rate.one_way()?))
    } else {
        Ok(Value::OneWay(rate.one_way()?))
    }
}

fn read_rate(text: &str) -> Result<Bandwidth, BadValue> {
    let rate = Rate::parse(text)?;
    if rate.direction == Some(Direction::Bidirectional) {
        return Err(BadValue::new("a read rate is one-way"));
    }
    Ok(rate.value)
}

/// Tries a rate first, since that is the usual form and its errors say the most.
fn port_rate(text: &str) -> Result<Bandwidth, BadValue> {
    let error = match Rate::parse(text).and_then(Rate::one_way) {
        Ok(rate) => return Ok(rate),
        Err(error) => error,
    };
    match standards::parse_link(text) {
        Ok(link) if link.width == 1 => link.rate().ok_or(error),
        _ => Err(error),
    }
}
