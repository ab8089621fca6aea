//! Plays one test and judges it.
//!
//! A test follows its script up to the system's first choice of its own. From there a saved test can only wait to
//! see whether the system agrees, and a live one is handed to a [`Follower`].

use std::time::Instant;

use super::adapter::{Adapter, Halt, Observed, Request, request};
use super::follow::Follower;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{list, number};
use crate::suite::{Catalog, Choices, DefaultAction, Record, Step, StepIndex, Test, Verdict, Wildcard};

/// For how many seconds the system may say only things to ignore, where no timer ends the wait.
pub const CHATTER: f64 = 30.0;
/// The last steps of a test that its record spells out.
const TRACED: usize = 200;

/// A test that has been played.
pub struct Played<'m> {
    pub record: Record,
    /// The steps that went right.
    pub steps: Vec<Step<'m>>,
    /// The step at which it stopped, if it stopped at one.
    pub at: Option<Step<'m>>,
    /// Its scenario, if it left its script.
    pub(super) followed: Option<Vec<crate::machine::Label>>,
}

/// Why a test ends early: by its verdict, or because the model is at fault and the whole run must end.
pub enum Abort {
    Halt(Halt),
    Model(Diagnostic),
}

impl From<Halt> for Abort {
    fn from(halt: Halt) -> Abort {
        Abort::Halt(halt)
    }
}

impl From<Diagnostic> for Abort {
    fn from(error: Diagnostic) -> Abort {
        Abort::Model(error)
    }
}

/// A value that a step needs and an answer leaves out.
struct MissingValue {
    name: String,
    /// Whether it is a later one of its name, as `x_2` is.
    is_repeat: bool,
}

impl MissingValue {
    /// Of several, it gives a repeat.
    fn of(step: &Step, observed: &Observed) -> Option<MissingValue> {
        let mut names: Vec<String> = Vec::new();
        let mut missing = Vec::new();
        for arg in &step.args {
            let (mut name, mut number) = (arg.name.to_string(), 1);
            while names.contains(&name) {
                number += 1;
                name = format!("{}_{number}", arg.name);
            }
            let is_given = observed.args.as_ref().is_some_and(|args| args.contains_key(&name));
            if !is_given && arg.wildcard != Some(Wildcard::AnyOrNone) {
                missing.push(MissingValue { name: name.clone(), is_repeat: number > 1 });
            }
            names.push(name);
        }
        missing.into_iter().max_by_key(|missing| missing.is_repeat)
    }
}

/// What the answer leaves out, unless an expected step with its text needs nothing more.
fn missing_value(expected: &[&Step], observed: &Observed) -> Option<MissingValue> {
    let mut missing = None;
    for step in expected.iter().filter(|step| step.text == observed.text) {
        missing.get_or_insert(MissingValue::of(step, observed)?);
    }
    missing
}

/// Makes the follower that takes over after these steps of a script.
pub type Follow<'a, 'f, 'm> = &'a dyn Fn(&[Step<'m>]) -> Result<Follower<'f, 'm>, Diagnostic>;

pub struct Player<'a, 'm> {
    adapter: &'a mut dyn Adapter,
    catalog: &'a Catalog,
    pub steps: Vec<Step<'m>>,
    /// The step that is being waited for or done.
    at: Option<Step<'m>>,
    pub choices: Choices,
    /// A timer runs from the end of the step before.
    since: Instant,
}

impl<'a, 'm> Player<'a, 'm> {
    pub fn new(adapter: &'a mut dyn Adapter, catalog: &'a Catalog) -> Self {
        Player { adapter, catalog, steps: Vec::new(), at: None, choices: Choices::default(), since: Instant::now() }
    }

    pub fn reset(&mut self, test: &str) -> Result<(), Halt> {
        request(self.adapter, &Request::Reset { test })?;
        self.since = Instant::now();
        Ok(())
    }

    pub fn stimulate(&mut self, step: Step<'m>) -> Result<(), Halt> {
        match request(self.adapter, &Request::Stimulus { step: &step }) {
            Ok(_) => self.accept(step),
            Err(halt) => {
                self.at = Some(step);
                Err(halt)
            }
        }
    }

    /// Counts a step as done, if it came in time.
    pub fn accept(&mut self, step: Step<'m>) -> Result<(), Halt> {
        self.judge_time(&step)?;
        self.since = Instant::now();
        self.steps.push(step);
        Ok(())
    }

    fn judge_time(&mut self, step: &Step<'m>) -> Result<(), Halt> {
        let took = self.since.elapsed().as_secs_f64();
        if let Some(allowed) = step.within.filter(|&allowed| took > allowed) {
            let message = format!("`{}` took {}s, and {}s are allowed", step.sentence(), number(took), number(allowed));
            self.at = Some(step.clone());
            return Err(Halt::new(Verdict::Fail, message));
        }
        Ok(())
    }

    /// Hears what the system says next, and gives what `judge` makes of it, or nothing for a silence that is `optional`.
    pub fn listen<T>(
        &mut self,
        expected: &[&Step<'m>],
        optional: bool,
        mut judge: impl FnMut(&Observed) -> Result<Option<T>, Diagnostic>,
    ) -> Result<Option<T>, Abort> {
        let mut blamed = expected.first().filter(|_| !optional);
        // The wait may last as long as the most patient of the steps allows.
        let longest = expected.iter().filter_map(|step| step.within).fold(0.0, f64::max);
        let is_timed = !optional && expected.iter().all(|step| step.within.is_some());
        let allowed = if is_timed { longest } else { longest.max(CHATTER) };
        let halt = loop {
            let observed = match request(self.adapter, &Request::Observe { expected, optional }) {
                Ok(None) if optional => return Ok(None),
                Ok(observed) => observed,
                Err(halt) => break halt,
            };
            let missing = observed.as_ref().and_then(|observed| missing_value(expected, observed));
            // `judge` would let `x` stand for `x_2`. Of other names it knows best, since a step with too many values
            // to list is expected with `?` in place of `*`.
            let is_repeat = missing.as_ref().is_some_and(|missing| missing.is_repeat);
            if !is_repeat && let Some(judged) = observed.as_ref().map(&mut judge).transpose()?.flatten() {
                return Ok(Some(judged));
            }
            let alike =
                expected.iter().find(|step| observed.as_ref().is_some_and(|observed| observed.text == step.text));
            let rule =
                self.catalog.defaults.iter().find(|rule| {
                    alike.is_none() && observed.as_ref().is_some_and(|observed| observed.text == rule.text)
                });
            blamed = alike.or(blamed);
            if let (Some(step), Some(MissingValue { name, .. })) = (alike, missing) {
                break Halt::new(Verdict::Error, format!("the adapter gave no value for `{name}` of `{}`", step.text));
            }
            break match rule {
                Some(rule) if rule.action == DefaultAction::Ignore => {
                    if self.since.elapsed().as_secs_f64() <= allowed {
                        continue;
                    }
                    let verdict = if is_timed { Verdict::Fail } else { Verdict::Error };
                    Halt::new(verdict, format!("for {}s the system said only things to ignore", number(allowed)))
                }
                Some(rule) => Halt::new(Verdict::Inconclusive, format!("the system, unasked, {}", rule.text)),
                None => {
                    let wanted = expected
                        .iter()
                        .take(6)
                        .map(|step| format!("`{}`", step.sentence()))
                        .chain(optional.then(|| "silence".into()));
                    let said = observed.map_or("nothing".into(), |observed| observed.to_string());
                    Halt::new(Verdict::Fail, format!("expected {}, but the system said {said}", list(wanted, "or")))
                }
            };
        };
        self.at = blamed.map(|step| (*step).clone());
        Err(halt.into())
    }

    /// Plays a script. If it `follows`, it stops before the system's first choice, and gives false.
    fn script(&mut self, test: &Test<'m>, follows: bool) -> Result<bool, Abort> {
        for mut step in test.steps.iter().cloned().map(Some).chain([None]) {
            let (others, optional) = step.as_mut().map_or_else(
                || (test.alternatives.clone(), false),
                |step| (std::mem::take(&mut step.alternatives), std::mem::take(&mut step.optional)),
            );
            if follows && (optional || !others.is_empty()) {
                return Ok(false);
            }
            let observation = step.as_ref().filter(|step| step.is_observation());
            let expected: Vec<&Step> = observation.into_iter().chain(&others).collect();
            let heard = self.listen(&expected, optional || observation.is_none(), |observed| {
                Ok(expected.iter().position(|step| observed.is(step)))
            })?;
            if heard != observation.map(|_| 0) {
                if let Some(other) = heard {
                    self.judge_time(expected[other])?;
                }
                let instead =
                    heard.map_or("said nothing".into(), |other| format!("chose `{}`", expected[other].sentence()));
                return Err(Halt::new(
                    Verdict::Inconclusive,
                    format!("the system rightly {instead}, which a saved test cannot follow; run the model itself"),
                )
                .into());
            }
            match step {
                Some(step) if step.is_observation() => self.accept(step)?,
                Some(step) => self.stimulate(step)?,
                None => {}
            }
        }
        Ok(true)
    }

    /// Plays a whole test.
    pub fn play<'f>(
        mut self,
        test: Test<'m>,
        index: &StepIndex,
        follow: Option<Follow<'_, 'f, 'm>>,
    ) -> Result<Played<'m>, Diagnostic> {
        let mut follower = None;
        let mut all = || -> Result<(), Abort> {
            self.reset(&test.id)?;
            if let (false, Some(follow)) = (self.script(&test, follow.is_some())?, follow) {
                follower.insert(follow(&self.steps)?).lead(&mut self)?;
            }
            Ok(())
        };
        let ending = all();
        let passed = ending.is_ok();
        let mut played = self.finish(&test.id, ending, index)?;
        let mut in_doubt = Vec::new();
        if let Some(place) = (played.steps.len() + usize::from(played.at.is_some())).checked_sub(1).filter(|_| !passed)
        {
            // A fault of the model in steps that the test never took must not cost it its verdict.
            let followed = follower.as_ref().map(|follower| follower.rest_of_exchange(&played).unwrap_or_default());
            in_doubt = crate::suite::blamed(followed.as_ref().unwrap_or(&test.steps), place);
        }
        let record = &mut played.record;
        // What would have come after a choice of the system's is not known, unless the test got there.
        let is_open = follow.is_some()
            && (!test.alternatives.is_empty()
                || test.steps.iter().any(|step| step.optional || !step.alternatives.is_empty()));
        match follower {
            Some(follower) => {
                (record.requirements, record.use_cases) =
                    (follower.requirements(), passed.then(|| crate::suite::use_cases(&played.steps)));
                played.followed = Some(follower.labels);
            }
            None if passed => {
                (record.requirements, record.use_cases) = (
                    test.requirements.iter().map(|id| id.to_string()).collect(),
                    Some(crate::suite::use_cases(&test.steps)),
                )
            }
            None => {
                record.requirements = crate::suite::witnessed(played.steps.iter().chain(&played.at));
                record.use_cases = (!is_open).then(|| crate::suite::use_cases(&test.steps));
            }
        }
        for requirement in &in_doubt {
            if !record.requirements.contains(requirement) {
                record.requirements.push(requirement.clone());
            }
        }
        record.blamed = Some(in_doubt).filter(|_| record.verdict == Verdict::Fail);
        record.profile = test.profile.map(String::from);
        Ok(played)
    }

    pub fn finish(self, id: &str, ending: Result<(), Abort>, index: &StepIndex) -> Result<Played<'m>, Diagnostic> {
        let steps = self.steps.iter().filter_map(|step| index.of(step)).collect();
        let mut record = Record {
            id: id.into(),
            verdict: Verdict::Pass,
            steps,
            choices: self.choices.to_vec(),
            ..Record::default()
        };
        match ending {
            Ok(()) => {}
            Err(Abort::Model(error)) => return Err(error),
            Err(Abort::Halt(Halt { verdict, message, broken })) => {
                let stderr = self.adapter.recover(broken);
                record.message =
                    if stderr.is_empty() { message } else { format!("{message}\nIts standard error:\n{stderr}") };
                (record.verdict, record.at) = (verdict, self.at.as_ref().and_then(|step| index.of(step)));
                record.trace = crate::suite::trace(self.steps.iter().chain(&self.at), TRACED);
            }
        }
        Ok(Played { record, steps: self.steps, at: self.at, followed: None })
    }
}
