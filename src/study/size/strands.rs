//! What lanes and interrupts cost: the states hold where each lane waits, and where each interrupt came.

use std::collections::BTreeSet;

use super::advice::{Advice, Remedy};
use super::census::Projection;
use super::readers::Role;
use super::subject::Subject;
use super::{Cost, Reader};
use crate::base::diagnostic::Span;
use crate::base::display::first_of;
use crate::model::{Interrupt, Model, Statement, StatementKind, Strand, VariableId};

impl Subject<'_> {
    /// Of each position that has several values in the states.
    pub(super) fn positions(&self) -> Vec<Cost> {
        let model = self.model;
        let lanes = model.lanes.iter().enumerate().filter_map(|(index, &position)| {
            let lane = self.parallels().find_map(|lanes| lanes.get(index))?;
            Some((position, format!("where lane {} waits", index + 1), Role::Lane, lane.span))
        });
        let interrupts = model.interrupts.iter();
        let interrupts = interrupts
            .map(|it| (it.position, format!("where {} came", model.flows[it.flow].name), Role::Interrupt, it.span));
        let cost = |(position, name, role, span): (VariableId, String, Role, Span)| Cost {
            name,
            line: self.line(span),
            values: self.census.width(position),
            collection: None,
            factor: self.census.states / self.states_without(&[position]),
            kept_by: vec![Reader { role, line: self.line(span), through: None }],
        };
        lanes.chain(interrupts).filter(|(position, ..)| self.census.width(*position) > 1).map(cost).collect()
    }

    fn parallels(&self) -> impl Iterator<Item = &[Statement]> {
        self.model.statements().filter_map(|statement| match &statement.kind {
            StatementKind::Parallel { lanes, .. } => Some(&lanes[..]),
            _ => None,
        })
    }

    /// The most urgent interrupts stay above the others, since it matters most that those come at any time.
    pub(super) fn fewer_priorities(&self) -> Option<Advice> {
        let model = self.model;
        let priorities = BTreeSet::from_iter(model.interrupts.iter().map(|it| it.priority));
        let (&lowest, &highest) = priorities.first().zip(priorities.last())?;
        // One that is meant to come during another must stay above it.
        let is_lowered = |it: &Interrupt| {
            lowest < it.priority
                && it.priority < highest
                && it.during.iter().all(|&it| model.interrupt_of(it).is_none())
        };
        let lowered: Vec<_> = model.interrupts.iter().filter(|it| is_lowered(it)).collect();
        let first = lowered.first()?;
        let change = |changed: &mut Model| {
            changed.interrupts.iter_mut().filter(|it| is_lowered(it)).for_each(|it| it.priority = lowest);
        };
        let states = match self.states_after(change) {
            None if !self.census.is_exact() => self.rough_states_after(change),
            states => states,
        }?;
        let names: Vec<_> = lowered.iter().map(|it| format!("`{}`", model.flows[it.flow].name)).collect();
        let text = format!(
            "Interrupts have {} priorities, and each can come inside all those below it. \
            So the states grow exponentially with the priorities. Give the priority {lowest} to {}. \
            Only the higher ones then come while another runs, and the figures change.",
            priorities.len(),
            first_of(&names, 6)
        );
        Some(self.advise(Remedy::FewerPriorities, &model.flows[first.flow].name, first.span, text, states))
    }

    /// Two lanes are left, so that there is still a race.
    pub(super) fn fewer_lanes(&self) -> Option<Advice> {
        let count = self.model.lanes.len();
        let [widest] = self.parallels().filter(|lanes| lanes.len() == count).collect::<Vec<_>>()[..] else {
            return None;
        };
        let last = widest.last().filter(|_| count > 2)?;
        let strand = Strand::Lane(count as u8);
        let own: Vec<_> = self.model.twins(strand).map(|(_, twin)| twin).chain([self.model.lanes[count - 1]]).collect();
        let states = self.census.count(&Projection::Apart(&own, &|node| self.machine.node(node).strand == strand));
        let text = format!(
            "The states combine the places of all {count} lanes. If {} side by side show the same races, leave this one out. \
            The figures change.",
            count - 1
        );
        Some(self.advise(Remedy::FewerLanes, &self.model.flows[last.included()?].name, last.span, text, states))
    }
}
