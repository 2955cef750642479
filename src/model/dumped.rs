//! What a system keeps of the fabric dump that it was made from.

use super::fabric::Fabric;
use super::fabric_shape::Shape;
use super::refine::FastMap;

#[derive(Debug)]
pub struct Dumped {
    pub fabric: Fabric,
    /// What the dump calls each node's host. An id cannot hold every name.
    pub host_names: FastMap<String, String>,
    /// For each switch of the dump, by its name there.
    pub switch_ids: FastMap<String, String>,
    /// Whether `--hosts` said what is inside the hosts.
    pub has_insides: bool,
}

impl Dumped {
    /// By its id, the tier of each switch from which a host can be reached.
    pub fn tiers(&self) -> FastMap<&str, usize> {
        let mut tiers = FastMap::default();
        let shapes = Shape::of(&self.fabric).switches;
        for (switch, shape) in self.fabric.switches.iter().zip(shapes) {
            if let (Some(id), Some(tier)) = (self.switch_ids.get(&switch.name), shape.tier) {
                tiers.insert(id.as_str(), tier);
            }
        }
        tiers
    }
}
