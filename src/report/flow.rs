//! The flows as a graph: steps, states and inclusions, with the traffic between them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::analysis::Usage;
use crate::machine::{Mark, Place, Point, Points};
use crate::model::{ChoiceKind, FlowId, Model, SYSTEM_ACTOR, Statement, StatementKind};
use crate::plot::{Edge, Flow, FlowGraph, Node, NodeKind};

/// For each pair of points, the expected passes in a use and the name of the branch.
type Traffic = BTreeMap<(Point, Point), (f64, String)>;

/// `usage` is of a traced machine.
pub fn graph(model: &Model, usage: &Usage) -> FlowGraph {
    let points = Points::new(model);
    let mut by_flow: BTreeMap<FlowId, Traffic> = BTreeMap::new();
    for path in &usage.chain.paths {
        let mut title = String::new();
        for mark in path {
            match *mark {
                Mark::Branch(branch) => {
                    let info = &model.branches[branch];
                    let named = info.title.is_some() || matches!(model.choices[info.choice].kind, ChoiceKind::Vary(_));
                    title = if named { info.name.clone() } else { String::new() };
                }
                Mark::Edge(from, to) => {
                    let traffic = by_flow.entry(points.place(from).0).or_default();
                    traffic.entry((from, to)).or_insert((usage.count(*mark).estimate(), std::mem::take(&mut title)));
                }
                _ => {}
            }
        }
    }
    let mut flows: Vec<_> = by_flow.into_iter().collect();
    flows.sort_by_key(|(flow, _)| *flow != model.entry);
    FlowGraph {
        title: model.name.clone(),
        flows: flows.into_iter().map(|(flow, traffic)| panel(model, flow, &points, traffic)).collect(),
    }
}

fn panel(model: &Model, flow: FlowId, points: &Points, mut traffic: Traffic) -> Flow {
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
    for ((from, to), (passes, _)) in &traffic {
        out[index[from]] += passes;
        into[index[to]] += passes;
    }
    let node = |(index, &point): (usize, &Point)| {
        let (kind, label) = describe(point).unwrap_or((NodeKind::State, String::new()));
        Node { kind, label, visits: f64::max(into[index], out[index]) }
    };
    let nodes: Vec<Node> = kept.iter().enumerate().map(node).collect();
    let edge = |((from, to), (passes, label)): ((Point, Point), (f64, String))| Edge {
        from: index[&from],
        to: index[&to],
        probability: (passes / nodes[index[&from]].visits).min(1.0),
        label,
    };
    Flow { name: model.flows[flow].name.clone(), edges: traffic.into_iter().map(edge).collect(), nodes }
}

/// Takes a choice out of the picture where one node alone leads to it, and leads nowhere else.
fn dissolve(traffic: &mut Traffic, choice: Point) {
    let leaving = |traffic: &Traffic, from: Point| {
        traffic.range((from, Point(0))..=(from, Point(u32::MAX))).map(|(pair, _)| *pair).collect::<Vec<_>>()
    };
    let mut entering = traffic.iter().filter(|((_, to), _)| *to == choice);
    let (Some((&(before, _), (passes, title))), None) = (entering.next(), entering.next()) else { return };
    let all: f64 = traffic.iter().filter(|((_, to), _)| *to == before).map(|(_, (passes, _))| passes).sum();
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
            StatementKind::Call { flow, tries } => {
                (NodeKind::Call, format!("{} {}", if *tries { "try" } else { "do" }, model.flows[*flow].name))
            }
            _ => return None,
        },
    })
}
