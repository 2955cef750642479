//! Planned cables that are absent, or end elsewhere.

use itertools::Itertools;

use super::fault::{Fault, Socket, Task, listed};
use super::plan::{Comparison, Device, Difference};
use crate::analysis::rules::{Identity, Level, Rule};
use crate::model::fabric::{Fabric, Owner};
use crate::model::fabric_shape::vote::{tally, typical};
use crate::model::refine::group_by;
use crate::units::Bandwidth;
use crate::units::number::counted;

pub const RULE: Rule = Rule {
    name: "cable-differs",
    level: Level::Warning,
    what: "In `fabric --plan`: a planned cable is absent from the dump, or ends elsewhere.",
    why: "An absent cable costs its rate. One on another port may work, but whoever follows the \
          plan will pull the wrong cable.",
    fix: "Recable as the plan says, or correct the plan.",
    unseen: Some(super::unseen::plan),
    ..Rule::BASE
};

#[derive(PartialEq, Eq, Hash)]
enum Cause {
    /// The dump has nothing of this name.
    Gone(String),
    Present(Option<Device>),
}

pub fn check(fabric: &Fabric, plan: &Comparison) -> Vec<Fault> {
    let differences = &plan.differences;
    let ends = differences.iter().flat_map(|it| &it.ends);
    let gone = ends.filter(|end| end.device.is_none());
    let cables_of = tally(gone.map(|end| end.socket.device.to_lowercase()));
    let causes = group_by(differences, |difference| {
        // Where a leaf is gone and its hosts with it, the leaf has more cables.
        let gone = difference.ends.iter().filter(|end| end.device.is_none());
        let names = gone.map(|end| end.socket.device.to_lowercase());
        match names.max_by_key(|name| cables_of[name]) {
            Some(name) => Cause::Gone(name),
            None => Cause::Present(difference.ends[0].device),
        }
    });
    let rates = usual_rates(fabric);
    let faults = causes.iter().map(|cause| {
        let tasks = cause.iter().map(|it| task(fabric, it, &rates)).collect();
        match gone_device(cause) {
            Some(name) => device_gone(name, cause, tasks),
            None => cables_differ(fabric, cause, tasks),
        }
    });
    faults.collect()
}

/// The device that all of them end on and that the dump lacks.
fn gone_device<'a>(cause: &[&'a Difference]) -> Option<&'a str> {
    let gone = cause[0].ends.iter().filter(|end| end.device.is_none());
    let mut names = gone.map(|end| end.socket.device.as_str());
    names.find(|name| {
        let mut ends = cause.iter().map(|it| it.ends.iter());
        ends.all(|mut ends| ends.any(|end| end.socket.device.eq_ignore_ascii_case(name)))
    })
}

/// For each switch, the rates of its cables to hosts and to switches.
fn usual_rates(fabric: &Fabric) -> Vec<[Option<Bandwidth>; 2]> {
    let mut rates = vec![[Vec::new(), Vec::new()]; fabric.switches.len()];
    for cable in &fabric.cables {
        for end in &cable.ends {
            if let Owner::Switch(switch) = end.owner {
                rates[switch][usize::from(cable.switches().is_some())].push(cable.mode.rate);
            }
        }
    }
    let usual = |rates| typical(rates, |rate| rate).flatten();
    rates.into_iter().map(|both| both.map(usual)).collect()
}

/// Where the cable at one planned end leads instead, with that end first.
fn found(fabric: &Fabric, difference: &Difference) -> Option<[Socket; 2]> {
    let (cable, side) = difference.instead?;
    let planned = &difference.ends[side].socket;
    let [a, b] = Socket::of_cable(fabric, cable);
    let is_second = b == *planned || (a.device != planned.device && b.device == planned.device);
    Some(if is_second { [b, a] } else { [a, b] })
}

fn task(fabric: &Fabric, difference: &Difference, rates: &[[Option<Bandwidth>; 2]]) -> Task {
    let [one, other] = &difference.ends;
    if let (Some([from, to]), Some((_, side))) = (found(fabric, difference), difference.instead) {
        let due = &difference.ends[1 - side].socket;
        return Task {
            action: format!("Move from {to} to {due}, as planned"),
            from,
            to,
            cost: None,
        };
    }
    let cost = match (one.device, other.device) {
        (Some(Device::Host(_)), Some(Device::Switch(switch))) => rates[switch][0],
        (Some(Device::Switch(switch)), Some(Device::Switch(_))) => rates[switch][1],
        _ => None,
    };
    Task {
        action: "Lay the planned cable, or bring it up".to_owned(),
        from: one.socket.clone(),
        to: other.socket.clone(),
        cost,
    }
}

fn device_gone(name: &str, cause: &[&Difference], tasks: Vec<Task>) -> Fault {
    let cables = counted(cause.len(), "cable");
    let mut problem = format!("is not in the dump, and the plan gives it {cables}");
    let taken = tasks.iter().zip(cause).find(|(_, it)| it.instead.is_some());
    if let Some((Task { from, to, .. }, _)) = taken {
        problem += &format!("; {from} leads to {to} instead");
    }
    let next = "Check that it is on, and that it has this name.";
    let mut fault = Fault::new(&RULE, problem, next, tasks);
    fault.add(Identity::named(name));
    fault.finding.place = Some(cause[0].place.clone());
    fault
}

fn cables_differ(fabric: &Fabric, cause: &[&Difference], tasks: Vec<Task>) -> Fault {
    let described = cause.iter().zip(&tasks).map(|(difference, task)| {
        let Task { from, to, .. } = task;
        let is_its_own = from.device == difference.ends[0].socket.device;
        let from = if is_its_own {
            from.own_port()
        } else {
            from.to_string()
        };
        match difference.instead {
            Some((_, side)) => {
                let due = &difference.ends[1 - side].socket;
                format!("{from} leads to {to} and not to {due}")
            }
            None => format!("{from} has no cable to {to}"),
        }
    });
    let problem = listed(described);
    let lost = tasks.iter().filter_map(|task| task.cost);
    let cost = lost.reduce(|sum, cost| sum + cost);
    let owner = cause[0].ends[0].device.map(|device| match device {
        Device::Host(host) => Owner::Adapter(fabric.hosts[host].adapters[0]),
        Device::Switch(switch) => Owner::Switch(switch),
    });
    let next = "Recable, or correct the plan.";
    let mut fault =
        Fault::new(&RULE, problem, next, tasks).about(fabric, owner.into_iter().collect_vec());
    fault.finding.cost = cost;
    fault.finding.place = Some(cause[0].place.clone());
    fault
}
