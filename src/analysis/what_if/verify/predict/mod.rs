//! What the model says that a benchmark should print, in that benchmark's own convention.

mod collective;
mod copy;
mod flows;
mod rdma;
mod view;

pub use view::View;

use super::models::Models;
use super::prediction::{Convention, Prediction, SoftwareCause, Subject};
use super::task::Task;
use crate::analysis::figures::analyzer::Analyzer;
use crate::analysis::figures::metrics::{Dimension, MetricId};
use crate::analysis::traffic::route::Router;
use crate::input::log::Measurement;
use crate::units::{BadValue, Bandwidth, Direction};

pub struct Predictor<'a> {
    analyzer: &'a Analyzer,
    models: Models<'a>,
    view: &'a View,
    router: Router<'a>,
    software_cause: Option<SoftwareCause>,
}

impl<'a> Predictor<'a> {
    pub fn new(
        analyzer: &'a Analyzer,
        view: &'a View,
        software_cause: Option<SoftwareCause>,
    ) -> Self {
        Self {
            analyzer,
            models: Models::new(analyzer),
            view,
            router: Router::new(&view.graph),
            software_cause,
        }
    }

    pub fn predict(&self, measurement: &Measurement<Task>) -> Result<Prediction, BadValue> {
        match &measurement.test {
            Task::Collective(collective) => {
                Ok(self.unless_nics_are_unseen(self.collective(collective, measurement.value)?))
            }
            Task::Copy(copy) => self.copy(copy),
            Task::Rdma(rdma) => self.rdma(rdma),
            Task::Metric { id, direction } => Ok(self.metric(*id, *direction)),
        }
    }

    /// That a partial capture shows no way between nodes does not say that there is none.
    fn unless_nics_are_unseen(&self, prediction: Prediction) -> Prediction {
        let has_no_way = prediction
            .figure
            .is_some_and(|figure| figure.nominal == Bandwidth::ZERO);
        if !(has_no_way
            && prediction.crosses_the_network
            && self.analyzer.system().header.is_partial)
        {
            return prediction;
        }
        Prediction {
            crosses_the_network: true,
            ..Prediction::unknown(prediction.subject, prediction.convention)
        }
    }

    fn metric(&self, id: MetricId, direction: Option<Direction>) -> Prediction {
        let convention = match direction {
            Some(Direction::Bidirectional) => Convention::Bidirectional,
            None if id.dimension() == Dimension::Shared => Convention::Shared,
            _ => Convention::OneWay,
        };
        let unknown = Prediction::unknown(Subject::WholeSystem, convention);
        let Some(metric) = self.analyzer.metric(id) else {
            return unknown;
        };
        let figure = match convention {
            Convention::Bidirectional => metric.bidirectional(),
            _ => metric.figure(),
        };
        Prediction {
            figure,
            ceiling: figure.map(|figure| figure.nominal),
            ceiling_is_proven: !metric.certainty.may_be_higher(),
            bottleneck: metric.bottleneck.clone(),
            certainty: metric.certainty,
            ..unknown
        }
    }
}
