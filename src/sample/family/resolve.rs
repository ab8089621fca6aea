//! Family tests for one product: each fragment goes, and an operand that the product has stays.
//!
//! Every test is followed on the product's own machine, which gives its probability and refuses any other.

use std::collections::{HashMap, HashSet};

use super::replay::{Draws, Given};
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, OwnChoices};
use crate::machine::{Belief, Label, Machine, Mark, Offer, Script, Value, Walk};
use crate::model::StepId;
use crate::sample::random::{Dice, Purpose};
use crate::sample::test_builder::{Values, argument};
use crate::sample::{TestBuilder, catalog, origin};
use crate::suite::{self, Header, Operand, Part, Step, Strategy, Test, Trailer};

pub struct Resolver<'m> {
    pub header: Header,
    /// The family tests that were not for this product.
    pub left_out: u64,
    machine: &'m Machine,
    builder: TestBuilder<'m>,
    kinds: HashMap<[&'m str; 3], StepId>,
    seed: u64,
    /// The scenarios so far, and their probability together.
    keys: HashSet<String>,
    mass: f64,
    tests: u64,
    steps: u64,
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
        let known_by = |step: &'m crate::model::StepKind| {
            [&*model.flows[step.flow].name, &model.actors[step.actor].name, &step.text]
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
        let (mut tests, mut keys) = (Vec::new(), HashSet::new());
        for round in 0..self.rounds(&family.parts) {
            let mut resolution = Resolution { steps: vec![], draws: vec![Draws::of_test(self.seed, number)] };
            self.choose(&family.parts, &test.steps, round, &mut resolution).ok_or_else(damaged)?;
            let mut resolved = self.tell(test, resolution)?.ok_or_else(damaged)?;
            if keys.insert(resolved.key.clone()) {
                self.mass += if self.keys.insert(resolved.key.clone()) { resolved.probability } else { 0.0 };
                (self.tests, self.steps) = (self.tests + 1, self.steps + resolved.steps.len() as u64);
                (resolved.id, resolved.resolves) =
                    (suite::test_id(self.tests, &self.header.tag), Some(test.id.clone()));
                tests.push(resolved);
            }
        }
        Ok(tests)
    }

    pub fn finish(self) -> Trailer {
        let coverage =
            self.builder.covered.statement(&self.machine.model, Some(&self.machine.product), Some(self.mass.min(1.0)));
        Trailer { end: true, tests: self.tests, steps: self.steps, coverage }
    }

    fn has(&self, operand: &Operand) -> bool {
        operand.when.holds(&self.machine.model.family, &self.machine.product)
    }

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
                    turns.extend((0..self.rounds(&operand.parts)).map(|turn| (operand, steps, turn)));
                }
            }
            turns.sort_by_key(|(operand, ..)| !operand.drawn);
            let (operand, steps, turn) = turns[round.checked_rem(turns.len())?];
            let key = resolution.draws[sequence].fragment();
            resolution.draws.push(Draws::new(key));
            self.choose(&operand.parts, steps, turn, resolution)?;
        }
        Some(())
    }

    fn tell(
        &mut self,
        family: &Test,
        Resolution { steps, mut draws }: Resolution,
    ) -> Result<Option<Test<'m>>, Diagnostic> {
        let Some(script) = self.likeliest_path(family.profile.as_deref(), steps.iter().map(|(step, _)| *step))? else {
            return Ok(None);
        };
        // The narrator's own values are replaced by those that the family test was given.
        let mut unused = Values::Random(Dice::new(0, 0, Purpose::Values));
        let mut test = self.builder.tell(&mut script.clone(), &mut unused, &mut vec![])?;
        let (mut walk, mut decide) = (Walk::concrete(self.machine), script.clone());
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
        let (machine, mut script) = (self.machine, Script::default());
        let mut belief = Belief::new(Walk::new(machine))?;
        let name =
            |walk: &Walk| machine.bound_profile(walk.node).profile.map(|id| machine.model.profiles[id].name.as_str());
        belief.walks.retain(|(walk, _)| name(walk) == profile);
        for step in steps {
            let kind = self.kinds.get(&[&*step.use_case, &step.actor, &step.text]).copied();
            let (mut fitting, mut shown) = (Vec::new(), None);
            for (mut walk, log) in belief.walks {
                let Some(op) = walk.step().filter(|op| Some(op.kind) == kind) else { continue };
                let Some((label, chance)) = self.label(&walk, step)? else { continue };
                walk.take_step(op, &mut Given { label: &label, possible: true }, |_, _, _| Ok(()))?;
                fitting.push((walk, log + libm::log(chance)));
                shown = Some(label);
            }
            let Some(label) = shown else { return Ok(None) };
            script.labels.push(label);
            belief = Belief::spread(fitting)?.0;
        }
        let ended = belief.walks.into_iter().filter(|(walk, _)| walk.step().is_none());
        let marks: Option<Vec<Mark>> = ended.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(walk, _)| walk.marks);
        Ok(marks.map(|marks| {
            script.marks = marks;
            script
        }))
    }

    /// The values with which the walk's step shows the arguments of `step`, and their probability.
    fn label(&self, walk: &Walk, step: &Step) -> Result<Option<(Label, f64)>, Diagnostic> {
        let Some(op) = walk.step().filter(|op| op.placeholders.len() == step.args.len()) else { return Ok(None) };
        let (mut data, mut label, mut chance) = (walk.data.clone(), Label { step: op.kind, ..Label::default() }, 1.0);
        for (placeholder, given) in op.placeholders.iter().zip(&step.args) {
            let shows = |value: &Value| match (value, argument(&self.machine.model, "", value, None)) {
                (Value::Concrete, _) => true,
                (Value::Partition { .. }, shown) => shown.partition == given.partition,
                (_, shown) => (&shown.value, shown.wildcard) == (&given.value, given.wildcard),
            };
            let offer = self.machine.offer(walk.node, placeholder, &data)?;
            let value = match &offer {
                Offer::Range(..) => given.value.as_ref().and_then(|value| value.as_i64()).map(Value::Whole),
                _ => (0..offer.count() as u64).map(|index| offer.get(index).0).find(shows),
            };
            let Some(value) = value.filter(|value| offer.chance(value) > 0.0) else { return Ok(None) };
            chance *= offer.chance(&value);
            data.draw(placeholder, &value);
            label.values.push(value);
        }
        Ok(Some((label, chance)))
    }
}
