//! Makes one unit of what two captures show of it.

use crate::input::capture::unit::{GpuFacts, Identity, PcieLink, Port, Unit, is_idle_speed};
use crate::model::Kind;
use crate::units::Bandwidth;
use crate::units::number::plain;

/// Fills in what our side lacks, and notes where both have a value and they differ.
pub struct Reconciler<'a> {
    /// The unit, as conflicts name it.
    pub subject: String,
    pub our_origin: &'a str,
    pub their_origin: &'a str,
    pub conflicts: &'a mut Vec<String>,
}

impl Reconciler<'_> {
    pub fn numa(&mut self, ours: &mut Unit, theirs: &Unit) {
        self.compare("NUMA node", ours.numa, theirs.numa, u32::to_string);
        ours.numa = ours.numa.or(theirs.numa);
    }

    /// Everything but the unit's place in the machine.
    pub fn unit(&mut self, ours: &mut Unit, theirs: Unit) {
        self.identity(ours, &theirs);
        let on_or_off = |&on: &bool| if on { "on" } else { "off" }.to_owned();
        self.compare("ACS redirect", ours.acs, theirs.acs, on_or_off);
        ours.acs = ours.acs.or(theirs.acs);
        self.link(ours.kind, &mut ours.link, theirs.link);
        ours.address = ours.address.or(theirs.address);
        ours.index = ours.index.or(theirs.index);
        ours.is_off_the_bus |= theirs.is_off_the_bus;
        ours.driver = ours.driver.take().or(theirs.driver);
        self.gpu(&mut ours.gpu, theirs.gpu);
        let mut matched = Vec::new();
        for port in theirs.ports {
            self.port(&mut ours.ports, port, &mut matched);
        }
    }

    fn identity(&mut self, ours: &mut Unit, theirs: &Unit) {
        let our_part = ours.part().map(|part| part.id.clone());
        let their_part = theirs.part().map(|part| part.id.clone());
        let names_no_model = ours.identity.device.is_none() && ours.identity.product.is_none();
        if our_part.is_none() && (their_part.is_some() || names_no_model) {
            ours.identity = Identity {
                vendor: theirs.identity.vendor.or(ours.identity.vendor),
                ..theirs.identity.clone()
            };
        }
        self.compare("part", our_part, their_part, String::clone);
    }

    fn link(&mut self, kind: Kind, ours: &mut PcieLink, theirs: PcieLink) {
        let in_gb = |rate: &Bandwidth| format!("{} GB/s", plain(rate.gb_per_s()));
        self.compare(
            "PCIe link",
            comparable_rate(kind, *ours),
            comparable_rate(kind, theirs),
            in_gb,
        );
        // Only a capture that shows what the ends allow tells width from generation.
        if ours.capable.is_some() && theirs.capable.is_some() {
            let width = |link: PcieLink| link.current.map(|current| current.width);
            let in_lanes = |width: &u32| format!("x{width}");
            self.compare("PCIe width", width(*ours), width(theirs), in_lanes);
        }
        ours.current = if ours.capable.is_none() && theirs.capable.is_some() {
            theirs.current.or(ours.current)
        } else {
            ours.current.or(theirs.current)
        };
        ours.capable = ours.capable.or(theirs.capable);
        ours.lanes = ours.lanes.or(theirs.lanes);
    }

    fn gpu(&mut self, ours: &mut GpuFacts, theirs: GpuFacts) {
        if let (Some(first), Some(second)) = (ours.active_links, theirs.active_links)
            && first != second
        {
            self.conflicts.push(format!(
                "{}: one capture shows {first} active links, and another {second}; \
                 the lowest is used",
                self.subject
            ));
        }
        ours.active_links = ours
            .active_links
            .into_iter()
            .chain(theirs.active_links)
            .min();
        ours.inactive_links = ours.inactive_links.max(theirs.inactive_links);
        ours.add_link_rates(theirs.link_rates());
        ours.is_for_compute |= theirs.is_for_compute;
        ours.architecture = ours.architecture.take().or(theirs.architecture);
        ours.memory = ours.memory.or(theirs.memory);
        ours.gpudirect = ours.gpudirect.or(theirs.gpudirect);
        ours.fabric_shown |= theirs.fabric_shown;
        ours.has_c2c |= theirs.has_c2c;
    }

    /// Their port is ours of the same name, or else our first that has none. The ports of one RDMA
    /// device share its name, so each of ours is `matched` only once.
    fn port(&mut self, our_ports: &mut Vec<Port>, theirs: Port, matched: &mut Vec<usize>) {
        let free = |name: &Option<String>| {
            (0..our_ports.len()).find(|own| our_ports[*own].name == *name && !matched.contains(own))
        };
        let Some(position) = free(&theirs.name).or(free(&None)) else {
            if theirs.name.is_some() {
                matched.push(our_ports.len());
                our_ports.push(theirs);
            }
            return;
        };
        matched.push(position);
        let ours = &mut our_ports[position];
        let in_gbit = |speed: &Bandwidth| format!("{} Gb/s", plain(speed.gbit_per_s()));
        self.compare("port speed", ours.speed, theirs.speed, in_gbit);
        ours.speed = ours.speed.or(theirs.speed);
        ours.name = ours.name.take().or(theirs.name);
        ours.protocol = theirs.protocol.or(ours.protocol);
        ours.gpudirect = ours.gpudirect.or(theirs.gpudirect);
        ours.is_down |= theirs.is_down;
    }

    fn compare<T: PartialEq>(
        &mut self,
        what: &str,
        ours: Option<T>,
        theirs: Option<T>,
        show: impl Fn(&T) -> String,
    ) {
        if let (Some(ours), Some(theirs)) = (ours, theirs)
            && ours != theirs
        {
            self.conflicts.push(format!(
                "{}: its {what} is {} according to {}, but {} according to {}; the first is used",
                self.subject,
                show(&ours),
                self.our_origin,
                show(&theirs),
                self.their_origin
            ));
        }
    }
}

/// Links are compared by rate, since generation and width cannot always be told apart.
fn comparable_rate(kind: Kind, link: PcieLink) -> Option<Bandwidth> {
    let capable = link.capable?;
    if kind == Kind::Gpu && is_idle_speed(capable) {
        return None;
    }
    capable.rate()
}
