//! The machine that topo runs on: sysfs, and what the GPU tools add.

use std::io::Read;
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::format::{Format, read_all};
use super::machine::Machine;
use super::readers::sysfs;
use super::unit::Unit;
use super::{Hints, Imported, to_topology};
use crate::catalog::recognition;
use crate::input::{Error, limits, source};
use crate::model::Kind;

struct Tool {
    program: &'static str,
    arguments: &'static [&'static str],
    format: Format,
}

const TOOLS: &[Tool] = &[
    Tool {
        program: "nvidia-smi",
        arguments: &["-q", "-x"],
        format: Format::SmiXml,
    },
    Tool {
        program: "nvidia-smi",
        arguments: &["topo", "-m"],
        format: Format::SmiTopo,
    },
    Tool {
        program: "nvidia-smi",
        arguments: &["nvlink", "-s"],
        format: Format::NvlinkStatus,
    },
    Tool {
        program: "nvidia-smi",
        arguments: &["topo", "-p2p", "r"],
        format: Format::SmiP2p,
    },
    Tool {
        program: "amd-smi",
        arguments: &["topology"],
        format: Format::AmdSmi,
    },
    Tool {
        program: "rocm-smi",
        arguments: &["--showtopo"],
        format: Format::RocmSmi,
    },
];

/// What nvidia-smi prints where its driver serves no GPU at all.
const NO_DRIVER: [&str; 2] = ["NVIDIA-SMI has failed", "Driver/library version mismatch"];

enum Answer {
    Text(String),
    /// The program is not installed, or its output could not be read.
    Nothing,
    Hung,
}

/// With a `root`, the tools are not asked: they would describe another machine.
pub fn discover(root: Option<&Path>, patience: Duration, hints: &Hints) -> Result<Imported, Error> {
    let mut from_sysfs = sysfs::read(root.unwrap_or(Path::new("/")))?;
    if from_sysfs.sockets.is_empty() {
        from_sysfs.guess_sockets();
    }
    let mut machines = match root {
        Some(_) => Vec::new(),
        None => ask_tools(patience, &mut from_sysfs),
    };
    machines.insert(0, from_sysfs);
    to_topology("discovered", machines, hints)
}

/// Notes in the conflicts of `from_sysfs` each tool that hangs or prints something damaged.
fn ask_tools(patience: Duration, from_sysfs: &mut Machine) -> Vec<Machine> {
    let conflicts = &mut from_sysfs.conflicts;
    let mut machines = Vec::new();
    let mut hung_program = None;
    for tool in TOOLS {
        if hung_program == Some(tool.program) {
            continue;
        }
        let command = format!("{} {}", tool.program, tool.arguments.join(" "));
        let output = match tool.run(patience) {
            Answer::Text(text) => {
                // Some output does not say which query it answers.
                source::from_text(&command, &format!("$ {command}\n{text}"))
            }
            Answer::Nothing => continue,
            Answer::Hung => {
                hung_program = Some(tool.program);
                conflicts.push(format!(
                    "{command} gave no answer in {} s, which can mean a faulty GPU; it is left out",
                    patience.as_secs()
                ));
                continue;
            }
        };
        if !tool.format.is_in(&output.text) {
            if NO_DRIVER.iter().any(|sign| output.text.contains(sign)) {
                mark_nvidia_gpus_unlisted(&mut from_sysfs.units);
            }
            continue;
        }
        match read_all(&[output], Some(tool.format)) {
            Ok(read) => machines.extend(read),
            Err(problem) => conflicts.push(format!(
                "the output of {command} is left out: {}",
                problem.message
            )),
        }
    }
    machines
}

fn mark_nvidia_gpus_unlisted(units: &mut [Unit]) {
    for unit in units {
        let is_nvidia = unit.identity.vendor == Some(recognition::NVIDIA);
        unit.is_unlisted |= unit.kind == Kind::Gpu && is_nvidia && !unit.is_passed_through();
    }
}

impl Tool {
    fn run(&self, patience: Duration) -> Answer {
        let spawned = Command::new(self.program)
            .args(self.arguments)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let Ok(mut child) = spawned else {
            return Answer::Nothing;
        };
        let (sender, receiver) = mpsc::channel();
        let pipe = child.stdout.take();
        thread::spawn(move || sender.send(pipe.and_then(read_text)));
        let answer = match receiver.recv_timeout(patience) {
            Ok(Some(text)) => Answer::Text(text),
            Ok(None) => Answer::Nothing,
            Err(_) => Answer::Hung,
        };
        // A process stuck in the driver cannot even be killed, so it is reaped on the side.
        let _ = child.kill();
        thread::spawn(move || child.wait());
        answer
    }
}

fn read_text(pipe: ChildStdout) -> Option<String> {
    let mut bytes = Vec::new();
    pipe.take(limits::FILE_BYTES.most as u64)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
