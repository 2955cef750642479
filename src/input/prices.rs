//! The user's price list: a number for each built-in system, part, cable or transceiver.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fields::{Item, Word, with_document};
use super::{Error, Plan, Problem};
use crate::catalog::{builtins, cabling, parts};
use crate::model::{Key, Place, Prices, Source, Value};
use crate::units::number::{leading_or_zero, point_may_group_thousands};
use crate::units::{BadValue, Money, names};

pub const KEYS: [&str; 3] = ["format", "currency", "price"];

/// Before a name, it says that the part is meant and not the built-in system.
const PART: &str = "part:";

#[derive(Debug, Clone, Default)]
pub struct PriceList {
    prices: Arc<Prices>,
    currency: Option<Word>,
    /// Names that are not in the catalog. They may be those of the user's own parts.
    strangers: Vec<Word>,
}

impl PriceList {
    pub fn read(source: &Arc<Source>) -> Result<Self, Error> {
        with_document(source, |top| {
            let mut errors = Error::default();
            if top.get("price").is_none() {
                let error = BadValue::new(format!("`{}` has no [price] table", source.name))
                    .help("write `[price]`, and below it lines like `dgx-h100 = 250000`");
                return Err(error.into());
            }
            top.allow_only(&KEYS, &mut errors);
            let currency = top.word("currency", &mut errors);
            let mut list = Self {
                currency: currency.filter(|word| !word.text.is_empty()),
                ..Self::default()
            };
            for table in top.tables("price", &mut errors) {
                for (name, item) in table.entries() {
                    errors.note(list.add(name, item));
                }
            }
            errors.or(list)
        })
    }

    fn add(&mut self, name: Word, item: Item) -> Result<(), Problem> {
        let price = item.word()?;
        check_point_is_clear(&price.place)?;
        let price = price.parse(parse_price)?;
        let typed = name.text.trim().to_lowercase();
        let prices = Arc::make_mut(&mut self.prices);
        if let Some(id) = typed.strip_prefix(PART) {
            return insert_once(&mut prices.parts, id.trim(), price, &name);
        }
        if builtins::find(&typed).is_some() {
            return insert_once(&mut prices.builtins, &typed, price, &name);
        }
        if parts::find(&typed).is_none() && cabling::find(&typed).is_none() {
            self.strangers.push(name.clone());
        }
        insert_once(&mut prices.parts, &typed, price, &name)
    }

    /// Gives the plan these prices. Returns the names that fit nothing in it, unless one of them
    /// looks like a slip.
    fn apply(&self, plan: &mut Plan) -> Result<Vec<&Word>, Error> {
        self.agree_on_the_currency(plan)?;
        plan.prices = self.prices.clone();
        let own: Vec<String> = plan.parts.own().iter().map(|it| it.id.clone()).collect();
        let mut unknown: Vec<&Word> = self.strangers.iter().collect();
        unknown.retain(|name| !own.contains(&name.text.trim().to_lowercase()));
        if unknown.is_empty() {
            return Ok(unknown);
        }
        let mut known = own;
        known.extend(builtins::ALL.iter().map(|it| it.name.to_owned()));
        known.extend(parts::all().map(|part| part.id.clone()));
        known.extend(cabling::all().iter().map(|part| part.id.clone()));
        let mut errors = Error::default();
        for name in &unknown {
            let typed = &name.text;
            if let Some(near) = names::nearest(typed, known.iter().map(String::as_str)) {
                let help = format!(
                    "did you mean `{near}`? For a part of another file, write \"{PART}{typed}\""
                );
                let error = BadValue::new(format!("`{typed}` is not a built-in system or part"));
                errors.push(error.help(help).at(&name.place));
            }
        }
        errors.or(unknown)
    }

    /// As [`Self::apply`], with a warning for each such name.
    pub fn apply_and_warn(&self, plan: &mut Plan) -> Result<Vec<String>, Error> {
        let unknown = self.apply(plan)?;
        let system = plan.header.text(Key::Name).unwrap_or_default();
        let warning = |name: &Word| {
            let (file, line, name) = (&name.place.source.name, name.place.line(), &name.text);
            format!("{file}:{line}: `{name}` is not a built-in system, and not a part of {system}")
        };
        Ok(unknown.into_iter().map(warning).collect())
    }

    fn agree_on_the_currency(&self, plan: &mut Plan) -> Result<(), Problem> {
        let Some(listed) = &self.currency else {
            return Ok(());
        };
        if let Some(own) = plan.header.text(Key::Currency)
            && !own.eq_ignore_ascii_case(&listed.text)
        {
            let message = format!("these prices are in {}, the system's in {own}", listed.text);
            let error = BadValue::new(message).help("give all prices in one currency");
            return Err(error.at(&listed.place));
        }
        plan.header.set(Key::Currency, Value::text(&listed.text));
        Ok(())
    }
}

/// As a price list must write it.
pub(super) fn name_of_part(id: &str) -> String {
    match builtins::find(id) {
        Some(_) => format!("{PART}{id}"),
        None => id.to_owned(),
    }
}

fn check_point_is_clear(place: &Place) -> Result<(), Problem> {
    let typed = place.source.text[place.span.clone()].trim_matches(['"', '\'']);
    if point_may_group_thousands(typed) {
        let error = BadValue::new(format!(
            "the point in `{typed}` could be a thousands separator"
        ));
        let help = format!(
            "write `{}`, or at most two decimals",
            typed.replace('.', "")
        );
        return Err(error.help(help).at(place));
    }
    Ok(())
}

fn parse_price(text: &str) -> Result<Money, BadValue> {
    const HELP: &str = "write it like `250000`, and name the `currency` at the top of the file";
    match leading_or_zero(text).map_err(|error| error.help(HELP))? {
        (amount, "") => Ok(Money { amount }),
        _ => Err(BadValue::new(format!("`{text}` is not a plain number")).help(HELP)),
    }
}

fn insert_once(
    prices: &mut BTreeMap<String, Money>,
    id: &str,
    price: Money,
    name: &Word,
) -> Result<(), Problem> {
    match prices.insert(id.to_owned(), price) {
        None => Ok(()),
        Some(_) => Err(BadValue::new(format!("`{id}` has two prices")).at(&name.place)),
    }
}
