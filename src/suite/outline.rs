//! A test as it is read from top to bottom, with the fragments in which its products differ.

use super::{Fragment, Part, Step, Test};

/// What a reader meets, going through a test from top to bottom.
#[derive(Clone, Copy, Debug)]
pub enum Event<'t, 'a> {
    /// With its number, from 1.
    Step(&'t Step<'a>, usize),
    /// An operand begins, and with the one at index 0, its fragment.
    Operand(&'t Fragment, usize),
    /// The latest fragment ends.
    End,
}

impl Event<'_, '_> {
    /// Whether it is a step of the same lane and interrupt, so that one frame can hold both.
    pub fn shares_interrupt(&self, step: &Step) -> bool {
        matches!(self, Event::Step(own, _) if own.interrupt == step.interrupt && own.lane == step.lane)
    }
}

impl<'a> Test<'a> {
    /// Every step once, among the fragments that hold any.
    pub fn outline(&self) -> Vec<Event<'_, 'a>> {
        let mut steps = self.steps.iter().zip(1..).map(|(step, number)| Event::Step(step, number));
        let mut events = Vec::with_capacity(self.steps.len());
        if let Some(family) = &self.family {
            add_parts(&family.parts, &mut steps, &mut events);
        }
        events.extend(steps);
        events
    }
}

/// Each part takes as many of the remaining `steps` as it holds.
fn add_parts<'t, 'a>(
    parts: &'t [Part],
    steps: &mut dyn Iterator<Item = Event<'t, 'a>>,
    events: &mut Vec<Event<'t, 'a>>,
) {
    for part in parts.iter().filter(|part| part.steps() > 0) {
        match part {
            Part::Steps(count) => events.extend(steps.take(*count)),
            Part::Fragment(fragment) => {
                for (index, operand) in fragment.operands.iter().enumerate() {
                    events.push(Event::Operand(fragment, index));
                    add_parts(&operand.parts, steps, events);
                }
                events.push(Event::End);
            }
        }
    }
}
