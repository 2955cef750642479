//! Keeps the collective model of the last set of GPUs. Making one walks the whole cluster, and the
//! figures of one log, or of logs whose hosts the system does not name, are all of the same set.

use std::cell::RefCell;
use std::rc::Rc;

use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::collective::CollectiveModel;
use crate::analysis::traffic::gpu_set::GpuSet;

pub struct Models<'a> {
    analyzer: &'a Analyzer,
    last: RefCell<Option<(GpuSet, Rc<CollectiveModel<'a>>)>>,
}

impl<'a> Models<'a> {
    pub fn new(analyzer: &'a Analyzer) -> Self {
        Self {
            analyzer,
            last: RefCell::default(),
        }
    }

    /// `None` for fewer than two GPUs.
    pub fn of(&self, gpus: &GpuSet) -> Option<Rc<CollectiveModel<'a>>> {
        let mut last = self.last.borrow_mut();
        if let Some((known, model)) = &*last
            && known == gpus
        {
            return Some(model.clone());
        }
        let model = Rc::new(self.analyzer.collective_model(gpus.clone())?);
        *last = Some((gpus.clone(), model.clone()));
        Some(model)
    }
}
