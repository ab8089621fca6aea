//! Makes a test of one use: its steps with concrete data, its probability, and what it covers.

use std::iter::once_with;
use std::mem::take;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::arguments::{Values, concrete_argument};
use super::coverage::Covered;
use super::forward::{Continuations, Forward, cannot_follow};
use super::look_alikes;
use super::random::too_long;
use super::steps::{bare_step, note_marks, pattern};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TiVec;
use crate::chain::OwnChoices;
use crate::machine::{Choose, Decide, Label, Machine, Mark, Offer, Value, Walk};
use crate::model::{Model, SYSTEM_ACTOR, StepId, StepKind};
use crate::suite::{Argument, Step, Test};

pub struct TestBuilder<'m> {
    machine: &'m Machine,
    /// There is none where a path's own chances give its probability.
    forward: Option<Forward<'m>>,
    /// For each step, a hash of what it is known by.
    identities: TiVec<StepId, u64>,
    max_steps: usize,
    shows_carried: bool,
    pub covered: Covered,
    /// Those that its tests have met.
    pub own_choices: OwnChoices,
    /// The path of its latest test.
    pub marks: Vec<Mark>,
    /// The memory of a test that is no longer needed, for the next.
    spare_steps: Vec<Step<'m>>,
    spare_args: Vec<Vec<Argument<'m>>>,
}

impl<'m> TestBuilder<'m> {
    pub fn new(machine: &'m Machine, max_steps: usize) -> Result<Self, Diagnostic> {
        let model = &*machine.model;
        let identity = |(id, step): (StepId, &StepKind)| {
            step.id.clone().unwrap_or_else(|| format!("{}:{}", model.flows[step.flow].name, model.step_name(id)))
        };
        let identities = model.steps.iter_enumerated().map(|step| xxh3_64(identity(step).as_bytes())).collect();
        // The forward pass is quick where its states come again, and those with numbered objects seldom do.
        let is_evident = model.collections().next().is_some() && machine.is_evident();
        Ok(TestBuilder {
            machine,
            forward: if is_evident { None } else { Some(Forward::new(machine)?) },
            identities,
            max_steps,
            shows_carried: model.system_shows_carried(),
            covered: Covered::new(model),
            own_choices: OwnChoices::default(),
            marks: Vec::new(),
            spare_steps: Vec::new(),
            spare_args: Vec::new(),
        })
    }

    /// Takes a test back, so that the next needs no new memory for its steps.
    pub fn recycle(&mut self, mut test: Test<'m>) {
        for step in test.steps.iter_mut().filter(|step| !step.args.is_empty()) {
            let mut args = take(&mut step.args);
            args.clear();
            self.spare_args.push(args);
        }
        test.steps.clear();
        self.spare_steps = test.steps;
    }

    /// The test, without its id. Its scenario is left in `labels`.
    pub fn build(
        &mut self,
        decide: &mut impl Decide,
        values: &mut Values,
        labels: &mut Vec<Label>,
    ) -> Result<Test<'m>, Diagnostic> {
        let machine = self.machine;
        let mut walk = Walk::concrete(self.machine);
        let mut test = Test { steps: take(&mut self.spare_steps), ..Test::default() };
        test.steps.reserve(labels.len().min(64) + 4);
        labels.clear();
        walk.marks = take(&mut self.marks);
        walk.marks.clear();
        if let Err(error) = self.follow(&mut walk, decide, values, &mut test, labels) {
            // A limit that is passed has no place in the model, and needs no steps.
            return Err(if error.span().is_some() {
                machine.locate(error, labels, walk.node, &walk.data)
            } else {
                error
            });
        }
        note_marks(machine, &walk.marks, &mut test);
        self.covered.add(&walk.marks, labels);
        self.marks = walk.marks;
        test.log_probability = test.log_probability.min(0.0);
        test.probability = libm::exp(test.log_probability);
        Ok(test)
    }

    fn follow(
        &mut self,
        walk: &mut Walk<'m>,
        decide: &mut impl Decide,
        values: &mut Values,
        test: &mut Test<'m>,
        labels: &mut Vec<Label>,
    ) -> Result<(), Diagnostic> {
        let model = &*self.machine.model;
        let mut key = 0;
        let decide = &mut Weighing { decide, log: self.forward.is_none().then_some(0.0) };
        let mut is_plain = self.forward.as_mut().is_none_or(|forward| !forward.restart().hides_paths);
        while let Some(op) = walk.next_step(decide)? {
            let place = labels.len();
            if place == self.max_steps {
                return Err(too_long(self.max_steps));
            }
            // Both are made where they will stay, which `push` would not do.
            test.steps.extend(once_with(|| bare_step(model, op.kind, op.attributes)));
            labels.extend(once_with(Label::default));
            let (step, label) = (&mut test.steps[place], &mut labels[place]);
            if !op.placeholders.is_empty() {
                step.args = self.spare_args.pop().unwrap_or_default();
            }
            let taken = walk.take_step_into(label, op, decide, |walk, _, value| {
                step.args.push(concrete_argument(walk, (place + 1, step.args.len()), value, values)?);
                Ok(())
            });
            if let Err(error) = taken {
                labels.pop();
                return Err(error);
            }
            key = self.hash(key, label);
            let Some(forward) = &mut self.forward else { continue };
            if forward.now().next.is_choice() {
                (step.alternatives, step.optional) = alternatives(model, forward, Some(label), &mut self.own_choices);
                is_plain = false;
            }
            test.log_probability += forward.advance(label)?;
            is_plain &= !forward.now().hides_paths;
        }
        test.key = hexadecimal(key);
        if let Some(forward) = &self.forward {
            test.alternatives = alternatives(model, forward, None, &mut self.own_choices).0;
            test.log_probability += forward.now().log_end;
        } else {
            test.log_probability = decide.log.filter(|log| log.is_finite()).ok_or_else(cannot_follow)?;
        }
        if self.shows_carried && !(is_plain && test.alternatives.is_empty()) {
            look_alikes::tell_apart(self.machine, test, labels, &mut self.own_choices)?;
        }
        Ok(())
    }

    /// Hashes names, never indices, so that a key survives changes elsewhere in the model.
    #[inline]
    fn hash(&self, key: u64, label: &Label) -> u64 {
        let model = &*self.machine.model;
        let value = |key, value: &Value| match value {
            Value::Whole(whole) => xxh3_64_with_seed(&whole.to_le_bytes(), key),
            Value::Symbol(symbol) | Value::Partition { symbol, .. } => {
                xxh3_64_with_seed(model.symbols[*symbol].as_bytes(), key)
            }
            other => xxh3_64_with_seed(other.show(model).as_bytes(), key),
        };
        label.values.iter().fold(xxh3_64_with_seed(&self.identities[label.step].to_le_bytes(), key), value)
    }
}

/// What the system may say instead of this step, or of the end, and whether it may say nothing instead.
fn alternatives<'m>(
    model: &'m Model,
    forward: &Forward,
    taken: Option<&Label>,
    own_choices: &mut OwnChoices,
) -> (Vec<Step<'m>>, bool) {
    let next @ Continuations { system, silence } = &forward.now().next;
    if !next.is_choice() {
        return (vec![], false);
    }
    own_choices.add(system.iter().map(|step| step.label.step));
    let others = system.iter().filter(|step| step.open || Some(&step.label) != taken);
    let others = others.map(|step| pattern(model, &step.label, step.attributes));
    (others.collect(), *silence && taken.is_some_and(|label| model.steps[label.step].actor == SYSTEM_ACTOR))
}

/// Hands on another's decisions, and sums the logarithms of their chances if it has a sum.
struct Weighing<'d, D> {
    decide: &'d mut D,
    log: Option<f64>,
}

impl<D: Decide> Decide for Weighing<'_, D> {
    #[inline]
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize {
        let branch = self.decide.branch(walk, choose, chances);
        self.log = self.log.map(|log| log + libm::log(chances[branch]));
        branch
    }

    #[inline]
    fn value(&mut self, walk: &Walk, index: usize, offer: &Offer) -> Value {
        let value = self.decide.value(walk, index, offer);
        self.log = self.log.map(|log| log + libm::log(offer.chance(&value)));
        value
    }
}

/// All sixteen digits.
fn hexadecimal(key: u64) -> String {
    let digits: [u8; 16] = std::array::from_fn(|place| b"0123456789abcdef"[(key >> (60 - 4 * place)) as usize & 15]);
    str::from_utf8(&digits).unwrap_or_default().into()
}
