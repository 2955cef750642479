//! The parts of a forecast in words.

use itertools::Itertools;

use crate::analysis::jobs::{Answer, Cause, Figures, Fit, Forecast, KnockOn, Limit, Remedy};

use crate::model::workload::{Recompute, Workload};
use crate::units::number::{counted, grouped, plain, significant};
use crate::units::{Estimate, Latency, TokenRate};

/// To two digits, which is all that is known: `540`, `13,000`.
pub fn roughly(value: f64) -> String {
    if value < 10.0 || !value.is_finite() {
        return significant(value, 2);
    }
    let step = 10f64.powf(value.log10().floor() - 1.0);
    grouped((value / step).round() * step)
}

/// `540 (410–720)`.
pub fn with_range(estimate: Estimate<f64>) -> String {
    let Estimate {
        expected,
        low,
        high,
    } = estimate.map(roughly);
    format!("{expected} ({low}–{high})")
}

pub fn tokens(estimate: Estimate<TokenRate>) -> String {
    with_range(estimate.map(|rate| rate.per_second))
}

/// `35 ms (27–47)`, `81 days (63–100)`.
pub fn duration(estimate: Estimate<Latency>) -> String {
    const UNITS: [(f64, f64, &str); 4] = [
        (172_800.0, 86_400.0, "days"),
        (7200.0, 3600.0, "hours"),
        (1.0, 1.0, "s"),
        (0.0, 1e-3, "ms"),
    ];
    let seconds = estimate.expected.seconds();
    let (_, scale, unit) = UNITS
        .into_iter()
        .find(|&(from, ..)| seconds >= from)
        .unwrap_or(UNITS[3]);
    let Estimate {
        expected,
        low,
        high,
    } = estimate.map(|time| roughly(time.seconds() / scale));
    format!("{expected} {unit} ({low}–{high})")
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn job(workload: &Workload) -> String {
    let model = workload.model();
    let billions = |count: f64| significant(count / 1e9, 3);
    let mut size = format!("{}B", billions(model.parameters()));
    if model.experts.is_some() {
        size += &format!(", {}B active", billions(model.active_parameters()));
    }
    match workload {
        Workload::Train(job) => format!(
            "Training {} ({size}) in {}, {} of {} tokens a step",
            model.name,
            job.precision,
            counted(job.batch as usize, "sequence"),
            job.sequence
        ),
        Workload::Serve(job) => format!(
            "Serving {} ({size}) in {}, {} tokens in and {} out",
            model.name, job.precision, job.input, job.output
        ),
    }
}

/// With the limits on latency and on GPUs that a spec gives it.
pub fn job_in_full(workload: &Workload) -> String {
    let mut parts = vec![job(workload)];
    if let Workload::Serve(job) = workload {
        let within = |limit: Latency| format!("within {} ms", plain(limit.seconds() * 1e3));
        parts.extend(job.ttft.map(|it| format!("the first token {}", within(it))));
        parts.extend(
            job.tpot
                .map(|it| format!("each further token {}", within(it))),
        );
    }
    let gpus = workload.split().gpus;
    parts.extend(gpus.map(|gpus| format!("on {}", counted(gpus as usize, "GPU"))));
    parts.join(", ")
}

/// `tp 8 × pp 4 × dp 32`, `2 replicas of tp 4`.
pub fn layout(figures: &Figures) -> String {
    let product = |degrees: &[(&str, u32)]| {
        let used = degrees.iter().filter(|(_, degree)| *degree > 1);
        let text = used
            .map(|(name, degree)| format!("{name} {degree}"))
            .join(" × ");
        if text.is_empty() {
            "one GPU".to_owned()
        } else {
            text
        }
    };
    let with_experts = |text: String, ep: u32| {
        if ep > 1 {
            format!("{text}, ep {ep}")
        } else {
            text
        }
    };
    match figures {
        Figures::Train(figures) => {
            let it = figures.layout;
            with_experts(
                product(&[("tp", it.tp), ("cp", it.cp), ("pp", it.pp), ("dp", it.dp)]),
                it.ep,
            )
        }
        Figures::Serve(figures) => {
            let it = figures.layout;
            let replica = with_experts(
                product(&[("tp", it.tp), ("pp", it.pp), ("dp", it.engines())]),
                it.ep,
            );
            match it.replicas {
                1 => replica,
                replicas => format!("{replicas} replicas of {replica}"),
            }
        }
    }
}

/// `None` for serving.
pub fn schedule(figures: &Figures) -> Option<String> {
    let Figures::Train(figures) = figures else {
        return None;
    };
    let it = figures.layout;
    let mut text = format!("ZeRO {}, micro-batch {}", it.zero, it.micro_batch);
    if it.interleave > 1 {
        text += &format!(", interleave {}", it.interleave);
    }
    if it.recompute != Recompute::None {
        text += &format!(", recompute {}", it.recompute);
    }
    Some(text)
}

pub fn cause(cause: Cause) -> String {
    match cause {
        Cause::Compute => "compute".to_owned(),
        Cause::Memory => "GPU memory".to_owned(),
        Cause::Overhead => "launches and small kernels".to_owned(),
        Cause::Bubble => "pipeline bubbles".to_owned(),
        traffic => format!("{}-parallel traffic", parallelism(traffic)),
    }
}

fn parallelism(traffic: Cause) -> &'static str {
    match traffic {
        Cause::Tensor => "tensor",
        Cause::Context => "context",
        Cause::Expert => "expert",
        Cause::Pipeline => "pipeline",
        _ => "data",
    }
}

/// The limiting link and what it costs, as whole sentences.
pub fn limit(forecast: &Forecast) -> String {
    let Some(limit) = &forecast.limit else {
        return "No link limits it: the GPUs send each other nothing.".to_owned();
    };
    let link = limit.link.in_words();
    let kinds = Vec::from_iter(limit.traffic.iter().map(|&it| parallelism(it)));
    let traffic = format!("{}-parallel traffic", kinds.join("- and "));
    if !forecast.runs() {
        return format!("It cannot run: its {traffic} has no route between some of its GPUs.");
    }
    let gain = speedup(limit.gain);
    if !limit.matters() {
        return format!("No link limits it. With no wait for {link}, it would run {gain}.");
    }
    let reason = match limit.knock_on {
        Some(KnockOn::MoreRequests) => ", since more requests could then run at once within --tpot",
        Some(KnockOn::SmallerBubbles) => ", since the pipeline's bubbles would shrink too",
        None => "",
    };
    format!(
        "It waits {} of the time for {traffic}, which is limited by {link}. Without that wait, it \
         would run {gain}{reason}{}.",
        percent(limit.share),
        of_latency(limit)
    )
}

fn of_latency(limit: &Limit) -> String {
    if limit.gain_by_bandwidth - 1.0 >= (limit.gain - 1.0) / 2.0 {
        return String::new();
    }
    format!(
        ". Most of that is latency: with more bandwidth alone, it would run {}",
        speedup(limit.gain_by_bandwidth)
    )
}

fn speedup(factor: f64) -> String {
    match factor {
        ..1.005 => "under 1% faster".to_owned(),
        ..2.0 => format!("{} faster", percent(factor - 1.0)),
        _ => format!("{} times as fast", roughly(factor)),
    }
}

/// `None` if it fits.
pub fn misfit(fit: &Fit) -> Option<String> {
    if fit.fits {
        return None;
    }
    let (needed, capacity) = (
        significant(fit.memory.expected.gib, 2),
        significant(fit.capacity.gib, 3),
    );
    let verdict = if fit.is_tight {
        "It probably does not fit"
    } else {
        "It does not fit"
    };
    let remedies = fit.remedies.iter().map(|remedy| match remedy {
        Remedy::OtherLayout => "in another layout: leave out the layout flags".to_owned(),
        Remedy::Gpus(gpus) => format!("on {} such GPUs", grouped((*gpus).into())),
        Remedy::Precision(precision) => format!("with --precision {precision}"),
    });
    let mut text =
        format!("{verdict}: it needs about {needed} GiB per GPU, and a GPU has {capacity}.");
    if !fit.remedies.is_empty() {
        text += &format!(" It would fit {}.", remedies.format(", or "));
    }
    Some(text)
}

/// `None` where there is a forecast.
pub fn why_none(answer: &Answer) -> Option<String> {
    match answer {
        Answer::Forecast(_) => None,
        Answer::Unknown(missing) => {
            let (gpu, key) = (&missing.gpu, missing.key.name());
            Some(format!(
                "Unknown: no `{key}` is given for {gpu}. Name its part, or add --set \
                 'gpu*.{key}=…'."
            ))
        }
        Answer::TooFewGpus { needed, usable } if *needed > u64::from(*usable) => Some(format!(
            "The job needs {}, and this system can give it {usable}.",
            counted(*needed as usize, "GPU")
        )),
        Answer::TooFewGpus { usable, .. } => Some(format!(
            "The layout cannot be placed on these {usable} GPUs: one of tp and ep must divide the \
             other, and a group that fits in one node or NVLink domain may not be split across two."
        )),
    }
}
