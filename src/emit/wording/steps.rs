//! The steps of one test, as a person reads them.

use std::fmt::Write;

use super::circumstances::{push_circumstances, push_lane};
use super::letters::Letters;
use super::values::Values;
use super::written;
use crate::base::display::list;
use crate::suite::{Piece, Reference, Step, Test, pieces};

/// Words a test's steps. Each is given with its number, from 1, by which its captures have their letters.
pub struct Wording {
    letters: Letters,
    steps: usize,
}

impl Wording {
    pub fn new(test: &Test) -> Self {
        Self { letters: Letters::new(test), steps: test.steps.len() }
    }

    fn values(&self, number: usize) -> Values<'_> {
        Values { letters: &self.letters, number, is_alternative: false }
    }

    /// The number at which the test's own alternatives stand.
    pub fn end(&self) -> usize {
        self.steps + 1
    }

    /// The letter under which the argument at `place` is noted, if it is a capture.
    pub(crate) fn letter(&self, number: usize, place: usize) -> Option<&str> {
        self.letters.at(number, place)
    }

    pub(crate) fn letter_of(&self, said: &Reference) -> Option<&str> {
        self.letters.of(said)
    }

    /// Appends the value of the argument at `place`.
    pub(crate) fn push_value(&self, out: &mut String, step: &Step, number: usize, place: usize) {
        self.values(number).push(out, &step.args[place], place, true);
    }

    /// The text with its values.
    pub fn sentence(&self, step: &Step, number: usize) -> String {
        written(|out| push_sentence(out, step, self.values(number)))
    }

    /// Appends set-up, which names no actor.
    pub(crate) fn push_setup(&self, out: &mut String, step: &Step, number: usize) {
        self.push_timed(out, step, number);
        push_lane(out, step.lane);
    }

    /// Appends the sentence, with its timers.
    pub(crate) fn push_timed(&self, out: &mut String, step: &Step, number: usize) {
        push_sentence(out, step, self.values(number));
        push_timers(out, step);
    }

    /// The step as a model writes it, with its values: `System to Bank: requests 100`.
    pub(crate) fn line(&self, step: &Step, number: usize) -> String {
        written(|out| self.push_line(out, step, number))
    }

    pub(crate) fn push_line(&self, out: &mut String, step: &Step, number: usize) {
        out.push_str(&step.actor);
        if let Some(to) = &step.to {
            out.extend([" to ", to]);
        }
        push_lane(out, step.lane);
        out.push_str(": ");
        self.push_timed(out, step, number);
    }

    /// The sentence of what the system may rightly say instead of the step with this number.
    pub fn alternative(&self, step: &Step, number: usize) -> String {
        written(|out| push_sentence(out, step, Values { is_alternative: true, ..self.values(number) }))
    }

    pub(crate) fn push_timed_alternative(&self, out: &mut String, step: &Step, number: usize) {
        push_sentence(out, step, Values { is_alternative: true, ..self.values(number) });
        push_timers(out, step);
    }

    /// What else the system may rightly do at a step, if anything.
    pub(crate) fn otherwise(&self, step: &Step, number: usize) -> Option<String> {
        self.inconclusive_if(&step.alternatives, step.optional, step.lane, number)
    }

    /// What the system may rightly say after the last step, if anything.
    pub(crate) fn afterwards(&self, test: &Test) -> Option<String> {
        self.inconclusive_if(&test.alternatives, false, None, self.end())
    }

    /// An alternative names its lane only if that is not `lane`.
    fn inconclusive_if(
        &self,
        alternatives: &[Step],
        optional: bool,
        lane: Option<u8>,
        number: usize,
    ) -> Option<String> {
        if alternatives.is_empty() && !optional {
            return None;
        }
        let said = alternatives.iter().map(|step| {
            let mut said = written(|out| self.push_timed_alternative(out, step, number));
            push_lane(&mut said, step.lane.filter(|_| step.lane != lane));
            said
        });
        let said = said.chain(optional.then(|| "says nothing".into()));
        Some(format!("inconclusive if the system {}", list(said, "or")))
    }

    /// A step as a manual tester reads it, with what else the system may rightly do.
    pub fn instruction(&self, step: &Step, number: usize) -> String {
        let mut line = self.line(step, number);
        if push_circumstances(&mut line, step, " [") {
            line.push(']');
        }
        line.extend(self.otherwise(step, number).map(|otherwise| format!(" ({otherwise})")));
        line
    }
}

fn push_sentence(out: &mut String, step: &Step, values: Values) {
    if !step.text.bytes().fold(false, |any, byte| any | matches!(byte, b'{' | b'}')) {
        return out.push_str(&step.text);
    }
    let start = out.len();
    let mut args = step.args.iter().enumerate();
    let mut pieces = pieces(&step.text).peekable();
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Text(text) => out.push_str(text),
            Piece::Placeholder(name) => match args.next() {
                Some((place, argument)) => {
                    let stands_apart = argument.formula.is_some()
                        && (out.len() == start || out.ends_with(' '))
                        && pieces.peek().is_none_or(ends_a_word);
                    values.push(out, argument, place, stands_apart);
                }
                None => out.extend(["{", name, "}"]),
            },
        }
    }
}

fn ends_a_word(next: &Piece) -> bool {
    let Piece::Text(text) = next else { return false };
    text.trim_start_matches([',', '.', ';', ':']).chars().next().is_none_or(|c| c == ' ')
}

fn push_timers(out: &mut String, step: &Step) {
    if step.within.or(step.not_before).or(step.eventually).is_some() {
        out.push_str(" (");
        push_waiting(out, step, |out, seconds| _ = write!(out, "{seconds}s"));
        out.push(')');
    }
}

/// Appends when a step is due, if it says so. `time` appends so many seconds.
pub fn push_waiting(out: &mut String, step: &Step, time: impl Fn(&mut String, f64)) {
    let demands = [
        ("no sooner than ", step.not_before),
        ("within ", step.within),
        ("eventually: look again for up to ", step.eventually),
    ];
    let mut separator = "";
    for (words, seconds) in demands {
        if let Some(seconds) = seconds {
            out.extend([separator, words]);
            time(out, seconds);
            separator = ", ";
        }
    }
}
