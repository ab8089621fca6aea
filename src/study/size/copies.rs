//! The flows that the states hold several times: once for each profile, and for each place that includes them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::advice::{Advice, Remedy};
use super::census::Projection;
use super::subject::{Line, Subject};
use crate::base::display::{count, shell_word};
use crate::machine::{NodeId, Op};
use crate::model::{FlowId, Strand};

/// The use cases whose copies are counted.
const MOST_FLOWS: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct Copies {
    /// There is none for the profiles, which each copy the whole.
    pub use_case: Option<String>,
    #[serde(flatten)]
    pub line: Line,
    pub copies: usize,
    pub factor: f64,
}

#[derive(Default)]
struct Copied {
    /// The most nodes of one line. A step's count is the surer, since one line can be several choices.
    most: (bool, usize),
    /// For each node, the first of its copies.
    merged: FxHashMap<NodeId, NodeId>,
}

impl Subject<'_> {
    pub(super) fn profiles(&self) -> Option<(Copies, Advice)> {
        let profiles = &self.machine.bound_profiles;
        let states_of = |index| self.census.states_at(|node| self.machine.node(node).bound_profile as usize == index);
        let sizes = (0..profiles.len()).filter(|_| profiles.len() > 1).map(|index| (index, states_of(index)));
        let (largest, states) = sizes.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let profile = &self.model.profiles[profiles[largest].profile?];
        let span = profile.settings.first().map_or(self.model.flows[self.model.entry].span, |it| it.value.span);
        let text = format!(
            "Each of the {} profiles has its own copy of every state. Take one at a time, as with `--profile {}`.",
            count(profiles.len() as u64),
            shell_word(&profile.name)
        );
        let factor = self.census.states / (states + 1.0);
        let copies = Copies { use_case: None, line: self.line(span), copies: profiles.len(), factor };
        Some((copies, self.advise(Remedy::OneProfile, &profile.name, span, text, states + 1.0)))
    }

    pub(super) fn inclusions(&self) -> Vec<(Copies, Advice)> {
        let mut alike = BTreeMap::<_, Vec<NodeId>>::new();
        for id in self.census.nodes() {
            let node = self.machine.node(id);
            let (is_step, lane, last_branch) = match &node.op {
                Op::Step(step) => (true, step.attributes.lane, None),
                Op::Choose(choose) if !self.model.interrupts.is_empty() => {
                    (false, 0, choose.branches.last().map(|it| it.0))
                }
                _ => (false, 0, None),
            };
            // No other way to include a use case would spare its copies for lanes and interrupts.
            if !matches!(node.strand, Strand::Interrupt(_)) {
                alike
                    .entry((node.bound_profile, node.span, is_step, (node.strand, lane, last_branch)))
                    .or_default()
                    .push(id);
            }
        }
        let mut flows = BTreeMap::<FlowId, Copied>::new();
        for ((_, span, is_step, _), nodes) in alike.into_iter().filter(|(_, nodes)| nodes.len() > 1) {
            let Some(flow) = self.flow_at(span).filter(|&flow| flow != self.model.entry) else { continue };
            let copied = flows.entry(flow).or_default();
            copied.most = copied.most.max((is_step, nodes.len()));
            copied.merged.extend(nodes.iter().map(|&node| (node, nodes[0])));
        }
        let mut flows: Vec<_> = flows.into_iter().collect();
        // A choice does not tell the first lane from the main flow.
        flows.retain(|(_, copied)| copied.most.0 || self.model.lanes.is_empty());
        flows.sort_by_key(|(_, copied)| std::cmp::Reverse(copied.merged.len()));
        let largest = flows.iter().take(MOST_FLOWS);
        largest.map(|(flow, copied)| self.inclusion(*flow, copied.most.1, &copied.merged)).collect()
    }

    fn inclusion(&self, flow: FlowId, copies: usize, merged: &FxHashMap<NodeId, NodeId>) -> (Copies, Advice) {
        let flow = &self.model.flows[flow];
        let states = self.census.count(&Projection::Merged(merged));
        let text = format!(
            "`{}` is in the states {} times, once for each way that a use goes on after it. \
            Include it from one place: after the `end` of the branches that share it, or in a `repeat`.",
            flow.name,
            count(copies as u64)
        );
        let factor = self.census.states / states;
        let found = Copies { use_case: Some(flow.name.clone()), line: self.line(flow.span), copies, factor };
        (found, self.advise(Remedy::OneInclusion, &flow.name, flow.span, text, states))
    }
}
