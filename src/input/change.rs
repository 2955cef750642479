//! Changes to a system, as values.
//!
//! `edit.rs` reads them from text, `apply/` makes them in a plan and `report/change.rs` prints
//! them.

use std::fmt;

use super::Problem;
use super::fields::Word;
use super::problem::Mistake;
use super::selector::{LinkSelector, Names, Selector};
use crate::catalog::values;
use crate::model::{Key, Kind, Settings, Table, Value};
use crate::units::BadValue;

#[derive(Debug, Clone)]
pub enum Change {
    Set(Target, Setting),
    /// Breaks the target, which keeps its ports and cables.
    Fail(Target),
    /// Takes the target out, as if it had never been fitted.
    Remove(Target),
    Add(Addition),
}

impl Change {
    pub fn set(target: impl Into<Target>, key: Key, value: Value) -> Self {
        Self::Set(target.into(), Setting::Typed(key, value))
    }

    pub fn fail(target: impl Into<Target>) -> Self {
        Self::Fail(target.into())
    }

    pub fn remove(target: impl Into<Target>) -> Self {
        Self::Remove(target.into())
    }

    /// `None` for an addition.
    pub fn target(&self) -> Option<&Target> {
        match self {
            Self::Set(target, _) | Self::Fail(target) | Self::Remove(target) => Some(target),
            Self::Add(_) => None,
        }
    }
}

/// What a change is made to.
#[derive(Debug, Clone)]
pub enum Target {
    /// The keys at the top of a file, such as `name`.
    Header,
    Network,
    Routing,
    Devices(Selector),
    Links(LinkSelector),
    /// Whole nodes, which can fail or be removed but have no keys.
    Nodes(Names),
    /// Text such as `r1/t3` names devices if there are any, and else whole nodes.
    DevicesOrNodes(Selector, Result<Names, BadValue>),
}

impl Target {
    pub fn devices(&self) -> Option<&Selector> {
        match self {
            Self::Devices(selector) | Self::DevicesOrNodes(selector, _) => Some(selector),
            _ => None,
        }
    }
}

impl From<Selector> for Target {
    fn from(selector: Selector) -> Self {
        Self::Devices(selector)
    }
}

impl From<LinkSelector> for Target {
    fn from(selector: LinkSelector) -> Self {
        Self::Links(selector)
    }
}

impl From<Names> for Target {
    fn from(nodes: Names) -> Self {
        Self::Nodes(nodes)
    }
}

/// The selector that names the target.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Header => Ok(()),
            Self::Network => f.write_str("network"),
            Self::Routing => f.write_str("routing"),
            Self::Devices(selector) | Self::DevicesOrNodes(selector, _) => selector.fmt(f),
            Self::Links(selector) => selector.fmt(f),
            Self::Nodes(names) => f.write_str(&names.terms().join(",")),
        }
    }
}

/// A key and its new value.
#[derive(Debug, Clone)]
pub enum Setting {
    Typed(Key, Value),
    /// One name can be several keys: `p2p` is a flag on a GPU and a choice on a CPU. So what a
    /// user wrote becomes a value only once it is known what the target selects.
    Written {
        key: Word,
        value: Word,
    },
}

impl Setting {
    pub fn key_name(&self) -> &str {
        match self {
            Self::Typed(key, _) => key.name(),
            Self::Written { key, .. } => &key.text,
        }
    }

    pub(super) fn belongs_in(&self, table: Table) -> bool {
        match self {
            Self::Typed(key, _) => Key::of(table).any(|known| known == *key),
            Self::Written { key, .. } => Key::find(table, &key.text).is_some(),
        }
    }

    /// The setting as an entry of `table`.
    pub(super) fn for_table(&self, table: Table) -> Result<Settings, Problem> {
        match self {
            Self::Typed(key, value) if self.belongs_in(table) => {
                Ok(Settings::default().with(*key, value.clone()))
            }
            Self::Typed(key, _) => {
                let message = format!("this `{}` does not apply to what is selected", key.name());
                Err(BadValue::new(message).at(None).of(Mistake::UnknownKey))
            }
            Self::Written { key, value } => {
                let key = Key::parse(table, &key.text, &[])
                    .map_err(|error| error.at(&key.place).of(Mistake::UnknownKey))?;
                let parsed = value.parse(|text| values::parse(key, text))?;
                let mut settings = Settings::default();
                settings.set_at(key, parsed, Some(value.place.clone()));
                Ok(settings)
            }
        }
    }
}

/// New hardware: what a device table or a `[[link]]` table of a file adds.
#[derive(Debug, Clone)]
pub enum Addition {
    /// Devices of a machine, or switches between the nodes of a cluster.
    Devices {
        kind: Kind,
        ids: Vec<String>,
        keys: Vec<(Key, Value)>,
    },
    /// The longer side is spread evenly over the shorter.
    Links {
        from: Vec<String>,
        to: Vec<String>,
        keys: Vec<(Key, Value)>,
    },
}
