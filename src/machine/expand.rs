//! Every way on from a state.
//!
//! A state is a choice or a step, with its live data. The way to a successor takes at most one step.
//! It takes none where it comes to a choice at which paths can merge: making that a state is what keeps
//! the paths between two steps from being listed.

use super::{Chances, Choose, Data, Datum, Label, Machine, Mark, NodeId, Op, Packing, StepOp, Value};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::model::Source;

/// How many choices the way to one successor may pass.
const MAX_DEPTH: usize = 32;

/// One way from a state to the next.
pub struct Successor<'e> {
    pub probability: f64,
    /// What it passes, its step too.
    pub marks: &'e [Mark],
    pub label: Option<&'e Label>,
    /// Of the draws that its label leaves out, in nats.
    pub entropy: f64,
    /// Where it ends, unless that is the end of the use.
    pub target: Option<NodeId>,
    pub data: &'e Data,
}

/// Is shown the successors of a state, in an order that never changes.
pub trait Visit {
    fn successor(&mut self, successor: Successor);

    /// An error of the model, with the marks and the values that lead to it.
    fn fault(&mut self, error: Diagnostic, marks: &[Mark], label: Option<&Label>);

    /// A choice is about to be taken each way.
    fn choice(&mut self, _choose: &Choose, _chances: &[f64]) {}

    /// A step is about to be taken, with this data.
    fn step(&mut self, _data: &Data) {}
}

/// It has cache lines of its own, since another core works beside the one that writes it.
#[repr(align(128))]
pub struct Expander<'m> {
    machine: &'m Machine,
    packing: &'m Packing,
    data: Data,
    marks: Vec<Mark>,
    label: Label,
    max_values: u128,
    /// Set when a draw has too many values to be expanded.
    pub refusal: Option<Diagnostic>,
}

impl<'m> Expander<'m> {
    /// It expands states that `packing` wrote. A step may draw `max_values` combinations at most.
    pub fn new(machine: &'m Machine, packing: &'m Packing, max_values: usize) -> Self {
        let data = machine.blank().with_undo_log();
        Expander {
            machine,
            packing,
            data,
            marks: Vec::new(),
            label: Label::default(),
            max_values: max_values as u128,
            refusal: None,
        }
    }

    pub fn expand(&mut self, key: &[u64], visit: &mut impl Visit) {
        let node = self.packing.unpack(key, &mut self.data);
        self.marks.clear();
        match &self.machine.node(node).op {
            Op::Choose(choose) => self.choose(node, choose, 1.0, 0, visit),
            _ => self.follow(node, 1.0, 0, visit),
        }
        self.data.roll_back(0);
    }

    fn follow(&mut self, from: NodeId, probability: f64, depth: usize, visit: &mut impl Visit) {
        let machine = self.machine;
        let node = match machine.settle(from, &mut self.data, &mut self.marks) {
            Ok(node) => node,
            Err(error) => return visit.fault(error, &self.marks, None),
        };
        let target = match &machine.node(node).op {
            Op::Choose(choose) if choose.nested && depth < MAX_DEPTH => {
                return self.choose(node, choose, probability, depth + 1, visit);
            }
            Op::Choose(_) => Some(node),
            Op::Step(step) => {
                visit.step(&self.data);
                (self.label.step, self.label.lane) = (step.kind, step.label_lane);
                self.label.values.clear();
                return match machine.check_before_step(node, step, &self.data) {
                    Ok(()) => self.step(node, step, probability, 1, visit),
                    Err(error) => visit.fault(error, &self.marks, None),
                };
            }
            _ => None,
        };
        visit.successor(Successor {
            probability,
            marks: &self.marks,
            label: None,
            entropy: 0.0,
            target,
            data: &self.data,
        });
    }

    fn choose(&mut self, node: NodeId, choose: &Choose, probability: f64, depth: usize, visit: &mut impl Visit) {
        let mut worked_out = Chances::new();
        let chances = match choose.weights.constant() {
            Some(chances) => chances,
            None => match self.machine.chances(node, choose, &self.data, &mut worked_out) {
                Ok(()) => &worked_out[..],
                Err(error) => return visit.fault(error, &self.marks, None),
            },
        };
        visit.choice(choose, chances);
        let marks = self.marks.len();
        let checkpoint = self.data.checkpoint();
        for (&(mark, next), &chance) in choose.branches.iter().zip(chances).filter(|(_, chance)| **chance > 0.0) {
            self.marks.push(mark);
            self.follow(next, probability * chance, depth, visit);
            self.marks.truncate(marks);
            self.data.roll_back(checkpoint);
        }
    }

    /// Takes the step from its first placeholder that has no value yet. Those before make `combinations`.
    fn step(&mut self, node: NodeId, step: &StepOp, probability: f64, combinations: u128, visit: &mut impl Visit) {
        let machine = self.machine;
        let wildcards =
            step.placeholders[self.label.values.len()..].iter().take_while(|one| matches!(one.source, Source::Any));
        self.label.values.extend(wildcards.map(|_| Value::Any));
        let index = self.label.values.len();
        let Some(placeholder) = step.placeholders.get(index) else {
            self.marks.push(Mark::Step(step.kind));
            return match machine.settle(step.next, &mut self.data, &mut self.marks) {
                Ok(next) => {
                    let target = if matches!(machine.node(next).op, Op::End) { None } else { Some(next) };
                    let entropy = step.left_out.iter().fold(0.0, |sum, left_out| sum + left_out.entropy);
                    visit.successor(Successor {
                        probability,
                        marks: &self.marks,
                        label: Some(&self.label),
                        entropy,
                        target,
                        data: &self.data,
                    });
                }
                Err(error) => visit.fault(error, &self.marks, Some(&self.label)),
            };
        };
        let offer = match machine.offer(node, placeholder, &self.data) {
            Ok(offer) => offer,
            Err(error) => return visit.fault(error, &self.marks, Some(&self.label)),
        };
        let combinations = combinations * offer.count();
        if combinations > self.max_values && self.refusal.is_none() {
            self.refusal = Some(too_many_values(placeholder.span, combinations, self.max_values));
        }
        let marks = self.marks.len();
        let checkpoint = self.data.checkpoint();
        let is_left_out = step.left_out.binary_search_by_key(&index, |left_out| left_out.index).is_ok();
        for option in 0..offer.count() as u64 {
            if self.refusal.is_some() {
                return;
            }
            let (value, chance) = offer.get(option);
            self.data.draw(placeholder, &value);
            machine.capture(placeholder, &mut self.data, || Datum::Unknown);
            self.label.values.push(if is_left_out { Value::Any } else { value });
            self.step(node, step, probability * chance, combinations, visit);
            self.label.values.truncate(index);
            self.marks.truncate(marks);
            self.data.roll_back(checkpoint);
        }
    }
}

#[cold]
fn too_many_values(span: Span, found: u128, limit: u128) -> Diagnostic {
    let [found, limit] = [found, limit].map(|n| count(n.try_into().unwrap_or(u64::MAX)));
    let message = format!("this step draws {found} different values, over the limit of {limit} (--max-states)");
    let help =
        "each number of a range is a partition of its own; draw from a pool with `uniform(low, high)`, which is one";
    Diagnostic::error(span, message).help(help)
}
