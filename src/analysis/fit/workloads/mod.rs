//! Fits `catalog/workloads.toml` to the runs in `calibration/workloads/`, and writes how well the
//! fit does on publishers that it left out into `docs/workloads.md`.

mod runs;

use std::fs;

use itertools::Itertools;
use toml::{Table, Value};

use super::score::{Miss, Score, replace_rows};
use super::{file, to_three_digits};
use crate::analysis::jobs::Cause;
use crate::catalog::workloads::CONSTANTS;
use runs::{Machines, Observed, Run, Systems};

const KINDS: [&str; 2] = ["train", "serve"];
/// Each constant is tried times and divided by these, in turn.
const STEPS: [f64; 5] = [1.3, 1.15, 1.08, 1.04, 1.02];
/// An error above this counts by its size and not by its square, so no odd run leads the fit.
const SMALL_ERROR: f64 = 0.08;
/// What it costs to move a constant by a factor of e from its start.
const PULL: f64 = 1.0;
/// Their software is of 2023. They are judged, but not fitted to.
const OLD_SOFTWARE: [&str; 2] = ["mosaicml", "Mutinifni"];

const HEADER: &str = "\
# Written by `cargo test --lib refit_workloads -- --ignored`, from the runs in calibration/workloads/.
# start.toml there explains each constant, and docs/workloads.md has the errors.

";

/// Of one kind of job.
struct Fit<'a> {
    kind: &'static str,
    machines: Machines<'a>,
    start: Table,
}

impl Fit<'_> {
    /// Moves one constant at a time for as long as that helps, in ever smaller steps.
    fn to(&mut self, runs: &[&Run]) -> Table {
        let is_used = |run: &&Run| {
            matches!(run.observed, Observed::Speed(..))
                && !OLD_SOFTWARE.contains(&run.publisher.as_str())
        };
        let runs = Vec::from_iter(runs.iter().copied().filter(is_used));
        let mut best = self.start[self.kind].as_table().unwrap().clone();
        let names = Vec::from_iter(best.keys().cloned());
        let mut least = self.cost(&best, &runs);
        for (step, name, power) in itertools::iproduct!(STEPS, &names, [1, -1]) {
            loop {
                let mut trial = best.clone();
                trial[name] =
                    to_three_digits(best[name].as_float().unwrap() * step.powi(power)).into();
                let cost = self.cost(&trial, &runs);
                if cost >= least {
                    break;
                }
                (best, least) = (trial, cost);
            }
        }
        self.take(&best);
        best
    }

    fn take(&mut self, fitted: &Table) {
        let mut all = self.start.clone();
        all[self.kind] = Value::Table(fitted.clone());
        self.machines.take(&all.try_into().unwrap());
    }

    fn cost(&mut self, fitted: &Table, runs: &[&Run]) -> f64 {
        let mut sum = 0.0;
        for (name, value) in fitted {
            let [value, start] =
                [value, &self.start[self.kind][name]].map(|it| it.as_float().unwrap());
            let is_a_share = start < 1.0;
            if is_a_share && value > 1.0 {
                return f64::INFINITY;
            }
            sum += PULL * (value / start).ln().powi(2);
        }
        self.take(fitted);
        // The runs of one publisher err together, so n of them count as √n.
        let counts = runs.iter().counts_by(|run| &run.publisher);
        for run in runs {
            let error = run
                .ratios(&self.machines.forecast(run))
                .unwrap()
                .expected
                .ln();
            sum +=
                (error.hypot(SMALL_ERROR) - SMALL_ERROR) / (counts[&run.publisher] as f64).sqrt();
        }
        sum
    }
}

/// The class of a run in the table, and how far off it is. `None` for one without a figure.
fn judged(machines: &Machines, run: &Run, publisher: usize) -> Option<(&'static str, Miss)> {
    /// From this share of the time in traffic, a job tests the model of the links.
    const MUCH_TRAFFIC: f64 = 0.25;
    let forecast = machines.forecast(run);
    let class = if matches!(run.observed, Observed::MemoryGib(_)) {
        "memory"
    } else if OLD_SOFTWARE.contains(&run.publisher.as_str()) {
        "software of 2023"
    } else if run.workload.model().experts.is_some() {
        "with experts"
    } else if forecast.times.of(&Cause::TRAFFIC) / forecast.times.total() >= MUCH_TRAFFIC {
        "dense, a quarter or more in traffic"
    } else {
        "dense"
    };
    Some((class, Miss::of(run.ratios(&forecast)?, publisher)))
}

#[test]
#[ignore = "it rewrites the catalog"]
fn refit_workloads() {
    let start: Table = fs::read_to_string(file("calibration/workloads/start.toml"))
        .unwrap()
        .parse()
        .unwrap();
    let (mut catalog, mut rows) = (start.clone(), Vec::new());
    for kind in KINDS {
        let runs = runs::read(kind);
        let systems = Systems::of(&runs);
        let mut fit = Fit {
            kind,
            machines: systems.machines(),
            start: start.clone(),
        };
        let mut left_out = Vec::new();
        for (number, publisher) in runs.iter().map(|run| &run.publisher).unique().enumerate() {
            let (own, others): (Vec<&Run>, _) =
                runs.iter().partition(|run| run.publisher == *publisher);
            fit.to(&others);
            left_out.extend(
                own.iter()
                    .filter_map(|run| judged(&fit.machines, run, number)),
            );
        }
        for class in left_out.iter().map(|(class, _)| *class).sorted().dedup() {
            let own = left_out.iter().filter(|(other, _)| *other == class);
            rows.push(Score::of(own.map(|(_, miss)| *miss)).row(kind, class));
        }
        rows.push(
            Score::of(left_out.iter().map(|(_, miss)| *miss))
                .row(&format!("**{kind}**"), "**all**"),
        );
        catalog[kind] = Value::Table(fit.to(&Vec::from_iter(&runs)));
    }
    fs::write(file("catalog/workloads.toml"), format!("{HEADER}{catalog}")).unwrap();
    replace_rows(&file("docs/workloads.md"), "| Job | Runs |", &rows);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_catalog_fits_the_published_runs() {
    for (kind, most_error) in KINDS.into_iter().zip([0.12, 0.14]) {
        let runs = runs::read(kind);
        let systems = Systems::of(&runs);
        let mut machines = systems.machines();
        machines.take(&CONSTANTS);
        let score = Score::of(
            runs.iter()
                .filter_map(|run| Some(judged(&machines, run, 0)?.1)),
        );
        assert!(
            score.median <= most_error && score.inside >= 0.8,
            "{kind}: {score:?}"
        );
        let verdicts = runs.iter().filter_map(|run| match run.observed {
            Observed::Fits(fitted) => Some(machines.forecast(run).fit.fits == fitted),
            _ => None,
        });
        let counts = verdicts.counts();
        assert!(
            counts.get(&false).unwrap_or(&0) * 5 <= counts[&true],
            "{kind}: {counts:?}"
        );
    }
}

/// Of two runs of one model by one publisher, the faster by more than a tenth is predicted faster.
#[test]
#[ignore = "slow: .ci/run runs it"]
fn nine_pairs_of_ten_are_in_the_right_order() {
    for kind in KINDS {
        let runs = runs::read(kind);
        let systems = Systems::of(&runs);
        let machines = systems.machines();
        let mut races = Vec::new();
        for run in &runs {
            if let Observed::Speed(quantity, measured) = run.observed {
                let expected = run.ratios(&machines.forecast(run)).unwrap().expected * measured;
                races.push((
                    (&run.publisher, &run.workload.model().name, quantity),
                    measured,
                    expected,
                ));
            }
        }
        let pairs =
            itertools::iproduct!(&races, &races).filter(|(a, b)| a.0 == b.0 && a.1 > 1.1 * b.1);
        let counts = pairs.counts_by(|(a, b)| a.2 > b.2);
        assert!(
            counts.get(&false).unwrap_or(&0) * 9 <= counts[&true],
            "{kind}: {counts:?}"
        );
    }
}
