//! The `id` of a table of devices or nodes.

use crate::input::Problem;
use crate::input::fields::Word;
use crate::input::limits::Limit;
use crate::units::BadValue;
use crate::units::names;

/// Selectors give these another meaning.
const RESERVED: [&str; 2] = ["network", "routing"];

/// Every id that a name or a range stands for.
pub fn expand(word: &Word, limit: Limit) -> Result<Vec<String>, Problem> {
    // Only the errors for a name that is too long or stands for too many come without help.
    let ids = names::expand(&word.text, limit.most).map_err(|error| match error.help {
        Some(_) => error.at(&word.place),
        None => limit.exceeded().at(&word.place),
    })?;
    match ids.iter().find(|id| !is_valid(id)) {
        Some(id) => Err(BadValue::new(format!("`{id}` cannot be an id"))
            .help(
                "an id is a letter, then letters, digits, `_` and `-`; \
                 `network` and `routing` are taken",
            )
            .at(&word.place)),
        None => Ok(ids),
    }
}

pub fn is_valid(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(id))
}

pub fn defined_twice(id: &str, word: &Word) -> Problem {
    BadValue::new(format!("`{id}` is defined twice"))
        .help(
            "give each device and node its own id; to set one apart from its range, \
             use `set = [\"ID.KEY=VALUE\"]`",
        )
        .at(&word.place)
}
