//! The entries of a topology file that is about to be written.

use crate::model::{Kind, Settings};

#[derive(Debug, Default)]
pub struct Description {
    pub devices: Vec<DeviceEntry>,
    pub links: Vec<LinkEntry>,
    /// The ids of devices that no longer answer.
    pub failed: Vec<String>,
    /// Of those that answer, but that their driver does not list.
    pub unlisted: Vec<String>,
}

#[derive(Debug)]
pub struct DeviceEntry {
    pub kind: Kind,
    pub id: String,
    pub settings: Settings,
    pub comment: Option<String>,
}

#[derive(Debug)]
pub struct LinkEntry {
    pub from: String,
    pub to: String,
    pub settings: Settings,
    pub comment: Option<&'static str>,
}
