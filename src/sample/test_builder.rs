//! Makes a test of one use: its steps with concrete data, its probability, and what it covers.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter::once_with;
use std::mem::take;

use serde_json::Value as Json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::concrete::{literal_json, number_json};
use super::coverage::Covered;
use super::forward::{Continuations, Forward};
use super::random::{Dice, too_long};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TiVec;
use crate::base::number;
use crate::chain::OwnChoices;
use crate::machine::{Data, Decide, Label, Machine, Mark, NodeId, Value, Walk};
use crate::model::{
    Literal, Model, Placeholder, SYSTEM_ACTOR, Source, StepAttributes, StepId, StepKind, Symbol, VariableId,
};
use crate::suite::{Argument, Step, Test, Wildcard};

/// Where concrete values come from.
pub enum Values<'a> {
    Random(Dice),
    /// The first two draws from a `uniform` give its ends. This counts the draws of each partition so far.
    Boundaries(Dice, &'a mut HashMap<Value, usize>),
    /// The values of one combination, by its number. This counts the combinations, unless a draw is continuous.
    Numbered {
        number: u128,
        combinations: Option<u128>,
    },
}

pub struct TestBuilder<'m> {
    machine: &'m Machine,
    forward: Forward<'m>,
    /// For each step, a hash of what it is known by.
    identities: TiVec<StepId, u64>,
    max_steps: usize,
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
        Ok(TestBuilder {
            machine,
            forward: Forward::new(machine)?,
            identities,
            max_steps,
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
        self.forward.restart();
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
            let taken = walk.take_step_into(label, op, decide, |walk, placeholder, value| {
                let name = &model.steps[op.kind].parameters[step.args.len()].0;
                step.args.push(concrete_argument(walk, name, placeholder, value, values)?);
                Ok(())
            });
            if let Err(error) = taken {
                labels.pop();
                return Err(error);
            }
            if self.forward.now().next.is_choice() {
                (step.alternatives, step.optional) = self.alternatives(Some(label));
            }
            key = self.hash(key, label);
            test.log_probability += self.forward.advance(label)?;
        }
        test.key = hexadecimal(key);
        test.alternatives = self.alternatives(None).0;
        test.log_probability += self.forward.now().log_end;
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
        let others = system.iter().filter(|step| step.open || Some(&step.label) != taken);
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
        label.values.iter().fold(xxh3_64_with_seed(&self.identities[label.step].to_le_bytes(), key), value)
    }
}

/// All sixteen digits.
fn hexadecimal(key: u64) -> String {
    let digits: [u8; 16] = std::array::from_fn(|place| b"0123456789abcdef"[(key >> (60 - 4 * place)) as usize & 15]);
    str::from_utf8(&digits).unwrap_or_default().into()
}

impl Values<'_> {
    /// A concrete value of the partition that `value` names.
    pub fn of(&mut self, node: NodeId, machine: &Machine, value: &Value) -> Literal {
        let Some(partition) = machine.partition(node, value) else { return Literal::Null };
        match self {
            Values::Random(dice) => dice.concrete(partition),
            Values::Boundaries(dice, draws) => {
                let drawn = draws.entry(value.clone()).or_default();
                *drawn += 1;
                match partition.bounds() {
                    Some(ends) if *drawn <= ends.len() => Literal::Number(ends[*drawn - 1]),
                    _ => dice.concrete(partition),
                }
            }
            Values::Numbered { number, combinations } => {
                *combinations = combinations.and_then(|count| count.checked_mul(partition.size()?));
                partition.nth(number)
            }
        }
    }
}

/// A test's step, without its values. This is the one place that turns a step's attributes into a suite's.
#[inline(always)]
pub(super) fn bare_step(model: &Model, step: StepId, attributes: StepAttributes) -> Step<'_> {
    let step = &model.steps[step];
    let StepAttributes { within } = attributes;
    Step {
        use_case: model.flows[step.flow].name.as_str().into(),
        actor: model.actors[step.actor].name.as_str().into(),
        text: step.text.as_str().into(),
        to: step.to.map(|actor| model.actors[actor].name.as_str().into()),
        id: step.id.as_deref().map(Cow::Borrowed),
        within: within.as_ref().map(number::to_f64),
        ..Step::default()
    }
}

/// A step with a wildcard for each value that its label does not fix.
pub(super) fn pattern<'m>(model: &'m Model, label: &Label, attributes: StepAttributes) -> Step<'m> {
    let names = model.steps[label.step].parameters.iter().map(|(name, _)| name);
    Step {
        args: names.zip(&label.values).map(|(name, value)| argument(model, name, value, None)).collect(),
        ..bare_step(model, label.step, attributes)
    }
}

pub(crate) fn argument<'m>(model: &'m Model, name: &'m str, value: &Value, concrete: Option<Json>) -> Argument<'m> {
    let symbol = |symbol: &Symbol| model.symbols[*symbol].as_str();
    let partition =
        if let Value::Partition { symbol: partition, .. } = value { Some(symbol(partition).into()) } else { None };
    let wildcard = if *value == Value::AnyOrNone { Wildcard::AnyOrNone } else { Wildcard::Any };
    let value = match value {
        Value::Whole(whole) => Some((*whole).into()),
        Value::Fraction(number) => Some(number_json(number)),
        Value::Bool(truth) => Some((*truth).into()),
        Value::Symbol(name) => Some(symbol(name).into()),
        Value::Partition { .. } | Value::Concrete | Value::Any | Value::AnyOrNone => concrete,
    };
    Argument {
        name: name.into(),
        partition,
        wildcard: if value.is_none() { Some(wildcard) } else { None },
        value,
        ..Argument::default()
    }
}

/// The argument for a placeholder that has its value, with any concrete values drawn and remembered.
pub(super) fn concrete_argument<'m>(
    walk: &mut Walk<'m>,
    name: &'m str,
    placeholder: &Placeholder,
    value: &Value,
    values: &mut Values,
) -> Result<Argument<'m>, Diagnostic> {
    let machine = walk.machine;
    let node = walk.node;
    let concrete = match (&placeholder.source, value) {
        (Source::Concrete(expr, shape), _) => {
            let draw = |variable: VariableId, data: &Data| {
                values.of(
                    node,
                    machine,
                    &Value::of(machine.model.variables[variable].domain.shape(), data.values[variable]),
                )
            };
            let computed = Value::new(*shape, machine.compute(expr, &mut walk.data, draw)?);
            let concrete = match computed {
                Value::Partition { .. } => Some(literal_json(&values.of(node, machine, &computed))),
                _ => None,
            };
            return Ok(argument(&machine.model, name, &computed, concrete));
        }
        (source, Value::Partition { .. }) => {
            let holder = holder(walk, source);
            let mut draw = || values.of(node, machine, value);
            Some(match holder {
                Some(variable) => literal_json(walk.data.concrete[variable].get_or_insert_with(draw)),
                None => literal_json(&draw()),
            })
        }
        _ => None,
    };
    Ok(argument(&machine.model, name, value, concrete))
}

/// The variable that keeps a placeholder's concrete value, so that later steps show the same one.
pub(super) fn holder(walk: &Walk, source: &Source) -> Option<VariableId> {
    match source {
        Source::Computed(expr, _) => walk.machine.source_of(expr, &walk.data),
        _ => source.drawn(),
    }
}

/// Gives a test its profile, goals and requirements.
///
/// `covers` is written after the System step that shows it, or else before the step that does.
pub(super) fn note_marks<'m>(machine: &'m Machine, marks: &[Mark], test: &mut Test<'m>) {
    let model = &*machine.model;
    let add = |list: &mut Vec<Cow<'m, str>>, name: &'m str| {
        if !list.iter().any(|known| known == name) {
            list.push(name.into());
        }
    };
    let mut steps = 0usize;
    let mut just_observed = false;
    for mark in marks {
        match *mark {
            Mark::Step(step) => {
                steps += 1;
                just_observed = model.steps[step].actor == SYSTEM_ACTOR;
            }
            Mark::Profile(bound_profile) => {
                test.profile = machine.bound_profiles[bound_profile as usize]
                    .profile
                    .map(|profile| model.profiles[profile].name.as_str().into())
            }
            Mark::Goal(flow) => {
                add(&mut test.goals, &model.flows[flow].name);
                just_observed = false;
            }
            Mark::Requirement(requirement) => {
                let id = &model.requirements[requirement].id;
                add(&mut test.requirements, id);
                let witness = if just_observed || steps == test.steps.len() { steps.wrapping_sub(1) } else { steps };
                if let Some(step) = test.steps.get_mut(witness) {
                    add(&mut step.covers, id);
                }
            }
            Mark::Branch(branch) if model.branches[branch].implicit => {}
            _ => just_observed = false,
        }
    }
}
