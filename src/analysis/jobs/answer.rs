//! Where a question about a job begins.

use super::forecast::Answer;
use super::gpu::Gpu;
use super::machine::Machine;
use super::{serve, train};

use crate::model::workload::Workload;
use crate::units::BadValue;

impl Machine<'_> {
    pub fn answer(&self, workload: &Workload) -> Result<Answer, BadValue> {
        workload.check_split()?;
        let usable = self.network.ranks.count();
        let needed = u64::from(workload.split().gpus.unwrap_or(1));
        let gpu = match Gpu::weakest(self.system) {
            Ok(Some(gpu)) if needed <= u64::from(usable) => gpu,
            Ok(_) => return Ok(Answer::TooFewGpus { needed, usable }),
            Err(missing) => return Ok(Answer::Unknown(missing)),
        };
        match workload {
            Workload::Train(job) => train::answer(self, gpu, job),
            Workload::Serve(job) => serve::answer(self, gpu, job),
        }
    }
}
