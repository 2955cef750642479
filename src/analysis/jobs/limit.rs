//! The link that costs a job most, and what the job would gain without it.

use std::cell::RefCell;

use super::network::{Call, Clock, Network, in_a_job};
use super::times::{Cause, Times};
use crate::analysis::figures::yardstick::WORTH_HAVING;
use crate::analysis::traffic::bottleneck::Bottleneck;
use crate::analysis::traffic::certainty::Certainty;
use crate::model::refine::group_by;
use crate::units::{Latency, TokenRate};

/// Traffic with less of the time that a link costs is not named.
const LEAST_SHARE: f64 = 0.05;
/// A gain needs a reason if it is so many times what the wait accounts for.
const SURPRISING: f64 = 1.03;

#[derive(Debug, Clone)]
pub struct Limit {
    pub link: Bottleneck,
    /// The traffic that it holds back, the costliest first.
    pub traffic: Vec<Cause>,
    /// The share of the job's time that it waits for that.
    pub share: f64,
    /// By what factor the job would be faster if that traffic took no time.
    pub gain: f64,
    /// The same if only its bytes took none, as on a link of any bandwidth.
    pub gain_by_bandwidth: f64,
    /// Why the gain is clearly more than the wait alone accounts for.
    pub knock_on: Option<KnockOn>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KnockOn {
    /// More of them keep to the limit on the time for a token.
    MoreRequests,
    SmallerBubbles,
}

impl Limit {
    /// Whether the link costs enough to be worth a thought.
    pub fn matters(&self) -> bool {
        self.gain >= WORTH_HAVING
    }
}

/// One layout on a network that knows all of its calls.
pub struct Trial<'a> {
    pub network: &'a Network<'a>,
    pub on_pcie: f64,
    pub run: &'a dyn Fn(Clock) -> (Times, TokenRate),
}

/// The longest call of one kind of traffic.
struct Longest {
    cause: Cause,
    time: Latency,
    link: Bottleneck,
}

impl Trial<'_> {
    pub fn time_of(&self, call: Call) -> Latency {
        let known = self.network.known(call).expect("the search has timed it");
        in_a_job(known.timed(call.size), self.on_pcie)
    }

    pub fn certainty(&self) -> Certainty {
        let known = self
            .calls()
            .into_iter()
            .filter_map(|call| self.network.known(call));
        Certainty::all(known.map(|known| known.certainty))
    }

    /// `None` for a job whose GPUs send each other nothing.
    pub fn limit(&self) -> Option<Limit> {
        let (times, rate) = (self.run)(&|call| self.time_of(call));
        let mut kinds = Vec::from_iter(
            Cause::TRAFFIC
                .iter()
                .filter_map(|&cause| self.longest(cause)),
        );
        kinds.sort_by(|a, b| times[b.cause].ns.total_cmp(&times[a.cause].ns));
        let causes = |alike: &[Longest]| Vec::from_iter(alike.iter().map(|it| it.cause));
        let waited_for = |alike: &Vec<Longest>| times.of(&causes(alike)).ns;
        let by_link = group_by(kinds, |kind: &Longest| kind.link.kind);
        let alike = by_link
            .into_iter()
            .max_by(|a, b| waited_for(a).total_cmp(&waited_for(b)))?;
        let mut traffic = causes(&alike);
        let waited = times.of(&traffic);
        traffic.retain(|&cause| times[cause] >= waited * LEAST_SHARE);
        let run_with = |quicker: Clock| {
            (self.run)(&|call: Call| {
                if traffic.contains(&call.cause) {
                    quicker(call)
                } else {
                    self.time_of(call)
                }
            })
        };
        let (free_times, free_rate) = run_with(&|_| Latency::ZERO);
        let share = times.of(&traffic) / times.total();
        let gain = free_rate.per_second / rate.per_second;
        // The rate grows by more than the time shrinks only if more tokens are made in that time.
        let knock_on = if gain * (free_times.total() / times.total()) > SURPRISING {
            Some(KnockOn::MoreRequests)
        } else {
            let has_smaller_bubbles = free_times[Cause::Bubble] < times[Cause::Bubble];
            (has_smaller_bubbles && gain * (1.0 - share) > SURPRISING)
                .then_some(KnockOn::SmallerBubbles)
        };
        Some(Limit {
            link: alike[0].link.clone(),
            share,
            gain,
            gain_by_bandwidth: run_with(&|call| self.latency_of(call)).1.per_second
                / rate.per_second,
            knock_on,
            traffic,
        })
    }

    fn latency_of(&self, call: Call) -> Latency {
        let known = self.network.known(call).expect("the search has timed it");
        let mut timed = known.timed(call.size);
        timed.time = timed.time - timed.of_the_bytes;
        in_a_job(timed, self.on_pcie)
    }

    fn longest(&self, cause: Cause) -> Option<Longest> {
        let of_call = |call: Call| {
            let known = self.network.known(call)?;
            let timed = known.timed(call.size);
            Some(Longest {
                cause,
                time: timed.time,
                link: timed.bottleneck.clone(),
            })
        };
        let own = self.calls().into_iter().filter(|call| call.cause == cause);
        own.filter_map(of_call)
            .max_by(|a, b| a.time.ns.total_cmp(&b.time.ns))
    }

    fn calls(&self) -> Vec<Call> {
        let calls = RefCell::new(Vec::new());
        (self.run)(&|call| {
            calls.borrow_mut().push(call);
            self.time_of(call)
        });
        calls.into_inner()
    }
}
