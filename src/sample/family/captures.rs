//! Gives the references of a family test their step numbers, once all operands have their places.

use std::collections::HashMap;

use crate::suite::{Formula, Reference, Step, reported_names};

/// Stands for the number of a capture's step, while that is not known. Like a value, it is the same in each operand.
pub(super) type CaptureName = usize;

#[derive(Default)]
pub(super) struct Captures {
    /// Each in the order of the test's steps, with its name.
    all: Vec<(Reference, CaptureName)>,
}

/// What refers to a capture until then.
pub(super) fn by_name(_place: usize, name: CaptureName) -> Reference {
    Reference { step: name, arg: String::new() }
}

/// The argument with this place in the step that has this number.
pub(super) fn reference(step: &Step, number: usize, place: usize) -> Reference {
    let names = reported_names(step.args.iter().map(|argument| &*argument.name));
    Reference { step: number, arg: names[place].to_string() }
}

impl Captures {
    pub(super) fn add(&mut self, step: &Step, number: usize, captures: &[(usize, CaptureName)]) {
        self.all.extend(captures.iter().map(|&(place, name)| (reference(step, number, place), name)));
    }

    /// Gives the captures that share a name with an earlier one, each with the first of that name.
    pub(super) fn number(self, steps: &mut [Step]) -> Vec<[Reference; 2]> {
        let mut first = HashMap::new();
        let mut same = Vec::new();
        for (capture, name) in self.all {
            let known = first.entry(name).or_insert_with(|| capture.clone());
            if *known != capture {
                same.push([capture, known.clone()]);
            }
        }
        for argument in steps.iter_mut().flat_map(|step| &mut step.args) {
            let limits = argument.accepts.iter_mut().flat_map(|accepts| accepts.formulas_mut());
            for formula in argument.formula.as_deref_mut().into_iter().chain(limits) {
                put_in(formula, &first);
            }
        }
        same
    }
}

fn put_in(formula: &mut Formula, captures: &HashMap<CaptureName, Reference>) {
    match formula {
        Formula::Constant(_) => {}
        Formula::Said(reference) => *reference = captures[&reference.step].clone(),
        Formula::Apply { of, .. } => of.iter_mut().for_each(|operand| put_in(operand, captures)),
    }
}
