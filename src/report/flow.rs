//! The flows as a graph: steps, states and inclusions, with the traffic between them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Cell, sentences};
use crate::analysis::{Count, Frequencies, Frequency};
use crate::base::display::{counted, first_of, list};
use crate::machine::{Mark, Place, Point, Points};
use crate::model::{ChoiceKind, FlowId, Model, SYSTEM_ACTOR, Statement, StatementKind};
use crate::plot::{Edge, Flow, FlowGraph, Node, NodeKind};

/// The steps that a note names.
const NAMED: usize = 3;

type Traffic = BTreeMap<(Point, Point), Passage>;

/// The traffic from one point to the next.
#[derive(Default)]
struct Passage {
    /// Expected in a use.
    passes: f64,
    /// That of its probability, where that is an estimate.
    interval: Option<[f64; 2]>,
    /// The name of the branch.
    title: String,
    /// Whether a branch of a choice leads this way.
    is_chosen: bool,
}

/// `usage` is of a traced machine.
pub fn graph(model: &Model, usage: &Frequencies) -> FlowGraph {
    let points = Points::new(model);
    let mut by_flow: BTreeMap<FlowId, Traffic> = BTreeMap::new();
    for (&(from, to), branch) in &usage.edges.0 {
        let named = branch
            .map(|branch| &model.branches[branch])
            .filter(|info| info.title.is_some() || matches!(model.choices[info.choice].kind, ChoiceKind::Vary(_)));
        let title = named.map_or(String::new(), |info| info.name.clone());
        let Frequency { visits, part, .. } = usage.of_mark(Mark::Edge(from, to));
        let passage =
            Passage { passes: visits.estimate(), interval: part.interval(), title, is_chosen: branch.is_some() };
        by_flow.entry(points.place(from).0).or_default().insert((from, to), passage);
    }
    let mut flows: Vec<_> = by_flow.into_iter().collect();
    flows.sort_by_key(|(flow, _)| (*flow != model.entry, model.interrupt_of(*flow).is_some()));
    FlowGraph {
        title: model.name.clone(),
        flows: flows.into_iter().map(|(flow, traffic)| panel(model, usage, flow, &points, traffic)).collect(),
        notes: strand_notes(model).chain(estimate_notes(model, usage)).collect(),
    }
}

/// How to read interrupts and lanes, if there are any.
fn strand_notes(model: &Model) -> impl Iterator<Item = String> {
    let interrupts = "An interrupt starts by itself, before a stimulus of another flow. That flow then goes on, unless the \
        interrupt is abandoned: it is then “interrupted”.";
    let lanes = "Each lane of a “parallel” starts, and they take turns. The flow goes on when all have ended.";
    let notes = [(!model.interrupts.is_empty()).then_some(interrupts), (!model.lanes.is_empty()).then_some(lanes)];
    notes.into_iter().flatten().map(String::from)
}

/// What a graph of simulated uses rests on, and what it lacks.
fn estimate_notes(model: &Model, usage: &Frequencies) -> Vec<String> {
    let Some(estimated) = usage.estimated else { return vec![] };
    let mut notes = vec![sentences::estimates(estimated), "Only the ways that those uses took are drawn.".into()];
    let visits = |step| usage.of_mark(Mark::Step(step)).visits;
    let unseen: Vec<_> = model.steps.keys().filter(|&step| visits(step).given().is_none()).collect();
    if let Some(&first) = unseen.first() {
        let names: Vec<String> = unseen.iter().map(|&step| format!("“{}”", model.step_name(step))).collect();
        let (steps, bound) = (counted(names.len() as u64, "step"), Cell::number(visits(first)).text);
        notes[1] += &format!(" None came to {steps}, with {bound} visits each: {}.", first_of(&names, NAMED));
    }
    notes
}

fn panel(model: &Model, usage: &Frequencies, flow: FlowId, points: &Points, mut traffic: Traffic) -> Flow {
    let statements: Vec<&Statement> = model.flows[flow].statements().collect();
    let joins = arrange_strands(model, &statements, |place| points.point(flow, place), &mut traffic);
    let describe = |point: Point| {
        if joins.contains(&point) {
            return Some((NodeKind::Join, "end of parallel".into()));
        }
        describe(model, flow, &statements, points.place(point).1)
    };
    let all: BTreeSet<Point> = traffic.keys().flat_map(|(from, to)| [*from, *to]).collect();
    for &point in all.iter().filter(|&&point| describe(point).is_none()) {
        dissolve(&mut traffic, point);
    }
    let kept: BTreeSet<Point> = traffic.keys().flat_map(|(from, to)| [*from, *to]).collect();
    let index: HashMap<Point, usize> = kept.iter().copied().zip(0..).collect();
    let mut into = vec![0.0; kept.len()];
    let mut out = vec![0.0; kept.len()];
    for ((from, to), Passage { passes, .. }) in &traffic {
        out[index[from]] += passes;
        into[index[to]] += passes;
    }
    let node = |(index, &point): (usize, &Point)| {
        let (kind, label) = describe(point).unwrap_or((NodeKind::State, String::new()));
        let interval = usage.of(Count::Point(point)).visits.interval();
        // The traffic of a `parallel` is in each of its lanes at once.
        let visits = match kind {
            NodeKind::Fork => into[index],
            NodeKind::Join => traffic.iter().rfind(|((_, to), _)| *to == point).map_or(0.0, |(_, last)| last.passes),
            _ => f64::max(into[index], out[index]),
        };
        Node { kind, label, visits, interval }
    };
    let nodes: Vec<Node> = kept.iter().enumerate().map(node).collect();
    let edge = |((from, to), Passage { passes, interval, title, .. }): ((Point, Point), Passage)| Edge {
        from: index[&from],
        to: index[&to],
        probability: (passes / nodes[index[&from]].visits).min(1.0),
        interval,
        label: title,
    };
    let edges = traffic.into_iter().map(edge).collect();
    Flow { name: model.flows[flow].name.clone(), interrupts: rule(model, flow), edges, nodes }
}

/// How a use case comes, if it starts by itself.
fn rule(model: &Model, flow: FlowId) -> Option<String> {
    let interrupt = model.interrupt_of(flow)?;
    let mut rule = format!("Interrupts: {}", interrupt.comes);
    if !interrupt.during.is_empty() {
        rule += &format!(", during {}", list(interrupt.during.iter().map(|&flow| &model.flows[flow].name), "or"));
    }
    if interrupt.priority != 0 {
        rule += &format!(", priority\u{a0}{}", interrupt.priority);
    }
    Some(rule)
}

fn leaving(traffic: &Traffic, from: Point) -> Vec<(Point, Point)> {
    traffic.range((from, Point(0))..=(from, Point(u32::MAX))).map(|(pair, _)| *pair).collect()
}

/// Redraws the lanes and the waits of a flow, whose points `at` gives. Gives those at which lanes meet.
fn arrange_strands(
    model: &Model,
    statements: &[&Statement],
    at: impl Fn(Place) -> Point,
    traffic: &mut Traffic,
) -> BTreeSet<Point> {
    let mut joins = BTreeSet::new();
    for statement in statements {
        if let StatementKind::Parallel { lanes, .. } = &statement.kind {
            // A lane has no extensions, so the point before the first is free.
            let join = at(Place::Before(lanes[0].index));
            let lanes: Vec<_> = lanes.iter().map(|lane| at(Place::Statement(lane.index))).collect();
            spread_lanes(traffic, at(Place::Statement(statement.index)), &lanes, join);
            joins.insert(join);
        } else if model.may_wait(statement) {
            let wait = at(Place::Before(statement.index));
            if let Some(passage) = traffic.get_mut(&(wait, at(Place::Abandon))).filter(|passage| !passage.is_chosen) {
                passage.title = "interrupted".into();
            }
            if statement.instead.is_none() {
                bypass(traffic, wait, at(Place::Statement(statement.index)));
            }
        }
    }
    joins
}

/// A machine starts the lanes one after another, and goes on from the last. The picture has them side by side.
fn spread_lanes(traffic: &mut Traffic, fork: Point, lanes: &[Point], join: Point) {
    let ways_on = leaving(traffic, lanes[lanes.len() - 1]);
    for &(last, to) in &ways_on {
        let onward = traffic.remove(&(last, to)).unwrap_or_default();
        traffic.insert((join, to), onward);
    }
    for ((&before, &lane), number) in [fork].iter().chain(lanes).zip(lanes).zip(1..) {
        let Some(start) = traffic.remove(&(before, lane)) else { break };
        if !ways_on.is_empty() {
            traffic.insert((lane, join), Passage { passes: start.passes, ..Passage::default() });
        }
        traffic.insert((fork, lane), Passage { title: format!("lane {number}"), ..start });
    }
}

/// Takes the wait before a stimulus out of the picture, if the stimulus always follows it.
fn bypass(traffic: &mut Traffic, wait: Point, stimulus: Point) {
    let entering: Vec<_> = traffic.keys().filter(|(_, to)| *to == wait).copied().collect();
    let all: f64 = entering.iter().map(|pair| traffic[pair].passes).sum();
    let follows = traffic.get(&(wait, stimulus)).is_some_and(|passage| all <= passage.passes * (1.0 + 1e-9));
    if follows && leaving(traffic, wait).len() == 1 {
        traffic.remove(&(wait, stimulus));
        for (from, _) in entering {
            let moved = traffic.remove(&(from, wait)).unwrap_or_default();
            traffic.insert((from, stimulus), moved);
        }
    }
}

/// Takes a choice out of the picture where one node alone leads to it, and leads nowhere else.
fn dissolve(traffic: &mut Traffic, choice: Point) {
    let mut entering = traffic.iter().filter(|((_, to), _)| *to == choice);
    let (Some((&(before, _), Passage { passes, title, .. })), None) = (entering.next(), entering.next()) else {
        return;
    };
    let all: f64 = traffic.iter().filter(|((_, to), _)| *to == before).map(|(_, passage)| passage.passes).sum();
    // An inclusion that can end the use passes on less than it gets, and the choice's probabilities must not show that.
    if before != choice && title.is_empty() && leaving(traffic, before).len() == 1 && all <= passes * (1.0 + 1e-9) {
        traffic.remove(&(before, choice));
        for (_, to) in leaving(traffic, choice) {
            let moved = traffic.remove(&(choice, to)).unwrap_or_default();
            traffic.insert((before, to), moved);
        }
    }
}

/// A choice has no label of its own.
fn describe(model: &Model, flow: FlowId, statements: &[&Statement], place: Place) -> Option<(NodeKind, String)> {
    Some(match place {
        Place::Start => (NodeKind::Start, String::new()),
        Place::Goal => (NodeKind::End, if model.flows[flow].is_session { "end" } else { "goal met" }.into()),
        Place::Abandon => (NodeKind::End, "abandoned".into()),
        Place::Quit => (NodeKind::End, "quit".into()),
        Place::Before(_) | Place::After(_) => return None,
        Place::Statement(index) => match &statements[index].kind {
            StatementKind::Step(step) if model.steps[step.kind].actor == SYSTEM_ACTOR => {
                let severity = step.attributes.severity.map_or(String::new(), |level| format!(", {}", level.name()));
                (NodeKind::Observation, model.step_name(step.kind).replacen(':', &format!("{severity}:"), 1))
            }
            StatementKind::Step(step) => (NodeKind::Stimulus, model.step_name(step.kind)),
            StatementKind::State(state) => (NodeKind::State, model.states[*state].name.clone()),
            StatementKind::Call { flow, tries, .. } => {
                (NodeKind::Call, format!("{} {}", if *tries { "try" } else { "do" }, model.flows[*flow].name))
            }
            StatementKind::Parallel { .. } => (NodeKind::Fork, "parallel".into()),
            _ => return None,
        },
    })
}
