//! A finding, as every report shows it.

use super::Units;
use super::document::{Item, Tone};
use crate::analysis::rules::{Finding, Level};
use crate::model::Named;

/// The devices, the problem, its cost and the next step.
pub fn sentence(finding: &Finding, units: Units) -> String {
    let mut parts = vec![format!("{}.", finding.message())];
    if let Some(cost) = finding.cost {
        let each = if finding.devices.len() > 1 && !finding.is_cost_shared {
            " each"
        } else {
            ""
        };
        parts.push(format!(
            "Cost: {} {} one-way{each}.",
            units.rounded(cost, 3),
            units.symbol()
        ));
    }
    parts.push(match &finding.waived {
        Some(reason) => format!("Waived: {reason}"),
        None => finding.next.to_owned(),
    });
    parts.join(" ")
}

pub fn item(finding: &Finding, units: Units) -> Item {
    let level = finding.rule.level;
    let (label, tone) = match level {
        _ if finding.waived.is_some() => ("waived", Tone::Neutral),
        Level::Error => (level.name(), Tone::Bad),
        Level::Warning => (level.name(), Tone::Doubtful),
        Level::Note => (level.name(), Tone::Neutral),
    };
    Item::new(
        format!("{label}[{}]:", finding.rule.name),
        tone,
        sentence(finding, units),
    )
}
