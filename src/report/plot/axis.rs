//! Where a value lies on an axis, and which values get a label.

use crate::units::Size;
use crate::units::number::significant;

/// More labels than this would touch on a phone.
const MOST_STEPS: f64 = 5.0;

pub struct Axis {
    /// Logarithms, on a logarithmic axis.
    ends: [f64; 2],
    is_logarithmic: bool,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// From zero to a round number that is at least `most`.
    pub fn linear(most: f64) -> Self {
        let most = if most > 0.0 { most } else { 1.0 };
        let power = 10f64.powf((most / MOST_STEPS).log10().floor());
        let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
        let step = steps.find(|step| step * MOST_STEPS >= most);
        let step = step.unwrap_or(10.0 * power);
        let count = (most / step).ceil();
        let values = (0..=count as u32).map(|number| f64::from(number) * step);
        Self {
            ends: [0.0, count * step],
            is_logarithmic: false,
            ticks: values.map(|value| (value, short(value))).collect(),
        }
    }

    /// Whole powers of ten that hold two positive values.
    pub fn decades(least: f64, most: f64) -> Self {
        let first = least.log10().floor();
        let last = most.log10().ceil().max(first + 1.0);
        let step = ((last - first) / MOST_STEPS).ceil() as usize;
        let powers = (first as i32..=last as i32).rev().step_by(step);
        let values = powers.map(|power| 10f64.powi(power));
        Self {
            ends: [first, last].map(|power| power * 10f64.log2()),
            is_logarithmic: true,
            ticks: values.map(|value| (value, short(value))).collect(),
        }
    }

    /// In bytes, between two different sizes.
    pub fn sizes(least: Size, most: Size) -> Self {
        let ends = [least, most].map(|size| size.bytes().log2());
        let step = ((ends[1] - ends[0]) / (MOST_STEPS + 1.0)).ceil().max(1.0) as i32;
        let powers = ends[0].ceil() as i32..=ends[1].floor() as i32;
        let mut sizes: Vec<Size> = powers
            .filter(|power| power % step == 0)
            .map(|power| Size::from_bytes(2f64.powi(power)))
            .collect();
        if sizes.len() < 2 {
            sizes = vec![least, most];
        }
        Self {
            ends,
            is_logarithmic: true,
            ticks: sizes
                .iter()
                .map(|it| (it.bytes(), it.to_string()))
                .collect(),
        }
    }

    /// From 0 at its start to 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic {
            value.log2()
        } else {
            value
        };
        let [start, end] = self.ends;
        ((value - start) / (end - start)).clamp(0.0, 1.0)
    }
}

/// `1e-5`, `0.01`, `250`, `20k`, `1.5M`.
fn short(value: f64) -> String {
    match value {
        1e9.. => format!("{}G", significant(value / 1e9, 3)),
        1e6.. => format!("{}M", significant(value / 1e6, 3)),
        1e3.. => format!("{}k", significant(value / 1e3, 3)),
        _ if value > 0.0 && value < 0.0005 => format!("{value:.0e}"),
        _ => significant(value, 3),
    }
}

#[cfg(test)]
mod tests {
    use super::Axis;
    use crate::units::Size;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|(_, label)| label.as_str()).collect()
    }

    #[test]
    fn an_axis_ends_at_round_numbers_that_hold_its_values() {
        let linear = Axis::linear(2300.0);
        assert_eq!(labels(&linear), ["0", "500", "1k", "1.5k", "2k", "2.5k"]);
        assert_eq!(linear.share(1250.0), 0.5);
        let decades = Axis::decades(0.02, 40.0);
        assert_eq!(labels(&decades), ["100", "10", "1", "0.1", "0.01"]);
        assert!((decades.share(1.0) - 0.5).abs() < 1e-9);
        assert_eq!(decades.share(0.0), 0.0);
        assert_eq!(
            labels(&Axis::decades(3e-5, 5e-4)),
            ["0.001", "1e-4", "1e-5"]
        );
        let sizes = Axis::sizes(Size::from_bytes(8.0), Size::from_bytes(2f64.powi(33)));
        assert_eq!(
            labels(&sizes),
            ["32 B", "1 KiB", "32 KiB", "1 MiB", "32 MiB", "1 GiB"]
        );
    }
}
