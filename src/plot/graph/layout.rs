//! The boxes and curves of one flow, in pixels from its top left corner.
//!
//! A curve is upright while it passes a layer and bends only in the gaps between layers, where there is no box.

use super::Flow;
use super::columns::{Columns, Course, Link};
use super::place::arrange;
use crate::plot::canvas::{Point, Rect, between};

/// The room above a node for its arrowhead.
pub(super) const ARROW: f64 = 7.0;
/// The part of the turns' room that swerves keep out of. They may have the rest, since their ends are steep.
const CLEARANCE: f64 = 0.6;

pub(super) struct Curve {
    pub points: Vec<Point>,
    pub course: Course,
    pub traffic: f64,
}

pub(super) struct Layout {
    pub nodes: Vec<Rect>,
    /// For each edge, the place of its label.
    pub labels: Vec<Option<Rect>>,
    pub curves: Vec<Curve>,
    pub width: f64,
    pub height: f64,
}

/// The heights that matter in a layer, from top to bottom.
#[derive(Clone, Copy)]
struct Band {
    /// Where the swerves from above end, clear of the turns down.
    arrival: f64,
    /// Where the room for arrowheads starts.
    entry: f64,
    top: f64,
    bottom: f64,
    /// Where the swerves to the next layer start, clear of the turns up.
    departure: f64,
}

/// The height that each kind of bend needs in one gap.
#[derive(Clone, Copy, Default)]
struct Needs {
    swerve: f64,
    turn_up: f64,
    turn_down: f64,
}

impl Layout {
    /// Takes the size of each node and of each edge's label, where a height of 0 is no label.
    pub(super) fn new(flow: &Flow, nodes: &[Point], labels: &[Point]) -> Self {
        let graph = Columns::new(flow, nodes, labels);
        let placement = arrange(&graph);
        let (bands, height) = bands(&graph, &placement.x);
        let boxes = graph.items.iter().map(|item| {
            Rect::new((placement.x[item.column] - item.width / 2.0, bands[item.layer].top), item.width, item.height)
        });
        let boxes: Vec<_> = boxes.collect();
        let curve = |link: &Link| {
            let from = Anchor { area: boxes[link.from], band: bands[graph.items[link.from].layer] };
            let to = Anchor { area: boxes[link.to], band: bands[graph.items[link.to].layer] };
            let ends_at_node = link.to < nodes.len();
            Curve { points: route(link.course, from, to, ends_at_node), course: link.course, traffic: link.traffic }
        };
        Self {
            curves: graph.links.iter().map(curve).collect(),
            labels: graph.labels.iter().map(|label| label.map(|item| boxes[item])).collect(),
            nodes: boxes[..nodes.len()].to_vec(),
            width: placement.width,
            height,
        }
    }
}

/// The item at one end of a link, and its layer.
struct Anchor {
    area: Rect,
    band: Band,
}

/// The points of a link. One that ends at a node stops short of it, for the arrowhead.
fn route(course: Course, from: Anchor, to: Anchor, ends_at_node: bool) -> Vec<Point> {
    let (x0, _) = from.area.centre();
    let (x1, _) = to.area.centre();
    let mut points = vec![(x0, from.area.bottom)];
    match course {
        Course::Down if x0 != x1 => points.extend(swerve((x0, from.band.departure), (x1, to.band.arrival))),
        Course::TurnUp => points.extend(turn(x0, x1, from.band.bottom, 1.0)),
        Course::TurnDown => points.extend(turn(x0, x1, from.band.entry, -1.0)),
        Course::Down | Course::Up => {}
    }
    points.push((x1, if ends_at_node { to.area.top - ARROW + 1.0 } else { to.area.top }));
    points
}

/// Stacks the layers, with each gap as high as its bends need.
fn bands(graph: &Columns, x: &[f64]) -> (Vec<Band>, f64) {
    let mut heights = vec![0.0; graph.layers];
    for item in &graph.items {
        heights[item.layer] = item.height.max(heights[item.layer]);
    }
    let mut needs = vec![Needs::default(); graph.layers + 1];
    for link in graph.bends() {
        let [from, to] = graph.ends(link);
        let distance = (x[from] - x[to]).abs();
        let gap = &mut needs[graph.gap(link)];
        match link.course {
            Course::TurnUp => gap.turn_up = gap.turn_up.max(turn_depth(distance) + 5.0),
            Course::TurnDown => gap.turn_down = gap.turn_down.max(turn_depth(distance) + 5.0),
            Course::Down | Course::Up => gap.swerve = gap.swerve.max((2.6 * distance.sqrt()).min(90.0)),
        }
    }
    let gap = |index: usize| {
        let Needs { swerve, turn_up, turn_down } = needs[index];
        let turns = turn_up + turn_down;
        f64::max(swerve + CLEARANCE * turns, turns).max(if index == 0 { 0.0 } else { 6.0 }).ceil()
    };
    let mut y = 0.0;
    let mut bands = Vec::new();
    for (layer, height) in heights.into_iter().enumerate() {
        let entry = y + gap(layer);
        let top = entry + if layer.is_multiple_of(2) { ARROW + 1.0 } else { 0.0 };
        y = top + height;
        let arrival = entry - CLEARANCE * needs[layer].turn_down;
        let departure = y + CLEARANCE * needs[layer + 1].turn_up;
        bands.push(Band { arrival, entry, top, bottom: y, departure });
    }
    (bands, y + gap(graph.layers))
}

/// An S from one upright line to another.
fn swerve(from: Point, to: Point) -> impl Iterator<Item = Point> {
    let pull = (to.1 - from.1) * 0.7;
    bezier([from, (from.0, from.1 + pull), (to.0, to.1 - pull), to], 20)
}

/// Wider turns are deeper, so that those which nest do not touch.
fn turn_depth(distance: f64) -> f64 {
    (4.0 + 0.9 * distance.sqrt()).min(40.0)
}

/// A U with round corners, below `y` if `side` is 1 and above it if that is -1.
fn turn(from: f64, to: f64, y: f64, side: f64) -> impl Iterator<Item = Point> {
    let depth = turn_depth((to - from).abs());
    let radius = (depth * 1.2).min((to - from).abs() / 2.0).copysign(to - from);
    let level = y + side * depth;
    let corner = |start: Point, corner: Point, end: Point| {
        bezier([start, between(start, corner, 0.55), between(end, corner, 0.55), end], 7)
    };
    corner((from, y), (from, level), (from + radius, level)).chain(corner((to - radius, level), (to, level), (to, y)))
}

/// Points along a cubic Bézier curve, by de Casteljau's construction.
fn bezier([a, b, c, d]: [Point; 4], steps: u32) -> impl Iterator<Item = Point> {
    (0..=steps).map(move |step| {
        let mix = |from, to| between(from, to, f64::from(step) / f64::from(steps));
        let middle = mix(b, c);
        mix(mix(mix(a, b), middle), mix(middle, mix(c, d)))
    })
}
