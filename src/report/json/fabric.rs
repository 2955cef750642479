//! The JSON of `topo fabric`.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Bandwidth, Finding};
use crate::analysis::question::fabric::{self, Survey};
use crate::analysis::rules::fabric::{Socket, plan};
use crate::model::Named;
use crate::report::fabric::doubts;
use crate::units::names;

/// What a dump's fabric is, and what to fix in it.
#[derive(Serialize, JsonSchema)]
pub struct Fabric {
    /// `ibnetdiscover`, `ibnetdiscover -p`, `iblinkinfo`, `topology.conf`, `LLDP` or `cable list`.
    format: &'static str,
    /// The dump seems to lack a part. All figures are then those of the rest.
    truncated: bool,
    /// In words, how it is truncated, damaged or circular.
    dump_problems: Vec<String>,
    /// Chips: a director is many.
    switches: usize,
    /// Those with a cable, without aggregation nodes. In a topology.conf, one for each host.
    adapters: usize,
    /// Those among them whose description names no single host.
    nameless_adapters: usize,
    /// Those with a name.
    hosts: usize,
    /// Cables, each once. In a topology.conf, pairs of a parent and a child.
    links: usize,
    /// Of a topology.conf.
    blocks: usize,
    /// The sets of switches that no cable joins to each other.
    networks: usize,
    /// From the leaves up.
    tiers: Vec<Tier>,
    /// Null where there are none.
    rails: Option<usize>,
    /// The largest down ÷ up of a leaf, by data rate. Null without uplinks or rates.
    oversubscription: Option<f64>,
    /// The leaf that has it.
    worst_leaf: Option<String>,
    /// Null without `--plan`.
    plan: Option<Plan>,
    /// The worst first.
    findings: Vec<Finding>,
    /// One for each cable to work on.
    tasks: Vec<Task>,
    /// The hosts with a fault in their own cables, as Slurm takes them.
    faulty_host_list: String,
    /// Those that are named like most hosts, but have half of their cables or fewer.
    unchecked_hosts: Vec<String>,
}

/// The switches at one distance from the hosts.
#[derive(Serialize, JsonSchema)]
struct Tier {
    /// How many.
    switches: usize,
    /// The fewest and the most cables that lead down from one.
    downlinks: [usize; 2],
    /// And up.
    uplinks: [usize; 2],
    /// The largest down ÷ up, by data rate.
    oversubscription: Option<f64>,
}

/// The plan's cables against the dump's.
#[derive(Serialize, JsonSchema)]
struct Plan {
    /// Each once, though the plan may list it from both ends.
    planned: usize,
    /// Those that are there, and no slower than planned.
    matching: usize,
    /// Those that are there, but below their planned speed.
    slower: usize,
    /// Those among the matching whose planned speed could not be compared.
    speed_unconfirmed: usize,
    /// Those that are absent, or end elsewhere.
    differing: usize,
    /// Those that end on an adapter without a name, or in a part that the dump lacks.
    unconfirmed: usize,
    /// The dump's cables that stand for no planned one, without those inside a director.
    unplanned: Vec<[End; 2]>,
}

/// The work on one cable.
#[derive(Serialize, JsonSchema)]
struct Task {
    /// Its place in `findings`, from 0.
    finding: usize,
    /// What to do, in words.
    action: String,
    /// Where the cable is or, if it is absent, where it belongs.
    ends: [End; 2],
    /// What it loses, one-way.
    cost: Option<Bandwidth>,
}

/// One end of a cable. What is not known is null.
#[derive(Serialize, JsonSchema)]
struct End {
    /// A switch or a host.
    device: Option<String>,
    /// A switch's port, or a host's adapter.
    port: Option<String>,
}

impl From<&Survey<'_>> for Fabric {
    fn from(survey: &Survey) -> Self {
        let fabric = survey.fabric;
        let mut tasks = Vec::new();
        for (finding, fault) in survey.faults.iter().enumerate() {
            tasks.extend(fault.tasks.iter().map(|task| Task {
                finding,
                action: task.action.clone(),
                ends: [task.from.clone(), task.to.clone()].map(End::from),
                cost: task.cost.map(Bandwidth::from),
            }));
        }
        let worst_leaf = survey.worst_leaf;
        Self {
            format: fabric.format.name(),
            truncated: fabric.seems_truncated(),
            dump_problems: doubts(fabric),
            switches: fabric.switches.len(),
            adapters: fabric.adapter_count(),
            nameless_adapters: survey.nameless_adapters(),
            hosts: fabric.hosts.len(),
            links: fabric.cables.len(),
            blocks: fabric.blocks.len(),
            networks: survey.shape.networks,
            tiers: survey.tiers.iter().map(Tier::from).collect(),
            rails: Some(survey.rails()).filter(|&rails| rails > 0),
            oversubscription: worst_leaf.map(|(_, ratio)| rounded(ratio)),
            worst_leaf: worst_leaf.map(|(leaf, _)| fabric.switches[leaf].name.clone()),
            plan: survey.plan.as_ref().map(|plan| Plan::new(survey, plan)),
            findings: survey
                .faults
                .iter()
                .map(|it| (&it.finding).into())
                .collect(),
            tasks,
            faulty_host_list: names::host_list(&survey.faulty_hosts()),
            unchecked_hosts: survey.remnants().into_iter().map(str::to_owned).collect(),
        }
    }
}

fn rounded(ratio: f64) -> f64 {
    (ratio * 1e4).round() / 1e4
}

impl From<&fabric::Tier> for Tier {
    fn from(tier: &fabric::Tier) -> Self {
        Self {
            switches: tier.switches,
            downlinks: [*tier.down.start(), *tier.down.end()],
            uplinks: [*tier.up.start(), *tier.up.end()],
            oversubscription: tier.ratio.map(rounded),
        }
    }
}

impl Plan {
    fn new(survey: &Survey, plan: &plan::Comparison) -> Self {
        let ends = |&cable: &usize| Socket::of_cable(survey.fabric, cable).map(End::from);
        Self {
            planned: plan.planned,
            matching: plan.matching,
            slower: plan.slower.len(),
            speed_unconfirmed: plan.speed_unconfirmed,
            differing: plan.differences.len(),
            unconfirmed: plan.unconfirmed,
            unplanned: plan.unplanned.iter().map(ends).collect(),
        }
    }
}

impl From<Socket> for End {
    fn from(socket: Socket) -> Self {
        let known = |text: String| (!text.is_empty()).then_some(text);
        Self {
            device: known(socket.device),
            port: known(socket.port),
        }
    }
}
