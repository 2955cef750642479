//! Level bars from zero, each under its name and its figure.

use itertools::Itertools;
use maud::{Markup, html};

use super::axis::Axis;
use super::{Series, key_entry, percent};
use crate::report::page::scrolling;

pub struct Bars {
    pub title: String,
    /// What the axis counts.
    pub unit: String,
    /// The axis goes at least so far, so that several plots can be compared.
    pub reach: f64,
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub name: String,
    /// The figure in words, or why there is none.
    pub text: String,
    /// Without one no bar is drawn.
    pub value: Option<f64>,
    pub range: Option<[f64; 2]>,
    pub series: Series,
}

impl Bars {
    pub fn render(&self) -> Markup {
        let drawn = || self.bars.iter().filter(|bar| bar.value.is_some());
        let ends = drawn().filter_map(|bar| bar.range.map(|[_, high]| high).or(bar.value));
        let axis = Axis::linear(ends.fold(self.reach, f64::max));
        let content = html! {
            @for bar in &self.bars {
                p { span { (bar.name) } " " strong { (bar.text) } }
                (bar.render(&axis))
            }
            @if drawn().next().is_some() { (self.ruler(&axis)) }
        };
        html! {
            figure.plot.bars {
                figcaption { (self.title) }
                ul.plot-key {
                    @for series in drawn().map(|bar| bar.series).unique() {
                        (key_entry(series.look, series.meaning))
                    }
                    @if drawn().any(|bar| bar.range.is_some()) { (key_entry("whisker", "likely range")) }
                }
                (scrolling(&self.title, content))
            }
        }
    }

    fn ruler(&self, axis: &Axis) -> Markup {
        html! {
            svg.ruler aria-hidden="true" {
                line.edge x2="100%" {}
                @for (value, label) in &axis.ticks {
                    @let x = percent(axis.share(*value));
                    line.edge x1=(x) x2=(x) y2="4" {}
                    text x=(x) y="17" text-anchor="middle" { (label) }
                }
                text x="50%" y="34" text-anchor="middle" { (self.unit) }
            }
        }
    }
}

impl Bar {
    fn render(&self, axis: &Axis) -> Markup {
        let x = |value| percent(axis.share(value));
        html! {
            @if let Some(value) = self.value {
                svg.bar aria-hidden="true" {
                    rect.track width="100%" height="100%" {}
                    rect class=(self.series.look) width=(x(value)) height="100%" {}
                    @if let Some([low, high]) = self.range {
                        line.whisker x1=(x(low)) x2=(x(high)) y1="50%" y2="50%" {}
                        @for end in [low, high] {
                            line.whisker x1=(x(end)) x2=(x(end)) y1="15%" y2="85%" {}
                        }
                    }
                }
            }
        }
    }
}
