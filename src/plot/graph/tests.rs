//! The promises of the layout, on seeded random flows.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::plot::canvas::between;
use crate::plot::tests::check;

fn flow(nodes: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Flow {
    let node =
        |i: usize| Node { kind: NodeKind::Stimulus, label: format!("User: step {i}"), visits: 1.0, interval: None };
    let edge = |(from, to)| Edge { from, to, probability: 0.5, interval: None, label: String::new() };
    Flow {
        name: "Flow".into(),
        interrupts: None,
        nodes: (0..nodes).map(node).collect(),
        edges: edges.into_iter().map(edge).collect(),
    }
}

/// Has self-loops, parallel edges and nodes that nothing reaches.
fn random_flow(seed: u64, nodes: usize, edges: usize) -> Flow {
    use NodeKind::*;
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut flow = flow(nodes, (0..edges).map(|_| (random.random_range(0..nodes), random.random_range(0..nodes))));
    for node in &mut flow.nodes {
        node.kind = [Start, Stimulus, Observation, State, Call, End][random.random_range(0..6)];
        node.label = "User: step ".repeat(random.random_range(0..6));
    }
    for edge in &mut flow.edges {
        edge.probability = [1.0, 1.0, 0.25][random.random_range(0..3)];
        edge.label = "why ".repeat(random.random_range(0..12usize).saturating_sub(6));
    }
    flow
}

fn boxes(panel: &Panel) -> Vec<Rect> {
    panel.layout.nodes.iter().chain(panel.layout.labels.iter().flatten()).copied().collect()
}

fn assert_apart(boxes: &[Rect], seed: u64) {
    for (i, a) in boxes.iter().enumerate() {
        assert!(boxes[..i].iter().all(|b| !a.grown(2.0).overlaps(*b)), "seed {seed}: {a:?} meets another box");
    }
}

#[test]
fn boxes_are_apart_and_edges_pass_clear_of_them() {
    for seed in 0..40 {
        let flow = random_flow(seed, 1 + seed as usize / 2, seed as usize);
        let panel = Panel::new(&flow);
        let boxes = boxes(&panel);
        assert_apart(&boxes, seed);
        let bounds = Rect::new((0.0, 0.0), panel.layout.width, panel.layout.height).grown(0.01);
        assert!(boxes.iter().all(|area| bounds.contains(*area)), "seed {seed}");
        for pair in panel.layout.curves.iter().flat_map(|curve| curve.points.windows(2)) {
            for step in 0..=40 {
                let point = Rect::around(between(pair[0], pair[1], f64::from(step) / 40.0), 0.0, 0.0);
                assert!(bounds.contains(point), "seed {seed}: an edge leaves the panel at {point:?}");
                assert!(!boxes.iter().any(|area| area.grown(-0.01).overlaps(point)), "seed {seed}: {point:?}");
            }
        }
    }
}

#[test]
fn the_curves_lead_from_each_node_to_its_successors_and_no_others() {
    let near = |a: (f64, f64), b: (f64, f64)| (a.0 - b.0).abs() < 0.01 && (a.1 - b.1).abs() < 0.01;
    for seed in 0..20 {
        let flow = random_flow(seed, 10, 18);
        let layout = Panel::new(&flow).layout;
        for (from, area) in layout.nodes.iter().enumerate() {
            let mut reached = Vec::new();
            let mut open = vec![(area.centre().0, area.bottom)];
            while let Some(point) = open.pop() {
                let entrance = |node: &Rect| (node.centre().0, node.top - layout::ARROW + 1.0);
                reached.extend(layout.nodes.iter().position(|node| near(entrance(node), point)));
                let label = layout.labels.iter().flatten().find(|label| near((label.centre().0, label.top), point));
                let point = label.map_or(point, |label| (point.0, label.bottom));
                let onward = layout.curves.iter().filter(|curve| near(curve.points[0], point));
                open.extend(onward.filter_map(|curve| curve.points.last()));
            }
            let mut expected: Vec<_> = flow.edges.iter().filter(|edge| edge.from == from).map(|edge| edge.to).collect();
            expected.sort_unstable();
            reached.sort_unstable();
            assert_eq!(reached, expected, "seed {seed}, node {from}");
        }
    }
}

#[test]
fn the_main_scenario_runs_straight_down() {
    // Steps 0 to 4, with a retry (5), a detour (6, 7), a short cut and a self-loop, listed before the main edges.
    let branches = [(2, 5), (5, 1), (1, 6), (6, 7), (7, 3), (0, 4), (3, 3)];
    let flow = flow(8, branches.into_iter().chain((0..4).map(|i| (i, i + 1))));
    for pair in Panel::new(&flow).layout.nodes[..5].windows(2) {
        assert!((pair[0].centre().0 - pair[1].centre().0).abs() < 1e-6 && pair[0].bottom < pair[1].top, "{pair:?}");
    }
}

#[test]
fn a_tree_is_drawn_without_crossings() {
    let edges = [(0, 1), (0, 2), (0, 3), (3, 4), (2, 5), (1, 6), (3, 7), (2, 8), (1, 9)];
    let flow = flow(10, edges);
    let nodes = Panel::new(&flow).layout.nodes;
    let left_of = |a: usize, b: usize| nodes[a].left < nodes[b].left;
    for (a, child_of_a) in &edges[3..] {
        for (b, child_of_b) in edges[3..].iter().filter(|(b, _)| a != b) {
            assert_eq!(left_of(*a, *b), left_of(*child_of_a, *child_of_b));
        }
    }
}

#[test]
fn a_large_flow_is_laid_out() {
    assert_apart(&boxes(&Panel::new(&random_flow(1, 300, 1500))), 1);
}

#[test]
fn panels_share_a_page_the_same_way_each_time() {
    let flows = (0..6).map(|seed| random_flow(seed, 2 + 2 * seed as usize, 3 * seed as usize)).collect();
    let graph = FlowGraph { title: "Flows".into(), flows, notes: vec![] };
    assert_eq!(check(flow_graph(&graph)), check(flow_graph(&graph)));
}

#[test]
fn a_graph_that_cannot_be_drawn_is_refused_with_the_reason() {
    for (flow, message) in [
        (flow(601, []), "the flow graph has 601 nodes, and at most 600 can be drawn"),
        (flow(2, vec![(0, 1); 3001]), "the flow graph has 3,001 edges, and at most 3,000 can be drawn"),
        (flow(2, [(0, 2)]), "an edge of `Flow` ends at node 2, which does not exist"),
    ] {
        let graph = FlowGraph { title: String::new(), flows: vec![flow], notes: vec![] };
        assert_eq!(flow_graph(&graph).unwrap_err().to_string(), message);
    }
}
