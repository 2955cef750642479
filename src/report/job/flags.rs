//! A layout as the flags of the software that would run it.

use itertools::Itertools;

use crate::analysis::jobs::ServeFigures;
use crate::analysis::jobs::layout::train;
use crate::model::workload::{
    AttentionKernel, FloatPrecision, Precision, Recompute, Serving, Training, Zero,
};

/// For Megatron-LM's `pretrain_gpt.py`.
pub fn megatron(job: &Training, layout: &train::Layout) -> Vec<String> {
    let mut flags = above_one(&[
        ("--tensor-model-parallel-size", layout.tp),
        ("--pipeline-model-parallel-size", layout.pp),
        ("--context-parallel-size", layout.cp),
        ("--expert-model-parallel-size", layout.ep),
    ]);
    flags.extend(stages(job.model.layers, layout));
    flags.push(format!("--seq-length {}", job.sequence));
    flags.push(format!("--micro-batch-size {}", layout.micro_batch));
    flags.push(format!("--global-batch-size {}", layout.batch()));
    let zero: &[&str] = match layout.zero {
        Zero::Nothing => &[],
        Zero::Optimizer => &["--use-distributed-optimizer"],
        Zero::Gradients => &[
            "--use-distributed-optimizer",
            "--use-megatron-fsdp",
            "--no-gradient-accumulation-fusion",
            "--data-parallel-sharding-strategy optim_grads",
        ],
        Zero::Weights => &[
            "--use-distributed-optimizer",
            "--use-megatron-fsdp",
            "--no-gradient-accumulation-fusion",
            "--data-parallel-sharding-strategy optim_grads_params",
        ],
    };
    let recompute: &[&str] = match layout.recompute {
        Recompute::None => &[],
        Recompute::Selective => &[
            "--recompute-granularity selective",
            "--recompute-modules core_attn layernorm",
        ],
        Recompute::Full => &[
            "--recompute-granularity full",
            "--recompute-method uniform",
            "--recompute-num-layers 1",
        ],
    };
    let if_needed = [
        (layout.tp > 1, "--sequence-parallel"),
        (
            layout.tp > 1 && layout.ep > 1,
            "--expert-tensor-parallel-size 1",
        ),
        (
            job.attention == AttentionKernel::Standard,
            "--attention-backend unfused",
        ),
        (true, "--bf16"),
        (job.precision == FloatPrecision::Fp8, "--fp8-format hybrid"),
    ];
    flags.extend(zero.iter().chain(recompute).map(|&flag| flag.to_owned()));
    flags.extend(those_needed(&if_needed));
    flags
}

/// Stages that the layers do not divide into evenly must be spelled out: `E` is the embedding, `t`
/// a layer and `L` the loss.
fn stages(layers: u32, layout: &train::Layout) -> Option<String> {
    let count = layout.pp * layout.interleave;
    if layout.pp == 1 || layers.is_multiple_of(count) {
        let flag = format!(
            "--num-virtual-stages-per-pipeline-rank {}",
            layout.interleave
        );
        return (layout.interleave > 1).then_some(flag);
    }
    let (least, fuller) = ((layers / count) as usize, layers % count);
    // The first stage has the embedding besides, so it is never one of the fuller.
    let stage = |number: u32| "t".repeat(least + usize::from((1..=fuller).contains(&number)));
    let mut text = format!("E{}|", stage(0));
    for (times, layers) in (1..count - 1).map(stage).dedup_with_count() {
        text += &format!("({layers}|)*{times}");
    }
    Some(format!(
        "--pipeline-model-parallel-layout '{text}{}L'",
        stage(count - 1)
    ))
}

/// For `vllm serve`, which runs one replica. Weights of four bits need a checkpoint that has them.
pub fn vllm(job: &Serving, figures: &ServeFigures) -> Vec<String> {
    let layout = figures.layout;
    let mut flags = above_one(&[
        ("--tensor-parallel-size", layout.tp),
        ("--pipeline-parallel-size", layout.pp),
        ("--data-parallel-size", layout.engines()),
    ]);
    let of_an_engine = figures
        .concurrency
        .div_ceil(u64::from(layout.replicas * layout.engines()));
    flags.push(format!("--max-num-seqs {of_an_engine}"));
    flags.push(format!("--max-model-len {}", job.input + job.output));
    flags.extend(those_needed(&[
        (layout.ep > 1, "--enable-expert-parallel"),
        (job.precision == Precision::Fp8, "--quantization fp8"),
        (
            job.kv_precision == FloatPrecision::Fp8,
            "--kv-cache-dtype fp8",
        ),
    ]));
    flags
}

fn above_one(degrees: &[(&str, u32)]) -> Vec<String> {
    let used = degrees.iter().filter(|(_, degree)| *degree > 1);
    used.map(|(flag, degree)| format!("{flag} {degree}"))
        .collect()
}

fn those_needed(flags: &[(bool, &str)]) -> Vec<String> {
    let needed = flags.iter().filter(|(is_needed, _)| *is_needed);
    needed.map(|(_, flag)| (*flag).to_owned()).collect()
}

/// One shell line, continued before it gets too long for a screen.
pub fn as_lines(flags: &[String]) -> String {
    const WIDTH: usize = 92;
    let mut lines: Vec<String> = Vec::new();
    for flag in flags {
        match lines.last_mut() {
            Some(line) if line.len() + flag.len() < WIDTH => *line += &format!(" {flag}"),
            _ => lines.push(flag.clone()),
        }
    }
    lines.join(" \\\n")
}
