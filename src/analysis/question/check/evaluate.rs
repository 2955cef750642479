//! Tries one compiled requirement on one system, and keeps the worst case over its nodes and over
//! the devices that the line selects.

use std::cmp::Reverse;

use super::arithmetic;
use super::compiled::{Category, Test};
use super::devices::{Condition, Devices};
use super::interval::Bound;
use super::judgement::{Amount, Doubt, Judgement, Status};
use super::ordering::holds;
use super::site::Site;
use crate::analysis::figures::metrics::{MetricId, Metrics, Reading};
use crate::analysis::jobs::Answers;
use crate::catalog::parts;
use crate::input::requirement::{BadLine, Comparator};
use crate::model::{Device, Key, System};
use crate::units::BadValue;
use crate::units::names::{self, Pattern};

/// One try of a test: at one site, and on one device if the line is about each of several.
struct Trial<'a> {
    device: Option<&'a Device>,
    judgement: Judgement,
}

pub fn judge(
    test: &Test,
    system: &System,
    metrics: &Metrics,
    answers: &Answers,
) -> Result<Judgement, BadLine> {
    let sites = Site::all(test, system, metrics, answers);
    if let Some(devices) = empty_selection(test, &sites) {
        if system.header.is_partial && devices.kind().is_some() {
            return Ok(Judgement::unknown(Doubt::NoDeviceSeen));
        }
        return Err(selects_nothing(devices, system));
    }
    if let Test::Key(_, condition) = test
        && condition.is_about(Key::Part)
    {
        check_part_exists(&condition.wanted, system)?;
    }
    let trials: Vec<Trial> = sites
        .iter()
        .flat_map(|site| trials_at(site, test))
        .collect();
    Ok(worst(&trials))
}

/// To count a kind that is absent is fair; a name that fits nothing is a slip.
fn empty_selection<'a>(test: &'a Test, sites: &[Site]) -> Option<&'a Devices> {
    let totalled_by_id = test
        .totalled()
        .into_iter()
        .filter(|devices| devices.kind().is_none());
    let mut must_exist = test.each().into_iter().chain(totalled_by_id);
    must_exist.find(|devices| sites.iter().all(|site| site.select(devices).is_empty()))
}

fn selects_nothing(devices: &Devices, system: &System) -> BadLine {
    let ids: Vec<&str> = system
        .inventory()
        .map(|(device, _)| device.id.as_str())
        .collect();
    BadValue::new(format!(
        "`{}` selects no device in {}",
        devices.text, system.header.name
    ))
    .help(format!("its devices are {}", names::summary(&ids)))
    .about(&devices.text)
}

/// With a misspelt part, `!=` would pass on every system.
fn check_part_exists(wanted: &str, system: &System) -> Result<(), BadLine> {
    let mut known: Vec<String> = parts::all().map(|part| part.id.clone()).collect();
    known.extend(
        system
            .inventory()
            .filter_map(|(device, _)| device.part().map(str::to_owned)),
    );
    match Pattern::parse(wanted) {
        Ok(pattern) if known.iter().any(|id| pattern.matches(id)) => Ok(()),
        _ => Err(BadValue::unknown("part", wanted, known).about(wanted)),
    }
}

fn trials_at<'a>(site: &Site<'a, '_>, test: &Test) -> Vec<Trial<'a>> {
    let subjects = match test.each() {
        Some(devices) => site.select(devices).into_iter().map(Some).collect(),
        None => vec![None],
    };
    let mut trials = Vec::new();
    for device in subjects {
        let judgement = match (test, device) {
            (Test::Numbers(numbers), _) => arithmetic::judge(numbers, site, device),
            (&Test::Category(id, comparator, wanted), _) => {
                judge_category(site.metrics, id, comparator, wanted)
            }
            (Test::Key(_, condition), Some(device)) => judge_key(condition, device),
            (Test::Key(..), None) => Judgement::unknown(Doubt::NothingToTest),
        };
        let made_up = device.filter(|device| site.is_made_up(device.kind()));
        let judgement =
            judgement.unless(made_up.map(|device| Doubt::AssumedDevice(device.id.clone())));
        trials.push(Trial { device, judgement });
    }
    trials
}

fn judge_category(
    metrics: &Metrics,
    id: MetricId,
    comparator: Comparator,
    wanted: Category,
) -> Judgement {
    let missing = || Judgement::unknown(Doubt::MissingMetric(id)).requiring(wanted.into());
    let Some(metric) = metrics.get(id) else {
        return missing();
    };
    let found = match metric.reading {
        Reading::PathClass(class) => Category::PathClass(class),
        Reading::Transport(transport) => Category::Transport(transport),
        _ => return missing(),
    };
    let is_met = holds(comparator, Some(found.cmp(&wanted)));
    let assumed = metric.certainty.assumed.then_some(Doubt::AssumedMetric(id));
    let inexact = Bound::of(metric.certainty).map(|bound| Doubt::InexactMetric(id, bound));
    Judgement::of(is_met, wanted.into(), found.into()).unless(assumed.or(inexact))
}

fn judge_key(condition: &Condition, device: &Device) -> Judgement {
    let required = Amount::Text(condition.wanted.clone());
    match condition.try_on(device) {
        Ok((is_met, found)) => Judgement::of(is_met, required, Amount::Text(found.to_string())),
        Err(doubt) => Judgement::unknown(doubt).requiring(required),
    }
}

/// The first of those with the worst status and the least margin.
fn worst(trials: &[Trial]) -> Judgement {
    let badness = |judgement: &Judgement| {
        // Rounded, so that the noise of arithmetic breaks no tie.
        let shortfall = judgement.margin.map(|margin| (-margin * 1e9) as i64);
        (judgement.status, shortfall)
    };
    let Some(worst) = trials
        .iter()
        .min_by_key(|trial| Reverse(badness(&trial.judgement)))
    else {
        return Judgement::unknown(Doubt::NothingToTest);
    };
    let mut judgement = worst.judgement.clone();
    if judgement.status == Status::Fail
        && let Some(device) = worst.device
    {
        let failed = trials
            .iter()
            .filter(|trial| trial.judgement.status == Status::Fail);
        judgement.failing = failed
            .filter_map(|trial| Some(trial.device?.id.clone()))
            .collect();
        judgement.place.clone_from(&device.place);
    }
    judgement
}
