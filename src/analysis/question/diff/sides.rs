//! What two systems both show. It is worked out anew for each pair.

use super::fact::Fact;
use super::property::{LinkClass, Property, Subject};
use super::summary::HardwareSummary;
use super::vantage::Tree;
use crate::model::{Key, Kind, LinkLayer, Sort};

/// Every real device has a value for these, so a design that gives none means any.
const KEYS_WITHOUT_A_DEFAULT: [Key; 4] = [Key::Protocol, Key::Mtu, Key::Speed, Key::Memory];

/// The summaries from before and after.
#[derive(Clone, Copy)]
pub struct Sides<'a>(pub [&'a HardwareSummary; 2]);

/// One side, as it stands against the other.
#[derive(Clone, Copy)]
struct Side<'a> {
    own: &'a HardwareSummary,
    other: &'a HardwareSummary,
    guesses: Guesses,
}

/// What an assumed device is taken for.
#[derive(Clone, Copy, PartialEq)]
enum Guesses {
    AnyNumberOfDevices,
    /// One and the same device, if both sides assume the same ids.
    PairedById,
}

impl<'a> Sides<'a> {
    pub fn find(self, subject: Subject) -> [Option<&'a Property>; 2] {
        self.0.map(|summary| summary.find(subject))
    }

    pub fn any(self, test: impl Fn(&HardwareSummary) -> bool) -> bool {
        self.0.into_iter().any(test)
    }

    pub fn see_alike(self) -> bool {
        self.0[0].vantage == self.0[1].vantage
    }

    /// Whether the PCIe switches of one side can be held against those of the other.
    pub fn share_a_tree(self) -> bool {
        let [one, other] = self.0.map(|summary| summary.vantage.tree);
        one == other && one != Tree::Hidden
    }

    /// Whether both sides show all that there is of a subject.
    pub fn show(self, subject: Subject) -> bool {
        self.each()
            .iter()
            .all(|side| side.room_for(subject) == Some(0))
    }

    pub fn prove_a_difference(self, subject: Subject) -> bool {
        self.differ_whatever_is_hidden(subject) || self.differ_by_id(subject)
    }

    /// Two designs, or two captures by the same tools, give one device one id. A value that is
    /// hidden then makes up for no other device's.
    fn differ_by_id(self, subject: Subject) -> bool {
        let [Some(one), Some(other)] = self.find(subject) else {
            return false;
        };
        let may_have_more = |side: Side| {
            let guesses = Guesses::PairedById;
            Side { guesses, ..side }.may_have_more(subject)
        };
        self.see_alike()
            && !self.each().into_iter().any(may_have_more)
            && (one.exceeds_by_id(other) || other.exceeds_by_id(one))
    }

    /// Whether both sides leave out the rates of the very same links of a class.
    pub fn doubt_alike(self, class: LinkClass) -> bool {
        let [one, other] = self.0.map(|summary| summary.unrated.get(&class));
        self.see_alike() && one.is_some() && one == other
    }

    /// Whether one side is a capture, and the other a design that does not say what to deliver.
    fn a_design_leaves_open(self, subject: Subject) -> bool {
        let leaves_it_open = |side: &HardwareSummary| {
            let value = side.find(subject).and_then(Property::sole_value);
            !side.vantage.is_captured && matches!(value, Some(Fact::NotGiven))
        };
        matches!(subject, Subject::Key(_, key) if KEYS_WITHOUT_A_DEFAULT.contains(&key))
            && self.any(|side| side.vantage.is_captured)
            && self.any(leaves_it_open)
    }

    /// Whether one side shows more of some value than the other could have.
    fn differ_whatever_is_hidden(self, subject: Subject) -> bool {
        self.each().iter().any(|side| {
            let surplus = side
                .other
                .find(subject)
                .map_or(0, |theirs| theirs.shown_beyond(side.own.find(subject)));
            side.room_for(subject).is_some_and(|room| surplus > room)
        })
    }

    fn each(self) -> [Side<'a>; 2] {
        let [one, other] = self.0;
        let guesses = Guesses::AnyNumberOfDevices;
        [(one, other), (other, one)].map(|(own, other)| Side {
            own,
            other,
            guesses,
        })
    }
}

impl Side<'_> {
    fn both(&self) -> Sides<'_> {
        Sides([self.own, self.other])
    }

    fn assumes(self, sort: Sort) -> bool {
        let own = self.own.assumed.get(&sort);
        let are_paired =
            self.guesses == Guesses::PairedById && own == self.other.assumed.get(&sort);
        own.is_some() && !are_paired
    }

    /// How many values this side has without showing them. `None` if there may be any number.
    fn room_for(self, subject: Subject) -> Option<usize> {
        if self.may_have_more(subject) {
            return None;
        }
        Some(self.own.find(subject).map_or(0, Property::unshown))
    }

    fn may_have_more(self, subject: Subject) -> bool {
        // A capture may take a dead part for one that was never fitted, and a link that trained
        // low for a slow slot. The same tools do so alike.
        let may_miss_faults = self.own.vantage.is_captured && !self.both().see_alike();
        match subject {
            Subject::Key(..) if self.both().a_design_leaves_open(subject) => true,
            Subject::Count(sort)
            | Subject::Key(sort, _)
            | Subject::Slot(sort)
            | Subject::PortState(sort)
            | Subject::RateWhereUp(sort) => self.may_have_more_devices(sort),
            Subject::Fabric => {
                !self.own.vantage.shows_fabric || self.may_have_more_devices(Sort::plain(Kind::Gpu))
            }
            Subject::NvLinkCount | Subject::BoardSwitches | Subject::Routing => {
                self.may_have_more_devices(Sort::plain(Kind::Gpu))
            }
            Subject::Attached(sort) => {
                let placed = [sort, Sort::plain(Kind::Gpu), Sort::plain(Kind::Nic)];
                // What one side leaves out changes the value itself, so neither can be held to it.
                let hides = |side: &Side| placed.iter().any(|&sort| side.hides_places(sort));
                self.both().each().iter().any(hides)
            }
            Subject::Links(class) => self.may_have_more_links(class),
            Subject::FailedNodes => may_miss_faults,
            Subject::Failed(sort) => may_miss_faults || self.may_have_more_devices(sort),
            Subject::DownLinks(class) | Subject::SlowLinks(class) => {
                // Such a link was seen, even where its far end is a guess.
                may_miss_faults || self.may_have_more_devices(class.outer)
            }
        }
    }

    fn may_have_more_links(self, class: LinkClass) -> bool {
        let ends = [class.outer, class.inner];
        let hides_the_layer = match class.layer {
            LinkLayer::Pcie => !self.both().share_a_tree() || self.assumes(class.outer),
            LinkLayer::Fabric | LinkLayer::Host => !self.own.vantage.shows_fabric,
            LinkLayer::Socket | LinkLayer::Network => false,
        };
        // However many sockets there are, a root port was seen.
        let is_root_port = |sort: Sort| class.layer == LinkLayer::Pcie && sort.kind == Kind::Cpu;
        hides_the_layer
            || ends
                .into_iter()
                .any(|sort| !is_root_port(sort) && self.may_have_more_devices(sort))
    }

    fn hides_places(self, sort: Sort) -> bool {
        !self.both().share_a_tree() || self.assumes(sort) || self.may_have_more_devices(sort)
    }

    fn may_have_more_devices(self, sort: Sort) -> bool {
        let vantage = self.own.vantage;
        if sort.kind == Kind::Nic && vantage.is_captured {
            return self.may_have_more_nics(sort);
        }
        self.assumes(sort)
            || match sort.kind {
                Kind::PcieSwitch => !self.both().share_a_tree(),
                Kind::NvSwitch => !vantage.shows_fabric,
                Kind::Nic => self.may_have_more_nics(sort),
                Kind::Nvme => self.may_have_more_drives(sort),
                Kind::Gpu => !vantage.shows_gpus,
                Kind::Cpu | Kind::NetworkSwitch => false,
            }
    }

    /// A design leaves out boot drives, which a capture lists.
    fn may_have_more_drives(self, sort: Sort) -> bool {
        if self.both().see_alike() || self.have_as_many(|each| each == sort) {
            return false;
        }
        let is_design_against_capture =
            !self.own.vantage.is_captured && self.other.vantage.is_captured;
        is_design_against_capture || !self.own.vantage.lists_every_device()
    }

    /// A design leaves out small ports, and a capture can only guess what a NIC is for.
    fn may_have_more_nics(self, sort: Sort) -> bool {
        let (own, other) = (self.own, self.other);
        if own.vantage.is_partial && own.count(|each| each == sort) == 0 {
            return true;
        }
        let has_a_capture = own.vantage.is_captured || other.vantage.is_captured;
        if !has_a_capture || self.both().see_alike() || self.have_as_many(|each| each == sort) {
            return false;
        }
        let is_nic = |each: Sort| each.kind == Kind::Nic;
        if sort != Sort::plain(Kind::Nic) {
            // Whatever their roles, some card is missing from a full listing that has fewer.
            let is_a_full_listing = own.vantage.is_captured && own.vantage.lists_every_device();
            return !(is_a_full_listing && own.count(is_nic) < other.count(is_nic));
        }
        // Without the ports' rates, a capture may take every NIC for a compute NIC.
        let roles_are_blind = !other.vantage.shows_ports && self.have_as_many(is_nic);
        roles_are_blind || self.assumes(sort)
    }

    fn have_as_many(self, passes: impl Fn(Sort) -> bool) -> bool {
        self.own.count(&passes) == self.other.count(&passes)
    }
}
