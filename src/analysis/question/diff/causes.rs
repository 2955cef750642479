//! Boils the tallies in which a machine differs from the usual one down to one entry for each cause,
//! with the devices under the names that their host gives them.

use super::Difference;
use super::fact::Fact;
use super::property::{Property, Share, Subject};
use crate::analysis::rules::Identity;
use crate::model::refine::hash_of;
use crate::model::{Device, Kind, LinkLayer, Sort, System};

#[derive(Debug, Clone, Hash)]
pub enum Cause {
    Count {
        subject: Subject,
        usual: usize,
        own: usize,
        /// Those that only one side has, under that side's names. Empty if the names do not tell.
        devices: Vec<Identity>,
    },
    Values {
        subject: Subject,
        /// What fewer devices have than is usual.
        usual: Vec<Fact>,
        /// What more have, and which.
        own: Vec<(Fact, Vec<Identity>)>,
    },
    Wiring,
}

impl Cause {
    pub(super) fn key(&self) -> u64 {
        hash_of(self)
    }
}

/// One side of a tally.
#[derive(Clone, Copy)]
struct Side<'a> {
    system: &'a System,
    property: Option<&'a Property>,
}

pub fn of(changes: &[Difference], usual: &System, own: &System) -> Vec<Cause> {
    let mut all = Vec::new();
    for change in changes {
        let Difference::Tally {
            subject,
            before,
            after,
        } = change
        else {
            all.push(Cause::Wiring);
            continue;
        };
        let side = |system, property| Side { system, property };
        let (usual, own) = (side(usual, before.as_deref()), side(own, after.as_deref()));
        let mut properties = usual.property.into_iter().chain(own.property);
        all.push(if properties.any(Property::is_a_count) {
            count(*subject, usual, own)
        } else {
            values(*subject, usual, own)
        });
    }
    let stands_alone = |cause: &&Cause| !all.iter().any(|other| follows_from(cause, other));
    all.iter().filter(stands_alone).cloned().collect()
}

fn count(subject: Subject, usual: Side, own: Side) -> Cause {
    let (more, fewer) = if usual.total() > own.total() {
        (usual, own)
    } else {
        (own, usual)
    };
    let (more_ids, fewer_ids) = (more.all_holders(), fewer.all_holders());
    let mut devices = only_in(&more_ids, &fewer_ids);
    // Ids are counted off, and so are a kernel's names: only a bus id says which one is gone.
    let is_sure = |device: &Identity| device.address.is_some() || !more.system.header.is_captured;
    let is_exact = devices.len() + fewer.total() == more.total() && devices.iter().all(is_sure);
    if matches!(subject, Subject::Count(_)) && !is_exact {
        devices.clear();
    }
    Cause::Count {
        subject,
        usual: usual.total(),
        own: own.total(),
        devices,
    }
}

fn values(subject: Subject, usual: Side, own: Side) -> Cause {
    let mut gained = Vec::new();
    for (value, share) in own.shares_beyond(usual) {
        let before = usual.share(value).map(|share| usual.holders(share));
        let devices = only_in(&own.holders(share), &before.unwrap_or_default());
        gained.push((share.value.clone(), devices));
    }
    let lost = usual.shares_beyond(own).into_iter();
    Cause::Values {
        subject,
        usual: lost.map(|(_, share)| share.value.clone()).collect(),
        own: gained,
    }
}

/// By bus id where both have one, or else by id.
fn only_in(these: &[Identity], those: &[Identity]) -> Vec<Identity> {
    let is_the_same = |this: &Identity, that: &Identity| match (&this.address, &that.address) {
        (Some(one), Some(other)) => one == other,
        _ => this.id == that.id,
    };
    let is_only_here = |this: &&Identity| !those.iter().any(|that| is_the_same(this, that));
    these.iter().filter(is_only_here).cloned().collect()
}

impl<'a> Side<'a> {
    fn total(self) -> usize {
        self.property.map_or(0, Property::total)
    }

    fn share(self, value: u64) -> Option<&'a Share> {
        self.property?.shares.get(&value)
    }

    /// The values that this side shows more often than the other, each with its key.
    fn shares_beyond(self, other: Self) -> Vec<(u64, &'a Share)> {
        let shares = self.property.into_iter().flat_map(|it| &it.shares);
        shares
            .map(|(&value, share)| (value, share))
            .filter(|&(value, share)| share.shown > other.share(value).map_or(0, |it| it.shown))
            .collect()
    }

    fn all_holders(self) -> Vec<Identity> {
        let shares = self.property.into_iter().flat_map(|it| it.shares.values());
        shares.flat_map(|share| self.holders(share)).collect()
    }

    fn holders(self, share: &Share) -> Vec<Identity> {
        let inside = self.system.kinds.iter().flat_map(|kind| &kind.devices);
        let devices = inside.map(AsRef::<Device>::as_ref);
        let identity = |id: &str| match devices.clone().find(|device| device.id == id) {
            Some(device) => Identity::of(self.system, device),
            None => Identity::named(id),
        };
        share.ids().map(identity).collect()
    }
}

/// Whether `cause` says nothing that `other` does not imply.
fn follows_from(cause: &Cause, other: &Cause) -> bool {
    use Subject::{Count, DownLinks, Fabric, Failed, Links, NvLinkCount, Slot, SlowLinks};
    match (cause, other) {
        // Devices that come or go take their links and keys along.
        (
            Cause::Values {
                subject,
                usual,
                own,
            },
            Cause::Count {
                subject: Count(sort),
                usual: was,
                own: is,
                ..
            },
        ) => {
            let is_one_way = if is < was {
                own.is_empty()
            } else {
                usual.is_empty()
            };
            is_one_way && is_about(*subject, *sort)
        }
        (
            Cause::Count {
                subject: Count(sort),
                usual,
                own,
                ..
            },
            Cause::Count {
                subject: Failed(failed),
                usual: usually_failed,
                own: own_failed,
                ..
            },
        ) => sort == failed && usual + usually_failed == own + own_failed,
        (
            Cause::Count { subject, .. },
            Cause::Values {
                subject: told, own, ..
            },
        ) => {
            let is_told = match (*subject, *told) {
                (SlowLinks(class), Links(other)) => class == other,
                (SlowLinks(class), Slot(sort)) => class.outer == sort,
                (DownLinks(class), Fabric | NvLinkCount) => class.layer == LinkLayer::Fabric,
                _ => false,
            };
            is_told && !own.is_empty()
        }
        _ => false,
    }
}

fn is_about(subject: Subject, sort: Sort) -> bool {
    match subject {
        Subject::Key(own, _)
        | Subject::Slot(own)
        | Subject::PortState(own)
        | Subject::RateWhereUp(own) => own == sort,
        Subject::Links(class) => class.outer == sort || class.inner == sort,
        Subject::Fabric | Subject::NvLinkCount | Subject::BoardSwitches | Subject::Routing => {
            sort.kind == Kind::Gpu
        }
        _ => false,
    }
}
