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
        let on_all = self.on_offered_gpus(workload)?;
        let ranks = &self.network.ranks;
        let offered = self.offered(workload.split());
        if offered <= ranks.connected {
            return Ok(on_all);
        }
        // Replicas need no network between them, so the whole of a split cluster may still win.
        let on_one_part = self.on_offered_gpus(&workload.on_at_most(ranks.connected))?;
        let cannot_run = on_all.forecast().is_some_and(|it| !it.runs());
        let speed = |answer: &Answer| answer.speed().map(|rate| rate.per_second);
        let is_better = cannot_run || speed(&on_one_part) >= speed(&on_all);
        Ok(match on_one_part {
            Answer::Forecast(mut forecast) if is_better && offered <= ranks.count() => {
                forecast.gpus_offered = offered;
                forecast.gpus_cut_off = offered - ranks.connected;
                Answer::Forecast(forecast)
            }
            _ => on_all,
        })
    }

    fn on_offered_gpus(&self, workload: &Workload) -> Result<Answer, BadValue> {
        let (ranks, most) = (&self.network.ranks, workload.split().gpus);
        let (usable, needed) = (ranks.count(), u64::from(most.unwrap_or(1)));
        let gpu = match Gpu::weakest(self.system, ranks.open_to(most)) {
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
