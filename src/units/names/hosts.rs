//! Sets of hosts: their order, and the hosts of a list like `gpu[008-010,012],login`.

use itertools::Itertools;

use super::{expand, host_list, split_list};
use crate::units::BadValue;

/// A key that sorts `n9` before `n10`.
pub fn host_order(name: &str) -> (&str, usize, &str) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem, name.len(), name)
}

/// With each host once.
pub fn sorted_host_list<S: AsRef<str>>(hosts: &[S]) -> String {
    let names = hosts.iter().map(AsRef::as_ref);
    host_list(
        &names
            .sorted_by_key(|&name| host_order(name))
            .dedup()
            .collect_vec(),
    )
}

/// Every host of a list, which may be far longer than one pattern can be.
pub fn expand_host_list(list: &str, limit: usize) -> Result<Vec<String>, BadValue> {
    let mut hosts = Vec::new();
    for item in split_list(list).into_iter().filter(|item| !item.is_empty()) {
        for pattern in one_for_each_run(item) {
            hosts.extend(expand(&pattern, limit)?);
            if hosts.len() > limit {
                let message = format!("this host list is past the limit of {limit} names");
                return Err(BadValue::new(message));
            }
        }
    }
    Ok(hosts)
}

/// `n[1-2,5]` as `n[1-2]` and `n[5]`.
fn one_for_each_run(item: &str) -> impl Iterator<Item = String> {
    let parts = item.split_once('[').and_then(|(before, rest)| {
        let (runs, after) = rest.split_once(']')?;
        Some((before, runs, after))
    });
    let split = parts.into_iter().flat_map(|(before, runs, after)| {
        runs.split(',')
            .map(move |run| format!("{before}[{run}]{after}"))
    });
    split.chain(parts.is_none().then(|| item.to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_host_list_keeps_padding_and_sorts_by_number() {
        let hosts = [
            "n10", "gpu010", "n9", "login", "gpu008", "gpu009", "gpu012", "n9",
        ];
        assert_eq!(sorted_host_list(&hosts), "gpu[008-010,012],login,n[9-10]");
        assert_eq!(sorted_host_list(&["a1-ib", "a2-ib"]), "a1-ib,a2-ib");
    }

    #[test]
    fn a_long_list_expands_up_to_its_limit() {
        let hosts: Vec<String> = (0..900).map(|n| format!("n{:04}", 2 * n)).collect();
        assert_eq!(
            expand_host_list(&sorted_host_list(&hosts), 900).unwrap(),
            hosts
        );
        assert!(expand_host_list(&sorted_host_list(&hosts), 899).is_err());
    }

    proptest! {
        #[test]
        fn a_host_list_expands_to_its_hosts(hosts in prop::collection::btree_set("[ab]-?[019]{0,3}x?", 0..40)) {
            let hosts = Vec::from_iter(hosts);
            let mut expanded = expand_host_list(&sorted_host_list(&hosts), 100).unwrap();
            expanded.sort();
            prop_assert_eq!(expanded, hosts);
        }
    }
}
