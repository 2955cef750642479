//! Sets a plan's cables against a dump's. The two spell names differently, so each planned end is
//! first looked up in the dump.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Socket;
use crate::model::Place;
use crate::model::fabric::{CablePlan, End, Fabric, Mode, Owner, PlannedEnd};
use crate::units::BadValue;

/// A bare rate may be that of the signal, as QDR's 40G is for 32 Gb/s of data.
const LEAST_DATA_PER_SIGNAL: f64 = 0.78;

#[derive(Debug, Clone, Default)]
pub struct Comparison {
    /// Each once, though the plan may list it from both ends.
    pub planned: usize,
    pub matching: usize,
    /// Those in their place but below their speed, each with how it should run.
    pub slower: Vec<(usize, Mode)>,
    /// Those among the matching whose planned speed is not understood, or whose own is not shown.
    pub speed_unconfirmed: usize,
    /// Those that end on an adapter without a name, or in a part that the dump lacks.
    pub unconfirmed: usize,
    pub differences: Vec<Difference>,
    /// The dump's cables that stand for no planned one, without those inside a director.
    pub unplanned: Vec<usize>,
}

/// A planned cable that is not there.
#[derive(Debug, Clone)]
pub struct Difference {
    /// A host comes before a switch.
    pub ends: [Wanted; 2],
    /// The cable that is at one of those ends instead, and which end that is.
    pub instead: Option<(usize, usize)>,
    pub place: Place,
}

/// A planned end, by the dump's names if it has them.
#[derive(Debug, Clone)]
pub struct Wanted {
    /// `None` if the dump has no such device.
    pub device: Option<Device>,
    pub socket: Socket,
    /// As `comparable` spells it. `None` in a host whose adapters the dump names otherwise.
    port: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Device {
    Host(usize),
    Switch(usize),
}

struct Index<'a> {
    fabric: &'a Fabric,
    /// By names in lower case.
    devices: FxHashMap<String, Device>,
    /// The cables at a port, each with the end that is there.
    ports: FxHashMap<(Device, String), Vec<(usize, usize)>>,
    /// The hosts of which the plan names some adapter as the dump does.
    named_alike: FxHashSet<Device>,
}

pub fn compare(fabric: &Fabric, plan: &CablePlan) -> Result<Comparison, BadValue> {
    if !fabric.shows_cables() {
        let error = BadValue::new("a topology.conf shows no cables to compare with a plan");
        return Err(error.help("give the output of `ibnetdiscover` or `lldpcli`"));
    }
    let index = Index::of(fabric, plan);
    let mut comparison = Comparison::default();
    let mut is_planned = vec![false; fabric.cables.len()];
    let mut seen = FxHashSet::default();
    let mut unmatched = Vec::new();
    for cable in &plan.cables {
        let mut ends = cable.ends.each_ref().map(|end| index.look_up(end));
        ends.sort_by_cached_key(|end| (end.device, end.spelling()));
        if !seen.insert(ends.each_ref().map(Wanted::spelling)) {
            continue;
        }
        comparison.planned += 1;
        match index.cable_between(&ends) {
            Some(found) => {
                is_planned[found] = true;
                comparison.add_present(found, fabric.cables[found].mode, cable.mode);
            }
            None => unmatched.push((ends, Place::new(&plan.source, cable.span.clone()))),
        }
    }
    let is_foreign = |(ends, _): &([Wanted; 2], _)| ends.iter().all(|end| end.device.is_none());
    if unmatched.len() == comparison.planned && unmatched.iter().all(is_foreign) {
        let (plan, dump) = (&plan.source.name, &fabric.source.name);
        let error = BadValue::new(format!("`{plan}` names no switch and no host of `{dump}`"));
        return Err(error.help("is it the plan of another fabric?"));
    }
    let is_matched = is_planned.clone();
    for (ends, place) in unmatched {
        // A cable that is where another row wants it is not this one gone astray.
        let at = |end: usize| {
            let cables = index.cables_at(&ends[end]).iter();
            let mut strays = cables.filter(|&&(cable, _)| !is_matched[cable]);
            strays.next().map(|&(cable, _)| (cable, end))
        };
        let found = [at(0), at(1)];
        let instead = found[0].or(found[1]);
        if let Some((cable, _)) = instead {
            is_planned[cable] = true;
        }
        let is_hidden = found[0].is_none() && found[1].is_some_and(|it| index.has_no_host(it.0));
        if is_hidden || (found == [None, None] && !index.would_show(&ends)) {
            comparison.unconfirmed += 1;
            continue;
        }
        comparison.differences.push(Difference {
            ends,
            instead,
            place,
        });
    }
    let is_unplanned = |&cable: &usize| !is_planned[cable] && !is_in_a_director(fabric, cable);
    comparison.unplanned = (0..fabric.cables.len()).filter(is_unplanned).collect();
    Ok(comparison)
}

impl Comparison {
    fn add_present(&mut self, cable: usize, mode: Mode, planned: Option<Mode>) {
        if let Some(planned) = planned {
            let is_bare = planned.speed.is_none() && mode.speed.is_some();
            let share = if is_bare { LEAST_DATA_PER_SIGNAL } else { 1.0 };
            match mode.rate.zip(planned.rate) {
                Some((rate, due)) if rate.below(due * share) => {
                    self.slower.push((cable, planned));
                    return;
                }
                Some(_) => {}
                None => self.speed_unconfirmed += 1,
            }
        }
        self.matching += 1;
    }
}

fn is_in_a_director(fabric: &Fabric, cable: usize) -> bool {
    fabric.cables[cable].switches().is_some_and(|ends| {
        let [a, b] = ends.map(|switch| &fabric.switches[switch].chassis);
        a.is_some() && a == b
    })
}

/// `HCA-5` is `mlx5_4`, counted from 1.
fn comparable(port: &str) -> String {
    let port = port.to_lowercase();
    let number = |prefix: &str| port.strip_prefix(prefix)?.parse::<u32>().ok();
    let from_one = number("hca-").and_then(|number| number.checked_sub(1));
    match from_one.or(number("mlx4_")).or(number("mlx5_")) {
        Some(number) => format!("mlx{number}"),
        None => port,
    }
}

fn without_domain(name: &str) -> &str {
    match name.split_once('.') {
        Some((first, _)) if first.parse::<u8>().is_err() => first,
        _ => name,
    }
}

impl Wanted {
    fn spelling(&self) -> (String, String) {
        let Socket { device, port } = &self.socket;
        (device.to_lowercase(), comparable(port))
    }
}

impl<'a> Index<'a> {
    fn of(fabric: &'a Fabric, plan: &CablePlan) -> Self {
        let hosts = fabric.hosts.iter().enumerate();
        let hosts = hosts.map(|(index, host)| (&host.name, Device::Host(index)));
        let switches = fabric.switches.iter().enumerate();
        let switches = switches.map(|(index, switch)| (&switch.name, Device::Switch(index)));
        let mut devices = FxHashMap::default();
        for (name, device) in hosts.chain(switches) {
            let name = name.to_lowercase();
            devices
                .entry(without_domain(&name).to_owned())
                .or_insert(device);
            devices.insert(name, device);
        }
        for (index, switch) in fabric.switches.iter().enumerate() {
            if let Some(guid) = switch.guid {
                devices.insert(format!("{guid:#018x}"), Device::Switch(index));
            }
        }
        let mut index = Self {
            fabric,
            devices,
            ports: FxHashMap::default(),
            named_alike: FxHashSet::default(),
        };
        for (number, cable) in fabric.cables.iter().enumerate() {
            for (side, end) in cable.ends.iter().enumerate() {
                if let Some(key) = index.key(end) {
                    index.ports.entry(key).or_default().push((number, side));
                }
            }
        }
        for end in plan.cables.iter().flat_map(|cable| &cable.ends) {
            if let Some(host @ Device::Host(_)) = index.device(&end.device)
                && index.ports.contains_key(&(host, comparable(&end.port)))
            {
                index.named_alike.insert(host);
            }
        }
        index
    }

    fn key(&self, end: &End) -> Option<(Device, String)> {
        Some(match end.owner {
            Owner::Switch(switch) => (Device::Switch(switch), comparable(end.port.as_ref()?)),
            Owner::Adapter(adapter) => {
                let adapter = &self.fabric.adapters[adapter];
                (Device::Host(adapter.host?), comparable(&adapter.device))
            }
        })
    }

    fn device(&self, name: &str) -> Option<Device> {
        let name = name.to_lowercase();
        let short = || self.devices.get(without_domain(&name));
        self.devices.get(&name).or_else(short).copied()
    }

    fn look_up(&self, end: &PlannedEnd) -> Wanted {
        let on_chip = end.on_chip.as_ref().and_then(|(chip, port)| {
            let name = format!("{}/{chip}", end.device).to_lowercase();
            Some((Some(*self.devices.get(&name)?), port.to_string()))
        });
        let (device, mut port) = on_chip.unwrap_or((self.device(&end.device), end.port.clone()));
        let name = match device {
            Some(Device::Host(host)) => &self.fabric.hosts[host].name,
            Some(Device::Switch(switch)) => {
                let switch = &self.fabric.switches[switch];
                port = in_twin_cage(&switch.description, &port).unwrap_or(port);
                &switch.name
            }
            None => &end.device,
        };
        let is_named_otherwise = device
            .is_some_and(|it| matches!(it, Device::Host(_)) && !self.named_alike.contains(&it));
        let spelt = (!is_named_otherwise).then(|| comparable(&port));
        Wanted {
            device,
            socket: Socket::new(name, port),
            port: spelt,
        }
    }

    fn cables_at(&self, end: &Wanted) -> &[(usize, usize)] {
        let key = end.device.zip(end.port.clone());
        let cables = key.and_then(|key| self.ports.get(&key));
        cables.map_or(&[], Vec::as_slice)
    }

    /// It starts from the second end, which is a switch's if any is.
    fn cable_between(&self, [one, other]: &[Wanted; 2]) -> Option<usize> {
        let leads_there = |&&(cable, side): &&(usize, usize)| {
            let far = self.key(&self.fabric.cables[cable].ends[1 - side]);
            far.is_some_and(|(device, port)| {
                one.device == Some(device) && one.port.as_ref().is_none_or(|it| *it == port)
            })
        };
        Some(self.cables_at(other).iter().find(leads_there)?.0)
    }

    fn has_no_host(&self, cable: usize) -> bool {
        let ends = self.fabric.cables[cable].adapter_and_switch();
        ends.is_some_and(|(adapter, _)| self.fabric.adapters[adapter].host.is_none())
    }

    /// Whether the dump would have such a cable if it were up.
    fn would_show(&self, ends: &[Wanted; 2]) -> bool {
        let is_whole = |end: &Wanted| match end.device {
            Some(Device::Switch(switch)) => self.fabric.switches[switch].is_complete,
            _ => false,
        };
        !self.fabric.seems_truncated() || ends.iter().any(is_whole)
    }
}

/// A Quantum-2 has two ports in each cage, and its `3/2` is port 6 to InfiniBand's tools.
fn in_twin_cage(description: &str, port: &str) -> Option<String> {
    let (cage, half) = port
        .split_once('/')
        .filter(|_| description.contains("MQM97"))?;
    let (cage, half) = (cage.parse::<u8>().ok()?, half.parse::<u8>().ok()?);
    Some((u32::from(cage.checked_sub(1)?) * 2 + u32::from(half)).to_string())
}
