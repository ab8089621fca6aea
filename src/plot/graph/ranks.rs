//! The row of each node, and the edges of the main scenario.
//!
//! Invariant: an edge leads to a later row unless it closes a cycle.

use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;

use super::{Flow, NodeKind};

pub(super) struct Ranks {
    pub of_node: Vec<usize>,
    /// For each edge, whether it lies on the main scenario.
    pub is_main: Vec<bool>,
}

pub(super) fn ranks(flow: &Flow) -> Ranks {
    let is_end = |node: usize| flow.nodes[node].kind == NodeKind::End;
    // The earliest target in the source continues the scenario, but a way out comes after a way on.
    let mut edges: Vec<_> = (0..flow.edges.len()).collect();
    edges.sort_by_key(|&edge| (is_end(flow.edges[edge].to), flow.edges[edge].to));
    let mut leaving = vec![Vec::new(); flow.nodes.len()];
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<NodeIndex> = flow.nodes.iter().map(|_| graph.add_node(())).collect();
    for edge in edges {
        let from = flow.edges[edge].from;
        let to = flow.edges[edge].to;
        leaving[from].push((edge, to));
        // The search follows a node's edges in the order in which they were added.
        graph.add_edge(nodes[from], nodes[to], ());
    }

    let mut search = DfsPostOrder::empty(&graph);
    let mut finished = Vec::new();
    for &root in &nodes {
        search.move_to(root);
        while let Some(node) = search.next(&graph) {
            finished.push(node.index());
        }
    }
    // Only an edge that closes a cycle leads to a node that is finished later.
    let mut done = vec![false; nodes.len()];
    let mut can_end = vec![false; nodes.len()];
    for &node in &finished {
        leaving[node].retain(|&(_, to)| done[to]);
        can_end[node] = is_end(node) || leaving[node].iter().any(|&(_, to)| can_end[to]);
        done[node] = true;
    }
    let mut of_node = vec![0; nodes.len()];
    for &node in finished.iter().rev() {
        for &(_, to) in &leaving[node] {
            of_node[to] = of_node[to].max(of_node[node] + 1);
        }
    }

    // From the start, the main scenario takes the first edge after which the flow can still end.
    let mut is_main = vec![false; flow.edges.len()];
    let mut node = 0;
    while let Some(&(edge, to)) = leaving.get(node).and_then(|edges| edges.iter().min_by_key(|(_, to)| !can_end[*to])) {
        is_main[edge] = true;
        node = to;
    }
    Ranks { of_node, is_main }
}
