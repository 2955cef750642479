//! The labels on the wires. What repeats is said once, and the exceptions have labels of their own.

use std::cmp::Reverse;

use itertools::Itertools;

use super::faults::shortfall;
use super::layout::{Band, Layout, Point, Rectangle, SMALL_GLYPH, text_width};
use super::{Picture, is_fault};
use crate::analysis::question::outline::{Mark, Wire};
use crate::model::LinkGrade;
use crate::model::refine::group_by;

pub const LINE_HEIGHT: f64 = 13.0;
/// A shared label is tried on the wires in the middle only.
const MOST_SPOTS: usize = 36;
/// Fewer wires than this have a label each.
const LEAST_TO_SHARE: usize = 3;
/// From a ladder's last rung to the middle of the label under it.
const UNDER_THE_LADDER: f64 = 18.0;

pub struct Label {
    pub area: Rectangle,
    pub lines: Vec<String>,
    pub mark: Mark,
}

#[derive(Default)]
pub struct Labels {
    pub placed: Vec<Label>,
    /// The wires whose label found no room, which must not pass for usual ones.
    pub left_to_the_key: Vec<usize>,
}

/// A label that is yet to find a place.
struct Request {
    wires: Vec<usize>,
    /// The fullest first.
    wordings: Vec<Vec<String>>,
    spots: Vec<Point>,
}

/// A label that finds no free spot shrinks to its rate, and then leaves it to the key.
pub fn labels(picture: &Picture, layout: &Layout) -> Labels {
    let mark_of = |request: &Request| picture.outline.wires[request.wires[0]].mark;
    let mut requests = requests(picture, layout);
    // A shared label goes last, as it has the most spots to choose from.
    requests.sort_by_key(|request| (!is_fault(mark_of(request)), request.wires.len()));
    let mut labels = Labels::default();
    let mut taken = layout.boxes.clone();
    for request in &requests {
        let mut wordings = request.wordings.iter();
        let fitting = wordings
            .find_map(|lines| Some((lines, free_area(picture, layout, request, lines, &taken)?)));
        let Some((lines, area)) = fitting else {
            labels.left_to_the_key.extend(&request.wires);
            continue;
        };
        taken.push(area);
        labels.placed.push(Label {
            area,
            lines: lines.clone(),
            mark: mark_of(request),
        });
    }
    labels
}

/// In each band, and for each colour in it, the commonest wires share a label.
fn requests(picture: &Picture, layout: &Layout) -> Vec<Request> {
    let outline = &picture.outline;
    let wires = &outline.wires;
    // A failed device says itself why its links carry nothing.
    let needs_label = |&wire: &usize| wires[wire].mark != Mark::Failed || wires[wire].has_own_fault;
    let labelled = (0..wires.len()).filter(needs_label);
    let mut requests = Vec::new();
    for band in group_by(labelled, |&wire| {
        (layout.courses[wire].band, wires[wire].mark)
    }) {
        let mut groups = group_by(band, |&wire| picture.describe(&wires[wire]));
        groups.sort_by_key(|group| Reverse(group.len()));
        // Among upright wires, a reader could not tell which of two equal groups a label means.
        let is_a_ladder = matches!(layout.courses[groups[0][0]].band, Band::Ladder(_));
        let is_commonest = groups
            .get(1)
            .is_none_or(|next| next.len() < groups[0].len());
        let has_usual_group = groups[0].len() >= LEAST_TO_SHARE && (is_commonest || is_a_ladder);
        for (rank, group) in groups.into_iter().enumerate() {
            if rank == 0 && has_usual_group {
                requests.push(shared_label(picture, layout, group));
            } else {
                requests.extend(own_labels(picture, layout, &group));
            }
        }
    }
    requests
}

/// `8 × PCIe 5.0 x16, 64 GB/s each`, on one of the wires near their middle.
fn shared_label(picture: &Picture, layout: &Layout, wires: Vec<usize>) -> Request {
    let wire = &picture.outline.wires[wires[0]];
    let hardware = match wire.hardware.fitted {
        1 => format!("{} × {}", wires.len(), hardware(wire)),
        _ => format!("{} × ({})", wires.len(), hardware(wire)),
    };
    let rate = match wire.mark {
        Mark::Failed => "down".to_owned(),
        _ => format!("{} each", picture.rate(wire)),
    };
    let courses = wires.iter().map(|&wire| &layout.courses[wire]);
    let middle = courses.clone().map(|it| it.spots[0].x).sum::<f64>() / wires.len() as f64;
    let from_the_middle = |spot: Point| (spot.x - middle).abs() as i64;
    let mut spots = Vec::new();
    let mut text = format!("{hardware}, {rate}");
    if layout.courses[wires[0]].band == Band::MESH && !is_fault(wire.mark) {
        let mesh = layout.courses.iter().filter(|it| it.band == Band::MESH);
        if mesh.clone().count() > wires.len() {
            text = format!("the others: {text}");
        }
        let lowest = mesh.map(|it| it.ends[0].y).fold(0.0, f64::max);
        spots.extend([1.0, 2.0].map(|line| Point {
            x: middle,
            y: lowest + line * UNDER_THE_LADDER,
        }));
    }
    for course in courses.sorted_by_key(|it| from_the_middle(it.spots[0])) {
        spots.extend(&course.spots);
    }
    Request {
        wires,
        wordings: vec![vec![text], vec![hardware, rate]],
        spots,
    }
}

/// Of several exceptions that are alike, only the one with the most room names the hardware.
fn own_labels(picture: &Picture, layout: &Layout, wires: &[usize]) -> Vec<Request> {
    let mut requests = Vec::new();
    let room = |&&wire: &&usize| Rectangle::spanning(layout.courses[wire].ends).width as i64;
    let roomiest = wires.iter().min_by_key(|wire| Reverse(room(wire)));
    for &index in wires {
        let (wire, course) = (&picture.outline.wires[index], &layout.courses[index]);
        let (hardware, state) = (hardware(wire), state(picture, wire));
        let mut wordings = Vec::new();
        if Some(&index) == roomiest || wires.len() == 2 || is_fault(wire.mark) {
            wordings.push(match course.band {
                Band::Ladder(_) => vec![format!("{hardware}, {state}")],
                _ => vec![hardware, state.clone()],
            });
        }
        wordings.push(vec![state]);
        wordings.push(vec![picture.rate(wire)]);
        requests.push(Request {
            wires: vec![index],
            wordings,
            spots: course.spots.clone(),
        });
    }
    requests
}

/// Without a word about a stated or unknown rate, since the label goes on to give the rate.
fn hardware(wire: &Wire) -> String {
    let mut bundle = wire.hardware;
    if let Some(LinkGrade::Standard { stated_rate, .. }) = &mut bundle.grade {
        *stated_rate = None;
    }
    match (bundle.grade, bundle.fitted) {
        (Some(LinkGrade::Port(None)), 1) => "port".to_owned(),
        _ => bundle.to_string(),
    }
}

fn state(picture: &Picture, wire: &Wire) -> String {
    match wire.mark {
        Mark::Failed => "down".to_owned(),
        Mark::Degraded => shortfall(picture, wire),
        Mark::Plain | Mark::Bottleneck => picture.rate(wire),
    }
}

/// It hides no block, no other label and no junction. Of such spots, the first that lies on the
/// fewest wires that it does not speak for, above all faulty ones.
fn free_area(
    picture: &Picture,
    layout: &Layout,
    request: &Request,
    lines: &[String],
    taken: &[Rectangle],
) -> Option<Rectangle> {
    let widths = lines.iter().map(|line| text_width(line, SMALL_GLYPH));
    let width = widths.fold(0.0, f64::max) + 6.0;
    let height = lines.len() as f64 * LINE_HEIGHT + 3.0;
    let junctions = layout.courses.iter().flat_map(|course| &course.junctions);
    let is_free = |area: &Rectangle| {
        !taken.iter().any(|other| other.overlaps(*area))
            && !junctions
                .clone()
                .any(|&dot| Rectangle::around(dot, 6.0, 6.0).overlaps(*area))
    };
    let strangers_under = |area: &Rectangle| {
        let (mut faults, mut all) = (0, 0);
        for (wire, course) in layout.courses.iter().enumerate() {
            if Rectangle::spanning(course.ends).overlaps(*area) && !request.wires.contains(&wire) {
                faults += usize::from(is_fault(picture.outline.wires[wire].mark));
                all += 1;
            }
        }
        (faults, all)
    };
    let areas = request.spots.iter().take(MOST_SPOTS).map(|&spot| {
        let area = Rectangle::around(spot, width, height);
        Rectangle {
            x: area.x.max(1.0),
            ..area
        }
    });
    areas.filter(is_free).min_by_key(strangers_under)
}
