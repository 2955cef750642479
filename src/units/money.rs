//! Amounts of money. The currency is the system's, and the same for all of them.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Money {
    pub amount: f64,
}

impl Add for Money {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let amount = self.amount + other.amount;
        Self { amount }
    }
}

/// A credit never makes a price negative.
impl Sub for Money {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let amount = (self.amount - other.amount).max(0.0);
        Self { amount }
    }
}

impl Mul<usize> for Money {
    type Output = Self;

    fn mul(self, count: usize) -> Self {
        let amount = self.amount * count as f64;
        Self { amount }
    }
}

impl Sum for Money {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), Add::add)
    }
}

/// `37,280,000`, and `1,250.50` where there are cents.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cents = (self.amount * 100.0).round();
        f.write_str(&super::number::grouped((cents / 100.0).trunc()))?;
        match (cents % 100.0).abs() {
            0.0 => Ok(()),
            rest => write!(f, ".{rest:02}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_grouped_and_cents_show_only_where_there_are_some() {
        let texts = [0.0, 999.999, 1250.5, 37_280_000.0].map(|amount| Money { amount }.to_string());
        assert_eq!(texts, ["0", "1,000", "1,250.50", "37,280,000"]);
    }
}
