//! Every way on from a state.
//!
//! A state is a choice or a step, with its live data. A leg from it takes at most one step and ends at the next
//! state. It takes none where it comes to a choice at which paths can merge: making that a state is what keeps
//! the paths between two steps from being listed.

use super::{Chances, Choose, Data, Label, Machine, Mark, NodeId, Op, StepOp};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;

/// How many choices one leg may pass.
const MAX_DEPTH: usize = 32;

/// One way from a state to the next.
pub struct Successor<'e> {
    pub probability: f64,
    /// What it passes, its step too.
    pub marks: &'e [Mark],
    pub label: Option<&'e Label>,
    /// Where it ends, unless that is the end of the use.
    pub target: Option<(NodeId, &'e Data)>,
}

/// Is shown the legs of a state, in an order that never changes.
pub trait Visit {
    fn successor(&mut self, successor: Successor);

    /// An error of the model, with the marks and the values that lead to it.
    fn fault(&mut self, error: Diagnostic, marks: &[Mark], label: Option<&Label>);

    /// A choice is about to be taken each way.
    fn choice(&mut self, _choose: &Choose, _chances: &[f64]) {}
}

pub struct Expander<'m> {
    machine: &'m Machine,
    data: Data,
    marks: Vec<Mark>,
    label: Label,
    max_values: u128,
    /// Set when a draw has too many values to be expanded.
    pub refusal: Option<Diagnostic>,
}

impl<'m> Expander<'m> {
    /// A step may draw `max_values` combinations at most.
    pub fn new(machine: &'m Machine, max_values: usize) -> Self {
        let data = machine.blank().journalled();
        Expander {
            machine,
            data,
            marks: Vec::new(),
            label: Label::default(),
            max_values: max_values as u128,
            refusal: None,
        }
    }

    pub fn expand(&mut self, key: &[u64], visit: &mut impl Visit) {
        let node = self.machine.unpack(key, &mut self.data);
        self.marks.clear();
        match &self.machine.node(node).op {
            Op::Choose(choose) => self.choose(node, choose, 1.0, 0, visit),
            _ => self.go(node, 1.0, 0, visit),
        }
        self.data.roll_back(0);
    }

    fn go(&mut self, from: NodeId, probability: f64, depth: usize, visit: &mut impl Visit) {
        let machine = self.machine;
        let node = match machine.settle(from, &mut self.data, &mut self.marks) {
            Ok(node) => node,
            Err(error) => return visit.fault(error, &self.marks, None),
        };
        let target = match &machine.node(node).op {
            Op::Choose(choose) if choose.nested && depth < MAX_DEPTH => {
                return self.choose(node, choose, probability, depth + 1, visit);
            }
            Op::Choose(_) => Some((node, &self.data)),
            Op::Step(step) => {
                self.label.step = step.kind;
                self.label.values.clear();
                return match machine.admit(node, step, &self.data) {
                    Ok(()) => self.step(node, step, probability, 1, visit),
                    Err(error) => visit.fault(error, &self.marks, None),
                };
            }
            _ => None,
        };
        visit.successor(Successor { probability, marks: &self.marks, label: None, target });
    }

    fn choose(&mut self, node: NodeId, choose: &Choose, probability: f64, depth: usize, visit: &mut impl Visit) {
        let mut chances = Chances::new();
        if let Err(error) = self.machine.chances(node, choose, &self.data, &mut chances) {
            return visit.fault(error, &self.marks, None);
        }
        visit.choice(choose, &chances);
        let (marks, checkpoint) = (self.marks.len(), self.data.checkpoint());
        for (&(mark, next), &chance) in choose.branches.iter().zip(&chances).filter(|(_, chance)| **chance > 0.0) {
            self.marks.push(mark);
            self.go(next, probability * chance, depth, visit);
            self.marks.truncate(marks);
            self.data.roll_back(checkpoint);
        }
    }

    /// Takes the step from its first placeholder that has no value yet. Those before make `combinations`.
    fn step(&mut self, node: NodeId, step: &StepOp, probability: f64, combinations: u128, visit: &mut impl Visit) {
        let (machine, index) = (self.machine, self.label.values.len());
        let Some(placeholder) = step.placeholders.get(index) else {
            self.marks.push(Mark::Step(step.kind));
            return match machine.settle(step.next, &mut self.data, &mut self.marks) {
                Ok(next) => {
                    let target = (!matches!(machine.node(next).op, Op::End)).then_some((next, &self.data));
                    visit.successor(Successor { probability, marks: &self.marks, label: Some(&self.label), target });
                }
                Err(error) => visit.fault(error, &self.marks, Some(&self.label)),
            };
        };
        let offer = match machine.offer(node, placeholder, &self.data) {
            Ok(offer) => offer,
            Err(error) => return visit.fault(error, &self.marks, Some(&self.label)),
        };
        let combinations = combinations * offer.count();
        if combinations > self.max_values {
            let [found, limit] = [combinations, self.max_values].map(|n| count(n.try_into().unwrap_or(u64::MAX)));
            let error = Diagnostic::error(
                placeholder.span,
                format!("this step draws {found} different values, over the limit of {limit} (--max-states)"),
            );
            let help = "each number of a range is a partition of its own; draw from a pool with `uniform(low, high)`, which is one";
            self.refusal.get_or_insert(error.help(help));
        }
        let (marks, checkpoint) = (self.marks.len(), self.data.checkpoint());
        for option in 0..offer.count() as u64 {
            if self.refusal.is_some() {
                return;
            }
            let (value, chance) = offer.get(option);
            self.data.draw(placeholder, &value);
            self.label.values.push(value);
            self.step(node, step, probability * chance, combinations, visit);
            self.label.values.truncate(index);
            self.marks.truncate(marks);
            self.data.roll_back(checkpoint);
        }
    }
}
