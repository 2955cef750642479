//! What a log itself shows to be wrong. This goes before any guess from the figures.

mod inside;
mod network;

use std::slice;
use std::sync::Arc;

use super::judge::{Judged, Verdict};
use super::models::Models;
use super::task::{Collective, Members, Task};
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::collective::CollectiveModel;
use crate::analysis::rules::Level;
use crate::analysis::traffic::route::Router;
use crate::input::log::{Job, Log, Setting, Variable};
use crate::model::refine::{FastMap, FastSet, group_by};
use crate::model::{DeviceId, Operation, Place, Scope, System, named_enum};
use crate::units::BadValue;

named_enum!(
    /// The gravest first.
    LogRule, "finding" {
        WrongResults = "wrong-results",
        RanksAlone = "ranks-alone",
        SocketFallback = "socket-fallback",
        GdrOff = "gdr-off",
        NicsUnused = "nics-unused",
        HostStaging = "host-staging",
        NvlsOff = "nvls-off",
    }
);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Evidence {
    WrongResults,
    RanksAlone {
        copies: usize,
        ranks_in_each: usize,
    },
    SocketFallback,
    GdrOff,
    /// Others in its host have it.
    GdrOffForAGpu,
    NicsUnused {
        in_use: usize,
        fitted: usize,
    },
    /// NCCL stages between GPUs for which it would take a direct route unasked.
    StagedAgainstDefault,
    /// NCCL keeps peer traffic away from the CPU, though the hardware would carry it.
    StagedByDefault,
    /// GPUs that a fabric joins have no access to each other.
    NoPeerAccess,
    NvlsOff,
}

impl Evidence {
    pub fn rule(self) -> LogRule {
        match self {
            Self::WrongResults => LogRule::WrongResults,
            Self::RanksAlone { .. } => LogRule::RanksAlone,
            Self::SocketFallback => LogRule::SocketFallback,
            Self::GdrOff | Self::GdrOffForAGpu => LogRule::GdrOff,
            Self::NicsUnused { .. } => LogRule::NicsUnused,
            Self::StagedAgainstDefault | Self::StagedByDefault | Self::NoPeerAccess => {
                LogRule::HostStaging
            }
            Self::NvlsOff => LogRule::NvlsOff,
        }
    }

    pub fn level(self) -> Level {
        match self {
            Self::WrongResults => Level::Error,
            Self::StagedByDefault => Level::Note,
            _ => Level::Warning,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub evidence: Evidence,
    /// The line that shows it.
    pub line: Place,
    /// As the log names them. Empty where it is of the whole run.
    pub hosts: Vec<String>,
    /// The one that brings it about, where the log shows one.
    pub setting: Option<Setting>,
    /// The positions of the low results that it accounts for.
    pub(super) explains: Vec<usize>,
}

impl Finding {
    fn new(evidence: Evidence, line: &Place) -> Self {
        Self {
            evidence,
            line: line.clone(),
            hosts: Vec::new(),
            setting: None,
            explains: Vec::new(),
        }
    }

    fn caused_by(self, setting: Option<&Setting>) -> Self {
        Self {
            setting: setting.cloned(),
            ..self
        }
    }
}

/// One finding for each cause, the gravest first.
pub fn find(analyzer: &Analyzer, log: &Log, results: &[Judged]) -> Result<Vec<Finding>, BadValue> {
    let mut findings = Vec::new();
    findings.extend(
        log.wrong_results
            .first()
            .map(|line| Finding::new(Evidence::WrongResults, line)),
    );
    findings.extend(inside::denied_peer_access(log, results));
    let mut figures = Figures::of(results);
    let models = Models::new(analyzer);
    for job in &log.jobs {
        if let Some(alone) = &job.alone {
            let evidence = Evidence::RanksAlone {
                copies: alone.copies,
                ranks_in_each: alone.ranks_in_each,
            };
            findings.push(Finding::new(evidence, &alone.line));
        }
        if !job.hosts.is_empty() || !job.settings.all().is_empty() {
            findings.extend(of_job(analyzer.system(), &models, job, &mut figures)?);
        }
    }
    Ok(merged(findings))
}

/// The results of collectives, by the jobs whose lines speak for them.
#[derive(Default)]
struct Figures<'r, 'm> {
    /// The first of each job, by the job's address.
    by_job: FastMap<*const Job, (&'r Judged<'m>, Operation)>,
    /// Lines without a table, as NCCL_DEBUG_FILE leaves them, speak for these.
    without_lines: Vec<&'r Judged<'m>>,
    /// Each process leaves such a file, so one of each kind and number of ranks stands for all.
    tried_on_those: FastSet<(Evidence, usize)>,
}

impl<'r, 'm> Figures<'r, 'm> {
    fn of(results: &'r [Judged<'m>]) -> Self {
        let mut figures = Self::default();
        for result in results {
            if let Task::Collective(Collective { job, operation, .. }) = &result.measurement.test {
                let own = figures.by_job.entry(Arc::as_ptr(job));
                own.or_insert((result, *operation));
                if job.hosts.is_empty() {
                    figures.without_lines.push(result);
                }
            }
        }
        figures
    }
}

fn of_job(
    system: &System,
    models: &Models,
    job: &Arc<Job>,
    figures: &mut Figures,
) -> Result<Vec<Finding>, BadValue> {
    let own = figures.by_job.get(&Arc::as_ptr(job)).copied();
    let members = Members::of(system, job)?;
    let Some(model) = models.of(&members.gpus) else {
        return Ok(Vec::new());
    };
    let node = members.first_node();
    let graph = system.view(&[node], Scope::Routes);
    let in_first_node = members.gpus.in_node(system, node).into_iter();
    let scene = Scene {
        system,
        job,
        operation: own.map_or(Operation::AllReduce, |(_, operation)| operation),
        is_healthy: own.is_some_and(|(result, _)| result.verdict == Verdict::Healthy),
        gpus: in_first_node
            .filter_map(|index| graph.device_in(node, index))
            .collect(),
        router: Router::new(&graph),
        members,
        model: &model,
    };
    let mut findings = network::find(&scene);
    findings.extend(inside::host_staging(&scene));
    findings.extend(inside::nvls_off(&scene));
    for finding in &mut findings {
        let kind = (finding.evidence, scene.members.count);
        let covered = match &own {
            Some((result, _)) => slice::from_ref(result),
            None if figures.tried_on_those.insert(kind) => &figures.without_lines,
            None => continue,
        };
        let explained = covered
            .iter()
            .filter(|result| scene.explains(finding.evidence, result));
        finding.explains = explained.map(|result| result.position).collect();
    }
    Ok(findings)
}

/// A job, beside what the system would let it do. Its first node stands for all.
struct Scene<'a> {
    system: &'a System,
    job: &'a Job,
    operation: Operation,
    /// The job printed a figure, and a healthy one.
    is_healthy: bool,
    members: Members,
    model: &'a CollectiveModel<'a>,
    router: Router<'a>,
    /// The job's GPUs in the first node.
    gpus: Vec<DeviceId>,
}

impl Scene<'_> {
    fn explains(&self, evidence: Evidence, result: &Judged) -> bool {
        match evidence {
            _ if !result.falls_short => false,
            // The expected figure is already that of the staged route.
            Evidence::StagedByDefault => false,
            Evidence::NvlsOff => inside::is_healthy_without_nvls(self, result.value()),
            _ => true,
        }
    }

    /// The first of these variables that the job sets, those that switch hardware off first.
    fn blame(&self, variables: &[Variable]) -> Option<&Setting> {
        let is_set = || {
            variables
                .iter()
                .find_map(|&variable| self.job.setting(variable))
        };
        self.job.switched_off_by(variables).or_else(is_set)
    }
}

fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged = Vec::new();
    for alike in group_by(findings, |finding| finding.evidence) {
        let mut alike = alike.into_iter();
        let Some(mut first) = alike.next() else {
            continue;
        };
        for other in alike {
            first.hosts.extend(other.hosts);
            first.explains.extend(other.explains);
            first.setting = first.setting.or(other.setting);
        }
        first.hosts.retain(|host| !host.is_empty());
        first.hosts.sort();
        first.hosts.dedup();
        merged.push(first);
    }
    merged.sort_by_key(|finding| finding.evidence.rule());
    merged
}
