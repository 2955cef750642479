//! Serving: the layout that puts out most tokens within the limits on latency, and its figures.

mod engine;

use super::layout::serve::Layout;

use super::forecast::{Answer, Figures, Fit, Forecast, Obstacle, Remedy, ServeFigures};
use super::gpu::Gpu;
use super::limit::Trial;
use super::machine::Machine;
use super::network::Clock;
use super::ranks::Ranks;
use super::search::{self, Cost};
use crate::model::workload::{Precision, Serving, Split};
use crate::units::{BadValue, Estimate, Latency, TokenRate};
use engine::{Engine, Load};

/// The GPUs of a stage, where a fabric joins more.
const USUAL_WIDTH: u32 = 8;

struct Server<'a> {
    machine: &'a Machine<'a>,
    gpu: Gpu,
    job: &'a Serving,
}

/// A layout with as many requests as it should take.
struct Run {
    /// Of all replicas.
    requests: u64,
    load: Load,
    ttft: Latency,
    tokens: TokenRate,
}

pub(super) fn answer(machine: &Machine, gpu: Gpu, job: &Serving) -> Result<Answer, BadValue> {
    let server = Server { machine, gpu, job };
    let all = server.those_that_fit_best();
    // No published run bears out a pipeline under load, so one is taken only where a stage cannot
    // be made wider, or nothing else keeps to the limits on latency.
    let wide_enough = machine.network.ranks.on_a_fabric.min(USUAL_WIDTH);
    let mut usual = all.clone();
    search::prefer(&mut usual, |layout| {
        layout.pp == 1 || 2 * layout.width() > wide_enough
    });
    let answer = server.best_of(&usual)?;
    if answer.obstacle() == Some(Obstacle::Latency) && usual.len() < all.len() {
        return server.best_of(&all);
    }
    Ok(answer)
}

fn least_gpus(split: Split) -> u64 {
    let [tp, pp, ep] = [split.tp, split.pp, split.ep].map(|it| u64::from(it.unwrap_or(1)));
    tp.max(ep) * pp
}

impl Server<'_> {
    fn best_of(&self, layouts: &[Layout]) -> Result<Answer, BadValue> {
        let (machine, split) = (self.machine, self.job.split);
        let cost = |layout, clock: Clock| self.cost(&self.run(layout, clock));
        let best = search::best(
            layouts,
            &machine.network,
            machine.constants.serve.on_pcie,
            cost,
        )?;
        Ok(match best {
            Some(layout) => Answer::Forecast(Box::new(self.forecast(layout))),
            None => Answer::TooFewGpus {
                needed: least_gpus(split),
                usable: machine.offered(split),
            },
        })
    }

    /// For one engine. The job fits if one request does.
    fn room(&self, job: &Serving, layout: Layout) -> u32 {
        layout.most_requests(job, self.gpu.memory, &self.machine.constants.fixed)
    }

    /// All that fit or, if none does, those that come nearest.
    fn those_that_fit_best(&self) -> Vec<Layout> {
        let mut layouts = Layout::all(self.job, &self.machine.network.ranks);
        let fits = |layout: &Layout| self.room(self.job, *layout) > 0;
        let gib = |layout: &Layout| {
            layout
                .memory(self.job, 1, &self.machine.constants.fixed)
                .gib
        };
        if layouts.iter().any(fits) {
            layouts.retain(fits);
        } else {
            let least = layouts.iter().map(gib).fold(f64::INFINITY, f64::min);
            layouts.retain(|layout| gib(layout) <= least);
        }
        layouts
    }

    fn run(&self, layout: Layout, clock: Clock) -> Run {
        let Machine {
            constants,
            slowdown,
            ..
        } = self.machine;
        let engine = Engine {
            job: self.job,
            layout,
            gpu: self.gpu,
            constants,
            slowdown: *slowdown,
            clock,
        };
        let replicas = u64::from(layout.replicas);
        let in_all =
            |of_an_engine: u32| u64::from(of_an_engine) * u64::from(layout.engines()) * replicas;
        let room = self.room(self.job, layout);
        let requests = match self.job.concurrency {
            // A job that does not fit gets the figures that it would have with memory enough.
            Some(given) if room == 0 => u64::from(given),
            Some(given) => in_all(room).min(given.into()),
            None => {
                let most = in_all(room.clamp(1, constants.fixed.most_requests * layout.pp));
                self.most_within_tpot(&engine, most / replicas) * replicas
            }
        };
        let load = engine.load(requests as f64 / replicas as f64);
        let tokens = TokenRate::of(
            requests as f64 * f64::from(self.job.output),
            load.times.total(),
        );
        Run {
            requests,
            load,
            ttft: engine.ttft(),
            tokens,
        }
    }

    /// The requests of one replica, and at least one.
    fn most_within_tpot(&self, engine: &Engine, most: u64) -> u64 {
        let Some(limit) = self.job.tpot else {
            return most;
        };
        let (mut within, mut beyond) = (1, most + 1);
        while beyond - within > 1 {
            let middle = within.midpoint(beyond);
            if engine.load(middle as f64).tpot <= limit {
                within = middle;
            } else {
                beyond = middle;
            }
        }
        within
    }

    /// By what factor it misses a limit on latency, or 1.
    fn miss(&self, run: &Run) -> f64 {
        let by = |time: Latency, limit: Option<Latency>| {
            limit.map_or(1.0, |limit| (time / limit).max(1.0))
        };
        by(run.ttft, self.job.ttft).max(by(run.load.tpot, self.job.tpot))
    }

    fn cost(&self, run: &Run) -> Cost {
        Cost {
            miss: self.miss(run),
            time: run.tokens.time_for(1.0),
        }
    }

    fn forecast(&self, layout: Layout) -> Forecast {
        let (job, machine) = (self.job, self.machine);
        let times_and_rate = |clock: Clock| {
            let run = self.run(layout, clock);
            (run.load.times, run.tokens)
        };
        let trial = Trial {
            network: &machine.network,
            on_pcie: machine.constants.serve.on_pcie,
            run: &times_and_rate,
        };
        let run = self.run(layout, &|call| trial.time_of(call));
        let spread = machine.spread(
            machine.constants.fixed.serve_spread,
            &job.model,
            &run.load.times,
        );
        let waiting = job
            .concurrency
            .map_or(0, |given| u64::from(given) - run.requests);
        // A request that waits for room in the cache gets its first token only after another ends.
        let waits_too_long = waiting > 0 && job.ttft.is_some();
        Forecast {
            figures: Figures::Serve(ServeFigures {
                layout,
                concurrency: run.requests,
                waiting,
                ttft: Estimate::around(run.ttft, spread),
                tpot: Estimate::around(run.load.tpot, spread),
                meets_limits: self.miss(&run) == 1.0 && !waits_too_long,
            }),
            gpus: layout.gpus(),
            gpus_cut_off: 0,
            gpus_offered: self.machine.offered(self.job.split),
            fit: self.fit(layout, run.requests),
            tokens: Estimate::around(run.tokens, spread),
            times: run.load.times,
            limit: trial.limit(),
            certainty: trial.certainty(),
            emulated: self.gpu.lacks(job.precision).then_some(job.precision),
        }
    }

    fn fit(&self, layout: Layout, requests: u64) -> Fit {
        let (fixed, capacity) = (&self.machine.constants.fixed, self.gpu.memory);
        let room = self.room(self.job, layout);
        let of_an_engine = requests.div_ceil(u64::from(layout.engines() * layout.replicas));
        let held = of_an_engine.clamp(1, room.max(1).into()) as u32;
        let mut memory = self
            .machine
            .memory_range(layout.memory(self.job, held, fixed));
        if room > 0 && memory.high > capacity {
            memory.high = capacity;
        }
        let filled_by_one = layout.memory(self.job, 1, fixed).gib / capacity.gib;
        Fit {
            memory,
            capacity,
            fits: room > 0,
            is_tight: (fixed.usable_memory..fixed.usable_memory.recip()).contains(&filled_by_one),
            remedies: if room > 0 {
                Vec::new()
            } else {
                self.remedies()
            },
        }
    }

    fn remedies(&self) -> Vec<Remedy> {
        let fits_if_free = |ranks: &Ranks, gpus: u32, precision: Precision| {
            let split = Split {
                gpus: Some(gpus),
                ..Split::default()
            };
            let free = Serving {
                split,
                precision,
                ..self.job.clone()
            };
            Layout::all(&free, ranks)
                .into_iter()
                .any(|layout| self.room(&free, layout) > 0)
        };
        let (ranks, offered, precision) = (
            &self.machine.network.ranks,
            self.machine.offered(self.job.split),
            self.job.precision,
        );
        if fits_if_free(ranks, offered, precision) {
            return vec![Remedy::OtherLayout];
        }
        let mut narrower = [Precision::Fp8, Precision::Int4].into_iter();
        let narrower = narrower.find(|&narrower| fits_if_free(ranks, offered, narrower));
        let more = self
            .machine
            .more_gpus(offered, |ranks, gpus| fits_if_free(ranks, gpus, precision));
        narrower
            .map(Remedy::Precision)
            .into_iter()
            .chain(more)
            .collect()
    }
}
