//! Gives the verdict on what the system says. Nothing here talks to an adapter or reads a clock.

use super::adapter::AdapterError;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{list, number};
use crate::suite::{DefaultAction, DefaultRule, Observed, Step, Verdict};

/// For how many seconds the system may say only things to ignore, where no timer ends the wait.
pub const CHATTER: f64 = 30.0;
/// The expected steps that a message names.
const LISTED: usize = 6;

/// Why a test stops short of passing.
#[derive(Debug)]
pub struct Halt {
    pub verdict: Verdict,
    pub message: String,
    /// Whether the adapter can no longer be trusted to answer in turn.
    pub broken: bool,
}

impl Halt {
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Halt {
        Halt { verdict, message: message.into(), broken: false }
    }
}

impl From<AdapterError> for Halt {
    fn from(error: AdapterError) -> Halt {
        Halt { verdict: error.verdict(), message: error.to_string(), broken: error.is_broken() }
    }
}

/// What one answer means for its test.
#[derive(Debug)]
pub enum Judgement<T> {
    /// The system took a step that the model allows, which was recognised as this.
    Allowed(T),
    /// It said nothing, and may.
    Silent,
    /// It said something to ignore, so the wait goes on.
    Ignored,
    Halt(Halt),
}

/// Judges one wait for the system: until it takes an allowed step, or is silent.
pub struct Judge<'a, 'm> {
    defaults: &'a [DefaultRule],
    /// Every System step that the model allows now.
    expected: &'a [&'a Step<'m>],
    /// Whether it allows silence too.
    optional: bool,
    blamed: Option<&'a Step<'m>>,
}

impl<'a, 'm> Judge<'a, 'm> {
    pub fn new(defaults: &'a [DefaultRule], expected: &'a [&'a Step<'m>], optional: bool) -> Self {
        let blamed = if optional { None } else { expected.first().copied() };
        Judge { defaults, expected, optional, blamed }
    }

    /// The step at which the test stops, if it halts in this wait.
    pub fn blamed(&self) -> Option<&'a Step<'m>> {
        self.blamed
    }

    /// `recognise` tells which allowed step was observed. It may know the model better than the expected steps show it.
    pub fn judge<T>(
        &mut self,
        answer: Option<&Observed>,
        recognise: impl FnOnce(&Observed) -> Result<Option<T>, Diagnostic>,
    ) -> Result<Judgement<T>, Diagnostic> {
        let Some(observed) = answer else {
            return Ok(if self.optional { Judgement::Silent } else { Judgement::Halt(self.mismatch("nothing")) });
        };
        if observed.unasked {
            return Ok(self.judge_unasked(observed));
        }
        if let Some(recognised) = recognise(observed)? {
            return Ok(Judgement::Allowed(recognised));
        }
        // An expected step with wrong values is never ignored, whatever the defaults say.
        if let Some(step) = self.expected.iter().find(|step| step.text == observed.text) {
            self.blamed = Some(step);
            if let Some(name) = self.missing_value(observed) {
                let message = format!("the adapter gave no value for `{name}` of `{}`", step.text);
                return Ok(Judgement::Halt(Halt::new(Verdict::Error, message)));
            }
            return Ok(Judgement::Halt(self.mismatch(observed)));
        }
        Ok(self.judge_unasked(observed))
    }

    fn judge_unasked<T>(&self, observed: &Observed) -> Judgement<T> {
        let rule = self.defaults.iter().find(|rule| rule.text == observed.text);
        match rule.map(|rule| rule.action) {
            Some(DefaultAction::Ignore) => Judgement::Ignored,
            Some(DefaultAction::Inconclusive) => {
                Judgement::Halt(Halt::new(Verdict::Inconclusive, format!("the system, unasked, {}", observed.text)))
            }
            None => Judgement::Halt(self.mismatch(observed)),
        }
    }

    /// What the answer leaves out, unless an expected step with its text needs nothing more.
    fn missing_value(&self, observed: &Observed) -> Option<String> {
        let mut first = None;
        for step in self.expected.iter().filter(|step| step.text == observed.text) {
            first.get_or_insert(observed.missing_value(step)?);
        }
        first
    }

    /// Ends a wait in which the system has said only things to ignore, once it has taken too many seconds.
    pub fn judge_chatter(&self, waited: f64) -> Result<(), Halt> {
        // The wait may last as long as the most patient of the steps allows.
        let longest = self.expected.iter().filter_map(|step| step.within).fold(0.0, f64::max);
        let is_timed = !self.optional && self.expected.iter().all(|step| step.within.is_some());
        let allowed = if is_timed { longest } else { longest.max(CHATTER) };
        if waited <= allowed {
            return Ok(());
        }
        // Where the model sets no time, the system has broken no rule of it.
        let verdict = if is_timed { Verdict::Fail } else { Verdict::Error };
        Err(Halt::new(verdict, format!("for {}s the system said only things to ignore", number(allowed))))
    }

    fn mismatch(&self, said: impl std::fmt::Display) -> Halt {
        let mut wanted: Vec<String> =
            self.expected.iter().take(LISTED).map(|step| format!("`{}`", step.sentence())).collect();
        if self.optional {
            wanted.push("silence".into());
        }
        Halt::new(Verdict::Fail, format!("expected {}, but the system said {said}", list(wanted, "or")))
    }
}

/// A step fails if it took more seconds than its timer allows.
pub(super) fn judge_time(step: &Step, took: f64) -> Result<(), Halt> {
    match step.within {
        Some(allowed) if took > allowed => {
            let message = format!("`{}` took {}s, and {}s are allowed", step.sentence(), number(took), number(allowed));
            Err(Halt::new(Verdict::Fail, message))
        }
        _ => Ok(()),
    }
}
