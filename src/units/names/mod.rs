//! Names with ranges, such as `gpu[0-3,6]`: expanding, matching and writing them.

mod host_list;
mod hosts;
mod natural;
mod nearest;
mod pattern;

use itertools::Itertools;

pub use host_list::{host_list, is_plain_host, padded_ranges};
pub use hosts::{expand_host_list, host_order, sorted_host_list};
pub use natural::natural_order;
pub use nearest::nearest;
pub use pattern::{Pattern, expand};

const MOST_RANGES_IN_A_SUMMARY: usize = 6;
const LONGEST_RANGE: usize = 180;

/// Splits `gpu0,gpu[2,4]` at the commas outside brackets.
pub fn split_list(text: &str) -> Vec<&str> {
    let mut inside = false;
    let separator = move |c| {
        inside = (inside || c == '[') && c != ']';
        c == ',' && !inside
    };
    text.split(separator).map(str::trim).collect()
}

/// `gpu12` is `("gpu", Some(12))`. A padded number stays in the stem.
pub fn stem_and_number(name: &str) -> (&str, Option<u64>) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let digits = &name[stem.len()..];
    match digits.parse() {
        Ok(number) if digits == "0" || !digits.starts_with('0') => (stem, Some(number)),
        _ => (name, None),
    }
}

/// Ranges that expand to exactly `names`, in the same order.
pub fn ranges<S: AsRef<str>>(names: &[S]) -> Vec<String> {
    let parts: Vec<_> = names
        .iter()
        .map(|name| stem_and_number(name.as_ref()))
        .collect();
    parts
        .chunk_by(|(a, first), (b, second)| a == b && first.is_some() && second.is_some())
        .map(one_range)
        .collect()
}

/// Of stems and numbers, where the stems are all the same.
fn one_range(alike: &[(&str, Option<u64>)]) -> String {
    match alike {
        [(name, None)] => (*name).to_owned(),
        [(stem, Some(number))] => format!("{stem}{number}"),
        _ => {
            let (stem, _) = alike[0];
            let numbers = alike.iter().filter_map(|&(_, number)| number);
            format!("{stem}[{}]", number_runs(numbers))
        }
    }
}

/// `0-3,6`.
pub fn number_runs(numbers: impl IntoIterator<Item = u64>) -> String {
    let numbers: Vec<u64> = numbers.into_iter().collect();
    let run = |run: &[u64]| match run {
        [only] => only.to_string(),
        _ => format!("{}-{}", run[0], run[run.len() - 1]),
    };
    numbers
        .chunk_by(|a, b| a.checked_add(1) == Some(*b))
        .map(run)
        .join(",")
}

/// A set of names, short enough for a sentence.
pub fn summary<S: AsRef<str>>(names: &[S]) -> String {
    let mut sorted: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    sorted.sort_by_key(|&name| {
        (
            name.trim_end_matches(|c: char| c.is_ascii_digit()),
            name.len(),
            name,
        )
    });
    sorted.dedup();
    let ranges = Vec::from_iter(padded_ranges(&sorted).into_iter().map(shortened));
    abridged(&ranges, MOST_RANGES_IN_A_SUMMARY)
}

/// Hundreds of hosts that are numbered with gaps make one range that fills a screen.
fn shortened(range: String) -> String {
    let Some((numbers, rest)) = range.rsplit_once(']') else {
        return range;
    };
    let commas = numbers.match_indices(',').map(|(position, _)| position);
    match commas
        .take_while(|&position| position < LONGEST_RANGE / 3)
        .last()
    {
        Some(comma) if range.len() > LONGEST_RANGE => format!("{},…]{rest}", &numbers[..comma]),
        _ => range,
    }
}

/// The first `most` items, and how many follow.
pub fn abridged<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let shown = items.iter().take(most).map(AsRef::as_ref).join(", ");
    if items.len() > most {
        format!("{shown} and {} more", items.len() - most)
    } else {
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_expand_in_order_and_contract_again() {
        let names = expand("gpu[0-3,6]", 10).unwrap();
        assert_eq!(names, ["gpu0", "gpu1", "gpu2", "gpu3", "gpu6"]);
        assert_eq!(ranges(&names), ["gpu[0-3,6]"]);
        assert_eq!(
            expand("t[08-09]/g[0-1]", 10).unwrap(),
            ["t08/g0", "t08/g1", "t09/g0", "t09/g1"]
        );
    }

    #[test]
    fn bad_and_huge_ranges_are_refused() {
        for text in [
            "gpu[3-0]",
            "gpu[0-",
            "gpu]",
            "gpu[]",
            "gpu[0-18446744073709551615]",
            "a[0-9999]b[0-9999]",
        ] {
            assert!(expand(text, 10_000).is_err(), "{text}");
        }
    }

    #[test]
    fn patterns_match_whole_numbers_and_wildcards() {
        let matches = |pattern, name| Pattern::parse(pattern).unwrap().matches(name);
        assert!(matches("gpu[0-3]", "GPU2") && matches("nic*", "nic10") && matches("*w?", "sw0"));
        assert!(
            !matches("gpu[0-3]", "gpu12")
                && !matches("gpu1", "gpu10")
                && !matches("gpu[0-3]", "gpu02")
        );
    }
}
