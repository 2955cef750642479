//! Numbers as people type and read them.

use super::BadValue;

/// No hardware figure lies outside this range, and inside it the solvers keep their precision.
const PLAUSIBLE: std::ops::RangeInclusive<f64> = 1e-6..=1e13;

/// Splits `"12,5 GB/s"` into 12.5 and `"GB/s"`. The number must be above zero.
pub fn leading(text: &str) -> Result<(f64, &str), BadValue> {
    let (value, unit) = leading_or_zero(text)?;
    if value == 0.0 {
        return Err(BadValue::new(format!(
            "`{}` must be above zero",
            text.trim()
        )));
    }
    Ok((value, unit))
}

/// As [`leading`], for quantities that may be nothing at all.
pub fn leading_or_zero(text: &str) -> Result<(f64, &str), BadValue> {
    let text = text.trim();
    let end = text
        .find(|c: char| !(c.is_ascii_digit() || ".,_+-".contains(c)))
        .unwrap_or(text.len());
    let (digits, unit) = (&text[..end], text[end..].trim());
    check_comma_is_clear(digits, unit)?;
    let value: f64 = digits
        .replace(',', ".")
        .replace('_', "")
        .parse()
        .map_err(|_| BadValue::new(format!("`{text}` does not start with a number")))?;
    if value < 0.0 {
        return Err(BadValue::new(format!("`{text}` is negative")));
    }
    if value != 0.0 && !PLAUSIBLE.contains(&value) {
        return Err(BadValue::new(format!(
            "`{text}` is past the limit: numbers run from 0.000001 to 10^13"
        )));
    }
    Ok((value, unit))
}

/// In much of the world `30.000` is thirty thousand, and no price has three decimals.
pub fn point_may_group_thousands(typed: &str) -> bool {
    typed.split_once('.').is_some_and(|(whole, fraction)| {
        let could_lead = whole != "0" && whole.len() <= 3;
        could_lead && fraction.len() == 3 && fraction.bytes().all(|it| it.is_ascii_digit())
    })
}

/// A comma is a decimal point, unless it could group thousands.
fn check_comma_is_clear(digits: &str, unit: &str) -> Result<(), BadValue> {
    if let [_, group, _, ..] = digits.split([',', '.']).collect::<Vec<_>>()[..]
        && group.len() == 3
    {
        let error = BadValue::new(format!("`{digits}` has separators between its thousands"));
        return Err(error.help("leave them out, or write them as `_`: `12_000_000`"));
    }
    let Some((whole, fraction)) = digits.split_once(',') else {
        return Ok(());
    };
    let has_three_digits = fraction.len() == 3 && fraction.bytes().all(|b| b.is_ascii_digit());
    if !has_three_digits || whole == "0" {
        return Ok(());
    }
    let (large, small) = (format!("{whole}{fraction}"), format!("{whole}.{fraction}"));
    let with_unit = |number: String| format!("{number} {unit}").trim_end().to_owned();
    let error = BadValue::new(format!("`{digits}` could be {large} or {small}"));
    Err(error.help(format!(
        "write `{}` or `{}`",
        with_unit(large),
        with_unit(small)
    )))
}

/// At most `digits` significant digits and no trailing zeros; whole parts are kept in full.
pub fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value == 0.0 {
        0
    } else {
        value.abs().log10().floor() as i32
    };
    let decimals = (digits - 1 - magnitude).clamp(0, 15) as usize;
    // Equal figures that differ in their last bits must round alike at a tie.
    let text = format!("{:.decimals$}", value * (1.0 + 1e-13));
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    } else {
        text
    }
}

/// To so many digits, also before the point: 1,234 becomes 1,230. Smaller values stay.
pub fn rounded(value: f64, digits: i32) -> f64 {
    let whole_digits = value.max(1.0).log10().floor() as i32 + 1;
    if whole_digits <= digits {
        return value;
    }
    let step = 10f64.powi(whole_digits - digits);
    (value / step).round() * step
}

/// A datasheet figure, for reading.
pub fn plain(value: f64) -> String {
    significant(value, 4)
}

/// A figure that must read back as the same value.
pub fn exact(value: f64) -> String {
    significant(value, 10)
}

/// Rounded to a whole number: `16,384`.
pub fn grouped(value: f64) -> String {
    let digits = format!("{value:.0}");
    let mut text = String::new();
    for (position, digit) in digits.char_indices() {
        if text.ends_with(|last: char| last.is_ascii_digit()) && (digits.len() - position) % 3 == 0
        {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 GPU`, `8 GPUs`, `2 switches`.
pub fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {}", plural(noun)),
    }
}

pub fn plural(noun: &str) -> String {
    let ending = if noun.ends_with("ch") { "es" } else { "s" };
    format!("{noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_is_a_decimal_point_unless_it_could_group_thousands() {
        assert_eq!(leading("12,5 GB").unwrap(), (12.5, "GB"));
        assert_eq!(leading("0,125 GB").unwrap(), (0.125, "GB"));
        assert!(
            leading("2,039 GB")
                .unwrap_err()
                .message
                .contains("2039 or 2.039")
        );
        assert!(leading("1,234,567 GB").is_err());
    }

    #[test]
    fn rounding_keeps_whole_parts() {
        assert_eq!(significant(25600.4, 3), "25600");
        assert_eq!(significant(12.504, 4), "12.5");
        assert_eq!(significant(0.0, 3), "0");
    }
}
