//! Flags that many commands share.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::choices::one_of;
use super::output::warn;
use crate::input::cabled::HostRule;
use crate::input::prices::PriceList;
use crate::input::spec::Spec;
use crate::input::{Action, Edit, Error, Loader, Plan, capture, capture_folder, limits, source};
use crate::model::workload::Job;
use crate::model::{Place, System};
use crate::units::BadValue;

#[derive(Debug, Args)]
#[command(next_help_heading = "What if")]
pub struct Edits {
    /// Change a key: 'nic*.speed=400Gbps', 'gpu0:sw0.trained=PCIe 4.0 x8'
    #[arg(long, value_name = "SELECTOR.KEY=VALUE")]
    set: Vec<String>,
    /// Take devices or links out, as if never fitted
    #[arg(long, value_name = "SELECTOR")]
    remove: Vec<String>,
    /// Break devices or links: nvswitch0, n3/nic0, gpu0:gpu1@nvlink
    #[arg(long, value_name = "SELECTOR")]
    fail: Vec<String>,
    /// Make a cluster of N copies, named n0, n1, …
    #[arg(long, value_name = "N")]
    nodes: Option<usize>,
}

impl Edits {
    pub fn any(&self) -> bool {
        self.nodes.is_some() || self.change_hardware()
    }

    /// Whether there is more than `--nodes`.
    pub fn change_hardware(&self) -> bool {
        self.count() > 0
    }

    fn count(&self) -> usize {
        self.set.len() + self.remove.len() + self.fail.len()
    }

    /// Applies `--nodes` alone.
    pub fn copies(&self, plan: Plan) -> Result<Plan, Error> {
        let count = match self.nodes {
            None | Some(1) => return Ok(plan),
            Some(count) => count,
        };
        let place = Place::argument("--nodes", &count.to_string());
        Ok(plan.replicated(count).map_err(|error| error.at(&place))?)
    }

    /// Makes the copies, and then removes, sets and fails, whatever the order of the flags.
    pub fn apply(&self, plan: Plan) -> Result<Plan, Error> {
        let mut plan = self.copies(plan)?;
        limits::EDITS.check(self.count())?;
        let mut errors = Error::default();
        for (action, texts) in [
            (Action::Remove, &self.remove),
            (Action::Set, &self.set),
            (Action::Fail, &self.fail),
        ] {
            for text in texts {
                errors.note(plan.edit(&Edit::flag(action, text)));
            }
        }
        errors.or(plan)
    }
}

/// How to read a SYSTEM, and what to change in it.
#[derive(Debug, Args)]
pub struct Reading {
    #[command(flatten)]
    pub edits: Edits,
    #[command(flatten)]
    hints: CaptureHints,
    /// Merge in another capture of the same machine
    #[arg(long, value_name = "CAPTURE")]
    with: Vec<PathBuf>,
    #[command(flatten)]
    hosts: Hosts,
    #[command(flatten)]
    pricing: Pricing,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Fabric dumps")]
pub struct Hosts {
    /// What is inside a dump's hosts: dgx-h100, or 'gpu-a*=node.toml' for some of them
    #[arg(long, value_name = "[GLOB=]SYSTEM")]
    hosts: Vec<String>,
}

impl Hosts {
    pub fn rules(&self) -> Vec<HostRule> {
        self.hosts.iter().map(|text| text.as_str().into()).collect()
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Prices")]
pub struct Pricing {
    /// Your prices of built-ins and parts: a [price] table
    #[arg(long, value_name = "FILE")]
    prices: Option<PathBuf>,
    /// Read once for all systems, since it may be standard input.
    #[arg(skip)]
    list: OnceCell<PriceList>,
}

impl Pricing {
    pub fn apply(&self, plan: &mut Plan) -> Result<(), Error> {
        let Some(path) = &self.prices else {
            return Ok(());
        };
        let list = match self.list.get() {
            Some(list) => list,
            None => {
                let list = PriceList::read(&source::read(path, limits::FILE_BYTES)?)?;
                self.list.get_or_init(|| list)
            }
        };
        for warning in list.apply_and_warn(plan)? {
            warn(&warning);
        }
        Ok(())
    }
}

impl Reading {
    pub fn unedited(&self, name: &str) -> Result<Plan, Error> {
        self.load(name, &mut Loader::default())
    }

    fn load(&self, name: &str, loader: &mut Loader) -> Result<Plan, Error> {
        loader.hints = self.hints.hints();
        loader.hosts = self.hosts.rules();
        for path in &self.with {
            if path.is_dir() {
                loader.companions.extend(capture_folder::read(path)?);
            } else {
                loader
                    .companions
                    .push(source::read(path, limits::FILE_BYTES)?);
            }
        }
        let mut plan = loader.system(name)?;
        self.pricing.apply(&mut plan)?;
        for conflict in &loader.conflicts {
            warn(conflict);
        }
        if !loader.has_imported && (!self.with.is_empty() || self.hints.name_a_part()) {
            warn(&format!(
                "`{name}` is not a capture, so --gpu, --cpu, --nic and --with do not apply to it; \
                 --set 'gpu*.part=PART' does"
            ));
        }
        Ok(plan)
    }

    pub fn plan(&self, name: &str) -> Result<Plan, Error> {
        with_insides(self.edits.apply(self.unedited(name)?)?)
    }

    /// For commands that have an answer also where a dump's hosts are unknown.
    pub fn system_or_bare_fabric(&self, name: &str) -> Result<System, Error> {
        self.edits.apply(self.unedited(name)?)?.build()
    }
}

fn with_insides(plan: Plan) -> Result<Plan, Error> {
    plan.check_has_insides()?;
    Ok(plan)
}

#[derive(Debug, Args)]
pub struct Subject {
    /// A TOML file, a built-in (`topo list`), a capture or a folder of them, a fabric dump, or -
    #[arg(value_name = "SYSTEM")]
    pub name: String,
    #[command(flatten)]
    pub reading: Reading,
}

impl Subject {
    pub fn plan(&self) -> Result<Plan, Error> {
        self.plan_by(&mut Loader::default())
    }

    /// As [`Subject::plan`], by a loader that is already set up.
    pub fn plan_by(&self, loader: &mut Loader) -> Result<Plan, Error> {
        with_insides(self.edited(loader)?)
    }

    pub fn system(&self) -> Result<System, Error> {
        self.plan()?.build()
    }

    pub fn system_or_bare_fabric(&self) -> Result<System, Error> {
        self.edited(&mut Loader::default())?.build()
    }

    fn edited(&self, loader: &mut Loader) -> Result<Plan, Error> {
        let plan = self.reading.load(&self.name, loader)?;
        if !loader.hosts.is_empty() {
            warn(&format!(
                "`{}` is not a fabric dump, so --hosts does not apply to it",
                self.name
            ));
        }
        self.reading.edits.apply(plan)
    }
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Captures")]
pub struct CaptureHints {
    /// The capture's format, if its content does not tell
    #[arg(
        long,
        visible_alias = "capture-format",
        value_name = "FORMAT",
        ignore_case = true
    )]
    #[arg(value_parser = one_of::<capture::Format>())]
    from: Option<capture::Format>,
    /// The GPUs' part, which a capture may not show (`topo list parts`)
    #[arg(long, value_name = "PART")]
    gpu: Option<String>,
    /// The CPUs' part
    #[arg(long, value_name = "PART")]
    cpu: Option<String>,
    /// The compute NICs' part
    #[arg(long, value_name = "PART")]
    nic: Option<String>,
}

impl CaptureHints {
    fn name_a_part(&self) -> bool {
        self.gpu.is_some() || self.cpu.is_some() || self.nic.is_some()
    }

    pub fn hints(&self) -> capture::Hints {
        capture::Hints {
            format: self.from,
            gpu: self.gpu.clone(),
            cpu: self.cpu.clone(),
            nic: self.nic.clone(),
        }
    }
}

/// Reads a flag's value, and places any error at it.
pub fn flag<T>(
    name: &str,
    text: &str,
    read: impl Fn(&str) -> Result<T, BadValue>,
) -> Result<T, Error> {
    Ok(read(text).map_err(|error| error.at(&Place::argument(name, text)))?)
}

#[derive(Debug, Args)]
pub struct Jobs {
    /// Rank by the tokens per second of this spec's [[workload]] tables
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
}

impl Jobs {
    /// Empty without a spec.
    pub fn read(&self) -> Result<Vec<Arc<Job>>, Error> {
        let Some(path) = &self.spec else {
            return Ok(Vec::new());
        };
        let jobs = Spec::read(&source::read(path, limits::FILE_BYTES)?)?.jobs;
        if jobs.is_empty() {
            let error = BadValue::new(format!(
                "`{}` has no [[workload]] to rank by",
                path.display()
            ));
            return Err(error
                .help("`topo check` checks systems against its other requirements")
                .into());
        }
        Ok(jobs)
    }
}
