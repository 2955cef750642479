//! What a dump may hide from its rules. A system that is no dump has nothing for them to miss.

use crate::model::System;
use crate::model::fabric::Fabric;

pub fn cables(system: &System) -> bool {
    system.header.is_truncated || is_a_dump_that(system, |it| !it.shows_cables())
}

pub fn rates(system: &System) -> bool {
    let lacks_one = |fabric: &Fabric| fabric.cables.iter().any(|it| it.mode.rate.is_none());
    cables(system) || is_a_dump_that(system, lacks_one)
}

/// Which adapters are in one host.
pub fn hosts(system: &System) -> bool {
    cables(system) || is_a_dump_that(system, |fabric| fabric.hosts.is_empty())
}

/// Only `fabric --plan` has one.
pub fn plan(system: &System) -> bool {
    system.dumped.is_some()
}

fn is_a_dump_that(system: &System, test: fn(&Fabric) -> bool) -> bool {
    system.dumped.as_ref().is_some_and(|it| test(&it.fabric))
}
