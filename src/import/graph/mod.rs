//! State machines: GraphWalker's models, TML and tables. Each is read into a [`Graph`], which one writer makes a flow.

mod constraints;
pub(super) mod elements;
mod ending;
mod explore;
pub(super) mod graphml;
pub(super) mod json;
mod script;
pub(super) mod table;
mod table_rows;
pub(super) mod tml;
mod tml_syntax;
mod variables;
pub(super) mod walker;
mod weights;
mod write;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::model_text::Block;
use super::{Outcome, Reading};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use script::{Action, Expr};

/// The actor of a step for which the input names none.
const USER: &str = "User";

#[derive(Default)]
struct Graph {
    nodes: Vec<Node>,
    /// It leads to the first node.
    entry: Arc,
}

#[derive(Default)]
struct Node {
    name: String,
    /// The model that it belongs to, where there are several.
    owner: Option<String>,
    visit: Visit,
    /// To shared states. Staying, and taking one of the arcs, is as likely as each of them.
    jumps: Vec<Arc>,
    arcs: Vec<Arc>,
    /// Whether a jump leads here.
    shared: bool,
}

#[derive(Default)]
struct Arc {
    weight: Option<f64>,
    /// The param that holds the weight, if profiles differ in it.
    param: Option<String>,
    guard: Option<Expr>,
    visit: Visit,
    /// Statements between the step and the jump to the target.
    extra: Block,
    target: usize,
}

/// A step in the input's own words.
#[derive(Clone, PartialEq, Eq, Hash)]
struct RawStep {
    /// Such as `System to Bank`.
    actor: String,
    text: String,
}

/// What happens on entering a node or an arc.
#[derive(Clone, Default)]
struct Visit {
    step: Option<RawStep>,
    actions: Vec<Action>,
    covers: Vec<String>,
}

impl Visit {
    fn new(actor: &str, text: &str) -> Visit {
        let has_text = !super::names::text(text).is_empty();
        Visit { step: has_text.then(|| RawStep { actor: actor.into(), text: text.into() }), ..Visit::default() }
    }

    fn is_silent(&self) -> bool {
        self.step.is_none()
    }
}

impl Node {
    fn is_end(&self) -> bool {
        self.arcs.is_empty() && self.jumps.is_empty()
    }
}

impl Graph {
    fn of(names: impl IntoIterator<Item = String>) -> Graph {
        Graph { nodes: names.into_iter().map(|name| Node { name, ..Node::default() }).collect(), entry: Arc::default() }
    }

    fn arcs_mut(&mut self) -> impl Iterator<Item = &mut Arc> {
        self.nodes.iter_mut().flat_map(|node| node.arcs.iter_mut().chain(&mut node.jumps)).chain([&mut self.entry])
    }

    fn arcs(&self) -> impl Iterator<Item = &Arc> {
        self.nodes.iter().flat_map(|node| node.arcs.iter().chain(&node.jumps)).chain([&self.entry])
    }

    /// The nodes that an option names.
    fn find(&self, name: &str, option: &str) -> Outcome<Vec<usize>> {
        let found: Vec<_> = (0..self.nodes.len()).filter(|&node| self.nodes[node].name == name).collect();
        if found.is_empty() {
            let known: IndexSet<_> = self.nodes.iter().map(|node| &*node.name).collect();
            let some: Vec<_> = known.iter().take(8).map(|name| format!("`{name}`")).collect();
            let error = Diagnostic::general(format!("there is no state `{name}` ({option})"));
            return Err(error.suggest(name, known.iter().copied(), format!("name one such as {}", list(some, "or"))));
        }
        Ok(found)
    }

    /// Whether a use has taken a step when it first leaves its first node.
    fn has_step_before_choice(&self) -> bool {
        !self.entry.visit.is_silent() || !self.nodes[self.entry.target].visit.is_silent()
    }

    /// Gives a step to each arc on a cycle that has none, since a use may not go round in silence.
    fn name_silent_cycles(&mut self, reading: &mut Reading) {
        let mut silent = DiGraphMap::<usize, ()>::new();
        for (from, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.visit.is_silent()) {
            let arcs = node.arcs.iter().chain(&node.jumps).filter(|arc| arc.visit.is_silent());
            silent.extend(arcs.map(|arc| (from, arc.target)));
        }
        let mut component = vec![usize::MAX; self.nodes.len()];
        for (index, members) in kosaraju_scc(&silent).into_iter().enumerate() {
            for node in members {
                component[node] = index;
            }
        }
        let names: Vec<_> = self.nodes.iter().map(|node| node.name.clone()).collect();
        for (from, node) in self.nodes.iter_mut().enumerate().filter(|(_, node)| node.visit.is_silent()) {
            for arc in &mut node.arcs {
                if arc.visit.is_silent() && component[arc.target] == component[from] {
                    let text = transition_text(&names[from], &names[arc.target]);
                    arc.visit.step = Some(RawStep { actor: USER.into(), text });
                    reading.decide(
                        "unnamed arcs that form a circle are given steps, since a use may not go round without one",
                    );
                }
            }
        }
    }
}

/// The text of a step that is known only by its two states.
fn transition_text(from: &str, to: &str) -> String {
    format!("goes from {from} to {to}")
}
