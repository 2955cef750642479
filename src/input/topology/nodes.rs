//! Reads the `[[node]]` tables of a cluster file.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Files, ids};
use crate::input::fields::Fields;
use crate::input::keys::NODE_KEYS;
use crate::input::nesting::Size;
use crate::input::plan::TOTAL_KEYS;
use crate::input::{Error, Plan, limits};
use crate::model::Key;
use crate::units::BadValue;

/// An error returned here, unlike one noted, leaves too little to read on.
pub fn read(
    top: &Fields,
    plan: &mut Plan,
    files: &mut dyn Files,
    errors: &mut Error,
) -> Result<(), Error> {
    let mut taken = outermost_names(plan);
    let mut size = Size::default();
    size.add(plan, 1)?;
    for table in top.tables("node", errors) {
        if plan.machine().is_some() {
            let error = BadValue::new("this file extends one machine, so it cannot add nodes")
                .help("name that machine as the `topology` of a [[node]] instead");
            return Err(error.at(&table.place).into());
        }
        let known = [&NODE_KEYS[..], &TOTAL_KEYS.map(Key::name)].concat();
        table.allow_only(&known, errors);
        let id = table.required("id")?;
        let names = ids::expand(&id, limits::NODES)?;
        for name in &names {
            if !taken.insert(name.to_lowercase()) {
                return Err(ids::defined_twice(name, &id).into());
            }
        }
        let mut inner = inside(&table, files, errors)?;
        let totals = table.only_settings(&TOTAL_KEYS, errors);
        if totals.iter().next().is_some() {
            Arc::make_mut(&mut inner).set_header(&totals);
        }
        if let Some(request) = inner.deferred.first() {
            return Err(inner.nothing_selected(request).into());
        }
        size.add(&inner, names.len())
            .map_err(|error| error.at(&id.place))?;
        plan.nest(names.into_iter(), &inner);
    }
    Ok(())
}

/// What each of the table's nodes holds.
fn inside(table: &Fields, files: &mut dyn Files, errors: &mut Error) -> Result<Arc<Plan>, Error> {
    let Some(adapters) = table.word("adapters", errors) else {
        return files.referenced(&table.required("topology")?, "topology");
    };
    if table.get("topology").is_some() {
        let error = BadValue::new("a node has either a `topology` or a number of `adapters`");
        return Err(error.at(&adapters.place).into());
    }
    let count = adapters.parse(|text| match text.parse() {
        Ok(count @ 1..) => limits::NODE_DEVICES.check(count as usize).map(|()| count),
        _ => Err(BadValue::new("`adapters` is a whole number, from 1")),
    })?;
    Ok(Arc::new(Plan::of_adapters(count)))
}

/// `r1` for the node `r1/t3`, in lower case.
fn outermost_names(plan: &Plan) -> HashSet<String> {
    let mut names = HashSet::new();
    for node in plan.nodes_named(None) {
        let outermost = plan.node(node).name.split('/').next().unwrap_or_default();
        names.insert(outermost.to_lowercase());
    }
    names
}
