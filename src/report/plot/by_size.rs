//! A collective's bandwidth by message size: the healthy band, and what was measured.

use itertools::Itertools;
use maud::{Markup, html};

use super::axis::Axis;
use super::{key_entry, percent};
use crate::analysis::traffic::certainty::Certainty;
use crate::report::Units;
use crate::report::certainty::side_in_words;
use crate::report::page::scrolling;
use crate::report::units::marked;
use crate::units::{Bandwidth, Figure, Size};

pub struct BySize {
    pub title: String,
    pub samples: Vec<Sample>,
    /// Of the healthy figures.
    pub certainty: Certainty,
    pub ceiling: Option<Bandwidth>,
    pub scale: Scale,
    pub units: Units,
}

pub struct Sample {
    pub size: Size,
    pub healthy: Figure,
    pub measured: Option<Bandwidth>,
}

/// Of the bandwidth. Only a logarithmic one shows what small messages do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    Linear,
    Logarithmic,
}

impl Sample {
    fn is_low(&self) -> bool {
        self.measured.is_some_and(|it| it < self.healthy.low)
    }
}

impl BySize {
    /// `None` with fewer than two sizes.
    pub fn render(mut self) -> Option<Markup> {
        self.samples.retain(|sample| sample.size.bytes() > 0.0);
        self.samples
            .sort_by(|a, b| a.size.bytes().total_cmp(&b.size.bytes()));
        self.ceiling = self.ceiling.filter(|it| it.gb_per_s().is_finite());
        let (least, most) = (self.samples.first()?.size, self.samples.last()?.size);
        if least.bytes() == most.bytes() {
            return None;
        }
        let frame = Frame {
            across: Axis::sizes(least, most),
            up: self.bandwidth_axis()?,
            units: self.units,
        };
        let drawing = html! {
            svg.by-size role="img" aria-label=(self.title) {
                (self.band(&frame))
                (frame.grid())
                @if let Some(ceiling) = self.ceiling {
                    @let y = percent(frame.y(ceiling));
                    line.ceiling x2="100%" y1=(y) y2=(y) {}
                }
                @for sample in &self.samples { (self.point(sample, &frame)) }
            }
        };
        Some(html! {
            figure.plot {
                figcaption { (self.title) }
                (self.key())
                (scrolling(&self.title, drawing))
            }
        })
    }

    fn bandwidth_axis(&self) -> Option<Axis> {
        let mut rates = Vec::from_iter(self.ceiling);
        for sample in &self.samples {
            rates.extend([sample.healthy.low, sample.healthy.high]);
            rates.extend(sample.measured);
        }
        let values = rates.into_iter().map(|rate| self.units.value(rate));
        let values = values.filter(|value| value.is_finite() && *value > 0.0);
        let (least, most) = values.minmax().into_option()?;
        Some(match self.scale {
            Scale::Linear => Axis::linear(most),
            Scale::Logarithmic => Axis::decades(least, most),
        })
    }

    /// A polygon takes no percentages, so it is in a unit square that is stretched.
    fn band(&self, frame: &Frame) -> Markup {
        let line = |rate: fn(&Figure) -> Bandwidth| {
            let corner =
                |it: &Sample| format!("{:.4},{:.4}", frame.x(it.size), frame.y(rate(&it.healthy)));
            self.samples.iter().map(corner).collect_vec()
        };
        let (upper, lower) = (line(|it| it.high), line(|it| it.low));
        html! {
            g { svg viewBox="0 0 1 1" preserveAspectRatio="none" {
                polygon.band points=(upper.iter().chain(lower.iter().rev()).join(" ")) {}
                polyline.expected points=(line(|it| it.expected).join(" ")) {}
            } }
        }
    }

    fn point(&self, sample: &Sample, frame: &Frame) -> Markup {
        let (units, Sample { size, healthy, .. }) = (self.units, sample);
        html! {
            @if let Some(measured) = sample.measured {
                circle.measured.low[sample.is_low()] r="3.5"
                    cx=(percent(frame.x(*size))) cy=(percent(frame.y(measured))) {
                    title {
                        (size) ": " (units.rounded(measured, 3)) " " (units.symbol())
                        ", where " (units.range(*healthy)) " is healthy"
                    }
                }
            }
        }
    }

    fn key(&self) -> Markup {
        let expected = format!("{}expected", side_in_words(self.certainty));
        let mut measured = self.samples.iter().filter(|it| it.measured.is_some());
        html! {
            ul.plot-key {
                (key_entry("band", "healthy range"))
                (key_entry("expected", &marked(expected, self.certainty.assumed)))
                @if self.ceiling.is_some() { (key_entry("ceiling", "ceiling")) }
                @if measured.any(|it| !it.is_low()) { (key_entry("measured", "measured")) }
                @if self.samples.iter().any(Sample::is_low) {
                    (key_entry("measured low", "measured, below the range"))
                }
            }
        }
    }
}

struct Frame {
    across: Axis,
    up: Axis,
    units: Units,
}

impl Frame {
    fn x(&self, size: Size) -> f64 {
        self.across.share(size.bytes())
    }

    fn y(&self, rate: Bandwidth) -> f64 {
        1.0 - self.up.share(self.units.value(rate))
    }

    /// Its labels are in the margins that plot.css leaves.
    fn grid(&self) -> Markup {
        html! {
            @for (value, label) in &self.up.ticks {
                @let y = percent(1.0 - self.up.share(*value));
                line.grid x2="100%" y1=(y) y2=(y) {}
                text x="-6" y=(y) dy="4" text-anchor="end" { (label) }
            }
            @for (value, label) in &self.across.ticks {
                @let x = percent(self.across.share(*value));
                line.grid x1=(x) x2=(x) y2="100%" {}
                text x=(x) y="100%" dy="19" text-anchor="middle" { (label) }
            }
            text x="-40" y="-14" { "busbw, " (self.units.symbol()) }
            text x="50%" y="100%" dy="36" text-anchor="middle" { "message size" }
        }
    }
}
