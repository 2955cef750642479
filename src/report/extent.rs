//! How much of a long report is shown.

use crate::units::number::counted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    OneScreen,
    All,
}

impl Extent {
    /// Those that are shown, and those that are left to `--all`.
    pub fn split<T>(self, all: &[T], most_on_a_screen: usize) -> (&[T], &[T]) {
        match self {
            Self::OneScreen => all.split_at(all.len().min(most_on_a_screen)),
            Self::All => (all, &[]),
        }
    }
}

/// `--all shows 3 more rows.` Empty if nothing was left out.
pub fn more(count: usize, noun: &str) -> String {
    if count == 0 {
        return String::new();
    }
    format!("--all shows {}.", counted(count, &format!("more {noun}")))
}
