//! Figures as text: in bytes or bits, and no more precise than they are known.

use crate::analysis::figures::metrics::Reading;
use crate::model::named_enum;
use crate::units::number::{plain, rounded, significant};
use crate::units::{Bandwidth, Figure, Money};

named_enum!(Units, "units" { Bytes = "bytes", Bits = "bits" });

/// Follows a figure that rests on something a capture did not show.
pub const ASSUMED: &str = "?";
pub const ASSUMED_MEANING: &str = "? marks a figure that depends on an assumed value.";

impl Units {
    pub fn symbol(self) -> &'static str {
        if self == Self::Bits { "Gb/s" } else { "GB/s" }
    }

    pub fn value(self, bandwidth: Bandwidth) -> f64 {
        if self == Self::Bits {
            bandwidth.gbit_per_s()
        } else {
            bandwidth.gb_per_s()
        }
    }

    pub fn number(self, bandwidth: Bandwidth) -> String {
        plain(self.value(bandwidth))
    }

    pub fn rate(self, bandwidth: Bandwidth) -> String {
        format!("{} {}", self.number(bandwidth), self.symbol())
    }

    /// To that many digits, also where it has more before the point: 1,234 becomes 1230.
    pub fn rounded(self, bandwidth: Bandwidth, digits: i32) -> String {
        significant(rounded(self.value(bandwidth), digits), digits)
    }

    /// With a tilde where healthy machines differ widely.
    pub fn expected(self, figure: Figure) -> String {
        let tilde = if is_vague(figure) { "~" } else { "" };
        format!("{tilde}{}", self.expected_number(figure))
    }

    fn expected_number(self, figure: Figure) -> String {
        self.rounded(figure.expected, if is_vague(figure) { 2 } else { 3 })
    }

    /// `240–285`. Two digits are enough for small figures that lie well apart.
    pub fn range(self, figure: Figure) -> String {
        let is_small = figure.high.gb_per_s() < 100.0;
        let is_wide = figure.low.below(figure.high * 0.9);
        let digits = if is_small && is_wide { 2 } else { 3 };
        format!(
            "{}–{}",
            self.rounded(figure.low, digits),
            self.rounded(figure.high, digits)
        )
    }

    /// `about 275 GB/s (240–285)`.
    pub fn about(self, figure: Figure) -> String {
        format!(
            "about {} {} ({})",
            self.expected_number(figure),
            self.symbol(),
            self.range(figure)
        )
    }

    /// A bandwidth's nominal figure without its unit, and any other value with it.
    pub fn reading(self, reading: Reading, currency: Option<&str>) -> String {
        match reading {
            Reading::Bandwidth { figure, .. } => self.number(figure.nominal),
            Reading::Count(count) => count.to_string(),
            Reading::Size(size) => size.to_string(),
            Reading::Latency(latency) => latency.to_string(),
            Reading::Transport(transport) => transport.to_string(),
            Reading::PathClass(class) => class.to_string(),
            Reading::Price(price) => money(price, currency),
            Reading::Power(power) => power.to_string(),
        }
    }
}

/// Whether healthy machines differ so much that a third digit would mean nothing.
fn is_vague(figure: Figure) -> bool {
    figure.low.below(figure.high * 0.77)
}

pub fn marked(text: String, assumed: bool) -> String {
    if assumed && !text.is_empty() {
        text + ASSUMED
    } else {
        text
    }
}

/// `250,000 EUR`.
pub fn money(amount: Money, currency: Option<&str>) -> String {
    match currency {
        Some(currency) if !currency.is_empty() => format!("{amount} {currency}"),
        _ => amount.to_string(),
    }
}

/// `24×`, `2.56×`.
pub fn times(ratio: f64) -> String {
    format!("{}×", significant(ratio, 3))
}
