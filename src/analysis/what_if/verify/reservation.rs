//! Why healthy figures may not clear the whole system.

use super::{Verdict, Verification};
use crate::analysis::rules::{self, Level};
use crate::input::Error;
use crate::input::log::Reason;
use crate::model::{System, named_enum};

named_enum!(Reservation, "reservation" {
    Unjudged = "unjudged",
    Unreadable = "unreadable",
    SlowRuns = "slow-runs",
    LaggingHosts = "lagging-hosts",
    /// What is expected already allows for the system's own errors and warnings.
    FaultySystem = "faulty-system",
    NetworkUntested = "network-untested",
    OtherGpu = "other-gpu",
    /// Large messages are fine, and smaller ones fall short.
    SmallMessages = "small-messages",
});

impl Verification {
    /// The gravest first.
    pub fn reservations(&self) -> Vec<Reservation> {
        let mut unjudged = self.unjudged.iter();
        let has_unjudged = unjudged.any(|entry| !matches!(entry.reason, Reason::Waived));
        let has_slow_runs = self.peers.runs.iter().any(|run| run.is_bad());
        let has_a_shortfall = self.groups.iter().any(|group| group.shortfall.is_some());
        let all = [
            (Reservation::Unjudged, has_unjudged),
            (Reservation::Unreadable, !self.unreadable.is_empty()),
            (Reservation::SlowRuns, has_slow_runs),
            (Reservation::LaggingHosts, !self.peers.behind.is_empty()),
            (Reservation::FaultySystem, !self.own_faults.is_empty()),
            (Reservation::NetworkUntested, self.leaves_the_network_out),
            (Reservation::OtherGpu, self.other_gpu.is_some()),
            (Reservation::SmallMessages, has_a_shortfall),
        ];
        let holding = all.into_iter().filter(|&(_, holds)| holds);
        holding.map(|(reservation, _)| reservation).collect()
    }

    /// Whether there are figures, all are healthy, and nothing else speaks against the system.
    pub fn is_all_clear(&self) -> bool {
        let mut levels = self.findings.iter().map(|it| it.evidence.level());
        !self.groups.is_empty()
            && self.groups.iter().all(|it| it.verdict == Verdict::Healthy)
            && levels.all(|level| level == Level::Note)
            && self.reservations().is_empty()
            && !self.objects()
    }
}

/// The rules of the system's errors and warnings, but for those that it waives.
pub(super) fn own_faults(system: &System) -> Result<Vec<&'static str>, Error> {
    let mut findings = rules::findings(system);
    rules::waive(&mut findings, &system.header.waivers)?;
    findings.retain(|it| it.rule.level != Level::Note && it.waived.is_none());
    let mut names = Vec::from_iter(findings.iter().map(|it| it.rule.name));
    names.dedup();
    Ok(names)
}
