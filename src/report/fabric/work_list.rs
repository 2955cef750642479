//! The technician's work list: a row for each cable.

use crate::analysis::question::fabric::Survey;
use crate::report::csv::{Cell, row};

const TITLES: [&str; 9] = [
    "finding",
    "level",
    "rule",
    "device",
    "port",
    "far_device",
    "far_port",
    "action",
    "cost_gbit_per_s",
];

pub fn csv(survey: &Survey) -> String {
    let mut text = row(TITLES.map(Cell::text));
    let faults = survey.faults.iter().filter(|fault| !fault.tasks.is_empty());
    for (index, fault) in faults.enumerate() {
        let rule = fault.finding.rule;
        for task in &fault.tasks {
            let cost = task.cost.map(|cost| Cell::Number(cost.gbit_per_s()));
            text += &row([
                Cell::text(index + 1),
                Cell::text(rule.level),
                Cell::text(rule.name),
                Cell::text(&task.from.device),
                Cell::text(&task.from.port),
                Cell::text(&task.to.device),
                Cell::text(&task.to.port),
                Cell::text(&task.action),
                cost.unwrap_or(Cell::Empty),
            ]);
        }
    }
    text
}
