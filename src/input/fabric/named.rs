//! Cables between named ports, as LLDP and cable lists give them. Neither says reliably which
//! devices are switches, so their ports' names do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Draft, Key, Kind, Plug, State};
use crate::input::Problem;
use crate::model::fabric::Mode;

/// How the ports of hosts begin, in lower case.
const ADAPTER_PREFIXES: [&str; 13] = [
    "mlx", "hca", "ib", "qib", "hfi", "eno", "enp", "ens", "enx", "rdma", "roce", "nic", "bnxt",
];
/// And those of switches: Cumulus, Arista and SONiC, Juniper, Cisco and others, directors.
const SWITCH_PREFIXES: [&str; 12] = [
    "swp",
    "ethernet",
    "et-",
    "xe-",
    "ge-",
    "gi",
    "te",
    "hu",
    "fo",
    "twe",
    "blade",
    "management",
];
/// Words in the names of switches.
const SWITCH_WORDS: [&str; 6] = ["leaf", "spine", "core", "switch", "sw", "tor"];
/// With more cables than this, a device is no host.
const MOST_OF_A_HOST: usize = 32;

pub struct NamedCable<'a> {
    /// Each a device and a port.
    pub ends: [(String, String); 2],
    pub mode: Mode,
    pub line: &'a str,
}

#[derive(Default)]
struct Signs<'a> {
    ports: FxHashSet<&'a str>,
    neighbours: Vec<&'a str>,
}

pub fn connect(draft: &mut Draft, mut cables: Vec<NamedCable>) -> Result<(), Problem> {
    spell_alike(&mut cables);
    let switches = switches(&cables);
    for cable in &cables {
        let ends = cable.ends.each_ref().map(|(name, port)| {
            if switches.contains(name.as_str()) {
                let device = draft.device(Kind::Switch, Key::Name(name.clone()), name);
                let port = Some(port.clone());
                Plug { device, port }
            } else {
                Plug::numbered(draft.adapter_in(name, port), 1)
            }
        });
        draft.connect(ends, State::running(cable.mode), cable.line)?;
    }
    Ok(())
}

/// Letter case makes no second device.
fn spell_alike(cables: &mut [NamedCable]) {
    let mut first: FxHashMap<String, String> = FxHashMap::default();
    for (name, _) in cables.iter_mut().flat_map(|cable| &mut cable.ends) {
        let known = first.entry(name.to_lowercase());
        name.clone_from(known.or_insert_with(|| name.clone()));
    }
}

pub fn switches<'a>(cables: &'a [NamedCable]) -> FxHashSet<&'a str> {
    let mut devices: FxHashMap<&str, Signs> = FxHashMap::default();
    for cable in cables {
        for (side, (name, port)) in cable.ends.iter().enumerate() {
            let signs = devices.entry(name).or_default();
            signs.ports.insert(port);
            signs.neighbours.push(&cable.ends[1 - side].0);
        }
    }
    let own = devices
        .iter()
        .map(|(&name, signs)| (name, own_kind(name, signs)));
    let kinds: FxHashMap<&str, Option<Kind>> = own.collect();
    let has_known_hosts = kinds.values().any(|kind| *kind == Some(Kind::Adapter));
    let is_a_switch = |name: &&str| match kinds[name] {
        Some(kind) => kind == Kind::Switch,
        None => {
            let signs = &devices[name];
            let is_an_end =
                |it: &&str| kinds[it] == Some(Kind::Adapter) || devices[it].ports.len() == 1;
            signs.ports.len() > 1 && (has_known_hosts || signs.neighbours.iter().any(is_an_end))
        }
    };
    devices.keys().copied().filter(is_a_switch).collect()
}

/// What its own name and ports show.
fn own_kind(name: &str, signs: &Signs) -> Option<Kind> {
    let ports: Vec<String> = signs.ports.iter().map(|it| it.to_lowercase()).collect();
    let starts = |prefixes: &[&str]| {
        let mut ports = ports.iter();
        ports.any(|port| prefixes.iter().any(|prefix| port.starts_with(prefix)))
    };
    let name = name.to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    let is_of_linux = |port: &String| {
        port.strip_prefix("eth")
            .is_some_and(|it| it.parse::<u8>().is_ok())
    };
    if ports.len() > MOST_OF_A_HOST || starts(&SWITCH_PREFIXES) {
        Some(Kind::Switch)
    } else if starts(&ADAPTER_PREFIXES) {
        Some(Kind::Adapter)
    } else if words.any(|word| SWITCH_WORDS.contains(&word)) {
        Some(Kind::Switch)
    } else {
        ports.iter().all(is_of_linux).then_some(Kind::Adapter)
    }
}
