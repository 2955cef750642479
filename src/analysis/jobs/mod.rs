//! How fast a job of training or serving runs on a system, and which link holds it back.
//!
//! `layout` lists the layouts, and `train` and `serve` say what one costs. `search` finds the best,
//! with the time of every collective from `network`.

mod answer;
mod forecast;
mod gpu;
pub mod layout;
mod limit;
mod machine;
mod network;
mod ranks;
mod search;
mod serve;
mod spec;
mod times;
mod train;

pub use forecast::{
    Answer, Figures, Fit, Forecast, Measured, Obstacle, Quantity, Remedy, ServeFigures,
};
pub use limit::{KnockOn, Limit};
pub use machine::Machine;
pub use spec::{Answers, JobBaseline, JobEffect};
pub use times::Cause;
