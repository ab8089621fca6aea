//! Makes a test of one use: its steps with concrete data, its probability, and what it covers.

use std::iter::once_with;
use std::mem::take;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::arguments::{HiddenDraw, Values, concrete_argument};
use super::coverage::Covered;
use super::forward::{Continuations, Forward};
use super::look_alikes;
use super::random::too_long;
use super::steps::{bare_step, interrupt_at, note_marks, pattern};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TiVec;
use crate::chain::OwnChoices;
use crate::machine::{Decide, FirstSteps, Label, Machine, Mark, Value, Walk, Weighing};
use crate::model::{SYSTEM_ACTOR, Source, Statement, StepId, StepKind};
use crate::suite::{Argument, Step, Test};

pub struct TestBuilder<'m> {
    machine: &'m Machine,
    forward: Forward<'m>,
    /// With these, a path whose steps show it needs no forward pass.
    firsts: Option<FirstSteps>,
    /// For each step, a hash of what it is known by.
    identities: TiVec<StepId, u64>,
    max_steps: usize,
    /// Whether steps with one label may differ in what they accept or keep.
    has_look_alikes: bool,
    pub covered: Covered,
    /// Those that its tests have met.
    pub own_choices: OwnChoices,
    /// The path of its latest test.
    pub marks: Vec<Mark>,
    /// Those of its latest test, in order.
    pub hidden_draws: Vec<HiddenDraw>,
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
        let firsts = model.collections().next().and_then(|_| FirstSteps::of(machine));
        Ok(TestBuilder {
            machine,
            forward: Forward::new(machine)?,
            firsts,
            identities,
            max_steps,
            has_look_alikes: model.statements().filter_map(Statement::step).any(|step| step.needs_newer_suite()),
            covered: Covered::new(model),
            own_choices: OwnChoices::default(),
            marks: Vec::new(),
            hidden_draws: Vec::new(),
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
        self.hidden_draws.clear();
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
        let decide = &mut Weighing::new(decide, self.firsts.as_ref());
        while let Some(op) = walk.next_step(decide)? {
            let place = labels.len();
            if place == self.max_steps {
                return Err(too_long(self.max_steps));
            }
            // Both are made where they will stay, which `push` would not do.
            test.steps.extend(once_with(|| bare_step(model, op.kind, op.attributes)));
            labels.extend(once_with(Label::default));
            let (step, label) = (&mut test.steps[place], &mut labels[place]);
            step.interrupt = interrupt_at(model, self.machine.node(walk.node));
            if !op.placeholders.is_empty() {
                step.args = self.spare_args.pop().unwrap_or_default();
            }
            let taken = walk.take_step_into(label, op, decide, |walk, placeholder, value| {
                let (node, index) = (walk.node, step.args.len());
                let mut draw = |partition: &Value| {
                    let value = values.of(node, self.machine, partition);
                    if !matches!(placeholder.source, Source::Pool { .. } | Source::Computed(..)) {
                        self.hidden_draws.push(HiddenDraw {
                            place: (place, index),
                            partition: partition.clone(),
                            value: value.clone(),
                        });
                    }
                    value
                };
                step.args.push(concrete_argument(walk, (place + 1, index), value, &mut draw)?);
                Ok(())
            });
            if let Err(error) = taken {
                labels.pop();
                return Err(error);
            }
            if let Some(time) = &op.time {
                (step.takes, step.costs) = self.machine.spent(time, &walk.data)?;
            }
            key = self.hash(key, label);
        }
        test.key = hexadecimal(key);
        match decide.log() {
            Some(log) => test.log_probability = log,
            // Its errors lie on other paths, where this walk's data says nothing.
            None => self.pass_forward(test, labels).inspect_err(|_| walk.data = self.machine.blank())?,
        }
        Ok(())
    }

    /// Gives a test its probability over all paths, and its alternatives. An error leaves the labels that lead to it.
    fn pass_forward(&mut self, test: &mut Test<'m>, labels: &mut Vec<Label>) -> Result<(), Diagnostic> {
        let mut is_plain = !self.forward.restart().hides_paths;
        for (place, step) in test.steps.iter_mut().enumerate() {
            if self.forward.now().next.is_choice() {
                (step.alternatives, step.optional) = self.alternatives(Some(&labels[place]));
                is_plain = false;
            }
            let advanced = self.forward.advance(&labels[place]);
            test.log_probability += advanced.inspect_err(|_| labels.truncate(place + 1))?;
            is_plain &= !self.forward.now().hides_paths;
        }
        test.alternatives = self.alternatives(None).0;
        test.log_probability += self.forward.now().log_end;
        if self.has_look_alikes && !(is_plain && test.alternatives.is_empty()) {
            look_alikes::tell_apart(self.machine, test, labels, &self.hidden_draws, &mut self.own_choices)?;
        }
        Ok(())
    }

    /// What the system may say instead of this step, or of the end, and whether it may say nothing instead.
    fn alternatives(&mut self, taken: Option<&Label>) -> (Vec<Step<'m>>, bool) {
        let model = &*self.machine.model;
        let next @ Continuations { system, silence } = &self.forward.now().next;
        if !next.is_choice() {
            return (vec![], false);
        }
        self.own_choices.add(system.iter().map(|step| step.label.step));
        let others = system.iter().filter(|step| step.open || step.has_other_waits || Some(&step.label) != taken);
        let others = others.map(|step| pattern(model, &step.label, step.attributes));
        (others.collect(), *silence && taken.is_some_and(|label| model.steps[label.step].actor == SYSTEM_ACTOR))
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
        let key = if label.lane > 0 { xxh3_64_with_seed(&[label.lane], key) } else { key };
        label.values.iter().fold(xxh3_64_with_seed(&self.identities[label.step].to_le_bytes(), key), value)
    }
}

/// All sixteen digits.
fn hexadecimal(key: u64) -> String {
    let digits: [u8; 16] = std::array::from_fn(|place| b"0123456789abcdef"[(key >> (60 - 4 * place)) as usize & 15]);
    str::from_utf8(&digits).unwrap_or_default().into()
}
