//! A check as gauges, for the textfile collector of Prometheus's node exporter.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::analysis::question::check::{Check, Status, SystemCheck};
use crate::analysis::rules::{Finding, RULES};
use crate::model::Named;

/// A finding on more hosts than this is one series without a host.
const MOST_HOSTS: usize = 1000;

/// By their labels, since a series that occurs twice spoils the whole file.
type Series = BTreeMap<String, usize>;

pub fn textfile(check: &Check) -> String {
    let [mut passed, mut findings, mut unseen, mut unmet] = <[Series; 4]>::default();
    for system in check.systems.iter().unique_by(|system| &system.label) {
        passed.insert(labels(system, &[]), usize::from(system.passed()));
        add_rules(system, &mut findings, &mut unseen);
        for outcome in &system.results {
            let clause = &outcome.clause;
            let name = clause.id.as_ref().unwrap_or(&clause.line.text);
            let own = [
                ("requirement", name.as_str()),
                ("level", clause.obligation.name()),
            ];
            *unmet.entry(labels(system, &own)).or_default() |=
                usize::from(outcome.status() >= Status::Unknown);
        }
    }
    [
        gauge(
            "topo_check_passed",
            "1 if the system passes the check.",
            &passed,
        ),
        gauge(
            "topo_findings",
            "Findings of a rule that are not waived.",
            &findings,
        ),
        gauge(
            "topo_rule_unseen",
            "1 if the input hides what the rule looks for.",
            &unseen,
        ),
        gauge(
            "topo_requirement_unmet",
            "1 if a requirement fails or is not known to hold.",
            &unmet,
        ),
    ]
    .concat()
}

/// A clear rule has a 0, so that its alert ends. One that cannot be seen is not clear.
fn add_rules(system: &SystemCheck, findings: &mut Series, unseen: &mut Series) {
    for rule in RULES {
        let of_rule = [("rule", rule.name), ("level", rule.level.name())];
        let is_blind = system.blind_rules.contains(&rule.name);
        if rule.unseen.is_some() || is_blind {
            unseen.insert(labels(system, &of_rule), usize::from(is_blind));
        }
        let all = system.findings.iter().map(|checked| &checked.finding);
        let own = all
            .filter(|it| it.rule.name == rule.name && it.waived.is_none())
            .collect_vec();
        if own.is_empty() && !is_blind {
            findings.insert(labels(system, &of_rule), 0);
        }
        for finding in own {
            let hosts = hosts(finding);
            if hosts.is_empty() || hosts.len() > MOST_HOSTS {
                *findings.entry(labels(system, &of_rule)).or_default() += 1;
                continue;
            }
            for host in hosts {
                let of_host = [of_rule[0], of_rule[1], ("host", host)];
                *findings.entry(labels(system, &of_host)).or_default() += 1;
            }
        }
    }
}

fn hosts(finding: &Finding) -> BTreeSet<&str> {
    let mut hosts = BTreeSet::new();
    for subject in &finding.subjects {
        if subject.identity.is_node {
            hosts.insert(subject.identity.id.as_str());
        } else if !subject.is_in_every_node {
            hosts.extend(subject.nodes.iter().map(|node| &**node));
        }
    }
    hosts.remove("");
    hosts
}

fn labels(system: &SystemCheck, own: &[(&str, &str)]) -> String {
    let all = own
        .iter()
        .copied()
        .chain([("system", system.label.as_str())]);
    all.map(|(name, value)| format!("{name}=\"{}\"", escaped(value)))
        .join(",")
}

fn escaped(value: &str) -> String {
    let quoted = value.replace('\\', "\\\\").replace('"', "\\\"");
    quoted.replace('\n', "\\n").replace(char::is_control, " ")
}

fn gauge(name: &str, help: &str, series: &Series) -> String {
    if series.is_empty() {
        return String::new();
    }
    let lines = series
        .iter()
        .map(|(labels, value)| format!("{name}{{{labels}}} {value}\n"))
        .join("");
    format!("# HELP {name} {help}\n# TYPE {name} gauge\n{lines}")
}
