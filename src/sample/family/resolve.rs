//! Family tests for one product: each fragment goes, and an operand that the product has stays.
//!
//! Every test is followed on the product's own machine, which gives its probability and refuses any other.

use std::collections::{HashMap, HashSet};

use super::replay::{Draws, ValuesOf};
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, OwnChoices};
use crate::machine::{Belief, Label, Machine, Offer, Script, Value, Walk};
use crate::model::{StepId, StepKind};
use crate::sample::arguments::{Values, argument};
use crate::sample::random::{Dice, Purpose};
use crate::sample::{TestBuilder, catalog, origin};
use crate::suite::{self, Header, Operand, Part, Step, Strategy, Test, Trailer};

pub struct Resolver<'m> {
    pub header: Header,
    /// The family tests that were not for this product.
    pub left_out: u64,
    machine: &'m Machine,
    builder: TestBuilder<'m>,
    kinds: HashMap<StepName<'m>, StepId>,
    seed: u64,
    /// The scenarios so far, and their probability together.
    keys: HashSet<String>,
    mass: f64,
    tests: u64,
    steps: u64,
}

/// What a stored step is known by.
#[derive(PartialEq, Eq, Hash)]
struct StepName<'a> {
    use_case: &'a str,
    actor: &'a str,
    text: &'a str,
}

/// One way through a fragment: an operand, its steps, and the round to take within it.
struct Turn<'p, 't> {
    operand: &'p Operand,
    steps: &'t [Step<'t>],
    round: usize,
}

/// The steps of one resolution, each with the place of its sequence's values in `draws`.
struct Resolution<'t> {
    steps: Vec<(&'t Step<'t>, usize)>,
    draws: Vec<Draws>,
}

impl<'m> Resolver<'m> {
    pub fn new(family: &Header, machine: &'m Machine, job: &Job) -> Result<Self, Vec<Diagnostic>> {
        let model = &*machine.model;
        let own_choices = match Chain::build(machine, &Job { max_states: Job::QUICK_STATE_LIMIT, ..job.clone() }) {
            Ok((chain, _)) => !OwnChoices::find(&chain, model, job).choices.is_empty(),
            Err(BuildError::TooLarge(_)) => family.own_choices,
            Err(error) => return Err(error.into()),
        };
        let origin = origin(machine);
        let header = Header {
            tool: suite::TOOL.into(),
            strategy: Strategy::Family,
            tag: fingerprint(&(&origin.digest, Strategy::Family.name(), &family.tag), 3),
            model: origin,
            plan: None,
            family: None,
            own_choices,
            catalog: catalog(machine),
            ..family.clone()
        };
        let known_by = |step: &'m StepKind| StepName {
            use_case: &model.flows[step.flow].name,
            actor: &model.actors[step.actor].name,
            text: &step.text,
        };
        Ok(Resolver {
            header,
            left_out: 0,
            machine,
            builder: TestBuilder::new(machine, usize::MAX).map_err(|error| vec![error])?,
            kinds: model.steps.iter().map(known_by).zip(model.steps.keys()).collect(),
            seed: family.seed.parse().unwrap_or_default(),
            keys: HashSet::new(),
            mass: 0.0,
            tests: 0,
            steps: 0,
        })
    }

    /// What a family test becomes: nothing if it is not for this product, and else as many tests as it takes for
    /// each of the product's operands to be in one.
    pub fn resolve(&mut self, test: &Test) -> Result<Vec<Test<'m>>, Diagnostic> {
        let damaged = || {
            Diagnostic::general(format!("test {} is not a scenario of the product that it says it is for", test.id))
                .help("the suite was edited or is damaged; generate it again")
        };
        let family = test.family.as_deref().ok_or_else(damaged)?;
        let (number, _) = suite::split_id(&test.id).ok_or_else(damaged)?;
        if family.parts.iter().map(Part::steps).fold(0, usize::saturating_add) != test.steps.len() {
            return Err(damaged());
        }
        if !family.only_for.holds(&self.machine.model.family, &self.machine.product) {
            self.left_out += 1;
            return Ok(vec![]);
        }
        let mut tests = Vec::new();
        let mut keys = HashSet::new();
        for round in 0..self.rounds(&family.parts) {
            let mut resolution = Resolution { steps: vec![], draws: vec![Draws::of_test(self.seed, number)] };
            self.choose(&family.parts, &test.steps, round, &mut resolution).ok_or_else(damaged)?;
            let mut resolved = self.build(test, resolution)?.ok_or_else(damaged)?;
            if keys.insert(resolved.key.clone()) {
                if self.keys.insert(resolved.key.clone()) {
                    self.mass += resolved.probability;
                }
                self.tests += 1;
                self.steps += resolved.steps.len() as u64;
                resolved.id = suite::test_id(self.tests, &self.header.tag);
                resolved.resolves = Some(test.id.clone());
                tests.push(resolved);
            }
        }
        Ok(tests)
    }

    pub fn finish(self) -> Trailer {
        let coverage =
            self.builder.covered.coverage(&self.machine.model, Some(&self.machine.product), Some(self.mass.min(1.0)));
        Trailer { end: true, tests: self.tests, steps: self.steps, coverage }
    }

    fn has(&self, operand: &Operand) -> bool {
        operand.when.holds(&self.machine.model.family, &self.machine.product)
    }

    /// How many tests it takes for each of the product's operands to be in one.
    fn rounds(&self, parts: &[Part]) -> usize {
        let rounds = |part: &Part| match part {
            Part::Steps(_) => 1,
            Part::Fragment(fragment) => {
                fragment.operands.iter().filter(|one| self.has(one)).map(|one| self.rounds(&one.parts)).sum()
            }
        };
        parts.iter().map(rounds).fold(1, usize::max)
    }

    /// Adds the steps of this round, for a sequence whose values are the last in `resolution`.
    fn choose<'t>(
        &self,
        parts: &[Part],
        mut steps: &'t [Step],
        round: usize,
        resolution: &mut Resolution<'t>,
    ) -> Option<()> {
        let sequence = resolution.draws.len() - 1;
        for part in parts {
            let mut own = steps.split_off(..part.steps())?;
            let Part::Fragment(fragment) = part else {
                resolution.steps.extend(own.iter().map(|step| (step, sequence)));
                continue;
            };
            let mut turns = Vec::new();
            for operand in &fragment.operands {
                let steps = own.split_off(..operand.parts.iter().map(Part::steps).sum::<usize>())?;
                if self.has(operand) {
                    turns.extend((0..self.rounds(&operand.parts)).map(|round| Turn { operand, steps, round }));
                }
            }
            turns.sort_by_key(|turn| !turn.operand.drawn);
            let turn = &turns[round.checked_rem(turns.len())?];
            let key = resolution.draws[sequence].fragment();
            resolution.draws.push(Draws::new(key));
            self.choose(&turn.operand.parts, turn.steps, turn.round, resolution)?;
        }
        Some(())
    }

    fn build(
        &mut self,
        family: &Test,
        Resolution { steps, mut draws }: Resolution,
    ) -> Result<Option<Test<'m>>, Diagnostic> {
        let Some(script) = self.likeliest_path(family.profile.as_deref(), steps.iter().map(|(step, _)| *step))? else {
            return Ok(None);
        };
        // The builder's own values are replaced by those that the family test was given.
        let mut unused = Values::Random(Dice::new(0, 0, Purpose::Values), Default::default());
        let mut test = self.builder.build(&mut script.clone(), &mut unused, &mut vec![])?;
        let mut walk = Walk::concrete(self.machine);
        let mut decide = script.clone();
        for ((step, label), (_, sequence)) in test.steps.iter_mut().zip(&script.labels).zip(steps) {
            walk.next_step(&mut decide)?;
            let Some(args) = draws[sequence].take(&mut walk, label, &self.machine.model)? else { return Ok(None) };
            step.args = args;
        }
        Ok(Some(test))
    }

    /// A whole use of the product that shows these steps, under this profile.
    fn likeliest_path<'t>(
        &self,
        profile: Option<&str>,
        steps: impl Iterator<Item = &'t Step<'t>>,
    ) -> Result<Option<Script>, Diagnostic> {
        let machine = self.machine;
        let mut script = Script::default();
        let mut belief = Belief::new(Walk::new(machine))?;
        let name =
            |walk: &Walk| machine.bound_profile(walk.node).profile.map(|id| machine.model.profiles[id].name.as_str());
        belief.walks.retain(|(walk, _)| name(walk) == profile);
        for step in steps {
            let kind =
                self.kinds.get(&StepName { use_case: &step.use_case, actor: &step.actor, text: &step.text }).copied();
            let mut fitting = Vec::new();
            let mut shown = None;
            for (mut walk, log) in belief.walks {
                let Some(op) = walk.step().filter(|op| Some(op.kind) == kind) else { continue };
                let Some((label, chance)) = self.label(&walk, step)? else { continue };
                walk.take_step(op, &mut ValuesOf { label: &label, possible: true }, |_, _, _| Ok(()))?;
                fitting.push((walk, log + libm::log(chance)));
                shown = Some(label);
            }
            let Some(label) = shown else { return Ok(None) };
            script.labels.push(label);
            belief = Belief::spread(fitting)?.0;
        }
        let ended = belief.walks.into_iter().filter(|(walk, _)| walk.step().is_none());
        let Some((likeliest, _)) = ended.max_by(|a, b| a.1.total_cmp(&b.1)) else { return Ok(None) };
        script.marks = likeliest.marks;
        Ok(Some(script))
    }

    /// The values with which the walk's step shows the arguments of `step`, and their probability.
    fn label(&self, walk: &Walk, step: &Step) -> Result<Option<(Label, f64)>, Diagnostic> {
        let Some(op) = walk.step().filter(|op| op.placeholders.len() == step.args.len()) else { return Ok(None) };
        let mut data = walk.data.clone();
        let mut label = Label { step: op.kind, ..Label::default() };
        let mut chance = 1.0;
        for (placeholder, given) in op.placeholders.iter().zip(&step.args) {
            let shows = |value: &Value| match (value, argument(&self.machine.model, "", value, None)) {
                (Value::Concrete, _) => true,
                (Value::Partition { .. }, shown) => shown.partition == given.partition,
                (_, shown) => (&shown.value, shown.wildcard) == (&given.value, given.wildcard),
            };
            let offer = self.machine.offer(walk.node, placeholder, &data)?;
            let value = match &offer {
                Offer::Range(..) => given.value.as_ref().and_then(|value| value.as_i64()).map(Value::Whole),
                _ => offer.values().find(shows),
            };
            let Some(value) = value.filter(|value| offer.chance(value) > 0.0) else { return Ok(None) };
            chance *= offer.chance(&value);
            data.draw(placeholder, &value);
            label.values.push(value);
        }
        Ok(Some((label, chance)))
    }
}
