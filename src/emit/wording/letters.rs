//! The letters under which a tester notes what the system says.

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::suite::{Reference, Step, Test, reported_names};

/// I and O would be taken for digits.
const ALPHABET: &[u8] = b"ABCDEFGHJKLMNPQRSTUVWXYZ";

/// One for each capture of a test, in order.
#[derive(Default)]
pub(super) struct Letters(Vec<Capture>);

struct Capture {
    said: Reference,
    /// Among the arguments of its step.
    place: usize,
    letter: String,
}

impl Letters {
    pub(super) fn new(test: &Test) -> Self {
        let captures = |step: &Step| step.args.iter().any(|argument| argument.into.is_some());
        if !test.steps.iter().any(captures) {
            return Self::default();
        }
        let taken = capital_words(test);
        let mut free = (0..).map(letter).filter(|letter| !taken.contains(letter.as_str()));
        let mut all: Vec<Capture> = Vec::new();
        for (step, number) in test.steps.iter().zip(1..).filter(|(step, _)| captures(step)) {
            let names = reported_names(step.args.iter().map(|argument| &*argument.name));
            let captured = names.iter().enumerate().filter(|(place, _)| step.args[*place].into.is_some());
            for (place, name) in captured {
                let said = Reference { step: number, arg: name.to_string() };
                let first = test.family.as_ref().map(|family| family.referred_to_as(&said));
                let shared = first.and_then(|first| all.iter().find(|capture| capture.said == *first));
                let letter = shared.map(|capture| capture.letter.clone()).or_else(|| free.next()).unwrap_or_default();
                all.push(Capture { said, place, letter });
            }
        }
        Self(all)
    }

    fn of_step(&self, number: usize) -> impl Iterator<Item = &Capture> {
        let first = self.0.partition_point(|capture| capture.said.step < number);
        self.0[first..].iter().take_while(move |capture| capture.said.step == number)
    }

    /// The letter of the argument at `place` in the step with this number, if that is a capture.
    pub(super) fn at(&self, number: usize, place: usize) -> Option<&str> {
        self.of_step(number).find(|capture| capture.place == place).map(|capture| &*capture.letter)
    }

    pub(super) fn of(&self, said: &Reference) -> Option<&str> {
        self.of_step(said.step).find(|capture| capture.said == *said).map(|capture| &*capture.letter)
    }
}

/// A to Z, then AA, AB and so on, as a spreadsheet names its columns.
fn letter(index: usize) -> String {
    let before = (index / ALPHABET.len()).checked_sub(1).map(letter).unwrap_or_default();
    format!("{before}{}", char::from(ALPHABET[index % ALPHABET.len()]))
}

/// The words that a letter could be taken for, as in `presses button A`. Text in quotes is none of them.
fn capital_words<'t>(test: &'t Test) -> FxHashSet<&'t str> {
    let steps = test.steps.iter().flat_map(|step| std::iter::once(step).chain(&step.alternatives));
    let mut words = FxHashSet::default();
    for step in steps.chain(&test.alternatives) {
        let names = step.args.iter().filter(|argument| !argument.carried && argument.partition.is_none());
        let names = names.filter_map(|argument| argument.value.as_ref().and_then(Value::as_str));
        for text in names.chain([&*step.text, &*step.actor]).chain(step.to.as_deref()) {
            let is_capitals = |word: &&str| word.bytes().all(|byte| byte.is_ascii_uppercase());
            words.extend(text.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_capitals));
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_go_on_past_z() {
        // There are 24 single letters, and 24 × 24 pairs.
        assert_eq!([0, 8, 23, 24, 25, 48, 599, 600].map(letter), ["A", "J", "Z", "AA", "AB", "BA", "ZZ", "AAA"]);
    }
}
