//! The colours of a picture. On a page they follow its theme, and in a file they are the light ones.

use crate::analysis::question::outline::Mark;
use crate::model::Kind;

/// Where a diagram is going.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Page,
    /// Many programs that open an SVG file know no CSS variables.
    File,
}

/// A variable of `page/colours.css`, with its light value.
#[derive(Debug, Clone, Copy)]
pub struct Colour {
    variable: &'static str,
    pub light: &'static str,
}

const fn colour(variable: &'static str, light: &'static str) -> Colour {
    Colour { variable, light }
}

pub const PAPER: Colour = colour("paper", "#ffffff");
pub const INK: Colour = colour("ink", "#0f172a");
pub const FAINT: Colour = colour("faint", "#475569");
pub const LINE: Colour = colour("line", "#64748b");

impl Colour {
    pub fn of_mark(mark: Mark) -> Self {
        match mark {
            Mark::Plain => LINE,
            Mark::Bottleneck => colour("limit", "#7e22ce"),
            Mark::Degraded => colour("doubtful", "#b45309"),
            Mark::Failed => colour("bad", "#c81e1e"),
        }
    }

    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Cpu => colour("cpu", "#dbeafe"),
            Kind::PcieSwitch => colour("switch", "#f1f5f9"),
            Kind::Gpu => colour("gpu", "#dcfce7"),
            Kind::NvSwitch => colour("fabric", "#bbf7d0"),
            Kind::Nic | Kind::NetworkSwitch => colour("network", "#fef9c3"),
            Kind::Nvme => colour("drive", "#ede9fe"),
        }
    }
}

impl Medium {
    pub fn paint(self, colour: Colour) -> String {
        match self {
            Self::Page => format!("var(--{})", colour.variable),
            Self::File => colour.light.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Named;

    #[test]
    fn a_file_has_the_colours_of_a_light_page() {
        let marks = [Mark::Plain, Mark::Bottleneck, Mark::Degraded, Mark::Failed];
        let mut colours = vec![PAPER, INK, FAINT];
        colours.extend(marks.map(Colour::of_mark));
        colours.extend(Kind::ALL.iter().map(|&kind| Colour::of_kind(kind)));
        for Colour { variable, light } in colours {
            let line = format!("--{variable}: {light};");
            assert!(
                include_str!("../page/colours.css").contains(&line),
                "{line}"
            );
        }
    }
}
