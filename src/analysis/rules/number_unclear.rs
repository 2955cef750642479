//! Prices and powers that may be meant a thousand times as large.

use super::{Cluster, ClusterHit, Level, Rule};
use crate::model::SlipKind;

pub const RULE: Rule = Rule {
    name: "number-unclear",
    level: Level::Warning,
    what: "A `price` has three decimals, or the `power` of a GPU, a CPU or a network switch is a \
        bare number below 10.",
    why: "In much of the world `268.000` is 268 thousand, and a bare power is read as watts. Such a \
        price is marked `?`: it meets no requirement, and wins no comparison.",
    fix: "Write a price without separators or with `_`, and a power with its unit.",
    check_cluster,
    ..Rule::BASE
};

fn check_cluster(cluster: &Cluster) -> Vec<ClusterHit> {
    cluster.hits_on_slips(|slip| match slip {
        SlipKind::UnclearPrice(typed) => Some((
            format!("the point in the price `{typed}` is read as a decimal point, but could be a thousands separator"),
            "Leave it out, or write at most two decimals.",
        )),
        SlipKind::UnclearPower(typed) => Some((
            format!("the power `{typed}` is read as watts, but could be kilowatts"),
            "Write it with its unit.",
        )),
        _ => None,
    })
}
