use super::{Hit, Level, Node, Rule};

pub const RULE: Rule = Rule {
    name: "nvlinks-unused",
    level: Level::Warning,
    what: "A GPU has some of its NVLinks wired, but not all.",
    why: "The links are paid for. Bridged cards are often delivered with one bridge where three fit.",
    fix: "Fit the missing bridges, or correct the links' `count`.",
    check,
    ..Rule::BASE
};

fn check(node: &Node) -> Vec<Hit> {
    let partly_wired = |gpu| {
        let has = node.graph.device(gpu).gpu()?.nvlinks?;
        let (wired, rate) = node.nvlinks(gpu)?;
        let hit = Hit::new(gpu, format!("{wired} of its {has} NVLinks are wired"), "Fit the missing bridges or links.");
        (0 < wired && wired < has).then(|| hit.costing(rate.map(|rate| rate * f64::from(has - wired))))
    };
    node.gpus().into_iter().filter_map(partly_wired).collect()
}
