//! Family tests for one product: each fragment goes, and an operand that the product has stays.
//!
//! Every test is followed on the product's own machine, which gives its probability and refuses any other.

use std::collections::{HashMap, HashSet};

use super::captures;
use super::draws::Draws;
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain, OwnChoices};
use crate::machine::{Belief, BoundPartition, Label, Machine, Offer, Script, Value, Walk};
use crate::model::{Literal, StepId, StepKind};
use crate::sample::arguments::{Values, argument};
use crate::sample::steps::bare_step;
use crate::sample::{TestBuilder, UniqueNames, catalog, origin};
use crate::suite::{self, Header, Operand, Part, Step, Strategy, Test, Trailer, Variability};

/// The logarithm by which a path falls behind for each step that it shows otherwise than the family test does.
const UNLIKE: f64 = 1e4;

pub struct Resolver<'m> {
    pub header: Header,
    /// The family tests that were not for this product.
    pub left_out: u64,
    machine: &'m Machine,
    builder: TestBuilder<'m>,
    kinds: HashMap<StepName<'m>, StepId>,
    /// These two are the family suite's.
    seed: u64,
    family_tag: String,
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

/// One way through a fragment: an operand, the place of its first step, and the round to take within it.
struct Turn<'p> {
    operand: &'p Operand,
    first: usize,
    round: usize,
}

/// The places of one resolution's steps in the family test, each with that of its sequence's values in `draws`.
struct Resolution {
    steps: Vec<(usize, usize)>,
    draws: Vec<Draws>,
}

impl<'m> Resolver<'m> {
    pub fn new(family: &Header, machine: &'m Machine, job: &Job) -> Result<Self, Vec<Diagnostic>> {
        let model = &*machine.model;
        let quick = Job { max_states: Job::QUICK_STATE_LIMIT, ..job.clone() };
        let own_choices = match Chain::build(machine, &Chain::worth_trying(machine, &quick)) {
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
            family_tag: family.tag.clone(),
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
            let draws = vec![Draws::of_test(self.seed, number, &self.family_tag)];
            let mut resolution = Resolution { steps: vec![], draws };
            self.choose(&family.parts, 0, round, &mut resolution).ok_or_else(damaged)?;
            let checks = beyond_scenario(resolution.steps.iter().map(|&(place, _)| &test.steps[place]));
            let mut resolved = self.build(test, family, resolution)?.ok_or_else(damaged)?;
            if keys.insert((resolved.key.clone(), checks)) {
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
        Trailer { end: true, tests: self.tests, steps: self.steps, cost: None, coverage }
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

    /// Adds the steps of this round, for a sequence that begins at the place `first` and has the last of the `draws`.
    fn choose(&self, parts: &[Part], mut first: usize, round: usize, resolution: &mut Resolution) -> Option<()> {
        let sequence = resolution.draws.len() - 1;
        for part in parts {
            let Part::Fragment(fragment) = part else {
                resolution.steps.extend((first..first + part.steps()).map(|place| (place, sequence)));
                first += part.steps();
                continue;
            };
            let mut turns = Vec::new();
            for operand in &fragment.operands {
                if self.has(operand) {
                    turns.extend((0..self.rounds(&operand.parts)).map(|round| Turn { operand, first, round }));
                }
                first += operand.parts.iter().map(Part::steps).sum::<usize>();
            }
            turns.sort_by_key(|turn| !turn.operand.drawn);
            let turn = &turns[round.checked_rem(turns.len())?];
            let draws = resolution.draws[sequence].fragment();
            resolution.draws.push(draws);
            self.choose(&turn.operand.parts, turn.first, turn.round, resolution)?;
        }
        Some(())
    }

    /// The product's own machine makes the test, and so all its checks, from the values that the family test was given.
    fn build(
        &mut self,
        test: &Test,
        family: &Variability,
        resolution: Resolution,
    ) -> Result<Option<Test<'m>>, Diagnostic> {
        let Some(mut script) = self.likeliest_path(test, family, &resolution)? else { return Ok(None) };
        let Resolution { steps, mut draws } = resolution;
        let (mut walk, mut decide) = (Walk::concrete(self.machine), script.clone());
        let mut values = Vec::new();
        for (label, (_, sequence)) in script.labels.iter().zip(steps) {
            walk.next_step(&mut decide)?;
            let taken = draws[sequence].take(&mut walk, label, &self.machine.model, &captures::by_name)?;
            let Some(taken) = taken else { return Ok(None) };
            values.extend(taken.values);
        }
        // One family test becomes several, and no two ids may share a unique value.
        let mut names = UniqueNames::new(self.tests + 1, "n", &self.header.tag);
        let mut values = values.into_iter();
        let mut give = |partition: &BoundPartition| match (values.next(), partition) {
            (_, BoundPartition::Unique(prefix)) => names.next(prefix),
            (value, _) => value.unwrap_or(Literal::Null),
        };
        self.builder.build(&mut script, &mut Values::Given(&mut give), &mut vec![]).map(Some)
    }

    /// A whole use of the product that shows these steps, under the test's profile.
    ///
    /// Several may, and differ in what they carry or accept. Then it is one that agrees with the test in that too.
    fn likeliest_path(
        &self,
        test: &Test,
        family: &Variability,
        resolution: &Resolution,
    ) -> Result<Option<Script>, Diagnostic> {
        let (machine, model) = (self.machine, &*self.machine.model);
        let mut script = Script::default();
        let mut belief = Belief::new(Walk::concrete(machine))?;
        let name = |walk: &Walk| machine.bound_profile(walk.node).profile.map(|id| model.profiles[id].name.as_str());
        belief.walks.retain(|(walk, _)| name(walk) == test.profile.as_deref());
        let mut draws = resolution.draws.clone();
        for &(place, sequence) in &resolution.steps {
            let step = &test.steps[place];
            let kind =
                self.kinds.get(&StepName { use_case: &step.use_case, actor: &step.actor, text: &step.text }).copied();
            let naming = |index, _| family.referred_to_as(&captures::reference(step, place + 1, index)).clone();
            let mut fitting = Vec::new();
            let mut best: Option<(f64, Label, Draws)> = None;
            for (mut walk, log) in belief.walks {
                let Some(op) =
                    walk.step().filter(|op| Some(op.kind) == kind && op.attributes.lane == step.lane.unwrap_or(0))
                else {
                    continue;
                };
                let Some((label, chance)) = self.label(&walk, step)? else { continue };
                let mut own = draws[sequence].clone();
                // These values were drawn for another path, if this one has no use for them.
                let Ok(Some(taken)) = own.take(&mut walk, &label, model, &naming) else { continue };
                let (takes, costs) = taken.times;
                let shown = Step {
                    args: taken.args,
                    takes,
                    costs,
                    covers: step.covers.clone(),
                    interrupt: step.interrupt.clone(),
                    ..bare_step(model, op.kind, op.attributes)
                };
                let log = log + libm::log(chance) - if shown == *step { 0.0 } else { UNLIKE };
                fitting.push((walk, log));
                if best.as_ref().is_none_or(|&(highest, ..)| log > highest) {
                    best = Some((log, label, own));
                }
            }
            let Some((_, label, own)) = best else { return Ok(None) };
            draws[sequence] = own;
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
        let mut label = op.label();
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

/// What steps send, accept, take and wait for that is no part of their scenario. Two operands may differ only in that.
fn beyond_scenario<'t>(steps: impl Iterator<Item = &'t Step<'t>>) -> String {
    let mut text = String::new();
    for step in steps {
        let unseen = step.args.iter().filter(|arg| arg.carried || arg.accepts.is_some() || arg.into.is_some());
        text += &serde_json::json!([Vec::from_iter(unseen), step.not_before, step.eventually]).to_string();
        text += &serde_json::json!([step.takes, step.costs, step.severity]).to_string();
    }
    text
}
