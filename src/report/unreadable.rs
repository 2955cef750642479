//! The inputs that a command on many files could not read.

use super::Extent;
use super::document::{Document, Item, Tone};
use crate::input::folder::Unreadable;
use crate::units::number::counted;

const MOST_LISTED: usize = 5;

/// The first problem, on one line that names the file.
pub fn message(unreadable: &Unreadable) -> String {
    let Some(problem) = unreadable.error.problems.first() else {
        return unreadable.file.clone();
    };
    let text = match &problem.place {
        Some(place) => format!(
            "{}:{}: {}",
            place.source.name,
            place.line(),
            problem.message
        ),
        None => problem.message.clone(),
    };
    text.replace(char::is_control, " ")
}

pub fn add(document: &mut Document, all: &[Unreadable], extent: Extent) {
    let (shown, left_out) = extent.split(all, MOST_LISTED);
    let mut items = Vec::new();
    for unreadable in shown {
        let label = match &unreadable.hosts[..] {
            [] => "not read:".to_owned(),
            hosts => format!("not read, {}:", super::hosts::hosts(hosts)),
        };
        items.push(Item::new(label, Tone::Doubtful, message(unreadable)));
    }
    if !left_out.is_empty() {
        let more = counted(left_out.len(), "more input");
        let text = format!("{more}, which --all shows.");
        items.push(Item::new("not read:", Tone::Doubtful, text));
    }
    document.items(items);
}
