//! What a log says, in terms that no longer depend on the tool that wrote it.

use std::sync::Arc;

use super::gpus::LoggedGpu;
use super::job::Job;
use crate::input::folder::Unreadable;
use crate::model::{Operation, Place};
use crate::units::{BadValue, Bandwidth, Latency, Size};

#[derive(Debug, Clone, Default)]
pub struct Log {
    pub measurements: Vec<Measurement>,
    pub samples: Vec<Sample>,
    /// Each use of NCCL, whether or not it printed a figure.
    pub jobs: Vec<Arc<Job>>,
    pub unjudged: Vec<Unjudged>,
    /// What the log calls its GPUs, each name once.
    pub gpu_models: Vec<String>,
    /// Some GPU was seen to reach another's memory.
    pub shows_peer_access: bool,
    /// The first line which says that one cannot.
    pub denies_peer_access: Option<Place>,
    /// Lines which say that data arrived wrong.
    pub wrong_results: Vec<Place>,
    /// NCCL's own, one of each kind.
    pub warnings: Vec<Place>,
    pub attempts: Vec<Attempt>,
    /// Among many files, those that held nothing to read.
    pub unreadable: Vec<Unreadable>,
}

/// A run of nccl-tests as one of many: where it ran, and how it ended.
#[derive(Debug, Clone)]
pub struct Attempt {
    pub file: String,
    /// Sorted. Empty if the log names none.
    pub hosts: Vec<String>,
    /// `None` if it failed, hung or gave wrong results.
    pub table: Option<Table>,
}

#[derive(Debug, Clone)]
pub struct Table {
    pub setup: Setup,
    /// By rising size.
    pub rows: Vec<Timing>,
}

/// What two runs must share for their figures to be compared.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Setup {
    pub test: String,
    pub ranks: Option<usize>,
    /// How many more communicators ran at the same time.
    pub other_groups: usize,
    /// The values of `NCCL_ALGO` and `NCCL_PROTO`.
    pub forced: [Option<String>; 2],
}

/// A figure, and the test that gave it.
#[derive(Debug, Clone)]
pub struct Measurement<T = Test> {
    /// The tool's own name for the test.
    pub name: String,
    pub test: T,
    /// As printed, in GB/s.
    pub value: Bandwidth,
    pub handicap: Option<Handicap>,
    /// Every row of an nccl-tests run, out of place and by rising size. Empty for other tools.
    pub curve: Vec<Timing>,
    pub place: Option<Place>,
}

impl<T> Measurement<T> {
    pub fn new(name: impl Into<String>, test: T, value: Bandwidth, place: Option<Place>) -> Self {
        Self {
            name: name.into(),
            test,
            value,
            handicap: None,
            curve: Vec::new(),
            place,
        }
    }

    /// The most that any size gave.
    pub fn peak(&self) -> Bandwidth {
        self.curve
            .iter()
            .map(|row| row.busbw)
            .fold(self.value, Bandwidth::max)
    }

    /// The same figure, with its test in other terms.
    pub fn of_test<U>(&self, test: U) -> Measurement<U> {
        Measurement {
            handicap: self.handicap,
            curve: self.curve.clone(),
            ..Measurement::new(&self.name, test, self.value, self.place.clone())
        }
    }
}

/// One row of a sweep over message sizes.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub size: Size,
    pub time: Latency,
    pub busbw: Bandwidth,
}

/// How a test was run, where that can make sound hardware print a low figure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Handicap {
    StillRising {
        stops_at: Size,
        enough: Size,
    },
    /// Below the tool's default, by its own note.
    SmallBuffer,
    /// The CPU copies such memory once more.
    PageableMemory,
}

/// A test that the log mentions, and that gave no figure to judge.
#[derive(Debug, Clone)]
pub struct Unjudged {
    pub test: String,
    pub reason: Reason,
    pub place: Option<Place>,
}

#[derive(Debug, Clone)]
pub enum Reason {
    /// The place is that of the tool's message.
    Failed,
    /// It began, and printed no result.
    NoResult,
    /// The tool found that it does not apply.
    Waived,
    /// The tool left out pairs of GPUs that cannot reach each other.
    NoPeerAccess,
    /// It has figures, which cannot be held against the model.
    NotUnderstood(BadValue),
}

#[derive(Debug, Clone)]
pub enum Test {
    Collective {
        operation: Operation,
        job: Arc<Job>,
    },
    Copy {
        pattern: Pattern,
        sum: Sum,
        by_kernel: bool,
        /// What the pattern's numbers stand for, as far as the log lists them. Past this list they
        /// run on from node to node.
        gpus: Arc<[LoggedGpu]>,
    },
    Rdma(Rdma),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rdma {
    pub interface: Option<String>,
    /// How many of the card's ports the figure adds up.
    pub ports: usize,
    pub sum: Sum,
    pub from_gpu: bool,
    pub is_loopback: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    /// `with` is how many GPUs copy at once.
    Host {
        gpu: usize,
        to_gpu: bool,
        with: usize,
    },
    Peer {
        from: usize,
        to: usize,
        access: PeerAccess,
    },
    /// Between one GPU and all the others among the first `of`.
    Fan {
        gpu: usize,
        inward: bool,
        of: usize,
    },
    /// Each of the first `of` GPUs writes to the one that is half of them further on.
    Halves {
        from: usize,
        of: usize,
    },
    Local {
        gpu: usize,
    },
}

impl Pattern {
    /// The numbers of all GPUs that take part.
    pub fn gpus(self) -> Vec<usize> {
        match self {
            Self::Peer { from, to, .. } => vec![from, to],
            Self::Local { gpu }
            | Self::Host {
                gpu, with: ..=1, ..
            } => vec![gpu],
            Self::Fan { gpu, of, .. }
            | Self::Halves { from: gpu, of }
            | Self::Host { gpu, with: of, .. } => (0..of).chain([gpu]).collect(),
        }
    }
}

/// Whether a copy between GPUs could go straight into the other's memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PeerAccess {
    Asked,
    /// It was asked for, and the log says that the pair has none.
    Denied,
    /// The test copied through host memory on purpose.
    Off,
}

impl PeerAccess {
    /// From a matrix of ones and zeros.
    pub(super) fn by_cell(cell: Bandwidth) -> Self {
        if cell > Bandwidth::ZERO {
            Self::Asked
        } else {
            Self::Denied
        }
    }
}

/// What a printed figure covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sum {
    OneWay,
    BothWays,
    /// One direction, while both run.
    OneOfTwo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    NvLinkOut,
    NvLinkIn,
    NvLinkBoth,
    PcieOut,
    PcieIn,
}

#[derive(Debug, Clone)]
pub struct Sample {
    pub host: Option<String>,
    pub gpu: usize,
    pub counter: Counter,
    pub rate: Bandwidth,
}
