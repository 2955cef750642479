//! The best and the worst GPUs for a job, and the lines to paste.

use itertools::Itertools;

use super::Units;
use super::certainty::{footnotes, qualified, side_in_words};
use super::change::shell_word;
use super::document::{Column, Document, Table};
use super::units::{ASSUMED_MEANING, marked, times};
use crate::analysis::figures::collective::LimitedRate;
use crate::analysis::question::place::{Aspect, Avoided, Choice, Hosts, Launch, Placement};
use crate::units::number::counted;
use crate::units::{Bandwidth, names};

pub const DEVICE_ORDER: &str = "PCI_BUS_ID";
/// Of a long ranking, only so many of the best and of the worst get a row.
const SHOWN_AT_EACH_END: usize = 4;

pub fn document(placement: &Placement, units: Units) -> Document {
    if let Some(hosts) = &placement.hosts {
        return of_hosts(hosts, placement.best(), units);
    }
    let launch = &placement.best().launch;
    let mut document = Document::default();
    document.lead(headline(placement, units));
    for avoided in &placement.avoided {
        document.text(reason_to_avoid(avoided));
    }
    document.code(lines_to_paste(launch));
    if placement.choices.len() > 1 {
        document.table(ranking(&placement.choices, units));
        document.aside(footnotes(placement.choices.iter().map(Choice::certainty)));
    } else if placement.best().certainty().assumed {
        document.aside(ASSUMED_MEANING);
    }
    if launch.interfaces.is_none() {
        document.aside(
            "NCCL_IB_HCA is left out, since the NICs' RDMA names are not known. Give each its \
             `interfaces`, or add `lstopo --of xml`.",
        );
    }
    if !placement.certainty.is_searched_in_full() {
        document.aside(
            "There are too many sets to try them all, so only runs of neighbouring GPUs were \
             tried.",
        );
    }
    document
}

fn of_hosts(hosts: &Hosts, choice: &Choice, units: Units) -> Document {
    let mut lead = format!("Take these {}", counted(hosts.taken.len(), "host"));
    if let Some(leaves) = hosts.leaves {
        lead += &format!(", under {}", counted(leaves, "switch"));
    }
    if let Some(rate) = &choice.all_reduce {
        lead += &format!(
            ". An all-reduce on them gets {}",
            busbw_in_words(rate, units)
        );
    }
    let mut document = Document::default();
    document.lead(lead + ".");
    let list = shell_word(&names::host_list(&hosts.taken));
    document.code(format!(
        "srun --nodes={} --nodelist={list} YOUR_COMMAND",
        hosts.taken.len()
    ));
    if !hosts.taken_with_a_fault.is_empty() {
        let faulty = names::summary(&hosts.taken_with_a_fault);
        document.text(format!(
            "There are too few healthy hosts, so the list includes {faulty}; `topo check` says \
             what is wrong there."
        ));
    }
    for (rule, avoided) in &hosts.avoided {
        document.text(format!(
            "Left out for `{rule}`: {}.",
            names::summary(avoided)
        ));
    }
    document.aside(footnotes([choice.certainty()]));
    document
}

fn headline(placement: &Placement, units: Units) -> String {
    let (best, worst) = (placement.best(), placement.worst());
    let gpus = match &*best.gpus[0].node_name {
        "" => gpu_ids(best),
        node => format!("{} in {node}", gpu_ids(best)),
    };
    let (Some(most), Some(least)) = (&best.all_reduce, &worst.all_reduce) else {
        return format!("Take {gpus}.");
    };
    let busbw = busbw_in_words(most, units);
    let set = if placement.certainty.is_searched_in_full() {
        "set"
    } else {
        "set that was tried"
    };
    if placement.choices.len() == 1 {
        format!("Take {gpus}. Every {set} gets the same all-reduce, {busbw}.")
    } else if least.figure.expected > Bandwidth::ZERO {
        let ratio = times(most.figure.expected / least.figure.expected);
        format!("Take {gpus}: all-reduce gets {busbw}, {ratio} the worst {set}.")
    } else {
        format!("Take {gpus}.")
    }
}

fn reason_to_avoid(avoided: &Avoided) -> String {
    let ids: Vec<&str> = avoided.gpus.iter().map(|gpu| gpu.id()).collect();
    let weakness = match avoided.aspect {
        Aspect::MemoryBandwidth => "slower memory",
        Aspect::Memory => "less memory",
        Aspect::Network => "a slower path to the network",
        Aspect::Host => "a slower path to host memory",
    };
    format!("That leaves out {}, with {weakness}.", names::summary(&ids))
}

fn busbw_in_words(rate: &LimitedRate, units: Units) -> String {
    let side = side_in_words(rate.certainty);
    let figure = marked(units.about(rate.figure), rate.certainty.assumed);
    format!("{side}{figure} busbw")
}

fn gpu_ids(choice: &Choice) -> String {
    let ids: Vec<&str> = choice.gpus.iter().map(|gpu| gpu.id()).collect();
    names::summary(&ids)
}

pub fn visible_devices(launch: &Launch) -> String {
    launch.numbers.iter().join(",")
}

/// The leading `=` makes NCCL match whole names, so that mlx5_1 is not mlx5_10 too.
pub fn nic_list(launch: &Launch) -> Option<String> {
    let names = launch.interfaces.as_ref()?;
    (!names.is_empty()).then(|| format!("={}", names.join(",")))
}

fn lines_to_paste(launch: &Launch) -> String {
    let gpus = shell_word(&visible_devices(launch));
    let mut lines = format!("export CUDA_DEVICE_ORDER={DEVICE_ORDER}\n");
    lines += &format!("export CUDA_VISIBLE_DEVICES={gpus}\n");
    if let Some(nics) = nic_list(launch) {
        // Always in quotes, since zsh expands a leading `=`.
        lines += &format!("export NCCL_IB_HCA='{}'\n", nics.replace('\'', r"'\''"));
    }
    if !launch.numa_nodes.is_empty() {
        let numa = launch.numa_nodes.iter().join(",");
        lines += &format!("numactl --cpunodebind={numa} --membind={numa} YOUR_COMMAND");
    }
    lines
}

fn ranking(choices: &[Choice], units: Units) -> Table {
    let mut table = Table::of([
        Column::text(""),
        Column::text("GPUs"),
        Column::numeric("equal sets"),
        Column::numeric(format!("all-reduce {}", units.symbol())),
        Column::text("limited by"),
    ]);
    for (from_best, choice) in choices.iter().enumerate() {
        let from_worst = choices.len() - 1 - from_best;
        if from_best.min(from_worst) >= SHOWN_AT_EACH_END {
            continue;
        }
        let label = match (from_best, from_worst) {
            (0, _) => "best",
            (_, 0) => "worst",
            _ => "",
        };
        let (busbw, bottleneck) = match &choice.all_reduce {
            Some(rate) => (
                qualified(units.expected(rate.figure), rate.certainty),
                rate.bottleneck.to_string(),
            ),
            None => Default::default(),
        };
        let sets = choice.sets.to_string();
        table.row([label, &gpu_ids(choice), &sets, &busbw, &bottleneck]);
    }
    table
}
