//! What `--hosts` says is inside the hosts, and which hosts each of its systems goes to.

use std::sync::Arc;

use super::machines::Machine;
use crate::input::Plan;
use crate::model::fabric::Fabric;
use crate::model::fabric_shape::vote::commonest;
use crate::units::BadValue;
use crate::units::names::{self, Pattern};
use crate::units::number::counted;

/// One `--hosts SYSTEM` or `--hosts GLOB=SYSTEM`.
#[derive(Debug, Clone)]
pub struct HostRule {
    pub glob: Option<String>,
    pub system: String,
}

pub struct Inside {
    pub glob: Option<String>,
    /// As a cluster file names it.
    pub topology: String,
    pub plan: Arc<Plan>,
}

pub struct Matched<'a> {
    /// With no inside, where none was given for any.
    pub hosts: Vec<(&'a Machine, Option<&'a Inside>)>,
    /// Those that a system for all hosts passed over.
    too_small: Vec<&'a Machine>,
}

impl From<&str> for HostRule {
    fn from(text: &str) -> Self {
        let (glob, system) = match text.split_once('=') {
            Some((glob, system)) => (Some(glob.trim().to_owned()), system),
            None => (None, text),
        };
        Self {
            glob,
            system: system.trim().to_owned(),
        }
    }
}

impl Matched<'_> {
    pub fn warning(&self) -> Option<String> {
        let (named, unnamed): (Vec<&Machine>, _) =
            self.too_small.iter().partition(|it| it.host.is_some());
        let mut which = Vec::new();
        if !named.is_empty() {
            let names = Vec::from_iter(named.iter().map(|machine| &machine.name));
            which.push(format!(
                "{}, with half of the usual adapters or fewer",
                names::summary(&names)
            ));
        }
        if !unnamed.is_empty() {
            which.push(format!(
                "{} whose host is not named",
                counted(unnamed.len(), "adapter")
            ));
        }
        (!which.is_empty()).then(|| format!("--hosts gives no GPUs to {}", which.join("; nor to ")))
    }
}

/// The first glob that matches a host decides. A system without one goes to the other hosts, but
/// for those with so few adapters that they must be for storage, logins or management.
pub fn assign<'a>(
    fabric: &Fabric,
    machines: &'a [Machine],
    insides: &'a [Inside],
) -> Result<Matched<'a>, BadValue> {
    let mut with_globs = Vec::new();
    for inside in insides {
        if let Some(glob) = &inside.glob {
            with_globs.push((patterns_of(glob, fabric)?, inside));
        }
    }
    let mut for_the_rest = insides.iter().filter(|inside| inside.glob.is_none());
    let default = for_the_rest.next();
    if for_the_rest.next().is_some() {
        let error = BadValue::new("--hosts gives two systems for all hosts");
        return Err(error.help("say which is for which, as in --hosts 'gpu-a*=dgx-a100'"));
    }
    let usual = usual_adapters(machines);
    let mut matched = Matched {
        hosts: Vec::new(),
        too_small: Vec::new(),
    };
    for machine in machines {
        let names_it = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(&machine.name));
        match (
            with_globs.iter().find(|(patterns, _)| names_it(patterns)),
            default,
        ) {
            (Some(&(_, inside)), _) => matched.hosts.push((machine, Some(inside))),
            (None, Some(_)) if 2 * machine.adapters.len() <= usual && !machine.is_a_remnant => {
                matched.too_small.push(machine)
            }
            (None, None) if !insides.is_empty() => {}
            (None, default) => matched.hosts.push((machine, default)),
        }
    }
    Ok(matched)
}

/// How many the named host has that most adapters are in.
fn usual_adapters(machines: &[Machine]) -> usize {
    let named = machines.iter().filter(|machine| machine.host.is_some());
    let counts = named.flat_map(|it| std::iter::repeat_n(it.adapters.len(), it.adapters.len()));
    commonest(counts).map_or(1, |it| it.value)
}

fn patterns_of(glob: &str, fabric: &Fabric) -> Result<Vec<Pattern>, BadValue> {
    let hosts = Vec::from_iter(fabric.hosts.iter().map(|host| &host.name));
    let mut patterns = Vec::new();
    for text in names::split_list(glob) {
        let pattern = Pattern::parse(text)?;
        if !hosts.iter().any(|host| pattern.matches(host)) {
            let error = BadValue::new(format!("`{text}` matches no host of the dump"));
            return Err(error.help(format!("its hosts are {}", names::summary(&hosts))));
        }
        patterns.push(pattern);
    }
    Ok(patterns)
}
