//! Splits what a parallel shell printed into each host's lines.
//!
//! `pdsh` and `clush` write `host: line`. `clush -b` and `dshbak` write a host list between two
//! rows of dashes, and then what those hosts printed.

use itertools::Itertools;

use crate::input::capture::Format;
use crate::input::{limits, sniff, source};
use crate::model::refine::group_by;
use crate::units::{BadValue, names};

/// `clush -b` writes 15, and `dshbak` 16.
const DASHES: std::ops::RangeInclusive<usize> = 10..=20;

/// Slurm and ssh put these before their own messages, as a parallel shell does a host's name.
const NO_HOSTS: [&str; 6] = [
    "srun",
    "salloc",
    "sbatch",
    "slurmstepd",
    "Warning",
    "WARNING",
];

/// What some hosts all printed.
#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub hosts: Vec<String>,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Paste {
    pub blocks: Vec<Block>,
    /// What the shell itself said of some hosts, such as that they timed out.
    pub complaints: Vec<Block>,
}

/// `None` for the output of one machine.
pub fn split(text: &str) -> Result<Option<Paste>, BadValue> {
    let mut complaints = Vec::new();
    let mut lines = Vec::new();
    let mut named = 0;
    for line in text.lines() {
        match said_by_the_shell(line) {
            Some(message) => {
                complaints.extend(complaint(message).inspect(|it| named += it.hosts.len()));
                limits::FLEET_HOSTS.check(named)?;
            }
            None => lines.push(line),
        }
    }
    let mut blocks = under_headings(&lines)?;
    if blocks.is_empty() {
        blocks = behind_prefixes(&lines)?;
    }
    // Many captures have lines like `name: value` or rows of dashes themselves.
    let is_a_paste = blocks.iter().any(|block| is_a_description(&block.text))
        || (!complaints.is_empty() && !is_a_description(text));
    Ok(is_a_paste.then_some(Paste { blocks, complaints }))
}

fn is_a_description(text: &str) -> bool {
    sniff::looks_like_toml(text) || !Format::all_in(text).is_empty()
}

/// What follows `clush: ` or `pdsh@login: `.
fn said_by_the_shell(line: &str) -> Option<&str> {
    let line = line.trim_start();
    if !line.starts_with("clush: ") && !line.starts_with("pdsh@") {
        return None;
    }
    Some(line.split_once(": ")?.1)
}

/// `node[07,09] (2): exited with exit code 255`.
fn complaint(message: &str) -> Option<Block> {
    let (list, text) = message.split_once(": ")?;
    Some(Block {
        hosts: hosts_in(list)?.ok()?,
        text: text.to_owned(),
    })
}

/// `node[01-02,04] (3)`. `None` if it does not look like a host list.
fn hosts_in(heading: &str) -> Option<Result<Vec<String>, BadValue>> {
    let heading = heading.trim();
    let list = match heading.split_once(" (") {
        Some((list, count)) if count.strip_suffix(')')?.parse::<usize>().is_ok() => list,
        _ => heading,
    };
    let is_a_list = list.starts_with(|c: char| c.is_ascii_alphanumeric())
        && list
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.,[]".contains(c));
    is_a_list.then(|| names::expand_host_list(list, limits::FLEET_HOSTS.most))
}

fn is_dashes(line: &str) -> bool {
    let line = line.trim();
    DASHES.contains(&line.len()) && line.bytes().all(|byte| byte == b'-')
}

fn under_headings(lines: &[&str]) -> Result<Vec<Block>, BadValue> {
    let mut blocks: Vec<Block> = Vec::new();
    let mut named = 0;
    let mut rest = lines;
    while let [line, following @ ..] = rest {
        if let [heading, below, after @ ..] = following
            && is_dashes(line)
            && is_dashes(below)
            && let Some(hosts) = hosts_in(heading)
        {
            let hosts = hosts?;
            named += hosts.len();
            limits::FLEET_HOSTS.check(named)?;
            let text = String::new();
            blocks.push(Block { hosts, text });
            rest = after;
            continue;
        }
        if let Some(block) = blocks.last_mut() {
            block.text.extend([line, "\n"]);
        }
        rest = following;
    }
    // Standard error is not gathered, so `host: line` may stand among the blocks.
    let said: Vec<&str> = lines.iter().copied().filter(is_from_ssh).collect();
    if !blocks.is_empty() {
        blocks.extend(behind_prefixes(&said)?);
    }
    Ok(blocks)
}

fn is_from_ssh(line: &&str) -> bool {
    prefixed(line).is_some_and(|(_, rest)| rest.starts_with("ssh: "))
}

/// Empty unless nearly every line has a prefix: a title or a prompt may stand around them.
fn behind_prefixes(lines: &[&str]) -> Result<Vec<Block>, BadValue> {
    let has_content = |line: &&&str| !line.trim().is_empty() && !source::is_prompt(line);
    let with_content = lines.iter().filter(has_content).count();
    let with_prefix: Vec<(&str, &str)> = lines.iter().filter_map(|line| prefixed(line)).collect();
    if with_prefix.len() * 4 < with_content * 3 {
        return Ok(Vec::new());
    }
    let mut blocks = Vec::new();
    let mut named = 0;
    for own in group_by(with_prefix, |&(host, _)| host) {
        let Some(hosts) = hosts_in(own[0].0).transpose()? else {
            continue;
        };
        named += hosts.len();
        limits::FLEET_HOSTS.check(named)?;
        let text = own.iter().map(|(_, line)| line).join("\n") + "\n";
        blocks.push(Block { hosts, text });
    }
    Ok(blocks)
}

/// The host, or the list that `clush -bL` writes, and the rest of the line.
fn prefixed(line: &str) -> Option<(&str, &str)> {
    let (host, rest) = line.trim_start().split_once(':')?;
    if host.is_empty() || host.contains(char::is_whitespace) || NO_HOSTS.contains(&host) {
        return None;
    }
    let is_apart = rest.is_empty() || rest.starts_with([' ', '\t']);
    is_apart.then(|| (host, rest.strip_prefix(' ').unwrap_or(rest)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::input::capture::fuzz::{config, damage, damaged};

    const MATRIX: &str = include_str!("../../../tests/captures/smi-topo.txt");

    fn interleaved(hosts: &[&str], text: &str) -> String {
        let lines = text.lines().cartesian_product(hosts);
        lines
            .map(|(line, host)| format!("{host}: {line}\n"))
            .join("")
    }

    fn gathered(list: &str) -> String {
        format!("---------------\n{list}\n---------------\n{MATRIX}")
    }

    #[test]
    fn slurm_and_ssh_are_no_hosts() {
        let chatter = "srun: job 7 queued\nWarning: Permanently added 'n1' to the known hosts.\n";
        let text = chatter.to_owned() + &interleaved(&["n1", "n2"], MATRIX);
        assert_eq!(split(&text).unwrap().unwrap().blocks.len(), 2);
    }

    #[test]
    fn each_host_gets_its_own_lines_back() {
        let text = interleaved(&["n1", "10.0.0.2"], MATRIX) + "pdsh@login: n3: ssh exited\n";
        let paste = split(&text).unwrap().unwrap();
        assert_eq!(paste.blocks.len(), 2);
        assert!(paste.blocks.iter().all(|block| block.text == MATRIX));
        assert_eq!(paste.complaints[0].hosts, ["n3"]);
        let paste = split(&gathered("n[08-10] (3)")).unwrap().unwrap();
        assert_eq!(paste.blocks[0].hosts, ["n08", "n09", "n10"]);
        assert_eq!(paste.blocks[0].text, MATRIX);
    }

    #[test]
    fn no_capture_is_a_paste_and_each_can_be_in_one() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/captures");
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(split(&text).unwrap().is_none(), "{path:?}");
            let paste = split(&interleaved(&["a", "b"], &text)).unwrap();
            assert_eq!(paste.map(|it| it.blocks.len()), Some(2), "{path:?}");
        }
    }

    #[test]
    fn a_huge_host_list_is_refused() {
        assert!(split(&gathered("n[0-99999999999]")).is_err());
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn fuzz_a_damaged_paste_is_split_or_refused(damage in damage()) {
            let by_pdsh = interleaved(&["n1", "n2"], MATRIX) + "clush: n[3-4] (2): exited\n";
            for sample in [by_pdsh, gathered("n[1-3,5] (4)") + &gathered("n4")] {
                let text = damaged(&sample, &damage);
                if let Ok(Some(paste)) = split(&text) {
                    prop_assert!(paste.blocks.iter().all(|block| !block.hosts.is_empty()));
                    let lines: usize = paste.blocks.iter().map(|it| it.text.lines().count()).sum();
                    prop_assert!(lines <= text.lines().count());
                }
            }
        }
    }
}
