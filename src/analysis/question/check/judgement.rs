//! What one requirement comes to on one system.

use super::interval::Bound;
use super::unit::Unit;
use crate::analysis::figures::metrics::MetricId;
use crate::analysis::jobs::Cause;
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::model::{LackOfPower, Place, named_enum};
use crate::units::{BadValue, Direction};

named_enum!(
    /// Best first.
    Status, "status" { Pass = "pass", Waived = "waived", Unknown = "unknown", Fail = "fail" }
);

#[derive(Debug, Clone)]
pub struct Judgement {
    pub status: Status,
    pub required: Option<Amount>,
    pub found: Option<Amount>,
    /// By how much it is met, as a share of what is required; below zero where it is missed.
    pub margin: Option<f64>,
    /// Why the status is unknown.
    pub doubt: Option<Doubt>,
    /// Of the first metric in the line that has one.
    pub bottleneck: Option<Bottleneck>,
    /// Of a line that reads a job's figure.
    pub outlook: Option<Outlook>,
    /// The ids of the selected devices for which the line fails.
    pub failing: Vec<String>,
    /// Of the worst of those, in the system's own file.
    pub place: Option<Place>,
}

/// What a forecast says beside its figure.
#[derive(Debug, Clone, Copy)]
pub struct Outlook {
    /// The other verdict lies within its range of error.
    pub is_close: bool,
    /// With its share of the time, where the line is missed by more than any link costs.
    pub main_cause: Option<(Cause, f64)>,
    /// Some link costs enough to be worth a thought.
    pub waits_for_a_link: bool,
}

#[derive(Debug, Clone)]
pub enum Amount {
    Number {
        value: f64,
        /// `None` if the value is exact.
        bound: Option<Bound>,
        unit: Unit,
        direction: Option<Direction>,
        in_bits: bool,
    },
    Text(String),
}

/// Why the input does not settle a requirement. Devices are given by their ids.
#[derive(Debug, Clone)]
pub enum Doubt {
    MissingMetric(MetricId),
    /// `price` is missing for want of these.
    Unpriced(Vec<String>),
    NoWallPower(LackOfPower),
    AssumedMetric(MetricId),
    /// Not every case was searched, and the true value could meet the requirement or miss it.
    InexactMetric(MetricId, Bound),
    AssumedJob(String),
    InexactJob(String),
    MissingKey {
        device: String,
        key: String,
    },
    NoNumber {
        device: String,
        key: String,
    },
    /// The required value suits the key on another kind of device, but not on this one.
    Unreadable(BadValue),
    AssumedDevice(String),
    AssumedSpeed(String),
    /// A capture may leave out some of the devices that are counted.
    SomeDevicesUnseen,
    NoDeviceSeen,
    OtherCurrency {
        own: String,
        stated: String,
    },
    DivisionByZero,
    NothingToTest,
    /// The input hides what a denied rule looks for.
    RuleIsBlind,
    DumpIsCutShort,
}

impl Judgement {
    /// It passes, but a real run within the forecast's range may not.
    pub fn is_a_narrow_pass(&self) -> bool {
        self.status == Status::Pass && self.outlook.is_some_and(|it| it.is_close)
    }

    pub(super) fn of(holds: bool, required: Amount, found: Amount) -> Self {
        Self {
            status: if holds { Status::Pass } else { Status::Fail },
            required: Some(required),
            found: Some(found),
            margin: None,
            doubt: None,
            bottleneck: None,
            outlook: None,
            failing: Vec::new(),
            place: None,
        }
    }

    pub(super) fn unknown(doubt: Doubt) -> Self {
        Self {
            status: Status::Unknown,
            required: None,
            found: None,
            margin: None,
            doubt: Some(doubt),
            bottleneck: None,
            outlook: None,
            failing: Vec::new(),
            place: None,
        }
    }

    pub(super) fn failed(found: Amount) -> Self {
        Self {
            required: None,
            ..Self::of(false, found.clone(), found)
        }
    }

    pub(super) fn requiring(self, required: Amount) -> Self {
        Self {
            required: Some(required),
            ..self
        }
    }

    /// Unknown after all, if there is a doubt. The amounts stay.
    pub(super) fn unless(self, doubt: Option<Doubt>) -> Self {
        match doubt {
            Some(_) => Self {
                status: Status::Unknown,
                margin: None,
                doubt,
                ..self
            },
            None => self,
        }
    }
}
