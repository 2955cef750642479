//! What else a reader should know of a job, each as a sentence.

use crate::analysis::jobs::{Figures, Forecast};
use crate::model::workload::{Precision, Workload};
use crate::units::number::counted;

/// These hold on any system.
pub fn of_the_model(workload: &Workload) -> Vec<String> {
    let (model, mut notes) = (workload.model(), Vec::new());
    if let Some(longest) = model.longest_context.filter(|&it| it < workload.context()) {
        notes.push(format!(
            "The model takes {longest} tokens at most, unless its position encoding is scaled."
        ));
    }
    if let Some(tp) = workload.split().tp.filter(|&tp| !model.splits_evenly(tp)) {
        notes.push(format!(
            "tp {tp} does not suit the model's KV heads, so vLLM and Megatron-LM refuse it."
        ));
    }
    match workload {
        Workload::Train(job) => {
            let pieces = u64::from(job.split.tp.unwrap_or(1)) * u64::from(job.cp.unwrap_or(1));
            if !u64::from(job.sequence).is_multiple_of(pieces) {
                notes.push(format!("Megatron-LM needs a sequence that divides by tp × cp, which is {pieces}."));
            }
        }
        Workload::Serve(job) => match (&model.quantised_by, job.precision) {
            (Some(method), Precision::Bf16) => notes.push(format!(
                "Its checkpoint is quantised ({method}), but these figures are for bf16: give --precision fp8, fp4 or int4 to match it."
            )),
            (None, Precision::Fp4 | Precision::Int4) => {
                notes.push(format!("It needs a checkpoint with {} weights.", job.precision));
            }
            _ => {}
        },
    }
    notes
}

pub fn of_the_forecast(workload: &Workload, forecast: &Forecast) -> Vec<String> {
    let mut notes = Vec::new();
    if forecast.fit.fits && forecast.fit.is_tight {
        notes.push("Memory is tight: a real run may not fit.".to_owned());
    }
    if forecast.gpus_cut_off > 0 {
        let cut_off = counted(forecast.gpus_cut_off as usize, "GPU");
        notes.push(format!(
            "It leaves out {cut_off} with no route to the others."
        ));
    }
    let within_reach = forecast.gpus_offered - forecast.gpus_cut_off;
    if forecast.gpus < within_reach {
        let idle = counted((within_reach - forecast.gpus) as usize, "GPU");
        notes.push(format!("The layout leaves {idle} idle."));
    }
    if let Some(precision) = forecast.emulated {
        notes.push(format!(
            "These GPUs lack {precision}: it saves memory, but they compute in bf16."
        ));
    }
    match (workload, &forecast.figures) {
        (Workload::Train(job), Figures::Train(figures))
            if figures.layout.batch() > job.batch.into() =>
        {
            notes.push(format!(
                "The batch does not divide evenly, so a batch of {} would take the same time.",
                figures.layout.batch()
            ));
        }
        (_, Figures::Serve(figures)) if figures.waiting > 0 => notes.push(format!(
            "The KV cache holds {}. The other {} wait in a queue, which TTFT does not include.",
            counted(figures.concurrency as usize, "request"),
            figures.waiting
        )),
        _ => {}
    }
    notes
}
