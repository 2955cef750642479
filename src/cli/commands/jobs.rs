//! Commands about the traffic of a job.

use std::ops::RangeInclusive;

use anyhow::Result;
use clap::Args;

use crate::analysis::figures::collective::{Algorithm, Launch, Query};
use crate::analysis::figures::node_cache::NodeCache;
use crate::analysis::question::place;
use crate::analysis::traffic::gpu_set::GpuSet;
use crate::cli::Status;
use crate::cli::choices::one_of;
use crate::cli::options::Subject;
use crate::cli::output::{Format, Output};
use crate::cli::progress::{with_progress, with_spinner};
use crate::model::Operation;
use crate::report::{self, json};
use crate::units::{BadValue, Size};

/// Predict what nccl-tests prints, and the ceiling that no algorithm beats
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo collective dgx-h100 all-reduce
  topo collective dgx-a100 all-gather --nodes 32
  topo collective mi300x all-reduce --gpus 'gpu[0-3]' --size 64MiB
  topo collective dgx-h100 all-reduce --nodes 2 --sweep")]
pub struct Collective {
    /// The GPUs that take part: gpu0,gpu1 or 'n[0-3]/gpu[0-7]' [default: all]
    #[arg(long, value_name = "GPUS")]
    gpus: Option<String>,
    /// Take this algorithm, and not NCCL's choice
    #[arg(long, value_parser = one_of::<Algorithm>(), ignore_case = true)]
    algorithm: Option<Algorithm>,
    /// The buffer, as nccl-tests counts it; adds latency and gives the time
    #[arg(long, value_name = "SIZE")]
    size: Option<String>,
    /// Print the table that nccl-tests would, from 8 B to 8 GiB
    #[arg(long, conflicts_with = "size")]
    sweep: bool,
    /// How the GPUs are started, which small messages feel: one-thread is nccl-tests' -g 8
    #[arg(long, value_parser = one_of::<Launch>(), ignore_case = true)]
    launch: Option<Launch>,
    #[command(flatten)]
    subject: Subject,
    /// The collective
    #[arg(value_name = "OP")]
    #[arg(value_parser = one_of::<Operation>(), ignore_case = true, help_heading = None)]
    operation: Operation,
    #[command(flatten)]
    output: Output,
}

/// Of two: from 8 B to 8 GiB.
const SWEPT_POWERS: RangeInclusive<i32> = 3..=33;

/// A bare number is bytes, as in nccl-tests.
fn parse_size(text: &str) -> Result<Size, BadValue> {
    match text.parse::<u64>() {
        Ok(bytes) => Size::parse(&format!("{bytes} B")),
        Err(_) => Size::parse(text),
    }
}

impl Collective {
    pub fn run(self) -> Result<Status> {
        let query = Query {
            operation: self.operation,
            algorithm: self.algorithm,
            size: self.size.as_deref().map(parse_size).transpose()?,
            launch: self.launch,
        };
        let system = self.subject.system()?;
        let gpus = match &self.gpus {
            Some(list) => GpuSet::named(&system, list)?,
            None => GpuSet::All,
        };
        let is_a_page = self.output.format() == Some(Format::Html);
        let (mut result, points) = with_spinner(|| -> Result<_, BadValue> {
            let model = NodeCache::default().checked_collective_model(&system, gpus)?;
            let result = model.outcome(query)?;
            let mut points = Vec::new();
            if self.sweep || is_a_page {
                let sizes = SWEPT_POWERS.map(|power| Size::from_bytes(2f64.powi(power)));
                points = model.sweep(query, sizes)?;
            }
            Ok((result, points))
        })?;
        if self.sweep {
            result.sweep.clone_from(&points);
        }
        let network_note = Some(report::cluster::network_note(&system.network));
        if is_a_page {
            return self.output.write(&report::collective::page(
                &result,
                &points,
                network_note,
                self.output.units,
            ));
        }
        self.output.print(
            || report::collective::document(&result, network_note, self.output.units),
            || json::collective::Collective::from(&result),
        )
    }
}

/// Choose the GPUs or the hosts for a job, and print the lines that select them
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  topo place dgx-1-v100 --count 4
  topo place node.xml --count 2 --fail 'gpu[0-3]'     leave out GPUs that are taken
  topo place fabric.txt --hosts dgx-h100 --count 256")]
#[command(mut_arg("fail", |parts| parts.visible_alias("exclude")))]
pub struct Place {
    /// How many GPUs the job needs
    #[arg(long, value_name = "K", visible_alias = "gpus")]
    count: usize,
    /// In a cluster, the node to choose from [default: the first]
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    output: Output,
}

impl Place {
    pub fn run(self) -> Result<Status> {
        let system = self.subject.system()?;
        let choose = |progress: &dyn Fn(usize, usize)| {
            place::choose(&system, self.node.as_deref(), self.count, progress)
        };
        // The choice of hosts has no steps to count.
        let placement = if system.is_cluster() {
            with_spinner(|| choose(&|_, _| {}))
        } else {
            with_progress(choose)
        }?;
        self.output.print(
            || report::place::document(&placement, self.output.units),
            || json::place::Placement::from(&placement),
        )
    }
}
