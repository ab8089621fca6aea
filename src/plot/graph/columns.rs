//! Threads a flow's edges through its layers, and joins what must line up into upright columns.
//!
//! Nodes lie in the even layers, and the labels of the edges that leave them in the odd layer below. Long edges to
//! one node share a trunk of waypoints. An edge that goes back turns up below its source and down above its target,
//! so every node is entered at its top and left at its bottom, and a self-loop is no special case.
//!
//! Invariant: a link either runs inside one column or stays within one gap between two layers.

use std::collections::BTreeMap;

use super::Flow;
use super::ranks::ranks;
use crate::plot::canvas::Point;

/// A node, a label or a waypoint. The flow's nodes come first.
pub(super) struct Item {
    pub layer: usize,
    pub width: f64,
    pub height: f64,
    pub column: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Course {
    Down,
    /// From the bottom of an item to the bottom of a waypoint in the same layer.
    TurnUp,
    Up,
    /// From the top of a waypoint to the top of a node in the same layer.
    TurnDown,
}

pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    pub course: Course,
    pub traffic: f64,
    /// Whether its ends must share a column.
    upright: bool,
}

/// Items that share an x. It takes room in every layer from its top to its bottom.
pub(super) struct Column {
    pub top: usize,
    /// The width in each of its layers.
    pub widths: Vec<f64>,
    pub goes_up: bool,
}

pub(super) struct Columns {
    pub items: Vec<Item>,
    pub links: Vec<Link>,
    /// The first holds the main scenario.
    pub columns: Vec<Column>,
    /// For each edge, the item that holds its label.
    pub labels: Vec<Option<usize>>,
    pub layers: usize,
}

/// The long edges that share their waypoints.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Trunk {
    target: usize,
    goes_back: bool,
    is_main: bool,
}

/// The items that feed a trunk, with their traffic, by the layer in which they join it.
type Joins = BTreeMap<usize, Vec<(usize, f64)>>;

impl Columns {
    /// Takes the size of each node and of each edge's label.
    pub(super) fn new(flow: &Flow, nodes: &[Point], labels: &[Point]) -> Self {
        let ranks = ranks(flow);
        let layers = ranks.of_node.iter().max().map_or(0, |rank| 2 * rank + 2);
        let mut this = Self { items: Vec::new(), links: Vec::new(), columns: Vec::new(), labels: Vec::new(), layers };
        for (rank, &size) in ranks.of_node.iter().zip(nodes) {
            this.item(2 * rank, size);
        }
        let mut trunks: BTreeMap<Trunk, Joins> = BTreeMap::new();
        for ((edge, &label), &main) in flow.edges.iter().zip(labels).zip(&ranks.is_main) {
            let traffic = flow.traffic(edge);
            let source = this.items[edge.from].layer;
            let target = this.items[edge.to].layer;
            let back = target <= source;
            let has_label = label.1 > 0.0;
            let mut last = edge.from;
            if !back || has_label {
                last = this.item(source + 1, label);
                this.link(edge.from, last, Course::Down, traffic, main);
            }
            this.labels.push(has_label.then_some(last));
            if target == source + 2 {
                this.link(last, edge.to, Course::Down, traffic, main);
            } else {
                let layer = this.items[last].layer + usize::from(!back);
                let trunk = Trunk { target: edge.to, goes_back: back, is_main: main };
                trunks.entry(trunk).or_default().entry(layer).or_default().push((last, traffic));
            }
        }
        for (trunk, joins) in trunks {
            this.trunk(trunk, joins);
        }
        this.join_columns();
        this
    }

    fn item(&mut self, layer: usize, (width, height): Point) -> usize {
        self.items.push(Item { layer, width, height, column: 0 });
        self.items.len() - 1
    }

    fn link(&mut self, from: usize, to: usize, course: Course, traffic: f64, upright: bool) {
        self.links.push(Link { from, to, course, traffic, upright });
    }

    fn trunk(&mut self, Trunk { target, goes_back, is_main }: Trunk, mut joins: Joins) {
        joins.entry(self.items[target].layer - usize::from(!goes_back)).or_default();
        let mut joins: Vec<_> = joins.into_iter().collect();
        if goes_back {
            joins.reverse();
        }
        let course = |if_back| if goes_back { if_back } else { Course::Down };
        let mut last = None;
        let mut total = 0.0;
        for (layer, feeders) in joins {
            let waypoint = self.item(layer, (0.0, 0.0));
            if let Some(last) = last.replace(waypoint) {
                self.link(last, waypoint, course(Course::Up), total, true);
            }
            for (feeder, traffic) in feeders {
                self.link(feeder, waypoint, course(Course::TurnUp), traffic, is_main);
                total += traffic;
            }
        }
        if let Some(last) = last {
            self.link(last, target, course(Course::TurnDown), total, is_main);
        }
    }

    /// Lines up the links that must be upright, and those that neither fork nor merge.
    fn join_columns(&mut self) {
        let mut leaving = vec![0; self.items.len()];
        let mut entering = vec![0; self.items.len()];
        for link in self.links.iter().filter(|link| link.course == Course::Down) {
            leaving[link.from] += 1;
            entering[link.to] += 1;
        }
        let mut below = vec![None; self.items.len()];
        let mut is_top = vec![true; self.items.len()];
        let mut goes_up = vec![false; self.items.len()];
        for link in &self.links {
            goes_up[link.from] |= matches!(link.course, Course::Up | Course::TurnDown);
            if link.upright || (link.course == Course::Down && leaving[link.from] == 1 && entering[link.to] == 1) {
                let (upper, lower) =
                    if link.course == Course::Up { (link.to, link.from) } else { (link.from, link.to) };
                below[upper] = Some(lower);
                is_top[lower] = false;
            }
        }
        for first in (0..self.items.len()).filter(|&item| is_top[item]) {
            let mut column = Column { top: self.items[first].layer, widths: Vec::new(), goes_up: goes_up[first] };
            for item in std::iter::successors(Some(first), |&item| below[item]) {
                let item = &mut self.items[item];
                item.column = self.columns.len();
                column.widths.resize(item.layer - column.top, 0.0);
                column.widths.push(item.width);
            }
            self.columns.push(column);
        }
    }

    /// The columns at a link's two ends.
    pub(super) fn ends(&self, link: &Link) -> [usize; 2] {
        [link.from, link.to].map(|item| self.items[item].column)
    }

    /// The links that lead from one column to another.
    pub(super) fn bends(&self) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(|link| self.items[link.from].column != self.items[link.to].column)
    }

    /// The gap that a bend lies in. Gap n is the one above layer n.
    pub(super) fn gap(&self, link: &Link) -> usize {
        self.items[link.from].layer + usize::from(link.course != Course::TurnDown)
    }
}
