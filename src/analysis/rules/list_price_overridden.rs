//! Prices in a file that the price list contradicts.

use super::{Cluster, ClusterHit, Level, Rule};
use crate::model::SlipKind;

pub const RULE: Rule = Rule {
    name: "list-price-overridden",
    level: Level::Warning,
    what: "A file gives a part or a built-in another price than the list of `--prices` does.",
    why: "The file's price counts. A file that `size` wrote holds the prices of that day, so a newer \
        list does not change them.",
    fix: "Take the `price` out of the file to use the list's.",
    check_cluster,
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    cluster.hits_on_slips(|slip| match slip {
        SlipKind::NotTheListPrice {
            name,
            stated,
            listed,
        } => Some((
            format!("{name} is counted at the stated {stated}, not at the price list's {listed}"),
            "Take its `price` out of the file to use the list's.",
        )),
        _ => None,
    })
}
