//! The block diagram, as a file or as a piece of a page.

use itertools::Itertools;
use maud::{Markup, html};

use super::colours::{Colour, FAINT, INK, LINE, Medium, PAPER};
use super::faults::faults;
use super::key::{self, Entry, SWATCH_WIDTH};
use super::labels::{LINE_HEIGHT, Label, labels};
use super::layout::{
    Layout, MARGIN, NAME_GLYPH, NAME_SIZE, Rectangle, SMALL_SIZE, layout, text_width,
};
use super::{Picture, is_fault, thickness};
use crate::analysis::question::outline::{Handle, Mark, Speed};
use crate::units::number::exact;

const FONTS: &str = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace";
const HEADING_SIZE: f64 = 14.0;
const HEADING_HEIGHT: f64 = 20.0;
/// A page may shrink a diagram until its small print is this size. Then it scrolls.
const LEAST_LEGIBLE_SIZE: f64 = 10.0;
/// Of the invisible line that takes the clicks for a wire.
const HIT_WIDTH: f64 = 12.0;

pub fn render(picture: &Picture) -> String {
    let markup = diagram(picture, Medium::File);
    markup.into_string().replace("</g>", "</g>\n") + "\n"
}

pub fn diagram(picture: &Picture, medium: Medium) -> Markup {
    let layout = layout(&picture.outline);
    let labels = labels(picture, &layout);
    let headings = headings(picture, medium);
    let (drawn_right, drawn_bottom) = extent(&layout, &labels.placed);
    let key = key::entries(
        picture,
        &layout,
        &labels.left_to_the_key,
        drawn_bottom + 6.0,
        drawn_right,
    );

    let heading_glyph = NAME_GLYPH * HEADING_SIZE / NAME_SIZE;
    let of_headings = headings
        .iter()
        .map(|(text, _)| MARGIN + text_width(text, heading_glyph));
    let right = of_headings
        .chain(key.iter().map(Entry::right))
        .fold(drawn_right, f64::max);
    let bottom = key.last().map_or(drawn_bottom, |entry| entry.position.y);
    // The headings stand above the origin, so that they move nothing.
    let above = headings.len() as f64 * HEADING_HEIGHT;
    let top = 0.0 - above;
    let (width, height) = ((right + MARGIN).ceil(), (above + bottom + MARGIN).ceil());
    let least_width = (width * LEAST_LEGIBLE_SIZE / SMALL_SIZE).ceil();
    let sizing =
        (medium == Medium::Page).then(|| format!("--natural:{width}px;--least:{least_width}px"));

    let pen = Pen {
        picture,
        layout: &layout,
        medium,
    };
    let outline = &picture.outline;
    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={"0 " (top) " " (width) " " (height)}
            width=(width) height=(height) style=[sizing]
            font-family=(FONTS) font-size=(SMALL_SIZE) fill=(medium.paint(INK)) {
            @if medium == Medium::File {
                title { (picture.title()) }
                rect y=(top) width=(width) height=(height) fill=(PAPER.light) {}
            }
            @for (row, (text, colour)) in headings.iter().enumerate() {
                text x=(MARGIN) y=(top + (row + 1) as f64 * HEADING_HEIGHT) font-size=(HEADING_SIZE)
                    font-weight="bold" fill=(medium.paint(*colour)) { (text) }
            }
            (pen.shared_lines())
            // The worse a wire's mark, the higher it lies.
            @for wire in (0..outline.wires.len()).sorted_by_key(|&wire| outline.wires[wire].mark) {
                (pen.wire(wire))
            }
            @for label in &labels.placed { (pen.label(label)) }
            @for block in layout.reading_order() { (pen.block(block)) }
            @for entry in &key { (pen.key_entry(entry)) }
        }
    }
}

/// The title and the faults. A page has them in its own text.
fn headings(picture: &Picture, medium: Medium) -> Vec<(String, Colour)> {
    let mut headings = Vec::new();
    if medium == Medium::File {
        headings.push((picture.title(), INK));
        for fault in faults(picture) {
            headings.push((fault.text, Colour::of_mark(fault.mark)));
        }
    }
    headings
}

/// How far the blocks, wires and labels reach to the right and down.
fn extent(layout: &Layout, labels: &[Label]) -> (f64, f64) {
    let mut areas = layout.boxes.clone();
    areas.extend(labels.iter().map(|label| label.area));
    areas.extend(
        layout
            .courses
            .iter()
            .map(|course| Rectangle::spanning(course.ends)),
    );
    let right = areas.iter().map(|area| area.right()).fold(0.0, f64::max);
    let bottom = areas.iter().map(|area| area.bottom()).fold(0.0, f64::max);
    (right, bottom.ceil())
}

struct Pen<'a> {
    picture: &'a Picture,
    layout: &'a Layout,
    medium: Medium,
}

impl Pen<'_> {
    fn paint(&self, colour: Colour) -> String {
        self.medium.paint(colour)
    }

    /// Rails and stems belong to no one wire, so that one bad port does not colour the rest.
    fn shared_lines(&self) -> Markup {
        let courses = self.layout.courses.iter();
        let lines: String = courses
            .filter_map(|course| course.shared.as_deref())
            .collect();
        html! {
            @if !lines.is_empty() {
                path.shared d=(lines) fill="none" stroke=(self.paint(LINE)) stroke-width="1.5" {}
            }
        }
    }

    fn wire(&self, index: usize) -> Markup {
        let (wire, course) = (
            &self.picture.outline.wires[index],
            &self.layout.courses[index],
        );
        let [from, to] = course.ends;
        let line = format!("M{:.0} {:.0}L{:.0} {:.0}", from.x, from.y, to.x, to.y);
        let (is_faulty, is_on_a_page) = (is_fault(wire.mark), self.medium == Medium::Page);
        let width = if is_faulty {
            thickness(wire).max(5.0)
        } else {
            thickness(wire)
        };
        let colour = self.paint(Colour::of_mark(wire.mark));
        let edits = self.edits(wire.handle.as_ref());
        html! {
            g.fault[is_faulty] data-wire=(index) data-ends=(wire.ends.iter().join(" ")) data-selector=[edits.selector]
                data-speed-key=[edits.speed_key] data-speed=[edits.speed] stroke=(colour) fill="none" {
                title { (self.picture.name_of(wire)) ": " (self.picture.describe(wire)) }
                @if is_faulty || is_on_a_page {
                    // Around a fault it shows, as a glow.
                    path.hit d=(line) stroke-width=(HIT_WIDTH + if is_faulty { 4.0 } else { 0.0 })
                        stroke-opacity=(if is_faulty { 0.25 } else { 0.0 }) {}
                }
                @if let (true, Some(shared)) = (is_on_a_page, &course.shared) {
                    path.trace d=(shared) {}
                }
                path d=(line) stroke-width=(width)
                    stroke-dasharray=[(wire.mark == Mark::Failed).then_some("7 4")] {}
                @for dot in &course.junctions {
                    circle cx=(dot.x.round()) cy=(dot.y.round()) r="4" fill=(colour) {}
                }
            }
        }
    }

    fn label(&self, label: &Label) -> Markup {
        let area = label.area;
        let (ink, ground) = match label.mark {
            Mark::Plain => (FAINT, PAPER),
            Mark::Bottleneck => (Colour::of_mark(label.mark), PAPER),
            Mark::Degraded | Mark::Failed => (PAPER, Colour::of_mark(label.mark)),
        };
        let baseline = |row: usize| area.y + LINE_HEIGHT * (row + 1) as f64 - 1.0;
        html! {
            g.label text-anchor="middle" fill=(self.paint(ink)) {
                rect x=(area.x.round()) y=(area.y.round()) width=(area.width.round())
                    height=(area.height) rx="3" fill=(self.paint(ground)) {}
                @for (row, line) in label.lines.iter().enumerate() {
                    text x=(area.centre().x.round()) y=(baseline(row).round()) { (line) }
                }
            }
        }
    }

    fn block(&self, index: usize) -> Markup {
        let block = &self.picture.outline.blocks[index];
        let (area, subtitle) = (self.layout.boxes[index], &self.layout.subtitles[index]);
        let (x, y) = (area.centre().x.round(), area.centre().y);
        let name_y = if subtitle.is_empty() {
            y + 4.0
        } else {
            y - 2.0
        };
        let border = Colour::of_mark(block.mark);
        let (ground, ink, small_ink) = if is_fault(block.mark) {
            (border, PAPER, PAPER)
        } else {
            (Colour::of_kind(block.kind), INK, FAINT)
        };
        let edits = self.edits(block.handle.as_ref());
        html! {
            g.fault[is_fault(block.mark)] data-block=(index) data-name=(block.name)
                data-selector=[edits.selector] data-speed-key=[edits.speed_key]
                data-speed=[edits.speed] text-anchor="middle" {
                title { (self.picture.describe_block(block)) }
                rect x=(area.x.round()) y=(area.y) width=(area.width) height=(area.height) rx="5"
                    fill=(self.paint(ground)) stroke=(self.paint(border))
                    stroke-width=(if block.mark == Mark::Plain { 1 } else { 2 }) {}
                text x=(x) y=(name_y) font-size=(NAME_SIZE) font-weight="bold" fill=(self.paint(ink)) {
                    (block.name)
                }
                @if !subtitle.is_empty() {
                    text x=(x) y=(y + 11.0) fill=(self.paint(small_ink)) { (subtitle) }
                }
            }
        }
    }

    fn key_entry(&self, entry: &Entry) -> Markup {
        let (x, y) = (entry.position.x.round(), entry.position.y);
        let indent = entry.swatch.map_or(0.0, |_| SWATCH_WIDTH);
        html! {
            @if let Some(swatch) = entry.swatch {
                rect x=(x) y=(y - 10.0) width="12" height="12" rx="2"
                    fill=(self.paint(swatch)) stroke=(self.paint(LINE)) {}
            }
            text x=(x + indent) y=(y) fill=(self.paint(FAINT)) { (entry.text) }
        }
    }

    /// Only a page can be clicked.
    fn edits(&self, handle: Option<&Handle>) -> Edits {
        let (Medium::Page, Some(handle)) = (self.medium, handle) else {
            return Edits::default();
        };
        let setting = handle.speed.as_ref().map(|speed| match speed {
            Speed::Port { nic, rate } => (
                format!("{nic}.speed"),
                format!("{}Gbps", exact(rate.gbit_per_s())),
            ),
            Speed::Trained(link) => (format!("{}.trained", handle.selector), link.to_string()),
        });
        let (speed_key, speed) = setting.unzip();
        Edits {
            selector: Some(handle.selector.clone()),
            speed_key,
            speed,
        }
    }
}

/// What `--fail` takes for a block or a wire, and the two sides of the `--set` of its speed.
#[derive(Default)]
struct Edits {
    selector: Option<String>,
    speed_key: Option<String>,
    speed: Option<String>,
}
