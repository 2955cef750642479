//! Source for Graphviz and Mermaid. Blocks go by number, so that no name is ever syntax.

use itertools::Itertools;

use super::colours::Colour;
use super::{Picture, thickness};
use crate::analysis::question::outline::{Mark, Outline, Wire};
use crate::model::Kind;

pub fn dot(picture: &Picture) -> String {
    let outline = &picture.outline;
    let (title, footnote) = (dot_text(&picture.title()), picture.footnote());
    let mut out = format!("graph topo {{\n  label=\"{title}\\n{footnote}\"\n");
    out += "  node [shape=box, style=rounded]\n  edge [fontsize=10]\n";
    for (index, block) in outline.blocks.iter().enumerate() {
        let (name, detail) = (dot_text(&block.name), dot_text(&block.detail));
        let colour = colour(block.mark);
        out += &format!("  b{index} [label=\"{name}\\n{detail}\", color=\"{colour}\"]\n");
    }
    for wire in &outline.wires {
        let [a, b] = upper_end_first(outline, wire);
        let label = picture
            .facts(wire)
            .iter()
            .map(|fact| dot_text(fact))
            .join("\\n");
        let (colour, width) = (colour(wire.mark), thickness(wire));
        out +=
            &format!("  b{a} -- b{b} [label=\"{label}\", color=\"{colour}\", penwidth={width}]\n");
    }
    out + "}\n"
}

pub fn mermaid(picture: &Picture) -> String {
    let outline = &picture.outline;
    let mut out = format!("graph TD\n  %% {}\n", picture.footnote());
    for (index, block) in outline.blocks.iter().enumerate() {
        let (name, detail) = (mermaid_text(&block.name), mermaid_text(&block.detail));
        out += &format!("  b{index}[\"{name}<br>{detail}\"]\n");
        if block.mark != Mark::Plain {
            out += &format!("  style b{index} stroke:{}\n", colour(block.mark));
        }
    }
    for (index, wire) in outline.wires.iter().enumerate() {
        let [a, b] = upper_end_first(outline, wire);
        let label = mermaid_text(&picture.describe(wire));
        let (colour, width) = (colour(wire.mark), thickness(wire));
        out += &format!("  b{a} ---|\"{label}\"| b{b}\n");
        out += &format!("  linkStyle {index} stroke:{colour},stroke-width:{width}px\n");
    }
    out
}

fn colour(mark: Mark) -> &'static str {
    Colour::of_mark(mark).light
}

/// In this order both tools draw the CPUs at the top, and a node's NVSwitches at the bottom.
fn upper_end_first(outline: &Outline, wire: &Wire) -> [usize; 2] {
    let [a, b] = wire.ends;
    let blocks = &outline.blocks;
    let is_under_the_gpus = blocks[a].kind == Kind::NvSwitch && !blocks[b].is_outside;
    if blocks[a].parent == Some(b) || is_under_the_gpus {
        [b, a]
    } else {
        [a, b]
    }
}

fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}

fn mermaid_text(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        if c.is_alphanumeric() || " .,-/×?".contains(c) {
            out.push(c);
        } else {
            out += &format!("#{};", u32::from(c));
        }
    }
    out
}
