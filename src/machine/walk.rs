//! One use, followed step by step. Whoever drives it takes the decisions.

use super::{Chances, Choose, Data, Datum, Label, Machine, Mark, NodeId, Offer, Op, StepOp, Value, faults};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::ti_vec;
use crate::model::Placeholder;

/// Takes the decisions of a [`Walk`].
pub trait Decide {
    /// The index of a branch whose chance is above 0.
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize;

    /// One of the values on offer for the placeholder with this index.
    fn value(&mut self, walk: &Walk, index: usize, offer: &Offer) -> Value;
}

#[derive(Clone)]
pub struct Walk<'m> {
    pub machine: &'m Machine,
    pub node: NodeId,
    pub data: Data,
    /// What it has passed, steps too.
    pub marks: Vec<Mark>,
}

/// The choices that may be taken between two steps.
pub(super) const MAX_SILENT_CHOICES: usize = 1_000_000;

impl<'m> Walk<'m> {
    pub fn new(machine: &'m Machine) -> Self {
        Walk { machine, node: machine.start(), data: machine.blank(), marks: Vec::new() }
    }

    /// A walk that also keeps carried values, and the concrete ones of pool variables.
    pub fn concrete(machine: &'m Machine) -> Self {
        let mut walk = Walk::new(machine);
        // It has room for one even where there is no variable, since that tells it from any other walk.
        walk.data.concrete = ti_vec![None; walk.data.values.len().max(1)];
        walk
    }

    /// The step that it stands at.
    #[inline]
    pub fn step(&self) -> Option<&'m StepOp> {
        if let Op::Step(step) = &self.machine.node(self.node).op { Some(step) } else { None }
    }

    /// Appends its node and all of its live data, which decide its future.
    #[inline]
    pub fn pack(&self, key: &mut Vec<u64>) {
        self.machine.packing().pack(self.node, &self.data, key);
    }

    /// Runs on to the next choice, step or end, and gives the choice if it is one.
    #[inline(always)]
    pub fn settle(&mut self) -> Result<Option<&'m Choose>, Diagnostic> {
        self.node = self.machine.settle(self.node, &mut self.data, &mut self.marks)?;
        match &self.machine.node(self.node).op {
            Op::Choose(choose) => Ok(Some(choose)),
            Op::Step(step) => self.machine.check_before_step(self.node, step, &self.data).map(|()| None),
            _ => Ok(None),
        }
    }

    #[inline]
    pub fn take_branch(&mut self, (mark, next): (Mark, NodeId)) {
        self.marks.push(mark);
        self.node = next;
    }

    /// Runs on to the next step, or to the end of the use.
    pub fn next_step(&mut self, decide: &mut impl Decide) -> Result<Option<&'m StepOp>, Diagnostic> {
        let mut chances = Chances::new();
        for _ in 0..MAX_SILENT_CHOICES {
            let Some(choose) = self.settle()? else { return Ok(self.step()) };
            let chances = self.chances(choose, &mut chances)?;
            self.take_branch(choose.branches[decide.branch(self, choose, chances)]);
        }
        Err(faults::endless(self.machine.node(self.node).span, "choices"))
    }

    /// Those of the choice that it stands at. They are worked out in `room`, unless they are constant.
    #[inline]
    pub(super) fn chances<'c>(&self, choose: &'c Choose, room: &'c mut Chances) -> Result<&'c [f64], Diagnostic> {
        match choose.weights.constant() {
            Some(written) => Ok(written),
            _ => self.machine.chances(self.node, choose, &self.data, room).map(|()| &room[..]),
        }
    }

    /// Takes the step that it stands at. `shown` sees each placeholder once it has its value.
    pub fn take_step(
        &mut self,
        step: &'m StepOp,
        decide: &mut impl Decide,
        shown: impl FnMut(&mut Self, &'m Placeholder, &Value) -> Result<(), Diagnostic>,
    ) -> Result<Label, Diagnostic> {
        let mut label = Label::default();
        self.take_step_into(&mut label, step, decide, shown)?;
        Ok(label)
    }

    /// Likewise, into a label that has no values. Moving one that was just written takes longer than the step.
    #[inline]
    pub fn take_step_into(
        &mut self,
        label: &mut Label,
        step: &'m StepOp,
        decide: &mut impl Decide,
        mut shown: impl FnMut(&mut Self, &'m Placeholder, &Value) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        (label.step, label.lane) = (step.kind, step.label_lane);
        for (index, placeholder) in step.placeholders.iter().enumerate() {
            let value = match self.machine.offer(self.node, placeholder, &self.data)? {
                Offer::Shown(value) => value,
                offer => decide.value(self, index, &offer),
            };
            self.data.draw(placeholder, &value);
            self.machine.capture(placeholder, &mut self.data, || Datum::Unknown);
            shown(self, placeholder, &value)?;
            label.values.push(value);
        }
        self.leave(step);
        Ok(())
    }

    /// Goes past the step that it stands at, whose placeholders have their values.
    #[inline]
    pub fn leave(&mut self, step: &StepOp) {
        self.marks.push(Mark::Step(step.kind));
        self.node = step.next;
    }
}

/// The decisions of a use that is known: its marks, and the values of its steps.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub marks: Vec<Mark>,
    pub labels: Vec<Label>,
    /// How many marks have been searched for steps, and how many steps were among them.
    counted_marks: usize,
    counted_steps: usize,
}

impl Decide for Script {
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize {
        // The walk has left the same marks so far, so the next one is the branch's.
        let scripted = choose.branches.iter().position(|(mark, _)| Some(mark) == self.marks.get(walk.marks.len()));
        scripted.or_else(|| chances.iter().position(|&chance| chance > 0.0)).unwrap_or(0)
    }

    fn value(&mut self, walk: &Walk, index: usize, offer: &Offer) -> Value {
        let new_marks = &walk.marks[self.counted_marks..];
        self.counted_steps += new_marks.iter().filter(|mark| matches!(mark, Mark::Step(_))).count();
        self.counted_marks = walk.marks.len();
        let scripted = self.labels.get(self.counted_steps).and_then(|label| label.values.get(index));
        scripted.filter(|value| **value != Value::Any).cloned().unwrap_or_else(|| offer.get(0).0)
    }
}

impl Script {
    /// Follows the script until the walk fails or the script ends, and says where that is.
    pub fn locate(mut self, machine: &Machine, error: Diagnostic) -> Diagnostic {
        // The message shows the true data, also where a sliced machine found the error.
        let machine = machine.whole();
        let mut walk = Walk::new(machine);
        let mut steps = Vec::new();
        let error = loop {
            match self.advance(&mut walk, &mut steps) {
                Ok(true) => {}
                Err(met) if met.span() == error.span() => break met,
                _ => break error,
            }
        };
        machine.locate(error, &steps, walk.node, &walk.data)
    }

    /// Takes the next choice or step, and says whether the script had one left.
    pub(super) fn advance(&mut self, walk: &mut Walk, steps: &mut Vec<Label>) -> Result<bool, Diagnostic> {
        match (walk.settle()?, walk.step()) {
            (Some(choose), _) if walk.marks.len() < self.marks.len() => {
                let mut chances = Chances::new();
                walk.machine.chances(walk.node, choose, &walk.data, &mut chances)?;
                walk.take_branch(choose.branches[self.branch(walk, choose, &chances)]);
            }
            (None, Some(step)) if steps.len() < self.labels.len() => {
                steps.push(walk.take_step(step, self, |_, _, _| Ok(()))?);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
