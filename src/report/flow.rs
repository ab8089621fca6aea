//! The flows as a graph: steps, states and inclusions, with the traffic between them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Cell, sentences};
use crate::analysis::{Count, Frequencies, Frequency};
use crate::base::display::{counted, first_of};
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
        let passage = Passage { passes: visits.estimate(), interval: part.interval(), title };
        by_flow.entry(points.place(from).0).or_default().insert((from, to), passage);
    }
    let mut flows: Vec<_> = by_flow.into_iter().collect();
    flows.sort_by_key(|(flow, _)| *flow != model.entry);
    FlowGraph {
        title: model.name.clone(),
        flows: flows.into_iter().map(|(flow, traffic)| panel(model, usage, flow, &points, traffic)).collect(),
        notes: notes(model, usage),
    }
}

/// What a graph of simulated uses rests on, and what it lacks.
fn notes(model: &Model, usage: &Frequencies) -> Vec<String> {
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
    let describe = |point: Point| describe(model, flow, &statements, points.place(point).1);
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
        Node { kind, label, visits: f64::max(into[index], out[index]), interval }
    };
    let nodes: Vec<Node> = kept.iter().enumerate().map(node).collect();
    let edge = |((from, to), Passage { passes, interval, title }): ((Point, Point), Passage)| Edge {
        from: index[&from],
        to: index[&to],
        probability: (passes / nodes[index[&from]].visits).min(1.0),
        interval,
        label: title,
    };
    Flow { name: model.flows[flow].name.clone(), edges: traffic.into_iter().map(edge).collect(), nodes }
}

/// Takes a choice out of the picture where one node alone leads to it, and leads nowhere else.
fn dissolve(traffic: &mut Traffic, choice: Point) {
    let leaving = |traffic: &Traffic, from: Point| {
        traffic.range((from, Point(0))..=(from, Point(u32::MAX))).map(|(pair, _)| *pair).collect::<Vec<_>>()
    };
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
                (NodeKind::Observation, model.step_name(step.kind))
            }
            StatementKind::Step(step) => (NodeKind::Stimulus, model.step_name(step.kind)),
            StatementKind::State(state) => (NodeKind::State, model.states[*state].name.clone()),
            StatementKind::Call { flow, tries, .. } => {
                (NodeKind::Call, format!("{} {}", if *tries { "try" } else { "do" }, model.flows[*flow].name))
            }
            _ => return None,
        },
    })
}
