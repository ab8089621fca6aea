//! A use that follows the system: it knows the states that fit what has happened, says what may come next, and
//! draws the actors' steps given all that.

use serde_json::Value as Json;

use super::arguments::{HiddenDraw, Values, concrete_argument, holder};
use super::concrete::UniqueNames;
use super::random::Dice;
use super::steps::{bare_step, note_marks, pattern};
use crate::base::diagnostic::Diagnostic;
use crate::base::number;
use crate::machine::{Belief, Datum, Label, Machine, Mark, Offer, Script, StepOp, Value, Walk, log_sum};
use crate::model::{Literal, Placeholder, RequirementId, SYSTEM_ACTOR, Shape, Source, StepAttributes, StepId};
use crate::suite::{Argument, Said, Severity, Step, Test, Wildcard};

/// The values of one System step that are listed. Of more, a wildcard stands for all.
const LISTED: u128 = 64;
/// The System steps in a row that are searched for the requirements of a step that failed.
const LONGEST_EXCHANGE: usize = 100;

/// One way to take a step.
#[derive(Clone)]
pub struct Way<'m> {
    /// After the step.
    pub(super) walk: Walk<'m>,
    /// The logarithm of its probability, given the steps before.
    pub log: f64,
    pub label: Label,
    pub step: Step<'m>,
    /// What each placeholder was drawn from.
    pub offers: Vec<Offer>,
    /// Whether it stands for all the values of its step, which are too many to list.
    pub is_pattern: bool,
    /// Whether it has a concrete value that could have been another.
    pub(super) draws_from_pool: bool,
    /// Whether it was held against what the system showed.
    is_judged: bool,
    /// How many unique values the use has drawn after it.
    unique_values: u64,
}

impl<'m> Way<'m> {
    pub fn bound_profile(&self) -> u32 {
        self.walk.machine.node(self.walk.node).bound_profile
    }

    /// One that has no values yet.
    fn new(walk: &Walk<'m>, log: f64, label: Label, step: Step<'m>) -> Self {
        let (is_pattern, draws_from_pool, is_judged) = (false, false, false);
        Way {
            walk: walk.clone(),
            log,
            label,
            step,
            offers: vec![],
            is_pattern,
            draws_from_pool,
            is_judged,
            unique_values: 0,
        }
    }

    /// The same, known to fit what happened.
    pub fn judged(self) -> Self {
        Way { is_judged: true, ..self }
    }
}

/// Whether two forms of a step send, or accept, the same values. A stimulus sends its time too.
pub fn is_alike(one: &Step, other: &Step) -> bool {
    let mut pairs = one.args.iter().zip(&other.args);
    pairs.all(|(one, other)| (&one.value, &one.formula, &one.accepts) == (&other.value, &other.formula, &other.accepts))
        && (one.takes == other.takes || one.is_observation())
}

/// Each placeholder's value, where the step has one.
pub fn shown_values(step: &Step) -> Vec<Option<Json>> {
    step.args.iter().map(|arg| arg.value.clone()).collect()
}

/// What is known of a step's values.
#[derive(Clone, Copy, Default)]
pub struct Given<'a> {
    /// Its drawn values, as the model has them.
    pub label: Option<&'a Label>,
    /// Each placeholder's concrete value, if it has one.
    pub shown: Option<&'a [Option<Json>]>,
    /// Whether a value that the model computes must be as shown too.
    pub strict: bool,
    /// What the system has said, in this step too.
    pub said: Option<Said<'a>>,
    /// Those of the test that the step is from.
    pub hidden_draws: &'a [HiddenDraw],
}

#[derive(Clone)]
pub struct Live<'m> {
    machine: &'m Machine,
    belief: Belief<'m>,
    /// For concrete values that nothing gives. Every way through one step starts from the same.
    dice: Dice,
    names: UniqueNames,
    /// How many steps it has taken.
    steps: usize,
    /// The requirements that the use has surely passed.
    pub requirements: Vec<RequirementId>,
    /// The marks of its likeliest way through each step.
    path: Vec<Mark>,
}

impl<'m> Live<'m> {
    pub fn new(machine: &'m Machine, dice: Dice, names: UniqueNames) -> Result<Self, Diagnostic> {
        let mut live = Live {
            machine,
            belief: Belief::new(Walk::concrete(machine))?,
            dice,
            names,
            steps: 0,
            requirements: vec![],
            path: vec![],
        };
        live.note_requirements(live.belief.walks.iter().map(|(walk, _)| walk.marks.clone()).collect());
        Ok(live)
    }

    fn is_system(&self, step: &StepOp) -> bool {
        self.machine.model.steps[step.kind].actor == SYSTEM_ACTOR
    }

    /// The states in which the system says nothing: an actor acts, or the use ends.
    fn silent(&self) -> impl Iterator<Item = &(Walk<'m>, f64)> + Clone {
        self.belief.walks.iter().filter(|(walk, _)| walk.step().is_none_or(|step| !self.is_system(step)))
    }

    /// The probability that the system says nothing now, if it may.
    pub fn silence(&self) -> Option<f64> {
        self.silent().next()?;
        Some(libm::exp(log_sum(self.silent().map(|(_, log)| *log))))
    }

    /// The logarithm of the probability that the use ends now.
    pub fn log_end(&self) -> f64 {
        self.belief.log_end()
    }

    /// Every System step that may come now, the likeliest first. A step with too many values has wildcards.
    pub fn expected(&self) -> Result<Vec<Way<'m>>, Diagnostic> {
        let mut all: Vec<Way> = Vec::new();
        for (walk, log) in &self.belief.walks {
            let Some(op) = walk.step().filter(|step| self.is_system(step)) else { continue };
            let ways = match self.through(walk, *log, op, Given::default())? {
                Some(ways) => ways,
                None => vec![self.pattern_way(walk, *log, op)],
            };
            for way in ways {
                match all.iter_mut().find(|known| known.step == way.step) {
                    Some(known) => known.log = log_sum([known.log, way.log].into_iter()),
                    None => all.push(way),
                }
            }
        }
        all.sort_by(|a, b| b.log.total_cmp(&a.log));
        Ok(all)
    }

    /// One way that stands for all the values of a step.
    fn pattern_way(&self, walk: &Walk<'m>, log: f64, op: &StepOp) -> Way<'m> {
        let label = Label { values: op.placeholders.iter().map(|_| Value::Any).collect(), ..op.label() };
        let step = pattern(&self.machine.model, &label, op.attributes);
        Way { is_pattern: true, ..Way::new(walk, log, label, step) }
    }

    /// The ways to take a step that `wanted` picks out, with the values that it gives for that step.
    pub fn ways<'a>(&self, wanted: impl Fn(StepId) -> Option<Given<'a>>) -> Result<Vec<Way<'m>>, Diagnostic> {
        let mut ways = Vec::new();
        for (walk, log) in &self.belief.walks {
            if let Some(op) = walk.step()
                && let Some(given) = wanted(op.kind)
                && given.label.is_none_or(|label| op.is(label))
            {
                ways.extend(self.through(walk, *log, op, given)?.unwrap_or_default());
            }
        }
        Ok(ways)
    }

    /// The states that the actors go on from. A use keeps its profile wherever that fits, since the system cannot know it.
    pub(super) fn silent_in(&self, bound_profile: u32) -> Vec<&(Walk<'m>, f64)> {
        let fits = |(walk, _): &&(Walk, f64)| self.machine.node(walk.node).bound_profile == bound_profile;
        let keep = self.silent().any(|walk| fits(&walk));
        self.silent().filter(|walk| !keep || fits(walk)).collect()
    }

    /// Draws what the actors do, given that the system says nothing: a step, or none at the end of the use.
    pub fn draw(&self, bound_profile: u32, dice: &mut Dice) -> Result<Option<Label>, Diagnostic> {
        let walks = self.silent_in(bound_profile);
        let total = log_sum(walks.iter().map(|(_, log)| *log));
        let Some((walk, _)) = walks.get(dice.pick(walks.iter().map(|(_, log)| libm::exp(log - total)))) else {
            return Ok(None);
        };
        let Some(op) = walk.step() else { return Ok(None) };
        walk.clone().take_step(op, dice, |_, _, _| Ok(())).map(Some)
    }

    /// Draws among the ways of an actor's step, which its label does not tell apart, and keeps those that send the same.
    pub fn draw_values(&self, ways: &mut Vec<Way<'m>>, bound_profile: u32, dice: &mut Dice) {
        if ways.iter().all(|way| is_alike(&way.step, &ways[0].step)) {
            return;
        }
        let fits = |way: &&Way| way.bound_profile() == bound_profile;
        let keep = ways.iter().any(|way| fits(&way));
        let own: Vec<&Way> = ways.iter().filter(|way| !keep || fits(way)).collect();
        let total = log_sum(own.iter().map(|way| way.log));
        let drawn = own[dice.pick(own.iter().map(|way| libm::exp(way.log - total)))].step.clone();
        ways.retain(|way| is_alike(&way.step, &drawn));
    }

    /// Takes a step by these ways, of which there is at least one.
    ///
    /// Those that show other values than the likeliest are dropped, unless what the system showed fits them too.
    pub fn take(&mut self, mut ways: Vec<Way<'m>>) -> Result<(Label, Step<'m>), Diagnostic> {
        ways.sort_by(|a, b| b.log.total_cmp(&a.log));
        let label = ways[0].label.clone();
        let mut step = ways[0].step.clone();
        ways.retain(|way| way.is_judged || is_alike(&way.step, &step));
        // What any of them captures must be kept.
        for (index, arg) in step.args.iter_mut().enumerate() {
            arg.into = ways.iter().find_map(|way| way.step.args.get(index)?.into.clone());
        }
        self.names.count = ways.iter().map(|way| way.unique_values).fold(self.names.count, u64::max);
        self.steps += 1;
        self.note_requirements(ways.iter().map(|way| way.walk.marks.clone()).collect());
        self.path.extend(&ways[0].walk.marks);
        for way in &mut ways {
            way.walk.marks.clear();
        }
        self.belief = Belief::spread(ways.into_iter().map(|way| (way.walk, way.log)).collect())?.0;
        self.dice = self.dice.fork();
        Ok((label, step))
    }

    /// How many of the states that fit stand at this step.
    pub fn standing_at(&self, kind: StepId) -> usize {
        self.belief.walks.iter().filter(|(walk, _)| walk.step().is_some_and(|step| step.kind == kind)).count()
    }

    /// The steps so far, each with what it covers, and those that would end the exchange: `due`, and the system's
    /// likeliest answers. A `covers` follows the step that shows it, so a use that stops there has not passed it yet.
    pub fn rest_of_exchange(mut self, due: Option<&Step>) -> Result<Vec<Step<'m>>, Diagnostic> {
        let mut next = self.expected()?.into_iter().find(|way| Some(&way.step) == due);
        for _ in 0..LONGEST_EXCHANGE {
            if next.is_none() && self.silence().is_none() {
                next = self.expected()?.into_iter().next();
            }
            let Some(way) = next.take() else { break };
            self.take_likeliest(way)?;
        }
        let mut path = std::mem::take(&mut self.path);
        if let Some((likeliest, _)) = self.belief.walks.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
            path.extend(&likeliest.marks);
            if let Some(step) = likeliest.step() {
                path.push(Mark::Step(step.kind));
            }
        }
        let step = |mark: &Mark| match mark {
            Mark::Step(kind) => Some(bare_step(&self.machine.model, *kind, StepAttributes::default())),
            _ => None,
        };
        let mut test = Test { steps: path.iter().filter_map(step).collect(), ..Test::default() };
        note_marks(self.machine, &path, &mut test);
        Ok(test.steps)
    }

    /// The worst of all that the system may say next, and after each of its likeliest answers.
    pub fn severity_of_answers(mut self) -> Result<Option<Severity>, Diagnostic> {
        let mut worst = None;
        for _ in 0..LONGEST_EXCHANGE {
            let expected = self.expected()?;
            worst = worst.max(expected.iter().filter_map(|way| way.step.severity).max());
            let Some(likeliest) = expected.into_iter().next() else { break };
            self.take_likeliest(likeliest)?;
        }
        Ok(worst)
    }

    /// What the system owes before an actor may go on, `due` first, and then what it may say besides.
    ///
    /// Each step has the system's other choices as its alternatives.
    pub fn answers(mut self, mut due: Option<&Step>) -> Result<(Vec<Step<'m>>, Vec<Step<'m>>), Diagnostic> {
        let (mut owed, mut is_open) = (Vec::new(), false);
        loop {
            let (expected, optional) = (self.expected()?, self.silence().is_some());
            let mut steps: Vec<Step> = expected.iter().map(|way| way.step.clone()).collect();
            // They may rest on a value that the system has yet to choose.
            for arg in steps.iter_mut().flat_map(|step| &mut step.args).filter(|_| is_open) {
                *arg = Argument { name: arg.name.clone(), wildcard: Some(Wildcard::AnyOrNone), ..Argument::default() };
            }
            let place = due.take().and_then(|due| {
                let place = |is_it: &dyn Fn(&Step) -> bool| steps.iter().position(is_it);
                place(&|step| step == due).or_else(|| place(&|step| step.text == due.text))
            });
            let place = place.or((!optional && !steps.is_empty() && owed.len() < LONGEST_EXCHANGE).then_some(0));
            let Some(place) = place else { return Ok((owed, steps)) };
            let step = steps.remove(place);
            owed.push(Step { alternatives: steps, optional, ..step });
            is_open |= expected[place].is_pattern;
            self.take_likeliest(expected[place].clone())?;
        }
    }

    /// Takes one of the [`Self::expected`] steps. A pattern is taken with the first values on offer.
    fn take_likeliest(&mut self, mut way: Way<'m>) -> Result<(), Diagnostic> {
        if way.is_pattern
            && let Some(op) = way.walk.step()
        {
            way.label = way.walk.take_step(op, &mut Script::default(), |_, _, _| Ok(()))?;
        }
        self.take(vec![way])?;
        Ok(())
    }

    /// Ends the use.
    pub fn finish(&mut self) {
        let ended = self.belief.walks.iter().filter(|(walk, _)| walk.step().is_none());
        self.note_requirements(ended.map(|(walk, _)| walk.marks.clone()).collect());
    }

    /// Notes those that every one of these paths passes.
    fn note_requirements(&mut self, paths: Vec<Vec<Mark>>) {
        let Some(first) = paths.first() else { return };
        for mark in first {
            if let Mark::Requirement(id) = *mark
                && !self.requirements.contains(&id)
                && paths.iter().all(|path| path.contains(mark))
            {
                self.requirements.push(id);
            }
        }
    }

    /// The ways through one step from one state. There is no list if they are too many.
    fn through(
        &self,
        walk: &Walk<'m>,
        log: f64,
        op: &'m StepOp,
        given: Given,
    ) -> Result<Option<Vec<Way<'m>>>, Diagnostic> {
        let model = &*self.machine.model;
        let step = bare_step(model, op.kind, op.attributes);
        let label = op.label();
        let mut ways = vec![Way { is_judged: given.strict, ..Way::new(walk, log, label, step) }];
        let mut values = Values::Random(self.dice.clone(), self.names.clone());
        let said = given.said.unwrap_or(&|_| None);
        for (index, placeholder) in op.placeholders.iter().enumerate() {
            let shown = given.shown.map(|shown| shown.get(index).and_then(Option::as_ref));
            for way in std::mem::take(&mut ways) {
                let offer = self.machine.offer(walk.node, placeholder, &way.walk.data)?;
                let options: Vec<Value> = match (&offer, given.label.and_then(|label| label.values.get(index)), shown) {
                    (Offer::Shown(value), ..) | (_, Some(value), _) => vec![value.clone()],
                    (Offer::Range(..), _, Some(shown)) => {
                        shown.and_then(literal).and_then(whole).map(Value::Whole).into_iter().collect()
                    }
                    (_, _, None) if offer.count() + ways.len() as u128 > LISTED => return Ok(None),
                    _ => offer.values().collect(),
                };
                for value in options.into_iter().filter(|value| offer.chance(value) > 0.0) {
                    let mut way = Way { log: way.log + libm::log(offer.chance(&value)), ..way.clone() };
                    way.walk.data.draw(placeholder, &value);
                    if let Some(shown) = shown.flatten().and_then(literal) {
                        adopt_shown_value(&mut way.walk, placeholder, &value, shown);
                    }
                    let mut known = given.hidden_draws
                        [given.hidden_draws.partition_point(|it| it.place < (self.steps, index))..]
                        .iter()
                        .take_while(|it| it.place == (self.steps, index));
                    let mut draw = |partition: &Value| match known.find(|it| it.partition == *partition) {
                        Some(known) => known.value.clone(),
                        None => values.of(walk.node, self.machine, partition),
                    };
                    let argument = concrete_argument(&mut way.walk, (self.steps + 1, index), &value, &mut draw)?;
                    way.draws_from_pool |= matches!(placeholder.source, Source::Pool { .. });
                    if shown.is_none_or(|shown| !given.strict || argument.admits_given(shown, said)) {
                        way.label.values.push(value);
                        way.step.args.push(argument);
                        way.offers.push(offer.clone());
                        ways.push(way);
                    }
                }
            }
        }
        for way in &mut ways {
            if let Some(time) = &op.time {
                (way.step.takes, way.step.costs) = self.machine.spent(time, &way.walk.data)?;
            }
            way.walk.leave(op);
            if let Values::Random(_, names) = &values {
                way.unique_values = names.count;
            }
        }
        Ok(Some(ways))
    }
}

/// A concrete value that nothing has fixed yet may be any of its partition, so it becomes the one that was shown.
fn adopt_shown_value(walk: &mut Walk, placeholder: &Placeholder, value: &Value, shown: Literal) {
    if let Some(variable) = holder(walk, &placeholder.source)
        && let Some(partition) = walk.machine.partition(walk.node, value)
        && walk.data.literal(variable).is_none()
        && partition.contains(&shown)
    {
        walk.data.fix(variable, shown);
    } else if let Source::Concrete(expr, Shape::Carried) = &placeholder.source {
        let (mut data, mut fits) = (walk.data.clone(), true);
        let datum = walk.machine.datum(walk.node, expr, &mut data, &mut |partition| {
            fits &= walk.machine.partition(walk.node, partition).is_some_and(|values| values.contains(&shown));
            shown.clone()
        });
        if fits && datum.is_ok_and(|datum| datum == Datum::Literal(shown)) {
            walk.data = data;
        }
    }
}

fn literal(json: &Json) -> Option<Literal> {
    match json {
        Json::Null => Some(Literal::Null),
        Json::String(text) => Some(Literal::Text(text.clone())),
        Json::Number(number) => number::parse(&number.to_string()).map(Literal::Number),
        _ => None,
    }
}

fn whole(literal: Literal) -> Option<i64> {
    match literal {
        Literal::Number(number) if number.is_integer() => number.to_integer().try_into().ok(),
        _ => None,
    }
}
