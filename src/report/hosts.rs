//! Sets of hosts in a sentence.

use crate::units::names;

const MOST_NAMED: usize = 6;
const LONGEST_HOST_LIST: usize = 200;

/// A host list, cut short if it would fill the screen.
pub fn hosts<S: AsRef<str>>(hosts: &[S]) -> String {
    let list = names::sorted_host_list(hosts);
    if list.len() <= LONGEST_HOST_LIST {
        return list;
    }
    names::abridged(hosts, MOST_NAMED)
}
