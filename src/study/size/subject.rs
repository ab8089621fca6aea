//! The one case whose size is explained.

use std::collections::HashSet;
use std::sync::Arc;

use serde::Serialize;

use super::census::{Census, Projection};
use super::readers::Readers;
use crate::base::diagnostic::{Sources, Span};
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Machine, Mark, NodeId};
use crate::model::{FlowId, Model, Tally, VariableId};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Line {
    pub file: String,
    pub line: usize,
}

impl Line {
    pub fn new(sources: &Sources, span: Span) -> Line {
        Line { file: sources.name(span.file).into(), line: sources.line(span) }
    }

    /// `line 7` if it is in this file, and else `other.usage:7`.
    pub fn seen_from(&self, file: &str) -> String {
        if self.file == file { format!("line {}", self.line) } else { format!("{}:{}", self.file, self.line) }
    }
}

pub(super) struct Subject<'s> {
    pub model: &'s Model,
    pub sources: &'s Sources,
    /// Sliced, as the chain is.
    pub machine: &'s Machine,
    pub readers: Readers<'s>,
    pub tally: &'s Tally<'s>,
    pub census: Census<'s>,
    /// What its uses pass, if its chain fits.
    pub reached: HashSet<Mark>,
    pub job: &'s Job,
}

impl Subject<'_> {
    pub(super) fn line(&self, span: Span) -> Line {
        Line::new(self.sources, span)
    }

    pub(super) fn name(&self, variable: VariableId) -> String {
        self.tally.name(variable)
    }

    /// The flow in whose text a place is, if it is in one.
    pub(super) fn flow_at(&self, span: Span) -> Option<FlowId> {
        let flows = self.model.flows.iter_enumerated();
        let before = flows.filter(|(_, flow)| flow.span.file == span.file && flow.span.start <= span.start);
        before.max_by_key(|(_, flow)| flow.span).map(|(id, _)| id)
    }

    pub(super) fn flow_of(&self, node: NodeId) -> Option<FlowId> {
        self.flow_at(self.machine.node(node).span)
    }

    pub(super) fn states_without(&self, variables: &[VariableId]) -> f64 {
        self.census.count(&Projection::Without(variables, &|_| true))
    }

    /// The states of the model after a change, unless it then has an error, or a part that no use reaches any more.
    pub(super) fn states_after(&self, change: impl FnOnce(&mut Model)) -> Option<f64> {
        let (chain, findings) = Chain::build(&self.changed(change)?, self.job).ok()?;
        self.reached.is_subset(&findings.reached).then_some(chain.states() as f64 + 1.0)
    }

    /// Likewise from random uses, where the changed model may not fit either.
    pub(super) fn rough_states_after(&self, change: impl FnOnce(&mut Model)) -> Option<f64> {
        Some(Census::of_uses(&self.changed(change)?, self.tally, self.job).ok()?.0.states)
    }

    fn changed(&self, change: impl FnOnce(&mut Model)) -> Option<Machine> {
        let mut model = self.model.clone();
        change(&mut model);
        Machine::new(Arc::new(model), self.machine.binding.clone()).ok()
    }
}
