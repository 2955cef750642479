//! Clusters whose files are priced in several currencies.

use super::{Cluster, ClusterHit, Level, Rule};
use crate::model::SlipKind;

pub const RULE: Rule = Rule {
    name: "currencies-mixed",
    level: Level::Warning,
    what: "The files that make up a cluster name different currencies.",
    why: "Their prices are added up as they stand. The sum is marked `?`: it meets no requirement, \
        and wins no comparison.",
    fix: "Give each `[[node]]` a `price` in the cluster's currency.",
    check_cluster,
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    cluster.hits_on_slips(|slip| match slip {
        SlipKind::MixedCurrencies(currencies) => Some((
            format!("the price adds up amounts in {}", currencies.join(" and ")),
            "Give all prices in one currency.",
        )),
        _ => None,
    })
}
