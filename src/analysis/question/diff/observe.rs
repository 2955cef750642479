//! What one device or link shows, without its name.

use std::collections::BTreeMap;

use super::fact::{Bundle, Fact, FarEnds};
use super::keys;
use super::property::{LinkClass, Observation, Rank, Subject, is_incidental};
use super::vantage::was_seen_up;
use crate::catalog::boards;
use crate::model::{
    Device, Family, Header, Key, Kind, Link, LinkLayer, NodeKind, Sort, System, Value,
};

pub struct Observer<'a> {
    header: &'a Header,
    fabric_leaves_nodes: bool,
}

/// A working link of some device, and the device at its other end.
#[derive(Clone, Copy)]
struct Attachment<'a> {
    link: &'a Link,
    other: &'a Device,
}

impl<'a> Observer<'a> {
    pub fn of(system: &'a System) -> Self {
        let mut links = system.cables.iter().map(|cable| system.link_of(cable));
        Self {
            header: &system.header,
            fabric_leaves_nodes: links.any(|link| link.layer == LinkLayer::Fabric),
        }
    }

    /// For each device of a node.
    pub fn node(&self, kind: &NodeKind) -> Vec<Vec<Observation>> {
        let mut attachments = vec![Vec::new(); kind.devices.len()];
        for (a, b, link) in &kind.links {
            for (own, other) in [(a, b), (b, a)] {
                let other = kind.devices[*other as usize].as_ref();
                if link.working() > 0 && !other.failed {
                    attachments[*own as usize].push(Attachment { link, other });
                }
            }
        }
        let mut all = Vec::new();
        for (device, attached) in kind.devices.iter().zip(&attachments) {
            let mut observations = self.device(device);
            if !device.failed {
                observations.extend(self.surroundings(device, attached, kind));
            }
            all.push(observations);
        }
        all
    }

    pub fn device(&self, device: &Device) -> Vec<Observation> {
        let sort = Sort::of(device);
        if device.failed {
            return vec![Observation::tick(Subject::Failed(sort), Rank::State)];
        }
        let mut observations = vec![Observation::tick(Subject::Count(sort), Rank::Count)];
        observations.extend(keys::observe(device, self.header));
        // A captured NIC is assumed only for its place: the card itself was seen.
        let was_seen = self.header.is_captured && device.kind() == Kind::Nic;
        for observation in &mut observations {
            observation.is_unknown |= device.is_assumed() && !was_seen;
        }
        observations
    }

    pub fn ports(&self, nic: &Device, down: u32) -> Observation {
        let value = Fact::PortsDown(down);
        let is_shown = !self.header.is_captured || down > 0 || was_seen_up(nic);
        Observation::new(Subject::PortState(Sort::of(nic)), Rank::Choice, value)
            .unknown_if(!is_shown)
    }

    pub fn rate_where_up(&self, nic: &Device) -> Observation {
        let speed = nic.settings.get(Key::Speed);
        let is_shown = was_seen_up(nic) || (!self.header.is_captured && speed.is_some());
        let value = speed.map_or(Fact::NotGiven, Fact::setting);
        Observation::new(Subject::RateWhereUp(Sort::of(nic)), Rank::Choice, value)
            .unknown_if(!is_shown)
    }

    fn surroundings(
        &self,
        device: &Device,
        attached: &[Attachment],
        node: &NodeKind,
    ) -> Vec<Observation> {
        let of_layer = |layer| -> Vec<Attachment> {
            let all = attached.iter().copied();
            all.filter(|each| each.link.layer == layer).collect()
        };
        let pcie = of_layer(LinkLayer::Pcie);
        let mut observations = Vec::new();
        match device.kind() {
            Kind::Cpu | Kind::PcieSwitch => observations.push(layout(device, &pcie)),
            Kind::Gpu | Kind::Nic | Kind::Nvme => observations.extend(slot(device, &pcie)),
            Kind::NvSwitch | Kind::NetworkSwitch => {}
        }
        if device.kind() == Kind::Gpu {
            let links = of_layer(LinkLayer::Fabric);
            observations.extend(fabric(device, &links));
            observations.push(self.nvlink_count(device, &links));
            observations.push(self.board_switches(device, node));
            let routing = Fact::Routing(node.routing);
            observations.push(Observation::new(Subject::Routing, Rank::Choice, routing));
        }
        observations
    }

    fn board_switches(&self, gpu: &Device, node: &NodeKind) -> Observation {
        let count = if self.header.is_captured {
            self.listed_switches(gpu, node)
        } else {
            // A switch without a part may stand for several.
            let switches = || node.working(Kind::NvSwitch);
            let are_chips = switches().all(|switch| switch.part().is_some());
            are_chips.then(|| switches().count() as u32)
        };
        let value = count.map_or(Fact::NotGiven, |count| Fact::setting(&Value::Count(count)));
        Observation::new(Subject::BoardSwitches, Rank::Detail, value).unknown_if(count.is_none())
    }

    /// That none is listed tells only beside a whole board's GPUs.
    fn listed_switches(&self, gpu: &Device, node: &NodeKind) -> Option<u32> {
        let gpus = node.working_gpu_count();
        let boards = gpu.part().into_iter().flat_map(boards::with_gpu);
        let mut filled = boards.filter(|board| board.gpus <= gpus);
        let would_be_listed = self.header.lists_the_bus_of(gpu)
            && filled.any(|board| board.switches.as_ref().is_some_and(|own| own.on_pcie));
        let listed = gpu.settings.count(Key::BoardSwitches);
        listed.or(would_be_listed.then_some(0))
    }

    fn nvlink_count(&self, gpu: &Device, fabric: &[Attachment]) -> Observation {
        let links = fabric.iter().map(|each| each.link);
        let nvlinks: Vec<&Link> = links
            .filter(|link| link.family() == Family::NvLink)
            .collect();
        // A capture that shows NVLinks counts them: only their generation or peers are assumed.
        let is_assumed = !self.header.is_captured && nvlinks.iter().any(|link| link.assumed);
        let is_unknown = is_assumed || gpu.has_unknown_fabric() || self.fabric_leaves_nodes;
        let working = nvlinks.iter().map(|link| link.working() as usize).sum();
        let value = Fact::NvLinks(working);
        Observation::new(Subject::NvLinkCount, Rank::Choice, value).unknown_if(is_unknown)
    }
}

/// Each observation with how many times it counts.
pub fn link(link: &Link, class: LinkClass) -> Vec<(Observation, usize)> {
    let mut observations = Vec::new();
    let down = (link.count - link.working()) as usize;
    if down > 0 {
        observations.push((
            Observation::tick(Subject::DownLinks(class), Rank::State),
            down,
        ));
    }
    if link.working() == 0 {
        return observations;
    }
    if link.is_slow() {
        observations.push((Observation::tick(Subject::SlowLinks(class), Rank::State), 1));
    }
    // A GPU's fabric is observed as a whole.
    if !(link.layer == LinkLayer::Fabric && class.outer.kind == Kind::Gpu) {
        let value = Fact::Links(vec![Bundle::of(link)]);
        let grade = Observation::new(Subject::Links(class), Rank::Links, value);
        observations.push((grade.unknown_if(hides_its_rate(link)), 1));
    }
    observations
}

pub fn hides_its_rate(link: &Link) -> bool {
    link.assumed || link.rate.is_none()
}

/// A port into the ideal network says no more than its NIC's keys, unless it is slower.
pub fn is_plain_port(link: &Link, nic: &Device, far_end: &Device) -> bool {
    far_end.part().is_none()
        && !far_end.is_physical()
        && nic.nic().is_some_and(|nic| link.rate == nic.speed)
}

fn layout(device: &Device, pcie: &[Attachment]) -> Observation {
    let mut counts: BTreeMap<Sort, usize> = BTreeMap::new();
    for Attachment { other, .. } in pcie {
        if !is_incidental(other) {
            *counts.entry(Sort::of(other)).or_default() += 1;
        }
    }
    Observation::new(
        Subject::Attached(Sort::of(device)),
        Rank::Layout,
        Fact::Attached(counts),
    )
    .unknown_if(device.is_assumed())
}

fn slot(device: &Device, pcie: &[Attachment]) -> Option<Observation> {
    if pcie.is_empty() {
        return None;
    }
    let bundles = pcie.iter().map(|each| Bundle::of(each.link)).collect();
    let value = Fact::Links(Bundle::in_order(bundles));
    let observation = Observation::new(Subject::Slot(Sort::of(device)), Rank::Links, value);
    Some(observation.unknown_if(pcie.iter().any(|each| each.link.assumed)))
}

/// A capture may not show how a GPU's links are split over switches, so only their total is
/// compared.
fn fabric(gpu: &Device, links: &[Attachment]) -> Option<Observation> {
    if links.is_empty() {
        return None;
    }
    let mut totals: Vec<Bundle> = Vec::new();
    for Attachment { link, .. } in links {
        match totals.iter_mut().find(|total| total.grade == link.grade()) {
            Some(total) => total.count += link.working(),
            None => totals.push(Bundle {
                efficiency: None,
                ..Bundle::of(link)
            }),
        }
    }
    let far_ends = if links.iter().any(|each| each.other.kind() == Kind::NvSwitch) {
        FarEnds::Switches
    } else {
        FarEnds::Peers(links.len())
    };
    let value = Fact::Fabric(Bundle::in_order(totals), far_ends);
    let observation = Observation::new(Subject::Fabric, Rank::Links, value);
    let is_assumed = links.iter().any(|each| each.link.assumed);
    Some(observation.unknown_if(is_assumed || gpu.has_unknown_fabric()))
}
