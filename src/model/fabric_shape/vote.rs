//! What most of a group have.

use std::collections::BTreeMap;

use crate::units::Bandwidth;

#[derive(Debug, Clone, Copy)]
pub struct Commonest<T> {
    pub value: T,
    pub count: usize,
}

pub fn tally<T: Ord>(values: impl IntoIterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_default() += 1;
    }
    counts
}

/// Of equally common values, the largest.
pub fn commonest<T: Ord>(values: impl IntoIterator<Item = T>) -> Option<Commonest<T>> {
    let (value, count) = tally(values).into_iter().max_by_key(|&(_, count)| count)?;
    Some(Commonest { value, count })
}

/// Which of two middle items is taken.
#[derive(Debug, Clone, Copy)]
pub enum Tie {
    Slower,
    Faster,
}

/// The item whose rate more than half of those with a rate reach.
pub fn typical<T: Copy>(
    items: impl IntoIterator<Item = T>,
    rate: impl Fn(T) -> Option<Bandwidth>,
) -> Option<T> {
    median(items, rate, Tie::Slower)
}

/// Of the items that have a rate.
pub fn median<T: Copy>(
    items: impl IntoIterator<Item = T>,
    rate: impl Fn(T) -> Option<Bandwidth>,
    tie: Tie,
) -> Option<T> {
    let rated = |item| Some((rate(item)?.key(), item));
    let mut items: Vec<(u64, T)> = items.into_iter().filter_map(rated).collect();
    items.sort_by_key(|&(rate, _)| rate);
    let middle = match tie {
        Tie::Slower => items.len().checked_sub(1)? / 2,
        Tie::Faster => items.len() / 2,
    };
    Some(items.get(middle)?.1)
}
