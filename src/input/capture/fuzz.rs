//! Damaged captures are refused or read, but never panic, and what is read is a valid topology.
//! `PROPTEST_CASES=200000 cargo test --release fuzz` searches longer.

use std::ops::Range;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

const REPLACEMENTS: [&str; 21] = [
    "",
    "0",
    "9",
    "4294967295",
    "-1",
    "ffff",
    "é",
    " ",
    "\n",
    "X",
    "NV1",
    "PIX",
    "PXB",
    "<",
    "[",
    "inactive",
    "CNS",
    "NS",
    "DISABLED",
    "13",
    "unknown",
];

/// One injury to a text.
#[derive(Debug, Clone)]
pub struct Damage {
    position: Index,
    kind: DamageKind,
    replacement: &'static str,
}

#[derive(Debug, Clone, Copy)]
enum DamageKind {
    CutShort,
    DropLine,
    RepeatLine,
    ReplaceCharacter,
    ReplaceWord,
}

/// Replacing a word reaches the most code, so it is half of all damage.
const KINDS: [DamageKind; 8] = [
    DamageKind::CutShort,
    DamageKind::DropLine,
    DamageKind::RepeatLine,
    DamageKind::ReplaceCharacter,
    DamageKind::ReplaceWord,
    DamageKind::ReplaceWord,
    DamageKind::ReplaceWord,
    DamageKind::ReplaceWord,
];

pub fn damage() -> impl Strategy<Value = Vec<Damage>> {
    let choices = (any::<Index>(), 0..KINDS.len() as u8, 0..REPLACEMENTS.len());
    let one = choices.prop_map(|(position, kind, replacement)| Damage {
        position,
        kind: KINDS[usize::from(kind)],
        replacement: REPLACEMENTS[replacement],
    });
    prop::collection::vec(one, 1..4)
}

pub fn config() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(11),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn damaged(sample: &str, injuries: &[Damage]) -> String {
    let mut text = sample.to_owned();
    for damage in injuries {
        let at = text.floor_char_boundary(damage.position.index(text.len() + 1));
        let line = span_around(&text, at, |c| c == '\n');
        let word = span_around(&text, at, |c| !c.is_ascii_alphanumeric());
        let character = at..text.ceil_char_boundary((at + 1).min(text.len()));
        match damage.kind {
            DamageKind::CutShort => text.truncate(at),
            DamageKind::DropLine => text.replace_range(line, ""),
            DamageKind::RepeatLine => {
                text.insert_str(line.start, &format!("{}\n", &text[line.clone()]))
            }
            DamageKind::ReplaceCharacter => text.replace_range(character, damage.replacement),
            DamageKind::ReplaceWord => text.replace_range(word, damage.replacement),
        }
    }
    text
}

fn span_around(text: &str, at: usize, is_edge: fn(char) -> bool) -> Range<usize> {
    let start = text[..at].trim_end_matches(|c| !is_edge(c)).len();
    let end = text[at..].find(is_edge).map_or(text.len(), |end| at + end);
    start..end
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::capture::{Hints, import_as};
    use crate::input::{Loader, source};

    const SAMPLES: [&str; 16] = [
        include_str!("../../../tests/captures/smi-topo.txt"),
        include_str!("../../../tests/captures/nccl.xml"),
        include_str!("../../../tests/captures/hwloc.xml"),
        include_str!("../../../tests/captures/lspci-vvv.txt"),
        include_str!("../../../tests/captures/lspci-tv.txt"),
        include_str!("../../../tests/captures/nvlink-s.txt"),
        include_str!("../../../tests/captures/smi-q.xml"),
        include_str!("../../../tests/captures/ibstat.txt"),
        include_str!("../../../tests/captures/rocm-smi.txt"),
        include_str!("../../../tests/captures/amd-smi.txt"),
        include_str!("../../../tests/captures/smi-p2p.txt"),
        include_str!("../../../tests/captures/smi.txt"),
        include_str!("../../../tests/captures/ibstatus.txt"),
        include_str!("../../../tests/captures/ibv-devinfo.txt"),
        include_str!("../../../tests/captures/lspci-mm.txt"),
        include_str!("../../../tests/captures/lspci-vmm.txt"),
    ];

    proptest! {
        #![proptest_config(config())]

        /// Half of the time, the capture is merged with an undamaged partner, in a file of its own
        /// or in the same paste.
        #[test]
        #[ignore = "slow: .ci/run runs it"]
        fn a_damaged_capture_never_panics(damage in damage(), partner in 0..2 * SAMPLES.len(), is_one_paste: bool) {
            for sample in SAMPLES {
                let mut texts = vec![damaged(sample, &damage)];
                texts.extend(SAMPLES.get(partner).map(|partner| partner.to_string()));
                if is_one_paste {
                    texts = vec![texts.join("\n")];
                }
                let sources: Vec<_> = texts.iter().map(|text| source::from_text("sample", text)).collect();
                let Ok(imported) = import_as("fuzzed", &sources, &Hints::default()) else {
                    continue;
                };
                let file = source::from_text("imported", &imported.toml);
                let built = Loader::default().read(&file).and_then(|plan| plan.build());
                prop_assert!(built.is_ok(), "{}\n{}", built.unwrap_err(), imported.toml);
            }
        }
    }
}
