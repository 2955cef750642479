//! nccl-tests and rccl-tests, in every column layout, and NCCL's own lines in any job's log.
//! The figure is the plateau, never the average.

mod debug;
mod infer;
mod row;
mod runs;
mod shell;

use std::sync::Arc;

use itertools::Itertools;
use row::Row;
use runs::{Rank, Run};
use shell::{Hosts, Shell};

use super::Request;
use crate::input::log::contents::{Log, Measurement, Reason, Test};
use crate::input::log::gpus::LoggedGpu;
use crate::input::log::job::{Alone, Job, Launch};
use crate::input::log::plateau::{Point, still_rising};
use crate::input::log::text::printable;
use crate::input::log::{Attempt, Setup, Table, Variable};
use crate::model::Operation;
use crate::model::refine::group_by;
use crate::units::{BadValue, Size};

const SURELY_LARGE: Size = Size { gib: 2.0 };

pub fn is_in(text: &str) -> bool {
    text.contains(debug::MARK)
        || text.contains(debug::WARNING_MARK)
        || text.lines().any(runs::is_own_line)
}

pub fn read(request: Request, log: &mut Log) {
    let runs = runs::runs(&request.source.text);
    let mut shell = Shell::default();
    let mut started = Vec::new();
    for run in &runs {
        let mut job = debug::read(request, run.text, shell.read(request, run.text));
        job.launch.may_span_nodes = shell.hosts.may_be_several();
        let command = matches!(shell.hosts, Hosts::Offered(2..)).then_some(shell.launches);
        started.push((run, job, command));
    }
    // A launcher that holds back each process's output shows the copies one after the other.
    let tasks = runs.iter().filter_map(|run| run.task).unique().count();
    let hosts_by_command = started
        .iter()
        .filter_map(|(run, _, command)| Some(((*command)?, run.only_host()?)))
        .unique()
        .counts_by(|(command, _)| command);
    for (run, job, command) in started {
        for rank in run.listings.iter().flatten() {
            log.note_gpu_model(rank.model);
        }
        note_faults(request, run, log);
        let hosts = command.and_then(|command| hosts_by_command.get(&command).copied());
        add_run(request, run, job, tasks.max(hosts.unwrap_or(1)), log);
    }
    log.warnings.extend(debug::warnings(request));
}

fn name(run: &Run) -> String {
    run.program
        .map_or("nccl-tests".to_owned(), |program| format!("{program}_perf"))
}

/// Wrong results, and whatever stopped short of a whole table.
fn note_faults(request: Request, run: &Run, log: &mut Log) {
    let wrong_row = run.rows.iter().find(|row| row.has_wrong_values);
    let wrong = wrong_row.map(|row| row.line).or(run.out_of_bounds);
    log.wrong_results
        .extend(wrong.map(|line| request.place(line)));
    if let Some(line) = run.failure_of_a_job {
        log.note_unjudged("the job", Reason::Failed, request.place(line));
    }
    let Some(opening) = run.opening else {
        return;
    };
    if let Some(row) = run
        .unfinished_row
        .filter(|_| run.footers == 0 && run.failure.is_none() && !run.rows.is_empty())
    {
        log.note_unjudged(
            &format!("the last size of {}", name(run)),
            Reason::NoResult,
            request.place(row),
        );
    }
    match run.failure {
        // The program also fails for wrong results, once its table is whole.
        Some(line) if run.footers == 0 => {
            log.note_unjudged(&name(run), Reason::Failed, request.place(line))
        }
        _ if run.rows.is_empty() => {
            log.note_unjudged(&name(run), Reason::NoResult, request.place(opening))
        }
        _ if copies(run) == 1 => {
            for earlier in run.listings.iter().rev().skip(1) {
                log.note_unjudged(&name(run), Reason::NoResult, request.place(earlier[0].line));
            }
        }
        _ => {}
    }
}

/// How many tests ran side by side. Several listings may also be runs that hung, one by one.
fn copies(run: &Run) -> usize {
    let repeats_a_size = run.rows.windows(2).any(|pair| pair[0].size == pair[1].size);
    let listed = if repeats_a_size {
        run.listings.len()
    } else {
        1
    };
    listed.max(run.footers).max(1)
}

/// `tasks` is how many of the launcher's processes printed a run of their own.
fn alone(request: Request, run: &Run, ranks: Option<usize>, tasks: usize) -> Option<Alone> {
    let row = plateau(&run.rows)?;
    let is_one_rank = infer::is_one_rank(run, row);
    let own = run.own_ranks();
    let is_on_one_host = own.iter().map(|rank| rank.host).all_equal();
    let copies = if is_on_one_host {
        copies(run).max(tasks)
    } else {
        1
    };
    if copies == 1 && !is_one_rank {
        return None;
    }
    Some(Alone {
        copies,
        ranks_in_each: if is_one_rank { 1 } else { ranks? },
        line: request.place(own.first().map_or(row.line, |rank| rank.line)),
    })
}

fn add_run(request: Request, run: &Run, mut job: Job, tasks: usize, log: &mut Log) {
    let row = plateau(&run.rows).filter(|row| !infer::is_one_rank(run, row));
    let mut ranks = infer::listed_ranks(run).or(job.launch.ranks);
    let mut result = None;
    // Rounding matters least in the fastest row.
    let fastest = run.rows.iter().max_by(|a, b| a.algbw.total_cmp(&b.algbw));
    if let (Some(row), Some(fastest)) = (row, fastest) {
        match operation_and_ranks(request, run, fastest, ranks) {
            Ok((operation, fitting)) => {
                ranks = fitting;
                job.launch.least_ranks = infer::least_ranks(fastest, operation);
                result = Some((operation, row));
            }
            Err(error) => log.note_unjudged(
                &name(run),
                Reason::NotUnderstood(error),
                request.place(row.line),
            ),
        }
    }
    job.alone = alone(request, run, ranks, tasks);
    job.launch = launch(run, ranks, &job.launch);
    job.launch.gpus_of_a_thread = run.gpus_of_a_thread;
    log.shows_peer_access |= job.has_peer_channels && job.staged_channels.is_empty();
    let test = result.map_or(name(run), |(operation, _)| operation.to_string());
    log.attempts.extend(attempt(request, run, &job, test));
    let job = Arc::new(job);
    if let Some((operation, row)) = result {
        let test = Test::Collective {
            operation,
            job: job.clone(),
        };
        let curve: Vec<Point> = run
            .rows
            .iter()
            .map(|row| Point {
                size: row.size,
                rate: row.busbw,
            })
            .collect();
        log.measurements.push(Measurement {
            handicap: still_rising(&curve, SURELY_LARGE),
            curve: run.rows.iter().map(Row::timing).collect(),
            ..Measurement::new(
                operation.to_string(),
                test,
                row.busbw,
                Some(request.place(row.line)),
            )
        });
    }
    if result.is_some() || job.alone.is_some() || !job.hosts.is_empty() {
        log.jobs.push(job);
    }
}

/// `None` for text that is no test, and for ranks that ran alone.
fn attempt(request: Request, run: &Run, job: &Job, test: String) -> Option<Attempt> {
    if job.alone.is_some() || (run.opening.is_none() && run.rows.is_empty()) {
        return None;
    }
    let listed = run.listings.last().into_iter().flatten();
    let hosts = listed
        .map(|rank| rank.host)
        .chain(job.hosts.keys().map(String::as_str));
    let short = hosts.map(|host| match host.split_once('.') {
        Some((first, _)) if first.parse::<u8>().is_err() => first,
        _ => host,
    });
    let has_failed = run.rows.is_empty()
        || (run.failure.is_some() && run.footers == 0)
        || run.out_of_bounds.is_some()
        || run.rows.iter().any(|row| row.has_wrong_values);
    let forced = |variable| job.setting(variable).map(|it| it.value.clone());
    let table = Table {
        setup: Setup {
            test,
            ranks: job.launch.ranks,
            other_groups: job.launch.other_groups.len(),
            forced: [Variable::Algo, Variable::Proto].map(forced),
        },
        rows: run.rows.iter().map(Row::timing).collect(),
    };
    Some(Attempt {
        file: request.source.name.clone(),
        hosts: short
            .filter(|it| !it.is_empty())
            .sorted()
            .dedup()
            .map(printable)
            .collect(),
        table: (!has_failed).then_some(table),
    })
}

/// The best row from half the largest size up. `rows` go by rising size.
fn plateau<'a>(rows: &'a [Row]) -> Option<&'a Row<'a>> {
    let largest = rows.last()?.size;
    rows.iter()
        .filter(|row| row.size.gib >= largest.gib / 2.0)
        .max_by(|a, b| a.busbw.total_cmp(&b.busbw))
}

fn operation_and_ranks(
    request: Request,
    run: &Run,
    row: &Row,
    listed: Option<usize>,
) -> Result<(Operation, Option<usize>), BadValue> {
    let operation = infer::operation(run, row, request.operation)?;
    Ok((operation, infer::ranks(listed, row, operation)?))
}

/// `by_nccl` is what NCCL's own lines say, which stands in for a listing that is not whole.
fn launch(run: &Run, ranks: Option<usize>, by_nccl: &Launch) -> Launch {
    let listing = run.listings.last().into_iter().flatten();
    let in_order = listing
        .sorted_by_key(|rank| rank.number)
        .unique_by(|rank| rank.number);

    let mut groups: Vec<Vec<LoggedGpu>> = Vec::new();
    for group in group_by(in_order, |rank: &&Rank| rank.group) {
        let gpus = group.iter().map(|rank| LoggedGpu {
            host: Some(rank.host.into()),
            number: rank.device,
            bus_id: rank.bus_id,
        });
        groups.push(gpus.collect());
    }
    if groups.is_empty() || ranks != Some(groups[0].len()) {
        return Launch {
            ranks,
            nodes: by_nccl.nodes.filter(|_| by_nccl.ranks == ranks),
            least_nodes: by_nccl.least_nodes.min(ranks.unwrap_or(usize::MAX)),
            ..by_nccl.clone()
        };
    }
    let nodes = Some(LoggedGpu::count_hosts(groups.iter().flatten()));
    Launch {
        ranks,
        nodes,
        gpus: groups.remove(0),
        other_groups: groups,
        ..by_nccl.clone()
    }
}
