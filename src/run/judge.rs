//! Gives the verdict on what the system says. Nothing here talks to an adapter or reads a clock.

use super::adapter::AdapterError;
use super::cause::{Contrast, Finding, Wrong};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, first_of, list, number};
use crate::suite::{DefaultAction, DefaultRule, Observed, Step, Verdict, in_lane, show_value};

/// For how many seconds the system may say only things to ignore, where no timer ends the wait.
pub const CHATTER: f64 = 30.0;
/// The expected steps that a message names, and the items of a list that are missing or extra.
const LISTED: usize = 6;
/// The pause before asking again is this part of the time waited, so that a long wait does not flood the system.
const PAUSE_PART: f64 = 0.1;
const SHORTEST_PAUSE: f64 = 0.01;
const LONGEST_PAUSE: f64 = 0.25;
/// Towards the end of a wait the pauses shrink to this, so that what comes right in time is still seen.
const LAST_PAUSE: f64 = 0.001;

/// Why a test stops short of passing.
#[derive(Debug)]
pub struct Halt {
    pub verdict: Verdict,
    pub message: String,
    /// Whether the adapter can no longer be trusted to answer in turn.
    pub broken: bool,
    /// Only a wrong answer has one.
    pub(super) finding: Option<Box<Finding>>,
}

impl Halt {
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Halt {
        Halt { verdict, message: message.into(), broken: false, finding: None }
    }

    fn failure(message: String, wrong: Wrong, expected: String, seen: String) -> Halt {
        let finding = Finding { wrong, contrast: Contrast { expected, seen } };
        Halt { finding: Some(Box::new(finding)), ..Halt::new(Verdict::Fail, message) }
    }
}

impl From<AdapterError> for Halt {
    fn from(error: AdapterError) -> Halt {
        Halt { broken: error.is_broken(), ..Halt::new(error.verdict(), error.to_string()) }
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
    /// Its answer was wrong or none, and is to be asked for again after a pause of so many seconds.
    Again(f64),
    Halt(Halt),
}

/// Judges one wait for the system: until it takes an allowed step, or is silent.
pub struct Judge<'a, 'm> {
    defaults: &'a [DefaultRule],
    /// Every System step that the model allows now.
    expected: &'a [&'a Step<'m>],
    /// Whether it allows silence too.
    optional: bool,
    blamed: Option<usize>,
    asked: u32,
    /// Silence does not take its place, since an adapter that does not repeat its query has nothing more to say.
    last_wrong: Option<Observed>,
    has_answered_again: bool,
}

impl<'a, 'm> Judge<'a, 'm> {
    pub fn new(defaults: &'a [DefaultRule], expected: &'a [&'a Step<'m>], optional: bool) -> Self {
        let blamed = (!optional && !expected.is_empty()).then_some(0);
        Judge { defaults, expected, optional, blamed, asked: 1, last_wrong: None, has_answered_again: false }
    }

    /// Which of the expected steps the test stops at, if it halts in this wait.
    pub fn blamed(&self) -> Option<usize> {
        self.blamed
    }

    /// How often the answer has been asked for.
    pub fn asked(&self) -> u32 {
        self.asked
    }

    /// Judges an answer that came after so many seconds.
    ///
    /// `recognise` tells which allowed step was observed. It may know the model better than the expected steps show it.
    pub fn judge<T>(
        &mut self,
        answer: Option<&Observed>,
        waited: f64,
        recognise: impl FnOnce(&Observed) -> Result<Option<T>, Diagnostic>,
    ) -> Result<Judgement<T>, Diagnostic> {
        let Some(observed) = answer else { return Ok(self.ask_again_or_end(waited)) };
        if observed.unasked {
            return Ok(self.judge_unasked(observed, waited));
        }
        // A step without `eventually` had to be the first answer.
        let is_still_allowed = |step: &&Step| step.eventually.is_some() && observed.fits(step);
        if (self.asked == 1 || self.expected.iter().any(is_still_allowed))
            && let Some(recognised) = recognise(observed)?
        {
            return Ok(Judgement::Allowed(recognised));
        }
        // An expected step with wrong values is never ignored, whatever the defaults say.
        if let Some(place) = self.expected.iter().position(|step| observed.is_form_of(step)) {
            self.blamed = Some(place);
            if let Some(name) = self.missing_value(observed) {
                let message = format!("the adapter gave no value for `{name}` of `{}`", observed.text);
                return Ok(Judgement::Halt(Halt::new(Verdict::Error, message)));
            }
            return Ok(self.judge_wrong(observed, waited));
        }
        Ok(self.judge_unasked(observed, waited))
    }

    fn judge_unasked<T>(&mut self, observed: &Observed, waited: f64) -> Judgement<T> {
        let rule = self.defaults.iter().find(|rule| rule.text == observed.text);
        match rule.map(|rule| rule.action) {
            Some(DefaultAction::Ignore) => self.judge_chatter(waited),
            Some(DefaultAction::Inconclusive) => {
                Judgement::Halt(Halt::new(Verdict::Inconclusive, format!("the system, unasked, {}", observed.text)))
            }
            None => self.judge_wrong(observed, waited),
        }
    }

    fn judge_wrong<T>(&mut self, observed: &Observed, waited: f64) -> Judgement<T> {
        self.last_wrong = Some(observed.clone());
        self.has_answered_again = self.asked > 1;
        self.ask_again_or_end(waited)
    }

    /// After an answer that was wrong, or none.
    fn ask_again_or_end<T>(&mut self, waited: f64) -> Judgement<T> {
        let left = self.expected.iter().filter_map(|step| step.eventually).fold(0.0, f64::max) - waited;
        if left > 0.0 {
            self.asked = self.asked.saturating_add(1);
            let pause = (waited * PAUSE_PART).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            return Judgement::Again(pause.min(left / 2.0).max(LAST_PAUSE));
        }
        if self.optional && self.last_wrong.is_none() {
            Judgement::Silent
        } else {
            Judgement::Halt(self.mismatch(waited))
        }
    }

    /// What the answer leaves out, unless an expected step with its text needs nothing more.
    fn missing_value(&self, observed: &Observed) -> Option<String> {
        let mut first = None;
        for step in self.expected.iter().filter(|step| observed.is_form_of(step)) {
            first.get_or_insert(observed.missing_value(step)?);
        }
        first
    }

    /// Ends a wait in which the system says only things to ignore, once it has taken too many seconds.
    fn judge_chatter<T>(&self, waited: f64) -> Judgement<T> {
        // The wait may last as long as the most patient of the steps allows.
        let longest = self.expected.iter().filter_map(|step| step.longest_wait()).fold(0.0, f64::max);
        let is_timed = !self.optional && self.expected.iter().all(|step| step.timer().is_some());
        let allowed = if is_timed { longest } else { longest.max(CHATTER) };
        if waited <= allowed {
            return Judgement::Ignored;
        }
        if self.last_wrong.is_some() {
            return Judgement::Halt(self.mismatch(waited));
        }
        // Where the model sets no time, the system has broken no rule of it.
        let verdict = if is_timed { Verdict::Fail } else { Verdict::Error };
        Judgement::Halt(Halt::new(verdict, format!("for {}s the system said only things to ignore", number(allowed))))
    }

    /// For the last wrong answer or, without one, for silence.
    fn mismatch(&self, waited: f64) -> Halt {
        let described = |step: &&Step| match step.lane {
            Some(lane) => format!("`{}` {}", step.sentence(), in_lane(lane)),
            None => format!("`{}`", step.sentence()),
        };
        let mut wanted: Vec<String> = self.expected.iter().take(LISTED).map(described).collect();
        if self.optional {
            wanted.push("silence".into());
        }
        let said = self.last_wrong.as_ref().map_or("nothing".into(), Observed::to_string);
        let mut message = format!("expected {}, but the system said {said}", list(wanted, "or"));
        if let Some(observed) = &self.last_wrong
            && let Some(step) = self.expected.iter().find(|step| observed.is_form_of(step))
        {
            message += &unmatched_items(observed, step);
        }
        if self.asked > 1 {
            let (asked, waited) = (count(self.asked.into()), number(waited));
            let outcome = if self.has_answered_again {
                "that was its last answer"
            } else {
                "said nothing more; the adapter, or `ask_again` in step definitions, must repeat any query"
            };
            message += &format!("\nit was asked {asked} times in {waited}s, and {outcome}");
        }
        let mut allowed: Vec<String> = self.expected.iter().take(LISTED).map(|step| step.sentence()).collect();
        allowed.extend(self.optional.then(|| "silence".into()));
        Halt::failure(message, self.wrong(), allowed.join(" | "), self.seen())
    }

    fn seen(&self) -> String {
        self.last_wrong.as_ref().map_or("nothing".into(), |observed| observed.described(""))
    }

    fn wrong(&self) -> Wrong {
        let Some(observed) = &self.last_wrong else { return Wrong::Silence };
        let alike = self.expected.iter().filter(|step| !observed.unasked && observed.is_form_of(step));
        let names = || observed.args.iter().flatten().map(|(name, _)| name.clone()).collect();
        let nearest = alike.map(|step| observed.wrong_values(step)).min_by_key(Vec::len);
        nearest.map_or_else(|| Wrong::Answer(observed.text.clone(), names()), Wrong::Values)
    }
}

/// A line for what is missing from each list, and one for what is extra.
fn unmatched_items(observed: &Observed, step: &Step) -> String {
    let mut lines = String::new();
    for (name, unmatched) in observed.unmatched(step) {
        for (how, items) in ["missing from", "extra in"].into_iter().zip(unmatched) {
            let items: Vec<String> = items.into_iter().map(show_value).collect();
            if !items.is_empty() {
                lines += &format!("\n{how} `{name}`: {}", first_of(&items, LISTED));
            }
        }
    }
    lines
}

/// A step fails if it took more seconds than its timer allows, or fewer.
pub(super) fn judge_time(step: &Step, took: f64) -> Result<(), Halt> {
    let (wrong, rule, limit) = match (step.not_before, step.timer()) {
        (_, Some(allowed)) if took > allowed => {
            (Wrong::Late, format!("{}s are allowed", number(allowed)), format!("within {}s", number(allowed)))
        }
        (Some(earliest), _) if took < earliest => {
            let limit = format!("before {}s", number(earliest));
            (Wrong::Early, format!("it may not come {limit}"), format!("not {limit}"))
        }
        _ => return Ok(()),
    };
    let (sentence, took) = (step.sentence(), number(took));
    let message = format!("`{sentence}` took {took}s, and {rule}");
    Err(Halt::failure(message, wrong, format!("{sentence}, {limit}"), format!("{sentence}, after {took}s")))
}
