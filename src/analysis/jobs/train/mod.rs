//! Training: the quickest layout that fits, and its figures.

mod stage;
mod step;

use super::layout::train::Layout;

use super::forecast::{Answer, Figures, Fit, Forecast, Remedy, TrainFigures};
use super::gpu::Gpu;
use super::limit::Trial;
use super::machine::Machine;
use super::network::Clock;
use super::ranks::Ranks;
use super::search::{self, Cost};
use super::times::Times;
use crate::model::workload::{Precision, Split, Training};
use crate::units::{BadValue, Estimate, Size, TokenRate};
use stage::Stage;
use step::Step;

struct Trainer<'a> {
    machine: &'a Machine<'a>,
    gpu: Gpu,
    job: &'a Training,
}

pub(super) fn answer(machine: &Machine, gpu: Gpu, job: &Training) -> Result<Answer, BadValue> {
    let trainer = Trainer { machine, gpu, job };
    let mut layouts = trainer.those_that_fit_best();
    // An expert that tp splits is too narrow for the rates that the method takes.
    search::prefer(&mut layouts, |layout| {
        job.model.experts.is_none() || layout.ep > 1 || layout.tp == 1
    });
    let cost = |layout, clock: Clock| Cost::of(trainer.times(layout, clock).total());
    let on_pcie = machine.constants.train.on_pcie;
    Ok(
        match search::best(&layouts, &machine.network, on_pcie, cost)? {
            Some(layout) => Answer::Forecast(Box::new(trainer.forecast(layout))),
            None => Answer::TooFewGpus {
                needed: least_gpus(job),
                usable: machine.offered(job.split),
            },
        },
    )
}

fn least_gpus(job: &Training) -> u64 {
    let [tp, cp, pp, ep] =
        [job.split.tp, job.cp, job.split.pp, job.split.ep].map(|it| u64::from(it.unwrap_or(1)));
    (tp * cp).max(ep).saturating_mul(pp)
}

fn memory(job: &Training, layout: Layout) -> Size {
    let [first, last] = Stage::first_and_last(job, layout).map(|stage| stage.memory());
    if last > first { last } else { first }
}

impl Trainer<'_> {
    fn usable_gib(&self) -> f64 {
        self.gpu.memory.gib * self.machine.constants.fixed.usable_memory
    }

    /// All that fit or, if none does, those that come nearest.
    fn those_that_fit_best(&self) -> Vec<Layout> {
        let mut layouts = Layout::all(self.job, &self.machine.network.ranks);
        let gib = |layout: &Layout| memory(self.job, *layout).gib;
        let least = layouts.iter().map(gib).fold(f64::INFINITY, f64::min);
        layouts.retain(|layout| gib(layout) <= least.max(self.usable_gib()));
        layouts
    }

    fn times(&self, layout: Layout, clock: Clock) -> Times {
        let step = Step {
            job: self.job,
            layout,
            gpu: self.gpu,
            constants: &self.machine.constants,
            clock,
        };
        step.times() * self.machine.slowdown
    }

    fn forecast(&self, layout: Layout) -> Forecast {
        let (job, machine) = (self.job, self.machine);
        let tokens = f64::from(job.batch) * f64::from(job.sequence);
        let run = |clock: Clock| {
            let times = self.times(layout, clock);
            (times, TokenRate::of(tokens, times.total()))
        };
        let trial = Trial {
            network: &machine.network,
            on_pcie: machine.constants.train.on_pcie,
            run: &run,
        };
        let (times, rate) = run(&|call| trial.time_of(call));
        let spread = machine.spread(machine.constants.fixed.train_spread, &job.model, &times);
        let precision = Precision::from(job.precision);
        let of_each_gpu =
            tokens * job.model.training_flops(job.sequence.into()) / f64::from(layout.gpus());
        let at_the_peak = self.gpu.peak(precision).time_for(of_each_gpu);
        Forecast {
            figures: Figures::Train(TrainFigures {
                layout,
                step_time: Estimate::around(times.total(), spread),
                mfu: Estimate::around(at_the_peak / times.total(), spread)
                    .map(|share| share.min(1.0)),
            }),
            gpus: layout.gpus(),
            gpus_cut_off: 0,
            gpus_offered: self.machine.offered(self.job.split),
            fit: self.fit(layout),
            tokens: Estimate::around(rate, spread),
            times,
            limit: trial.limit(),
            certainty: trial.certainty(),
            emulated: self.gpu.lacks(precision).then_some(precision),
        }
    }

    fn fit(&self, layout: Layout) -> Fit {
        let (needed, fixed) = (memory(self.job, layout), &self.machine.constants.fixed);
        let fits = needed.gib <= self.usable_gib();
        let range = self.machine.memory_range(needed);
        Fit {
            memory: range,
            capacity: self.gpu.memory,
            fits,
            is_tight: needed.gib >= self.gpu.memory.gib * fixed.tight_memory
                && range.low.gib <= self.usable_gib(),
            remedies: if fits {
                Vec::new()
            } else {
                Vec::from_iter(self.remedy())
            },
        }
    }

    fn remedy(&self) -> Option<Remedy> {
        let fits_if_free = |ranks: &Ranks, gpus: u32| {
            let free = Training {
                split: Split {
                    gpus: Some(gpus),
                    ..Split::default()
                },
                cp: None,
                micro_batch: Some(1),
                interleave: Some(1),
                zero: None,
                recompute: None,
                ..self.job.clone()
            };
            let mut layouts = Layout::all(&free, ranks).into_iter();
            layouts.any(|layout| memory(&free, layout).gib <= self.usable_gib())
        };
        if fits_if_free(
            &self.machine.network.ranks,
            self.machine.offered(self.job.split),
        ) {
            return Some(Remedy::OtherLayout);
        }
        self.machine
            .more_gpus(self.machine.offered(self.job.split), fits_if_free)
    }
}
