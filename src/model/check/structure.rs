//! Checks on the shape of flows: where they can go, whom they include, and how their weights add up.

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Walker};

use super::{Checker, weights};
use crate::base::diagnostic::{Diagnostic, Lint, Span};
use crate::base::ids::TiVec;
use crate::model::{FlowId, Leave, Model};
use crate::syntax::{self, Name, StatementKind as Written};

/// Whether the flow can run past the end of a block.
pub(super) fn falls_through(block: &[syntax::Statement]) -> bool {
    // What follows a jump can be reached again only by a `goto` to it.
    let is_target =
        |statement: &syntax::Statement| statement.number.is_some() || matches!(statement.kind, Written::State(_));
    let mut reached = true;
    for statement in block {
        reached = (reached || is_target(statement)) && finishes(statement);
    }
    reached
}

/// Whether the flow can go on to the next statement.
fn finishes(statement: &syntax::Statement) -> bool {
    match &statement.kind {
        Written::Goto(_) | Written::Leave(_) | Written::Invalid => false,
        Written::Repeat(body) => breaks(body),
        Written::If { .. } | Written::Either(_) | Written::Vary { .. } => {
            statement.blocks().into_iter().any(|block| falls_through(block))
        }
        _ => true,
    }
}

/// Whether a `break` leaves the loop whose body this is.
fn breaks(block: &syntax::Block) -> bool {
    block.iter().any(|statement| match statement.kind {
        Written::Leave(Leave::Break) => true,
        Written::Repeat(_) => false,
        _ => statement.blocks().into_iter().any(breaks),
    })
}

impl Model {
    /// An edge for each use case that a flow includes, with the first line that does.
    fn inclusions(&self) -> DiGraphMap<FlowId, Span> {
        let mut graph = DiGraphMap::new();
        for (id, flow) in self.flows.iter_enumerated() {
            graph.add_node(id);
            for statement in flow.statements() {
                if let Some(included) = statement.included()
                    && !graph.contains_edge(id, included)
                {
                    graph.add_edge(id, included, statement.span);
                }
            }
        }
        graph
    }

    /// A flow, and the use cases that it includes, directly or not.
    pub fn included(&self, flow: FlowId) -> Vec<FlowId> {
        self.includer()(flow)
    }

    /// [`Self::included`], for many flows.
    pub fn includer(&self) -> impl Fn(FlowId) -> Vec<FlowId> + use<> {
        let graph = self.inclusions();
        move |flow| Dfs::new(&graph, flow).iter(&graph).collect()
    }
}

impl Checker<'_> {
    /// `guarded` tells for each flow whether it has a precondition.
    pub(super) fn check_shape(&mut self, flow: &syntax::Flow, guarded: &TiVec<FlowId, bool>) {
        let bodies = flow.extensions.iter().map(|extension| &extension.branch.body).chain([&flow.body]);
        for block in bodies.chain(flow.statements().flat_map(syntax::Statement::blocks)) {
            self.check_fallthrough(block);
        }
        for statement in flow.statements() {
            let Written::Either(branches) = &statement.kind else { continue };
            let shares = weights::percentages(
                branches.iter().map(|branch| branch.weight.as_ref().filter(|_| branch.guard.is_none())),
            );
            let Some(total) = shares.and_then(weights::misses_whole) else { continue };
            let has_precondition = |branch: &syntax::Branch| {
                let first = branch.body.iter().find(|statement| !statement.is_annotation());
                let Some(Written::Do(name, _) | Written::Try(name, _)) = first.map(|first| &first.kind) else {
                    return false;
                };
                self.use_cases.get(&name.text).is_some_and(|flow| guarded[flow])
            };
            let message = format!("the weights of this `either` total {total}, not 100%");
            // A precondition guards its branch, so such weights may be meant.
            let found = if branches.iter().any(has_precondition) {
                Diagnostic::warning(Lint::WeightsTotal, statement.span, message)
            } else {
                Diagnostic::error(statement.span, message)
            };
            let help = if branches.len() == 1 {
                "for something optional, write `maybe`"
            } else {
                "correct them, or leave one out so that its branch takes the rest"
            };
            self.report(found.help(help));
        }
    }

    fn check_fallthrough(&mut self, block: &syntax::Block) {
        let mut current = None;
        for (index, statement) in block.iter().enumerate() {
            let Written::State(next) = &statement.kind else { continue };
            if let Some(Name { text: current, .. }) = current.replace(next)
                && let choice @ syntax::Statement { kind: Written::Either(_) | Written::Maybe(_), .. } =
                    &block[index - 1]
                && finishes(choice)
            {
                let open = if let Written::Either(branches) = &choice.kind {
                    branches.iter().find(|branch| falls_through(&branch.body))
                } else {
                    None
                };
                let warning = Diagnostic::warning(
                    Lint::Fallthrough,
                    statement.span,
                    format!("the flow falls from state `{current}` into `{}`", next.text),
                );
                let help = format!(
                    "end each branch with a `goto`, or write `goto {}` before this line if that is meant",
                    next.text
                );
                self.report(
                    warning
                        .related(open.map_or(choice.span, |branch| branch.span), "this can end without a `goto`")
                        .help(help),
                );
            }
        }
    }

    pub(super) fn check_recursion(&mut self) {
        let graph = self.model.inclusions();
        for group in kosaraju_scc(&graph) {
            let inside =
                group.iter().flat_map(|&flow| graph.edges(flow)).filter(|(_, included, _)| group.contains(included));
            let Some((flow, included, &span)) = inside.max_by_key(|(_, _, span)| **span) else { continue };
            let way_back =
                astar(&graph, included, |reached| reached == flow, |_| 1, |_| 0).map_or(vec![], |(_, path)| path);
            let circle: Vec<&str> =
                [flow].iter().chain(&way_back).map(|&flow| self.model.flows[flow].name.as_str()).collect();
            let error =
                Diagnostic::error(span, format!("use case `{}` includes itself", circle[0])).label(circle.join(" → "));
            self.report(error.help("to do something again, use `repeat` or `goto`"));
        }
    }

    pub(super) fn check_entry(&mut self, has_session: bool) {
        let start = Span::default();
        let model = &self.model;
        let ordinary = model.flows.iter_enumerated().filter(|(id, _)| model.interrupt_of(*id).is_none());
        let ordinary: Vec<_> = ordinary.map(|(_, flow)| flow).collect();
        let error = match &ordinary[..] {
            _ if !self.document.errors.is_empty() => return,
            [] if let Some(first) = model.interrupts.first() => {
                Diagnostic::error(first.span, "this model has nothing to interrupt")
                    .help("add a `session`, or a use case without `interrupts:`")
            }
            [] if self.document.sources.text(0).trim().is_empty() => {
                Diagnostic::general(format!("`{}` is empty", self.document.sources.name(0)))
                    .help("a model needs an `actor`, and a `use case` or a `session` with steps")
            }
            [] => Diagnostic::error(start, "this model has no use case and no session")
                .help("add a `use case` or a `session` with steps"),
            [_, second, ..] if !has_session => {
                Diagnostic::error(second.span, "this model has several use cases and no session")
                    .help("add a `session` that says with `do` how one use runs them")
            }
            [first, ..] if self.model.steps.is_empty() && self.diagnostics.is_empty() => {
                Diagnostic::error(first.span, "this model has no step").help("add one, written `Actor: text`")
            }
            _ => return,
        };
        self.report(error);
    }
}
