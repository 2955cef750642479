//! How much of a long report is shown.

use crate::units::number::counted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    OneScreen,
    All,
}

impl Extent {
    pub fn most(self, on_a_screen: usize) -> usize {
        match self {
            Self::OneScreen => on_a_screen,
            Self::All => usize::MAX,
        }
    }

    /// Those that are shown, and those that are left to `--all`.
    pub fn split<T>(self, all: &[T], most_on_a_screen: usize) -> (&[T], &[T]) {
        all.split_at(all.len().min(self.most(most_on_a_screen)))
    }
}

/// `--all shows 3 more rows.` Empty if nothing was left out.
pub fn more(count: usize, noun: &str) -> String {
    if count == 0 {
        return String::new();
    }
    format!("--all shows {}.", counted(count, &format!("more {noun}")))
}
