//! The names in InfiniBand's node descriptions.

/// First words that a card or a fresh system has before anyone names it.
const NO_HOSTS: [&str; 11] = [
    "localhost",
    "(none)",
    "mellanox",
    "nvidia",
    "qlogic",
    "intel",
    "infinipath",
    "voltaire",
    "connectx",
    "bluefield",
    "hca",
];

/// The SHARP engine on a switch's extra port.
pub fn is_aggregation_node(description: &str) -> bool {
    description.contains("Aggregation Node")
}

/// `gpu01 mlx5_0` is a host and a device. `MT4129 ConnectX7 Mellanox Technologies` is neither.
pub fn host_and_device(description: &str) -> Option<(&str, &str)> {
    let description = description.trim();
    let (host, device) = description
        .split_once(char::is_whitespace)
        .unwrap_or((description, ""));
    let stem = host.split('.').next().unwrap_or(host);
    let is_a_default = NO_HOSTS.iter().any(|word| word.eq_ignore_ascii_case(stem));
    let is_a_product = device.contains("Mellanox Technologies") || device.starts_with("ConnectX");
    // A host without a name leaves only the device's.
    let is_a_device = device.is_empty() && (host.starts_with("HCA-") || host.starts_with("mlx"));
    let names_a_host = !(host.is_empty() || is_a_default || is_a_product || is_a_device);
    names_a_host.then(|| (host, device.trim()))
}

/// For a device that the dump does not list itself.
pub fn looks_like_a_switch(description: &str) -> bool {
    let marks = ["MF0;", "Quantum", "SwitchX", "SwitchIB", "Infiniscale"];
    marks.iter().any(|mark| description.contains(mark)) && !is_aggregation_node(description)
}

pub struct SwitchName {
    pub name: String,
    pub chassis: Option<String>,
    /// `U2`, where the name leaves the chip out.
    pub unit: Option<String>,
}

/// `MF0;leaf1:MQM8700/U1` is `leaf1`, and `MF0;core:MCS8500/L06/U2` is `core/L06/U2`.
pub fn switch_name(description: &str) -> SwitchName {
    let managed = description.strip_prefix("MF0;");
    let Some((name, model)) = managed.and_then(|rest| rest.rsplit_once(':')) else {
        return SwitchName {
            name: description.to_owned(),
            chassis: None,
            unit: None,
        };
    };
    match model.split_once('/') {
        Some((_, chip)) if chip.contains('/') => SwitchName {
            name: format!("{name}/{chip}"),
            chassis: Some(name.to_owned()),
            unit: None,
        },
        unit => SwitchName {
            name: name.to_owned(),
            chassis: None,
            unit: unit.map(|(_, unit)| unit.to_owned()),
        },
    }
}
