//! What the GPUs of a job can do. All wait for the slowest, so each figure is the least of any.

use itertools::Itertools;

use crate::catalog::workloads::CONSTANTS;
use crate::model::workload::Precision;
use crate::model::{Device, End, Key, NodeId, System};
use crate::units::{Bandwidth, Flops, Latency, Size};

#[derive(Debug, Clone, Copy)]
pub struct Gpu {
    pub memory: Size,
    bandwidth: Bandwidth,
    bf16: Flops,
    fp8: Flops,
    fp4: Flops,
    sustained: f64,
}

/// A GPU that does not give a key that a job needs.
#[derive(Debug, Clone)]
pub struct Missing {
    pub gpu: String,
    pub key: Key,
}

impl Gpu {
    /// `None` without any.
    pub fn weakest(
        system: &System,
        gpus: impl Iterator<Item = (NodeId, u32)>,
    ) -> Result<Option<Self>, Missing> {
        let mut weakest: Option<Self> = None;
        for (node, index) in gpus.unique_by(|&(node, index)| (system.node(node).kind, index)) {
            let gpu = Self::of(system.device_at(End::Device(node, index)))?;
            weakest = Some(weakest.map_or(gpu, |other| gpu.and(other)));
        }
        Ok(weakest)
    }

    fn of(device: &Device) -> Result<Self, Missing> {
        let missing = |key| Missing {
            gpu: device.id.clone(),
            key,
        };
        let peak = |key| {
            device
                .settings
                .number(key)
                .filter(|&tera| tera > 0.0)
                .map(|tera| Flops { tera })
        };
        let bf16 = peak(Key::Bf16Peak).ok_or_else(|| missing(Key::Bf16Peak))?;
        let memory = device.gpu().map(|gpu| &gpu.memory);
        Ok(Self {
            memory: memory
                .and_then(|it| it.size)
                .ok_or_else(|| missing(Key::Memory))?,
            bandwidth: memory
                .and_then(|it| it.bandwidth)
                .ok_or_else(|| missing(Key::MemoryBandwidth))?,
            bf16,
            fp8: peak(Key::Fp8Peak).unwrap_or(bf16),
            fp4: peak(Key::Fp4Peak).unwrap_or(bf16),
            sustained: device
                .settings
                .number(Key::Sustained)
                .unwrap_or(CONSTANTS.fixed.sustained),
        })
    }

    fn and(self, other: Self) -> Self {
        let least = |a: Flops, b: Flops| Flops {
            tera: a.tera.min(b.tera),
        };
        Self {
            memory: Size {
                gib: self.memory.gib.min(other.memory.gib),
            },
            bandwidth: self.bandwidth.min(other.bandwidth),
            bf16: least(self.bf16, other.bf16),
            fp8: least(self.fp8, other.fp8),
            fp4: least(self.fp4, other.fp4),
            sustained: self.sustained.min(other.sustained),
        }
    }

    /// That of BF16, for a precision that the GPU lacks.
    pub fn peak(&self, precision: Precision) -> Flops {
        match precision {
            Precision::Bf16 | Precision::Int4 => self.bf16,
            Precision::Fp8 => self.fp8,
            Precision::Fp4 => self.fp4,
        }
    }

    pub fn lacks(&self, precision: Precision) -> bool {
        matches!(precision, Precision::Fp8 | Precision::Fp4) && self.peak(precision) == self.bf16
    }

    /// For a kernel that reaches `share` of the best matrix product.
    pub fn time_to_compute(&self, operations: f64, precision: Precision, share: f64) -> Latency {
        (self.peak(precision) * (self.sustained * share)).time_for(operations)
    }

    /// At the memory's nominal rate. Bytes ÷ GB/s is nanoseconds.
    pub fn time_to_move(&self, bytes: f64) -> Latency {
        Latency {
            ns: bytes / self.bandwidth.gb_per_s(),
        }
    }
}
